//! A second kind of monitor: the automaton of a formula's residuals, listed state by state.
//!
//! A residual is what the rest of a play has to satisfy, as a Boolean function of the temporal subformulas. Wide
//! disjunctions and operators that nest to the left have exponentially many obligations, and so as many latches in a
//! [monitor](super::monitor). They have about as many residuals, and those take only a logarithmic number of latches.
//!
//! A state is a pair: the residual, and what is left of the eventualities that it had at the last breakpoint (Esparza,
//! Křetínský and Sickert, "A unified translation of linear temporal logic to ω-automata", 2020).

mod codes;

use latchwork_bdd::{Bdd, Manager, Substitution, Var};
use latchwork_budget::Limit;
use rustc_hash::{FxHashMap, FxHashSet};

use self::codes::Bit;
use super::arena::Arena;
use super::term::{Root, Term, Terms};

/// From this many unbounded subformulas in one obligation, residuals are tried. With more than the second number there
/// would be too many of them too.
const WIDTHS: std::ops::RangeInclusive<usize> = 4..=14;
/// Below this width, a latch for each obligation gives smaller circuits than arbitrary state codes do.
const ARBITRARY_WIDTH: usize = 8;
/// The states that there may be for each obligation that the width allows.
const STATES_PER_OBLIGATION: usize = 4;

/// The most unbounded subformulas that one obligation of `term` can be a disjunction of.
fn width(terms: &Terms, term: Term, known: &mut FxHashMap<Term, usize>) -> usize {
    if terms.class(term).is_bounded() {
        return 0;
    } else if let Some(&width) = known.get(&term) {
        return width;
    }
    let root = terms.root(term);
    let operands = Vec::from_iter(root.operands().into_iter().map(|operand| width(terms, operand, known)));
    let own = match root {
        Root::Any(_) => operands.into_iter().fold(0, usize::saturating_add),
        Root::Release(..) => operands[1].max(operands[0].saturating_add(1)),
        Root::Until(..) => operands[1].saturating_add(operands[0].max(1)),
        _ => operands.into_iter().max().unwrap_or(0),
    };
    known.insert(term, own);
    own
}

/// What a monitor says of each step.
#[derive(Clone)]
pub(crate) struct Outputs {
    /// The formula fails.
    pub failure: Bdd,
    /// A breakpoint. The formula holds if it never fails, and breakpoints come again and again.
    pub progress: Bdd,
}

/// Adds the latches for `term` to `arena`, if this kind of monitor suits it. It has no limit, and no `R` inside a `U`.
pub(crate) fn monitor(term: Term, terms: &Terms, arena: &mut Arena) -> Result<Option<Outputs>, Limit> {
    let width = width(terms, term, &mut FxHashMap::default());
    if !WIDTHS.contains(&width) {
        return Ok(None);
    }
    let mut automaton = Residuals::new(terms);
    let start = automaton.residual(terms, term)?;
    let is_listed = automaton.explore(terms, &start, STATES_PER_OBLIGATION << width)?;
    tracing::debug!(width, states = automaton.states.len(), is_listed, "listed residuals");
    if !is_listed {
        return Ok(None);
    }
    let subformulas = Vec::from_iter(automaton.subformulas.iter().map(|&(variable, _)| variable));
    let bits = codes::bits(&automaton.states, &subformulas, width >= ARBITRARY_WIDTH)?;
    bits.map(|bits| automaton.encode(&bits, arena)).transpose()
}

/// Where a step leads.
#[derive(Clone, Copy)]
struct Transition {
    state: usize,
    is_breakpoint: bool,
}

/// Functions of the letters of one step, which are at the top of the order, and of subformulas from the next step on.
struct Residuals {
    manager: Manager,
    letters: FxHashMap<Var, Bdd>,
    /// Joins a pair of residuals in one function: the first where it is low, and the second where it is high.
    selector: Var,
    /// The variable of each letter and subformula.
    variables: FxHashMap<(Term, bool), Var>,
    /// The subformulas with variables, in the order of their discovery.
    subformulas: Vec<(Var, Term)>,
    expansions: FxHashMap<Term, Bdd>,
    /// The start comes first.
    states: Vec<[Bdd; 2]>,
    /// For each state, the pair after one step as a function of the letters.
    successors: Vec<Bdd>,
    /// By such pairs. One that has failed has no entry.
    targets: FxHashMap<Bdd, Transition>,
}

