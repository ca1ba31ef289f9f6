//! Maps a node's own range of keys onto a few bins, in order. The keys are ranks, or ranks renumbered within the node.

use fearless_simd::prelude::*;

use super::vector::{MANTISSA_BITS, greatest_where, load, splat};

/// The fewest bins at which some are spent on the ends of the range.
const FEWEST_WITH_FINE_ENDS: usize = 200;
/// Leaves a float's exponent and the first bit of its mantissa. Together they rise by two whenever the float doubles.
const HALF_OCTAVE_SHIFT: u32 = MANTISSA_BITS - 1;

/// Equal bins alone cost accuracy, because good cuts often peel a few rows off an end. So where there are enough
/// bins, they also narrow geometrically toward both ends.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    low: i32,
    high: i32,
    /// The equal bins per key, or zero where each key has a bin of its own.
    scale: f32,
    /// The bins that each end adds, or zero.
    end_bins: i32,
    /// The bin of `high`. Higher keys get the next.
    pub last: i32,
}

impl Bins {
    /// At most `most` bins, and at least two, over the keys from `low` to `high`.
    #[inline(always)]
    pub fn new(low: i32, high: i32, most: usize) -> Self {
        let end_bins = if most >= FEWEST_WITH_FINE_ENDS { half_octaves(high - low) - half_octaves(0) } else { 0 };
        let equal_bins = most as i32 - 2 * end_bins;
        let last = if high > low { most as i32 - 1 } else { 0 };
        // The half puts `high` in the middle of the last bin, where rounding cannot push it out.
        let scale = (equal_bins as f32 - 0.5) / (high - low).max(1) as f32;
        Self { low, high, scale, end_bins, last }
    }

    /// A bin for each key from `low` on.
    #[inline(always)]
    pub fn one_each(low: i32) -> Self {
        Self { low, high: i32::MAX, scale: 0.0, end_bins: 0, last: 0 }
    }

    /// The key of the first bin, if each has one key.
    #[inline(always)]
    pub fn first_key(self) -> Option<i32> {
        (self.scale == 0.0).then_some(self.low)
    }

    /// The bin of each key. With `h` for [`half_octaves`], whose terms count only if the ends are fine:
    ///
    /// `bin = ⌊(key − low)·scale⌋ + h(key − low) − h(high − key) + end_bins`
    #[inline(always)]
    pub fn of<S: Simd>(self, keys: S::i32s) -> S::i32s {
        if let Some(first) = self.first_key() {
            return keys - first;
        }
        let mut bins: S::i32s = ((keys - self.low).to_float::<S::f32s>() * self.scale).to_int();
        if self.end_bins != 0 {
            let from_low: S::i32s = (keys - (self.low - 1)).to_float::<S::f32s>().bitcast();
            let from_high: S::i32s = (-keys + (self.high + 1)).to_float::<S::f32s>().bitcast();
            bins += (from_low >> HALF_OCTAVE_SHIFT) - (from_high >> HALF_OCTAVE_SHIFT) + self.end_bins;
        }
        keys.simd_gt(self.high).select(splat(keys.token(), self.last + 1), bins)
    }

    /// The greatest of `len` ranks whose key lies in a bin up to `bin`.
    #[inline(always)]
    pub fn greatest_up_to<S: Simd>(self, simd: S, ranks: &[i32], keys: &[i32], len: usize, bin: i32) -> i32 {
        greatest_where(
            simd,
            ranks,
            len,
            #[inline(always)]
            |at| self.of::<S>(load(simd, keys, at)).simd_le(bin),
        )
    }
}

/// About `2·log₂(distance + 1)`, plus a constant.
#[inline(always)]
fn half_octaves(distance: i32) -> i32 {
    ((distance + 1) as f32).to_bits() as i32 >> HALF_OCTAVE_SHIFT
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::kernels::vector::PADDING;

    fn bin_of<S: Simd>(simd: S, bins: Bins, key: i32) -> i32 {
        bins.of::<S>(splat(simd, key))[0]
    }

    fn plain_bin(low: i32, high: i32, most: usize, key: i32) -> i32 {
        if key > high {
            return most as i32;
        }
        // Bins end at 2, 3, 4, 6, 8, 12 and so on from either end, counted from one.
        let from_end = |distance: i32| {
            let distance = (distance + 1) as f32 as u32;
            let octave = distance.ilog2();
            if most < FEWEST_WITH_FINE_ENDS { 0 } else { 2 * octave as i32 + i32::from(2 * distance >= 3 << octave) }
        };
        let equal_bins = most as i32 - 2 * from_end(high - low);
        let equal = (key - low) as f32 * ((equal_bins as f32 - 0.5) / (high - low) as f32);
        equal as i32 + from_end(key - low) + from_end(high - low) - from_end(high - key)
    }

    #[test]
    fn bins_rise_from_zero_stay_few_and_equal_their_plain_twin() {
        for (span, most) in [(1, 2), (1000, 2), (70, 64), (300, 256), (499_999_999, 256), (100_000, 65_536)] {
            let mut ranks: Vec<i32> = (0..=1000).map(|step| 5 + (span * step / 1000i64) as i32).collect();
            let map = Bins::new(5, ranks[1000], most);
            ranks.extend([i32::MAX; PADDING + 1]);
            let last = map.last;
            let bins = Vec::from_iter(ranks.iter().map(|&key| plain_bin(5, ranks[1000], most, key)));
            assert!(bins.is_sorted() && (1..most as i32).contains(&last));
            assert_eq!((bins[0], bins[1000], bins[1001]), (0, last, last + 1));
            for level in supported_levels() {
                assert_eq!(Vec::from_iter(ranks.iter().map(|&key| dispatch!(level, s => bin_of(s, map, key)))), bins);
                let greatest = dispatch!(level, simd => map.greatest_up_to(simd, &ranks, &ranks, 1001, last / 2));
                assert_eq!(greatest, ranks[bins.partition_point(|&bin| bin <= last / 2) - 1]);
            }
        }
    }
}
