//! The loop of search, collect, train, repeat.

use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use rayon::prelude::*;
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::boost::{Forest, Row};
use super::episode::Episode;
use super::features::Sparse;
use super::guidance::{Guidance, Models};
use crate::{Error, Options, Problem, files};

/// The deepest boosted tree whose nodes can be addressed.
const MAX_DEPTH: usize = 14;

/// A training run. Everything is kept in `folder`, and a run that was interrupted goes on from its last iteration.
#[derive(Clone, Debug)]
pub struct Training {
    /// The files and folders of the problems to learn from.
    pub problems: Vec<PathBuf>,
    /// Those of problems that are only measured.
    pub held_out: Vec<PathBuf>,
    /// Where `guidance.json`, the plots and the record of each iteration go.
    pub folder: PathBuf,
    /// How often all problems are searched. The first search is untrained, and a model is fitted after each.
    pub iterations: usize,
    /// The time for one search.
    pub time: Duration,
    /// How many of the latest iterations a model learns from.
    pub window: usize,
    /// The boosted trees in each model.
    pub trees: usize,
    /// Their depth, at most 14.
    pub depth: usize,
    /// How many searches run at once.
    pub threads: NonZeroUsize,
}

/// How one iteration went.
#[derive(Clone, Debug, PartialEq)]
pub struct Iteration {
    /// For each training problem, the seconds to a solution.
    pub training: Vec<Option<f64>>,
    /// The same for the held-out problems.
    pub held_out: Vec<Option<f64>>,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The names of the files, to tell whether a folder belongs to this run.
    names: Vec<String>,
    episodes: Vec<Episode>,
}

pub(super) fn read_json<T: DeserializeOwned>(path: &Path) -> Result<T, Error> {
    serde_json::from_str(&files::read(path)?).map_err(|cause| Error::file(path, cause))
}

fn write_json(path: &Path, value: &impl Serialize) -> Result<(), Error> {
    files::write(path, &serde_json::to_string(value).map_err(|cause| Error::file(path, cause))?)
}

impl Training {
    /// Trains, and tells how each iteration went. `options` gives the seed and Z3.
    pub fn run(&self, options: &Options) -> Result<Vec<Iteration>, Error> {
        let mut paths = files::find(&self.problems, "sl")?;
        let trained_on = paths.len();
        if trained_on == 0 || self.window == 0 || self.depth > MAX_DEPTH {
            return Err(Error::IllFormed(format!(
                "training needs problems, a window, and a depth of at most {MAX_DEPTH}"
            )));
        }
        paths.extend(files::find(&self.held_out, "sl")?);
        let problems = paths.iter().map(|path| Problem::load(path)).collect::<Result<Vec<_>, _>>()?;
        let names: Vec<String> =
            paths.iter().filter_map(|path| Some(path.file_name()?.to_string_lossy().into())).collect();
        let workers = rayon::ThreadPoolBuilder::new().num_threads(self.threads.get()).stack_size(crate::STACK).build();
        let workers = workers.map_err(|cause| Error::IllFormed(cause.to_string()))?;

        let mut options = Options { guidance: Arc::new(Guidance::untrained()), ..options.clone() };
        let (mut history, mut recent) = (Vec::new(), Vec::new());
        for iteration in 0..self.iterations {
            let [searched, fitted] =
                ["searches", "guidance"].map(|name| self.folder.join(format!("{name}-{iteration}.json")));
            if !searched.exists() {
                let play = |problem| Episode::play(problem, &options, self.time);
                let episodes = workers.install(|| problems.par_iter().map(play).collect::<Result<_, _>>())?;
                write_json(&searched, &Record { names: names.clone(), episodes })?;
            }
            let Record { names: recorded, mut episodes } = read_json(&searched)?;
            if recorded != names || episodes.len() != names.len() || !episodes.iter().all(Episode::is_well_formed) {
                return Err(Error::file(&searched, "this comes from a run on other problems; choose another folder"));
            }
            let times = |episodes: &[Episode]| episodes.iter().map(|episode| episode.seconds).collect::<Vec<_>>();
            let result = Iteration { held_out: times(&episodes.split_off(trained_on)), training: times(&episodes) };
            let [training, held_out] = [&result.training, &result.held_out].map(|times| times.iter().flatten().count());
            tracing::info!("iteration {iteration}: solved {training} training and {held_out} held-out problems");
            history.push(result);
            recent.push(episodes);
            recent.drain(..recent.len().saturating_sub(self.window));
            if !fitted.exists() {
                write_json(&fitted, &workers.install(|| self.fit(&recent)))?;
            }
            options.guidance = Arc::new(Guidance::load(&fitted)?);
            options.seed = options.seed.wrapping_add(1);
            write_json(&self.folder.join("guidance.json"), &*options.guidance)?;
            super::plot::draw(&self.folder, &history, self.time.as_secs_f64())?;
        }
        Ok(history)
    }

    /// Learns from one episode per problem: that with the shortest solution, or else the latest.
    fn fit(&self, recent: &[Vec<Episode>]) -> Guidance {
        let best = |problem: usize| {
            let episodes = recent.iter().rev().map(|episodes| &episodes[problem]);
            episodes.min_by_key(|episode| episode.seconds.map_or(usize::MAX, |_| episode.length))
        };
        let episodes: Vec<_> = (0..recent[0].len()).filter_map(best).collect();
        let forest = |examples: fn(&Episode) -> &Vec<(Sparse, f32)>| {
            let rows = episodes.iter().flat_map(|&episode| {
                examples(episode)
                    .iter()
                    .map(|(features, target)| Row { features: [&episode.spec, features], target: *target })
            });
            Forest::fit(&rows.collect::<Vec<_>>(), self.trees, self.depth)
        };
        let (policy, value) = rayon::join(|| forest(|episode| &episode.policies), || forest(|episode| &episode.values));
        Guidance { models: Some(Models { policy, value }) }
    }
}
