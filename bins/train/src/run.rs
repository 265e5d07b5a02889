//! `latchwork-train run`

use std::path::PathBuf;

use latchwork_cluster::Cluster;
use latchwork_trainer::{Census, Entry, Error, Plan, Run, Setup, Start, Step, Times};

use crate::options::{BackendOption, DataOption, DeviceOption, ExcludeOption};

#[derive(clap::Args)]
pub struct Args {
    /// The plan, in TOML
    plan: PathBuf,
    #[command(flatten)]
    data: DataOption,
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
    #[command(flatten)]
    device: DeviceOption,
}

pub fn execute(args: Args, cluster: Cluster) -> anyhow::Result<()> {
    let plan = Plan::read(&args.plan)?;
    let plan = Plan { seed: args.seed.unwrap_or(plan.seed), steps: args.steps.unwrap_or(plan.steps), ..plan };
    let (verifier, (labelled, open)) = (args.backend.verifier()?, args.data.read()?);
    let setup = Setup {
        open,
        excluded: args.exclude.fingerprints()?,
        start: args.from.map_or(Start::Planned, Start::Folder),
        arithmetic: args.device.arithmetic()?,
        cluster,
        ..Setup::new(plan, &labelled, &*verifier)
    };
    Ok(train(&mut Run::open(setup, &args.out)?, cluster)?)
}

/// Steps a run to its end, and reports on the way if this is the root.
pub fn train(run: &mut Run, cluster: Cluster) -> Result<(), Error> {
    if !cluster.is_root() {
        while run.step()?.is_some() {}
        return Ok(());
    }
    let (Census { labelled, open, unfit, excluded }, steps, proposes) =
        (run.census(), run.plan().steps, run.plan().beam > 0);
    eprintln!(
        "{} weights; {labelled} labelled records and {open} open problems to train on; {unfit} more do not fit, and \
         {excluded} are excluded; {} of {steps} steps done",
        run.model().parameter_count(),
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
        if let Some(&Entry { step, mean, validation, .. }) = run.log().last().filter(|entry| entry.step == run.done()) {
            let validation =
                validation.map_or_else(String::new, |share| format!(", held-out pass@1 {:.1}%", 100. * share));
            let seconds = bar.elapsed().as_secs();
            bar.suspend(|| eprintln!("step {step} after {seconds} s: {}{validation}", describe(mean)));
        }
    }
    bar.finish_and_clear();
    let times @ Times { rest, vary, decode, check, update } = run.times();
    if !times.total().is_zero() {
        let [rest, vary, decode, check, update] =
            [rest, vary, decode, check, update].map(|part| 100. * part.div_duration_f64(times.total()));
        eprintln!(
            "time: {update:.1}% updates, {decode:.1}% proposals, {check:.1}% checks, {vary:.1}% variations, {rest:.1}% else"
        );
    }
    Ok(())
}
