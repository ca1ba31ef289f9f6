//! Works out in float64 what the nodes of a draft predict: their *answers*.

use super::bag::Bag;
use super::draft::{Draft, DraftRule};
use super::tallies::Tallies;
use crate::limits::MAX_TARGET;
use crate::model::{Answers, ClassShares, LeafTargets, Recorded};
use crate::{Base, Criterion};

pub(super) struct Answerer<'a> {
    draft: &'a Draft,
    bag: &'a Bag<'a>,
    tallies: Tallies<'a>,
    /// The last answer: the slots of a prediction that it fills, and their values.
    slots: Vec<(u32, f64)>,
    /// Whether there is one output and no bound, so that a pure leaf simply answers with its target.
    has_plain_leaves: bool,
}

impl<'a> Answerer<'a> {
    pub fn new(draft: &'a Draft, bag: &'a Bag<'a>) -> Self {
        let training = bag.training;
        let plan = bag.training.plan;
        // Shares are the same by any criterion, and Gini takes no logarithms.
        let criterion =
            if training.is_classification() && !plan.records_nodes() { Criterion::Gini } else { plan.criterion };
        let has_plain_leaves = training.truths.len() == 1 && plan.monotonic.is_empty();
        Self { draft, bag, tallies: Tallies::new(training, criterion), slots: Vec::new(), has_plain_leaves }
    }

    /// Tallies a node, and puts its answer into `slots`, clamped to the node's monotonic bounds.
    fn tally(&mut self, node: u32) {
        let tallies = self.tallies.of(self.bag, self.draft.rows(node));
        tallies.answer(&mut self.slots);
        let [low, high] = self.draft.bounds(node);
        let value = tallies.value();
        if value < low || value > high {
            let bounded = value.clamp(low, high);
            self.slots = match self.bag.training.is_classification() {
                true => [(0, 1.0 - bounded), (1, bounded)].into_iter().filter(|share| share.1 > 0.0).collect(),
                false => vec![(0, bounded)],
            };
        }
    }

    /// The class shares of these leaves. `grouped` says that each leaf's rows are still grouped by class.
    pub fn classes(&mut self, leaf_nodes: &[u32], grouped: bool) -> Answers {
        let mut shares = ClassShares::new(self.bag.training.profile.width(), leaf_nodes.len());
        let labels = self.bag.rows.labels();
        for &node in leaf_nodes {
            let rows = self.draft.rows(node);
            if self.has_plain_leaves && grouped && labels[rows.start] == labels[rows.end - 1] {
                shares.push(&[(labels[rows.start] as u32, 1.0)]);
            } else if self.has_plain_leaves && grouped {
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
        // In ID3 and C4.5, a level that a split never saw gets the answer of that split's node.
        if self.bag.training.plan.base != Base::Cart {
            for split in self.draft.splits.iter().filter(|split| matches!(split.rule, DraftRule::Levels(_))) {
                self.tally(split.node);
                shares.push(&self.slots);
            }
        }
        Answers::Classes(shares)
    }

    /// The values of these leaves, and their impurities.
    pub fn values(&mut self, leaf_nodes: &[u32]) -> Answers {
        let training = self.bag.training;
        let ids = self.bag.rows.ids();
        let targets = training.truths[0].values().unwrap_or_default();
        let mut values = Vec::with_capacity(leaf_nodes.len() * training.truths.len());
        let mut impurities = Vec::new();
        for (leaf, &node) in leaf_nodes.iter().enumerate() {
            let ids = &ids[self.draft.rows(node)];
            let first = targets[ids[0] as usize];
            if self.has_plain_leaves && ids[1..].iter().all(|&id| targets[id as usize] == first) {
                // A model file has no −0.
                values.push(first + 0.0);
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

    /// The value and impurity of every node, for trees in which they do not follow from the leaves.
    pub fn record(&mut self) -> Recorded {
        let nodes = self.draft.nodes();
        let width = self.bag.training.profile.width();
        let mut recorded = Recorded { impurities: Vec::with_capacity(nodes), values: vec![0.0; nodes * width] };
        for (node, values) in (0..).zip(recorded.values.chunks_exact_mut(width)) {
            self.tally(node);
            recorded.impurities.push(self.tallies.impurity());
            self.slots.iter().for_each(|&(slot, value)| values[slot as usize] = value);
        }
        recorded
    }
}

/// The targets in each leaf, for quantiles.
pub(super) fn leaf_targets(draft: &Draft, bag: &Bag, leaf_nodes: &[u32], answers: &Answers) -> LeafTargets {
    let values = bag.training.truths[0].values().unwrap_or_default();
    let ids = bag.rows.ids();
    let mut all = LeafTargets::default();
    let mut own = Vec::new();
    for (leaf, &node) in (0..).zip(leaf_nodes) {
        let mut answer = [0.0];
        answers.add(leaf, &mut answer);
        own.clear();
        // Adding zero turns −0 into 0.
        own.extend(draft.rows(node).map(|place| (values[ids[place] as usize] + 0.0, bag.weight_at(place))));
        all.push(if own.iter().all(|target| target.0 == answer[0]) { &[] } else { &own });
    }
    all
}
