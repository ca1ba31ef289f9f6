//! Maps a node's own range of ranks onto a few bins, in order.

use fearless_simd::prelude::*;

use super::vector::{load, splat, steps, within};

/// The fewest bins at which some are spent on the ends of the range.
const FEWEST_WITH_FINE_ENDS: usize = 200;

/// Equal bins alone cost accuracy, because good cuts often peel a few rows off an end. So where there are enough
/// bins, they also narrow geometrically toward both ends.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    low: i32,
    high: i32,
    /// Zero where each key has a bin of its own.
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
        let half_octaves = |distance: i32| ((distance + 1) as f32).to_bits() as i32 >> 22;
        let end_bins = if most >= FEWEST_WITH_FINE_ENDS { half_octaves(high - low) - half_octaves(0) } else { 0 };
        let equal_bins = most as i32 - 2 * end_bins;
        let last = if high > low { most as i32 - 1 } else { 0 };
        Self { low, high, scale: (equal_bins as f32 - 0.5) / (high - low).max(1) as f32, end_bins, last }
    }

    #[inline(always)]
    pub fn one_each(low: i32) -> Self {
        Self { low, high: i32::MAX, scale: 0.0, end_bins: 0, last: 0 }
    }

    /// The key of the first bin, if each has one key.
    #[inline(always)]
    pub fn first_key(self) -> Option<i32> {
        (self.scale == 0.0).then_some(self.low)
    }

    #[inline(always)]
    pub fn of<S: Simd>(self, keys: S::i32s) -> S::i32s {
        if let Some(first) = self.first_key() {
            return keys - first;
        }
        let mut bins: S::i32s = ((keys - self.low).to_float::<S::f32s>() * self.scale).to_int();
        if self.end_bins != 0 {
            let from_low: S::i32s = (keys - (self.low - 1)).to_float::<S::f32s>().bitcast();
            let from_high: S::i32s = (-keys + (self.high + 1)).to_float::<S::f32s>().bitcast();
            bins += (from_low >> 22) - (from_high >> 22) + self.end_bins;
        }
        keys.simd_gt(self.high).select(splat(keys.token(), self.last + 1), bins)
    }

    /// The greatest of `len` ranks whose key lies in a bin up to `bin`.
    #[inline(always)]
    pub fn greatest_up_to<S: Simd>(self, simd: S, ranks: &[i32], keys: &[i32], len: usize, bin: i32) -> i32 {
        let (none, mut greatest) = (splat(simd, -1), splat(simd, -1));
        for at in steps::<S>(len) {
            let chosen = self.of::<S>(load(simd, keys, at)).simd_le(bin) & within(simd, at, len);
            greatest = greatest.max(chosen.select(load(simd, ranks, at), none));
        }
        greatest.reduce_max()
    }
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

    #[test]
    fn bins_rise_from_zero_stay_few_and_are_the_same_at_every_level() {
        for (span, most) in [(1, 2), (1000, 2), (70, 64), (300, 256), (499_999_999, 256), (100_000, 65_536)] {
            let mut ranks: Vec<i32> = (0..=1000).map(|step| 5 + (span * step / 1000i64) as i32).collect();
            let map = Bins::new(5, ranks[1000], most);
            ranks.extend([i32::MAX; PADDING + 1]);
            let assign = |level| Vec::from_iter(ranks.iter().map(|&key| dispatch!(level, s => bin_of(s, map, key))));
            let (last, bins) = (map.last, assign(supported_levels()[0]));
            assert!(bins.is_sorted() && (1..most as i32).contains(&last));
            assert_eq!((bins[0], bins[1000], bins[1001]), (0, last, last + 1));
            for level in supported_levels() {
                assert_eq!(assign(level), bins);
                let greatest = dispatch!(level, simd => map.greatest_up_to(simd, &ranks, &ranks, 1001, last / 2));
                assert_eq!(greatest, ranks[bins.partition_point(|&bin| bin <= last / 2) - 1]);
            }
        }
    }
}
