//! The search of a cohort: every row's rank, or every rank of a narrow range, is tried as a cut in all nodes at once.
//!
//! Its scores are, bit for bit, those that each node gets alone, so it does not matter which nodes meet in a cohort.
//!
//! Each row has one word, as in `packing`. A cohort is *mixed* if some node has more than two classes. With `T` a
//! class's weight in the node and `L` its weight to the left of a cut, the words to the left then add up to three
//! fields, from the low end: `Σ L`, `Σ L·T` and `Σ L²` over the classes. [`gini_of_moments`] needs no more.

use fearless_simd::prelude::*;

use super::node_sums::{FEWEST_LABEL_BITS, NodeSums};
use super::packing::{EXACT_WEIGHT, pack_words, weight_bits};
use crate::grow::bag::Bag;
use crate::kernels::cohort::{Cohort, CohortRows, SMALL, same_class_before, squares_up_to, sums_above};
use crate::kernels::gain::{BLOCKED, Best, Impurity, gini_of_moments, score_words};
use crate::kernels::vector::{bit_lengths, splat};

/// The bits of the first field of a mixed word. Each of the other two has twice as many.
const MIXED_WEIGHT_BITS: u32 = 6;
const SQUARES_SHIFT: u32 = 3 * MIXED_WEIGHT_BITS;

