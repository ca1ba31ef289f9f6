//! Turns a block of a table's rows into the keys of the byte walk.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use crate::Result;
use crate::data::{Column, Float, Sparse, Storage, Table, with_floats};
use crate::kernels::bytes::{BlockKeys, STRIP, TILE, transpose};
use crate::model::bytes::{ByteLayout, LevelColumn};
use crate::predict::Task;

/// With more features than this for each column, a matrix is narrowed to the values that are read before it is turned.
const MOST_TURNED_PER_COLUMN: usize = 3;
/// The rows of a narrower matrix are too short to be scanned one by one.
const LEAST_NARROWED_WIDTH: usize = 128;

/// A strip of the values of some columns, which begins on a cache line.
#[repr(align(64))]
struct Tile([[f32; STRIP]; TILE]);

/// The keys of one block after another, and the buffers on the way to them.
pub(super) struct KeyMaker<'a> {
    layout: &'a ByteLayout,
    pub keys: BlockKeys,
    tile: Tile,
    /// Where a matrix is narrowed: the feature of each column, and a strip of rows of their values.
    narrowed: Option<(Vec<u32>, Vec<f32>)>,
}

impl<'a> KeyMaker<'a> {
    /// The most memory that each slot takes for each row of a block.
    pub const BYTES_PER_KEY: usize = 8;

    pub fn new(layout: &'a ByteLayout, table: &Table, rows: usize) -> Self {
        let columns = &layout.numbers.columns[layout.numbers.of(0..table.width())];
        let is_narrowed = matches!(table.storage, Storage::Rows(_))
            && table.width() > LEAST_NARROWED_WIDTH.max(MOST_TURNED_PER_COLUMN * columns.len());
        let narrowed = is_narrowed.then(|| {
            (columns.iter().map(|column| column.input as u32).collect(), Vec::with_capacity(STRIP * columns.len()))
        });
        Self { layout, keys: BlockKeys::new(layout.levels.slots, rows), tile: Tile([[0.0; STRIP]; TILE]), narrowed }
    }

    /// Sets all keys of a block but those of the columns of levels. It refuses infinities.
    #[simd]
    pub fn set_block<S: Simd>(&mut self, simd: S, block: &Task) -> Result<()> {
        let mut has_missing = false;
        for (strip, first) in block.rows.clone().step_by(STRIP).enumerate() {
            let task = Task { rows: first..block.rows.end.min(first + STRIP), ..*block };
            has_missing |= match &block.table.storage {
                Storage::Rows(values) => {
                    with_floats!(values, values => self.set_from_matrix(simd, &task, values, strip)?)
                }
                Storage::Columns(columns) => {
                    self.set_from_columns(simd, columns, task.rows.clone(), strip);
                    task.scan()?
                }
                Storage::Sparse(sparse) => {
                    self.set_from_sparse(sparse, &task, strip);
                    task.scan()?
                }
            };
            self.set_parts(simd, &task, strip);
        }
        for coded in &self.layout.levels.coded {
            let bytes = self.keys.slot_mut(coded.slot).iter_mut();
            bytes.zip(block.codes(coded.feature)).for_each(|(byte, &code)| *byte = coded.byte(code));
        }
        self.keys.expect_missing(has_missing);
        for slot in 0..self.layout.numbers.columns.len() {
            self.keys.set_second_keys(simd, slot);
        }
        Ok(())
    }

    #[inline(always)]
    pub fn set_levels<S: Simd>(&mut self, simd: S, block: &Task, column: &LevelColumn) {
        match &column.table {
            Some((codes, table)) => self.keys.look_up(simd, table, *codes, column.slot),
            None => {
                let keys = self.keys.slot_mut(column.slot).iter_mut();
                keys.zip(block.codes(column.feature)).for_each(|(key, &code)| *key = column.key(code));
            }
        }
        self.keys.set_second_keys(simd, column.slot);
    }

