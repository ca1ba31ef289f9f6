//! Finds rows that lie beyond anything that the trees learnt from. A forest cannot extrapolate.

use super::importances::mean_shares;
use crate::data::Table;
use crate::model::Model;
use crate::{Result, Run};

/// Of trees that are averaged, this many tell well enough which features matter.
const TREES_CONSULTED: usize = 10;
/// A feature is important from this share of the impurity importance on, or from half the greatest share.
const IMPORTANT: f64 = 0.05;

/// How many rows lie outside the training range of an important feature.
#[derive(Clone, Debug, PartialEq)]
pub struct OutOfRange {
    /// The feature's index.
    pub feature: usize,
    /// Its least and greatest value in training.
    pub range: [f64; 2],
    /// The number of rows.
    pub rows: usize,
}

impl Model {
    /// Counts the rows outside the training range of each important numeric feature, leaving out those without any.
    /// A model whose trees come from different tables knows no ranges.
    pub fn out_of_range(&self, table: &Table, run: Run) -> Result<Vec<OutOfRange>> {
        let (table, Some(origin)) = (self.schema().align(table)?, &self.origin) else { return Ok(Vec::new()) };
        let consulted = if self.combiner().why_not_mean().is_none() { TREES_CONSULTED } else { self.trees.len() };
        let shares = run.execute(0, |job| mean_shares(self, consulted, job))?;
        let least = shares.iter().fold(0.0, |most, share| (share / 2.0).max(most)).min(IMPORTANT);
        let is_important = |&feature: &usize| shares[feature] > 0.0 && shares[feature] >= least;
        let counts = (0..shares.len()).filter(is_important).filter_map(|feature| {
            let range @ [low, high] = origin.ranges[feature];
            let values = (0..table.rows()).map(|row| table.cell(row, feature));
            let rows = values.filter(|&value| value < low || value > high).count();
            (rows > 0).then_some(OutOfRange { feature, range, rows })
        });
        Ok(counts.collect())
    }
}
