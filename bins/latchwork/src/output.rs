//! Printing answers.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::Result;
use latchwork::{Player, Spec, Vacuity};
use latchwork_supervise::StatusLine;
use serde_json::{Value, json};

use crate::Status;

/// Standard output, for the one thread that gets to answer.
pub struct Answer(BufWriter<Stdout>);

impl Answer {
    pub fn claim() -> Option<Self> {
        StatusLine::close();
        static CLAIMED: AtomicBool = AtomicBool::new(false);
        (!CLAIMED.swap(true, Ordering::Relaxed)).then(|| Self(BufWriter::new(io::stdout())))
    }

    /// Prints the main thread's answer, unless the supervisor was first and is about to end the program.
    pub fn give(write: impl FnOnce(&mut Self) -> Result<Status>) -> Result<Status> {
        let Some(mut answer) = Self::claim() else {
            loop {
                std::thread::park();
            }
        };
        let status = write(&mut answer)?;
        answer.flush()?;
        Ok(status)
    }
}

impl Write for Answer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// How a verdict is printed.
#[derive(Clone, Copy, clap::Args)]
pub struct Style {
    /// Print the answer as one JSON object
    #[arg(long)]
    pub json: bool,
}

impl Style {
    /// Prints the word `verdict` or, in JSON, the object `details` with that word added.
    pub fn verdict(self, answer: &mut Answer, verdict: &str, mut details: Value) -> io::Result<()> {
        details["verdict"] = verdict.into();
        if self.json { writeln!(answer, "{details}") } else { writeln!(answer, "{verdict}") }
    }

    pub fn winner(self, answer: &mut Answer, winner: Player, mut details: Value) -> io::Result<Status> {
        details["realizable"] = (winner == Player::System).into();
        match winner {
            Player::System => self.verdict(answer, "REALIZABLE", details).map(|()| Status::Yes),
            Player::Environment => self.verdict(answer, "UNREALIZABLE", details).map(|()| Status::No),
        }
    }

    pub fn unknown(self, answer: &mut Answer, reason: &dyn Display) -> io::Result<Status> {
        eprintln!("{reason}");
        self.verdict(answer, "UNKNOWN", json!({ "reason": reason.to_string() })).map(|()| Status::Unknown)
    }
}

/// Warns of `vacuity` on standard error, and adds it to the `details` of a JSON answer.
pub fn report_vacuity(spec: &Spec, vacuity: &Vacuity, details: &mut Value) {
    eprint!("warning: {}", vacuity.explain(spec));
    let kind = match vacuity {
        Vacuity::Vacuous(_) => "vacuous",
        Vacuity::Unsatisfiable(_) => "unsatisfiable",
        _ => "undecided",
    };
    let assumptions = vacuity.assumptions().iter().map(|property| {
        json!({ "place": property.place.to_string(), "property": spec.written_form(property).display(spec.signals()).to_string() })
    });
    details["vacuity"] = json!({ "kind": kind, "assumptions": Vec::from_iter(assumptions) });
}
