//! `convert`.

use std::io::Write;

use anyhow::Result;
use latchwork::spec::Semantics;

use crate::Status;
use crate::input::Source;
use crate::output::Answer;

#[derive(Clone, Copy, clap::ValueEnum)]
enum Format {
    /// One record on one line
    Json,
    /// One formula, fully parenthesised
    Ltl,
    /// Basic TLSF, without parameters
    Tlsf,
    /// A module for nuXmv or NuSMV
    Smv,
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Source,
    /// The format to write
    #[arg(long)]
    to: Format,
}

impl Args {
    pub fn execute(self) -> Result<Status> {
        let spec = self.source.read()?;
        let text = match self.to {
            Format::Json => spec.to_json(),
            Format::Ltl => {
                if spec.semantics() == Semantics::Moore {
                    eprintln!("note: the specification has Moore semantics, which a formula does not record");
                }
                spec.to_ltl()
            }
            Format::Tlsf => spec.to_tlsf()?,
            Format::Smv => latchwork::verify::to_smv(&spec)?,
        };
        Answer::give(|answer| Ok(writeln!(answer, "{}", text.trim_end()).map(|()| Status::Yes)?))
    }
}
