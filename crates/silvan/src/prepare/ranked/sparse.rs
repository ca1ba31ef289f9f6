//! The ranks of the values that one column of a sparse table stores. Each such value is an *entry*; other rows hold
//! zero.
//!
//! A node reads a column in one of two ways: it passes over all entries and keeps its own, or it looks up each of its
//! rows.

use std::ops::Range;

use crate::kernels::memory::prefetch_bytes;
use crate::kernels::rows::Rows;

/// A column gets an index if at least one in so many rows has an entry. The index is then at most a few times its size.
const INDEXED_SPARSITY: usize = 256;
/// Looking up a row costs about as much as passing so many entries, with and without an index.
const ENTRIES_PER_LOOKUP: [usize; 2] = [2, 8];
/// The length of a usual column. The CPU fetches the rest of a longer one by itself.
const PREFETCHED_BYTES: usize = 256;

pub(super) struct SparseColumn {
    /// The rank of zero.
    pub zero: i32,
    /// The rows that store a value, rising, and their ranks.
    entries: Vec<(i32, i32)>,
    /// For each run of 32 rows, a bit for each that has an entry, and the number of entries before the run. Without an
    /// index this is empty, and a look-up is a binary search.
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

    /// Starts loading the first entries.
    #[inline(always)]
    pub fn prefetch(&self) {
        prefetch_bytes(self.entries.as_ptr().cast(), PREFETCHED_BYTES);
    }

    /// Whether looking up each of so many rows beats a pass over the column.
    #[inline(always)]
    pub fn prefers_look_ups(&self, rows: usize) -> bool {
        rows * ENTRIES_PER_LOOKUP[usize::from(self.index.is_empty())] < self.entries.len()
    }

    /// Lists the index within a node and the rank of each value that is stored there.
    #[inline(always)]
    pub fn stored_in<'o>(&self, rows: &Rows, node: Range<usize>, out: &'o mut Vec<(u32, i32)>) -> &'o [(u32, i32)] {
        if out.len() < self.entries.len() {
            out.resize(self.entries.len(), (0, 0));
        }
        let out = &mut out[..];
        let places = rows.places();
        let mut count = 0;
        for &(row, rank) in &self.entries {
            let index = index_in_node(places[row as usize], &node);
            // An entry outside the node is overwritten by the next, which needs no branch.
            out[count] = (index, rank);
            count += usize::from((index as usize) < node.len());
        }
        &out[..count]
    }

    /// Writes the ranks of a node's rows.
    #[inline(always)]
    pub fn gather(&self, rows: &Rows, node: Range<usize>, out: &mut [i32]) {
        let len = node.len();
        let ids = &rows.ids()[node.clone()];
        if !self.prefers_look_ups(len) {
            out[..len].fill(self.zero);
            let places = rows.places();
            // Entries outside the node are written here, which needs no branch.
            let spare = &mut 0;
            for &(row, rank) in &self.entries {
                let index = index_in_node(places[row as usize], &node) as usize;
                let cell = std::hint::select_unpredictable(index < len, &mut out[index.min(len - 1)], &mut *spare);
                *cell = rank;
            }
            return;
        }
        let last = self.entries.len() - 1;
        for (out, &id) in out.iter_mut().zip(ids) {
            // The number of entries before this row, which is where its own lies if it has one.
            let entry = match self.index.get(id as usize / 32) {
                Some((bits, before)) => (before + ones_below(*bits, id % 32)) as usize,
                None => self.entries.partition_point(|entry| entry.0 < id),
            };
            let (row, rank) = self.entries[entry.min(last)];
            *out = std::hint::select_unpredictable(row == id, rank, self.zero);
        }
    }
}

/// A place before the node wraps around, so one comparison with the node's length tells whether a row is in it.
#[inline(always)]
fn index_in_node(place: u32, node: &Range<usize>) -> u32 {
    place.wrapping_sub(node.start as u32)
}

/// The number of set bits below the one at `index`.
#[inline(always)]
fn ones_below(bits: u32, index: i32) -> u32 {
    (bits & ((1 << index) - 1)).count_ones()
}
