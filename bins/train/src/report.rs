//! `latchwork-train report`

use std::io::Write;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The folders of studies or of single runs
    #[arg(required = true, value_name = "DIR")]
    folders: Vec<PathBuf>,
}

pub fn execute(args: Args) -> anyhow::Result<()> {
    Ok(std::io::stdout().write_all(latchwork_trainer::html_report(&args.folders)?.as_bytes())?)
}
