//! A thread that watches a running command: it shows progress, and ends the program at a limit that the engines miss.
//!
//! The engines look at their budget only between steps, count only their tables as memory, and are not running at all
//! while a file is read. The limits of the command line hold for the whole process all the same.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError};
use std::time::{Duration, Instant};

use latchwork::{Budget, Limit, Progress, Solution};
use latchwork_supervise::{INTERRUPT_WAIT, StatusLine, next_memory_check};

/// The process is ended when it is this much above its memory limit.
const MEMORY_MARGIN: f64 = 1.08;

pub struct Supervisor {
    pub budget: Budget,
    pub timeout: Option<Duration>,
    /// In bytes.
    pub memory: usize,
    /// Is set by SIGINT and SIGTERM.
    pub interrupted: Arc<AtomicBool>,
    pub progress: Option<Receiver<Progress>>,
    /// What the command does until `progress` says otherwise. Without it, nothing is shown.
    pub activity: Option<String>,
}

impl Supervisor {
    /// Returns when the command has to end, with the reason and the best solution so far.
    pub fn watch(mut self) -> (Limit, Option<Solution>) {
        let (start, mut best, mut interrupted_at) = (Instant::now(), None, None);
        let limit = loop {
            let Some(sleep) = next_memory_check(self.memory as f64 * MEMORY_MARGIN) else { break Limit::Memory };
            let elapsed = start.elapsed();
            let time_left = self.timeout.map_or(Duration::MAX, |timeout| timeout.saturating_sub(elapsed));
            let is_interrupted = self.interrupted.swap(false, Ordering::Relaxed);
            if time_left.is_zero() {
                break Limit::Time;
            } else if interrupted_at.is_some_and(|at| is_interrupted || elapsed > at + INTERRUPT_WAIT) {
                break Limit::Cancelled;
            } else if is_interrupted {
                interrupted_at = Some(elapsed);
                self.budget.cancel();
            }

            if let Some(activity) = &self.activity {
                let known = best.as_ref().map_or_else(String::new, described);
                StatusLine::show(elapsed, &format!("{activity}{known}"), self.timeout.is_some());
            }
            match self.progress.as_ref().map(|progress| progress.recv_timeout(sleep.min(time_left))) {
                Some(Ok(Progress::Stage(stage))) => self.activity = Some(stage.to_string()),
                Some(Ok(Progress::Solution(solution))) => best = Some(solution),
                Some(Err(RecvTimeoutError::Timeout)) => {}
                Some(Err(RecvTimeoutError::Disconnected)) => self.progress = None,
                None => std::thread::sleep(sleep.min(time_left)),
            }
        };
        self.budget.cancel();
        let unread = self.progress.iter().flat_map(Receiver::try_iter);
        let solutions =
            unread.filter_map(|news| if let Progress::Solution(solution) = news { Some(solution) } else { None });
        (limit, solutions.last().or(best))
    }
}

fn described(solution: &Solution) -> String {
    let verdict = if solution.is_realizable() { "realizable" } else { "unrealizable" };
    format!("; {verdict}, size {} so far", solution.circuit.size())
}
