//! `latchwork-train run`

use std::path::PathBuf;

use latchwork_trainer::{Entry, Plan, Run, Samples, Step};

use crate::options::{BackendOption, ExcludeOption};

#[derive(clap::Args)]
pub struct Args {
    /// The plan, in TOML
    plan: PathBuf,
    /// Labelled records, one a line
    #[arg(long, value_name = "FILE.jsonl")]
    data: PathBuf,
    /// The folder for model, checkpoint and log; a run that is there already is resumed
    #[arg(long, value_name = "DIR")]
    out: PathBuf,
    /// Start from the model in this folder instead of a new one
    #[arg(long, value_name = "DIR")]
    from: Option<PathBuf>,
    /// Replaces the plan's seed
    #[arg(long)]
    seed: Option<u64>,
    /// Replaces the plan's steps
    #[arg(long)]
    steps: Option<u32>,
    #[command(flatten)]
    exclude: ExcludeOption,
    #[command(flatten)]
    backend: BackendOption,
}

pub fn execute(args: Args) -> anyhow::Result<()> {
    let plan = Plan::read(&args.plan)?;
    let plan = Plan { seed: args.seed.unwrap_or(plan.seed), steps: args.steps.unwrap_or(plan.steps), ..plan };
    let (verifier, steps, proposes) = (args.backend.verifier()?, plan.steps, plan.beam > 0);
    let excluded = args.exclude.fingerprints()?;
    let mut run = Run::open(plan, &Samples::read(&args.data)?, &*verifier, &args.out, args.from.as_deref())?;
    run.exclude(excluded);
    eprintln!(
        "{} weights; {} records to train on, {} more do not fit; {} of {steps} steps done",
        run.model().parameter_count(),
        run.trained_on(),
        run.unfit(),
        run.done()
    );

    let describe = |Step { loss, reinforced }| match proposes {
        true => format!("loss {loss:.3}, own targets {:.1}%", 100. * reinforced),
        false => format!("loss {loss:.3}"),
    };
    let bar = crate::progress(steps.into()).with_position(run.done().into());
    bar.reset_eta();
    while let Some(step) = run.step()? {
        bar.set_message(describe(step));
        bar.inc(1);
        if let Some(&Entry { step, mean, validation }) = run.log().last().filter(|entry| entry.step == run.done()) {
            let validation =
                validation.map_or_else(String::new, |share| format!(", held-out pass@1 {:.1}%", 100. * share));
            let seconds = bar.elapsed().as_secs();
            bar.suspend(|| eprintln!("step {step} after {seconds} s: {}{validation}", describe(mean)));
        }
    }
    bar.finish_and_clear();
    Ok(())
}
