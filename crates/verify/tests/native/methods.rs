//! Each method alone against the reference, on circuits that meet their specifications and on mutants of them.

use std::num::NonZeroUsize;
use std::sync::LazyLock;

use latchwork_aiger::{Circuit, Lit};
use latchwork_ltl::strategy::{bounded_formulas, seeded};
use latchwork_ltl::{Formula, Signals};
use latchwork_spec::{Parts, Player, Spec};
use latchwork_verify::{Budget, Method, Native, Thresholds, Verdict, Verifier, Violation};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use crate::random::{assert_replays, circuits, temporal_count};
use crate::reference;

/// The inputs, which are as many as the outputs.
const WIDTH: usize = 3;
/// The reference takes time exponential in the temporal subformulas.
const MAX_TEMPORAL: usize = 6;
/// The work after which a method that cannot decide everything gives up.
const WORK: u64 = 1500;

/// With these, small cases take the paths of large ones.
pub const LOW: Thresholds = Thresholds {
    split_nodes: 2,
    delayed_nodes: 2,
    dense_nodes: 12,
    small_latches: 0,
    explicit_work: 60,
    own_components: 1,
    all_components: 1,
    unconnected_components: 0,
    unrolled_steps: 0,
    unary_steps: 0,
    spare_delays: 0,
    delays_per_latch: 0,
    cut_leaves: 0,
    solo_work: 1,
    solver_queries: 3,
    cluster_nodes: 2,
    cut_nodes: 0,
};

/// A specification with circuits for one player, each with the reference's verdict.
struct Case {
    spec: Spec,
    player: Player,
    circuits: Vec<(Circuit, bool)>,
}

/// `circuit` with one literal replaced.
fn mutant(circuit: &Circuit, place: Index, lit: Index) -> Circuit {
    let (mut latches, mut gates) = (circuit.latches().to_vec(), circuit.gates().to_vec());
    let (mut outputs, first_gate) = (circuit.outputs().to_vec(), circuit.var_count() - circuit.gates().len());
    let operands = (first_gate..).zip(&mut gates).flat_map(|(var, gate)| gate.iter_mut().map(move |lit| (var, lit)));
    let roots = latches.iter_mut().map(|latch| &mut latch.next).chain(&mut outputs);
    let mut places: Vec<_> = operands.chain(roots.map(|lit| (circuit.var_count(), lit))).collect();
    let (vars, old) = places.swap_remove(place.index(places.len()));
    *old = Lit(lit.index(2 * vars) as u32);
    Circuit::new(circuit.input_count(), latches, gates, outputs).unwrap()
}

/// Cases in which the first circuit wins and one of its mutants does not. Few random specifications tell circuits apart.
static CASES: LazyLock<Vec<Case>> = LazyLock::new(|| {
    let property = || {
        let part = || bounded_formulas(2 * WIDTH as u32, 2, 4);
        prop_oneof![
            bounded_formulas(2 * WIDTH as u32, 4, 3),
            (part(), part()).prop_map(|(a, b)| a.implies(b).globally()),
            (part(), part()).prop_map(|(a, b)| a.implies(b.finally()).globally()),
            (part(), part()).prop_map(|(a, b)| a.finally().globally().implies(b.finally().globally())),
            (part(), part()).prop_map(|(a, b)| a.iff(b.finally().globally())),
            (part(), part()).prop_map(|(a, b)| a.until(b.globally().finally())),
        ]
    };
    let draws = (vec(property(), 0..3), vec(property(), 1..3), circuits(WIDTH, 4, 8), vec(any::<[Index; 2]>(), 3));
    let signals = Signals::new(["a", "b", "c", "x", "y", "z"]).unwrap();
    let mut runner = TestRunner::new(seeded(1));
    let cases = std::iter::repeat_with(|| draws.new_tree(&mut runner).unwrap().current());
    let cases = cases.filter_map(|(assumptions, guarantees, (circuit, player), mutations)| {
        let spec = Spec::new(signals.clone(), WIDTH, Parts::new(assumptions, guarantees)).unwrap();
        let unrolled = spec.unrolled().ok().filter(|spec| temporal_count(&spec.formula()) <= MAX_TEMPORAL)?;
        let mutants = mutations.into_iter().map(|[place, lit]| mutant(&circuit, place, lit));
        let mut circuits: Vec<Circuit> = [circuit.clone()].into_iter().chain(mutants).collect();
        circuits.retain(|circuit| circuit.is_moore() || !spec.moves_first(player));
        // The checker only picks the cases, since the reference is too slow for that.
        let prepared = Native::default().prepare(&spec).unwrap();
        let wins = |circuit| prepared.holds(circuit, player, &Budget::default()).unwrap() == Some(true);
        if !circuits.first().is_some_and(wins) || circuits.iter().all(wins) {
            return None;
        }
        let judged = |circuit: Circuit| {
            let wins = reference::wins(&unrolled, &circuit, player);
            (circuit, wins)
        };
        Some(Case { spec, player, circuits: circuits.into_iter().map(judged).collect() })
    });
    cases.take(std::env::var("LATCHWORK_CASES").map_or(150, |count| count.parse().unwrap())).collect()
});

