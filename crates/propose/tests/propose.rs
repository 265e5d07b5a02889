//! The grammar, the spelling of circuits and beam search, from outside.

use std::path::Path;

use latchwork_aiger::{Builder, Circuit, Lit, Reset, Simulator};
use latchwork_budget::{Budget, Limit};
use latchwork_ltl::{Formula, Signal};
use latchwork_propose::{
    Architecture, DoesNotFit, Draft, Error, Layout, Model, OpenError, Prompt, Query, Reading, beam_search, config,
    open_model, pretrained, propose, propose_again, sample, tree_search,
};
use latchwork_spec::{List, Parts, Player, Property, Semantics, Spec};
use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_chacha::ChaCha8Rng;

const TINY_T5: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/tiny-t5");

fn spec(formula: &str) -> Spec {
    Spec::from_formula(formula, ["a", "idle", "b"], ["x", "spare", "y"]).unwrap()
}

fn arbiter() -> Spec {
    spec("G (a -> F x) & G (b -> F y) & G !(x & y)")
}

fn model(layout: Layout) -> Model {
    Model::new(config(Architecture::TINY, layout), 1).unwrap()
}

/// One model of each reading.
fn models(layout: Layout) -> [Model; 4] {
    let [text, packed] =
        [Reading::Text, Reading::Packed].map(|reading| pretrained(Path::new(TINY_T5), Layout { reading, ..layout }));
    [model(layout), model(Layout { reading: Reading::Nodes, ..layout }), text.unwrap(), packed.unwrap()]
}

/// With no gate and no latch, the arbiter has 36 controllers and 4 counter-strategies, each with one spelling.
fn bare() -> Layout {
    Layout { gates: 0, latches: 0, ..Layout::default() }
}

fn probability(model: &Model, (player, circuit): &(Player, Circuit)) -> f32 {
    let example = Prompt::of(model, &arbiter()).unwrap().example(*player, circuit).unwrap();
    (-model.gradient(&[example]).unwrap().loss()).exp()
}

fn query(spec: &Spec) -> Query {
    Query::new(Layout::default(), spec).unwrap()
}

fn behaviour(circuit: &Circuit) -> Vec<Vec<u64>> {
    let (mut random, mut simulator) = (ChaCha8Rng::seed_from_u64(0), Simulator::new(circuit));
    (0..20).map(|_| simulator.step(&random.random::<[u64; 3]>()).to_vec()).collect()
}

fn written(query: &Query, labels: &[usize]) -> (Player, Circuit) {
    let mut draft = Draft::new(query);
    assert!(labels.iter().all(|&label| draft.write(label)));
    draft.circuit().unwrap()
}

