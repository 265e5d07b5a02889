//! One search on one problem, and the examples that it yields.

use std::time::{Duration, Instant};

use latchwork_budget::{Budget, Limit};
use rand::SeedableRng;
use rand::seq::IndexedRandom;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};

use super::boost::LabelledState;
use crate::learn::features::{self, ALL_BUCKETS, FeatureExtractor, LEVELS, Sparse};
use crate::oracle::Oracle;
use crate::spec::Spec;
use crate::strategy::fit::Fitter;
use crate::strategy::tree_search::partial::{Id, PartialTerms, TermState};
use crate::strategy::tree_search::rules::{Action, Actions};
use crate::strategy::tree_search::{SearchLog, search};
use crate::strategy::{Conclusion, Context};
use crate::z3::Z3;
use crate::{Error, Options, Problem, Term, Undecided};

/// The value of a state is this to the power of its distance from the solution.
const DISCOUNT: f32 = 0.9;
/// The steps in the longest derivation that is learned from.
const MAX_STEPS: usize = 150;
/// The terms that are tried while a known solution is rewritten into the grammar of the search.
const FITTING_FUEL: usize = 5000;
/// A solution is replayed with each of these nanoseconds for the small terms. With few of those, even an easy problem
/// shows how a term is put together from parts.
const LOOKAHEAD_WORK: [u64; 2] = [1, 4_000_000];
/// At each step of a solution, so many other actions give examples of the value 0.
const NEGATIVE_SAMPLES: usize = 2;

/// What one search may spend in training.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Effort {
    /// This much time. The results vary with the machine and its load.
    Time(Duration),
    /// This much work, as [`Budget`] counts it. The results depend on the speed of Z3, but hardly on the load.
    Work(u64),
    /// This many rollouts, rounded up to a multiple of 128, and a fixed count of Z3's steps for each question. Every run
    /// gives the same results.
    Rollouts(u64),
}

