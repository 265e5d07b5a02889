//! The first stage: from a formula to latches that monitor the play, and a winning condition over them.
//!
//! [`import`] turns the formula into [`term`]s, [`normal`] splits those into parts that have deterministic automata, and
//! [`monitor`] builds each automaton as latches of the [`arena`].

pub(crate) mod arena;
mod components;
pub(crate) mod events;
mod import;
mod monitor;
mod normal;
mod order;
mod prompt;
mod residual;
pub(crate) mod term;

use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};

use self::arena::Arena;
pub(crate) use self::import::StepMemory;
pub(crate) use self::order::order;
pub(crate) use self::prompt::prompt;
use self::term::{Term, Terms};

/// `formula` without bounded operators, as all functions of this stage need it.
pub(crate) fn unrolled(formula: &Formula) -> Result<Formula, Limit> {
    formula.unrolled().map_err(|_| Limit::Memory)
}

/// Monitors for any number of formulas, which share their signals and, where they can, their latches.
pub(crate) struct Translation {
    pub step_memory: StepMemory,
    pub arena: Arena,
    pub terms: Terms,
}

impl Translation {
    /// A translation without monitors, whose signals start in this `order`.
    pub fn new(order: &[Signal], step_memory: StepMemory, budget: &Budget) -> Self {
        let arena = Arena::new(order, budget);
        Self { step_memory, terms: Terms::new(&arena.manager, budget), arena }
    }

    /// Adds monitors for `formula`. Returns a condition with at most `events` events that holds on the same plays.
    pub fn condition(&mut self, formula: &Formula, events: usize) -> Result<Term, Limit> {
        let Self { step_memory, arena, terms } = self;
        let term = import::import(formula, *step_memory, arena, terms)?;
        let condition = normal::condition(term, terms, arena)?;
        tracing::debug!(?step_memory, signals = arena.signals.len(), latches = arena.latches.len(), "translated");
        events::with_events(events, condition, terms, arena)
    }
}
