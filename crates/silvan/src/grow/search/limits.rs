//! Which cuts monotonic constraints and a least weight allow, told from the sums of its planes.
//!
//! Rounding may let a cut through that just oversteps. That does no harm, since leaves are clamped to their bounds.

use fearless_simd::prelude::*;

use super::node_sums::{NARROW_ROWS, NodeSums};
use crate::Monotonic;
use crate::grow::bag::Bag;

/// The least and the greatest value that monotonic constraints allow in a node.
pub(crate) type Bounds = [f64; 2];

/// A side that meets a limit exactly must not fail it by the rounding of float32.
const SLACK: f32 = 1e-6;

/// The means are those of the second plane.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    bounds: [f32; 2],
    /// Whether the second plane's mean falls as the predicted value rises.
    is_reversed: bool,
    /// The sign that the right mean less the left must have, or zero.
    slope: f32,
}

impl Limits {
    /// A side whose second plane has the mean `m` predicts `offset + unit · m`. Rounding moves `m` by at most `error`.
    fn new(bounds: Bounds, offset: f64, unit: f64, error: f32) -> Self {
        let [low, high] = bounds.map(|bound| ((bound - offset) / unit) as f32);
        let (low, high) = (low.min(high), low.max(high));
        let slack = |bound: f32| error + SLACK * bound.abs().min(f32::MAX);
        let bounds = [low - slack(low), high + slack(high)];
        Self { bounds, is_reversed: unit < 0.0, slope: 0.0 }
    }

    /// Takes on the constraint of the next feature.
    #[inline(always)]
    pub fn turn(&mut self, constraint: Monotonic) {
        self.slope = match constraint {
            Monotonic::Free => 0.0,
            _ if (constraint == Monotonic::Increasing) != self.is_reversed => 1.0,
            _ => -1.0,
        };
    }

    /// Takes the weight and the second plane's sum, each to the left of the cuts and in all.
    #[inline(always)]
    pub(super) fn allow<S: Simd>(&self, weight: (S::i32s, i32), sum: (S::i32s, i32)) -> S::mask32s {
        let left = sum.0.to_float::<S::f32s>() / weight.0.to_float::<S::f32s>();
        let right = (-sum.0 + sum.1).to_float::<S::f32s>() / (-weight.0 + weight.1).to_float::<S::f32s>();
        let [low, high] = self.bounds;
        let are_within = left.simd_ge(low) & right.simd_ge(low) & left.simd_le(high) & right.simd_le(high);
        are_within & ((right - left) * self.slope).simd_ge(0.0)
    }
}

impl NodeSums {
    /// Sets the least weight of a leaf below the node that was just prepared, unless its weights were rounded.
    pub(in crate::grow) fn require_weight(&mut self, bag: &Bag) -> bool {
        self.min_weight = Some(bag.least_leaf_weight().ceil() as i32);
        !self.is_rounded && self.planes[0].shift == 0
    }

    /// Confines the cuts of the node that was just prepared.
    pub(in crate::grow) fn confine(&mut self, bounds: Bounds) {
        let (offset, unit) = match self.classify {
            // The second plane is the first class's where that is the lighter.
            true if self.planes[1].rows.start == 0 => (1.0, -1.0),
            true => (0.0, 1.0),
            false => (self.offset, libm::ldexp(self.unit, self.planes[1].shift as i32 - self.planes[0].shift as i32)),
        };
        // Each row lost less than one in its sums.
        let error = if self.is_rounded { 2.0 * self.len.min(NARROW_ROWS) as f32 / self.weight as f32 } else { 0.0 };
        self.limits = Some(Limits::new(bounds, offset, unit, error));
    }
}
