//! Feeds a task's rows to the [byte walk](crate::kernels::bytes).

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use crate::Result;
use crate::data::{Column, Float, Sparse, Storage, with_floats};
use crate::kernels::bytes::{BLOCK, BlockKeys, STRIP, TILE, Thresholds, WIDEST, row_keys, transpose};
use crate::kernels::memory::{Aligned, CACHE_LINE};
use crate::memory::ensure_room;
use crate::model::bytes::{ByteLayout, LevelColumn, NumberColumns};
use crate::predict::{Sharing, Task};

/// Fewer rows than this walk one by one.
const FEWEST_IN_BLOCK: usize = 5;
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

/// A strip of the values of some columns, which begins on a cache line.
#[repr(align(64))]
struct Tile([[f32; STRIP]; TILE]);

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
        let room = BlockKeys::room_for(self.rows.len());
        // Totals that lay a power of two apart would compete for the same few places in the cache.
        let stride = room + CACHE_LINE / size_of::<f64>();
        ensure_room(stride, 3 * layout.levels.slots + 2 * size_of_val(start))?;
        let mut keys = BlockKeys::new(layout.levels.slots, self.rows.len());
        let mut by_total = Aligned::zeros(start.len() * stride);
        let mut by_row = Vec::new();
        let tile = &mut Tile([[0.0; STRIP]; TILE]);
        for first in self.rows.clone().step_by(BLOCK) {
            self.job.check()?;
            let block = Task { rows: first..self.rows.end.min(first + BLOCK), ..*self };
            let rows = block.rows.len();
            by_total.chunks_exact_mut(stride).zip(start).for_each(|(totals, &start)| totals.fill(start));
            dispatch!(self.job.level, simd => block.set_block_keys(simd, layout, tile, &mut keys))?;
            dispatch!(self.job.level, simd => block.add_trees(simd, layout, &mut keys, &mut by_total[..start.len() * stride], stride));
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

    /// Sets all keys of a block but those of the columns of levels.
    #[simd]
    fn set_block_keys<S: Simd>(
        &self,
        simd: S,
        layout: &ByteLayout,
        tile: &mut Tile,
        keys: &mut BlockKeys,
    ) -> Result<()> {
        let mut has_missing = false;
        for (index, first) in self.rows.clone().step_by(STRIP).enumerate() {
            let strip = Task { rows: first..self.rows.end.min(first + STRIP), ..*self };
            // This also brings the strip into the cache, in the order in which it lies.
            has_missing |= strip.scan()?;
            strip.set_strip_keys(simd, layout, index, tile, keys);
        }
        if let Storage::Sparse(sparse) = &self.table.storage {
            set_sparse_keys(&layout.numbers, sparse, self.table.width(), self.rows.clone(), keys);
        }
        for coded in &layout.levels.coded {
            let bytes = keys.slot_mut(coded.slot).iter_mut();
            bytes.zip(self.codes(coded.feature)).for_each(|(byte, &code)| *byte = coded.byte(code));
        }
        keys.expect_missing(has_missing);
        for slot in 0..layout.numbers.columns.len() {
            keys.set_second_keys(simd, slot);
        }
        Ok(())
    }

    /// Sets the keys of the dense numbers and the parts of dates in the block's strip of this index.
    #[simd]
    fn set_strip_keys<S: Simd>(
        &self,
        simd: S,
        layout: &ByteLayout,
        strip: usize,
        tile: &mut Tile,
        keys: &mut BlockKeys,
    ) {
        let width = self.table.width();
        let Range { start, end } = self.rows;
        let columns = &layout.numbers.columns;
        match &self.table.storage {
            Storage::Rows(values) => with_floats!(values, values => {
                let mut turned = None;
                for slot in layout.numbers.of(0..width) {
                    let input = columns[slot].input;
                    if turned.replace(input / TILE) != Some(input / TILE) {
                        let cells = &values[start * width + input / TILE * TILE..end * width];
                        transpose(simd, cells, width, Float::round_up, &mut tile.0);
                    }
                    let exact = values[start * width + input..end * width].iter().step_by(width);
                    set_keys(simd, &columns[slot].thresholds, &tile.0[input % TILE], exact.copied(), keys.strip_mut(slot, strip));
                }
            }),
            Storage::Columns(table) => {
                for slot in layout.numbers.of(0..width) {
                    let Column::Numeric { values, .. } = &table[columns[slot].input] else { continue };
                    with_floats!(values, values => {
                        let exact = values[start..end].iter().copied();
                        tile.0[0].iter_mut().zip(exact.clone()).for_each(|(rounded, value)| *rounded = value.round_up());
                        set_keys(simd, &columns[slot].thresholds, &tile.0[0], exact, keys.strip_mut(slot, strip));
                    });
                }
            }
            Storage::Sparse(_) => {}
        }
        for (input, feature, part) in self.model.layout.parts.iter() {
            let mut exact = [0.0; STRIP];
            exact.iter_mut().zip(start..end).for_each(|(value, row)| *value = part.of(self.table.cell(row, feature)));
            tile.0[0] = exact.map(Float::round_up);
            for slot in layout.numbers.of(input..input + 1) {
                set_keys(
                    simd,
                    &columns[slot].thresholds,
                    &tile.0[0],
                    exact.iter().copied(),
                    keys.strip_mut(slot, strip),
                );
            }
        }
    }

    /// The totals lie `stride` apart, each with a number for every row of the block.
    #[simd]
    fn add_trees<S: Simd>(
        &self,
        simd: S,
        layout: &ByteLayout,
        keys: &mut BlockKeys,
        totals: &mut [f64],
        stride: usize,
    ) {
        let width = (totals.len() / stride) as u32;
        let mut level_columns = layout.levels.columns.iter().peekable();
        for (tree, index) in layout.indices.iter().enumerate() {
            while let Some(column) = level_columns.next_if(|column| column.first_tree == tree) {
                self.set_level_column(simd, column, keys);
            }
            let own = &mut totals[(index % width) as usize * stride..][..stride];
            layout.trees.add_to_block(simd, tree, keys, self.rows.len(), own);
        }
    }

    #[inline(always)]
    fn set_level_column<S: Simd>(&self, simd: S, column: &LevelColumn, keys: &mut BlockKeys) {
        match &column.table {
            Some((codes, table)) => keys.look_up(simd, table, *codes, column.slot),
            None => {
                let own = keys.slot_mut(column.slot).iter_mut();
                own.zip(self.codes(column.feature)).for_each(|(key, &code)| *key = column.key(code));
            }
        }
        keys.set_second_keys(simd, column.slot);
    }

    /// Those of this task's rows, for a categorical feature.
    #[inline(always)]
    fn codes(&self, feature: usize) -> &[u32] {
        match &self.table.storage {
            Storage::Columns(columns) if let Column::Categorical { codes, .. } = &columns[feature] => {
                &codes[self.rows.clone()]
            }
            _ => unreachable!("an aligned table has codes for each categorical feature"),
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

/// Sets a strip of a column's keys from its values, which are given both rounded up and exactly.
#[inline(always)]
fn set_keys<S: Simd, T: Float>(
    simd: S,
    thresholds: &Thresholds,
    rounded: &[f32; STRIP],
    exact: impl Iterator<Item = T>,
    keys: &mut [u8; STRIP],
) {
    thresholds.set_keys(simd, rounded, keys);
    if size_of::<T>() > size_of::<f32>() {
        thresholds.correct(exact.map(T::widen), keys);
    }
}

fn set_sparse_keys(numbers: &NumberColumns, sparse: &Sparse, width: usize, rows: Range<usize>, keys: &mut BlockKeys) {
    let key = |slot: usize, value| numbers.columns[slot].thresholds.key(value);
    numbers.of(0..width).for_each(|slot| keys.slot_mut(slot).fill(key(slot, 0.0)));
    for (index, row) in rows.enumerate() {
        for (feature, value) in sparse.row(row) {
            numbers.of(feature..feature + 1).for_each(|slot| keys.slot_mut(slot)[index] = key(slot, value));
        }
    }
}
