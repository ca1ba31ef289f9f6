//! Rows as the walk reads them: lists of integer keys.
//!
//! Where a missing value matters, a row has two keys for the feature: one that sends a missing value left, and one that sends it right.

use super::{BLOCK, HIGHEST_KEY};
use crate::kernels::keys::INFINITY_KEY;
use crate::kernels::memory::Aligned;

/// Which slot of a row holds which key.
#[derive(Clone, Copy)]
pub(crate) struct RowShape {
    pub(super) features: usize,
    /// The bit of a slot that picks a feature's second key.
    pub(super) second_key: usize,
    has_missing: bool,
}

impl RowShape {
    pub fn new(features: usize, has_missing: bool) -> Self {
        Self { features, second_key: features.next_power_of_two(), has_missing }
    }

    /// Where the keys that send missing values right begin, if rows have them.
    fn second_keys(self) -> Option<usize> {
        self.has_missing.then_some(self.second_key)
    }

    pub fn keys_per_row(self) -> usize {
        self.second_keys().unwrap_or(0) + self.features
    }

    pub(super) fn slot_mask(self) -> u32 {
        (self.second_key + self.second_keys().unwrap_or(0) - 1) as u32
    }

    pub(super) fn slot_bits(self) -> u32 {
        self.second_key.ilog2() + 1
    }
}

/// The keys of some rows. None exceeds [`HIGHEST_KEY`], which the walk relies on.
pub(crate) struct Keys {
    keys: Aligned<u32>,
    pub shape: RowShape,
    rows: usize,
    /// Whether each block of rows lies slot after slot, as vectors want it, and not row after row.
    pub by_column: bool,
}

impl Keys {
    /// The key of a missing value, as it is set. It goes left.
    pub const MISSING: u32 = 0;

    pub fn new(shape: RowShape, rows: usize, by_column: bool) -> Self {
        let rows = if by_column { rows.next_multiple_of(BLOCK) } else { rows };
        Self { keys: Aligned::zeros(rows * shape.keys_per_row()), shape, rows, by_column }
    }

    /// The keys of the block that begins at a row, and how many rows it has room for.
    #[inline(always)]
    pub(super) fn block(&self, first: usize) -> (&[u32], usize) {
        assert!(first < self.rows && (!self.by_column || first.is_multiple_of(BLOCK)));
        let rows = BLOCK.min(self.rows - first);
        (&self.keys[first * self.shape.keys_per_row()..][..rows * self.shape.keys_per_row()], rows)
    }

    /// Sets the keys of a row, from its first feature on.
    #[inline(always)]
    pub fn set_row(&mut self, row: usize, keys: impl Iterator<Item = u32>) {
        assert!(!self.by_column);
        let row = &mut self.keys[row * self.shape.keys_per_row()..][..self.shape.keys_per_row()];
        let (first, second) = row.split_at_mut(self.shape.second_keys().unwrap_or(self.shape.features));
        Self::fill(first, second, keys);
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, feature: usize, key: u32) {
        assert!(!self.by_column);
        let (at, key) = (row * self.shape.keys_per_row() + feature, key.min(INFINITY_KEY));
        self.keys[at] = key;
        if let Some(offset) = self.shape.second_keys() {
            self.keys[at + offset] = Self::second(key);
        }
    }

    /// Sets one feature's keys in the block that begins at a row.
    #[inline(always)]
    pub fn set_column(&mut self, first: usize, feature: usize, keys: impl Iterator<Item = u32>) {
        if !self.by_column {
            return (first..).zip(keys).for_each(|(row, key)| self.set(row, feature, key));
        }
        let (own, rest) = self.keys[first * self.shape.keys_per_row() + feature * BLOCK..].split_at_mut(BLOCK);
        let second = self.shape.second_keys().map_or(0..0, |offset| (offset - 1) * BLOCK..offset * BLOCK);
        Self::fill(own, &mut rest[second], keys);
    }

    #[inline(always)]
    fn fill(first: &mut [u32], second: &mut [u32], keys: impl Iterator<Item = u32>) {
        first.iter_mut().zip(keys).for_each(|(out, key)| *out = key.min(INFINITY_KEY));
        second.iter_mut().zip(first).for_each(|(out, key)| *out = Self::second(*key));
    }

    #[inline(always)]
    fn second(key: u32) -> u32 {
        if key == Self::MISSING { HIGHEST_KEY } else { key }
    }
}
