//! A grammar of properties, so that data needs no fixed pool of patterns.
//!
//! Uniformly random formulas are mostly trivial or unlike anything that people write. Here a property speaks of few
//! signals and repeats them, has short conditions on the left of its operators and nests to the right, and is kept only
//! if its operators and leaves all make a difference on a set of random runs.

use std::hash::{Hash, Hasher};

use latchwork_ltl::{Formula, Op, Signal, Wave};
use rand::seq::{IndexedRandom, SliceRandom};
use rand::{Rng, RngExt};
use rustc_hash::FxHasher;

use crate::Pool;
use crate::pool::WIDTH;

/// The most signals of a property.
pub const MAX_SIGNALS: usize = 6;
/// How often a guarantee has one leaf, two, and so on.
const LEAVES: [u32; 14] = [2, 15, 20, 18, 13, 9, 7, 5, 3, 3, 2, 1, 1, 1];
/// One in so many kinds with at least [`RARE`] temporal operators is held out.
const HELD_OUT: u64 = 8;
const RARE: usize = 3;
/// The draws of an operator or literal before a derivation is given up.
const RETRIES: usize = 3;

/// Which kinds of guarantee are drawn. Two properties are of one kind if their operators nest in the same way, whatever
/// conditions on single steps stand below them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Kinds {
    /// All but those that are held out.
    #[default]
    Training,
    /// Only those that training data never has, for validation.
    HeldOut,
}

/// One of `options`, each of which comes after its weight.
pub fn weighted<T: Copy>(options: &[(u32, T)], random: &mut impl Rng) -> T {
    options.choose_weighted(random, |option| option.0).map_or(options[0].1, |option| option.1)
}

/// A source of properties over the signals from 0 on.
pub struct Grammar {
    kinds: Kinds,
    /// The runs on which a property has to make a difference.
    waves: [Wave; MAX_SIGNALS],
}

impl Grammar {
    pub fn new(kinds: Kinds, random: &mut impl Rng) -> Self {
        Self { kinds, waves: [(); _].map(|()| Wave::random(|| random.next_u64())) }
    }

    /// A number of leaves for a guarantee.
    pub fn leaves(&self, random: &mut impl Rng) -> usize {
        let least = if self.kinds == Kinds::HeldOut { 2 } else { 1 };
        weighted(&Vec::from_iter(LEAVES.into_iter().zip(1..).skip(least - 1)), random)
    }

    /// A guarantee with about so many leaves, over at most so many signals.
    pub fn guarantee(&self, leaves: usize, signals: usize, random: &mut impl Rng) -> Formula {
        self.property(leaves, signals, self.kinds, random)
    }

    /// An assumption, which is usually short.
    pub fn assumption(&self, signals: usize, random: &mut impl Rng) -> Formula {
        let leaves = weighted(&[(8, 1), (7, 2), (3, 3), (1, 4), (1, 6)], random);
        self.property(leaves, signals, Kinds::Training, random)
    }

    /// New patterns for one chain, in which each signal is an input or an output.
    pub fn pool(&self, assumptions: usize, guarantees: usize, random: &mut impl Rng) -> Pool {
        let assumptions = (0..assumptions).map(|_| self.assumption_pattern(random)).collect();
        let guarantees = Vec::from_iter((0..guarantees).map(|_| self.guarantee_pattern(random)));
        Pool { assumptions, shapes: guarantees.clone(), guarantees }
    }

    /// An assumption over the signals of a pool.
    pub fn assumption_pattern(&self, random: &mut impl Rng) -> Formula {
        with_sides(&self.assumption(WIDTH, random), 0, 0.25, random)
    }

    /// A guarantee over the signals of a pool.
    pub fn guarantee_pattern(&self, random: &mut impl Rng) -> Formula {
        with_sides(&self.guarantee(self.leaves(random), WIDTH, random), WIDTH, 0.5, random)
    }

