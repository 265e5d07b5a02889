//! pass@k, solving times and studies.

use std::time::Duration;

use latchwork_aiger::{Circuit, Lit};
use latchwork_spec::{Player, Spec};
use latchwork_trainer::{
    CommonCircuits, Error, Method, Predictor, Proposal, Run, Scale, Searcher, Study, TimedVerifier, evaluate,
    html_report, solving_times,
};
use latchwork_verify::Native;
use tempfile::tempdir;

use crate::{DELAY, HIGH, Stalling, WIRE, mixed, plan, record, samples, t5_plan};

#[test]
fn the_common_circuits_are_rated_by_verdict_and_size() {
    let common = CommonCircuits::of(&mixed()).unwrap();
    let report = evaluate(
        &common,
        &mixed(),
        &TimedVerifier::new(&Native::default(), 60.),
        &[1, 2, 4],
        Default::default(),
        || (),
    )
    .unwrap();
    let groups = report.groups();
    let groups: Vec<_> = groups.iter().map(|group| (group.name, group.specs, &group.passed[..])).collect();
    let expected: [(_, _, &[usize]); 5] = [
        ("all", 5, &[2, 3, 5]),
        ("realizable", 4, &[2, 3, 4]),
        ("unrealizable", 1, &[0, 0, 1]),
        ("size 0", 4, &[2, 3, 4]),
        ("size 1", 1, &[0, 0, 1]),
    ];
    assert_eq!(groups, expected);
    assert!(report.to_string().contains("| realizable   |     4 |    50.0 (15.0-85.0) |    75.0 (30.1-95.4) |"));

    let stalled =
        evaluate(&common, &mixed(), &TimedVerifier::new(&Stalling(None), 60.), &[2], Default::default(), || ())
            .unwrap();
    assert_eq!((stalled.all().passed[0], stalled.undecided()), (0, 10));

    let wider = Spec::from_formula("G g", [""; 0], ["g", "h"]).unwrap();
    let fitted: Proposal = (Player::System, Circuit::new(0, vec![], vec![], vec![Lit::TRUE, Lit::FALSE]).unwrap());
    assert_eq!(common.candidates(&[&wider], 1).unwrap(), [Some(vec![fitted])]);
}

#[test]
fn a_right_circuit_need_not_be_the_label_and_may_be_smaller() {
    let common = CommonCircuits::of(&samples(&[record("true", true, DELAY), record("true", true, HIGH)])).unwrap();
    let best_known = record("G (r -> F g)", true, WIRE).replacen('{', "{\"best_known_size\":0,", 1);
    let set = samples(&[record("G (r -> X g)", true, DELAY), best_known]);
    let all = evaluate(&common, &set, &TimedVerifier::new(&Native::default(), 60.), &[1, 2], Default::default(), || ())
        .unwrap()
        .all();
    assert_eq!((&all.passed[..], &all.syntactic[..]), (&[2, 2][..], &[1, 1][..]));
    let ratios =
        [all.size_to_label, all.size_to_best].concat().into_iter().map(|ratio| format!("{:.2}", ratio.unwrap().value));
    assert_eq!(Vec::from_iter(ratios), ["1.41", "0.71", "2.00", "1.00"]);
}

#[test]
fn solving_times_count_only_what_is_proved_in_time() {
    let (model, native) = (plan(1).model().unwrap(), Native::default());
    let solved = |widths: &[usize], limit| {
        let rounds = Vec::from_iter(widths.iter().map(|&width| Searcher { method: Method::Beam, width, repair: 0 }));
        solving_times(&model, &rounds, &mixed(), &TimedVerifier::new(&native, 60.), limit)
            .unwrap()
            .iter()
            .flatten()
            .count()
    };
    assert_eq!(
        [solved(&[0], Duration::MAX), solved(&[0, 500], Duration::MAX), solved(&[500], Duration::ZERO)],
        [0, 5, 0]
    );
}

#[test]
fn a_study_resumes_and_reports_every_table_and_figure() {
    for plan in [plan(2), t5_plan(2)] {
        let (native, folder, plan) =
            (Native::default(), tempdir().unwrap(), latchwork_trainer::Plan { validation: 1, ..plan });
        let (title, seeds, stages, widths) = ("a <small> study".into(), vec![1, 2], vec![2, 30], vec![1, 64]);
        let scale = Scale {
            title,
            seeds,
            stages,
            baseline: 3,
            methods: None,
            widths,
            specs: None,
            supervised: plan.clone(),
            feedback: plan,
        };
        let tests =
            vec![("own".into(), samples(&[record("G (r -> X X g)", true, DELAY), record("G (r <-> g)", true, WIRE)]))];
        let mut study = Study {
            scale,
            labelled: mixed(),
            open: samples(&[record("G (r <-> g)", true, WIRE), record("F g", true, HIGH)]),
            tests,
            arithmetic: Default::default(),
            verifier: &native,
            cluster: Default::default(),
        };
        let mut runs = 0;
        let mut train = |_: &str, _, run: &mut Run| {
            runs += 1;
            assert!(run.record_counts().excluded > 0 && runs <= 21);
            while runs != 5 && run.step()?.is_some() {}
            if runs == 5 { Err(Error::Plan("stopped".into())) } else { Ok(()) }
        };
        assert!(study.run(folder.path(), &mut train).is_err());
        assert!(html_report(&[folder.path().into()]).unwrap().contains("4 of 20 runs are done"));
        study.run(folder.path(), &mut train).unwrap();

        let page = html_report(&[folder.path().into(), folder.path().join("seed-1/stage-2")]).unwrap();
        assert_eq!(["<table>", "<svg"].map(|tag| page.matches(tag).count()), [5, 4]);
        for text in
            ["a &lt;small&gt; study", "20 of 20", "50% open", "100.0 [100.0, 100.0]", "reinforcement from step 32"]
        {
            assert!(page.contains(text), "{text}");
        }
        study.scale.baseline += 1;
        assert!(matches!(study.run(folder.path(), &mut train), Err(Error::OtherRun { .. })));
    }
}
