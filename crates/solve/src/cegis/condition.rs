//! A player's winning condition on one run, as a function of its outputs.
//!
//! The inputs of the run repeat with its loop. If the latches do too, the encoding is exact. If not, the outputs
//! after the last step are unknown and taken to be whatever suits, so that only a bad prefix is ruled out.

use std::borrow::Cow;
use std::ops::Range;

use latchwork_aiger::Lit;
use latchwork_budget::with_stack;
use latchwork_ltl::{Formula, Lasso, Op, Signal};
use latchwork_spec::{Player, Spec};
use rustc_hash::FxHashMap;

use super::cnf::Cnf;
use super::past::PastValues;

/// The most nodes of a specification, as a tree. Rewriting it cannot be interrupted.
pub const MAX_SIZE: usize = 1_000_000;
/// The stack for one level of a formula, which rewriting may turn into two.
const BYTES_PER_LEVEL: usize = 8 << 10;

/// A subformula in negation normal form. Operands are the places of earlier nodes.
pub enum Node {
    Constant(bool),
    Literal(Signal, bool),
    /// A past operator or, with `false`, its negation.
    Past(Formula, bool),
    All(Vec<usize>),
    Any(Vec<usize>),
    Next(usize),
    /// Holds if `done` does, or if `hold` does and it holds in the next step, which unless `weak` has to end.
    Until {
        hold: usize,
        done: usize,
        weak: bool,
    },
}

impl Node {
    pub fn operands(&self) -> Vec<usize> {
        match *self {
            Self::Constant(_) | Self::Literal(..) | Self::Past(..) => Vec::new(),
            Self::All(ref operands) | Self::Any(ref operands) => operands.clone(),
            Self::Next(operand) => vec![operand],
            Self::Until { hold, done, .. } => vec![hold, done],
        }
    }
}

pub struct Condition {
    nodes: Vec<Node>,
    root: usize,
    drives: Range<usize>,
    /// The conjunction of the past operators, for their size, depth and signals.
    past: Formula,
}

impl Condition {
    /// `None` if the specification is too large.
    pub fn new(spec: &Spec, player: Player) -> Option<Self> {
        let spec = &spec.unrolled().ok()?;
        let formula = if player == Player::System { spec.formula() } else { !spec.formula() };
        if formula.size() > MAX_SIZE {
            return None;
        }
        let mut condition =
            Self { nodes: Vec::new(), root: 0, drives: spec.drives(player), past: Formula::constant(true) };
        condition.root = with_stack(formula.depth() * BYTES_PER_LEVEL, || {
            condition.place(&formula.normalised(), true, &mut FxHashMap::default())
        });
        let past = condition.nodes.iter().filter_map(|node| match node {
            Node::Past(formula, _) => Some(formula.clone()),
            _ => None,
        });
        condition.past = Formula::all(past);
        Some(condition)
    }

    pub fn len(&self) -> usize {
        self.nodes.len() + self.past.size() - 1
    }

