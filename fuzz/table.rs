//! A data set is refused, or its records know their lines, and those from a table are well-formed JSON.
#![no_main]

use std::path::Path;

use latchwork_spec::{ErrorKind, Spec};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(lines) = latchwork_data::parse_lines(Path::new("set"), bytes) else { return };
    assert!(lines.is_sorted_by_key(|line| line.number));
    assert!(lines.iter().all(|line| line.number <= bytes.split(|&byte| byte == b'\n').count()));
    for line in lines.iter().filter(|_| !bytes.contains(&b'{')) {
        assert!(!Spec::from_json(&line.text).is_err_and(|error| matches!(*error.kind, ErrorKind::Json(_))));
    }
});
