//! Judging a given solution.

use latchwork_budget::Budget;
use rustc_hash::FxHashMap;

use crate::clock::Clock;
use crate::eval::{Pool, Program};
use crate::oracle::{Judgement, Oracle};
use crate::spec::Spec;
use crate::syntax::print;
use crate::term::{Head, kind};
use crate::z3::Z3;
use crate::{Error, Op, Options, Problem, Solution, Term, Undecided, Value, threads};

/// The most calls that a counterexample shows.
const MAX_CALLS: usize = 100;

/// What [`check`] found.
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    /// The solution is in the grammars and meets the constraints.
    Correct,
    /// A constraint fails.
    Wrong(Counterexample),
    /// The body of this function is not in its grammar, or holds a quantifier or a free variable.
    OffGrammar(String),
    /// There is no verdict.
    Unknown(Undecided),
}

/// Where a solution fails.
#[derive(Clone, Debug, PartialEq)]
pub struct Counterexample {
    /// The values of the variables, by name.
    pub assignment: Vec<(String, Value)>,
    /// The first 100 calls in a constraint that fails, with the values that the solution gives them.
    pub calls: Vec<(String, Value)>,
}

/// Judges a solution of `problem` against its grammars and constraints.
pub fn check(problem: &Problem, solution: &Solution, options: &Options, budget: &Budget) -> Result<Verdict, Error> {
    let bodies = &solution.bodies;
    if !solution.signatures.iter().eq(problem.functions.iter().map(|function| &function.params))
        || !bodies.iter().map(Term::sort).eq(problem.functions.iter().map(|function| function.sort))
    {
        return Err(Error::IllFormed("the solution belongs to another problem".into()));
    }
    threads::with_stack(|| {
        let mut verdict = Verdict::Correct;
        for (function, body) in problem.functions.iter().zip(bodies).filter(|(f, body)| !problem.admits(f, body)) {
            if body.has(kind::FOREIGN) || function.grammar.as_ref().is_none_or(|grammar| !grammar.partial) {
                return Ok(Verdict::OffGrammar(function.name.clone()));
            }
            verdict = Verdict::Unknown(Undecided::GaveUp);
        }
        let spec = Spec::literal(problem);
        match Oracle::new(&spec, Z3::new(&options.z3), options.seed).judge(bodies, &Clock::alone(budget.clone())) {
            Ok(Judgement::Valid) => Ok(verdict),
            Ok(Judgement::Refuted(point)) => Ok(Verdict::Wrong(explain(problem, &spec, bodies, point))),
            Ok(Judgement::Unknown) => Ok(Verdict::Unknown(Undecided::GaveUp)),
            Err(reason) => reason.unless_fatal().map(Verdict::Unknown),
        }
    })
}

fn explain(problem: &Problem, spec: &Spec, bodies: &[Term], point: Vec<Value>) -> Counterexample {
    let name = |head: &Head| match *head {
        Head::Var(number) => print::symbol(&problem.var_names[number]).into(),
        Head::Unknown(index) => print::symbol(&problem.functions[index].name).into(),
        _ => String::new(),
    };
    let mut pool = Pool::default();
    let mut bodies: Vec<_> = bodies.iter().map(|body| Program::of_body(body, &mut pool)).collect();
    let positions: FxHashMap<_, _> = spec.variables.iter().zip(0..).collect();
    let words: Vec<_> = point.iter().map(|value| [pool.word(value)]).collect();
    let mut evaluate = |term: &Term| {
        (pool.guessed, pool.overflowed) = (false, false);
        let mut program = Program::new(term, &mut pool, |var| positions[var]);
        let word = program.load(&mut pool, 1, |at| &words[at]).resume_with(&mut pool, &mut bodies).result()[0];
        (!pool.guessed && !pool.overflowed).then(|| pool.value(term.sort(), word))
    };
    let mut clauses = spec.formula.operands(Op::And).into_iter().filter(|clause| !clause.has(kind::QUANTIFIER));
    let failing = clauses.find(|clause| evaluate(clause) == Some(Value::Bool(false)));
    let mut calls = Vec::new();
    for call in failing.iter().flat_map(Term::calls).take(MAX_CALLS) {
        let args = call.args().iter().map(|arg| evaluate(arg).map(Term::constant)).collect::<Option<_>>();
        let entry = args.map(|args| print::term(&call.with_args(args), &name, None)).zip(evaluate(&call));
        calls.extend(entry.filter(|entry| !calls.contains(entry)));
    }
    Counterexample { calls, assignment: spec.variables.iter().map(|var| name(var.head())).zip(point).collect() }
}
