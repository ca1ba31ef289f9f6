//! The search of survival trees, for the cut with the greatest log-rank statistic in Peto's form:
//!
//! `(O_left − E_left)² / E_left + (O_right − E_right)² / E_right = (O_left − E_left)² · E / (E_left · E_right)`
//!
//! `O` is a side's events. `E` is the events that it would expect if both sides had the node's hazard: the sum over its
//! rows of the node's Nelson–Aalen cumulative hazard at the row's time. A node's rows lie in the order of their times,
//! so two passes give each row's terms. From there a cut costs no more than one of a regression.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Cut, SMALL, rank_of, row_of, sort_key};
use crate::data::power_of_two_scale;
use crate::grow::bag::Bag;
use crate::kernels::bins::Bins;
use crate::kernels::log_rank::SmallNode;
use crate::kernels::sort::sort_by_high_half;
use crate::kernels::vector::{PADDING, extent, greatest_up_to, load, steps, store};
use crate::prepare::labels::{is_event, quantize, time_of};

/// A score up to this one is what rounding gives two sides of the same hazard.
const ROUNDING: f64 = 1e-12;
/// The exact search sorts the rows if it would otherwise need more bins than this for each.
const MOST_BINS_PER_ROW: usize = 4;

/// The terms of one row, or their sums. One vector addition serves all four.
#[derive(Clone, Copy, Default)]
#[repr(C, align(32))]
struct Terms {
    /// Events less expected events.
    excess: f64,
    expected: f64,
    rows: f64,
    weight: f64,
}

impl Terms {
    #[inline(always)]
    fn add(&mut self, other: &Self) {
        *self = Self {
            excess: self.excess + other.excess,
            expected: self.expected + other.expected,
            rows: self.rows + other.rows,
            weight: self.weight + other.weight,
        };
    }

    /// Writes those of a node's rows to the start of `out`, and returns their sums.
    #[inline(always)]
    fn of_rows(bag: &Bag, node: Range<usize>, out: &mut Vec<Self>) -> Self {
        if out.len() < node.len() {
            out.resize(node.len(), Self::default());
        }
        let out = &mut out[..node.len()];
        let labels = &bag.rows.labels()[node.clone()];
        match bag.real_weights() {
            Some(weights) => Self::fill(labels, bag.rows.ids()[node].iter().map(|&id| weights[id as usize]), out),
            None => Self::fill(labels, bag.rows.counts()[node].iter().map(|&count| count.into()), out),
        }
    }

    /// Each pass carries only additions from row to row, so that its other steps can overlap.
    #[inline(always)]
    fn fill(labels: &[i32], weights: impl DoubleEndedIterator<Item = f64>, out: &mut [Self]) -> Self {
        let only_if = |is_kept: bool, value: f64| f64::from_bits(value.to_bits() & u64::from(is_kept).wrapping_neg());
        // From the last time back, `expected` takes the events of each time, at the first of its rows, and `rows` takes
        // the weight at risk.
        let mut at_risk = 0.0;
        let mut events = 0.0;
        for ((index, terms), weight) in out.iter_mut().enumerate().rev().zip(weights.rev()) {
            let own_events = only_if(is_event(labels[index]), weight);
            let is_first = index == 0 || time_of(labels[index - 1]) != time_of(labels[index]);
            at_risk += weight;
            events += own_events;
            *terms = Self { excess: own_events, expected: only_if(is_first, events), rows: at_risk, weight };
            events = only_if(!is_first, events);
        }
        let mut cumulative_hazard = 0.0;
        let mut total = Self::default();
        for terms in out {
            cumulative_hazard += terms.expected / terms.rows;
            let expected = terms.weight * cumulative_hazard;
            *terms = Self { excess: terms.excess - expected, expected, rows: 1.0, weight: terms.weight };
            total.add(terms);
        }
        total
    }
}

/// Labels by which a tree can order levels as a regression would: each row's events less its expected events.
pub(in crate::grow) fn log_rank_labels(bag: &Bag) -> Vec<i32> {
    let mut terms = Vec::new();
    Terms::of_rows(bag, 0..bag.rows.len(), &mut terms);
    let excesses: Vec<f64> = terms.iter().map(|terms| terms.excess / terms.weight).collect();
    let mut labels = vec![0; terms.len()];
    quantize(&excesses, &Vec::from_iter(0..terms.len() as i32), &mut labels);
    labels
}

