//! What a model is and what it predicts, a line at a time.

use silvan::data::{EventLabel, Output};
use silvan::model::{Combiner, Survival};
use silvan::settings::Named;
use silvan::{Algorithm, Base, Model};
use silvan_io::{quoted, quoted_list};

pub use super::drift::{portion, sentence as drift};
use crate::spelling::{counted, measure};

/// The algorithm, its trees, and how they split and vote, or what loss they lower.
pub fn method(model: &Model) -> String {
    if model.combiner().as_sum().is_some() {
        return format!("boosting of {}, lowering the {}", size(model), model.loss().name());
    }
    if let Some(isolation) = model.combiner().as_isolation() {
        return format!("isolation forest of {}, each on {}", size(model), counted(isolation.samples, "row"));
    }
    let base = model.base().name();
    let mut method = match model.algorithm() {
        Algorithm::Tree => format!("one {base} tree"),
        algorithm => format!("{} of {}", algorithm.name(), counted(model.trees().len(), &format!("{base} tree"))),
    };
    method += ", split by ";
    method += match model.base() {
        Base::Id3 => "information gain",
        Base::C45 => "gain ratio",
        _ => model.criterion().name(),
    };
    method.extend(vote_name(model).map(|vote| format!(", with a {vote} vote")));
    method
}

/// The number of trees, and of a booster's rounds where each has several.
pub fn size(model: &Model) -> String {
    let trees = counted(model.trees().len(), "tree");
    if model.trees_per_round() == 1 { trees } else { format!("{trees} in {}", counted(model.rounds(), "round")) }
}

/// How the trees of a forest of classes vote.
pub fn vote_name(model: &Model) -> Option<&'static str> {
    match model.combiner() {
        Combiner::Mean(vote) => {
            (model.classes().is_some() && model.algorithm() != Algorithm::Tree).then(|| vote.name())
        }
        Combiner::WeightedVote(_) | Combiner::WeightedMedian(_) | Combiner::Sum(_) | Combiner::Isolation(_) => None,
    }
}

/// The target's name and its task, on one line. Only a survival target has an `event`.
pub fn target(output: &Output, event: Option<&EventLabel>) -> String {
    let task = match (&output.classes, event) {
        (Some(classes), _) => format!("classified into {}", quoted_list(classes.labels())),
        (None, Some(event)) => format!("the time until {}", super::survival::event(event)),
        (None, None) => "a number to regress".into(),
    };
    format!("target: {}, {task}", quoted(&output.name))
}

/// Such a line for each of a model's targets.
pub fn targets(model: &Model) -> impl Iterator<Item = String> {
    model.outputs().iter().map(|output| target(output, model.survival().map(Survival::event_label)))
}

/// What the number that a model gives a row is called.
pub fn predicted(model: &Model) -> &'static str {
    if model.survival().is_some() { "risk" } else { "prediction" }
}

/// What an isolation forest gives in place of a target.
pub fn outlier_score(model: &Model) -> Option<String> {
    let threshold = model.combiner().as_isolation()?.threshold;
    let rule = threshold.map(|score| format!("; above {}, a row is an outlier", measure(score)));
    Some(format!("score: from 0 to 1, and higher is stranger{}", rule.unwrap_or_default()))
}

/// Which of two classes is the positive one, and when it is predicted.
fn decision(model: &Model) -> Option<String> {
    let (decision, classes) = (model.decision()?, model.classes()?);
    let rule = decision.threshold.map(|share| format!(", predicted from a probability of {}", measure(share)));
    Some(format!("positive class: {}{}", quoted(&classes.labels()[decision.positive]), rule.unwrap_or_default()))
}

/// What a prediction is, where that needs saying: the decision between two classes, or a quantile.
pub fn answer(model: &Model) -> Option<String> {
    decision(model).or(model.quantile().map(|share| format!("prediction: the {share} quantile, and not the mean")))
}
