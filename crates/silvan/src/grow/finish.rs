//! Turns a draft into a tree: ranks become thresholds, and ranges of rows become answers in float64.

use super::bag::Bag;
use super::draft::{Draft, DraftRule, DraftSplit};
use super::tally::Tallies;
use super::threshold::midway;
use crate::limits::MAX_TARGET;
use crate::model::{Answers, ClassShares, LeafTargets, Leaves, LevelOrder, Recorded, Split, Tree};
use crate::{Base, Criterion};

/// The values beside a cut lie anywhere in memory, and are fetched so far ahead.
const SPLITS_AHEAD: usize = 24;

/// `grouped` says that the rows of each leaf are still grouped by class, as they are unless a split was undone.
pub(super) fn finish(draft: &Draft, bag: &Bag, seed: u64, grouped: bool) -> Tree {
    let links = Tree::link(draft.nodes(), draft.splits.iter().map(|split| split.node));
    let places = Tree::places_of(&links);
    let (leaf_nodes, weights) =
        (&places[draft.splits.len()..], node_weights(draft, bag, &places[draft.splits.len()..]));
    let mut answerer = Answerer::new(draft, bag);
    let answers = match bag.training.is_classification() {
        true => answerer.classes(leaf_nodes, grouped),
        false => answerer.values(leaf_nodes),
    };
    let leaves = Leaves {
        weights: leaf_nodes.iter().map(|&node| weights[node as usize]).collect(),
        rows: leaf_nodes.iter().map(|&node| draft.rows(node).len() as u32).collect(),
        targets: bag.training.plan.keeps_targets.then(|| leaf_targets(draft, bag, leaf_nodes, &answers)),
        answers,
    };
    Tree {
        seed,
        links,
        splits: splits(draft, bag, &weights),
        level_splits: draft.level_splits.clone(),
        leaves,
        orders: used_orders(draft, bag),
        features: None,
        recorded: bag.training.plan.records_nodes().then(|| answerer.record()),
    }
}

fn node_weights(draft: &Draft, bag: &Bag, leaf_nodes: &[u32]) -> Vec<f64> {
    if bag.real_weights().is_none() {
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

fn leaf_targets(draft: &Draft, bag: &Bag, leaf_nodes: &[u32], answers: &Answers) -> LeafTargets {
    let (values, ids) = (bag.training.truths[0].values().unwrap_or_default(), bag.rows.ids());
    let (mut all, mut own) = (LeafTargets::default(), Vec::new());
    for (leaf, &node) in (0..).zip(leaf_nodes) {
        let mut answer = [0.0];
        answers.add(leaf, &mut answer);
        own.clear();
        own.extend(draft.rows(node).map(|place| (values[ids[place] as usize] + 0.0, bag.weight_at(place))));
        all.push(if own.iter().all(|target| target.0 == answer[0]) { &[] } else { &own });
    }
    all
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
        Split::at_threshold(split.feature, threshold, split.missing_left.unwrap_or(is_left_heavier), split.first_child)
    });
    splits.collect()
}

fn used_orders(draft: &Draft, bag: &Bag) -> Vec<(u32, LevelOrder)> {
    if bag.orders.is_empty() {
        return Vec::new();
    }
    let mut is_used = vec![false; bag.orders.len()];
    draft.splits.iter().for_each(|split| is_used[split.feature as usize] = true);
    let orders = (0..).zip(&bag.orders).filter(|(feature, _)| is_used[*feature as usize]);
    orders.filter_map(|(feature, order)| Some((feature, order.as_ref()?.order.clone()))).collect()
}

struct Answerer<'a> {
    draft: &'a Draft,
    bag: &'a Bag<'a>,
    tallies: Tallies<'a>,
    slots: Vec<(u32, f64)>,
    /// Whether a pure leaf simply answers with its target.
    is_plain: bool,
}

