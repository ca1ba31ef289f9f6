//! The *byte walk*, which adds up small trees with a byte for each row, so that one instruction serves up to 64 rows.
//!
//! A *column* is one input with up to 254 thresholds. A value's *key* is the number of those below it, so a split needs
//! only to compare two bytes. A missing value has the highest key, and goes right. For the splits that send it left, a
//! column has *second keys*, in which it has the lowest.
//!
//! A *block* of rows passes all trees while its keys stay in the cache. No row walks: every split of a tree is tested for
//! all rows, and moves some of them to a new leaf. Only a single row walks, down several trees at a time.

mod keys;
mod row;
#[cfg(test)]
mod tests;
mod thresholds;
mod transpose;
mod trees;

pub(crate) use keys::{BlockKeys, KeyTable, row_keys};
pub(crate) use thresholds::Thresholds;
pub(crate) use transpose::{TILE, transpose};
pub(crate) use trees::{ByteSplit, ByteTrees};

/// The most rows in a block.
pub(crate) const BLOCK: usize = 512;
/// The rows whose keys are found together. Buffers have room for whole strips.
pub(crate) const STRIP: usize = 128;
/// The bytes in the widest vector.
pub(crate) const WIDEST: usize = 64;

pub(crate) const MISSING_KEY: u8 = u8::MAX;
/// The most thresholds in a column, and so the highest key of a value.
pub(crate) const MOST_THRESHOLDS: usize = MISSING_KEY as usize - 1;
/// A leaf's number is a byte.
pub(crate) const MOST_LEAVES: usize = 1 << u8::BITS;
