//! Grammars: which terms an answer may be.

use rustc_hash::FxHashMap;

use crate::term::{Head, kind};
use crate::{Error, Op, Sort, Term, Value};

/// The largest production that is accepted, in nodes.
const MAX_PATTERN: u32 = 10_000;

/// A production.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Rule {
    /// Its holes are numbered from left to right.
    pub pattern: Term,
    /// The non-terminal in each hole.
    pub holes: Vec<usize>,
}

impl Rule {
    /// The term with `children` in the holes.
    pub fn fill(&self, children: &[Term]) -> Term {
        fn fill(pattern: &Term, children: &[Term]) -> Term {
            match pattern.head() {
                Head::Hole(position) => children[*position].clone(),
                _ if !pattern.has(kind::HOLE) => pattern.clone(),
                _ => pattern.with_args(pattern.args().iter().map(|arg| fill(arg, children)).collect()),
            }
        }
        fill(&self.pattern, children)
    }

    /// The operator, if the rule applies one to holes alone.
    pub fn plain_op(&self) -> Option<Op> {
        self.pattern.op().filter(|_| self.pattern.args().iter().all(|arg| matches!(arg.head(), Head::Hole(_))))
    }

    /// The non-terminal, if the rule is nothing else.
    pub fn unit(&self) -> Option<usize> {
        matches!(self.pattern.head(), Head::Hole(_)).then(|| self.holes[0])
    }
}

/// Matches `pattern`, in which a hole may occur several times, and records what stands in each hole.
pub(crate) fn bind(pattern: &Term, term: &Term, holes: &mut [Option<Term>]) -> bool {
    match (pattern.head(), term.as_int()) {
        _ if pattern.sort() != term.sort() => false,
        _ if !pattern.has(kind::HOLE) => pattern == term,
        (Head::Hole(position), _) => holes[*position].get_or_insert_with(|| term.clone()) == term,
        // A negative number is written as a negation.
        (Head::Op(Op::Neg), Some(n)) => *n < 0.into() && bind(&pattern.args()[0], &Term::int(-n), holes),
        (head, _) => {
            head == term.head()
                && pattern.args().len() == term.args().len()
                && pattern.args().iter().zip(term.args()).all(|(pattern, term)| bind(pattern, term, holes))
        }
    }
}

#[derive(Clone, Debug)]
pub(crate) struct NonTerminal {
    pub sort: Sort,
    pub rules: Vec<Rule>,
    /// Has the production `(Constant sort)`.
    pub any_constant: bool,
}

/// A context-free grammar of terms. The first non-terminal is the start symbol.
#[derive(Clone, Debug, Default)]
pub struct Grammar {
    pub(crate) symbols: Vec<NonTerminal>,
    /// Some permitted terms are not derived, so exhausting this grammar proves nothing.
    pub(crate) partial: bool,
}

impl Grammar {
    /// A grammar without non-terminals.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a non-terminal. The result stands for it in productions.
    pub fn nonterminal(&mut self, sort: Sort) -> Term {
        self.symbols.push(NonTerminal { sort, rules: Vec::new(), any_constant: false });
        Term::hole(self.symbols.len() - 1, sort)
    }

    /// Adds a production, made of operators, constants, [`Term::param`]s and non-terminals.
    pub fn produce(&mut self, nonterminal: &Term, production: &Term) -> Result<(), Error> {
        let symbol = self.symbol(nonterminal)?;
        if production.sort() != nonterminal.sort() {
            return Err(Error::mismatch(nonterminal.sort(), production.sort()));
        } else if production.size() > MAX_PATTERN {
            return Err(Error::IllFormed(format!("a production has more than {MAX_PATTERN} nodes")));
        } else if production.has(kind::FOREIGN) {
            // No answer may hold a free variable, a quantifier or another function to be synthesised.
            self.partial = true;
            return Ok(());
        }
        let mut holes = Vec::new();
        let pattern = self.number_holes(production, &mut holes)?;
        self.symbols[symbol].rules.push(Rule { pattern, holes });
        Ok(())
    }

