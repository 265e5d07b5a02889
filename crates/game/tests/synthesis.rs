//! The engine's answers against the model checker, and its limits.

use std::time::Duration;

use latchwork_budget::{Budget, Limit};
use latchwork_game::{Wanted, solve, winner};
use latchwork_ltl::strategy::{formulas, seeded};
use latchwork_ltl::{Formula, MAX_DEPTH, Signal, Signals};
use latchwork_spec::{List, Parts, Player, Property, Semantics, Spec};
use latchwork_verify::{Circuit, Native, Verdict, Verifier};
use proptest::prelude::{Strategy, any, prop_oneof};
use proptest::{collection, prop_assert_eq, proptest};

const SIGNALS: u32 = 4;

/// Solves `spec`, and has the checker prove the witness.
fn proved(spec: &Spec) -> (Player, Circuit) {
    let budget = Budget::default();
    let (player, circuit) = solve(spec, Wanted::Smallest, &budget).unwrap();
    let verdict = Native::default().prepare(spec).unwrap().check(&circuit, player, &budget).unwrap();
    let formula = spec.formula();
    assert!(verdict == Verdict::Holds, "{player:?} on {} with\n{circuit}", formula.display(spec.signals()));
    (player, circuit)
}

fn spec_of(inputs: usize, moore: bool, parts: Parts) -> Spec {
    let semantics = if moore { Semantics::Moore } else { Semantics::Mealy };
    Spec::new(Signals::new(["a", "b", "c", "d"]).unwrap(), inputs, Parts { semantics, ..parts }).unwrap()
}

/// The same game with the players' roles exchanged.
fn dual(spec: &Spec) -> Spec {
    let outputs = spec.outputs().len();
    let formula = spec.formula().substitute(|signal| Formula::atom(Signal((signal.0 + outputs as u32) % SIGNALS)));
    spec_of(outputs, spec.semantics() == Semantics::Mealy, Parts::new([], [!formula]))
}

/// Random formulas are mostly settled in a few steps, so many are put in the shapes that specifications have.
fn properties() -> impl Strategy<Value = Formula> + Clone {
    let small = || formulas(SIGNALS, 2);
    let recurrence = || small().prop_map(|a| a.finally().globally());
    let literal = || {
        (0..SIGNALS, any::<bool>())
            .prop_map(|(at, sign)| (Formula::atom(Signal(at)), sign))
            .prop_map(|(a, sign)| if sign { a } else { !a })
    };
    prop_oneof![
        formulas(SIGNALS, 3),
        recurrence(),
        (recurrence(), recurrence()).prop_map(|(a, b)| a.iff(b)),
        (small(), small()).prop_map(|(a, b)| a.implies(b.finally()).globally()),
        (small(), literal()).prop_map(|(a, b)| a.implies(b.next()).globally()),
        (literal(), literal()).prop_map(|(a, b)| a.iff(b).globally()),
    ]
}

fn specs() -> impl Strategy<Value = Spec> {
    let list = |list, most| collection::vec(properties(), 0..=most).prop_map(move |all| Property::listed(list, all));
    let plain = (list(List::Assumptions, 2), list(List::Guarantees, 3)).prop_map(|(assumptions, guarantees)| Parts {
        assumptions,
        guarantees,
        ..Parts::default()
    });
    let full = (list(List::Initially, 1), list(List::Unconditional, 1), plain.clone());
    let full = full.prop_map(|(initially, unconditional, parts)| Parts { initially, unconditional, ..parts });
    let nested = formulas(SIGNALS, 5).prop_map(|formula| Parts::new([], [formula]));
    let tracked = formulas(SIGNALS - 1, 4)
        .prop_map(|formula| Parts::new([], [formula.iff(Formula::atom(Signal(SIGNALS - 1)).finally().globally())]));
    let inputs = prop_oneof![8 => 1..SIGNALS as usize, 1 => 0..=SIGNALS as usize];
    (inputs, any::<bool>(), prop_oneof![3 => plain, 1 => full, 1 => nested, 1 => tracked])
        .prop_map(|(inputs, moore, parts)| spec_of(inputs, moore, parts))
}

