//! Mining, fingerprints and generation.

use std::fs;
use std::path::Path;
use std::time::Duration;

use latchwork_data::{
    Error, Fingerprint, Generation, Kinds, LARGE, Pool, Quota, Style, Symbolic, Teacher, mine, parse_lines, read_specs,
};
use latchwork_solve::{Error as Failure, Solution};
use latchwork_spec::Record;
use latchwork_verify::{Budget, Circuit, Limit, Native, Player, Spec, Verdict, Verifier};

fn generate(generation: &Generation, teacher: &dyn Teacher, path: &Path) -> Result<String, Error> {
    generation.run(&Pool::catalogue(), teacher, path, &path.with_extension("open"), |_| {})?;
    Ok(fs::read_to_string(path).unwrap())
}

fn fingerprints(path: &Path) -> Vec<Fingerprint> {
    read_specs(path).unwrap().iter().map(Fingerprint::of).collect()
}

fn small(count: usize) -> Generation {
    Generation { count, seed: 3, large_share: Some(0.0), max_size: 3, ..Generation::default() }
}

#[test]
fn labels_win_and_meet_the_quota() {
    let folder = tempfile::tempdir().unwrap();
    let generation = Generation { count: 12, ..Generation::default() };
    let text = generate(&generation, &Symbolic::default(), &folder.path().join("a")).unwrap();
    let sizes = text.lines().map(|line| {
        let record: Record = serde_json::from_str(line).unwrap();
        let circuit = Circuit::parse(record.circuit.as_ref().unwrap().as_bytes()).unwrap();
        let prepared = Native::default().prepare(&record.to_spec().unwrap()).unwrap();
        let player = Player::from_realizable(record.realizable.unwrap());
        assert_eq!(prepared.check(&circuit, player, &Budget::default()).unwrap(), Verdict::Holds);
        circuit.size()
    });
    let sizes: Vec<usize> = sizes.collect();
    assert!(sizes.len() == 12 && sizes.iter().filter(|&&size| size >= LARGE).count() >= 4, "{sizes:?}");
}

#[test]
fn a_run_that_was_cut_off_ends_like_one_that_was_not() {
    let folder = tempfile::tempdir().unwrap();
    let (whole, cut) = (folder.path().join("whole"), folder.path().join("cut"));
    let text = generate(&small(10), &Symbolic::default(), &whole).unwrap();
    fs::write(&cut, &text[..text.len() / 2]).unwrap();
    let one_thread = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    assert_eq!(one_thread.install(|| generate(&small(10), &Symbolic::default(), &cut)).unwrap(), text);
}

#[test]
fn a_file_from_elsewhere_is_left_alone() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("notes");
    let other_seed = generate(&Generation { seed: 4, ..small(2) }, &Symbolic::default(), &path).unwrap();
    for text in [other_seed.as_str(), "a line without an end"] {
        fs::write(&path, text).unwrap();
        assert!(matches!(generate(&small(4), &Symbolic::default(), &path), Err(Error::Foreign { line: 1, .. })));
        assert_eq!(fs::read_to_string(&path).unwrap(), text);
    }
}

#[test]
fn excluded_specifications_stay_out() {
    let folder = tempfile::tempdir().unwrap();
    let (first, second) = (folder.path().join("first"), folder.path().join("second"));
    generate(&small(6), &Symbolic::default(), &first).unwrap();
    let excluded = fingerprints(&first);
    generate(&Generation { excluded: excluded.clone(), ..small(6) }, &Symbolic::default(), &second).unwrap();
    assert!(fingerprints(&second).iter().all(|new| !excluded.contains(new)));
}

/// Gives up on specifications with more than six guarantees.
struct GivesUp(Symbolic);

impl Teacher for GivesUp {
    fn winner(&self, spec: &Spec, last: &mut Option<Solution>) -> Result<Player, Failure> {
        if spec.guarantees().len() > 6 { Err(Limit::Time.into()) } else { self.0.winner(spec, last) }
    }

    fn solve(&self, spec: &Spec) -> Result<Solution, Failure> {
        self.0.solve(spec)
    }
}

#[test]
fn what_the_teacher_cannot_finish_is_an_open_problem() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("a");
    generate(&small(10), &GivesUp(Symbolic::default()), &path).unwrap();
    let open = read_specs(&path.with_extension("open")).unwrap();
    assert!(!open.is_empty() && open.iter().all(|spec| spec.guarantees().len() == 7));
    assert!(!fs::read_to_string(path.with_extension("open")).unwrap().contains("circuit"));
}

