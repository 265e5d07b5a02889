//! The policy and the value of one tree search.

use std::hash::BuildHasher;

use latchwork_budget::Limit;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::features::{self, ALL_BUCKETS, FeatureExtractor, Format1Extractor, Sparse};
use super::forest::{Forest, logistic};
use crate::Undecided;
use crate::strategy::Context;
use crate::strategy::tree_search::partial::{Id, PartialTerms};
use crate::strategy::tree_search::rules::Actions;

/// Before any learning, each hole lowers the value of a state by this factor.
const HOLE_DISCOUNT: f32 = 0.95;
/// The predictions that are remembered.
const CACHE_SIZE: usize = 1 << 17;
/// No action's probability is lower, so that the search can recover from a confident mistake.
const MIN_PROBABILITY: f32 = 1e-4;
/// The nanoseconds that the small terms of a round get at least and at most.
const MIN_LOOKAHEAD_WORK: u64 = 300_000;
const MAX_LOOKAHEAD_WORK: u64 = 40_000_000;
/// The small terms of a round get the work of all earlier rounds divided by this.
const LOOKAHEAD_DIVISOR: u64 = 8;
/// While there are more small terms to be had, a round ends after this many times the work that its own took.
const ROUND_FACTOR: u64 = 24;

enum Features<'a> {
    Format1(Format1Extractor<'a>),
    Current(Box<FeatureExtractor<'a>>),
}

/// A model that is specialised to one spec. Many states have the same features, so its scores are remembered.
struct Predictor {
    forest: Forest,
    /// All zero between predictions.
    levels: Vec<u8>,
    scores: FxHashMap<u64, f32>,
}

impl Predictor {
    fn new(forest: &Forest, spec: &Sparse) -> Self {
        Self { forest: forest.specialised(spec), levels: vec![0; ALL_BUCKETS], scores: FxHashMap::default() }
    }

    /// `key` is a hash of `state`. Adds the nanoseconds that this takes to `work`.
    fn score(&mut self, key: u64, state: &Sparse, action: &Sparse, work: &mut u64) -> f32 {
        if self.scores.len() > CACHE_SIZE {
            self.scores.clear();
        }
        *work += 60;
        let key = action
            .iter()
            .fold(key, |key, &(bucket, level)| features::mix(key, u64::from(bucket) << 8 | u64::from(level)));
        *self.scores.entry(key).or_insert_with(|| {
            *work += 15 * self.forest.trees.len() as u64;
            state.iter().chain(action).for_each(|&(bucket, level)| self.levels[usize::from(bucket)] = level);
            let score = self.forest.score(&self.levels);
            state.iter().chain(action).for_each(|&(bucket, _)| self.levels[usize::from(bucket)] = 0);
            score
        })
    }
}

struct Trained<'a> {
    features: Features<'a>,
    policy: Predictor,
    value: Predictor,
}

impl Trained<'_> {
    fn features(&mut self, terms: &mut PartialTerms, id: Id) -> Result<(u64, Sparse), Limit> {
        terms.spend(400)?;
        let state = match &mut self.features {
            Features::Format1(extractor) => extractor.state(terms, id),
            Features::Current(extractor) => extractor.state(terms, id)?,
        };
        Ok((FxBuildHasher.hash_one(&state), state))
    }
}

/// Gives the priors and the values of one search. It holds `None` for the untrained search.
pub(crate) struct Estimator<'a>(Option<Trained<'a>>);

impl<'a> Estimator<'a> {
    pub fn new(context: &Context, rules: &'a Actions) -> Result<Self, Undecided> {
        let stored = context.options.guidance.stored();
        let Some(models) = &stored.models else { return Ok(Self(None)) };
        let features = match stored.format {
            1 => Features::Format1(Format1Extractor::new(rules)),
            _ => Features::Current(FeatureExtractor::new(context, rules)?.into()),
        };
        let spec = features::of_spec(context.problem, context.spec, &rules.grammars);
        let [policy, value] = [&models.policy, &models.value].map(|forest| Predictor::new(forest, &spec));
        Ok(Self(Some(Trained { features, policy, value })))
    }

    /// Prepares for new partial terms, after `work` nanoseconds of earlier rounds. Tells how much work this round should
    /// get before the next one starts with more small terms.
    pub fn start_round(&mut self, terms: &mut PartialTerms, work: u64) -> Result<u64, Limit> {
        let Some(Trained { features: Features::Current(extractor), .. }) = &mut self.0 else { return Ok(u64::MAX) };
        let own = (work / LOOKAHEAD_DIVISOR).clamp(MIN_LOOKAHEAD_WORK, MAX_LOOKAHEAD_WORK);
        let growing = extractor.start_round(terms, own)?;
        Ok(if growing && own < MAX_LOOKAHEAD_WORK { ROUND_FACTOR * own } else { u64::MAX })
    }

    pub fn value(&mut self, terms: &mut PartialTerms, id: Id) -> Result<f32, Limit> {
        let Some(trained) = &mut self.0 else { return Ok(HOLE_DISCOUNT.powi(terms.get(id).holes.into())) };
        let (key, state) = trained.features(terms, id)?;
        Ok(logistic(trained.value.score(key, &state, &Sparse::new(), &mut terms.work)))
    }

    /// Overwrites `priors`, which holds a 1 for each action of the state.
    pub fn policy(&mut self, terms: &mut PartialTerms, id: Id, priors: &mut [f32]) -> Result<(), Limit> {
        terms.work += 15 * priors.len() as u64;
        let Some(trained) = &mut self.0 else { return Ok(()) };
        let (key, state) = trained.features(terms, id)?;
        let mut own = Sparse::with_capacity(20);
        for (action, prior) in terms.rules.symbols[terms.get(id).symbol].actions.clone().zip(&mut *priors) {
            own.clear();
            match &trained.features {
                Features::Format1(extractor) => extractor.action(action, &mut own),
                Features::Current(extractor) => extractor.action(action, &mut own),
            }
            let score = trained.policy.score(key, &state, &own, &mut terms.work);
            *prior = match trained.features {
                Features::Format1(_) => logistic(score).max(MIN_PROBABILITY),
                Features::Current(_) => score.clamp(-40.0, 40.0).exp(),
            };
        }
        // Under the UCT rule, visits grow with the square of the prior.
        let total: f32 = priors.iter().sum();
        priors.iter_mut().for_each(|prior| *prior = (*prior / total).max(MIN_PROBABILITY).sqrt());
        Ok(())
    }
}
