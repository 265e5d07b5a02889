//! The options that bound a command.

use std::io::Write;
use std::num::NonZeroUsize;
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use anyhow::Result;
use latchwork::{Budget, Limit};

use crate::Status;
use crate::output::{Answer, Style};

/// The shares of the time limit after which the engines are stopped, and after which they are not waited for.
const WORKING_SHARE: f64 = 0.96;
const WAITING_SHARE: f64 = 0.98;

type LastWord = Box<dyn FnOnce(&mut Answer) -> Option<Result<Status>> + Send>;
static LAST_WORD: Mutex<Option<LastWord>> = Mutex::new(None);

/// Sets what to print if the engines cannot be waited for. If it has nothing, the answer is `UNKNOWN`.
pub fn set_last_word(write: impl FnOnce(&mut Answer) -> Option<Result<Status>> + Send + 'static) {
    *LAST_WORD.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(write));
}

#[derive(clap::Args)]
pub struct Limits {
    /// End by then, with the best answer so far
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The memory that the engines' tables may fill
    #[arg(long, value_name = "MB", default_value_t = Budget::DEFAULT_MEMORY / 1_000_000)]
    memory: usize,
    /// Threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

pub fn seconds(text: &str) -> Result<Duration> {
    Ok(Duration::try_from_secs_f64(text.parse()?)?)
}

impl Limits {
    pub fn threads(&self) -> NonZeroUsize {
        let given = self.threads.and_then(|threads| NonZeroUsize::new(threads.into()));
        given.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN)
    }

    /// A budget that starts now.
    pub fn budget(&self) -> Budget {
        let time = self.timeout.map_or(Duration::MAX, |time| time.mul_f64(WORKING_SHARE));
        Budget::within(time).with_memory(self.memory.saturating_mul(1_000_000))
    }

    /// A budget for a command with one answer. Ctrl-C cancels it, and a second Ctrl-C ends the program.
    ///
    /// Reading a specification does not look at the budget, so a timer answers if nothing else has.
    pub fn guard(&self, style: Style) -> Result<Budget> {
        let budget = self.budget();
        let (interrupted, mut is_second) = (budget.clone(), false);
        ctrlc::set_handler(move || {
            interrupted.cancel();
            if std::mem::replace(&mut is_second, true) {
                give_up(Limit::Cancelled, style);
            }
        })?;
        if let Some(time) = self.timeout {
            std::thread::spawn(move || {
                std::thread::sleep(time.mul_f64(WAITING_SHARE));
                give_up(Limit::Time, style);
            });
        }
        Ok(budget)
    }
}

fn give_up(limit: Limit, style: Style) {
    if let Some(mut answer) = Answer::claim() {
        let last_word = LAST_WORD.lock().unwrap_or_else(PoisonError::into_inner).take();
        let outcome =
            last_word.and_then(|write| write(&mut answer)).unwrap_or_else(|| Ok(style.unknown(&mut answer, &limit)?));
        std::process::exit(Status::of(outcome.and_then(|status| Ok(answer.flush().map(|()| status)?))) as i32);
    }
}
