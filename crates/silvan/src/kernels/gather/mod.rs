//! Keeps the ranks of a dense table by column and by row, and *gathers* them: reads those of a node's rows by their
//! ids.
//!
//! A large node reads by column. A small one reads by row, so that a few cache lines serve all its features. A rank is
//! read as a word of four bytes and masked, so that one loop serves every width.

#![allow(unsafe_code)]

#[cfg(test)]
mod tests;

use std::ops::Range;

use fearless_simd::i32x4;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::cohort::{Cohort, CohortRows, SMALL};
use super::memory::{Aligned, CACHE_LINE, prefetch, prefetch_bytes, prefetch_line};
use super::packed::{PackedColumn, WORD};
use super::rows::{Ids, Rows};
use super::vector::{MOST_LANES, lanes};

/// The most features in one call.
pub(crate) const MOST_GATHERED: usize = 32;
/// The rows that one task copies out of the columns.
const ROWS_PER_BLOCK: usize = 64;

/// A node with at most one in so many rows would use little of a column's cache lines, so it reads by row.
const SPARSITY: usize = 8;
/// A node with more rows reads by column anyway, since its descendants would not find its rows in the cache.
const MOST_READ_BY_ROW: usize = 1 << 17;
/// No node reads by row if a row takes this many cache lines for each feature that is read.
const LINES_PER_TRY: usize = 2;

/// A column of at most this many rows is prefetched whole, while the one before it is read.
const SHORT_COLUMN: usize = 4096;
/// A node whose rows take more bytes is not in the near caches, so it prefetches `ROWS_AHEAD` rows ahead.
const CACHED_BYTES: usize = 256 << 10;
const ROWS_AHEAD: usize = 32;
/// A column of more bytes is prefetched `CELLS_AHEAD` rows ahead, if a node has too few of its rows for the hardware
/// to see a stream.
const CACHED_COLUMN: usize = 1 << 20;
const CELLS_AHEAD: usize = 128;

/// Where a feature's rank lies within a row.
#[derive(Clone, Copy, Default)]
struct Field {
    offset: u32,
    mask: i32,
}

/// Invariant, which [`Self::new`] sets up and nothing changes: for every id below `rows`, a word can be read
///
/// - in each column, at `id · width`;
/// - in `by_row`, at `id · row_bytes` plus any field's offset, unless `most_read_by_row` is zero.
pub(crate) struct DenseRanks {
    rows: usize,
    row_bytes: usize,
    fields: Vec<Field>,
    by_column: Vec<PackedColumn>,
    by_row: Aligned<u8>,
    /// The most rows in a node that reads by row.
    most_read_by_row: usize,
}

impl DenseRanks {
    /// `tries` is the number of features that a node reads.
    pub fn new(columns: Vec<PackedColumn>, rows: usize, tries: usize) -> Self {
        let mut fields = Vec::with_capacity(columns.len());
        let mut row_bytes = 0;
        for column in &columns {
            assert!(padded_len(rows, column.width()) == Some(column.bytes().len()), "a column has the wrong length");
            fields.push(Field { offset: u32::try_from(row_bytes).expect("a row is too long"), mask: column.mask() });
            row_bytes += column.width();
        }

        let is_too_long = row_bytes / CACHE_LINE >= LINES_PER_TRY * tries;
        let most_read_by_row = if is_too_long { 0 } else { (rows / SPARSITY).clamp(SMALL, MOST_READ_BY_ROW) };
        // A row that straddles no cache line is worth leaving up to three eighths of it empty.
        let padded = row_bytes.next_power_of_two();
        let row_bytes = if padded <= CACHE_LINE && 8 * row_bytes >= 5 * padded { padded } else { row_bytes };
        let mut ranks =
            Self { rows, row_bytes, fields, by_column: columns, by_row: Aligned::default(), most_read_by_row };
        if most_read_by_row > 0 {
            ranks.by_row = ranks.transposed();
        }
        ranks
    }

    fn transposed(&self) -> Aligned<u8> {
        let row_bytes = self.row_bytes;
        let mut by_row = Aligned::zeros(padded_len(self.rows, row_bytes).expect("the table is too large"));
        let blocks = by_row[..self.rows * row_bytes].par_chunks_mut(ROWS_PER_BLOCK * row_bytes);
        blocks.enumerate().for_each(|(index, block)| {
            for (field, column) in self.fields.iter().zip(&self.by_column) {
                column.spread_into(block, index * ROWS_PER_BLOCK, field.offset as usize, row_bytes);
            }
        });
        by_row
    }

    /// Whether a node of this many rows reads by row, and so gains from reading many features at once.
    #[inline(always)]
    pub fn reads_by_row(&self, len: usize) -> bool {
        len <= self.most_read_by_row
    }

