//! The commands of SyGuS-IF, of its answers, and of SMT-LIB scripts.

use super::sexp::{Form, Sexp, error_after, parse};
use super::terms::{Global, Reader, parameters};
use crate::term::kind;
use crate::{Error, Grammar, Op, Problem, Sort, Term};

/// The logics that are read, after any of the prefixes `QF_`, `PBE_`, `Inv_` and `CHC_`. The competition's files often
/// use more or less than they declare, so the logic restricts nothing.
const LOGICS: [&str; 11] = ["ALL", "LIA", "NIA", "IDL", "BV", "S", "SLIA", "SNIA", "SAT", "Core", "HORN"];

pub(crate) fn read_problem(text: &str) -> Result<Problem, Error> {
    let commands = parse(text)?;
    // Version 1 declares `x!` along with `x`; the reader borrows its names.
    let primed = |command: &Sexp| match command.as_call()? {
        ("declare-primed-var", [name, _]) => Some(format!("{}!", name.as_symbol()?)),
        _ => None,
    };
    let primed: Vec<_> = commands.iter().map(primed).collect();
    let mut reader = Reader::default();
    let mut finished = false;
    for (command, primed) in commands.iter().zip(&primed) {
        match (command.as_call(), primed) {
            (Some(("exit", [])), _) => break,
            _ if finished => return Err(command.error("commands after (check-synth) are not supported")),
            (Some(("check-synth", [])), _) => finished = true,
            (Some((_, [name, sort])), Some(primed)) => {
                reader.declare_var(name, sort)?;
                let var = reader.problem.declare_var(primed, reader.sort(sort)?);
                reader.globals.insert(primed, Global::Var(var));
            }
            _ => reader.sygus_command(command)?,
        }
    }
    if finished { Ok(reader.problem) } else { Err(error_after(text, "the problem ends without (check-synth)")) }
}

/// The conjunction of the assertions in an SMT-LIB script, expanded.
pub(crate) fn read_assertions(text: &str) -> Result<Term, Error> {
    let commands = parse(text)?;
    let mut reader = Reader::default();
    let mut assertions = Vec::new();
    for command in &commands {
        match command.as_call() {
            Some(("assert", [formula])) => assertions.push(reader.term_of(Sort::Bool, formula)?),
            Some(("check-sat" | "exit", _)) => break,
            _ => reader.common_command(command)?,
        }
    }
    Ok(Term::junction(Op::And, assertions).expand())
}

/// The bodies that an answer gives to the functions of `problem`.
pub(crate) fn read_bodies(problem: &Problem, text: &str) -> Result<Vec<Term>, Error> {
    let forms = parse(text)?;
    // Solvers of version 1 put `unsat` first.
    let forms = &forms[usize::from(forms.first().and_then(Sexp::as_symbol) == Some("unsat"))..];
    let forms = match forms {
        [only] if only.as_call().is_none() && only.as_symbol().is_none() => only.list()?,
        _ => forms,
    };
    let mut reader = Reader::for_replies(problem.var_names.len());
    reader.sorts.extend(problem.sort_names.iter().map(|(name, sort)| (name.as_str(), *sort)));
    for definition in &problem.definitions {
        reader.globals.insert(&definition.name, Global::Defined(definition.clone()));
    }
    let mut bodies = vec![None; problem.functions.len()];
    for form in forms {
        let Some(("define-fun", [name, params, sort, body])) = form.as_call() else {
            return Err(form.error("expected (define-fun name (parameters) sort term)"));
        };
        let (params, body) = reader.function([params, sort, body])?;
        if let Some(function) = problem.functions.iter().find(|function| name.as_symbol() == Some(&function.name)) {
            if params != function.params || body.sort() != function.sort {
                return Err(name.error(format!("`{}` has another signature in the problem", function.name)));
            }
            bodies[function.index] = Some(body.clone());
        }
        reader.define(name, params, &body)?;
    }
    let missing = |name| error_after(text, format!("the answer does not define `{name}`"));
    bodies.into_iter().zip(&problem.functions).map(|(body, f)| body.ok_or_else(|| missing(&f.name))).collect()
}

impl<'a> Reader<'a> {
    fn declare_var(&mut self, name: &Sexp<'a>, sort: &Sexp<'a>) -> Result<(), Error> {
        let var = self.problem.declare_var(name.symbol()?, self.sort(sort)?);
        self.declare(name, Global::Var(var))
    }

