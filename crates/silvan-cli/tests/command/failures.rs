//! A run that goes wrong says so in one line, and loses nothing.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::Stdio;

use crate::support::{Desk, assert_mentions, run};

#[test]
fn a_wrong_call_has_status_2() {
    let desk = Desk::new();
    desk.fails("train absent.csv --trees 0", 2, &["--trees"]);
    desk.fails("train loans.csv --min-leaf 0", 2, &["--min-leaf"]);
    desk.fails("train loans.csv --criterion poisson", 2, &["--criterion"]);
    desk.fails("train loans.csv --target amount --balanced", 2, &["--balanced"]);
    for arguments in ["", "train", "train loans.csv --threads 0", "train loans.csv --encoding klingon"] {
        assert_eq!(run(&mut desk.command(arguments)).status, Some(2), "{arguments}");
    }
}

#[test]
fn bad_input_has_status_1_and_leaves_the_output() {
    let desk = Desk::with_model();
    desk.write("out", "old");
    desk.write("bad.csv", desk.text("loans.csv").replacen(",15700,", ",lots,", 1));
    let files = desk.file_count();
    desk.fails("train bad.csv -o out", 1, &["bad.csv, line 3, column \"amount\"", "lots", "--categorical"]);
    desk.fails("predict loans.silvan bad.csv -o out", 1, &["bad.csv, line 3, column \"amount\"", "lots"]);
    desk.fails("train absent.csv -o out", 1, &["absent.csv"]);
    desk.fails("train loans.silvan -o out", 1, &["a model"]);
    desk.fails("train loans.csv -o absent/out", 1, &["absent/out", "cannot be written"]);
    desk.fails("predict loans.csv loans.silvan -o out", 1, &["loans.csv", "not a Silvan model"]);
    assert_eq!((desk.text("out").as_str(), desk.file_count()), ("old", files));
}

#[test]
fn an_output_never_replaces_an_input() {
    let desk = Desk::with_model();
    desk.fails("train loans.csv -o ./loans.csv", 1, &["also an input"]);
    desk.fails("predict loans.silvan loans.csv -o loans.csv", 1, &["also an input"]);
    desk.fails("predict loans.silvan loans.csv -o loans.silvan", 1, &["also an input"]);
    let piped = run(desk.command("train - -o loans.csv").stdin(File::open(desk.path("loans.csv")).unwrap()));
    assert_mentions(&piped.err, &["also an input"]);
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let desk = Desk::new();
    for arguments in
        ["train loans.csv --trees 5 -o model", "predict model loans.csv", "evaluate model loans.csv --json"]
    {
        let (reader, writer) = io::pipe().unwrap();
        drop(reader);
        let outcome = run(desk.command(arguments).stdout(writer));
        assert_eq!((outcome.status, outcome.err.as_str()), (Some(0), ""), "{arguments}");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_is_one_line() {
    let desk = Desk::with_model();
    let outcome = run(desk.command("predict loans.silvan loans.csv").stdout(File::create("/dev/full").unwrap()));
    assert_eq!((outcome.status, outcome.err.lines().count()), (Some(1), 1));
    assert_mentions(&outcome.err, &["standard output", "cannot be written"]);
}

#[test]
fn an_interrupted_run_leaves_the_output() {
    let desk = Desk::new();
    desk.write("out", "old");
    let files = desk.file_count();
    let mut child =
        desk.command("train loans.csv --trees 1000000 --threads 1 -o out").stdout(Stdio::piped()).spawn().unwrap();
    let first_line = BufReader::new(child.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_mentions(&first_line, &["1,000 rows"]);
    assert_eq!((desk.text("out").as_str(), desk.file_count()), ("old", files));
}
