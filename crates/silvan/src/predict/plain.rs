//! The plain walk: one row at a time, in float64. It takes any tree, and is what the block walk is tested against.

use std::iter::once;

use super::Task;
use super::collector::Collector;
use crate::Result;
use crate::data::RowReader;

/// The values that are read at a time. They stay in the cache while each tree in turn is walked by all their rows.
const VALUES_PER_BLOCK: usize = 1 << 16;

impl Task<'_> {
    pub(super) fn walk_plainly(&self, collector: &mut Collector) -> Result<()> {
        self.for_each_end(|row, index, node| {
            let (tree, served) = (&self.model.trees[index], &self.model.layout.trees[index]);
            collector.take(self.model, index, once((row, served.answers(tree).code(tree.answer_index(node)))));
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
                &*reader.read(first)
            } else {
                block.clear();
                (first..self.rows.end.min(first + per_block)).for_each(|row| block.extend_from_slice(reader.read(row)));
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