impl Residuals {
    fn new(terms: &Terms) -> Self {
        let manager = Manager::new(&terms.budget);
        manager.set_reordering(false);
        let (letters, variables, subformulas, expansions, states, successors, targets) = Default::default();
        Self {
            selector: manager.add_variable(),
            manager,
            letters,
            variables,
            subformulas,
            expansions,
            states,
            successors,
            targets,
        }
    }

    /// That `term` holds from the next step on.
    fn residual(&mut self, terms: &Terms, term: Term) -> Result<Bdd, Limit> {
        let root = terms.root(term);
        if term <= Term::FALSE {
            return Ok(self.manager.constant(term == Term::TRUE));
        } else if let Root::All(operands) | Root::Any(operands) = &root {
            let operands =
                operands.iter().map(|&operand| self.residual(terms, operand)).collect::<Result<Vec<_>, _>>()?;
            return if matches!(root, Root::All(_)) { self.manager.all(operands) } else { self.manager.any(operands) };
        }
        let variable = *self.variables.entry((term, false)).or_insert_with(|| {
            self.subformulas.push((self.manager.add_variable(), term));
            self.subformulas[self.subformulas.len() - 1].0
        });
        Ok(self.manager.literal(variable, true))
    }

    /// That `term` holds now.
    fn expansion(&mut self, terms: &Terms, term: Term) -> Result<Bdd, Limit> {
        if let Some(known) = self.expansions.get(&term) {
            return Ok(known.clone());
        }
        let root = terms.root(term);
        let mut operands = Vec::new();
        if !matches!(root, Root::Next(_)) {
            operands = root.operands().into_iter().map(|a| self.expansion(terms, a)).collect::<Result<_, _>>()?;
        }
        let expansion = match root {
            _ if term <= Term::FALSE => self.residual(terms, term)?,
            Root::Letter(letter) => {
                let positive = term.min(!term);
                let variable =
                    *self.variables.entry((positive, true)).or_insert_with(|| self.manager.add_variable_at(0));
                self.letters.insert(variable, if term == positive { letter } else { !letter });
                self.manager.literal(variable, term == positive)
            }
            Root::Next(a) => self.residual(terms, a)?,
            Root::All(_) => self.manager.all(operands)?,
            Root::Any(_) => self.manager.any(operands)?,
            Root::Until(..) => operands[1].or(&operands[0].and(&self.residual(terms, term)?)?)?,
            Root::Release(..) => operands[1].and(&operands[0].or(&self.residual(terms, term)?)?)?,
        };
        self.expansions.insert(term, expansion.clone());
        Ok(expansion)
    }

    /// Replaces each subformula by its expansion.
    fn substitution(&mut self, terms: &Terms) -> Result<Substitution, Limit> {
        let mut images = Vec::new();
        while let Some(&(variable, term)) = self.subformulas.get(images.len()) {
            images.push((variable, self.expansion(terms, term)?));
        }
        Ok(self.manager.substitution(images))
    }

    /// The letter at the top of `function`, and the two cofactors. `None` if it is a residual.
    fn branches(&self, function: &Bdd) -> Option<(&Bdd, Bdd, Bdd)> {
        let (variable, low, high) = function.branches()?;
        Some((self.letters.get(&variable)?, low, high))
    }

    /// Lists the states from the residual `start` on. Returns false if they are more than `most`.
    fn explore(&mut self, terms: &Terms, start: &Bdd, most: usize) -> Result<bool, Limit> {
        let (step, selector) = (self.substitution(terms)?, self.manager.literal(self.selector, true));
        let lasting = self.subformulas.iter().filter(|&&(_, term)| terms.class(term).release);
        let granted = self.manager.cube(lasting.map(|&(variable, _)| (variable, true)));
        // Without an `U`, any residual that is not false can go on for ever, so every step is a breakpoint.
        let has_eventualities = self.subformulas.iter().any(|&(_, term)| terms.class(term).until);
        let always = self.manager.constant(true);
        let (mut numbers, mut seen) = (FxHashMap::default(), FxHashSet::default());
        let mut stack = vec![start.or(&selector)?];
        while let Some(function) = stack.pop() {
            if !seen.insert(function.clone()) {
                continue;
            } else if let Some((_, low, high)) = self.branches(&function) {
                stack.extend([low, high]);
                continue;
            }
            let mut pair = [function.cofactor(self.selector, false)?, function.cofactor(self.selector, true)?];
            let is_breakpoint = pair[1].is_true();
            if pair[0].is_false() {
                continue;
            } else if is_breakpoint {
                pair[1] = if has_eventualities { pair[0].restrict(&granted)? } else { always.clone() };
            }
            let state = *numbers.entry(pair.clone()).or_insert(self.states.len());
            self.targets.insert(function, Transition { state, is_breakpoint });
            if state == most {
                return Ok(false);
            } else if state == self.states.len() {
                self.successors.push(selector.ite(&pair[1], &pair[0])?.compose(&step)?);
                stack.push(self.successors[state].clone());
                self.states.push(pair);
            }
        }
        Ok(!self.states.is_empty())
    }

