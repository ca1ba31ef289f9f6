//! `--algorithm auto`.

use crate::report::{report, section};
use crate::support::{Desk, assert_mentions};

#[test]
fn the_ranking_is_printed_kept_and_reported() {
    let desk = Desk::new();
    let trained = desk.json("train loans.csv --algorithm auto -o m");
    let candidates = trained["selection"]["candidates"].as_array().unwrap();
    let losses: Vec<f64> = candidates.iter().map(|candidate| candidate["loss"].as_f64().unwrap()).collect();
    assert!(losses.is_sorted() && trained["selection"]["metric"] == "log_loss");
    for algorithm in ["forest", "boosting"] {
        assert!(candidates.iter().any(|candidate| candidate["algorithm"] == algorithm));
    }
    let is_boosted = trained["algorithm"] == "boosting";
    assert_eq!((trained["oob"].is_null(), trained["cross_validated"].is_object()), (is_boosted, is_boosted));

    let names: Vec<_> = candidates.iter().map(|candidate| candidate["name"].as_str().unwrap()).collect();
    assert_mentions(&desk.succeeds("show m").out, &names);
    assert_mentions(section(&report(&desk, "m new-loans.csv").1, "selection"), &names);
    for verb in ["predict m new-loans.csv", "explain m new-loans.csv", "export m -o m.onnx", "show m --format svg"] {
        desk.succeeds(verb);
    }
}

#[test]
fn compare_and_curve_take_it_by_name() {
    let desk = Desk::new();
    desk.succeeds("generate regression --rows 200 --features 3 -o line.csv");
    assert!(desk.json("compare line.csv --algorithm auto --trees 5")["scores"]["auto"].as_f64().unwrap() > 0.8);
    assert!(desk.json("curve line.csv --algorithm auto")["scores"].as_array().unwrap().len() > 1);
}

#[test]
fn it_takes_no_options_that_it_chooses_itself() {
    let desk = Desk::new();
    for option in ["--trees 5", "--max-leaves 5", "--learning-rate 0.5", "--max-features all", "--no-tune"] {
        let name = option.split(' ').next().unwrap();
        desk.fails(&format!("train loans.csv --algorithm auto {option}"), 2, &[name, "auto"]);
    }
}
