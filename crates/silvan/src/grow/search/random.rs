//! The cut of extra trees: one threshold, drawn uniformly between the node's least and greatest value.

use fearless_simd::prelude::*;

use crate::data::{Float, Floats, with_floats};
use crate::grow::threshold::partway;
use crate::kernels::vector::{extent, greatest_up_to, load, splat, steps, store};

/// The rank of a gap after [`draw_cut`].
pub(crate) const RANDOM_MISSING: i32 = 2;

/// Returns the threshold this `fraction` of the way, unless the feature is constant. Each rank becomes 0 or 1 for its
/// side of the threshold, so that any search can score the cut and place the gaps.
#[inline(always)]
pub(crate) fn draw_cut<S: Simd>(
    simd: S,
    ranks: &mut [i32],
    len: usize,
    (values, missing): (&Floats, i32),
    fraction: f64,
) -> Option<f64> {
    let (low, high) = extent(simd, ranks, len);
    if low == high {
        return None;
    }
    let top = if high == missing { greatest_up_to(simd, ranks, ranks, len, missing - 1) } else { high };
    let (threshold, cut) = with_floats!(values, values => {
        let values = &values[low as usize..=top as usize];
        let threshold = partway(values[0].widen(), values[values.len() - 1].widen(), fraction);
        (threshold, low - 1 + values.partition_point(|value| value.widen() <= threshold) as i32)
    });
    for at in steps::<S>(len) {
        let vector = load(simd, ranks, at);
        let sides = vector.simd_gt(cut).select(splat(simd, 1), splat(simd, 0));
        store::<S>(vector.simd_eq(missing).select(splat(simd, RANDOM_MISSING), sides), ranks, at);
    }
    Some(threshold)
}