    fn property(&self, mut leaves: usize, signals: usize, kinds: Kinds, random: &mut impl Rng) -> Formula {
        for attempt in 1.. {
            // Many leaves over few signals rarely all make a difference.
            leaves -= usize::from(attempt % 24 == 0 && leaves > 2);
            let most = signals.min(leaves).min(MAX_SIGNALS);
            let signals = random.random_range(most.min(1 + leaves.div_ceil(3)).min(3)..=most);
            let mut derivation = Derivation { waves: &self.waves, signals, used: 0, conditions: Vec::new(), random };
            let Some((body, wave)) = derivation.temporal(leaves, false) else { continue };
            let is_global = body.op() != Op::Globally && random.random_bool(0.65);
            let formula = if is_global { body.clone().globally() } else { body.clone() };
            let runs = if is_global { self.wave(&formula, None) } else { wave }.initially();
            if runs != 0 && runs != !0 && self.leaves_matter(&body, wave) {
                let conjuncts = formula.normalised().shallow_conjuncts();
                let is_held_out = conjuncts.iter().any(|conjunct| {
                    let (kind, operators) = kind(conjunct);
                    operators >= RARE && kind.is_multiple_of(HELD_OUT)
                });
                if is_held_out == (kinds == Kinds::HeldOut) && (conjuncts.len() == 1 || random.random_bool(0.2)) {
                    return formula;
                }
            }
        }
        unreachable!("the loop has no end")
    }

    /// The values of `formula`, perhaps with one leaf held at a value.
    fn wave(&self, formula: &Formula, held: Option<(usize, bool)>) -> Wave {
        let mut leaves = 0..;
        Wave::of(formula, &mut |signal| match held {
            Some((leaf, value)) if leaves.next() == Some(leaf) => Wave::uniform(|_| value),
            _ => self.waves[signal.index()],
        })
    }

    /// Whether no constant can stand for a leaf of `formula`, whose values are `wave`. A long formula may have one
    /// exception, since the runs miss rare cases.
    fn leaves_matter(&self, formula: &Formula, wave: Wave) -> bool {
        fn count(formula: &Formula) -> usize {
            formula.operands().iter().map(count).sum::<usize>().max(1)
        }
        let is_idle =
            |&leaf: &usize| [false, true].iter().any(|&value| self.wave(formula, Some((leaf, value))) == wave);
        (0..count(formula)).filter(is_idle).nth(count(formula) / 6).is_none()
    }
}

/// `formula` over the signals of a pool. One signal is on the side that begins at `first`, and each other is an output
/// with probability `outputs`.
fn with_sides(formula: &Formula, first: usize, outputs: f64, random: &mut impl Rng) -> Formula {
    let side = |_| if random.random_bool(outputs) { WIDTH } else { 0 };
    let mut sides = Vec::from_iter([first].into_iter().chain((1..formula.signal_count()).map(side)));
    sides.shuffle(random);
    formula.substitute(|signal| Formula::atom(Signal((sides[signal.index()] + signal.index()) as u32)))
}

/// A hash of how the operators of a normal form nest, and the number of its temporal operators.
fn kind(formula: &Formula) -> (u64, usize) {
    if formula.is_propositional() {
        return (0, 0);
    }
    let (op, mut hasher) = (formula.op(), FxHasher::default());
    let mut operands = Vec::from_iter(formula.operands().iter().map(kind));
    let operators = usize::from(op.is_temporal()) + operands.iter().map(|operand| operand.1).sum::<usize>();
    if !op.is_temporal() {
        operands.sort_unstable();
        operands.dedup_by(|a, b| a.1 + b.1 == 0);
    }
    (op, operands).hash(&mut hasher);
    (hasher.finish() >> 8, operators)
}

/// A formula with its values on the runs.
type Derived = (Formula, Wave);

/// The state of deriving one property.
struct Derivation<'a, R> {
    waves: &'a [Wave],
    signals: usize,
    /// The signals so far, which are numbered as they first occur.
    used: usize,
    /// The conditions so far, with their numbers of leaves.
    conditions: Vec<(Derived, usize)>,
    random: &'a mut R,
}

