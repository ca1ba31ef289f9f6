//! Feeds a task's rows to the [byte walk](crate::kernels::bytes).

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::keys::KeyMaker;
use crate::Result;
use crate::kernels::bytes::{BLOCK, BlockKeys, WIDEST, row_keys};
use crate::kernels::memory::{Aligned, CACHE_LINE};
use crate::memory::ensure_room;
use crate::model::bytes::ByteLayout;
use crate::predict::{Sharing, Task};

/// Fewer rows than this walk one by one.
const FEWEST_IN_BLOCK: usize = 4;
/// Up to this much work, handing over to other threads takes longer than it saves. The unit is one row's test of a split.
const LITTLE_WORK: usize = 12_000_000;
/// The work of a row in each tree, beside its splits; for each of its values; for each column; and for each total.
const WORK_PER_TREE: usize = 12;
const WORK_PER_VALUE: usize = 25;
const WORK_PER_COLUMN: usize = 80;
const WORK_PER_TOTAL: usize = 600;
const BLOCKS_PER_TASK: usize = 8;

/// Takes a first row and the totals of some rows from there on.
type Take<'a> = &'a mut dyn FnMut(usize, &[f64]);

impl ByteLayout {
    /// How to share out the rows of a table this wide, each of which has so many totals.
    pub(super) fn sharing(&self, rows: usize, width: usize, totals: usize) -> Sharing {
        let of_trees = self.trees.splits() + WORK_PER_TREE * self.trees.len();
        let per_row = of_trees + WORK_PER_VALUE * width + WORK_PER_COLUMN * self.columns() + WORK_PER_TOTAL * totals;
        Sharing {
            is_small: rows <= WIDEST || rows.saturating_mul(per_row) <= LITTLE_WORK,
            most_rows: BLOCKS_PER_TASK * BLOCK,
            rows_per_step: if rows > BLOCKS_PER_TASK * BLOCK { BLOCK } else { WIDEST },
        }
    }
}

impl Task<'_> {
    /// Passes the totals of all rows, which begin at `start`, to `take`.
    pub(super) fn walk_bytes(&self, layout: &ByteLayout, start: &[f64], take: Take) -> Result<()> {
        if self.rows.len() < FEWEST_IN_BLOCK {
            return self.walk_single_rows(layout, start, take);
        }
        // Totals that lay a power of two apart would compete for the same few places in the cache.
        let stride = BlockKeys::room_for(self.rows.len()) + CACHE_LINE / size_of::<f64>();
        ensure_room(stride, KeyMaker::BYTES_PER_KEY * layout.levels.slots + 2 * size_of_val(start))?;
        let mut maker = KeyMaker::new(layout, self.table, self.rows.len());
        let by_total = &mut Aligned::zeros(start.len() * stride)[..start.len() * stride];
        let mut by_row = Vec::new();
        for first in self.rows.clone().step_by(BLOCK) {
            self.job.check()?;
            let block = Task { rows: first..self.rows.end.min(first + BLOCK), ..*self };
            let rows = block.rows.len();
            by_total.chunks_exact_mut(stride).zip(start).for_each(|(totals, &start)| totals.fill(start));
            dispatch!(self.job.level, simd => maker.set_block(simd, &block))?;
            dispatch!(self.job.level, simd => block.add_trees(simd, layout, &mut maker, by_total, stride));
            if start.len() == 1 {
                take(first, &by_total[..rows]);
                continue;
            }
            by_row.resize(rows * start.len(), 0.0);
            for (row, totals) in by_row.chunks_exact_mut(start.len()).enumerate() {
                totals.iter_mut().enumerate().for_each(|(index, total)| *total = by_total[index * stride + row]);
            }
            take(first, &by_row);
        }
        Ok(())
    }

    /// The totals lie `stride` apart, each with a number for every row of the block.
    #[simd]
    fn add_trees<S: Simd>(
        &self,
        simd: S,
        layout: &ByteLayout,
        maker: &mut KeyMaker,
        totals: &mut [f64],
        stride: usize,
    ) {
        let width = (totals.len() / stride) as u32;
        let mut level_columns = layout.levels.columns.iter().peekable();
        for (tree, index) in layout.indices.iter().enumerate() {
            while let Some(column) = level_columns.next_if(|column| column.first_tree == tree) {
                maker.set_levels(simd, self, column);
            }
            let own = &mut totals[(index % width) as usize * stride..][..stride];
            layout.trees.add_to_block(simd, tree, &maker.keys, self.rows.len(), own);
        }
    }

    fn walk_single_rows(&self, layout: &ByteLayout, start: &[f64], take: Take) -> Result<()> {
        self.scan()?;
        let width = self.table.width();
        let mut keys = Vec::with_capacity(layout.columns() + 1);
        for (index, row) in self.rows.clone().enumerate() {
            let value = |input: usize| match input.checked_sub(width).map(|part| self.model.layout.parts.list[part]) {
                Some((feature, part)) => part.of(self.table.cell(row, feature)),
                None => self.table.cell(row, input),
            };
            let of_numbers = layout.numbers.columns.iter().map(|column| column.thresholds.key(value(column.input)));
            let of_levels = layout.levels.columns.iter().map(|column| column.key(self.codes(column.feature)[index]));
            keys.clear();
            // A leaf reads a key too, even if no tree has a split.
            keys.extend(of_numbers.chain(of_levels).chain([0]).map(row_keys));
            let mut totals = start.to_vec();
            match &mut totals[..] {
                // A single total stays in a register.
                [total] => layout.trees.walk_row(&keys, |_, value| *total += value),
                all => layout
                    .trees
                    .walk_row(&keys, |tree, value| all[(layout.indices[tree] % all.len() as u32) as usize] += value),
            }
            take(row, &totals);
        }
        Ok(())
    }
}