#[test]
fn fingerprints_ignore_names_and_order_but_not_structure() {
    let of = |text, inputs: &[&str]| Fingerprint::of(&Spec::from_formula(text, inputs, ["g", "h"]).unwrap());
    let base = of("G F a -> G (a -> F g) & G (b -> X h) & G !(g & h)", &["a", "b"]);
    assert_eq!(base, of("G F y -> G (!h | !g) & G (x -> X g) & G (y -> F h)", &["unused", "x", "y"]));
    assert_ne!(base, of("G F b -> G (a -> F g) & G (b -> X h) & G !(g & h)", &["a", "b"]));
    assert_ne!(base, of("G F a & G (a -> F g) & G (b -> X h) & G !(g & h)", &["a", "b"]));
    assert_ne!(of("G (a -> F g)", &["a"]), of("G (g -> F a)", &["a"]));
}

#[test]
fn mining_keeps_small_properties_and_renames_them() {
    let folder = tempfile::tempdir().unwrap();
    let head = "INFO { TITLE: \"t\" DESCRIPTION: \"d\" SEMANTICS: Mealy TARGET: Mealy }";
    let main = "INPUTS { r[6]; } OUTPUTS { g; h; } ASSUME { G F r[3]; } ASSERT { r[5] -> F h; Y h; g <-> &&[0 <= k < 6] r[k]; }";
    fs::write(folder.path().join("good.tlsf"), format!("{head} MAIN {{ {main} }}")).unwrap();
    fs::write(folder.path().join("bad.tlsf"), head).unwrap();
    let finite = head.replace("Mealy TARGET", "Mealy,Finite TARGET");
    fs::write(folder.path().join("finite.tlsf"), format!("{finite} MAIN {{ {main} }}")).unwrap();
    let mined = mine(folder.path(), 10, 0).unwrap();
    assert_eq!((mined.files, mined.skipped.len()), (2, 1));
    let expected = serde_json::json!({ "assumptions": ["(G (F i0))"], "guarantees": ["(G (i0 -> (F o0)))"] });
    assert_eq!(serde_json::from_str::<serde_json::Value>(&mined.pool.to_json()).unwrap(), expected);

    let path = folder.path().join("pool.json");
    fs::write(&path, mined.pool.to_json()).unwrap();
    assert_eq!(Pool::read(&path).unwrap(), mined.pool);
    fs::write(&path, r#"{"assumptions": [], "guarantees": ["G o0", "G o5"]}"#).unwrap();
    assert!(Pool::read(&path).unwrap_err().to_string().contains("guarantees[1]"));
}

#[test]
fn varied_specifications_are_short_and_wide_and_have_clients() {
    let folder = tempfile::tempdir().unwrap();
    let (path, generation) = (folder.path().join("a"), Generation { style: Style::Varied, ..small(120) });
    let text =
        generate(&generation, &Symbolic { timeout: Duration::from_millis(100), ..Symbolic::default() }, &path).unwrap();
    assert_eq!(text.matches("\"latchwork_format\":1").count(), 120);
    let specs = read_specs(&path).unwrap();
    for (spec, line) in specs.iter().zip(text.lines()) {
        let record: Record = serde_json::from_str(line).unwrap();
        let (circuit, player) =
            (Circuit::parse(record.circuit.unwrap().as_bytes()), Player::from_realizable(record.realizable.unwrap()));
        let prepared = Native::default().prepare(spec).unwrap();
        assert_eq!(prepared.holds(&circuit.unwrap(), player, &Budget::default()).unwrap(), Some(true));
    }
    assert!(specs.iter().any(|spec| spec.guarantees().len() == 1));
    assert!(specs.iter().any(|spec| spec.formula().signals().len() > 12));
    assert!(specs.iter().any(|spec| spec.moves_first(Player::System)));
}

#[test]
fn unseen_patterns_share_no_property_with_the_specifications() {
    let folder = tempfile::tempdir().unwrap();
    let pool = r#"{"assumptions": ["G F i0", "G F o0"], "guarantees": ["G (i3 -> F o1)", "G (o0 -> F i0)", "G (o2 & (!i1 | F o4))"]}"#;
    fs::write(folder.path().join("pool.json"), pool).unwrap();
    let pool = Pool::read(&folder.path().join("pool.json")).unwrap();
    let unseen =
        |formula| pool.unseen_in(&[Spec::from_formula(formula, ["r"], ["g"]).unwrap()]).map(|pool| pool.counts());
    assert_eq!(unseen("G F r & G (r -> F g)"), Some((1, 1)));
    assert_eq!(unseen("G (r -> X g)"), Some((2, 3)));
    assert_eq!(unseen("G (r -> F g) & G (g -> F r)"), None);
}

#[test]
fn a_file_that_another_generation_is_writing_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let (path, teacher, mut outcomes) = (folder.path().join("a"), Symbolic::default(), Vec::new());
    let second = |_: &_| outcomes.push(generate(&small(1), &teacher, &path));
    small(0).run(&Pool::catalogue(), &teacher, &path, &folder.path().join("open"), second).unwrap();
    assert!(matches!(outcomes[..], [Err(Error::Busy(_))]));
}