/// Formulas that get a monitor of residuals, each to be tracked by the last signal.
fn wide_specs() -> impl Strategy<Value = Spec> {
    let operands = |count| collection::vec((formulas(SIGNALS - 1, 1), formulas(SIGNALS - 1, 0), 0..3u8), count);
    let apply = |a: Formula, b: Formula, op: u8| match op {
        0 => a.until(b),
        1 => a.weak_until(b),
        _ => (a | b).globally(),
    };
    let nested = (operands(5..7), 0..2u8).prop_map(move |(all, op)| {
        all.iter().skip(1).fold(all[0].0.clone(), |left, (right, ..)| apply(left, right.clone(), op))
    });
    let disjunction =
        operands(4..6).prop_map(move |all| Formula::any(all.into_iter().map(|(a, b, op)| apply(a, b, op))));
    let formula =
        prop_oneof![nested.clone(), nested.prop_map(Formula::globally), disjunction.prop_map(Formula::globally)];
    (formula, 2..SIGNALS as usize, any::<bool>()).prop_map(|(formula, inputs, moore)| {
        let tracked = formula.iff(Formula::atom(Signal(SIGNALS - 1)).finally().globally());
        spec_of(inputs, moore, Parts::new([], [tracked]))
    })
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn the_checker_accepts_the_witness_for_a_wide_formula(spec in wide_specs()) {
        proved(&spec);
    }
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn the_checker_accepts_the_witness(spec in specs()) {
        let (player, circuit) = proved(&spec);
        prop_assert_eq!((circuit.input_count(), circuit.outputs().len()), (spec.reads(player).len(), spec.drives(player).len()));
    }

    #[test]
    fn exactly_one_player_wins(spec in specs()) {
        let budget = Budget::default();
        prop_assert_eq!(winner(&spec, &budget)?.opponent(), winner(&dual(&spec), &budget)?, "{:?}", spec.to_record());
    }
}

fn names(prefix: &str, count: usize) -> Vec<String> {
    (0..count).map(|index| format!("{prefix}{index}")).collect()
}

fn joined(separator: &str, count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(|index| format!("({})", part(index))).collect::<Vec<_>>().join(separator)
}

fn arbiter(clients: usize) -> Spec {
    let others = |own| joined(" & ", clients, |at| if at == own { "true".into() } else { format!("!g{at}") });
    let formula = joined(" & ", clients, |at| format!("G (r{at} -> F g{at}) & G (g{at} -> {})", others(at)));
    Spec::from_formula(&formula, names("r", clients), names("g", clients)).unwrap()
}

#[test]
fn whoever_moves_first_cannot_copy() {
    let copy = Spec::from_formula("G (r <-> g)", ["r"], ["g"]).unwrap();
    assert_eq!(proved(&copy).0, Player::System);
    assert_eq!(proved(&copy.with_semantics(Semantics::Moore)).0, Player::Environment);
}

#[test]
fn a_broken_invariant_loses_wherever_the_step_leads() {
    let spec = Spec::from_formula("!a & !c & (F (a xor b) | (G F a xor G F (a -> c)))", ["c"], ["a", "b"]).unwrap();
    assert_eq!(proved(&spec).0, Player::Environment);
}

#[test]
fn an_arbiter_ignores_its_requests() {
    let (player, circuit) = proved(&arbiter(6));
    assert_eq!(player, Player::System);
    assert!(circuit.size() <= 6, "a ring of latches suffices:\n{circuit}");
}

#[test]
fn a_register_holds_its_outputs_rather_than_its_last_inputs() {
    let load = |bit| format!("G (X q{bit} <-> ((load & (a{bit} & b{bit})) | (!load & q{bit})))");
    let formula = format!("G (q0 | q1 | q2 | !seen) & G F (seen <-> q0) & {}", joined(" & ", 3, load));
    let inputs = [names("a", 3), names("b", 3), vec!["load".into()]].concat();
    let spec = Spec::from_formula(&formula, inputs, [names("q", 3), vec!["seen".into()]].concat()).unwrap();
    assert_eq!(proved(&spec).1.latches().len(), 3);
}

#[test]
fn signals_and_acceptance_sets_have_no_fixed_limit() {
    let formula = format!("({}) <-> G F done", joined(" & ", 140, |at| format!("G F p{at}")));
    let spec = Spec::from_formula(&formula, names("p", 140), ["done"]).unwrap();
    assert_eq!(winner(&spec, &Budget::default()), Ok(Player::System));
}

/// The latches and the size of the first circuit that tracks `formula`, with little work.
fn tracking(formula: &str, inputs: Vec<String>) -> (usize, usize) {
    let spec = Spec::from_formula(&format!("({formula}) <-> G F done"), inputs, ["done"]).unwrap();
    let (player, circuit) = solve(&spec, Wanted::First, &Budget::default().with_work(400_000)).unwrap();
    let verdict = Native::default().prepare(&spec).unwrap().check(&circuit, player, &Budget::default()).unwrap();
    assert_eq!((player, verdict), (Player::System, Verdict::Holds));
    (circuit.latches().len(), circuit.size())
}