impl<R: Rng> Derivation<'_, R> {
    /// `None` if some operator in it would make no difference.
    fn temporal(&mut self, leaves: usize, is_below_prefix: bool) -> Option<Derived> {
        use Op::{And, Finally, Globally, Iff, Implies, Next, Or, Release, StrongRelease, Until, WeakUntil};
        let (condition, prefix) = match (leaves, is_below_prefix) {
            (1, false) => (60, 40),
            (1, true) => (82, 18),
            (2, _) => (25, 18),
            (3, _) => (7, 18),
            _ => (0, 15),
        };
        let choice = self.random.random_range(0..100);
        if choice < condition {
            return self.condition(leaves);
        } else if choice < condition + prefix {
            let operand = self.temporal(leaves, true)?;
            return self.applied(&[(8, Next), (9, Finally), (6, Globally)], &[operand]);
        }
        let any = self.random.random_range(1..leaves);
        let left = weighted(&[(5, 1), (2, 2), (3, any)], self.random).min(leaves - 1);
        let is_condition = left <= 2 && self.random.random_bool(0.65);
        let first = if is_condition { self.condition(left) } else { self.temporal(left, false) }?;
        let operators = [
            (22, Or),
            (22, And),
            (20, Implies),
            (1, Iff),
            (20, Until),
            (9, WeakUntil),
            (5, Release),
            (1, StrongRelease),
        ];
        let operands = [first, self.temporal(leaves - left, false)?];
        self.applied(&operators, &operands)
    }

    /// A formula about one step, now and then one that has occurred before.
    fn condition(&mut self, leaves: usize) -> Option<Derived> {
        let earlier = self.conditions.choose(self.random).filter(|earlier| earlier.1 == leaves);
        if let Some((earlier, _)) = earlier.filter(|_| self.random.random_bool(0.15)) {
            return Some(earlier.clone());
        }
        let derived = if leaves == 1 {
            self.literal()
        } else {
            let rest = self.condition(leaves - 1)?;
            (0..RETRIES).find_map(|_| {
                let operands = [rest.clone(), self.literal()];
                self.applied(&[(20, Op::And), (16, Op::Or), (1, Op::Iff)], &operands)
            })?
        };
        self.conditions.push((derived.clone(), leaves));
        Some(derived)
    }

    fn literal(&mut self) -> Derived {
        let is_new = self.used == 0 || self.used < self.signals && self.random.random_bool(0.85);
        let signal = if is_new { self.used } else { self.random.random_range(0..self.used) };
        self.used += usize::from(is_new);
        let (atom, wave) = (Formula::atom(Signal(signal as u32)), self.waves[signal]);
        if self.random.random_bool(0.35) { (!atom, !wave) } else { (atom, wave) }
    }

    /// One of `operators` over `operands`, such that the result is not constant and differs from each of them.
    fn applied(&mut self, operators: &[(u32, Op)], operands: &[Derived]) -> Option<Derived> {
        (0..RETRIES).find_map(|_| {
            let op = weighted(operators, self.random);
            let shape = Formula::apply(op, (0..operands.len() as u32).map(|place| Formula::atom(Signal(place))));
            let wave = Wave::of(&shape, &mut |place| operands[place.index()].1);
            let mut simpler = operands.iter().map(|operand| operand.1).chain([Wave::uniform(|_| true)]);
            let is_new = simpler.all(|other| other != wave && other != !wave);
            is_new.then(|| (Formula::apply(op, operands.iter().map(|operand| operand.0.clone())), wave))
        })
    }
}

#[cfg(test)]
mod tests {
    use rand::SeedableRng;
    use rand_chacha::ChaCha8Rng;
    use rustc_hash::FxHashSet;

    use super::{Grammar, Kinds, kind};

    #[test]
    fn held_out_kinds_never_occur_in_training() {
        let random = &mut ChaCha8Rng::seed_from_u64(0);
        let [training, held_out] = [(Kinds::Training, 2000), (Kinds::HeldOut, 100)].map(|(kinds, count)| {
            let grammar = Grammar::new(kinds, random);
            let conjuncts = |_| grammar.guarantee(grammar.leaves(random), 4, random).normalised().shallow_conjuncts();
            Vec::from_iter((0..count).map(conjuncts).map(|conjuncts| Vec::from_iter(conjuncts.iter().map(kind))))
        });
        let trained = FxHashSet::from_iter(training.into_iter().flatten());
        assert!(trained.len() > 500);
        assert!(held_out.iter().all(|kinds| kinds.iter().any(|kind| !trained.contains(kind))));
    }
}
