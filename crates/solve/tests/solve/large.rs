//! The engines for large, regular specifications.

use std::num::NonZeroUsize;
use std::time::Duration;

use latchwork_ltl::strategy::seeded;
use latchwork_solve::{AnyEngine, Error, Game, Growth, Lazy, Options, Portfolio, Rules, Solution};
use latchwork_verify::{Budget, Player, Spec};
use proptest::prelude::*;

use crate::{joined, names, prepare, specs, wins, work};

fn design(name: &str, n: i64) -> Spec {
    let path = format!("{}/../../fixtures/designs/{name}.tlsf", env!("CARGO_MANIFEST_DIR"));
    Spec::read(path, &[("n".into(), n)]).unwrap()
}

/// The first circuit of one engine.
fn first(engine: impl Into<AnyEngine>, spec: &Spec, budget: &Budget) -> Result<Solution, Error> {
    let options = Options { threads: NonZeroUsize::MIN, shrink: Some(Duration::ZERO), ..Options::default() };
    Portfolio { options, ..Portfolio::new([engine.into()]) }.synthesize(spec, budget)
}

fn size(engine: impl Into<AnyEngine>, spec: &Spec) -> usize {
    let solution = first(engine, spec, &work(5_000_000)).unwrap();
    assert!(solution.proved && solution.is_realizable());
    solution.circuit.size()
}

#[test]
fn definitions_become_gates_and_latches() {
    assert_eq!(size(Rules, &design("delay", 200)), 200);
    assert!(size(Rules, &design("adder", 32)) <= 10 * 32);
    let past = "G (g <-> (!a S b) & Y a) & G (h <-> O g | H a | (a T b))";
    assert!(size(Rules, &Spec::from_formula(past, ["a", "b"], ["g", "h"]).unwrap()) <= 14);
}

#[test]
fn a_long_bound_becomes_a_counter_of_exactly_that_length() {
    for n in [1, 2, 11, 12, 15, 16, 17, 32, 33] {
        assert!(size(Rules, &design("stretcher", n)) <= (2 * n as usize).min(31), "{n}");
    }
    assert!(size(Rules, &design("stretcher", 1000)) <= 60);
    for formula in ["G[0:99] !g & X[100] G g", "X[100] g & G[0:99] !g & X[101] G !g", "G (X[100] g <-> G[0:100] r)"] {
        assert!(size(Rules, &Spec::from_formula(formula, ["r"], ["g"]).unwrap()) <= 45, "{formula}");
    }
}

#[test]
fn defined_outputs_are_built_after_the_others() {
    let sums =
        joined(12, |k| format!("G (s{} <-> (s{k} xor (g0 & r{k}))) & G (X t{k} <-> s{k} | t{k}) & !t{k}", k + 1));
    let formula = format!("G !(g0 & g1) & G F g0 & G F g1 & G (s0 <-> g1 & r0) & {sums}");
    let outputs = [names("g", 2), names("s", 13), names("t", 12)].concat();
    let spec = Spec::from_formula(&formula, names("r", 12), outputs).unwrap();
    let parts = latchwork_solve::parts(&spec, &Budget::default()).unwrap();
    assert_eq!(Vec::from_iter(parts.iter().map(|part| part.outputs().len())), [2, 25]);
    let options = Options { shrink: Some(Duration::ZERO), ..Options::default() };
    let portfolio = Portfolio { options, ..Portfolio::new([Rules.into(), Game.into()]) };
    assert!(portfolio.synthesize(&spec, &Budget::default()).unwrap().proved);

    // An output that a guarantee constrains is not free to follow its definition.
    let spec =
        Spec::from_formula(&format!("{formula} & G !t11"), spec.inputs().to_vec(), spec.outputs().to_vec()).unwrap();
    assert_eq!(portfolio.winner(&spec, &Budget::default()).unwrap(), Player::Environment);
}

#[test]
fn growth_follows_a_parameter() {
    assert!(size(Growth, &design("slot_arbiter", 12)) <= 2 * 12);
    assert!(size(Growth, &design("philosophers", 31)) <= 3 * 31);
}

#[test]
fn growth_finds_the_clients_of_a_specification_without_a_parameter() {
    let name = |prefix: &str, k: usize| format!("{prefix}{}", "x".repeat(1 + k * 5 % 11));
    let client = |k| {
        let (r, g, next) = (name("r", k), name("g", k), name("g", (k + 1) % 11));
        format!("G ({g} -> {r}) & G ({r} -> F ({g} | !{r})) & G !({g} & {next})")
    };
    let [inputs, outputs] = ["r", "g"].map(|prefix| Vec::from_iter((0..11).map(|k| name(prefix, k))));
    assert!(size(Growth, &Spec::from_formula(&joined(11, client), inputs, outputs).unwrap()) <= 3 * 11);
    let irregular = Spec::from_formula("G (a -> F b) & G (c <-> X !b) & G F c", ["a"], ["b", "c"]).unwrap();
    assert!(matches!(first(Growth, &irregular, &Budget::default()), Err(Error::NoAnswer(_))));
}

#[test]
fn approximations_solve_what_the_game_cannot() {
    for formula in [
        "G[0:3] (r <-> G[0:2] F[1:2] (g & G h)) | G (r <-> X[3] h) | G (g <-> X[2000] r)",
        "G (r -> F[0:5000] g) & G (r -> F[0:5000] h) & G !(g & h) & G (g -> X !g)",
    ] {
        let spec = Spec::from_formula(formula, ["r"], ["g", "h"]).unwrap();
        assert!(first(Game, &spec, &work(100_000)).is_err() && size(Lazy, &spec) <= 8, "{formula}");
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    #[test]
    fn refinement_ends_with_the_verdict_of_the_game(spec in specs(2, 2)) {
        let (budget, prepared) = (Budget::default(), prepare(&spec));
        let winner = latchwork_game::winner(&spec, &budget).unwrap();
        let solution = first(Lazy, &spec, &budget).unwrap();
        prop_assert!(solution.player == winner && wins(&*prepared, &solution.circuit, winner));
        match first(Rules, &spec, &budget) {
            Ok(solution) => prop_assert!(wins(&*prepared, &solution.circuit, Player::System)),
            Err(error) => prop_assert!(matches!(error, Error::NoAnswer(_))),
        }
    }
}

#[test]
fn a_bus_that_can_rotate_becomes_a_ring() {
    let n = 9;
    let any = |part: &dyn Fn(usize) -> String| format!("!({})", joined(n, |at| format!("!({})", part(at))));
    let others = |own| joined(n, |at| if at == own { "true".into() } else { format!("!g{at}") });
    let served =
        joined(n, |at| format!("G (g{at} -> {}) & G (!go -> (g{at} <-> X g{at})) & G F (!r{at} | g{at})", others(at)));
    let (asked, moves) = (any(&|at| format!("g{at} & r{at}")), any(&|at| format!("g{at} & X !g{at}")));
    let any = any(&|at| format!("g{at}"));
    let formula = format!("G F go -> {served} & G ({any}) & G (busy <-> ({asked})) & G (moved <-> ({moves}))");
    let (inputs, outputs) = ([names("r", n), vec!["go".into()]], [names("g", n), vec!["busy".into(), "moved".into()]]);
    let spec = Spec::from_formula(&formula, inputs.concat(), outputs.concat()).unwrap();
    assert!(size(Growth, &spec) <= 10 * n);
}
