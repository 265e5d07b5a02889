//! Conditions with events: `F letter`, such as the breach of an invariant.
//!
//! An event simplifies the condition for good, so a play goes through phases, and each is solved after those that
//! it can lead to. Phases multiply, so only a few events get them; the others are latched and become colours.

use std::collections::VecDeque;

use latchwork_bdd::{Bdd, Manager};
use latchwork_budget::Limit;
use latchwork_spec::Player;
use rustc_hash::{FxHashMap, FxHashSet};

use crate::arena::Arena;
use crate::game::{Game, has_start};
use crate::term::{Shape, Term, Terms};
use crate::zielonka::{Dominion, Solution, Solver};

const MAX_PHASE_EVENTS: usize = 4;

/// The letter of `F letter`.
fn as_event(terms: &Terms, term: Term) -> Option<Bdd> {
    terms.as_letter(terms.as_eventually(term)?)
}

/// The events, nearest to the root first. A decisive one settles a conjunction or disjunction when it happens.
fn events(terms: &Terms, condition: Term, only_decisive: bool) -> Vec<Term> {
    let (mut found, mut seen, mut queue) = (Vec::new(), FxHashSet::default(), VecDeque::from([(condition, None)]));
    let mut listed = FxHashSet::default();
    while let Some((term, in_disjunction)) = queue.pop_front() {
        match terms.shape(term) {
            _ if !seen.insert((term, in_disjunction)) => {}
            Shape::All(operands) => queue.extend(operands.iter().map(|&operand| (operand, Some(false)))),
            Shape::Any(operands) => queue.extend(operands.iter().map(|&operand| (operand, Some(true)))),
            _ => {
                for (event, positive) in [(term, true), (!term, false)] {
                    let wanted = !only_decisive || in_disjunction != Some(!positive);
                    if wanted && as_event(terms, event).is_some() && listed.insert(event) {
                        found.push(event);
                    }
                }
            }
        }
    }
    found
}

/// A part of a condition with some events latched.
#[derive(Clone)]
enum Latched {
    /// It holds if this letter ends up true. The letter changes only finitely often.
    Stable(Bdd),
    Other(Term),
}

impl Latched {
    fn negated(self) -> Self {
        match self {
            Self::Stable(letter) => Self::Stable(!letter),
            Self::Other(term) => Self::Other(!term),
        }
    }
}

struct Latcher<'a> {
    terms: &'a mut Terms,
    arena: &'a mut Arena,
    known: FxHashMap<Term, Latched>,
}

/// The same condition with few events.
pub(crate) fn with_few_events(condition: Term, terms: &mut Terms, arena: &mut Arena) -> Result<Term, Limit> {
    let kept = events(terms, condition, true).into_iter().take(MAX_PHASE_EVENTS);
    let known = kept.map(|event| (event, Latched::Other(event))).collect();
    match (Latcher { terms, arena, known }).visit(condition)? {
        Latched::Other(term) => Ok(term),
        Latched::Stable(letter) => {
            let letter = terms.letter(letter);
            terms.recurrence(letter)
        }
    }
}

impl Latcher<'_> {
    fn visit(&mut self, term: Term) -> Result<Latched, Limit> {
        if let Some(latched) = self.known.get(&term) {
            return Ok(latched.clone());
        }
        let latched = match (self.terms.shape(term), as_event(self.terms, term)) {
            (_, Some(event)) => Latched::Stable(self.arena.latch(&event, &self.arena.manager.constant(true))?),
            (Shape::All(operands), _) => self.conjunction(&operands)?,
            (Shape::Letter(_), _) => Latched::Other(term),
            _ if self.terms.is_limit(term) => Latched::Other(term),
            _ => self.visit(!term)?.negated(),
        };
        self.known.insert(term, latched.clone());
        Ok(latched)
    }

    /// Stable letters join a colour that is there already.
    fn conjunction(&mut self, operands: &[Term]) -> Result<Latched, Limit> {
        let (mut stable, mut others) = (Vec::new(), Vec::new());
        for &operand in operands {
            match self.visit(operand)? {
                Latched::Stable(letter) => stable.push(letter),
                Latched::Other(term) => others.push(term),
            }
        }
        let stable = self.arena.manager.all(stable)?;
        if others.is_empty() {
            return Ok(Latched::Stable(stable));
        }
        let terms = &mut *self.terms;
        let stable = terms.letter(stable);
        let persistent = others.iter().any(|&other| terms.as_recurrence(!other).is_some());
        match others.iter().enumerate().find_map(|(at, &other)| Some((at, terms.as_recurrence(other)?))) {
            Some((at, colour)) if !persistent => {
                let both = terms.all([colour, stable])?;
                others[at] = terms.recurrence(both)?;
            }
            _ => others.push(!terms.recurrence(!stable)?),
        }
        Ok(Latched::Other(terms.all(others)?))
    }
}

