//! Games whose condition is any Boolean combination of `G F colour`, where a colour is a set of edges.
//!
//! This is Zielonka's algorithm ("Infinite games on finitely coloured graphs with applications to automata on
//! infinite trees", 1998) on sets of edges. The tree of the condition is never built: each subgame drops the colours
//! that it lacks or cannot avoid, and derives its children from what is left. So a safety game costs one attractor,
//! and Büchi and GR(1) games cost what their usual fixpoints do.

use std::rc::Rc;

use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::FxHashMap;

use crate::solve::graph::{Attractor, Game, Subgame, has_start};

/// From this depth on, dropping the same colours in another order leads to the same subgame, so results are kept.
const SHARED_DEPTH: usize = 3;

/// States that one player wins and that were taken out of a game.
pub(crate) struct Dominion {
    pub player: Player,
    /// The game that it wins once it is there. Without one, the attractor's target leaves the game.
    pub core: Option<Rc<Regions>>,
    pub attractor: Attractor,
}

/// One of the things that the owner of a game has to do in turn: reach some colours, or win without them.
pub(crate) struct Subgoal {
    pub attractor: Attractor,
    pub otherwise: Rc<Regions>,
}

/// The winning regions of a game, with the attractors from which a strategy is made.
pub(crate) struct Regions {
    pub dominions: Vec<Dominion>,
    /// Who wins what is left without the dominions.
    pub owner: Player,
    pub rest: Subgame,
    pub objectives: Vec<Subgoal>,
}

impl Regions {
    /// The states that `player` wins.
    pub fn won(&self, player: Player) -> Result<Bdd, Limit> {
        let taken = self.dominions.iter().filter(|dominion| dominion.player == player);
        let left = (self.owner == player).then(|| self.rest.states.clone());
        self.rest.states.manager().any(taken.map(|dominion| dominion.attractor.states()).chain(left))
    }
}

pub(crate) struct Zielonka<'a> {
    game: &'a Game,
    /// The edges of each colour, by its variable in the manager of the conditions.
    colours: Vec<Bdd>,
    solved: FxHashMap<(Bdd, Bdd), Rc<Regions>>,
}

impl<'a> Zielonka<'a> {
    pub fn new(game: &'a Game, colours: Vec<Bdd>) -> Self {
        Self { game, colours, solved: FxHashMap::default() }
    }

    /// Solves `rest`, in which the system wins if the colours seen infinitely often satisfy `condition`.
    ///
    /// If `start_only`, it ends as soon as the start is in a dominion.
    pub fn solve(
        &mut self,
        mut rest: Subgame,
        mut condition: Bdd,
        depth: usize,
        start_only: bool,
    ) -> Result<Regions, Limit> {
        let (mut dominions, mut turn) = (Vec::new(), 0);
        'shrunk: loop {
            condition = self.narrowed(condition, &rest)?;
            let owner = Player::from_realizable(condition.evaluate(|_| true));
            let children = children(&condition)?;
            let mut objectives = Vec::new();
            for _ in &children {
                let missing = &children[turn % children.len()];
                turn += 1;
                let target = self.game.manager.any(missing.iter().map(|colour| &self.colours[colour.index()]))?;
                let (attractor, avoiding) = self.game.attract(owner, &rest, target, false)?;
                let without =
                    condition.restrict(&condition.manager().cube(missing.iter().map(|&colour| (colour, false))))?;
                let otherwise = self.shared(avoiding, without, depth + 1)?;
                let lost = otherwise.won(owner.opponent())?;
                if !lost.is_false() {
                    let attractor;
                    (attractor, rest) =
                        self.game.attract(owner.opponent(), &rest, self.game.leading_to(&lost)?, start_only)?;
                    dominions.push(Dominion { player: owner.opponent(), core: Some(otherwise), attractor });
                    continue 'shrunk;
                }
                objectives.push(Subgoal { attractor, otherwise });
            }
            objectives.rotate_right(turn % children.len().max(1));
            debug_assert!(!start_only || rest.states.is_false() || has_start(&rest.states));
            return Ok(Regions { dominions, owner, rest, objectives });
        }
    }

    fn shared(&mut self, subgame: Subgame, condition: Bdd, depth: usize) -> Result<Rc<Regions>, Limit> {
        let key = (subgame.edges.clone(), condition.clone());
        if let Some(regions) = self.solved.get(&key) {
            return Ok(regions.clone());
        }
        let regions = Rc::new(self.solve(subgame, condition, depth, false)?);
        if depth >= SHARED_DEPTH {
            self.solved.insert(key, regions.clone());
        }
        Ok(regions)
    }

    /// The condition without the colours that are on no edge of the subgame, or on all.
    fn narrowed(&self, condition: Bdd, subgame: &Subgame) -> Result<Bdd, Limit> {
        let mut known = Vec::new();
        for colour in condition.support() {
            let edges = &self.colours[colour.index()];
            if !subgame.edges.intersects(edges)? {
                known.push((colour, false));
            } else if subgame.edges.entails(edges)? {
                known.push((colour, true));
            }
        }
        condition.restrict(&condition.manager().cube(known))
    }
}

/// The least sets of colours whose absence changes the winner.
fn children(condition: &Bdd) -> Result<Vec<Vec<Var>>, Limit> {
    let mut flipped = if condition.evaluate(|_| true) { !condition } else { condition.clone() };
    let mut found = Vec::new();
    while !flipped.is_false() {
        // The model that is greatest in the order of the variables is maximal.
        let (mut missing, mut at) = (Vec::new(), flipped.clone());
        while let Some((colour, low, high)) = at.branches() {
            missing.extend(high.is_false().then_some(colour));
            at = if high.is_false() { low } else { high };
        }
        flipped = flipped.without(&condition.manager().cube(missing.iter().map(|&colour| (colour, false))))?;
        found.push(missing);
    }
    Ok(found)
}
