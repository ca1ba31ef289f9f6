//! The ranks of the values that one column of a sparse table stores.

use std::ops::Range;

use crate::kernels::rows::Rows;

/// A column that stores a value in one of so many rows gets an index, which then is at most a few times its size.
const INDEXED_SPARSITY: usize = 256;
/// Looking up a row costs about as much as passing so many entries, with and without an index.
const ENTRIES_PER_LOOKUP: [usize; 2] = [2, 8];

pub(super) struct SparseColumn {
    pub zero: i32,
    /// The rows that store a value, rising, and their ranks.
    entries: Vec<(i32, i32)>,
    /// For each 32 rows, a bit for those that store a value, and the entries before them. It may be empty.
    index: Vec<(u32, u32)>,
}

impl SparseColumn {
    pub fn new(entries: Vec<(i32, i32)>, zero: i32, rows: usize) -> Self {
        let mut index = vec![(0u32, 0); if entries.len() * INDEXED_SPARSITY >= rows { rows.div_ceil(32) } else { 0 }];
        if !index.is_empty() {
            entries.iter().for_each(|&(row, _)| index[row as usize / 32].0 |= 1 << (row % 32));
            index.iter_mut().fold(0, |sum, (bits, before)| {
                *before = sum;
                sum + bits.count_ones()
            });
        }
        Self { zero, entries, index }
    }

    /// Whether looking up each of so many rows beats a pass over the column.
    #[inline(always)]
    pub fn is_searched(&self, rows: usize) -> bool {
        rows * ENTRIES_PER_LOOKUP[usize::from(self.index.is_empty())] < self.entries.len()
    }

    /// Lists the index within a node and the rank of each value that is stored there.
    #[inline(always)]
    pub fn within<'o>(&self, rows: &Rows, node: Range<usize>, out: &'o mut Vec<(u32, i32)>) -> &'o [(u32, i32)] {
        if out.len() < self.entries.len() {
            out.resize(self.entries.len(), (0, 0));
        }
        let (out, places, mut count) = (&mut out[..], rows.places(), 0);
        for &(row, rank) in &self.entries {
            let index = places[row as usize].wrapping_sub(node.start as u32);
            out[count] = (index, rank);
            count += usize::from((index as usize) < node.len());
        }
        &out[..count]
    }

    /// Writes the ranks of a node's rows.
    #[inline(always)]
    pub fn gather(&self, rows: &Rows, node: Range<usize>, out: &mut [i32]) {
        let (len, ids) = (node.len(), &rows.ids()[node.clone()]);
        if !self.is_searched(len) {
            out[..len].fill(self.zero);
            let (places, spare) = (rows.places(), &mut 0);
            for &(row, rank) in &self.entries {
                let index = places[row as usize].wrapping_sub(node.start as u32) as usize;
                let cell = std::hint::select_unpredictable(index < len, &mut out[index.min(len - 1)], &mut *spare);
                *cell = rank;
            }
            return;
        }
        let last = self.entries.len() - 1;
        for (out, &id) in out.iter_mut().zip(ids) {
            let place = match self.index.get(id as usize / 32) {
                Some((bits, before)) => (before + (bits & ((1 << (id % 32)) - 1)).count_ones()) as usize,
                None => self.entries.partition_point(|entry| entry.0 < id),
            };
            let (row, rank) = self.entries[place.min(last)];
            *out = std::hint::select_unpredictable(row == id, rank, self.zero);
        }
    }
}
