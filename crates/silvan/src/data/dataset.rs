//! Features with their right answers and weights: what fitting and scoring take.

use std::borrow::Cow;

use super::{Table, Target};
use crate::error::ensure_data;
use crate::{Error, Result};

/// A table, one or more targets, and optionally a weight for each row.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    table: Table<'a>,
    targets: Vec<Target<'a>>,
    weights: Option<Cow<'a, [f64]>>,
}

impl<'a> Dataset<'a> {
    /// Pairs a table with its target.
    pub fn new(table: Table<'a>, target: Target<'a>) -> Result<Self> {
        Self::with_targets(table, vec![target])
    }

    /// Pairs a table with several targets, which are all classes or all values.
    pub fn with_targets(table: Table<'a>, targets: Vec<Target<'a>>) -> Result<Self> {
        let rows = table.rows();
        ensure_data!(rows > 0, "the table has no rows");
        ensure_data!(!targets.is_empty(), "there is no target");
        for target in &targets {
            ensure_data!(target.rows() == rows, "the target has {} rows, and the table has {rows}", target.rows());
            let same_task = target.as_classes().is_some() == targets[0].as_classes().is_some();
            ensure_data!(same_task, "the targets must be all classes or all values");
        }
        Ok(Self { table, targets, weights: None })
    }

    /// Weighs the rows. With a bootstrap a weight is the row's chance of being drawn; without one it multiplies the
    /// row. Only the ratios between weights matter, and rows of weight zero are left out.
    pub fn weighted(self, weights: impl Into<Cow<'a, [f64]>>) -> Result<Self> {
        let (weights, rows) = (weights.into(), self.rows());
        ensure_data!(weights.len() == rows, "there are {} weights for {rows} rows", weights.len());
        if let Some(row) = weights.iter().position(|weight| !(0.0..f64::INFINITY).contains(weight)) {
            let weight = weights[row];
            return Err(Error::Data(format!(
                "the weight of row {row} is {weight}; it must be finite and not negative"
            )));
        }
        ensure_data!(weights.iter().any(|&weight| weight > 0.0), "every weight is zero");
        Ok(Self { weights: Some(weights), ..self })
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// The features.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// The targets; there is at least one.
    pub fn targets(&self) -> &[Target<'a>] {
        &self.targets
    }

    /// The rows' weights, if they were given any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// Each row's weight as a share of the greatest, so that sums of them stay finite.
    pub(crate) fn relative_weights(&self) -> impl Iterator<Item = f64> {
        let greatest = self.weights().map_or(1.0, |weights| weights.iter().fold(0.0, |most, &weight| weight.max(most)));
        (0..self.rows()).map(move |row| self.weights().map_or(1.0, |weights| weights[row] / greatest))
    }

    /// Whether the targets are classes.
    pub fn is_classification(&self) -> bool {
        self.targets[0].as_classes().is_some()
    }

    /// A copy of the given rows, in the given order. It keeps every class, even those that it has no row of.
    pub fn select(&self, rows: &[usize]) -> Result<Dataset<'_>> {
        let table = self.table.select(rows)?;
        let selected = Dataset::with_targets(table, self.targets.iter().map(|target| target.select(rows)).collect())?;
        match self.weights() {
            Some(weights) => selected.weighted(rows.iter().map(|&row| weights[row]).collect::<Vec<_>>()),
            None => Ok(selected),
        }
    }
}
