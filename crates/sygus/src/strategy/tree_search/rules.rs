//! The actions of the tree search: the rules in the grammars of all functions.

use std::ops::Range;

use rustc_hash::FxHashSet;

use crate::grammar::{Rule, bind};
use crate::{Grammar, Sort, Term};

/// A rule, by its position among the rules of all functions.
pub(crate) type Action = u32;

/// A non-terminal of one of the functions.
pub(crate) struct SymbolInfo {
    pub function: usize,
    pub sort: Sort,
    pub actions: Range<Action>,
}

/// The rules and non-terminals of all functions, numbered through.
pub(crate) struct Actions {
    /// The grammar of each function. No non-terminal stands for constants that its rules do not list.
    pub grammars: Vec<Grammar>,
    /// Their holes are positions in `symbols`.
    pub rules: Vec<Rule>,
    pub symbols: Vec<SymbolInfo>,
    /// The start symbol of each function.
    pub starts: Vec<usize>,
}

impl Actions {
    pub fn new(mut grammars: Vec<Grammar>) -> Self {
        let (mut rules, mut symbols, mut starts) = (Vec::new(), Vec::new(), Vec::new());
        for (function, grammar) in grammars.iter_mut().enumerate() {
            let start = symbols.len();
            starts.push(start);
            for symbol in &mut grammar.symbols {
                symbol.any_constant = false;
                let first = rules.len() as Action;
                for mut rule in symbol.rules.iter().cloned() {
                    rule.holes.iter_mut().for_each(|hole| *hole += start);
                    rules.push(rule);
                }
                symbols.push(SymbolInfo { function, sort: symbol.sort, actions: first..rules.len() as Action });
            }
        }
        Self { grammars, rules, symbols, starts }
    }

    /// The non-terminals in the holes of a rule.
    pub fn holes(&self, action: Action) -> &[usize] {
        &self.rules[action as usize].holes
    }

    /// The terms that a complete leftmost derivation yields.
    pub fn terms(&self, derivation: &[Action]) -> Vec<Term> {
        let mut stack = Vec::new();
        for &action in derivation.iter().rev() {
            let rule = &self.rules[action as usize];
            let children: Vec<_> = stack.drain(stack.len() - rule.holes.len()..).rev().collect();
            stack.push(rule.fill(&children));
        }
        stack.into_iter().rev().collect()
    }

    /// A leftmost derivation of `term` from `symbol`.
    pub fn derivation(&self, symbol: usize, term: &Term) -> Option<Vec<Action>> {
        let mut derivation = Vec::new();
        self.derive(symbol, term, &mut derivation, &mut FxHashSet::default()).then_some(derivation)
    }

    fn derive(&self, symbol: usize, term: &Term, out: &mut Vec<Action>, failed: &mut FxHashSet<(usize, Term)>) -> bool {
        let (key, start) = ((symbol, term.clone()), out.len());
        if failed.contains(&key) {
            return false;
        }
        for action in self.symbols[symbol].actions.clone() {
            let rule = &self.rules[action as usize];
            let mut parts = vec![None; rule.holes.len()];
            out.push(action);
            if bind(&rule.pattern, term, &mut parts)
                && parts.iter().flatten().zip(&rule.holes).all(|(part, &hole)| self.derive(hole, part, out, failed))
            {
                return true;
            }
            out.truncate(start);
        }
        failed.insert(key);
        false
    }
}

/// The same term with two operands to each left-associative operator, as rules have them.
pub(crate) fn binary_form(term: &Term) -> Term {
    term.rewrite(|term, args| match term.op().filter(|op| op.is_left_associative()) {
        Some(op) => args.into_iter().reduce(|left, right| Term::app(op, [left, right])).unwrap_or_else(|| term.clone()),
        None => term.with_args(args),
    })
}
