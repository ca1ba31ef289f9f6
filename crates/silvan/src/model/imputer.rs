//! A fitted imputer: what predicts each column of a table from the others.

use super::Model;
use crate::data::Schema;

/// Fills missing values, as missForest does. It comes from [`Imputation::fit`](crate::Imputation::fit) or
/// [`Imputer::load`].
#[derive(Clone, Debug, PartialEq)]
pub struct Imputer {
    /// A tree of one leaf, which knows the training table as any model would.
    pub(crate) table: Model,
    pub(crate) columns: Vec<ImputedColumn>,
    /// The columns that are filled, in the order of their turns: the most complete first.
    pub(crate) order: Vec<usize>,
    pub(crate) rounds: usize,
    pub(crate) skips_complete: bool,
}

/// What an imputer knows of one column.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct ImputedColumn {
    /// The mean, or the commonest class. A column that is not filled has none.
    pub guess: Option<f64>,
    /// They predict it from all other filled columns, in their order in the table. There is one for each of the first
    /// rounds, and the last serves all later rounds too. Without any, the guess stays.
    pub forests: Vec<Model>,
    /// The distinct known values of a filled numeric column, rising.
    pub values: Vec<f64>,
    pub error: Option<FillError>,
}

/// How far filled values are from the truth, in known cells that were hidden and filled by trees that had not seen them.
///
/// For categories and booleans it is the share of wrong values, and otherwise the root mean squared error.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FillError {
    /// The imputer's error.
    pub out_of_bag: f64,
    /// The error of filling in the column's mean, or its commonest value.
    pub guessing: f64,
}

impl Imputer {
    /// The columns of the training table.
    pub fn schema(&self) -> &Schema {
        self.table.schema()
    }

    /// A model of all columns and of the imputer's settings that predicts nothing, for readers that match a table to a
    /// model.
    pub fn table_model(&self) -> &Model {
        &self.table
    }

    /// Whether a column is filled. One of ids or free text is not, nor one that had no value in training.
    pub fn fills(&self, column: usize) -> bool {
        self.columns.get(column).is_some_and(|column| column.guess.is_some())
    }

    /// The error of a column, if a forest predicts it and left some of its rows out of bag.
    pub fn error(&self, column: usize) -> Option<FillError> {
        self.columns.get(column)?.error
    }

    /// How often each column is predicted in turn.
    pub fn rounds(&self) -> usize {
        self.rounds
    }

    /// Whether the columns that were complete in training have no forest.
    pub fn skips_complete(&self) -> bool {
        self.skips_complete
    }
}

impl ImputedColumn {
    /// Which of the forests predicts it in a round.
    pub fn forest_of(&self, round: usize) -> Option<usize> {
        Some(round.min(self.forests.len().checked_sub(1)?))
    }

    /// The known value that is nearest to a prediction.
    pub fn nearest_known(&self, value: f64) -> f64 {
        let above = self.values.partition_point(|&known| known < value);
        let beside = &self.values[above.saturating_sub(1)..self.values.len().min(above + 1)];
        beside.iter().copied().min_by(|a, b| (a - value).abs().total_cmp(&(b - value).abs())).unwrap_or(value)
    }
}
