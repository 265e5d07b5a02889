//! Complete LTL synthesis by solving a symbolic game.
//!
//! ```
//! use latchwork_budget::Budget;
//! use latchwork_game::{Wanted, solve};
//! use latchwork_spec::{Player, Spec};
//!
//! let arbiter = "G !(g0 & g1) & G (r0 -> F g0) & G (r1 -> F g1)";
//! let spec = Spec::from_formula(arbiter, ["r0", "r1"], ["g0", "g1"])?;
//! let (winner, circuit) = solve(&spec, Wanted::Smallest, &Budget::default())?;
//!
//! // One latch that toggles grants each in turn.
//! assert_eq!((winner, circuit.size()), (Player::System, 1));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! The folders are the stages: `translate` makes a game of the formula, `solve` finds its winner, and `extract` builds
//! the winner's circuit. `vacuity` uses them to reason about assumptions. A specification is taken as it is: the
//! portfolio in `latchwork-solve` simplifies and splits it first, and has the checker prove the circuit.

mod allowance;
mod extract;
mod pipeline;
mod race;
mod reach;
mod solve;
mod translate;
mod vacuity;

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit, with_stack};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Player, Spec};

use crate::race::first_solved;
pub use crate::vacuity::Conflict;

/// Translation and solving recurse over formulas and conditions.
const STACK_BYTES: usize = 64 << 20;

/// Which of the winner's circuits is wanted.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Wanted {
    /// The first, as evidence for the verdict.
    First,
    /// The smallest of several.
    Smallest,
}

/// Runs `task` with enough stack, on a budget whose count of work starts at zero.
fn started<T>(budget: &Budget, task: impl FnOnce(&Budget) -> Result<T, Limit>) -> Result<T, Limit> {
    budget.check()?;
    with_stack(STACK_BYTES, || task(&budget.child()))
}

/// Who wins `spec`.
pub fn winner(spec: &Spec, budget: &Budget) -> Result<Player, Limit> {
    started(budget, |budget| first_solved(spec, budget, |_, solved, _| Ok(solved.winner())))
}

/// Who wins `spec`, and a circuit with which it does.
///
/// The circuit has no names: its inputs are `spec.reads(player)` and its outputs `spec.drives(player)`. It is Moore
/// if the player moves first.
pub fn solve(spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<(Player, Circuit), Limit> {
    solve_and_report(spec, wanted, budget, |_| ())
}

/// Like [`solve`], and calls `on_solved` with the winner before it builds the circuit.
pub fn solve_and_report(
    spec: &Spec,
    wanted: Wanted,
    budget: &Budget,
    on_solved: impl FnOnce(Player) + Send,
) -> Result<(Player, Circuit), Limit> {
    started(budget, |budget| {
        first_solved(spec, budget, |translator, solved, budget| {
            on_solved(solved.winner());
            Ok((solved.winner(), pipeline::smallest_circuit(spec, translator, solved, wanted, budget)?))
        })
    })
}

/// A controller for `spec` that is not [vacuous](Conflict::Vacuous), if the game finds one.
///
/// It misses only Mealy controllers that have to break an assumption in the very first step, for some inputs.
pub fn cooperative_controller(spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<Option<Circuit>, Limit> {
    started(budget, |budget| vacuity::cooperative_controller(spec, wanted, budget))
}

/// What keeps `assumptions` from being met together, by any run or by the runs of `controller`.
///
/// The controller's inputs are the first signals and its outputs the rest, and its latches start low. The answer comes
/// sooner if the assumptions are given as one conjunction, but then does not tell them apart.
pub fn conflict(
    assumptions: &[Formula],
    controller: Option<&Circuit>,
    budget: &Budget,
) -> Result<Option<Conflict>, Limit> {
    started(budget, |budget| vacuity::conflict(assumptions, controller, budget))
}

/// A circuit whose one output is high as long as some continuation of the run so far satisfies `formula`, and the
/// signals that are its inputs.
pub fn prefix_monitor(formula: &Formula, budget: &Budget) -> Result<(Vec<Signal>, Circuit), Limit> {
    started(budget, |budget| vacuity::prefix_monitor(formula, budget))
}
