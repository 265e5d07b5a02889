//! `latchwork-train`: makes data for models, trains them and evaluates them.

mod eval;
mod generate;
mod mine;
mod options;
mod predict;
mod run;

use std::io::ErrorKind;
use std::process::ExitCode;

use clap::{Parser, Subcommand};
use indicatif::{ProgressBar, ProgressStyle};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Makes data for Latchwork's models, trains them and evaluates them.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Threads to use [default: one for each core]
    #[arg(long, global = true, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
}

#[derive(Subcommand)]
enum Command {
    /// Print the small properties of TLSF files as a pool of patterns
    Mine(mine::Args),
    /// Put specifications together from patterns, and label them
    Generate(generate::Args),
    /// Train a model, or resume its training
    Run(run::Args),
    /// Measure pass@k of a model, or of the most common circuits
    Eval(eval::Args),
    /// Print a model's unchecked candidates for each specification
    Predict(predict::Args),
}

fn main() -> ExitCode {
    match execute(Cli::parse()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error)
            if error.downcast_ref().is_some_and(|error: &std::io::Error| error.kind() == ErrorKind::BrokenPipe) =>
        {
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}

fn execute(cli: Cli) -> anyhow::Result<()> {
    rayon::ThreadPoolBuilder::new().num_threads(cli.threads.map_or(0, usize::from)).build_global()?;
    match cli.command {
        Command::Mine(args) => mine::execute(args),
        Command::Generate(args) => generate::execute(args),
        Command::Run(args) => run::execute(args),
        Command::Eval(args) => eval::execute(args),
        Command::Predict(args) => predict::execute(args),
    }
}

/// A bar on standard error, hidden unless that is a terminal.
fn progress(total: u64) -> ProgressBar {
    let style =
        ProgressStyle::with_template("{wide_bar} {pos}/{len}, {eta} left {msg}").expect("the template is valid");
    ProgressBar::new(total).with_style(style)
}
