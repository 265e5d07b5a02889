//! Files as people have them.

use crate::Desk;

const TLSF: &str =
    "INFO { SEMANTICS: Mealy }\nMAIN {\n INPUTS { r; }\n OUTPUTS { g; }\n GUARANTEE { G (g <-> r); }\n}\n";
const RECORD: &str = r#"{"inputs": ["r"], "outputs": ["g"], "assumptions": [], "guarantees": ["G (g <-> r)"],
 "candidates": [{"realizable": true, "circuit": "aag 1 1 0 1 0\r\n2\r\n2\r\n"}]}"#;
const CIRCUIT: &str = "REALIZABLE\naag 1 1 0 1 0\n2\n2\ni0 r\no0 g\nc\n";

/// A text as several editors and shells save it.
fn saved(text: &str) -> [Vec<u8>; 5] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.into(),
        if text.starts_with('{') { text.replace(": ", ":\t") } else { text.replace(' ', "\t") }.into(),
        format!("\n \n{}", text.replace('\n', " \n\n")).into(),
        text.trim_end().into(),
    ]
}

#[test]
fn the_way_a_file_is_saved_and_named_changes_nothing() {
    let desk = Desk::new();
    desk.write("spec.tlsf", TLSF);
    let (formula, batch) = ("(G (g <-> r))\n", RECORD.replace('\n', "") + "\n");
    for (text, command, expected) in [
        (TLSF, "convert {} --to ltl", formula),
        (RECORD, "convert {} --to ltl", formula),
        ("G (g\n <-> r)\n", "convert -F {} --ins r --to ltl", formula),
        (CIRCUIT, "check spec.tlsf {}", "HOLDS\n"),
        (&batch.repeat(2), "check --batch {}", "[true]\n[true]\n"),
    ] {
        for (bytes, (file, name)) in
            saved(text).iter().flat_map(|bytes| [("A.TXT", "A.TXT"), ("stdin", "-")].map(|file| (bytes, file)))
        {
            desk.write(file, bytes);
            let run = desk.run(&command.replace("{}", name));
            assert_eq!(run.out, expected, "{command} on {bytes:?}: {}", run.log);
        }
    }
}

#[test]
fn comments_may_be_in_any_script_and_encoding() {
    let desk = Desk::new();
    for comment in ["// 请求 — запрос 🙂".as_bytes(), b"// Pr\xfcfung"] {
        desk.write("spec.tlsf", &[comment, b"\n", TLSF.as_bytes()].concat());
        desk.write("wire.aag", &[CIRCUIT.as_bytes(), comment].concat());
        assert_eq!(desk.run("check spec.tlsf wire.aag").out, "HOLDS\n");
    }
}

#[cfg(unix)]
#[test]
fn an_endless_file_is_refused() {
    let desk = Desk::with_fixture("arbiter.tlsf");
    for command in ["synth", "synth --ins r -F", "check arbiter.tlsf", "check --batch"] {
        let run = desk.run(&format!("{command} /dev/zero"));
        assert!(run.status == 2 && run.log.contains("is longer than"), "{command}: {}", run.log);
    }
}
