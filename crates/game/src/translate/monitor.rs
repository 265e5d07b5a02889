//! Deterministic monitors, as latches.
//!
//! A formula unfolds into a universal automaton whose states are obligations: disjunctions of subformulas. Each
//! obligation gets a latch that says whether it is owed, so the subset construction is never enumerated. A play
//! fails if it breaks an obligation, or stays for ever among those that hold no `R`. Where these form a cycle
//! longer than a loop, a breakpoint tells (Miyano and Hayashi, "Alternating finite automata on ω-words", 1984).

use std::collections::hash_map::Entry;
use std::rc::Rc;

use latchwork_bdd::Bdd;
use latchwork_budget::Limit;
use rustc_hash::FxHashMap;

use crate::translate::arena::Arena;
use crate::translate::components::components;
use crate::translate::residual::{self, Outputs};
use crate::translate::term::{Root, Term, Terms};

/// What is owed in the next step, each with the letters on which it is. Owing `false` is failing now.
type Demands = Rc<[(Term, Bdd)]>;

/// The obligations that some demands lead to.
#[derive(Default)]
struct Automaton {
    obligations: Vec<Term>,
    /// For each obligation, the letters that break it.
    broken: Vec<Bdd>,
    /// For each obligation, those that lead to it, with the letters on which they do.
    sources: Vec<Vec<(usize, Bdd)>>,
}

impl Automaton {
    /// The steps that lead to `target` from the obligations for which `owed` has a function.
    fn inflow(&self, target: usize, owed: &[Option<Bdd>]) -> Result<Bdd, Limit> {
        let known = self.sources[target].iter().filter_map(|(source, guard)| Some(owed[*source].as_ref()?.and(guard)));
        self.broken[target].manager().any(known.collect::<Result<Vec<_>, _>>()?)
    }

    fn guard(&self, source: usize, target: usize) -> Option<&Bdd> {
        self.sources[target].iter().find(|(other, _)| *other == source).map(|(_, guard)| guard)
    }

    /// The steps that break an obligation.
    fn failures(&self, owed: &[Option<Bdd>]) -> Result<Vec<Bdd>, Limit> {
        owed.iter().zip(&self.broken).filter_map(|(owed, broken)| Some(owed.as_ref()?.and(broken))).collect()
    }

    fn guards_into(&self, members: &[usize]) -> Vec<Bdd> {
        members.iter().flat_map(|&member| &self.sources[member]).map(|(_, guard)| guard.clone()).collect()
    }
}

pub(crate) struct Monitors<'a> {
    arena: &'a mut Arena,
    unfolded: FxHashMap<Term, Demands>,
    by_residuals: FxHashMap<Term, Option<Outputs>>,
}

impl<'a> Monitors<'a> {
    pub fn new(arena: &'a mut Arena) -> Self {
        Self { arena, unfolded: FxHashMap::default(), by_residuals: FxHashMap::default() }
    }

    /// The condition under which all `parts` hold. None has a limit, or an `R` inside a `U`.
    pub fn conjunction(&mut self, terms: &mut Terms, parts: &[Term]) -> Result<Term, Limit> {
        let (mut failures, mut conditions, mut others) = (Vec::new(), Vec::new(), Vec::new());
        for &part in parts {
            let outputs = match self.by_residuals.entry(part) {
                Entry::Occupied(known) => known.get().clone(),
                Entry::Vacant(entry) => entry.insert(residual::monitor(part, terms, self.arena)?).clone(),
            };
            let Some(Outputs { failure, progress }) = outputs else {
                others.push(part);
                continue;
            };
            let progress = terms.letter(progress);
            conditions.push(terms.recurrence(progress)?);
            failures.push(failure);
        }
        let (automaton, initial) = self.explore(terms, &others)?;
        let mut owed = vec![None; automaton.obligations.len()];
        for members in components(&automaton.sources) {
            let progress = self.component(&automaton, &members, |member| member < initial, &mut owed)?;
            if !terms.class(automaton.obligations[members[0]]).release {
                let progress = match progress {
                    Some(progress) => progress,
                    None => self.breakpoint(&automaton, &members, &owed)?,
                };
                let progress = terms.letter(progress);
                conditions.push(terms.recurrence(progress)?);
            }
        }
        failures.extend(automaton.failures(&owed)?);
        let failure = terms.letter(self.arena.manager.any(failures)?);
        conditions.push(!terms.eventually(failure)?);
        terms.all(conditions)
    }

