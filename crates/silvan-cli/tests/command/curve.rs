use crate::support::{Desk, assert_mentions};

#[test]
fn the_curve_ends_at_the_score_that_compare_gives() {
    let desk = Desk::new();
    let curve = desk.json("curve loans.csv --seed 3 -o curve.svg");
    let [scores, out_of_bag] =
        ["scores", "oob_scores"].map(|key| serde_json::from_value::<Vec<f64>>(curve[key].clone()).unwrap());
    assert_eq!((scores.len(), out_of_bag.len()), (100, 100));
    assert_eq!(desk.json("compare loans.csv --seed 3")["scores"]["forest"], scores[99]);
    assert_mentions(&desk.text("curve.svg"), &["<svg", "held out", "out of bag", "Accuracy"]);
}

#[test]
fn adaboost_has_no_out_of_bag_line() {
    let desk = Desk::new();
    desk.succeeds("generate regression --rows 100 --features 3 -o line.csv");
    let out = desk.succeeds("curve line.csv --algorithm adaboost --trees 5 -o curve.PNG").out;
    assert!(out.contains("held-out R²") && !out.contains("out-of-bag"), "{out}");
    assert!(desk.read("curve.PNG").starts_with(b"\x89PNG"));
}

#[test]
fn adaboost_runs_to_100_trees_or_says_why_not() {
    let desk = Desk::new();
    assert_eq!(desk.json("curve loans.csv --algorithm adaboost")["scores"].as_array().unwrap().len(), 100);
    desk.write("easy.csv", "x,y\n".to_owned() + &"1,a\n2,b\n".repeat(20));
    assert_mentions(
        &desk.json("curve easy.csv --algorithm adaboost")["warnings"].to_string(),
        &["boosting stopped after 1 tree"],
    );
}

#[test]
fn a_class_that_is_never_out_of_bag_is_named() {
    let desk = Desk::new();
    desk.write("rare.csv", "x,y\n3,rare\n".to_owned() + &"1,a\n2,b\n".repeat(20));
    let curve = desk.json("curve rare.csv --balanced --trees 5");
    assert_eq!(curve["oob_scores"], serde_json::json!([]));
    assert_mentions(&curve["warnings"].to_string(), &["no out-of-bag score", "class `rare`"]);
}

#[test]
fn a_flat_curve_and_a_single_point_are_plotted() {
    let desk = Desk::new();
    desk.write("easy.csv", "x,y\n".to_owned() + &"1,a\n2,b\n".repeat(20));
    assert_eq!(desk.json("curve easy.csv -o flat.svg")["enough_trees"], 1);
    desk.succeeds("curve easy.csv --trees 1 -o point.svg");
    assert_mentions(&desk.text("point.svg"), &["<circle"]);
}

#[test]
fn wrong_calls_are_refused() {
    let desk = Desk::new();
    desk.fails("curve loans.csv -o curve.jpg", 2, &[".svg or .png"]);
    desk.fails("curve loans.csv --algorithm id3", 2, &["--algorithm bagging --base id3"]);
}