/// Scores are the statistic over the node's events, which leaves them without a unit of weight.
#[derive(Default)]
pub(in crate::grow) struct LogRank {
    /// The first `len` are those of the node's rows.
    terms: Vec<Terms>,
    len: usize,
    total: Terms,
    /// The least rows and weight of a side.
    least: Terms,
    max_bins: Option<usize>,
    best_score: f64,
    /// Its `len` is zero unless it holds the node.
    small: SmallNode,
    /// The sums of the rows in each bin, and last of those with a missing value.
    histogram: Vec<Terms>,
    /// The bin of each row, or after a sort, the rank of each bin.
    keys: Vec<i32>,
    sorted: Vec<u64>,
    spare: Vec<u64>,
}

impl LogRank {
    /// Readies the search for a node. Returns false if it has no event, so that no cut can gain.
    #[simd]
    pub fn prepare<S: Simd>(&mut self, _simd: S, bag: &Bag, node: Range<usize>) -> bool {
        if !bag.rows.labels()[node.clone()].iter().any(|&label| is_event(label)) {
            return false;
        }
        let plan = bag.training.plan;
        self.len = node.len();
        self.total = Terms::of_rows(bag, node, &mut self.terms);
        self.least = Terms { rows: plan.min_leaf as f64, weight: bag.least_leaf_weight(), ..Terms::default() };
        self.max_bins = plan.max_bins;
        self.best_score = 0.0;
        self.small.len = if self.len <= SMALL && plan.min_leaf_weight == 0.0 { self.len } else { 0 };
        // Float32 has no room for every unit of weight.
        let scale = if bag.real_weights().is_some() { power_of_two_scale(self.total.expected) } else { 1.0 };
        let small = &mut self.small;
        small.min_leaf = plan.min_leaf.min(SMALL) as i32;
        small.total = 0.0;
        for (row, terms) in self.terms[..small.len].iter().enumerate() {
            small.excesses[row % SMALL] = (terms.excess * scale) as f32;
            small.expected[row % SMALL] = (terms.expected * scale) as f32;
            small.total += small.expected[row % SMALL];
        }
        true
    }

    /// The statistic of the best cut that was found in the node.
    pub fn statistic(&self) -> f64 {
        self.best_score * self.total.expected
    }

    /// The best cut of a feature, if it beats `to_beat`. The node's `ranks` are followed by padding.
    #[simd]
    pub fn search<S: Simd>(&mut self, simd: S, ranks: &[i32], missing: i32, to_beat: f64) -> Cut {
        let cut = self.best_cut(simd, ranks, missing, to_beat.max(ROUNDING));
        self.best_score = self.best_score.max(cut.score);
        cut
    }

    #[inline(always)]
    fn best_cut<S: Simd>(&mut self, simd: S, ranks: &[i32], missing: i32, to_beat: f64) -> Cut {
        let (low, highest) = extent(simd, ranks, self.len);
        if low == highest {
            return Cut::CONSTANT;
        }
        let has_missing = highest == missing;
        if self.small.len > 0 {
            let cut = self.search_in_lanes(simd, &ranks.as_chunks().0[0], has_missing.then_some(missing));
            return if cut.score > to_beat { cut } else { Cut::NONE };
        }
        let high = if has_missing { greatest_up_to(simd, ranks, self.len, missing - 1) } else { highest };
        let span = (high - low) as usize + 1;
        match self.max_bins.filter(|_| self.len > SMALL) {
            Some(most) if span > most => {
                let bins = Bins::new(low, high, most);
                self.fill_bins(
                    simd,
                    ranks,
                    bins.last + 1,
                    #[inline(always)]
                    |ranks| bins.of::<S>(ranks),
                );
                let cut = self.best_of_bins(to_beat);
                let rank = if cut.exists() { bins.greatest_up_to(simd, ranks, ranks, self.len, cut.rank) } else { 0 };
                Cut { rank, ..cut }
            }
            None if span > MOST_BINS_PER_ROW * self.len => {
                self.fill_bins_by_sorting(&ranks[..self.len], missing);
                let cut = self.best_of_bins(to_beat);
                Cut { rank: self.keys[cut.rank as usize], ..cut }
            }
            _ => {
                self.fill_bins(
                    simd,
                    ranks,
                    span as i32,
                    #[inline(always)]
                    |ranks| ranks.min(high + 1) - low,
                );
                let cut = self.best_of_bins(to_beat);
                Cut { rank: cut.rank + low, ..cut }
            }
        }
    }

