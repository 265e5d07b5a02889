//! The `latchwork-sygus` program.

use std::fmt::Write as _;
use std::io::Write as _;
use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use clap::builder::{PossibleValuesParser, TypedValueParser};
use clap::{ArgAction, Args, Parser, Subcommand};
use latchwork_sygus::{
    Budget, Engine, Error, Generation, Guidance, Options, Outcome, Problem, Strategy, Training, Verdict, check,
    find_z3, solve,
};
use tracing::Level;

const SUCCESS: u8 = 0;
const REFUTED: u8 = 1;
const BAD_INPUT: u8 = 2;
const UNDECIDED: u8 = 3;

/// Syntax-guided synthesis.
#[derive(Parser)]
#[command(name = "latchwork-sygus", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// The z3 program [default: $LATCHWORK_Z3, the one that `just z3` installed, or the one on the PATH]
    #[arg(long, global = true, value_name = "PROGRAM")]
    z3: Option<PathBuf>,
    /// Seeds every random choice
    #[arg(long, global = true, default_value_t = 0)]
    seed: u64,
    /// Say which strategy answered; repeat for more detail
    #[arg(short, long, global = true, action = ArgAction::Count)]
    verbose: u8,
}

#[derive(Subcommand)]
enum Command {
    /// Print a solution (status 0), `infeasible` (1) or `fail` (3)
    Solve {
        /// A SyGuS-IF file of version 2.1, 2.0 or 1
        problem: PathBuf,
        /// All strategies that apply, or one alone
        #[arg(long, default_value = "auto", value_parser = engines())]
        engine: Engine,
        /// How many strategies run at once; with 1 they take turns
        #[arg(long, default_value_t = NonZeroUsize::MIN, value_name = "N")]
        threads: NonZeroUsize,
        /// Steer the tree search by a file that `train` wrote, instead of the shipped guidance
        #[arg(long, value_name = "FILE")]
        guidance: Option<PathBuf>,
        /// Run the tree search without learned guidance
        #[arg(long, conflicts_with = "guidance")]
        untrained: bool,
        /// The time to spend on making a solution smaller
        #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "0.05")]
        shrink: Duration,
        #[command(flatten)]
        limits: Limits,
    },
    /// Judge a solution: `HOLDS` (status 0), `VIOLATED` and why (1), or `UNKNOWN` (3)
    Check {
        /// A SyGuS-IF file
        problem: PathBuf,
        /// A file with a `define-fun` for each function
        answer: PathBuf,
        #[command(flatten)]
        limits: Limits,
    },
    /// Make SyGuS problems from SMT-LIB files, by anti-unification
    Generate {
        /// SMT-LIB files, and folders of them
        #[arg(required = true)]
        sources: Vec<PathBuf>,
        /// Gets the subfolders `train` and `test`
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// The most problems from one file
        #[arg(long, default_value = "24", value_name = "N")]
        per_source: NonZeroUsize,
        /// The most parameters of a function
        #[arg(long, default_value_t = 8, value_name = "N")]
        max_arity: usize,
        /// Take generalisations of every height in turn, instead of the tallest first
        #[arg(long)]
        mix_heights: bool,
        /// The time for one file
        #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "2")]
        timeout: Duration,
    },
    /// Learn guidance for the tree search; run it again to resume
    Train {
        /// SyGuS-IF files, and folders of them
        #[arg(required = true)]
        problems: Vec<PathBuf>,
        /// Problems that are measured but not learned from
        #[arg(long, value_name = "PATH")]
        held_out: Vec<PathBuf>,
        /// Gets guidance.json, the plots, and the record of each iteration
        #[arg(long, value_name = "DIR")]
        out: PathBuf,
        /// How often to search all problems and fit new models
        #[arg(long, default_value = "5", value_name = "N")]
        iterations: NonZeroUsize,
        /// The time for one search
        #[arg(long, value_name = "SECONDS", value_parser = seconds, default_value = "1")]
        timeout: Duration,
        /// How many of the latest iterations to learn from
        #[arg(long, default_value_t = 4, value_name = "N")]
        window: usize,
        /// The boosted trees in each model
        #[arg(long, default_value_t = 30, value_name = "N")]
        trees: usize,
        /// The depth of each tree
        #[arg(long, default_value_t = 6, value_name = "N")]
        depth: usize,
        /// How many searches run at once [default: one per core]
        #[arg(long, value_name = "N")]
        threads: Option<NonZeroUsize>,
    },
}

#[derive(Args)]
struct Limits {
    /// End by this time
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    timeout: Option<Duration>,
    /// The memory that the search's tables may fill
    #[arg(long, value_name = "MB", default_value_t = Budget::DEFAULT_MEMORY / 1_000_000)]
    memory: usize,
}

impl Limits {
    /// A little of the time is kept back for stopping Z3 and freeing memory.
    fn budget(&self) -> Budget {
        let time = self.timeout.map_or(Duration::MAX, |time| time - (time / 25).min(Duration::from_millis(300)));
        Budget::within(time).with_memory(self.memory.saturating_mul(1_000_000))
    }
}

