//! The warnings and options that keep a score honest.

use crate::support::{Desk, assert_mentions, desk_with, scatter};

#[test]
fn a_leak_is_named_by_every_verb_with_the_option_that_removes_it() {
    let desk = desk_with("size,paid on,left", 300, |row| match scatter(row, 0) < 300 {
        true => format!("{},,yes", scatter(row, 1)),
        false => format!("{},{},no", scatter(row, 1), scatter(row, 2)),
    });
    for verb in ["train t.csv --trees 20 -o m", "evaluate m t.csv", "compare t.csv --trees 20"] {
        let parts = ["missing values in column", "--ignore 'paid on'"];
        assert_mentions(&desk.succeeds(verb).err, &parts);
        assert_mentions(&desk.json(verb)["warnings"].to_string(), &parts);
    }
    assert_eq!(desk.json("train loans.csv --trees 20")["warnings"].as_array().unwrap().len(), 0);
}

#[test]
fn a_group_is_no_feature_and_stays_whole() {
    let desk = desk_with("x,y,label,customer", 1600, |row| {
        format!("{}.{row},{},{},c{}", scatter(row / 8, 1), scatter(row / 8, 2), scatter(row / 8, 3) % 2, row / 8)
    });
    assert!(desk.json("train t.csv --trees 20 --ignore customer")["oob"]["accuracy"].as_f64().unwrap() > 0.98);
    let grouped = desk.json("train t.csv --trees 20 --group customer --test-size 0.5");
    assert_eq!(grouped["features"], serde_json::json!(["x", "y"]));
    assert!(["oob", "held_out"].iter().all(|key| grouped[key]["accuracy"].as_f64().unwrap() < 0.65), "{grouped}");
    assert!(
        desk.json("compare t.csv --trees 20 --group customer --folds 3")["scores"]["forest"].as_f64().unwrap() < 0.65
    );
    desk.fails("train t.csv --group label --target label", 1, &["--group", "--target"]);
}

#[test]
fn a_time_holds_out_the_latest_rows_and_later_ones_are_counted() {
    let desk = desk_with("noise,sales,day", 100, |row| format!("{},{},{}-01-01", scatter(row, 0), row * 3, 1900 + row));
    let trained = desk.json("train t.csv --time day -o m");
    assert!(trained["oob"]["r2"].as_f64().unwrap() > 0.9 && trained["held_out"]["r2"].as_f64().unwrap() < 0.0);
    let told = desk.succeeds("train t.csv --time day -o m").out;
    assert_mentions(&told, &["25 rows held out (the latest)", "fitted on all 100 rows"]);
    desk.write("later.csv", "noise,day\n1,1950-01-01\n2,2001-01-01\n3,2002-01-01\n");
    assert_mentions(&desk.succeeds("predict m later.csv").err, &["day", "outside its training range", "2 rows"]);
    desk.write("undated.csv", "x,day,y\n1,2020-01-01,5.5\n2,,6.5\n");
    desk.fails("train undated.csv --time day", 1, &["line 3", "--time"]);
}

#[test]
fn a_rare_class_comes_first_and_the_model_keeps_its_threshold() {
    let desk = desk_with("x,z,y", 2000, |row| {
        let is_rare = scatter(row, 1) > 850 && scatter(row, 3) < 200;
        format!("{},{},{}", scatter(row, 1), scatter(row, 2), if is_rare { "fraud" } else { "ok" })
    });
    let told = desk.succeeds("train t.csv --trees 30").out;
    assert!(["recall", "average precision", "\naccuracy"].map(|word| told.find(word).unwrap()).is_sorted(), "{told}");
    assert_mentions(&desk.succeeds("compare t.csv --trees 10").out, &["average precision", "balanced accuracy"]);

    let trained = desk.json("train t.csv --trees 30 --min-leaf 10 --threshold auto -o m");
    let threshold = trained["threshold"].as_f64().unwrap();
    assert!(trained["positive"] == "fraud" && trained["oob"]["by_class"]["fraud"]["recall"].as_f64().unwrap() > 0.8);
    for row in desk.json("predict m t.csv --proba").as_array().unwrap() {
        assert_eq!(row["prediction"] == "fraud", row["probability_fraud"].as_f64().unwrap() >= threshold);
    }
    desk.fails("train t.csv --positive spam --json", 2, &["--positive", "fraud"]);
}

#[test]
fn training_rows_never_pass_for_new_ones() {
    let desk = Desk::new();
    let trained = desk.json("train loans.csv --trees 20 -o m");
    let scored = desk.json("evaluate m loans.csv");
    assert_eq!(
        (&scored["oob"]["accuracy"], &scored["training"]["accuracy"]),
        (&trained["oob"]["accuracy"], &scored["accuracy"])
    );
    assert_mentions(&desk.succeeds("evaluate m loans.csv").out, &["out-of-bag score", "training score"]);
    assert_eq!(desk.json("evaluate m new-loans.csv")["is_training_table"], false);
    desk.write("part.csv", desk.text("loans.csv").lines().take(200).collect::<Vec<_>>().join("\n"));
    assert_mentions(&desk.succeeds("evaluate m part.csv").err, &["100% of these rows equal a training row"]);
}