    /// Lets a non-terminal produce every constant of its sort.
    pub fn produce_constants(&mut self, nonterminal: &Term) -> Result<(), Error> {
        let symbol = self.symbol(nonterminal)?;
        self.symbols[symbol].any_constant = true;
        Ok(())
    }

    fn symbol(&self, term: &Term) -> Result<usize, Error> {
        match *term.head() {
            Head::Hole(symbol) if self.symbols.get(symbol).is_some_and(|s| s.sort == term.sort()) => Ok(symbol),
            _ => Err(Error::IllFormed("expected a non-terminal of this grammar".into())),
        }
    }

    fn number_holes(&self, term: &Term, holes: &mut Vec<usize>) -> Result<Term, Error> {
        if let Head::Hole(_) = term.head() {
            holes.push(self.symbol(term)?);
            return Ok(Term::hole(holes.len() - 1, term.sort()));
        }
        Ok(term.with_args(term.args().iter().map(|arg| self.number_holes(arg, holes)).collect::<Result<_, _>>()?))
    }

    /// An equivalent grammar in which no rule is a bare non-terminal, every rule derives some term, and
    /// non-terminals that are never used have no rules.
    pub(crate) fn normalised(&self) -> Self {
        let closure = |start: usize, successors: &dyn Fn(usize) -> Vec<usize>| {
            let mut reached = vec![start];
            let mut next = 0;
            while let Some(&symbol) = reached.get(next) {
                for successor in successors(symbol) {
                    if !reached.contains(&successor) {
                        reached.push(successor);
                    }
                }
                next += 1;
            }
            reached
        };
        // A start symbol that only renames another takes its place, or every term would be built twice.
        let alias = match &self.symbols[0].rules[..] {
            [rule] if !self.symbols[0].any_constant => rule.unit(),
            _ => None,
        };
        let mut symbols = self.symbols.clone();
        for (index, symbol) in symbols.iter_mut().enumerate() {
            let units = closure(index, &|s| self.symbols[s].rules.iter().filter_map(Rule::unit).collect());
            symbol.any_constant = units.iter().any(|&s| self.symbols[s].any_constant);
            let rules = units.iter().flat_map(|&s| &self.symbols[s].rules);
            symbol.rules = rules.filter(|rule| rule.unit().is_none()).cloned().collect();
            let holes = symbol.rules.iter_mut().flat_map(|rule| &mut rule.holes);
            holes.filter(|hole| Some(**hole) == alias).for_each(|hole| *hole = 0);
        }
        let mut productive: Vec<_> = symbols.iter().map(|symbol| symbol.any_constant).collect();
        let usable = |rule: &Rule, productive: &[bool]| rule.holes.iter().all(|&hole| productive[hole]);
        while let Some(symbol) =
            (0..symbols.len()).find(|&s| !productive[s] && symbols[s].rules.iter().any(|r| usable(r, &productive)))
        {
            productive[symbol] = true;
        }
        symbols.iter_mut().for_each(|symbol| symbol.rules.retain(|rule| usable(rule, &productive)));
        let used = closure(0, &|s| symbols[s].rules.iter().flat_map(|rule| rule.holes.clone()).collect());
        for (index, symbol) in symbols.iter_mut().enumerate() {
            if !used.contains(&index) {
                (symbol.rules, symbol.any_constant) = (Vec::new(), false);
            }
        }
        Self { symbols, partial: self.partial }
    }

    /// Whether the start symbol of this normalised grammar derives `term`.
    pub(crate) fn derives(&self, term: &Term) -> bool {
        self.derives_from(0, term, &mut FxHashMap::default())
    }

    fn derives_from(&self, symbol: usize, term: &Term, known: &mut FxHashMap<(usize, Term), bool>) -> bool {
        if let Some(&answer) = known.get(&(symbol, term.clone())) {
            return answer;
        }
        let NonTerminal { sort, rules, any_constant } = &self.symbols[symbol];
        let answer = (*any_constant && term.value().is_some() && term.sort() == *sort)
            || rules.iter().any(|rule| {
                let mut parts = vec![None; rule.holes.len()];
                bind(&rule.pattern, term, &mut parts)
                    && parts.iter().flatten().zip(&rule.holes).all(|(part, &hole)| self.derives_from(hole, part, known))
            });
        known.insert((symbol, term.clone()), answer);
        answer
    }

