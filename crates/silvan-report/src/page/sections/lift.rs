//! What acting on only the most probable rows would find.

use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::spelling::percent;

/// A smaller top is left out, since its lift would be chance.
const FEWEST_ROWS: f64 = 10.0;

/// There is none unless the model has two classes, and enough rows have both.
pub fn section(findings: &Findings) -> Option<Section> {
    let scores = findings.evaluation.as_classes()?;
    let label = findings.label(scores.positive?);
    let lifts = &scores.classes[scores.positive?].ranking.as_ref()?.lifts;
    let lines = lifts.iter().filter(|lift| lift.share * scores.rows as f64 >= FEWEST_ROWS).map(|lift| {
        let [precision, recall] = [lift.precision, lift.recall].map(|share| format!("{:.1}%", 100.0 * share));
        let top = if lift.share < 1.0 { format!("top {}", percent(lift.share)) } else { "all".into() };
        // Rounded down, so that as a threshold it still takes in the last row.
        let threshold = format!("{:.3}", (1000.0 * lift.threshold).floor() / 1000.0);
        vec![top, threshold, precision, format!("{:.2}", lift.factor()), recall]
    });
    let heading = ["rows", "least probability", "precision", "lift", "recall"].map(String::from).into();
    let rows: Vec<_> = [heading].into_iter().chain(lines).collect();
    let text = format!(
        "What you would find by acting only on the rows with the highest probability of “{label}”. Precision is the \
        share of those rows that are “{label}”, and lift is how many times that of a random pick. Recall is the share \
        of all “{label}” that they hold."
    );
    let has_top = rows.len() > 2;
    let figure =
        Figure::new("", Drawing::grid("numbers", rows), "Rows of equal probability count as if in random order.");
    let blocks = vec![Block::Text(text), Block::Figures(vec![figure])];
    has_top.then_some(Section { id: "lift", title: "Lift", is_scored: true, blocks })
}
