//! The inner loops of shuffling features in a sum of small trees, where all rows evaluate every node.

use fearless_simd::f64x8;
use fearless_simd::prelude::*;

use super::shap::Lanes;

/// Gives each row the value of the child that its cell leads to.
#[inline(always)]
pub(crate) fn choose<S: Simd>(
    simd: S,
    cells: &[Lanes],
    (threshold, missing_left): (f64, bool),
    [left, right]: [&[Lanes]; 2],
    chosen: &mut [Lanes],
) {
    for (((cells, left), right), chosen) in cells.iter().zip(left).zip(right).zip(chosen) {
        let cells = f64x8::from_slice(simd, cells);
        // Every comparison with a missing value is false.
        let goes_right = if missing_left { cells.simd_gt(threshold) } else { !cells.simd_le(threshold) };
        goes_right.select(f64x8::from_slice(simd, right), f64x8::from_slice(simd, left)).store_slice(chosen);
    }
}

/// `sums += values`
#[inline(always)]
pub(crate) fn add<S: Simd>(simd: S, values: &[Lanes], sums: &mut [Lanes]) {
    for (values, sums) in values.iter().zip(sums) {
        (f64x8::from_slice(simd, sums) + f64x8::from_slice(simd, values)).store_slice(sums);
    }
}

/// `sums += after − before`
#[inline(always)]
pub(crate) fn add_changes<S: Simd>(simd: S, before: &[Lanes], after: &[Lanes], sums: &mut [Lanes]) {
    for ((before, after), sums) in before.iter().zip(after).zip(sums) {
        let change = f64x8::from_slice(simd, after) - f64x8::from_slice(simd, before);
        (f64x8::from_slice(simd, sums) + change).store_slice(sums);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;

    #[test]
    fn the_kernels_equal_their_plain_twins() {
        let cells = [[0.0, 1.0, 2.0, f64::NAN, -1.0, 1.5, 1.0, f64::NAN]; 2];
        let left = [[10.0; 8], [20.0; 8]];
        let right = [[30.0; 8], [50.0; 8]];
        for (level, missing_left) in supported_levels().into_iter().flat_map(|level| [(level, true), (level, false)]) {
            let mut chosen = [[0.0; 8]; 2];
            let mut sums = [[1.0; 8]; 2];
            dispatch!(level, simd => choose(simd, &cells, (1.0, missing_left), [&left, &right], &mut chosen));
            dispatch!(level, simd => add(simd, &right, &mut sums));
            dispatch!(level, simd => add_changes(simd, &left, &chosen, &mut sums));
            for (group, lane) in (0..16).map(|row| (row / 8, row % 8)) {
                let cell = cells[group][lane];
                let child = if cell > 1.0 || (cell.is_nan() && !missing_left) { right } else { left };
                assert_eq!(chosen[group][lane], child[group][lane]);
                assert_eq!(sums[group][lane], 1.0 + right[group][lane] + child[group][lane] - left[group][lane]);
            }
        }
    }
}
