//! An allowance for work that only makes a circuit smaller.

use latchwork_bdd::Manager;
use latchwork_budget::{Budget, Limit};

/// BDD steps: about a third of a second.
const MAX_STEPS: u64 = 6_000_000;
/// Under a deadline, about a tenth of the time that is left.
const STEPS_PER_SECOND: f64 = 2e6;

pub(crate) struct Effort {
    manager: Manager,
    /// The manager's count of steps at which the allowance is spent.
    end: u64,
}

impl Effort {
    /// The steps that one of `shares` circuits may get.
    pub fn steps(budget: &Budget, shares: usize) -> u64 {
        let affordable = budget.remaining().map_or(MAX_STEPS, |time| (time.as_secs_f64() * STEPS_PER_SECOND) as u64);
        affordable.min(MAX_STEPS) / shares.max(1) as u64
    }

    pub fn new(manager: &Manager, steps: u64) -> Self {
        Self { manager: manager.clone(), end: manager.work().saturating_add(steps) }
    }

    pub fn left(&self) -> u64 {
        self.end.saturating_sub(self.manager.work())
    }

    /// Runs `task` on one `share`th of what is left. `None` if that, or the memory, is not enough.
    pub fn attempt<T>(&self, share: u64, task: impl FnOnce() -> Result<T, Limit>) -> Result<Option<T>, Limit> {
        if self.left() < share {
            return Ok(None);
        }
        match self.manager.with_work(self.left() / share, task) {
            Err(Limit::Work | Limit::Memory) => Ok(None),
            outcome => outcome.map(Some),
        }
    }
}
