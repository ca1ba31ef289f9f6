use std::collections::HashSet;
use std::fs::File;

use serde_json::json;
use silvan::{Column, Dataset, Model, Run, Settings, Table, Target};

use crate::support::{Desk, assert_mentions, run};

#[test]
fn says_what_it_understood_and_how_well_it_did() {
    let outcome = Desk::new().succeeds("train loans.csv -o loans.silvan");
    let understood =
        ["1,000 rows, 8 features", "dates       \"opened\"", "\"outcome\"", "--target", "classify", "--task"];
    assert_mentions(&outcome.out, &understood);
    assert_mentions(&outcome.out, &["out-of-bag", "guessing", "0.6280", "top features", "Saved 100 trees"]);
    assert_eq!(outcome.err, "");
}

#[test]
fn json_holds_the_task_and_the_out_of_bag_score() {
    let desk = Desk::new();
    let classes = desk.json("train loans.csv --ignore opened,REGION");
    assert_eq!(
        [&classes["task"], &classes["rows"], &classes["warnings"]],
        [&json!("classify"), &json!(1000), &json!([])]
    );
    assert_eq!(
        classes["features"],
        json!(["purpose", "amount", "income", "years_employed", "late_payments", "owns_home"])
    );
    assert!((0.85..0.95).contains(&classes["oob"]["accuracy"].as_f64().unwrap()));

    let values = desk.json("train loans.csv --target income --trees 30");
    assert_eq!(
        [&values["task"], &values["rows"], &values["skipped_rows"]],
        [&json!("regress"), &json!(941), &json!(59)]
    );
    assert!(values["oob"]["r2"].as_f64().unwrap() < 0.5);
    assert_mentions(values["warnings"][0].as_str().unwrap(), &["59 rows", "skipped"]);

    assert!(desk.json("train loans.csv --algorithm cart")["oob"].is_null());
}

#[test]
fn the_model_is_the_one_that_the_crate_fits() {
    let desk = Desk::new();
    desk.write("pets.csv", "kilos;sound;pet\n4,5;meow;cat\n;meow;cat\n21;woof;dog\n30;;dog\n");
    desk.succeeds("train pets.csv -o pets.silvan");
    let columns = vec![
        Column::numbers(vec![4.5, f64::NAN, 21.0, 30.0]),
        Column::text([Some("meow"), Some("meow"), Some("woof"), None]),
    ];
    let table = Table::from_columns(columns).unwrap().named(["kilos", "sound"]).unwrap();
    let data = Dataset::new(table, Target::text(["cat", "cat", "dog", "dog"]).unwrap().named("pet")).unwrap();
    let fitted = Settings::default().fit(&data, Run::new()).unwrap();
    assert_eq!(Model::load(desk.path("pets.silvan"), Run::new()).unwrap(), fitted);
}

#[test]
fn neither_threads_nor_a_pipe_nor_a_dialect_change_the_model() {
    let desk = Desk::with_model();
    desk.succeeds("train loans.csv --trees 20 --threads 1 -o serial.silvan");
    let mut piped = desk.command("train - --trees 20 --threads 3 -o piped.silvan");
    assert_eq!(run(piped.stdin(File::open(desk.path("loans.csv")).unwrap())).status, Some(0));
    assert!(desk.read("serial.silvan") == desk.read("loans.silvan"));
    assert!(desk.read("piped.silvan") == desk.read("loans.silvan"));

    // This model remembers the decimal comma, so its bytes differ.
    desk.write("saved.csv", format!("Loans\r\n\r\n{}", desk.text("loans.csv").replace(',', ";").replace('.', ",")));
    desk.succeeds("train saved.csv --trees 20 -o saved.silvan");
    for tree in 0..20 {
        let shown = |name| desk.json(&format!("show {name}.silvan --tree {tree}"));
        assert_eq!(shown("saved"), shown("loans"), "tree {tree}");
    }
    let predicted = |name| desk.json(&format!("predict {name}.silvan {name}.csv --proba"));
    assert_eq!(predicted("saved"), predicted("loans"));
}

#[test]
fn every_learning_option_changes_the_model() {
    let desk = Desk::new();
    let options = [
        "",
        "--algorithm extra-trees",
        "--algorithm bagging",
        "--criterion entropy",
        "--max-features log2+1",
        "--max-features 1",
        "--feature-sampling tree",
        "--vote hard",
        "--max-depth 3",
        "--min-leaf 9",
        "--min-gain 0.05",
        "--max-samples 0.5",
        "--balanced",
        "--seed 1",
        "--weight amount",
        "--categorical late_payments",
        "--missing 0",
    ];
    let models = options.map(|option| {
        desk.succeeds(&format!("train loans.csv --trees 3 -o model {option}"));
        desk.read("model")
    });
    assert_eq!(models.iter().collect::<HashSet<_>>().len(), options.len());
}

#[test]
fn reading_options_settle_what_is_ambiguous() {
    let desk = Desk::new();
    desk.write("odd.txt", b"junk \"\n\xe9t\xe9:day:y\n1.234:01/02/2024:a\n5.678:03/04/2024:b\n");
    let result =
        desk.json("train odd.txt --skip 1 --header --delimiter : --encoding latin1 --decimal comma --dates dmy");
    assert_eq!([&result["features"], &result["kinds"]], [&json!(["été", "day"]), &json!(["numbers", "dates"])]);
    assert_eq!(desk.json("train odd.txt --skip 2 --no-header --delimiter : --dates mdy")["rows"], 2);
}

#[test]
fn names_cannot_steer_the_terminal() {
    let desk = Desk::new();
    desk.write("red.csv", "\u{1b}[31mx,y\n1,\u{1b}[2Ja\n2,b\n");
    let trained = desk.succeeds("train red.csv -o red.silvan").out;
    assert_mentions(&trained, &["\\u{1b}[31mx", "\\u{1b}[2Ja"]);
    assert!(!(trained + &desk.succeeds("evaluate red.silvan red.csv").out).contains('\u{1b}'));
}
