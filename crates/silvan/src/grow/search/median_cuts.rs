//! The search of absolute error with a cut in each SIMD lane. It needs no sort by the feature, but its time grows with
//! the rows times the cuts, so it takes small nodes, and large ones only where `max_bins` limits the cuts.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::Cut;
use crate::grow::bag::Bag;
use crate::kernels::absolute::{Measured, SortedRow, VECTORS, measure, sorted_rows};
use crate::kernels::vector::{extent, greatest_up_to, set_bits};

/// Beyond this many cuts, sorting and scanning is quicker.
const MOST_CUTS: usize = 128;
/// A cut costs far more here than a bin of a histogram does, so a node tries one for every so many of `max_bins`.
const BINS_PER_CUT: usize = 4;
/// A node with no more rows tries every cut, whatever `max_bins` says.
const FEW_ROWS: usize = 32;

/// How the scores of one node compare.
#[derive(Clone, Copy, Default)]
pub(super) struct Ties {
    /// A cut wins if it leads by more than this.
    pub margin: f64,
    /// What the most even cut gains beyond its fall in cost.
    pub most_for_balance: f64,
}

impl Ties {
    #[inline(always)]
    pub fn score(self, gain: f64, left_rows: usize, rows: usize) -> f64 {
        gain + self.most_for_balance * (2.0 * left_rows.min(rows - left_rows) as f64 / rows as f64)
    }

    #[inline(always)]
    pub fn wins(self, score: f64, to_beat: f64) -> bool {
        to_beat < 0.0 || score > to_beat + self.margin
    }
}

#[derive(Default)]
pub(super) struct MedianCuts {
    rows: Vec<SortedRow>,
    /// The index within the node of each of those.
    order: Vec<u32>,
    weight: f64,
    cuts: Vec<f64>,
}

impl MedianCuts {
    /// Takes the rows of a node by rising target: each one's index within the node, its target and its weight.
    pub fn prepare(&mut self, rows: impl Iterator<Item = (u32, f64, f64)> + Clone, weight: f64) {
        self.order.clear();
        self.order.extend(rows.clone().map(|row| row.0));
        self.rows.clear();
        self.rows.extend(sorted_rows(rows.map(|(_, target, weight)| (target, weight)), weight));
        self.weight = weight;
    }

    /// The feature's best cut, if it beats `to_beat`. `None` if there are too many cuts to try.
    #[simd]
    pub fn search<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        ranks: &[i32],
        missing: i32,
        ties: Ties,
        to_beat: f64,
    ) -> Option<Cut> {
        let len = self.rows.len();
        let (low, high) = extent(simd, ranks, len);
        if low == high {
            return Some(Cut::CONSTANT);
        }
        let top = if high == missing { greatest_up_to(simd, ranks, len, missing - 1) } else { high };
        self.list_cuts(bag, &ranks[..len], [low, top])?;
        // The top parts the values from the missing ones.
        self.cuts.extend((high == missing).then_some(f64::from(top)));
        let count = self.cuts.len();
        self.cuts.resize(count + VECTORS * S::f64s::LEN, f64::from(low));
        self.rows.iter_mut().zip(&self.order).for_each(|(row, &index)| row.rank = ranks[index as usize].into());
        let mut best = self.attempt(simd, bag, count, ties, to_beat);
        if high == missing {
            self.rows.iter_mut().filter(|row| row.rank == f64::from(missing)).for_each(|row| row.rank = -1.0);
            let other = self.attempt(simd, bag, count, ties, to_beat.max(best.score));
            best = best.or_if_better(Cut { missing_left: true, ..other });
        }
        Some(if best.exists() { Cut { rank: greatest_up_to(simd, ranks, len, best.rank), ..best } } else { best })
    }

    /// Lists cuts from `low` to below `top`, unless they would be too many.
    #[inline(always)]
    fn list_cuts(&mut self, bag: &Bag, ranks: &[i32], [low, top]: [i32; 2]) -> Option<()> {
        let span = (top - low) as usize;
        let limit = bag.training.plan.max_bins.filter(|_| ranks.len() > FEW_ROWS);
        let most = limit.map_or(usize::MAX, |bins| (bins / BINS_PER_CUT).max(FEW_ROWS.min(bins - 1)));
        let count = span.min(ranks.len()).min(most);
        self.cuts.clear();
        if count > MOST_CUTS {
            return None;
        } else if count == ranks.len() {
            self.cuts.extend(ranks.iter().filter(|&&rank| rank < top).map(|&rank| f64::from(rank)));
        } else {
            // The first and the last cut part the ends from the rest.
            let step = (span.max(1) - 1) as f64 / (count.max(2) - 1) as f64;
            self.cuts.extend((0..count).map(|cut| f64::from(low) + (cut as f64 * step).round()));
        }
        Some(())
    }

    /// Tries the first `count` cuts. Of equal ones, the lowest wins.
    #[inline(always)]
    fn attempt<S: Simd>(&self, simd: S, bag: &Bag, count: usize, ties: Ties, to_beat: f64) -> Cut {
        let len = self.rows.len();
        let (min_leaf, least_weight) = (bag.training.plan.min_leaf.max(1), bag.least_leaf_weight());
        let mut best = Cut::NONE;
        for first in (0..count).step_by(VECTORS * S::f64s::LEN) {
            for (index, measured) in measure(simd, &self.rows, &self.cuts[first..]).into_iter().enumerate() {
                let Measured::<S> { gains, left_weights, left_rows, .. } = measured;
                let at = first + index * S::f64s::LEN;
                let hopeful = (gains + ties.most_for_balance).simd_ge(to_beat.max(best.score - ties.margin));
                for lane in set_bits(hopeful.to_bitmask()).filter(|lane| at + lane < count) {
                    let (rows, weight) = (left_rows[lane] as usize, left_weights[lane]);
                    let is_allowed =
                        rows.min(len - rows) >= min_leaf && weight.min(self.weight - weight) >= least_weight;
                    let (score, rank) = (ties.score(gains[lane], rows, len), self.cuts[at + lane] as i32);
                    let leads = ties.wins(score, best.score) || (!ties.wins(best.score, score) && rank < best.rank);
                    if is_allowed && leads && ties.wins(score, to_beat) {
                        best = Cut { score, rank, missing_left: false };
                    }
                }
            }
        }
        best
    }
}
