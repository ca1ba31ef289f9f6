//! The search of larger nodes: rows go into bins, and each border between bins is tried as a cut.
//!
//! A narrow range of ranks gets a bin for each. A wider one is divided among at most `max_bins` *coarse* bins. Without
//! `max_bins` it is sorted instead, so that each rank in the node gets a bin. A row's *key* is what its bin is worked
//! out from: its rank, or its place in that sort.
//!
//! Each step is taken for several features before the next, so that they hide each other's latency.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::histograms::Histograms;
use super::shortlist::Shortlist;
use super::{Cut, LeftSums, NodeSums, first_attempt, rank_of, row_of, sort_key, winning_cut};
use crate::kernels::bins::Bins;
use crate::kernels::gain::Overall;
use crate::kernels::sort::sort_by_high_half;
use crate::kernels::sums::sums_by_lane;
use crate::kernels::vector::{PADDING, extent, greatest_up_to, lanes, load, steps, store};

/// A node gets about as many bins as it has rows, but no fewer than this.
const FEWEST_BINS: usize = 64;
/// Sorting a row costs about as much as scanning this many cells.
const CELLS_PER_SORTED_ROW: usize = 16;
/// Up to this many vectors of rows, comparing all pairs beats sorting.
const MOST_VECTORS_COMPARED: usize = 20;
const ONES: [i32; 16 * MOST_VECTORS_COMPARED] = [1; _];
/// A bin for each of so many ranks costs no more than a shortlist does.
const FEWEST_SHORTLISTED: usize = 4096;
/// Histograms are read once they fill this much of the first cache.
const CELLS_PER_READ: usize = 2048;

#[derive(Default)]
pub(crate) struct Binned {
    max_bins: Option<usize>,
    binnings: Vec<Binning>,
    histograms: Histograms,
    /// Laid out like the ranks: the bins of the features that were sorted.
    sorted: Vec<i32>,
    sort_keys: Vec<u64>,
    /// Room for the sort.
    spare: Vec<u64>,
    shortlist: Shortlist,
}

/// How one feature's rows go into bins. Missing values, if any, are alone in the last.
#[derive(Clone, Copy)]
pub(super) struct Binning {
    pub bins: Bins,
    pub count: usize,
    pub has_missing: bool,
    /// Whether the rows' keys are the result of a sort, and not their ranks.
    is_sorted: bool,
    segment: usize,
}

impl Binning {
    #[inline(always)]
    pub fn coarse(bins: Bins, has_missing: bool) -> Self {
        Self {
            bins,
            count: bins.last as usize + 1 + usize::from(has_missing),
            has_missing,
            is_sorted: false,
            segment: 0,
        }
    }

    /// The bins, padded to whole vectors.
    #[inline(always)]
    pub fn stride<S: Simd>(&self) -> usize {
        self.count.next_multiple_of(lanes::<S>())
    }
}

/// What the search of several features found.
pub(crate) struct Found {
    pub cut: Cut,
    pub segment: usize,
    /// Bit `i` is set if the feature in segment `i` varies.
    pub varied: u64,
}

impl Binned {
    pub fn new(max_bins: Option<usize>) -> Self {
        Self { max_bins, ..Self::default() }
    }

