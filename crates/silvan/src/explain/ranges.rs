//! Finds rows that lie beyond anything that the trees learnt from. A forest cannot extrapolate.

use super::drift::Count;
use super::importances::mean_shares;
use crate::data::Table;
use crate::model::Model;
use crate::{Result, Run};

/// Of trees that are averaged, this many tell well enough which features matter.
const TREES_CONSULTED: usize = 10;
/// A feature is important from this share of the impurity importance on, or from half the greatest share.
const IMPORTANT: f64 = 0.05;
const MANY: f64 = 0.05;

/// How many rows lie outside the training range of an important feature.
#[derive(Clone, Debug, PartialEq)]
pub struct OutOfRange {
    /// The feature's index.
    pub feature: usize,
    /// Its least and greatest value in training.
    pub range: [f64; 2],
    /// The number of rows.
    pub rows: usize,
    /// Whether they are a twentieth of the table or more, and more than chance explains.
    pub are_many: bool,
    /// Whether the feature is a date or an id, and so is expected to leave its range.
    pub advances: bool,
}

impl Model {
    /// Counts the rows outside the training range of each important numeric feature, leaving out those without any.
    /// A model whose trees come from different tables knows no ranges.
    pub fn out_of_range(&self, table: &Table, run: Run) -> Result<Vec<OutOfRange>> {
        let (table, Some(origin)) = (self.schema().align(table)?, &self.origin) else { return Ok(Vec::new()) };
        let mut features = self.important_features(run)?;
        features.sort_unstable();
        let counts = features.into_iter().filter_map(|feature| {
            let range @ [low, high] = origin.ranges[feature];
            let values = (0..table.rows()).map(|row| table.cell(row, feature));
            let rows = values.filter(|&value| value < low || value > high).count();
            let found = Count { rows, of: table.rows() };
            let are_many = found.share() >= MANY && found.differs_from(Count { rows: 0, of: origin.rows }, 0.0);
            (rows > 0).then_some(OutOfRange { feature, range, rows, are_many, advances: self.advances(feature) })
        });
        Ok(counts.collect())
    }

    /// The features that are worth a remark on new rows, the most important first. An isolation forest has none: it
    /// is there to find unusual rows.
    pub(super) fn important_features(&self, run: Run) -> Result<Vec<usize>> {
        if self.combiner().as_isolation().is_some() {
            return Ok(Vec::new());
        }
        let consulted = if self.combiner().why_not_mean().is_none() { TREES_CONSULTED } else { self.trees.len() };
        let shares = run.execute(0, |job| mean_shares(self, consulted, job))?;
        let least = shares.iter().fold(0.0, |most, share| (share / 2.0).max(most)).min(IMPORTANT);
        let is_important = |&feature: &usize| shares[feature] > 0.0 && shares[feature] >= least;
        let mut features: Vec<usize> = (0..shares.len()).filter(is_important).collect();
        features.sort_by(|&a, &b| shares[b].total_cmp(&shares[a]));
        Ok(features)
    }
}
