//! Deadlines, memory limits, cancellation and stack for searches.
//!
//! ```
//! use latchwork_budget::{Budget, Limit};
//!
//! let race = Budget::unlimited();
//! let runner = race.child();
//! assert_eq!(runner.check(), Ok(()));
//! race.cancel();
//! assert_eq!(runner.check(), Err(Limit::Cancelled));
//! ```

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

/// The limit that ended a search before it had an answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Limit {
    /// The deadline passed.
    #[error("the time limit was reached")]
    Time,
    /// The search would have outgrown its memory.
    #[error("the memory limit was reached")]
    Memory,
    /// The search used up a count of steps, states or sizes. Unlike time, such counts are reproducible.
    #[error("the work limit was reached")]
    Work,
    /// [`Budget::cancel`] was called.
    #[error("the search was cancelled")]
    Cancelled,
}

/// What a search may spend. Clones share their cancellation.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    memory: usize,
    switch: Arc<Switch>,
}

#[derive(Debug, Default)]
struct Switch {
    cancelled: AtomicBool,
    parent: Option<Arc<Switch>>,
}

impl Budget {
    /// The bytes that a search may fill unless told otherwise.
    pub const DEFAULT_MEMORY: usize = 2_000_000_000;

    /// No deadline, and the default memory.
    pub fn unlimited() -> Self {
        Self { deadline: None, memory: Self::DEFAULT_MEMORY, switch: Arc::default() }
    }

    /// Ends `time` from now.
    pub fn within(time: Duration) -> Self {
        Self::unlimited().with_time(time)
    }

    /// Ends `time` from now, unless it ends sooner already.
    pub fn with_time(mut self, time: Duration) -> Self {
        self.deadline = self.deadline.into_iter().chain(Instant::now().checked_add(time)).min();
        self
    }

    /// Sets the bytes that the search's tables may fill.
    pub fn with_memory(mut self, bytes: usize) -> Self {
        self.memory = bytes;
        self
    }

    /// A budget with the same limits that is cancelled with this one, and can also be cancelled alone.
    pub fn child(&self) -> Self {
        let switch = Switch { cancelled: AtomicBool::new(false), parent: Some(self.switch.clone()) };
        Self { deadline: self.deadline, memory: self.memory, switch: Arc::new(switch) }
    }

    /// A [child](Self::child) that ends after `share`, from 0 to 1, of the time that is left.
    pub fn portion(&self, share: f64) -> Self {
        let time = self.remaining().and_then(|time| Duration::try_from_secs_f64(time.as_secs_f64() * share).ok());
        self.child().with_time(time.unwrap_or(Duration::MAX))
    }

    /// Stops every search that runs on this budget, its clones or its children.
    pub fn cancel(&self) {
        self.switch.cancelled.store(true, Ordering::Relaxed);
    }

    /// Fails once the budget is cancelled or past its deadline. Reads the clock, so poll it sparingly.
    pub fn check(&self) -> Result<(), Limit> {
        let mut switches = std::iter::successors(Some(&*self.switch), |switch| switch.parent.as_deref());
        if switches.any(|switch| switch.cancelled.load(Ordering::Relaxed)) {
            Err(Limit::Cancelled)
        } else if self.remaining() == Some(Duration::ZERO) {
            Err(Limit::Time)
        } else {
            Ok(())
        }
    }

    /// The time until the deadline, if there is one.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The bytes that the search's tables may fill.
    pub fn memory(&self) -> usize {
        self.memory
    }
}

impl Default for Budget {
    fn default() -> Self {
        Self::unlimited()
    }
}

/// Runs `task` on this thread with at least `bytes` of stack: the thread's own if that much is left, or else a new one.
///
/// Size it for an unoptimised build. Pages that are never touched cost nothing.
#[inline]
pub fn with_stack<T>(bytes: usize, task: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(bytes, bytes, task)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_is_cancelled_alone() {
        let parent = Budget::unlimited();
        let child = parent.child();
        child.cancel();
        assert_eq!((parent.check(), child.check()), (Ok(()), Err(Limit::Cancelled)));
    }

    #[test]
    fn a_deadline_only_moves_closer() {
        let budget = Budget::within(Duration::ZERO).with_time(Duration::from_secs(3600)).with_time(Duration::MAX);
        assert_eq!(budget.check(), Err(Limit::Time));
    }
}
