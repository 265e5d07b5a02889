//! The grammar, the spelling of circuits and beam search, from outside.

use latchwork_aiger::{Builder, Circuit, Lit, Reset, Simulator};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_models::Arithmetic;
use latchwork_propose::{
    Architecture, DoesNotFit, Draft, Error, Layout, Model, Query, Reading, beam_search, config, propose,
};
use latchwork_spec::{List, Parts, Player, Property, Semantics, Spec};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

fn spec(formula: &str) -> Spec {
    Spec::from_formula(formula, ["a", "idle", "b"], ["x", "spare", "y"]).unwrap()
}

fn arbiter() -> Spec {
    spec("G (a -> F x) & G (b -> F y) & G !(x & y)")
}

fn model(layout: Layout) -> Model {
    Model::new(config(Architecture::TINY, layout), 1).unwrap()
}

fn query(spec: &Spec) -> Query {
    Query::new(Layout::default(), spec).unwrap()
}

fn behaviour(circuit: &Circuit) -> Vec<Vec<u64>> {
    let (mut random, mut simulator) = (ChaCha8Rng::seed_from_u64(0), Simulator::new(circuit));
    (0..20).map(|_| simulator.step(&random.random::<[u64; 3]>()).to_vec()).collect()
}

fn written(query: &Query, labels: &[usize]) -> (Player, Circuit) {
    labels.iter().fold(Draft::new(query), |draft, &label| draft.then(label).unwrap()).circuit().unwrap()
}

#[test]
fn every_sentence_is_a_circuit_that_can_be_spelled_again() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut largest = 0;
    for semantics in [Semantics::Mealy, Semantics::Moore].repeat(300) {
        let spec = arbiter().with_semantics(semantics);
        let query = Query::shuffled(Layout::default(), &spec, &mut random).unwrap();
        let mut draft = Draft::new(&query);
        while !draft.is_finished() {
            let labels: Vec<_> = (0..).zip(draft.allowed()).filter_map(|(label, ok)| ok.then_some(label)).collect();
            draft = draft.then(*labels.choose(&mut random).unwrap()).unwrap();
        }
        let (player, circuit) = draft.circuit().unwrap();
        assert!(circuit.is_moore() || !spec.moves_first(player));
        assert_eq!(circuit.outputs()[1], Lit::FALSE);
        assert!(!circuit.cone(circuit.outputs().iter().copied())[circuit.input_lit(1).var()]);

        let labels = query.labels(player, &circuit).unwrap();
        assert_eq!(labels.len(), 3 + circuit.latches().len() + 2 * circuit.gates().len());
        let (same_player, again) = written(&query, &labels);
        assert_eq!((same_player, behaviour(&again)), (player, behaviour(&circuit)));
        largest = largest.max(circuit.size());
    }
    assert!(largest > 10);
}

#[test]
fn a_latch_that_starts_high_keeps_its_behaviour() {
    let mut builder = Builder::new(3);
    let latch = builder.latch(Reset::One);
    let next = builder.and(!latch, builder.input(2));
    builder.set_next(latch, next);
    let (circuit, query) = (builder.finish(&[latch, Lit::FALSE, !next]), query(&arbiter()));
    let (_, again) = written(&query, &query.labels(Player::System, &circuit).unwrap());
    assert_eq!(behaviour(&again), behaviour(&circuit));
}

#[test]
fn circuits_outside_the_grammar_are_refused() {
    let wire = Circuit::new(3, Vec::new(), Vec::new(), vec![Lit(2); 3]).unwrap();
    assert!(query(&arbiter()).labels(Player::System, &wire).is_ok());
    assert_eq!(query(&arbiter()).labels(Player::Environment, &wire), Err(DoesNotFit::Circuit));
    let narrow = Circuit::new(2, Vec::new(), Vec::new(), vec![Lit(2); 3]).unwrap();
    assert_eq!(query(&arbiter()).labels(Player::System, &narrow), Err(DoesNotFit::Circuit));
    let gate = Circuit::new(3, Vec::new(), vec![[Lit(2), Lit(6)]], vec![Lit(8); 3]).unwrap();
    let gateless = Query::new(Layout { gates: 0, ..Layout::default() }, &arbiter()).unwrap();
    assert_eq!(gateless.labels(Player::System, &gate), Err(DoesNotFit::Circuit));
}

