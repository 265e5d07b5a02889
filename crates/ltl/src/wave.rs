//! The truth of a formula on many short lassos at once.
//!
//! A [`Lasso`](crate::Lasso) has a bit for each step of one trace. Here all traces have the same shape, and a word has a
//! bit for each trace, so a formula is tested on all of them in about ten nanoseconds for each node.

use std::array::from_fn;
use std::ops::{BitAnd, BitOr, BitXor, Not, Range};

use crate::{Formula, Op, Signal, Window};

/// A set of runs, with one bit for each.
pub type Runs = u128;

/// The values of a signal or formula at each step of 128 runs. The steps from [`Wave::LOOP_START`] on repeat for ever.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Wave(pub [Runs; Wave::STEPS]);

impl Wave {
    /// The steps of the prefix and of one round of the loop.
    pub const STEPS: usize = 14;
    /// The step that follows the last.
    pub const LOOP_START: usize = 8;
    /// A [random](Self::random) wave is periodic from this step on, so that it can be delayed and still be a lasso.
    pub const PERIODIC_FROM: usize = 5;
    const PERIOD: usize = Self::STEPS - Self::LOOP_START;

    /// The same value on all runs, at each step that `value` is asked for.
    pub fn uniform(value: impl Fn(usize) -> bool) -> Self {
        Self(from_fn(|step| if value(step) { !0 } else { 0 }))
    }

    /// A mixture of constant, nearly constant and noisy runs, from a source of uniform bits. Uniform noise alone would
    /// break nearly every safety property and fulfil nearly every liveness property.
    ///
    /// Stored models depend on this function, since it makes the runs on which they read properties.
    pub fn random(mut bits: impl FnMut() -> u64) -> Self {
        let mut half = || Runs::from(bits()) << 64 | Runs::from(bits());
        let (early, changes_early, is_dense) = (half(), half() | half(), half());
        let (late, changes_late) = (early ^ (half() & (half() | half())), half());
        let mut wave = [0; Self::STEPS];
        for step in 0..Self::STEPS {
            wave[step] = match step.checked_sub(Self::PERIODIC_FROM) {
                None => early ^ (changes_early & half() & (is_dense | half())),
                Some(..Self::PERIOD) => late ^ (changes_late & half()),
                Some(_) => wave[step - Self::PERIOD],
            };
        }
        Self(wave)
    }

    /// The values of `formula`, which must have no past operator, since those need not repeat with the loop. `leaf` is
    /// asked once for each occurrence of a signal, from left to right.
    pub fn of(formula: &Formula, leaf: &mut impl FnMut(Signal) -> Self) -> Self {
        debug_assert!(!formula.has_past());
        match formula.op() {
            Op::Atom(signal) => leaf(signal),
            op => Self::applied(op, formula.operands().iter().map(|operand| Self::of(operand, leaf))),
        }
    }

    #[inline(always)]
    fn applied(op: Op, mut operands: impl Iterator<Item = Self>) -> Self {
        let high = Self::uniform(|_| true);
        let Some(mut a) = operands.next() else { return Self::uniform(|_| op == Op::Constant(true)) };
        for b in operands {
            a = match op {
                Op::And => a & b,
                Op::Or => a | b,
                Op::Implies => !a | b,
                Op::Iff => !(a ^ b),
                Op::Xor => a ^ b,
                Op::Until => a.until(b, 0),
                Op::WeakUntil => a.until(b, !0),
                Op::Release => b.until(a & b, !0),
                _ => b.until(a & b, 0),
            };
        }
        let ahead = |window: Window| (window.low..=window.high).take(Self::STEPS).map(|steps| a.ahead(steps as usize));
        match op {
            Op::Not => !a,
            Op::Next | Op::StrongNext => a.ahead(1),
            Op::Finally => high.until(a, 0),
            Op::Globally => a.until(!high, !0),
            Op::BoundedNext(_) | Op::BoundedFinally(_) => {
                op.window().into_iter().flat_map(ahead).fold(!high, BitOr::bitor)
            }
            Op::BoundedGlobally(window) => ahead(window).fold(high, BitAnd::bitand),
            _ => a,
        }
    }

    /// The runs on which it is high at the first step. For a formula, those that satisfy it.
    pub fn initially(&self) -> Runs {
        self.0[0]
    }

    /// The value of the step before, and low at first.
    pub fn delayed(self) -> Self {
        Self(from_fn(|step| step.checked_sub(1).map_or(0, |before| self.0[before])))
    }

    #[inline(always)]
    fn ahead(self, steps: usize) -> Self {
        let wrapped = |time: usize| Self::LOOP_START + (time - Self::LOOP_START) % Self::PERIOD;
        Self(from_fn(|step| self.0[if step + steps < Self::STEPS { step + steps } else { wrapped(step + steps) }]))
    }

