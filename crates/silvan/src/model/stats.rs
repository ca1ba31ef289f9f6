//! What every node of a tree holds, worked out from its leaves.

use super::{Answers, ClassShares, Model, Profile, Recorded, Tree};
use crate::Result;
use crate::data::power_of_two_scale;
use crate::memory::{ensure_array, ensure_room};

/// The training rows in each node of a tree, by node number.
#[derive(Clone, Debug, PartialEq)]
pub struct NodeStats {
    /// Their weight; a row that was drawn twice counts twice.
    pub weights: Vec<f64>,
    /// The number of distinct rows.
    pub rows: Vec<u32>,
    /// Their impurity by the model's criterion, averaged over the outputs.
    pub impurities: Vec<f64>,
    /// The fall in impurity at each split, times `unit²`, which keeps it finite for any scale of target.
    falls: Vec<f64>,
    unit: f64,
}

impl NodeStats {
    /// The most memory that working them out takes, with one output.
    pub(crate) const BYTES_PER_NODE: usize = 64;

    /// How far a node's impurity lies above the weighted mean of its children's; zero for a leaf.
    pub fn gain(&self, node: usize) -> f64 {
        self.falls[node] / self.unit / self.unit
    }

    /// A node's gain times its share of the weight, in a unit that is the same throughout the tree.
    pub(crate) fn importance(&self, node: usize) -> f64 {
        self.falls[node] * (self.weights[node] / self.weights[0])
    }

    pub(crate) fn of(tree: &Tree, profile: &Profile) -> Self {
        let nodes = tree.nodes();
        let (weights, rows) = (sum_up(tree, &tree.leaves.weights), sum_up(tree, &tree.leaves.rows));
        let mut stats = Self { weights, rows, impurities: vec![0.0; nodes], falls: vec![0.0; nodes], unit: 1.0 };
        match (&tree.recorded, &tree.leaves.answers) {
            (None, Answers::Values { impurities, .. }) => stats.pool_variances(tree, profile, impurities),
            (None, Answers::Classes(shares)) => stats.pool_classes(tree, profile, shares),
            (Some(recorded), _) => {
                stats.impurities.clone_from(&recorded.impurities);
                (0..nodes).for_each(|node| stats.note_fall(tree, node));
            }
        }
        stats
    }

    fn mean_over_children(&self, tree: &Tree, node: usize, of: impl Fn(usize) -> f64) -> f64 {
        tree.children(node).map(|child| self.weights[child] / self.weights[node] * of(child)).sum()
    }

    fn note_fall(&mut self, tree: &Tree, node: usize) {
        if !tree.children(node).is_empty() {
            let remaining = self.mean_over_children(tree, node, |child| self.impurities[child]);
            self.falls[node] = (self.impurities[node] - remaining).max(0.0);
        }
    }

    /// The fall is the variance between the children, which needs no difference of large numbers.
    fn pool_variances(&mut self, tree: &Tree, profile: &Profile, leaf_impurities: &[f64]) {
        let (width, means) = (profile.leaf_width(), node_values(tree, profile.leaf_width(), &self.weights));
        self.unit = power_of_two_scale(means.iter().fold(0.0, |most, mean| mean.abs().max(most)));
        for node in (0..tree.nodes()).rev() {
            if tree.children(node).is_empty() {
                self.impurities[node] = leaf_impurities.get(tree.leaf_index(node)).copied().unwrap_or(0.0);
                continue;
            }
            let distance = |child: usize| {
                let differences = (0..width).map(|slot| means[child * width + slot] - means[node * width + slot]);
                differences.map(|difference| difference * self.unit).map(|scaled| scaled * scaled).sum::<f64>()
            };
            self.falls[node] = self.mean_over_children(tree, node, distance) / width as f64;
            self.impurities[node] =
                self.gain(node) + self.mean_over_children(tree, node, |child| self.impurities[child]);
        }
    }

    /// Keeps the classes of unfinished siblings on a stack, so that a node pays only for the classes that it holds.
    fn pool_classes(&mut self, tree: &Tree, profile: &Profile, leaves: &ClassShares) {
        let (mut classes, mut starts) = (Vec::<(usize, f64)>::new(), Vec::new());
        let mut pooled = vec![0.0; profile.width()];
        for node in tree.preorder().collect::<Vec<_>>().into_iter().rev() {
            let (children, weight) = (tree.children(node).len(), self.weights[node]);
            if children == 0 {
                starts.push(classes.len());
                let code = leaves.codes[tree.leaf_index(node)];
                leaves.for_each_share(code, |slot, share| classes.push((slot, share * weight)));
            } else {
                starts.truncate(starts.len() + 1 - children);
                merge_repeats(&mut classes, starts[starts.len() - 1], &mut pooled);
            }
            let shares = classes[starts[starts.len() - 1]..].iter().map(|class| class.1 / weight);
            let terms =
                shares.filter(|&share| share > 0.0 && share < 1.0).map(|share| profile.criterion.class_term(share));
            self.impurities[node] = terms.fold(0.0, |sum, term| sum + term) / profile.outputs.len() as f64;
            self.note_fall(tree, node);
        }
    }
}

