//! Circuits that recognise bad prefixes: the finite runs that no continuation can make satisfy a formula.

use latchwork_aiger::{Builder, Circuit, Lit, Reset};
use latchwork_bdd::Bdd;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use rustc_hash::FxHashMap;

use super::RunGraph;
use crate::translate::{StepMemory, Translation, order, unrolled};

pub(crate) fn prefix_monitor(formula: &Formula, budget: &Budget) -> Result<(Vec<Signal>, Circuit), Limit> {
    let formula = unrolled(formula)?;
    let mut translation = Translation::new(&order(&formula, budget)?, StepMemory::Signals, budget);
    let condition = translation.condition(&formula, 0)?;
    let (runs, arena) = (RunGraph::of_monitors(&translation), &translation.arena);
    let live = runs.satisfying(&translation.terms, condition, &arena.manager.constant(true))?;
    let stays_live = runs.game.leading_to(&live)?;

    let (mut builder, mut lits) = (Builder::new(arena.signals.len()), FxHashMap::default());
    lits.extend(arena.signals.iter().enumerate().map(|(input, &(_, variable))| (variable, builder.input(input))));
    lits.extend(arena.latches.iter().map(|&(variable, _)| (variable, builder.latch(Reset::Zero))));
    let gates = |function: &Bdd, builder: &mut Builder| {
        budget.spend(function.node_count() as u64)?;
        function.fold(
            Lit::TRUE,
            |lit| !lit,
            |variable, low, high| Ok::<_, Limit>(builder.mux(lits[&variable], high, low)),
        )
    };
    for (variable, next) in &arena.latches {
        let next = gates(next, &mut builder)?;
        builder.set_next(lits[variable], next);
    }
    let output = gates(&stays_live, &mut builder)?;
    Ok((arena.signals.iter().map(|&(signal, _)| signal).collect(), builder.finish(&[output])))
}
