//! Inverse semantics of the string operators.

use super::deduce::{Deducer, Goal};
use crate::eval::{Pool, find, small, word_of};
use crate::grammar::Rule;
use crate::{Op, Sort, Term};

/// How many terms of the bank are tried in each role.
const CHOICES: usize = 4;
/// The terms of the bank that count as short: separators, and arguments of `str.replace`.
const SHORT_TERMS: usize = 16;
/// The longest chain of replacements.
const MAX_REPLACEMENTS: usize = 16;

impl Deducer<'_> {
    pub(super) fn invert_strings(&mut self, symbol: usize, goal: &Goal, depth: u32) -> Option<Term> {
        let rules = &self.bank.grammar.symbols[symbol].rules;
        let with =
            |op: Op, arity: usize| rules.iter().filter(move |r| r.plain_op() == Some(op) && r.holes.len() == arity);
        with(Op::StrAt, 2)
            .chain(with(Op::StrSubstr, 3))
            .find_map(|rule| self.substring(rule, goal, depth))
            .or_else(|| with(Op::StrConcat, 2).find_map(|rule| self.concatenation(rule, goal, depth)))
            .or_else(|| {
                let mut chainable = with(Op::StrReplace, 3).filter(|rule| depth == 1 && rule.holes[0] == symbol);
                chainable.find_map(|rule| self.replacements(rule, goal))
            })
    }

    fn substring(&mut self, rule: &Rule, goal: &Goal, depth: u32) -> Option<Term> {
        let (bank, lanes) = (self.bank, goal.lanes());
        let length = |pool: &Pool, lane: usize| pool.string(goal.value[lane]).len();
        if rule.holes.len() == 2 && lanes.iter().any(|&lane| length(self.pool, lane) != 1) {
            return None;
        }
        let holds_goal = |column: &[u64]| {
            lanes.iter().all(|&lane| find(self.pool.string(column[lane]), self.pool.string(goal.value[lane])).is_some())
        };
        let sources = bank.columns(rule.holes[0]).take(2000).filter(|(_, column)| holds_goal(column));
        let sources: Vec<_> = sources.take(CHOICES).collect();
        self.fuel -= 10 * bank.len(rule.holes[0]).min(2000) as i64;
        let filled = goal.only(|lane| goal.value[lane] != 0);
        for (position, source) in sources {
            let occurs_at = |pool: &Pool, lane: usize, at: usize| {
                pool.string(source[lane]).get(at..).is_some_and(|rest| rest.starts_with(pool.string(goal.value[lane])))
            };
            let as_index = |word: u64| small(word).and_then(|n| usize::try_from(n).ok());
            let starts_right = |column: &[u64]| {
                let right = |&lane: &usize| as_index(column[lane]).is_some_and(|at| occurs_at(self.pool, lane, at));
                lanes.iter().filter(|&&lane| goal.value[lane] != 0).all(right)
            };
            self.fuel -= 8 * bank.len(rule.holes[1]) as i64;
            let listed = bank.columns(rule.holes[1]).filter(|(_, column)| starts_right(column)).take(CHOICES);
            let mut starts: Vec<_> =
                listed.map(|(at, column)| (bank.term(rule.holes[1], at), column.to_vec())).collect();
            for from_the_end in [false, true] {
                let wanted = filled.derive(|lane, _, mask| {
                    let mut places =
                        (0..self.pool.string(source[lane]).len()).filter(|&at| occurs_at(self.pool, lane, at));
                    let place = if from_the_end { places.next_back() } else { places.next() };
                    Some((word_of(place? as i64), mask))
                })?;
                if starts.is_empty() {
                    starts.extend(self.solve(rule.holes[1], &wanted, depth).map(|term| (term, wanted.value)));
                }
            }
            for (start, at) in starts {
                let mut children = vec![bank.term(rule.holes[0], position), start];
                let Some(&counts) = rule.holes.get(2) else { return Some(rule.fill(&children)) };
                // A count that reaches past the end is as good as the exact one.
                let count_right = |pool: &Pool, column: &[u64]| {
                    lanes.iter().all(|&lane| {
                        let left =
                            as_index(at[lane]).map_or(0, |at| pool.string(source[lane]).len().saturating_sub(at));
                        small(column[lane])
                            .is_some_and(|count| count.clamp(0, left as i64) == length(pool, lane) as i64)
                    })
                };
                let exact = goal.derive(|lane, _, mask| Some((word_of(length(self.pool, lane) as i64), mask)))?;
                if let Some(count) = self.scan(counts, count_right).or_else(|| self.solve(counts, &exact, depth)) {
                    children.push(count);
                    return Some(rule.fill(&children));
                }
            }
        }
        None
    }

    /// Peels a term of the bank off either end, or cuts before a short one. The parts are shorter, so they may be
    /// deduced to the same depth.
    fn concatenation(&mut self, rule: &Rule, goal: &Goal, depth: u32) -> Option<Term> {
        let (bank, lanes) = (self.bank, goal.lanes());
        let total =
            |pool: &Pool, column: &[u64]| lanes.iter().map(|&lane| pool.string(column[lane]).len()).sum::<usize>();
        let whole = total(self.pool, &goal.value);
        // The length of the left part in each lane, after the length of the known part.
        let mut cuts: Vec<(usize, Vec<usize>)> = Vec::new();
        let cut = |place: &dyn Fn(usize) -> Option<usize>| {
            (0..bank.lanes)
                .map(|lane| if goal.mask[lane] == 0 { Some(0) } else { place(lane) })
                .collect::<Option<Vec<_>>>()
        };
        let text = |word: u64| self.pool.string(word);
        for (side, &hole) in rule.holes.iter().enumerate() {
            let fits = |column: &[u64]| {
                lanes.iter().all(|&lane| match side {
                    0 => text(goal.value[lane]).starts_with(text(column[lane])),
                    _ => text(goal.value[lane]).ends_with(text(column[lane])),
                })
            };
            let ends = bank.columns(hole).filter(|(_, column)| fits(column)).map(|(_, c)| (total(self.pool, c), c));
            let mut ends: Vec<_> = ends.filter(|&(length, _)| 0 < length && length < whole).collect();
            ends.sort_by_key(|&(length, _)| std::cmp::Reverse(length));
            ends.dedup_by(|a, b| lanes.iter().all(|&lane| a.1[lane] == b.1[lane]));
            for (length, column) in ends.into_iter().take(CHOICES - 1) {
                let known = |lane: usize| text(column[lane]).len();
                let place =
                    |lane| Some(if side == 0 { known(lane) } else { text(goal.value[lane]).len() - known(lane) });
                cuts.extend(cut(&place).map(|places| (length, places)));
            }
        }
        cuts.sort_by_key(|&(length, _)| std::cmp::Reverse(length));
        for (_, separator) in bank.columns(rule.holes[1]).take(SHORT_TERMS) {
            let places = cut(&|lane| find(text(goal.value[lane]), text(separator[lane])));
            cuts.extend(places.filter(|places| (1..whole).contains(&places.iter().sum())).map(|places| (0, places)));
        }
        self.fuel -= 16 * bank.len(rule.holes[0]) as i64;
        cuts.into_iter().find_map(|(_, places)| {
            let left = goal.derive(|lane, value, mask| Some((self.pool.slice(value, 0..places[lane]), mask)))?;
            let right = goal.derive(|lane, value, mask| {
                Some((self.pool.slice(value, places[lane]..self.pool.string(value).len()), mask))
            })?;
            let left = self.solve(rule.holes[0], &left, depth + 1)?;
            Some(rule.fill(&[left, self.solve(rule.holes[1], &right, depth + 1)?]))
        })
    }

    /// `str.replace` has too many inverses, so this works forwards, by the steps that come closest to the goal.
    fn replacements(&mut self, rule: &Rule, goal: &Goal) -> Option<Term> {
        let (bank, lanes) = (self.bank, goal.lanes());
        let short = |hole: usize| {
            bank.columns(rule.holes[hole])
                .take_while(move |&(at, _)| at < SHORT_TERMS && bank.size(rule.holes[hole], at) == 1)
        };
        let distance = |deducer: &mut Self, column: &[u64]| -> usize {
            let lane_distance = |&lane: &usize| {
                let [a, b] = [column[lane], goal.value[lane]].map(|word| deducer.pool.string(word).to_vec());
                deducer.fuel -= 2 * (a.len() * b.len()) as i64;
                strsim::generic_levenshtein(&a, &b)
            };
            lanes.iter().map(lane_distance).sum()
        };
        let (mut left, position, column) = short(0).map(|(at, column)| (distance(self, column), at, column)).min()?;
        let (mut term, mut current) = (bank.term(rule.holes[0], position), column.to_vec());
        let operation = crate::eval::Operation { op: Op::StrReplace, sorts: [Sort::String; 2], result: Sort::String };
        for _ in 0..MAX_REPLACEMENTS {
            let mut best = None;
            for ((from, old), (to, new)) in short(1).flat_map(|old| short(2).map(move |new| (old, new))) {
                let mut next = vec![0; bank.lanes];
                self.pool.apply(&operation, [&current, old, new], &mut next);
                let remaining = if next == current || self.fuel < 0 { left } else { distance(self, &next) };
                if remaining < left {
                    (left, best) = (remaining, Some((from, to, next)));
                }
            }
            let (from, to, next) = best?;
            (term, current) = (rule.fill(&[term, bank.term(rule.holes[1], from), bank.term(rule.holes[2], to)]), next);
            if left == 0 {
                return Some(term);
            }
        }
        None
    }
}
