//! What `train` and `show` say of tuning.

use crate::support::*;

#[test]
fn train_and_show_say_what_was_chosen() {
    let desk = Desk::new();
    desk.succeeds("generate classification --rows 1500 --features 8 -o rows.csv");
    let tuning = &desk.json("train rows.csv -o tuned.silvan")["tuning"];
    assert!(tuning["min_split"].as_u64() > Some(2) && tuning["why_not"].is_null());
    let line = format!(
        "fewer than {} rows are not split, and predictions are scaled by {}",
        tuning["min_split"], tuning["factor"]
    );
    for verb in ["train rows.csv", "show tuned.silvan"] {
        assert_mentions(&desk.succeeds(verb).out, &[&line]);
    }
    assert_eq!(&desk.json("show tuned.silvan")["tuning"], tuning);
    assert_mentions(&desk.succeeds("train rows.csv --max-depth 9").out, &["the options limit the tree size"]);
}

#[test]
fn train_and_show_say_why_nothing_was() {
    let desk = Desk::new();
    desk.succeeds("generate classification --rows 200 -o rows.csv");
    for (option, reason) in [("--no-tune", "without tuning"), ("--vote hard", "hard voting"), ("--trees 9", "50 trees")]
    {
        assert_mentions(&desk.succeeds(&format!("train rows.csv {option} -o model")).out, &["not tuned", reason]);
        assert_mentions(&desk.succeeds("show model").out, &["not tuned", reason]);
    }
    assert!(!desk.succeeds("train rows.csv --algorithm cart").out.contains("tuned"));
}
