//! What a verb took to be the target, so that a wrong guess shows.

use std::collections::HashSet;

use silvan::Model;
use silvan::data::Output;
use silvan_io::{quoted, quoted_list};

/// The target's name and its task, on one line.
pub fn as_text(output: &Output) -> String {
    match &output.classes {
        Some(classes) => format!("target: {}, classified into {}", quoted(&output.name), quoted_list(classes.labels())),
        None => format!("target: {}, a number to regress", quoted(&output.name)),
    }
}

/// The names of a model's targets, or their numbers from 1 if names repeat.
pub fn distinct_names(model: &Model) -> Vec<String> {
    let names: Vec<String> = model.outputs().iter().map(|output| output.name.clone()).collect();
    let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
    if are_distinct { names } else { (1..=names.len()).map(|number| number.to_string()).collect() }
}

/// Which of two classes is the positive one, and when it is predicted.
pub fn decision(model: &Model) -> Option<String> {
    let (decision, classes) = (model.decision()?, model.classes()?);
    let rule = decision.threshold.map(|share| format!(", predicted from a probability of {}", super::measure(share)));
    Some(format!("positive class: {}{}", quoted(&classes.labels()[decision.positive]), rule.unwrap_or_default()))
}

/// What a prediction is, where that needs saying: the decision between two classes, or a quantile.
pub fn answer(model: &Model) -> Option<String> {
    decision(model).or(model.quantile().map(|share| format!("prediction: the {share} quantile, and not the mean")))
}

/// The name of the target's main score: in text, and as a JSON key.
pub fn score_names(output: &Output) -> (&'static str, &'static str) {
    if output.classes.is_some() { ("accuracy", "accuracy") } else { ("R²", "r2") }
}
