//! The program as a user runs it.

mod answers;
#[cfg(feature = "mpi")]
mod ranks;
mod shell;

use std::fs;
use std::path::Path;
use std::process::Command;

const PROGRAM: &str = env!("CARGO_BIN_EXE_latchwork-sygus");
const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../../fixtures/sygus");

/// Runs in `folder`, and returns the exit status, standard output and standard error.
fn outcome(folder: &Path, command: &mut Command) -> (i32, String, String) {
    let output = command.current_dir(folder).env("PIDS", folder.join("pids")).output().unwrap();
    let text = |bytes| String::from_utf8(bytes).unwrap();
    (output.status.code().unwrap(), text(output.stdout), text(output.stderr))
}

fn run(folder: &Path, args: &[&str]) -> (i32, String, String) {
    outcome(folder, Command::new(PROGRAM).args(args))
}

fn with_problem(text: &str) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("problem.sl"), format!("(set-logic LIA)\n{text}\n(check-synth)\n")).unwrap();
    folder
}
