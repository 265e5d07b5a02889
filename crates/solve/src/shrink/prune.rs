//! Dropping one latch or gate at a time, with the checker as the only judge.

use latchwork_aiger::{Circuit, Lit};
use latchwork_spec::Player;
use latchwork_verify::Prepared;

use super::Descent;
use crate::cegis::Sketch;
use crate::edit::{fan_out, from_wires, replaced, wires};
use crate::{Effort, Error};

/// Up to this size, every other literal is tried in place of a latch or gate.
const THOROUGH_SIZE: usize = 24;

/// Goes once round the circuit, from the latch or gate at `next`, which is kept up to date for a later call.
pub fn prune(descent: &mut Descent<'_>, next: &mut usize, effort: &Effort) -> Result<(), Error> {
    for _ in 0..descent.current.size() {
        effort.budget().check()?;
        let circuit = descent.current.clone();
        let Some(node) = next.checked_rem(circuit.size()) else { break };
        *next = node + 1;
        let var = circuit.latch_lit(node).var();
        let affected = fan_out(&circuit, |source| source == var);
        let options = match node.checked_sub(circuit.latches().len()) {
            _ if circuit.size() <= THOROUGH_SIZE => Sketch::literals(&descent.problem, circuit.var_count()),
            Some(gate) => [[Lit::FALSE, Lit::TRUE], circuit.gates()[gate]].concat(),
            None => vec![Lit::FALSE, Lit::TRUE, circuit.latches()[node].next],
        };
        for option in options.into_iter().filter(|option| !affected[option.var()]) {
            if descent.attempt(replaced(&circuit, var, &option.into()).cleaned(), effort)? {
                break;
            }
        }
    }
    Ok(())
}

/// A winning circuit with each wire on the lowest literal that keeps it winning: constants, then inputs.
///
/// Many circuits of one size win. This picks the plainest, which is the easiest to read and to learn.
pub fn tidied(prepared: &dyn Prepared, player: Player, circuit: &Circuit, effort: &Effort) -> Result<Circuit, Error> {
    let mut descent = Descent::new(prepared, player, circuit, 0);
    let (inputs, latches, gates) =
        (circuit.input_count(), descent.current.latches().len(), descent.current.gates().len());
    let mut lits = wires(&descent.current);
    let mut sweep = || {
        let mut changed = false;
        for wire in (0..lits.len()).rev() {
            let old = lits[wire];
            for option in Sketch::literals(&descent.problem, old.var() + 1).into_iter().filter(|&option| option < old) {
                lits[wire] = option;
                if descent.attempt(from_wires(inputs, latches, gates, &lits), effort)? {
                    changed = true;
                    break;
                }
                lits[wire] = old;
            }
        }
        Ok(changed)
    };
    super::turn(std::iter::repeat_with(&mut sweep).find(|changed| !matches!(changed, Ok(true))).transpose())?;
    Ok(descent.current.cleaned())
}