    /// The commands that SyGuS-IF shares with SMT-LIB.
    fn common_command(&mut self, command: &Sexp<'a>) -> Result<(), Error> {
        match command.as_call() {
            Some(("set-info" | "set-option" | "set-options" | "set-feature", _)) => Ok(()),
            Some(("set-logic", [logic])) => {
                let name = logic.symbol()?;
                let base = ["QF_", "PBE_", "Inv_", "CHC_"].iter().find_map(|p| name.strip_prefix(p)).unwrap_or(name);
                if LOGICS.contains(&base) {
                    return Ok(());
                }
                Err(logic.error(format!("unsupported logic `{name}`: the logics are {}", LOGICS.join(", "))))
            }
            Some(("declare-var" | "declare-const", [name, sort])) => self.declare_var(name, sort),
            Some(("declare-fun", [name, params, sort])) => match params.list()? {
                [] => self.declare_var(name, sort),
                _ => Err(params.error("uninterpreted functions are not supported")),
            },
            Some(("define-fun", [name, params, sort, body])) => {
                let (params, body) = self.function([params, sort, body])?;
                self.define(name, params, &body)
            }
            Some(("define-sort", [name, params @ .., sort])) if params.iter().all(is_empty_list) => {
                let (name, sort) = (name.symbol()?, self.sort(sort)?);
                self.sorts.insert(name, sort);
                self.problem.sort_names.push((name.into(), sort));
                Ok(())
            }
            Some((name, _)) => Err(command.error(format!("malformed or unsupported command `{name}`"))),
            None => Err(command.error("expected a command in parentheses")),
        }
    }

    fn sygus_command(&mut self, command: &Sexp<'a>) -> Result<(), Error> {
        let added = match command.as_call() {
            Some(("synth-fun", [name, params, sort, grammar @ ..])) => {
                return self.synth_fun(name, params, self.sort(sort)?, grammar);
            }
            Some(("synth-inv", [name, params, grammar @ ..])) => {
                return self.synth_fun(name, params, Sort::Bool, grammar);
            }
            Some(("constraint", [formula])) => {
                let formula = self.term_of(Sort::Bool, formula)?;
                self.problem.constrain(formula)
            }
            Some(("assume", [formula])) => {
                let formula = self.term_of(Sort::Bool, formula)?;
                self.problem.assume(formula)
            }
            Some(("chc-constraint", [variables, body, head])) => {
                let variables = self.sorted_names(variables)?.into_iter();
                let bound: Vec<_> =
                    variables.map(|(name, sort)| (name, self.problem.declare_var(name, sort))).collect();
                let body = self.scoped(&bound, |reader| reader.term_of(Sort::Bool, body))?;
                let head = self.scoped(&bound, |reader| reader.term_of(Sort::Bool, head))?;
                self.problem.constrain(Term::app(Op::Implies, [body, head]))
            }
            Some(("inv-constraint", [invariant, pre, step, post])) => {
                let clauses = self.invariant_clauses(invariant, pre, step, post)?;
                clauses.into_iter().try_for_each(|clause| self.problem.constrain(clause))
            }
            _ => return self.common_command(command),
        };
        added.map_err(|error| command.error(error))
    }

