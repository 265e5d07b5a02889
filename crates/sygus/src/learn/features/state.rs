//! The features of a partial term and of its actions: syntax around the hole, and behaviour on the known points.
//!
//! They are few and coarse, so that many states have the same ones and predictions can be remembered.

use std::rc::Rc;

use latchwork_budget::Limit;

use super::rule::{RuleFeatures, views_of_spec};
use super::{Kind, Slot, Sparse, SymbolHash, bucket, magnitude, mix, put, sort_symbol};
use crate::learn::lookahead::{Criterion, Lookahead, Scan, Suggestion, spec_terms};
use crate::strategy::Context;
use crate::strategy::tree_search::partial::{Id, PartialTerms};
use crate::strategy::tree_search::rules::{Action, Actions};
use crate::{Sort, Undecided};

/// A score as a level from 1 up. Only 0 and 1 themselves get the lowest and the highest.
fn share(score: f32) -> u8 {
    if score > 0.0 { 2 + (score * 8.0) as u8 } else { 1 }
}

/// A suggestion that an action would start or continue.
#[derive(Clone, Copy)]
struct NextStep {
    action: Action,
    suggestion: Suggestion,
    rank: usize,
    /// The steps of the suggestion that have been taken.
    steps: usize,
}

impl NextStep {
    fn kind(&self) -> u8 {
        1 + u8::from(self.suggestion.decisive) + u8::from(self.suggestion.completes)
    }
}

/// Extracts the features of the states of one search.
pub(crate) struct FeatureExtractor<'a> {
    rules: &'a Actions,
    infos: Vec<RuleFeatures>,
    parameters: usize,
    /// For each non-terminal, the derivations of the spec's subterms.
    spec_terms: Vec<Vec<Vec<Action>>>,
    lookahead: Option<Lookahead>,
    /// The remaining fields are about the state that was extracted last.
    derivation: Vec<Action>,
    place: SymbolHash,
    parameter_uses: Vec<usize>,
    /// For each parameter, how many before it are unused.
    unused_before: Vec<usize>,
    /// The best come first.
    next_steps: Vec<NextStep>,
    scan: Option<Rc<Scan>>,
    /// For each rule without holes, its position among those of its non-terminal.
    leaf_positions: Vec<Option<usize>>,
}

impl<'a> FeatureExtractor<'a> {
    pub fn new(context: &Context, rules: &'a Actions) -> Result<Self, Undecided> {
        let (mut infos, mut all_spec_terms) = (Vec::new(), Vec::new());
        for (function, grammar) in rules.grammars.iter().enumerate() {
            let views = views_of_spec(context, function);
            all_spec_terms.extend(spec_terms(context, rules, function, &views)?);
            infos.extend(RuleFeatures::of_grammar(context, function, grammar, &views));
        }
        let parameters = context.problem.functions.iter().map(|function| function.params.len()).sum();
        let leaf_positions = rules.symbols.iter().flat_map(|symbol| {
            let mut positions = 0..;
            symbol.actions.clone().map(move |action| rules.holes(action).is_empty().then(|| positions.next())?)
        });
        let leaf_positions = leaf_positions.collect();
        let (derivation, place, parameter_uses, unused_before, next_steps, scan) = Default::default();
        Ok(Self {
            rules,
            infos,
            parameters,
            spec_terms: all_spec_terms,
            lookahead: None,
            derivation,
            place,
            parameter_uses,
            unused_before,
            next_steps,
            scan,
            leaf_positions,
        })
    }

    /// Enumerates small terms for `work` nanoseconds, and tells whether more work would give more of them.
    pub fn start_round(&mut self, terms: &mut PartialTerms, work: u64) -> Result<bool, Limit> {
        // The old small terms are freed before the new ones are built.
        self.lookahead = None;
        self.lookahead = Lookahead::new(terms, &self.spec_terms, work)?;
        Ok(self.lookahead.as_ref().is_some_and(|lookahead| lookahead.growing))
    }

