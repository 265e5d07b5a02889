//! Simulated annealing on the circuit itself. Unlike the other techniques, it drifts between different strategies.

use latchwork_budget::Budget;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

use super::Shrinker;
use crate::Error;
use crate::anneal::{Annealer, Pattern, Pinout, SmallCase, Weights};

/// The walk stays among circuits that pass all runs. Letting it through failing ones gave larger circuits.
const WEIGHTS: Weights = Weights { temperature: 0.75, distance: 1.0, failure: 1000.0 };

/// Takes a walk from the best circuit. `annealer` keeps the sample of runs for the next call.
pub fn anneal(shrinker: &mut Shrinker<'_>, annealer: &mut Option<Annealer>, budget: &Budget) -> Result<(), Error> {
    let (problem, best) = (&shrinker.problem, &shrinker.best);
    let annealer = match annealer {
        Some(annealer) => annealer,
        empty => {
            let layout = Pinout::plain(best.input_count(), best.outputs().len(), problem.moore);
            let mut random = ChaCha8Rng::seed_from_u64(shrinker.random.random());
            let case =
                SmallCase::new(shrinker.part.spec(), problem.player, layout, &mut random, shrinker.part.budget())?;
            empty.insert(Annealer { cases: vec![case], random, best: None })
        }
    };
    let mut pattern = Pattern::of(best);
    annealer.accept(pattern.clone(), best.size() as f32);
    annealer.walk(&mut pattern, WEIGHTS, budget, |_, circuit| {
        let outcome = shrinker.problem.submit(shrinker.part, circuit, budget)?;
        shrinker.follow(circuit.clone(), &outcome);
        Ok(outcome)
    })
}
