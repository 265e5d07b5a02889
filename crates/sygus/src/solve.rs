//! The race between strategies, and the last check of its winner.

use std::num::NonZeroUsize;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use latchwork_budget::{Budget, Limit};

use crate::clock::{Clock, Scheduler};
use crate::oracle::Oracle;
use crate::shrink::shrink;
use crate::spec::Spec;
use crate::strategy::{Conclusion, Context, Strategy};
use crate::z3::{Z3, find_z3};
use crate::{Error, Guidance, Problem, Solution, Term, Undecided, threads};

/// Which strategies run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Engine {
    /// All that apply to the problem.
    #[default]
    Auto,
    /// One alone.
    Only(Strategy),
}

/// How to solve, check, generate or train.
#[derive(Clone, Debug)]
pub struct Options {
    /// Which strategies run.
    pub engine: Engine,
    /// How many strategies run at once; with one, they take turns. In generation and training, how many files are
    /// worked on at once.
    pub threads: NonZeroUsize,
    /// Seeds the test points and the tree search.
    pub seed: u64,
    /// The `z3` program.
    pub z3: PathBuf,
    /// What steers the tree search.
    pub guidance: Arc<Guidance>,
    /// The time to spend on making a solution smaller.
    pub shrink_time: Duration,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            engine: Engine::Auto,
            threads: NonZeroUsize::MIN,
            seed: 0,
            z3: find_z3(),
            guidance: Guidance::shipped(),
            shrink_time: Duration::from_millis(50),
        }
    }
}

/// What [`solve`] found.
#[derive(Clone, Debug)]
pub enum Outcome {
    /// A solution that has been checked against the constraints and the grammars, and who found it.
    Solved(Solution, Strategy),
    /// It is proved that there is no solution.
    Infeasible(Strategy),
    /// Neither.
    Fail(Undecided),
}

/// Solves a problem. No process or search is left running when this returns.
pub fn solve(problem: &Problem, options: &Options, budget: &Budget) -> Result<Outcome, Error> {
    let outcome = threads::with_stack(|| {
        let spec = Spec::prepare(problem, Z3::new(&options.z3), &Clock::alone(budget.clone()))?;
        race(problem, &spec, options, budget)
    });
    outcome.or_else(|reason| reason.unless_fatal().map(Outcome::Fail))
}

fn race(problem: &Problem, spec: &Spec, options: &Options, budget: &Budget) -> Result<Outcome, Undecided> {
    let mut entrants = Strategy::line_up(problem, spec);
    if let Engine::Only(only) = options.engine {
        entrants.retain(|&(strategy, _)| strategy == only);
    }
    let scheduler = Scheduler::new(options.threads.get(), entrants.iter().map(|&(_, share)| share));
    let shared = budget.child();
    let run = |seat: usize, strategy: Strategy| {
        let clock = Clock::seated(shared.clone(), &scheduler, seat);
        clock.poll()?;
        let mut oracle = Oracle::new(spec, Z3::new(&options.z3), options.seed);
        let conclusion = strategy.run(&mut Context { problem, spec, options, clock: &clock, oracle: &mut oracle });
        tracing::debug!("{strategy} ended after {:.3?}: {:?}", clock.used(), conclusion.as_ref().map(|_| "decided"));
        let outcome = match conclusion {
            Ok(Conclusion::Infeasible) => Outcome::Infeasible(strategy),
            Ok(Conclusion::Candidate(bodies)) if is_solution(problem, &bodies, &mut oracle, &clock)? => {
                shared.cancel();
                let clock = Clock::alone(budget.clone().with_time(options.shrink_time));
                let solution = Solution::new(problem, shrink(problem, bodies, &mut oracle, &clock));
                Outcome::Solved(solution.map_err(|_| Undecided::GaveUp)?, strategy)
            }
            Ok(Conclusion::Candidate(_)) => return Err(Undecided::GaveUp),
            Err(reason) => return Err(reason),
        };
        shared.cancel();
        Ok(outcome)
    };
    let results = std::thread::scope(|scope| {
        let start = |(seat, &(strategy, _))| {
            let (run, shared) = (&run, &shared);
            threads::spawn(scope, move || {
                // Without Z3 nothing can be proved, unless evaluation decides.
                run(seat, strategy).inspect_err(|reason| {
                    if matches!(reason, Undecided::Z3Missing(_)) && spec.domain.is_none() {
                        shared.cancel();
                    }
                })
            })
        };
        let threads: Vec<_> = entrants.iter().enumerate().map(start).collect();
        threads.into_iter().map(threads::join).collect::<Vec<_>>()
    });
    let rank = |result: &Result<Outcome, Undecided>| match result {
        Ok(Outcome::Solved(solution, _)) => (0, solution.bodies.iter().map(|body| u64::from(body.size())).sum()),
        Ok(_) => (1, 0),
        Err(Undecided::Z3Missing(_)) if spec.domain.is_none() => (2, 0),
        Err(Undecided::Z3Failed(_)) => (3, 0),
        Err(Undecided::Limit(Limit::Time)) => (4, 0),
        Err(Undecided::Limit(_)) => (5, 0),
        Err(_) => (6, 0),
    };
    results.into_iter().min_by_key(rank).unwrap_or(Err(Undecided::GaveUp))
}

/// No strategy is trusted: this stands between each of them and the user.
fn is_solution(problem: &Problem, bodies: &[Term], oracle: &mut Oracle, clock: &Clock) -> Result<bool, Undecided> {
    oracle.z3.patience = Duration::MAX;
    Ok(problem.functions.iter().zip(bodies).all(|(function, body)| problem.admits(function, body))
        && oracle.accepts(bodies, clock)?)
}
