//! The coverage and width of prediction intervals.

use serde_json::{Value, json};
use silvan::Model;
use silvan::explain::{Coverage, IntervalScores};
use silvan_report::grids;

use super::grid;

pub fn as_text(model: &Model, scores: &IntervalScores, coverage: f64) -> String {
    grid(grids::intervals(model, scores, coverage))
}

pub fn as_json(scores: &IntervalScores) -> Value {
    let object = |of: &Coverage| json!({ "rows": of.rows, "predictions": of.predictions, "coverage": of.coverage, "width": of.width });
    let mut result = object(&scores.overall);
    result["out_of_bag"] = scores.is_out_of_bag.into();
    result["bands"] = scores.bands.iter().map(object).collect();
    result
}
