//! How parts, and the engines on each part, share the budget and the threads.

use std::num::NonZeroUsize;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use latchwork_budget::{Budget, Task, interleave};
use latchwork_spec::Player;

use super::Synthesis;
use crate::part::findings::Running;
use crate::part::subproblem::Subproblem;
use crate::{Error, Schedule, Stage};

/// The work on a part before the next one gets a turn. Most parts are solved within their first.
const PART_TURN: u64 = 300_000;
/// The work that the slower engines do in a second.
const WORK_PER_SECOND: f64 = 500_000.0;

pub(super) fn no_answer() -> Error {
    Error::NoAnswer("no engine has an answer".into())
}

/// The threads for each of `count` tasks that run side by side.
pub(super) fn threads_each(budget: &Budget, count: usize) -> NonZeroUsize {
    NonZeroUsize::new(budget.threads().get() / count.max(1)).unwrap_or(NonZeroUsize::MIN)
}

/// The work that an engine may do once there is an answer. Before a near deadline it is less, so that the shrinker has time.
fn after_answer(&Schedule { share, after_answer, .. }: &Schedule, budget: &Budget) -> u64 {
    let left = budget.remaining().filter(|_| after_answer < u64::MAX);
    left.map_or(after_answer, |left| after_answer.min((left.as_secs_f64() * share * WORK_PER_SECOND) as u64))
}

/// Runs `body` on all `items` under the scheduler, each on the budget that `task` gives its closure. An error that is
/// not [local](Error::is_local) cancels `budget`. Returns such an error or, failing that, the last local one.
pub(super) fn run_all<'a, T: Sync>(
    items: &'a [T],
    budget: &'a Budget,
    task: impl for<'b> Fn(&T, Box<dyn FnOnce(&Budget) + Send + 'b>) -> Task<'b>,
    body: impl Fn(&T, &Budget) -> Result<(), Error> + Sync,
) -> Result<(), Error> {
    let errors = Vec::from_iter(items.iter().map(|_| OnceLock::new()));
    let tasks = items.iter().zip(&errors).map(|(item, slot)| {
        let body = &body;
        let run = move |own: &Budget| {
            if let Err(error) = body(item, own) {
                if !error.is_local() {
                    budget.cancel();
                }
                let _ = slot.set(error);
            }
        };
        task(item, Box::new(run))
    });
    interleave(budget.threads(), tasks.collect()).map_err(Error::Thread)?;
    errors.into_iter().filter_map(OnceLock::into_inner).max_by_key(|error| !error.is_local()).map_or(Ok(()), Err)
}

impl Synthesis<'_> {
    /// Runs the engines on all `subproblems`, until each has an answer or the environment wins one.
    pub(super) fn solve_all(&self, subproblems: &[Arc<Subproblem>], budget: &Budget) -> Result<(), Error> {
        let (all, solved, parts) = (budget.child(), AtomicUsize::new(0), subproblems.len());
        let is_lost = |subproblem: &Subproblem| subproblem.findings.winner() == Some(Player::Environment);
        // Few parts are at work at a time, and hardly ever do two of them fill their memory.
        let memory = budget.memory() / parts.clamp(1, 2);
        let each = all.clone().with_threads(threads_each(budget, parts)).with_memory(memory);
        self.report(Stage::Solving { parts, solved: 0 });
        let outcome = run_all(
            subproblems,
            &all,
            |_, run| Task::new(&each, run).with_turn(PART_TURN),
            |subproblem, budget| {
                self.solve(subproblem, budget)?;
                if is_lost(subproblem) {
                    all.cancel();
                } else if parts > 1 {
                    self.report(Stage::Solving { parts, solved: 1 + solved.fetch_add(1, Ordering::Relaxed) });
                }
                Ok(())
            },
        );
        match outcome {
            Err(error) if error.is_local() && subproblems.iter().any(|each| is_lost(each)) => Ok(()),
            outcome => outcome,
        }
    }

    /// Runs the engines on one subproblem. Succeeds if there is a winner afterwards.
    fn solve(&self, subproblem: &Subproblem, budget: &Budget) -> Result<(), Error> {
        budget.check()?;
        let (findings, all) = (&subproblem.findings, budget.child());
        let alone = Schedule { after_answer: u64::MAX, ..Schedule::default() };
        let scheduled = Vec::from_iter(self.portfolio.engines.iter().filter_map(|engine| {
            let schedule = match self.portfolio.engines.len() {
                1 => alone,
                _ => engine.schedule(subproblem.prepared.spec(), findings.request.goal)?,
            };
            Some((engine, schedule))
        }));
        let total_share: f64 = scheduled.iter().map(|(_, schedule)| schedule.share).sum();
        let engines = Vec::from_iter(scheduled.into_iter().map(|(engine, schedule)| {
            let memory = (budget.memory() as f64 * schedule.share / total_share) as usize;
            (engine, schedule, all.child().with_memory(memory).with_threads(NonZeroUsize::MIN))
        }));
        findings.state().running = engines
            .iter()
            .map(|(_, schedule, budget)| Running {
                budget: budget.clone(),
                after_answer: after_answer(schedule, budget),
            })
            .collect();
        findings.limit_engines();
        let outcome = run_all(
            &engines,
            &all,
            |(_, Schedule { share, delay, turn, .. }, budget), run| {
                Task::new(budget, run).with_share(*share).with_delay(*delay).with_turn(*turn)
            },
            |(engine, ..), budget| {
                budget.check()?;
                engine.run(&subproblem.part(engine.name(), budget))
            },
        );
        findings.state().running.clear();
        match outcome {
            Err(error) if !error.is_local() => Err(error),
            _ if findings.winner().is_some() => Ok(()),
            outcome => Err(budget.check().err().map(Error::from).or(outcome.err()).unwrap_or_else(no_answer)),
        }
    }
}