    #[inline(always)]
    fn search_in_lanes<S: Simd>(&self, simd: S, ranks: &[i32; SMALL], missing: Option<i32>) -> Cut {
        let best = Cut::new(self.small.best_cut(simd, ranks), false);
        let Some(missing) = missing else { return best };
        let missing_first = ranks.map(|rank| if rank == missing { -1 } else { rank });
        best.or_if_better(Cut::new(self.small.best_cut(simd, &missing_first), true))
    }

    /// `bins_of` gives each rank one of so many `bins`, or the next if it is missing.
    #[inline(always)]
    fn fill_bins<S: Simd>(&mut self, simd: S, ranks: &[i32], bins: i32, bins_of: impl Fn(S::i32s) -> S::i32s) {
        if self.keys.len() < self.len + PADDING {
            self.keys.resize(self.len + PADDING, 0);
        }
        for at in steps::<S>(self.len) {
            store::<S>(bins_of(load(simd, ranks, at)), &mut self.keys, at);
        }
        self.histogram.clear();
        self.histogram.resize(bins as usize + 1, Terms::default());
        let histogram = &mut self.histogram[..];
        for (&bin, terms) in self.keys.iter().zip(&self.terms[..self.len]) {
            histogram[bin as usize].add(terms);
        }
    }

    /// Gives each rank that occurs a bin, and lists those ranks in `keys`.
    fn fill_bins_by_sorting(&mut self, ranks: &[i32], missing: i32) {
        self.sorted.clear();
        self.sorted.extend(ranks.iter().zip(0..).map(|(&rank, row)| sort_key(rank, row)));
        sort_by_high_half(&mut self.sorted, &mut self.spare, missing.ilog2() + 1);
        self.histogram.clear();
        self.keys.clear();
        for tied in self.sorted.chunk_by(|&a, &b| rank_of(a) == rank_of(b)) {
            let mut sums = Terms::default();
            tied.iter().for_each(|&key| sums.add(&self.terms[row_of(key)]));
            self.histogram.push(sums);
            self.keys.push(rank_of(tied[0]) as i32);
        }
        if self.keys.last() != Some(&missing) {
            self.histogram.push(Terms::default());
        }
    }

    /// The best cut of the histogram that beats `to_beat`, with its last bin on the left for a rank.
    #[inline(always)]
    fn best_of_bins(&self, to_beat: f64) -> Cut {
        let Self { total, least, .. } = self;
        let Some((missing, bins)) = self.histogram.split_last() else { return Cut::NONE };
        let mut best = Cut { score: to_beat, ..Cut::NONE };
        for missing_left in [false, true].into_iter().take(if missing.rows > 0.0 { 2 } else { 1 }) {
            let mut left = if missing_left { *missing } else { Terms::default() };
            for (bin, terms) in bins.iter().enumerate() {
                left.add(terms);
                let product = left.expected * (total.expected - left.expected);
                // Few cuts pass this test, so few pay for the division and the limits.
                if left.excess * left.excess > best.score * product {
                    let score = left.excess * left.excess / product;
                    let has_rows = left.rows.min(total.rows - left.rows) >= least.rows;
                    let has_weight = least.weight == 0.0 || left.weight.min(total.weight - left.weight) >= least.weight;
                    if score > best.score && product > 0.0 && has_rows && has_weight {
                        best = Cut { score, rank: bin as i32, missing_left };
                    }
                }
            }
        }
        if best.score > to_beat { best } else { Cut::NONE }
    }
}