#[test]
fn nested_untils_and_wide_disjunctions_take_few_latches() {
    let nested = (1..11).fold("p0".to_owned(), |left, at| format!("({left}) U p{at}"));
    assert_eq!(tracking(&nested, names("p", 11)).0, 11);
    let disjunction = joined(" | ", 6, |at| format!("a{at} U b{at}"));
    assert!(tracking(&format!("G ({disjunction})"), [names("a", 6), names("b", 6)].concat()).0 <= 8);
}

#[test]
fn many_events_take_a_latch_each() {
    let formula = format!("({}) <-> G F done", joined(" & ", 7, |at| format!("F p{at} | G p{}", at + 1)));
    assert!(proved(&Spec::from_formula(&formula, names("p", 8), ["done"]).unwrap()).1.size() <= 60);
}

#[test]
fn a_chain_of_monitors_shares_its_gates() {
    let chain = (0..39).rev().fold("F p39".to_owned(), |rest, at| format!("F (p{at} & {rest})"));
    assert!(tracking(&chain, names("p", 40)).1 <= 8 * 40);
}

/// A specification with a part for each of six clients, of which no two are granted at once.
fn exclusive(part: impl Fn(usize) -> String) -> Spec {
    let apart = joined(" & ", 30, |pair| format!("G !(g{} & g{})", pair % 6, (pair % 6 + 1 + pair / 6) % 6));
    Spec::from_formula(&format!("{} & {apart}", joined(" & ", 6, part)), names("r", 6), names("g", 6)).unwrap()
}

#[test]
fn fairness_with_premises_needs_only_one_counter() {
    let (player, circuit) = proved(&exclusive(|at| format!("G F r{at} -> G F g{at}")));
    assert!(player == Player::System && circuit.latches().len() <= 6 && circuit.size() <= 20, "{circuit}");
}

#[test]
fn a_response_that_may_last_for_ever_needs_no_counter() {
    let part = |at| format!("G (r{at} -> F (c{at} R g{at})) & G (c{at} & g{at} & !r{at} -> X (!g{at} | r{at}))");
    let spec = Spec::from_formula(&joined(" & ", 9, part), [names("r", 9), names("c", 9)].concat(), names("g", 9));
    let (player, circuit) =
        solve(spec.as_ref().unwrap(), Wanted::First, &Budget::default().with_work(2_000_000)).unwrap();
    let verdict = Native::default().prepare(&spec.unwrap()).unwrap().check(&circuit, player, &Budget::default());
    assert!(verdict.unwrap() == Verdict::Holds && circuit.size() <= 10 * 9, "{circuit}");
}

#[test]
fn a_second_order_solves_a_ring_on_which_the_first_stalls() {
    let part = |at: usize| format!("G (r{at} & !r{0} -> X g{at}) & G !(g{at} & g{0})", (at + 1) % 200);
    let spec = Spec::from_formula(&joined(" & ", 200, part), names("r", 200), names("g", 200)).unwrap();
    assert_eq!(winner(&spec, &Budget::default().with_work(1_000_000)), Ok(Player::System));
}

#[test]
fn the_deepest_formula_fits_the_stack() {
    let [r, g] = [0, 2].map(|at| Formula::atom(Signal(at)));
    let late = (3..MAX_DEPTH).fold(g, |formula, depth| if depth % 8 == 0 { formula.next() } else { !formula });
    let spec = spec_of(2, false, Parts::new([], [r.iff(late)]));
    assert_eq!(winner(&spec, &Budget::default()), Ok(Player::System));
}

#[test]
fn each_limit_ends_a_hard_game() {
    // Each of the disjunctions of these invariants is an obligation of its own.
    let formula = format!("G ({})", joined(" | ", 40, |at| format!("G (a{at} <-> b{at}) & G (a{at} | X X b{at})")));
    let spec = Spec::from_formula(&formula, names("a", 40), names("b", 40)).unwrap();
    let cancelled = Budget::default();
    cancelled.cancel();
    let cases = [
        (Budget::within(Duration::from_millis(20)), Limit::Time),
        (Budget::default().with_memory(1_000_000), Limit::Memory),
        (cancelled, Limit::Cancelled),
    ];
    for (budget, limit) in cases {
        assert_eq!(solve(&spec, Wanted::Smallest, &budget), Err(limit));
    }
}

#[test]
fn a_shared_subformula_is_visited_once() {
    let [a, b, c, d] = [0, 1, 2, 3].map(|at| Formula::atom(Signal(at)));
    let doubled = |inner: Formula, _| (inner.clone() & b.clone()) | (inner & !b.clone());
    let formula = (0..22).fold(a.iff(c) | d, doubled).globally();
    assert_eq!(proved(&spec_of(2, false, Parts::new([], [formula]))).0, Player::System);
}
