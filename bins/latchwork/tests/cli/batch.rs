//! `check --batch`.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use serde_json::{Value, json};

use crate::Desk;

const WIRE: &str = "aag 1 1 0 1 0\n2\n2\n";

fn record(candidates: Value) -> String {
    let guarantees = ["G (r <-> g)"];
    json!({ "inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": guarantees, "candidates": candidates })
        .to_string()
}

#[test]
fn a_malformed_candidate_fails_alone() {
    let candidates = json!([
        { "realizable": true, "circuit": "aag 1 1" },
        { "circuit": WIRE },
        { "realizable": true, "circuit": "aag 1 1 0 1 0\n2\n2\ni0 x\n" },
        { "realizable": false, "circuit": WIRE },
        { "realizable": true, "circuit": WIRE },
    ]);
    let desk = Desk::new();
    desk.write("batch.jsonl", &format!("{}\n\n{}\n", record(candidates), record(json!([]))));
    let run = desk.run("check --batch batch.jsonl");
    assert_eq!((run.status, run.out.as_str()), (0, "[false,false,false,false,true]\n[]\n"));
    assert_eq!(run.log.matches("batch.jsonl: line 1: candidate").count(), 3, "{}", run.log);
}

#[test]
fn lines_keep_their_order_on_any_number_of_threads() {
    let line = |index: usize| record(json!([{ "realizable": index.is_multiple_of(3), "circuit": WIRE }])) + "\n";
    let desk = Desk::new();
    desk.write("batch.jsonl", &(0..2500).map(line).collect::<String>());
    let expected: String = (0..2500).map(|index| format!("[{}]\n", index % 3 == 0)).collect();
    for threads in [1, 4] {
        assert_eq!(desk.run(&format!("check --batch batch.jsonl --threads {threads}")).out, expected);
    }
}

#[test]
fn a_spent_budget_leaves_candidates_undecided() {
    let desk = Desk::new();
    desk.write("batch.jsonl", &record(json!([{ "realizable": true, "circuit": WIRE }])));
    assert_eq!(desk.run("check --batch batch.jsonl --timeout 0").out, "[null]\n");
}

#[test]
fn a_malformed_record_is_located() {
    let desk = Desk::new();
    desk.write("batch.jsonl", &format!("{}\n{}\n", record(json!([])), record(json!([])).replace("<-> g", "<-> h")));
    let run = desk.run("check --batch batch.jsonl");
    assert!(run.status == 2 && run.log.contains("batch.jsonl: line 2: guarantees[0]"), "{}", run.log);
}

#[test]
fn a_program_can_wait_for_each_answer() {
    let desk = Desk::new();
    let mut child = desk.command("check --batch -").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for realizable in [true, false] {
        let line = record(json!([{ "realizable": realizable, "circuit": WIRE }]));
        writeln!(child.stdin.as_ref().unwrap(), "{line}").unwrap();
        assert_eq!(answers.next().unwrap().unwrap(), format!("[{realizable}]"));
    }
    assert!(child.wait().unwrap().success());
}
