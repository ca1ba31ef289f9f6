//! The errors of a regression.

use crate::page::Findings;
use crate::page::blocks::{Drawing, Figure};
use crate::plot::{Axis, Chart, extent};
use crate::spelling::measure;

const MOST_DOTS: usize = 1000;
/// With no more dots than this, each is drawn to be seen alone.
const FEW_DOTS: usize = 100;
const MOST_BARS: usize = 41;
const RESIDUAL: &str = "residual: true − predicted";

pub fn figures(findings: &Findings) -> [Figure; 3] {
    let truths = findings.data().targets()[0].as_values().unwrap_or_default();
    let (rows, sample) = findings.sample(MOST_DOTS);
    let predicted = findings.predictions.values();
    let pairs: Vec<_> =
        rows.iter().filter(|&&row| findings.is_scored(row)).map(|&row| [predicted[row], truths[row]]).collect();
    let residuals = findings.scored_rows().map(|row| truths[row] - predicted[row]).collect();
    [histogram(residuals), against_truth(&pairs, &sample), against_prediction(&pairs, &sample)]
}

fn against_truth(pairs: &[[f64; 2]], sample: &str) -> Figure {
    let axis = Axis::over("predicted", pairs.iter().flatten().copied());
    let chart = Chart::new(axis.clone(), axis.titled("true")).guide(axis.ends().map(|end| [end; 2]));
    let caption = format!("From {sample}. On the dashed line, the prediction is exact.");
    Figure::new("True against predicted", scatter(chart, pairs), caption)
}

fn against_prediction(pairs: &[[f64; 2]], sample: &str) -> Figure {
    let points: Vec<_> = pairs.iter().map(|&[predicted, truth]| [predicted, truth - predicted]).collect();
    let x = Axis::over("predicted", points.iter().map(|point| point[0]));
    let zero = x.ends().map(|end| [end, 0.0]);
    let y = Axis::over(RESIDUAL, points.iter().map(|point| point[1]).chain([0.0]));
    let caption = format!("From {sample}. Above the dashed line, the model predicts too little.");
    Figure::new("Residuals", scatter(Chart::new(x, y).guide(zero), &points), caption)
}

fn scatter(chart: Chart, points: &[[f64; 2]]) -> Drawing {
    let (opacity, radius) = if points.len() <= FEW_DOTS { (1.0, 3.0) } else { (0.3, 2.0) };
    let mut chart = chart.with_dot_opacity(opacity);
    points.iter().for_each(|&point| chart.dot(0, point, radius));
    Drawing::Chart(chart)
}

fn histogram(mut residuals: Vec<f64>) -> Figure {
    residuals.sort_unstable_by(f64::total_cmp);
    let quantile = |share: f64| residuals.get((share * residuals.len() as f64) as usize).copied().unwrap_or(0.0);
    // A few wild errors would squeeze all others into one bar.
    let [low, high] =
        extent([quantile(0.005), 0.0, quantile(0.995)]).filter(|[low, high]| low < high).unwrap_or([-1.0, 1.0]);
    let mut counts = vec![0.0; (residuals.len().isqrt() | 1).clamp(5, MOST_BARS)];
    let width = (high - low) / counts.len() as f64;
    let last = counts.len() - 1;
    residuals.iter().for_each(|residual| counts[(((residual - low) / width) as usize).min(last)] += 1.0);

    let y = Axis::over("rows", counts.iter().copied().chain([0.0])).whole();
    let mut chart = Chart::new(Axis::over(RESIDUAL, [low, high]), y.clone()).guide(y.ends().map(|end| [0.0, end]));
    for (bar, &count) in counts.iter().enumerate() {
        chart.bar([bar, bar + 1].map(|edge| low + edge as f64 * width), count);
    }
    let [from, to] = [0.05, 0.95].map(|share| measure(quantile(share)));
    let caption = format!("Nine in ten residuals lie between {from} and {to}. The end bars also hold all beyond them.");
    Figure::new("Spread of the residuals", Drawing::Chart(chart), caption)
}
