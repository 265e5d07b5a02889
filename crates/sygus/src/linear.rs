//! Integer terms as sums of multiples.

use num_bigint::BigInt;
use num_traits::{One, Signed, Zero};

use crate::{Op, Term};

/// A larger term is not looked into, since it is walked as a tree.
const MAX_SIZE: u32 = 2000;

/// A constant plus multiples of terms that are not sums themselves.
#[derive(Clone, Debug, Default)]
pub(crate) struct Linear {
    /// In order of first occurrence. No coefficient is zero.
    pub parts: Vec<(Term, BigInt)>,
    pub constant: BigInt,
}

impl Linear {
    pub fn of(term: &Term) -> Self {
        let mut sum = Self::default();
        sum.add(term, &BigInt::one());
        sum
    }

    /// The left side of a comparison minus the right.
    pub fn difference(comparison: &Term) -> Self {
        let mut sum = Self::of(&comparison.args()[0]);
        sum.add(&comparison.args()[1], &-BigInt::one());
        sum
    }

    fn add(&mut self, term: &Term, factor: &BigInt) {
        match (term.op().filter(|_| term.size() <= MAX_SIZE), term.args(), term.as_int()) {
            (_, _, Some(n)) => self.constant += factor * n,
            (Some(Op::Add), args, _) => args.iter().for_each(|arg| self.add(arg, factor)),
            (Some(Op::Neg), [arg], _) => self.add(arg, &-factor),
            (Some(Op::Sub), [first, rest @ ..], _) => {
                self.add(first, factor);
                rest.iter().for_each(|arg| self.add(arg, &-factor));
            }
            (Some(Op::Mul), args, _) if args.iter().filter(|arg| arg.as_int().is_none()).count() <= 1 => {
                let factor = factor * args.iter().filter_map(Term::as_int).product::<BigInt>();
                self.add(args.iter().find(|arg| arg.as_int().is_none()).unwrap_or(&Term::int(1)), &factor);
            }
            _ => {
                match self.parts.iter_mut().find(|(part, _)| part == term) {
                    Some((_, coefficient)) => *coefficient += factor,
                    None => self.parts.push((term.clone(), factor.clone())),
                }
                self.parts.retain(|(_, coefficient)| !coefficient.is_zero());
            }
        }
    }

    /// Takes `part` out of the sum, and returns its coefficient.
    pub fn remove(&mut self, part: &Term) -> Option<BigInt> {
        let at = self.parts.iter().position(|(term, _)| term == part)?;
        Some(self.parts.remove(at).1)
    }

    pub fn negated(mut self) -> Self {
        self.parts.iter_mut().for_each(|(_, coefficient)| *coefficient *= -1);
        Self { parts: self.parts, constant: -self.constant }
    }

    /// Two sums without negative numbers whose difference is this one.
    pub fn sides(&self) -> [Self; 2] {
        [self.clone(), self.clone().negated()].map(|mut side| {
            side.parts.retain(|(_, coefficient)| coefficient.is_positive());
            Self { parts: side.parts, constant: side.constant.max(BigInt::ZERO) }
        })
    }

    /// A term with binary operators only.
    pub fn to_term(&self) -> Term {
        let [plus, minus] = self.sides().map(|side| {
            let multiple = |(term, n): &(Term, BigInt)| match n.is_one() {
                true => term.clone(),
                false => Term::binary(Op::Mul, &Term::int(n.clone()), term),
            };
            let constant = (!side.constant.is_zero()).then(|| Term::int(side.constant.clone()));
            side.parts.iter().map(multiple).chain(constant).reduce(|sum, part| Term::app(Op::Add, [sum, part]))
        });
        match (plus, minus) {
            (Some(plus), Some(minus)) => Term::app(Op::Sub, [plus, minus]),
            (None, Some(minus)) => Term::app(Op::Neg, [minus]),
            (plus, None) => plus.unwrap_or_else(|| Term::int(0)),
        }
    }
}
