//! The terms that the guidance compares with the subgoal of a hole: the leaves of the grammar, the subterms of the spec,
//! and the smallest terms that differ on the known points.

use latchwork_budget::Limit;
use rustc_hash::FxHashSet;

use super::subgoal::{Lanes, truths};
use crate::eval::{Pool, Production};
use crate::strategy::Context;
use crate::strategy::enumerate::bank::Bank;
use crate::strategy::fit::Fitter;
use crate::strategy::tree_search::partial::PartialTerms;
use crate::strategy::tree_search::rules::{Action, Actions};
use crate::term::kind;
use crate::{Sort, Term, Undecided};

/// How many subterms of the spec are kept, and the nodes in the largest.
const MAX_SPEC_TERMS: usize = 200;
const MAX_SPEC_TERM_SIZE: u32 = 80;
/// How many terms are tried while those are rewritten into the grammar.
const FITTING_FUEL: usize = 1500;

/// For each non-terminal of `function`, the derivations of the subterms of `views` that it can derive.
pub(crate) fn spec_terms(
    context: &Context,
    rules: &Actions,
    function: usize,
    views: &[Term],
) -> Result<Vec<Vec<Vec<Action>>>, Undecided> {
    let mut seen = FxHashSet::default();
    let usable = |term: &&Term| term.has(kind::PARAM) && !term.has(kind::FOREIGN) && term.size() <= MAX_SPEC_TERM_SIZE;
    let distinct = views.iter().flat_map(Term::subterms).filter(usable).filter(|&term| seen.insert(term));
    let mut terms: Vec<_> = distinct.cloned().collect();
    let negations = terms.iter().filter(|term| term.sort() == Sort::Bool).map(Term::negated);
    terms.extend(negations.filter(|negation| !seen.contains(negation)).collect::<Vec<_>>());
    terms.retain(|term| term.size() > 1);
    terms.sort_by_key(Term::size);
    terms.truncate(MAX_SPEC_TERMS);

    let grammar = &rules.grammars[function];
    let mut fitter = Fitter::new(grammar, &context.problem.functions[function], FITTING_FUEL, context.budget);
    let mut derivations = vec![Vec::new(); grammar.symbols.len()];
    for term in &terms {
        for (symbol, own) in derivations.iter_mut().enumerate() {
            if grammar.symbols[symbol].sort == term.sort() {
                let derive = |term: &Term| rules.derivation(rules.starts[function] + symbol, term);
                let mut fit =
                    || fitter.fit_term(symbol, term).ok()?.filter(|term| term.size() <= 2 * MAX_SPEC_TERM_SIZE);
                own.extend(derive(term).or_else(|| derive(&fit()?)));
            }
        }
        context.budget.spend(grammar.symbols.len() as u64)?;
    }
    Ok(derivations)
}

/// The small terms of one non-terminal: its leaves in the order of their rules, then the terms of the spec, then the
/// others by rising size.
#[derive(Default)]
pub(super) struct SmallTerms {
    pub leaves: usize,
    /// The leaves and the terms of the spec.
    pub given: usize,
    /// For Boolean terms, the lanes in which each is true.
    pub truths: Vec<Lanes>,
    lanes: usize,
    columns: Vec<u64>,
    actions: Vec<Action>,
    /// Where the derivation of each term ends in `actions`.
    ends: Vec<u32>,
}

impl SmallTerms {
    /// Enumerates the terms of every non-terminal of `function` for `work` nanoseconds, on the given arguments. Also
    /// tells whether there may be more.
    pub fn of_function(
        terms: &mut PartialTerms,
        function: usize,
        arguments: (Vec<Vec<u64>>, usize),
        spec_terms: &[Vec<Vec<Action>>],
        work: u64,
    ) -> Result<(Vec<Self>, bool), Limit> {
        let (rules, budget, pool) = (terms.rules, terms.context.budget, &mut terms.context.oracle.pool);
        let (grammar, symbols) = (&rules.grammars[function], &rules.symbols[rules.starts[function]..]);
        let costs: Vec<_> = grammar.symbols.iter().map(|symbol| vec![1; symbol.rules.len()]).collect();
        let mut compile = |rule| Production::new(rule, pool);
        let mut productions: Vec<Vec<_>> =
            grammar.symbols.iter().map(|symbol| symbol.rules.iter().map(&mut compile).collect()).collect();
        let mut bank = Bank::new(grammar, &costs, &mut productions, arguments);
        let mut growing = true;
        while growing && bank.work < work {
            growing = bank.grow(pool, budget)?;
        }

        let mut all = Vec::new();
        for (symbol, spec_terms) in spec_terms.iter().enumerate() {
            let mut own = Self { lanes: bank.lanes, ..Self::default() };
            let leaves = symbols[symbol].actions.clone().filter(|&action| rules.holes(action).is_empty());
            let leaves: Vec<_> = leaves.map(|action| vec![action]).collect();
            (own.leaves, own.given) = (leaves.len(), leaves.len() + spec_terms.len());
            for derivation in leaves.iter().chain(spec_terms) {
                own.actions.extend(derivation);
                own.push(&evaluate(rules, derivation, &mut terms.productions, pool, &bank.params, bank.lanes));
            }
            for (index, column) in bank.columns(symbol).filter(|&(index, _)| !bank.node(symbol, index).1.is_empty()) {
                let mut pending = vec![(symbol, index as u32)];
                while let Some((symbol, index)) = pending.pop() {
                    let (rule, children) = bank.node(symbol, index as usize);
                    own.actions.push(symbols[symbol].actions.start + rule as Action);
                    let holes = grammar.symbols[symbol].rules[rule].holes.iter().copied();
                    pending.extend(holes.zip(children.iter().copied()).rev());
                }
                own.push(column);
            }
            if symbols[symbol].sort == Sort::Bool {
                own.truths = (0..own.len()).map(|index| truths(own.column(index))).collect();
            }
            all.push(own);
        }
        let copied: usize = all.iter().map(|own| 10 * own.actions.len() + 3 * own.columns.len()).sum();
        // The bank has charged the budget itself.
        terms.count_charged(bank.work);
        terms.spend(copied as u64)?;
        Ok((all, growing))
    }

    fn push(&mut self, column: &[u64]) {
        self.columns.extend_from_slice(column);
        self.ends.push(self.actions.len() as u32);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn column(&self, index: usize) -> &[u64] {
        &self.columns[index * self.lanes..][..self.lanes]
    }

    pub fn derivation(&self, index: usize) -> &[Action] {
        let start = index.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        &self.actions[start as usize..self.ends[index] as usize]
    }
}

/// The column of the term that `derivation` yields.
pub(super) fn evaluate(
    rules: &Actions,
    derivation: &[Action],
    productions: &mut [Production],
    pool: &mut Pool,
    params: &[Vec<u64>],
    lanes: usize,
) -> Vec<u64> {
    let mut stack = Vec::<Vec<u64>>::new();
    for &action in derivation.iter().rev() {
        let mut column = vec![0; lanes];
        productions[action as usize].apply(pool, |at| &stack[stack.len() - 1 - at], params, &mut column);
        stack.truncate(stack.len() - rules.holes(action).len());
        stack.push(column);
    }
    stack.swap_remove(0)
}
