//! Literals.

use std::fmt;

/// A variable or its negation in AIGER's numbering: twice the variable, plus one if negated. Variable 0 is false.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Lit(pub u32);

impl Lit {
    /// The constant 0.
    pub const FALSE: Self = Self(0);
    /// The constant 1.
    pub const TRUE: Self = Self(1);

    /// The plain literal of a variable.
    #[inline]
    pub fn from_var(var: usize) -> Self {
        Self(2 * var as u32)
    }

    /// [`Lit::TRUE`] or [`Lit::FALSE`].
    #[inline]
    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    /// The variable, whether negated or not.
    #[inline]
    pub fn var(self) -> usize {
        (self.0 >> 1) as usize
    }

    /// Whether the literal is the negation of its variable.
    #[inline]
    pub fn is_negated(self) -> bool {
        self.0 & 1 == 1
    }

    /// Whether the literal is 0 or 1.
    #[inline]
    pub fn is_constant(self) -> bool {
        self.var() == 0
    }

    /// The literal or, if `negate`, its negation.
    #[inline]
    pub fn negated_if(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }

    /// `self & other`, if that needs no gate: it is one of them or a constant.
    #[inline]
    pub fn folded_and(self, other: Self) -> Option<Self> {
        let (low, high) = (self.min(other), self.max(other));
        if low == Self::FALSE || low == !high {
            return Some(Self::FALSE);
        }
        (low == Self::TRUE || low == high).then_some(high)
    }

    /// The literal's image when each variable `v` is replaced by `images[v]`.
    #[inline]
    pub fn mapped(self, images: &[Lit]) -> Self {
        images[self.var()].negated_if(self.is_negated())
    }

    /// The literal's 64 values when each variable `v` has the values `words[v]`.
    #[inline]
    pub fn word(self, words: &[u64]) -> u64 {
        words[self.var()] ^ u64::from(self.is_negated()).wrapping_neg()
    }
}

impl std::ops::Not for Lit {
    type Output = Self;

    #[inline]
    fn not(self) -> Self {
        self.negated_if(true)
    }
}

impl fmt::Display for Lit {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(out)
    }
}
