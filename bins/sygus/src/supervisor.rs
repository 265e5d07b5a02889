//! Watching `solve` and `check` from the main thread: their progress, their limits, and interrupts.
//!
//! The solver looks at its budget only between steps, counts only its tables as memory, and is not running at all while
//! a file is read. The limits of the command line hold for the whole process all the same.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

use latchwork_supervise::{INTERRUPT_WAIT, StatusLine, next_memory_check};
use latchwork_sygus::{Budget, Limit, Stage, Undecided};
use signal_hook::consts::{SIGINT, SIGTERM};

use crate::args::Question;

/// How long a result is still waited for after the deadline.
const GRACE: Duration = Duration::from_millis(100);
/// The share of the memory limit for the solver's tables.
const TABLE_SHARE: f64 = 0.75;

/// The result of `work`, unless a limit or an interrupt ends it first. `activity` is shown until it reports a stage.
pub fn supervise<T: Send + 'static>(
    question: Question,
    activity: &str,
    work: impl FnOnce(&Budget, Sender<Stage>) -> T + Send + 'static,
) -> Result<T, Undecided> {
    let (start, time) = (Instant::now(), question.timeout.unwrap_or(Duration::MAX));
    let memory = question.memory.saturating_mul(1_000_000);
    // A little of the time is kept back for stopping Z3 and freeing memory.
    let budget = Budget::within(time - (time / 25).min(Duration::from_millis(300)));
    let budget = budget.with_memory((memory as f64 * TABLE_SHARE) as usize);
    let interrupted = Arc::<AtomicBool>::default();
    for signal in [SIGINT, SIGTERM] {
        // If this fails, the signal ends the program without a message.
        _ = signal_hook::flag::register(signal, interrupted.clone());
    }
    let ((sender, result), (progress, stages), own) = (channel(), channel(), budget.clone());
    let worker = std::thread::Builder::new().spawn(move || _ = sender.send(work(&own, progress)));
    let worker = worker.map_err(|cause| Undecided::NoThread(cause.to_string()))?;

    let (mut end, mut limit, mut activity) = (time.saturating_add(GRACE), Limit::Time, activity.to_owned());
    let outcome = loop {
        let wait = next_memory_check(memory as f64);
        match result.recv_timeout(wait.unwrap_or_default().min(end.saturating_sub(start.elapsed()))) {
            Ok(result) => break Ok(result),
            Err(RecvTimeoutError::Disconnected) => std::panic::resume_unwind(worker.join().unwrap_err()),
            Err(RecvTimeoutError::Timeout) if wait.is_none() => break Err(Limit::Memory.into()),
            Err(RecvTimeoutError::Timeout) if start.elapsed() >= end => break Err(limit.into()),
            Err(RecvTimeoutError::Timeout) => {}
        }
        if interrupted.swap(false, Ordering::Relaxed) {
            budget.cancel();
            (end, limit) = (end.min(start.elapsed() + INTERRUPT_WAIT), Limit::Cancelled);
        }
        stages.try_iter().for_each(|stage| activity = stage.to_string());
        StatusLine::show(start.elapsed(), &activity, question.timeout.is_some());
    };
    StatusLine::close();
    outcome
}