/// What a problem is used for.
#[derive(Clone, Copy)]
pub(super) enum Role<'a> {
    Training { known: Option<&'a [Term]> },
    HeldOut,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Episode {
    /// The seconds, the work or the rollouts to a solution.
    pub cost: Option<f64>,
    /// The steps in the derivation that the examples come from, if that is a solution.
    pub length: Option<usize>,
    pub spec: Sparse,
    pub values: Vec<LabelledState>,
    pub policies: Vec<LabelledState>,
}

impl Episode {
    /// Searches `problem`. Unless it is held out, this also collects examples: from the search's own solution, or else
    /// from the known one.
    pub fn play(problem: &Problem, options: &Options, effort: Effort, role: Role) -> Result<Self, Error> {
        let (budget, rollouts, mut z3) = match effort {
            Effort::Time(time) => (Budget::within(time), u64::MAX, Z3::new(&options.z3)),
            Effort::Work(work) => (Budget::default().with_work(work), u64::MAX, Z3::new(&options.z3)),
            Effort::Rollouts(rollouts) => (Budget::default(), rollouts, Z3::counting(&options.z3)),
        };
        let (budget, start) = (&budget, Instant::now());
        let spec = match Spec::prepare(problem, z3.take(), budget) {
            Ok(spec) => spec,
            Err(reason) => return reason.unless_fatal().map(|_| Self::default()),
        };
        let oracle = &mut Oracle::new(&spec, z3, options.seed);
        let (rules, mut log) = (Actions::new(spec.search_grammars(problem)), SearchLog::default());
        let mut context = Context { problem, spec: &spec, options, budget, oracle };
        let solved = match search(&mut context, &rules, rollouts, &mut log) {
            Ok(conclusion) => matches!(conclusion, Conclusion::Candidate(_)),
            Err(reason) => reason.unless_fatal().map(|_| false)?,
        };
        let cost = match effort {
            Effort::Time(_) => start.elapsed().as_secs_f64(),
            Effort::Work(_) => budget.spent() as f64,
            Effort::Rollouts(_) => log.rollouts as f64,
        };
        let mut episode = Self { cost: solved.then_some(cost), ..Self::default() };
        let Role::Training { known } = role else { return Ok(episode) };

        // Fixed amounts of fuel and work bound what follows.
        let unlimited = Budget::default();
        let context = &mut Context { budget: &unlimited, ..context };
        let taught = known.filter(|_| !solved).and_then(|bodies| derivation_of(context, &rules, bodies));
        episode.length = taught.as_ref().or(solved.then_some(&log.path)).map(Vec::len);
        episode.spec = features::of_spec(problem, &spec, &rules.grammars);
        // What was collected before a limit on memory is still of use.
        _ = episode.collect(context, &rules, &taught.unwrap_or(log.path));
        Ok(episode)
    }

    /// Whether the features, which may come from a file, are in range.
    pub fn is_well_formed(&self) -> bool {
        let examples = || self.values.iter().chain(&self.policies);
        let own = examples().flat_map(|example| &example.rows).flat_map(|row| &row.features);
        let mut features = examples().flat_map(|example| &example.state).chain(own).chain(&self.spec);
        features.all(|&(bucket, level)| usize::from(bucket) < ALL_BUCKETS && usize::from(level) < LEVELS)
    }

    fn collect(&mut self, context: &mut Context, rules: &Actions, path: &[Action]) -> Result<(), Undecided> {
        let mut extractor = FeatureExtractor::new(context, rules)?;
        let mut rng = ChaCha8Rng::seed_from_u64(context.options.seed);
        for work in LOOKAHEAD_WORK {
            let terms = &mut PartialTerms::new(context, rules);
            let growing = extractor.start_round(terms, work)?;
            let steps = self.replay(terms, &mut extractor, path.to_vec())?;
            let Some(_) = self.length else { return Ok(()) };
            for (id, taken) in steps {
                let others = rules.symbols[terms.get(id).symbol].actions.clone().filter(|&action| action != taken);
                for &action in others.collect::<Vec<_>>().sample(&mut rng, NEGATIVE_SAMPLES) {
                    if let TermState::Open(child) = terms.play(id, action) {
                        self.values.push(LabelledState::event(extractor.state(terms, child)?, 0.0));
                    }
                }
            }
            if !growing {
                break;
            }
        }
        Ok(())
    }

    /// Collects the examples along `path`, and returns their steps. A subterm of the solution is replaced by a
    /// suggestion that does as well, since the policy would otherwise learn to distrust good suggestions.
    fn replay(
        &mut self,
        terms: &mut PartialTerms,
        extractor: &mut FeatureExtractor,
        mut path: Vec<Action>,
    ) -> Result<Vec<(Id, Action)>, Limit> {
        let (rules, mut state) = (terms.rules, terms.root());
        let (mut states, mut steps, mut replaced_until) = (Vec::new(), Vec::new(), 0);
        while let (TermState::Open(id), at) = (state, states.len())
            && at < path.len()
        {
            let (features, symbol) = (extractor.state(terms, id)?, terms.get(id).symbol);
            if self.length.is_some() && at >= replaced_until {
                let end = at + subterm_length(rules, &path[at..]);
                if let Some(suggestion) = extractor.suggestion_for(terms, symbol, &path[at..end]) {
                    replaced_until = at + suggestion.len();
                    path.splice(at..end, suggestion.iter().copied());
                }
            }
            // Steps within a suggestion that is known to fit are many, and all teach the same.
            if self.length.is_some() && (!extractor.is_following() || at % 3 == 0) {
                let options = rules.symbols[symbol].actions.clone().map(|action| {
                    let mut own = Sparse::new();
                    extractor.action(action, &mut own);
                    (own, f32::from(action == path[at]))
                });
                let example = LabelledState::choice(features.clone(), options);
                self.policies.extend((example.rows.len() > 1).then_some(example));
                steps.push((id, path[at]));
            }
            states.push(features);
            state = terms.play(id, path[at]);
        }
        let value = |at: usize| self.length.map_or(0.0, |_| DISCOUNT.powi((path.len() - at) as i32));
        self.values
            .extend(states.into_iter().enumerate().map(|(at, features)| LabelledState::event(features, value(at))));
        Ok(steps)
    }
}

/// The steps of the subterm with which `path` starts.
fn subterm_length(rules: &Actions, path: &[Action]) -> usize {
    let mut open = 1;
    let closes = |&action: &Action| {
        open = open - 1 + rules.holes(action).len();
        open == 0
    };
    path.iter().position(closes).map_or(path.len(), |last| last + 1)
}

/// A short derivation of terms that are equivalent to `bodies`.
fn derivation_of(context: &Context, rules: &Actions, bodies: &[Term]) -> Option<Vec<Action>> {
    let mut path = Vec::new();
    for (function, body) in context.problem.functions.iter().zip(bodies) {
        let derive = |term: &Term| {
            let start = rules.starts[function.index];
            (term.size() as usize <= 2 * MAX_STEPS).then(|| rules.derivation(start, term))?
        };
        let mut fitter = Fitter::new(&rules.grammars[function.index], function, FITTING_FUEL, context.budget);
        path.extend(derive(body).or_else(|| derive(&fitter.fit_term(0, body).ok()??))?);
    }
    (path.len() <= MAX_STEPS).then_some(path)
}
