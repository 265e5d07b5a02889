//! Circuits and formulas beyond the limits of the fast paths.

use latchwork_aiger::{Builder, Lit, Reset};
use latchwork_ltl::MAX_DEPTH;
use latchwork_verify::{Budget, Circuit, Limit, Native, Player, Spec, Verdict, Verifier, Violation};

fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

fn check(spec: &Spec, circuit: &Circuit, budget: &Budget) -> Verdict {
    Native::default().prepare(spec).unwrap().check(circuit, Player::System, budget).unwrap()
}

/// Passes a token round `clients` clients, and grants the holder's request unless it is the client `starved`.
fn ring(clients: usize, starved: Option<usize>) -> Circuit {
    let mut builder = Builder::new(clients);
    let token: Vec<Lit> =
        (0..clients).map(|at| builder.latch(if at == 0 { Reset::One } else { Reset::Zero })).collect();
    let grants = (0..clients).map(|client| {
        builder.set_next(token[(client + 1) % clients], token[client]);
        if starved == Some(client) { Lit::FALSE } else { builder.and(token[client], builder.input(client)) }
    });
    let grants: Vec<Lit> = grants.collect();
    builder.finish(&grants)
}

#[test]
fn a_wide_arbiter_is_proved_and_its_mutant_blamed() {
    let clients = 70;
    let each = |text: fn(usize) -> String| (0..clients).map(text).collect::<Vec<_>>().join(" & ");
    let pairs: Vec<String> = (0..clients).flat_map(|a| (0..a).map(move |b| format!("!(g{a} & g{b})"))).collect();
    let text = format!(
        "({}) -> ({} & G (false | {}))",
        each(|k| format!("G (r{k} & !g{k} -> X r{k})")),
        each(|k| format!("G (r{k} -> F g{k})")),
        pairs.join(" & "),
    );
    let spec = Spec::from_formula(&text, names("r", clients), names("g", clients)).unwrap();
    assert_eq!(check(&spec, &ring(clients, None), &Budget::unlimited()), Verdict::Holds);
    let Verdict::Violated(Violation::Trace(run)) = check(&spec, &ring(clients, Some(41)), &Budget::unlimited()) else {
        panic!("the starved client went unnoticed");
    };
    assert!(!run.lasso.satisfies(&spec.formula()));
    assert_eq!(run.property.as_ref(), Some(&spec.guarantees()[41]));

    let tight = Budget::unlimited().with_memory(1000);
    assert_eq!(check(&spec, &ring(clients, None), &tight), Verdict::Unknown(Limit::Memory));
}

#[test]
fn a_long_counter_beside_the_failure_is_not_unrolled() {
    let mut builder = Builder::new(0);
    let mut carry = Lit::TRUE;
    for _ in 0..40 {
        let bit = builder.latch(Reset::Zero);
        let sum = builder.xor(bit, carry);
        builder.set_next(bit, sum);
        carry = builder.and(bit, carry);
    }
    let spec = Spec::from_formula("G F g", names("r", 0), ["g", "overflow"]).unwrap();
    let verdict = check(&spec, &builder.finish(&[Lit::FALSE, carry]), &Budget::unlimited());
    assert!(matches!(verdict, Verdict::Violated(Violation::Trace(run)) if !run.periodic && run.lasso.steps() <= 2));
}

#[test]
fn the_deepest_formula_fits_on_the_stack() {
    let text = format!("{}g", "X ".repeat(MAX_DEPTH - 10));
    let spec = Spec::from_formula(&text, names("r", 0), ["g"]).unwrap();
    let holds = |output| check(&spec, &Builder::new(0).finish(&[output]), &Budget::unlimited()).decided();
    assert_eq!((holds(Lit::TRUE), holds(Lit::FALSE)), (Some(true), Some(false)));
}

#[test]
fn a_goal_that_is_hard_for_bdds_does_not_hide_an_easy_one() {
    let text = "r1 <-> F[0:2] X ((((r2 <-> X[2] r0) W r0) W !(((F G[1:2] r2) xor r1) | ((G[1:2] F r2) <-> r2))) -> r2)";
    let spec = Spec::from_formula(text, names("r", 3), ["g"]).unwrap().with_semantics(latchwork_spec::Semantics::Moore);
    let circuit = Circuit::parse(b"aag 4 1 2 3 1\n2\n4 5\n6 4\n8\n7\n2\n8 7 5\n").unwrap();
    let (prepared, tight) = (Native::default().prepare(&spec).unwrap(), Budget::unlimited().with_memory(1_000_000));
    assert_eq!(prepared.holds(&circuit, Player::Environment, &tight).unwrap(), Some(false));
}
