//! The limits of a search, and its count of work.

use std::fmt;
use std::num::NonZeroUsize;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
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

/// What a search may spend. Clones share their count of work and their cancellation.
///
/// A unit of work is what takes about a microsecond on one core.
#[derive(Clone, Debug)]
pub struct Budget {
    deadline: Option<Instant>,
    memory: usize,
    threads: NonZeroUsize,
    account: Arc<Account>,
}

/// Is told an account's new total after each charge. The scheduler suspends a task in it.
type Observer = Box<dyn Fn(u64) + Send + Sync>;

/// The work of a budget and of all its children.
struct Account {
    spent: AtomicU64,
    limit: AtomicU64,
    cancelled: AtomicBool,
    /// The account whose limit and cancellation also apply here.
    parent: Option<Arc<Account>>,
    /// The account that is charged along with this one, if that is not the parent.
    payer: Option<Arc<Account>>,
    observer: Option<Observation>,
}

/// The scheduler's view of a task's work.
struct Observation {
    observer: Observer,
    counted: AtomicU64,
    /// The factor on the task's share, by which its work is divided.
    share: AtomicU64,
}

impl Account {
    fn new(limit: u64, parent: Option<Arc<Self>>, observer: Option<Observer>) -> Self {
        let observer = observer.map(|observer| Observation { observer, counted: 0.into(), share: 1.into() });
        Self { spent: 0.into(), limit: limit.into(), cancelled: false.into(), parent, payer: None, observer }
    }

    /// All totals are raised before any observer is told, as an observer may wait for long.
    fn charge(&self, work: u64) {
        self.spent.fetch_add(work, Relaxed);
        if let Some(payer) = self.payer.as_ref().or(self.parent.as_ref()) {
            payer.charge(work);
        }
        if let Some(Observation { observer, counted, share }) = &self.observer {
            let work = work.div_ceil(share.load(Relaxed));
            observer(counted.fetch_add(work, Relaxed).saturating_add(work));
        }
    }
}

impl fmt::Debug for Account {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.debug_struct("Account").field("spent", &self.spent).field("limit", &self.limit).finish_non_exhaustive()
    }
}

impl Budget {
    /// The bytes that a search may fill unless told otherwise.
    pub const DEFAULT_MEMORY: usize = 2_000_000_000;

    /// No limit on time, work or memory. [`Budget::default`] limits the memory.
    pub fn unlimited() -> Self {
        Self::default().with_memory(usize::MAX)
    }

