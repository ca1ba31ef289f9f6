//! Three ways to sum the values that lie left of each cut: by lane, by cut, and by histogram.

use std::ops::AddAssign;

use fearless_simd::prelude::*;

use super::vector::{lanes, load, splat, steps, store, within};

/// For a cut in each lane, the sum of the values whose rank is at most the cut. It needs no sort.
#[inline(always)]
pub(crate) fn sums_by_lane<S: Simd>(simd: S, ranks: &[i32], values: &[i32], cuts: S::i32s) -> S::i32s {
    // Several sums keep the additions from waiting for each other.
    let mut sums = [splat(simd, 0); 4];
    let ((rank_groups, last_ranks), (value_groups, last_values)) = (ranks.as_chunks::<4>(), values.as_chunks::<4>());
    for (ranks, values) in rank_groups.iter().zip(value_groups) {
        for ((sum, &rank), &value) in sums.iter_mut().zip(ranks).zip(values) {
            *sum = cuts.simd_ge(rank).select(*sum + value, *sum);
        }
    }
    for (&rank, &value) in last_ranks.iter().zip(last_values) {
        sums[0] = cuts.simd_ge(rank).select(sums[0] + value, sums[0]);
    }
    (sums[0] + sums[1]) + (sums[2] + sums[3])
}

/// The sum of those of `len` values whose rank is at most `cut`.
#[inline(always)]
pub(crate) fn sum_up_to<S: Simd>(simd: S, ranks: &[i32], values: &[i32], len: usize, cut: i32) -> i32 {
    let (zero, whole) = (splat(simd, 0), len / lanes::<S>() * lanes::<S>());
    let last = load(simd, ranks, whole).simd_le(cut) & within(simd, whole, len);
    let mut sum = last.select(load(simd, values, whole), zero);
    for (ranks, values) in ranks[..whole].chunks_exact(lanes::<S>()).zip(values.chunks_exact(lanes::<S>())) {
        sum += S::i32s::from_slice(simd, ranks).simd_le(cut).select(S::i32s::from_slice(simd, values), zero);
    }
    sum.reduce_sum()
}

/// Adds each value to the cell of its bin, counted from `first_bin`.
#[inline(always)]
pub(crate) fn count<T: Copy + AddAssign>(histogram: &mut [T], bins: &[i32], first_bin: i32, values: &[T]) {
    let ((bin_groups, last_bins), (value_groups, last_values)) = (bins.as_chunks::<4>(), values.as_chunks::<4>());
    for (bins, values) in bin_groups.iter().zip(value_groups) {
        for (&bin, &value) in bins.iter().zip(values) {
            histogram[(bin - first_bin) as u32 as usize] += value;
        }
    }
    for (&bin, &value) in last_bins.iter().zip(last_values) {
        histogram[(bin - first_bin) as u32 as usize] += value;
    }
}

/// A histogram in several copies, which rows take turns at. A run of rows in one bin then need not wait for each other.
pub(crate) struct Interleaved([[i32; Self::BINS + 16]; 4]);

impl Default for Interleaved {
    fn default() -> Self {
        Self([[0; _]; _])
    }
}

impl Interleaved {
    pub const BINS: usize = 512;

    /// Like [`count`], but it overwrites the histogram, which is at most [`Self::BINS`] long and whole vectors.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, histogram: &mut [i32], bins: &[i32], first_bin: i32, values: &[i32]) {
        let ((bin_groups, last_bins), (value_groups, last_values)) = (bins.as_chunks::<4>(), values.as_chunks::<4>());
        for (bins, values) in bin_groups.iter().zip(value_groups) {
            for ((copy, &bin), &value) in self.0.iter_mut().zip(bins).zip(values) {
                copy[(bin - first_bin) as usize % Self::BINS] += value;
            }
        }
        count(&mut self.0[0], last_bins, first_bin, last_values);
        for at in steps::<S>(histogram.len()) {
            let mut sum = splat(simd, 0);
            for copy in &mut self.0 {
                sum += load(simd, copy, at);
                store::<S>(splat(simd, 0), copy, at);
            }
            store::<S>(sum, histogram, at);
        }
    }
}

/// Replaces each cell by the sum up to it. The length is a whole number of vectors.
#[inline(always)]
pub(crate) fn accumulate<S: Simd>(simd: S, cells: &mut [i32]) {
    let mut carry = splat(simd, 0);
    for at in steps::<S>(cells.len()) {
        let mut sums = load(simd, cells, at);
        sums += sums.shift_elements_right::<1>(0);
        sums += sums.shift_elements_right::<2>(0);
        if lanes::<S>() > 4 {
            sums += sums.shift_elements_right::<4>(0);
        }
        if lanes::<S>() > 8 {
            sums += sums.shift_elements_right::<8>(0);
        }
        store::<S>(sums + carry, cells, at);
        carry += sums[lanes::<S>() - 1];
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::vector::indices;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn all_three_equal_the_plain_sum() {
        let random = &mut Random::new(0);
        for (level, len) in supported_levels().into_iter().flat_map(|level| (0..70).map(move |len| (level, len))) {
            let (ranks, values) = (random_padded(random, len, 32), random_padded(random, len, 1000));
            let plain = |cut: usize| (0..len).filter(|&i| ranks[i] <= cut as i32).map(|i| values[i]).sum::<i32>();
            let mut histogram = [0; 32];
            count(&mut histogram, &ranks[..len], 0, &values[..len]);
            let mut merged = [9; 32];
            dispatch!(level, simd => Interleaved::default().count(simd, &mut merged, &ranks[..len], 0, &values[..len]));
            assert_eq!(merged, histogram);
            dispatch!(level, simd => accumulate(simd, &mut histogram));
            for (cut, &accumulated) in histogram.iter().enumerate() {
                assert_eq!(accumulated, plain(cut));
                assert_eq!(dispatch!(level, simd => sum_up_to(simd, &ranks, &values, len, cut as i32)), plain(cut));
                let lane = dispatch!(level, s => sums_by_lane(s, &ranks[..len], &values[..len], indices(s, cut))[3]);
                assert_eq!(lane, plain(cut + 3));
            }
        }
    }
}
