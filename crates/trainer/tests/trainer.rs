//! The training loop and evaluation, from outside.

use std::fs;
use std::path::Path;

use latchwork_aiger::{Circuit, Lit};
use latchwork_propose::Proposal;
use latchwork_spec::{Player, Spec};
use latchwork_trainer::{CommonCircuits, Error, Judge, Plan, Preset, Proposer, Run, Samples, evaluate, read_model};
use latchwork_verify::{Budget, Limit, Native, Prepared, Verdict, Verifier};
use serde_json::json;
use tempfile::tempdir;

const LOW: &str = "aag 1 1 0 1 0\n2\n0\n";
const HIGH: &str = "aag 1 1 0 1 0\n2\n1\n";
const WIRE: &str = "aag 1 1 0 1 0\n2\n2\n";
const DELAY: &str = "aag 2 1 1 1 0\n2\n4 2\n4\n";

fn record(guarantee: &str, realizable: bool, circuit: &str) -> String {
    let record = json!({
        "inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": [guarantee],
        "realizable": realizable, "circuit": circuit,
    });
    format!("{record}\n")
}

fn samples(records: &[String]) -> Samples {
    Samples::parse("set.jsonl", &records.concat()).unwrap()
}

fn mixed() -> Samples {
    samples(&[
        record("G (r -> F g)", true, HIGH),
        record("G (r -> X g)", true, HIGH),
        record("G (r <-> g)", true, WIRE),
        record("G (r <-> X g)", true, DELAY),
        record("G (g & F r)", false, LOW),
    ])
}

fn plan(steps: u32) -> Plan {
    let layout = Some(latchwork_propose::Layout { inputs: 1, outputs: 1, latches: 1, gates: 1, ..Default::default() });
    Plan { preset: Preset::Tiny, layout, steps, batch: 10, warmup: 5, rate: 0.02, validation: 0, ..Plan::default() }
}

fn finished<'a>(
    plan: Plan,
    samples: &Samples,
    verifier: &'a dyn Verifier,
    folder: &Path,
    origin: Option<&Path>,
) -> Run<'a> {
    let mut run = Run::open(plan, samples, verifier, folder, origin).unwrap();
    while run.step().unwrap().is_some() {}
    run
}

fn best(run: &Run, samples: &Samples) -> String {
    run.model().propose(&[&samples.get(0).unwrap().spec], 1).unwrap()[0].as_ref().unwrap()[0].1.to_string()
}

/// Decides nothing.
struct Stalling(Option<Spec>);

impl Verifier for Stalling {
    fn prepare(&self, spec: &Spec) -> Result<Box<dyn Prepared>, latchwork_verify::Error> {
        Ok(Box::new(Self(Some(spec.clone()))))
    }
}

impl Prepared for Stalling {
    fn spec(&self) -> &Spec {
        self.0.as_ref().unwrap()
    }

    fn check(&self, _: &Circuit, _: Player, _: &Budget) -> Result<Verdict, latchwork_verify::Error> {
        Ok(Verdict::Unknown(Limit::Time))
    }
}

#[test]
fn supervision_learns_both_verdicts_and_saves_the_model() {
    let (native, folder) = (Native::default(), tempdir().unwrap());
    let passed = |model| evaluate(&model, &mixed(), &Judge::new(&native, 60.), &[1], || ()).unwrap().all().passed[0];
    Run::open(plan(150), &mixed(), &native, folder.path(), None).unwrap();
    assert!(passed(read_model(folder.path()).unwrap()) < 4);
    finished(plan(150), &mixed(), &native, folder.path(), None);
    assert_eq!(passed(read_model(folder.path()).unwrap()), 5);
}

#[test]
fn reinforcement_keeps_a_proved_circuit_and_no_other() {
    let (native, root) = (Native::default(), tempdir().unwrap());
    let (start, plain) = (root.path().join("start"), Plan { tidy: false, ..plan(40) });
    finished(plain.clone(), &samples(&[record("G (r -> F g)", true, HIGH)]), &native, &start, None);
    let branch = |name, beam, guarantee, verifier: &dyn Verifier| {
        let data = samples(&[record(guarantee, true, WIRE)]);
        let run = finished(Plan { beam, ..plain.clone() }, &data, verifier, &root.path().join(name), Some(&start));
        (best(&run, &data), run.log()[0].mean.reinforced)
    };
    assert_eq!(branch("supervised", 0, "G (r -> F g)", &native), (WIRE.into(), 0.));
    assert_eq!(branch("reinforced", 1, "G (r -> F g)", &native), (HIGH.into(), 1.));
    assert_eq!(branch("undecided", 1, "G (r -> F g)", &Stalling(None)), (WIRE.into(), 0.));
    let (circuit, share) = branch("refuted", 1, "G (r <-> g)", &native);
    assert!(circuit == WIRE && share < 1.);
}

#[test]
fn a_resumed_run_on_other_threads_ends_with_the_same_files() {
    let (native, whole, broken) = (Native::default(), tempdir().unwrap(), tempdir().unwrap());
    let plan = Plan { batch: 70, beam: 2, variations: 1, checkpoint: 2, validation: 1, ..plan(5) };
    finished(plan.clone(), &mixed(), &native, whole.path(), None);
    rayon::ThreadPoolBuilder::new().num_threads(3).build().unwrap().install(|| {
        let mut run = Run::open(plan.clone(), &mixed(), &native, broken.path(), None).unwrap();
        (0..3).for_each(|_| assert!(run.step().unwrap().is_some()));
        assert_eq!(Run::open(plan.clone(), &mixed(), &native, broken.path(), None).unwrap().done(), 2);
        finished(plan.clone(), &mixed(), &native, broken.path(), None);
    });
    let file = |folder: &Path, name| fs::read(folder.join(name)).unwrap();
    for name in ["checkpoint.safetensors", "model.safetensors", "log.jsonl"] {
        assert!(file(whole.path(), name) == file(broken.path(), name), "{name}");
    }
    let reseeded = tempdir().unwrap();
    finished(Plan { seed: 1, ..plan }, &mixed(), &native, reseeded.path(), None);
    assert!(file(whole.path(), "model.safetensors") != file(reseeded.path(), "model.safetensors"));
}