    pub fn state(&mut self, terms: &mut PartialTerms, id: Id) -> Result<Sparse, Limit> {
        let (term, mut out) = (terms.get(id), Sparse::with_capacity(20));
        terms.derivation(term.origin, &mut self.derivation);
        self.parameter_uses.clear();
        self.parameter_uses.resize(self.parameters, 0);
        for parameter in self.derivation.iter().filter_map(|&action| self.infos[action as usize].parameter) {
            self.parameter_uses[parameter] += 1;
        }
        let mut unused = 0;
        self.unused_before.clear();
        for &uses in &self.parameter_uses {
            self.unused_before.push(unused);
            unused += usize::from(uses == 0);
        }
        let symbol_of = |step: Option<(Id, Action)>| step.map_or(0, |(_, action)| self.infos[action as usize].symbol);
        self.place = mix(symbol_of(term.parent), term.position.min(3) as u64);
        let sort = self.rules.symbols[term.symbol].sort;
        out.push((bucket(Kind::Place, self.place), 1));
        out.push((bucket(Kind::Previous, symbol_of(term.origin)), 1));
        out.push((bucket(Kind::Symbol, sort_symbol(sort)), 1));
        let above = || std::iter::successors(term.parent, |&(id, _)| terms.get(id).parent).map(|(id, _)| id);
        put(&mut out, Slot::Length, magnitude(usize::from(term.length).pow(2)));
        put(&mut out, Slot::Holes, term.holes.min(6));
        put(&mut out, Slot::Depth, above().count().min(6));
        put(&mut out, Slot::UnusedParameters, unused.min(3));
        put(&mut out, Slot::UnusedPerHole, (unused + 3).saturating_sub(term.holes.into()).min(7));

        self.next_steps.clear();
        self.scan = None;
        let Some(lookahead) = &mut self.lookahead else { return Ok(out) };
        for above in above() {
            let (hole, Some(scan)) = (terms.get(above), lookahead.known_scan(above)) else { continue };
            add_next_steps(lookahead, hole.symbol, scan, &self.derivation[hole.length.into()..], &mut self.next_steps);
        }
        self.next_steps.sort_by_key(|next| (std::cmp::Reverse(next.kind()), next.rank));
        if let Some(followed) = self.next_steps.first() {
            put(&mut out, Slot::FollowedScore, share(followed.suggestion.score));
            put(&mut out, Slot::FollowedKind, followed.kind());
            // A hole within a term that is known to fit needs no search of its own.
            if followed.suggestion.decisive || followed.rank == 0 {
                return Ok(out);
            }
        }
        let (goal, scan) = (lookahead.goal(terms, id), lookahead.scan(terms, id)?);
        out.push((bucket(Kind::Subgoal, mix(criterion_number(&goal.criterion), u64::from(sort == Sort::Bool))), 1));
        put(&mut out, Slot::Impossible, matches!(goal.criterion, Criterion::Impossible));
        put(&mut out, Slot::Share, share(lookahead.share(terms, id, &goal)) / 2);
        put(&mut out, Slot::Lanes, magnitude(goal.care.count_ones() as usize));
        put(&mut out, Slot::Strict, goal.has_criterion() && goal.is_strict());
        put(&mut out, Slot::Coverage, share(scan.coverage) / 2);
        let followed = self.next_steps.len();
        add_next_steps(lookahead, term.symbol, &scan, &[], &mut self.next_steps);
        if let Some(best) = self.next_steps.get(followed) {
            put(&mut out, Slot::BestScore, share(best.suggestion.score));
            put(&mut out, Slot::BestLength, magnitude(best.suggestion.length.pow(2)));
            put(&mut out, Slot::BestKind, best.kind());
        }
        self.scan = Some(scan);
        Ok(out)
    }

