//! The distribution of a regression's target for each row: the training targets in the leaves that it reaches.

use super::{Skips, is_skipped};
use crate::data::Table;
use crate::model::Model;
use crate::{Error, Result, Run};

#[derive(Default)]
pub(crate) struct Distribution {
    /// Targets, rising, and their weights. Each tree's add up to one.
    pub targets: Vec<(f64, f64)>,
    /// The number of trees, which out of bag may be zero.
    pub trees: f64,
    /// The model's prediction.
    pub mean: f64,
}

impl Model {
    /// Whether the trees keep the targets of their leaves, which quantiles and intervals need.
    pub fn has_quantiles(&self) -> bool {
        self.trees().all(|tree| tree.leaves.targets.is_some())
    }

    /// Has `describe` write `width` numbers for each row of an aligned table.
    pub(crate) fn describe_distributions(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        width: usize,
        run: Run,
        describe: impl Fn(usize, &Distribution, &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let leaves = self.trees().zip(&self.layout.trees);
        let leaves = leaves.map(|(tree, serving)| Some((serving.answer_rows(tree), tree.leaves.targets.as_ref()?)));
        let Some(leaves) = leaves.collect::<Option<Vec<_>>>() else {
            return Err(Error::Incompatible("the model was fitted without quantiles".into()));
        };
        self.map_codes(table, skips, width, run, |first, codes, results| {
            let mut found = Distribution::default();
            for ((row, codes), result) in
                (first..).zip(codes.chunks_exact(leaves.len())).zip(results.chunks_exact_mut(width))
            {
                found.targets.clear();
                (found.trees, found.mean) = (0.0, 0.0);
                for (tree, (&leaf, (values, targets))) in codes.iter().zip(&leaves).enumerate() {
                    if skips.is_none_or(|skips| !is_skipped(&skips[tree], row)) {
                        targets.add_shares(leaf as usize, values[leaf as usize], &mut found.targets);
                        (found.trees, found.mean) = (found.trees + 1.0, found.mean + values[leaf as usize]);
                    }
                }
                found.mean /= found.trees;
                found.targets.sort_unstable_by(|a, b| a.0.total_cmp(&b.0).then_with(|| a.1.total_cmp(&b.1)));
                describe(row, &found, result);
            }
        })
    }
}
