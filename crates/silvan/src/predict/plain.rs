//! The plain walk: one row at a time, in float64. It takes any tree, and is what the block walk is tested against.

use super::Task;
use super::collector::Collector;
use crate::Result;
use crate::data::{Storage, Table};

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
                cells.iter_mut().zip(columns).for_each(|(cell, column)| *cell = column.cell(row))
            }
        }
        cells
    }
}

/// The values that are read at a time. They stay in the cache while each tree in turn is walked by all their rows.
const VALUES_PER_BLOCK: usize = 1 << 16;

impl Task<'_> {
    pub(super) fn walk_plainly(&self, collector: &mut Collector) -> Result<()> {
        self.for_each_end(|row, index, node| {
            let (tree, served) = (&self.model.trees[index], &self.model.layout.trees[index]);
            collector.take(self.model, index, &[row as u32], &[served.answers(tree).code(tree.answer_index(node))]);
        })
    }

    pub(super) fn find_leaves(&self, nodes: &mut [u32]) -> Result<()> {
        self.for_each_end(|row, tree, node| nodes[row * self.model.trees.len() + tree] = node as u32)
    }

    /// Gives `take` the row within the task, the tree and the node where each walk ends, with a row's trees in order.
    fn for_each_end(&self, mut take: impl FnMut(usize, usize, usize)) -> Result<()> {
        let (width, mut reader, mut block) = (self.table.width(), RowReader::new(self.table), Vec::new());
        let per_block = if self.is_sparse() { 1 } else { (VALUES_PER_BLOCK / width).max(1) };
        for first in self.rows.clone().step_by(per_block) {
            let cells = if per_block == 1 {
                reader.read(first)
            } else {
                block.clear();
                (first..self.rows.end.min(first + per_block)).for_each(|row| block.extend(reader.read(row)));
                &block
            };
            for (index, tree) in self.model.trees().enumerate() {
                self.job.check()?;
                let rows = (first..).zip(cells.chunks_exact(width)).filter(|(row, _)| !self.skips(index, *row));
                rows.for_each(|(row, cells)| take(row - self.rows.start, index, tree.walk(cells)));
            }
        }
        Ok(())
    }
}
