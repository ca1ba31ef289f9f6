//! Stores each rank in the fewest bytes, by column and by row, and reads a node's ranks back.
//!
//! A rank is read as four bytes and masked, so that one loop serves every width.

#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::prelude::*;
use rayon::prelude::*;

use super::cohort::{Across, Cohort, SMALL};
use super::memory::{CACHE_LINE, prefetch, zeros};
use super::rows::{Ids, Rows};
use super::vector::{MOST_LANES, lanes};

const WORD: usize = size_of::<u32>();
const ROWS_PER_BLOCK: usize = 64;
/// How many more cache lines a node may touch to read by row, since its descendants then find them in the cache.
const REUSE: usize = 2;
/// A column of at most this many rows is fetched whole, ahead of its turn.
const SHORT_COLUMN: usize = 4096;
/// Ranks are read in groups, so that the loop's length varies less between nodes.
const GROUP: usize = 4;
/// A node whose rows take more than this is not in the near caches, so they are fetched some groups ahead.
const CACHED_BYTES: usize = 256 << 10;
const GROUPS_AHEAD: usize = 8;

pub(crate) struct PackedColumn {
    /// `width` bytes per row, and a word to spare.
    bytes: Vec<u8>,
    width: usize,
    /// The bits of the greatest rank, and at least one.
    pub bits: u32,
}

/// Calls `$function::<WIDTH>` for a width that is known only at run time.
macro_rules! for_width {
    ($width:expr, $function:ident $arguments:tt) => {
        match $width {
            1 => $function::<1> $arguments,
            2 => $function::<2> $arguments,
            3 => $function::<3> $arguments,
            _ => $function::<4> $arguments,
        }
    };
}

impl PackedColumn {
    pub fn new(ranks: &[u32]) -> Self {
        fn pack<const WIDTH: usize>(ranks: &[u32], bytes: &mut [u8]) {
            for (out, rank) in bytes.as_chunks_mut::<WIDTH>().0.iter_mut().zip(ranks) {
                out.copy_from_slice(&rank.to_le_bytes()[..WIDTH]);
            }
        }
        let bits = ranks.iter().fold(1, |bits, rank| bits | rank).ilog2() + 1;
        let width = bits.div_ceil(8) as usize;
        let mut bytes = zeros(ranks.len() * width + WORD);
        for_width!(width, pack(ranks, &mut bytes));
        Self { bytes, width, bits }
    }

    /// Sets the bits of each word from `shift` on to the rank of a row, from `first_row` on.
    pub fn merge_into(&self, words: &mut [i32], first_row: usize, shift: u32) {
        fn merge<const WIDTH: usize>(bytes: &[u8], words: &mut [i32], shift: u32) {
            for (word, rank) in words.iter_mut().zip(bytes.as_chunks::<WIDTH>().0) {
                *word |= rank.iter().rev().fold(0, |rank, &byte| rank << 8 | i32::from(byte)) << shift;
            }
        }
        for_width!(self.width, merge(&self.bytes[first_row * self.width..], words, shift));
    }
}

/// Where a feature's rank lies within a row.
#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    mask: u32,
}

pub(crate) struct DenseRanks {
    rows: usize,
    /// The bytes of all fields of one row.
    stride: usize,
    fields: Vec<Field>,
    by_column: Vec<PackedColumn>,
    /// `stride` bytes for each row, and a word to spare, unless no node reads by row.
    by_row: Vec<u8>,
    most_read_by_row: usize,
}

impl DenseRanks {
    /// `tries` is the number of features that a node reads.
    pub fn new(columns: Vec<PackedColumn>, rows: usize, tries: usize) -> Self {
        let (mut fields, mut stride) = (Vec::with_capacity(columns.len()), 0);
        for column in &columns {
            fields.push(Field { offset: stride as u32, mask: u32::MAX >> (32 - 8 * column.width) });
            stride += column.width;
        }
        assert!(columns.iter().all(|column| column.bytes.len() == rows * column.width + WORD));

        let (row_lines, column_lines) = (stride / CACHE_LINE + 1, rows * stride / fields.len() / CACHE_LINE + 1);
        let most_read_by_row =
            if row_lines > REUSE * tries { 0 } else { REUSE * tries * column_lines / row_lines.min(tries) };
        let mut ranks = Self { rows, stride, fields, by_column: columns, by_row: Vec::new(), most_read_by_row };
        if most_read_by_row > 0 {
            ranks.by_row = ranks.transposed();
        }
        ranks
    }

    fn transposed(&self) -> Vec<u8> {
        fn spread<const WIDTH: usize>(column: &[u8], block: &mut [u8], offset: usize, stride: usize) {
            for (row, rank) in block.chunks_exact_mut(stride).zip(column.as_chunks::<WIDTH>().0) {
                row[offset..offset + WIDTH].copy_from_slice(rank);
            }
        }
        let (stride, mut by_row) = (self.stride, zeros(self.rows * self.stride + WORD));
        by_row[..self.rows * stride].par_chunks_mut(ROWS_PER_BLOCK * stride).enumerate().for_each(|(index, block)| {
            for (field, column) in self.fields.iter().zip(&self.by_column) {
                let ranks = &column.bytes[index * ROWS_PER_BLOCK * column.width..];
                for_width!(column.width, spread(ranks, block, field.offset as usize, stride));
            }
        });
        by_row
    }

