//! Time sharing between searches, by stride scheduling (Waldspurger and Weihl, 1995).
//!
//! A task is plain sequential code on a thread of its own. It is suspended inside [`Budget::spend`] when its turn is
//! over, and later goes on from there, so it never starts again. The next turn goes to the task that has done the least
//! work for its share. No clock is read, so with one thread the order of all steps is the same in every run.

use std::collections::VecDeque;
use std::io;
use std::num::NonZeroUsize;
use std::panic::resume_unwind;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::thread;

use crate::Budget;

/// The same as a main thread usually has.
const STACK_BYTES: usize = 8 << 20;
/// A turn lasts at least this fraction of the task's work so far, so that long searches switch seldom.
const TURN_DIVISOR: u64 = 16;

type Body<'a> = Box<dyn FnOnce(&Budget) + Send + 'a>;

/// A search that [`interleave`] runs beside others.
pub struct Task<'a> {
    body: Body<'a>,
    claim: Claim,
}

/// A task's claim to turns.
struct Claim {
    budget: Budget,
    share: f64,
    delay: u64,
    turn: u64,
}

impl<'a> Task<'a> {
    /// A task that calls `body` with a child of `budget`. It has share 1, no delay, and turns of 1,000 units.
    pub fn new(budget: &Budget, body: impl FnOnce(&Budget) + Send + 'a) -> Self {
        Self { body: Box::new(body), claim: Claim { budget: budget.clone(), share: 1.0, delay: 0, turn: 1000 } }
    }

    /// Tasks get work in proportion to their shares.
    pub fn with_share(mut self, share: f64) -> Self {
        self.claim.share = share;
        self
    }

    /// Unless a thread is free, the task starts only when a task of share 1 has done so much work.
    pub fn with_delay(mut self, work: u64) -> Self {
        self.claim.delay = work;
        self
    }

    /// Sets the least work that the task does before it is suspended.
    pub fn with_turn(mut self, work: u64) -> Self {
        self.claim.turn = work;
        self
    }
}

/// Runs all `tasks` to their ends, at most `threads` at a time. To end a task early, cancel its budget.
///
/// A task may itself call this. It fails only if the system refuses a thread, and then has cancelled all tasks.
pub fn interleave(threads: NonZeroUsize, mut tasks: Vec<Task<'_>>) -> io::Result<()> {
    if tasks.len() <= 1 {
        if let Some(task) = tasks.pop() {
            (task.body)(&task.claim.budget.child());
        }
        return Ok(());
    }
    let (bodies, claims): (Vec<_>, Vec<_>) =
        tasks.into_iter().map(|task| (Mutex::new(Some(task.body)), task.claim)).unzip();
    let scheduler = Arc::new(Scheduler::new(threads, claims));
    // A thread whose task has ended takes over the next one that is to start.
    let work = |first: usize| {
        let mut next = Some(first);
        while let Some(task) = next {
            let ending = EndOnPanic(&scheduler, task);
            let observer = scheduler.clone();
            let budget =
                scheduler.tasks[task].claim.budget.observed(Box::new(move |spent| observer.pause(task, spent)));
            let body = lock(&bodies[task]).take();
            body.into_iter().for_each(|body| body(&budget));
            drop(ending);
            next = scheduler.end(task);
        }
    };
    thread::scope(|scope| {
        let (mut workers, mut outcome) = (Vec::new(), Ok(()));
        while let Some(task) = scheduler.next_without_thread() {
            match thread::Builder::new().stack_size(STACK_BYTES).spawn_scoped(scope, move || work(task)) {
                Ok(worker) => workers.push(worker),
                Err(error) => {
                    outcome = Err(error);
                    scheduler.abandon(task);
                }
            }
        }
        workers.into_iter().for_each(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic)));
        outcome
    })
}

struct EndOnPanic<'a>(&'a Scheduler, usize);

