//! The inner loops of quadrature TreeSHAP, whose formula is in `explain::shap`.
//!
//! Up to 64 rows visit every path of a tree together, in *groups* of eight, with a row in each lane. A row *follows* a
//! path at a feature if it would itself take the path's side at each split on that feature so far. The integrand is
//! evaluated at a few quadrature *points*, so the arrays here hold a vector for each point, group after group.

use fearless_simd::prelude::*;
use fearless_simd::{f64x8, mask64x8};

pub(crate) const LANES: usize = 8;
/// A number for each row of a group.
pub(crate) type Lanes = [f64; LANES];

/// A bit for each row that follows the path at an edge's feature: before the edge, and after it.
#[derive(Clone, Copy, Default)]
pub(crate) struct Followers {
    pub before: u64,
    pub after: u64,
}

impl Followers {
    /// The bits of one group, before and after.
    #[inline(always)]
    fn masks<S: Simd>(self, simd: S, group: usize) -> (mask64x8<S>, mask64x8<S>) {
        let shift = group * LANES;
        (mask64x8::from_bitmask(simd, self.before >> shift), mask64x8::from_bitmask(simd, self.after >> shift))
    }
}

/// At one quadrature point, a number for the rows that follow an edge, and one for those that leave the path there.
#[derive(Clone, Copy, Default)]
pub(crate) struct Factors {
    pub following: f64,
    pub leaving: f64,
}

impl Factors {
    #[inline(always)]
    fn select<S: Simd>(self, simd: S, follows: mask64x8<S>) -> f64x8<S> {
        follows.select(f64x8::splat(simd, self.following), f64x8::splat(simd, self.leaving))
    }
}

/// A bit for each value that lies above the threshold, or is a missing value that goes right.
#[inline(always)]
pub(crate) fn going_right<S: Simd>(simd: S, values: &[Lanes], threshold: f64, missing_left: bool) -> u64 {
    let mut bits = 0;
    for (group, values) in values.iter().enumerate() {
        let values = f64x8::from_slice(simd, values);
        // Every comparison with a missing value is false.
        let right = if missing_left { values.simd_gt(threshold) } else { !values.simd_le(threshold) };
        bits |= (right.to_bitmask() & 0xFF) << (group * LANES);
    }
    bits
}

/// Goes down an edge. At each point, `child = parent · factor`, where the factor is the edge's `share` of the training
/// weight for a row that had left the path before, and one of `factors` for any other.
#[inline(always)]
pub(crate) fn descend<S: Simd>(
    simd: S,
    parent: &[Lanes],
    factors: &[Factors],
    share: f64,
    rows: Followers,
    child: &mut [Lanes],
) {
    let groups = parent.chunks_exact(factors.len()).zip(child.chunks_exact_mut(factors.len()));
    for (group, (parent, child)) in groups.enumerate() {
        let (before, after) = rows.masks(simd, group);
        for ((parent, child), factors) in parent.iter().zip(child).zip(factors) {
            let factor = before.select(factors.select(simd, after), f64x8::splat(simd, share));
            (f64x8::from_slice(simd, parent) * factor).store_slice(child);
        }
    }
}

/// Goes up an edge. At each point, `parent += scale · child`. For each row that followed the path before the edge,
/// `credit += Σ scale · child · weight` over the points. For a first child, `parent` counts as zero.
#[inline(always)]
pub(crate) fn ascend<S: Simd>(
    simd: S,
    (child, scale): (&[Lanes], f64),
    weights: &[Factors],
    rows: Followers,
    (parent, is_first): (&mut [Lanes], bool),
    credits: &mut [Lanes],
) {
    let groups = child.chunks_exact(weights.len()).zip(parent.chunks_exact_mut(weights.len())).zip(credits);
    for (group, ((child, parent), credit)) in groups.enumerate() {
        let (before, after) = rows.masks(simd, group);
        let mut integral = f64x8::splat(simd, 0.0);
        for ((child, parent), weights) in child.iter().zip(parent).zip(weights) {
            let sum = f64x8::from_slice(simd, child) * scale;
            integral += sum * weights.select(simd, after);
            let total = if is_first { sum } else { f64x8::from_slice(simd, parent) + sum };
            total.store_slice(parent);
        }
        let old = f64x8::from_slice(simd, credit);
        before.select(old + integral, old).store_slice(credit);
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    #[test]
    fn the_kernels_equal_their_plain_twins() {
        let random = &mut Random::new(0);
        let (before, after) = (random.bits(), random.bits());
        let rows = Followers { before, after: before & after };
        let factors = [(); 3].map(|()| Factors { following: random.fraction(), leaving: random.fraction() });
        let start = [(); 24].map(|()| [(); LANES].map(|()| random.fraction()));
        let pick = |row: usize, point: usize| match (rows.before >> row & 1, rows.after >> row & 1) {
            (0, _) => None,
            (_, 0) => Some(factors[point].leaving),
            _ => Some(factors[point].following),
        };
        for level in supported_levels() {
            let mut child = start;
            let mut sums = start;
            let mut credits = [[0.0; LANES]; 8];
            dispatch!(level, simd => descend(simd, &start, &factors, 0.25, rows, &mut child));
            dispatch!(level, simd => ascend(simd, (&start, 3.0), &factors, rows, (&mut sums, false), &mut credits));
            let mut alone = sums;
            let spare = &mut [[0.0; LANES]; 8];
            dispatch!(level, simd => ascend(simd, (&start, 1.0), &factors, rows, (&mut alone, true), spare));
            assert_eq!(alone, start);
            for (row, group, lane) in (0..64).map(|row| (row, row / LANES, row % LANES)) {
                let mut integral = 0.0;
                for (point, at) in (0..3).map(|point| (point, 3 * group + point)) {
                    assert_eq!(child[at][lane], start[at][lane] * pick(row, point).unwrap_or(0.25));
                    assert_eq!(sums[at][lane], start[at][lane] + start[at][lane] * 3.0);
                    integral += start[at][lane] * 3.0 * pick(row, point).unwrap_or(0.0);
                }
                assert_eq!(credits[group][lane], integral);
            }
            let values = [[0.0, 1.0, 2.0, f64::NAN, 0.0, 0.0, 0.0, 0.0], [2.0; LANES]];
            assert_eq!(dispatch!(level, simd => going_right(simd, &values, 1.0, true)), 0xFF04);
            assert_eq!(dispatch!(level, simd => going_right(simd, &values, 1.0, false)), 0xFF0C);
        }
    }
}