const TABLE: &str = r#""id_DecompLTLSpec","assumptions","guarantees","inputs","outputs","realizable","circuit","semantics"
"7","","(G ((a) <-> (x))),(F (y))","a,b","x,y","1","aag 2 2 0 2 0\n2\n4\n2\n1",""

"8","(G (F (a)))","(G (a))","a","","-1","","moore"
,,,,,,,
"#;

#[test]
fn a_table_of_ml2_is_read_as_records() {
    let first = r#"{"inputs":["a","b"],"outputs":["x","y"],"assumptions":[],"guarantees":["(G ((a) <-> (x)))","(F (y))"],"realizable":true,"circuit":"aag 2 2 0 2 0\n2\n4\n2\n1"}"#;
    let second =
        r#"{"semantics":"moore","inputs":["a"],"outputs":[],"assumptions":["(G (F (a)))"],"guarantees":["(G (a))"]}"#;
    for text in [
        TABLE.into(),
        TABLE.replace("assumptions", "Assumptions"),
        TABLE.replace("1\",", "1.0\",").replace("\\n1.0", "\\n1"),
        format!("\u{feff}{}", TABLE.replace('\n', "\r\n")),
    ] {
        let lines = parse_lines(Path::new("t"), text.as_bytes()).unwrap();
        assert_eq!(Vec::from_iter(lines.iter().map(|line| (line.number, &*line.text))), [(2, first), (4, second)]);
    }
}

