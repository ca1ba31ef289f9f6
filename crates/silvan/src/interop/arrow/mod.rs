//! Tables and targets from Arrow's arrays, and predictions as one.

mod columns;
#[cfg(test)]
mod tests;

use std::borrow::Cow;
use std::sync::Arc;

use arrow_array::cast::AsArray;
use arrow_array::{Array, ArrayRef, Float64Array, RecordBatch, StringArray};
use arrow_schema::DataType;

use crate::data::{Floats, LabelKind, Unit};
use crate::{Column, Error, Predictions, Result, Table, Target};

impl<'a> Column<'a> {
    /// A column from an Arrow array, in which a null is a missing value. It needs the feature `arrow`.
    ///
    /// Strings and dictionaries become categories. Numbers, booleans, dates, times and durations become numeric
    /// columns of their [`Unit`]. Other types are refused. Without nulls, `Float32` and `Float64` values are borrowed,
    /// and so are a dictionary's 32-bit keys.
    pub fn from_arrow(array: &'a dyn Array) -> Result<Self> {
        columns::read(array, "the array")
    }
}

impl<'a> Table<'a> {
    /// A table of all columns of a batch, with their names, each read as [`Column::from_arrow`] says. It needs the
    /// feature `arrow`.
    pub fn from_arrow(batch: &'a RecordBatch) -> Result<Self> {
        let names = batch.schema_ref().fields().iter().map(|field| field.name());
        let read = |(name, array): (_, &'a ArrayRef)| columns::read(array.as_ref(), &format!("column `{name}`"));
        let columns = names.clone().zip(batch.columns()).map(read).collect::<Result<_>>()?;
        Self::from_columns(columns)?.named(names)
    }
}

impl<'a> Target<'a> {
    /// A regression target from an Arrow array of numbers, or of durations, which count in seconds. `Float64` values
    /// are borrowed. It needs the feature `arrow`.
    pub fn values_from_arrow(array: &'a dyn Array) -> Result<Self> {
        match columns::read(array, "the target")? {
            Column::Numeric { unit: Unit::Time, .. } | Column::Categorical { .. } => {
                Err(Error::Data(format!("a regression needs numbers, but the target holds {}", array.data_type())))
            }
            Column::Numeric { values: Floats::F64(values), .. } => Self::values(values),
            Column::Numeric { values, .. } => Self::values(Cow::from_iter(values.iter())),
        }
    }

    /// A classification target from an Arrow array of labels: strings, booleans, numbers, or a dictionary of those.
    /// It needs the feature `arrow`.
    pub fn classes_from_arrow(array: &dyn Array) -> Result<Self> {
        let (codes, mut labels) = columns::levels(array, "the target")?;
        let kind = match array.as_any_dictionary_opt().map_or(array, |dictionary| dictionary.values()).data_type() {
            DataType::Boolean => LabelKind::Boolean,
            whole if whole.is_integer() => LabelKind::Integer,
            other if other.is_numeric() => LabelKind::Real,
            _ => LabelKind::Text,
        };
        if kind == LabelKind::Boolean {
            labels.iter_mut().for_each(|label| *label = (label == "1").to_string());
        }
        // A dictionary may hold labels that no row has, and those are no classes.
        let used = codes.iter().map(|&code| labels.get(code as usize).map(String::as_str));
        let (codes, labels) = columns::numbered(Column::text(used));
        Self::classes(&codes, &labels, kind)
    }
}

impl Predictions {
    /// Each row's prediction for one output, as an Arrow array: its label as `Utf8`, or its value as `Float64`. An
    /// out-of-bag row that every tree drew is null. It needs the feature `arrow`.
    pub fn to_arrow(&self, output: usize) -> Result<ArrayRef> {
        let Some(classes) = &self.output(output)?.classes else {
            let values = self.of_output(output)?.map(|row| Some(row[0]).filter(|value| !value.is_nan()));
            return Ok(Arc::new(Float64Array::from_iter(values)));
        };
        let labels = self.try_classes(output)?.into_iter().map(|class| classes.labels().get(class as usize));
        Ok(Arc::new(StringArray::from_iter(labels)))
    }
}