impl Drop for EndOnPanic<'_> {
    fn drop(&mut self) {
        if thread::panicking() {
            self.0.abandon(self.1);
        }
    }
}

struct Scheduler {
    tasks: Vec<Scheduled>,
    queues: Mutex<Queues>,
    /// Wakes the calling thread when a task needs a thread, or when all have ended.
    attention: Condvar,
}

struct Scheduled {
    claim: Claim,
    /// The task's total work at which its turn is over.
    turn_end: AtomicU64,
    resumed: Condvar,
}

/// A task that is in none of the queues is running or has ended.
struct Queues {
    idle_threads: usize,
    unfinished: usize,
    /// In order of delay.
    unstarted: VecDeque<usize>,
    /// Those whose first turn has come, and that have no thread yet.
    starting: VecDeque<usize>,
    /// With the work that each has done.
    suspended: Vec<(usize, u64)>,
}

impl Scheduler {
    fn new(threads: NonZeroUsize, claims: Vec<Claim>) -> Self {
        let mut order: Vec<_> = (0..claims.len()).collect();
        order.sort_by_key(|&task| claims[task].delay);
        let queues = Queues {
            idle_threads: threads.get(),
            unfinished: claims.len(),
            unstarted: order.into(),
            starting: VecDeque::new(),
            suspended: Vec::new(),
        };
        let scheduled = |claim: Claim| Scheduled {
            turn_end: claim.turn.into(),
            resumed: Condvar::new(),
            claim: Claim { budget: claim.budget.child(), ..claim },
        };
        let tasks = claims.into_iter().map(scheduled).collect();
        let scheduler = Self { tasks, queues: Mutex::new(queues), attention: Condvar::new() };
        scheduler.dispatch(&mut lock(&scheduler.queues));
        scheduler
    }

    /// Gives a turn for each idle thread. A task whose budget has ended goes first, so that it frees its memory.
    fn dispatch(&self, queues: &mut Queues) {
        let priority = |&(task, spent): &(usize, u64)| {
            let claim = &self.tasks[task].claim;
            (claim.budget.check().is_ok(), claim.delay.saturating_add((spent as f64 / claim.share) as u64), task)
        };
        while queues.idle_threads > 0 {
            let unstarted = queues.unstarted.front().map(|&task| (task, 0));
            let Some((task, spent)) = queues.suspended.iter().copied().chain(unstarted).min_by_key(priority) else {
                return;
            };
            queues.idle_threads -= 1;
            if unstarted.is_some_and(|(first, _)| first == task) {
                queues.starting.extend(queues.unstarted.pop_front());
            } else {
                let scheduled = &self.tasks[task];
                scheduled.turn_end.store(spent.saturating_add(scheduled.claim.turn.max(spent / TURN_DIVISOR)), Relaxed);
                queues.suspended.retain(|&(other, _)| other != task);
                scheduled.resumed.notify_all();
            }
        }
    }

    /// Waits for the next turn if this one is over. A task with threads of its own may call it from each of them.
    fn pause(&self, task: usize, spent: u64) {
        let scheduled = &self.tasks[task];
        if spent < scheduled.turn_end.load(Relaxed) {
            return;
        }
        let is_suspended = |queues: &mut Queues| queues.suspended.iter().any(|&(other, _)| other == task);
        let mut queues = lock(&self.queues);
        if !is_suspended(&mut queues) && spent >= scheduled.turn_end.load(Relaxed) {
            queues.suspended.push((task, spent));
            queues.idle_threads += 1;
            self.dispatch(&mut queues);
            self.alert(&queues);
        }
        drop(scheduled.resumed.wait_while(queues, is_suspended));
    }

    /// Ends `task`, and gives the task that its thread is to start next.
    fn end(&self, task: usize) -> Option<usize> {
        let mut queues = lock(&self.queues);
        self.release(task, &mut queues);
        let next = queues.starting.pop_front();
        self.alert(&queues);
        next
    }

