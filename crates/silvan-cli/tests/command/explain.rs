//! `explain`, quantiles, intervals and `--trees auto`.

use crate::support::{Desk, assert_mentions};

#[test]
fn shap_values_add_up_to_the_probability_of_the_explained_class() {
    let desk = Desk::with_model();
    desk.write("few.csv", desk.text("new-loans.csv").lines().take(9).collect::<Vec<_>>().join("\n"));
    let predicted = desk.json("predict loans.silvan few.csv --proba");
    for option in ["", "--class repaid"] {
        let explained = desk.json(&format!("explain loans.silvan few.csv {option}"));
        assert_eq!(explained.as_array().unwrap().len(), 8);
        for (row, predicted) in explained.as_array().unwrap().iter().zip(predicted.as_array().unwrap()) {
            let parts =
                row.as_object().unwrap().iter().filter(|(key, _)| key.starts_with("shap_") || *key == "expected_value");
            let sum: f64 = parts.map(|(_, value)| value.as_f64().unwrap()).sum();
            let probability = &predicted[format!("probability_{}", row["class"].as_str().unwrap())];
            assert!((sum - probability.as_f64().unwrap()).abs() < 1e-12 && row["probability"] == *probability);
            assert!(option.is_empty() || row["class"] == "repaid");
        }
    }
    desk.fails("explain loans.silvan few.csv --class maybe", 2, &["no class", "maybe"]);
}

#[test]
fn quantiles_and_intervals_come_from_a_model_that_kept_them() {
    let desk = Desk::new();
    desk.succeeds("generate regression --rows 3000 --features 4 -o all.csv");
    let text = desk.text("all.csv");
    let lines: Vec<&str> = text.lines().collect();
    desk.write("old.csv", lines[..1501].join("\n"));
    desk.write("new.csv", [&lines[..1], &lines[1501..]].concat().join("\n"));
    desk.succeeds("train old.csv --quantiles -o m");

    let first = &desk.json("predict m new.csv --quantiles 0.1,0.9 --interval 0.99")[0];
    assert!(["lower", "quantile_0.1", "quantile_0.9", "upper"].map(|key| first[key].as_f64().unwrap()).is_sorted());
    let interval = &desk.json("evaluate m new.csv --interval")["interval"];
    assert!((0.87..0.93).contains(&interval["coverage"].as_f64().unwrap()), "{interval}");
    assert_eq!(interval["bands"].as_array().unwrap().len(), 5);
    assert_mentions(
        &desk.succeeds("evaluate m old.csv --interval 0.8").out,
        &["0.8 out-of-bag intervals", "mean width"],
    );

    desk.fails("evaluate m new.csv --interval 90", 2, &["--interval", "below 1"]);
    desk.succeeds("train old.csv --trees 2 -o plain");
    desk.fails("predict plain new.csv --interval", 1, &["trained with --quantiles"]);
}

#[test]
fn automatic_trees_do_not_depend_on_the_threads() {
    let desk = Desk::new();
    let trees = desk.json("train loans.csv --trees auto --threads 1 -o one")["trees"].as_u64().unwrap();
    desk.succeeds("train loans.csv --trees auto --threads 3 -o three");
    assert!((50..2000).contains(&trees) && desk.read("one") == desk.read("three"));
    desk.fails("train loans.csv --trees auto --algorithm extra-trees", 2, &["--trees", "bootstrap"]);
}