    /// The grammar with `(Constant sort)` replaced by the simplest constants and those among `constants`.
    pub(crate) fn with_constants(mut self, constants: &[Value]) -> Self {
        for symbol in self.symbols.iter_mut().filter(|symbol| symbol.any_constant) {
            self.partial |= symbol.sort != Sort::Bool;
            let basic = match symbol.sort {
                Sort::Bool => vec![Value::Bool(true)],
                Sort::Int => vec![Value::Int(1.into())],
                Sort::BitVec(width) => {
                    let ones = (num_bigint::BigUint::from(1u8) << width) - 1u8;
                    vec![Value::BitVec(width, 1u8.into()), Value::BitVec(width, ones)]
                }
                Sort::String => vec![Value::String(vec![u32::from(' ')])],
            };
            let given = constants.iter().filter(|value| value.sort() == symbol.sort).cloned();
            for value in [Value::zero(symbol.sort)].into_iter().chain(basic).chain(given) {
                let rule = Rule { pattern: Term::constant(value), holes: Vec::new() };
                if !symbol.rules.contains(&rule) {
                    symbol.rules.push(rule);
                }
            }
        }
        self
    }

    /// What is searched for a function without a grammar: the usual operators of the sorts in its signature.
    pub(crate) fn standard(params: &[Sort], result: Sort) -> Self {
        use Op::*;
        let mut sorts = Vec::new();
        let counts = params.iter().chain([&result]).any(|&sort| sort == Sort::String).then_some(Sort::Int);
        for sort in [result].into_iter().chain(params.iter().copied()).chain(counts).chain([Sort::Bool]) {
            if !sorts.contains(&sort) {
                sorts.push(sort);
            }
        }
        let mut symbols: Vec<_> =
            sorts.iter().map(|&sort| NonTerminal { sort, rules: Vec::new(), any_constant: true }).collect();
        let symbol_of = |sort: Sort| sorts.iter().position(|&other| other == sort).unwrap_or(0);
        for (position, &sort) in params.iter().enumerate() {
            symbols[symbol_of(sort)].rules.push(Rule { pattern: Term::param(position, sort), holes: Vec::new() });
        }
        let mut add = |ops: &[Op], args: &[Sort]| {
            for &op in ops {
                let pattern =
                    Term::app(op, args.iter().enumerate().map(|(i, &s)| Term::hole(i, s)).collect::<Vec<_>>());
                let holes = args.iter().map(|&sort| symbol_of(sort)).collect();
                symbols[symbol_of(pattern.sort())].rules.push(Rule { pattern, holes });
            }
        };
        for &s in &sorts {
            match s {
                Sort::Bool => {
                    add(&[Not], &[s]);
                    add(&[And, Or], &[s, s]);
                    continue;
                }
                Sort::Int => add(&[Add, Sub, Eq, Le], &[s, s]),
                Sort::BitVec(_) => {
                    add(&[BvNot, BvNeg], &[s]);
                    add(&[BvAnd, BvOr, BvXor, BvAdd, BvSub, BvMul, BvUdiv, BvUrem, BvShl, BvLshr, BvAshr], &[s, s]);
                    add(&[Eq, BvUlt, BvSlt], &[s, s]);
                }
                Sort::String => {
                    add(&[StrConcat, Eq, StrPrefixOf, StrSuffixOf, StrContains], &[s, s]);
                    add(&[StrLen, StrToInt], &[s]);
                    add(&[StrFromInt], &[Sort::Int]);
                    add(&[StrAt], &[s, Sort::Int]);
                    add(&[StrSubstr], &[s, Sort::Int, Sort::Int]);
                    add(&[StrIndexOf], &[s, s, Sort::Int]);
                    add(&[StrReplace], &[s, s, s]);
                }
            }
            add(&[Ite], &[Sort::Bool, s, s]);
        }
        Self { symbols, partial: true }
    }
}
