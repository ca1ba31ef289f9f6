//! The fall in absolute error of several cuts at once, from rows that are sorted by their targets.
//!
//! A side's cost is a sum over the gaps between consecutive targets: each gap, times the lesser of the side's weights
//! below and above it. Call the weight above less that below an *excess*: `a` on the left, `b` on the right, and
//! `a + b` in the node. A gap then adds `(|a| + |b| − |a + b|) / 2` times its length to the gain, which is how far `a`
//! lies outside the range from zero to `a + b`. No term is negative, so nothing cancels.

use fearless_simd::prelude::*;

/// A row, and the gap from its target to the next.
#[derive(Clone, Copy, Default)]
pub(crate) struct SortedRow {
    /// Its rank in the feature that is searched.
    pub rank: f64,
    weight: f64,
    twice_gap: f64,
    /// Zero and half the node's excess at the gap, the lesser first.
    range: [f64; 2],
}

/// Takes the rising targets of a node with their weights, and the sum of those. The ranks are yet to be set.
pub(crate) fn sorted_rows(rows: impl Iterator<Item = (f64, f64)>, total: f64) -> impl Iterator<Item = SortedRow> {
    let mut rows = rows.peekable();
    let mut half_excess = total / 2.0;
    std::iter::from_fn(move || {
        let (target, weight) = rows.next()?;
        half_excess -= weight;
        let twice_gap = rows.peek().map_or(0.0, |next| 2.0 * (next.0 - target));
        Some(SortedRow { rank: 0.0, weight, twice_gap, range: [half_excess.min(0.0), half_excess.max(0.0)] })
    })
}

/// The vectors of cuts that are measured together, since the sums of one alone would wait for each other.
pub(crate) const VECTORS: usize = 2;

/// One vector of cuts.
#[derive(Clone, Copy)]
pub(crate) struct Measured<S: Simd> {
    cuts: S::f64s,
    pub gains: S::f64s,
    pub left_weights: S::f64s,
    pub left_rows: S::f64s,
    /// Halves of the excesses spare a doubling of each weight.
    half_excess: S::f64s,
}

/// Measures the first [`VECTORS`] vectors of `cuts`. Ranks up to a cut go left.
#[inline(always)]
pub(crate) fn measure<S: Simd>(simd: S, rows: &[SortedRow], cuts: &[f64]) -> [Measured<S>; VECTORS] {
    let zero = S::f64s::splat(simd, 0.0);
    let mut all =
        [Measured::<S> { cuts: zero, gains: zero, left_weights: zero, left_rows: zero, half_excess: zero }; VECTORS];
    for (index, each) in all.iter_mut().enumerate() {
        each.cuts = S::f64s::from_slice(simd, &cuts[index * S::f64s::LEN..][..S::f64s::LEN]);
    }
    for row in rows {
        for Measured { cuts, left_weights, left_rows, .. } in &mut all {
            let is_left = cuts.simd_ge(row.rank);
            *left_weights = is_left.select(*left_weights + row.weight, *left_weights);
            *left_rows = is_left.select(*left_rows + 1.0, *left_rows);
        }
    }
    for each in &mut all {
        each.half_excess = each.left_weights * 0.5;
    }
    for row in rows {
        for Measured { cuts, gains, half_excess, .. } in &mut all {
            *half_excess = cuts.simd_ge(row.rank).select(*half_excess - row.weight, *half_excess);
            *gains += (*half_excess - half_excess.max(row.range[0]).min(row.range[1])).abs() * row.twice_gap;
        }
    }
    all
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    /// Of rows that are a target and a weight. Some row's target is a median.
    fn plain_cost(rows: &[(f64, f64)]) -> f64 {
        let around =
            |&(median, _): &(f64, f64)| rows.iter().map(|(target, weight)| weight * (target - median).abs()).sum();
        rows.iter().map(around).reduce(f64::min).unwrap_or(0.0)
    }

    fn first_lane_of_last<S: Simd>(simd: S, rows: &[SortedRow], cut: f64) -> [f64; 2] {
        let mut cuts = vec![0.0; VECTORS * S::f64s::LEN];
        cuts[(VECTORS - 1) * S::f64s::LEN] = cut;
        let [.., Measured { gains, left_rows, .. }] = measure(simd, rows, &cuts);
        [gains[0], left_rows[0]]
    }

    #[test]
    fn gains_equal_their_plain_twin() {
        let random = &mut Random::new(0);
        for len in 1..40 {
            let mut pairs = Vec::from_iter((0..len).map(|_| (random.below(20) as f64, 1.0 + random.below(3) as f64)));
            pairs.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut rows =
                sorted_rows(pairs.iter().copied(), pairs.iter().map(|pair| pair.1).sum()).collect::<Vec<_>>();
            rows.iter_mut().for_each(|row| row.rank = random.below(9) as f64);
            let side = |is_left: bool| {
                Vec::from_iter(
                    pairs.iter().zip(&rows).filter(|(_, row)| (row.rank <= 3.0) == is_left).map(|row| *row.0),
                )
            };
            let gain = plain_cost(&pairs) - plain_cost(&side(true)) - plain_cost(&side(false));
            for level in supported_levels() {
                assert_eq!(
                    dispatch!(level, simd => first_lane_of_last(simd, &rows, 3.0)),
                    [gain, side(true).len() as f64]
                );
            }
        }
    }
}
