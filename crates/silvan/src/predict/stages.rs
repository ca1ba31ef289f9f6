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
            for row in (0..table.rows()).filter(|&row| skips.is_none_or(|skips| !is_skipped(&skips[tree], row))) {
                let mut collector = Collector::Sums { sums: &mut sums[row * width..][..width], width };
                collector.take(self, tree, std::iter::once((0, codes[row * trees + tree])));
                totals[row] += self.profile.weight(tree);
            }
            let mut values = sums.clone();
            if self.takes_medians() {
                self.take_medians(&codes, tree + 1, &mut values);
            } else {
                values.chunks_exact_mut(width).zip(&totals).for_each(|(sums, &total)| self.conclude(sums, total));
            }
            visit(&Predictions::new(self.profile.clone(), values));
        }
        Ok(())
    }
}
