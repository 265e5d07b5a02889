//! Searches for candidates during training, which may consult the checker.

use latchwork_budget::Budget;
use latchwork_propose::{Model, Prompt, Proposal, beam_search, sample, tree_search};
use latchwork_solve::{Engine, Error as Failure, Part, repair};
use rayon::prelude::*;
use serde::{Deserialize, Serialize};

use crate::{CachedChecker, Error};

/// A tree search gets about the decoding of a beam of its width.
const ROLLOUTS_PER_WIDTH: u64 = 24;

/// Makes an engine for the model as it stands at one step of a run.
pub type EngineFor = dyn for<'m> Fn(&'m Model) -> Box<dyn Engine + 'm> + Sync;

/// The smallest circuit that `work` has had proved for the checker's specification, in the time for one check.
pub(crate) fn best_of(
    checker: &CachedChecker,
    seed: u64,
    work: impl FnOnce(&Part) -> Result<(), Failure>,
) -> Result<Option<Proposal>, Error> {
    let part = Part::new(checker.prepared(), seed, &checker.budget());
    match work(&part) {
        Ok(()) | Err(Failure::Limit(_) | Failure::NoAnswer(_)) => {
            Ok(part.best().map(|best| (best.player, best.circuit.clone().without_labels())))
        }
        Err(error) => Err(error.into()),
    }
}

/// A way to search the circuit grammar.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// Beam search, which at a width of 1 is greedy decoding.
    Beam,
    /// As many samples as the width.
    Sampling,
    /// Tree search with the checker as reward, up to the first proved circuit.
    Tree,
}

/// A search with a model, which decodes many prompts in one batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Searcher {
    /// The search.
    pub method: Method,
    /// Its width; 0 proposes nothing.
    pub width: usize,
    /// The work, in about microseconds, for repairing near misses where no candidate is proved.
    pub repair: u64,
}

impl Searcher {
    /// Candidates for each prompt, best first. `checkers` has the checker for each, and `seed` plus a prompt's place is
    /// the seed for that prompt.
    pub fn propose(
        &self,
        model: &Model,
        prompts: &[Prompt],
        checkers: &mut [CachedChecker],
        seed: u64,
    ) -> Result<Vec<Vec<Proposal>>, Error> {
        let (budget, seed) = (Budget::default(), |place: usize| seed.wrapping_add(place as u64));
        let mut all = match self.method {
            _ if self.width == 0 => vec![Vec::new(); prompts.len()],
            Method::Beam => beam_search(model, prompts, self.width, &budget)?,
            Method::Sampling => sample(model, prompts, self.width, seed, &budget)?,
            Method::Tree => {
                let rollouts = ROLLOUTS_PER_WIDTH * self.width as u64;
                let search = |(prompt, checker): (&Prompt, &mut CachedChecker)| {
                    let mut tried = Vec::new();
                    tree_search(model, prompt, rollouts, &budget, |proposal| {
                        tried.push(proposal.clone());
                        checker.proves(proposal)
                    })?;
                    Ok(tried)
                };
                prompts.iter().zip(&mut *checkers).map(search).collect::<Result<_, Error>>()?
            }
        };
        (&mut all, checkers).into_par_iter().enumerate().try_for_each(|(place, (candidates, checker))| {
            if self.repair > 0 && checker.first_proved(candidates.iter().cloned())?.is_none() {
                let repaired = best_of(checker, seed(place), |part| repair(part, candidates, self.repair))?;
                candidates.extend(repaired);
            }
            Ok::<_, Error>(())
        })?;
        Ok(all)
    }
}
