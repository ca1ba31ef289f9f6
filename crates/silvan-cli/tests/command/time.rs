//! `--time`: the test on the latest rows, which the model keeps, and the rolling backtest.

use serde_json::Value;

use crate::support::{Desk, assert_mentions, desk_with, scatter};

/// Sales that grow with the days, which trees cannot follow into the future. Rows start on `first_day`.
fn sales(rows: usize, first_day: usize) -> Desk {
    desk_with("day,price,sales", rows, |row| {
        let day = first_day + row;
        let date = format!("{}-{:02}-{:02}", 2000 + day / 336, day / 28 % 12 + 1, day % 28 + 1);
        format!("{date},{},{}.5", scatter(day, 0), day + scatter(day, 0) / 5 + scatter(day, 1) / 20)
    })
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn every_verb_leads_with_the_held_out_score() {
    let desk = sales(600, 0);
    let train = "train t.csv --time day --trees 50 --quantiles -o m";
    let trained = desk.json(train);
    let held_out = number(&trained["held_out"]["r2"]);
    assert!(number(&trained["oob"]["r2"]) > 0.8 && held_out < 0.5, "{trained}");
    assert!(number(&trained["held_out"]["guessing"]["r2"]) < held_out);
    for verb in [train, "show m", "evaluate m t.csv", "report m t.csv -o page.html"] {
        let kept = &desk.json(verb)["held_out"];
        for key in ["r2", "rmse", "rows", "train_rows", "guessing", "interval", "time"] {
            assert!(!kept[key].is_null() && kept[key] == trained["held_out"][key], "{verb}: {key}");
        }
        let told = desk.succeeds(verb).out;
        let first_score = told.lines().find(|line| line.starts_with("R²")).unwrap();
        assert_mentions(first_score, &[&format!("{held_out:.4}")]);
        assert_mentions(&told, &[&format!("{:.4}", number(&kept["interval"]["coverage"]))]);
    }
    let page = desk.text("page.html");
    assert_mentions(&page, &[&format!("<dt>Held-out R²</dt><dd class=\"value\">{held_out:.3}<"), "(the latest)"]);
    assert_eq!(page.matches("True and predicted against time").count(), 2);

    desk.succeeds("train t.csv --time day --trees 5 --seed 1 -o other");
    desk.succeeds("merge m other -o both");
    assert!(desk.json("show both")["held_out"].is_null());
}

#[test]
fn new_rows_are_plotted_against_time_in_bounded_size() {
    let desk = sales(300, 0);
    desk.write("later.csv", sales(5000, 300).text("t.csv"));
    desk.write("undated.csv", "price,sales\n1,2\n3,4\n");
    desk.write("partly.csv", "day,price,sales\n,1,2\n2001-01-01,3,4\n");
    for ignored in ["", "--ignore day"] {
        desk.succeeds(&format!("train t.csv --time day --trees 5 {ignored} -o m"));
        assert!(desk.json("report m later.csv -o page.html")["held_out"].is_null());
        assert_mentions(&desk.text("page.html"), &["From 5,000 rows, averaged in 200 periods."]);
        assert_mentions(&desk.succeeds("report m partly.csv -o page.html").err, &["lacks some times"]);
    }
    desk.succeeds("report m undated.csv -o page.html");
    assert!(!desk.text("page.html").contains("against time"));
}

/// The scored model is the one of the earlier rows alone, whatever the held-out rows hold.
#[test]
fn the_held_out_rows_choose_nothing() {
    let line = |row: usize, salt: usize, has_classes: bool| {
        let value = scatter(row, 0) + scatter(row, if row < 600 { 1 } else { salt }) * if row < 600 { 1 } else { salt };
        let target = if has_classes { u8::from(value > 1300).to_string() } else { format!("{value}.5") };
        format!("{row},{},{target}", scatter(row, 0))
    };
    for (options, has_classes, loss) in [("--quantiles", false, "rmse"), ("--threshold auto", true, "log_loss")] {
        let mut saved = Vec::new();
        for salt in [1, 5] {
            let desk = desk_with("day,x,y", 800, |row| line(row, salt, has_classes));
            let text = desk.text("t.csv");
            let lines: Vec<&str> = text.lines().collect();
            desk.write("early.csv", lines[..=600].join("\n"));
            desk.write("late.csv", [&lines[..1], &lines[601..]].concat().join("\n"));
            let whole = desk.json(&format!("train t.csv --time day --trees 50 {options}"));
            desk.succeeds(&format!("train early.csv --time day --trees 50 {options} -o early"));
            let apart = desk.json(&format!("evaluate early late.csv {}", if has_classes { "" } else { "--interval" }));
            for key in [loss, "by_class", "guessing"] {
                assert_eq!(whole["held_out"][key], apart[key], "{key}");
            }
            assert_eq!(whole["held_out"]["interval"]["width"], apart["interval"]["width"]);
            let without_time = desk.json(&format!("train t.csv --trees 50 {options}"));
            saved.push([whole, without_time].map(|result| [result["tuning"].clone(), result["threshold"].clone()]));
        }
        assert_ne!(saved[0][0], saved[1][0], "the saved model does learn from the held-out rows");
        assert_ne!(saved[1][0], saved[1][1], "it chooses on the latest rows, and not out of bag");
    }
}

#[test]
fn folds_roll_forward() {
    let desk = sales(600, 0);
    let result = desk.json("compare t.csv --time day --folds 3 --trees 50");
    let sizes =
        |key: &str| result["fold_rows"].as_array().unwrap().iter().map(|fold| number(&fold[key])).collect::<Vec<_>>();
    assert_eq!([sizes("train_rows"), sizes("test_rows")], [vec![150.0, 300.0, 450.0], vec![150.0; 3]]);
    let last = desk.json("train t.csv --time day --trees 50");
    assert_eq!(result["fold_scores"]["forest"][2], last["held_out"]["r2"]);
    assert!((number(&result["guessing"]["fold_scores"][2]) - number(&last["held_out"]["guessing"]["r2"])).abs() < 1e-9);
    assert_mentions(&desk.succeeds("compare t.csv --time day --folds 3 --trees 5").out, &["rolling", "R² by fold"]);
}

#[test]
fn a_fold_may_learn_from_a_single_time() {
    let desk =
        desk_with("year,x,y", 450, |row| format!("{},{},{}.5", 2020 + row % 3, scatter(row, 0), scatter(row, 0)));
    assert!(number(&desk.json("compare t.csv --time year --folds 2 --trees 50")["scores"]["forest"]) > 0.9);
    desk.fails("compare t.csv --time year --folds 3", 2, &["--folds must be below the number of distinct times, 3"]);
}

#[test]
fn a_date_that_drives_the_model_is_named_unless_time_is_given() {
    let desk = sales(300, 0);
    let advice = "--time day scores it on the latest rows";
    for verb in ["train t.csv --trees 20 -o m", "evaluate m t.csv", "compare t.csv --trees 20"] {
        assert_mentions(&desk.succeeds(verb).err, &[advice]);
    }
    desk.write("later.csv", sales(100, 300).text("t.csv"));
    for verb in ["evaluate m later.csv", "train t.csv --trees 20 --time day -o m", "evaluate m t.csv"] {
        assert!(!desk.succeeds(verb).err.contains(advice), "{verb}");
    }
}
