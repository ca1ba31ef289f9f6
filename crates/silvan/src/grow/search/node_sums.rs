//! Turns a node's weights and targets into integers, whose sums are exact in any order.
//!
//! The integers lie in *planes*, each of which a search sums to the left of every cut. For classes there is a plane
//! for each class in the node, the heaviest first. For regression there are the weights and the weighted
//! targets; several outputs add a plane for each value or class. If
//! leaves have a least size, a last plane counts the rows.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::{Limits, SMALL};
use crate::grow::bag::Bag;
use crate::grow::training::Training;
use crate::kernels::gain::{Impurity, score_words};
use crate::kernels::memory::Aligned;
use crate::kernels::sums::sum_up_to;
use crate::kernels::vector::{PADDING, extent, load, splat, steps, store, within};

/// Totals stay within this many bits, so that two may be added.
pub(super) const SUM_BITS: u32 = 30;
/// The bits that hold the weight, where it shares a word with the sum of values, or of one class.
pub(super) const PACKED_WEIGHT_BITS: [u32; 2] = [7, 15];
/// Below this weight, float32 holds the products of sums exactly, so either of two classes gives the same scores.
pub(super) const EXACT_WEIGHT: i32 = 1 << 12;
/// A node renews its labels once their range has fewer bits.
pub(super) const FEWEST_LABEL_BITS: i32 = 17;
/// Beyond this weight, or this many rows of real weight, a row would keep fewer than 16 bits of a narrow sum.
/// Classes sum weights alone, and make do with 14.
pub(super) const NARROW_WEIGHT: i32 = 1 << 14;
pub(super) const NARROW_ROWS: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// A light node of values or of two classes: one word per row holds both sums, in the only plane.
    Packed(Packing),
    Narrow,
    /// Rows are summed in 64 bits, and only the sums are narrowed.
    Wide,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) struct Packing {
    /// The low bits, which hold the weight.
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
}

#[derive(Clone)]
pub(super) struct Plane {
    /// The rows that take part, counted from the node's first.
    pub rows: Range<usize>,
    /// Where the value of the first of them lies.
    pub start: usize,
    /// Narrowed, in the wide form.
    pub total: i32,
    pub shift: u32,
}

impl Plane {
    #[inline(always)]
    pub fn values(&self) -> Range<usize> {
        self.start..self.start + self.rows.len()
    }

    /// Rounds up, so that nothing with weight looks weightless.
    #[inline(always)]
    pub fn narrow(&self, sum: i64) -> i32 {
        -(-sum >> self.shift) as i32
    }
}

pub(crate) struct NodeSums {
    /// These three are the criterion's.
    pub(super) impurity: Impurity,
    pub(super) centres_targets: bool,
    pub(super) needs_positive_leaves: bool,
    /// Whether the planes are the classes of one output.
    pub(super) classify: bool,
    /// The planes of targets, otherwise.
    pub(super) channels: usize,
    pub(super) min_leaf: i32,
    /// Where leaves have a least weight.
    pub(super) min_weight: Option<i32>,
    /// Where there are monotonic constraints.
    pub(in crate::grow) limits: Option<Limits>,
    /// Where real targets were rounded, a mean `m` of their plane stands for the target `offset + unit · m`.
    pub(super) offset: f64,
    pub(super) unit: f64,
    /// Whether the weights in the planes are scaled and rounded, and so are not the rows' counts.
    pub(super) is_rounded: bool,
    /// The rows that are held, and those that they stand for, which differ once a node is condensed.
    pub(super) len: usize,
    pub(super) node_len: usize,
    pub(super) weight: i32,
    pub(super) form: Form,
    pub(super) planes: Vec<Plane>,
    /// So many of the first planes divide the rows among themselves; each of the others has all rows.
    pub(super) runs: usize,
    /// For each row, its plane among the runs.
    pub(super) plane_of: Aligned<i32>,
    pub(super) narrow: Aligned<i32>,
    /// Whether `paired` holds the first two planes, so that a histogram adds to both at once.
    pub(super) is_paired: bool,
    pub(super) paired: Aligned<i64>,
    pub(super) wide: Vec<i64>,
    pub(super) reals: Vec<f64>,
}

impl NodeSums {
    pub(in crate::grow) fn new(training: &Training) -> Self {
        let (plan, classify) = (training.plan, training.labels_are_classes());
        let criterion = plan.criterion.definition();
        Self {
            // A criterion without a SIMD score always sweeps, and reads none of this.
            impurity: criterion.impurity(training.truths.len()).unwrap_or(Impurity::Variance),
            centres_targets: criterion.centres_targets,
            needs_positive_leaves: criterion.needs_positive_leaves,
            classify,
            channels: if classify || plan.sweeps { 1 } else { training.profile.width() },
            min_leaf: plan.min_leaf.min(i32::MAX as usize) as i32,
            min_weight: None,
            limits: None,
            offset: 0.0,
            unit: 1.0,
            is_rounded: false,
            len: 0,
            node_len: 0,
            weight: 0,
            form: Form::Narrow,
            planes: Vec::new(),
            runs: 0,
            plane_of: Aligned::default(),
            narrow: Aligned::zeros(training.order.len().min(1 << PACKED_WEIGHT_BITS[1]) + 2 * PADDING),
            is_paired: false,
            paired: Aligned::default(),
            wide: Vec::new(),
            reals: Vec::new(),
        }
    }

