//! The plain walk: one row at a time, in float64. It takes any tree, and is what the block walk is tested against.

use super::collector::Collector;
use super::{Task, is_skipped};
use crate::Result;
use crate::data::{Column, NO_LEVEL, Storage, Table};

/// Reads rows of an aligned table as float64, with codes for levels.
pub(super) struct RowReader<'a> {
    table: &'a Table<'a>,
    cells: Vec<f64>,
    last: Option<usize>,
}

impl<'a> RowReader<'a> {
    pub fn new(table: &'a Table<'a>) -> Self {
        Self { table, cells: vec![0.0; table.width()], last: None }
    }

    pub fn read(&mut self, row: usize) -> &[f64] {
        let (cells, width) = (&mut self.cells, self.table.width());
        match &self.table.storage {
            Storage::Rows(values) => cells.iter_mut().zip(row * width..).for_each(|(cell, at)| *cell = values.at(at)),
            Storage::Sparse(sparse) => {
                let last = self.last.replace(row);
                last.into_iter().flat_map(|last| sparse.row(last)).for_each(|(column, _)| cells[column] = 0.0);
                sparse.row(row).for_each(|(column, value)| cells[column] = value);
            }
            Storage::Columns(columns) => {
                for (cell, column) in cells.iter_mut().zip(columns) {
                    *cell = match column {
                        Column::Numeric { values, .. } => values.at(row),
                        Column::Categorical { codes, .. } if codes[row] == NO_LEVEL => f64::NAN,
                        Column::Categorical { codes, .. } => codes[row].into(),
                    };
                }
            }
        }
        cells
    }
}

impl Task<'_> {
    pub(super) fn walk_plainly(&self, collector: &mut Collector) -> Result<()> {
        let (model, mut reader) = (self.model, RowReader::new(self.table));
        for (row, row_in_task) in self.rows.clone().zip(0..) {
            self.job.check()?;
            let cells = reader.read(row);
            for (index, (tree, served)) in model.trees().zip(&model.layout.trees).enumerate() {
                if self.skips.is_none_or(|skips| !is_skipped(&skips[index], row)) {
                    let code = served.answers(tree).code(tree.answer_index(tree.walk(cells)));
                    collector.take(model, index, &[row_in_task], &[code]);
                }
            }
        }
        Ok(())
    }

    pub(super) fn find_leaves(&self, nodes: &mut [u32]) -> Result<()> {
        let mut reader = RowReader::new(self.table);
        for (row, nodes) in self.rows.clone().zip(nodes.chunks_exact_mut(self.model.trees.len())) {
            self.job.check()?;
            let cells = reader.read(row);
            nodes.iter_mut().zip(self.model.trees()).for_each(|(node, tree)| *node = tree.walk(cells) as u32);
        }
        Ok(())
    }
}
