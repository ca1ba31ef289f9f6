//! Stores each rank in the fewest bytes, by column and by row, and reads a node's ranks back.
//!
//! A rank is read as four bytes and masked, so that one loop serves every width.

#![allow(unsafe_code)]

use std::ops::Range;

use rayon::prelude::*;

use super::rows::Rows;

const WORD: usize = size_of::<u32>();
const ROWS_PER_BLOCK: usize = 64;
/// A node reads by row once it holds less than one row in this many: its few cache lines then serve every feature.
const SPARSEST_BY_COLUMN: usize = 64;
/// Ranks are read in groups, so that the loop's length varies less between nodes.
const GROUP: usize = 4;

pub(crate) struct PackedColumn {
    /// `width` bytes per row, and a word to spare.
    bytes: Vec<u8>,
    width: usize,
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
        let width = ranks.iter().fold(1, |bits, rank| bits | rank).ilog2() as usize / 8 + 1;
        let mut bytes = vec![0; ranks.len() * width + WORD];
        for_width!(width, pack(ranks, &mut bytes));
        Self { bytes, width }
    }
}

/// Where a feature lies within a row.
#[derive(Clone, Copy)]
struct Field {
    offset: u32,
    mask: u32,
}

pub(crate) struct DenseRanks {
    rows: usize,
    columns: Vec<PackedColumn>,
    /// `stride` bytes per row, and a word to spare.
    by_row: Vec<u8>,
    stride: usize,
    fields: Vec<Field>,
}

impl DenseRanks {
    pub fn new(columns: Vec<PackedColumn>, rows: usize) -> Self {
        fn spread<const WIDTH: usize>(column: &[u8], block: &mut [u8], offset: usize, stride: usize) {
            for (row, rank) in block.chunks_exact_mut(stride).zip(column.as_chunks::<WIDTH>().0) {
                row[offset..offset + WIDTH].copy_from_slice(rank);
            }
        }
        let (mut fields, mut stride) = (Vec::with_capacity(columns.len()), 0);
        for column in &columns {
            assert_eq!(column.bytes.len(), rows * column.width + WORD);
            fields.push(Field { offset: stride as u32, mask: u32::MAX >> (32 - 8 * column.width) });
            stride += column.width;
        }
        let mut by_row = vec![0; rows * stride + WORD];
        by_row[..rows * stride].par_chunks_mut(ROWS_PER_BLOCK * stride).enumerate().for_each(|(index, block)| {
            for (column, field) in columns.iter().zip(&fields) {
                let ranks = &column.bytes[index * ROWS_PER_BLOCK * column.width..];
                for_width!(column.width, spread(ranks, block, field.offset as usize, stride));
            }
        });
        Self { rows, columns, by_row, stride, fields }
    }

    /// Writes the ranks of a node's rows to the start of `out`, and up to three more.
    #[inline(always)]
    pub fn gather(&self, feature: usize, rows: &Rows, node: Range<usize>, out: &mut [i32]) {
        assert!(rows.id_bound() <= self.rows);
        let field = self.fields[feature];
        let (bytes, stride) = if node.len() * SPARSEST_BY_COLUMN < self.rows {
            (&self.by_row[field.offset as usize..], self.stride)
        } else {
            (&self.columns[feature].bytes[..], self.columns[feature].width)
        };
        let len = node.len().next_multiple_of(GROUP);
        let groups = rows.ids()[node.start..node.start + len].as_chunks::<GROUP>().0;
        for (out, ids) in out[..len].as_chunks_mut::<GROUP>().0.iter_mut().zip(groups) {
            for (out, &id) in out.iter_mut().zip(ids) {
                // SAFETY: every id in `Rows`, padding included, is below its bound, which is at most `self.rows`.
                // `bytes` starts within the first of that many rows of `stride` bytes, and has a word to spare.
                let word = unsafe { bytes.as_ptr().add(id as u32 as usize * stride).cast::<u32>().read_unaligned() };
                *out = (u32::from_le(word) & field.mask) as i32;
            }
        }
    }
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
        let ranks = DenseRanks::new(columns.iter().map(|ranks| PackedColumn::new(ranks)).collect(), len);
        let mut rows = Rows::new(len, false);
        rows.fill((0..len).rev().map(|id| (id as u32, 1, 0)));
        for (feature, column) in columns.iter().enumerate() {
            for node in [0..len, 0..3, 993..len, 100..401] {
                let mut out = vec![0; node.len() + GROUP];
                ranks.gather(feature, &rows, node.clone(), &mut out);
                let plain: Vec<_> = node.map(|place| column[len - 1 - place] as i32).collect();
                assert_eq!(out[..plain.len()], plain);
            }
        }
    }
}