    /// `run` in the form that [`Condition::encode`] needs to rule out the circuit that it came from.
    pub fn unrolled<'a>(&self, run: &'a Lasso) -> Cow<'a, Lasso> {
        run.unrolled_for(&self.past)
    }

    pub fn nodes(&self) -> &[Node] {
        &self.nodes
    }

    pub fn root(&self) -> usize {
        self.root
    }

    /// For each of `count` signals, whether it occurs.
    pub fn used_signals(&self, count: usize) -> Vec<bool> {
        let mut used = vec![false; count];
        for node in &self.nodes {
            if let Node::Literal(signal, _) = node {
                used[signal.index()] = true;
            }
        }
        self.past.signals().into_iter().for_each(|signal| used[signal.index()] = true);
        used
    }

    fn push(&mut self, node: Node) -> usize {
        self.nodes.push(node);
        self.nodes.len() - 1
    }

    /// In normal form, only propositional formulas are ever needed other than `positive`.
    fn place(&mut self, formula: &Formula, positive: bool, known: &mut FxHashMap<(Formula, bool), usize>) -> usize {
        if let Some(&place) = known.get(&(formula.clone(), positive)) {
            return place;
        }
        let node = match (formula.op(), formula.operands()) {
            (Op::Not, [a]) => return self.place(a, !positive, known),
            (op, _) if op.is_past() => Node::Past(formula.clone(), positive),
            (Op::Iff, [a, b]) => {
                let cases = [true, false].map(|value| {
                    let both = vec![self.place(a, value, known), self.place(b, value == positive, known)];
                    self.push(Node::All(both))
                });
                Node::Any(cases.into())
            }
            (op, operands) => {
                let mut places = Vec::with_capacity(operands.len());
                for operand in operands {
                    places.push(self.place(operand, positive, known));
                }
                self.node(op, places, positive)
            }
        };
        let place = self.push(node);
        known.insert((formula.clone(), positive), place);
        place
    }

    fn node(&mut self, op: Op, operands: Vec<usize>, positive: bool) -> Node {
        let weak = matches!(op, Op::Globally | Op::WeakUntil | Op::Release);
        match (op, &operands[..]) {
            (Op::Constant(value), _) => Node::Constant(value == positive),
            (Op::Atom(signal), _) => Node::Literal(signal, positive),
            (Op::Next, &[a]) => Node::Next(a),
            (Op::Finally, &[done]) => Node::Until { hold: self.push(Node::Constant(true)), done, weak },
            (Op::Globally, &[hold]) => Node::Until { hold, done: self.push(Node::Constant(false)), weak },
            (Op::Until | Op::WeakUntil, &[hold, done]) => Node::Until { hold, done, weak },
            (Op::Release | Op::StrongRelease, &[_, hold]) => {
                Node::Until { hold, done: self.push(Node::All(operands)), weak }
            }
            _ if (op == Op::And) == positive => Node::All(operands),
            _ => Node::Any(operands),
        }
    }

    /// A condition under which the player wins `run` with `outputs` at its steps. `open` holds if the latches do not
    /// close the loop.
    pub fn encode(&self, cnf: &mut Cnf, run: &Lasso, outputs: &[Vec<Lit>], open: Lit) -> Lit {
        let at_loop_start = |node: usize| node * run.steps() + run.loop_start();
        let possible = self.columns(cnf, run, |_, _, _| Lit::TRUE, |_, _, _| Lit::TRUE, |_, _, value| value);
        let mut history = PastValues::new(run, |time, signal: Signal| match self.drives.contains(&signal.index()) {
            true => outputs[time][signal.index() - self.drives.start],
            false => Lit::constant(run.get(time, signal)),
        });
        let past = Vec::from_iter(self.nodes.iter().map(|node| match node {
            Node::Past(formula, _) => history.column(cnf, formula),
            _ => Vec::new(),
        }));
        let open = cnf.either(open, history.open);
        let past = |time: usize, node: usize, value: bool| past[node][time].negated_if(!value);
        let output = |time: usize, output: usize, value: bool| outputs[time][output].negated_if(!value);
        let wrapped = |cnf: &mut Cnf, node: usize, value: Lit| {
            let hoped = cnf.either(open, value);
            cnf.both(possible[at_loop_start(node)], hoped)
        };
        self.columns(cnf, run, output, past, wrapped)[self.root * run.steps()]
    }

    /// The value of each node at each step. `wrapped` turns a node's value at the loop's start into that after the
    /// last step.
    fn columns(
        &self,
        cnf: &mut Cnf,
        run: &Lasso,
        output: impl Fn(usize, usize, bool) -> Lit,
        past: impl Fn(usize, usize, bool) -> Lit,
        wrapped: impl Fn(&mut Cnf, usize, Lit) -> Lit,
    ) -> Vec<Lit> {
        let (steps, loop_start) = (run.steps(), run.loop_start());
        let mut values = vec![Lit::FALSE; self.nodes.len() * steps];
        for (place, node) in self.nodes.iter().enumerate() {
            let (earlier, own) = values.split_at_mut(place * steps);
            let at = |operand: usize, time: usize| earlier[operand * steps + time];
            if let &Node::Until { hold, done, weak } = node {
                let mut later = Lit::constant(weak);
                for first in [loop_start, 0] {
                    for time in (first..steps).rev() {
                        let carried = cnf.both(at(hold, time), later);
                        later = cnf.either(at(done, time), carried);
                        own[time] = later;
                    }
                    later = wrapped(cnf, place, later);
                }
                continue;
            }
            for (time, value) in own[..steps].iter_mut().enumerate() {
                *value = match *node {
                    Node::Literal(signal, value) if self.drives.contains(&signal.index()) => {
                        output(time, signal.index() - self.drives.start, value)
                    }
                    Node::Literal(signal, value) => Lit::constant(run.get(time, signal) == value),
                    Node::Past(_, value) => past(time, place, value),
                    Node::All(ref parts) => parts.iter().fold(Lit::TRUE, |all, &part| cnf.both(all, at(part, time))),
                    Node::Any(ref parts) => parts.iter().fold(Lit::FALSE, |any, &part| cnf.either(any, at(part, time))),
                    Node::Next(operand) if time + 1 < steps => at(operand, time + 1),
                    Node::Next(operand) => wrapped(cnf, operand, at(operand, loop_start)),
                    _ => Lit::constant(matches!(node, Node::Constant(true))),
                };
            }
        }
        values
    }
}
