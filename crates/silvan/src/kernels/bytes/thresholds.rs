//! Finds the keys of numbers: a binary search of a column's thresholds, with a row in each lane.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{MISSING_KEY, MOST_THRESHOLDS, STRIP};
use crate::kernels::vector::{MOST_LANES, lanes, look_up};

/// The vectors that search together, and so hide each other's latency.
const VECTORS: usize = STRIP / MOST_LANES;

pub(crate) struct Thresholds {
    /// Rising.
    exact: Box<[f64]>,
    /// The bits of the thresholds, rounded down to float32, as a full binary tree: the root is at 1, and the children of
    /// `i` are at `2i` and `2i + 1`. Infinity fills it up.
    heap: Box<[i32]>,
    depth: u32,
    are_float32: bool,
}

impl Thresholds {
    /// They must rise.
    pub fn new(exact: &[f64]) -> Self {
        assert!(exact.len() <= MOST_THRESHOLDS);
        let depth = (exact.len() + 1).next_power_of_two().ilog2();
        let mut heap = vec![f32::INFINITY.to_bits() as i32; (2 * MOST_LANES).max(1 << depth)];
        for (position, &threshold) in (1usize..).zip(exact) {
            let nearest = threshold as f32;
            let below = if f64::from(nearest) > threshold { nearest.next_down() } else { nearest };
            // In the order of a full tree, a node's height is the number of trailing zeros of its position.
            heap[(position + (1 << depth)) >> (position.trailing_zeros() + 1)] = below.to_bits() as i32;
        }
        let are_float32 = exact.iter().all(|&threshold| f64::from(threshold as f32) == threshold);
        Self { exact: exact.into(), heap: heap.into(), depth, are_float32 }
    }

    pub fn are_below(&self, value: f64) -> bool {
        self.exact.last().is_none_or(|&last| last < value)
    }

    /// The plain twin of [`Self::set_keys`].
    #[inline(always)]
    pub fn key(&self, value: f64) -> u8 {
        if value.is_nan() { MISSING_KEY } else { self.exact.partition_point(|&threshold| threshold < value) as u8 }
    }

    /// The keys of float32 values. Those of float64 values that were rounded up then need [`Self::correct`].
    #[simd]
    pub fn set_keys<S: Simd>(&self, simd: S, values: &[f32; STRIP], keys: &mut [u8; STRIP]) {
        let rows = VECTORS * lanes::<S>();
        for (values, keys) in values.chunks_exact(rows).zip(keys.chunks_exact_mut(rows)) {
            let mut vectors = [S::f32s::splat(simd, 0.0); VECTORS];
            let mut nodes = [S::u32s::splat(simd, 1); VECTORS];
            for (vector, values) in vectors.iter_mut().zip(values.chunks_exact(lanes::<S>())) {
                *vector = S::f32s::from_slice(simd, values);
            }
            for level in 0..self.depth {
                let thresholds = self.at(simd, level, &nodes);
                for ((node, value), threshold) in nodes.iter_mut().zip(&vectors).zip(thresholds) {
                    let left = *node + *node;
                    *node = value.simd_gt(threshold.bitcast::<S::f32s>()).select(left + 1, left);
                }
            }
            // Below the last level, the nodes stand for the gaps between the thresholds, in their order.
            for (node, value) in nodes.iter_mut().zip(vectors) {
                *node = value.is_nan().select(S::u32s::splat(simd, MISSING_KEY.into()), *node - (1 << self.depth));
            }
            for (four, keys) in nodes.as_chunks::<4>().0.iter().zip(keys.chunks_exact_mut(S::u8s::LEN)) {
                four[0].relaxed_narrow(four[1]).relaxed_narrow(four[2].relaxed_narrow(four[3])).store_slice(keys);
            }
        }
    }

    /// The thresholds of some nodes of one level.
    #[inline(always)]
    fn at<S: Simd>(&self, simd: S, level: u32, nodes: &[S::u32s; VECTORS]) -> [S::i32s; VECTORS] {
        let mut found = [S::i32s::splat(simd, self.heap[1]); VECTORS];
        // One shuffle picks from a *part* of the heap that fills two vectors.
        let per_part = 2 * lanes::<S>();
        let parts = (1 << level) / per_part..(2usize << level).div_ceil(per_part);
        if parts.len() > lanes::<S>() / 4 {
            for (found, node) in found.iter_mut().zip(nodes) {
                *found = look_up::<S>(&self.heap, node.cast_signed());
            }
        } else if level > 0 {
            let mut bytes = [S::u8s::splat(simd, 0); VECTORS];
            for (bytes, &node) in bytes.iter_mut().zip(nodes) {
                // The indices of the four bytes of the node's threshold.
                *bytes = ((node & (per_part as u32 - 1)) * 0x0404_0404 + 0x0302_0100).bitcast();
            }
            for part in parts.clone() {
                let (low, high) = self.heap[part * per_part..][..per_part].split_at(lanes::<S>());
                let low = S::i32s::from_slice(simd, low);
                let high = S::i32s::from_slice(simd, high);
                for ((found, node), bytes) in found.iter_mut().zip(nodes).zip(bytes) {
                    let picked = low.concat_swizzle_dyn(high, bytes);
                    *found = if part == parts.start {
                        picked
                    } else {
                        node.simd_ge((part * per_part) as u32).select(picked, *found)
                    };
                }
            }
        }
        found
    }

    /// Lowers the keys of float64 values that rounding took past a threshold, which only one that is no float32 allows.
    #[inline(always)]
    pub fn correct(&self, values: impl Iterator<Item = f64>, keys: &mut [u8]) {
        if self.are_float32 {
            return;
        }
        for (key, value) in keys.iter_mut().zip(values) {
            if self.exact.get(usize::from(key.wrapping_sub(1))).is_some_and(|&passed| passed >= value) {
                *key = self.key(value);
            }
        }
    }
}
