use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder that holds the example tables, in which the command runs.
pub struct Desk(TempDir);

#[derive(Debug)]
pub struct Outcome {
    pub status: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        let desk = Self(tempfile::tempdir().unwrap());
        for name in ["loans.csv", "new-loans.csv"] {
            fs::copy(Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples").join(name), desk.path(name)).unwrap();
        }
        desk
    }

    /// A desk that also holds `loans.silvan`.
    pub fn with_model() -> Self {
        let desk = Self::new();
        desk.succeeds("train loans.csv --trees 20 -o loans.silvan");
        desk
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        fs::read(self.path(name)).unwrap()
    }

    pub fn text(&self, name: &str) -> String {
        String::from_utf8(self.read(name)).unwrap()
    }

    pub fn file_count(&self) -> usize {
        fs::read_dir(self.0.path()).unwrap().count()
    }

    /// The command with these arguments, which are split at spaces.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_silvan"));
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    #[track_caller]
    pub fn succeeds(&self, arguments: &str) -> Outcome {
        let outcome = run(&mut self.command(arguments));
        assert_eq!(outcome.status, Some(0), "{arguments}: {}", outcome.err);
        outcome
    }

    #[track_caller]
    pub fn json(&self, arguments: &str) -> Value {
        serde_json::from_str(&self.succeeds(&format!("{arguments} --json")).out).unwrap()
    }

    /// Checks for this status, and for one line of error that holds these parts.
    #[track_caller]
    pub fn fails(&self, arguments: &str, status: i32, parts: &[&str]) {
        let outcome = run(&mut self.command(arguments));
        let errors = outcome.err.lines().filter(|line| !line.starts_with("note: ") && !line.starts_with("try: "));
        assert_eq!((outcome.status, errors.count()), (Some(status), 1), "{arguments}: {}", outcome.err);
        assert_mentions(&outcome.err, parts);
    }
}

pub fn run(command: &mut Command) -> Outcome {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Outcome { status: output.status.code(), out, err }
}

#[track_caller]
pub fn assert_mentions(text: &str, parts: &[&str]) {
    let lacking: Vec<_> = parts.iter().filter(|&part| !text.contains(part)).collect();
    assert!(lacking.is_empty(), "{lacking:?} not in:\n{text}");
}

/// A number from 0 to 999 that looks random.
pub fn scatter(number: usize, salt: usize) -> usize {
    let mixed = ((number + 1) as u64 * 7919 + salt as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 40) as usize % 1000
}

pub fn desk_with(header: &str, rows: usize, line: impl Fn(usize) -> String) -> Desk {
    let desk = Desk::new();
    desk.write("t.csv", [header.to_owned()].into_iter().chain((0..rows).map(line)).collect::<Vec<_>>().join("\n"));
    desk
}