pub(crate) struct Phase {
    /// The edges on which no event happens.
    pub stays: Bdd,
    /// The phase that each other edge leads to.
    pub exits: Vec<(Term, Bdd)>,
    pub solution: Solution,
    /// The states that the system wins.
    pub won: Bdd,
}

/// A solved game, by the conditions of its phases. The constant ones are left out.
pub(crate) struct Phases {
    pub start: Term,
    pub phases: FxHashMap<Term, Phase>,
    /// This player counts on no later phase: unless an event wins at once, it loses.
    wary: Option<Player>,
}

impl Phases {
    pub fn solve(game: &Game, terms: &mut Terms, start: Term, wary: Option<Player>) -> Result<Self, Limit> {
        let mut phases = Self { start, phases: FxHashMap::default(), wary };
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
        for event in events(terms, condition, false) {
            let letter = as_event(terms, event).unwrap_or_else(|| game.manager.constant(false));
            let leaving = stays.and(&letter)?;
            stays = stays.without(&letter)?;
            let after = match (terms.replace(condition, &[(event, Term::TRUE), (!event, Term::FALSE)])?, self.wary) {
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
        let solution = self.solve_phase(game, terms, condition, &stays, &exits)?;
        tracing::debug!(?condition, work = game.manager.work(), "solved a phase");
        self.phases.insert(condition, Phase { won: solution.won(Player::System)?, stays, exits, solution });
        Ok(())
    }

    fn solve_phase(
        &self,
        game: &Game,
        terms: &mut Terms,
        condition: Term,
        stays: &Bdd,
        exits: &[(Term, Bdd)],
    ) -> Result<Solution, Limit> {
        let mut good = game.manager.constant(false);
        for (after, edges) in exits {
            let won =
                self.phases.get(after).map_or(game.manager.constant(*after == Term::TRUE), |phase| phase.won.clone());
            good = good.or(&edges.and(&game.leading_to(&won)?)?)?;
        }
        let bad = !stays.or(&good)?;
        let hurried = condition == self.start;
        let (mut rest, mut dominions) = (game.subgame(game.manager.constant(true))?, Vec::new());
        for (player, target) in [(Player::System, good), (Player::Environment, bad)] {
            let attractor;
            (attractor, rest) = game.attract_along(stays, player, &rest, target, hurried)?;
            dominions.push(Dominion { player, core: None, attractor });
        }
        let mut palette =
            Palette { manager: Manager::new(&terms.budget), colours: Vec::new(), known: FxHashMap::default() };
        palette.manager.set_reordering(false);
        let acceptance = palette.acceptance(terms, condition)?;
        tracing::debug!(
            colours = palette.colours.len(),
            edges = rest.edges.node_count(),
            work = game.manager.work(),
            "solved the events"
        );
        if hurried && palette.colours.len() > 2 && has_start(&rest.states) {
            rest = game.reachable_part(rest, &terms.budget)?;
        }
        let mut solution = Solver::new(game, palette.colours).solve(rest, acceptance, 0, hurried)?;
        solution.dominions.splice(..0, dominions);
        Ok(solution)
    }
}

/// Conditions as Boolean functions with one variable for each colour.
struct Palette {
    manager: Manager,
    colours: Vec<Bdd>,
    known: FxHashMap<Term, Bdd>,
}

impl Palette {
    /// What `condition` says of the plays without events.
    fn acceptance(&mut self, terms: &Terms, condition: Term) -> Result<Bdd, Limit> {
        if let Some(acceptance) = self.known.get(&condition) {
            return Ok(acceptance.clone());
        }
        let colour = terms.as_recurrence(condition).and_then(|body| terms.as_letter(body));
        let acceptance = match (terms.shape(condition), colour) {
            (_, Some(colour)) => {
                self.colours.push(colour);
                self.manager.literal(self.manager.add_variable(), true)
            }
            (Shape::All(operands), _) => {
                let operands = operands.iter().map(|&operand| self.acceptance(terms, operand));
                let operands = operands.collect::<Result<Vec<_>, _>>()?;
                self.manager.all(operands)?
            }
            _ if as_event(terms, condition).is_some() => self.manager.constant(false),
            _ => !self.acceptance(terms, !condition)?,
        };
        self.known.insert(condition, acceptance.clone());
        Ok(acceptance)
    }
}
