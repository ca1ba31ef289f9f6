//! Scores as rows of text, for a terminal or a page to lay out.

use silvan::Model;
use silvan::evaluate::ClassScores;
use silvan::explain::{Coverage, IntervalScores};
use silvan::model::Score;

use crate::left_out::LeftOut;
use crate::spelling::{is_of_any_size, measure};

/// The cells of a grid of text. The first row is its heading.
pub type Rows = Vec<Vec<String>>;

/// The heading of the scores that a model kept from a test on held-out rows.
pub const HELD_OUT: &str = "held-out score";
/// More would not fit a terminal.
pub const MOST_CLASSES_SHOWN: usize = 20;

/// A heading row, and then each score's name, its value, and that of guessing.
pub fn overall(scores: &[Score], heading: &str) -> Rows {
    let line = |score: &Score| {
        let spell = |value: f64| if is_of_any_size(score.metric) { measure(value) } else { share(value) };
        vec![score.metric.name().into(), spell(score.model), spell(score.guessing)]
    };
    [vec![heading.into(), "model".into(), "guessing".into()]].into_iter().chain(scores.iter().map(line)).collect()
}

/// Four decimals, and no sign on what rounds to zero.
pub fn share(value: impl Into<Option<f64>>) -> String {
    value.into().map_or("none".into(), |value| format!("{value:.4}").replace("-0.0000", "0.0000"))
}

/// A heading row, and then each class's rows, precision and recall.
pub fn by_class(scores: &ClassScores, heading: &str) -> Rows {
    let mut classes: Vec<_> = scores.confusion.labels().iter().zip(&scores.classes).collect();
    let mut title = format!("{heading} by class");
    if classes.len() > MOST_CLASSES_SHOWN {
        classes.sort_by(|a, b| a.1.recall.unwrap_or(1.0).total_cmp(&b.1.recall.unwrap_or(1.0)));
        classes.truncate(MOST_CLASSES_SHOWN);
        title = format!("the {MOST_CLASSES_SHOWN} least found classes");
    }
    let by_class = classes
        .into_iter()
        .map(|(label, of)| vec![label.clone(), of.rows.to_string(), share(of.precision), share(of.recall)]);
    [vec![title, "rows".into(), "precision".into(), "recall".into()]].into_iter().chain(by_class).collect()
}

/// A heading row, and then the coverage and width of all intervals and of each band of predictions.
pub fn intervals(model: &Model, scores: &IntervalScores, coverage: f64) -> Rows {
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
