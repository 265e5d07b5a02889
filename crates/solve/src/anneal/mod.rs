//! Simulated annealing over circuits, guided by counterexamples.
//!
//! A circuit's energy is its size plus a penalty for failing on a sample of runs. Evaluating that takes microseconds, so
//! hundreds of thousands of random changes can be tried in a second, also ones that alter the behaviour. Only a circuit
//! that passes all runs, and is the smallest so far, goes to the checker, whose counterexample joins the sample.

mod case;
mod mutate;
mod netlist;
mod objective;
mod pattern;
mod runs;

use latchwork_aiger::Circuit;
use latchwork_budget::Budget;
use latchwork_verify::Violation;
use rand::RngExt;
use rand_chacha::ChaCha8Rng;

pub(crate) use self::case::SmallCase;
use self::mutate::Mutator;
pub(crate) use self::netlist::{PatternNetlist, Pinout};
pub(crate) use self::pattern::{Copies, Pattern, Tap, Wire};
use crate::{Error, Outcome};

/// The word operations in one unit of work, and in one change apart from its simulation.
const OPERATIONS_PER_WORK: usize = 2_500;
const OPERATIONS_PER_NODE: usize = 40;
/// The share of a node's cost that it has even if all cells share it or it folds away. Without that, such nodes pile up.
const NODE_COST: f32 = 0.6;
const CHANGES_PER_POLL: usize = 64;
/// A walk ends after so many circuits that the checker refuses and the sample cannot tell from good ones.
const MAX_UNEXPLAINED: usize = 4;

/// How a walk weighs size against failures. The unit is one latch or gate in each cell.
#[derive(Clone, Copy)]
pub(crate) struct Weights {
    /// At the start of the walk.
    pub temperature: f32,
    /// The weight of the distance from winning.
    pub distance: f32,
    /// What any failure at all adds.
    pub failure: f32,
}

pub(crate) struct Annealer {
    pub cases: Vec<SmallCase>,
    pub random: ChaCha8Rng,
    /// The smallest pattern that is proved for all cases, with its size.
    pub best: Option<(Pattern, f32)>,
}

/// What is known of a pattern.
#[derive(Clone, Copy)]
struct Score {
    energy: f32,
    size: f32,
    passes: bool,
}

impl Annealer {
    /// Changes `pattern` at random while the temperature falls, until `budget`, which must limit the work, is spent.
    ///
    /// `check` decides on a circuit for the case at an index.
    pub fn walk(
        &mut self,
        pattern: &mut Pattern,
        weights: Weights,
        budget: &Budget,
        mut check: impl FnMut(usize, &Circuit) -> Result<Outcome, Error>,
    ) -> Result<(), Error> {
        let (mut changed, mut candidate, mut numbers, mut unexplained) =
            (pattern.clone(), pattern.clone(), Vec::new(), 0);
        let (has_cells, work) = (self.cases[0].layout.cells > 1, budget.remaining_work() as f32);
        while unexplained < MAX_UNEXPLAINED
            && let Some(mut score) = self.score(pattern, weights, f32::INFINITY)
        {
            let temperature = weights.temperature * (0.6 + 0.4 * budget.remaining_work() as f32 / work);
            for _ in 0..CHANGES_PER_POLL {
                if self.is_record(score) {
                    break;
                }
                changed.clone_from(pattern);
                let mut mutator = Mutator { pattern: &mut changed, has_cells, random: &mut self.random };
                mutator.mutate();
                while mutator.random.random_ratio(1, 4) {
                    mutator.mutate();
                }
                candidate.compact_from(&changed, &mut numbers);
                let limit = score.energy - temperature * self.random.random::<f32>().ln();
                if candidate != *pattern
                    && let Some(next) = self.score(&candidate, weights, limit)
                {
                    std::mem::swap(pattern, &mut candidate);
                    score = next;
                }
            }
            if self.is_record(score) {
                if self.verify(pattern, &mut check)? {
                    self.accept(pattern.clone(), score.size);
                } else if self.score(pattern, weights, f32::INFINITY).is_some_and(|score| score.passes) {
                    unexplained += 1;
                }
            }
            let operations: usize = self.cases.iter_mut().map(|case| std::mem::take(&mut case.operations)).sum();
            if budget.spend(1 + (operations / OPERATIONS_PER_WORK) as u64).is_err() {
                break;
            }
        }
        Ok(())
    }

    fn is_record(&self, score: Score) -> bool {
        score.passes && self.best.as_ref().is_none_or(|(_, size)| score.size < *size)
    }

    /// `None` if `pattern` is no circuit, or if its energy is above `limit`.
    fn score(&mut self, pattern: &Pattern, weights: Weights, limit: f32) -> Option<Score> {
        let (mut nodes, mut cells, mut distance, mut cost, mut room) = (0, 0, 0.0, 0.0, 0.0);
        for case in &mut self.cases {
            case.operations += OPERATIONS_PER_NODE * pattern.nodes.len() * case.layout.cells;
            case.netlist.build(pattern, &case.layout)?;
            (nodes, cells) = (nodes + case.netlist.size(), cells + case.layout.cells);
            if cells == case.layout.cells {
                let described = (pattern.nodes.len() - pattern.sources) as f32;
                cost = NODE_COST * described + (1.0 - NODE_COST) * nodes as f32 / cells as f32;
                (cost <= limit).then_some(())?;
                room = ((limit - cost - weights.failure) / weights.distance).max(0.0);
            }
            distance += case.distance(room - distance)?;
        }
        let penalty = if distance > 0.0 { weights.failure + weights.distance * distance } else { 0.0 };
        Some(Score { energy: cost + penalty, size: nodes as f32 / cells as f32, passes: distance == 0.0 })
    }

    /// Whether the checker accepts `pattern` for all cases. If not, the sample learns why.
    fn verify(
        &mut self,
        pattern: &Pattern,
        check: &mut impl FnMut(usize, &Circuit) -> Result<Outcome, Error>,
    ) -> Result<bool, Error> {
        for (index, case) in self.cases.iter_mut().enumerate() {
            case.netlist.build(pattern, &case.layout);
            match check(index, &case.netlist.circuit()) {
                Ok(Outcome::Wins) => continue,
                Ok(Outcome::Loses(Some(Violation::Trace(run)))) => {
                    case.add_counterexample(&run.lasso, &mut self.random)
                }
                Ok(_) | Err(Error::Limit(_)) => {}
                Err(error) => return Err(error),
            }
            return Ok(false);
        }
        Ok(true)
    }

    /// Makes `pattern`, which is proved for all cases, the best. The runs on which it seems to fail no longer count.
    pub fn accept(&mut self, pattern: Pattern, size: f32) {
        self.cases.iter_mut().for_each(|case| case.trust(&pattern));
        self.best = Some((pattern, size));
    }
}
