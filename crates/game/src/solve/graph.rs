//! The game graph and its attractors.
//!
//! A state values the latches. In a step the first player sets its signals, then the second; a state with both
//! moves is an edge. A subgame is a set of edges, each of which leads to a state that has one.

use latchwork_bdd::{Bdd, Manager, Substitution, Var, Variables};
use latchwork_budget::{Budget, Limit};
use latchwork_spec::Player;

use crate::allowance::Allowance;
use crate::reach::reachable;

/// The work for restricting a game to its reachable states: at least, and for each pair of colours.
const REACH_WORK: u64 = 9_000;
const REACH_WORK_PER_PAIR: u64 = 40;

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
    /// The pairs of a state and a move of the first player that belong to an edge.
    pub first_moves: Bdd,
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
    /// `signals` has the variables of the `first` player, and then those of its opponent.
    pub fn new(manager: &Manager, latches: Vec<(Var, Bdd)>, first: Player, signals: [Vec<Var>; 2]) -> Self {
        let [first_signals, second_signals] = signals.map(|variables| manager.variables(variables));
        let next = manager.substitution(latches.iter().cloned());
        Self { manager: manager.clone(), first, first_signals, second_signals, latches, next }
    }

    pub fn subgame(&self, edges: Bdd) -> Result<Subgame, Limit> {
        let first_moves = edges.exists(&self.second_signals)?;
        Ok(Subgame { states: first_moves.exists(&self.first_signals)?, first_moves, edges })
    }

    /// The part of a subgame that the start reaches, if that is quick to find and its BDD is not much larger, or else all
    /// of it. The more `colours` there are, the more attractors gain from it.
    pub fn reachable_part(&self, subgame: Subgame, colours: usize, budget: &Budget) -> Result<Subgame, Limit> {
        let reached =
            || subgame.edges.and(&reachable(&self.latches, &[], &subgame.edges, &self.manager.constant(true))?);
        let work = REACH_WORK.max(REACH_WORK_PER_PAIR * (colours as u64).pow(2));
        match Allowance::new(&self.manager, work, budget, 0.5).attempt(1, reached)? {
            Some(edges) if edges.node_count() < subgame.edges.node_count() * (2 + colours / 4) => self.subgame(edges),
            _ => Ok(subgame),
        }
    }

    /// The edges that lead to `states`.
    pub fn leading_to(&self, states: &Bdd) -> Result<Bdd, Limit> {
        states.compose(&self.next)
    }

    /// A set with a small diagram that has the same states of `subgame` as `states`.
    pub fn simplified(states: &Bdd, subgame: &Subgame) -> Result<Bdd, Limit> {
        let restricted = states.restrict(&subgame.states)?;
        Ok(if restricted.node_count() < states.node_count() { restricted } else { states.clone() })
    }

    /// The attractor of `target`, and the subgame that is left without it.
    ///
    /// If `start_only`, the search ends once it has reached the start, and what is left is then empty.
    pub fn attract(
        &self,
        player: Player,
        within: &Subgame,
        target: Bdd,
        start_only: bool,
    ) -> Result<(Attractor, Subgame), Limit> {
        self.attract_along(&self.manager.constant(true), player, within, target, start_only)
    }

    /// Like [`Game::attract`], where only the `passable` edges lead on to their next state.
    pub fn attract_along(
        &self,
        passable: &Bdd,
        player: Player,
        within: &Subgame,
        target: Bdd,
        start_only: bool,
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
                let states = within.first_moves.and_exists(&!escapes, &self.first_signals)?;
                (states.clone(), states)
            } else {
                let first_moves = within.edges.and_exists(&edges, &self.second_signals)?;
                (
                    within.states.without(&within.first_moves.and_exists(&!&first_moves, &self.first_signals)?)?,
                    first_moves,
                )
            };
            if states == attractor.states() {
                break conceded;
            }
            attractor.layers.push(states.clone());
            if states == within.states || start_only && has_start(&states) {
                break self.manager.constant(true);
            }
            edges = target.or(&self.leading_to(&Self::simplified(&states, within)?)?.and(passable)?)?;
        };
        let rest = within.edges.without(&conceded)?.without(&edges)?;
        Ok((attractor, if rest == within.edges { within.clone() } else { self.subgame(rest)? }))
    }
}
