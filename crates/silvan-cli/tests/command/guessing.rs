//! Scores beside guessing's, importances as shares of its loss, and the warnings of a useless model or column.

use crate::support::{Desk, assert_mentions, desk_with, scatter};

#[test]
fn guessing_answers_with_the_training_rows() {
    let desk = desk_with("x,y", 4, |row| format!("{row},{}", if row == 0 { "b" } else { "a" }));
    desk.succeeds("train t.csv -o m");
    desk.write("new.csv", "x,y,w\n0,b,3\n3,a,1\n");
    let scores = desk.json("evaluate m new.csv --weight w");
    assert_eq!([&scores["guessing"]["accuracy"], &scores["majority_accuracy"]], [0.25, 0.75]);
    let log_loss = -(0.75 * 0.25f64.ln() + 0.25 * 0.75f64.ln());
    assert!((scores["guessing"]["log_loss"].as_f64().unwrap() - log_loss).abs() < 1e-12);
    assert_mentions(&desk.succeeds("evaluate m new.csv --weight w").out, &[&format!("{log_loss:.4}")]);
}

#[test]
fn compare_has_a_line_for_guessing() {
    let desk = Desk::new();
    let compared = desk.json("compare loans.csv --trees 5");
    let trained = desk.json("train loans.csv --trees 5 --test-size 0.25");
    let guessing = &trained["held_out"]["guessing"];
    assert_eq!(compared["guessing"]["scores"], guessing["accuracy"]);
    let [ranked, share] = [&compared["guessing"], guessing].map(|of| of["average_precision"].as_f64().unwrap());
    assert!((ranked - share).abs() < 1e-12);
    assert_mentions(&desk.succeeds("compare loans.csv --trees 5 --folds 2").out, &["\nguessing "]);
}

#[test]
fn a_model_of_noise_is_said_not_to_beat_guessing() {
    let desk = desk_with("x,value,label", 600, |row| {
        format!("{},{}.5,{}", scatter(row, 0), scatter(row, 1), if scatter(row, 2) < 100 { "rare" } else { "usual" })
    });
    for options in ["", "--no-tune", "--test-size 0.3"] {
        assert_mentions(
            &desk.succeeds(&format!("train t.csv {options}")).err,
            &["does not clearly beat guessing", "log loss"],
        );
        let warnings = desk.json(&format!("train t.csv --target value {options}"))["warnings"].to_string();
        assert_mentions(&warnings, &["does not clearly beat guessing", "RMSE"]);
    }
    assert_mentions(&desk.succeeds("train t.csv").err, &["never predicts \"rare\"", "--threshold auto"]);
    assert!(!desk.succeeds("train t.csv --threshold auto").err.contains("never predicts"));
    for options in ["--balanced", "--algorithm cart --test-size 0.25", "--algorithm adaboost --test-size 0.25"] {
        assert!(!desk.succeeds(&format!("train loans.csv {options}")).err.contains("guessing"), "{options}");
    }
}

#[test]
fn new_rows_are_shuffled_so_noise_of_many_values_ranks_last() {
    let line = |row: usize| {
        let flag = usize::from(scatter(row, 1) < 500);
        format!("{}.{row},{flag},{}.5", scatter(row, 0), 400 * flag + scatter(row, 2))
    };
    let desk = desk_with("noise,flag,y", 500, line);
    desk.write("new.csv", desk_with("noise,flag,y", 500, |row| line(row + 500)).text("t.csv"));
    let trained = desk.json("train t.csv --algorithm extra-trees --trees 20 -o m");
    assert_eq!(trained["importance_kind"], "impurity");
    assert!(trained["importances"][0].as_f64() > trained["importances"][1].as_f64());
    desk.succeeds("report m new.csv -o page.html");
    let page = desk.text("page.html");
    let section = page.split_once("<section id=\"importances\">").unwrap().1;
    assert!(["when a feature is shuffled", "flag", "noise"].map(|part| section.find(part).unwrap()).is_sorted());
}

#[test]
fn free_text_and_counts_are_named() {
    let desk = desk_with("review,answer,years", 200, |row| {
        format!("the parcel came after {} long days,I do not agree at all {},{}", row / 2, row % 3, row % 18)
    });
    let told = desk.succeeds("train t.csv --trees 5");
    assert_mentions(&told.err, &["\"review\" is free text", "from 0 to 17", "18 unordered classes", "--task regress"]);
    assert_mentions(&told.out, &["for counts or amounts, give --task regress"]);
    assert!(!told.err.contains("\"answer\" is free text"));
    for verb in ["compare", "curve"] {
        assert_mentions(&desk.json(&format!("{verb} t.csv --trees 5"))["warnings"].to_string(), &["--task regress"]);
    }
    assert!(!desk.succeeds("train t.csv --trees 5 --task classify").err.contains("--task regress"));
}
