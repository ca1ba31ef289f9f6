//! Features with their right answers and weights: what fitting and scoring take.

use std::borrow::Cow;

use super::column::NUMBERING_BYTES_PER_ROW;
use super::column::encode;
use super::{Column, NO_LEVEL, Table, Target};
use crate::error::ensure_data;
use crate::memory::ensure_room;
use crate::{Error, Result};

/// A table with its targets, and optionally a weight, a group and a time for each row.
#[derive(Clone, Debug)]
pub struct Dataset<'a> {
    table: Table<'a>,
    targets: Vec<Target<'a>>,
    weights: Option<Cow<'a, [f64]>>,
    groups: Option<Cow<'a, [u32]>>,
    times: Option<Vec<f64>>,
    time_label: Option<TimeLabel>,
}

/// What the times of some rows are called, and whether they are dates.
#[derive(Clone, Debug, PartialEq)]
pub struct TimeLabel {
    /// The name of their column.
    pub name: String,
    /// Whether they are seconds since 1970, and not plain numbers.
    pub is_date: bool,
}

impl<'a> Dataset<'a> {
    /// Pairs a table with its target.
    pub fn new(table: Table<'a>, target: Target<'a>) -> Result<Self> {
        Self::with_targets(table, vec![target])
    }

    /// A table without a target. It can be weighted, grouped, divided and prepared; whatever needs answers refuses it.
    pub fn without_target(table: Table<'a>) -> Result<Self> {
        ensure_data!(table.rows() > 0, "the table has no rows");
        Ok(Self { table, targets: Vec::new(), weights: None, groups: None, times: None, time_label: None })
    }

    /// Pairs a table with several targets, which are all classes or all values.
    pub fn with_targets(table: Table<'a>, targets: Vec<Target<'a>>) -> Result<Self> {
        let data = Self::without_target(table)?;
        let rows = data.rows();
        ensure_data!(!targets.is_empty(), "there is no target");
        for target in &targets {
            ensure_data!(target.rows() == rows, "the target has {} rows, and the table has {rows}", target.rows());
            let same_task = target.as_classes().is_some() == targets[0].as_classes().is_some();
            ensure_data!(same_task, "the targets must be all classes or all numbers");
            ensure_data!(
                target.as_survival().is_none() || targets.len() == 1,
                "a survival target must be the only one"
            );
        }
        Ok(Self { targets, ..data })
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

    /// Says which rows belong together, such as one customer's. Bags and hold-outs then take whole groups, so that their
    /// scores hold for new groups, and weights multiply rows. All missing values are one group.
    pub fn grouped(self, groups: &Column) -> Result<Self> {
        ensure_data!(groups.len() == self.rows(), "there are {} group labels for {} rows", groups.len(), self.rows());
        Table::from_columns(vec![groups.borrowed()])?;
        ensure_room(self.rows(), NUMBERING_BYTES_PER_ROW)?;
        // Numbering by first appearance makes a model independent of the labels' type and spelling.
        let (groups, labels) = match groups {
            Column::Categorical { codes, levels } => {
                encode(codes.iter().map(|&code| Some((code != NO_LEVEL).then(|| &levels[code as usize]))), |_| {
                    String::new()
                })
            }
            Column::Numeric { values, .. } => {
                encode(values.iter().map(|value| Some((!value.is_nan()).then(|| (value + 0.0).to_bits()))), |_| {
                    String::new()
                })
            }
        };
        ensure_data!(labels.len() > 1, "all rows are in one group, so none can be left out");
        Ok(Self { groups: Some(groups.into()), ..self })
    }

    /// Says when each row was observed, so that [`Self::hold_out`] takes the latest.
    pub fn timed(self, times: Vec<f64>) -> Result<Self> {
        ensure_data!(times.len() == self.rows(), "there are {} times for {} rows", times.len(), self.rows());
        ensure_data!(times.iter().all(|time| time.is_finite()), "every row needs a finite time");
        Ok(Self { times: Some(times), ..self })
    }

    /// Names the times. A model that is tested on the latest rows keeps the name, to find the column in other tables.
    pub fn with_time_label(self, label: TimeLabel) -> Self {
        Self { time_label: Some(label), ..self }
    }

    /// What the times are called, if they were named.
    pub fn time_label(&self) -> Option<&TimeLabel> {
        self.time_label.as_ref()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.table.rows()
    }

    /// The features.
    pub fn table(&self) -> &Table<'a> {
        &self.table
    }

