//! A second translation, for games on which the first one stalls.
//!
//! Sifting moves one variable at a time, and so does not escape some first orders. The first translation is the better
//! one far more often, so the second starts late and gets a small share of the work.

use std::num::NonZeroUsize;
use std::sync::{Mutex, OnceLock};

use latchwork_budget::{Budget, Limit, Task, interleave, with_stack};
use latchwork_spec::Spec;

use crate::STACK_BYTES;
use crate::pipeline::{SolvedGame, Translator};

/// Most games are solved within this work, and need no thread.
const QUICK_WORK: u64 = 8_000;
/// The work on the first translation before the second starts, the length of the second's turns, and its share.
const DELAY: u64 = 400_000;
const TURN: u64 = 100_000;
const SHARE: f64 = 0.08;

/// Solves the game of `spec`, and calls `finish` with the translation that got there first, and with its budget.
pub(crate) fn first_solved<T: Send + Sync>(
    spec: &Spec,
    budget: &Budget,
    finish: impl FnOnce(Translator, SolvedGame, &Budget) -> Result<T, Limit> + Send,
) -> Result<T, Limit> {
    let first = Translator::new(spec, budget)?;
    match first.solved(spec, QUICK_WORK, budget) {
        Err(Limit::Work) => budget.check()?,
        solved => return finish(first, solved?, budget),
    }
    let translators = [(first.clone(), 0, 1.), (first.in_written_order(), DELAY, SHARE)];
    let budgets = [budget.child(), budget.child().with_memory(budget.memory() / 4)];
    let (finish, result) = (Mutex::new(Some(finish)), OnceLock::new());
    let tasks = translators.into_iter().enumerate().map(|(index, (translator, delay, share))| {
        let (other, finish, result) = (&budgets[1 - index], &finish, &result);
        let run = move |own: &Budget| {
            let solved = translator.solved(spec, u64::MAX, own).ok()?;
            other.cancel();
            let finish = finish.lock().ok()?.take()?;
            result.set(finish(translator, solved, own)).ok()
        };
        Task::new(&budgets[index], move |own| _ = with_stack(STACK_BYTES, || run(own)))
            .with_delay(delay)
            .with_share(share)
            .with_turn(TURN)
    });
    interleave(NonZeroUsize::MIN, tasks.collect()).map_err(|_| Limit::Memory)?;
    result.into_inner().unwrap_or_else(|| budget.check().and(Err(Limit::Memory)))
}
