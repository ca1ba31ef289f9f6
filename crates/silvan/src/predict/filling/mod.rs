//! Fills the missing values of a table with a fitted imputer.

mod cells;

use std::collections::HashMap;

pub(crate) use cells::Cells;

use crate::data::{Column, Kind, Table, Unit};
use crate::model::Imputer;
use crate::run::Job;
use crate::{Predictions, Result, Run};

/// What goes into one missing cell.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Fill {
    /// The row, from 0.
    pub row: usize,
    /// The prediction, or the index of a level in the imputer's schema.
    pub value: f64,
    /// The nearest value that the column had in training, for cells that cannot hold just any number.
    pub nearest: f64,
    /// The first row of this table that has `nearest` in this column, whose cell can be copied as it is.
    pub source: Option<usize>,
}

impl Imputer {
    /// The table's columns, in the order of training, with their missing values filled. Numbers get the prediction, and
    /// dates and durations the known value that is nearest to it. Known cells stay as they are.
    pub fn transform(&self, table: &Table, run: Run) -> Result<Table<'static>> {
        let schema = self.schema();
        let positions = schema.positions(table)?;
        let aligned = schema.align(table)?;
        let column = |(index, fills): (usize, Vec<Fill>)| match &schema.features()[index].kind {
            &Kind::Numeric(unit) => {
                let mut values: Vec<f64> = (0..table.rows()).map(|row| aligned.cell(row, index)).collect();
                fills
                    .iter()
                    .for_each(|fill| values[fill.row] = if unit == Unit::Number { fill.value } else { fill.nearest });
                Column::Numeric { values: values.into(), unit }
            }
            // The aligned table has lost the names of unseen levels.
            Kind::Categorical(known) => {
                let position = positions.as_ref().map_or(index, |positions| positions[index]);
                let Some(Column::Categorical { codes, levels }) = table.column(position).map(Column::into_categorical)
                else {
                    unreachable!("the table was aligned, and the column made categorical")
                };
                let mut codes = codes.into_owned();
                fills.iter().for_each(|fill| codes[fill.row] = levels.len() as u32 + fill.value as u32);
                Column::Categorical { codes: codes.into(), levels: [&levels[..], known].concat().into() }
            }
        };
        let filled = Table::from_columns(self.fill(table, run)?.into_iter().enumerate().map(column).collect())?;
        if schema.is_named() { filled.named(schema.features().iter().map(|feature| &feature.name)) } else { Ok(filled) }
    }

    /// For each of the imputer's columns, what goes into each of its missing cells. A row's values depend on that row
    /// alone.
    pub fn fill(&self, table: &Table, run: Run) -> Result<Vec<Vec<Fill>>> {
        let table = &self.schema().align(table)?;
        run.execute(self.rounds * self.order.len(), |job| {
            self.table.refuse_infinities(table, job)?;
            let mut cells =
                Cells::new(self.schema(), &self.columns, table, &Vec::from_iter(0..table.rows()), |_, _| false)?;
            self.take_turns(&mut cells, job, |column, which, features, _| {
                self.columns[column].forests[which].predict(features, job.run())
            })?;
            Ok((0..table.width()).map(|column| self.fills_of(column, table, &cells)).collect())
        })
    }

    /// Predicts each column's missing cells from the others, round after round. `predict` takes the column, the index
    /// of one of its forests, and the features and the numbers of the rows.
    pub(crate) fn take_turns(
        &self,
        cells: &mut Cells,
        job: &Job,
        predict: impl Fn(usize, usize, &Table, &[usize]) -> Result<Predictions>,
    ) -> Result<()> {
        for (round, column) in (0..self.rounds).flat_map(|round| self.order.iter().map(move |&column| (round, column)))
        {
            job.check()?;
            let rows = &cells.missing[column];
            if let Some(which) = self.columns[column].forest_of(round).filter(|_| !rows.is_empty()) {
                let predictions = predict(column, which, &cells.without(column, rows)?, rows)?;
                cells.fill(column, &self.columns[column].forests[which], &predictions)?;
            }
            job.advance(1);
        }
        Ok(())
    }

    fn fills_of(&self, column: usize, table: &Table, cells: &Cells) -> Vec<Fill> {
        let fill = |&row: &usize| {
            let value = cells.values[column][row];
            Fill { row, value, nearest: self.columns[column].nearest_known(value), source: None }
        };
        // An unseen level was predicted for the sake of the other columns only.
        let is_missing = |row: &&usize| table.cell(**row, column).is_nan();
        let mut fills: Vec<Fill> = cells.missing[column].iter().filter(is_missing).map(fill).collect();
        if !fills.is_empty() {
            let key = |value: f64| (value + 0.0).to_bits();
            let sources: HashMap<_, _> =
                (0..table.rows()).rev().map(|row| (key(table.cell(row, column)), row)).collect();
            fills.iter_mut().for_each(|fill| fill.source = sources.get(&key(fill.nearest)).copied());
        }
        fills
    }
}
