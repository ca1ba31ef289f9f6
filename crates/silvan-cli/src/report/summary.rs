//! What a model is, and a line on each of its trees.

use serde_json::{Value, json};
use silvan::Model;
use silvan::model::Tree;
use silvan::settings::Named;
use silvan_io::{printable, quoted_list};
use silvan_report::AddsTo;
use silvan_report::describe::{method, outlier_score, targets, vote_name};

use super::{counted, grid, held_out, measure, scores, selection, settings, target, tuning};
use crate::options::Learner;

/// Of trees that differ only in size, the first few tell enough.
const PLAIN_TREES_LISTED: usize = 10;

pub fn as_text(model: &Model) -> String {
    let features = model.schema().features();
    let rows = model.training_rows().map_or("rows of several tables".into(), |rows| counted(rows, "row"));
    let names = quoted_list(features.iter().map(|feature| &feature.name));
    let leaves: usize = model.trees().map(Tree::leaves).sum();
    let depth = model.trees().map(Tree::depth).max().unwrap_or(0);
    let size = format!("leaves: {}; greatest depth: {depth}", indicatif::HumanCount(leaves as u64));
    let targets = targets(model)
        .map(|target| outlier_score(model).unwrap_or(target))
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
    let mut summary = json!({
        "algorithm": Learner::of(model).name(),
        "base": model.base().name(),
        "criterion": model.combiner().as_sum().is_none().then(|| model.criterion().name()),
        "vote": vote_name(model),
        "task": scores::task_name(model),
        "target": model.outputs()[0].name,
        "event": target::event_as_json(model),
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
    });
    if let Some(isolation) = model.combiner().as_isolation() {
        summary["task"] = "outliers".into();
        summary["target"] = Value::Null;
        summary["criterion"] = Value::Null;
        summary["threshold"] = isolation.threshold.into();
    }
    summary
}

fn class_added_to(model: &Model, tree: usize) -> Option<&str> {
    AddsTo::of(model, tree)?.class
}

fn drawn<'m>(model: &'m Model, tree: &Tree) -> Option<Vec<&'m str>> {
    let features = model.schema().features();
    Some(tree.features()?.iter().map(|&index| features[index as usize].name.as_str()).collect())
}
