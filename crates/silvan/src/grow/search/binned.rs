//! The search of larger nodes: rows go into bins, and each border between bins is tried as a cut.
//!
//! A narrow range of ranks gets a bin for each. A wider one is divided among `max_bins`, or, to stay exact, sorted.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Cut, LeftSums, NodeSums};
use crate::kernels::bins::Bins;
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

pub(crate) struct Binned {
    max_bins: Option<usize>,
    bins: Vec<i32>,
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

impl Binned {
    pub fn new(max_bins: Option<usize>, rows: usize) -> Self {
        Self { max_bins, bins: vec![0; rows + PADDING], pairs: Vec::new(), spare: Vec::new() }
    }

    #[simd]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        table: &mut LeftSums,
        ranks: &[i32],
        missing: i32,
        to_beat: f64,
    ) -> Cut {
        let (len, (low, high)) = (sums.len, extent(simd, ranks, sums.len));
        if low == high {
            return Cut::CONSTANT;
        }
        let (has_gaps, span) = (high == missing, (high - low) as usize + 1);
        let affordable = match self.max_bins {
            Some(most) => sums.node_len.next_power_of_two().max(FEWEST_BINS).min(most),
            None => CELLS_PER_SORTED_ROW * len / sums.planes.len().max(2),
        };
        let has_bin_per_rank = span <= affordable;
        let (bins, range) = if has_bin_per_rank {
            (ranks, (low, span))
        } else if self.max_bins.is_some() {
            let top = if has_gaps { greatest_up_to(simd, ranks, ranks, len, missing - 1) } else { high };
            let last = Bins::new(low, top, affordable).assign(simd, ranks, len, &mut self.bins);
            (&self.bins[..], (0, last as usize + 1 + usize::from(has_gaps)))
        } else {
            let count = self.bin_exactly(simd, ranks, len, low, high);
            (&self.bins[..], (0, count))
        };
        let cut = table.best_of_bins(simd, sums, bins, range, has_gaps, to_beat as f32);
        if cut.score <= to_beat {
            return Cut::NONE;
        }
        Cut {
            rank: if has_bin_per_rank { low + cut.rank } else { greatest_up_to(simd, ranks, bins, len, cut.rank) },
            ..cut
        }
    }

    /// Gives each distinct rank a bin of its own, the highest last, and returns the number of bins.
    #[inline(always)]
    fn bin_exactly<S: Simd>(&mut self, simd: S, ranks: &[i32], len: usize, low: i32, high: i32) -> usize {
        if len <= MOST_VECTORS_COMPARED * lanes::<S>() {
            for at in steps::<S>(len) {
                let not_above = sums_by_lane(simd, &ranks[..len], &ONES[..len], load(simd, ranks, at));
                store::<S>(not_above - 1, &mut self.bins, at);
            }
            return len;
        }
        self.pairs.clear();
        self.pairs.extend(ranks[..len].iter().zip(0..).map(|(&rank, row): (_, u64)| ((rank - low) as u64) << 32 | row));
        sort_by_high_half(&mut self.pairs, &mut self.spare, (high - low).ilog2() + 1);
        let (mut bin, mut last) = (0, 0);
        for &pair in &self.pairs {
            bin += i32::from(pair >> 32 != last);
            (self.bins[pair as u32 as usize], last) = (bin, pair >> 32);
        }
        bin as usize + 1
    }
}
