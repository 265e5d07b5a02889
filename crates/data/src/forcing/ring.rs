//! Specifications that state the same properties for each of several clients, which have to take turns.
//!
//! The circuit passes a token round a ring of latches, and each client has a copy of one random cell. Properties are
//! found for two clients, and then stated for all clients or all pairs of them.

use std::sync::Arc;

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Parts, Player, Semantics, Spec};
use rand::{Rng, RngExt};

use super::Forcing;
use super::circuits::Ports;
use crate::Error;
use crate::grammar::{Grammar, weighted};
use crate::labelled::{Labelled, wins};
use crate::pool::{WIDTH, numbered_signals};

const MAX_CLIENTS: usize = 10;
/// The most properties of two clients.
const CLAIMS: usize = 4;
/// The most nodes of a specification. Larger ones take too long to learn from.
const MAX_NODES: usize = 450;

/// `clients` copies of `cell`, which reads a token and an input. A token comes round every `period` steps.
fn ring(cell: &Circuit, clients: usize, period: usize) -> Circuit {
    let mut builder = Builder::new(clients);
    let tokens = Vec::from_iter((0..period).map(|place| builder.latch(Reset::Zero).negated_if(place == 0)));
    (0..period).for_each(|place| builder.set_next(tokens[(place + 1) % period], tokens[place]));
    let output = |client| builder.embed(cell, &[tokens[client % period], builder.input(client)])[0];
    let outputs = Vec::from_iter((0..clients).map(output));
    builder.finish(&outputs).cleaned()
}

/// One specification for a few numbers of clients, if chance finds properties that need a token for each client.
pub fn chain(grammar: &Grammar, random: &mut impl Rng) -> Result<Vec<Labelled>, Error> {
    let (size, token) = (weighted(&[(8, 0), (2, 1)], random), Lit::from_var(1));
    let cell = match size {
        0 => Circuit::new(2, Vec::new(), Vec::new(), vec![token.negated_if(random.random_bool(0.2))]).ok(),
        _ => Ports { inputs: 2, outputs: 1, is_moore: false }.circuit(size, random),
    };
    let Some(cell) = cell else { return Ok(Vec::new()) };
    let (ports, pair) = (Ports { inputs: 2, outputs: 2, is_moore: false }, ring(&cell, 2, 3));
    let mut rivals = ports.rivals(&ring(&cell, 2, 1), random);
    let mut in_step = Builder::new(2);
    let outputs = [0, 1].map(|client| in_step.embed(&ring(&cell, 1, 2), &[in_step.input(client)])[0]);
    rivals.extend([in_step.finish(&outputs), ring(&cell, 2, 1)]);
    let Some(mut forcing) = Forcing::new(Player::System, Semantics::Mealy, ports, &pair, &rivals, random)? else {
        return Ok(Vec::new());
    };
    for _ in 0..CLAIMS {
        forcing.add_claim(grammar, true, weighted(&[(1, 1), (5, 2), (2, 3)], random), random)?;
    }
    let mut all = Vec::new();
    for clients in (3..=MAX_CLIENTS).filter(|_| forcing.rivals.is_empty() && random.random_bool(0.4)) {
        let (spec, circuit) = (for_all(&forcing.known.spec, clients)?, ring(&cell, clients, clients));
        if spec.formula().size() > MAX_NODES
            || !wins(&spec, Player::System, &circuit)?
            || wins(&spec, Player::System, &ring(&cell, clients, clients - 1))?
        {
            break;
        }
        all.push(Labelled { spec, player: Player::System, circuit });
    }
    Ok(all)
}

/// The guarantees of a specification of two clients, stated for each of `clients` or for each pair.
fn for_all(pair: &Spec, clients: usize) -> Result<Spec, Error> {
    let mut guarantees = Vec::new();
    for property in pair.guarantees() {
        let signals = property.formula.signals();
        let is_local = signals.iter().all(|signal| signal.index() % WIDTH == signals[0].index() % WIDTH);
        for first in 0..clients {
            for second in if is_local { first..first + 1 } else { first + 1..clients } {
                let image = |signal: usize| signal / WIDTH * clients + [first, second][signal % WIDTH];
                guarantees
                    .push(property.formula.substitute(|signal| Formula::atom(Signal(image(signal.index()) as u32))));
            }
        }
    }
    Ok(Spec::new(Arc::new(numbered_signals(clients)), clients, Parts::new([], guarantees))?)
}
