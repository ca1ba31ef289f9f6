//! What a forest chose when it tuned itself, or why it did not.

use serde_json::{Value, json};
use silvan::Model;
use silvan::model::Judging;

/// `None` for a kind of model that is not tuned by default, and for a booster whose selection tells of it.
pub fn as_text(model: &Model) -> Option<String> {
    let Some(tuning) = model.tuning() else {
        let is_told = model.combiner().as_sum().is_some() && model.selection().is_some();
        let is_usually_tuned = model.algorithm().tunes_by_default() && model.survival().is_none();
        let reason = why_not(model).filter(|_| is_usually_tuned && !is_told)?;
        return Some(format!("not tuned, because {reason}"));
    };
    let size = match tuning.min_split() {
        None => "the options limit the tree size".into(),
        Some(2) => "trees are fully grown".into(),
        Some(rows) => format!("nodes with fewer than {rows} rows are not split"),
    };
    let prior = if model.classes().is_some() { "the class frequencies" } else { "the target's average" };
    let scale = match tuning.factor() {
        1.0 => "predictions are not rescaled".into(),
        factor => format!("predictions are scaled by {factor} around {prior}"),
    };
    Some(format!("tuned: {size}, and {scale}"))
}

pub fn as_json(model: &Model) -> Value {
    let tuning = model.tuning();
    json!({
        "min_split": tuning.and_then(|tuning| tuning.min_split()),
        "factor": tuning.map(|tuning| tuning.factor()),
        "why_not": why_not(model),
    })
}

fn why_not(model: &Model) -> Option<&str> {
    match model.selection().map(|selection| &selection.judged_on) {
        _ if model.survival().is_some() => Some("survival models are never tuned"),
        _ if model.combiner().as_sum().is_none() => model.why_not_tuned(),
        Some(Judging::TooFewRows(why)) => Some(why),
        Some(Judging::Folds(_) | Judging::LatestRows(_)) => None,
        None => (model.settings().get("tune") == Some(&false.into())).then_some("it was fitted without tuning"),
    }
}
