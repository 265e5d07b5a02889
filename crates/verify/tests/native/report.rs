//! Counterexamples as people see them.

use latchwork_ltl::{Lasso, Signal};
use latchwork_verify::{Counterexample, Player, Spec, Violation};

fn spec() -> Spec {
    Spec::from_json(
        r#"{"inputs": ["request"], "outputs": ["grant"], "assumptions": [], "guarantees": ["G (request -> F grant)"]}"#,
    )
    .unwrap()
}

/// A trace with one request and no grant.
fn counterexample(spec: &Spec, request: usize, steps: usize, loop_start: usize) -> Counterexample {
    let mut lasso = Lasso::new(spec.signals().len(), steps, loop_start);
    lasso.set(request, Signal(0), true);
    Counterexample { lasso, property: spec.guarantees().first().cloned(), periodic: true }
}

fn explained(spec: &Spec, counterexample: Counterexample) -> String {
    Violation::Trace(counterexample).explain(spec, Player::System).to_string()
}

#[test]
fn the_diagram_marks_the_failure_and_the_shortest_loop() {
    let expected = "\
guarantees[0] fails at step 1: (G (request -> (F grant)))

step     0  1  2
request  ___/‾‾\\__
grant    _________
               └─┘ repeats for ever
            ^
";
    assert_eq!(explained(&spec(), counterexample(&spec(), 1, 7, 4)), expected);
}

#[test]
fn a_long_and_wide_trace_is_cut_to_what_matters() {
    let outputs: Vec<String> = (0..50).map(|index| format!("g{index}")).collect();
    let spec = Spec::from_formula("G (r -> F g49)", ["r"], outputs).unwrap();
    let text = explained(&spec, counterexample(&spec, 200, 500, 100));
    assert!(text.lines().count() < 30 && text.lines().all(|line| line.chars().count() < 130), "{text}");
    for part in ["fails at step 200", " 200 ", "..", "\ng49 ", "/‾", "└", "┘", "and 31 more signal(s)"] {
        assert!(text.contains(part), "{part} is not in\n{text}");
    }
}

#[test]
fn a_peeking_counter_strategy_is_told_which_signals_are_joined() {
    let violation = Violation::NotMoore { read: Signal(1), driven: Signal(0) };
    assert_eq!(
        violation.explain(&spec(), Player::Environment).to_string(),
        "a counter-strategy moves first, but gates alone lead from `grant` to `request`\n"
    );
}

#[test]
fn the_dump_has_every_change_and_the_loop() {
    let dump = counterexample(&spec(), 1, 3, 2).to_vcd(&spec());
    let (header, changes) = dump.split_once("$enddefinitions $end\n").unwrap();
    for wire in ["s0 request", "s1 grant", "s2 loop"] {
        assert!(header.contains(&format!("$var wire 1 {wire} $end")), "{header}");
    }
    assert_eq!(changes, "#0\n0s0\n0s1\n0s2\n#1\n1s0\n#2\n0s0\n1s2\n#3\n");
}
