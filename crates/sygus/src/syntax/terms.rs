//! From S-expressions to sorted terms.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::literals;
use super::sexp::{Form, Sexp};
use crate::limits::MAX_WIDTH;
use crate::term::{Definition, Head};
use crate::{Error, Function, Op, Problem, Sort, Term};

/// The words that give a term a form of its own.
const KEYWORDS: [&str; 5] = ["let", "forall", "exists", "!", "_"];

#[derive(Clone)]
pub(super) enum Global {
    Var(Term),
    Defined(Arc<Definition>),
    Unknown(Function),
}

/// The names in scope, and the problem that they belong to.
#[derive(Default)]
pub(crate) struct Reader<'a> {
    pub(super) problem: Problem,
    pub(super) globals: FxHashMap<&'a str, Global>,
    pub(super) sorts: FxHashMap<&'a str, Sort>,
    /// The innermost binding of each name comes last.
    locals: FxHashMap<&'a str, Vec<Term>>,
}

impl<'a> Reader<'a> {
    /// A reader for what Z3 prints. The variables that it binds are numbered from `first_var`.
    pub fn for_replies(first_var: usize) -> Self {
        let mut reader = Self::default();
        reader.problem.var_names.resize(first_var, String::new());
        reader
    }

    pub(super) fn sort(&self, sexp: &Sexp<'a>) -> Result<Sort, Error> {
        let width = match (sexp.as_symbol(), sexp.as_call()) {
            (Some("Bool"), _) => return Ok(Sort::Bool),
            (Some("Int"), _) => return Ok(Sort::Int),
            (Some("String"), _) => return Ok(Sort::String),
            (Some(name), _) if self.sorts.contains_key(name) => return Ok(self.sorts[name]),
            (_, Some(("BitVec", [width]))) => width,
            (_, Some(("_", [name, width]))) if name.as_symbol() == Some("BitVec") => width,
            _ => return Err(sexp.error("unsupported sort: the sorts are Bool, Int, String and (_ BitVec n)")),
        };
        match index(width)? {
            bits @ 1..=MAX_WIDTH => Ok(Sort::BitVec(bits)),
            _ => Err(width.error(Error::width())),
        }
    }

    /// Reads `((name sort)...)`.
    pub(super) fn sorted_names(&self, sexp: &Sexp<'a>) -> Result<Vec<(&'a str, Sort)>, Error> {
        let (mut names, mut seen) = (Vec::new(), FxHashSet::default());
        for item in sexp.list()? {
            let [name, sort] = item.list()? else { return Err(item.error("expected (name sort)")) };
            let symbol = name.symbol()?;
            if !seen.insert(symbol) {
                return Err(name.error(format!("`{symbol}` is declared twice")));
            }
            names.push((symbol, self.sort(sort)?));
        }
        Ok(names)
    }

