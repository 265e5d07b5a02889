//! Circuits that differ from a given one in one place.

use latchwork_aiger::{Builder, Circuit, Latch, Lit, Reset};

/// The same behaviour, or one that an uninitialised latch allows, with all latches starting low and no names.
pub fn starting_low(circuit: &Circuit) -> Circuit {
    let mut builder = Builder::new(circuit.input_count());
    let inputs: Vec<Lit> = (0..circuit.input_count()).map(|input| builder.input(input)).collect();
    let latch = |latch: &Latch| builder.latch(Reset::Zero).negated_if(latch.reset == Reset::One);
    let latches: Vec<Lit> = circuit.latches().iter().map(latch).collect();
    let images = builder.embed_gates(circuit, &inputs, &latches);
    finished(builder, circuit, &latches, &images).cleaned()
}

fn finished(mut builder: Builder, circuit: &Circuit, latches: &[Lit], images: &[Lit]) -> Circuit {
    latches.iter().zip(circuit.latches()).for_each(|(&own, latch)| builder.set_next(own, latch.next.mapped(images)));
    builder.finish(&circuit.outputs().iter().map(|output| output.mapped(images)).collect::<Vec<_>>())
}

/// A chain of gates: `last`, joined with each of the literals from the end, and negated after a step that says so.
#[derive(Clone, Debug)]
pub struct Chain {
    pub steps: Vec<(Lit, bool)>,
    pub last: Lit,
}

impl From<Lit> for Chain {
    fn from(last: Lit) -> Self {
        Self { steps: Vec::new(), last }
    }
}

/// For each variable, whether gates alone lead to it from one that `is_source` accepts.
pub fn fan_out(circuit: &Circuit, is_source: impl Fn(usize) -> bool) -> Vec<bool> {
    let mut reached: Vec<bool> = (0..circuit.var_count()).map(is_source).collect();
    for (var, [a, b]) in (circuit.gate_lit(0).var()..).zip(circuit.gates()) {
        reached[var] |= reached[a.var()] | reached[b.var()];
    }
    reached
}

/// `circuit` with `chain`, which must not read the fan-out of `var`, in place of that latch or gate.
///
/// Gates that fall out of use are dropped, and latches keep their places.
pub fn replaced(circuit: &Circuit, var: usize, chain: &Chain) -> Circuit {
    let mut builder = Builder::new(circuit.input_count());
    let latches: Vec<Lit> = circuit.latches().iter().map(|latch| builder.latch(latch.reset)).collect();
    let mut images: Vec<Lit> = (0..circuit.var_count()).map(Lit::from_var).collect();
    let affected = fan_out(circuit, |source| source == var);
    let copy = |builder: &mut Builder, images: &mut [Lit], is_affected: bool| {
        for (gate, [a, b]) in (circuit.gate_lit(0).var()..).zip(circuit.gates()) {
            if affected[gate] == is_affected && gate != var {
                images[gate] = builder.and(a.mapped(images), b.mapped(images));
            }
        }
    };
    copy(&mut builder, &mut images, false);
    images[var] = chain.steps.iter().rev().fold(chain.last.mapped(&images), |rest, &(lit, negated)| {
        builder.and(lit.mapped(&images), rest).negated_if(negated)
    });
    copy(&mut builder, &mut images, true);
    finished(builder, circuit, &latches, &images)
}

/// The operands of all gates, then the outputs, then the latches' next values.
pub fn wires(circuit: &Circuit) -> Vec<Lit> {
    let nexts = circuit.latches().iter().map(|latch| latch.next);
    circuit.gates().iter().flatten().chain(circuit.outputs()).copied().chain(nexts).collect()
}

/// The circuit with `latches` latches that start low, `gates` gates, and `wires` as [`wires`] lists them.
pub fn from_wires(inputs: usize, latches: usize, gates: usize, wires: &[Lit]) -> Circuit {
    let (operands, roots) = wires.split_at(2 * gates);
    let (outputs, nexts) = roots.split_at(roots.len() - latches);
    let latches = nexts.iter().copied().map(Latch::new).collect();
    Circuit::new(inputs, latches, operands.as_chunks().0.to_vec(), outputs.to_vec())
        .expect("wires read earlier variables")
}
