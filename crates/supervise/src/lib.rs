//! What the programs share for watching a long command: its memory and its status line.

use std::io::{IsTerminal, Write, stderr};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// How long a command is waited for after an interrupt.
pub const INTERRUPT_WAIT: Duration = Duration::from_secs(1);
/// No search fills memory faster than this, in bytes a second.
const FILL_RATE: f64 = 8e9;
const SHORTEST_WAIT: Duration = Duration::from_micros(500);
const LONGEST_WAIT: Duration = Duration::from_millis(50);
/// When progress is first shown on a terminal, and when it is reported once without one.
const TERMINAL_DELAY: Duration = Duration::from_millis(700);
const LOG_DELAY: Duration = Duration::from_secs(3);

/// How long the process will surely stay within `limit` bytes, or `None` if it is beyond them.
pub fn next_memory_check(limit: f64) -> Option<Duration> {
    let room = limit - memory_stats::memory_stats().map_or(0, |stats| stats.physical_mem) as f64;
    (room >= 0.0).then(|| Duration::from_secs_f64((room / FILL_RATE).min(1.0)).clamp(SHORTEST_WAIT, LONGEST_WAIT))
}

/// What standard error says about a long command. On a terminal it is one line that is rewritten.
pub struct StatusLine {
    text: String,
    is_closed: bool,
}

static STATUS_LINE: Mutex<StatusLine> = Mutex::new(StatusLine { text: String::new(), is_closed: false });

impl StatusLine {
    /// Says what the command is doing after `elapsed`, if that is due.
    pub fn show(elapsed: Duration, activity: &str, has_timeout: bool) {
        // Log lines would break a line that is rewritten.
        let is_rewritten = stderr().is_terminal() && !tracing::enabled!(tracing::Level::DEBUG);
        let mut line = Self::lock();
        if is_rewritten && elapsed > TERMINAL_DELAY {
            line.replace(&format!("{} s: {activity}", elapsed.as_secs()));
        } else if elapsed > LOG_DELAY && !std::mem::replace(&mut line.is_closed, true) {
            let hint = if has_timeout { "" } else { "; there is no time limit without --timeout" };
            _ = writeln!(stderr(), "still working: {activity}{hint}");
        }
    }

    /// Erases the line for good, so that messages can follow.
    pub fn close() {
        let mut line = Self::lock();
        line.replace("");
        line.is_closed = true;
    }

    fn lock() -> MutexGuard<'static, Self> {
        STATUS_LINE.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn replace(&mut self, text: &str) {
        if !self.is_closed && self.text != text {
            // The text is cut short, since a line that wraps cannot be erased.
            _ = write!(stderr(), "\r\x1b[K{text:.79}");
            self.text = text.into();
        }
    }
}