    /// The condition under which `body`, which has no `R` and no limit, holds infinitely often.
    ///
    /// Its negation is owed in every step, and the monitor starts afresh whenever that fails.
    pub fn recurrence(&mut self, terms: &mut Terms, body: Term) -> Result<Term, Limit> {
        let (automaton, _) = self.explore(terms, &[!body])?;
        let mut owed = vec![None; automaton.obligations.len()];
        owed[0] = Some(self.arena.manager.constant(true));
        let restarted: Vec<usize> = (1..owed.len()).collect();
        let mut latches = Vec::new();
        if terms.class(body).until {
            latches = self.arena.fresh_latches(restarted.len(), &automaton.guards_into(&restarted));
            for (&member, &latch) in restarted.iter().zip(&latches) {
                owed[member] = Some(self.arena.value(latch));
            }
        } else {
            // Each attempt ends by itself.
            for members in components(&automaton.sources).into_iter().filter(|members| members[0] != 0) {
                self.component(&automaton, &members, |_| false, &mut owed)?;
            }
        }
        let found = self.arena.manager.any(automaton.failures(&owed)?)?;
        for (&member, &latch) in restarted.iter().zip(&latches) {
            self.arena.set_next(latch, automaton.inflow(member, &owed)?.without(&found)?);
        }
        let found = terms.letter(found);
        terms.recurrence(found)
    }

    /// Makes the latches of a strongly connected component. If it has one member, returns the steps that do not loop in it.
    fn component(
        &mut self,
        automaton: &Automaton,
        members: &[usize],
        is_initial: impl Fn(usize) -> bool,
        owed: &mut [Option<Bdd>],
    ) -> Result<Option<Bdd>, Limit> {
        if let [only] = *members {
            let stay = automaton.guard(only, only).cloned().unwrap_or_else(|| self.arena.manager.constant(false));
            let enter = automaton.inflow(only, owed)?;
            let hold = enter.or(&stay)?;
            let value =
                if is_initial(only) { !self.arena.latch(&!hold, &!enter)? } else { self.arena.latch(&enter, &hold)? };
            let progress = !value.and(&stay)?;
            owed[only] = Some(value);
            return Ok(Some(progress));
        }
        let latches = self.arena.fresh_latches(members.len(), &automaton.guards_into(members));
        let signed = |member: usize, value: Bdd| if is_initial(member) { !value } else { value };
        for (&member, &latch) in members.iter().zip(&latches) {
            owed[member] = Some(signed(member, self.arena.value(latch)));
        }
        for (&member, &latch) in members.iter().zip(&latches) {
            self.arena.set_next(latch, signed(member, automaton.inflow(member, owed)?));
        }
        Ok(None)
    }

    /// The steps by which all that was owed in a component at the last such step has left it.
    fn breakpoint(&mut self, automaton: &Automaton, members: &[usize], owed: &[Option<Bdd>]) -> Result<Bdd, Limit> {
        let values: Vec<Bdd> = members.iter().filter_map(|&member| owed[member].clone()).collect();
        let latches: Vec<_> = values.chunks(1).flat_map(|value| self.arena.fresh_latches(1, value)).collect();
        let waiting = self.arena.manager.any(latches.iter().map(|&latch| self.arena.value(latch)))?;
        let mut tracked = vec![None; owed.len()];
        for ((&member, &latch), value) in members.iter().zip(&latches).zip(&values) {
            tracked[member] = Some(waiting.ite(&self.arena.value(latch), value)?);
        }
        let remaining =
            members.iter().map(|&member| automaton.inflow(member, &tracked)).collect::<Result<Vec<_>, _>>()?;
        for (&latch, next) in latches.iter().zip(&remaining) {
            self.arena.set_next(latch, next.clone());
        }
        Ok(!self.arena.manager.any(remaining)?)
    }