#[test]
fn ml2s_files_may_lack_assumptions_and_have_rows_without_an_answer() {
    let spec = r#"{"inputs":["a"],"outputs":["x"],"assumptions":[],"guarantees":["G ( a -> X x )","F x"]"#;
    for (status, circuit, end) in
        [("-1", "", "}"), ("-2", "None", "}"), ("-3", "failed", "}"), ("0", "None", r#","realizable":false}"#)]
    {
        let text =
            format!("guarantees,inputs,outputs,realizable,circuit\n\"G ( a -> X x ),F x\",a,x,{status},{circuit}");
        assert_eq!(parse_lines(Path::new("t"), text.as_bytes()).unwrap()[0].text, format!("{spec}{end}"));
    }
}

#[test]
fn mining_samples_the_whole_of_a_large_file() {
    let folder = tempfile::tempdir().unwrap();
    let head = "INFO { TITLE: \"t\" DESCRIPTION: \"d\" SEMANTICS: Mealy TARGET: Mealy }";
    let main = "INPUTS { r[40]; } OUTPUTS { g[40]; } GUARANTEE { &&[0 <= k < 40] G g[k]; &&[0 <= k < 40] F g[k]; }";
    fs::write(folder.path().join("large.tlsf"), format!("{head} MAIN {{ {main} }}")).unwrap();
    let pool = mine(folder.path(), 20, 0).unwrap().pool;
    assert!(pool.counts() == (0, 20) && (5..=15).contains(&pool.to_json().matches("(F o0)").count()));
}

#[test]
fn a_bad_table_is_refused_with_its_line() {
    for (good, bad, message) in [
        ("\",\"", "\";\"", "t: line 1: expected a JSON record, or a comma-separated header"),
        ("\"-1\"", "\"yes\"", "t: line 4: `realizable` must be 1, 0, -1, -2 or -3, not `yes`"),
        ("assumptions", "assumption", "t: line 1: unknown column `assumption`; did you mean `assumptions`?"),
        (",\"moore\"", "", "t: line 4: the row has 7 fields, and the header 8"),
        ("moore", "finite", "t: line 4: unknown semantics \"finite\""),
        ("semantics", "notation", "t: line 4: formulas must be in infix notation, not `moore`"),
    ] {
        let error = parse_lines(Path::new("t"), TABLE.replace(good, bad).as_bytes()).unwrap_err().to_string();
        assert!(error.starts_with(message), "{error}");
    }
}

#[test]
fn nested_equivalences_have_a_fingerprint() {
    let of =
        |last: &str| Fingerprint::of(&Spec::from_formula(&("F a <-> ".repeat(80) + last), ["a"], ["x", "y"]).unwrap());
    assert!(of("G x") == of("G y") && of("G x") != of("F x"));
}

#[test]
fn data_from_the_grammar_has_winning_labels_and_resumes() {
    let (grammar, circuit_first) = (Style::Grammar(Kinds::Training), Style::CircuitFirst(Kinds::Training));
    let monitors = Style::Monitors(Kinds::Training);
    for (style, is_refuting, least_large) in
        [(grammar, false, 0), (grammar, true, 0), (circuit_first, false, 2), (monitors, false, 4)]
    {
        let (folder, teacher) = (tempfile::tempdir().unwrap(), Symbolic { shrink_work: 300, ..Symbolic::default() });
        let generation = Generation { count: 24, style, is_refuting, large_share: None, ..Generation::default() };
        let text = generate(&generation, &teacher, &folder.path().join("whole")).unwrap();
        let labels = Vec::from_iter(text.lines().map(|line| {
            let record: Record = serde_json::from_str(line).unwrap();
            let circuit = Circuit::parse(record.circuit.as_ref().unwrap().as_bytes()).unwrap();
            let prepared = Native::default().prepare(&record.to_spec().unwrap()).unwrap();
            let player = Player::from_realizable(record.realizable.unwrap());
            assert_eq!(prepared.check(&circuit, player, &Budget::default()).unwrap(), Verdict::Holds);
            (player, circuit.size())
        }));
        assert!(labels.iter().filter(|(_, size)| *size >= LARGE).count() >= least_large, "{labels:?}");
        assert!(labels.iter().any(|(player, _)| *player == Player::Environment));
        fs::write(folder.path().join("cut"), &text[..text.len() * 3 / 4]).unwrap();
        assert_eq!(generate(&generation, &teacher, &folder.path().join("cut")).unwrap(), text);
    }
}

#[test]
fn every_quota_is_met_or_refused() {
    let (folder, teacher) = (tempfile::tempdir().unwrap(), Symbolic { shrink_work: 300, ..Symbolic::default() });
    let quotas = ["each-size=0.1", "counter-strategies=0.3", "moore=0.1", "wide=0.1"].map(|text| text.parse().unwrap());
    let (style, quotas) = (Style::Varied, quotas.to_vec());
    let generation = Generation { style, is_refuting: true, large_share: None, quotas, ..small(30) };
    let text = generate(&generation, &teacher, &folder.path().join("a")).unwrap();
    let records = Vec::from_iter(text.lines().map(|line| serde_json::from_str::<Record>(line).unwrap()));
    let count = |is_counted: &dyn Fn(Spec, Player, usize) -> bool| {
        let counts = |record: &&Record| {
            let circuit = Circuit::parse(record.circuit.as_ref().unwrap().as_bytes()).unwrap();
            is_counted(record.to_spec().unwrap(), Player::from_realizable(record.realizable.unwrap()), circuit.size())
        };
        records.iter().filter(counts).count()
    };
    assert!((1..=3).all(|wanted| count(&|_, _, size| size == wanted) >= 3));
    assert!(count(&|_, player, size| player == Player::Environment && size > 0) >= 9);
    assert!(count(&|spec, _, _| spec.moves_first(Player::System)) >= 3);
    assert!(count(&|spec, _, _| spec.inputs().len() > 5) >= 3);

    let too_many = Generation { max_size: 25, ..generation };
    assert!(matches!(generate(&too_many, &teacher, &folder.path().join("b")), Err(Error::Quotas { needed: 90, .. })));
    assert!(["moore", "moore=2", "small=0.1", "wide=NaN"].iter().all(|text| text.parse::<Quota>().is_err()));
}