impl<'a> Answerer<'a> {
    fn new(draft: &'a Draft, bag: &'a Bag<'a>) -> Self {
        let (training, plan) = (bag.training, bag.training.plan);
        // Shares are the same by any criterion, and Gini takes no logarithms.
        let criterion =
            if training.is_classification() && !plan.records_nodes() { Criterion::Gini } else { plan.criterion };
        let is_plain = training.truths.len() == 1 && plan.monotonic.is_empty();
        Self { draft, bag, tallies: Tallies::new(training, criterion), slots: Vec::new(), is_plain }
    }

    /// Tallies a node, and puts its answer into `slots`.
    fn tally(&mut self, node: u32) {
        let tallies = self.tallies.of(self.bag, self.draft.rows(node));
        tallies.answer(&mut self.slots);
        let ([low, high], value) = (self.draft.bounds(node), tallies.value());
        if value < low || value > high {
            let bounded = value.clamp(low, high);
            self.slots = match self.bag.training.is_classification() {
                true => [(0, 1.0 - bounded), (1, bounded)].into_iter().filter(|share| share.1 > 0.0).collect(),
                false => vec![(0, bounded)],
            };
        }
    }

    fn classes(&mut self, leaf_nodes: &[u32], grouped: bool) -> Answers {
        let (mut shares, labels) =
            (ClassShares::new(self.bag.training.profile.width(), leaf_nodes.len()), self.bag.rows.labels());
        for &node in leaf_nodes {
            let rows = self.draft.rows(node);
            if self.is_plain && grouped && labels[rows.start] == labels[rows.end - 1] {
                shares.push(&[(labels[rows.start] as u32, 1.0)]);
            } else if self.is_plain && grouped {
                self.slots.clear();
                self.slots
                    .extend(self.bag.class_runs(rows).map(|run| (labels[run.start] as u32, self.bag.weight(run))));
                let total: f64 = self.slots.iter().map(|class| class.1).sum();
                self.slots.iter_mut().for_each(|class| class.1 /= total);
                shares.push(&self.slots);
            } else {
                self.tally(node);
                shares.push(&self.slots);
            }
        }
        if self.bag.training.plan.base != Base::Cart {
            for split in self.draft.splits.iter().filter(|split| matches!(split.rule, DraftRule::Levels(_))) {
                self.tally(split.node);
                shares.push(&self.slots);
            }
        }
        Answers::Classes(shares)
    }

    fn values(&mut self, leaf_nodes: &[u32]) -> Answers {
        let (training, ids) = (self.bag.training, self.bag.rows.ids());
        let targets = training.truths[0].values().unwrap_or_default();
        let (mut values, mut impurities) = (Vec::with_capacity(leaf_nodes.len() * training.truths.len()), Vec::new());
        for (leaf, &node) in leaf_nodes.iter().enumerate() {
            let ids = &ids[self.draft.rows(node)];
            let first = targets[ids[0] as usize];
            if self.is_plain && ids[1..].iter().all(|&id| targets[id as usize] == first) {
                values.push(first);
                continue;
            }
            self.tally(node);
            values.extend(self.slots.iter().map(|slot| slot.1.clamp(-MAX_TARGET, MAX_TARGET)));
            if self.tallies.impurity() > 0.0 {
                impurities.resize(leaf, 0.0);
                impurities.push(self.tallies.impurity());
            }
        }
        Answers::Values { values, impurities }
    }

    fn record(&mut self) -> Recorded {
        let (nodes, width) = (self.draft.nodes(), self.bag.training.profile.width());
        let mut recorded = Recorded { impurities: Vec::with_capacity(nodes), values: vec![0.0; nodes * width] };
        for (node, values) in (0..).zip(recorded.values.chunks_exact_mut(width)) {
            self.tally(node);
            recorded.impurities.push(self.tallies.impurity());
            self.slots.iter().for_each(|&(slot, value)| values[slot as usize] = value);
        }
        recorded
    }
}