    /// Writes the ranks of a node's rows, and up to seven more, to `out`. The features begin `out_stride` apart.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        out_stride: usize,
    ) {
        if node.len() <= SMALL {
            self.gather_groups::<S, 4>(simd, features, rows, node, out, out_stride);
        } else {
            self.gather_many(simd, features, rows, node, out, out_stride);
        }
    }

    /// In a function of its own, the loop has enough registers for groups of eight rows.
    #[simd]
    #[inline(never)]
    fn gather_many<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        out_stride: usize,
    ) {
        self.gather_groups::<S, 8>(simd, features, rows, node, out, out_stride);
    }

    /// Reads `GROUP` rows at a time, and so may run on into the next node or the padding.
    #[inline(always)]
    fn gather_groups<S: Simd, const GROUP: usize>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        out_stride: usize,
    ) {
        let len = node.len().next_multiple_of(GROUP);
        assert!(rows.id_bound() <= self.rows, "the rows are those of a longer table");
        let is_roomy = len <= out_stride && features.len().saturating_mul(out_stride) <= out.len();
        assert!(is_roomy, "the output is too short");
        let groups = rows.ids()[node.start..node.start + len].as_chunks::<GROUP>().0;
        if self.reads_by_row(node.len()) {
            let first = self.by_row.as_ptr();
            let row_bytes = self.row_bytes;
            let mut fields = [Field::default(); MOST_GATHERED];
            let fields = &mut fields[..features.len()];
            fields.iter_mut().zip(features).for_each(|(field, &feature)| *field = self.fields[feature]);
            // Looking all the groups ahead finds none, which turns prefetching off.
            let ahead = if node.len() * row_bytes > CACHED_BYTES { ROWS_AHEAD / GROUP } else { groups.len() };
            for (group, ids) in groups.iter().enumerate() {
                for &id in groups.get(group + ahead).into_iter().flatten() {
                    prefetch_bytes(address(first, row_bytes, id), row_bytes);
                }
                let rows = ids.map(|id| address(first, row_bytes, id));
                let mut at = group * GROUP;
                for field in &*fields {
                    // SAFETY: by the invariant of `Rows` and the first check, every id is below `self.rows`. The node
                    // has a row and reads by row, so `most_read_by_row` is not zero, and the invariant of `Self` allows
                    // the reads. The group ends within `len`, so the second check keeps it within `out`.
                    unsafe { read_group(simd, rows, *field, out.get_unchecked_mut(at..at + GROUP)) };
                    at += out_stride;
                }
            }
            return;
        }
        for (index, &feature) in features.iter().enumerate() {
            if let Some(&next) = features.get(index + 1).filter(|_| self.rows <= SHORT_COLUMN) {
                prefetch(self.by_column[next].bytes());
            }
            let column = &self.by_column[feature];
            let out = &mut out[index * out_stride..][..len];
            let first = column.bytes().as_ptr();
            let width = column.width();
            let field = Field { offset: 0, mask: column.mask() };
            let is_cold = column.bytes().len() > CACHED_COLUMN && node.len() * SPARSITY < column.bytes().len();
            let ahead = if is_cold { CELLS_AHEAD / GROUP } else { groups.len() };
            for (group, (out, ids)) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip(groups).enumerate() {
                for &id in groups.get(group + ahead).into_iter().flatten() {
                    prefetch_line(address(first, width, id));
                }
                // SAFETY: by the invariant of `Rows` and the first check, every id is below `self.rows`, so the
                // invariant of `Self` allows the reads.
                unsafe { read_group(simd, ids.map(|id| address(first, width, id)), field, out) };
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn gather_cohort<S: Simd>(&self, features: S::i32s, ids: &Ids<S>, cohort: &Cohort<S>, out: &mut CohortRows<S>) {
        assert!(ids.bound() <= self.rows, "the rows are those of a longer table");
        // For each lane, the address of its feature in the first row, and the bytes from one row to the next.
        let mut sources = [(std::ptr::null(), 0); MOST_LANES];
        let mut masks = features;
        for (lane, source) in sources[..lanes::<S>()].iter_mut().enumerate() {
            let field = self.fields[features[lane] as usize];
            masks[lane] = field.mask;
            *source = if self.reads_by_row(SMALL) {
                (self.by_row.as_ptr().wrapping_add(field.offset as usize), self.row_bytes)
            } else {
                let column = &self.by_column[features[lane] as usize];
                (column.bytes().as_ptr(), column.width())
            };
        }
        for (out, ids) in out[..cohort.longest()].iter_mut().zip(ids.rows()) {
            // SAFETY: by the invariant of `Ids` and the check above, every id is below `self.rows`. A source lies in
            // `by_row` only if `most_read_by_row` is not zero. So the invariant of `Self` allows the reads.
            *out = S::i32s::from_fn(
                features.token(),
                #[inline(always)]
                |lane| unsafe { read(address(sources[lane].0, sources[lane].1, ids[lane])) },
            ) & masks;
        }
    }
}

/// The bytes of so many rows and a spare word, unless that overflows.
fn padded_len(rows: usize, row_bytes: usize) -> Option<usize> {
    rows.checked_mul(row_bytes)?.checked_add(WORD)
}

/// Where the row with this id begins.
#[inline(always)]
fn address(first: *const u8, stride: usize, id: i32) -> *const u8 {
    first.wrapping_add(id as u32 as usize * stride)
}

/// Reads one field of several rows.
///
/// # Safety
///
/// A word can be read at the field's offset in each row.
#[inline(always)]
unsafe fn read_group<S: Simd, const GROUP: usize>(simd: S, rows: [*const u8; GROUP], field: Field, out: &mut [i32]) {
    for (out, rows) in out.as_chunks_mut::<4>().0.iter_mut().zip(rows.as_chunks::<4>().0) {
        // SAFETY: the caller's promise.
        let words = rows.map(|row| unsafe { read(row.add(field.offset as usize)) });
        (i32x4::load_array(simd, words) & field.mask).store_array(out);
    }
}

/// # Safety
///
/// A word can be read there.
#[inline(always)]
unsafe fn read(from: *const u8) -> i32 {
    // SAFETY: the caller's promise.
    i32::from_le(unsafe { from.cast::<i32>().read_unaligned() })
}
