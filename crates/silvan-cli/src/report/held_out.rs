//! The held-out scores that a model keeps.

use serde_json::{Value, json};
use silvan::model::HeldOutScores;
use silvan_report::describe_division;
use silvan_report::grids::HELD_OUT;

use super::{grid, measure, scores};

/// Which rows the scores are from.
pub fn introduction(held_out: &HeldOutScores) -> String {
    format!("For testing, a separate fit used {}.", describe_division(held_out.division))
}

pub fn as_text(held_out: &HeldOutScores) -> String {
    let scores = grid(scores::overall(&held_out.scores, HELD_OUT));
    let intervals = held_out
        .intervals
        .map(|of| format!("{} intervals: coverage {:.4}, mean width {}", of.level, of.coverage, measure(of.width)));
    [introduction(held_out), scores].into_iter().chain(intervals).collect::<Vec<_>>().join("\n")
}

pub fn as_json(held_out: &HeldOutScores) -> Value {
    let mut result = scores::keyed(&held_out.scores, |score| score.model);
    result["guessing"] = scores::keyed(&held_out.scores, |score| score.guessing);
    result["rows"] = held_out.division.test_rows.into();
    result["train_rows"] = held_out.division.train_rows.into();
    result["time"] = held_out.timeline.as_ref().map(|timeline| timeline.label.name.as_str()).into();
    result["interval"] =
        held_out.intervals.map(|of| json!({ "level": of.level, "coverage": of.coverage, "width": of.width })).into();
    result
}
