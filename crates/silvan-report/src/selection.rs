//! What a tuned booster or `auto` tried, in words and as a grid.

use indicatif::HumanCount;
use silvan::Model;
use silvan::model::{Candidate, Judging};
use silvan::settings::Value;

use crate::spelling::{counted, measure, percent};

/// A line on how the model was chosen and what was kept, or on why nothing was chosen.
pub fn describe_selection(model: &Model) -> Option<String> {
    let selection = model.selection()?;
    let is_auto = model.settings().get("auto") == Some(&Value::Flag(true));
    let verb = if is_auto { "chosen" } else { "tuned" };
    let judges = match &selection.judged_on {
        Judging::Folds(folds) => format!("by cross-validation in {folds} folds"),
        Judging::LatestRows(rows) => format!("on the latest {}, and then fitted on all", counted(*rows, "row")),
        Judging::TooFewRows(why) => {
            let verb = if is_auto { "compared with others" } else { verb };
            return Some(format!("not {verb}: the settings are fixed, because {why}"));
        }
    };
    let sample = selection.sample_rows.map(|rows| format!(", ranking on a sample of {}", counted(rows, "row")));
    let kept: Vec<_> = selection.candidates.iter().filter(|candidate| candidate.share > 0.0).collect();
    let outcome = match kept[..] {
        [only] => only.name.clone(),
        _ => format!("a blend of {}", counted(kept.len(), "booster")),
    };
    Some(format!("{verb} {judges}{}: {outcome}", sample.unwrap_or_default()))
}

/// A heading row, and then each candidate with its trees, its loss and its share of the model, the best first. There
/// is none unless several were tried.
pub fn rank_candidates(model: &Model) -> Option<Vec<Vec<String>>> {
    let candidates = Some(&model.selection()?.candidates).filter(|candidates| candidates.len() > 1)?;
    let heading = ["candidates, best first", "trees", model.loss().name(), "kept"].map(String::from).into();
    let line = |candidate: &Candidate| {
        let share = if candidate.share > 0.0 { percent(candidate.share) } else { String::new() };
        vec![candidate.name.clone(), HumanCount(candidate.trees as u64).to_string(), measure(candidate.loss), share]
    };
    Some([heading].into_iter().chain(candidates.iter().map(line)).collect())
}
