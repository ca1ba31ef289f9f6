//! Maps a node's own range of ranks onto a few bins, in order.

use fearless_simd::prelude::*;

use super::vector::{load, splat, steps, store};

/// The fewest bins at which some are spent on the ends of the range.
const FEWEST_WITH_FINE_ENDS: usize = 200;

/// Equal bins alone cost accuracy, because good cuts often peel a few rows off an end. So where there are enough
/// bins, they also narrow geometrically toward both ends.
#[derive(Clone, Copy)]
pub(crate) struct Bins {
    low: i32,
    high: i32,
    scale: f32,
    /// The bins that each end adds, or zero.
    end_bins: i32,
}

impl Bins {
    /// At most `most` bins, and at least two, over the ranks from `low` to `high`.
    #[inline(always)]
    pub fn new(low: i32, high: i32, most: usize) -> Self {
        let half_octaves = |distance: i32| ((distance + 1) as f32).to_bits() as i32 >> 22;
        let end_bins = if most >= FEWEST_WITH_FINE_ENDS { half_octaves(high - low) - half_octaves(0) } else { 0 };
        let equal_bins = most as i32 - 2 * end_bins;
        Self { low, high, scale: (equal_bins as f32 - 0.5) / (high - low).max(1) as f32, end_bins }
    }

    /// Writes the bins of `len` ranks, and of their padding, and returns the bin of `high`. Higher ranks get the next.
    #[inline(always)]
    pub fn assign<S: Simd>(self, simd: S, ranks: &[i32], len: usize, bins: &mut [i32]) -> i32 {
        let last = self.of::<S>(splat(simd, self.high))[0];
        for at in steps::<S>(len) {
            let ranks = load(simd, ranks, at);
            store::<S>(ranks.simd_gt(self.high).select(splat(simd, last + 1), self.of::<S>(ranks)), bins, at);
        }
        last
    }

    #[inline(always)]
    fn of<S: Simd>(self, ranks: S::i32s) -> S::i32s {
        let bins: S::i32s = ((ranks - self.low).to_float::<S::f32s>() * self.scale).to_int();
        if self.end_bins == 0 {
            return bins;
        }
        let from_low: S::i32s = (ranks - (self.low - 1)).to_float::<S::f32s>().bitcast();
        let from_high: S::i32s = (-ranks + (self.high + 1)).to_float::<S::f32s>().bitcast();
        bins + (from_low >> 22) - (from_high >> 22) + self.end_bins
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::kernels::vector::PADDING;

    #[test]
    fn bins_rise_from_zero_stay_few_and_are_the_same_at_every_level() {
        for (span, most) in [(1, 2), (1000, 2), (70, 64), (300, 256), (499_999_999, 256), (100_000, 65_536)] {
            let mut ranks: Vec<i32> = (0..=1000).map(|step| 5 + (span * step / 1000i64) as i32).collect();
            let map = Bins::new(5, ranks[1000], most);
            ranks.extend([i32::MAX; PADDING + 1]);
            let assign = |level| {
                let mut bins = vec![0; ranks.len()];
                let last = dispatch!(level, simd => map.assign(simd, &ranks, 1002, &mut bins));
                (last, bins[..1002].to_vec())
            };
            let (last, bins) = assign(supported_levels()[0]);
            assert!(bins.is_sorted() && (1..most as i32).contains(&last));
            assert_eq!((bins[0], bins[1000], bins[1001]), (0, last, last + 1));
            assert!(supported_levels().into_iter().all(|level| assign(level) == (last, bins.clone())));
        }
    }
}
