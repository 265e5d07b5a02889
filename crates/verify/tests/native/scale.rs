//! Circuits and formulas beyond the limits of the fast paths.

use std::thread;

use latchwork_aiger::{Builder, Lit, Reset};
use latchwork_ltl::{Formula, MAX_DEPTH, Signal};
use latchwork_spec::{Parts, Semantics};
use latchwork_verify::{Budget, Circuit, Limit, Method, Native, Player, Spec, Verdict, Verifier, Violation, to_smv};

use crate::random::assert_replays;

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
    assert_eq!(check(&spec, &ring(clients, None), &Budget::default()), Verdict::Holds);
    let Verdict::Violated(Violation::Trace(run)) = check(&spec, &ring(clients, Some(41)), &Budget::default()) else {
        panic!("the starved client went unnoticed");
    };
    assert!(!run.lasso.satisfies(&spec.formula()));
    assert_eq!(run.property.as_ref(), Some(&spec.guarantees()[41]));

    let tight = Budget::default().with_memory(1000);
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
    let verdict = check(&spec, &builder.finish(&[Lit::FALSE, carry]), &Budget::default());
    assert!(matches!(verdict, Verdict::Violated(Violation::Trace(run)) if !run.periodic && run.lasso.steps() <= 2));
}

/// Is high with its input and for `steps` steps after it, by a binary counter that counts down.
fn stretcher(steps: usize) -> Circuit {
    let mut builder = Builder::new(1);
    let (request, bits) = (builder.input(0), Vec::from_iter((0..=steps.ilog2()).map(|_| builder.latch(Reset::Zero))));
    let is_running = builder.any(bits.iter().copied());
    let mut borrow = is_running;
    for (place, &bit) in bits.iter().enumerate() {
        let less = builder.xor(bit, borrow);
        let next = builder.mux(request, Lit::constant(steps >> place & 1 != 0), less);
        builder.set_next(bit, next);
        borrow = builder.and(borrow, !bit);
    }
    let output = builder.or(request, is_running);
    builder.finish(&[output])
}

#[test]
fn a_large_bound_is_counted_to_the_step() {
    for n in [1000, 20_000] {
        let text = format!("G (r -> G[0:{n}] g) & G ((G[0:{n}] !r) -> X[{n}] !g)");
        let spec = Spec::from_formula(&text, ["r"], ["g"]).unwrap();
        assert_eq!(check(&spec, &stretcher(n), &Budget::default()), Verdict::Holds);
        for (steps, broken) in [(n - 1, 0), (n + 1, 1)] {
            let Verdict::Violated(Violation::Trace(run)) = check(&spec, &stretcher(steps), &Budget::default()) else {
                panic!("{steps} steps passed for {n}");
            };
            assert_replays(&spec, &stretcher(steps), Player::System, &run);
            assert_eq!(run.property.as_ref(), Some(&spec.guarantees()[broken]));
        }
    }
}

#[test]
fn a_long_delay_line_is_matched_with_its_monitor() {
    let spec = Spec::from_formula("G (r <-> X[512] g)", ["r"], ["g"]).unwrap();
    for steps in [511, 512, 513] {
        let mut builder = Builder::new(1);
        let output = (0..steps).fold(builder.input(0), |earlier, _| {
            let latch = builder.latch(Reset::Zero);
            builder.set_next(latch, earlier);
            latch
        });
        assert_eq!(check(&spec, &builder.finish(&[output]), &Budget::default()).decided(), Some(steps == 512));
    }
}

#[test]
fn a_rule_with_a_long_delay_remembers_only_whether_it_was_triggered() {
    let text = "G !(g0 & g1) & G (r0 & X r1 -> X[40] (g0 & g1)) & G (r0 -> F g0) & G (r1 -> F g1)";
    let spec = Spec::from_formula(text, names("r", 2), names("g", 2)).unwrap();
    let follower = Circuit::parse(b"aag 4 2 2 2 0\n2\n4\n6 2\n8 4\n7\n9\n").unwrap();
    let (prepared, budget) = (Native::default().prepare(&spec).unwrap(), Budget::default().with_work(1_000_000));
    assert_eq!(prepared.check(&follower, Player::Environment, &budget).unwrap(), Verdict::Holds);
}

#[test]
fn a_recheck_starts_from_the_last_invariant() {
    let clients = 16;
    let text = format!("G !(g0 & ({}))", names("g", clients)[1..].join(" | "));
    let spec = Spec::from_formula(&text, names("r", clients), names("g", clients)).unwrap();
    let prepared = Native::default().with_method(Method::Ic3).prepare(&spec).unwrap();
    let [first, second] = [None, Some(3)].map(|starved| {
        let budget = Budget::default();
        assert_eq!(prepared.recheck(&ring(clients, starved), Player::System, &budget).unwrap(), Verdict::Holds);
        budget.spent()
    });
    assert!(2 * second < first, "{second} after {first}");
}

/// Runs `task` on a stack that is too small for any walk over a deep formula.
fn on_small_stack(task: impl FnOnce() + Send) {
    thread::scope(|scope| _ = thread::Builder::new().stack_size(128 << 10).spawn_scoped(scope, task).unwrap());
}

fn wires(count: usize) -> Circuit {
    let builder = Builder::new(count);
    builder.finish(&(0..count).map(|input| builder.input(input)).collect::<Vec<_>>())
}

