//! Budgets that are the same on every machine.

use std::cell::Cell;
use std::rc::Rc;

use latchwork_budget::{Budget, Limit};

/// A budget with a count of work, so that a seeded run ends the same way each time. A unit is about a microsecond.
///
/// Clones draw on the same count.
#[derive(Clone, Debug)]
pub struct Effort {
    budget: Budget,
    spent: Rc<Cell<u64>>,
    limit: u64,
}

impl Effort {
    /// Any amount of work within `budget`.
    pub fn new(budget: &Budget) -> Self {
        Self { budget: budget.clone(), spent: Rc::default(), limit: u64::MAX }
    }

    /// At most `work` more, which also counts against this effort.
    pub fn slice(&self, work: u64) -> Self {
        Self { limit: self.limit.min(self.spent().saturating_add(work)), ..self.clone() }
    }

    /// The limits of time and memory.
    pub fn budget(&self) -> &Budget {
        &self.budget
    }

    /// The work done so far.
    pub fn spent(&self) -> u64 {
        self.spent.get()
    }

    /// Counts `work`, and fails once a limit is reached.
    pub fn spend(&self, work: u64) -> Result<(), Limit> {
        self.spent.set(self.spent().saturating_add(work));
        self.budget.check()?;
        if self.spent() >= self.limit { Err(Limit::Work) } else { Ok(()) }
    }
}
