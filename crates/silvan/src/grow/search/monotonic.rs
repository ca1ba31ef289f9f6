//! Which cuts monotonic constraints allow, told from the sums of a node's planes.
//!
//! A cut of a constrained feature must keep both sides in order and within the node's bounds. A free feature may be cut
//! anywhere, since leaves are clipped to their bounds. For that reason it does no harm if rounding lets a cut through.

use fearless_simd::prelude::*;

use super::node_sums::{NARROW_ROWS, NodeSums};
use crate::Monotonic;

/// The least and the greatest value that monotonic constraints allow in a node.
pub(crate) type Bounds = [f64; 2];

/// A side that meets a limit exactly must not fail it by the rounding of float32.
const SLACK: f32 = 1e-6;

/// A node's bounds and a feature's constraint, in terms of the mean of the second plane, which holds the weighted
/// targets or one of two classes.
#[derive(Clone, Copy)]
pub(crate) struct MonotonicLimits {
    bounds: [f32; 2],
    /// Whether the second plane's mean falls as the predicted value rises.
    is_reversed: bool,
    /// The sign that the right mean less the left must have, or zero for a free feature.
    slope: f32,
}

impl MonotonicLimits {
    /// A side whose second plane has the mean `m` predicts `offset + unit · m`. Rounding moves `m` by at most `error`.
    fn new(bounds: Bounds, offset: f64, unit: f64, error: f32) -> Self {
        let [low, high] = bounds.map(|bound| ((bound - offset) / unit) as f32);
        let (low, high) = (low.min(high), low.max(high));
        let slack = |bound: f32| error + SLACK * bound.abs().min(f32::MAX);
        let bounds = [low - slack(low), high + slack(high)];
        Self { bounds, is_reversed: unit < 0.0, slope: 0.0 }
    }

    /// Sets the constraint of the next feature.
    #[inline(always)]
    pub fn set_constraint(&mut self, constraint: Monotonic) {
        self.slope = match constraint {
            Monotonic::Free => 0.0,
            _ if (constraint == Monotonic::Increasing) != self.is_reversed => 1.0,
            _ => -1.0,
        };
    }

    /// Takes the weight and the second plane's sum, each to the left of the cuts and in all.
    #[inline(always)]
    pub(super) fn allow<S: Simd>(&self, weight: (S::i32s, i32), sum: (S::i32s, i32)) -> S::mask32s {
        if self.slope == 0.0 {
            return S::mask32s::splat(weight.0.token(), true);
        }
        let left = sum.0.to_float::<S::f32s>() / weight.0.to_float::<S::f32s>();
        let right = (-sum.0 + sum.1).to_float::<S::f32s>() / (-weight.0 + weight.1).to_float::<S::f32s>();
        let [low, high] = self.bounds;
        let are_within = left.simd_ge(low) & right.simd_ge(low) & left.simd_le(high) & right.simd_le(high);
        are_within & ((right - left) * self.slope).simd_ge(0.0)
    }
}

impl NodeSums {
    /// Sets the bounds of the node that was just prepared.
    pub(in crate::grow) fn set_bounds(&mut self, bounds: Bounds) {
        let (offset, unit) = match self.classify {
            // The second plane is the first class's where that is the lighter.
            true if self.planes[1].rows.start == 0 => (1.0, -1.0),
            true => (0.0, 1.0),
            false => (self.offset, libm::ldexp(self.unit, self.planes[1].shift as i32 - self.planes[0].shift as i32)),
        };
        // Each row lost less than one in its sums.
        let error = if self.is_rounded { 2.0 * self.len.min(NARROW_ROWS) as f32 / self.weight as f32 } else { 0.0 };
        self.limits = Some(MonotonicLimits::new(bounds, offset, unit, error));
    }
}
