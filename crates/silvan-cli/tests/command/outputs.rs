//! Every verb writes through links and into streams, and keeps its summary out of what it writes.

use crate::support::{Desk, assert_mentions};

const WRITERS: [&str; 9] = [
    "train loans.csv --trees 5",
    "train loans.csv --trees 5 --json",
    "merge loans.silvan",
    "export loans.silvan",
    "report loans.silvan new-loans.csv",
    "curve loans.csv --trees 5",
    "show loans.silvan",
    "predict loans.silvan new-loans.csv",
    "generate regression --rows 5",
];

#[test]
fn standard_output_gets_the_file_and_nothing_else() {
    let desk = Desk::with_model();
    for verb in WRITERS {
        let summary = desk.succeeds(&format!("{verb} -o file")).out;
        let piped = desk.command(&format!("{verb} -o -")).output().unwrap();
        assert!(piped.status.success() && piped.stdout == desk.read("file"), "{verb}");
        if verb.starts_with("train") {
            assert_mentions(&String::from_utf8(piped.stderr).unwrap(), &[&summary[..summary.len() / 2]]);
        }
    }
}

#[test]
#[cfg(unix)]
fn a_log_keeps_what_comes_before_and_after() {
    use std::io::Write;

    let desk = Desk::with_model();
    for verb in WRITERS {
        desk.succeeds(&format!("{verb} -o file"));
        let mut log = std::fs::File::create(desk.path("log")).unwrap();
        log.write_all(b"before\n").unwrap();
        desk.command(&format!("{verb} -o /dev/stdout")).stdout(log.try_clone().unwrap()).output().unwrap();
        log.write_all(b"after\n").unwrap();
        assert!(desk.read("log") == [b"before\n", &desk.read("file")[..], b"after\n"].concat(), "{verb}");
    }
}

#[test]
#[cfg(unix)]
fn a_dangling_link_gets_its_target_and_a_named_pipe_its_reader() {
    let desk = Desk::new();
    std::os::unix::fs::symlink("second.silvan", desk.path("latest")).unwrap();
    desk.succeeds("train loans.csv --trees 5 -o latest");
    assert!(desk.path("latest").is_symlink());

    let pipe = desk.path("pipe");
    assert!(std::process::Command::new("mkfifo").arg(&pipe).status().unwrap().success());
    let reader = std::thread::spawn(|| std::fs::read(pipe).unwrap());
    desk.succeeds("train loans.csv --trees 5 -o pipe");
    assert!(reader.join().unwrap() == desk.read("second.silvan"));
}

#[test]
fn a_table_too_large_for_a_sheet_is_refused_before_it_is_made() {
    let desk = Desk::new();
    desk.fails("generate regression --rows 1048576 -o a.xlsx", 1, &["a.xlsx", "1048576 rows", ".parquet"]);
    desk.fails("generate regression --features 16384 -o a.xlsx", 1, &["16385 columns"]);
    assert!(!desk.path("a.xlsx").exists());
}
