//! The ways in which a player can lose.
//!
//! The opponent's winning condition is split into a tree of cases. Each case requires some components, and each
//! leaf is a goal: a run that satisfies all components from the root to a leaf beats the player, and every run that
//! beats the player does so for some leaf.

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Lasso, Op, Signal};
use latchwork_spec::{Player, Property, Spec};

use super::abstraction::Abstraction;
use super::meter::Meter;
use super::shape::{Shape, Shapes};
use super::thresholds::Thresholds;

/// Splitting an equivalence doubles its operands, so nested cases need a bound.
const MAX_NESTING: usize = 4;
/// The most nodes of one shape. Rewriting it cannot be interrupted.
const MAX_SHAPE_SIZE: usize = 500_000;
/// Unrolling may make a property this many times larger.
const MAX_GROWTH: usize = 8;
/// The work for making one node of a formula.
const NODE_WORK: usize = 2;

/// A formula or, with `false`, its negation.
type Signed = (Formula, bool);

pub struct Component {
    piece: Signed,
    pub shape: Arc<Shape>,
    /// The outputs of [`Objective::propositions`] that are the shape's atoms.
    pub atoms: Range<usize>,
    signals: OnceLock<Vec<Signal>>,
}

impl Component {
    pub fn holds_on(&self, trace: &Lasso, scratch: &mut Vec<u64>) -> bool {
        trace.satisfies_using(&self.piece.0, scratch) == self.piece.1
    }

    pub fn size(&self) -> usize {
        self.piece.0.size()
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

pub struct Objective {
    pub components: Vec<Component>,
    cases: Vec<Case>,
    pub goals: Vec<Goal>,
    /// Computes the atoms from the signals.
    pub propositions: Circuit,
}

impl Objective {
    /// Fails with [`Limit::Memory`] if the components, written out as trees, are too large.
    pub fn new(
        spec: &Spec,
        player: Player,
        shapes: &Shapes,
        thresholds: &Thresholds,
        budget: &Budget,
    ) -> Result<Self, Limit> {
        let room = 2 * spec.properties().count() + 2;
        let mut splitter = Splitter {
            abstraction: Abstraction::new(shapes, spec, thresholds),
            thresholds,
            meter: Meter::new(usize::MAX, budget),
            components: Vec::with_capacity(room),
            cases: Vec::with_capacity(room),
            goals: Vec::with_capacity(room),
            pieces: Vec::with_capacity(room),
        };
        splitter.beat(spec, player).map_err(|_| budget.check().err().unwrap_or(Limit::Memory))?;
        let Splitter { abstraction, components, cases, goals, .. } = splitter;
        Ok(Self { components, cases, goals, propositions: abstraction.finish() })
    }

    /// How many components a goal has that it shares with no other.
    pub fn own_count(&self, goal: usize) -> usize {
        self.cases[self.goals[goal].case].required.len()
    }

    /// The components of a goal in runs, its own first.
    pub fn ranges(&self, goal: usize) -> impl Iterator<Item = Range<usize>> {
        let cases = std::iter::successors(Some(self.goals[goal].case), |&case| self.cases[case].parent);
        cases.map(|case| self.cases[case].required.clone())
    }

    /// The components of a goal, its own first.
    pub fn required(&self, goal: usize) -> impl Iterator<Item = usize> {
        self.ranges(goal).flat_map(Range::rev)
    }
}

/// `formula` with its temporal operators distributed over conjunctions. Up to `nesting` implications and disjunctions
/// above them stay, so that the goals share their premises.
fn distributed(formula: &Formula, nesting: usize) -> Formula {
    match (formula.op(), formula.operands()) {
        _ if formula.is_propositional() => formula.clone(),
        (Op::And, _) => formula.map_operands(|operand| distributed(operand, nesting)),
        (Op::Or, operands) if nesting > 0 => {
            let largest =
                operands.iter().filter(|operand| !operand.is_propositional()).max_by_key(|operand| operand.size());
            formula.map_operands(|operand| {
                if Some(operand) == largest { distributed(operand, nesting - 1) } else { operand.clone() }
            })
        }
        (Op::Implies, [premise, conclusion]) if nesting > 0 => {
            premise.clone().implies(distributed(conclusion, nesting - 1))
        }
        _ => Formula::all(formula.conjuncts()),
    }
}

struct Splitter<'a> {
    abstraction: Abstraction<'a>,
    meter: Meter<'a>,
    thresholds: &'a Thresholds,
    components: Vec<Component>,
    cases: Vec<Case>,
    goals: Vec<Goal>,
    /// A stack of the pieces that are being worked on.
    pieces: Vec<Signed>,
}

impl Splitter<'_> {
    /// Adds all goals of beating `player`.
    fn beat(&mut self, spec: &Spec, player: Player) -> Result<(), Limit> {
        if player == Player::System {
            let started = self.assume(None, spec.initially())?;
            self.refute(started, spec.unconditional())?;
            let assumed = self.assume(started, spec.assumptions())?;
            self.refute(assumed, spec.guarantees())
        } else {
            self.refute(None, spec.initially())?;
            let started = self.assume(None, spec.unconditional())?;
            self.refute(started, spec.assumptions())?;
            spec.guarantees().iter().try_for_each(|property| self.split(&self.unrolled(property), true))?;
            self.pursue(started, 0, None, 0)
        }
    }

