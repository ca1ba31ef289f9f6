//! What a tuned booster or `auto` tried, and what it kept.

use serde_json::{Value, json};
use silvan::Model;
use silvan::model::{Candidate, Judging};
use silvan::settings::Named;
use silvan_io::printable;
use silvan_report::{describe_selection, rank_candidates};

use super::{grid, scores};

/// A line on the choice, and below it the ranking.
pub fn as_text(model: &Model) -> Option<String> {
    let choice = printable(&describe_selection(model)?);
    Some(rank_candidates(model).map_or(choice.clone(), |ranking| format!("{choice}\n{}", grid(ranking))))
}

pub fn as_json(model: &Model) -> Option<Value> {
    let selection = model.selection()?;
    let candidate = |candidate: &Candidate| {
        json!({
            "name": candidate.name,
            "algorithm": candidate.algorithm.name(),
            "trees": candidate.trees,
            "loss": candidate.loss,
            "share": candidate.share,
        })
    };
    let mut result = json!({
        "folds": null,
        "latest_rows": null,
        "why_fixed": null,
        "sample_rows": selection.sample_rows,
        "metric": model.loss().key(),
        "candidates": selection.candidates.iter().map(candidate).collect::<Value>(),
        "scores": scores::keyed(&selection.scores, |score| score.model),
    });
    match &selection.judged_on {
        Judging::Folds(folds) => result["folds"] = json!(folds),
        Judging::LatestRows(rows) => result["latest_rows"] = json!(rows),
        Judging::TooFewRows(why) => result["why_fixed"] = json!(why),
    }
    Some(result)
}