    pub(in crate::grow) fn plane_count(&self) -> usize {
        self.planes.len()
    }

    /// Takes on a node, unless all its targets are equal.
    #[inline(always)]
    pub(in crate::grow) fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>) -> bool {
        let (len, counts, labels) = (node.len(), &bag.rows.counts()[node.start..], &bag.rows.labels()[node.start..]);
        (self.len, self.node_len, self.weight) = (len, len, sum_up_to(simd, counts, counts, len, i32::MAX));
        if self.channels > 1 {
            self.planes.clear();
            let varies = bag.training.varies(&bag.rows.ids()[node.clone()]);
            if varies {
                self.make_planes(simd, bag, node, 0, 0);
            }
            return varies;
        }
        let (mut low, mut high) = if self.classify { (labels[0], labels[len - 1]) } else { extent(simd, labels, len) };
        let fewest_bits = if self.weight < NARROW_WEIGHT { FEWEST_LABEL_BITS } else { 28 };
        if !self.classify && (high - low) >> fewest_bits == 0 {
            (low, high) = (0, bag.renew_labels(node.clone()));
        }
        if low == high {
            return false;
        }
        self.planes.clear();
        let (counts, labels) = (&bag.rows.counts()[node.start..], &bag.rows.labels()[node.start..]);
        let weight_bits = PACKED_WEIGHT_BITS[usize::from(self.classify)];
        let is_light = self.weight >> weight_bits == 0;
        let sum_bits = if is_light { 31 - weight_bits } else { SUM_BITS };
        let shift = (bits(high - low) + bits(self.weight)).saturating_sub(sum_bits);
        let may_pack = is_light && !bag.training.plan.limits_leaves() && self.has_counts(bag);
        if !(may_pack
            && (len <= SMALL || !bag.training.ranks.is_sparse())
            && self.pack(simd, counts, labels, [low, high], shift))
        {
            self.make_planes(simd, bag, node, low, shift);
        }
        true
    }

    /// Whether the rows' counts and labels are all that the sums need.
    #[inline(always)]
    pub(super) fn has_counts(&self, bag: &Bag) -> bool {
        bag.real_weights().is_none() && self.channels == 1 && !self.needs_targets(bag)
    }

    /// Whether the planes of a regression must be made from the targets themselves.
    #[inline(always)]
    pub(super) fn needs_targets(&self, bag: &Bag) -> bool {
        !self.centres_targets || !(self.classify || bag.training.plan.monotonic.is_empty())
    }

    /// Sums the second class, or the values. Fails if the node holds more than two classes. A cohort makes the
    /// same words.
    #[inline(always)]
    fn pack<S: Simd>(&mut self, simd: S, counts: &[i32], labels: &[i32], [low, high]: [i32; 2], shift: u32) -> bool {
        let (zero, bits) = (splat(simd, 0), PACKED_WEIGHT_BITS[usize::from(self.classify)]);
        let mut total = zero;
        for at in steps::<S>(self.len) {
            let (labels, counts, within) = (load(simd, labels, at), load(simd, counts, at), within(simd, at, self.len));
            let targets = if !self.classify {
                ((labels - low) >> shift) * counts
            } else if (labels.simd_gt(low) & labels.simd_lt(high) & within).any_true() {
                return false;
            } else {
                labels.simd_eq(high).select(counts, zero)
            };
            let words = within.select((targets << bits) + counts, zero);
            store::<S>(words, &mut self.narrow, at);
            total += words;
        }
        let mut total = total.reduce_sum();
        if self.weight >= EXACT_WEIGHT && 2 * (total >> bits) >= self.weight {
            // As with planes, the lighter class is the one that is summed.
            let flip = |word: i32| (word & ((1 << bits) - 1)) * ((1 << bits) + 2) - word;
            self.narrow[..self.len].iter_mut().for_each(|word| *word = flip(*word));
            total = flip(total);
        }
        (self.form, self.runs, self.is_paired) = (Form::Packed(Packing { bits, total }), 0, false);
        self.planes.push(Plane { rows: 0..self.len, start: 0, total, shift: 0 });
        true
    }
}

#[inline(always)]
fn bits(value: i32) -> u32 {
    i32::BITS - value.leading_zeros()
}
