//! Circuits that are read off the properties, without a game.
//!
//! Many properties say when a signal has to be high or low, given what has happened so far. [`demands`] turns those into
//! gates, delay lines and timers. A circuit that follows them is exact for signals that the properties define, and
//! otherwise a guess for the checker.

mod delays;
mod demands;

use std::ops::Range;

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_budget::{Budget, Limit, with_stack};
use latchwork_ltl::Formula;
use latchwork_spec::{Player, Spec};

use self::delays::Delays;
use self::demands::{Demands, Signed};

/// The stack for one level of a formula or of a circuit.
const BYTES_PER_LEVEL: usize = 4 << 10;

/// When a player's signals have to be low and high.
pub(crate) struct Demanded {
    /// Has an input for each signal, and for each driven signal two outputs: it has to be low, and it has to be high.
    circuit: Circuit,
    drives: Range<usize>,
}

/// How a signal follows from its demands.
#[derive(Clone, Copy)]
pub(crate) enum Policy {
    /// It is low unless it has to be high.
    Low,
    /// It is high unless it has to be low.
    High,
    /// It is high if it has to be, and may be. This gives earlier signals priority over later ones.
    Priority,
    /// It has this value unless it has to have the other.
    Prefer(Lit),
}

/// How properties become demands.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Timing {
    /// An eventuality is met at once.
    Eager,
    /// Like `Eager`, but a long `X[n]` is a timer and not a delay line.
    Timed,
    /// An eventuality demands nothing.
    Safety,
}

impl Demanded {
    /// What `formulas`, which are over the signals of `spec`, demand of `player`.
    pub fn new<'a>(
        spec: &Spec,
        player: Player,
        formulas: impl IntoIterator<Item = &'a Formula>,
        reading: Timing,
        budget: &'a Budget,
    ) -> Result<Self, Limit> {
        let mut delays = Delays::new(spec.signals().len(), reading == Timing::Timed);
        let start = delays.start();
        let mut demands = Demands::new(delays, spec.drives(player), reading != Timing::Safety, budget);
        for formula in formulas {
            with_stack(formula.depth() * BYTES_PER_LEVEL, || demands.add(start, Signed(formula, true), 0))?;
        }
        let circuit = demands.delays.builder.finish(demands.by_signal.as_flattened());
        Ok(Self { circuit, drives: spec.drives(player) })
    }

    /// Adds the player's circuit to `builder`, where `reads` are the opponent's signals. Returns its outputs.
    pub fn embed(&self, builder: &mut Builder, reads: &[Lit], policy: &dyn Fn(usize) -> Policy) -> Vec<Lit> {
        let mut images = vec![None; self.circuit.var_count()];
        images[0] = Some(Lit::FALSE);
        let read = (0..self.circuit.input_count()).filter(|signal| !self.drives.contains(signal));
        read.zip(reads).for_each(|(signal, &lit)| images[1 + signal] = Some(lit));
        let mut copier = Copier { demanded: self, builder, policy, images, unconnected: Vec::new() };
        with_stack(self.circuit.var_count().min(1 << 16) * BYTES_PER_LEVEL, || {
            let outputs = self.drives.clone().map(|signal| copier.image(self.circuit.input_lit(signal))).collect();
            while let Some((latch, next)) = copier.unconnected.pop() {
                let next = copier.image(next);
                copier.builder.set_next(latch, next);
            }
            outputs
        })
    }
}

/// Copies the demands that are used, and feeds the driven signals back into them.
struct Copier<'a> {
    demanded: &'a Demanded,
    builder: &'a mut Builder,
    policy: &'a dyn Fn(usize) -> Policy,
    images: Vec<Option<Lit>>,
    /// The copied latches whose next values are still to be copied.
    unconnected: Vec<(Lit, Lit)>,
}

impl Copier<'_> {
    fn image(&mut self, lit: Lit) -> Lit {
        let (circuit, var) = (&self.demanded.circuit, lit.var());
        let image = if let Some(known) = self.images[var] {
            known
        } else if let Some(gate) = var.checked_sub(circuit.gate_lit(0).var()) {
            let [a, b] = circuit.gates()[gate].map(|operand| self.image(operand));
            self.builder.and(a, b)
        } else if let Some(latch) = var.checked_sub(circuit.latch_lit(0).var()) {
            let copy = self.builder.latch(Reset::Zero);
            self.unconnected.push((copy, circuit.latches()[latch].next));
            copy
        } else {
            // A signal whose demands depend on its own present value reads that as low.
            self.images[var] = Some(Lit::FALSE);
            self.driven(var - 1 - self.demanded.drives.start)
        };
        self.images[var] = Some(image);
        image.negated_if(lit.is_negated())
    }

    fn driven(&mut self, index: usize) -> Lit {
        let [low, high] = [0, 1].map(|value| self.demanded.circuit.outputs()[2 * index + value]);
        match (self.policy)(index) {
            Policy::Low => self.image(high),
            Policy::High => !self.image(low),
            Policy::Priority => {
                let [low, high] = [low, high].map(|demand| self.image(demand));
                self.builder.and(high, !low)
            }
            Policy::Prefer(value) => {
                let [low, high] = [low, high].map(|demand| self.image(demand));
                let allowed = self.builder.and(value, !low);
                self.builder.or(high, allowed)
            }
        }
    }
}
