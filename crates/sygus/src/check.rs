//! Judging a given solution.

use latchwork_budget::Budget;

use crate::clock::Clock;
use crate::oracle::{Judgement, Oracle};
use crate::simplify::simplify;
use crate::spec::Spec;
use crate::syntax::print;
use crate::term::{Head, kind};
use crate::{Error, Op, Options, Problem, Solution, Term, Undecided, Value};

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
    /// The calls in a constraint that fails, with the values that the solution gives them.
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
    crate::with_stack(|| {
        let mut verdict = Verdict::Correct;
        for (function, body) in problem.functions.iter().zip(bodies).filter(|(f, body)| !f.admits(body)) {
            if body.has(kind::FOREIGN) || function.grammar.as_ref().is_none_or(|grammar| !grammar.partial) {
                return Ok(Verdict::OffGrammar(function.name.clone()));
            }
            verdict = Verdict::Unknown(Undecided::GaveUp);
        }
        let spec = Spec::literal(problem);
        match Oracle::new(&spec, &options.z3, options.seed).judge(bodies, &Clock::alone(budget.clone())) {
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
    let evaluate = |term: &Term| simplify(&term.with_bodies(bodies));
    let ground = spec.formula.substitute(spec.variables.iter().cloned().zip(point.iter().cloned().map(Term::constant)));
    let failing = ground.operands(Op::And).into_iter().find(|clause| evaluate(clause).as_bool() == Some(false));
    let describe = |call: &Term| {
        let call = call.with_args(call.args().iter().map(evaluate).collect());
        Some((print::term(&call, &name, false), evaluate(&call).value()?.clone()))
    };
    Counterexample {
        calls: failing.iter().flat_map(Term::calls).filter_map(|call| describe(&call)).collect(),
        assignment: spec.variables.iter().map(|var| name(var.head())).zip(point).collect(),
    }
}
