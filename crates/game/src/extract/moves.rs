//! From a solved game to the winner's strategy.
//!
//! The strategy remembers the phase, and for each level of the Zielonka tree which objective it is pursuing. A counter
//! goes through a level's objectives in turn. It works from any value, so the subgames of one level share it, and
//! nothing has to reset it.

use latchwork_bdd::{Bdd, Var};
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::FxHashMap;

use crate::allowance::Allowance;
use crate::extract::encoding::Encoding;
use crate::extract::strategy::Strategy;
use crate::reach::Register;
use crate::solve::graph::{Attractor, Game, Subgame};
use crate::solve::phase::Phases;
use crate::solve::zielonka::Regions;
use crate::translate::term::Term;

/// The work for finding the objectives of one subgame that need no turn of their own.
const TOGETHER_WORK: u64 = 30_000;

/// A strategy on a part of the game. `allowed` is false and `update` is true elsewhere.
#[derive(Clone)]
struct Moves {
    allowed: Bdd,
    update: Bdd,
    /// How many counters it uses.
    height: usize,
}

pub(crate) struct Extractor<'a> {
    game: &'a Game,
    winner: Player,
    encoding: Encoding,
    allowance: &'a Allowance,
    counters: Vec<Vec<Register>>,
    known: FxHashMap<*const Regions, Moves>,
}

impl<'a> Extractor<'a> {
    pub fn new(game: &'a Game, winner: Player, encoding: Encoding, allowance: &'a Allowance) -> Self {
        Self { game, winner, encoding, allowance, counters: Vec::new(), known: FxHashMap::default() }
    }

    pub fn strategy(mut self, solved: &Phases) -> Result<Strategy, Limit> {
        let manager = self.game.manager.clone();
        // Only the phases that the winner's moves can enter get a number.
        let mut entered: Vec<Term> =
            solved.phases.contains_key(&solved.start).then_some(solved.start).into_iter().collect();
        let mut plans = Vec::new();
        while let Some(phase) = entered.get(plans.len()).map(|condition| &solved.phases[condition]) {
            let (mut moves, won) = (self.regions(&phase.regions, true)?, phase.regions.won(self.winner)?);
            let (mut settled, mut exits) = (manager.constant(false), Vec::new());
            for (after, edges) in &phase.exits {
                if !solved.phases.contains_key(after) {
                    if Player::from_realizable(*after == Term::TRUE) == self.winner {
                        settled = settled.or(edges)?;
                    }
                } else if won.and(&moves.allowed)?.intersects(edges)? {
                    entered.extend((!entered.contains(after)).then_some(*after));
                    exits.push((*after, edges));
                }
            }
            if self.winner != self.game.first {
                moves.allowed = moves.allowed.or(&settled)?;
            }
            plans.push((moves, won, settled, exits));
        }

        let count = entered.len().max(1);
        let bits: Vec<Register> = (0..Encoding::Binary.width(count)).map(|_| Register::at_top(&manager)).collect();
        let code = |condition: &Term, part: fn(&Register) -> Var| {
            let number = entered.iter().position(|other| other == condition).unwrap_or(0);
            manager.cube(bits.iter().map(part).zip(Encoding::Binary.code(number, count)))
        };
        let memory = bits.iter().chain(self.counters.iter().flatten()).copied().collect();
        let (always, monitors) = (manager.constant(true), self.game.latches.clone());
        let (states, open) = (manager.constant(entered.is_empty()), !&always);
        let mut strategy = Strategy { monitors, memory, states, allowed: always.clone(), update: always, open };
        for (condition, (moves, won, settled, exits)) in entered.iter().zip(plans) {
            let (here, mut next) = (code(condition, |bit| bit.now), code(condition, |bit| bit.next));
            for (after, edges) in exits {
                next = edges.ite(&code(&after, |bit| bit.next), &next)?;
            }
            strategy.states = here.ite(&won, &strategy.states)?;
            strategy.allowed = here.ite(&moves.allowed, &strategy.allowed)?;
            strategy.update = here.ite(&moves.update.and(&next)?, &strategy.update)?;
            strategy.open = here.ite(&!settled, &strategy.open)?;
        }
        for bits in self.counters.iter().filter(|bits| self.encoding == Encoding::OneHot && bits.len() > 2) {
            let is_code = |part: fn(&Register) -> Var| {
                let code = |value| manager.cube(bits.iter().map(part).zip(self.encoding.code(value, bits.len())));
                manager.any((0..bits.len()).map(code))
            };
            strategy.states = strategy.states.and(&is_code(|bit| bit.now)?)?;
            strategy.update = strategy.update.and(&is_code(|bit| bit.next)?)?;
        }
        Ok(strategy.trimmed())
    }

    /// `is_whole` says that these are the regions of a whole phase.
    fn regions(&mut self, regions: &Regions, is_whole: bool) -> Result<Moves, Limit> {
        if let Some(moves) = self.known.get(&std::ptr::from_ref(regions)) {
            return Ok(moves.clone());
        }
        let (mut all, winner) = (self.memoryless(self.game.manager.constant(false)), self.winner);
        for dominion in regions.dominions.iter().filter(|dominion| dominion.player == winner) {
            let mut allowed = self.approach(&dominion.attractor)?;
            if let Some(core) = &dominion.core {
                let inside = self.regions(core, false)?;
                allowed = core.won(winner)?.ite(&inside.allowed, &allowed)?;
                all.update = all.update.and(&inside.update)?;
                all.height = all.height.max(inside.height);
            }
            all.allowed = all.allowed.or(&allowed)?;
        }
        if regions.owner == winner {
            let rest = self.rest(regions, is_whole && all.height == 0)?;
            let (allowed, update) = (all.allowed.or(&rest.allowed)?, all.update.and(&rest.update)?);
            all = Moves { allowed, update, height: all.height.max(rest.height) };
        }
        self.known.insert(regions, all.clone());
        Ok(all)
    }

