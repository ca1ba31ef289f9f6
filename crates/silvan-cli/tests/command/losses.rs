//! A booster is judged by the loss that it lowers.

use crate::report::report;
use crate::support::{Desk, assert_mentions, desk_with, scatter};

/// `x` explains a third of the variance, so that a high quantile is further from the targets than their mean is.
fn target(row: usize) -> f64 {
    (1 + scatter(row, 0) * 7 / 10 + scatter(row, 1)) as f64
}

fn desk() -> Desk {
    desk_with("x,y", 1000, |row| format!("{},{}", scatter(row, 0), target(row)))
}

#[test]
fn a_quantile_is_not_held_to_the_mean() {
    let desk = desk();
    let options = "t.csv --algorithm boosting --loss quantile --quantile 0.9";
    let trained = desk.json(&format!("train {options} -o m"));
    let scores = &trained["cross_validated"];
    assert!(scores["r2"].as_f64().unwrap() < 0.0 && trained["warnings"] == serde_json::json!([]), "{trained}");
    assert!((scores["share_below"].as_f64().unwrap() - 0.9).abs() < 0.03);
    assert!((scores["guessing"]["share_below"].as_f64().unwrap() - 0.9).abs() < 0.002);

    let texts = [desk.succeeds(&format!("train {options}")).out, desk.succeeds("evaluate m t.csv").out];
    for text in texts.into_iter().chain([report(&desk, "m t.csv").1]) {
        assert_mentions(&text, &["pinball loss", "the 0.9 quantile"]);
        assert!(!text.contains("R²"), "{text}");
    }
    assert_mentions(&desk.succeeds(&format!("compare {options}")).err, &["boosting lowers the pinball loss"]);
}

#[test]
fn a_quantile_of_noise_does_not_beat_guessing() {
    let desk = desk_with("x,y", 500, |row| format!("{},{}", scatter(row, 0), scatter(row, 1)));
    let outcome = desk.succeeds("train t.csv --algorithm boosting --loss quantile --quantile 0.9");
    assert_mentions(&outcome.err, &["does not clearly beat guessing: out of fold, its pinball loss is"]);
}

#[test]
fn each_loss_follows_its_formula_and_comes_first() {
    type Formula = fn(f64, f64) -> f64;
    let losses: [(&str, &str, &str, Formula); 4] = [
        ("absolute-error", "mae", "MAE", |y, p| (y - p).abs()),
        ("quantile --quantile 0.2", "pinball_loss", "pinball", |y, p| (0.2 * (y - p)).max(0.8 * (p - y))),
        ("poisson", "poisson_deviance", "Poisson", |y, p| 2.0 * (y * (y / p).ln() - y + p)),
        ("gamma", "gamma_deviance", "gamma", |y, p| 2.0 * ((p / y).ln() + y / p - 1.0)),
    ];
    let desk = desk();
    for (loss, key, name, formula) in losses {
        let out = desk.succeeds(&format!("train t.csv --algorithm boosting --trees 20 --loss {loss} -o m")).out;
        let first = out.lines().skip_while(|line| !line.starts_with("cross-validated score")).nth(1).unwrap();
        assert!(first.starts_with(name), "{out}");

        let predicted = desk.json("predict m t.csv");
        let of_row = |row: usize| formula(target(row), predicted[row]["prediction"].as_f64().unwrap());
        let scores = desk.json("evaluate m t.csv");
        let [found, guessing] = [&scores[key], &scores["guessing"][key]].map(|score| score.as_f64().unwrap());
        assert!((found / ((0..1000).map(of_row).sum::<f64>() / 1000.0) - 1.0).abs() < 1e-9, "{loss}");
        let of_constant = |at: usize| (0..1000).map(|row| formula(target(row), at as f64)).sum::<f64>() / 1000.0;
        let best = (1..1700).map(of_constant).fold(f64::INFINITY, f64::min);
        assert!((guessing / best - 1.0).abs() < 1e-4, "{loss}: {guessing} and {best}");
    }
}

#[test]
fn a_deviance_is_left_out_where_it_is_undefined() {
    let desk = desk();
    desk.succeeds("train t.csv --algorithm boosting --trees 5 --loss gamma -o m");
    desk.write("zero.csv", "x,y\n1,0\n500,700\n900,-3\n");
    let (reported, page) = report(&desk, "m zero.csv");
    assert!(reported["scores"]["gamma_deviance"].is_null() && page.contains("RMSE"));
    desk.fails("train zero.csv --task regress --algorithm boosting --loss gamma", 1, &["all above zero"]);
}
