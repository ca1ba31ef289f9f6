//! The predictions of a model's first tree, its first two, and so on, from one walk.

use super::{Collector, Predictions, Skips, is_skipped};
use crate::data::Table;
use crate::model::Model;
use crate::{Result, Run};

impl Model {
    /// Calls `visit` with the predictions after each tree. The last are those of [`Model::predict`].
    pub fn stages(&self, table: &Table, run: Run, visit: impl FnMut(&Predictions)) -> Result<()> {
        self.aligned_stages(&self.schema().align(table)?, None, run, visit)
    }

    pub(crate) fn aligned_stages(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        run: Run,
        mut visit: impl FnMut(&Predictions),
    ) -> Result<()> {
        let (trees, width) = (self.trees.len(), self.profile.width());
        let codes =
            self.for_each_task(table, skips, trees, run, |task, codes| task.walk(&mut Collector::Codes(codes)))?;
        let (mut sums, mut totals) = (vec![0.0; table.rows() * width], vec![0.0; table.rows()]);
        for tree in 0..trees {
            let answers = self.voting_answers(tree);
            let weight = self.combiner().weight(tree);
            for row in (0..table.rows()).filter(|&row| skips.is_none_or(|skips| !is_skipped(&skips[tree], row))) {
                answers.add_weighted(codes[row * trees + tree], weight, &mut sums[row * width..][..width]);
                totals[row] += weight;
            }
            visit(&Predictions::new(self.profile.clone(), self.combine_first(tree + 1, &sums, &totals, &codes)));
        }
        Ok(())
    }
}