    fn memoryless(&self, allowed: Bdd) -> Moves {
        Moves { allowed, update: self.game.manager.constant(true), height: 0 }
    }

    /// The moves that reach the target or a lower layer.
    fn approach(&self, attractor: &Attractor) -> Result<Bdd, Limit> {
        let mut closer = self.game.manager.constant(false);
        for layer in &attractor.layers {
            let layer = Game::simplified(layer, &attractor.within)?;
            closer = closer.or(&self.game.leading_to(&layer)?.without(&layer)?)?;
            // Outside the subgame, the simplified layers have nothing in common, and their union can be exponential.
            if closer.node_count() > attractor.within.edges.node_count() {
                closer = closer.and(&attractor.within.edges)?;
            }
        }
        let closer = closer.and(&attractor.passable)?.or(&attractor.target)?;
        if self.winner != self.game.first {
            return attractor.within.edges.and(&closer);
        }
        attractor.within.first_moves.without(&attractor.within.edges.and_exists(&!closer, &self.game.second_signals)?)
    }

    /// The moves of the owner of what is left without the dominions.
    ///
    /// If no other subgame uses its counter, that `counts_everywhere`, which gives a much smaller diagram.
    fn rest(&mut self, regions: &Regions, counts_everywhere: bool) -> Result<Moves, Limit> {
        let rest = &regions.rest;
        let mut turns = Vec::new();
        for objective in &regions.objectives {
            let mut moves = self.regions(&objective.otherwise, false)?;
            moves.allowed = moves.allowed.or(&self.approach(&objective.attractor)?)?;
            turns.push((moves, &objective.attractor.target));
        }
        self.allowance.attempt_within(TOGETHER_WORK, 8, || self.serve_together(rest, &mut turns))?;
        if turns.len() < 2 {
            let anything = if self.winner == self.game.first { &rest.first_moves } else { &rest.edges };
            return Ok(turns.pop().map_or_else(|| self.memoryless(anything.clone()), |(moves, _)| moves));
        }

        let (manager, count) = (&self.game.manager, turns.len());
        let height = turns.iter().map(|(moves, _)| moves.height).max().unwrap_or(0);
        self.counters.resize(self.counters.len().max(height + 1), Vec::new());
        let bits = &mut self.counters[height];
        bits.resize_with(bits.len().max(self.encoding.width(count)), || Register::at_top(manager));
        let code = |turn: usize, part: fn(&Register) -> Var| {
            manager.cube(bits.iter().map(part).zip(self.encoding.code(turn % count, count)))
        };
        let mut all: Option<Moves> = None;
        for (turn, (moves, target)) in turns.into_iter().enumerate().rev() {
            let update =
                target.ite(&code(turn + 1, |bit| bit.next), &code(turn, |bit| bit.next))?.and(&moves.update)?;
            let update = if counts_everywhere { update } else { update.or(&!&rest.states)? };
            let here = code(turn, |bit| bit.now);
            all = Some(match all {
                // The last turn takes all values that are no other's.
                None => Moves { allowed: moves.allowed, update, height: height + 1 },
                Some(all) => Moves {
                    allowed: here.ite(&moves.allowed, &all.allowed)?,
                    update: here.ite(&update, &all.update)?,
                    ..all
                },
            });
        }
        Ok(all.unwrap_or_else(|| self.memoryless(manager.constant(false))))
    }

    /// Drops the turn of each objective whose moves can be made during the turns of all the others.
    fn serve_together(&self, rest: &Subgame, turns: &mut Vec<(Moves, &Bdd)>) -> Result<(), Limit> {
        let (choices, own) = if self.winner == self.game.first {
            (&rest.states, &self.game.first_signals)
        } else {
            (&rest.first_moves, &self.game.second_signals)
        };
        let compatible = |a: &Bdd, b: &Bdd| choices.entails(&a.and_exists(b, own)?)?.then(|| a.and(b)).transpose();
        // All at once takes linear time, and one by one quadratic.
        if turns.len() > 2 && turns.iter().all(|(moves, _)| moves.height == 0) {
            let mut joint = Some(self.game.manager.constant(true));
            for (moves, _) in turns.iter() {
                let Some(so_far) = joint else { break };
                joint = compatible(&so_far, &moves.allowed)?;
            }
            if let Some(joint) = joint {
                turns.truncate(1);
                turns[0].0.allowed = joint;
            }
        }
        'objectives: for at in (0..turns.len()).rev() {
            if turns.len() < 2 || turns[at].0.height > 0 {
                continue;
            }
            let mut joint = Vec::new();
            for (moves, _) in turns.iter() {
                let Some(both) = compatible(&moves.allowed, &turns[at].0.allowed)? else { continue 'objectives };
                joint.push(both);
            }
            turns.iter_mut().zip(joint).for_each(|((moves, _), both)| moves.allowed = both);
            turns.remove(at);
        }
        Ok(())
    }
}
