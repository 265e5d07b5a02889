//! `check`.

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, bail};
use latchwork::Player;
use latchwork::verify::{Native, Nuxmv, Verdict, Verifier, Violation};

use crate::Status;
use crate::batch::Batch;
use crate::input::{Parameters, read_circuit};
use crate::limits::{Limits, seconds};
use crate::output::{Answer, unknown};

#[derive(Clone, Copy, clap::ValueEnum)]
enum Backend {
    /// The built-in checker
    Native,
    /// nuXmv or NuSMV
    Nuxmv,
}

#[derive(clap::Args)]
pub struct Args {
    /// A TLSF file or a JSON record
    #[arg(required_unless_present = "batch")]
    spec: Option<PathBuf>,
    /// An AIGER file
    #[arg(required_unless_present = "batch")]
    circuit: Option<PathBuf>,
    #[command(flatten)]
    parameters: Parameters,
    /// The circuit plays the environment [default if the file starts with UNREALIZABLE]
    #[arg(long)]
    counter_strategy: bool,
    /// Also write a counterexample to this file, as a value change dump
    #[arg(long, value_name = "FILE")]
    vcd: Option<PathBuf>,
    /// Check the candidates of each record in this file
    #[arg(long, value_name = "FILE.jsonl", conflicts_with_all = ["spec", "circuit", "values", "counter_strategy", "vcd"])]
    batch: Option<PathBuf>,
    /// The time for each candidate of a batch
    #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "10", requires = "batch")]
    each: Duration,
    /// Print each batch record's verdicts with the seconds that its preparation and checks take
    #[arg(long, requires = "batch")]
    times: bool,
    /// The model checker
    #[arg(long, default_value = "native")]
    backend: Backend,
    /// The program of the nuxmv back end [default: nuXmv or NuSMV on PATH]
    #[arg(long, value_name = "PROGRAM")]
    nuxmv: Option<PathBuf>,
    #[command(flatten)]
    limits: Limits,
}

impl Args {
    fn verifier(&self) -> Result<Box<dyn Verifier>> {
        Ok(match (self.backend, &self.nuxmv) {
            (Backend::Native, None) => Box::new(Native::default()),
            (Backend::Native, Some(_)) => bail!("--nuxmv needs --backend nuxmv"),
            (Backend::Nuxmv, None) => Box::new(Nuxmv::find()?),
            (Backend::Nuxmv, Some(program)) => Box::new(Nuxmv::at(program)?),
        })
    }

    pub fn execute(self) -> Result<Status> {
        let verifier = self.verifier()?;
        if let Some(path) = &self.batch {
            let batch =
                Batch { path, verifier: &*verifier, budget: self.limits.budget(), each: self.each, times: self.times };
            return Answer::give(|answer| batch.run(self.limits.threads(), answer).map(|()| Status::Yes));
        }
        let (spec, path) = self.spec.as_ref().zip(self.circuit.as_ref()).context("expected SPEC and CIRCUIT")?;
        let budget = self.limits.guard()?;
        let (spec, (circuit, is_marked)) = (self.parameters.read(spec)?, read_circuit(path)?);
        let player = Player::from_realizable(!self.counter_strategy && !is_marked);
        let verdict =
            verifier.prepare(&spec)?.check(&circuit, player, &budget).with_context(|| path.display().to_string())?;
        Answer::give(|answer| match verdict {
            Verdict::Holds => Ok(writeln!(answer, "HOLDS").map(|()| Status::Yes)?),
            Verdict::Unknown(limit) => Ok(unknown(answer, &limit)?),
            Verdict::Violated(violation) => {
                writeln!(answer, "VIOLATED\n{}", violation.explain(&spec, player).to_string().trim_end())?;
                if let (Some(path), Violation::Trace(counterexample)) = (&self.vcd, &violation) {
                    std::fs::write(path, counterexample.to_vcd(&spec)).with_context(|| path.display().to_string())?;
                }
                Ok(Status::No)
            }
        })
    }
}
