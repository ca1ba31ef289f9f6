//! Hashes that recognise the training rows, whatever their layout or float width.
//!
//! A row's hash is a sum of one term per cell. A zero adds nothing, so a sparse table hashes like its dense twin.
//!
//! Model files store these hashes, so they are part of the format and must never change.

use rayon::prelude::*;

use super::{Column, Float, Storage, Table, Truth, with_floats};
use crate::sample::mix;

const ROWS_PER_TASK: usize = 2048;
const SAMPLED_ROWS: usize = 512;

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Fingerprint {
    /// Of all rows, in their order.
    pub whole: u64,
    /// The least hashes of single rows, rising: a random sample that any other table can be held against.
    pub least: Vec<u64>,
}

impl Fingerprint {
    /// `table` and `truths` are aligned to the model.
    pub fn of(table: &Table, truths: &[Truth]) -> Self {
        let mut least = row_hashes(table, truths);
        let whole = hash_in_order(&least);
        if least.len() > SAMPLED_ROWS {
            least.select_nth_unstable(SAMPLED_ROWS);
            least.truncate(SAMPLED_ROWS);
            least.shrink_to_fit();
        }
        least.sort_unstable();
        Self { whole, least }
    }

    /// The share of the rows that have a twin, which is also the chance that a new row equals one of them.
    pub fn repeated_share(&self) -> f64 {
        let twins = self.least.chunk_by(|a, b| a == b).map(<[u64]>::len).filter(|&count| count > 1);
        twins.sum::<usize>() as f64 / self.least.len().max(1) as f64
    }

    /// Of the rows with these hashes that the sample covers, the share that it holds, or `None` if it covers none.
    pub fn share_of(&self, hashes: &[u64]) -> Option<f64> {
        let limit = self.least.get(SAMPLED_ROWS - 1).copied().unwrap_or(u64::MAX);
        let covered = || hashes.iter().filter(|&&hash| hash <= limit);
        let known = covered().filter(|hash| self.least.binary_search(hash).is_ok()).count();
        Some(covered().count()).filter(|&count| count > 0).map(|count| known as f64 / count as f64)
    }
}

pub(crate) fn hash_in_order(hashes: &[u64]) -> u64 {
    let terms = hashes.par_iter().with_min_len(ROWS_PER_TASK).enumerate().map(|(row, &hash)| mix(hash, row as u64));
    terms.reduce(|| 0, u64::wrapping_add)
}

pub(crate) fn row_hashes(table: &Table, truths: &[Truth]) -> Vec<u64> {
    let (width, mut hashes) = (table.width(), vec![0; table.rows()]);
    let keys: Vec<u64> = (0..width + truths.len()).map(|column| mix(1, column as u64)).collect();
    hashes.par_chunks_mut(ROWS_PER_TASK).enumerate().for_each(|(task, hashes)| {
        let first = task * ROWS_PER_TASK;
        match &table.storage {
            Storage::Rows(values) => with_floats!(values, values => {
                for (hash, row) in hashes.iter_mut().zip(values[first * width..].chunks_exact(width)) {
                    *hash = row.iter().zip(&keys).map(|(value, &key)| term(value.widen(), key)).fold(0, u64::wrapping_add);
                }
            }),
            Storage::Sparse(sparse) => hashes.iter_mut().zip(first..).for_each(|(hash, row)| {
                *hash = sparse.row(row).map(|(column, value)| term(value, keys[column])).fold(0, u64::wrapping_add);
            }),
            Storage::Columns(columns) => columns.iter().zip(&keys).for_each(|(column, &key)| match column {
                Column::Categorical { codes, .. } => add_column(hashes, &codes[first..], key),
                Column::Numeric { values, .. } => with_floats!(values, all => add_column(hashes, &all[first..], key)),
            }),
        }
        truths.iter().zip(&keys[width..]).for_each(|(truth, &key)| match truth {
            Truth::Classes(classes) => add_column(hashes, &classes[first..], key),
            Truth::Values(values) => add_column(hashes, &values[first..], key),
            Truth::Survival(outcomes) => hashes.iter_mut().zip(&outcomes[first..]).for_each(|(hash, outcome)| {
                *hash = hash.wrapping_add(mix(term(outcome.time, key), outcome.is_event.into()));
            }),
        });
        hashes.iter_mut().for_each(|hash| *hash = mix(*hash, 0));
    });
    hashes
}

fn add_column(hashes: &mut [u64], values: &[impl Copy + Into<f64>], key: u64) {
    hashes.iter_mut().zip(values).for_each(|(hash, &value)| *hash = hash.wrapping_add(term(value.into(), key)));
}

#[inline]
fn term(value: f64, key: u64) -> u64 {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let product = u128::from(bits) * u128::from(key);
    product as u64 ^ (product >> 64) as u64
}
