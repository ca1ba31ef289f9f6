//! The search of larger nodes: rows go into bins, and each border between bins is tried as a cut.
//!
//! A narrow range of ranks gets a bin for each. A wider one is divided among `max_bins`, or, to stay exact, sorted.
//! Each step is taken for several features before the next, so that they hide each other's latency.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::histograms::Histograms;
use super::{Cut, LeftSums, NodeSums};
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
/// Histograms are read once they fill this much of the first cache.
const CELLS_PER_READ: usize = 2048;

pub(crate) struct Binned {
    max_bins: Option<usize>,
    binnings: Vec<Binning>,
    histograms: Histograms,
    /// Laid out like the ranks: the bins of the features that were sorted.
    sorted: Vec<i32>,
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

/// How one feature's rows go into bins. Missing values, if any, are alone in the last.
#[derive(Clone, Copy)]
pub(super) struct Binning {
    pub bins: Bins,
    pub count: usize,
    pub has_missing: bool,
    /// Whether the rows' keys are the result of a sort, and not their ranks.
    is_sorted: bool,
    slot: usize,
}

impl Binning {
    #[inline(always)]
    pub fn stride<S: Simd>(&self) -> usize {
        self.count.next_multiple_of(lanes::<S>())
    }
}

/// What the search of several features found.
pub(crate) struct Found {
    pub cut: Cut,
    pub slot: usize,
    /// A bit for each slot whose feature varies.
    pub varied: u64,
}

impl Binned {
    pub fn new(max_bins: Option<usize>) -> Self {
        let (binnings, histograms, sorted, pairs, spare) = Default::default();
        Self { max_bins, binnings, histograms, sorted, pairs, spare }
    }

    /// Searches one feature.
    #[inline(always)]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        table: &mut LeftSums,
        ranks: &[i32],
        missing: i32,
        to_beat: f64,
    ) -> Cut {
        self.search_slots(simd, sums, table, (ranks, 0), &[missing], to_beat).cut
    }

    /// Searches a slot of ranks for each of the features whose missing values have these `missing` ranks.
    #[simd]
    pub fn search_slots<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        table: &mut LeftSums,
        slots: (&[i32], usize),
        missing: &[i32],
        to_beat: f64,
    ) -> Found {
        let ((ranks, slot_len), mut varied) = (slots, 0);
        self.binnings.clear();
        for (slot, &missing) in missing.iter().enumerate() {
            let (low, high) = extent(simd, &ranks[slot * slot_len..], sums.len);
            if low < high {
                let binning = self.binning(simd, sums, ranks, slot * slot_len, [low, high, missing]);
                self.binnings.push(Binning { slot, ..binning });
                varied |= 1 << slot;
            }
        }
        let Self { binnings, histograms, sorted, .. } = self;
        let keys =
            |binning: &Binning| &(if binning.is_sorted { &sorted[..] } else { ranks })[binning.slot * slot_len..];
        let (mut overall, mut read, mut filled) = (Overall::new(simd), 0, 0);
        for (index, binning) in binnings.iter().enumerate() {
            if !LeftSums::sums_directly::<S>(sums, binning) {
                histograms.count(simd, sums, binning, keys(binning), filled);
            }
            filled += sums.planes.len() * binning.stride::<S>();
            if filled < CELLS_PER_READ && index + 1 < binnings.len() {
                continue;
            }
            let mut first = 0;
            for (index, binning) in binnings.iter().enumerate().take(index + 1).skip(read) {
                let cells = table.reshape::<S>(sums, binning.count);
                if LeftSums::sums_directly::<S>(sums, binning) {
                    table.sum_directly(simd, sums, binning, keys(binning));
                } else {
                    histograms.read(simd, sums, first, binning.stride::<S>(), cells);
                }
                table.offer(simd, sums, None, binning.has_missing.then(|| binning.count - 2), &mut overall, 2 * index);
                first += sums.planes.len() * binning.stride::<S>();
            }
            (read, filled) = (index + 1, 0);
        }
        let (best, attempt) = overall.winner();
        let cut = Cut::new(best, attempt % 2 == 1);
        let Some(binning) = binnings.get(attempt / 2).filter(|_| cut.score > to_beat) else {
            return Found { cut: if varied == 0 { Cut::CONSTANT } else { Cut::NONE }, slot: 0, varied };
        };
        let rank = match binning.bins.first_key().filter(|_| !binning.is_sorted) {
            Some(low) => low + cut.rank,
            None => {
                binning.bins.greatest_up_to(simd, &ranks[binning.slot * slot_len..], keys(binning), sums.len, cut.rank)
            }
        };
        Found { cut: Cut { rank, ..cut }, slot: binning.slot, varied }
    }

    /// For the feature whose ranks begin at `start`.
    #[inline(always)]
    fn binning<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        ranks: &[i32],
        start: usize,
        [low, high, missing]: [i32; 3],
    ) -> Binning {
        let (ranks, has_missing, span) = (&ranks[start..], high == missing, (high - low) as usize + 1);
        let affordable = match self.max_bins {
            Some(most) => sums.node_len.next_power_of_two().max(FEWEST_BINS).min(most),
            None => CELLS_PER_SORTED_ROW * sums.len / sums.planes.len().max(2),
        };
        let each = Binning { bins: Bins::one_each(low), count: span, has_missing, is_sorted: false, slot: 0 };
        if span <= affordable {
            each
        } else if self.max_bins.is_some() {
            let top = if has_missing { greatest_up_to(simd, ranks, sums.len, missing - 1) } else { high };
            let bins = Bins::new(low, top, affordable);
            Binning { bins, count: bins.last as usize + 1 + usize::from(has_missing), ..each }
        } else {
            let count = self.sort(simd, &ranks[..sums.len + lanes::<S>()], start, [low, high]);
            Binning { bins: Bins::one_each(0), count, is_sorted: true, ..each }
        }
    }

    /// Gives each distinct rank a bin of its own, and returns the number of bins. Neither the first nor the last is
    /// empty, so every cut has a row below it. A vector of padding follows the ranks.
    #[simd]
    fn sort<S: Simd>(&mut self, simd: S, ranks: &[i32], start: usize, extent: [i32; 2]) -> usize {
        let ([low, high], len) = (extent, ranks.len() - lanes::<S>());
        self.sorted.resize(self.sorted.len().max(start + len + PADDING), 0);
        let bins = &mut self.sorted[start..];
        if len <= MOST_VECTORS_COMPARED * lanes::<S>() {
            for at in steps::<S>(len) {
                let below = sums_by_lane(simd, &ranks[..len], &ONES[..len], load(simd, ranks, at) - 1);
                store::<S>(below, bins, at);
            }
            return greatest_up_to(simd, bins, len, i32::MAX) as usize + 1;
        }
        self.pairs.clear();
        self.pairs.extend(ranks[..len].iter().zip(0..).map(|(&rank, row): (_, u64)| ((rank - low) as u64) << 32 | row));
        sort_by_high_half(&mut self.pairs, &mut self.spare, (high - low).ilog2() + 1);
        let (mut bin, mut last) = (0, 0);
        for &pair in &self.pairs {
            bin += i32::from(pair >> 32 != last);
            (bins[pair as u32 as usize], last) = (bin, pair >> 32);
        }
        bin as usize + 1
    }
}
