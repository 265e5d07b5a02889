//! Games that only a controller that is not vacuous wins.
//!
//! The reduction is that of obliging games (Chatterjee, Horn and Löding, "Obliging games", 2010). The system gets one
//! more output for each input, with which it suggests that input's value. A run that follows the suggestions from some
//! live state on has to meet the assumptions. The suggestions are left out of the circuit.

use latchwork_aiger::Circuit;
use latchwork_bdd::Bdd;
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::{Player, Spec};

use super::{RunGraph, Staying, conflict};
use crate::Wanted;
use crate::pipeline::{SolvedGame, Translator};
use crate::translate::term::Term;
use crate::translate::{Translation, unrolled};

/// How the system is held to the assumptions.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Duty {
    /// It stays in the live states whenever it has a move that does. This needs no suggestions and gives plainer
    /// circuits, but it does not stop the system from blocking a liveness assumption.
    StayLive,
    /// It suggests inputs.
    Suggest,
}

pub(crate) fn cooperative_controller(spec: &Spec, wanted: Wanted, budget: &Budget) -> Result<Option<Circuit>, Limit> {
    let assumptions = unrolled(&Formula::all(spec.premises().map(|property| property.formula.clone())))?;
    let translator = Translator::new(spec, budget)?;
    for duty in [Duty::StayLive, Duty::Suggest] {
        let (mut translation, condition) = translator.best(u64::MAX, budget)?;
        let added = condition_of(duty, spec, &assumptions, &mut translation)?;
        let condition = translation.terms.all([condition, added])?;
        let mut solved = SolvedGame::new(spec, (translation, condition), u64::MAX)?;
        if solved.winner() == Player::System {
            let circuit = solved.circuit(spec, wanted, budget)?;
            if duty == Duty::Suggest || conflict(std::slice::from_ref(&assumptions), Some(&circuit), budget)?.is_none()
            {
                return Ok(Some(circuit));
            }
        }
    }
    Ok(None)
}

fn condition_of(duty: Duty, spec: &Spec, assumptions: &Formula, translation: &mut Translation) -> Result<Term, Limit> {
    let (met, manager) = (translation.condition(assumptions, 0)?, translation.arena.manager.clone());
    let free = RunGraph::of_monitors(translation);
    let live = free.satisfying(&translation.terms, met, &manager.constant(true))?;
    let staying = Staying::new(translation, &free, &live, spec.inputs().len())?;
    let (fatal, Staying { edges: staying, signals: [inputs, outputs] }) = (staying.fatal()?, staying);
    let is_moore = spec.moves_first(Player::System);
    // The edges on which the system's move, and not the environment's, leaves the live states.
    let leaving = if is_moore {
        live.without(&staying.exists(&inputs)?)?
    } else {
        staying.exists(&outputs)?.without(&staying)?
    };
    if duty == Duty::StayLive {
        return never(translation, leaving);
    }

    let (arena, mut agreements) = (&mut translation.arena, Vec::new());
    let signals = arena.signals.iter().map(|&(signal, _)| signal);
    for input in Vec::from_iter(signals.filter(|signal| signal.index() < spec.inputs().len())) {
        let suggestion = Signal((spec.signals().len() + input.index()) as u32);
        arena.add_signal_beside(suggestion, input);
        // A Mealy controller moves after the environment, so it makes its suggestion a step earlier.
        let suggested = arena.signal(suggestion);
        let suggested = if is_moore { suggested } else { arena.latch(&suggested, &suggested)? };
        agreements.push(suggested.iff(&arena.signal(input))?);
    }
    let always = manager.constant(true);
    let has_suggested = if is_moore { always } else { arena.latch(&always, &always)? };
    let follows = manager.all(agreements)?.and(&live)?;
    let safe = never(translation, has_suggested.ite(&follows.without(&staying)?, &leaving)?.or(&fatal)?)?;
    let terms = &mut translation.terms;
    let deviates = terms.letter(!follows);
    let deviates = terms.recurrence(deviates)?;
    let honoured = terms.any([deviates, met])?;
    terms.all([safe, honoured])
}

fn never(translation: &mut Translation, edges: Bdd) -> Result<Term, Limit> {
    let letter = translation.terms.letter(edges);
    Ok(!translation.terms.eventually(letter)?)
}
