//! Whether assumptions can be met, and whether a controller keeps that possible.
//!
//! A state of the assumptions' monitors is *live* if some run from it meets them. A controller is *vacuous* if a run of
//! it reaches a live state from which no run of the controller meets them, or in which it may make a fatal move. Finding
//! these states takes games with a single player.

mod cooperate;
mod prefix;

use latchwork_aiger::{Circuit, Lit};
use latchwork_bdd::{Bdd, Manager, Substitution, Var, Variables};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_spec::Player;

pub(crate) use self::cooperate::cooperative_controller;
pub(crate) use self::prefix::prefix_monitor;
use crate::reach::reachable;
use crate::solve::acceptance::Acceptance;
use crate::solve::graph::{Game, has_start};
use crate::solve::zielonka::Zielonka;
use crate::translate::term::{Term, Terms};
use crate::translate::{StepMemory, Translation, order, unrolled};

/// Why some assumptions cannot be met. Each variant has the indices of a minimal set of them that is to blame.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Conflict {
    /// No run at all meets them.
    Unsatisfiable(Vec<usize>),
    /// The controller can bring a run to a point where they could still be met, but no longer with it.
    Vacuous(Vec<usize>),
}

/// The runs of the monitors, alone or together with a controller.
struct RunGraph {
    game: Game,
    /// Replaces the outputs by the controller's functions.
    outputs: Substitution,
}

impl RunGraph {
    /// The runs in which all signals are free.
    fn of_monitors(translation: &Translation) -> Self {
        let arena = &translation.arena;
        Self::new(translation, arena.latches.clone(), arena.manager.substitution([]))
    }

    fn new(translation: &Translation, latches: Vec<(Var, Bdd)>, outputs: Substitution) -> Self {
        let signals = translation.arena.signals.iter().map(|&(_, variable)| variable).collect();
        Self { game: Game::new(&translation.arena.manager, latches, Player::System, [signals, Vec::new()]), outputs }
    }

    /// The runs in which `controller`, whose latches start low, drives the signals after its inputs.
    fn of_controller(translation: &Translation, controller: &Circuit, cone: &[bool]) -> Result<Self, Limit> {
        let (arena, manager) = (&translation.arena, &translation.arena.manager);
        let mut values = vec![manager.constant(false); controller.var_count()];
        let value =
            |lit: Lit, values: &[Bdd]| if lit.is_negated() { !&values[lit.var()] } else { values[lit.var()].clone() };
        let inputs = controller.input_count();
        for &(signal, variable) in arena.signals.iter().filter(|(signal, _)| signal.index() < inputs) {
            values[controller.input_lit(signal.index()).var()] = manager.literal(variable, true);
        }
        let mut own = Vec::new();
        for (var, latch) in (1 + inputs..).zip(controller.latches()).filter(|&(var, _)| cone[var]) {
            let variable = manager.add_variable_at(0);
            values[var] = manager.literal(variable, true);
            own.push((variable, latch.next));
        }
        for (var, &[a, b]) in (controller.gate_lit(0).var()..).zip(controller.gates()).filter(|&(var, _)| cone[var]) {
            values[var] = value(a, &values).and(&value(b, &values))?;
        }
        let outputs = manager.substitution(arena.signals.iter().filter_map(|&(signal, variable)| {
            Some((variable, value(controller.outputs()[signal.index().checked_sub(inputs)?], &values)))
        }));
        let mut latches = Vec::from_iter(own.into_iter().map(|(variable, next)| (variable, value(next, &values))));
        drop(values);
        for (variable, next) in &arena.latches {
            latches.push((*variable, next.compose(&outputs)?));
        }
        Ok(Self::new(translation, latches, outputs))
    }

    /// The states from which some run along `edges` satisfies `condition`. Each edge leads to a state that has one.
    fn satisfying(&self, terms: &Terms, condition: Term, edges: &Bdd) -> Result<Bdd, Limit> {
        let Acceptance { colours, function } = Acceptance::of(terms, condition)?;
        let colours = colours.iter().map(|colour| colour.compose(&self.outputs)).collect::<Result<_, _>>()?;
        let subgame = self.game.subgame(edges.clone())?;
        Zielonka::new(&self.game, colours).solve(subgame, function, 0, false)?.won(Player::System)
    }