/// Compares `method` with the reference. Returns the shares of the losing and of the winning circuits that it decided.
fn compare(method: Method, threads: usize) -> [f64; 2] {
    let (mut decided, mut all) = ([0; 2], [0; 2]);
    let budget = Budget::default().with_threads(NonZeroUsize::new(threads).unwrap());
    for (Case { spec, player, circuits }, thresholds) in
        CASES.iter().flat_map(|it| [(it, LOW), (it, Default::default())])
    {
        let prepared = Native::default().with_method(method).with_thresholds(thresholds).prepare(spec).unwrap();
        for (circuit, wins) in circuits {
            let may_not_end = method == Method::Induction || method == Method::Bounded && *wins;
            let work = if may_not_end { WORK } else { u64::MAX };
            let verdict = prepared.check(circuit, *player, &budget.with_work(work)).unwrap();
            // This one starts from the invariants and orders of the circuits before it, or from a senseless hint.
            if circuit.latches().len() % 2 == 1 {
                prepared.hint_latch_order(*player, &[2, 0, 2, 77]);
            }
            let recheck = prepared.recheck(circuit, *player, &budget.with_work(work)).unwrap();
            for verdict in [verdict, recheck] {
                if let Verdict::Violated(Violation::Trace(counterexample)) = &verdict {
                    assert_replays(spec, circuit, *player, counterexample);
                }
                let verdict = verdict.decided();
                assert_ne!(verdict, Some(!wins), "{player:?} on {} with {thresholds:?}\n{circuit}", spec.to_json());
                decided[usize::from(*wins)] += usize::from(verdict.is_some());
                all[usize::from(*wins)] += 1;
            }
        }
    }
    [0, 1].map(|wins| decided[wins] as f64 / all[wins] as f64)
}

#[test]
fn the_portfolio_decides_as_the_reference_does() {
    assert_eq!(compare(Method::Automatic, 1), [1.0; 2]);
}

#[test]
fn the_portfolio_decides_alike_on_many_threads() {
    assert_eq!(compare(Method::Automatic, 7), [1.0; 2]);
}

#[test]
fn cones_decide_as_the_reference_does() {
    assert_eq!(compare(Method::Cones, 1), [1.0; 2]);
}

#[test]
fn bdds_decide_as_the_reference_does() {
    assert_eq!(compare(Method::Symbolic, 1), [1.0; 2]);
}

#[test]
fn ic3_decides_as_the_reference_does() {
    assert_eq!(compare(Method::Ic3, 1), [1.0; 2]);
}

#[test]
fn the_explicit_search_on_monitors_decides_all_but_the_widest() {
    let shares = compare(Method::Explicit, 1);
    assert!(shares.iter().all(|&share| share > 0.95), "{shares:?}");
}

#[test]
fn bounded_search_finds_every_violation() {
    assert_eq!(compare(Method::Bounded, 1)[0], 1.0);
}

#[test]
fn induction_proves_most_winners_and_no_loser() {
    let [_, proved] = compare(Method::Induction, 1);
    assert!(proved > 0.6, "{proved}");
}

#[test]
fn one_thread_does_the_same_work_in_every_run() {
    for Case { spec, player, circuits } in CASES.iter().take(30) {
        let [first, second] = [(); 2].map(|()| {
            let (prepared, budget) = (Native::default().with_thresholds(LOW).prepare(spec).unwrap(), Budget::default());
            let verdicts = circuits.iter().map(|(circuit, _)| prepared.check(circuit, *player, &budget).unwrap());
            (Vec::from_iter(verdicts), budget.spent())
        });
        assert_eq!(first, second);
    }
}

#[test]
fn a_spent_budget_gives_no_wrong_verdict() {
    let mut undecided = 0;
    for (Case { spec, player, circuits }, method) in CASES.iter().zip(Method::ALL.into_iter().cycle()) {
        let prepared = Native::default().with_method(method).with_thresholds(LOW).prepare(spec).unwrap();
        for ((circuit, wins), work) in
            circuits.iter().flat_map(|circuit| [10, 50, 150, 400].map(|work| (circuit, work)))
        {
            let verdict = prepared.holds(circuit, *player, &Budget::default().with_work(work)).unwrap();
            assert_ne!(verdict, Some(!wins));
            undecided += usize::from(verdict.is_none());
        }
    }
    assert!(undecided > CASES.len());
}

proptest! {
    #![proptest_config(seeded(200))]

    /// These are too large for the reference. The explicit search gets them unrolled, and shares no translation.
    #[test]
    fn counters_and_delay_lines_mean_what_unrolling_does(
        lists in vec(vec(bounded_formulas(4, 3, 6).prop_map(Formula::globally), 0..2), 2),
        guarantee in bounded_formulas(4, 3, 9),
        (circuit, player) in circuits(2, 4, 8),
    ) {
        let parts = Parts::new(lists[0].clone(), lists[1].iter().cloned().chain([guarantee]));
        let spec = Spec::new(Signals::new(["a", "b", "x", "y"]).unwrap(), 2, parts).unwrap();
        let holds = |native: Native, spec: &Spec| {
            native.prepare(spec).unwrap().holds(&circuit, player, &Budget::default()).unwrap().unwrap()
        };
        let expected = holds(Native::default(), &spec.unrolled().unwrap());
        for thresholds in [LOW, Thresholds { unary_steps: 3, spare_delays: 100, ..LOW }] {
            prop_assert_eq!(holds(Native::default().with_method(Method::Symbolic).with_thresholds(thresholds), &spec), expected);
        }
    }
}
