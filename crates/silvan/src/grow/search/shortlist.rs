//! Spares an exact search most of its sorting, by first ruling out the coarse bins that cannot hold the best cut.
//!
//! At any cut within a bin, each class's sum lies between its sums at the bin's two borders, and so in a box. Gini and
//! entropy gains are convex in those sums, so no such cut beats the best corner of the box. A bin is *listed* if that
//! corner reaches the best score that is known. Only the rows of listed bins are sorted.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::binned::Binning;
use super::histograms::Histograms;
use super::{LeftSums, NodeSums, rank_of, row_of, sort_key};
use crate::kernels::bins::Bins;
use crate::kernels::sort::sort_by_high_half;
use crate::kernels::vector::{load, set_bits, steps, store};

/// A box has a corner for each subset of the classes.
const MOST_CLASSES: usize = 4;
/// With so many bins their ends are fine, so the first and the last hold one rank each, and no cut.
const FEWEST_BINS: usize = 256;
const MOST_BINS: usize = 2048;
const ROWS_PER_BIN: usize = 64;
/// A bin is listed from this share of the best score on, which leaves room for the rounding of scores.
const NEARLY: f32 = 0.999;

#[derive(Default)]
pub(super) struct Shortlist {
    histograms: Histograms,
    is_listed: Vec<bool>,
    /// For each coarse bin, the bins that the sorted rows add before it.
    added: Vec<i32>,
    sort_keys: Vec<u64>,
    spare: Vec<u64>,
}

impl Shortlist {
    #[inline(always)]
    pub fn suits(sums: &NodeSums) -> bool {
        sums.classify && sums.runs <= MOST_CLASSES && sums.len > FEWEST_BINS
    }

    /// Gives each row a bin, so that the borders include every cut that could reach `best`, which it may raise. Returns
    /// the number of bins, or zero if there is no such cut. The ranks run from `low` to `high`, and none is missing.
    #[simd]
    pub fn sort<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        rows: (&[i32], &mut [i32]),
        extent: [i32; 2],
        best: &mut f32,
    ) -> usize {
        let ((ranks, bins), [low, high]) = (rows, extent);
        let count = (sums.len / ROWS_PER_BIN).next_power_of_two().clamp(FEWEST_BINS, MOST_BINS);
        let coarse = Binning::coarse(Bins::new(low, high, count), false);
        self.histograms.count(simd, sums, &coarse, ranks, 0);
        self.histograms.read(simd, sums, 0, count, left_sums.reshape::<S>(sums, count));
        *best = best.max(left_sums.best_score(simd, sums));

        self.is_listed.clear();
        self.is_listed.resize(count + 1, false);
        for at in steps::<S>(count) {
            let is_listed = left_sums.may_reach(simd, sums, at, *best * NEARLY);
            set_bits(is_listed.to_bitmask()).for_each(|lane| self.is_listed[at + lane + 1] = true);
        }
        // The last bin holds no cut, but the border before it is one, and is a corner of the bin before.
        self.is_listed[count - 1..].fill(false);
        if !self.is_listed.contains(&true) {
            return 0;
        }
        for at in steps::<S>(sums.len) {
            store::<S>(coarse.bins.of::<S>(load(simd, ranks, at)), bins, at);
        }
        count + self.refine(&ranks[..sums.len], &mut bins[..sums.len], extent)
    }

    /// Gives each rank in the listed bins a bin of its own, and returns the number of bins that this adds.
    fn refine(&mut self, ranks: &[i32], bins: &mut [i32], [low, high]: [i32; 2]) -> usize {
        let Self { is_listed, added, sort_keys, spare, .. } = self;
        sort_keys.clear();
        let listed = ranks.iter().zip(&*bins).zip(0..).filter(|&((_, &bin), _)| is_listed[bin as usize]);
        sort_keys.extend(listed.map(|((&rank, _), row)| sort_key(rank - low, row)));
        sort_by_high_half(sort_keys, spare, (high - low).ilog2() + 1);

        added.clear();
        added.resize(is_listed.len(), 0);
        let mut distinct = 0;
        let mut last = 0;
        for key in sort_keys.iter_mut() {
            distinct += i32::from(std::mem::replace(&mut last, rank_of(*key)) != rank_of(*key));
            let coarse = bins[row_of(*key)];
            added[coarse as usize + 1] = distinct;
            *key = sort_key(coarse + distinct, row_of(*key) as u64);
        }
        (1..added.len()).for_each(|bin| added[bin] = added[bin].max(added[bin - 1]));
        bins.iter_mut().for_each(|bin| *bin += added[*bin as usize]);
        sort_keys.iter().for_each(|&key| bins[row_of(key)] = rank_of(key) as i32);
        distinct as usize
    }
}
