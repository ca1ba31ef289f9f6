//! How much each feature matters.

use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::plot::{Axis, Strip, Strips};
use crate::spelling::counted;

const MOST_FEATURES: usize = 15;

pub fn section(findings: &Findings) -> Section {
    let diagnosis = &findings.diagnosis;
    let top = &diagnosis.ranking[..diagnosis.ranking.len().min(MOST_FEATURES)];
    // A rise in squared error means little to a reader, unlike its ratio to that of guessing.
    let with_error = |&feature: &usize| match &diagnosis.permutation {
        Some(of) => (of.relative[feature], of.standard_errors[feature] / of.means[feature] * of.relative[feature]),
        None => (diagnosis.importances[feature], f64::NAN),
    };
    let values: Vec<(f64, f64)> = top.iter().map(with_error).collect();
    let (unit, explanation) = match diagnosis.permutation {
        Some(_) => (
            "rise in loss when shuffled",
            "How much worse a tree predicts its out-of-bag rows when a feature is shuffled, where 1 is the whole loss \
            of guessing. Whiskers reach one standard error to each side. Correlated features share their importance.",
        ),
        None => (
            "share of the fall in impurity",
            "How much of the fall in impurity during training came from each feature. This favours features with many \
            values, and does not depend on this table's rows.",
        ),
    };
    let reach = values.iter().flat_map(|&(value, error)| [value, value - error, value + error, 0.0]);
    let axis = Axis::over(unit, reach);
    let strip = |(&feature, &(value, error)): (&usize, &(f64, f64))| Strip {
        name: findings.feature_name(feature),
        remark: format!("{value:.3}"),
        bar: Some([value.min(0.0), value.max(0.0)].map(|end| axis.place(end))),
        whisker: error.is_finite().then(|| [value - error, value + error].map(|end| axis.place(end))),
        ..Strip::default()
    };
    let strips = top.iter().zip(&values).map(strip).collect();
    let rest = diagnosis.ranking.len() - top.len();
    let caption = if rest > 0 { format!("Not shown: {}.", counted(rest, "lesser feature")) } else { String::new() };
    let figure = Figure::new("", Drawing::Strips(Strips::new(axis, strips)), caption);
    let blocks = vec![Block::Text(explanation.into()), Block::Figures(vec![figure])];
    Section { id: "importances", title: "Importances", is_scored: diagnosis.permutation.is_some(), blocks }
}