/// Adds up the weights of equal slots from `start` on. `pooled` is all zeros before and after.
fn merge_repeats(classes: &mut Vec<(usize, f64)>, start: usize, pooled: &mut [f64]) {
    classes[start..].iter().for_each(|&(slot, weight)| pooled[slot] += weight);
    let mut kept = start;
    for index in start..classes.len() {
        let slot = classes[index].0;
        classes[kept] = (slot, std::mem::take(&mut pooled[slot]));
        kept += usize::from(classes[kept].1 > 0.0);
    }
    classes.truncate(kept);
}

/// For each node, the sum over its leaves.
pub(crate) fn sum_up<T: Copy + Default + std::iter::Sum>(tree: &Tree, of_leaves: &[T]) -> Vec<T> {
    let (places, mut sums) = (tree.places(), vec![T::default(); tree.nodes()]);
    let (splits, leaves) = places.split_at(tree.splits.len());
    leaves.iter().zip(of_leaves).for_each(|(&node, &value)| sums[node as usize] = value);
    for &node in splits.iter().rev() {
        sums[node as usize] = sums[tree.children(node as usize)].iter().copied().sum();
    }
    sums
}

pub(crate) fn node_values(tree: &Tree, width: usize, weights: &[f64]) -> Vec<f64> {
    let (answers, mut values) = (&tree.leaves.answers, vec![0.0; tree.nodes() * width]);
    for node in (0..tree.nodes()).rev() {
        let children = tree.children(node);
        if children.is_empty() {
            answers.add(answers.code(tree.leaf_index(node)), &mut values[node * width..][..width]);
        }
        for (child, slot) in children.flat_map(|child| (0..width).map(move |slot| (child, slot))) {
            values[node * width + slot] += weights[child] / weights[node] * values[child * width + slot];
        }
    }
    values
}

impl Model {
    /// The weight, rows, impurity and gain of each node of a tree.
    pub fn node_stats(&self, tree: usize) -> Result<NodeStats> {
        ensure_room(self.tree(tree)?.nodes(), NodeStats::BYTES_PER_NODE * self.outputs().len())?;
        Ok(NodeStats::of(self.tree(tree)?, &self.profile))
    }

    /// What each node of a tree would predict as a leaf: a row for each node, laid out as in [`Predictions`].
    /// In gradient boosting it is one number, which the node would add to its tree's score.
    ///
    /// [`Predictions`]: crate::Predictions
    pub fn node_values(&self, tree: usize) -> Result<Vec<f64>> {
        let tree = self.tree(tree)?;
        ensure_array::<f64>(tree.nodes(), self.profile.leaf_width() + 2)?;
        let mut values = tree.unscaled_node_values(self.profile.leaf_width());
        tree.tuning.iter().for_each(|tuning| tuning.scale_rows(&mut values));
        Ok(values)
    }

    /// The weight of each class among the training rows of each node, laid out like [`Self::node_values`]. Without
    /// weights or a bootstrap these are counts of rows.
    ///
    /// It is `None` where the tree does not keep them: for values, in gradient boosting, and where a monotonic
    /// constraint moved some node's shares.
    pub fn node_class_weights(&self, tree: usize) -> Result<Option<Vec<f64>>> {
        let tree = self.tree(tree)?;
        if !matches!(tree.leaves.answers, Answers::Classes(_)) {
            return Ok(None);
        }
        let width = self.profile.leaf_width();
        ensure_array::<f64>(tree.nodes(), width + 2)?;
        let weights = sum_up(tree, &tree.leaves.weights);
        let mut shares = node_values(tree, width, &weights);
        if tree.recorded.as_ref().is_some_and(|recorded| !fits_shares(recorded, &shares, &self.profile)) {
            return Ok(None);
        }
        for (row, weight) in shares.chunks_exact_mut(width).zip(weights) {
            row.iter_mut().for_each(|share| *share = whole_if_close(*share * weight));
        }
        Ok(Some(shares))
    }
}

/// A count that is worked out from a share is off by rounding.
fn whole_if_close(count: f64) -> f64 {
    if (count - count.round()).abs() < 1e-12 * count { count.round() } else { count }
}

/// Whether the class shares that follow from the leaves give the shares and impurities that were recorded from the rows.
fn fits_shares(recorded: &Recorded, shares: &[f64], profile: &Profile) -> bool {
    const ROUNDING: f64 = 1e-9;
    let is_close = |(own, recorded): (f64, &f64)| (own - recorded).abs() < ROUNDING;
    let impurity = |row: &[f64]| {
        let terms = row.iter().filter(|&&share| share > 0.0).map(|&share| profile.criterion.class_term(share));
        terms.sum::<f64>() / profile.outputs.len() as f64
    };
    shares.iter().copied().zip(&recorded.values).all(is_close)
        && shares.chunks_exact(profile.leaf_width()).map(impurity).zip(&recorded.impurities).all(is_close)
}

impl Tree {
    /// A row of slots for each node, before any tuning.
    pub(super) fn unscaled_node_values(&self, width: usize) -> Vec<f64> {
        match &self.recorded {
            Some(recorded) => recorded.values.clone(),
            None => node_values(self, width, &sum_up(self, &self.leaves.weights)),
        }
    }
}
