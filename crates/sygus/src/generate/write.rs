//! A generated problem as SyGuS-IF.

use super::generalise::Generalisation;
use crate::syntax::print::{self, LET_PREFIX};
use crate::term::Head;
use crate::{Op, Sort, Term};

/// The problem of meeting `constraint`, with a grammar that derives the generalisation.
pub(super) fn write_problem(general: &Generalisation, constraint: &Term) -> String {
    let name = |head: &Head| match head {
        Head::Unknown(_) => "f".into(),
        Head::Hole(number) => ["I", "B"][*number].into(),
        _ => print::neutral_name(head),
    };
    let symbol = |sort: Sort| Term::hole(usize::from(sort == Sort::Bool), sort);
    let (int, boolean) = (symbol(Sort::Int), symbol(Sort::Bool));
    let params: Vec<_> = general.sorts.iter().enumerate().map(|(at, &sort)| Term::param(at, sort)).collect();
    let mut rules = [&params[..], &[Term::int(0), Term::int(1)]].concat();
    rules.extend([Op::Add, Op::Sub, Op::Eq, Op::Le, Op::Ge].map(|op| Term::binary(op, &int, &int)));
    rules.extend([Op::And, Op::Or].map(|op| Term::binary(op, &boolean, &boolean)));
    rules.extend([boolean.negated(), Term::ite(&boolean, &int, &int)]);
    let body = general.body();
    for part in body.subterms() {
        let rule = part.with_args(part.args().iter().map(|arg| symbol(arg.sort())).collect());
        if !rules.contains(&rule) {
            rules.push(rule);
        }
    }
    let group = |sort: Sort| {
        let own = rules.iter().filter(|rule| rule.sort() == sort).map(|rule| print::term(rule, &name, None));
        own.collect::<Vec<_>>().join(" ")
    };
    let linear = rules.iter().all(|rule| !matches!(rule.op(), Some(Op::Mul | Op::Div | Op::Mod)));
    let declare = |var: &Term| format!("(declare-var {} {})\n", name(var.head()), var.sort());
    format!(
        "; One solution: {}\n(set-logic {})\n(synth-fun f {} Int\n  \
         ((I Int) (B Bool))\n  ((I Int ({}))\n   (B Bool ({}))))\n{}\
         (constraint {})\n(check-synth)\n",
        print::term(&body, &name, None),
        if linear { "LIA" } else { "NIA" },
        print::sorted_names(&params, &name),
        group(Sort::Int),
        group(Sort::Bool),
        constraint.free_vars().iter().map(declare).collect::<String>(),
        print::term(constraint, &name, Some(LET_PREFIX)),
    )
}
