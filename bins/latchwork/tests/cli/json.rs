//! `--json`.

use serde_json::{Value, json};

use crate::Desk;

fn answer(desk: &Desk, arguments: &str) -> (i32, Value) {
    let run = desk.run(&format!("{arguments} --json"));
    (run.status, serde_json::from_str(&run.out).expect(&run.log))
}

#[test]
fn a_solution_holds_its_circuit_and_figures() {
    let desk = Desk::with_fixture("arbiter.tlsf");
    let (status, mut solution) = answer(&desk, "synth arbiter.tlsf --engine search -o top.V");
    desk.write("stdin", solution["circuit"].take().as_str().unwrap());
    let expected = json!({
        "verdict": "REALIZABLE", "realizable": true, "circuit": null, "size": 1, "latches": 1, "gates": 0,
        "engine": "search", "proved": true, "smallest": true,
    });
    assert_eq!((status, solution), (0, expected));
    assert_eq!(answer(&desk, "check arbiter.tlsf -"), (0, json!({"verdict": "HOLDS"})));
    assert_eq!(answer(&desk, "minimize arbiter.tlsf -").1["size"], 1);

    let unrealizable = json!({"verdict": "UNREALIZABLE", "realizable": false});
    assert_eq!(answer(&desk, "synth -f 'G r' --ins r --realizability"), (1, unrealizable));
    let (status, unknown) = answer(&desk, "synth arbiter.tlsf -p n=40 --timeout 0");
    assert!(status == 3 && unknown["verdict"] == "UNKNOWN" && unknown["reason"].as_str().unwrap().contains("time"));
}

#[test]
fn a_violation_holds_its_trace_or_its_path() {
    let desk = Desk::new();
    desk.write("spec.json", r#"{"inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": ["r -> g"]}"#);
    desk.write("never.aag", "aag 1 1 0 1 0\n2\n0\n");
    let (status, violation) = answer(&desk, "check spec.json never.aag");
    assert_eq!((status, &violation["place"], &violation["property"]), (1, &json!("guarantees[0]"), &json!("(r -> g)")));
    assert_eq!((&violation["trace"]["r"][0], &violation["trace"]["g"][0]), (&json!(1), &json!(0)));

    desk.write("wire.aag", "UNREALIZABLE\naag 1 1 0 1 0\n2\n2\n");
    assert_eq!(answer(&desk, "check spec.json wire.aag"), (1, json!({"verdict": "VIOLATED", "path": ["g", "r"]})));
}
