//! `synth` and `minimize`.

use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail};
use latchwork::{
    AnyEngine, Budget, Error, Game, Growth, Lazy, ModelEngine, Options, Player, Rules, Search, Synthesizer,
};
use latchwork_supervise::StatusLine;

use crate::Status;
use crate::destination::Destination;
use crate::input::{Source, SpecAndCircuit};
use crate::limits::{Limits, seconds};
use crate::output::Answer;

/// The default time of `minimize`, whose only purpose is shrinking.
const MINIMIZE_TIME: Duration = Duration::from_secs(5);

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum EngineName {
    /// All of them; the smallest correct circuit wins
    Auto,
    /// The SAT search for a smallest circuit
    Search,
    /// A trained model, with repair of its near misses
    Model,
    /// The game solver, which is complete
    Game,
    /// Gates, latches and timers for the outputs that the specification defines
    Rules,
    /// One cell for all clients, found on small cases
    Growth,
    /// The game solver on simpler guarantees, which it refines as needed
    Lazy,
}

#[derive(clap::Args)]
struct Common {
    /// Accept a controller that wins by making the assumptions fail, as SYNTCOMP does
    #[arg(long)]
    allow_vacuous: bool,
    /// The seed of all random choices
    #[arg(long, default_value_t = 0)]
    seed: u64,
    #[command(flatten)]
    limits: Limits,
    #[command(flatten)]
    destination: Destination,
}

impl Common {
    /// Runs `command` within the limits, after testing that its files can be written and are none of `inputs`.
    fn execute(
        &self,
        inputs: &[&Path],
        with_verdict: bool,
        command: impl FnOnce(Options, &Budget) -> Result<Status>,
    ) -> Result<Status> {
        self.destination.check(inputs)?;
        let destination = self.destination.clone();
        let (budget, progress) = self.limits.supervise("reading", move |answer, limit, best| match best {
            Some(solution) => destination.write(answer, &solution, with_verdict),
            None => unknown(&destination, answer, limit.into()),
        })?;
        let (threads, seed, allow_vacuous) = (self.limits.threads(), self.seed, self.allow_vacuous);
        let options = Options { threads, seed, allow_vacuous, progress: Some(progress), ..Options::default() };
        command(options, &budget).inspect_err(|_| {
            StatusLine::close();
            self.destination.note_unchanged(None);
        })
    }
}

fn unknown(destination: &Destination, answer: &mut Answer, reason: Error) -> Result<Status> {
    if let Error::Verify(_) | Error::Spec(_) = reason {
        return Err(reason.into());
    }
    destination.note_unchanged(None);
    Ok(destination.style.unknown(answer, &reason)?)
}

#[derive(clap::Args)]
pub struct Synth {
    #[command(flatten)]
    source: Source,
    /// The engines to use
    #[arg(long, value_name = "NAME,NAME", value_delimiter = ',', default_value = "auto")]
    engine: Vec<EngineName>,
    /// Use the model that latchwork-train has stored here, in place of the shipped one
    #[arg(long, value_name = "DIR")]
    model: Option<PathBuf>,
    /// Print the verdict alone
    #[arg(long, conflicts_with_all = ["output", "counter_strategy_output", "format", "shrink"])]
    realizability: bool,
    /// Do not wait for the checker to prove the game engine's circuit
    #[arg(long)]
    no_verify: bool,
    /// The work for shrinking, as time on an idle core [default: 12 ms for each latch and gate, at most 1.5 s]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    shrink: Option<Duration>,
    #[command(flatten)]
    common: Common,
}

impl Synth {
    fn uses(&self, name: EngineName) -> bool {
        self.engine.contains(&name) || self.engine.contains(&EngineName::Auto)
    }

    fn model(&self) -> Result<ModelEngine> {
        match &self.model {
            None => Ok(ModelEngine::shipped()),
            Some(_) if !self.uses(EngineName::Model) => bail!("--model needs `model` among the engines"),
            #[cfg(feature = "model")]
            Some(path) => Ok(ModelEngine::new(latchwork::propose::open_model(path)?)),
            #[cfg(not(feature = "model"))]
            Some(_) => bail!("--model needs a build with the feature `model`"),
        }
    }

