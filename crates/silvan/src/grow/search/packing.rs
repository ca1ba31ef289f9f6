//! The packed form of a light node of values or of two classes, in which one addition serves two sums.
//!
//! A row's *word* is `sum · 2^bits + weight`, where the sum is its weighted label, or its weight if it is of the second
//! class. A node alone and a node in a cohort get the same words.

use fearless_simd::prelude::*;

use super::node_sums::{Form, NodeSums, Plane};
use crate::kernels::gain::{Impurity, score_words};
use crate::kernels::vector::{load, splat, steps, store, within};

/// Below this weight, float32 holds the products of sums exactly, so either of two classes gives the same scores.
pub(super) const EXACT_WEIGHT: i32 = 1 << 12;

/// The low bits of a word, which hold the weight. Values need more of the word for their sum than a class does.
#[inline(always)]
pub(super) fn weight_bits(classify: bool) -> u32 {
    if classify { 15 } else { 7 }
}

#[inline(always)]
pub(super) fn pack_words<S: Simd>(sums: S::i32s, weights: S::i32s, bits: u32) -> S::i32s {
    (sums << bits) + weights
}

/// The word that sums the other of two classes: `w·(2^bits + 2) − (s·2^bits + w) = (w − s)·2^bits + w`.
#[inline(always)]
fn of_other_class(word: i32, bits: u32) -> i32 {
    let weight = word & ((1 << bits) - 1);
    weight * ((1 << bits) + 2) - word
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Packing {
    /// As in [`weight_bits`].
    pub bits: u32,
    /// The sum of all words.
    pub total: i32,
}

impl Packing {
    /// Scores cuts from the sums of the words to their left.
    #[inline(always)]
    pub fn score<S: Simd>(self, simd: S, impurity: Impurity, left: S::i32s) -> S::f32s {
        score_words(simd, impurity, left, splat(simd, self.total), self.bits)
    }

    /// Of two classes, the words that have the summed class as in `one`, and the other as in `other`.
    #[inline(always)]
    pub fn mix<S: Simd>(self, one: S::i32s, other: S::i32s) -> S::i32s {
        let more = (one >> self.bits) - (other >> self.bits);
        other + pack_words::<S>(more, more, self.bits)
    }
}

impl NodeSums {
    /// Makes the words of labels from `low` to `high`. Fails if the node holds more than two classes.
    #[inline(always)]
    pub(super) fn pack<S: Simd>(
        &mut self,
        simd: S,
        counts: &[i32],
        labels: &[i32],
        [low, high]: [i32; 2],
        shift: u32,
    ) -> bool {
        let zero = splat(simd, 0);
        let bits = weight_bits(self.classify);
        let mut total = zero;
        for at in steps::<S>(self.len) {
            let labels = load(simd, labels, at);
            let counts = load(simd, counts, at);
            let within = within(simd, at, self.len);
            let sums = if !self.classify {
                ((labels - low) >> shift) * counts
            } else if (labels.simd_gt(low) & labels.simd_lt(high) & within).any_true() {
                return false;
            } else {
                labels.simd_eq(high).select(counts, zero)
            };
            let words = within.select(pack_words::<S>(sums, counts, bits), zero);
            store::<S>(words, &mut self.narrow, at);
            total += words;
        }
        let mut total = total.reduce_sum();
        if self.weight >= EXACT_WEIGHT && 2 * (total >> bits) >= self.weight {
            // As with planes, the lighter class is the one that is summed.
            self.narrow[..self.len].iter_mut().for_each(|word| *word = of_other_class(*word, bits));
            total = of_other_class(total, bits);
        }
        self.form = Form::Packed(Packing { bits, total });
        self.runs = 0;
        self.is_paired = false;
        self.planes.push(Plane { rows: 0..self.len, start: 0, total, shift: 0 });
        true
    }
}
