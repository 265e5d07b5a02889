//! The source of verdicts and circuits.

use std::time::Duration;

use latchwork_budget::Budget;
use latchwork_solve::{Effort, Error, Search, Solution, play, shrink, tidied};
use latchwork_spec::{Player, Spec};
use latchwork_verify::{Native, Verifier};

/// The search's work before the game engine is asked who wins.
const GLANCE: u64 = 1_000;
/// The search's work before the game engine is asked for a circuit.
const SEARCH: u64 = 5_000;
/// The work for making a label plain.
const TIDYING: u64 = 20_000;

/// Solves generated specifications. [`Error::Limit`] makes one an open problem.
pub trait Teacher: Sync {
    /// Who wins. `last` holds a solution of a similar specification, if any, and may be given a newer one.
    fn winner(&self, spec: &Spec, last: &mut Option<Solution>) -> Result<Player, Error>;

    /// A proved solution with a small circuit.
    fn solve(&self, spec: &Spec) -> Result<Solution, Error>;
}

/// The SAT search, the game engine and the shrinker.
///
/// Its work is counted, not timed, so that labels are the same on every machine unless `timeout` cuts in.
#[derive(Clone, Debug)]
pub struct Symbolic {
    /// The checker.
    pub verifier: Native,
    /// The time for one specification.
    pub timeout: Duration,
    /// The work for shrinking, in about microseconds for each latch and gate.
    pub shrink_work: u64,
}

impl Default for Symbolic {
    fn default() -> Self {
        Self { verifier: Native::default(), timeout: Duration::from_secs(5), shrink_work: 1_500 }
    }
}

impl Symbolic {
    fn budget(&self) -> Budget {
        Budget::within(self.timeout).with_memory(200_000_000)
    }
}

impl Teacher for Symbolic {
    fn winner(&self, spec: &Spec, last: &mut Option<Solution>) -> Result<Player, Error> {
        let (prepared, budget) = (self.verifier.prepare(spec)?, self.budget());
        if let Some(last) = last
            && prepared.holds(&last.circuit, last.player, &budget)? == Some(true)
        {
            return Ok(last.player);
        }
        match Search::new(&*prepared).decide(&Effort::new(&budget).slice(GLANCE)) {
            Ok(solution) => Ok(last.insert(solution).player),
            Err(Error::Limit(_)) => Ok(latchwork_game::winner(spec, &budget)?),
            Err(error) => Err(error),
        }
    }

    fn solve(&self, spec: &Spec) -> Result<Solution, Error> {
        let (prepared, effort) = (self.verifier.prepare(spec)?, Effort::new(&self.budget()));
        let mut search = Search::new(&*prepared);
        let mut solution = match search.run(&effort.slice(SEARCH)) {
            Err(Error::Limit(_)) => {
                let played = play(&*prepared, true, effort.budget())?;
                search.offer(played.clone());
                let first = search.best().cloned().unwrap_or(played);
                let work = self.shrink_work.saturating_mul(first.circuit.size().min(25) as u64);
                shrink(&mut search, first, &effort.slice(work), 0)?
            }
            outcome => outcome?,
        };
        solution.circuit = tidied(&*prepared, solution.player, &solution.circuit, &effort.slice(TIDYING))?;
        Ok(solution)
    }
}
