//! How badly a circuit fails on 64 runs at once.
//!
//! The runs are cut off after some steps and loop back. At that seam an obligation gets the benefit of the doubt, and so
//! does a recurring eventuality if the circuit's state does not loop too. So this is an estimate, and the checker decides.

use std::ops::Range;

use super::runs::RunSet;
use crate::cegis::{Condition, Node};

/// Operands are columns, each of which holds a subformula's value at every step.
enum Operation {
    Constant(bool),
    All(Vec<usize>),
    Any(Vec<usize>),
    /// With its value at the last step.
    Next(usize, bool),
    /// Unless it `wraps` around the loop, it is taken to hold after the last step.
    Until {
        hold: usize,
        done: usize,
        weak: bool,
        wraps: bool,
        recurs: bool,
    },
}

/// A winning condition as a program. The first columns are each signal, and its negation.
pub struct Penalty {
    signals: usize,
    /// Each with whether it depends on a signal that changes with the circuit.
    operations: Vec<(Operation, bool)>,
    root: usize,
    /// The columns whose failures are counted, each with whether it should hold at every step or only at the first. The
    /// first is the root.
    requirements: Vec<(usize, bool)>,
}

impl Penalty {
    /// The signals in `varying` are those that change with the circuit. `None` if there is a past operator.
    pub fn new(condition: &Condition, signals: usize, varying: Range<usize>) -> Option<Self> {
        let nodes = condition.nodes();
        let (mut is_eventual, mut recurs) = (vec![false; nodes.len()], vec![false; nodes.len()]);
        for (place, node) in nodes.iter().enumerate().rev() {
            let own = is_eventual[place];
            node.operands().into_iter().for_each(|operand| is_eventual[operand] |= own);
            let own = recurs[place];
            node.operands().into_iter().for_each(|operand| recurs[operand] |= own);
            match *node {
                Node::Until { done, weak: false, .. } => is_eventual[done] = true,
                Node::Until { hold, .. } => recurs[hold] = true,
                _ => {}
            }
        }
        let (mut columns, mut varies, mut operations) = (Vec::new(), Vec::new(), Vec::new());
        for ((node, is_eventual), recurs) in nodes.iter().zip(is_eventual).zip(recurs) {
            let all = |operands: &[usize]| operands.iter().map(|&operand| columns[operand]).collect();
            let operation = match *node {
                Node::Literal(signal, value) => {
                    columns.push(2 * signal.index() + usize::from(!value));
                    varies.push(varying.contains(&signal.index()));
                    continue;
                }
                Node::Past(..) => return None,
                Node::Constant(value) => Operation::Constant(value),
                Node::All(ref operands) => Operation::All(all(operands)),
                Node::Any(ref operands) => Operation::Any(all(operands)),
                Node::Next(operand) => Operation::Next(columns[operand], !is_eventual),
                Node::Until { hold, done, weak } => Operation::Until {
                    hold: columns[hold],
                    done: columns[done],
                    weak,
                    wraps: !weak || is_eventual,
                    recurs,
                },
            };
            let own = node.operands().into_iter().any(|operand| varies[operand]);
            columns.push(2 * signals + operations.len());
            varies.push(own);
            operations.push((operation, own));
        }

        let (mut requirements, mut stack) = (Vec::new(), vec![(condition.root(), false)]);
        requirements.push((columns[condition.root()], false));
        let is_obligation = |&&place: &&usize| matches!(nodes[place], Node::All(_) | Node::Until { weak: true, .. });
        while let Some((place, always)) = stack.pop().filter(|_| requirements.len() < nodes.len()) {
            match nodes[place] {
                _ if !varies[place] => {}
                Node::All(ref operands) => stack.extend(operands.iter().map(|&operand| (operand, always))),
                // The other operands are the ways in which the assumptions can fail.
                Node::Any(ref operands) if !always && operands.iter().any(|each| is_obligation(&each)) => {
                    stack.extend(operands.iter().filter(is_obligation).map(|&operand| (operand, false)));
                }
                Node::Until { hold, done, weak: true } if !varies[done] || nodes[done].operands().len() > 2 => {
                    stack.push((hold, true));
                }
                _ => requirements.push((columns[place], always)),
            }
        }
        Some(Self { signals, operations, root: columns[condition.root()], requirements })
    }

    pub fn columns(&self) -> usize {
        2 * self.signals + self.operations.len()
    }

    /// Computes the columns that depend on the circuit, or those that do not. Returns the runs that fail.
    ///
    /// In the `open` runs, the circuit's state at the end is not that at the start of the loop.
    pub fn evaluate(&self, runs: &mut RunSet, varying: bool, open: u64) -> u64 {
        let steps = runs.steps;
        for (index, (operation, _)) in self.operations.iter().enumerate().filter(|(_, (_, own))| *own == varying) {
            let (earlier, own) = runs.columns.split_at_mut((2 * self.signals + index) * steps);
            let (column, own) = (|column: usize| &earlier[column * steps..][..steps], &mut own[..steps]);
            let mut fold = |operands: &[usize], join: fn(u64, u64) -> u64| {
                let pairs = column(operands[0]).iter().zip(column(operands[operands.len().min(2) - 1]));
                own.iter_mut().zip(pairs).for_each(|(word, (&a, &b))| *word = join(a, b));
                for &operand in operands.iter().skip(2) {
                    own.iter_mut().zip(column(operand)).for_each(|(word, &other)| *word = join(*word, other));
                }
            };
            match *operation {
                Operation::All(ref operands) => fold(operands, |a, b| a & b),
                Operation::Any(ref operands) => fold(operands, |a, b| a | b),
                Operation::Constant(value) => own.fill(word(value)),
                Operation::Next(operand, last) => {
                    own[..steps - 1].copy_from_slice(&column(operand)[1..]);
                    own[steps - 1] = word(last);
                }
                Operation::Until { hold, done, weak, wraps, recurs } => {
                    let sweep = |own: &mut [u64], mut later: u64| {
                        for ((word, hold), done) in own.iter_mut().zip(column(hold)).zip(column(done)).rev() {
                            later = done | hold & later;
                            *word = later;
                        }
                    };
                    sweep(own, word(weak));
                    if wraps {
                        let at_loop = runs.loops.iter().fold(0, |all, &(start, lanes)| all | own[start] & lanes);
                        sweep(own, at_loop | open & word(recurs && !weak));
                    }
                }
            }
        }
        !runs.columns[self.root * steps]
    }

    /// For each requirement, how far the `failed` runs are from meeting it. That is up to 1, and rises steeply from 0.
    pub fn distances(&self, runs: &RunSet, failed: u64) -> impl Iterator<Item = f32> {
        self.requirements.iter().map(move |&(column, always)| {
            let words = &runs.columns[column * runs.steps..][..if always { runs.steps } else { 1 }];
            if words.iter().fold(0, |any, word| any | !word) & failed == 0 {
                return 0.0;
            }
            let failures: u32 = words.iter().map(|word| (!word & failed).count_ones()).sum();
            (failures as f32 / (64 * words.len()) as f32).sqrt()
        })
    }
}

fn word(value: bool) -> u64 {
    u64::from(value).wrapping_neg()
}