#[test]
fn the_deepest_formulas_need_no_stack_from_the_caller() {
    let depth = MAX_DEPTH - 10;
    let nested = |op: &str| format!("{}g0{}", format!("(X g1 {op} ").repeat(depth), ")".repeat(depth));
    let texts = ["U", "W", "R", "M"].map(nested).into_iter().chain([format!("{}g0", "X ".repeat(depth))]);
    for text in texts {
        let spec = Spec::from_formula(&text, names("r", 0), names("g", 2)).unwrap();
        let prepared = Native::default().prepare(&spec).unwrap();
        on_small_stack(|| {
            let low = Builder::new(0).finish(&[Lit::FALSE; 2]);
            let verdict = prepared.check(&low, Player::System, &Budget::default()).unwrap();
            let Verdict::Violated(violation) = verdict else { panic!("{verdict:?}") };
            let report = violation.explain(&spec, Player::System).to_string();
            assert!(report.contains(" ...\n") && report.len() < 1000, "{report}");
            assert!(to_smv(&spec).unwrap().len() > text.len());
        });
    }
}

#[test]
fn a_shared_proposition_is_walked_once_and_nested_bounds_are_not_unrolled() {
    let spec = Spec::from_formula("G (r0 <-> g0)", names("r", 2), names("g", 2)).unwrap();
    let [a, b, g] = [0, 1, 2].map(|signal| Formula::atom(Signal(signal)));
    let doubled = |inner: Formula, _| (inner.clone() & b.clone()) | (inner & !b.clone());
    let shared = spec.with_parts(Parts::new([], [(0..22).fold(a.iff(g), doubled).globally()])).unwrap();
    assert_eq!(check(&shared, &wires(2), &Budget::default()), Verdict::Holds);

    let nested = Spec::from_formula(&format!("{}g0", "F[0:9] ".repeat(6)), names("r", 1), names("g", 1)).unwrap();
    assert_eq!(check(&nested, &wires(1), &Budget::default()).decided(), Some(false));
}

#[test]
fn a_conjunction_may_have_more_signals_than_the_stack_has_frames() {
    let inputs = names("r", 20_000);
    let spec = Spec::from_formula(&format!("G (g <-> {})", inputs.join(" & ")), &inputs, ["g"]).unwrap();
    for (skipped, holds) in [(0, true), (1, false)] {
        let mut builder = Builder::new(inputs.len());
        let all = (skipped..inputs.len()).rev().fold(Lit::TRUE, |all, input| builder.and(all, builder.input(input)));
        assert_eq!(check(&spec, &builder.finish(&[all]), &Budget::default()).decided(), Some(holds));
    }
}

#[test]
fn each_of_many_guarantees_finds_the_assumption_that_it_needs() {
    let clients = 300;
    let recurring =
        |prefix: &str, first| (first..clients).map(|k| format!("G F {prefix}{k}")).collect::<Vec<_>>().join(" & ");
    for (first, holds) in [(0, true), (1, false)] {
        let text = format!("{} -> {}", recurring("r", first), recurring("g", 0));
        let spec = Spec::from_formula(&text, names("r", clients), names("g", clients)).unwrap();
        assert_eq!(check(&spec, &wires(clients), &Budget::default()).decided(), Some(holds));
    }
}

/// Traces are stored in words of 64 steps.
#[test]
fn long_counterexamples_are_runs_of_the_circuit() {
    for clients in [5, 13, 63, 64, 65, 128, 150] {
        let (last, circuit) = (clients - 1, ring(clients, None));
        for text in [format!("G !g{last}"), format!("F G !g{last} | F G !g1"), format!("G (g{last} -> F g0)")] {
            let spec = Spec::from_formula(&text, names("r", clients), names("g", clients)).unwrap();
            let Verdict::Violated(Violation::Trace(run)) = check(&spec, &circuit, &Budget::default()) else {
                panic!("`{text}` holds for {clients} clients");
            };
            crate::random::assert_replays(&spec, &circuit, Player::System, &run);
        }
    }
}

#[test]
fn a_long_one_hot_ring_is_followed_round() {
    for (text, holds) in [("G F (g0 | !r0)", true), ("F G !g0", false)] {
        let spec = Spec::from_formula(text, names("r", 1000), names("g", 1000)).unwrap();
        assert_eq!(check(&spec, &ring(1000, None), &Budget::default()).decided(), Some(holds));
    }
}

#[test]
fn a_goal_that_is_hard_for_bdds_does_not_hide_an_easy_one() {
    let text = "r1 <-> F[0:2] X ((((r2 <-> X[2] r0) W r0) W !(((F G[1:2] r2) xor r1) | ((G[1:2] F r2) <-> r2))) -> r2)";
    let spec = Spec::from_formula(text, names("r", 3), ["g"]).unwrap().with_semantics(Semantics::Moore);
    let circuit = Circuit::parse(b"aag 4 1 2 3 1\n2\n4 5\n6 4\n8\n7\n2\n8 7 5\n").unwrap();
    let (prepared, tight) = (Native::default().prepare(&spec).unwrap(), Budget::default().with_memory(1_000_000));
    assert_eq!(prepared.holds(&circuit, Player::Environment, &tight).unwrap(), Some(false));
}

#[test]
fn goals_under_one_temporal_premise_share_it() {
    let clients = 24;
    let each = |text: fn(usize) -> String| (0..clients).map(text).collect::<Vec<_>>().join(" & ");
    let (held, served) = (each(|k| format!("(r{k} & !g{k} -> X r{k})")), each(|k| format!("G (r{k} -> F g{k})")));
    let nested = format!("!g1 -> (G !(g0 & g1) & (G ({held}) -> {served}))");
    let spec = Spec::from_formula(&nested, names("r", clients), names("g", clients)).unwrap();
    assert_eq!(check(&spec, &ring(clients, None), &Budget::default().with_work(300_000)), Verdict::Holds);
    assert!(matches!(check(&spec, &ring(clients, Some(7)), &Budget::default()), Verdict::Violated(_)));
}
