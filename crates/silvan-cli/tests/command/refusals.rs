//! One run names all the trouble with a table, and ends in a command line that gets past it.

use std::fs::File;
use std::process::Command;

use crate::support::{Desk, Outcome, assert_mentions, desk_with, run};

/// The command that a refusal suggests.
#[track_caller]
fn suggested(desk: &Desk, refusal: &Outcome) -> Command {
    assert_eq!(refusal.status, Some(1));
    let line = refusal.err.lines().last().and_then(|line| line.strip_prefix("try: silvan "));
    let mut command = desk.command("");
    command.args(shlex::split(line.unwrap_or_else(|| panic!("{}", refusal.err))).unwrap());
    command
}

/// Checks that the suggested command succeeds, and returns what the refusal said.
#[track_caller]
fn get_past(desk: &Desk, arguments: &str) -> String {
    let refusal = run(&mut desk.command(arguments));
    let outcome = run(&mut suggested(desk, &refusal));
    assert_eq!(outcome.status, Some(0), "{}{}", refusal.err, outcome.err);
    refusal.err
}

fn with_strays() -> Desk {
    desk_with("cost,star rating,-code,y", 60, |row| {
        let cost = [(9, "for"), (12, "it's $free"), (13, "-?")].iter().find(|(at, _)| *at == row).map(|stray| stray.1);
        let rating = if row == 20 { "NEW".into() } else { format!("{}", row as f64 / 10.0) };
        format!("{},{rating},{row},{row}.5", cost.map_or(row.to_string(), str::to_owned))
    })
}

#[test]
fn every_troubled_column_and_each_of_its_words_is_named() {
    let said = get_past(&with_strays(), "train t.csv --trees 5");
    assert_mentions(
        &said,
        &["line 11, column \"cost\": \"for\"", "nor are \"it's $free\", \"-?\"", "line 22, column \"star rating\""],
    );
    assert_eq!(said.lines().count(), 3, "{said}");
}

#[test]
fn trouble_that_hides_behind_other_trouble_is_named() {
    let desk = Desk::new();
    let row = |row: usize| match row {
        5 => "1;2".to_owned(),
        7 => "caf\u{e9};01/02/2024;oops;a".to_owned(),
        _ => format!("shop;0{}/02/2024;{row}.000;{}", 1 + row % 9, ["a", "b"][row % 2]),
    };
    let text = format!("name;day;sales;y\n{}\n", (1..40).map(row).collect::<Vec<_>>().join("\n"));
    desk.write("t.csv", text.chars().map(|character| character as u8).collect::<Vec<_>>());
    assert_mentions(
        &get_past(&desk, "train --trees 5 -- t.csv"),
        &[
            "line 8: is not valid UTF-8",
            "line 6: has 2 cells",
            "could start with the day or the month",
            "\"oops\" is not a number",
            "could have a decimal mark",
            "note: --dates mdy below is a guess",
            "--encoding windows-1252 --skip-bad-rows --dates mdy --missing oops --decimal comma -- t.csv",
        ],
    );
}

#[test]
fn a_column_of_many_different_words_is_read_as_text() {
    let words = |row: usize| format!("room {}", char::from(b'a' + row as u8));
    let desk =
        desk_with("-flat,y", 300, |row| format!("{},{}", if row < 20 { words(row) } else { row.to_string() }, row % 2));
    assert_mentions(&get_past(&desk, "train t.csv --trees 5"), &["and more", "--categorical=-flat"]);
}

#[test]
fn the_advice_for_a_header_or_a_quote_works() {
    let desk = Desk::new();
    for (file, option) in [
        ("5,oops,1\n2,3,4\n6,7,8\n", "--header"),
        ("x,y\nAnn,1.5,a\nBob,2.5,b\n", "--header"),
        ("a,b\n1.5,2,3,4\n2.5,7,8,9\n", "--skip 1"),
        ("t,y\n\"two\nlines\",1\n\"three\nmore\nlines\",2\n\"odd,3\nc,4\n", "--quote loose"),
    ] {
        desk.write("t.csv", file);
        assert_mentions(get_past(&desk, "train t.csv --trees 5").lines().last().unwrap(), &[option]);
    }
}

#[test]
fn a_pipe_and_a_models_rows_get_the_same_advice() {
    let desk = with_strays();
    let piped = |command: &mut Command| run(command.stdin(File::open(desk.path("t.csv")).unwrap()));
    let refusal = piped(&mut desk.command("train - --trees 5 -o model"));
    assert_eq!(piped(&mut suggested(&desk, &refusal)).status, Some(0));
    desk.write("new.csv", "cost,star rating,-code\n1,soon,1\n2\nlots,2,3\n4,4,4\n");
    let refusal = run(&mut desk.command("predict model new.csv"));
    assert_mentions(&refusal.err, &["line 3", "\"soon\"", "\"lots\""]);
    assert_eq!(run(&mut suggested(&desk, &refusal)).out.lines().count(), 5);
}

#[test]
fn no_command_is_suggested_unless_it_works() {
    let desk = desk_with("x,y", 40, |row| format!("{},same", if row == 3 { "oops".into() } else { row.to_string() }));
    let refusal = run(&mut desk.command("train t.csv"));
    assert_mentions(&refusal.err, &["\"oops\"", "only the class"]);
    assert!(!refusal.err.contains("try:"), "{}", refusal.err);
}

#[test]
fn what_was_assumed_stands_above_the_errors() {
    let desk = Desk::new();
    desk.write("t.csv", "Report\nx,y\n1,a\n2,b\n");
    let refusal = run(&mut desk.command("train t.csv --target z"));
    assert!(refusal.err.starts_with("note: t.csv, line 2: the table starts here"), "{}", refusal.err);
}