    /// Appends the features of taking `action` in the state that was extracted last.
    pub fn action(&self, action: Action, out: &mut Sparse) {
        let info = &self.infos[action as usize];
        info.append_to(out);
        out.push((bucket(Kind::ChildInPlace, mix(self.place, info.symbol)), 1));
        let uses = match info.parameter {
            Some(parameter) => self.parameter_uses[parameter],
            None => self.derivation.iter().filter(|&&other| other == action).count(),
        };
        put(out, Slot::Uses, uses.min(3));
        if let Some(parameter) = info.parameter.filter(|_| uses == 0) {
            put(out, Slot::UnusedRank, 3 - self.unused_before[parameter].min(2));
        }
        if let (Some(scan), Some(position)) = (&self.scan, self.leaf_positions[action as usize]) {
            put(out, Slot::LeafScore, scan.leaves[position].map_or(1, |score| 1 + share(score)));
        }
        let next_steps = || self.next_steps.iter().filter(|next| next.action == action);
        if let Some(next) = next_steps().find(|next| next.steps == 0) {
            put(out, Slot::StartsRank, 6 - next.rank.min(5));
            put(out, Slot::StartsScore, share(next.suggestion.score));
            put(out, Slot::StartsLength, magnitude(next.suggestion.length.pow(2)));
            put(out, Slot::StartsKind, next.kind());
            put(out, Slot::StartsInSpec, next_steps().any(|next| next.steps == 0 && next.suggestion.in_spec));
        }
        if let Some(next) = next_steps().find(|next| next.steps > 0) {
            put(out, Slot::ContinuesRank, 6 - next.rank.min(5));
            put(out, Slot::ContinuesScore, share(next.suggestion.score));
            put(out, Slot::ContinuesKind, next.kind());
            put(out, Slot::ContinuesSteps, next.steps.min(3));
            put(out, Slot::ContinuesInSpec, next_steps().any(|next| next.steps > 0 && next.suggestion.in_spec));
        }
    }

    /// Whether the state that was extracted last is within a suggestion that is known to fit.
    pub fn is_following(&self) -> bool {
        self.next_steps.first().is_some_and(|next| next.steps > 0 && next.suggestion.decisive)
    }

    /// A suggestion for the hole of the state that was extracted last, if one can stand for the term `own`.
    pub fn suggestion_for(&self, terms: &mut PartialTerms, symbol: usize, own: &[Action]) -> Option<&[Action]> {
        let (lookahead, scan) = (self.lookahead.as_ref()?, self.scan.as_ref()?);
        let mut fits = |other: &&Suggestion| other.decisive || lookahead.is_like(terms, symbol, own, other.index);
        Some(lookahead.derivation(symbol, scan.suggestions.iter().find(|other| fits(other))?.index))
    }
}

/// Adds the next step of each suggestion that starts with `taken`.
fn add_next_steps(lookahead: &Lookahead, symbol: usize, scan: &Scan, taken: &[Action], next_steps: &mut Vec<NextStep>) {
    for (rank, &suggestion) in scan.suggestions.iter().enumerate() {
        if let Some(&[action, ..]) = lookahead.derivation(symbol, suggestion.index).strip_prefix(taken) {
            next_steps.push(NextStep { action, suggestion, rank, steps: taken.len() });
        }
    }
}

fn criterion_number(criterion: &Criterion) -> u64 {
    match criterion {
        Criterion::Unknown | Criterion::Impossible => 0,
        Criterion::Equal => 1,
        Criterion::Result => 2,
        Criterion::Predicate { .. } => 3,
        Criterion::Prefix => 4,
        Criterion::Source { whole } => 5 + u64::from(*whole),
        Criterion::Position { whole, .. } => 7 + u64::from(*whole),
        Criterion::Supersequence => 9,
        Criterion::Pair(..) => 10,
        Criterion::Condition(_) => 11,
        Criterion::Operand { outer, .. } => 12 + u64::from(outer.is_equality()),
    }
}
