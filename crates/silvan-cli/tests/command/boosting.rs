//! Gradient boosting, in every verb.

use serde_json::Value;

use crate::report::{report, section};
use crate::support::{Desk, assert_mentions, desk_with, scatter};

fn keys(object: &Value) -> Vec<&String> {
    object.as_object().unwrap().keys().collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

/// Three classes that `x` nearly fixes.
fn desk_of_three_classes() -> Desk {
    desk_with("x,noise,y", 300, |row| {
        let class = (scatter(row, 0) + scatter(row, 1) / 2) / 500;
        format!("{},{},{}", scatter(row, 0), scatter(row, 2), ["low", "mid", "top"][class])
    })
}

/// Positive amounts that grow with `x`.
fn desk_of_amounts() -> Desk {
    desk_with("day,x,y", 600, |row| format!("{row},{},{}.5", scatter(row, 0), scatter(row, 0) + scatter(row, 1) / 2))
}

#[test]
fn the_score_is_cross_validated_and_never_called_out_of_bag() {
    let desk = Desk::new();
    let trained = desk.json("train loans.csv --algorithm boosting -o m");
    let scores = &trained["cross_validated"];
    let forest = desk.json("train loans.csv --trees 20");
    assert!(trained["oob"].is_null() && forest["cross_validated"].is_null() && forest["selection"].is_null());
    assert_eq!(keys(scores), keys(&forest["oob"]));
    assert!(number(&scores["log_loss"]) < number(&scores["guessing"]["log_loss"]));
    assert!(trained["tuning"]["why_not"].is_null() && trained["importance_kind"] == "permutation");

    let evaluated = desk.json("evaluate m loans.csv");
    assert_eq!(evaluated["cross_validated"]["log_loss"], scores["log_loss"]);
    assert!(evaluated["oob"].is_null() && number(&evaluated["training"]["log_loss"]) < number(&scores["log_loss"]));
    assert_eq!(desk.json("show m")["selection"], trained["selection"]);

    let (reported, page) = report(&desk, "m loans.csv");
    assert_eq!((&reported["basis"], &reported["scores"]), (&"cross_validated".into(), scores));
    assert_mentions(section(&page, "selection"), &["cross-validation", "log loss"]);
    assert_mentions(section(&page, "trees"), &["Loss against rounds", "out of fold"]);
    assert_mentions(section(&page, "shap"), &["log-odds of “", "before the link"]);

    let verbs =
        ["train loans.csv --algorithm boosting", "evaluate m loans.csv", "curve loans.csv --algorithm boosting"];
    for text in verbs.map(|verb| desk.succeeds(verb).out).into_iter().chain([page]) {
        assert_mentions(&text, &["cross-validated"]);
        assert!(!text.replace('-', " ").to_lowercase().contains("out of bag"), "{text}");
    }
}

#[test]
fn options_take_the_place_of_tuning() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --algorithm boosting --trees 7 --learning-rate 0.3 --max-leaves 3 -o m");
    let shown = desk.json("show m");
    assert_eq!((&shown["rounds"], &shown["settings"]["learning_rate"]), (&7.into(), &0.3.into()));
    assert_eq!(number(&shown["trees"]), 7.0 * number(&shown["folds"]));

    let untuned = desk.json("train loans.csv --algorithm boosting --no-tune -o m");
    assert!(untuned["trees"] == 100 && untuned["cross_validated"].is_null() && untuned["selection"].is_null());
    assert_mentions(&untuned["warnings"].to_string(), &["no cross-validated score"]);
    assert_mentions(&desk.succeeds("show m").out, &["not tuned", "lowering the log loss", "max-leaves=31"]);
    assert_mentions(&report(&desk, "m loans.csv").1, &["training scores", "no cross-validated score"]);
}

#[test]
fn too_few_rows_get_fixed_settings_and_say_so() {
    let desk = desk_with("x,y", 6, |row| format!("{row},{}", ["a", "b"][row / 3]));
    let trained = desk.json("train t.csv --algorithm boosting -o m");
    let why = trained["selection"]["why_fixed"].as_str().unwrap();
    assert!(trained["cross_validated"].is_null() && trained["tuning"]["why_not"] == why);
    for text in [desk.succeeds("train t.csv --algorithm boosting").out, desk.succeeds("show m").out] {
        assert_mentions(&text, &["the settings are fixed", why]);
    }
    assert_mentions(section(&report(&desk, "m t.csv").1, "selection"), &["the settings are fixed"]);
}

#[test]
fn with_times_the_latest_rows_judge() {
    let desk = desk_of_amounts();
    let trained = desk.json("train t.csv --algorithm boosting --time day -o m");
    assert!(trained["selection"]["latest_rows"].as_u64() > Some(0) && trained["cross_validated"].is_null());
    assert!(number(&trained["held_out"]["r2"]) > 0.7, "{trained}");
    assert_mentions(&desk.succeeds("show m").out, &["held-out score", "tuned on the latest"]);
    assert_mentions(&report(&desk, "m t.csv").1, &["The first scores are on held-out rows.", "on the latest"]);
}

