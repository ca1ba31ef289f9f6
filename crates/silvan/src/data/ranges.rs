//! The least and the greatest value of each column, in one pass and without a copy.

use rayon::prelude::*;

use super::{Column, Float, Schema, Storage, Table, infinity_in, with_floats};
use crate::Result;

const EMPTY: [f64; 2] = [f64::INFINITY, f64::NEG_INFINITY];
/// A narrow matrix is read so many values at a time, which fills the vectors.
const FEWEST_SIDE_BY_SIDE: usize = 128;
const STEPS_PER_TASK: usize = 1024;

/// The range of each feature of an aligned table, which must hold no infinity. Nothing lies outside that of a feature
/// without numbers.
pub(crate) fn value_ranges(table: &Table, schema: &Schema) -> Result<Vec<[f64; 2]>> {
    let ranges = match &table.storage {
        Storage::Rows(values) => with_floats!(values, values => of_matrix(values, table.width)),
        Storage::Columns(columns) => {
            let of_column = |column: &Column| match column {
                Column::Numeric { values, .. } => with_floats!(values, values => of_matrix(values, 1)[0]),
                Column::Categorical { .. } => EMPTY,
            };
            columns.par_iter().map(of_column).collect()
        }
        Storage::Sparse(sparse) => {
            let mut columns = vec![(EMPTY, 0); table.width];
            for (&column, value) in sparse.columns.iter().zip(sparse.values.iter()) {
                let (range, stored) = &mut columns[column as usize];
                *range = united(*range, [value; 2]);
                *stored += 1;
            }
            let with_zeros = |(range, stored)| if stored < table.rows { united(range, [0.0; 2]) } else { range };
            columns.into_iter().map(with_zeros).collect()
        }
    };
    let checked = |(feature, range): (usize, [f64; 2])| match range {
        EMPTY => Ok([f64::NEG_INFINITY, f64::INFINITY]),
        // Adding zero turns −0 into 0.
        [least, greatest] if least.is_finite() && greatest.is_finite() => Ok([least + 0.0, greatest + 0.0]),
        _ => Err(infinity_in(table, schema, feature)),
    };
    ranges.into_iter().enumerate().map(checked).collect()
}

fn united(a: [f64; 2], b: [f64; 2]) -> [f64; 2] {
    [a[0].min(b[0]), a[1].max(b[1])]
}

fn of_matrix<T: Float>(values: &[T], width: usize) -> Vec<[f64; 2]> {
    let step = FEWEST_SIDE_BY_SIDE.next_multiple_of(width);
    let of_part = |part: &[T]| {
        let mut least = vec![T::from(f32::INFINITY); step];
        let mut greatest = vec![T::from(f32::NEG_INFINITY); step];
        for values in part.chunks(step) {
            for ((least, greatest), &value) in least.iter_mut().zip(&mut greatest).zip(values) {
                *least = if value < *least { value } else { *least };
                *greatest = if value > *greatest { value } else { *greatest };
            }
        }
        let mut ranges = vec![EMPTY; width];
        for (place, (least, greatest)) in least.into_iter().zip(greatest).enumerate() {
            ranges[place % width] = united(ranges[place % width], [least.widen(), greatest.widen()]);
        }
        ranges
    };
    let unite = |a: Vec<_>, b: Vec<_>| a.into_iter().zip(b).map(|(a, b)| united(a, b)).collect();
    values.par_chunks(step * STEPS_PER_TASK).map(of_part).reduce(|| vec![EMPTY; width], unite)
}
