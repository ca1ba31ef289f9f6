//! How well the probabilities rank rows, and how well they are calibrated.

use silvan::evaluate::ClassScores;

use crate::page::Findings;
use crate::page::blocks::{Drawing, Figure};
use crate::plot::{Axis, Chart};

const DIAGONAL: [[f64; 2]; 2] = [[0.0; 2], [1.0; 2]];

/// There is none unless the rows have several classes.
pub fn roc(findings: &Findings, scores: &ClassScores) -> Option<Figure> {
    let axes = (Axis::of_shares("share of other rows flagged by mistake"), Axis::of_shares("recall"));
    let mut chart = Chart::new(axes.0, axes.1).guide(DIAGONAL);
    let mut names = Vec::new();
    for class in findings.plotted_classes() {
        let Some(ranking) = &scores.classes[class].ranking else { continue };
        chart.line(names.len(), ranking.roc.iter().copied());
        names.push(format!("“{}”, AUC {:.3}", findings.label(class), ranking.auc));
    }
    let subject = match &names[..] {
        [] => return None,
        [only] => format!("Finding {only}"),
        all if all.len() < scores.classes.len() => "Finding each of the most common classes".into(),
        _ => "Finding each class".into(),
    };
    let caption =
        format!("{subject}, at every threshold. The dashed line is guessing; the top left corner is perfect.");
    Some(Figure::new("ROC curve", Drawing::Chart(chart), caption).with_series(names))
}

/// There is none unless the model has two classes, and the rows have both.
pub fn calibration(findings: &Findings, scores: &ClassScores) -> Option<Figure> {
    let bins = &scores.classes[scores.positive?].ranking.as_ref()?.calibration;
    let label = findings.label(scores.positive?);
    let axes = (Axis::of_shares("predicted probability"), Axis::of_shares("observed share"));
    let mut chart = Chart::new(axes.0, axes.1).guide(DIAGONAL);
    let most = bins.iter().map(|bin| bin.rows).max()?;
    chart.line(0, bins.iter().map(|bin| [bin.predicted, bin.observed]));
    for bin in bins {
        chart.dot(0, [bin.predicted, bin.observed], 2.5 + 6.0 * (bin.rows as f64 / most as f64).sqrt());
    }
    let caption = format!(
        "On the dashed line, a probability of “{label}” comes true as often as it says. \
        Small dots hold few rows, and stray by chance."
    );
    Some(Figure::new("Calibration", Drawing::Chart(chart), caption))
}
