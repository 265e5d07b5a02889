//! The ways in which a player can lose.
//!
//! The opponent's winning condition is split into a tree of cases. Each case requires some components, and each
//! leaf is a goal: a run that satisfies all components from the root to a leaf beats the player, and every run that
//! beats the player does so for some leaf.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use latchwork_aiger::Circuit;
use latchwork_ltl::{Formula, Lasso, Op, Signal};
use latchwork_spec::{Player, Property, Spec};

use super::abstraction::Abstraction;
use super::shape::{Shape, Shapes};

/// Beyond this size, the automaton of a Boolean combination costs more than searching its cases one by one.
const SPLIT_SIZE: usize = 20;
/// Splitting an equivalence doubles its operands, so nested cases need a bound.
const MAX_NESTING: usize = 4;

/// A formula or, with `false`, its negation.
type Signed = (Formula, bool);

pub struct Component {
    piece: Signed,
    pub shape: Arc<Shape>,
    /// The outputs of [`Plan::propositions`] that are the shape's atoms.
    pub atoms: Range<usize>,
    signals: OnceLock<Vec<Signal>>,
}

impl Component {
    pub fn holds_on(&self, trace: &Lasso, scratch: &mut Vec<u64>) -> bool {
        trace.satisfies_using(&self.piece.0, scratch) == self.piece.1
    }

    pub fn signals(&self) -> &[Signal] {
        self.signals.get_or_init(|| self.piece.0.signals())
    }
}

struct Case {
    required: Range<usize>,
    parent: Option<usize>,
}

pub struct Goal {
    case: usize,
    /// The property that the player has broken if the goal is reached.
    pub blame: Option<Property>,
}

pub struct Plan {
    pub components: Vec<Component>,
    cases: Vec<Case>,
    pub goals: Vec<Goal>,
    /// Computes the atoms from the signals.
    pub propositions: Circuit,
}

impl Plan {
    pub fn new(spec: &Spec, player: Player, shapes: &Shapes) -> Self {
        let room = 2 * spec.properties().count() + 2;
        let mut planner = Planner {
            abstraction: Abstraction::new(shapes, spec),
            components: Vec::with_capacity(room),
            cases: Vec::with_capacity(room),
            goals: Vec::with_capacity(room),
            pieces: Vec::with_capacity(room),
        };
        if player == Player::System {
            let started = planner.assume(None, spec.initially());
            planner.refute(started, spec.unconditional());
            let assumed = planner.assume(started, spec.assumptions());
            planner.refute(assumed, spec.guarantees());
        } else {
            planner.refute(None, spec.initially());
            let started = planner.assume(None, spec.unconditional());
            planner.refute(started, spec.assumptions());
            spec.guarantees().iter().for_each(|property| conjuncts(&property.formula, true, &mut planner.pieces));
            planner.pursue(started, 0, None, 0);
        }
        let Planner { abstraction, components, cases, goals, .. } = planner;
        Self { components, cases, goals, propositions: abstraction.finish() }
    }

    /// How many components a goal has that it shares with no other.
    pub fn own_count(&self, goal: usize) -> usize {
        self.cases[self.goals[goal].case].required.len()
    }

    /// The components of a goal, its own first.
    pub fn required(&self, goal: usize) -> impl Iterator<Item = usize> {
        let cases = std::iter::successors(Some(self.goals[goal].case), |&case| self.cases[case].parent);
        cases.flat_map(|case| self.cases[case].required.clone().rev())
    }
}

struct Planner<'a> {
    abstraction: Abstraction<'a>,
    components: Vec<Component>,
    cases: Vec<Case>,
    goals: Vec<Goal>,
    /// A stack of the pieces that are being worked on.
    pieces: Vec<Signed>,
}

