//! Time sharing between the strategies of a race.
//!
//! Each strategy is plain sequential code on a thread of its own, and polls its [`Clock`]. Only as many run at once as
//! there are seats; a free seat goes to the strategy that has had the least time for its weight. So none has to be
//! restarted, and the schedule does not depend on the deadline.

use std::cell::Cell;
use std::sync::{Condvar, Mutex, PoisonError};
use std::time::{Duration, Instant};

use latchwork_budget::{Budget, Limit};

/// How long a strategy runs before it offers its seat.
pub(crate) const SLICE: Duration = Duration::from_millis(10);

/// A strategy's claim to time.
#[derive(Clone, Copy)]
pub(crate) struct Share {
    pub weight: f64,
    /// The seconds that a rival of weight 1 runs before this one starts.
    pub delay: f64,
}

struct Runner {
    weight: f64,
    /// Seconds used, divided by the weight.
    debt: f64,
    waiting: bool,
}

pub(crate) struct Scheduler {
    /// The free seats, and the runners.
    state: Mutex<(usize, Vec<Runner>)>,
    changed: Condvar,
}

impl Scheduler {
    pub fn new(seats: usize, shares: impl IntoIterator<Item = Share>) -> Self {
        let runners = shares.into_iter().map(|share| Runner { weight: share.weight, debt: share.delay, waiting: true });
        Self { state: Mutex::new((seats, runners.collect())), changed: Condvar::new() }
    }

    fn sit(&self, me: usize) {
        let state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        let blocked = |(seats, runners): &mut (usize, Vec<Runner>)| {
            let ahead = |(i, other): &(usize, &Runner)| other.waiting && (other.debt, *i) < (runners[me].debt, me);
            runners.iter().enumerate().filter(ahead).count() >= *seats
        };
        let mut state = self.changed.wait_while(state, blocked).unwrap_or_else(PoisonError::into_inner);
        state.0 -= 1;
        state.1[me].waiting = false;
    }

    fn stand(&self, me: usize, used: Duration, waiting: bool) {
        let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
        state.0 += 1;
        let runner = &mut state.1[me];
        (runner.debt, runner.waiting) = (runner.debt + used.as_secs_f64() / runner.weight, waiting);
        self.changed.notify_all();
    }
}

/// A budget, and a seat if there is a race.
pub(crate) struct Clock<'a> {
    pub budget: Budget,
    seat: Option<(&'a Scheduler, usize)>,
    since: Cell<Instant>,
    earlier: Cell<Duration>,
}

impl<'a> Clock<'a> {
    pub fn alone(budget: Budget) -> Self {
        Self { budget, seat: None, since: Cell::new(Instant::now()), earlier: Cell::default() }
    }

    /// Waits for the first turn of runner `me`.
    pub fn seated(budget: Budget, scheduler: &'a Scheduler, me: usize) -> Self {
        scheduler.sit(me);
        Self { budget, seat: Some((scheduler, me)), since: Cell::new(Instant::now()), earlier: Cell::default() }
    }

    /// The time that this strategy has had.
    pub fn used(&self) -> Duration {
        self.earlier.get() + self.since.get().elapsed()
    }

    /// Lets others run if their turn has come, and fails once the budget is spent.
    pub fn poll(&self) -> Result<(), Limit> {
        self.poll_pausing(|_| {})
    }

    /// Calls `pause` with `true` before the seat is offered, and with `false` when it is back.
    pub fn poll_pausing(&self, pause: impl Fn(bool)) -> Result<(), Limit> {
        if let Some((scheduler, me)) = self.seat.filter(|_| self.since.get().elapsed() >= SLICE) {
            pause(true);
            self.earlier.set(self.used());
            scheduler.stand(me, self.since.get().elapsed(), true);
            scheduler.sit(me);
            self.since.set(Instant::now());
            pause(false);
        }
        self.budget.check()
    }
}

impl Drop for Clock<'_> {
    fn drop(&mut self) {
        if let Some((scheduler, me)) = self.seat {
            scheduler.stand(me, Duration::ZERO, false);
        }
    }
}
