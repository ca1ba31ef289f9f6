//! What the exported models answer is tested in onnxruntime, in `python/tests/test_onnx.py`.

use serde_json::json;

use crate::support::{Desk, assert_mentions};

#[test]
fn the_inputs_and_outputs_are_named() {
    let desk = Desk::new();
    desk.write("pets.csv", "kilograms,label,pet\n4,meow,cat\n30,woof,dog\n");
    desk.succeeds("train pets.csv -o pets.silvan");
    let expected = json!({ "inputs": ["kilograms", "label"], "outputs": ["label_", "probabilities"], "warnings": [] });
    assert_eq!(desk.json("export pets.silvan -o pets.onnx"), expected);
}

#[test]
fn a_column_that_float32_is_too_coarse_for_gets_a_note() {
    let desk = Desk::new();
    desk.write("log.csv", "time,state\n1700000002,off\n1700000003,on\n");
    desk.succeeds("train log.csv --algorithm cart -o log.silvan");
    assert_mentions(&desk.succeeds("export log.silvan -o log.onnx").err, &["float32", "`time`"]);
}

#[test]
fn what_is_left_out_gets_a_note() {
    let desk = Desk::new();
    desk.succeeds("generate regression --rows 100 -o homes.csv");
    desk.succeeds("train homes.csv --quantiles -o homes.silvan");
    assert_mentions(&desk.succeeds("export homes.silvan -o homes.onnx").err, &["leaves out quantiles and intervals"]);
    assert_eq!(desk.json("export homes.silvan -o homes.onnx")["warnings"].as_array().map(Vec::len), Some(1));
}

#[test]
fn a_refused_export_writes_nothing() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --algorithm adaboost --trees 3 -o boosted.silvan");
    desk.fails("export boosted.silvan -o boosted.onnx", 1, &["boosted.silvan", "AdaBoost"]);
    assert!(!desk.path("boosted.onnx").exists());
}
