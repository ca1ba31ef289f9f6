//! Turns a draft into a tree: ranks become thresholds, and ranges of rows become answers in float64.

use super::answers::{Answerer, leaf_targets};
use super::bag::Bag;
use super::draft::{Draft, DraftRule, DraftSplit};
use super::events::{leaf_events, risks};
use crate::model::{Leaves, LevelOrder, Split, Tree};
use crate::prepare::threshold::midway;

/// The values beside a cut lie anywhere in memory, so they are prefetched this many splits ahead.
const SPLITS_AHEAD: usize = 24;

/// `grouped` says that the rows of each leaf are still grouped by class, as they are unless a split was undone.
pub(super) fn to_tree(draft: &Draft, bag: &Bag, seed: u64, grouped: bool) -> Tree {
    let links = Tree::link(draft.nodes(), draft.splits.iter().map(|split| split.node));
    let places = Tree::places_of(&links);
    let leaf_nodes = &places[draft.splits.len()..];
    let weights = node_weights(draft, bag, leaf_nodes);
    let mut answerer = Answerer::new(draft, bag);
    let survival = bag.training.profile.survival.as_deref();
    let events = survival.map(|_| leaf_events(draft, bag, leaf_nodes));
    let answers = match events.as_ref().zip(survival) {
        Some((events, survival)) => risks(events, survival),
        None if bag.training.is_classification() => answerer.classes(leaf_nodes, grouped),
        None => answerer.values(leaf_nodes),
    };
    let leaves = Leaves {
        weights: leaf_nodes.iter().map(|&node| weights[node as usize]).collect(),
        rows: leaf_nodes.iter().map(|&node| draft.rows(node).len() as u32).collect(),
        targets: bag.training.plan.keeps_targets.then(|| leaf_targets(draft, bag, leaf_nodes, &answers)),
        answers,
        events,
    };
    Tree {
        seed,
        links,
        splits: splits(draft, bag, &weights),
        level_splits: draft.level_splits.clone(),
        leaves,
        orders: used_orders(draft, bag),
        features: None,
        tuning: None,
        recorded: bag.training.plan.records_nodes().then(|| answerer.record()),
    }
}

fn node_weights(draft: &Draft, bag: &Bag, leaf_nodes: &[u32]) -> Vec<f64> {
    if bag.real_weights().is_none() {
        // Counts are whole, so a node's weight is exactly the difference of two running sums.
        let mut sums = vec![0; bag.rows.len() + 1];
        sums[1..].iter_mut().zip(bag.rows.counts()).fold(0, |before, (sum, count)| {
            *sum = before + count;
            *sum
        });
        let nodes = (0..draft.nodes() as u32).map(|node| draft.rows(node));
        return nodes.map(|rows| f64::from(sums[rows.end] - sums[rows.start])).collect();
    }
    // Differences of running sums would lose the light nodes.
    let mut weights = vec![0.0; draft.nodes()];
    leaf_nodes.iter().for_each(|&node| weights[node as usize] = bag.weight(draft.rows(node)));
    for split in draft.splits.iter().rev() {
        weights[split.node as usize] = draft.children(split).map(|child| weights[child as usize]).sum();
    }
    weights
}

fn splits(draft: &Draft, bag: &Bag, weights: &[f64]) -> Vec<Split> {
    let splits = draft.splits.iter().enumerate().map(|(index, split)| {
        if let Some(&DraftSplit { feature, rule: DraftRule::Between(sides), .. }) =
            draft.splits.get(index + SPLITS_AHEAD)
            && let Some(values) = bag.strided_values(feature as usize)
        {
            sides.into_iter().for_each(|side| values.prefetch(side as usize));
        }
        let threshold = match split.rule {
            DraftRule::Levels(index) => return Split::by_level(split.feature, index as usize, split.first_child),
            DraftRule::At(threshold) => threshold,
            DraftRule::Between([below, above]) => {
                let values = bag.strided_values(split.feature as usize).expect("only numbers are cut between values");
                midway(values.at(below as usize), values.at(above as usize))
            }
        };
        let is_left_heavier = weights[split.first_child as usize] > weights[split.first_child as usize + 1];
        let missing_left = split.missing_left.unwrap_or(is_left_heavier);
        let plain = Split::at_threshold(split.feature, threshold, missing_left, split.first_child);
        let part = bag.training.as_part(split.feature as usize);
        part.map_or(plain, |(date, part)| plain.reading(date as u32, Some(part)))
    });
    splits.collect()
}

/// The orders of levels that some split refers to.
fn used_orders(draft: &Draft, bag: &Bag) -> Vec<(u32, LevelOrder)> {
    if bag.orders.is_empty() {
        return Vec::new();
    }
    let mut is_used = vec![false; bag.orders.len()];
    draft.splits.iter().for_each(|split| is_used[split.feature as usize] = true);
    let orders = (0..).zip(&bag.orders).filter(|(feature, _)| is_used[*feature as usize]);
    orders.filter_map(|(feature, order)| Some((feature, order.as_ref()?.order.clone()))).collect()
}
