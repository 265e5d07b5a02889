//! `latchwork`: explains specifications, and synthesises, checks, shrinks and simulates circuits.

mod batch;
mod check;
mod convert;
mod destination;
mod explain;
mod input;
mod limits;
mod output;
mod prompt;
mod simulate;
mod supervisor;
mod synth;

use std::io::{ErrorKind, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};
use latchwork_supervise::StatusLine;

use crate::output::Answer;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Synthesises tiny AIGER circuits from temporal logic, and proves them correct.
#[derive(Parser)]
#[command(name = "latchwork", version)]
#[command(
    after_help = "A file named - is standard input.\nExit status: 0 realizable or holds, 1 unrealizable or violated, 2 bad input, 3 unknown."
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Log the engines' progress to standard error
    #[arg(short, long, global = true)]
    verbose: bool,
}

#[derive(Subcommand)]
enum Command {
    /// Find a controller, or a counter-strategy if there is none
    Synth(synth::Synth),
    /// Show why a specification is unrealizable, or what is odd about a realizable one
    Explain(explain::Args),
    /// Run a circuit and draw its timing diagram, or write it as a state machine
    Simulate(simulate::Args),
    /// Model-check a circuit, or a batch of them
    Check(check::Args),
    /// Make a correct circuit smaller
    Minimize(synth::Minimize),
    /// Write a specification in another format
    Convert(convert::Args),
    /// Print completions for a shell
    Completions { shell: clap_complete::Shell },
}

/// The exit status.
#[derive(Clone, Copy)]
enum Status {
    Yes = 0,
    No = 1,
    BadInput = 2,
    Unknown = 3,
}

impl Status {
    /// Reports an error, if that is the outcome.
    fn of(outcome: anyhow::Result<Self>) -> Self {
        outcome.unwrap_or_else(|error| {
            StatusLine::close();
            if error.downcast_ref().is_none_or(|error: &std::io::Error| error.kind() != ErrorKind::BrokenPipe) {
                eprintln!("error: {error:#}");
            }
            Self::BadInput
        })
    }
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    if cli.verbose {
        let log = tracing_subscriber::fmt().with_max_level(tracing::Level::DEBUG).with_writer(std::io::stderr);
        log.with_timer(tracing_subscriber::fmt::time::uptime()).init();
    }
    let outcome = match cli.command {
        Command::Synth(args) => args.execute(),
        Command::Explain(args) => args.execute(),
        Command::Simulate(args) => args.execute(),
        Command::Check(args) => args.execute(),
        Command::Minimize(args) => args.execute(),
        Command::Convert(args) => args.execute(),
        Command::Completions { shell } => Answer::give(|answer| {
            // `generate` panics if it cannot write.
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "latchwork", &mut script);
            Ok(answer.write_all(&script).map(|()| Status::Yes)?)
        }),
    };
    ExitCode::from(Status::of(outcome) as u8)
}
