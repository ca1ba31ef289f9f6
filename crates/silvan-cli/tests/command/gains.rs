use crate::support::{Desk, assert_mentions};

const TABLE: &str = "sky,wind,fixed,play\nsun,0.1,1,yes\nsun,0.2,1,yes\nrain,0.4,1,no\nfog,0.1,1,no\n";

#[test]
fn each_feature_has_its_measures() {
    let desk = Desk::new();
    desk.write("play.csv", TABLE);
    let text = desk.succeeds("gains play.csv").out.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows =
        ["sky 1.0000 0.6667 0.0000 3 categories", "wind 0.3113 0.3837 0.3333 ≤ 0.3", "fixed 0.0000 0.0000 0.5000 none"];
    assert_mentions(&text, &rows);
    assert_mentions(&text, &["gain (bits)"]);
    let gains = desk.json("gains play.csv --ignore sky");
    assert_eq!((gains["entropy"].as_f64(), gains["features"][0]["feature"].as_str()), (Some(1.0), Some("wind")));
    assert!((gains["features"][0]["threshold"].as_f64().unwrap() - 0.3).abs() < 1e-6);
}

#[test]
fn a_regression_has_gains_in_variance() {
    let desk = Desk::new();
    // The mean is 5, and the variance is (16 + 4 + 0 + 36) / 4 = 14. The means by sky are 2, 5 and 11, whose variance
    // is (2 · 9 + 0 + 36) / 4. The best cut of wind parts 1, 3 and 5 from 11, and gains (3 · 4 + 36) / 4.
    desk.write("hours.csv", "sky,wind,gust,fixed,hours\nsun,1,1,1,1\nsun,2,1,1,3\n,3,,1,5\nfog,4,,1,11\n");
    let text = desk.succeeds("gains hours.csv --task regress").out.split_whitespace().collect::<Vec<_>>().join(" ");
    let rows = [
        "4 rows: variance 14.00 squared target units",
        "gain (squared target units)",
        "sky 13.50 0.9643 0.5000 2 categories",
        "wind 12.00 0.8571 2.000 ≤ 3.5",
        "gust 9.000 0.6429 5.000 missing or not",
        "fixed 0 0.0000 14.00 none",
    ];
    assert_mentions(&text, &rows);
    // With these weights the mean is 6.6, the variance 14.24, and the means on the two sides are 11 / 3 and 11.
    desk.write("weighted.csv", "x,w,y\n1,1,1\n2,2,3\n3,3,5\n4,4,11\n5,0,99\n");
    let gains = desk.json("gains weighted.csv --weight w --task regress");
    assert_eq!((&gains["gain_unit"], &gains["rows"]), (&"squared target units".into(), &4.into()));
    assert!((gains["variance"].as_f64().unwrap() - 14.24).abs() < 1e-9);
    assert!((gains["features"][0]["gain"].as_f64().unwrap() - 0.24 * (22.0f64 / 3.0).powi(2)).abs() < 1e-9);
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
