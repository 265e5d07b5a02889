//! A specification with its label.

use latchwork_aiger::Circuit;
use latchwork_budget::Budget;
use latchwork_solve::{Error as Failure, Solution};
use latchwork_spec::{Player, Spec};
use latchwork_verify::{Native, Verifier};

use crate::Error;

/// The work for one check.
const CHECK_WORK: u64 = 3_000;

/// A specification, and a proved circuit for its winner.
#[derive(Clone)]
pub struct Labelled {
    pub spec: Spec,
    pub player: Player,
    pub circuit: Circuit,
}

impl Labelled {
    pub fn new(spec: &Spec, solution: &Solution) -> Self {
        Self {
            spec: spec.clone(),
            player: solution.player,
            circuit: Circuit::clone(&solution.circuit).without_labels(),
        }
    }
}

/// `None` if the teacher has reached a limit.
pub fn within_limits<T>(outcome: Result<T, Failure>) -> Result<Option<T>, Error> {
    match outcome {
        Err(Failure::Limit(_)) => Ok(None),
        outcome => Ok(Some(outcome?)),
    }
}

/// Whether a short check proves that `circuit` wins.
pub fn wins(spec: &Spec, player: Player, circuit: &Circuit) -> Result<bool, Error> {
    let holds = |prepared: Box<dyn latchwork_verify::Prepared>| {
        prepared.holds(circuit, player, &Budget::default().with_work(CHECK_WORK))
    };
    Ok(Native::default().prepare(spec).and_then(holds).map_err(Failure::from)? == Some(true))
}
