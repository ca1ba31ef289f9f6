//! Regression targets in fixed point. Each row carries one, and a node renews them once they grow too coarse.

/// A label has at most this many bits.
pub(crate) const LABEL_BITS: i32 = 30;

/// Spreads the targets of these rows over the range of labels. Returns the greatest, which is zero if all are equal.
/// The scale is a power of two, so small whole numbers stay exact, and so do ties between their gains.
pub(crate) fn quantize(targets: &[f64], ids: &[i32], labels: &mut [i32]) -> i32 {
    let values = || ids.iter().map(|&id| targets[id as usize]);
    let widen = |(low, high): (f64, f64), value: f64| (low.min(value), high.max(value));
    let (low, high) = values().fold((f64::INFINITY, f64::NEG_INFINITY), widen);
    if low == high {
        return 0;
    }
    // One factor alone would overflow for the least ranges.
    let exponent = LABEL_BITS - libm::frexp(high - low).1;
    let factors = [exponent / 2, exponent - exponent / 2].map(|exponent| libm::ldexp(1.0, exponent));
    let label_of = |value: f64| ((value - low) * factors[0] * factors[1]) as i32;
    labels.iter_mut().zip(values()).for_each(|(label, value)| *label = label_of(value));
    label_of(high)
}
