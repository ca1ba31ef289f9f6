//! Regression targets in fixed point, and survival targets as ranks.
//!
//! Each row carries its target as an integer *label*, so that sums are exact in any order. Deep in a tree, a node's
//! targets may span only a few labels. The node then quantises them afresh, over its own range.

use super::ranking::Ranker;
use crate::data::Outcome;

/// A label has at most this many bits.
pub(crate) const LABEL_BITS: i32 = 30;

/// Spreads the targets of these rows over the range of labels. Returns the greatest, which is zero if all are equal.
///
/// `label = ⌊(target − low)·2ᵉ⌋`, with the greatest `e` at which every label fits. The scale is a power of two, so
/// small whole numbers stay exact, and so do ties between their gains.
pub(crate) fn quantize(targets: &[f64], ids: &[i32], labels: &mut [i32]) -> i32 {
    let values = || ids.iter().map(|&id| targets[id as usize]);
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    if low == high {
        return 0;
    }
    let exponent = LABEL_BITS - libm::frexp(high - low).1;
    // For a tiny range, 2ᵉ itself would overflow, so it is applied in two halves.
    let factors = [exponent / 2, exponent - exponent / 2].map(|exponent| libm::ldexp(1.0, exponent));
    let label_of = |value: f64| ((value - low) * factors[0] * factors[1]) as i32;
    labels.iter_mut().zip(values()).for_each(|(label, value)| *label = label_of(value));
    label_of(high)
}

/// The labels of a survival target: the rank of each row's time, above a bit for its event.
pub(super) fn of_outcomes(outcomes: &[Outcome]) -> Vec<u32> {
    let mut ranker = Ranker::default();
    ranker.rank(&Vec::from_iter(outcomes.iter().map(|outcome| outcome.time)));
    ranker.ranks.iter().zip(outcomes).map(|(rank, outcome)| rank << 1 | u32::from(outcome.is_event)).collect()
}

/// The rank of the time in a survival label.
#[inline(always)]
pub(crate) fn time_of(label: i32) -> u32 {
    label as u32 >> 1
}

#[inline(always)]
pub(crate) fn is_event(label: i32) -> bool {
    label & 1 == 1
}