impl Planner<'_> {
    /// Makes a case of the pieces from `first` on.
    fn case(&mut self, parent: Option<usize>, first: usize) -> usize {
        let start = self.components.len();
        for piece in self.pieces.drain(first..) {
            let first_atom = self.abstraction.atoms.len();
            let shape = self.abstraction.shape(&piece.0, piece.1);
            let atoms = first_atom..self.abstraction.atoms.len();
            self.components.push(Component { piece, shape, atoms, signals: OnceLock::new() });
        }
        self.cases.push(Case { required: start..self.components.len(), parent });
        self.cases.len() - 1
    }

    fn assume(&mut self, parent: Option<usize>, properties: &[Property]) -> Option<usize> {
        properties.iter().for_each(|property| conjuncts(&property.formula, true, &mut self.pieces));
        if self.pieces.is_empty() { parent } else { Some(self.case(parent, 0)) }
    }

    fn refute(&mut self, parent: Option<usize>, properties: &[Property]) {
        for property in properties {
            conjuncts(&property.formula, true, &mut self.pieces);
            self.break_each(parent, 0, Some(property), 0);
        }
    }

    /// Adds the goals of making one of the pieces from `first` on false.
    fn break_each(&mut self, parent: Option<usize>, first: usize, blame: Option<&Property>, nesting: usize) {
        let end = self.pieces.len();
        for index in first..end {
            let (formula, positive) = self.pieces[index].clone();
            if formula.size() > SPLIT_SIZE {
                conjuncts(&formula, !positive, &mut self.pieces);
            } else {
                self.pieces.push((formula, !positive));
            }
            self.pursue(parent, end, blame, nesting);
        }
        self.pieces.truncate(first);
    }

    /// Adds the goals of making all pieces from `first` on true. The largest that is a disjunction becomes cases.
    fn pursue(&mut self, parent: Option<usize>, first: usize, blame: Option<&Property>, nesting: usize) {
        let large = |&index: &usize| nesting < MAX_NESTING && self.pieces[index].0.size() > SPLIT_SIZE;
        let disjunctions = (first..self.pieces.len()).filter(large).filter_map(|index| {
            let mut negated_parts = Vec::new();
            conjuncts(&self.pieces[index].0, !self.pieces[index].1, &mut negated_parts);
            (negated_parts.len() > 1).then_some((index, negated_parts))
        });
        if let Some((index, negated_parts)) = disjunctions.max_by_key(|&(index, _)| self.pieces[index].0.size()) {
            self.pieces.remove(index);
            let case = self.case(parent, first);
            self.pieces.extend(negated_parts);
            self.break_each(Some(case), first, blame, nesting + 1);
        } else {
            let case = self.case(parent, first);
            self.goals.push(Goal { case, blame: blame.cloned() });
        }
    }
}

/// Appends pieces whose conjunction is `formula` or, unless `positive`, its negation.
fn conjuncts(formula: &Formula, positive: bool, pieces: &mut Vec<Signed>) {
    match (formula.op(), formula.operands(), positive) {
        _ if formula.is_propositional() => pieces.push((formula.clone(), positive)),
        (Op::Not, [a], _) => conjuncts(a, !positive, pieces),
        (Op::And, parts, true) | (Op::Or, parts, false) => parts.iter().for_each(|a| conjuncts(a, positive, pieces)),
        (Op::Implies, [a, b], false) => {
            conjuncts(a, true, pieces);
            conjuncts(b, false, pieces);
        }
        (op @ (Op::Iff | Op::Xor), [a, b], _) if formula.size() > SPLIT_SIZE => {
            let b = if (op == Op::Iff) == positive { b.clone() } else { !b.clone() };
            pieces.extend([(a.clone().implies(b.clone()), true), (b.implies(a.clone()), true)]);
        }
        (op @ Op::Next, [a], _) | (op @ Op::Globally, [a], true) | (op @ Op::Finally, [a], false) => {
            let first = pieces.len();
            conjuncts(a, positive, pieces);
            if let [only] = &mut pieces[first..] {
                *only = (formula.clone(), positive);
                return;
            }
            for (piece, sign) in &mut pieces[first..] {
                let always = if *sign { Op::Globally } else { Op::Finally };
                *piece = Formula::apply(if op == Op::Next { op } else { always }, [piece.clone()]);
            }
        }
        _ => pieces.push((formula.clone(), positive)),
    }
}
