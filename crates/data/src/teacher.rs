//! The source of verdicts and circuits.

use std::num::NonZeroUsize;
use std::sync::Arc;
use std::time::Duration;

use latchwork_aiger::Circuit;
use latchwork_budget::{Budget, Limit};
use latchwork_solve::{Engine, Error, Game, Options, Part, Portfolio, Search, Solution, shrink, tidied};
use latchwork_spec::{Player, Spec};
use latchwork_verify::{Native, Verifier};

/// The search's work before the game engine is asked who wins.
const VERDICT_SEARCH: u64 = 1_000;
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

    /// The same for a specification that `_circuit` is known to win for `_player`.
    fn improve(&self, spec: &Spec, _player: Player, _circuit: &Circuit) -> Result<Solution, Error> {
        self.solve(spec)
    }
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
    /// The game engine on the parts of a specification, unchecked and unshrunk. Labels follow the meaning of TLSF, in
    /// which a vacuous controller is as good as any.
    fn game(&self) -> Portfolio {
        let (threads, verify, allow_vacuous) = (NonZeroUsize::MIN, false, true);
        let options = Options { threads, verify, shrink: None, seed: 0, allow_vacuous, progress: None };
        let (engines, verifier) = (vec![Game.into()], Arc::new(self.verifier.clone()));
        Portfolio { engines, verifier, options, shrinks: false, includes_whole: false }
    }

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
        let part = Part::new(&*prepared, 0, &budget);
        search(&part, VERDICT_SEARCH)?;
        match part.best() {
            Some(solution) => Ok(last.insert(solution).player),
            None => self.game().winner(spec, &budget),
        }
    }

    fn solve(&self, spec: &Spec) -> Result<Solution, Error> {
        let (prepared, budget) = (self.verifier.prepare(spec)?, self.budget());
        let part = Part::new(&*prepared, 0, &budget);
        search(&part, SEARCH)?;
        if !part.best().is_some_and(|best| best.smallest) {
            let played = self.game().synthesize(spec, &budget)?;
            part.submit(played.player, &played.circuit)?;
            let size = part.best().map_or(0, |best| best.circuit.size());
            shrink(&part.with_budget(&budget.with_work(self.shrink_work.saturating_mul(size.min(25) as u64))))?;
        }
        tidied(&part, TIDYING)?.ok_or(Limit::Work.into())
    }

    fn improve(&self, spec: &Spec, player: Player, circuit: &Circuit) -> Result<Solution, Error> {
        let (prepared, budget) = (self.verifier.prepare(spec)?, self.budget());
        let part = Part::new(&*prepared, 0, &budget);
        part.submit(player, circuit)?;
        search(&part, self.shrink_work)?;
        if let Some(best) = part.best().filter(|best| !best.smallest) {
            shrink(
                &part.with_budget(&budget.with_work(self.shrink_work.saturating_mul(best.circuit.size() as u64) / 3)),
            )?;
        }
        tidied(&part, TIDYING)?.ok_or(Limit::Work.into())
    }
}

/// Runs the SAT search for at most `work`.
fn search(part: &Part<'_>, work: u64) -> Result<(), Error> {
    match Search.run(&part.with_budget(&part.budget().with_work(work))) {
        Err(Error::Limit(_)) => Ok(()),
        outcome => outcome,
    }
}
