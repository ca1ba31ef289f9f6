//! Keeps the ranks of a dense table by column and by row, and reads a node's ranks back.
//!
//! A rank is read as four bytes and masked, so that one loop serves every width.

#![allow(unsafe_code)]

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

const ROWS_PER_BLOCK: usize = 64;
/// A node reads by row once it has so small a share of the rows that it would use little of a column's cache lines,
/// and so few that its descendants find them in the cache.
const SPARSITY: usize = 8;
const MOST_READ_BY_ROW: usize = 1 << 17;
/// No node does if a row has so many cache lines for each feature that is read.
const LINES_PER_TRY: usize = 2;
/// A column of at most this many rows is fetched whole, ahead of its turn.
const SHORT_COLUMN: usize = 4096;
/// The most features in one call.
pub(crate) const MOST_GATHERED: usize = 32;
/// A node whose rows take more than this is not in the near caches, so they are fetched some rows ahead.
const CACHED_BYTES: usize = 256 << 10;
const ROWS_AHEAD: usize = 32;
/// The same for a column, where a node has too few of its rows for the hardware to see a stream.
const CACHED_COLUMN: usize = 1 << 20;
const CELLS_AHEAD: usize = 128;

/// Where a feature's rank lies within a row.
#[derive(Clone, Copy, Default)]
struct Field {
    offset: u32,
    mask: i32,
}

pub(crate) struct DenseRanks {
    rows: usize,
    /// The bytes of one row.
    stride: usize,
    fields: Vec<Field>,
    by_column: Vec<PackedColumn>,
    /// `stride` bytes for each row, and a word to spare, unless no node reads by row.
    by_row: Aligned<u8>,
    most_read_by_row: usize,
}

impl DenseRanks {
    /// `tries` is the number of features that a node reads.
    pub fn new(columns: Vec<PackedColumn>, rows: usize, tries: usize) -> Self {
        let (mut fields, mut stride) = (Vec::with_capacity(columns.len()), 0);
        for column in &columns {
            fields.push(Field { offset: stride as u32, mask: column.mask() });
            stride += column.width;
        }
        assert!(columns.iter().all(|column| column.bytes.len() == rows * column.width + WORD));

        let is_too_long = stride / CACHE_LINE >= LINES_PER_TRY * tries;
        let most_read_by_row = if is_too_long { 0 } else { (rows / SPARSITY).clamp(SMALL, MOST_READ_BY_ROW) };
        // A row that straddles no cache line is worth some room.
        let padded = stride.next_power_of_two();
        let stride = if padded <= CACHE_LINE && 8 * stride >= 5 * padded { padded } else { stride };
        let mut ranks = Self { rows, stride, fields, by_column: columns, by_row: Aligned::default(), most_read_by_row };
        if most_read_by_row > 0 {
            ranks.by_row = ranks.transposed();
        }
        ranks
    }

    fn transposed(&self) -> Aligned<u8> {
        let (stride, mut by_row) = (self.stride, Aligned::zeros(self.rows * self.stride + WORD));
        by_row[..self.rows * stride].par_chunks_mut(ROWS_PER_BLOCK * stride).enumerate().for_each(|(index, block)| {
            for (field, column) in self.fields.iter().zip(&self.by_column) {
                column.spread_into(block, index * ROWS_PER_BLOCK, field.offset as usize, stride);
            }
        });
        by_row
    }

    /// Whether a node of this many rows reads by row, and so gains from reading many features at once.
    #[inline(always)]
    pub fn reads_by_row(&self, len: usize) -> bool {
        len <= self.most_read_by_row
    }