fn seconds(text: &str) -> Result<Duration, String> {
    let parsed = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    parsed.ok_or_else(|| "expected a number of seconds that is not negative".into())
}

fn engines() -> impl TypedValueParser<Value = Engine> {
    let named = |name: String| Strategy::ALL.into_iter().find(|s| s.name() == name).map_or(Engine::Auto, Engine::Only);
    PossibleValuesParser::new(["auto"].into_iter().chain(Strategy::ALL.map(Strategy::name))).map(named)
}

/// What to print, and the exit status.
fn run(command: Command, mut options: Options) -> Result<(String, u8), Error> {
    match command {
        Command::Solve { problem, engine, threads, guidance, untrained, shrink, limits } => {
            let budget = limits.budget();
            if let Some(path) = guidance {
                options.guidance = Arc::new(Guidance::load(&path)?);
            } else if untrained {
                options.guidance = Arc::new(Guidance::untrained());
            }
            let options = Options { engine, threads, shrink_time: shrink, ..options };
            Ok(describe_outcome(solve(&Problem::load(&problem)?, &options, &budget)?))
        }
        Command::Check { problem, answer, limits } => {
            let budget = limits.budget();
            let problem = Problem::load(&problem)?;
            Ok(describe_verdict(check(&problem, &problem.load_solution(&answer)?, &options, &budget)?))
        }
        Command::Generate { sources, out, per_source, max_arity, mix_heights, timeout } => {
            let generation = Generation {
                sources,
                folder: out,
                per_source: per_source.get(),
                max_arity,
                mix_heights,
                time: timeout,
            };
            let [train, test] = generation.run(&options)?;
            Ok((format!("{train} problems for training, {test} for testing"), SUCCESS))
        }
        Command::Train { problems, held_out, out, iterations, timeout, window, trees, depth, threads } => {
            let threads = threads.or_else(|| std::thread::available_parallelism().ok()).unwrap_or(NonZeroUsize::MIN);
            let iterations = iterations.get();
            let training =
                Training { problems, held_out, folder: out, iterations, time: timeout, window, trees, depth, threads };
            let mut table = "iteration\ttraining\theld out".to_owned();
            let share = |times: &[Option<f64>]| format!("{}/{}", times.iter().flatten().count(), times.len());
            for (number, iteration) in training.run(&options)?.iter().enumerate() {
                _ = write!(table, "\n{number}\t{}\t{}", share(&iteration.training), share(&iteration.held_out));
            }
            Ok((table, SUCCESS))
        }
    }
}

fn describe_outcome(outcome: Outcome) -> (String, u8) {
    match outcome {
        Outcome::Solved(solution, strategy) => {
            tracing::info!("answered by {strategy}");
            (solution.to_string(), SUCCESS)
        }
        Outcome::Infeasible(strategy) => {
            tracing::info!("answered by {strategy}");
            ("infeasible".into(), REFUTED)
        }
        Outcome::Fail(reason) => {
            tracing::warn!("{reason}");
            ("fail".into(), UNDECIDED)
        }
    }
}

fn describe_verdict(verdict: Verdict) -> (String, u8) {
    match verdict {
        Verdict::Correct => ("HOLDS".into(), SUCCESS),
        Verdict::OffGrammar(name) => (
            format!("VIOLATED\nthe body of {name} is outside its grammar, or holds a quantifier or a free variable"),
            REFUTED,
        ),
        Verdict::Wrong(counterexample) => {
            let facts = counterexample.assignment.iter().chain(&counterexample.calls);
            let lines: String = facts.map(|(name, value)| format!("\n  {name} = {value}")).collect();
            (format!("VIOLATED\na constraint fails{lines}"), REFUTED)
        }
        Verdict::Unknown(reason) => {
            tracing::warn!("{reason}");
            ("UNKNOWN".into(), UNDECIDED)
        }
    }
}

fn main() -> ExitCode {
    let Cli { command, z3, seed, verbose } = Cli::parse();
    let shows_progress = matches!(command, Command::Generate { .. } | Command::Train { .. });
    let levels = [Level::WARN, Level::INFO, Level::DEBUG, Level::TRACE];
    let level = levels[(usize::from(verbose) + usize::from(shows_progress)).min(3)];
    let logs = tracing_subscriber::fmt().with_writer(std::io::stderr).with_max_level(level);
    logs.without_time().with_target(false).with_level(false).init();
    let options = Options { z3: z3.unwrap_or_else(find_z3), seed, ..Options::default() };
    let printed = run(command, options).map_err(|error| error.to_string()).and_then(|(text, status)| {
        match writeln!(std::io::stdout(), "{text}") {
            Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => Err(error.to_string()),
            _ => Ok(status),
        }
    });
    ExitCode::from(printed.unwrap_or_else(|message| {
        eprintln!("error: {message}");
        BAD_INPUT
    }))
}
