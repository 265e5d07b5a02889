//! From an ASCII file's own numbering to the canonical one, by depth-first search on an explicit stack.

use std::collections::HashMap;

use super::Cause;
use crate::circuit::ordered;
use crate::{Circuit, Lit};

/// Where an input, latch or gate stands in the file, and the literal that it has there.
pub(super) struct Definition {
    pub offset: usize,
    pub own: Lit,
}

/// `circuit` is in the file's numbering, and `definitions` has its inputs, latches and gates in the file's order.
/// An error has an offset unless it is an undefined literal.
pub(super) fn canonical(mut circuit: Circuit, definitions: &[Definition]) -> Result<Circuit, (Option<usize>, Cause)> {
    let mut positions = HashMap::from([(0, 0)]);
    for (position, definition) in (1..).zip(definitions) {
        if positions.insert(definition.own.var(), position).is_some() {
            return Err((Some(definition.offset), Cause::DefinedTwice(definition.own)));
        }
    }
    for lit in roots(&mut circuit.latches, &mut circuit.outputs).chain(circuit.gates.as_flattened_mut()) {
        let position = positions.get(&lit.var()).ok_or((None, Cause::Undefined(*lit)))?;
        *lit = Lit::from_var(*position).negated_if(lit.is_negated());
    }

    // Variables are now positions in the file; only the gates remain to be sorted.
    const UNSEEN: Lit = Lit(u32::MAX);
    const OPEN: Lit = Lit(u32::MAX - 1);
    let first_gate = circuit.gate_lit(0).var();
    let mut images: Vec<Lit> = (0..first_gate).map(Lit::from_var).collect();
    images.resize(circuit.var_count(), UNSEEN);
    let mut gates = Vec::with_capacity(circuit.gates.len());
    let mut path = Vec::new();
    for start in first_gate..images.len() {
        path.extend((images[start] == UNSEEN).then_some(start));
        while let Some(&var) = path.last() {
            images[var] = OPEN;
            let operands = circuit.gates[var - first_gate];
            match operands.iter().map(|operand| operand.var()).find(|&operand| images[operand] >= OPEN) {
                Some(operand) if images[operand] == OPEN => {
                    let definition = &definitions[operand - 1];
                    return Err((Some(definition.offset), Cause::Cycle(definition.own)));
                }
                Some(operand) => path.push(operand),
                None => {
                    images[var] = Lit::from_var(first_gate + gates.len());
                    gates.push(ordered(operands.map(|operand| operand.mapped(&images))));
                    path.pop();
                }
            }
        }
    }
    roots(&mut circuit.latches, &mut circuit.outputs).for_each(|root| *root = root.mapped(&images));
    Ok(Circuit { gates, ..circuit })
}

fn roots<'a>(latches: &'a mut [crate::Latch], outputs: &'a mut [Lit]) -> impl Iterator<Item = &'a mut Lit> {
    latches.iter_mut().map(|latch| &mut latch.next).chain(outputs)
}
