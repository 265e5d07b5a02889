//! The form of a grammar that the searches rely on.

use rustc_hash::FxHashSet;

use super::{Grammar, NonTerminal, Rule};
use crate::Error;
use crate::limits::Expansion;

impl Grammar {
    /// An equivalent grammar in which no rule is a bare non-terminal, every rule derives some term, and
    /// non-terminals that are never used have no rules.
    pub(crate) fn normalised(&self, expansion: &mut Expansion) -> Result<Self, Error> {
        // A start symbol that only renames another takes its place, or every term would be built twice.
        let alias = match &self.symbols[0].rules[..] {
            [rule] if !self.symbols[0].any_constant => rule.unit(),
            _ => None,
        };
        let cost = |symbol: &NonTerminal| symbol.rules.iter().map(|rule| super::cost(&rule.pattern)).sum();
        let costs: Vec<usize> = self.symbols.iter().map(cost).collect();
        let mut symbols = self.symbols.clone();
        for (index, symbol) in symbols.iter_mut().enumerate() {
            let units = closure(index, |s| self.symbols[s].rules.iter().filter_map(Rule::unit));
            expansion.add(units.iter().map(|&s| costs[s].max(1)).sum())?;
            symbol.any_constant = units.iter().any(|&s| self.symbols[s].any_constant);
            let rules = units.iter().flat_map(|&s| &self.symbols[s].rules);
            symbol.rules = rules.filter(|rule| rule.unit().is_none()).cloned().collect();
            let holes = symbol.rules.iter_mut().flat_map(|rule| &mut rule.holes);
            holes.filter(|hole| Some(**hole) == alias).for_each(|hole| *hole = 0);
        }
        let productive = productive(&symbols);
        symbols.iter_mut().for_each(|symbol| symbol.rules.retain(|rule| rule.holes.iter().all(|&s| productive[s])));
        let used = FxHashSet::from_iter(closure(0, |s| symbols[s].rules.iter().flat_map(|r| &r.holes).copied()));
        for (_, symbol) in symbols.iter_mut().enumerate().filter(|(index, _)| !used.contains(index)) {
            (symbol.rules, symbol.any_constant) = (Vec::new(), false);
        }
        Ok(Self { symbols, ..*self })
    }
}

/// What `start` leads to, breadth first.
fn closure<I: Iterator<Item = usize>>(start: usize, successors: impl Fn(usize) -> I) -> Vec<usize> {
    let (mut reached, mut seen) = (vec![start], FxHashSet::from_iter([start]));
    let mut next = 0;
    while let Some(&symbol) = reached.get(next) {
        reached.extend(successors(symbol).filter(|&successor| seen.insert(successor)));
        next += 1;
    }
    reached
}

/// Whether each non-terminal derives some term.
fn productive(symbols: &[NonTerminal]) -> Vec<bool> {
    // For each rule, its non-terminal and the number of holes that are not known to be productive.
    let (mut rules, mut users, mut found) = (Vec::new(), vec![Vec::new(); symbols.len()], Vec::new());
    for (index, symbol) in symbols.iter().enumerate() {
        if symbol.any_constant || symbol.rules.iter().any(|rule| rule.holes.is_empty()) {
            found.push(index);
            continue;
        }
        for rule in &symbol.rules {
            rule.holes.iter().for_each(|&hole| users[hole].push(rules.len()));
            rules.push((index, rule.holes.len()));
        }
    }
    let mut productive = vec![false; symbols.len()];
    while let Some(symbol) = found.pop() {
        productive[symbol] = true;
        for rule in std::mem::take(&mut users[symbol]) {
            let (owner, missing) = &mut rules[rule];
            *missing -= 1;
            found.extend((*missing == 0).then_some(*owner));
        }
    }
    productive
}
