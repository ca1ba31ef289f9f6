//! Turns a node's weights and targets into integers, whose sums are exact in any order.
//!
//! The integers lie in *planes*, each of which a search sums to the left of every cut:
//!
//! - One output of classes has a plane for each class in the node, the heaviest first. It holds the weights of that
//!   class's rows. These lie together, so such a plane is called a *run*.
//! - Otherwise a plane of weights comes first. Then comes one of weighted targets for each value, or class, of each
//!   output.
//! - If leaves have a least size, a last plane of ones counts the rows.
//!
//! A node takes the cheapest [`Form`] that is precise enough. `packing`, `planes` and `rounding` fill them in.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::packing::{Packing, weight_bits};
use super::{MonotonicLimits, SMALL};
use crate::grow::bag::Bag;
use crate::grow::training::Training;
use crate::kernels::gain::Impurity;
use crate::kernels::memory::Aligned;
use crate::kernels::sums::sum_up_to;
use crate::kernels::vector::{PADDING, extent};

/// Totals stay within this many bits, so that two may be added.
pub(super) const SUM_BITS: u32 = 30;
/// A node renews its labels once their range has fewer bits.
pub(super) const FEWEST_LABEL_BITS: i32 = 17;
/// The same for a node that is heavy enough to be summed in 64 bits.
const FEWEST_WIDE_LABEL_BITS: i32 = 28;
/// Beyond this weight, or this many rows of real weight, a row would keep fewer than 16 bits of a narrow sum.
/// Classes sum weights alone, and make do with 14.
pub(super) const NARROW_WEIGHT: i32 = 1 << 14;
pub(super) const NARROW_ROWS: usize = 1 << 13;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Form {
    /// A light node of values or of two classes: one word per row holds both sums, in the only plane.
    Packed(Packing),
    /// Rows are summed in 32 bits.
    Narrow,
    /// Rows are summed in 64 bits, and only the sums are narrowed.
    Wide,
}

#[derive(Clone)]
pub(super) struct Plane {
    /// The rows that take part, counted from the node's first.
    pub rows: Range<usize>,
    /// Where the value of the first of them lies.
    pub start: usize,
    /// The sum of the values; in the wide form, after [`Self::narrow`].
    pub total: i32,
    /// The low bits that narrowing drops.
    pub shift: u32,
}

impl Plane {
    #[inline(always)]
    pub fn values(&self) -> Range<usize> {
        self.start..self.start + self.rows.len()
    }

    /// `⌈sum / 2^shift⌉`. It rounds up, so that nothing with weight looks weightless.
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
    /// The number of planes of weighted targets, otherwise.
    pub(super) target_planes: usize,
    pub(super) min_leaf: i32,
    /// Where leaves have a least weight.
    pub(super) min_weight: Option<i32>,
    /// Where there are monotonic constraints.
    pub(in crate::grow) limits: Option<MonotonicLimits>,
    /// Where real targets were rounded, a mean `m` of their plane stands for the target `offset + unit · m`.
    pub(super) offset: f64,
    pub(super) unit: f64,
    /// Whether the weights in the planes are scaled and rounded, and so are not the rows' counts.
    pub(super) is_rounded: bool,
    /// The rows in the planes.
    pub(super) len: usize,
    /// The node's rows. They are more than `len` where one row stands for a sparse feature's zeros.
    pub(super) node_len: usize,
    /// The node's weight, in the unit of the planes.
    pub(super) weight: i32,
    pub(super) form: Form,
    pub(super) planes: Vec<Plane>,
    /// So many of the first planes are runs; each of the others has all rows.
    pub(super) runs: usize,
    /// For each row, the plane of its run.
    pub(super) plane_of: Aligned<i32>,
    /// The values of all planes, in the packed and the narrow form.
    pub(super) narrow: Aligned<i32>,
    /// Whether `paired` holds the first two planes as the halves of one word, so that a histogram adds to both at once.
    pub(super) is_paired: bool,
    pub(super) paired: Aligned<i64>,
    /// The values of all planes, in the wide form.
    pub(super) wide: Vec<i64>,
    /// Room for weights and targets before they are rounded.
    pub(super) reals: Vec<f64>,
}