#[test]
fn every_sentence_is_a_circuit_that_can_be_spelled_again() {
    let mut random = ChaCha8Rng::seed_from_u64(1);
    let mut largest = 0;
    for (round, semantics) in [Semantics::Mealy, Semantics::Moore].repeat(300).into_iter().enumerate() {
        let cramped = Layout { latches: (round % 5) as u8 / 3, gates: 2, ..Layout::default() };
        let spec = arbiter().with_semantics(semantics);
        let query = Query::shuffled(if round < 300 { cramped } else { Layout::default() }, &spec, &mut random).unwrap();
        let mut draft = Draft::new(&query);
        while !draft.is_finished() {
            let labels: Vec<_> = draft.allowed().collect();
            assert!(draft.write(*labels.choose(&mut random).unwrap()));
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
    let renamed = Spec::from_formula("G ((!r | F g) & (!F h -> !s) & (!g | !h))", ["s", "r"], ["g", "h"]).unwrap();
    let plain = spec("G (a -> F x) & G (F y | !b) & G !(x & y) & G (a -> F x)");
    let source = |model: &Model, spec: &Spec| Prompt::of(model, spec).unwrap().source().clone();
    let models = models(Layout::narrow(Reading::Leaves));
    assert!([&models[0], &models[2]].iter().all(|model| source(model, &renamed) == source(model, &plain)));

    let formulas = [
        "a U x",
        "x U a",
        "a W x",
        "X a U x",
        "a U !x",
        "G (a | F x)",
        "G F (a | x)",
        "a -> G x",
        "true",
        "a U a",
        "a U b",
    ];
    let mut specs: Vec<_> = formulas.map(spec).into();
    let listed = |list| Property::listed(list, [Formula::atom(Signal(3))]);
    let parts = specs[7].parts().clone();
    specs.push(specs[7].with_parts(Parts { initially: listed(List::Initially), ..parts.clone() }).unwrap());
    specs.push(specs[7].with_parts(Parts { unconditional: listed(List::Unconditional), ..parts }).unwrap());
    for model in &models {
        let sources: Vec<_> = specs.iter().map(|spec| source(model, spec)).collect();
        (0..sources.len()).for_each(|index| assert!(!sources[..index].contains(&sources[index]), "{index}"));
    }
}

#[test]
fn the_default_layout_takes_16_signals_a_side_and_40_properties_of_64_nodes() {
    let names = |side| Vec::from_iter((0..16).map(|index| format!("{side}{index}")));
    let pair = |a: usize, b: usize| format!("(i{} & o{})", a % 16, (a + b) % 16);
    let property = |index: usize| {
        format!("G X ({})", Vec::from_iter((0..20).map(|a| pair(a + index, a / 16 + index / 16))).join(" | "))
    };
    let spec = Spec::from_formula(&Vec::from_iter((0..40).map(property)).join(" & "), names("i"), names("o")).unwrap();
    assert!(spec.formula().size() >= 40 * 63);
    assert_eq!(propose(&model(Layout::default()), &spec, 1, &Budget::default()).unwrap()[0].1.outputs().len(), 16);
}

#[test]
fn a_text_that_is_too_long_does_not_fit() {
    let long = Vec::from_iter((0..30).map(|delay| format!("G (a -> {}x)", "X ".repeat(delay)))).join(" & ");
    let [.., text, packed] = models(bare());
    assert!(matches!(Prompt::of(&text, &spec(&long)), Err(Error::DoesNotFit(DoesNotFit::Tokens(256)))));
    assert_eq!(Prompt::of(&packed, &spec(&long)).unwrap().source().tokens.len(), 3 * 30);
}

#[test]
fn a_wide_beam_lists_all_circuits_by_falling_probability() {
    for model in models(bare()) {
        let proposals = propose(&model, &arbiter(), 100, &Budget::default()).unwrap();
        let probabilities: Vec<f32> = proposals.iter().map(|proposal| probability(&model, proposal)).collect();
        assert_eq!(probabilities.len(), 40);
        assert!(probabilities.is_sorted_by(|a, b| *a >= b * 0.999), "{probabilities:?}");
        assert!((probabilities.iter().sum::<f32>() - 1.).abs() < 1e-3);
    }
}

#[test]
fn samples_follow_the_probabilities() {
    let (model, budget) = (model(bare()), Budget::default());
    let prompts = vec![Prompt::of(&model, &arbiter()).unwrap(); 2000];
    let samples = sample(&model, &prompts, 1, |place| place as u64, &budget).unwrap().concat();
    for proposal in propose(&model, &arbiter(), 100, &budget).unwrap() {
        let (count, expected) =
            (samples.iter().filter(|&each| *each == proposal).count(), 2000. * probability(&model, &proposal));
        assert!((count as f32 - expected).abs() < 4. * expected.sqrt() + 2., "{count} against {expected}");
    }
    assert_eq!(sample(&model, &prompts[..1], 100_000, |_| 0, &budget).unwrap()[0].len(), 40);
}

#[test]
fn tree_search_tries_each_circuit_once_and_stops_at_a_win() {
    let (model, budget) = (model(bare()), Budget::default());
    let (prompt, all) = (Prompt::of(&model, &arbiter()).unwrap(), propose(&model, &arbiter(), 100, &budget).unwrap());
    let search = |rollouts, wanted: Option<&(Player, Circuit)>| {
        let mut tried = Vec::new();
        let found = tree_search(&model, &prompt, rollouts, &budget, |proposal| {
            tried.push(proposal.clone());
            Ok::<_, Error>(Some(proposal) == wanted)
        });
        (found.unwrap(), tried)
    };
    let (found, tried) = search(1000, None);
    assert!(found.is_none() && tried.len() == 40 && all.iter().all(|proposal| tried.contains(proposal)));
    let (found, tried) = search(1000, all.last());
    assert!(found.as_ref() == all.last() && tried.last() == all.last());
    assert_eq!(search(3, all.last()), (None, Vec::new()));
}

#[test]
fn a_batch_gives_what_its_prompts_give_alone() {
    let (specs, budget) = ([arbiter(), spec("true"), spec("G F a -> G F (x & X b)"), spec("G a")], Budget::default());
    for model in models(Layout::narrow(Reading::Leaves)) {
        let prompts = specs.each_ref().map(|spec| Prompt::of(&model, spec).unwrap());
        let together = beam_search(&model, &prompts, 5, &budget).unwrap();
        assert_eq!(together, specs.each_ref().map(|spec| propose(&model, spec, 5, &budget).unwrap()));
        assert!(together.iter().all(|proposals| (1..=5).contains(&proposals.len())));
    }
}

#[test]
fn a_spent_budget_or_a_foreign_model_is_an_error() {
    let (model, budget) = (model(Layout::default()), Budget::default());
    let cramped = budget.clone().with_memory(1_000_000);
    assert!(matches!(propose(&model, &arbiter(), usize::MAX, &cramped), Err(Error::Limit(Limit::Memory))));
    let foreign = Model::new(latchwork_models::Config { labels: 3, ..model.config().clone() }, 1).unwrap();
    assert!(matches!(propose(&foreign, &arbiter(), 1, &budget), Err(Error::Model(_))));
    budget.cancel();
    assert!(matches!(propose(&model, &arbiter(), 1, &budget), Err(Error::Limit(Limit::Cancelled))));
}

#[test]
fn a_search_charges_work_that_repeats_and_grows_with_the_beam_and_the_model() {
    let spent = |model: &Model, width| {
        let budget = Budget::default();
        propose(model, &arbiter(), width, &budget).map(|_| budget.spent()).unwrap()
    };
    let (tiny, small) = (model(bare()), Model::new(config(Architecture::SMALL, bare()), 1).unwrap());
    let work = spent(&tiny, 16);
    assert!(work == spent(&tiny, 16) && spent(&tiny, 1) < work && 5 * work < spent(&small, 16));
    let limited = propose(&tiny, &arbiter(), 16, &Budget::default().with_work(work / 2));
    assert!(matches!(limited, Err(Error::Limit(Limit::Work))));
}

#[test]
fn a_stored_model_opens_by_folder_or_file_and_other_paths_name_their_fault() {
    let folder = tempfile::tempdir().unwrap();
    let (file, fault) = (folder.path().join(Model::FILE), |path: &Path| open_model(path).unwrap_err().to_string());
    assert!(fault(folder.path()).contains("this folder has no model.safetensors"));
    assert!(matches!(open_model(&file), Err(OpenError::Io(..))));
    for model in models(bare()) {
        let bytes = model.to_bytes().unwrap();
        std::fs::write(&file, &bytes).unwrap();
        assert!([folder.path(), &file].iter().all(|path| open_model(path).unwrap().to_bytes().unwrap() == bytes));
    }
    let other_task = latchwork_models::Config { layout: Box::default(), ..config(Architecture::TINY, bare()) };
    std::fs::write(&file, Model::new(other_task, 1).unwrap().to_bytes().unwrap()).unwrap();
    assert!(fault(&file).contains("has no layout"));
    assert!(fault(&Path::new(TINY_T5).join("reference.safetensors")).contains("not written by Latchwork"));
}

#[test]
fn another_search_gives_smaller_circuits_for_the_same_player() {
    let (model, spec, budget) = (model(Layout::default()), arbiter(), Budget::default());
    let mut builder = Builder::new(3);
    let (turn, a, b) = (builder.latch(Reset::Zero), builder.input(0), builder.input(2));
    builder.set_next(turn, !turn);
    let outputs = [builder.and(turn, a), Lit::FALSE, builder.and(!turn, b)];
    let known = (Player::System, builder.finish(&outputs));
    let search = |seed| propose_again(&model, &spec, Some(&known), 8, seed, &budget).unwrap();
    let all = Vec::from_iter((0..20).flat_map(search));
    assert!(all.len() > 50 && all.iter().all(|(player, circuit)| *player == Player::System && circuit.size() < 3));
    assert!(all.iter().any(|(_, circuit)| circuit.size() == 2));
}

#[test]
fn runs_give_equivalent_properties_the_same_features_and_others_different_ones() {
    let [by_leaves, by_runs] =
        [Reading::Leaves, Reading::Runs].map(|reading| model(Layout { reading, ..Layout::default() }));
    // The first features of the runs belong to the signal, and not to its one leaf.
    let features = |formula| {
        let source = Prompt::of(&by_runs, &spec(formula)).unwrap().source().clone();
        let mut features = source.tokens.last().unwrap().clone();
        features.retain(|&feature| usize::from(feature) >= by_leaves.config().features);
        features.truncate(10);
        features
    };
    assert_eq!(features("G (a -> F x)").len(), 10);
    assert_eq!(features("G (a -> F x)"), features("G (a -> (a U F x))"));
    assert_ne!(features("G (a -> F x)"), features("G (a -> G x)"));
}
