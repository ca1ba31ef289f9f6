//! What a model is, and a line on each of its trees.

use serde_json::{Value, json};
use silvan::model::{Combiner, Tree};
use silvan::settings::Named;
use silvan::{Algorithm, Base, Model};
use silvan_io::{printable, quoted_list};
use silvan_report::AddsTo;

use super::{counted, grid, held_out, measure, scores, selection, settings, target, tuning};
use crate::options::Learner;

/// Of trees that differ only in size, the first few tell enough.
const PLAIN_TREES_LISTED: usize = 10;

/// The algorithm, its trees, and how they split and vote, or what loss they lower.
pub fn method(model: &Model) -> String {
    if model.combiner().as_sum().is_some() {
        return format!("boosting of {}, lowering the {}", size(model), model.loss().name());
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

pub fn as_text(model: &Model) -> String {
    let features = model.schema().features();
    let rows = model.training_rows().map_or("rows of several tables".into(), |rows| counted(rows, "row"));
    let names = quoted_list(features.iter().map(|feature| &feature.name));
    let leaves: usize = model.trees().map(Tree::leaves).sum();
    let depth = model.trees().map(Tree::depth).max().unwrap_or(0);
    let size = format!("leaves: {}; greatest depth: {depth}", indicatif::HumanCount(leaves as u64));
    let targets = model
        .outputs()
        .iter()
        .map(target::as_text)
        .chain(target::answer(model).filter(|_| threshold(model).or(model.quantile()).is_some()));
    let data = format!("{rows}, {}: {names}", counted(features.len(), "feature"));
    [method(model)]
        .into_iter()
        .chain(tuning::as_text(model))
        .chain(targets)
        .chain([data, size])
        .collect::<Vec<_>>()
        .join("\n")
}

fn threshold(model: &Model) -> Option<f64> {
    model.decision()?.threshold
}

/// Each tree's size, with AdaBoost's weight and error, the class that it adds to if there is a tree for each, and its
/// features if it drew them once.
pub fn trees_as_text(model: &Model) -> String {
    let has_draws = model.trees().any(|tree| tree.features().is_some());
    let listed = if has_draws || model.boosting().is_some() { usize::MAX } else { PLAIN_TREES_LISTED };
    let boosted = model.boosting().into_iter().flat_map(|_| ["weight", "error"]);
    let has_tree_per_class = model.combiner().as_sum().is_some_and(|sum| sum.base.len() > 1);
    let class = has_tree_per_class.then_some("class");
    let heading = ["tree", "leaves", "depth"].into_iter().chain(boosted).chain(class).map(String::from).collect();
    let cells = model.trees().enumerate().take(listed).map(|(index, tree)| {
        let member = model.boosting().into_iter().flat_map(|members| [members[index].weight, members[index].error]);
        [index, tree.leaves(), tree.depth()]
            .map(|count| count.to_string())
            .into_iter()
            .chain(member.map(measure))
            .chain(class_added_to(model, index).filter(|_| has_tree_per_class).map(String::from))
            .collect()
    });
    // The features stand beside the grid, which would cut a long list short.
    let draws = model.trees().map(|tree| drawn(model, tree).map(|names| printable(&names.join(", "))));
    let draws = [has_draws.then(|| "features".into())].into_iter().chain(draws);
    let table = grid([heading].into_iter().chain(cells));
    let lines =
        table.lines().zip(draws).map(|(line, draws)| draws.map_or(line.into(), |names| format!("{line}  {names}")));
    let rest = (model.trees().len() > listed).then(|| format!("and {} more", model.trees().len() - listed));
    lines.chain(rest).collect::<Vec<_>>().join("\n")
}

pub fn as_json(model: &Model) -> Value {
    let members = model.trees().enumerate().map(|(index, tree)| {
        let member = model.boosting().map(|members| members[index]);
        json!({
            "leaves": tree.leaves(),
            "depth": tree.depth(),
            "class": class_added_to(model, index),
            "features": drawn(model, tree),
            "weight": member.map(|member| member.weight),
            "error": member.map(|member| member.error),
        })
    });
    json!({
        "algorithm": Learner::of(model).name(),
        "base": model.base().name(),
        "criterion": model.combiner().as_sum().is_none().then(|| model.criterion().name()),
        "vote": vote_name(model),
        "task": scores::task_name(model.classes().is_some()),
        "target": model.outputs()[0].name,
        "classes": model.classes().map(|classes| classes.labels()),
        "threshold": threshold(model),
        "rows": model.training_rows(),
        "features": model.schema().features().iter().map(|feature| feature.name.as_str()).collect::<Value>(),
        "trees": model.trees().len(),
        "rounds": model.rounds(),
        "folds": model.folds(),
        "tuning": tuning::as_json(model),
        "selection": selection::as_json(model),
        "held_out": model.held_out().map(held_out::as_json),
        "settings": settings::as_json(model),
        "members": members.collect::<Value>(),
    })
}

fn vote_name(model: &Model) -> Option<&'static str> {
    match model.combiner() {
        Combiner::Mean(vote) => {
            (model.classes().is_some() && model.algorithm() != Algorithm::Tree).then(|| vote.name())
        }
        Combiner::WeightedVote(_) | Combiner::WeightedMedian(_) | Combiner::Sum(_) => None,
    }
}

fn class_added_to(model: &Model, tree: usize) -> Option<&str> {
    AddsTo::of(model, tree)?.class
}

fn drawn<'m>(model: &'m Model, tree: &Tree) -> Option<Vec<&'m str>> {
    let features = model.schema().features();
    Some(tree.features()?.iter().map(|&index| features[index as usize].name.as_str()).collect())
}
