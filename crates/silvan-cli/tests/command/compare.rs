use serde_json::Value;

use crate::support::{Desk, assert_mentions, desk_with};

fn names(result: &Value) -> String {
    result["scores"].as_object().unwrap().keys().cloned().collect::<Vec<_>>().join(" ")
}

#[test]
fn the_forest_wins_where_no_line_separates_the_classes() {
    let desk = Desk::new();
    let row = |at: usize| format!("{},{},{}\n", at % 20, at / 20, u8::from((at % 20 < 10) == (at < 200)));
    desk.write("xor.csv", "a,b,y\n".to_owned() + &(0..400).map(row).collect::<String>());
    let result = desk.json("compare xor.csv --trees 20");
    assert_eq!(
        (names(&result).as_str(), result["test_rows"].as_u64()),
        ("forest boosting logistic linear-svm", Some(100))
    );
    let score = |name: &str| result["scores"][name].as_f64().unwrap();
    assert!(score("forest") > 0.95 && score("logistic") < 0.7 && score("linear-svm") < 0.7, "{result}");
    assert_eq!(desk.json("compare xor.csv --trees 20 --threads 1")["scores"], result["scores"]);
}

#[test]
fn ridge_is_the_baseline_for_numbers() {
    let desk = Desk::new();
    desk.succeeds("generate regression --rows 200 --features 5 -o line.csv");
    let result = desk.json("compare line.csv --all --trees 5");
    assert_eq!(names(&result), "forest extra-trees bagging adaboost boosting cart ridge");
    assert!(result["scores"]["ridge"].as_f64().unwrap() > 0.97);
}

#[test]
fn the_family_joins_whole_or_by_name() {
    let desk = Desk::new();
    let all = desk.json("compare loans.csv --all --trees 5");
    assert_eq!(names(&all), "forest extra-trees bagging adaboost boosting cart id3 c45 logistic linear-svm");
    let one = desk.json("compare loans.csv --algorithm c45 --trees 5");
    assert_eq!(one["scores"]["forest"], all["scores"]["forest"]);
    assert_eq!(
        (names(&one).as_str(), &one["scores"]["c45"]),
        ("forest boosting c45 logistic linear-svm", &all["scores"]["c45"])
    );
}

#[test]
fn a_member_that_cannot_be_fitted_does_not_stop_the_rest() {
    let desk = Desk::new();
    desk.write("flat.csv", "x,y\n".to_owned() + &"1,a\n1,b\n".repeat(11));
    let result = desk.json("compare flat.csv --all --trees 5");
    assert_eq!(names(&result), "forest extra-trees bagging boosting cart id3 c45 logistic linear-svm");
    assert_mentions(&result["warnings"].to_string(), &["adaboost is left out"]);
    desk.fails("compare flat.csv --algorithm adaboost", 1, &["no better than a guess"]);
}

#[test]
fn boosting_of_very_many_classes_runs_only_by_name() {
    let desk = desk_with("x,y", 400, |row| format!("{},c{}", row % 40, row % 40));
    let result = desk.json("compare t.csv --trees 2");
    assert_eq!(names(&result), "forest logistic linear-svm");
    assert_mentions(&result["warnings"].to_string(), &["boosting is left out", "40 classes", "--algorithm boosting"]);
    assert_eq!(
        names(&desk.json("compare t.csv --trees 2 --algorithm boosting")),
        "forest boosting logistic linear-svm"
    );
}

#[test]
fn folds_give_a_mean_and_a_spread() {
    let desk = Desk::new();
    let result = desk.json("compare loans.csv --folds 3 --trees 5");
    let folds: [f64; 3] = serde_json::from_value(result["fold_scores"]["logistic"].clone()).unwrap();
    assert!((folds.iter().sum::<f64>() / 3.0 - result["scores"]["logistic"].as_f64().unwrap()).abs() < 1e-12);
    assert_mentions(&desk.succeeds("compare loans.csv --folds 3 --trees 5").out, &["in 3 folds", "±", "seconds"]);
}

#[test]
fn one_held_out_row_gives_no_r2() {
    let desk = Desk::new();
    desk.write("few.csv", "x,y\n1,0.5\n2,1.5\n3,2.5\n4,3.5\n");
    for arguments in ["compare few.csv", "compare few.csv --folds 4", "curve few.csv"] {
        desk.fails(arguments, 1, &["R² needs at least two held-out rows"]);
    }
}

#[test]
fn sizes_out_of_range_are_wrong_calls() {
    let desk = Desk::new();
    desk.write("few.csv", "x,y\n1,a\n2,a\n3,b\n4,b\n");
    desk.fails("compare few.csv --test-size 25", 2, &["--test-size must be above 0 and below 1"]);
    desk.fails("compare few.csv --folds 5", 2, &["--folds must be at most the number of rows, 4"]);
}

#[test]
fn a_sparse_table_is_compared_without_the_linear_baselines() {
    let desk = Desk::new();
    desk.write(
        "rows.svm",
        String::from_iter((0..60).map(|row| format!("{} {}:1.5 {}:1\n", row % 2, 1 + row % 2, 40 + row))),
    );
    let outcome = desk.succeeds("compare rows.svm --trees 5");
    assert!(outcome.out.contains("forest") && !outcome.out.contains("logistic"), "{}", outcome.out);
    assert!(outcome.err.contains("linear baselines are left out"), "{}", outcome.err);
}