#[test]
fn no_other_run_is_overwritten() {
    let (native, folder) = (Native::default(), tempdir().unwrap());
    finished(plan(1), &mixed(), &native, folder.path(), None);
    let differs = |plan, samples: &Samples| match Run::open(plan, samples, &native, folder.path(), None) {
        Err(Error::OtherRun { differs, .. }) => differs,
        _ => "nothing",
    };
    assert_eq!(differs(plan(1), &mixed()), "nothing");
    assert_eq!(differs(plan(2), &mixed()), "plan");
    assert_eq!(differs(plan(1), &samples(&[record("G g", true, HIGH)])), "data set");
    fs::remove_file(folder.path().join("checkpoint.safetensors")).unwrap();
    assert_eq!(differs(plan(1), &mixed()), "model");
}

#[test]
fn divergence_stops_the_run_and_leaves_the_last_checkpoint() {
    let (native, folder, wild) = (Native::default(), tempdir().unwrap(), Plan { rate: 1e30, ..plan(20) });
    let mut run = Run::open(wild.clone(), &mixed(), &native, folder.path(), None).unwrap();
    let error = (0..20).find_map(|_| run.step().err());
    assert!(matches!(error, Some(Error::Model(latchwork_models::Error::NotFinite))), "{error:?}");
    assert_eq!(Run::open(wild, &mixed(), &native, folder.path(), None).unwrap().done(), 0);
}

#[test]
fn records_beyond_the_model_are_counted_and_fail() {
    let (native, folder) = (Native::default(), tempdir().unwrap());
    let long = format!("G (r -> {}g)", "X ".repeat(200));
    let data = samples(&[record("G g", true, HIGH), record(&long, true, HIGH)]);
    let run = finished(plan(30), &data, &native, folder.path(), None);
    assert_eq!((run.trained_on(), run.unfit()), (1, 1));
    let report = evaluate(run.model(), &data, &Judge::new(&native, 60.), &[4], || ()).unwrap();
    assert_eq!((report.all().specs, report.all().passed[0], report.unfit), (2, 1, 1));
}

#[test]
fn the_common_circuits_are_rated_by_verdict_and_size() {
    let common = CommonCircuits::of(&mixed()).unwrap();
    let report = evaluate(&common, &mixed(), &Judge::new(&Native::default(), 60.), &[1, 2, 4], || ()).unwrap();
    let groups: Vec<_> = report.groups().iter().map(|group| (group.name, group.specs, &group.passed[..])).collect();
    let expected: [(_, _, &[usize]); 5] = [
        ("all", 5, &[2, 3, 5]),
        ("realizable", 4, &[2, 3, 4]),
        ("unrealizable", 1, &[0, 0, 1]),
        ("size 0", 4, &[2, 3, 4]),
        ("size 1", 1, &[0, 0, 1]),
    ];
    assert_eq!(groups, expected);
    assert!(report.to_string().contains("| realizable   |       4 |    50.0 |    75.0 |   100.0 |"));

    let stalled = evaluate(&common, &mixed(), &Judge::new(&Stalling(None), 60.), &[2], || ()).unwrap();
    assert_eq!((stalled.all().passed[0], stalled.undecided), (0, 10));

    let wider = Spec::from_formula("G g", [""; 0], ["g", "h"]).unwrap();
    let fitted: Proposal = (Player::System, Circuit::new(0, vec![], vec![], vec![Lit::TRUE, Lit::FALSE]).unwrap());
    assert_eq!(common.propose(&[&wider], 1).unwrap(), [Some(vec![fitted])]);
}

#[test]
fn a_bad_record_is_located() {
    let good = record("G g", true, HIGH);
    for (bad, cause) in [
        (good.replace("G g", "G h"), "`h`"),
        (good.replace("aag 1", "aag x"), "circuit"),
        (good.replace("\"realizable\"", "\"other\""), "needs `realizable`"),
        (record("G g", true, "aag 0 0 0 2 0\n1\n1\n"), "outputs"),
        (good[..30].to_owned(), "EOF"),
    ] {
        let message = Samples::parse("set.jsonl", &format!("{good}\n{bad}")).unwrap_err().to_string();
        assert!(message.starts_with("set.jsonl: line 3: ") && message.contains(cause), "{message}");
    }
}

#[test]
fn a_bad_plan_is_refused() {
    for text in
        ["step = 1", "steps = 0", "rate = nan", "decay = 2.0", "preset = 'huge'", "optimiser.betas = [1.0, 0.9]"]
    {
        assert!(matches!(Plan::parse(text), Err(Error::Plan(_))), "{text}");
    }
    assert_eq!(Plan::parse("").unwrap(), Plan::default());
}

#[test]
fn the_rate_rises_holds_and_falls() {
    let rates = |plan: Plan| (0..8).map(|done| plan.rate_after(done)).collect::<Vec<_>>();
    assert_eq!(rates(Plan { rate: 4., warmup: 2, decay: 0.5, ..plan(8) }), [2., 4., 4., 4., 4., 3., 2., 1.]);
    assert_eq!(rates(Plan { rate: 4., warmup: 0, decay: 0., ..plan(8) }), [4.; 8]);
}
