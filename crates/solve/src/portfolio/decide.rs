//! From a specification to its first proved circuit: split, solve the parts, compose, prove.

use std::sync::Arc;

use latchwork_budget::Budget;
use latchwork_spec::Player;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Synthesis;
use crate::error::ignore_limit;
use crate::part::findings::{Entry, Request};
use crate::part::subproblem::Subproblem;
use crate::split::{Component, ComponentKey, Scope, Splitter};
use crate::{Error, Stage};

/// The share of the time for solving the parts. The rest is for proving the whole.
const SOLVING_SHARE: f64 = 0.92;
/// [`Scope::Private`] is tried first if it makes the parts this many times smaller.
const PRIVATE_GAIN: usize = 3;

/// The components with which a player wins: all of them for the system, and one for the environment.
pub(super) struct Split {
    splitter: Splitter,
    pub player: Player,
    /// Equal components have the same subproblem.
    pub components: Vec<(Component, Arc<Subproblem>)>,
    /// Whether the only component is the whole specification, simplified.
    pub is_whole: bool,
}

pub(super) fn distinct(components: &[(Component, Arc<Subproblem>)]) -> Vec<Arc<Subproblem>> {
    let mut seen = FxHashSet::default();
    components.iter().map(|(_, each)| each).filter(|each| seen.insert(Arc::as_ptr(each))).cloned().collect()
}

/// The subproblems of one pass, so that equal components are solved once.
struct Subproblems<'a> {
    synthesis: &'a Synthesis<'a>,
    splitter: &'a Splitter,
    request: Request,
    known: FxHashMap<ComponentKey, Arc<Subproblem>>,
    budget: &'a Budget,
}

impl Subproblems<'_> {
    /// Solves `components`, until the environment wins one. A `hint` for the whole is tried on each of them first.
    fn solve(
        &mut self,
        components: Vec<Component>,
        hint: Option<&Hint>,
    ) -> Result<Vec<(Component, Arc<Subproblem>)>, Error> {
        let mut solved = Vec::new();
        for component in components {
            let key = component.key();
            let subproblem = match self.known.get(&key) {
                Some(known) => known.clone(),
                None => self.started(&component, hint)?,
            };
            self.known.insert(key, subproblem.clone());
            solved.push((component, subproblem));
        }
        let mut open = distinct(&solved);
        open.retain(|subproblem| !subproblem.findings.is_answered());
        if solved.iter().all(|(_, each)| each.findings.winner() != Some(Player::Environment)) && !open.is_empty() {
            self.synthesis.solve_all(&open, self.budget)?;
        }
        Ok(solved)
    }

    fn started(&self, component: &Component, hint: Option<&Hint>) -> Result<Arc<Subproblem>, Error> {
        let subproblem = Subproblem::new(&*self.synthesis.portfolio.verifier, &component.spec, self.request.clone())?;
        if let Some(Hint { player, circuit, engine }) = hint {
            let circuit = self.splitter.project(*player, circuit, component);
            ignore_limit(subproblem.part(engine, self.budget).submit(*player, &circuit))?;
        }
        Ok(subproblem)
    }
}

/// A circuit over the signals of the whole that may win some component.
struct Hint {
    player: Player,
    circuit: latchwork_aiger::Circuit,
    engine: String,
}

impl From<Entry> for Hint {
    fn from(Entry { evidence, engine, .. }: Entry) -> Self {
        Self { player: evidence.player(), circuit: evidence.circuit().clone(), engine }
    }
}

/// The circuits of `components` as one, or `None` if only the verdict was wanted.
fn composed(splitter: &Splitter, player: Player, components: &[(Component, Arc<Subproblem>)]) -> Option<Hint> {
    let entries = components.iter().map(|(_, each)| each.findings.best()).collect::<Option<Vec<_>>>()?;
    let circuits = components.iter().zip(&entries).map(|((component, _), entry)| (component, entry.evidence.circuit()));
    let mut engines = Vec::from_iter(entries.iter().flat_map(|entry| entry.engine.split('+')));
    engines.sort_unstable();
    engines.dedup();
    Some(Hint { player, circuit: splitter.compose(player, circuits), engine: engines.join("+") })
}

