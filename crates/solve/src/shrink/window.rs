//! Resynthesis of a window by SAT.
//!
//! One latch or gate is taken out. The wires that read it, and some wires nearby, are left open, and the search
//! among circuits fills them in against the specification.

use latchwork_aiger::{Circuit, Lit};
use rand::RngExt;
use rand::seq::IndexedRandom;

use super::{Descent, turn};
use crate::cegis::{Cegis, Sketch};
use crate::edit::wires;
use crate::{Effort, Error};

/// The work for one window.
const WINDOW_WORK: u64 = 15_000;
/// The most wires that are opened beside those that read the lost variable.
const EXTRA_WIRES: usize = 8;
/// The earlier counterexamples that a window starts with.
const RECALLED: usize = 4;

/// Tries random windows until `effort` is spent.
pub fn refill(descent: &mut Descent<'_>, effort: &Effort) -> Result<(), Error> {
    while descent.current.size() > 0 {
        effort.spend(1)?;
        let circuit = descent.current.clone();
        let lost = circuit.latch_lit(descent.random.random_range(0..circuit.size())).var();
        let readers = wires(&circuit).iter().filter(|lit| lit.var() == lost).count();
        Sketch::afford(&descent.problem, circuit.size(), readers + EXTRA_WIRES, effort)?;
        let options = window(descent, &circuit, lost);
        let latches = circuit.latches().len() - usize::from(lost < circuit.gate_lit(0).var());
        let (problem, gates) = (&mut descent.problem, circuit.size() - 1 - latches);
        let mut cegis = Cegis::new(problem, RECALLED, |cnf| Sketch::new(cnf, problem, latches, gates, options));
        let outcome = cegis.run(problem, &effort.slice(WINDOW_WORK));
        turn(outcome.map(|found| found.map(|smaller| descent.accept(smaller.cleaned()))))?;
    }
    Ok(())
}

/// The options for each wire of `circuit` once the variable `lost` is gone.
fn window(descent: &mut Descent<'_>, circuit: &Circuit, lost: usize) -> Vec<Vec<Lit>> {
    let (lits, first_gate) = (wires(circuit), circuit.gate_lit(0).var());
    let (first_root, first_next) = (2 * circuit.gates().len(), lits.len() - circuit.latches().len());
    let owner = |wire: usize| match wire.checked_sub(first_next) {
        Some(latch) => Some(circuit.latch_lit(latch).var()),
        None => (wire < first_root).then_some(first_gate + wire / 2),
    };

    // The window grows along wires, in either direction.
    let mut open: Vec<bool> =
        (0..lits.len()).map(|wire| lits[wire].var() == lost || owner(wire) == Some(lost)).collect();
    for _ in 0..descent.random.random_range(1..=EXTRA_WIRES) {
        let mut touched = vec![false; circuit.var_count()];
        for wire in (0..lits.len()).filter(|&wire| open[wire]) {
            owner(wire).into_iter().chain([lits[wire].var()]).for_each(|var| touched[var] = true);
        }
        let is_near = |&wire: &usize| touched[lits[wire].var()] || owner(wire).is_some_and(|var| touched[var]);
        let near: Vec<usize> = (0..lits.len()).filter(|&wire| !open[wire]).filter(is_near).collect();
        if let Some(&wire) = near.choose(&mut descent.random) {
            open[wire] = true;
        }
    }

    let renumbered = |var: usize| var - usize::from(var > lost);
    let options = |wire: usize| {
        let end = if wire < first_root { first_gate + wire / 2 } else { circuit.var_count() };
        let fixed = Lit::from_var(renumbered(lits[wire].var())).negated_if(lits[wire].is_negated());
        if open[wire] { Sketch::literals(&descent.problem, renumbered(end)) } else { vec![fixed] }
    };
    (0..lits.len()).filter(|&wire| owner(wire) != Some(lost)).map(options).collect()
}
