//! `--threshold` on a saved model.

use crate::support::{Desk, assert_mentions};

#[test]
fn a_new_threshold_gives_what_training_with_it_gives() {
    let desk = Desk::with_model();
    desk.succeeds("train loans.csv --trees 20 --threshold 0.2 -o eager.silvan");
    for call in ["predict MODEL new-loans.csv", "evaluate MODEL new-loans.csv", "evaluate MODEL loans.csv"] {
        let [plain, moved, trained] = ["loans.silvan", "loans.silvan --threshold 0.2", "eager.silvan"]
            .map(|model| desk.json(&call.replace("MODEL", model)));
        assert!(moved == trained && moved != plain, "{call}");
    }
    assert_mentions(&desk.succeeds("predict loans.silvan new-loans.csv --threshold 0.2").err, &["defaulted", "0.2"]);
}

#[test]
fn held_out_scores_of_the_old_threshold_are_not_shown() {
    let desk = Desk::new();
    desk.succeeds("train loans.csv --trees 20 --test-size 0.3 -o m");
    let kept = &desk.json("report m loans.csv --threshold 0.2 -o page.html")["held_out"];
    assert!(kept["accuracy"].is_null() && kept["auc"].is_number(), "{kept}");
}

#[test]
fn it_needs_a_probability_and_two_classes() {
    let desk = Desk::with_model();
    for threshold in ["30", "-0.1", "nan"] {
        desk.fails(&format!("predict loans.silvan loans.csv --threshold {threshold}"), 2, &["--threshold", "0 to 1"]);
    }
    for target in ["amount", "region"] {
        desk.succeeds(&format!("train loans.csv --target {target} --trees 2 -o m"));
        desk.fails("evaluate m loans.csv --threshold 0.5", 2, &["--threshold", "two classes"]);
    }
}
