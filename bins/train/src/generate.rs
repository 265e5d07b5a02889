//! `latchwork-train generate`

use std::io::Write;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, ensure};
use latchwork_cluster::Cluster;
use latchwork_data::{Generation, Kinds, LARGE, Pool, Quota, Style, Symbolic, Tally, read_specs};

use crate::options::{ExcludeOption, OutputOption};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    output: OutputOption,
    /// The labelled records that the data set is to have
    #[arg(long, value_name = "N", default_value_t = Generation::default().count)]
    count: usize,
    /// A pool of patterns, as `mine` prints it [default: the built-in catalogue]
    #[arg(long, value_name = "FILE.json")]
    patterns: Option<PathBuf>,
    /// Use no pattern that shares a property with this file's specifications, whatever its signal names
    #[arg(long, value_name = "FILE.jsonl")]
    unseen: Option<PathBuf>,
    /// Also make wide, short and Moore specifications, with mutated patterns and with clients that share properties
    #[arg(long)]
    varied: bool,
    /// Draw the properties from a grammar instead of a pool
    #[arg(long, group = "from_grammar", conflicts_with_all = ["patterns", "unseen", "varied"])]
    grammar: bool,
    /// Draw a circuit first, and then properties from the grammar that force it
    #[arg(long, group = "from_grammar", conflicts_with_all = ["patterns", "unseen", "varied"])]
    circuit_first: bool,
    /// Draw one property from the grammar, and ask for a controller that says whether it holds
    #[arg(long, group = "from_grammar", conflicts_with_all = ["patterns", "unseen", "varied"])]
    monitors: bool,
    /// Add only guarantees that refute the controller so far, which gives larger circuits
    #[arg(long, conflicts_with_all = ["circuit_first", "monitors"])]
    refuting: bool,
    /// Use only the kinds of guarantee that the grammar otherwise leaves out, for validation
    #[arg(long, requires = "from_grammar")]
    held_out_kinds: bool,
    #[command(flatten)]
    exclude: ExcludeOption,
    /// The least share of circuits of size 4 or more [default: a third]
    #[arg(long, value_name = "SHARE")]
    large_share: Option<f64>,
    /// Keep records as they come, whatever their sizes and verdicts
    #[arg(long, conflicts_with = "large_share")]
    no_quota: bool,
    /// The least share of a kind of record: each-size, counter-strategies, wide or moore. Replaces --large-share
    #[arg(long, value_name = "KIND=SHARE", conflicts_with_all = ["large_share", "no_quota"])]
    quota: Vec<Quota>,
    /// Drop records with larger circuits
    #[arg(long, value_name = "SIZE", default_value_t = Generation::default().max_size)]
    max_size: usize,
    /// The teacher's time for one specification
    #[arg(long, value_name = "SECONDS", default_value_t = Symbolic::default().timeout.as_secs_f64())]
    teacher_timeout: f64,
    /// The teacher's work on shrinking, in about microseconds for each latch and gate
    #[arg(long, value_name = "WORK", default_value_t = Symbolic::default().shrink_work)]
    shrink_work: u64,
    /// The seed of all random choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Print the counts of records as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn execute(args: Args, cluster: Cluster) -> anyhow::Result<()> {
    let large_share =
        args.large_share.or(Generation::default().large_share).filter(|_| !args.no_quota && args.quota.is_empty());
    ensure!(large_share.is_none_or(|share| (0.0..=1.0).contains(&share)), "--large-share must be between 0 and 1");
    let (out, open) =
        args.output.checked(args.patterns.iter().chain(&args.unseen).chain(&args.exclude.exclude), cluster)?;
    let mut pool = args.patterns.as_deref().map_or_else(|| Ok(Pool::catalogue()), Pool::read)?;
    if let Some(file) = &args.unseen {
        pool = pool.unseen_in(&read_specs(file)?).context("--unseen leaves no guarantee")?;
        let (assumptions, guarantees) = pool.counts();
        if cluster.is_root() {
            eprintln!("{assumptions} assumptions and {guarantees} guarantees are left");
        }
    }
    let kinds = if args.held_out_kinds { Kinds::HeldOut } else { Kinds::Training };
    let style = match args {
        Args { circuit_first: true, .. } => Style::CircuitFirst(kinds),
        Args { monitors: true, .. } => Style::Monitors(kinds),
        Args { grammar: true, .. } => Style::Grammar(kinds),
        Args { varied: true, .. } => Style::Varied,
        _ => Style::Paper,
    };
    let excluded = args.exclude.fingerprints()?;
    let generation = Generation {
        count: args.count,
        seed: args.seed,
        style,
        is_refuting: args.refuting,
        large_share,
        quotas: args.quota,
        max_size: args.max_size,
        excluded,
        cluster,
    };
    let timeout = Duration::try_from_secs_f64(args.teacher_timeout)?;
    let teacher = Symbolic { timeout, shrink_work: args.shrink_work, ..Symbolic::default() };

    let bar = crate::progress(args.count as u64);
    let tally = generation.run(&pool, &teacher, &out, &open, |tally| bar.set_position(tally.labelled() as u64))?;
    bar.finish_and_clear();
    let Tally { realizable, unrealizable, large, open, .. } = tally;
    if cluster.is_root() && args.json {
        let counts =
            serde_json::json!({"realizable": realizable, "unrealizable": unrealizable, "large": large, "open": open});
        writeln!(std::io::stdout(), "{counts}")?;
    } else if cluster.is_root() {
        eprintln!(
            "{realizable} realizable and {unrealizable} unrealizable, {large} of size {LARGE} or more; {open} open"
        );
    }
    Ok(())
}
