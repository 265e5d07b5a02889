//! The engine that follows the rules of a specification.

use latchwork_aiger::Builder;
use latchwork_spec::{Player, Spec};

use crate::rules::{Demanded, Policy, Timing};
use crate::{Engine, Error, Goal, Part, Schedule};

/// Turns definitions, delays and time bounds into gates, latches and counters. Its time is linear in the specification.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules;

impl Engine for Rules {
    fn name(&self) -> &str {
        "rules"
    }

    fn run(&self, part: &Part<'_>) -> Result<(), Error> {
        let (spec, mut circuits) = (part.spec(), Vec::new());
        let has_bounds = spec.properties().any(|property| property.formula.has_bounds());
        for reading in [Timing::Eager, Timing::Timed].into_iter().take(1 + usize::from(has_bounds)) {
            let owed = spec.unconditional().iter().chain(spec.guarantees()).map(|property| &property.formula);
            let demanded = Demanded::new(spec, Player::System, owed, reading, part.budget())?;
            for policy in [Policy::Low, Policy::High, Policy::Priority] {
                let mut builder = Builder::new(spec.inputs().len());
                let inputs = Vec::from_iter((0..spec.inputs().len()).map(|input| builder.input(input)));
                let outputs = demanded.embed(&mut builder, &inputs, &|_| policy);
                part.budget().spend(builder.size() as u64 / 4)?;
                let circuit = builder.finish(&outputs).cleaned();
                circuits.extend((!circuits.contains(&circuit)).then_some(circuit));
            }
        }
        circuits.sort_by_key(|circuit| circuit.size());
        for circuit in circuits {
            if part.findings.accepts(Player::System, circuit.size()) {
                part.submit_without_reason(Player::System, &circuit)?;
            }
        }
        part.conclude("the rules alone give no controller")
    }

    fn schedule(&self, _: &Spec, _: Goal) -> Option<Schedule> {
        Some(Schedule { share: 0.5, ..Schedule::default() })
    }
}
