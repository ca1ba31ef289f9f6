//! Turns a strip of a matrix from rows into columns, a few columns at a time.

use fearless_simd::prelude::*;

use super::STRIP;
use crate::kernels::vector::{MOST_LANES, lanes};

/// The columns that are turned together.
pub(crate) const TILE: usize = MOST_LANES;

/// Writes the first [`TILE`] values of up to a strip of rows that lie `width` apart. Where `values` end, it writes zeros.
#[inline(always)]
pub(crate) fn transpose<S: Simd, T: Copy>(
    simd: S,
    values: &[T],
    width: usize,
    to_f32: impl Fn(T) -> f32,
    columns: &mut [[f32; STRIP]; TILE],
) {
    let lanes = lanes::<S>();
    for first_row in (0..STRIP / lanes).map(|square| square * lanes) {
        for (square, columns) in columns.chunks_exact_mut(lanes).enumerate().take(width.div_ceil(lanes)) {
            let rest = values.get(first_row * width + square * lanes..).unwrap_or_default();
            let mut vectors = [S::f32s::splat(simd, 0.0); MOST_LANES];
            if rest.len() >= (lanes - 1) * width + lanes {
                for (row, vector) in vectors[..lanes].iter_mut().enumerate() {
                    let cells = &rest[row * width..][..lanes];
                    *vector = S::f32s::from_fn(
                        simd,
                        #[inline(always)]
                        |lane| to_f32(cells[lane]),
                    );
                }
            } else {
                let mut padded = [[0.0; MOST_LANES]; MOST_LANES];
                for (padded, start) in padded.iter_mut().zip((0..rest.len()).step_by(width)) {
                    padded.iter_mut().zip(&rest[start..]).for_each(|(cell, &value)| *cell = to_f32(value));
                }
                for (vector, padded) in vectors[..lanes].iter_mut().zip(&padded) {
                    *vector = S::f32s::from_slice(simd, &padded[..lanes]);
                }
            }
            // Each perfect shuffle moves one bit of a value's row number into its column number, and one the other way.
            for _ in 0..lanes.ilog2() {
                let before = vectors;
                for pair in 0..lanes / 2 {
                    (vectors[2 * pair], vectors[2 * pair + 1]) = before[pair].interleave(before[pair + lanes / 2]);
                }
            }
            for (vector, column) in vectors.iter().zip(columns) {
                vector.store_slice(&mut column[first_row..first_row + lanes]);
            }
        }
    }
}
