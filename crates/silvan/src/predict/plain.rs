//! The plain walk: one row at a time, in float64. It takes any tree, and is what the block walk is tested against.

use std::iter::once;

use super::Task;
use super::collector::Collector;
use crate::Result;
use crate::data::RowReader;
use crate::kernels::walk::End;

/// The values that are read at a time. They stay in the cache while each tree in turn is walked by all their rows.
const VALUES_PER_BLOCK: usize = 1 << 16;

impl Task<'_> {
    pub(super) fn walk_plainly(&self, collector: &mut Collector) -> Result<()> {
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
                let answers = self.model.voting_answers(index);
                for (row, cells) in rows {
                    let node = tree.walk(cells);
                    let end = End { code: answers.code(tree.answer_index(node)), node: node as u32 };
                    collector.take(self.model, index, once((row - self.rows.start, end)));
                }
            }
        }
        Ok(())
    }
}
