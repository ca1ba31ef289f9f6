//! Impurity importances: how much of the fall in impurity each feature brought.

use rayon::prelude::*;

use crate::memory::ensure_room;
use crate::model::{Model, NodeStats, Profile, Tree};
use crate::run::Job;
use crate::{Result, Run};

/// Trees are worked on this many at a time, which bounds the memory for wide tables.
const TREES_PER_ROUND: usize = 256;

impl Model {
    /// Each feature's share of the fall in impurity, averaged over the trees. The shares add up to one, or are all zero
    /// if no split gained anything. They favour features with many distinct values.
    pub fn importances(&self, run: Run) -> Result<Vec<f64>> {
        run.execute(self.trees.len(), |job| mean_shares(self, self.trees.len(), job))
    }
}

/// The importances by at most so many of the first trees.
pub(super) fn mean_shares(model: &Model, trees: usize, job: &Job) -> Result<Vec<f64>> {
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
    let total: f64 = sums.iter().sum();
    Ok(sums.into_iter().map(|sum| if total > 0.0 { sum / total } else { 0.0 }).collect())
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
