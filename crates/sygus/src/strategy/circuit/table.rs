//! Truth tables.

use std::ops::{BitAnd, BitOr, BitXor, Not};

pub(super) const MAX_VARIABLES: usize = 8;

/// A function of [`MAX_VARIABLES`] variables, or a set of subsets of them: bit `i` stands for the variables in `i`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct Table([u64; 4]);

macro_rules! bitwise {
    ($($name:ident $method:ident),*) => {$(
        impl $name for Table {
            type Output = Self;

            fn $method(self, other: Self) -> Self {
                Self(std::array::from_fn(|i| self.0[i].$method(other.0[i])))
            }
        }
    )*};
}

bitwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

impl Not for Table {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0.map(|word| !word))
    }
}

/// The variables in a set.
pub(super) fn members(set: usize) -> impl Iterator<Item = usize> {
    (0..MAX_VARIABLES).filter(move |variable| set >> variable & 1 == 1)
}

impl Table {
    pub const FALSE: Self = Self([0; 4]);

    pub fn from_rows(rows: impl IntoIterator<Item = usize>) -> Self {
        let mut table = Self::FALSE;
        rows.into_iter().for_each(|row| table.0[row / 64] |= 1 << (row % 64));
        table
    }

    pub fn variable(variable: usize) -> Self {
        match variable {
            6 => Self([0, !0, 0, !0]),
            7 => Self([0, 0, !0, !0]),
            _ => Self([!(u64::MAX / ((1 << (1 << variable)) + 1)); 4]),
        }
    }

    pub fn get(self, row: usize) -> bool {
        self.0[row / 64] >> (row % 64) & 1 == 1
    }

    pub fn rows(self) -> impl Iterator<Item = usize> {
        let next = |word: &u64| Some(word & (word - 1)).filter(|&rest| rest != 0);
        let bits = move |word: u64| std::iter::successors((word != 0).then_some(word), next).map(u64::trailing_zeros);
        (0..4).flat_map(move |i| bits(self.0[i]).map(move |bit| 64 * i + bit as usize))
    }

    pub fn implies(self, other: Self) -> bool {
        self & !other == Self::FALSE
    }

    pub fn negated_if(self, negate: bool) -> Self {
        if negate { !self } else { self }
    }

    /// The function with `variable` negated.
    fn flip(self, variable: usize) -> Self {
        if variable >= 6 {
            return Self(std::array::from_fn(|i| self.0[i ^ (1 << (variable - 6))]));
        }
        let (high, shift) = (Self::variable(variable).0[0], 1 << variable);
        Self(self.0.map(|word| (word & high) >> shift | (word & !high) << shift))
    }

    pub fn exists(self, variable: usize) -> Self {
        self | self.flip(variable)
    }

    pub fn cofactor(self, variable: usize, value: bool) -> Self {
        (self & Self::variable(variable).negated_if(!value)).exists(variable)
    }

    /// The set of variables that the function depends on.
    pub fn support(self) -> usize {
        (0..MAX_VARIABLES).filter(|&variable| self.flip(variable) != self).map(|variable| 1 << variable).sum()
    }

    /// Turns a function into the monomials of its algebraic normal form, and back.
    pub fn monomials(self) -> Self {
        (0..MAX_VARIABLES).fold(self, |table, v| table ^ (table & !Self::variable(v)).flip(v))
    }

    /// As sets of sets: the unions of one from each.
    pub fn unions(self, other: Self) -> Self {
        let join = |set| members(set).fold(other, |table, v| table.exists(v) & Self::variable(v));
        self.rows().map(join).fold(Self::FALSE, Self::bitor)
    }

    /// As a set of sets: with all their subsets.
    pub fn subsets(self) -> Self {
        (0..MAX_VARIABLES).fold(self, |table, v| table | (table & Self::variable(v)).flip(v))
    }
}
