//! Rows with equal features, which no split can divide.
//!
//! A set of them that would fill half a lot is a *crowd*. Only a random share of a crowd is kept, with more weight, so
//! that every region can be made small. All other rows are kept, however close to a crowd they lie.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::data::{Storage, Table};
use crate::sample::mix;

/// Calls `take` with the position and the value of each cell of a row that is not zero.
pub(super) fn for_each_stored(table: &Table, row: usize, mut take: impl FnMut(usize, f64)) {
    let mut take_stored = |(feature, value): (usize, f64)| {
        if value != 0.0 {
            take(feature, value);
        }
    };
    match &table.storage {
        Storage::Sparse(sparse) => sparse.row(row).for_each(take_stored),
        _ => (0..table.width()).for_each(|feature| take_stored((feature, table.cell(row, feature)))),
    }
}

/// The bits of a value, which are the same for all missing ones.
pub(super) fn value_key(value: f64) -> u64 {
    if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() }
}

/// A hash of the features of a row in an aligned table.
pub(super) fn row_key(table: &Table, row: usize) -> u64 {
    let mut key = 0;
    for_each_stored(table, row, |feature, value| key = mix(key ^ feature as u64, value_key(value)));
    key
}

/// The share that is kept of each crowd, by its rows' key.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Crowds(BTreeMap<u64, f64>);

impl Crowds {
    /// `rows` are those of a sample with their sizes, of which a lot may have `limit` in all.
    pub fn find(table: &Table, rows: impl Iterator<Item = (usize, f64)>, limit: f64) -> Self {
        let mut keys: Vec<_> = rows.map(|(row, size)| (row_key(table, row), size)).collect();
        keys.sort_unstable_by_key(|&(key, _)| key);
        let sets = keys.chunk_by(|a, b| a.0 == b.0).filter(|set| set.len() > 1);
        let shares = sets.map(|set| (set[0].0, limit / 2.0 / (set.len() as f64 * set[0].1)));
        Self(shares.filter(|&(_, share)| share < 1.0).collect())
    }

    /// A row's chance of being kept.
    pub fn chance(&self, table: &Table, row: usize) -> f64 {
        if self.0.is_empty() { 1.0 } else { self.0.get(&row_key(table, row)).copied().unwrap_or(1.0) }
    }
}
