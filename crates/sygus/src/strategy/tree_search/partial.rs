//! The states of the tree search: partial terms, with the values of their complete subterms on the known points.
//!
//! Invariant: no two partial terms have the same open operators over the same values. A subterm that behaves like an
//! earlier one in the same hole is merged with it, so a new point makes all partial terms stale.

use std::hash::BuildHasher;

use hashbrown::HashTable;
use latchwork_budget::Limit;
use rustc_hash::FxBuildHasher;

use super::rules::{Action, Actions};
use crate::Sort;
use crate::eval::Production;
use crate::strategy::Context;

/// A derivation that grows longer than this is given up.
const MAX_LENGTH: usize = 400;
/// The nanoseconds of work that are collected before the budget is charged.
const CHARGE_INTERVAL: u64 = 200_000;

/// A position in [`PartialTerms`].
pub(crate) type Id = u32;

/// A rule that was put into the leftmost hole of a partial term.
pub(crate) type DerivationStep = (Id, Action);

/// A term with holes, described from its leftmost one.
#[derive(Clone, Copy)]
pub(crate) struct PartialTerm {
    /// The non-terminal in the hole.
    pub symbol: usize,
    /// The step that put the operator above the hole there. A hole for a whole function has none.
    pub parent: Option<DerivationStep>,
    /// Which operand, or which function, the hole is.
    pub position: usize,
    /// The last step of the derivation.
    pub origin: Option<DerivationStep>,
    /// The steps in the derivation.
    pub length: u16,
    pub holes: u16,
    /// The partial term whose hole was the previous operand, and where the values of that operand start in `words`.
    previous: Option<(Id, usize)>,
}

#[derive(Clone, Copy)]
pub(crate) enum TermState {
    Open(Id),
    /// No hole is left, and no known point refutes the terms. Holds the last step.
    Candidate(Option<DerivationStep>),
    /// Refuted or too long.
    Discarded,
    /// It behaves like an earlier partial term.
    Merged,
}

/// The partial terms that a search has reached on one set of points.
pub(crate) struct PartialTerms<'a, 'b> {
    pub context: Context<'a, 'b>,
    pub rules: &'a Actions,
    /// For each function, the column of each parameter and the number of lanes. There is no lane if a call has
    /// another among its arguments.
    pub arguments: Vec<(Vec<Vec<u64>>, usize)>,
    pub productions: Vec<Production>,
    /// The nanoseconds of work so far, and those of them that the budget has been charged.
    pub work: u64,
    charged: u64,
    /// Some derivation was given up for its length.
    pub truncated: bool,
    /// Whether the points fix the arguments of all calls, so that subterms can be evaluated.
    evaluating: bool,
    merging: bool,
    terms: Vec<PartialTerm>,
    words: Vec<u64>,
    /// The partial terms that have a previous operand, each with its hash.
    seen: HashTable<(u32, Id)>,
    /// The values of the subterm that was completed last, and room for those of its parent.
    column: Vec<u64>,
    spare: Vec<u64>,
    starts: Vec<usize>,
    /// The nanoseconds that one operator takes.
    step_work: u64,
}

impl<'a, 'b> PartialTerms<'a, 'b> {
    pub fn new(context: &'a mut Context<'_, 'b>, rules: &'a Actions) -> Self {
        let context = Context { oracle: &mut *context.oracle, ..*context };
        let oracle = &mut *context.oracle;
        let evaluating = context.spec.is_flat();
        // A wrong candidate that no point refutes would hide all the terms that are merged with it.
        let merging = evaluating && !oracle.in_doubt;
        let arguments = context.problem.functions.iter().map(|function| match evaluating {
            true => oracle.known.arguments(function.index, function.params.len()),
            false => (Vec::new(), 0),
        });
        let arguments: Vec<_> = arguments.collect();
        let lanes = arguments.iter().map(|&(_, lanes)| lanes as u64).max().unwrap_or(0);
        let strings = rules.symbols.iter().any(|symbol| symbol.sort == Sort::String);
        let holes = rules.starts.len() as u16;
        let root =
            |&symbol| PartialTerm { symbol, parent: None, position: 0, origin: None, length: 0, holes, previous: None };
        Self {
            productions: rules.rules.iter().map(|rule| Production::new(rule, &mut oracle.pool)).collect(),
            context,
            rules,
            arguments,
            work: 0,
            charged: 0,
            truncated: false,
            evaluating,
            merging,
            terms: Vec::from_iter(rules.starts.first().map(root)),
            words: Vec::new(),
            seen: HashTable::new(),
            column: Vec::new(),
            spare: Vec::new(),
            starts: Vec::new(),
            step_work: 20 + lanes * if strings { 15 } else { 1 },
        }
    }

    pub fn root(&self) -> TermState {
        if self.terms.is_empty() { TermState::Candidate(None) } else { TermState::Open(0) }
    }

