//! Specifications whose controller has to be a monitor: its one output says whether a property of the inputs holds.
//!
//! A controller can meet most properties with a constant. Here it cannot, and its circuit is an automaton for the
//! property. So even one short property gives a large circuit, which depends on all that the property does.

use std::sync::Arc;

use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Parts, Player, Spec};
use rand::seq::SliceRandom;
use rand::{Rng, RngExt};

use crate::grammar::Grammar;
use crate::labelled::{Labelled, within_limits};
use crate::pool::{WIDTH, numbered_signals};
use crate::{Error, Teacher};

/// The probability that an unrealizable specification is written too.
const UNREALIZABLE: f64 = 0.1;

/// For one property, a specification with an acceptance condition that suits it, and perhaps some with one that does not.
pub fn chain(grammar: &Grammar, teacher: &dyn Teacher, random: &mut impl Rng) -> Result<Vec<Labelled>, Error> {
    let property = grammar.guarantee(grammar.leaves(random), WIDTH, random);
    let output = Formula::atom(Signal(WIDTH as u32));
    let (always, once) = (output.clone().globally(), output.finally());
    let (mut conditions, mut all) = ([always.clone(), once.clone(), once.globally(), always.finally()], Vec::new());
    conditions.shuffle(random);
    for condition in conditions {
        let parts = Parts::new([], [property.clone().iff(condition)]);
        let spec = Spec::new(Arc::new(numbered_signals(WIDTH)), WIDTH, parts)?;
        let Some(winner) = within_limits(teacher.winner(&spec, &mut None))? else { break };
        if winner == Player::System || random.random_bool(UNREALIZABLE) {
            all.extend(within_limits(teacher.solve(&spec))?.map(|solution| Labelled::new(&spec, &solution)));
        }
        if winner == Player::System {
            break;
        }
    }
    Ok(all)
}