    /// Whether a node of this many rows reads by row, and so gains from reading many features at once.
    #[inline(always)]
    pub fn reads_by_row(&self, len: usize) -> bool {
        len <= self.most_read_by_row && !self.by_row.is_empty()
    }

    /// Writes the ranks of a node's rows, and up to three more, to a slot of `out` for each feature.
    #[inline(always)]
    pub fn gather(&self, features: &[usize], rows: &Rows, node: Range<usize>, out: &mut [i32], slot_len: usize) {
        let len = node.len().next_multiple_of(GROUP);
        assert!(rows.id_bound() <= self.rows && len <= slot_len && features.len() * slot_len <= out.len());
        let groups = rows.ids()[node.start..node.start + len].as_chunks::<GROUP>().0;
        if self.reads_by_row(node.len()) {
            let is_cold = node.len() * self.stride > CACHED_BYTES;
            for (group, ids) in groups.iter().enumerate() {
                for &id in groups.get(group + GROUPS_AHEAD).filter(|_| is_cold).into_iter().flatten() {
                    prefetch(&self.by_row[id as usize * self.stride..][..self.stride]);
                }
                for (slot, &feature) in features.iter().enumerate() {
                    let (field, at) = (self.fields[feature], slot * slot_len + group * GROUP);
                    // SAFETY: every id in `Rows`, padding included, is below its bound, and so names a row, within
                    // which the field lies. The group lies within its slot, and the slot within `out`.
                    unsafe {
                        let first = self.by_row.as_ptr().add(field.offset as usize);
                        read_group(first, self.stride, field.mask, ids, out.get_unchecked_mut(at..at + GROUP));
                    }
                }
            }
            return;
        }
        for (slot, &feature) in features.iter().enumerate() {
            if let Some(&next) = features.get(slot + 1).filter(|_| self.rows <= SHORT_COLUMN) {
                prefetch(&self.by_column[next].bytes);
            }
            let (column, out) = (&self.by_column[feature], &mut out[slot * slot_len..][..len]);
            let (first, mask) = (column.bytes.as_ptr(), u32::MAX >> (u32::BITS - column.bits));
            for (out, ids) in out.as_chunks_mut::<GROUP>().0.iter_mut().zip(groups) {
                // SAFETY: as above, every id names a row of the column.
                unsafe { read_group(first, column.width, mask, ids, out) };
            }
        }
    }

    /// Reads one feature for each node of a cohort.
    #[inline(always)]
    pub fn gather_across<S: Simd>(&self, features: S::i32s, ids: &Ids<S>, cohort: &Cohort<S>, out: &mut Across<S>) {
        assert!(ids.bound() <= self.rows);
        let (mut places, mut masks) = ([(std::ptr::null(), 0); MOST_LANES], features);
        for (lane, place) in places[..lanes::<S>()].iter_mut().enumerate() {
            let field = self.fields[features[lane] as usize];
            masks[lane] = field.mask as i32;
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
                |lane| unsafe { read(places[lane].0, places[lane].1, ids[lane]) } as i32,
            ) & masks;
        }
    }
}

/// # Safety
///
/// A word can be read at `first`, plus `stride` times each id.
#[inline(always)]
unsafe fn read_group(first: *const u8, stride: usize, mask: u32, ids: &[i32; GROUP], out: &mut [i32]) {
    for (out, &id) in out.iter_mut().zip(ids) {
        // SAFETY: the caller's promise.
        *out = (unsafe { read(first, stride, id) } & mask) as i32;
    }
}

/// # Safety
///
/// As for [`read_group`].
#[inline(always)]
unsafe fn read(first: *const u8, stride: usize, id: i32) -> u32 {
    // SAFETY: the caller's promise.
    u32::from_le(unsafe { first.add(id as u32 as usize * stride).cast::<u32>().read_unaligned() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Random;

    #[test]
    fn reads_back_ranks_of_every_width_by_row_and_by_column() {
        let (mut random, len) = (Random::new(0), 1000);
        let mut column = |bits: u32| (0..len).map(|_| random.below(1 << bits) as u32).collect::<Vec<_>>();
        let columns = [30, 1, 17, 8, 9].map(&mut column);
        let ranks = DenseRanks::new(columns.iter().map(|ranks| PackedColumn::new(ranks)).collect(), len, 2);
        let mut rows = Rows::new(len, 0, false);
        rows.fill((0..len).rev().map(|id| (id as u32, 1, 0)), &[]);
        assert!(ranks.reads_by_row(7) && !ranks.reads_by_row(301));
        for node in [0..len, 0..3, 993..len, 100..401] {
            let mut out = vec![0; 5 * len];
            ranks.gather(&[0, 1, 2, 3, 4], &rows, node.clone(), &mut out, len);
            for (column, slot) in columns.iter().zip(out.chunks(len)) {
                let plain: Vec<_> = node.clone().map(|place| column[len - 1 - place] as i32).collect();
                assert_eq!(slot[..plain.len()], plain);
            }
        }
    }
}