    pub fn get(&self, id: Id) -> PartialTerm {
        self.terms[id as usize]
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.terms[..])
            + 8 * self.words.len()
            + 9 * self.seen.capacity()
            + self.context.oracle.pool.bytes()
    }

    /// Counts nanoseconds of work.
    pub fn spend(&mut self, work: u64) -> Result<(), Limit> {
        self.work += work;
        if self.work - self.charged < CHARGE_INTERVAL {
            return Ok(());
        }
        self.context.budget.spend((self.work - std::mem::replace(&mut self.charged, self.work)) / 1000)
    }

    /// Counts nanoseconds of work that the budget has been charged already.
    pub fn count_charged(&mut self, work: u64) {
        self.work += work;
        self.charged += work;
    }

    /// Replaces `out` by the derivation that ends with `last`.
    pub fn derivation(&self, last: Option<DerivationStep>, out: &mut Vec<Action>) {
        out.clear();
        out.extend(std::iter::successors(last, |&(id, _)| self.get(id).origin).map(|(_, action)| action));
        out.reverse();
    }

    /// The values of the operands to the left of the hole.
    pub fn operands(&self, id: Id) -> Vec<&[u64]> {
        let mut starts = Vec::new();
        operand_starts(&self.terms, id, &mut starts);
        starts.into_iter().map(|start| &self.words[start..][..self.lanes(id)]).collect()
    }

    /// Puts a rule into the leftmost hole.
    pub fn play(&mut self, id: Id, action: Action) -> TermState {
        let (term, opened) = (self.get(id), self.rules.holes(action));
        let holes = usize::from(term.holes) - 1 + opened.len();
        if usize::from(term.length) + holes >= MAX_LENGTH {
            self.truncated = true;
            return TermState::Discarded;
        }
        let origin = Some((id, action));
        let mut next = PartialTerm { origin, length: term.length + 1, holes: holes as u16, ..term };
        if let Some(&symbol) = opened.first() {
            (next.symbol, next.parent, next.position, next.previous) = (symbol, origin, 0, None);
        } else {
            self.column.resize(self.lanes(id), 0);
            self.apply_leaf(action, self.rules.symbols[term.symbol].function);
            let filled = self.climb(id);
            if holes == 0 {
                let refuted = self.evaluating && self.verdicts(filled).contains(&0);
                return if refuted { TermState::Discarded } else { TermState::Candidate(origin) };
            } else if self.merging && !self.is_new(filled) {
                return TermState::Merged;
            }
            let PartialTerm { parent, position, .. } = self.get(filled);
            let siblings = parent.map_or(&self.rules.starts[..], |(_, action)| self.rules.holes(action));
            (next.symbol, next.parent, next.position) = (siblings[position + 1], parent, position + 1);
            next.previous = Some((filled, self.words.len()));
            self.words.extend_from_slice(&self.column);
        }
        self.terms.push(next);
        TermState::Open(self.terms.len() as Id - 1)
    }

    /// For each known point, whether the spec holds when the last hole has the given values.
    pub fn verdicts_with(&mut self, id: Id, values: impl Iterator<Item = u64>) -> &[u64] {
        self.column.clear();
        self.column.extend(values);
        let filled = self.climb(id);
        self.verdicts(filled)
    }

    fn lanes(&self, id: Id) -> usize {
        self.arguments[self.rules.symbols[self.get(id).symbol].function].1
    }

    fn apply_leaf(&mut self, action: Action, function: usize) {
        if !self.column.is_empty() {
            let (pool, params) = (&mut self.context.oracle.pool, &self.arguments[function].0);
            self.productions[action as usize].apply(pool, |_| &[], params, &mut self.column);
        }
    }

    /// With `column` in the hole of `id`, evaluates every operator that is thereby complete. Returns the partial term
    /// whose hole the largest of them fills, and leaves its values in `column`.
    fn climb(&mut self, mut id: Id) -> Id {
        let (params, lanes) = &self.arguments[self.rules.symbols[self.get(id).symbol].function];
        self.spare.resize(*lanes, 0);
        while let PartialTerm { parent: Some((above, action)), position, .. } = self.terms[id as usize]
            && position + 1 == self.rules.holes(action).len()
        {
            if *lanes > 0 {
                operand_starts(&self.terms, id, &mut self.starts);
                let operand =
                    |at| self.starts.get(at).map_or(&self.column[..], |&at: &usize| &self.words[at..][..*lanes]);
                let pool = &mut self.context.oracle.pool;
                self.productions[action as usize].apply(pool, operand, params, &mut self.spare);
                std::mem::swap(&mut self.column, &mut self.spare);
                self.work += self.step_work;
            }
            id = above;
        }
        id
    }

    /// Evaluates the spec with `column` for the last function, whose hole is that of `id`.
    fn verdicts(&mut self, id: Id) -> &[u64] {
        operand_starts(&self.terms, id, &mut self.starts);
        let oracle = &mut *self.context.oracle;
        self.work += (oracle.known.cost() * (8 + oracle.known.points.len())) as u64;
        let result = |function| self.starts.get(function).map_or(&self.column[..], |&at: &usize| &self.words[at..]);
        oracle.known.with_results(&mut oracle.pool, result)
    }

    /// Whether the hole of `filled` has not had the values in `column` before. If so, the next partial term has them.
    fn is_new(&mut self, filled: Id) -> bool {
        let hash = (FxBuildHasher.hash_one((filled, &self.column)) >> 16) as u32;
        let spread = |hash: u32| u64::from(hash) << 32 | u64::from(hash);
        let same = |&(own, other): &(u32, Id)| {
            let holds = |(hole, start): (Id, usize)| hole == filled && self.words[start..].starts_with(&self.column);
            own == hash && self.terms[other as usize].previous.is_some_and(holds)
        };
        let is_new = self.seen.find(spread(hash), same).is_none();
        if is_new {
            self.seen.insert_unique(spread(hash), (hash, self.terms.len() as Id), |entry| spread(entry.0));
        }
        is_new
    }
}

fn operand_starts(terms: &[PartialTerm], id: Id, starts: &mut Vec<usize>) {
    let previous = |id: Id| terms[id as usize].previous;
    starts.clear();
    starts.extend(std::iter::successors(previous(id), |&(id, _)| previous(id)).map(|(_, start)| start));
    starts.reverse();
}