impl NodeSums {
    pub(in crate::grow) fn new(training: &Training) -> Self {
        let plan = training.plan;
        let classify = training.labels_are_classes();
        let criterion = plan.criterion.definition();
        Self {
            // A criterion without a SIMD score always sweeps, and reads none of this.
            impurity: criterion.impurity(training.truths.len()).unwrap_or(Impurity::Variance),
            centres_targets: criterion.centres_targets,
            needs_positive_leaves: criterion.needs_positive_leaves,
            classify,
            target_planes: if classify || plan.sweeps { 1 } else { training.profile.width() },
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
            narrow: Aligned::zeros(training.order.len().min(1 << weight_bits(true)) + 2 * PADDING),
            is_paired: false,
            paired: Aligned::default(),
            wide: Vec::new(),
            reals: Vec::new(),
        }
    }

    pub(in crate::grow) fn plane_count(&self) -> usize {
        self.planes.len()
    }

    /// Fills in the planes of a node. Returns false, and does not, if all its targets are equal.
    #[inline(always)]
    pub(in crate::grow) fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>) -> bool {
        let len = node.len();
        let counts = &bag.rows.counts()[node.start..];
        let labels = &bag.rows.labels()[node.start..];
        self.len = len;
        self.node_len = len;
        // No count is above the limit, so this sums them all.
        self.weight = sum_up_to(simd, counts, counts, len, i32::MAX);
        if self.target_planes > 1 {
            self.planes.clear();
            let varies = bag.training.varies(&bag.rows.ids()[node.clone()]);
            if varies {
                self.make_planes(simd, bag, node, 0, 0);
            }
            return varies;
        }
        let (mut low, mut high) = if self.classify { (labels[0], labels[len - 1]) } else { extent(simd, labels, len) };
        let fewest_bits = if self.weight < NARROW_WEIGHT { FEWEST_LABEL_BITS } else { FEWEST_WIDE_LABEL_BITS };
        if !self.classify && (high - low) >> fewest_bits == 0 {
            low = 0;
            high = bag.renew_labels(node.clone());
        }
        if low == high {
            return false;
        }
        self.planes.clear();
        let counts = &bag.rows.counts()[node.start..];
        let labels = &bag.rows.labels()[node.start..];
        let weight_bits = weight_bits(self.classify);
        let is_light = self.weight >> weight_bits == 0;
        let sum_bits = if is_light { 31 - weight_bits } else { SUM_BITS };
        // Labels drop this many low bits, so that their weighted sum fits.
        let shift = (bit_length(high - low) + bit_length(self.weight)).saturating_sub(sum_bits);
        let may_pack = is_light && !bag.training.plan.limits_leaves() && self.has_counts(bag);
        let may_pack = may_pack && (len <= SMALL || !bag.training.ranks.is_sparse());
        if !(may_pack && self.pack(simd, counts, labels, [low, high], shift)) {
            self.make_planes(simd, bag, node, low, shift);
        }
        true
    }

    /// Sets the least weight of a leaf below the node that was just prepared. Returns false if its weights were
    /// rounded, so that the planes cannot tell.
    pub(in crate::grow) fn require_weight(&mut self, bag: &Bag) -> bool {
        self.min_weight = Some(bag.least_leaf_weight().ceil() as i32);
        !self.is_rounded && self.planes[0].shift == 0
    }

    /// Whether the rows' counts and labels are all that the sums need.
    #[inline(always)]
    pub(super) fn has_counts(&self, bag: &Bag) -> bool {
        bag.real_weights().is_none() && self.target_planes == 1 && !self.needs_targets(bag)
    }

    /// Whether the planes of a regression must be made from the targets themselves, since labels have lost their
    /// offset.
    #[inline(always)]
    pub(super) fn needs_targets(&self, bag: &Bag) -> bool {
        !self.centres_targets || !(self.classify || bag.training.plan.monotonic.is_empty())
    }
}

#[inline(always)]
fn bit_length(value: i32) -> u32 {
    i32::BITS - value.leading_zeros()
}