    /// Ends `time` from now, and has the default memory.
    pub fn within(time: Duration) -> Self {
        Self::default().with_time(time)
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

    /// Sets the number of threads that may work at a time.
    pub fn with_threads(mut self, threads: NonZeroUsize) -> Self {
        self.threads = threads;
        self
    }

    /// A budget with the same limits, whose work also counts here. It is cancelled with this one, or alone.
    pub fn child(&self) -> Self {
        self.with_work(u64::MAX)
    }

    /// A [child](Self::child) that ends after `work` units.
    pub fn with_work(&self, work: u64) -> Self {
        Self { account: Account::new(work, Some(self.account.clone()), None).into(), ..*self }
    }

    /// A [child](Self::child) that ends after `share`, from 0 to 1, of the time and of the work that are left.
    pub fn portion(&self, share: f64) -> Self {
        let time = self.remaining().and_then(|time| Duration::try_from_secs_f64(time.as_secs_f64() * share).ok());
        self.with_work((self.remaining_work() as f64 * share) as u64).with_time(time.unwrap_or(Duration::MAX))
    }

    /// A [child](Self::child) whose work also counts against `slice`, a descendant of this budget, but may overdraw it.
    ///
    /// It is for a step that is lost if it is interrupted.
    pub fn charged_to(&self, slice: &Self) -> Self {
        let account = Account::new(u64::MAX, Some(self.account.clone()), None);
        Self { account: Account { payer: Some(slice.account.clone()), ..account }.into(), ..*self }
    }

    /// Lets the searches that run on this budget, its clones or its children do at most `work` more.
    pub fn end_after(&self, work: u64) {
        self.account.limit.fetch_min(self.spent().saturating_add(work), Relaxed);
    }

    /// From now on, the innermost [task](crate::Task) that this budget belongs to has `factor` times its first share.
    pub fn scale_share(&self, factor: u64) {
        if let Some(observation) = self.accounts().find_map(|account| account.observer.as_ref()) {
            observation.share.store(factor.max(1), Relaxed);
        }
    }

    pub(crate) fn observed(&self, observer: Observer) -> Self {
        Self { account: Account::new(u64::MAX, Some(self.account.clone()), Some(observer)).into(), ..*self }
    }

    /// Stops every search that runs on this budget, its clones or its children.
    pub fn cancel(&self) {
        self.account.cancelled.store(true, Relaxed);
    }

    /// Counts `work`, and then is [`check`](Self::check). Call it every 10 to 1,000 units.
    ///
    /// Under [`interleave`](crate::interleave) the call may wait while other tasks run, so hold no lock that they need.
    pub fn spend(&self, work: u64) -> Result<(), Limit> {
        self.account.charge(work);
        self.check()
    }

    /// Fails once the budget is cancelled, past its deadline or out of work. Reads the clock, so poll it sparingly.
    pub fn check(&self) -> Result<(), Limit> {
        if self.accounts().any(|account| account.cancelled.load(Relaxed)) {
            Err(Limit::Cancelled)
        } else if self.remaining() == Some(Duration::ZERO) {
            Err(Limit::Time)
        } else if self.remaining_work() == 0 {
            Err(Limit::Work)
        } else {
            Ok(())
        }
    }

    /// The work done on this budget, its clones and its children.
    pub fn spent(&self) -> u64 {
        self.account.spent.load(Relaxed)
    }

    /// The work until the nearest limit on it. Without one, this is close to `u64::MAX`.
    pub fn remaining_work(&self) -> u64 {
        self.accounts()
            .map(|account| account.limit.load(Relaxed).saturating_sub(account.spent.load(Relaxed)))
            .fold(!0, u64::min)
    }

    /// The time until the deadline, if there is one.
    pub fn remaining(&self) -> Option<Duration> {
        self.deadline.map(|deadline| deadline.saturating_duration_since(Instant::now()))
    }

    /// The bytes that the search's tables may fill.
    pub fn memory(&self) -> usize {
        self.memory
    }

    /// The number of threads that may work at a time.
    pub fn threads(&self) -> NonZeroUsize {
        self.threads
    }

    fn accounts(&self) -> impl Iterator<Item = &Account> {
        std::iter::successors(Some(&*self.account), |account| account.parent.as_deref())
    }
}

impl Default for Budget {
    /// No limit on time or work, [`Budget::DEFAULT_MEMORY`], and one thread.
    fn default() -> Self {
        let account = Account::new(u64::MAX, None, None).into();
        Self { deadline: None, memory: Self::DEFAULT_MEMORY, threads: NonZeroUsize::MIN, account }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_child_is_cancelled_alone() {
        let parent = Budget::default();
        let child = parent.child();
        child.cancel();
        assert_eq!((parent.check(), child.check()), (Ok(()), Err(Limit::Cancelled)));
    }

    #[test]
    fn a_deadline_only_moves_closer() {
        let budget = Budget::within(Duration::ZERO).with_time(Duration::from_secs(3600)).with_time(Duration::MAX);
        assert_eq!(budget.check(), Err(Limit::Time));
    }

    #[test]
    fn a_child_has_no_more_work_than_its_parent() {
        let parent = Budget::default().with_work(10);
        assert_eq!(parent.with_work(100).spend(10), Err(Limit::Work));
        assert_eq!(parent.check(), Err(Limit::Work));
    }

    #[test]
    fn a_step_may_overdraw_a_slice_but_not_the_whole() {
        let whole = Budget::default();
        let slice = whole.with_work(10);
        let step = whole.charged_to(&slice);
        assert_eq!((step.spend(30), slice.check(), whole.spent()), (Ok(()), Err(Limit::Work), 30));
        whole.end_after(5);
        assert_eq!(step.spend(5), Err(Limit::Work));
    }

    #[test]
    fn unlimited_has_no_limit_on_memory() {
        assert_eq!(Budget::unlimited().memory(), usize::MAX);
    }
}