impl Synthesis<'_> {
    /// Finds the winner of the whole, and a circuit unless only the verdict is wanted. Returns the parts that gave it.
    ///
    /// Vacuity plays no role yet, so that the verdict comes as soon as it can.
    pub(super) fn decide(&self) -> Result<Option<Split>, Error> {
        let split = match self.solve_parts(false, &self.budget.portion(SOLVING_SHARE)) {
            Err(Error::NoAnswer(_)) => None,
            outcome => outcome?,
        };
        if let Some(split) = &split {
            self.submit_composed(split, &self.budget)?;
        }
        if split.is_none() || self.portfolio.includes_whole && !self.whole.findings.is_settled() {
            self.solve_all(std::slice::from_ref(&self.whole), &self.budget)?;
        }
        Ok(split)
    }

    /// Splits the specification and solves its parts, starting from the whole's circuit if there is one. `None` if only
    /// the whole can decide it.
    pub(super) fn solve_parts(&self, avoids_vacuity: bool, budget: &Budget) -> Result<Option<Split>, Error> {
        self.report(Stage::Splitting);
        let splitter = Splitter::new(self.spec(), avoids_vacuity, budget)?;
        let mut attempts = vec![splitter.components(Scope::Connected, budget)?];
        if self.spec().premises().nth(1).is_some() {
            let private = splitter.components(Scope::Private, budget)?;
            let largest = |components: &[Component]| components.last().map_or(0, |last| last.spec.size());
            if PRIVATE_GAIN * largest(&private) <= largest(&attempts[0]) {
                attempts.insert(0, private);
            }
        }
        if self.portfolio.includes_whole && attempts[0].len() == 1 {
            return Ok(None);
        }

        let request = Request {
            avoids_vacuity,
            defers_proof: !avoids_vacuity,
            progress: None,
            ..self.whole.findings.request.clone()
        };
        let mut subproblems =
            Subproblems { synthesis: self, splitter: &splitter, request, known: FxHashMap::default(), budget };
        let hint = self.whole.findings.best().map(Hint::from);
        for components in attempts {
            let is_whole = components.len() == 1;
            let mut components = subproblems.solve(components, hint.as_ref())?;
            let is_lost = |(_, each): &(_, Arc<Subproblem>)| each.findings.winner() == Some(Player::Environment);
            let Some(lost) = components.iter().position(is_lost) else {
                return Ok(Some(Split { splitter, player: Player::System, components, is_whole }));
            };
            components = vec![components.swap_remove(lost)];
            if !components[0].0.is_implied {
                // The environment also has to meet the assumptions that this part lacks.
                let hint = composed(&splitter, Player::Environment, &components);
                components = subproblems.solve(vec![splitter.widened(&components[0].0, budget)?], hint.as_ref())?;
            }
            if is_lost(&components[0]) {
                return Ok(Some(Split { splitter, player: Player::Environment, components, is_whole }));
            }
        }
        Ok(None)
    }

    /// Composes the best circuits of the parts, and has the result proved against the specification as it was given.
    pub(super) fn submit_composed(&self, split: &Split, budget: &Budget) -> Result<(), Error> {
        let (whole, player) = (&self.whole, split.player);
        let Some(Hint { circuit, engine, .. }) = composed(&split.splitter, player, &split.components) else {
            return whole.findings.add_winner(player);
        };
        for (component, subproblem) in &split.components {
            // Neither simplification nor leaving out other guarantees makes the smallest circuit larger.
            if if player == Player::System { component.is_implied } else { split.is_whole } {
                let bound = subproblem.findings.state().lower_bounds[player as usize];
                whole.findings.raise_lower_bound(player, bound);
            }
        }
        if whole.findings.best().is_some_and(|best| best.vacuity.is_none() && best.size() <= circuit.size()) {
            return Ok(());
        }
        self.report(Stage::Proving { size: circuit.size() });
        let is_proved =
            |(_, each): &(_, Arc<Subproblem>)| each.findings.best().is_some_and(|best| best.evidence.is_proved());
        let (part, are_parts_proved) = (whole.part(&engine, budget), split.components.iter().all(is_proved));
        if !are_parts_proved {
            // Only the game engine leaves circuits unproved, and composing keeps the order of their latches.
            part.hint_latch_order(player, &circuit);
        }
        let needs_proof = self.portfolio.options.verify || are_parts_proved;
        part.submit_constructed(player, circuit, if needs_proof { u64::MAX } else { 0 })
    }
}
