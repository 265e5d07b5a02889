//! The game solver as an engine.

use std::time::Duration;

use latchwork_budget::Limit;
use latchwork_game::{Wanted, cooperative_controller, solve_and_report, winner};
use latchwork_spec::{Player, Spec};

use crate::{Engine, Error, Goal, Part, Schedule};

/// The checker's work on the circuit of a part. A longer proof is made only once, for the whole specification.
pub(crate) const PART_PROOF_WORK: u64 = 20_000;
/// The game engine's share once the game is solved. A circuit is then likely to follow soon.
const SOLVED_SHARE: u64 = 3;
/// A game that takes more work than this counts as long.
const LONG_GAME_WORK: u64 = 200_000;
/// The work that the other engines still get after a long game, if this much time is left. They can take a second for it.
const WORK_AFTER_LONG_GAME: u64 = 100_000;
const AMPLE_TIME: Duration = Duration::from_millis(1_700);
/// The work that the other engines still get after the game has outgrown the memory.
const WORK_AFTER_FAILURE: u64 = 10_000_000;
/// Their work after the game has found that every controller is vacuous.
const WORK_AFTER_VACUITY: u64 = 20_000;

/// The symbolic game solver. It decides any specification, given enough time and memory.
#[derive(Clone, Copy, Debug, Default)]
pub struct Game;

impl Engine for Game {
    fn name(&self) -> &str {
        "game"
    }

    fn run(&self, part: &Part<'_>) -> Result<(), Error> {
        let outcome = play(part);
        if matches!(outcome, Err(Error::Limit(Limit::Memory))) {
            part.findings.end_engines_after(WORK_AFTER_FAILURE);
        }
        outcome
    }

    fn schedule(&self, _: &Spec, _: Goal) -> Option<Schedule> {
        // The search and the model have their first turns before it.
        Some(Schedule { delay: 2, ..Schedule::default() })
    }
}

fn play(part: &Part<'_>) -> Result<(), Error> {
    let (spec, findings, budget) = (part.spec(), &part.findings, part.budget());
    let wanted = match part.goal() {
        Goal::Verdict => return findings.add_winner(winner(spec, budget)?),
        Goal::AnyCircuit => Wanted::First,
        Goal::SmallCircuit => Wanted::Smallest,
    };
    let is_vacuous = || findings.best().is_some_and(|best| best.is_vacuous());
    if !is_vacuous() {
        let (player, circuit) = solve_and_report(spec, wanted, budget, |_| budget.scale_share(SOLVED_SHARE))?;
        let work = if findings.request.defers_proof && !findings.is_answered() { PART_PROOF_WORK } else { u64::MAX };
        part.hint_latch_order(player, &circuit);
        part.submit_constructed(player, circuit, work)?;
        if budget.spent() > LONG_GAME_WORK && findings.best().is_some_and(|best| !best.evidence.is_proved()) {
            // The proof of the whole will be long too, and without it there is no answer.
            let has_time = budget.remaining().is_none_or(|left| left >= AMPLE_TIME);
            findings.end_engines_after(if has_time { WORK_AFTER_LONG_GAME } else { 0 });
        }
    }
    if is_vacuous() {
        match cooperative_controller(spec, wanted, budget)? {
            Some(circuit) => part.submit_constructed(Player::System, circuit, u64::MAX)?,
            None => findings.end_engines_after(WORK_AFTER_VACUITY),
        }
    }
    Ok(())
}
