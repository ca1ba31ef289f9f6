use serde_json::json;

use crate::support::{Desk, assert_mentions};

#[test]
fn classes_get_their_scores_and_a_confusion_matrix() {
    let desk = Desk::new();
    desk.write("train.csv", "x,y\n1,0\n9,1\n");
    desk.write("test.csv", "x,y\n1,0.0\n1,0\n2,1\n8,+1\n9,2\n5,\n");
    desk.succeeds("train train.csv --algorithm cart -o tree");
    let scores = desk.json("evaluate tree test.csv");
    assert_eq!(
        [&scores["rows"], &scores["accuracy"], &scores["balanced_accuracy"]],
        [&json!(5), &json!(0.6), &json!(0.5)]
    );
    assert_eq!(scores["confusion"], json!([[2, 0, 0], [1, 1, 0], [0, 1, 0]]));
    let outcome = desk.succeeds("evaluate tree test.csv");
    assert_mentions(&outcome.out, &["0.6000", "AUC", "log loss", "true \\ predicted"]);
    assert_mentions(&outcome.err, &["1 row is skipped", "no class \"2\""]);
}

#[test]
fn numbers_get_theirs() {
    let desk = Desk::new();
    desk.write("train.csv", "x,y\n1,10\n9,20\n");
    desk.write("test.csv", "truth,x,w\n12,1,1\n22,9,1\n99,9,0\n");
    desk.succeeds("train train.csv --task regress --algorithm cart -o tree");
    let scores = desk.json("evaluate tree test.csv --target truth --weight w");
    for (name, expected) in [("r2", 0.84), ("rmse", 2.0), ("mae", 2.0)] {
        assert!((scores[name].as_f64().unwrap() - expected).abs() < 1e-12, "{name} in {scores}");
    }
    desk.fails("evaluate tree test.csv", 1, &["test.csv", "\"y\"", "--target"]);
}

#[test]
fn the_example_model_holds_up_on_new_loans() {
    assert!(Desk::with_model().json("evaluate loans.silvan new-loans.csv")["accuracy"].as_f64().unwrap() > 0.8);
}