    /// Writes the ranks of a node's rows, and up to seven more, to a slot of `out` for each feature.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        slot_len: usize,
    ) {
        if node.len() <= SMALL {
            self.gather_groups::<S, 4>(simd, features, rows, node, out, slot_len);
        } else {
            self.gather_many(simd, features, rows, node, out, slot_len);
        }
    }

    /// On its own, this loop has registers for twice the rows.
    #[simd]
    #[inline(never)]
    fn gather_many<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        slot_len: usize,
    ) {
        self.gather_groups::<S, 8>(simd, features, rows, node, out, slot_len);
    }

    #[inline(always)]
    fn gather_groups<S: Simd, const GROUP: usize>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        slot_len: usize,
    ) {
        let len = node.len().next_multiple_of(GROUP);
        assert!(rows.id_bound() <= self.rows && len <= slot_len && features.len() * slot_len <= out.len());
        let groups = rows.ids()[node.start..node.start + len].as_chunks::<GROUP>().0;
        if self.reads_by_row(node.len()) {
            let (mut fields, table, stride) = ([Field::default(); MOST_GATHERED], self.by_row.as_ptr(), self.stride);
            let fields = &mut fields[..features.len()];
            fields.iter_mut().zip(features).for_each(|(field, &feature)| *field = self.fields[feature]);
            let ahead = if node.len() * stride > CACHED_BYTES { ROWS_AHEAD / GROUP } else { groups.len() };
            for (group, ids) in groups.iter().enumerate() {
                for &id in groups.get(group + ahead).into_iter().flatten() {
                    prefetch_bytes(place(table, stride, id), stride);
                }
                let (rows, mut at) = (ids.map(|id| place(table, stride, id)), group * GROUP);
                for field in &*fields {
                    // SAFETY: every id in `Rows`, padding included, is below its bound, and so names a row, within
                    // which the field lies. The group lies within its slot, and the slot within `out`.
                    unsafe { read_group(simd, rows, *field, out.get_unchecked_mut(at..at + GROUP)) };
                    at += slot_len;
                }
            }
            return;
        }
        for (slot, &feature) in features.iter().enumerate() {
            if let Some(&next) = features.get(slot + 1).filter(|_| self.rows <= SHORT_COLUMN) {
                prefetch(&self.by_column[next].bytes);
            }
            let (column, out) = (&self.by_column[feature], &mut out[slot * slot_len..][..len]);
            let (first, width, field) = (column.bytes.as_ptr(), column.width, Field { offset: 0, mask: column.mask() });
            let is_cold = column.bytes.len() > CACHED_COLUMN && node.len() * SPARSITY < column.bytes.len();
            let ahead = if is_cold { CELLS_AHEAD / GROUP } else { groups.len() };
            for (group, (out, ids)) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip(groups).enumerate() {
                for &id in groups.get(group + ahead).into_iter().flatten() {
                    prefetch_line(place(first, width, id));
                }
                // SAFETY: as above, every id names a row of the column.
                unsafe { read_group(simd, ids.map(|id| place(first, width, id)), field, out) };
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn gather_cohort<S: Simd>(&self, features: S::i32s, ids: &Ids<S>, cohort: &Cohort<S>, out: &mut CohortRows<S>) {
        assert!(ids.bound() <= self.rows);
        let (mut places, mut masks) = ([(std::ptr::null(), 0); MOST_LANES], features);
        for (lane, place) in places[..lanes::<S>()].iter_mut().enumerate() {
            let field = self.fields[features[lane] as usize];
            masks[lane] = field.mask;
            *place = if self.reads_by_row(SMALL) {
                (self.by_row.as_ptr().wrapping_add(field.offset as usize), self.stride)
            } else {
                let column = &self.by_column[features[lane] as usize];
                (column.bytes.as_ptr(), column.width)
            };
        }
        for (out, ids) in out[..cohort.longest()].iter_mut().zip(ids.rows()) {
            // SAFETY: every id is below its bound, and so names a row, of the table or of the column.
            *out = S::i32s::from_fn(
                features.token(),
                #[inline(always)]
                |lane| unsafe { read(place(places[lane].0, places[lane].1, ids[lane])) },
            ) & masks;
        }
    }
}

#[inline(always)]
fn place(first: *const u8, stride: usize, id: i32) -> *const u8 {
    first.wrapping_add(id as u32 as usize * stride)
}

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

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    #[test]
    fn reads_back_ranks_of_every_width_by_row_and_by_column() {
        let (mut random, len) = (Random::new(0), 1000);
        let mut column = |bits: u32| (0..len).map(|_| random.below(1 << bits) as u32).collect::<Vec<_>>();
        let columns = [30, 1, 17, 8, 9].map(&mut column);
        let ranks = DenseRanks::new(columns.iter().map(|ranks| PackedColumn::new(ranks)).collect(), len, 2);
        let mut rows = Rows::new(len, 0, false);
        let ids = Vec::from_iter((0..len as i32).rev());
        dispatch!(supported_levels()[0], simd => rows.fill(simd, &ids, &ids, &[], &vec![1; len]));
        assert!(ranks.reads_by_row(7) && !ranks.reads_by_row(301));
        for (node, level) in
            [0..len, 0..3, 993..len, 100..401, 5..50].into_iter().zip(supported_levels().into_iter().cycle())
        {
            let mut out = vec![0; 5 * len];
            dispatch!(level, simd => ranks.gather(simd, &[0, 1, 2, 3, 4], &rows, node.clone(), &mut out, len));
            for (column, slot) in columns.iter().zip(out.chunks(len)) {
                let plain: Vec<_> = node.clone().map(|place| column[len - 1 - place] as i32).collect();
                assert_eq!(slot[..plain.len()], plain);
            }
        }
    }
}
