//! Wide specifications with large circuits, from small ones.

use std::sync::Arc;

use latchwork_aiger::{Builder, Lit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Parts, Player, Spec};
use rand::seq::index;
use rand::{Rng, RngExt};

use crate::Error;
use crate::labelled::{Labelled, wins};
use crate::pool::{WIDTH, numbered_signals};
use crate::style::MAX_WIDTH;

/// The conjunction of realizable specifications, each with outputs of its own and with inputs that others may share.
pub fn side_by_side(parts: &[Labelled], random: &mut impl Rng) -> Result<Option<Labelled>, Error> {
    let inputs = random.random_range(WIDTH..=(3 * parts.len()).clamp(WIDTH, MAX_WIDTH));
    let (mut builder, mut outputs) = (Builder::new(MAX_WIDTH), Vec::new());
    let (mut assumptions, mut guarantees) = (Vec::new(), Vec::new());
    for Labelled { spec, circuit, .. } in parts {
        let mut images = index::sample(random, inputs, WIDTH).into_vec();
        let wires = Vec::from_iter(images.iter().map(|&input| builder.input(input)));
        let (driven, used) = (builder.embed(circuit, &wires), spec.formula().signals());
        for (signal, lit) in (WIDTH as u32..).zip(driven) {
            images.push(MAX_WIDTH + outputs.len());
            outputs.extend(used.contains(&Signal(signal)).then_some(lit));
        }
        let renamed =
            |formula: Formula| formula.substitute(|signal| Formula::atom(Signal(images[signal.index()] as u32)));
        let lists = spec.two_lists();
        assumptions.extend(lists.0.into_iter().map(renamed));
        guarantees.extend(lists.1.into_iter().map(renamed));
    }
    if outputs.len() > MAX_WIDTH {
        return Ok(None);
    }
    outputs.resize(MAX_WIDTH, Lit::FALSE);
    let spec = Spec::new(Arc::new(numbered_signals(MAX_WIDTH)), MAX_WIDTH, Parts::new(assumptions, guarantees))?;
    let (spec, circuit) = (spec.with_semantics(parts[0].spec.semantics()), builder.finish(&outputs).cleaned());
    Ok(wins(&spec, Player::System, &circuit)?.then_some(Labelled { spec, player: Player::System, circuit }))
}