pub(crate) struct CohortSums<S: Simd> {
    impurity: Impurity,
    min_leaf: i32,
    /// The rows of the longest node.
    len: usize,
    /// Whether some node has more than two classes.
    is_mixed: bool,
    /// Zero beyond each node, as are the words.
    counts: CohortRows<S>,
    labels: CohortRows<S>,
    /// What each row adds to the left of a cut, and all of them together.
    words: CohortRows<S>,
    total: S::i32s,
    /// Mixed words with their third field, which depends on the feature.
    words_with_squares: CohortRows<S>,
    /// What [`Self::list_cuts`] listed.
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
        let total = splat(simd, 0);
        let [counts, labels, words, words_with_squares, cuts, right, ones, right_rows] = [[splat(simd, 0); SMALL]; 8];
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
            words_with_squares,
            cuts,
            right,
        }
    }

    /// Makes the words of a cohort, and returns the nodes whose sums fit one. The others are to be searched alone.
    #[inline(always)]
    pub(in crate::grow) fn prepare(&mut self, simd: S, bag: &Bag, cohort: &Cohort<S>) -> S::mask32s {
        let len = cohort.longest();
        let zero = splat(simd, 0);
        bag.rows.read_cohort(cohort, &mut self.counts, &mut self.labels);
        let mut weight = zero;
        let mut low = self.labels[0];
        let mut high = self.labels[0];
        for row in 0..len {
            weight += self.counts[row];
            low = low.min(self.labels[row]);
            high = high.max(self.labels[row]);
        }
        self.len = len;
        self.is_mixed = false;
        let bits = self.weight_bits();
        let counts = &self.counts;
        let labels = &self.labels;
        let words = &mut self.words;
        let fits = if self.impurity == Impurity::Variance {
            // Labels drop this many low bits, so that their weighted sum fits.
            let shift = (bit_lengths::<S>(high - low) + bit_lengths::<S>(weight) - (31 - bits as i32)).max(0);
            for row in 0..len {
                words[row] = pack_words::<S>(((labels[row] - low) >> shift) * counts[row], counts[row], bits);
            }
            // A node whose labels have grown too coarse must renew them alone. A pair needs only that they differ.
            let least_range = cohort.has(2).select(splat(simd, 1 << FEWEST_LABEL_BITS), splat(simd, 1));
            weight.simd_lt(1 << bits) & (high - low).simd_ge(least_range)
        } else {
            let mut mixed = S::mask32s::splat(simd, false);
            for row in 0..len {
                words[row] = pack_words::<S>(labels[row].simd_eq(high).select(counts[row], zero), counts[row], bits);
                mixed |= labels[row].simd_gt(low) & labels[row].simd_lt(high);
            }
            self.is_mixed = self.impurity == Impurity::Gini && mixed.any_true();
            if self.is_mixed {
                self.pack_mixed_words(zero);
                weight.simd_lt(1 << MIXED_WEIGHT_BITS)
            } else {
                weight.simd_lt(EXACT_WEIGHT) & !mixed
            }
        };
        if self.min_leaf > 1 {
            for row in 0..len {
                self.ones[row] = self.counts[row].min(1);
            }
        }
        self.total = zero;
        self.rows = cohort.lens;
        for row in 0..len {
            self.total += self.words[row];
        }
        fits
    }

    #[inline(always)]
    fn weight_bits(&self) -> u32 {
        weight_bits(self.impurity != Impurity::Variance)
    }

    /// Fills in the first two fields of each word: the row's weight, and that times the weight of its class.
    #[inline(always)]
    fn pack_mixed_words(&mut self, zero: S::i32s) {
        let len = self.len.min(SMALL);
        let Self { counts, labels, words, .. } = self;
        // Forward, a running sum within each class; backward, its last value is spread over the class.
        let mut so_far = zero;
        for row in 0..len {
            so_far = labels[row].simd_eq(labels[row.saturating_sub(1)]).select(so_far, zero) + counts[row];
            words[row] = so_far;
        }
        for row in (0..len).rev() {
            so_far = labels[row].simd_eq(labels[(row + 1).min(len - 1)]).select(so_far, words[row]);
            words[row] = pack_words::<S>(so_far * counts[row], counts[row], MIXED_WEIGHT_BITS);
        }
    }

    /// Each node's best score, and the lowest rank that gives it. Negative ranks always lie left, and are no cuts.
    #[inline(always)]
    pub fn search(&mut self, simd: S, ranks: &CohortRows<S>) -> Best<S> {
        let len = self.len.min(SMALL);
        let bits = self.weight_bits();
        let blocked = S::f32s::splat(simd, BLOCKED);
        let mut best = Best::<S>::new(blocked, splat(simd, i32::MAX));
        let listed = self.list_cuts(ranks);
        let words_hold_squares = self.is_mixed && listed.is_none();
        if words_hold_squares {
            self.add_squares(ranks);
        }
        let (cuts, count) = listed.map_or((ranks, len), |count| (&self.cuts, count));
        if self.min_leaf > 1 {
            sums_above::<S>(ranks, &self.ones[..len], (cuts, count), &mut self.right_rows);
        }
        let words = if words_hold_squares { &self.words_with_squares } else { &self.words };
        let mut total = self.total;
        sums_above::<S>(ranks, &words[..len], (cuts, count), &mut self.right);
        if self.is_mixed {
            // Over all rows `L = T`, so the third field equals the second.
            let squares = total >> MIXED_WEIGHT_BITS;
            total += squares << SQUARES_SHIFT;
            for (index, &cut) in cuts[..listed.unwrap_or(0)].iter().enumerate() {
                let left = squares_up_to::<S>(ranks, &self.labels, &self.counts[..len], cut);
                self.right[index] += (squares - left) << SQUARES_SHIFT;
            }
        }
        for (row, &cut) in cuts[..count].iter().enumerate() {
            let right = self.right[row];
            let right_rows = self.right_rows[row];
            // Naming the usual impurities compiles a loop for each.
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

    /// If the nodes span fewer ranks than they have rows, lists every rank from each node's lowest on, and returns how
    /// many.
    #[inline(always)]
    fn list_cuts(&mut self, ranks: &CohortRows<S>) -> Option<usize> {
        // As an unsigned number, a negative rank is never the lowest.
        let mut low = ranks[0].cast_unsigned();
        let mut high = ranks[0];
        for ranks in &ranks[..self.len.min(SMALL)] {
            low = low.min(ranks.cast_unsigned());
            high = high.max(*ranks);
        }
        let count = (high - low.cast_signed()).reduce_max().max(0) as usize;
        let is_few = if self.is_mixed { count < 2 * self.len / 3 } else { count < self.len };
        if is_few {
            for cut in 0..count {
                self.cuts[cut] = low.cast_signed() + cut as i32;
            }
        }
        is_few.then_some(count)
    }

    /// Fills in the third field of each word: how much the row raises `L²` for its class. A row of weight `w` that
    /// follows `L` of its class in the order of the ranks adds `(L + w)² − L² = (2·L + w)·w`.
    #[inline(always)]
    fn add_squares(&mut self, ranks: &CohortRows<S>) {
        let len = self.len.min(SMALL);
        let Self { counts, labels, words, words_with_squares, .. } = &mut *self;
        same_class_before::<S>(ranks, labels, &counts[..len], words_with_squares);
        for row in 0..len {
            let rise = (words_with_squares[row] + words_with_squares[row] + counts[row]) * counts[row];
            words_with_squares[row] = words[row] + (rise << SQUARES_SHIFT);
        }
    }
}
