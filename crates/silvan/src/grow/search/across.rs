//! The search of a cohort: every row's rank, or every rank of a narrow range, is tried as a cut in all nodes at once.
//!
//! Its scores are, bit for bit, those that each node gets alone, so it does not matter which nodes meet in a cohort.

use fearless_simd::prelude::*;

use super::node_sums::{EXACT_WEIGHT, FEWEST_LABEL_BITS, NodeSums, PACKED_WEIGHT_BITS};
use crate::grow::bag::Bag;
use crate::kernels::cohort::{Cohort, CohortRows, SMALL, same_class_before, squares_up_to, sums_above};
use crate::kernels::gain::{BLOCKED, Best, Impurity, gini_of_moments, score_words};
use crate::kernels::vector::{bit_lengths, splat};

/// The bits of a node's weight where it has more than two classes. Two sums of squared weights share its word.
const MIXED_WEIGHT_BITS: u32 = 6;
const SQUARES_SHIFT: u32 = 3 * MIXED_WEIGHT_BITS;

pub(crate) struct CohortSums<S: Simd> {
    impurity: Impurity,
    min_leaf: i32,
    len: usize,
    /// Whether some node has more than two classes. Words then hold the moments of [`gini_of_moments`].
    is_mixed: bool,
    /// Zero beyond each node, as are the words.
    counts: CohortRows<S>,
    labels: CohortRows<S>,
    /// What each row adds to the left of a cut, and all of them together.
    words: CohortRows<S>,
    total: S::i32s,
    ranked_words: CohortRows<S>,
    cuts: CohortRows<S>,
    /// The sums to the right of each cut, and then its score.
    right: CohortRows<S>,
    /// One for each row, where leaves have a least size, and their sums.
    ones: CohortRows<S>,
    right_rows: CohortRows<S>,
    rows: S::i32s,
}

impl<S: Simd> CohortSums<S> {
    #[inline(always)]
    pub fn new(simd: S, alone: &NodeSums) -> Self {
        let (total, [counts, labels, words, ranked_words, cuts, right, ones, right_rows]) =
            (splat(simd, 0), [[splat(simd, 0); SMALL]; 8]);
        let NodeSums { impurity, min_leaf, .. } = *alone;
        Self {
            impurity,
            min_leaf,
            ones,
            right_rows,
            rows: total,
            len: 0,
            is_mixed: false,
            counts,
            labels,
            words,
            total,
            ranked_words,
            cuts,
            right,
        }
    }

    /// Takes on a cohort, and returns the nodes whose sums fit a word. The others are to be searched alone.
    #[inline(always)]
    pub(in crate::grow) fn prepare(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>) -> S::mask32s {
        let (len, zero) = (cohort.longest(), splat(simd, 0));
        bag.rows.read_cohort(cohort, &mut self.counts, &mut self.labels);
        let (mut weight, mut low, mut high) = (zero, self.labels[0], self.labels[0]);
        for row in 0..len {
            (weight, low, high) = (weight + self.counts[row], low.min(self.labels[row]), high.max(self.labels[row]));
        }
        (self.len, self.is_mixed) = (len, false);
        let (bits, counts, labels, words) = (self.weight_bits(), &self.counts, &self.labels, &mut self.words);
        let fits = if self.impurity == Impurity::Variance {
            let shift = (bit_lengths::<S>(high - low) + bit_lengths::<S>(weight) - (31 - bits as i32)).max(0);
            for row in 0..len {
                words[row] = ((((labels[row] - low) >> shift) << bits) + 1) * counts[row];
            }
            let least_range = cohort.has(2).select(splat(simd, 1 << FEWEST_LABEL_BITS), splat(simd, 1));
            weight.simd_lt(1 << bits) & (high - low).simd_ge(least_range)
        } else {
            let mut mixed = S::mask32s::splat(simd, false);
            for row in 0..len {
                words[row] = labels[row].simd_eq(high).select(counts[row] << bits, zero) + counts[row];
                mixed |= labels[row].simd_gt(low) & labels[row].simd_lt(high);
            }
            self.is_mixed = self.impurity == Impurity::Gini && mixed.any_true();
            if self.is_mixed {
                self.weigh_classes(zero);
                weight.simd_lt(1 << MIXED_WEIGHT_BITS)
            } else {
                weight.simd_lt(EXACT_WEIGHT) & !mixed
            }
        };
        for row in 0..if self.min_leaf > 1 { len } else { 0 } {
            self.ones[row] = self.counts[row].min(1);
        }
        (self.total, self.rows) = (zero, cohort.lens);
        for row in 0..len {
            self.total += self.words[row];
        }
        fits
    }

    #[inline(always)]
    fn weight_bits(&self) -> u32 {
        PACKED_WEIGHT_BITS[usize::from(self.impurity != Impurity::Variance)]
    }