#[test]
fn each_limit_is_named() {
    let layout = Layout::default();
    for (layout, expected) in [
        (Layout { inputs: 1, ..layout }, DoesNotFit::Inputs(1)),
        (Layout { outputs: 1, ..layout }, DoesNotFit::Outputs(1)),
        (Layout { properties: 2, ..layout }, DoesNotFit::Properties(2)),
        (Layout { nodes: 5, ..layout }, DoesNotFit::Nodes(5)),
    ] {
        assert_eq!(Query::new(layout, &arbiter()).unwrap_err(), expected);
    }
    assert!(Query::new(Layout { inputs: 2, outputs: 2, properties: 3, nodes: 6, ..layout }, &arbiter()).is_ok());
}

#[test]
fn a_vast_normal_form_is_refused_without_being_walked() {
    let chain = (0..60).fold(Formula::atom(Signal(0)), |rest, _| rest.next().iff(Formula::atom(Signal(3))));
    let spec = arbiter().with_parts(Parts::new([], [chain])).unwrap();
    assert!(matches!(Query::new(Layout::default(), &spec), Err(DoesNotFit::Nodes(_))));
}

#[test]
fn a_source_depends_on_meaning_rather_than_on_names_or_style() {
    let renamed = Spec::from_formula("G ((!r | F g) & (!F h -> !s) & (!g | !h))", ["r", "s"], ["g", "h"]).unwrap();
    let plain = spec("G (a -> F x) & G (F y | !b) & G !(x & y) & G (a -> F x)");
    assert_eq!(query(&renamed).source(), query(&plain).source());

    let formulas = ["a U x", "x U a", "a W x", "X a U x", "a U !x", "G (a | F x)", "G F (a | x)", "a -> G x", "true"];
    let mut specs: Vec<_> = formulas.map(spec).into();
    let listed = |list| Property::listed(list, [Formula::atom(Signal(3))]);
    let parts = specs[7].parts().clone();
    specs.push(specs[7].with_parts(Parts { initially: listed(List::Initially), ..parts.clone() }).unwrap());
    specs.push(specs[7].with_parts(Parts { unconditional: listed(List::Unconditional), ..parts }).unwrap());
    for reading in [Reading::Leaves, Reading::Nodes] {
        let layout = Layout { reading, ..Layout::default() };
        let queries: Vec<_> = specs.iter().map(|spec| Query::new(layout, spec).unwrap()).collect();
        for (index, query) in queries.iter().enumerate() {
            assert!(queries[..index].iter().all(|other| other.source() != query.source()), "{index}");
        }
    }
}

/// With no gate and no latch there are 36 controllers and 4 counter-strategies, each with one spelling.
#[test]
fn a_wide_beam_lists_all_circuits_by_falling_probability() {
    let layout = Layout { gates: 0, latches: 0, ..Layout::default() };
    let (model, query) = (model(layout), Query::new(layout, &arbiter()).unwrap());
    let loss = |(player, circuit): &(Player, Circuit)| {
        model.gradient(&[query.example(*player, circuit).unwrap()], Arithmetic::Fused).unwrap().loss()
    };
    let losses: Vec<f32> = propose(&model, &arbiter(), 100, &Budget::unlimited()).unwrap().iter().map(loss).collect();
    assert_eq!(losses.len(), 40);
    assert!(losses.is_sorted_by(|a, b| *a <= b + 1e-4), "{losses:?}");
    assert!((losses.iter().map(|loss| (-loss).exp()).sum::<f32>() - 1.).abs() < 1e-3);
}

#[test]
fn a_batch_gives_what_its_queries_give_alone() {
    let (model, budget) = (model(Layout::default()), Budget::unlimited());
    let specs = [arbiter(), spec("true"), spec("G F a -> G F (x & X b)"), spec("G a")];
    let together = beam_search(&model, &specs.each_ref().map(query), 5, &budget).unwrap();
    assert_eq!(together, specs.map(|spec| propose(&model, &spec, 5, &budget).unwrap()));
    assert!(together.iter().all(|proposals| (1..=5).contains(&proposals.len())));
}

#[test]
fn a_spent_budget_or_a_foreign_model_is_an_error() {
    let (model, budget) = (model(Layout::default()), Budget::unlimited());
    let cramped = budget.clone().with_memory(1_000_000);
    assert!(matches!(propose(&model, &arbiter(), usize::MAX, &cramped), Err(Error::Limit(Limit::Memory))));
    let foreign = Model::new(latchwork_models::Config { labels: 3, ..*model.config() }, 1).unwrap();
    assert!(matches!(propose(&foreign, &arbiter(), 1, &budget), Err(Error::Model(_))));
    budget.cancel();
    assert!(matches!(propose(&model, &arbiter(), 1, &budget), Err(Error::Limit(Limit::Cancelled))));
}