    /// Searches one feature.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        ranks: &[i32],
        missing: i32,
        to_beat: f64,
    ) -> Cut {
        self.search_batch(simd, sums, left_sums, (ranks, 0), &[missing], to_beat).cut
    }

    /// Searches a batch: `segments` are its ranks and the length of a segment, and `missing` has each feature's rank of
    /// a missing value. Only a score above `to_beat` counts.
    #[simd]
    pub fn search_batch<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        segments: (&[i32], usize),
        missing: &[i32],
        to_beat: f64,
    ) -> Found {
        let (ranks, segment_len) = segments;
        let mut varied = 0;
        let mut known = to_beat as f32;
        self.binnings.clear();
        for (segment, &missing) in missing.iter().enumerate() {
            let (low, high) = extent(simd, &ranks[segment * segment_len..], sums.len);
            if low < high {
                let feature = (ranks, segment * segment_len);
                let binning = self.binning(simd, sums, left_sums, feature, [low, high, missing], &mut known);
                if binning.count > 0 {
                    self.binnings.push(Binning { segment, ..binning });
                }
                varied |= 1 << segment;
            }
        }
        let Self { binnings, histograms, sorted, .. } = self;
        let keys =
            |binning: &Binning| &(if binning.is_sorted { &sorted[..] } else { ranks })[binning.segment * segment_len..];
        let mut overall = Overall::new(simd);
        let mut read = 0;
        let mut filled = 0;
        for (index, binning) in binnings.iter().enumerate() {
            if !LeftSums::sums_directly::<S>(sums, binning) {
                histograms.count(simd, sums, binning, keys(binning), filled);
            }
            filled += sums.planes.len() * binning.stride::<S>();
            if filled < CELLS_PER_READ && index + 1 < binnings.len() {
                continue;
            }
            // Scores the features that were counted since the last read.
            let mut first = 0;
            for (index, binning) in binnings.iter().enumerate().take(index + 1).skip(read) {
                let cells = left_sums.reshape::<S>(sums, binning.count);
                if LeftSums::sums_directly::<S>(sums, binning) {
                    left_sums.sum_directly(simd, sums, binning, keys(binning));
                } else {
                    histograms.read(simd, sums, first, binning.stride::<S>(), cells);
                }
                let before_missing = binning.has_missing.then(|| binning.count - 2);
                left_sums.try_columns(simd, sums, None, before_missing, &mut overall, first_attempt(index));
                first += sums.planes.len() * binning.stride::<S>();
            }
            read = index + 1;
            filled = 0;
        }
        let (cut, winner) = winning_cut(overall.winner());
        let Some(binning) = binnings.get(winner).filter(|_| cut.score > to_beat) else {
            return Found { cut: if varied == 0 { Cut::CONSTANT } else { Cut::NONE }, segment: 0, varied };
        };
        // The search found a bin; the cut is the greatest rank up to it.
        let rank = match binning.bins.first_key().filter(|_| !binning.is_sorted) {
            Some(low) => low + cut.rank,
            None => {
                let ranks = &ranks[binning.segment * segment_len..];
                binning.bins.greatest_up_to(simd, ranks, keys(binning), sums.len, cut.rank)
            }
        };
        Found { cut: Cut { rank, ..cut }, segment: binning.segment, varied }
    }

    /// Chooses the bins of the feature whose ranks begin at `start`, and run from `low` to `high`. It may get none if it
    /// cannot reach the best score that is `known`.
    #[inline(always)]
    fn binning<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        (ranks, start): (&[i32], usize),
        [low, high, missing]: [i32; 3],
        known: &mut f32,
    ) -> Binning {
        let ranks = &ranks[start..];
        let has_missing = high == missing;
        let span = (high - low) as usize + 1;
        let most_bins = match self.max_bins {
            Some(most) => sums.node_len.next_power_of_two().max(FEWEST_BINS).min(most),
            None => CELLS_PER_SORTED_ROW * sums.len / sums.planes.len().max(2),
        };
        let bin_per_rank =
            Binning { bins: Bins::one_each(low), count: span, has_missing, is_sorted: false, segment: 0 };
        let shortlists = self.max_bins.is_none() && !has_missing && span > FEWEST_SHORTLISTED && Shortlist::suits(sums);
        if shortlists {
            self.sorted.resize(self.sorted.len().max(start + sums.len + PADDING), 0);
            let count =
                self.shortlist.sort(simd, sums, left_sums, (ranks, &mut self.sorted[start..]), [low, high], known);
            Binning { bins: Bins::one_each(0), count, is_sorted: true, ..bin_per_rank }
        } else if span <= most_bins {
            bin_per_rank
        } else if self.max_bins.is_some() {
            let top = if has_missing { greatest_up_to(simd, ranks, sums.len, missing - 1) } else { high };
            Binning::coarse(Bins::new(low, top, most_bins), has_missing)
        } else {
            let count = self.sort(simd, &ranks[..sums.len + lanes::<S>()], start, [low, high]);
            Binning { bins: Bins::one_each(0), count, is_sorted: true, ..bin_per_rank }
        }
    }

    /// Gives each distinct rank a bin of its own, and returns the number of bins. Neither the first nor the last is
    /// empty, so every cut has a row below it. A vector of padding follows the ranks.
    #[simd]
    fn sort<S: Simd>(&mut self, simd: S, ranks: &[i32], start: usize, extent: [i32; 2]) -> usize {
        let [low, high] = extent;
        let len = ranks.len() - lanes::<S>();
        self.sorted.resize(self.sorted.len().max(start + len + PADDING), 0);
        let bins = &mut self.sorted[start..];
        if len <= MOST_VECTORS_COMPARED * lanes::<S>() {
            // A row's bin is the number of rows below it.
            for at in steps::<S>(len) {
                let below = sums_by_lane(simd, &ranks[..len], &ONES[..len], load(simd, ranks, at) - 1);
                store::<S>(below, bins, at);
            }
            return greatest_up_to(simd, bins, len, i32::MAX) as usize + 1;
        }
        self.sort_keys.clear();
        self.sort_keys.extend(ranks[..len].iter().zip(0..).map(|(&rank, row)| sort_key(rank - low, row)));
        sort_by_high_half(&mut self.sort_keys, &mut self.spare, (high - low).ilog2() + 1);
        let mut bin = 0;
        let mut last = 0;
        for &key in &self.sort_keys {
            bin += i32::from(rank_of(key) != last);
            bins[row_of(key)] = bin;
            last = rank_of(key);
        }
        bin as usize + 1
    }
}