    /// Ends a task that has panicked or has no thread, and cancels the others.
    fn abandon(&self, task: usize) {
        self.tasks.iter().for_each(|other| other.claim.budget.cancel());
        let mut queues = lock(&self.queues);
        self.release(task, &mut queues);
        self.alert(&queues);
    }

    fn release(&self, task: usize, queues: &mut Queues) {
        // A clone of the task's budget may outlive the task.
        self.tasks[task].turn_end.store(u64::MAX, Relaxed);
        queues.unfinished -= 1;
        queues.idle_threads += 1;
        self.dispatch(queues);
    }

    fn alert(&self, queues: &Queues) {
        if !queues.starting.is_empty() || queues.unfinished == 0 {
            self.attention.notify_one();
        }
    }

    /// Waits for a task that needs a thread. `None` once all tasks have ended.
    fn next_without_thread(&self) -> Option<usize> {
        let is_quiet = |queues: &mut Queues| queues.starting.is_empty() && queues.unfinished > 0;
        let queues = self.attention.wait_while(lock(&self.queues), is_quiet);
        queues.unwrap_or_else(PoisonError::into_inner).starting.pop_front()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;

    const ONE: NonZeroUsize = NonZeroUsize::MIN;

    /// Writes `letter` for each turn, until the budget ends.
    fn writer<'a>(budget: &Budget, log: &'a Mutex<String>, letter: char) -> Task<'a> {
        Task::new(budget, move |budget| {
            while budget.check().is_ok() {
                lock(log).push(letter);
                let _ = budget.spend(1000);
            }
        })
    }

    #[test]
    fn turns_follow_shares_and_delays() {
        let (budget, log) = (Budget::default().with_work(10_000), Mutex::default());
        let [a, b, c] = ['a', 'b', 'c'].map(|letter| writer(&budget, &log, letter));
        interleave(ONE, vec![a, b.with_share(2.0), c.with_delay(1800)]).unwrap();
        assert_eq!(*lock(&log), "abbabbcabb");
    }

    #[test]
    fn a_task_can_scale_its_share() {
        let (budget, log) = (Budget::default().with_work(8000), Mutex::default());
        let scaling = Task::new(&budget, |budget| {
            budget.child().scale_share(4);
            interleave(ONE, vec![writer(budget, &log, 'b')]).unwrap();
        });
        interleave(ONE, vec![writer(&budget, &log, 'a'), scaling]).unwrap();
        assert_eq!(*lock(&log), "abbbbabb");
    }

    #[test]
    fn nested_tasks_share_their_parents_turns() {
        let (budget, log) = (Budget::default().with_work(8000), Mutex::default());
        let nested = Task::new(&budget, |budget| {
            interleave(ONE, vec![writer(budget, &log, 'x'), writer(budget, &log, 'y')]).unwrap();
        });
        interleave(ONE, vec![writer(&budget, &log, 'a'), nested]).unwrap();
        assert_eq!(*lock(&log), "axayaxay");
    }

    #[test]
    fn a_task_that_ends_can_cancel_the_others() {
        for threads in [1, 2, 5] {
            let (budget, log) = (Budget::default(), Mutex::default());
            let mut tasks = Vec::from_iter("abc".chars().map(|letter| writer(&budget, &log, letter)));
            tasks.push(Task::new(&budget, |_| budget.cancel()).with_delay(5000));
            interleave(threads.try_into().unwrap(), tasks).unwrap();
            assert_eq!(budget.check(), Err(crate::Limit::Cancelled));
        }
    }

    #[test]
    #[should_panic(expected = "a fault")]
    fn a_panic_ends_all_tasks() {
        let (budget, log) = (Budget::default(), Mutex::default());
        let _ = interleave(ONE, vec![writer(&budget, &log, 'a'), Task::new(&budget, |_| panic!("a fault"))]);
    }
}
