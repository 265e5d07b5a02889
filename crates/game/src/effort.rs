//! An allowance for work that is useful but not needed.

use latchwork_bdd::Manager;
use latchwork_budget::{Budget, Limit};

/// Counted in BDD steps, so that results are reproducible unless a deadline is near.
pub(crate) struct Effort {
    manager: Manager,
    budget: Budget,
    /// A part of `budget`.
    allowance: Budget,
    /// The manager's count of steps at which the allowance is spent.
    end: u64,
}

impl Effort {
    /// At most `steps` steps, and a fraction of the time that `budget` has left.
    pub fn new(manager: &Manager, steps: u64, budget: &Budget, fraction: f64) -> Self {
        let end = manager.work().saturating_add(steps);
        Self { manager: manager.clone(), budget: budget.clone(), allowance: budget.portion(fraction), end }
    }

    pub fn affords(&self, steps: u64) -> bool {
        self.manager.work() + steps < self.end
    }

    /// Runs `task` on one `share`th of what is left. `None` if that, or the memory, is not enough.
    pub fn attempt<T>(&self, share: u32, task: impl FnOnce() -> Result<T, Limit>) -> Result<Option<T>, Limit> {
        self.attempt_within(u64::MAX, share, task)
    }

    /// Like [`Effort::attempt`], with at most `steps` steps.
    pub fn attempt_within<T>(
        &self,
        steps: u64,
        share: u32,
        task: impl FnOnce() -> Result<T, Limit>,
    ) -> Result<Option<T>, Limit> {
        let steps = steps.min(self.end.saturating_sub(self.manager.work()) / u64::from(share));
        if steps > 0 && self.allowance.check().is_ok() {
            let outcome = self
                .manager
                .with_budget(&self.allowance.portion(1.0 / f64::from(share)), || self.manager.with_work(steps, task));
            if let Ok(result) = outcome {
                return Ok(Some(result));
            }
        }
        self.budget.check().map(|()| None)
    }
}