    /// At least one of the reachable states, if there are any, that are `live` or follow a `fatal` edge, and from which no
    /// run satisfies `condition`.
    fn blocked(&self, terms: &Terms, condition: Term, live: &Bdd, fatal: &Bdd) -> Result<Bdd, Limit> {
        let (game, staying) = (&self.game, self.game.leading_to(live)?);
        let reached = reachable(&game.latches, &[], &staying, &game.manager.constant(true))?;
        let stuck = reached.without(&staying.exists(&game.first_signals)?)?;
        if !stuck.is_false() {
            return Ok(stuck);
        } else if let Some(edge) = reached.and(&fatal.compose(&self.outputs)?)?.pick_cube() {
            let is_high = |variable| edge.contains(&(variable, true));
            return Ok(game.manager.cube(game.latches.iter().map(|(latch, next)| (*latch, next.evaluate(is_high)))));
        }
        reached.without(&self.satisfying(terms, condition, &reached.and(&staying)?)?)
    }

    /// A minimal set of `conditions` that no run from one of `states` satisfies. All of them together are such a set.
    fn core(&self, terms: &mut Terms, conditions: &[Term], mut states: Bdd) -> Result<Vec<usize>, Limit> {
        let mut core = Vec::from_iter(0..conditions.len());
        if core.len() > 1 {
            let always = self.game.manager.constant(true);
            let edges = reachable(&self.game.latches, &[], &always, &always)?;
            for candidate in (0..conditions.len()).rev() {
                let others = Vec::from_iter(core.iter().copied().filter(|&other| other != candidate));
                let condition = terms.all(others.iter().map(|&other| conditions[other]))?;
                let left = states.without(&self.satisfying(terms, condition, &edges)?)?;
                if !left.is_false() {
                    (core, states) = (others, left);
                }
            }
        }
        Ok(core)
    }
}

fn start(manager: &Manager, latches: &[(Var, Bdd)]) -> Bdd {
    manager.cube(latches.iter().map(|&(latch, _)| (latch, false)))
}

/// The edges into `live` states, and the variables of the inputs and of the outputs.
struct Staying {
    edges: Bdd,
    signals: [Variables; 2],
}

impl Staying {
    fn new(translation: &Translation, free: &RunGraph, live: &Bdd, inputs: usize) -> Result<Self, Limit> {
        let arena = &translation.arena;
        let side =
            |is_input: bool| arena.signals.iter().filter(move |(signal, _)| (signal.index() < inputs) == is_input);
        let signals =
            [true, false].map(|is_input| arena.manager.variables(side(is_input).map(|&(_, variable)| variable)));
        Ok(Self { edges: free.game.leading_to(live)?, signals })
    }

    /// The edges whose outputs break the assumptions with any inputs, although their inputs left a way to meet them.
    fn fatal(&self) -> Result<Bdd, Limit> {
        let [inputs, outputs] = &self.signals;
        self.edges.exists(outputs)?.without(&self.edges.exists(inputs)?)
    }
}

pub(crate) fn conflict(
    assumptions: &[Formula],
    controller: Option<&Circuit>,
    budget: &Budget,
) -> Result<Option<Conflict>, Limit> {
    let assumptions = assumptions.iter().map(unrolled).collect::<Result<Vec<_>, _>>()?;
    let joint = Formula::all(assumptions.iter().cloned());
    let mut signals = order(&joint, budget)?;
    let controller = controller.map(|controller| {
        let outputs = signals.iter().filter_map(|signal| signal.index().checked_sub(controller.input_count()));
        let cone = controller.cone(outputs.map(|output| controller.outputs()[output]));
        let read = (0..controller.input_count()).filter(|&input| cone[1 + input]).map(|input| Signal(input as u32));
        signals.splice(..0, Vec::from_iter(read.filter(|signal| !signals.contains(signal))));
        (controller, cone)
    });
    let mut translation = Translation::new(&signals, StepMemory::Signals, budget);
    let conditions = assumptions.iter().map(|formula| translation.condition(formula, 0));
    let conditions = conditions.collect::<Result<Vec<_>, _>>()?;
    let (all, free) = (translation.terms.all(conditions.iter().copied())?, RunGraph::of_monitors(&translation));
    let manager = &free.game.manager;
    let live = free.satisfying(&translation.terms, all, &manager.constant(true))?;
    if !has_start(&live) {
        let core = free.core(&mut translation.terms, &conditions, start(manager, &free.game.latches))?;
        return Ok(Some(Conflict::Unsatisfiable(core)));
    }
    let Some((controller, cone)) = controller else { return Ok(None) };
    let controlled = RunGraph::of_controller(&translation, controller, &cone)?;
    let fatal = Staying::new(&translation, &free, &live, controller.input_count())?.fatal()?;
    let blocked = controlled.blocked(&translation.terms, all, &live, &fatal)?;
    if blocked.is_false() {
        return Ok(None);
    }
    Ok(Some(Conflict::Vacuous(controlled.core(&mut translation.terms, &conditions, blocked)?)))
}
