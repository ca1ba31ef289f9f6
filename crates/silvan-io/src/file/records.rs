//! What a file of records adds to an open table: declared kinds, weights, numbered features and sparse rows.

use silvan::data::{Schema, Unit};

use super::{Body, TableFile};
use crate::collect::SparseRows;
use crate::column::{Reading, Trained};
use crate::error::{Error, Problem};
use crate::layout::Names;
use crate::source::{Declared, Outline, Records, Value};
use crate::value::is_missing;

/// A table with a value in one cell of so many, or more, is about as small in whole columns and is learnt faster.
const CELLS_PER_SPARSE_VALUE: usize = 4;

pub(super) fn names(outline: &Outline) -> Names {
    let names = match outline.is_unnamed {
        true => Names::by_position(outline.columns.len()),
        false => Names::from_header(outline.columns.iter().map(|column| column.name.as_str()), false),
    };
    names.with_row_labels(outline.row_labels.iter().copied())
}

impl TableFile {
    fn records(&self) -> Option<&Records> {
        if let Body::Records(records) = &self.body { Some(records) } else { None }
    }

    /// The column in which the format itself weighs the rows.
    pub(crate) fn own_weights(&self) -> Option<usize> {
        self.records()?.outline.weights
    }

    /// Whether the file declares a column's levels, and all are whole numbers in their plain spelling.
    pub(crate) fn declares_numbered_levels(&self, column: usize) -> bool {
        let is_number = |level: &String| level.parse::<i64>().is_ok_and(|number| number.to_string() == *level);
        let declared = self.records().map(|records| &records.outline.columns[column].declared);
        matches!(declared, Some(Declared::Levels(levels)) if levels.iter().all(is_number))
    }

    /// Lets the kinds that the file declares decide, where neither the user nor a model does.
    pub(super) fn as_declared<'a>(
        &'a self,
        wanted: &[(usize, Reading<'a>)],
    ) -> Result<Vec<(usize, Reading<'a>)>, Error> {
        let mut wanted = wanted.to_vec();
        let Some(records) = self.records() else { return Ok(wanted) };
        let mut refusals = Vec::new();
        for (column, reading) in &mut wanted {
            match (&records.outline.columns[*column].declared, *reading) {
                (&Declared::Unsupported(what), _) => {
                    refusals.push(self.place_of(*column).error(Problem::UnsupportedColumn(what.into())));
                }
                (&Declared::Numeric(unit), Reading::Inferred)
                | (&Declared::Numeric(unit @ Unit::Number), Reading::Target) => *reading = Reading::Numeric(unit),
                (Declared::Levels(levels), Reading::Inferred | Reading::Categorical([])) => {
                    *reading = Reading::Categorical(levels)
                }
                (Declared::Levels(levels), Reading::Target | Reading::Labels([])) => *reading = Reading::Labels(levels),
                _ => {}
            }
        }
        Error::of_all(refusals).map(|()| wanted)
    }

    /// The features as a sparse table, if the file stores them so and they are all plain numbers.
    pub(crate) fn read_sparse(
        &self,
        schema: Option<&Schema>,
        features: &[(usize, Reading)],
    ) -> Result<Option<SparseRows>, Error> {
        let Some(records) = self.records() else { return Ok(None) };
        let Outline { columns, rows, sparse_values, .. } = &records.outline;
        let is_number = |&(column, reading): &(usize, Reading)| {
            matches!(columns[column].declared, Declared::Numeric(Unit::Number))
                && matches!(reading, Reading::Inferred | Reading::Trained(Trained { unit: Unit::Number, .. }))
        };
        let is_sparse = sparse_values.is_some_and(|values| values * CELLS_PER_SPARSE_VALUE < rows * columns.len());
        let conventions = self.conventions.for_model(schema);
        let missing = conventions.missing_values(Unit::Number);
        if !is_sparse || missing.contains(&0.0) || !features.iter().all(is_number) {
            return Ok(None);
        }
        let mut place = self.place.clone();
        let number = |feature: usize, value: &Value| match value {
            Value::Number(value, _) | Value::Time(value) => Ok(if missing.contains(value) { f64::NAN } else { *value }),
            Value::Text(text) if is_missing(text) || conventions.is_declared_missing(text) => Ok(f64::NAN),
            Value::Text(text) => {
                place = self.place_of(features[feature].0);
                Err(Problem::WrongKind { value: text.to_string(), others: Vec::new(), expected: "a number" })
            }
        };
        let table = SparseRows::collect(records, features.iter().map(|&(column, _)| column), number);
        table.map(Some).map_err(|fault| place.error(fault))
    }

    /// The columns of a model's features and target, if this is a libsvm file and the model was not trained on one.
    pub(crate) fn match_indices(&self, schema: &Schema, notes: &mut Vec<String>) -> Option<(Vec<usize>, Vec<usize>)> {
        let outline = &self.records()?.outline;
        let (first, is_proven) = outline.first_index?;
        let label = outline.columns.len() - 1;
        let indices = label - outline.row_labels.len();
        let is_index = |name: &str| self.names.lookup(name).ok().flatten().is_some_and(|column| column < indices);
        if indices < schema.width() || schema.features().iter().any(|feature| is_index(&feature.name)) {
            return None;
        }
        let last = first + schema.width() - 1;
        let beyond = if indices > schema.width() { ", and higher ones are ignored" } else { "" };
        let doubt = if is_proven { "" } else { "; if they count from 0, put 0:0 after the first label" };
        notes.push(
            self.place.note(format!("the indices {first} to {last} are the model's features, in order{beyond}{doubt}")),
        );
        Some(((0..schema.width()).collect(), vec![label]))
    }
}
