//! `explain`, quantiles, intervals and `--trees auto`.

use crate::support::{Desk, assert_mentions, desk_with};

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

#[test]
fn the_top_reasons_are_the_largest_shap_values() {
    let desk = Desk::new();
    desk.write("few.csv", desk.text("new-loans.csv").lines().take(9).collect::<Vec<_>>().join("\n"));
    for options in ["", "--target purpose", "--target amount", "--algorithm boosting --no-tune"] {
        desk.succeeds(&format!("train loans.csv --trees 10 {options} -o m"));
        let [all, top] = ["", "--top 3"].map(|option| desk.json(&format!("explain m few.csv {option}")));
        for (all, top) in all.as_array().unwrap().iter().zip(top.as_array().unwrap()) {
            let effects = all
                .as_object()
                .unwrap()
                .iter()
                .filter_map(|(key, value)| Some((key.strip_prefix("shap_")?, value.as_f64()?)));
            let mut effects: Vec<_> = effects.collect();
            effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
            for ((name, effect), place) in effects.into_iter().zip(1..=3) {
                let reason = top[format!("reason_{place}")].as_str().unwrap();
                let shown: f64 = reason.rsplit_once('(').unwrap().1.trim_end_matches(')').parse().unwrap();
                assert!(reason.starts_with(name) && (shown / effect - 1.0).abs() <= 0.05, "{reason}, and {effect}");
            }
            assert!(top["reason_4"].is_null() && top["shap_income"].is_null());
        }
    }
}

#[test]
fn every_kind_of_value_reads_well_in_a_reason() {
    for (name, cells, expected) in [
        ("x", ["yes", "no"], "x = yes (+0.5)"),
        ("x", ["0.123456", "7"], "x = 0.1235 (+0.5)"),
        ("x", ["1234567.8", "7"], "x = 1234568 (+0.5)"),
        ("x", ["2024-03-01", "2020-01-01"], "x = 2024-03-01 (+0.5)"),
        ("x", ["2024-03-01 08:30:10", "2020-01-01 00:00:00"], "x = 2024-03-01 08:30 (+0.5)"),
        ("x", ["", "7"], "x is missing (+0.5)"),
        ("=x", ["red", "blue"], "\"=x\" = red (+0.5)"),
    ] {
        let desk = desk_with(&format!("{name},constant,y"), 20, |row| format!("{},1,{}", cells[row % 2], 1 - row % 2));
        desk.succeeds("train t.csv --algorithm cart -o m");
        let first = &desk.json("explain m t.csv --top 9")[0];
        assert_eq!(first["reason_1"], expected);
        assert_eq!(first["reason_2"], "");
    }
}
