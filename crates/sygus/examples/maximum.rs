//! Synthesises the maximum of two integers.

use std::time::Duration;

use latchwork_sygus::{Budget, Error, Grammar, Op, Options, Outcome, Problem, Sort, Term, solve};

fn main() -> Result<(), Error> {
    let mut grammar = Grammar::new();
    let (number, test) = (grammar.nonterminal(Sort::Int), grammar.nonterminal(Sort::Bool));
    grammar.produce(&number, &Term::param(0, Sort::Int))?;
    grammar.produce(&number, &Term::param(1, Sort::Int))?;
    grammar.produce(&number, &Term::apply(Op::Ite, [test.clone(), number.clone(), number.clone()])?)?;
    grammar.produce(&test, &Term::apply(Op::Le, [number.clone(), number])?)?;

    let mut problem = Problem::new();
    let max = problem.synth_fun("max", &[("a", Sort::Int), ("b", Sort::Int)], Sort::Int, Some(&grammar))?;
    let variables = ["x", "y"].map(|name| problem.declare_var(name, Sort::Int));
    let result = max.call(variables.clone())?;
    let mut equations = Vec::new();
    for variable in variables {
        problem.constrain(Term::apply(Op::Ge, [result.clone(), variable.clone()])?)?;
        equations.push(Term::apply(Op::Eq, [result.clone(), variable])?);
    }
    problem.constrain(Term::apply(Op::Or, equations)?)?;

    match solve(&problem, &Options::default(), &Budget::within(Duration::from_secs(60)))? {
        Outcome::Solved(solution, _) => println!("{solution}"),
        other => panic!("no solution: {other:?}"),
    }
    Ok(())
}
