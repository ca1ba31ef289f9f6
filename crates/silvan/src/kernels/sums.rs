//! Three ways to sum the values that lie left of a cut: for a vector of cuts at once, for one cut, and for all cuts
//! by a histogram and its running sums.

#![allow(unsafe_code)]

use std::ops::AddAssign;

use fearless_simd::prelude::*;

use super::memory::Aligned;
use super::vector::{lanes, load, splat, steps, store, within};

/// For a cut in each lane, the sum of the values whose rank is at most the cut. It needs no sort.
#[inline(always)]
pub(crate) fn sums_by_lane<S: Simd>(simd: S, ranks: &[i32], values: &[i32], cuts: S::i32s) -> S::i32s {
    // Several sums keep the additions from waiting for each other.
    let mut sums = [splat(simd, 0); 4];
    let (rank_groups, last_ranks) = ranks.as_chunks::<4>();
    let (value_groups, last_values) = values.as_chunks::<4>();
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
    let zero = splat(simd, 0);
    let whole = len / lanes::<S>() * lanes::<S>();
    let last = load(simd, ranks, whole).simd_le(cut) & within(simd, whole, len);
    let mut sum = last.select(load(simd, values, whole), zero);
    for (ranks, values) in ranks[..whole].chunks_exact(lanes::<S>()).zip(values.chunks_exact(lanes::<S>())) {
        sum += S::i32s::from_slice(simd, ranks).simd_le(cut).select(S::i32s::from_slice(simd, values), zero);
    }
    sum.reduce_sum()
}

/// Fills histograms. It works out the cells of some rows with vectors, and then adds to them one by one.
#[derive(Default)]
pub(crate) struct HistogramFiller(Aligned<i32>);

impl HistogramFiller {
    /// The rows whose cells are worked out together.
    const ROWS: usize = 256;

    /// Adds each value to its cell. `cells_of` gives the cells of the vector of rows that begins at an index.
    /// A cell that is out of range counts as the last.
    #[inline(always)]
    pub fn count<S: Simd, T: Copy + AddAssign>(
        &mut self,
        histogram: &mut [T],
        values: &[T],
        cells_of: impl Fn(usize) -> S::i32s,
    ) {
        assert!(!histogram.is_empty(), "the histogram has no cell");
        let cells = self.0.grown(Self::ROWS);
        let last = u32::try_from(histogram.len() - 1).unwrap_or(u32::MAX);
        for (values, first) in values.chunks(Self::ROWS).zip((0..).step_by(Self::ROWS)) {
            for at in steps::<S>(values.len()) {
                store::<S>(cells_of(first + at).cast_unsigned().min(last).cast_signed(), cells, at);
            }
            // SAFETY: this is called only with the first `values.len()` cells, which were just limited to `last`.
            let mut add =
                |(&cell, &value): (&i32, &T)| *unsafe { histogram.get_unchecked_mut(cell as u32 as usize) } += value;
            let (cell_groups, last_cells) = cells[..values.len()].as_chunks::<4>();
            let (groups, rest) = values.as_chunks::<4>();
            cell_groups.iter().zip(groups).for_each(|(cells, values)| cells.iter().zip(values).for_each(&mut add));
            last_cells.iter().zip(rest).for_each(add);
        }
    }
}

/// Prefix sums over one vector after another. Every lane holds the total of the vectors so far.
#[derive(Clone, Copy)]
pub(crate) struct RunningSum<S: Simd>(S::i32s);

impl<S: Simd> RunningSum<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self(splat(simd, 0))
    }

    /// The sum up to and including each lane.
    #[inline(always)]
    pub fn add(&mut self, values: S::i32s) -> S::i32s {
        // Each step doubles the number of lanes that a sum covers.
        let sums = values + values.shift_elements_right::<1>(0);
        let sums = sums + sums.shift_elements_right::<2>(0);
        let sums = if lanes::<S>() > 4 { sums + sums.shift_elements_right::<4>(0) } else { sums };
        let sums = if lanes::<S>() > 8 { sums + sums.shift_elements_right::<8>(0) } else { sums };
        let running = sums + self.0;
        self.0 += sums[lanes::<S>() - 1];
        running
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::vector::indices;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    fn accumulated<S: Simd>(simd: S, ranks: &[i32], values: &[i32]) -> [i32; 32] {
        let mut cells = [0; 32];
        let mut running = RunningSum::new(simd);
        HistogramFiller::default().count::<S, _>(&mut cells, values, |at| load(simd, ranks, at));
        steps::<S>(32).for_each(|at| store::<S>(running.add(load(simd, &cells, at)), &mut cells, at));
        cells
    }

    #[test]
    fn all_three_equal_the_plain_sum() {
        let random = &mut Random::new(0);
        for (level, len) in
            supported_levels().into_iter().flat_map(|level| (0..70).chain([600]).map(move |len| (level, len)))
        {
            let ranks = random_padded(random, len, 32);
            let values = random_padded(random, len, 1000);
            let plain = |cut: usize| (0..len).filter(|&i| ranks[i] <= cut as i32).map(|i| values[i]).sum::<i32>();
            let histogram = dispatch!(level, simd => accumulated(simd, &ranks, &values[..len]));
            for (cut, &accumulated) in histogram.iter().enumerate() {
                assert_eq!(accumulated, plain(cut));
                assert_eq!(dispatch!(level, simd => sum_up_to(simd, &ranks, &values, len, cut as i32)), plain(cut));
                let lane = dispatch!(level, s => sums_by_lane(s, &ranks[..len], &values[..len], indices(s, cut))[3]);
                assert_eq!(lane, plain(cut + 3));
            }
        }
    }

    #[test]
    fn a_cell_out_of_range_counts_as_the_last() {
        let mut ranks = [0; 16];
        ranks[..3].copy_from_slice(&[-1, 32, i32::MAX]);
        for level in supported_levels() {
            assert_eq!(dispatch!(level, simd => accumulated(simd, &ranks, &[1, 2, 4, 8]))[30..], [8, 15]);
        }
    }
}
