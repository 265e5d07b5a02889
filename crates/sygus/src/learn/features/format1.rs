//! The features that guidance of format 1 was trained on. They see only the syntax of a partial term.

use rustc_hash::FxHashMap;

use super::{Kind, LEVELS, Sparse, SymbolHash, bucket, mix, sparse, symbol};
use crate::strategy::tree_search::partial::{Id, PartialTerms};
use crate::strategy::tree_search::rules::{Action, Actions};
use crate::term::Head;

pub(crate) struct Format1Extractor<'a> {
    rules: &'a Actions,
    /// The symbol at the root of each rule.
    symbols: Vec<SymbolHash>,
    /// For a rule that is a parameter, the first rule that is the same parameter.
    parameters: Vec<Option<Action>>,
    /// The derivation of the state that was described last.
    derivation: Vec<Action>,
}

impl<'a> Format1Extractor<'a> {
    pub fn new(rules: &'a Actions) -> Self {
        let mut first = FxHashMap::default();
        let actions = rules.symbols.iter().flat_map(|symbol| symbol.actions.clone().map(|at| (symbol.function, at)));
        let parameters = actions.map(|(function, action)| {
            let pattern = &rules.rules[action as usize].pattern;
            matches!(pattern.head(), Head::Param(_)).then(|| *first.entry((function, pattern)).or_insert(action))
        });
        let symbols = rules.rules.iter().map(|rule| symbol(&rule.pattern)).collect();
        Self { rules, parameters: parameters.collect(), symbols, derivation: Vec::new() }
    }

    /// The parameters that the state does not use yet, in order.
    fn unused(&self) -> impl Iterator<Item = Action> {
        let all = self.parameters.iter().zip(0..).filter(|&(&first, action)| first == Some(action));
        all.map(|(_, action)| action).filter(|&action| self.uses(action) == 0)
    }

    fn uses(&self, action: Action) -> usize {
        let class = |action: Action| self.parameters[action as usize].unwrap_or(action);
        self.derivation.iter().filter(|&&other| class(other) == class(action)).count()
    }

    pub fn state(&mut self, terms: &PartialTerms, id: Id) -> Sparse {
        let term = terms.get(id);
        terms.derivation(term.origin, &mut self.derivation);
        let (mut counts, mut parents) = (Vec::new(), Vec::new());
        let mut add = |kind, symbol, count| counts.push((bucket(kind, symbol), count));
        for &action in &self.derivation {
            let symbol = self.symbols[action as usize];
            add(Kind::Symbol, symbol, 1);
            add(Kind::Pair, mix(parents.pop().unwrap_or(0), symbol), 1);
            parents.extend(self.rules.holes(action).iter().map(|_| symbol));
        }
        let unused = self.unused().count();
        add(Kind::Length, 0, self.derivation.len());
        add(Kind::Holes, 0, term.holes.into());
        add(Kind::Unused, 0, unused);
        add(Kind::UnusedPerHole, 0, (unused + 4).saturating_sub(term.holes.into()));
        if let Some((_, parent)) = term.parent {
            add(Kind::Place, mix(self.symbols[parent as usize], term.position as u64), 1);
        }
        self.derivation.last().into_iter().for_each(|&last| add(Kind::Previous, self.symbols[last as usize], 1));
        sparse(counts)
    }

    /// Appends the features of taking `action` in the state that was described last.
    pub fn action(&self, action: Action, out: &mut Sparse) {
        let parameter = self.parameters[action as usize];
        let rank = parameter.and_then(|parameter| self.unused().position(|unused| unused == parameter));
        let features = [
            (Kind::Child, self.symbols[action as usize], 1),
            (Kind::ChildArity, 0, self.rules.holes(action).len()),
            (Kind::ChildUses, 0, self.uses(action)),
            (Kind::ChildIsParameter, 0, usize::from(parameter.is_some())),
            // The first unused parameter ranks highest, and what is not one has no rank.
            (Kind::ChildRank, 0, rank.map_or(0, |rank| 4 - rank.min(3))),
        ];
        out.extend(features.map(|(kind, symbol, level)| (bucket(kind, symbol), level.min(LEVELS - 1) as u8)));
    }
}