    /// `self U goal`, where waiting for ever is enough on the runs in `weak`.
    #[inline(always)]
    fn until(self, mut goal: Self, weak: Runs) -> Self {
        let in_loop = (Self::LOOP_START..Self::STEPS).rev();
        let mut later = in_loop.fold(weak, |later, step| goal.0[step] | self.0[step] & later);
        for step in (0..Self::STEPS).rev() {
            later = goal.0[step] | self.0[step] & later;
            goal.0[step] = later;
        }
        goal
    }
}

/// The [`Wave`] of each node of a formula, so that it can be evaluated again with a few leaves changed.
#[derive(Clone, Debug, Default)]
pub struct Waves {
    /// Each node after its operands, with its range in `operands`.
    nodes: Vec<(Op, Range<usize>)>,
    operands: Vec<usize>,
    /// For each node its wave, and then its latest changed one.
    waves: Vec<Wave>,
    /// For each node, which of the two holds in the latest evaluation, as an index into `waves`.
    latest: Vec<usize>,
}

impl Waves {
    /// The arguments are those of [`Wave::of`].
    pub fn new(formula: &Formula, leaf: &mut impl FnMut(Signal) -> Wave) -> Self {
        let mut waves = Self::default();
        waves.add(formula, leaf);
        waves
    }

    fn add(&mut self, formula: &Formula, leaf: &mut impl FnMut(Signal) -> Wave) -> usize {
        let operands = Vec::from_iter(formula.operands().iter().map(|operand| self.add(operand, leaf)));
        let wave = match formula.op() {
            Op::Atom(signal) => leaf(signal),
            op => Wave::applied(op, operands.iter().map(|operand| self.waves[2 * operand])),
        };
        self.nodes.push((formula.op(), self.operands.len()..self.operands.len() + operands.len()));
        self.operands.extend(operands);
        self.latest.push(self.waves.len());
        self.waves.extend([wave; 2]);
        self.nodes.len() - 1
    }

    /// The runs that satisfy the formula when some leaves have other waves. `change` is asked once for each occurrence
    /// of a signal, from left to right.
    pub fn satisfying<'a>(&mut self, mut change: impl FnMut(Signal) -> Option<&'a Wave>) -> Runs {
        let Self { nodes, operands, waves, latest } = self;
        for (node, (op, range)) in nodes.iter().enumerate() {
            let operands = operands[range.clone()].iter().map(|&operand| latest[operand]);
            let (earlier, own) = waves.split_at_mut(2 * node + 1);
            let is_changed = match *op {
                Op::Atom(signal) => change(signal).map(|wave| own[0] = *wave).is_some(),
                _ if operands.clone().all(|index| index % 2 == 0) => false,
                op => {
                    own[0] = Wave::applied(op, operands.map(|index| earlier[index]));
                    true
                }
            };
            latest[node] = 2 * node + usize::from(is_changed);
        }
        latest.last().map_or(0, |&root| waves[root].initially())
    }
}

impl Not for Wave {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(from_fn(|step| !self.0[step]))
    }
}

macro_rules! stepwise {
    ($($operator:ident $method:ident),*) => {$(
        impl $operator for Wave {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                Self(from_fn(|step| self.0[step].$method(other.0[step])))
            }
        }
    )*};
}

stepwise!(BitAnd bitand, BitOr bitor, BitXor bitxor);

#[cfg(test)]
mod tests {
    use proptest::prelude::any;
    use proptest::{collection, proptest};

    use super::{Wave, Waves};
    use crate::strategy::{bounded_formulas, seeded};
    use crate::{Lasso, Signal};

    proptest! {
        #![proptest_config(seeded(200))]

        #[test]
        fn each_run_agrees_with_its_lasso(formula in bounded_formulas(3, 4, 20), bits in collection::vec(any::<u64>(), 200)) {
            let mut bits = bits.into_iter();
            let waves = [(); 3].map(|()| Wave::random(|| bits.next().unwrap()));
            let satisfying = Wave::of(&formula, &mut |signal| waves[signal.index()]).initially();
            for run in 0..128 {
                let mut lasso = Lasso::new(3, Wave::STEPS, Wave::LOOP_START);
                for (signal, wave) in (0..).zip(&waves) {
                    (0..Wave::STEPS).for_each(|step| lasso.set(step, Signal(signal), wave.0[step] >> run & 1 != 0));
                }
                assert_eq!(lasso.satisfies(&formula), satisfying >> run & 1 != 0);
            }
        }

        #[test]
        fn changed_leaves_give_what_a_new_evaluation_does(formula in bounded_formulas(3, 4, 20), bits in collection::vec(any::<u64>(), 200)) {
            let mut bits = bits.into_iter();
            let [old @ .., new] = [(); 4].map(|()| Wave::random(|| bits.next().unwrap()));
            let mut waves = Waves::new(&formula, &mut |signal| old[signal.index()]);
            for changed in 0..4 {
                let anew = Wave::of(&formula, &mut |signal| if signal.index() == changed { new } else { old[signal.index()] });
                assert_eq!(waves.satisfying(|signal| (signal.index() == changed).then_some(&new)), anew.initially());
            }
        }
    }
}
