//! Rows as the walk reads them: lists of integer keys.
//!
//! Where rows have missing values, each feature has two keys, which differ only for a missing value. Its *first key* is
//! the lowest of all, and goes left at any split. Its *second key* is the highest, and goes right. A split reads the
//! one that sends missing values its way, so the walk needs no test for them.
//!
//! A *key index* tells where a key lies in its row. It is the feature's number, with one higher bit set for a second
//! key.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{BLOCK, HIGHEST_KEY};
use crate::kernels::keys::INFINITY_KEY;
use crate::kernels::memory::Aligned;

/// Which keys a row has, and where.
#[derive(Clone, Copy)]
pub(crate) struct RowShape {
    features: usize,
    /// The bit of a key index that picks a second key. It is above every feature's number.
    second_key_bit: usize,
    has_missing: bool,
}

impl RowShape {
    pub fn new(features: usize, has_missing: bool) -> Self {
        assert!(features <= usize::MAX / 4, "a row has too many features");
        Self { features, second_key_bit: features.next_power_of_two(), has_missing }
    }

    pub(super) fn features(self) -> usize {
        self.features
    }

    /// Where the second keys begin, if rows have them.
    fn second_keys(self) -> Option<usize> {
        self.has_missing.then_some(self.second_key_bit)
    }

    /// This counts the unused room between the first keys and the second.
    pub fn keys_per_row(self) -> usize {
        self.second_keys().unwrap_or(0) + self.features
    }

    /// The index of a feature's first or second key.
    pub(super) fn key_index(self, feature: u32, is_second: bool) -> u32 {
        feature | (u32::from(is_second) * self.second_key_bit as u32)
    }

    /// Picks the key index out of a node's link. Where rows have no second keys, it turns those into first keys. So for
    /// any of the features, the result is below [`Self::keys_per_row`].
    pub(super) fn index_mask(self) -> u32 {
        (self.second_key_bit + self.second_keys().unwrap_or(0) - 1) as u32
    }

    /// The bits that a link spends on the key index, whether or not rows have second keys.
    pub(super) fn index_bits(self) -> u32 {
        self.second_key_bit.ilog2() + 1
    }
}

/// The keys of some rows. Invariants, which the walk's unchecked reads rely on:
///
/// - No key exceeds [`HIGHEST_KEY`].
/// - `keys` has room for `rows` rows of this `shape`. By column, `rows` is a multiple of [`BLOCK`].
pub(crate) struct Keys {
    keys: Aligned<u32>,
    shape: RowShape,
    rows: usize,
    by_column: bool,
}

impl Keys {
    /// The key to set for a missing value.
    pub const MISSING: u32 = 0;

    pub fn new(shape: RowShape, rows: usize, by_column: bool) -> Self {
        let rows = rows.checked_next_multiple_of(if by_column { BLOCK } else { 1 }).expect("there are too many keys");
        let len = rows.checked_mul(shape.keys_per_row()).expect("there are too many keys");
        Self { keys: Aligned::zeros(len), shape, rows, by_column }
    }

    #[inline(always)]
    pub fn shape(&self) -> RowShape {
        self.shape
    }

    /// Whether each block of rows lies column after column, as vectors want it, and not row after row.
    #[inline(always)]
    pub fn is_by_column(&self) -> bool {
        self.by_column
    }

    /// The rows that there is room for.
    #[inline(always)]
    pub(super) fn rows(&self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(super) fn all(&self) -> &[u32] {
        &self.keys
    }

    /// The keys of some rows: one row if they lie by row, and a block if they lie by column.
    #[inline(always)]
    pub(super) fn of(&self, rows: Range<usize>) -> &[u32] {
        assert!(rows.end <= self.rows);
        &self.keys[rows.start * self.shape.keys_per_row()..rows.end * self.shape.keys_per_row()]
    }

    /// Where the keys of these rows and key indices lie in [`Self::all`].
    #[inline(always)]
    pub(super) fn offsets<S: Simd>(&self, rows: S::i32s, indices: S::i32s) -> S::i32s {
        // Keys that lie by row are like blocks of one row.
        let block_bits = if self.by_column { BLOCK.ilog2() } else { 0 };
        let in_block = rows & ((1 << block_bits) - 1);
        (rows - in_block) * self.shape.keys_per_row() as i32 + (indices << block_bits) + in_block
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
        let at = row * self.shape.keys_per_row() + feature;
        let key = key.min(INFINITY_KEY);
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
        // `rest` begins one column after the first keys, hence the `- 1`.
        let second = self.shape.second_keys().map_or(0..0, |offset| (offset - 1) * BLOCK..offset * BLOCK);
        Self::fill(own, &mut rest[second], keys);
    }

    #[inline(always)]
    fn fill(first: &mut [u32], second: &mut [u32], keys: impl Iterator<Item = u32>) {
        first.iter_mut().zip(keys).for_each(|(out, key)| *out = key.min(INFINITY_KEY));
        second.iter_mut().zip(first).for_each(|(out, key)| *out = Self::second(*key));
    }

    /// The second key that goes with a first key.
    #[inline(always)]
    fn second(key: u32) -> u32 {
        if key == Self::MISSING { HIGHEST_KEY } else { key }
    }
}