#[test]
fn shap_values_add_up_to_the_score_before_the_link() {
    let check = |desk: &Desk, table: &str, [train, explain]: [&str; 2], key: &str, link: &dyn Fn(&Value)| {
        desk.succeeds(&format!("train {table} --algorithm boosting --trees 10 {train} -o m"));
        let command = format!("explain m {table} {explain}");
        for row in desk.json(&command).as_array().unwrap() {
            let parts = row.as_object().unwrap().iter().filter(|(name, _)| name.starts_with("shap_"));
            let sum = number(&row["expected_value"]) + parts.map(|(_, value)| number(value)).sum::<f64>();
            assert!((sum - number(&row[key])).abs() < 1e-9, "{row}");
            link(row);
        }
        assert_eq!(desk.succeeds(&command).err.contains("what the boosted trees add up to"), key != "prediction");
    };
    let logistic = |row: &Value| {
        assert!((1.0 / (1.0 + (-number(&row["log_odds"])).exp()) - number(&row["probability"])).abs() < 1e-12);
    };
    let two = desk_with("x,y", 200, |row| format!("{},{}", scatter(row, 0), scatter(row, 0) + scatter(row, 1) > 999));
    for class in ["--class true", "--class false"] {
        check(&two, "t.csv", ["", class], "log_odds", &logistic);
    }
    check(&desk_of_three_classes(), "t.csv", ["", "--class mid"], "score", &|row| assert_eq!(row["class"], "mid"));
    check(&desk_of_amounts(), "t.csv", ["--loss gamma", ""], "log_mean", &|row| {
        assert!((number(&row["log_mean"]).exp() / number(&row["prediction"]) - 1.0).abs() < 1e-12);
    });
    check(&desk_of_amounts(), "t.csv", ["", ""], "prediction", &|row| assert!(row["log_mean"].is_null()));
}

#[test]
fn a_tree_names_the_class_that_it_adds_to() {
    let desk = desk_of_three_classes();
    desk.succeeds("train t.csv --algorithm boosting --trees 2 -o m");
    let members = &desk.json("show m")["members"];
    assert_eq!([0, 1, 2, 3].map(|tree| members[tree]["class"].as_str().unwrap()), ["low", "mid", "top", "low"]);
    for format in ["text", "dot", "svg"] {
        let tree = desk.succeeds(&format!("show m --tree 4 --format {format}")).out;
        assert_mentions(&tree, &["adds its number to the score of class mid", "→ +"]);
    }
    assert_mentions(section(&report(&desk, "m t.csv").1, "shap"), &["score of the class that it predicts"]);
}

#[test]
fn the_curve_counts_rounds_and_ends_at_the_held_out_loss() {
    let desk = Desk::new();
    let curve = desk.json("curve loans.csv --algorithm boosting --trees 30 -o curve.svg");
    assert!(curve["metric"] == "log_loss" && curve["step"] == "round" && curve["oob_scores"] == serde_json::json!([]));
    assert_eq!(curve["cross_validated_scores"].as_array().unwrap().len(), 30);
    let held_out = &desk.json("train loans.csv --algorithm boosting --trees 30 --test-size 0.25")["held_out"];
    assert!((number(&curve["scores"][29]) - number(&held_out["log_loss"])).abs() < 1e-9);
    assert_mentions(&desk.text("curve.svg"), &["out of fold", "Rounds"]);
}

#[test]
fn a_tuned_regression_has_intervals_without_an_option() {
    let desk = desk_of_amounts();
    desk.succeeds("train t.csv --algorithm boosting --ignore day -o m");
    assert_mentions(&desk.succeeds("evaluate m t.csv --interval").out, &["0.9 cross-validated intervals"]);
    let first = &desk.json("predict m t.csv --interval --quantiles 0.5")[0];
    assert!(
        number(&first["lower"]) < number(&first["quantile_0.5"])
            && number(&first["prediction"]) < number(&first["upper"])
    );

    desk.fails("train t.csv --algorithm boosting --no-tune --quantiles", 2, &["--quantiles come from held-out rows"]);
    desk.succeeds("train t.csv --algorithm boosting --no-tune --trees 3 -o m");
    desk.fails("predict m t.csv --interval", 1, &["--interval needs a boosted model with validation rows"]);
}

#[test]
fn thresholds_and_leaks_are_found_out_of_fold() {
    let desk = Desk::new();
    let trained = desk.json("train loans.csv --algorithm boosting --trees 40 --threshold auto -o m");
    let threshold = number(&trained["threshold"]);
    let positive = trained["positive"].as_str().unwrap();
    for row in desk.json("predict m new-loans.csv --proba").as_array().unwrap() {
        assert_eq!(row["prediction"] == positive, number(&row[format!("probability_{positive}")]) >= threshold);
    }
    let leaky = desk_with("x,refund,y", 300, |row| format!("{},{},{}", scatter(row, 0), row % 2 * 7, row % 2));
    assert_mentions(&leaky.succeeds("train t.csv --algorithm boosting --trees 20").err, &["--ignore refund"]);
}

#[test]
fn a_booster_is_exported_but_not_merged() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --algorithm boosting --trees 3 -o m");
    assert_mentions(&desk.json("export m -o m.onnx")["outputs"].to_string(), &["probabilities"]);
    desk.fails("merge m m -o both", 1, &["gradient boosting adds up trees"]);
}

#[test]
fn options_that_do_not_apply_are_refused() {
    let desk = Desk::new();
    for (options, problem) in [
        ("--algorithm boosting --criterion entropy", "--criterion does not apply to gradient boosting"),
        ("--algorithm boosting --loss poisson", "--loss must be log-loss for classification"),
        ("--algorithm boosting --loss quantile", "--quantile must be given"),
        ("--algorithm boosting --loss quantile --quantile 90", "--quantile must be above 0 and below 1"),
        ("--algorithm boosting --max-leaves 1", "--max-leaves must be from 2"),
        ("--algorithm adaboost --loss gamma", "--loss"),
        ("--quantile 0.9", "--quantile applies to boosting only"),
    ] {
        desk.fails(&format!("train loans.csv {options}"), 2, &[problem]);
    }
}
