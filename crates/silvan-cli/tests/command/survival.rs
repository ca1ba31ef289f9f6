use serde_json::{Value, json};

use crate::support::*;

const TABLE: &str = include_str!("../../../../examples/subscriptions.csv");
const TRAIN: &str = "train t.csv --event cancelled --trees 30";

/// A desk with the example table in `t.csv`, its model in `m.silvan`, and its features alone in `new.csv`.
fn trained() -> Desk {
    let desk = Desk::new();
    desk.write("t.csv", TABLE);
    desk.write("new.csv", lines(TABLE, |cells| cells[..5].join(",")));
    desk.succeeds(&format!("{TRAIN} -o m.silvan"));
    desk
}

fn lines(table: &str, line: impl Fn(&[&str]) -> String) -> String {
    table.lines().map(|cells| line(&Vec::from_iter(cells.split(','))) + "\n").collect()
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

#[test]
fn train_and_evaluate_give_both_scores_out_of_bag() {
    let desk = trained();
    let events = TABLE.lines().filter(|line| line.ends_with(",yes")).count();
    let task = format!(r#"task: survival until "cancelled" is "yes" (censored: "no"), with {events} events"#);
    let parts = [r#"target: "days""#, &task, "out-of-bag score", "Harrell's C", "integrated Brier", "misordered pairs"];
    assert_mentions(&desk.succeeds(TRAIN).out, &parts);

    let result = desk.json(TRAIN);
    assert_eq!((&result["task"], &result["oob"]["events"]), (&json!("survival"), &json!(events)));
    assert_eq!(result["event"], json!({"column": "cancelled", "values": ["yes"], "censored": ["no"]}));
    let scores = &result["oob"];
    assert!((0.65..0.8).contains(&number(&scores["concordance"])), "{scores}");
    assert!(number(&scores["integrated_brier_score"]) < number(&scores["guessing"]["integrated_brier_score"]));
    assert_eq!(result["warnings"], json!([]));

    let evaluation = desk.json("evaluate m.silvan t.csv");
    assert_eq!(&evaluation["oob"], scores);
    assert!(number(&evaluation["concordance"]) > number(&scores["concordance"]));
    assert!(number(&desk.json(&format!("{TRAIN} --test-size 0.3"))["held_out"]["concordance"]) > 0.6);
}

#[test]
fn one_leaf_predicts_the_kaplan_meier_curve() {
    let desk = Desk::new();
    desk.write("t.csv", "x,t,e\n0,2,1\n0,2,0\n0,5,1\n0,5,1\n0,9,0\n");
    desk.succeeds("train t.csv --event e --algorithm cart -o m.silvan");
    let outcome = desk.succeeds("predict m.silvan t.csv --at 5,1,2,5,20");
    assert!(outcome.out.starts_with("risk,survival_5,survival_1,survival_2,survival_20\n"), "{}", outcome.out);
    assert_mentions(&outcome.err, &["end at 9", "\"20\""]);
    let found = outcome.out.lines().nth(1).unwrap().split(',').map(|cell| cell.parse::<f64>().unwrap());
    let expected = [0.2 + 13.0 / 15.0, 4.0 / 15.0, 1.0, 0.8, 4.0 / 15.0];
    assert!(found.zip(expected).all(|(found, expected)| (found - expected).abs() < 1e-12), "{}", outcome.out);
}

#[test]
fn evaluate_finds_the_events_under_another_name_or_coding() {
    let desk = trained();
    let expected = &desk.json("evaluate m.silvan t.csv")["concordance"];
    desk.write("words.csv", TABLE.replace(",yes\n", ",churned\n").replace(",no\n", ",active\n"));
    assert_eq!(&desk.json("evaluate m.silvan words.csv")["concordance"], expected);

    let coded = TABLE.replace(",yes\n", ",2\n").replace(",no\n", ",1\n");
    desk.write("coded.csv", &coded);
    desk.fails("evaluate m.silvan coded.csv", 1, &["line 5", "\"2\" did not occur in training", "--event-value"]);
    desk.write("coded.csv", coded.replace("cancelled", "status"));
    desk.fails("evaluate m.silvan coded.csv", 1, &["no column \"cancelled\"", "--event"]);
    assert_eq!(&desk.json("evaluate m.silvan coded.csv --event status --event-value 2")["concordance"], expected);
}

#[test]
fn a_table_without_a_header_keeps_its_positions() {
    let desk = desk_with("7.5,30,1", 60, |row| format!("{row}.5,{},{}", 100 - row, scatter(row, 0) % 2));
    desk.succeeds("train t.csv --event 3 --trees 20 -o m.silvan");
    assert!(number(&desk.json("evaluate m.silvan t.csv")["concordance"]) > 0.8);
    assert_eq!(desk.succeeds("predict m.silvan t.csv").out.lines().count(), 62);
}

#[test]
fn durations_are_asked_about_as_durations() {
    let desk = desk_with("x,wait,e", 40, |row| format!("{row},{:02}:30:00,1", row / 2));
    desk.succeeds("train t.csv --event e --trees 10 -o m.silvan");
    let rows = desk.json("predict m.silvan t.csv --at 10:00:00");
    assert_eq!([0, 39].map(|row| number(&rows[row]["survival_10:00:00"]).round()), [0.0, 1.0]);
    desk.fails("predict m.silvan t.csv --at 10", 2, &["--at takes durations"]);
    assert_mentions(&desk.succeeds("evaluate m.silvan t.csv").out, &["from 0.5 hours to"]);
}

#[test]
fn the_report_plots_risk_groups_or_else_the_risks() {
    let desk = trained();
    let result = desk.json("report m.silvan t.csv -o r.html");
    assert_eq!(result["scores"], desk.json(TRAIN)["oob"]);
    assert!(result["training"]["integrated_brier_score"].is_number());
    let page = desk.text("r.html");
    assert_mentions(&page, &["Survival by risk group", "low risk", "high risk", "has its event first", "mean risk"]);
    assert!(!page.contains("Worst-predicted") && !page.contains("regress") && !page.contains("NaN"));

    desk.write("so-far.csv", lines(TABLE, |cells| cells[..6].join(",")));
    for table in ["new.csv", "so-far.csv"] {
        assert_eq!(desk.json(&format!("report m.silvan {table} -o r.html"))["basis"], "unanswered");
        assert_mentions(&desk.text("r.html"), &["Highest risks", "Mean risk"]);
    }
}

#[test]
fn trees_show_risks_and_no_impurity() {
    let desk = trained();
    assert_mentions(&desk.succeeds("show m.silvan").out, &["split by log-rank", r#"the time until "cancelled""#]);
    for format in ["text", "dot", "svg"] {
        let tree = desk.succeeds(&format!("show m.silvan --tree 0 --format {format}")).out;
        assert_mentions(&tree, &["risk ", "log-rank"]);
        assert!(!tree.contains("gain") && !tree.contains("variance"), "{tree}");
    }
    let root = desk.json("show m.silvan --tree 0");
    assert!(["gain", "impurity", "gain_unit"].iter().all(|&key| root[key].is_null()));

    desk.succeeds(&format!("{TRAIN} --ignore plan,region,had_discount -o two.silvan"));
    desk.succeeds("show two.silvan --boundary t.csv -o map.svg");
    assert_mentions(&desk.text("map.svg"), &["Predicted risk by age", "censored"]);
}

#[test]
fn the_other_verbs_serve_the_risk() {
    let desk = trained();
    let row = &desk.json("explain m.silvan new.csv")[0];
    let parts = row.as_object().unwrap().iter().filter(|(name, _)| *name != "risk");
    assert!((parts.map(|(_, part)| number(part)).sum::<f64>() - number(&row["risk"])).abs() < 1e-9);

    let comparison = desk.json("compare t.csv --event cancelled --trees 20 --all");
    assert_eq!((&comparison["metric"], &comparison["guessing"]["scores"]), (&json!("concordance"), &json!(0.5)));
    assert_eq!(comparison["warnings"], json!([]));
    let scores = comparison["scores"].as_object().unwrap();
    assert!(scores.len() == 4 && scores.values().all(|score| number(score) > 0.55), "{scores:?}");
    assert_eq!(desk.json("curve t.csv --event cancelled --trees 20")["metric"], "concordance");

    desk.succeeds(&format!("{TRAIN} --seed 1 -o other.silvan"));
    desk.succeeds("merge m.silvan other.silvan -o both.silvan");
    let chance = |model| number(&desk.json(&format!("predict {model}.silvan new.csv --at 365"))[0]["survival_365"]);
    assert!((chance("both") - chance("m").midpoint(chance("other"))).abs() < 1e-12);

    let export = desk.json("export m.silvan -o m.onnx");
    assert_eq!(export["outputs"], json!(["risk"]));
    assert_mentions(&export["warnings"].to_string(), &["survival curves"]);
    assert_eq!(desk.json("neighbors m.silvan t.csv new.csv -k 1")[0]["proximity"], 1.0);
    desk.write(
        "busy.csv",
        lines(TABLE, |cells| cells[..5].join(",").replace("yearly", "monthly").replace("family", "monthly")),
    );
    assert_mentions(&desk.succeeds("predict m.silvan busy.csv").err, &["warning", "\"plan\""]);
}

#[test]
fn what_does_not_apply_is_refused_with_the_reason() {
    let desk = trained();
    for (options, reason) in [
        ("--algorithm boosting", "censored times"),
        ("--algorithm auto", "censored times"),
        ("--algorithm c45", "censored times"),
        ("--quantiles", "survival curves"),
        ("--ccp-alpha 0.1", "no impurity"),
        ("--criterion poisson", "log-rank"),
        ("--time days", "--target"),
    ] {
        desk.fails(&format!("train t.csv --event cancelled {options}"), 2, &[reason]);
    }
    desk.fails("gains t.csv --event cancelled", 1, &["no impurity"]);
    desk.fails("predict m.silvan new.csv --proba", 2, &["--at"]);
    desk.fails("predict m.silvan new.csv --interval", 1, &["--at"]);
    desk.fails("predict m.silvan new.csv --quantiles 0.5", 1, &["--at"]);
    desk.fails("predict m.silvan new.csv --threshold 0.5", 2, &["two classes"]);
    desk.fails("predict m.silvan new.csv --at -1", 2, &["from 0 up", "\"days\""]);

    desk.succeeds("train loans.csv --trees 2 -o loans.silvan");
    desk.fails("predict loans.silvan loans.csv --at 1", 2, &["survival model"]);
    desk.fails("evaluate loans.silvan loans.csv --event owns_home", 2, &["survival model"]);
}

#[test]
fn a_table_without_censoring_has_no_leak() {
    let desk = Desk::new();
    desk.write("t.csv", TABLE.replace(",no\n", ",yes\n"));
    let outcome = desk.succeeds(TRAIN);
    assert!(!outcome.err.contains("nearly fix") && !outcome.out.contains("nearly fix"), "{}", outcome.err);
}