    /// Runs `read` with `bindings` in scope.
    pub fn scoped<T>(&mut self, bindings: &[(&'a str, Term)], read: impl FnOnce(&mut Self) -> T) -> T {
        bindings.iter().for_each(|(name, term)| self.locals.entry(name).or_default().push(term.clone()));
        let result = read(self);
        bindings.iter().for_each(|(name, _)| drop(self.locals.get_mut(name).and_then(Vec::pop)));
        result
    }

    /// Reads the parts of a `define-fun` that follow its name: the sorts of the parameters, and the body.
    pub fn function(&mut self, [params, sort, body]: [&Sexp<'a>; 3]) -> Result<(Vec<Sort>, Term), Error> {
        let (params, sort) = (self.sorted_names(params)?, self.sort(sort)?);
        let body = self.scoped(&parameters(&params), |reader| reader.term_of(sort, body))?;
        Ok((params.into_iter().map(|(_, sort)| sort).collect(), body))
    }

    /// Makes `name` stand for a function.
    pub(super) fn define(&mut self, name: &Sexp<'a>, params: Vec<Sort>, body: &Term) -> Result<(), Error> {
        self.problem.expansion.add(body.expansion_cost()).map_err(|error| name.error(error))?;
        let body = body.expand();
        let cost = body.instantiation_cost();
        let definition = Arc::new(Definition { name: name.symbol()?.into(), params, body, cost });
        self.problem.definitions.push(definition.clone());
        self.declare(name, Global::Defined(definition))
    }

    pub(super) fn declare(&mut self, name: &Sexp<'a>, meaning: Global) -> Result<(), Error> {
        let symbol = name.symbol()?;
        if !matches!(meaning, Global::Var(_)) && name.as_atom().is_some_and(|word| KEYWORDS.contains(&word)) {
            return Err(name.error(format!("`{symbol}` is a keyword; as a name, write it `|{symbol}|`")));
        }
        self.globals
            .insert(symbol, meaning)
            .map_or(Ok(()), |_| Err(name.error(format!("`{symbol}` is declared twice"))))
    }

    pub fn term_of(&mut self, sort: Sort, sexp: &Sexp<'a>) -> Result<Term, Error> {
        let term = self.term(sexp)?;
        if term.sort() == sort { Ok(term) } else { Err(sexp.error(Error::mismatch(sort, term.sort()))) }
    }

    pub fn term(&mut self, sexp: &Sexp<'a>) -> Result<Term, Error> {
        let located = |error| sexp.error(error);
        let term = match (&sexp.form, sexp.as_call()) {
            (Form::String(text), _) => literals::string(sexp.decoded(text)?).map_err(located)?,
            (Form::Atom(word), _) if sexp.as_symbol().is_none() => literals::number(word).map_err(located)?,
            (Form::Atom(name) | Form::Quoted(name), _) => match self.locals.get(name).and_then(|terms| terms.last()) {
                Some(term) => term.clone(),
                None if self.globals.contains_key(name) => self.call(sexp, Vec::new())?,
                None => literals::constant(name).map_err(located)?,
            },
            (_, Some(("let", [bindings, body]))) => self.let_term(bindings, body)?,
            (_, Some(("forall", [variables, body]))) => self.quantifier(Head::Forall, variables, body)?,
            (_, Some(("exists", [variables, body]))) => self.quantifier(Head::Exists, variables, body)?,
            (_, Some((binder @ ("let" | "forall" | "exists"), _))) => {
                return Err(sexp.error(format!("expected ({binder} (bindings) term)")));
            }
            (_, Some(("!", [annotated, ..]))) => self.term(annotated)?,
            (_, Some(("_", [name, width]))) => {
                let digits = name.as_symbol().and_then(|name| name.strip_prefix("bv"));
                let digits = digits.ok_or_else(|| sexp.error("expected (_ bvN width)"))?;
                let bits = literals::numeral(digits).map_err(located)?;
                Term::bit_vec(index(width)?, bits).map_err(|error| width.error(error))?
            }
            (Form::List(items), _) => {
                let (function, args) = items.split_first().ok_or_else(|| sexp.error("expected a term"))?;
                let args = args.iter().map(|arg| self.term(arg)).collect::<Result<_, _>>()?;
                self.call(function, args)?
            }
        };
        term.unless_too_deep().map_err(located)
    }

    fn let_term(&mut self, bindings: &Sexp<'a>, body: &Sexp<'a>) -> Result<Term, Error> {
        let mut bound = Vec::new();
        for binding in bindings.list()? {
            bound.push(match binding.list()? {
                [name, value] => (name.symbol()?, self.term(value)?),
                [name, sort, value] => (name.symbol()?, self.term_of(self.sort(sort)?, value)?),
                _ => return Err(binding.error("expected (name term)")),
            });
        }
        self.scoped(&bound, |reader| reader.term(body))
    }

    fn quantifier(&mut self, head: Head, variables: &Sexp<'a>, body: &Sexp<'a>) -> Result<Term, Error> {
        let variables = self.sorted_names(variables)?.into_iter();
        let bound: Vec<_> = variables.map(|(name, sort)| (name, self.problem.declare_var(name, sort))).collect();
        let body = self.scoped(&bound, |reader| reader.term_of(Sort::Bool, body))?;
        if bound.is_empty() {
            return Ok(body);
        }
        Ok(Term::new(head, bound.into_iter().map(|(_, var)| var).chain([body]).collect(), Sort::Bool))
    }

    pub(super) fn call(&self, function: &Sexp<'a>, args: Vec<Term>) -> Result<Term, Error> {
        let sorts = || args.iter().map(Term::sort).collect::<Vec<_>>();
        let result = if let Some(("_", [name, indices @ ..])) = function.as_call() {
            let indices = indices.iter().map(index).collect::<Result<Vec<_>, _>>()?;
            let op = Op::indexed(name.symbol()?, &indices).ok_or_else(|| name.error("unknown indexed operator"))?;
            Term::apply(op, args)
        } else {
            let name = function.symbol()?;
            match (self.globals.get(name), Op::named(name)) {
                (Some(Global::Var(var)), _) if args.is_empty() => Ok(var.clone()),
                (Some(Global::Unknown(unknown)), _) => unknown.call(args),
                (Some(Global::Defined(definition)), _) if definition.params == sorts() => {
                    Ok(Term::new(Head::Defined(definition.clone()), args, definition.body.sort()))
                }
                (Some(Global::Defined(_)), _) | (Some(_), None) => Err(Error::arguments(name, &sorts())),
                (_, Some(Op::Sub)) if args.len() == 1 => Term::apply(Op::Neg, args),
                (_, Some(op)) => Term::apply(op, args),
                (None, None) => Err(Error::IllFormed(format!("unknown function `{name}`"))),
            }
        };
        result.map_err(|error| function.error(error))
    }
}

pub(super) fn parameters<'a>(params: &[(&'a str, Sort)]) -> Vec<(&'a str, Term)> {
    params.iter().enumerate().map(|(position, &(name, sort))| (name, Term::param(position, sort))).collect()
}

fn index(sexp: &Sexp) -> Result<u32, Error> {
    sexp.as_atom().and_then(|text| text.parse().ok()).ok_or_else(|| sexp.error("expected a small number"))
}
