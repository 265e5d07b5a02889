//! Anti-unification: the least general term of which two terms are instances.

use std::cmp::Reverse;

use rustc_hash::FxHashSet;

use crate::term::{Head, kind};
use crate::{Sort, Term};

/// How many subterms are compared with each other.
const MAX_SUBTERMS: usize = 400;
/// The largest subterm that is generalised, in nodes.
const MAX_SIZE: u32 = 60;

/// A term over holes, which are numbered by first occurrence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(super) struct Generalisation {
    pub pattern: Term,
    pub sorts: Vec<Sort>,
}

impl Generalisation {
    pub fn of(left: &Term, right: &Term) -> Self {
        fn join<'a>(left: &'a Term, right: &'a Term, pairs: &mut Vec<(&'a Term, &'a Term)>) -> Term {
            let alike = left.args().iter().map(Term::sort).eq(right.args().iter().map(Term::sort));
            // A variable that both share has to be passed in like any difference.
            if alike && left.head() == right.head() && matches!(left.head(), Head::Op(_) | Head::Const(_)) {
                return left.with_args(left.args().iter().zip(right.args()).map(|(a, b)| join(a, b, pairs)).collect());
            }
            let number = pairs.iter().position(|&pair| pair == (left, right)).unwrap_or_else(|| {
                pairs.push((left, right));
                pairs.len() - 1
            });
            Term::hole(number, left.sort())
        }
        let mut pairs = Vec::new();
        let pattern = join(left, right, &mut pairs);
        Self { pattern, sorts: pairs.iter().map(|(left, _)| left.sort()).collect() }
    }

    /// The generalisations of two integer subterms of which neither holds the other, the tallest first.
    pub fn all(formula: &Term, max_arity: usize) -> Vec<Self> {
        let mut subterms = formula.subterms();
        subterms
            .retain(|t| t.sort() == Sort::Int && t.op().is_some() && t.size() <= MAX_SIZE && !t.has(kind::QUANTIFIER));
        subterms.sort_by_key(|term| Reverse(term.depth()));
        // An even sample keeps short subterms in play, since tall ones may need too many parameters.
        let subterms: Vec<_> = subterms.iter().step_by(subterms.len().div_ceil(MAX_SUBTERMS).max(1)).collect();
        let mut seen = FxHashSet::default();
        let mut all = Vec::new();
        for (at, left) in subterms.iter().enumerate() {
            let inside: FxHashSet<_> = left.subterms().into_iter().collect();
            for right in
                subterms[at + 1..].iter().filter(|right| right.head() == left.head() && !inside.contains(**right))
            {
                let general = Self::of(left, right);
                if (1..=max_arity).contains(&general.sorts.len())
                    && general.pattern.size() > 1
                    && seen.insert(general.clone())
                {
                    all.push(general);
                }
            }
        }
        all.sort_by_key(|general| Reverse(general.pattern.depth()));
        all
    }

    /// `formula` with a call in place of each outermost instance of the pattern.
    pub fn abstracted(&self, formula: &Term) -> Term {
        formula.rewrite(|term, args| {
            let mut parts = vec![None; self.sorts.len()];
            if crate::grammar::bind(&self.pattern, term, &mut parts) {
                Term::new(Head::Unknown(0), parts.into_iter().flatten().collect(), Sort::Int)
            } else {
                term.with_args(args)
            }
        })
    }

    /// The pattern as the body of a function.
    pub fn body(&self) -> Term {
        self.pattern
            .substitute(self.sorts.iter().enumerate().map(|(at, &sort)| (Term::hole(at, sort), Term::param(at, sort))))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::syntax::read_assertions;

    #[test]
    fn the_tallest_generalisation_replaces_its_instances() {
        let formula = read_assertions("(assert (= (* 10 1) (+ (* 2 1) 8))) (assert (= (+ (* 1 3) 5) 8))").unwrap();
        let tallest = &Generalisation::all(&formula, 8)[0];
        assert_eq!(format!("{:?}", tallest.body()), "(+ (* p0 p1) p2)");
        assert_eq!(format!("{:?}", tallest.abstracted(&formula)), "(and (= (* 10 1) (f0 2 1 8)) (= (f0 1 3 5) 8))");
    }
}