    /// Tells whether any value is missing. The scan for that also brings the rows into the cache, in their order.
    #[simd]
    fn set_from_matrix<S: Simd, T: Float>(&mut self, simd: S, task: &Task, values: &[T], strip: usize) -> Result<bool> {
        let width = task.table.width();
        let values = &values[task.rows.start * width..task.rows.end * width];
        let mut has_missing = false;
        if let Some((features, narrow)) = &mut self.narrowed {
            narrow.clear();
            for (row, cells) in task.rows.clone().zip(values.chunks_exact(width)) {
                has_missing |= Task { rows: row..row + 1, ..*task }.scan()?;
                narrow.extend(features.iter().map(|&feature| cells[feature as usize].round_up()));
            }
        } else {
            has_missing = task.scan()?;
        }
        let mut turned = None;
        for slot in self.layout.numbers.of(0..width) {
            let feature = self.layout.numbers.columns[slot].input;
            let place = if self.narrowed.is_some() { slot } else { feature };
            let first = place - place % TILE;
            if turned.replace(first) != Some(first) {
                match &self.narrowed {
                    Some((features, narrow)) => {
                        transpose(simd, &narrow[first..], features.len(), f32::round_up, &mut self.tile.0)
                    }
                    None => transpose(simd, &values[first..], width, T::round_up, &mut self.tile.0),
                }
            }
            self.set_from_tile(simd, place - first, values[feature..].iter().step_by(width).copied(), slot, strip);
        }
        Ok(has_missing)
    }

    #[simd]
    fn set_from_columns<S: Simd>(&mut self, simd: S, columns: &[Column], rows: Range<usize>, strip: usize) {
        for slot in self.layout.numbers.of(0..columns.len()) {
            let Column::Numeric { values, .. } = &columns[self.layout.numbers.columns[slot].input] else { continue };
            with_floats!(values, values => self.set_from_slice(simd, &values[rows.clone()], slot, strip));
        }
    }

    fn set_from_sparse(&mut self, sparse: &Sparse, task: &Task, strip: usize) {
        let numbers = &self.layout.numbers;
        let key = |slot: usize, value| numbers.columns[slot].thresholds.key(value);
        numbers.of(0..task.table.width()).for_each(|slot| self.keys.strip_mut(slot, strip).fill(key(slot, 0.0)));
        for (index, row) in task.rows.clone().enumerate() {
            for (feature, value) in sparse.row(row) {
                numbers
                    .of(feature..feature + 1)
                    .for_each(|slot| self.keys.strip_mut(slot, strip)[index] = key(slot, value));
            }
        }
    }

    #[simd]
    fn set_parts<S: Simd>(&mut self, simd: S, task: &Task, strip: usize) {
        for (input, feature, part) in task.model.layout.parts.iter() {
            let mut values = [0.0; STRIP];
            values
                .iter_mut()
                .zip(task.rows.clone())
                .for_each(|(value, row)| *value = part.of(task.table.cell(row, feature)));
            for slot in self.layout.numbers.of(input..input + 1) {
                self.set_from_slice(simd, &values, slot, strip);
            }
        }
    }

    #[inline(always)]
    fn set_from_slice<S: Simd>(&mut self, simd: S, values: &[impl Float], slot: usize, strip: usize) {
        self.tile.0[0].iter_mut().zip(values).for_each(|(rounded, value)| *rounded = value.round_up());
        self.set_from_tile(simd, 0, values.iter().copied(), slot, strip);
    }

    /// The tile's column at `index` holds the `exact` values, rounded up.
    #[inline(always)]
    fn set_from_tile<S: Simd, T: Float>(
        &mut self,
        simd: S,
        index: usize,
        exact: impl Iterator<Item = T>,
        slot: usize,
        strip: usize,
    ) {
        let thresholds = &self.layout.numbers.columns[slot].thresholds;
        let keys = self.keys.strip_mut(slot, strip);
        thresholds.set_keys(simd, &self.tile.0[index], keys);
        if size_of::<T>() > size_of::<f32>() {
            thresholds.correct(exact.map(T::widen), keys);
        }
    }
}

impl Task<'_> {
    /// The codes of these rows in a categorical feature.
    #[inline(always)]
    pub(super) fn codes(&self, feature: usize) -> &[u32] {
        match &self.table.storage {
            Storage::Columns(columns) if let Column::Categorical { codes, .. } = &columns[feature] => {
                &codes[self.rows.clone()]
            }
            _ => unreachable!("an aligned table has codes for each categorical feature"),
        }
    }
}
