use serde_json::json;

use crate::support::Desk;

#[test]
fn the_merged_forest_has_all_trees_and_predicts() {
    let desk = Desk::with_model();
    desk.succeeds("train new-loans.csv --ignore id --trees 5 -o new.silvan");
    assert_eq!(desk.json("merge loans.silvan new.silvan -o all.silvan"), json!({ "models": 2, "trees": 25 }));
    assert!(desk.json("evaluate all.silvan new-loans.csv")["accuracy"].as_f64().unwrap() > 0.7);
}

#[test]
fn a_refused_merge_leaves_the_output_as_it_was() {
    let desk = Desk::with_model();
    desk.write("copy.silvan", desk.read("loans.silvan"));
    desk.write("all.silvan", "earlier");
    desk.fails("merge loans.silvan copy.silvan -o all.silvan", 1, &["duplicates", "seed"]);
    desk.fails("merge loans.silvan loans.csv -o all.silvan", 1, &["loans.csv", "not a Silvan model"]);
    desk.fails("merge loans.silvan copy.silvan -o copy.silvan", 1, &["copy.silvan", "input"]);
    assert_eq!(desk.text("all.silvan"), "earlier");
}
