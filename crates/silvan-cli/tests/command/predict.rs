use serde_json::json;

use crate::support::{Desk, assert_mentions};

fn desk_with_tree(training: &str) -> Desk {
    let desk = Desk::new();
    desk.write("train.csv", training);
    desk.succeeds("train train.csv --algorithm cart -o tree");
    desk
}

#[test]
fn labels_are_spelled_as_in_training() {
    for (first, second) in [("+1", "-1"), ("1.0", "0.0"), ("TRUE", "FALSE"), ("007", "010"), ("是", "否")] {
        let desk = desk_with_tree(&format!("x,y\n1,{first}\n2,{second}\n"));
        assert_eq!(desk.succeeds("predict tree train.csv").out, format!("prediction\n{first}\n{second}\n"));
    }
}

#[test]
fn columns_come_in_any_order_with_or_without_the_target() {
    let desk = desk_with_tree("a,b,y\n1,5,0.25\n2,5,1.5\n");
    for file in ["b,a\n5,2\n5,1\n", "Y,A,note,B\n,2,x,5\n,1,y,5\n", "2,5\n1,5\n", "2,5,9\n1,5,9\n"] {
        desk.write("new.csv", file);
        assert_eq!(desk.succeeds("predict tree new.csv").out, "prediction\n1.5\n0.25\n", "{file:?}");
    }
    desk.write("new.csv", "b,c\n1,2\n");
    desk.fails("predict tree new.csv", 1, &["new.csv", "lacks", "\"a\""]);
    desk.fails("predict tree train.csv --proba", 2, &["--proba"]);
}

#[test]
fn kept_cells_and_probabilities_stand_beside_the_prediction() {
    let desk = desk_with_tree("x,y\n1,=no\n2,yes\n");
    desk.write("new.csv", "id,x\n00123456789012345678,1\n@cmd,2\n-1,2\n");
    desk.succeeds("predict tree new.csv --keep id --proba -o out.csv");
    let expected =
        "id,prediction,probability_=no,probability_yes\n00123456789012345678,'=no,1,0\n'@cmd,yes,0,1\n-1,yes,0,1\n";
    assert_eq!(desk.text("out.csv"), expected);
    assert_eq!(desk.json("predict tree new.csv --keep id")[1], json!({"id": "@cmd", "prediction": "yes"}));
}

#[test]
fn unseen_levels_are_counted() {
    let desk = desk_with_tree("colour,y\nred,a\nblue,b\n");
    desk.write("new.csv", "colour\ngreen\nred\npink\n");
    let outcome = desk.succeeds("predict tree new.csv");
    assert_eq!(outcome.out.lines().count(), 4);
    assert_mentions(&outcome.err, &["\"colour\"", "not seen in training", "2 of the 3 rows"]);
}

#[test]
fn the_outputs_name_decides_its_format() {
    let desk = desk_with_tree("x,y\n1,a\n2,b\n");
    desk.succeeds("predict tree train.csv --keep x -o out.tsv");
    assert_eq!(desk.text("out.tsv"), "x\tprediction\n1\ta\n2\tb\n");
    desk.succeeds("predict tree train.csv --json -o out.json");
    assert!(desk.text("out.json").starts_with('['));
    desk.fails("predict tree train.csv -o out.feather", 1, &[".feather", "cannot write that format", ".parquet"]);
    desk.succeeds("predict tree train.csv -o out.jsonl");
    assert_eq!(desk.text("out.jsonl"), "{\"prediction\":\"a\"}\n{\"prediction\":\"b\"}\n");
    desk.fails("predict tree train.csv --json -o out.csv", 1, &["the output is JSON"]);
}
