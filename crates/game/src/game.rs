//! The game graph and its attractors.
//!
//! A state values the latches. In a step the first player sets its signals, then the second; a state with both
//! moves is an edge. A subgame is a set of edges, each of which leads to a state that has one.

use latchwork_bdd::{Bdd, Manager, Substitution, Var, Variables};
use latchwork_budget::{Budget, Limit};
use latchwork_spec::{Player, Spec};

use crate::arena::Arena;
use crate::effort::Effort;
use crate::reach::reachable;

const REACH_STEPS: u64 = 200_000;

pub(crate) struct Game {
    pub manager: Manager,
    pub first: Player,
    pub first_signals: Variables,
    pub second_signals: Variables,
    pub latches: Vec<(Var, Bdd)>,
    next: Substitution,
}

#[derive(Clone)]
pub(crate) struct Subgame {
    pub edges: Bdd,
    /// The states with a first move.
    pub halves: Bdd,
    pub states: Bdd,
}

/// Where a player can force the play to some edges of a subgame.
pub(crate) struct Attractor {
    pub within: Subgame,
    pub target: Bdd,
    /// The edges that may be taken on the way.
    pub passable: Bdd,
    /// The states from which it takes at most one step, at most two, and so on.
    pub layers: Vec<Bdd>,
}

impl Attractor {
    pub fn states(&self) -> Bdd {
        self.layers.last().cloned().unwrap_or_else(|| self.target.manager().constant(false))
    }
}

/// Whether a set of states holds the one in which all latches are low.
pub(crate) fn has_start(states: &Bdd) -> bool {
    states.evaluate(|_| false)
}

impl Game {
    pub fn new(arena: &Arena, spec: &Spec) -> Self {
        let manager = arena.manager.clone();
        let first = if spec.moves_first(Player::System) { Player::System } else { Player::Environment };
        let [first_signals, second_signals] = [first, first.opponent()].map(|player| {
            let own = arena.signals.iter().filter(|(signal, _)| spec.drives(player).contains(&signal.index()));
            manager.variables(own.map(|&(_, variable)| variable))
        });
        Self {
            latches: arena.latches.clone(),
            next: manager.substitution(arena.latches.iter().cloned()),
            manager,
            first,
            first_signals,
            second_signals,
        }
    }

    pub fn subgame(&self, edges: Bdd) -> Result<Subgame, Limit> {
        let halves = edges.exists(&self.second_signals)?;
        Ok(Subgame { states: halves.exists(&self.first_signals)?, halves, edges })
    }

    /// What the start reaches in a subgame, if that is found soon and is simpler; else all of it.
    pub fn reachable_part(&self, subgame: Subgame, budget: &Budget) -> Result<Subgame, Limit> {
        let reached =
            || subgame.edges.and(&reachable(&self.latches, &[], &subgame.edges, &self.manager.constant(true))?);
        match Effort::new(&self.manager, REACH_STEPS, budget, 0.2).attempt(1, reached)? {
            Some(edges) if edges.node_count() < subgame.edges.node_count() => self.subgame(edges),
            _ => Ok(subgame),
        }
    }

    /// The edges that lead to `states`.
    pub fn leading_to(&self, states: &Bdd) -> Result<Bdd, Limit> {
        states.compose(&self.next)
    }

    /// The attractor of `target`, and the subgame that is left without it.
    ///
    /// If `hurried`, the search ends once it has reached the start, and what is left is then empty.
    pub fn attract(
        &self,
        player: Player,
        within: &Subgame,
        target: Bdd,
        hurried: bool,
    ) -> Result<(Attractor, Subgame), Limit> {
        self.attract_along(&self.manager.constant(true), player, within, target, hurried)
    }

    /// Like [`Game::attract`], where only the `passable` edges lead on to their next state.
    pub fn attract_along(
        &self,
        passable: &Bdd,
        player: Player,
        within: &Subgame,
        target: Bdd,
        hurried: bool,
    ) -> Result<(Attractor, Subgame), Limit> {
        let mut attractor = Attractor {
            within: within.clone(),
            target: target.clone(),
            passable: passable.clone(),
            layers: Vec::new(),
        };
        let mut edges = target.clone();
        let conceded = loop {
            let (states, conceded) = if player == self.first {
                let escapes = within.edges.and_exists(&!&edges, &self.second_signals)?;
                let states = within.halves.and_exists(&!escapes, &self.first_signals)?;
                (states.clone(), states)
            } else {
                let halves = within.edges.and_exists(&edges, &self.second_signals)?;
                (within.states.without(&within.halves.and_exists(&!&halves, &self.first_signals)?)?, halves)
            };
            if states == attractor.states() {
                break conceded;
            }
            attractor.layers.push(states.clone());
            if states == within.states || hurried && has_start(&states) {
                break self.manager.constant(true);
            }
            edges = target.or(&self.leading_to(&states)?.and(passable)?)?;
        };
        let rest = within.edges.without(&conceded)?.without(&edges)?;
        Ok((attractor, if rest == within.edges { within.clone() } else { self.subgame(rest)? }))
    }
}
