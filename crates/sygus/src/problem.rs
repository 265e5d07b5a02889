//! Problems and their solutions.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use crate::syntax::{self, print};
use crate::term::{Definition, Head, MAX_DEPTH, kind};
use crate::{Error, Grammar, Op, Sort, Term, files};

/// A function to be synthesised.
#[derive(Clone, Debug)]
pub struct Function {
    pub(crate) index: usize,
    pub(crate) name: String,
    pub(crate) param_names: Vec<String>,
    pub(crate) params: Vec<Sort>,
    pub(crate) sort: Sort,
    /// Normalised.
    pub(crate) grammar: Option<Arc<Grammar>>,
}

impl Function {
    /// A call of the function, for use in constraints.
    pub fn call(&self, args: impl Into<Vec<Term>>) -> Result<Term, Error> {
        let args = args.into();
        let sorts: Vec<_> = args.iter().map(Term::sort).collect();
        if sorts != self.params {
            return Err(Error::arguments(&self.name, &sorts));
        }
        Ok(Term::new(Head::Unknown(self.index), args, self.sort))
    }

    /// The name of the function.
    pub fn name(&self) -> &str {
        &self.name
    }

    pub(crate) fn param_terms(&self) -> Vec<Term> {
        self.params.iter().enumerate().map(|(position, &sort)| Term::param(position, sort)).collect()
    }

    /// Whether `body` is in the grammar, and free of quantifiers and of variables other than the parameters.
    pub(crate) fn admits(&self, body: &Term) -> bool {
        !body.has(kind::FOREIGN) && body.sort() == self.sort && self.grammar.as_ref().is_none_or(|g| g.derives(body))
    }
}

/// Find bodies for the functions such that, for all values of the variables, the assumptions imply the constraints.
#[derive(Clone, Debug, Default)]
pub struct Problem {
    pub(crate) functions: Vec<Function>,
    /// The name of every variable, declared or quantified, by number.
    pub(crate) var_names: Vec<String>,
    pub(crate) definitions: Vec<Arc<Definition>>,
    pub(crate) sort_names: Vec<(String, Sort)>,
    assumptions: Vec<Term>,
    constraints: Vec<Term>,
}

impl Problem {
    /// A problem without functions or constraints.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reads SyGuS-IF 2.1, 2.0 or 1.
    pub fn parse(text: &str) -> Result<Self, Error> {
        crate::with_stack(|| syntax::read_problem(text))
    }

    /// Reads a file of SyGuS-IF.
    pub fn load(path: &Path) -> Result<Self, Error> {
        files::load(path, Self::parse)
    }

    /// Reads a file as [`Self::parse_solution`] does.
    pub fn load_solution(&self, path: &Path) -> Result<Solution, Error> {
        files::load(path, |text| self.parse_solution(text))
    }

    /// Reads `define-fun`s for all functions of this problem, with or without parentheses around them.
    pub fn parse_solution(&self, text: &str) -> Result<Solution, Error> {
        crate::with_stack(|| Ok(Solution::new(self, syntax::read_bodies(self, text)?)))
    }

    /// Adds a function to be synthesised. Without a grammar, any term will do.
    pub fn synth_fun(
        &mut self,
        name: &str,
        params: &[(&str, Sort)],
        sort: Sort,
        grammar: Option<&Grammar>,
    ) -> Result<Function, Error> {
        let mut function = Function {
            index: self.functions.len(),
            name: name.into(),
            param_names: params.iter().map(|(name, _)| (*name).into()).collect(),
            params: params.iter().map(|&(_, sort)| sort).collect(),
            sort,
            grammar: None,
        };
        if let Some(grammar) = grammar {
            if grammar.symbols.first().map(|start| start.sort) != Some(sort) {
                return Err(Error::IllFormed(format!("the start symbol of `{name}` must have the sort {sort}")));
            }
            let own = function.param_terms();
            let patterns = grammar.symbols.iter().flat_map(|symbol| &symbol.rules).map(|rule| &rule.pattern);
            let mut symbols = patterns.filter(|pattern| pattern.has(kind::PARAM)).flat_map(Term::subterms);
            if symbols.any(|term| matches!(term.head(), Head::Param(_)) && !own.contains(term)) {
                return Err(Error::IllFormed(format!("the grammar uses a parameter that `{name}` does not have")));
            }
            function.grammar = Some(Arc::new(grammar.normalised()));
        }
        self.functions.push(function.clone());
        Ok(function)
    }

    /// Adds a universally quantified variable.
    pub fn declare_var(&mut self, name: &str, sort: Sort) -> Term {
        self.var_names.push(name.into());
        Term::var(self.var_names.len() - 1, sort)
    }

    /// Adds a constraint.
    pub fn constrain(&mut self, formula: Term) -> Result<(), Error> {
        self.validate(&formula)?;
        self.constraints.push(formula);
        Ok(())
    }

    /// Adds an assumption.
    pub fn assume(&mut self, formula: Term) -> Result<(), Error> {
        self.validate(&formula)?;
        self.assumptions.push(formula);
        Ok(())
    }

    /// The functions to be synthesised.
    pub fn functions(&self) -> &[Function] {
        &self.functions
    }

    fn validate(&self, formula: &Term) -> Result<(), Error> {
        let foreign = |term: &Term| match *term.head() {
            Head::Var(number) => number >= self.var_names.len(),
            Head::Unknown(index) => self.functions.get(index).is_none_or(|function| {
                function.sort != term.sort() || !term.args().iter().map(Term::sort).eq(function.params.iter().copied())
            }),
            _ => false,
        };
        if formula.sort() != Sort::Bool {
            Err(Error::mismatch(Sort::Bool, formula.sort()))
        } else if formula.depth() > MAX_DEPTH {
            Err(Error::IllFormed(format!("a term is nested more than {MAX_DEPTH} deep")))
        } else if formula.has(kind::PARAM | kind::HOLE) || formula.subterms().into_iter().any(foreign) {
            Err(Error::IllFormed("a constraint may use only the variables and functions of its problem".into()))
        } else {
            Ok(())
        }
    }

    /// What has to be valid, expanded.
    pub(crate) fn conjecture(&self) -> Term {
        let required = Term::junction(Op::And, self.constraints.iter().cloned());
        Term::junction(Op::Or, self.assumptions.iter().map(Term::negated).chain([required])).expand()
    }
}

/// A body for each function of a problem. It is displayed as SyGuS 2.1 has it: `define-fun`s in parentheses.
#[derive(Clone, Debug)]
pub struct Solution {
    pub(crate) bodies: Vec<Term>,
    /// The sorts of the parameters of each function.
    pub(crate) signatures: Vec<Vec<Sort>>,
    text: String,
}

impl Solution {
    pub(crate) fn new(problem: &Problem, bodies: Vec<Term>) -> Self {
        let definitions = problem.functions.iter().zip(&bodies).map(|(f, body)| print::definition(problem, f, body));
        let text = format!("(\n{})", definitions.map(|line| line + "\n").collect::<String>());
        Self { text, signatures: problem.functions.iter().map(|function| function.params.clone()).collect(), bodies }
    }

    /// The bodies, in the order of [`Problem::functions`].
    pub fn bodies(&self) -> &[Term] {
        &self.bodies
    }
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}