    fn synthesizer(&self, options: Options) -> Result<Synthesizer> {
        let all: [(EngineName, AnyEngine); 6] = [
            (EngineName::Rules, Rules.into()),
            (EngineName::Search, Search.into()),
            (EngineName::Model, self.model()?.into()),
            (EngineName::Game, Game.into()),
            (EngineName::Growth, Growth.into()),
            (EngineName::Lazy, Lazy.into()),
        ];
        let (names, engines): (Vec<_>, Vec<_>) = all.into_iter().filter(|(name, _)| self.uses(*name)).unzip();
        // Alone, the search goes on until its circuit is the smallest, and the model shows what it has written.
        let is_unshrunk = names == [EngineName::Search] || names == [EngineName::Model] && self.shrink.is_none();
        let shrink = self.shrink.filter(|_| !is_unshrunk);
        let options = Options { verify: !self.no_verify, shrink, ..options };
        let synthesizer = Synthesizer::new().with_engines(engines).with_options(options);
        Ok(if is_unshrunk { synthesizer.without_shrinking() } else { synthesizer })
    }

    pub fn execute(self) -> Result<Status> {
        let destination = &self.common.destination;
        let model_files = self.model.iter().flat_map(|path| [path.clone(), path.join("model.safetensors")]);
        let model_files = Vec::from_iter(model_files);
        let inputs = Vec::from_iter(self.source.paths().into_iter().chain(model_files.iter().map(PathBuf::as_path)));
        self.common.execute(&inputs, true, |options, budget| {
            let (spec, synthesizer) = (self.source.read()?, self.synthesizer(options)?);
            let outcome = if self.realizability {
                synthesizer.winner(&spec, budget).map(|winner| (winner, None))
            } else {
                synthesizer.synthesize(&spec, budget).map(|solution| (solution.player, Some(solution)))
            };
            let is_unrealizable = matches!(outcome, Ok((Player::Environment, _)));
            let status = Answer::give(|answer| match outcome {
                Ok((_, Some(solution))) => destination.write(answer, &solution, true),
                Ok((winner, None)) => Ok(destination.style.winner(answer, winner, serde_json::json!({}))?),
                Err(reason) => unknown(destination, answer, reason),
            })?;
            if is_unrealizable && !destination.style.json {
                eprintln!(
                    "note: `latchwork explain` shows which guarantees conflict, and which assumptions would help"
                );
            }
            Ok(status)
        })
    }
}

#[derive(clap::Args)]
pub struct Minimize {
    #[command(flatten)]
    given: SpecAndCircuit,
    /// The work for shrinking, as time on an idle core [default: all of --timeout, or else 5]
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    shrink: Option<Duration>,
    #[command(flatten)]
    common: Common,
}

impl Minimize {
    pub fn execute(self) -> Result<Status> {
        let (path, destination) = (self.given.circuit_path()?, &self.common.destination);
        // The circuit is not among the inputs, so that it can be replaced by its smaller version.
        self.common.execute(self.given.spec_path()?.as_slice(), false, |options, budget| {
            let (spec, player, circuit) = self.given.read()?;
            destination.expect(player)?;
            let shrink = self.shrink.or(budget.remaining().map(|_| Duration::MAX)).or(Some(MINIMIZE_TIME));
            let outcome = latchwork::minimize(&spec, player, &circuit, &Options { shrink, ..options }, budget);
            Answer::give(|answer| match outcome {
                Ok(solution) => {
                    let proof = if solution.smallest { ", proved smallest" } else { "" };
                    eprintln!("size {} to {}{proof}", circuit.size(), solution.circuit.size());
                    destination.write(answer, &solution, false)
                }
                Err(error @ Error::Refuted) => Err(anyhow!("{}: {error}; `latchwork check` shows why", path.display())),
                Err(Error::Verify(error)) => Err(error).with_context(|| path.display().to_string()),
                Err(reason) => unknown(destination, answer, reason),
            })
        })
    }
}
