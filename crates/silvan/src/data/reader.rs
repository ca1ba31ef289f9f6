//! Reads a table row by row.

use super::{Float, Storage, Table, with_floats};

/// Reads rows of an aligned table as float64, with codes for levels.
pub(crate) struct RowReader<'a> {
    table: &'a Table<'a>,
    cells: Vec<f64>,
    last: Option<usize>,
}

impl<'a> RowReader<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        Self { table, cells: vec![0.0; table.width()], last: None }
    }

    pub fn read(&mut self, row: usize) -> &mut [f64] {
        let (cells, width) = (&mut self.cells, self.table.width());
        match &self.table.storage {
            Storage::Rows(values) => with_floats!(values, values => {
                cells.iter_mut().zip(&values[row * width..]).for_each(|(cell, value)| *cell = value.widen());
            }),
            Storage::Sparse(sparse) => {
                let last = self.last.replace(row);
                last.into_iter().flat_map(|last| sparse.row(last)).for_each(|(column, _)| cells[column] = 0.0);
                sparse.row(row).for_each(|(column, value)| cells[column] = value);
            }
            Storage::Columns(columns) => {
                cells.iter_mut().zip(columns).for_each(|(cell, column)| *cell = column.cell(row))
            }
        }
        cells
    }
}
