//! The scores of a sum of trees.

use super::Collector;
use crate::data::Table;
use crate::model::{Model, Sum};
use crate::{Error, Result, Run};

impl Model {
    /// The scores of gradient boosting before the link, row after row: one for a regression or for two classes, and
    /// otherwise one for each class. Any other model is refused.
    pub fn predict_scores(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        self.aligned_scores(self.require_sum()?, &self.schema().align(table)?, run)
    }

    pub(super) fn require_sum(&self) -> Result<&Sum> {
        self.combiner().as_sum().ok_or_else(|| Error::Incompatible("only gradient boosting has scores".into()))
    }

    pub(super) fn aligned_scores(&self, sum: &Sum, table: &Table, run: Run) -> Result<Vec<f64>> {
        let width = sum.base.len();
        self.for_each_task(table, None, width, run, |task, scores| {
            scores.chunks_exact_mut(width).for_each(|row| row.copy_from_slice(&sum.base));
            task.walk(&mut Collector::Scores { scores, width })
        })
    }
}