    /// The formula of a property with its short bounds unrolled.
    fn unrolled(&self, Property { formula, .. }: &Property) -> Formula {
        let unrolled = formula.unrolled_up_to(self.thresholds.unrolled_steps).ok();
        unrolled.filter(|unrolled| unrolled.size() <= MAX_GROWTH * formula.size()).unwrap_or_else(|| formula.clone())
    }

    /// Makes a case of the pieces from `first` on.
    fn case(&mut self, parent: Option<usize>, first: usize) -> Result<usize, Limit> {
        let start = self.components.len();
        for piece in self.pieces.drain(first..) {
            let size = self.abstraction.shape_size(&piece.0);
            if size > MAX_SHAPE_SIZE {
                return Err(Limit::Memory);
            }
            self.meter.spend(NODE_WORK * size)?;
            let first_atom = self.abstraction.atoms.len();
            let shape = self.abstraction.shape(&piece.0, piece.1);
            let atoms = first_atom..self.abstraction.atoms.len();
            self.components.push(Component { piece, shape, atoms, signals: OnceLock::new() });
        }
        self.cases.push(Case { required: start..self.components.len(), parent });
        Ok(self.cases.len() - 1)
    }

    fn assume(&mut self, parent: Option<usize>, properties: &[Property]) -> Result<Option<usize>, Limit> {
        properties.iter().try_for_each(|property| self.split(&self.unrolled(property), true))?;
        if self.pieces.is_empty() { Ok(parent) } else { self.case(parent, 0).map(Some) }
    }

    fn refute(&mut self, parent: Option<usize>, properties: &[Property]) -> Result<(), Limit> {
        for property in properties {
            let formula = self.unrolled(property);
            // A wide proposition is left whole, since BDDs and SAT take it at once.
            if formula.size() > self.thresholds.split_nodes
                && formula.operands().iter().any(|part| !part.is_propositional())
            {
                self.split(&distributed(&formula, MAX_NESTING), true)?;
            } else {
                self.split(&formula, true)?;
            }
            self.break_each(parent, 0, Some(property), 0)?;
        }
        Ok(())
    }

    /// Adds the goals of making one of the pieces from `first` on false.
    fn break_each(
        &mut self,
        parent: Option<usize>,
        first: usize,
        blame: Option<&Property>,
        nesting: usize,
    ) -> Result<(), Limit> {
        let end = self.pieces.len();
        for index in first..end {
            let (formula, positive) = self.pieces[index].clone();
            if formula.size() > self.thresholds.split_nodes {
                self.split(&formula, !positive)?;
            } else {
                self.pieces.push((formula, !positive));
            }
            self.pursue(parent, end, blame, nesting)?;
        }
        self.pieces.truncate(first);
        Ok(())
    }

    /// Adds the goals of making all pieces from `first` on true. The largest that is a disjunction becomes cases.
    fn pursue(
        &mut self,
        parent: Option<usize>,
        first: usize,
        blame: Option<&Property>,
        nesting: usize,
    ) -> Result<(), Limit> {
        let (end, mut least, mut largest) = (self.pieces.len(), self.thresholds.split_nodes + 1, None);
        for index in first..end {
            if nesting < MAX_NESTING && self.pieces[index].0.size() >= least {
                let (formula, positive) = self.pieces[index].clone();
                self.split(&formula, !positive)?;
                let negated_parts = self.pieces.split_off(end);
                if negated_parts.len() > 1 {
                    (least, largest) = (formula.size(), Some((index, negated_parts)));
                }
            }
        }
        let Some((index, negated_parts)) = largest else {
            let case = self.case(parent, first)?;
            self.goals.push(Goal { case, blame: blame.cloned() });
            return Ok(());
        };
        self.pieces.remove(index);
        let case = self.case(parent, first)?;
        self.pieces.extend(negated_parts);
        self.break_each(Some(case), first, blame, nesting + 1)
    }

    /// Pushes pieces whose conjunction is `formula` or, unless `positive`, its negation.
    fn split(&mut self, formula: &Formula, positive: bool) -> Result<(), Limit> {
        self.meter.spend(1)?;
        match (formula.op(), formula.operands(), positive) {
            _ if formula.is_propositional() => self.pieces.push((formula.clone(), positive)),
            (Op::Not, [a], _) => self.split(a, !positive)?,
            (Op::And, parts, true) | (Op::Or, parts, false) => {
                parts.iter().try_for_each(|a| self.split(a, positive))?
            }
            (Op::Implies, [a, b], false) => {
                self.split(a, true)?;
                self.split(b, false)?;
            }
            (op @ (Op::Iff | Op::Xor), [a, b], _) if formula.size() > self.thresholds.split_nodes => {
                let b = if (op == Op::Iff) == positive { b.clone() } else { !b.clone() };
                self.pieces.extend([(a.clone().implies(b.clone()), true), (b.implies(a.clone()), true)]);
            }
            (op @ Op::Next, [a], _) | (op @ Op::Globally, [a], true) | (op @ Op::Finally, [a], false) => {
                let first = self.pieces.len();
                self.split(a, positive)?;
                if let [only] = &mut self.pieces[first..] {
                    *only = (formula.clone(), positive);
                    return Ok(());
                }
                for (piece, sign) in &mut self.pieces[first..] {
                    self.meter.spend(NODE_WORK)?;
                    let always = if *sign { Op::Globally } else { Op::Finally };
                    *piece = Formula::apply(if op == Op::Next { op } else { always }, [piece.clone()]);
                }
            }
            _ => self.pieces.push((formula.clone(), positive)),
        }
        Ok(())
    }
}
