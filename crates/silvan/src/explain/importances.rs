//! Impurity importances: how much of the fall in impurity each feature brought.

use rayon::prelude::*;

use crate::data::power_of_two_scale;
use crate::memory::ensure_room;
use crate::model::{Model, NodeStats, Profile, Tree, node_values, sum_up};
use crate::run::Job;
use crate::{Result, Run};

/// Trees are worked on this many at a time, which bounds the memory for wide tables.
const TREES_PER_ROUND: usize = 256;

impl Model {
    /// Each feature's share of the fall in impurity, averaged over the trees. The shares add up to one, or are all zero
    /// if no split gained anything. They favour features with many distinct values. In gradient boosting, the impurity is the
    /// variance of what a tree adds to the scores, and a tree counts by how much that is.
    pub fn importances(&self, run: Run) -> Result<Vec<f64>> {
        self.refuse_random_splits("importances")?;
        run.execute(self.trees.len(), |job| mean_shares(self, self.trees.len(), job))
    }
}

/// The importances by at most so many of the first trees, or by all of a sum.
pub(super) fn mean_shares(model: &Model, trees: usize, job: &Job) -> Result<Vec<f64>> {
    if model.combiner().as_sum().is_some() {
        return variances(model, job).map(shares_of_total);
    }
    let largest = model.trees().map(Tree::nodes).max().unwrap_or(0);
    ensure_room(rayon::current_num_threads() + 1, largest * NodeStats::BYTES_PER_NODE + model.schema().width() * 16)?;
    let mut sums = vec![0.0; model.schema().width()];
    for (round, trees) in model.trees[..trees.min(model.trees.len())].chunks(TREES_PER_ROUND).enumerate() {
        let shares = trees.par_iter().map(|tree| job.check().map(|()| shares(tree, &model.profile)));
        let shares: Vec<_> = shares.collect::<Result<_>>()?;
        for (tree, shares) in (round * TREES_PER_ROUND..).zip(shares) {
            shares.into_iter().for_each(|(feature, share)| sums[feature] += model.combiner().weight(tree) * share);
        }
        job.advance(trees.len());
    }
    Ok(shares_of_total(sums))
}

fn shares_of_total(sums: Vec<f64>) -> Vec<f64> {
    let total: f64 = sums.iter().sum();
    sums.into_iter().map(|sum| if total > 0.0 { sum / total } else { 0.0 }).collect()
}

/// For each feature of a sum, the variance between the sides of its splits, in a unit that all trees share. The late
/// trees of a booster mostly fit noise, so they must not count as much as the early ones.
fn variances(model: &Model, job: &Job) -> Result<Vec<f64>> {
    let values =
        model.trees().flat_map(|tree| (0..tree.leaves()).map(|leaf| tree.leaves.answers.get(leaf as u32, 0, 1)));
    let unit = power_of_two_scale(values.fold(0.0, |most, value| value.abs().max(most)));
    let mut sums = vec![0.0; model.schema().width()];
    for tree in model.trees() {
        job.check()?;
        let weights = sum_up(tree, &tree.leaves.weights);
        let means = node_values(tree, 1, &weights);
        for branching in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
            for child in branching.children {
                let distance = (means[child] - means[branching.node]) * unit;
                sums[branching.feature] += weights[child] / weights[0] * distance * distance;
            }
        }
        job.advance(1);
    }
    Ok(sums)
}

/// The features that gained anything in a tree, and their shares.
fn shares(tree: &Tree, profile: &Profile) -> Vec<(usize, f64)> {
    let (stats, mut sums) = (NodeStats::of(tree, profile), vec![0.0; profile.schema.width()]);
    for (split, node) in tree.splits.iter().zip(tree.places()) {
        sums[split.feature()] += stats.importance(node as usize);
    }
    let total: f64 = sums.iter().sum();
    sums.into_iter().enumerate().filter(|(_, sum)| *sum > 0.0).map(|(feature, sum)| (feature, sum / total)).collect()
}
