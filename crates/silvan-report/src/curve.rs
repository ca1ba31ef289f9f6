//! The plot of score against the number of trees, or of loss against rounds.

use silvan::learn::Curve;

use crate::draw::{Picture, Point};
use crate::plot::{Axis, Chart, extent};

/// R² has no lower end, and one very bad score would flatten the rest.
const LOWEST_SCORE: f64 = -1.0;
/// Keeps a flat curve off the frame, and its ticks to a few digits. For a loss, it is a share of the highest.
const SCORE_MARGIN: f64 = 0.005;
const MOST_TICKS: f64 = 12.0;

/// Plots the held-out and out-of-bag scores, and marks the count beyond which more trees stop helping.
pub fn plot_curve(curve: &Curve) -> Picture {
    let left_out = if curve.has_folds() { "out of fold" } else { "out of bag" };
    let lines = [("held out", points(curve.held_out())), (left_out, points(curve.out_of_bag()))];
    let scores = lines.iter().flat_map(|(_, points)| points).map(|&[_, score]| score);
    let [low, high] = extent(scores).unwrap_or([0.0, 1.0]);
    let capitalised = |words: &str| words[..1].to_uppercase() + &words[1..];
    let measure = capitalised(curve.measure().name());
    let steps = format!("{}s", curve.step());
    let margin = SCORE_MARGIN * if curve.measure().is_loss() && high > 0.0 { high } else { 1.0 };
    let x = Axis::over(capitalised(&steps), [0.0, curve.held_out().len() as f64]).with_ticks(MOST_TICKS).whole();
    let y = Axis::over(&measure, [low - margin, high + margin]).with_ticks(MOST_TICKS);

    let mut chart = Chart::new(x, y.clone());
    let mut legend = Vec::new();
    for (series, (name, points)) in lines.into_iter().enumerate() {
        let Some(&last) = points.last() else { continue };
        chart.line(series, points);
        chart.dot(series, last, 4.0);
        legend.push((Chart::stroke_of(series), name.to_owned()));
    }
    if let Some(enough) = curve.enough_trees() {
        chart = chart.guide(y.ends().map(|end| [enough as f64, end]));
        legend.push((Chart::GUIDE, format!("enough {steps}: {enough}")));
    }
    chart.to_picture(&format!("{measure} against the number of {steps}"), &legend)
}

/// Each count of trees that has a score, with that score.
pub(crate) fn points(scores: &[f64]) -> Vec<Point> {
    let known = (1..).zip(scores).filter(|(_, score)| score.is_finite());
    known.map(|(trees, score)| [f64::from(trees), score.max(LOWEST_SCORE)]).collect()
}