    /// Gives each row's word its weight, and that times the weight of its class.
    #[inline(always)]
    fn weigh_classes(&mut self, zero: S::i32s) {
        let (len, Self { counts, labels, words, .. }) = (self.len.min(SMALL), self);
        let mut so_far = zero;
        for row in 0..len {
            so_far = labels[row].simd_eq(labels[row.saturating_sub(1)]).select(so_far, zero) + counts[row];
            words[row] = so_far;
        }
        for row in (0..len).rev() {
            so_far = labels[row].simd_eq(labels[(row + 1).min(len - 1)]).select(so_far, words[row]);
            words[row] = ((so_far << MIXED_WEIGHT_BITS) + 1) * counts[row];
        }
    }

    /// Each node's best score, and the lowest rank that gives it. Negative ranks always lie left, and are no cuts.
    #[inline(always)]
    pub fn search(&mut self, simd: S, ranks: &CohortRows<S>) -> Best<S> {
        let (len, bits, blocked) = (self.len.min(SMALL), self.weight_bits(), S::f32s::splat(simd, BLOCKED));
        let mut best = Best::<S>::new(blocked, splat(simd, i32::MAX));
        let listed = self.list_cuts(ranks);
        let ranks_words = self.is_mixed && listed.is_none();
        if ranks_words {
            self.rank_words(ranks);
        }
        let (cuts, count) = listed.map_or((ranks, len), |count| (&self.cuts, count));
        if self.min_leaf > 1 {
            sums_above::<S>(ranks, &self.ones[..len], (cuts, count), &mut self.right_rows);
        }
        let (words, mut total) = (if ranks_words { &self.ranked_words } else { &self.words }, self.total);
        sums_above::<S>(ranks, &words[..len], (cuts, count), &mut self.right);
        if self.is_mixed {
            // Over all rows, the squares equal the products.
            let squares = total >> MIXED_WEIGHT_BITS;
            total += squares << SQUARES_SHIFT;
            for (index, &cut) in cuts[..listed.unwrap_or(0)].iter().enumerate() {
                let left = squares_up_to::<S>(ranks, &self.labels, &self.counts[..len], cut);
                self.right[index] += (squares - left) << SQUARES_SHIFT;
            }
        }
        for (row, &cut) in cuts[..count].iter().enumerate() {
            let (right, right_rows) = (self.right[row], self.right_rows[row]);
            let scores = match self.impurity {
                _ if self.is_mixed => gini_of_moments::<S>(total - right, total, MIXED_WEIGHT_BITS),
                Impurity::Gini => score_words(simd, Impurity::Gini, total - right, total, bits),
                Impurity::Variance => score_words(simd, Impurity::Variance, total - right, total, bits),
                rare => score_words(simd, rare, total - right, total, bits),
            };
            let mut allowed = cut.simd_ge(0);
            if self.min_leaf > 1 {
                allowed &= right_rows.min(self.rows - right_rows).simd_ge(self.min_leaf);
            }
            self.right[row] = allowed.select(scores, blocked).bitcast();
            best.scores = best.scores.max(self.right[row].bitcast::<S::f32s>());
        }
        // In a pass of their own, the comparisons do not wait for each other.
        for (row, &cut) in cuts[..count].iter().enumerate() {
            let is_best = self.right[row].simd_eq(best.scores.bitcast::<S::i32s>());
            best.cuts = best.cuts.min(is_best.select(cut, splat(simd, i32::MAX)));
        }
        best
    }

    /// Lists every rank from each node's lowest on, and returns how many, if they are few beside the rows.
    #[inline(always)]
    fn list_cuts(&mut self, ranks: &CohortRows<S>) -> Option<usize> {
        let (mut low, mut high) = (ranks[0].cast_unsigned(), ranks[0]);
        for ranks in &ranks[..self.len.min(SMALL)] {
            (low, high) = (low.min(ranks.cast_unsigned()), high.max(*ranks));
        }
        let count = (high - low.cast_signed()).reduce_max().max(0) as usize;
        let is_few = if self.is_mixed { count < 2 * self.len / 3 } else { count < self.len };
        for cut in 0..if is_few { count } else { 0 } {
            self.cuts[cut] = low.cast_signed() + cut as i32;
        }
        is_few.then_some(count)
    }

    /// Adds to each word how much its row raises the squared weight of its class.
    #[inline(always)]
    fn rank_words(&mut self, ranks: &CohortRows<S>) {
        let (len, Self { counts, labels, words, ranked_words, .. }) = (self.len.min(SMALL), &mut *self);
        same_class_before::<S>(ranks, labels, &counts[..len], ranked_words);
        for row in 0..len {
            let rise = (ranked_words[row] + ranked_words[row] + counts[row]) * counts[row];
            ranked_words[row] = words[row] + (rise << SQUARES_SHIFT);
        }
    }
}
