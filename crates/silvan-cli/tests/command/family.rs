//! The options that choose among the tree family.

use serde_json::Value;

use crate::support::Desk;

fn summary(desk: &Desk, options: &str) -> Value {
    desk.succeeds(&format!("train loans.csv -o m.silvan {options}"));
    desk.json("show m.silvan")
}

#[test]
fn every_member_is_grown_saved_and_named() {
    let desk = Desk::new();
    for (options, algorithm, base) in [
        ("--algorithm cart", "cart", "cart"),
        ("--algorithm id3", "id3", "id3"),
        ("--algorithm c45", "c45", "c45"),
        ("--algorithm bagging --base c45 --trees 3", "bagging", "c45"),
        ("--algorithm extra-trees --trees 3", "extra-trees", "cart"),
        ("--algorithm adaboost --base id3 --trees 3", "adaboost", "id3"),
    ] {
        let summary = summary(&desk, options);
        assert_eq!((summary["algorithm"].as_str(), summary["base"].as_str()), (Some(algorithm), Some(base)));
    }
}

#[test]
fn pruning_removes_leaves() {
    let desk = Desk::new();
    let leaves = |options| summary(&desk, &format!("--algorithm c45 {options}"))["members"][0]["leaves"].as_u64();
    let (whole, pruned) = (leaves(""), leaves("--prune"));
    assert!(whole > pruned && pruned > leaves("--pruning-confidence 0.001") && whole > leaves("--ccp-alpha 0.01"));
}

#[test]
fn max_leaves_limits_the_trees_of_every_member() {
    let desk = Desk::new();
    for algorithm in ["cart", "forest --trees 3", "adaboost --max-depth 9 --trees 3", "boosting --trees 3"] {
        let members = summary(&desk, &format!("--max-leaves 5 --algorithm {algorithm}"))["members"].clone();
        let most = members.as_array().unwrap().iter().map(|member| member["leaves"].as_u64().unwrap()).max();
        assert_eq!(most, Some(5), "{algorithm}");
    }
}

#[test]
fn the_learning_rate_multiplies_the_first_weight() {
    let desk = Desk::new();
    let weight = |rate| {
        let summary = summary(&desk, &format!("--algorithm adaboost --trees 2 --learning-rate {rate}"));
        summary["members"][0]["weight"].as_f64().unwrap()
    };
    assert!((weight(0.5) / weight(1.0) - 0.5).abs() < 1e-12);
}

#[test]
fn options_for_classes_are_refused_for_numbers() {
    let desk = Desk::new();
    desk.write("line.csv", "x,y\n1,0.5\n2,1.5\n");
    desk.fails("train line.csv --algorithm id3", 2, &["--algorithm", "must be CART, since ID3 and C4.5 need"]);
    desk.fails("train line.csv --prune", 2, &["--prune ", "needs a single classification target"]);
    desk.fails("train line.csv --vote hard", 2, &["--vote needs a classification target"]);
}

#[test]
fn options_of_another_member_are_refused() {
    let desk = Desk::new();
    desk.fails("train loans.csv --learning-rate 0.5", 2, &["--learning-rate applies to boosting only"]);
    desk.fails("train loans.csv --algorithm id3 --base c45", 2, &["--base is for ensembles"]);
    desk.fails("train loans.csv --algorithm extra-trees --base id3", 2, &["--algorithm extra-trees does not apply"]);
    desk.fails("train loans.csv --algorithm c45 --pruning-confidence 0.9", 2, &["--pruning-confidence must be"]);
}