    /// The automaton from `roots`, and how many of its first obligations they are.
    fn explore(&mut self, terms: &mut Terms, roots: &[Term]) -> Result<(Automaton, usize), Limit> {
        let (mut automaton, mut numbers) = (Automaton::default(), FxHashMap::default());
        let mut number = |automaton: &mut Automaton, term: Term| {
            *numbers.entry(term).or_insert_with(|| {
                automaton.obligations.push(term);
                automaton.sources.push(Vec::new());
                automaton.obligations.len() - 1
            })
        };
        roots.iter().for_each(|&root| _ = number(&mut automaton, root));
        let initial = automaton.obligations.len();
        while let Some(&obligation) = automaton.obligations.get(automaton.broken.len()) {
            let (source, mut broken) = (automaton.broken.len(), self.arena.manager.constant(false));
            for (owed, guard) in self.unfold(terms, obligation)?.iter() {
                if *owed == Term::FALSE {
                    broken = guard.clone();
                } else {
                    let target = number(&mut automaton, *owed);
                    automaton.sources[target].push((source, guard.clone()));
                }
            }
            automaton.broken.push(broken);
        }
        Ok((automaton, initial))
    }

    fn unfold(&mut self, terms: &mut Terms, term: Term) -> Result<Demands, Limit> {
        if let Some(demands) = self.unfolded.get(&term) {
            return Ok(demands.clone());
        }
        terms.poll()?;
        let always = self.arena.manager.constant(true);
        let root = terms.root(term);
        let mut operands = Vec::new();
        if !matches!(root, Root::Next(_)) {
            operands = root.operands().into_iter().map(|a| self.unfold(terms, a)).collect::<Result<_, _>>()?;
        }
        let again = [(term, always.clone())];
        let demands = match root {
            Root::Letter(letter) => both(vec![(Term::FALSE, !letter)])?,
            Root::Next(a) => terms.factors(a).into_iter().map(|part| (part, always.clone())).collect(),
            Root::All(_) => both(operands.concat())?,
            Root::Any(_) => operands[1..].iter().try_fold(operands[0].clone(), |any, a| either(terms, &any, a))?,
            Root::Until(..) => either(terms, &operands[1], &both([&operands[0][..], &again].concat())?)?,
            Root::Release(..) => both([operands[1].clone(), either(terms, &operands[0], &again)?].concat())?,
        };
        // Once here, and once in the automaton.
        terms.bytes += 2 * size_of_val(&*demands);
        self.unfolded.insert(term, demands.clone());
        Ok(demands)
    }
}

/// The demands with one entry for each obligation.
fn both(mut demands: Vec<(Term, Bdd)>) -> Result<Demands, Limit> {
    demands.retain(|(owed, guard)| *owed != Term::TRUE && !guard.is_false());
    demands.sort_by_key(|&(owed, _)| owed);
    let merge =
        |group: &[(Term, Bdd)]| Ok((group[0].0, group[0].1.manager().any(group.iter().map(|(_, guard)| guard))?));
    demands.chunk_by(|a, b| a.0 == b.0).map(merge).collect()
}

/// The demands of a disjunction. An obligation is not owed on the letters on which a stronger one is.
fn either(terms: &mut Terms, left: &[(Term, Bdd)], right: &[(Term, Bdd)]) -> Result<Demands, Limit> {
    let mut product = Vec::new();
    for (a, first) in left {
        for (b, second) in right {
            terms.poll()?;
            let guard = first.and(second)?;
            if !guard.is_false() {
                product.push((terms.any([*a, *b])?, guard));
            }
        }
    }
    let product = both(product)?;
    let denials: Vec<Vec<Term>> = product.iter().map(|&(owed, _)| terms.factors(!owed)).collect();
    let mut pruned = Vec::new();
    for ((owed, guard), weaker) in product.iter().zip(&denials) {
        let mut guard = guard.clone();
        for ((other, covered), stronger) in product.iter().zip(&denials).filter(|((other, _), _)| other != owed) {
            terms.poll()?;
            // After a failure nothing matters, so it only removes what it covers entirely: guards stay simple.
            let applies = if *other == Term::FALSE {
                guard.entails(covered)?
            } else {
                stronger.iter().all(|part| weaker.contains(part))
            };
            if applies {
                guard = guard.without(covered)?;
            }
        }
        pruned.push((*owed, guard));
    }
    both(pruned)
}
