//! Monte-Carlo tree search over the grammar tree, inside a counterexample-guided loop.
//!
//! A state is a partial term, and an action expands its leftmost hole. A complete term runs on the known points, and
//! reaches Z3 only if it survives them. The search goes in rounds: each new point starts a new tree.
//!
//! Source: Parsert and Polgreen, "Reinforcement Learning and Data-Generation for Syntax-Guided Synthesis", 2024.

pub(crate) mod partial;
pub(crate) mod rules;

use std::cell::RefCell;

use latchwork_budget::Limit;
use latchwork_mcts::{Estimate, Guide, Outcome, Search, Settings, Status, Tree};

use self::partial::{PartialTerms, TermState};
use self::rules::{Action, Actions};
use super::{Conclusion, Context};
use crate::learn::Estimator;
use crate::{Sort, Undecided};

/// The rollouts between two checks of the limits.
const ROLLOUTS_PER_POLL: u64 = 128;
/// The nanoseconds that a rollout takes, apart from evaluation and guidance.
const ROLLOUT_WORK: u64 = 500;
/// The nanoseconds that a round counts for besides its own work, since it usually ends with a question to Z3.
const ROUND_WORK: u64 = 300_000;

/// Why a round ends before its tree is exhausted.
enum Interruption {
    /// The oracle has a new point, so the values of all partial terms are out of date.
    Restart,
    Undecided(Undecided),
}

impl<T: Into<Undecided>> From<T> for Interruption {
    fn from(reason: T) -> Self {
        Self::Undecided(reason.into())
    }
}

/// The tree and its guide both work on the partial terms.
struct GrammarTree<'a, 'b, 'c>(&'a RefCell<PartialTerms<'b, 'c>>);

impl Tree for GrammarTree<'_, '_, '_> {
    type State = TermState;
    type Action = Action;
    type Error = Interruption;

    fn root(&self) -> TermState {
        self.0.borrow().root()
    }

    fn actions(&self, state: &TermState, actions: &mut Vec<Action>) {
        if let (terms, &TermState::Open(id)) = (self.0.borrow(), state) {
            actions.extend(terms.rules.symbols[terms.get(id).symbol].actions.clone());
        }
    }

    fn play(&self, state: &mut TermState, action: Action) {
        if let TermState::Open(id) = *state {
            *state = self.0.borrow_mut().play(id, action);
        }
    }

    fn status(&mut self, state: &TermState) -> Result<Status, Interruption> {
        let terms = &mut *self.0.borrow_mut();
        terms.spend(ROLLOUT_WORK)?;
        let mut derivation = Vec::new();
        match *state {
            TermState::Open(_) => return Ok(Status::Open),
            TermState::Discarded => return Ok(Status::Lost),
            TermState::Merged => return Ok(Status::Duplicate),
            TermState::Candidate(last) => terms.derivation(last, &mut derivation),
        }
        let context = &mut terms.context;
        let knowledge = |context: &Context| (context.oracle.known.points.len(), context.oracle.in_doubt);
        let before = knowledge(context);
        if context.accepts(&terms.rules.terms(&derivation))? {
            Ok(Status::Won)
        } else if knowledge(context) != before && context.spec.is_flat() {
            Err(Interruption::Restart)
        } else {
            Ok(Status::Lost)
        }
    }
}

struct TreeGuide<'a, 'b, 'c, 'd>(&'a RefCell<PartialTerms<'b, 'c>>, &'a mut Estimator<'d>);

impl Guide<GrammarTree<'_, '_, '_>> for TreeGuide<'_, '_, '_, '_> {
    fn evaluate(&mut self, leaves: &[TermState], estimates: &mut Vec<Estimate>) -> Result<(), Interruption> {
        for &leaf in leaves {
            let value = if let TermState::Open(id) = leaf { self.1.value(&mut self.0.borrow_mut(), id)? } else { 0.0 };
            estimates.push(Estimate { value, policy: None });
        }
        Ok(())
    }

    fn policy(&mut self, state: &TermState, _: &[Action], priors: &mut [f32]) -> Result<(), Interruption> {
        if let TermState::Open(id) = *state {
            self.1.policy(&mut self.0.borrow_mut(), id, priors)?;
        }
        Ok(())
    }
}

/// What training needs to know about a search.
#[derive(Default)]
pub(crate) struct SearchLog {
    /// The derivation of the solution; without one, the big steps of the last round.
    pub path: Vec<Action>,
    pub rollouts: u64,
}

pub(super) fn run(context: &mut Context) -> Result<Conclusion, Undecided> {
    let rules = Actions::new(context.spec.search_grammars(context.problem));
    search(context, &rules, u64::MAX, &mut SearchLog::default())
}

/// Searches for `rollouts`, rounded up to a whole number of polls, or until the budget ends.
pub(crate) fn search(
    context: &mut Context,
    rules: &Actions,
    rollouts: u64,
    log: &mut SearchLog,
) -> Result<Conclusion, Undecided> {
    let Context { spec, options, budget, .. } = *context;
    // Strings are slow to evaluate, and random points seldom meet the premises of a spec with several calls.
    let few = spec.formula.calls().len() > 1 || rules.symbols.iter().any(|symbol| symbol.sort == Sort::String);
    context.oracle.sample(if few { 4 } else { 16 });
    let mut estimator = Estimator::new(context, rules)?;
    let settings = Settings { max_rollouts: ROLLOUTS_PER_POLL, seed: options.seed, ..options.guidance.settings() };
    let half = budget.clone().with_memory(budget.memory() / 2);
    // Z3's time is left out of this count, so that the rounds are the same in every run.
    let mut work = 0;
    loop {
        context.oracle.batch = 2 + context.oracle.known.points.len() / 4;
        let terms = RefCell::new(PartialTerms::new(context, rules));
        let allowed = estimator.start_round(&mut terms.borrow_mut(), work)?;
        let mut search = Search::new(settings);
        let ending = loop {
            let before = search.rollouts();
            let outcome = search.run(&mut GrammarTree(&terms), &mut TreeGuide(&terms, &mut estimator), &half);
            log.rollouts += search.rollouts() - before;
            let terms = terms.borrow();
            break match outcome {
                Ok(Outcome::Won { path, .. }) => {
                    log.path = path;
                    return Ok(Conclusion::Candidate(rules.terms(&log.path)));
                }
                Ok(Outcome::Exhausted) => {
                    let whole = !terms.truncated && rules.grammars.iter().all(|grammar| !grammar.partial);
                    let proved = whole && terms.context.oracle.refutations_are_sound();
                    return if proved { Ok(Conclusion::Exhausted) } else { Err(Undecided::GaveUp) };
                }
                Err(Interruption::Undecided(reason)) => Err(reason),
                _ if log.rollouts >= rollouts || budget.remaining_work() == 0 => Err(Limit::Work.into()),
                Err(Interruption::Restart) => Ok(()),
                Ok(Outcome::Stopped(Limit::Work)) if terms.bytes() > half.memory() / 2 => Err(Limit::Memory.into()),
                // The next round gets more small terms.
                Ok(Outcome::Stopped(Limit::Work)) if terms.work > allowed => Ok(()),
                Ok(Outcome::Stopped(Limit::Work)) => continue,
                Ok(Outcome::Stopped(limit)) => Err(limit.into()),
            };
        };
        log.path = search.committed().collect();
        ending?;
        work += terms.borrow().work + ROUND_WORK;
    }
}