    fn encode(&self, bits: &[Bit], arena: &mut Arena) -> Result<Outputs, Limit> {
        let latches = Vec::from_iter(bits.iter().map(|bit| arena.fresh_latches(1, &self.letters_of(bit))[0]));
        // All latches start low, so a bit that is high at the start is stored negated.
        let signed = |bit: &Bit, value: Bdd| if bit.values[0] { !value } else { value };
        let code =
            Vec::from_iter(bits.iter().zip(&latches).map(|(bit, &latch)| (bit, signed(bit, arena.value(latch)))));
        let manager = arena.manager.clone();
        let function = |is_high: &dyn Fn(Option<&Transition>) -> bool| {
            let (leaf, mut known) =
                (|pair: &Bdd| manager.constant(is_high(self.targets.get(pair))), FxHashMap::default());
            let rows = self.successors.iter().map(|successor| self.guard(successor, &leaf, &mut known));
            selected(&rows.collect::<Result<Vec<_>, _>>()?, &Vec::from_iter(0..self.states.len()), &code)
        };
        let failure = function(&|target| target.is_none())?;
        for (bit, &latch) in bits.iter().zip(&latches) {
            let next = function(&|target| target.is_some_and(|target| bit.values[target.state]))?;
            arena.set_next(latch, signed(bit, next));
        }
        Ok(Outputs { failure, progress: function(&|target| target.is_none_or(|target| target.is_breakpoint))? })
    }

    /// The letters that a bit is likely to depend on.
    fn letters_of(&self, bit: &Bit) -> Vec<Bdd> {
        let term = self.subformulas.iter().find(|&&(variable, _)| Some(variable) == bit.subformula);
        let support = term.map(|(_, term)| self.expansions[term].support());
        let is_read = |variable: &Var| support.as_ref().is_none_or(|support| support.contains(variable));
        self.letters.iter().filter(|(variable, _)| is_read(variable)).map(|(_, letter)| letter.clone()).collect()
    }

    /// `function` over the arena's signals, with `leaf` in the place of each residual.
    #[expect(clippy::mutable_key_type, reason = "a diagram is hashed by its edge, which never changes")]
    fn guard(&self, function: &Bdd, leaf: &dyn Fn(&Bdd) -> Bdd, known: &mut FxHashMap<Bdd, Bdd>) -> Result<Bdd, Limit> {
        let Some((letter, low, high)) = self.branches(function) else { return Ok(leaf(function)) };
        if let Some(guard) = known.get(function) {
            return Ok(guard.clone());
        }
        let guard = letter.ite(&self.guard(&high, leaf, known)?, &self.guard(&low, leaf, known)?)?;
        known.insert(function.clone(), guard.clone());
        Ok(guard)
    }
}

/// The row of whichever of `states` has the present code. A code that none has selects one of them too.
fn selected(rows: &[Bdd], states: &[usize], code: &[(&Bit, Bdd)]) -> Result<Bdd, Limit> {
    let Some(((bit, value), rest)) = code.split_first().filter(|_| states.len() > 1) else {
        return Ok(rows[states[0]].clone());
    };
    let (high, low): (Vec<usize>, Vec<usize>) = states.iter().partition(|&&state| bit.values[state]);
    if high.is_empty() || low.is_empty() {
        return selected(rows, states, rest);
    }
    value.ite(&selected(rows, &high, rest)?, &selected(rows, &low, rest)?)
}
