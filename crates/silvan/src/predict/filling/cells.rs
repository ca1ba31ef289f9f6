//! The working copy of a table whose missing values are being filled.

use rayon::prelude::*;

use crate::Result;
use crate::data::{Column, Kind, NO_LEVEL, Schema, Table};
use crate::memory::ensure_array;
use crate::model::{ImputedColumn, Model};
use crate::predict::Predictions;

/// For each column, its values or the codes of its levels. Every missing cell holds its latest prediction.
pub(crate) struct Cells<'a> {
    schema: &'a Schema,
    /// The columns that take part, rising. The others are empty.
    active: Vec<usize>,
    pub values: Vec<Vec<f64>>,
    /// For each column, the rows that lacked a value, rising.
    pub missing: Vec<Vec<usize>>,
}

impl<'a> Cells<'a> {
    /// Some `rows` of an aligned table. An unseen level counts as missing, and so does each cell that `is_hidden`,
    /// given its place among the rows and its column. All of those start as their column's guess.
    pub fn new(
        schema: &'a Schema,
        columns: &[ImputedColumn],
        table: &Table,
        rows: &[usize],
        is_hidden: impl Fn(usize, usize) -> bool + Sync,
    ) -> Result<Self> {
        // The copy, the numbers of missing rows, and the features of one forest.
        ensure_array::<[f64; 3]>(rows.len(), table.width())?;
        let copy = |(index, column): (usize, &ImputedColumn)| {
            let Some(guess) = column.guess else { return (Vec::new(), Vec::new()) };
            let unseen = schema.levels(index).map_or(f64::NAN, |levels| levels.len() as f64);
            let mut values: Vec<f64> = rows.iter().map(|&row| table.cell(row, index) + 0.0).collect();
            let lacks = |&place: &usize| values[place].is_nan() || values[place] == unseen || is_hidden(place, index);
            let missing: Vec<usize> = (0..rows.len()).filter(lacks).collect();
            missing.iter().for_each(|&place| values[place] = guess);
            (values, missing)
        };
        let (values, missing) = columns.par_iter().enumerate().map(copy).unzip();
        let active = (0..columns.len()).filter(|&index| columns[index].guess.is_some()).collect();
        Ok(Self { schema, active, values, missing })
    }

    /// Some rows of all columns but one: the features of that one's forest.
    pub fn without(&self, target: usize, rows: &[usize]) -> Result<Table<'a>> {
        let column = |&index: &usize| {
            let values = rows.iter().map(|&row| self.values[index][row]);
            match &self.schema.features()[index].kind {
                &Kind::Numeric(unit) => Column::Numeric { values: values.collect::<Vec<_>>().into(), unit },
                Kind::Categorical(levels) => {
                    Column::Categorical { codes: values.map(|code| code as u32).collect(), levels: levels.into() }
                }
            }
        };
        Table::from_columns(self.active.iter().filter(|&&index| index != target).map(column).collect())
    }

    /// Writes a forest's predictions into the missing cells of its column. A row that no tree judged keeps its value.
    pub fn fill(&mut self, target: usize, forest: &Model, predictions: &Predictions) -> Result<()> {
        let predicted = match forest.classes() {
            None => predictions.try_values()?.to_vec(),
            Some(_) => {
                let value = |class: u32| if class == NO_LEVEL { f64::NAN } else { class.into() };
                predictions.try_classes(0)?.into_iter().map(value).collect()
            }
        };
        let judged = self.missing[target].iter().zip(predicted).filter(|(_, value)| !value.is_nan());
        judged.for_each(|(&row, value)| self.values[target][row] = value);
        Ok(())
    }
}