    fn invariant_clauses(
        &mut self,
        invariant: &Sexp<'a>,
        pre: &Sexp<'a>,
        step: &Sexp<'a>,
        post: &Sexp<'a>,
    ) -> Result<[Term; 3], Error> {
        let Some(Global::Unknown(function)) = self.globals.get(invariant.symbol()?).cloned() else {
            return Err(invariant.error("expected a function to be synthesised"));
        };
        let [now, next] = ["", "!"].map(|suffix| {
            let params = function.param_names.iter().zip(&function.params);
            params.map(|(name, &sort)| self.problem.declare_var(&format!("{name}{suffix}"), sort)).collect::<Vec<_>>()
        });
        let holds = |predicate: &Sexp<'a>, args: &[Term]| match self.call(predicate, args.to_vec())? {
            term if term.sort() == Sort::Bool => Ok(term),
            term => Err(predicate.error(Error::mismatch(Sort::Bool, term.sort()))),
        };
        let before = holds(invariant, &now)?;
        Ok([
            Term::app(Op::Implies, [holds(pre, &now)?, before.clone()]),
            Term::app(
                Op::Implies,
                [before.clone(), holds(step, &[&now[..], &next].concat())?, holds(invariant, &next)?],
            ),
            Term::app(Op::Implies, [before, holds(post, &now)?]),
        ])
    }

    fn synth_fun(&mut self, name: &Sexp<'a>, params: &Sexp<'a>, sort: Sort, rest: &[Sexp<'a>]) -> Result<(), Error> {
        let params = self.sorted_names(params)?;
        let grammar = match rest {
            [] => None,
            [groups] => Some(self.grammar(&params, None, groups)?),
            [declared, groups] => Some(self.grammar(&params, Some(declared), groups)?),
            [_, _, extra, ..] => return Err(extra.error("expected `)` after the grammar")),
        };
        let function = self.problem.synth_fun(name.symbol()?, &params, sort, grammar.as_ref());
        self.declare(name, Global::Unknown(function.map_err(|error| name.error(error))?))
    }

    /// Version 1 has no list of `declared` non-terminals, and starts at the one named `Start`.
    fn grammar(
        &mut self,
        params: &[(&'a str, Sort)],
        declared: Option<&Sexp<'a>>,
        groups: &Sexp<'a>,
    ) -> Result<Grammar, Error> {
        let mut listed: Vec<(&str, Sort, &[Sexp])> = Vec::new();
        for group in groups.list()? {
            let [name, sort, productions] = group.list()? else {
                return Err(group.error("expected (name sort (productions))"));
            };
            let symbol = name.symbol()?;
            if listed.iter().any(|&(other, ..)| other == symbol) {
                return Err(name.error(format!("`{symbol}` is declared twice")));
            }
            listed.push((symbol, self.sort(sort)?, productions.list()?));
        }
        match declared {
            None => listed.sort_by_key(|&(name, ..)| name != "Start"),
            Some(declared) => {
                if !self.sorted_names(declared)?.into_iter().eq(listed.iter().map(|&(name, sort, _)| (name, sort))) {
                    return Err(groups.error("the rules must list the declared non-terminals, in the same order"));
                }
            }
        }
        let mut grammar = Grammar::new();
        let symbols: Vec<_> = listed.iter().map(|&(name, sort, _)| (name, grammar.nonterminal(sort))).collect();
        let params = parameters(params);
        // In version 1, a name that some production binds with `let` may be used in any other. As a variable it makes
        // the grammar leave those productions out.
        let mut scope = Vec::new();
        for production in listed.iter().flat_map(|&(.., productions)| productions) {
            if let Some(("let", [bindings, _])) = production.as_call() {
                for binding in bindings.list()? {
                    if let [name, sort, _] = binding.list()? {
                        scope.push((name.symbol()?, self.problem.declare_var(name.symbol()?, self.sort(sort)?)));
                    }
                }
            }
        }
        scope.extend(params.iter().chain(&symbols).cloned());
        self.scoped(&scope, |reader| {
            for ((_, symbol), &(.., productions)) in symbols.iter().zip(&listed) {
                productions.iter().try_for_each(|sexp| reader.production(&mut grammar, symbol, &params, sexp))?;
            }
            Ok(grammar)
        })
    }

    fn production(
        &mut self,
        grammar: &mut Grammar,
        symbol: &Term,
        params: &[(&'a str, Term)],
        sexp: &Sexp<'a>,
    ) -> Result<(), Error> {
        let added = match sexp.as_call() {
            Some((class @ ("Constant" | "Variable" | "InputVariable" | "LocalVariable"), [sort])) => {
                let sort = self.sort(sort)?;
                let mut alike = params.iter().filter(|(_, param)| param.sort() == sort);
                match class {
                    _ if sort != symbol.sort() => Err(Error::mismatch(symbol.sort(), sort)),
                    "Constant" => grammar.produce_constants(symbol),
                    "LocalVariable" => Ok(()),
                    _ => alike.try_for_each(|(_, param)| grammar.produce(symbol, param)),
                }
            }
            call => {
                let production = self.term(sexp)?;
                // Inlining would let the uses of one bound non-terminal differ.
                if matches!(call, Some(("let", _))) && production.has(kind::HOLE) {
                    grammar.partial = true;
                    return Ok(());
                }
                grammar.produce(symbol, &production)
            }
        };
        added.map_err(|error| sexp.error(error))
    }
}

fn is_empty_list(sexp: &Sexp) -> bool {
    matches!(&sexp.form, Form::List(items) if items.is_empty())
}
