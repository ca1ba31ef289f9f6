//! Drift in `predict`, and `report` on a table without answers.

use crate::report::{report, section};
use crate::support::{Desk, assert_mentions};

/// Writes the new loans without their answers, with each cell passed through `change`.
fn write_unanswered(desk: &Desk, change: impl Fn(&str, usize, &str) -> String) {
    let text = desk.text("new-loans.csv");
    let names: Vec<&str> = text.lines().next().unwrap().split(',').collect();
    let line = |(number, line): (usize, &str)| {
        let cells = names.iter().zip(line.split(',')).filter(|(name, _)| **name != "outcome");
        let cells = cells.map(|(name, cell)| if number == 0 { cell.into() } else { change(name, number, cell) });
        cells.collect::<Vec<_>>().join(",")
    };
    desk.write("later.csv", text.lines().enumerate().map(line).collect::<Vec<_>>().join("\n"));
}

#[test]
fn rows_like_the_training_rows_raise_no_alarm() {
    let desk = Desk::with_model();
    write_unanswered(&desk, |name, _, cell| if name == "opened" { "2030-01-01".into() } else { cell.into() });
    assert!(!desk.succeeds("predict loans.silvan later.csv").err.contains("warning"));
    let (result, page) = report(&desk, "loans.silvan later.csv --keep id");
    assert_eq!((&result["basis"], &result["drift"]), (&"unanswered".into(), &serde_json::json!([])));
    assert!(page.contains("None of its important columns has clearly moved") && !page.contains("class=\"warnings\""));

    let predicted = desk.json("predict loans.silvan later.csv --keep id --proba");
    let risk = |row: &&serde_json::Value| row["probability_defaulted"].as_f64().unwrap();
    let riskiest = predicted.as_array().unwrap().iter().max_by(|a, b| risk(a).total_cmp(&risk(b))).unwrap();
    let cells = format!("<td>{}</td><td>{:.3}</td>", riskiest["id"].as_str().unwrap(), risk(&riskiest));
    assert_mentions(section(&page, "leading"), &[&cells, "late_payments = "]);
}

#[test]
fn moved_and_missing_values_are_named() {
    let desk = Desk::with_model();
    write_unanswered(&desk, |name, number, cell| match name {
        "amount" => format!("{cell}00"),
        "income" if number % 5 < 2 => String::new(),
        _ => cell.into(),
    });
    let told = ["\"amount\" has drifted: 100% of its values are above", "of its values are missing, against"];
    assert_mentions(&desk.succeeds("predict loans.silvan later.csv").err, &told);
    let (result, page) = report(&desk, "loans.silvan later.csv");
    let mut columns: Vec<_> =
        result["drift"].as_array().unwrap().iter().map(|shift| shift["column"].as_str().unwrap()).collect();
    columns.sort_unstable();
    assert_eq!(columns, ["amount", "income"]);
    assert_mentions(&page, &["have clearly moved", "class=\"warnings\""]);
    assert_eq!(section(&page, "drift").matches(">yes</td>").count(), 2);
}

#[test]
fn every_kind_of_model_gets_a_page_without_answers() {
    let desk = Desk::new();
    desk.write("one.csv", "opened,amount,income,years_employed,late_payments,owns_home,outcome\n,1,2,3,4,true,\n");
    for options in [
        "--algorithm cart",
        "--algorithm id3",
        "--algorithm adaboost --trees 5",
        "--algorithm boosting --no-tune --trees 5",
    ] {
        desk.succeeds(&format!("train loans.csv --ignore region,purpose {options} -o m"));
        let page = report(&desk, "m one.csv").1;
        assert!(page.contains("too few to check for drift"));
        assert_eq!(page.contains("main reasons"), !options.contains("adaboost"));
    }
    desk.fails("report m one.csv --target outcome -o page.html", 1, &["outcome", "no values"]);

    desk.succeeds("train new-loans.csv --ignore id,region,purpose --trees 5 -o a");
    desk.succeeds("train loans.csv --ignore region,purpose --trees 5 --seed 1 -o b");
    desk.succeeds("merge a b -o both");
    let (result, page) = report(&desk, "both one.csv");
    assert!(result["drift"].is_null() && page.contains("drift was not checked"));
}