    /// The first target, or an error if there is none.
    pub fn target(&self) -> Result<&Target<'a>> {
        self.targets.first().ok_or_else(|| Error::Data("there is no target".into()))
    }

    /// The targets, if there are any.
    pub fn targets(&self) -> &[Target<'a>] {
        &self.targets
    }

    /// The rows' weights, if they were given any.
    pub fn weights(&self) -> Option<&[f64]> {
        self.weights.as_deref()
    }

    /// The rows whose weight is not zero, rising.
    pub(crate) fn rows_with_weight(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.rows()).filter(|&row| self.weights().is_none_or(|weights| weights[row] > 0.0))
    }

    /// A number for each row's group, if the rows were grouped.
    pub fn groups(&self) -> Option<&[u32]> {
        self.groups.as_deref()
    }

    /// The rows' times, if they were given any.
    pub fn times(&self) -> Option<&[f64]> {
        self.times.as_deref()
    }

    /// A view of this dataset with other features of as many rows.
    pub(crate) fn with_table<'t>(&'t self, table: Table<'t>) -> Dataset<'t> {
        Dataset {
            table,
            targets: self.targets.iter().map(Target::borrowed).collect(),
            weights: self.weights().map(Cow::Borrowed),
            groups: self.groups().map(Cow::Borrowed),
            times: None,
            time_label: None,
        }
    }

    /// With the times of a dataset of as many rows.
    pub(crate) fn with_times_of(self, other: &Dataset) -> Self {
        Self { times: other.times.clone(), time_label: other.time_label.clone(), ..self }
    }

    /// The weights and the groups, beside other features and another target of as many rows.
    pub(crate) fn with_columns<'t>(&'t self, table: Table<'t>, target: Target<'t>) -> Dataset<'t> {
        Dataset { targets: vec![target], ..self.with_table(table) }
    }

    /// Each row's weight as a share of the greatest, so that sums of them stay finite.
    pub(crate) fn relative_weights(&self) -> impl Iterator<Item = f64> {
        let greatest = self.weights().map_or(1.0, |weights| weights.iter().fold(0.0, |most, &weight| weight.max(most)));
        (0..self.rows()).map(move |row| self.weights().map_or(1.0, |weights| weights[row] / greatest))
    }

    /// Whether the targets are classes.
    pub fn is_classification(&self) -> bool {
        self.targets.first().is_some_and(|target| target.as_classes().is_some())
    }

    /// Whether the target is of times and events.
    pub fn is_survival(&self) -> bool {
        self.targets.first().is_some_and(|target| target.as_survival().is_some())
    }

    /// A copy of the given rows, in the given order. It keeps every class, even those that it has no row of.
    pub fn select(&self, rows: &[usize]) -> Result<Dataset<'_>> {
        self.select_beside(self.table.select(rows)?, rows)
    }

    /// Like [`Self::select`], where `table` already holds the features of those rows.
    pub(crate) fn select_beside<'t>(&self, table: Table<'t>, rows: &[usize]) -> Result<Dataset<'t>> {
        let targets = self.targets.iter().map(|target| target.select(rows)).collect();
        let groups = self.groups().map(|groups| rows.iter().map(|&row| groups[row]).collect());
        let times = self.times().map(|times| rows.iter().map(|&row| times[row]).collect());
        let time_label = self.time_label.clone();
        let selected = Dataset { targets, groups, times, time_label, ..Dataset::without_target(table)? };
        match self.weights() {
            Some(weights) => selected.weighted(rows.iter().map(|&row| weights[row]).collect::<Vec<_>>()),
            None => Ok(selected),
        }
    }
}
