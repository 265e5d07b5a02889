//! Games whose condition has events: `F letter`, such as the breach of an invariant.
//!
//! Once an event has happened, the condition is a simpler one for the rest of the play. So a play goes through phases,
//! one for each condition, and each phase is solved after those that it can lead to.

use latchwork_bdd::Bdd;
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::FxHashMap;

use super::acceptance::Acceptance;
use super::graph::{Game, has_start};
use super::zielonka::{Dominion, Regions, Zielonka};
use crate::translate::events::{as_event, events};
use crate::translate::term::{Term, Terms};

/// With more nodes than this in its edges, even a game of one colour is cut down to its reachable states.
const LARGE_NODES: usize = 500;

pub(crate) struct Phase {
    /// The edges on which no event happens.
    pub stays: Bdd,
    /// The phase that each other edge leads to.
    pub exits: Vec<(Term, Bdd)>,
    pub regions: Regions,
    /// The states that the system wins.
    pub won: Bdd,
}

/// A solved game, by the conditions of its phases. The constant ones are left out.
pub(crate) struct Phases {
    pub start: Term,
    pub phases: FxHashMap<Term, Phase>,
    /// The edges of each colour that some phase has.
    pub colours: Vec<Bdd>,
    handicap: Option<Handicap>,
}

/// What makes the game harder for one player. If it wins all the same, its strategy is simpler.
pub(crate) struct Handicap {
    pub player: Player,
    /// Whether it loses by every event that does not win the play for it.
    pub first_phase_only: bool,
    /// The colours for which it has to win both if they recur and if they do not.
    pub conceded: Vec<Bdd>,
}

impl Phases {
    pub fn solve(game: &Game, terms: &mut Terms, start: Term, handicap: Option<Handicap>) -> Result<Self, Limit> {
        let mut phases = Self { start, phases: FxHashMap::default(), colours: Vec::new(), handicap };
        phases.visit(game, terms, start)?;
        Ok(phases)
    }

    pub fn winner(&self) -> Player {
        Player::from_realizable(
            self.phases.get(&self.start).map_or(self.start == Term::TRUE, |phase| has_start(&phase.won)),
        )
    }

    fn visit(&mut self, game: &Game, terms: &mut Terms, condition: Term) -> Result<(), Limit> {
        if condition <= Term::FALSE || self.phases.contains_key(&condition) {
            return Ok(());
        }
        let (mut stays, mut exits) = (game.manager.constant(true), Vec::<(Term, Bdd)>::new());
        let confined =
            self.handicap.as_ref().filter(|handicap| handicap.first_phase_only).map(|handicap| handicap.player);
        for event in events(terms, condition, false) {
            let letter = as_event(terms, event).unwrap_or_else(|| game.manager.constant(false));
            let leaving = stays.and(&letter)?;
            stays = stays.without(&letter)?;
            let after = match (terms.replace(condition, &[(event, Term::TRUE), (!event, Term::FALSE)])?, confined) {
                (after, Some(Player::System)) if after != Term::TRUE => Term::FALSE,
                (after, Some(Player::Environment)) if after != Term::FALSE => Term::TRUE,
                (after, _) => after,
            };
            self.visit(game, terms, after)?;
            match self.phases.get(&after) {
                None => exits.push((after, leaving)),
                Some(phase) => {
                    exits.push((after, leaving.and(&phase.stays)?));
                    for (further, edges) in &phase.exits {
                        exits.push((*further, leaving.and(edges)?));
                    }
                }
            }
        }
        exits.retain(|(_, edges)| !edges.is_false());
        let regions = self.solve_phase(game, terms, condition, &stays, &exits)?;
        tracing::debug!(?condition, work = terms.budget.spent(), "solved a phase");
        self.phases.insert(condition, Phase { won: regions.won(Player::System)?, stays, exits, regions });
        Ok(())
    }

    fn solve_phase(
        &mut self,
        game: &Game,
        terms: &mut Terms,
        condition: Term,
        stays: &Bdd,
        exits: &[(Term, Bdd)],
    ) -> Result<Regions, Limit> {
        let mut good = game.manager.constant(false);
        for (after, edges) in exits {
            let won =
                self.phases.get(after).map_or(game.manager.constant(*after == Term::TRUE), |phase| phase.won.clone());
            good = good.or(&edges.and(&game.leading_to(&won)?)?)?;
        }
        let bad = !stays.or(&good)?;
        let start_only = condition == self.start;
        let (mut rest, mut dominions) = (game.subgame(game.manager.constant(true))?, Vec::new());
        for (player, target) in [(Player::System, good), (Player::Environment, bad)] {
            let attractor;
            (attractor, rest) = game.attract_along(stays, player, &rest, target, start_only)?;
            dominions.push(Dominion { player, core: None, attractor });
        }
        let mut acceptance = Acceptance::of(terms, condition)?;
        if let Some(Handicap { player, conceded, .. }) = &self.handicap {
            acceptance.concede(*player, conceded)?;
        }
        let Acceptance { colours, function } = acceptance;
        self.colours.extend(Vec::from_iter(colours.iter().filter(|colour| !self.colours.contains(colour)).cloned()));
        tracing::debug!(colours = colours.len(), edges = rest.edges.node_count(), "solved the events");
        let is_large = colours.len() > 2 || !colours.is_empty() && rest.edges.node_count() > LARGE_NODES;
        if start_only && is_large && has_start(&rest.states) {
            rest = game.reachable_part(rest, colours.len(), &terms.budget)?;
        }
        let mut regions = Zielonka::new(game, colours).solve(rest, function, 0, start_only)?;
        regions.dominions.splice(..0, dominions);
        Ok(regions)
    }
}
