//! The coverage and width of prediction intervals.

use serde_json::{Value, json};
use silvan::Model;
use silvan::explain::{Coverage, IntervalScores};
use silvan_report::{LeftOut, Rows};

use super::{grid, measure};

pub fn as_text(model: &Model, scores: &IntervalScores, coverage: f64) -> String {
    grid(as_rows(model, scores, coverage))
}

pub fn as_rows(model: &Model, scores: &IntervalScores, coverage: f64) -> Rows {
    let line =
        |name: String, of: &Coverage| vec![name, of.rows.to_string(), format!("{:.4}", of.coverage), measure(of.width)];
    let kind = if scores.is_out_of_bag { format!(" {}", LeftOut::of(model).adjective()) } else { String::new() };
    let heading = vec![format!("{coverage}{kind} intervals"), "rows".into(), "coverage".into(), "mean width".into()];
    let bands = scores.bands.iter().map(|band| {
        let [low, high] = band.predictions.map(measure);
        line(format!("predicted {low} to {high}"), band)
    });
    [heading, line("all".into(), &scores.overall)].into_iter().chain(bands).collect()
}

pub fn as_json(scores: &IntervalScores) -> Value {
    let object = |of: &Coverage| json!({ "rows": of.rows, "predictions": of.predictions, "coverage": of.coverage, "width": of.width });
    let mut result = object(&scores.overall);
    result["out_of_bag"] = scores.is_out_of_bag.into();
    result["bands"] = scores.bands.iter().map(object).collect();
    result
}
