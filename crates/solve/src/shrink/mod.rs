//! Making a winning circuit smaller.
//!
//! The judge is the specification, not the circuit's present behaviour: every change is one that the checker has
//! accepted, so the work can stop at any time.

mod patterns;
mod prune;
mod resubstitute;
mod window;

use latchwork_aiger::Circuit;
use latchwork_spec::Player;
use latchwork_verify::Prepared;
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;

pub use self::prune::tidied;
use self::resubstitute::Resubstitution;
use crate::cegis::Problem;
use crate::{Effort, Error, Search, Solution, edit};

/// The work that each technique gets in the first round. It grows with the work done.
const FIRST_ROUND: u64 = 4_000;
/// Up to this size, the search from below has a chance to prove a circuit smallest.
const PROVABLE_SIZE: usize = 10;
/// Up to this size, SAT can unroll a circuit fast enough to fill windows.
const WINDOW_SIZE: usize = 60;

/// A winning circuit on its way down.
struct Descent<'a> {
    problem: Problem<'a>,
    /// The circuit that is being worked on. It may be a little larger than the best, to get out of a local minimum.
    current: Circuit,
    best: Circuit,
    random: ChaCha8Rng,
}

impl<'a> Descent<'a> {
    fn new(prepared: &'a dyn Prepared, player: Player, circuit: &Circuit, seed: u64) -> Self {
        let (problem, current) = (Problem::new(prepared, player), edit::starting_low(circuit));
        Self { problem, best: current.clone(), current, random: ChaCha8Rng::seed_from_u64(seed) }
    }

    /// Moves on to a circuit that is known to win.
    fn accept(&mut self, circuit: Circuit) {
        if circuit.size() <= self.best.size() {
            self.best.clone_from(&circuit);
        }
        self.current = circuit;
    }

    /// Moves on to `circuit` if it wins.
    fn attempt(&mut self, circuit: Circuit, effort: &Effort) -> Result<bool, Error> {
        effort.spend(self.problem.check_work(&circuit))?;
        let Problem { prepared, player, .. } = self.problem;
        let wins = prepared.holds(&circuit, player, effort.budget())? == Some(true);
        if wins {
            self.accept(circuit);
        }
        Ok(wins)
    }
}

/// Takes a spent limit for the end of a turn, not for a failure.
pub(crate) fn turn<T>(outcome: Result<T, Error>) -> Result<(), Error> {
    match outcome {
        Ok(_) | Err(Error::Limit(_)) => Ok(()),
        Err(error) => Err(error),
    }
}

/// Shrinks a solution until it is proved smallest or `effort` is spent.
///
/// `search`, for the same specification, supplies the proof; what it has done before is not done again.
pub fn shrink(search: &mut Search<'_>, mut solution: Solution, effort: &Effort, seed: u64) -> Result<Solution, Error> {
    let mut descent = Descent::new(search.prepared(), solution.player, &solution.circuit, seed);
    let (mut resubstitution, mut next_pruned, start) = (Resubstitution::default(), 0, effort.spent());
    while !solution.smallest && effort.spend(0).is_ok() {
        let size = descent.best.size();
        let work = FIRST_ROUND + (size * size) as u64 / 8 + (effort.spent() - start) / 16;
        turn(resubstitution.run(&mut descent, &effort.slice(2 * work)))?;
        descent.current.clone_from(&descent.best);
        turn(prune::prune(&mut descent, &mut next_pruned, &effort.slice(work)))?;
        if size <= WINDOW_SIZE {
            turn(window::refill(&mut descent, &effort.slice(2 * work)))?;
        }
        if descent.best.size() < solution.circuit.size() {
            solution = Solution::proved(solution.player, descent.best.clone(), solution.engine);
        }
        if solution.circuit.size() <= PROVABLE_SIZE {
            search.offer(solution.clone());
            turn(search.run(&effort.slice(2 * work)))?;
            solution = search.best().cloned().unwrap_or(solution);
        }
    }
    Ok(solution)
}
