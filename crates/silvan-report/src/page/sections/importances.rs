//! How much each feature matters.

use silvan::evaluate::Measure;
use silvan::explain::RankedBy;

use crate::page::Findings;
use crate::page::blocks::{Block, Drawing, Figure, Section};
use crate::plot::{Axis, Strip, Strips};
use crate::spelling::counted;

const MOST_FEATURES: usize = 15;

pub fn section(findings: &Findings) -> Section {
    let ranking = &findings.ranking;
    let top = &ranking.order[..ranking.order.len().min(MOST_FEATURES)];
    let values: Vec<_> =
        top.iter().map(|&feature| (ranking.shares[feature], ranking.standard_errors[feature])).collect();
    let is_scored = ranking.method != RankedBy::Impurity;
    let (unit, explanation) = match is_scored {
        true if findings.model.survival().is_some() => (
            "rise in misordered pairs when shuffled",
            "How many more pairs of rows the model puts in the wrong order when a feature is shuffled, where 1 is as \
            many as guessing does. Whiskers reach one standard error to each side. Correlated features share their \
            importance.",
        ),
        false if findings.model.survival().is_some() => (
            "fraction of the variance of risk",
            "How much of the variance of the leaves' risks comes from splits on each feature. This favours features \
            with many values, and does not depend on this table's rows.",
        ),
        true if !matches!(findings.model.loss(), Measure::LogLoss | Measure::Rmse) => (
            "rise in squared error when shuffled",
            "How much the squared error of these rows rises when a feature is shuffled, where 1 is that of guessing \
            their mean. Whiskers reach one standard error to each side. Correlated features share their importance.",
        ),
        true => (
            "rise in loss when shuffled",
            "How much worse the model predicts these rows when a feature is shuffled, where 1 is the whole loss of \
            guessing. Whiskers reach one standard error to each side. Correlated features share their importance.",
        ),
        false => (
            "fraction of the impurity decrease",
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
    let rest = ranking.order.len() - top.len();
    let caption = if rest > 0 { format!("Not shown: {}.", counted(rest, "lesser feature")) } else { String::new() };
    let figure = Figure::new("", Drawing::Strips(Strips::new(axis, strips)), caption);
    let blocks = vec![Block::Text(explanation.into()), Block::Figures(vec![figure])];
    Section { id: "importances", title: "Importances", is_scored, blocks }
}
