use crate::support::{Desk, assert_mentions};

const TABLE: &str = "sky,wind,fixed,play\nsun,0.1,1,yes\nsun,0.2,1,yes\nrain,0.4,1,no\nfog,0.1,1,no\n";

#[test]
fn each_feature_has_its_measures() {
    let desk = Desk::new();
    desk.write("play.csv", TABLE);
    let text = desk.succeeds("gains play.csv").out.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows =
        ["sky 1.0000 0.6667 0.0000 3 levels", "wind 0.3113 0.3837 0.3333 ≤ 0.3", "fixed 0.0000 0.0000 0.5000 none"];
    assert_mentions(&text, &rows);
    let gains = desk.json("gains play.csv --ignore sky");
    assert_eq!((gains["entropy"].as_f64(), gains["features"][0]["feature"].as_str()), (Some(1.0), Some("wind")));
    assert!((gains["features"][0]["threshold"].as_f64().unwrap() - 0.3).abs() < 1e-6);
}

#[test]
fn a_regression_target_is_refused() {
    let desk = Desk::new();
    desk.write("play.csv", TABLE);
    desk.fails("gains play.csv --target wind", 1, &["\"wind\" holds numbers", "--task classify"]);
}

#[test]
fn rows_of_weight_zero_change_nothing() {
    let desk = Desk::new();
    desk.write("play.csv", TABLE);
    desk.write("more.csv", format!("{TABLE}snow,0.3,0,yes\n"));
    let gains = |file| desk.succeeds(&format!("gains {file} --weight fixed")).out;
    assert_eq!(gains("more.csv"), gains("play.csv"));
    assert_eq!(desk.json("gains more.csv --weight fixed")["rows"], 4);
}
