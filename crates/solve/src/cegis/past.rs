//! The values of past formulas on one run, as functions of the player's outputs.

use latchwork_aiger::Lit;
use latchwork_ltl::{Formula, Lasso, Op, Signal};
use rustc_hash::FxHashMap;

use super::cnf::Cnf;

/// Each past operator is like one more latch: the run's loop is closed only if it returns to its value too.
pub struct PastValues<'a, S> {
    run: &'a Lasso,
    /// The value of a signal in a step.
    signal: S,
    columns: FxHashMap<Formula, Vec<Lit>>,
    /// Holds if some operator remembers something else after the last step than at the start of the loop.
    pub open: Lit,
}

impl<'a, S: Fn(usize, Signal) -> Lit> PastValues<'a, S> {
    pub fn new(run: &'a Lasso, signal: S) -> Self {
        Self { run, signal, columns: FxHashMap::default(), open: Lit::FALSE }
    }

    /// A signal for the value in each step of `formula`, which has no future operator.
    pub fn column(&mut self, cnf: &mut Cnf, formula: &Formula) -> Vec<Lit> {
        if let Some(column) = self.columns.get(formula) {
            return column.clone();
        }
        let since = formula.as_since().map(|since| ([since.hold, since.start], since.is_negated));
        let operands = since.as_ref().map_or(formula.operands(), |(operands, _)| operands);
        let operands = Vec::from_iter(operands.iter().map(|operand| self.column(cnf, operand)));
        let (mut column, mut remembered, mut at_loop_start) = (Vec::new(), Lit::FALSE, Lit::FALSE);
        for time in 0..self.run.steps() {
            if time == self.run.loop_start() {
                at_loop_start = remembered;
            }
            let now = |operand: usize| operands[operand][time];
            column.push(match formula.op() {
                _ if let Some((_, is_negated)) = since => {
                    let held = cnf.gate(now(0), remembered);
                    remembered = !cnf.gate(!now(1), !held);
                    remembered.negated_if(is_negated)
                }
                Op::Previous => std::mem::replace(&mut remembered, now(0)),
                Op::Constant(value) => Lit::constant(value),
                Op::Atom(signal) => (self.signal)(time, signal),
                Op::Not => !now(0),
                Op::Implies => !cnf.gate(now(0), !now(1)),
                op @ (Op::Iff | Op::Xor) => cnf.mux(now(0), now(1), !now(1)).negated_if(op == Op::Xor),
                Op::Or => !operands.iter().fold(Lit::TRUE, |none, operand| cnf.gate(none, !operand[time])),
                _ => operands.iter().fold(Lit::TRUE, |all, operand| cnf.gate(all, operand[time])),
            });
        }
        let changed = cnf.differ(remembered, at_loop_start);
        self.open = cnf.either(self.open, changed);
        self.columns.insert(formula.clone(), column.clone());
        column
    }
}
