//! A hash that recognises the training rows, whatever their layout or float width.
//!
//! It is a sum of one term per cell, so threads may add them in any order. A zero adds nothing, so a sparse table
//! hashes like its dense twin.

use std::num::Wrapping;

use rayon::prelude::*;

use super::{Column, Float, Storage, Table, Truth, with_floats};
use crate::sample::mix;

const ROWS_PER_TASK: usize = 2048;

/// `table` and `truths` are aligned to the model.
pub(crate) fn fingerprint(table: &Table, truths: &[Truth]) -> u64 {
    let width = table.width();
    let column_keys: Vec<u64> = (0..width + truths.len()).map(|column| mix(1, column as u64)).collect();
    let hash_task = |task: usize| {
        let rows = task * ROWS_PER_TASK..table.rows().min((task + 1) * ROWS_PER_TASK);
        let row_keys: Vec<u64> = rows.clone().map(|row| mix(2, row as u64)).collect();
        let features: Wrapping<u64> = match &table.storage {
            Storage::Rows(values) => with_floats!(values, values => {
                let rows = values[rows.start * width..rows.end * width].chunks_exact(width).zip(&row_keys);
                rows.map(|(row, &key)| line(row.iter().map(|value| value.widen()), &column_keys, key)).sum()
            }),
            Storage::Sparse(sparse) => {
                let cells = rows.clone().zip(&row_keys).flat_map(|(row, key)| sparse.row(row).map(move |c| (c, key)));
                cells.map(|((column, value), key)| term(value, key ^ column_keys[column])).sum()
            }
            Storage::Columns(columns) => {
                let hash = |(column, &key): (&Column, &u64)| match column {
                    Column::Categorical { codes, .. } => line(codes[rows.clone()].iter().copied(), &row_keys, key),
                    Column::Numeric { values, .. } => with_floats!(values, values => {
                        line(values[rows.clone()].iter().copied(), &row_keys, key)
                    }),
                };
                columns.iter().zip(&column_keys).map(hash).sum()
            }
        };
        let targets = truths.iter().zip(&column_keys[width..]).map(|(truth, &key)| match truth {
            Truth::Classes(classes) => line(classes[rows.clone()].iter().copied(), &row_keys, key),
            Truth::Values(values) => line(values[rows.clone()].iter().copied(), &row_keys, key),
        });
        features + targets.sum::<Wrapping<u64>>()
    };
    let sum: Wrapping<u64> = (0..table.rows().div_ceil(ROWS_PER_TASK)).into_par_iter().map(hash_task).sum();
    mix(sum.0, table.rows() as u64)
}

fn line(values: impl Iterator<Item = impl Into<f64>>, keys: &[u64], line_key: u64) -> Wrapping<u64> {
    values.zip(keys).map(|(value, key)| term(value.into(), key ^ line_key)).sum()
}

#[inline]
fn term(value: f64, key: u64) -> Wrapping<u64> {
    let bits = if value.is_nan() { u64::MAX } else { (value + 0.0).to_bits() };
    let product = u128::from(bits) * u128::from(key);
    Wrapping(product as u64 ^ (product >> 64) as u64)
}
