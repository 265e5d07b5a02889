//! Printing answers.

use std::fmt::Display;
use std::io::{self, BufWriter, Stdout, Write};
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};

use anyhow::{Context, Result};
use latchwork::{Circuit, Player};

use crate::Status;

/// Standard output, for the one thread that gets to answer.
pub struct Answer(BufWriter<Stdout>);

impl Answer {
    pub fn claim() -> Option<Self> {
        static CLAIMED: AtomicBool = AtomicBool::new(false);
        (!CLAIMED.swap(true, Ordering::Relaxed)).then(|| Self(BufWriter::new(io::stdout())))
    }

    /// Prints the main thread's answer, unless the timer was first and is about to end the program.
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

pub fn unknown(answer: &mut Answer, reason: &dyn Display) -> io::Result<Status> {
    eprintln!("{reason}");
    writeln!(answer, "UNKNOWN").map(|()| Status::Unknown)
}

pub fn verdict(answer: &mut Answer, winner: Player) -> io::Result<Status> {
    match winner {
        Player::System => writeln!(answer, "REALIZABLE").map(|()| Status::Yes),
        Player::Environment => writeln!(answer, "UNREALIZABLE").map(|()| Status::No),
    }
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// ASCII AIGER
    Aag,
    /// Binary AIGER
    Aig,
    /// A Verilog module
    #[value(alias = "v", alias = "sv")]
    Verilog,
    /// A diagram
    Svg,
}

/// Where a circuit goes.
#[derive(Clone, clap::Args)]
pub struct Destination {
    /// Write the circuit to this file, not to standard output
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// The circuit's format [default: by the file's extension, or else aag]
    #[arg(long)]
    format: Option<Format>,
}

impl Destination {
    pub fn write(&self, answer: &mut Answer, circuit: &Circuit) -> Result<()> {
        let by_extension = || clap::ValueEnum::from_str(self.output.as_ref()?.extension()?.to_str()?, true).ok();
        let bytes = match self.format.or_else(by_extension).unwrap_or(Format::Aag) {
            Format::Aag => circuit.to_string().into_bytes(),
            Format::Aig => circuit.to_binary(),
            Format::Verilog => {
                let module = self.output.as_ref().and_then(|path| path.file_stem()?.to_str());
                circuit.to_verilog(module.unwrap_or("circuit")).into_bytes()
            }
            Format::Svg => circuit.to_svg()?.into_bytes(),
        };
        match &self.output {
            Some(path) => std::fs::write(path, bytes).with_context(|| path.display().to_string()),
            None => Ok(answer.write_all(&bytes)?),
        }
    }
}
