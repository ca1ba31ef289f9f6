//! Runs the tutorial's commands, and checks the output that it shows.

use crate::support::Desk;

const TUTORIAL: &str = include_str!("../../../../docs/tutorial.md");

/// In the tutorial, `…` stands for the rest of a line, such as a time.
fn matches(shown: &str, printed: &str) -> bool {
    shown.strip_suffix('…').map_or(shown == printed, |start| printed.starts_with(start))
}

#[test]
fn the_tutorial_shows_what_its_commands_print() {
    let (desk, mut commands) = (Desk::new(), 0);
    let blocks = TUTORIAL.split("```console").skip(1).filter_map(|rest| rest.split("```").next());
    for step in blocks.flat_map(|block| block.split("\n$ silvan ").skip(1)) {
        let (arguments, shown) = step.split_once('\n').unwrap_or((step, ""));
        let printed = desk.succeeds(&arguments.replace("examples/", "")).out;
        let mut lines = printed.lines();
        for line in shown.lines() {
            assert!(lines.any(|printed| matches(line, printed)), "`{arguments}` lacks `{line}` in:\n{printed}");
        }
        commands += 1;
    }
    assert_eq!(commands, TUTORIAL.matches("$ silvan").count());
    assert!(["plane.silvan", "tree.svg", "deep.png", "curve.png"].iter().all(|name| !desk.read(name).is_empty()));
}

#[test]
fn the_table_of_depths_has_the_accuracies_of_those_trees() {
    let desk = Desk::new();
    desk.succeeds("generate classification --rows 1000 --features 2 --noise 0.3 --seed 1 -o noisy.csv");
    for depth in ["1", "2", "3", "4", "6", "10", "none"] {
        let limit = if depth == "none" { String::new() } else { format!("--max-depth {depth}") };
        let trained = desk.json(&format!("train noisy.csv --algorithm cart {limit} --test-size 0.25 -o m"));
        let scores = [&desk.json("evaluate m noisy.csv"), &trained["held_out"]];
        let [training, held_out] = scores.map(|scores| scores["accuracy"].as_f64().unwrap());
        let row = format!("| {depth} | {training:.3} | {held_out:.3} |");
        assert!(TUTORIAL.contains(&row), "{row}");
    }
}
