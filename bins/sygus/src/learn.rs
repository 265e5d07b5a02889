//! `generate` and `train`, which the ranks of an MPI job share.

use std::num::NonZeroUsize;

use latchwork_sygus::{Cluster, Effort, Error, Generation, Options, Training};

use crate::args::{Generate, Train};
use crate::report::Report;

pub fn generate(args: Generate, options: Options, cluster: Cluster) -> Result<Report, Error> {
    let generation = Generation {
        sources: args.sources,
        folder: args.out,
        per_source: args.per_source.get(),
        max_arity: args.max_arity,
        mix_heights: args.mix_heights,
        time: (!args.reproducible).then_some(args.timeout),
    };
    let [train, test] = generation.run(&with_threads(options, args.threads), cluster)?;
    Ok(Report::success(format!("{train} problems for training, {test} for testing")))
}

pub fn train(args: Train, options: Options, cluster: Cluster) -> Result<Report, Error> {
    let training = Training {
        problems: args.problems,
        held_out: args.held_out,
        folder: args.out,
        iterations: args.iterations.get(),
        effort: args.rollouts.map_or(Effort::Time(args.timeout), Effort::Rollouts),
        window: args.window,
        trees: args.trees,
        depth: args.depth,
    };
    let share = |costs: &[Option<f64>]| format!("{}/{}", costs.iter().flatten().count(), costs.len());
    let mut table = "iteration\ttraining\theld out".to_owned();
    for (number, iteration) in training.run(&with_threads(options, args.threads), cluster)?.iter().enumerate() {
        table += &format!("\n{number}\t{}\t{}", share(&iteration.training), share(&iteration.held_out));
    }
    Ok(Report::success(table))
}

fn with_threads(options: Options, threads: Option<NonZeroUsize>) -> Options {
    let threads = threads.or_else(|| std::thread::available_parallelism().ok());
    Options { threads: threads.unwrap_or(NonZeroUsize::MIN), ..options }
}
