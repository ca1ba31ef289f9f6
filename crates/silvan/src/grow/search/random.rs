//! The search of extra trees: each feature offers one cut, drawn uniformly between the node's least and greatest value.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::node_sums::Form;
use super::{Cut, LeftSums, NodeSums};
use crate::data::{Float, with_floats};
use crate::grow::bag::Bag;
use crate::grow::threshold::partway;
use crate::kernels::gain::BLOCKED;
use crate::kernels::sums::sum_up_to;
use crate::kernels::vector::{MOST_LANES, extent, greatest_up_to, indices, lanes, set_bits, splat, steps};
use crate::sample::Random;

/// Up to this many rows, looking up each one's value beats a binary search for the threshold.
const MOST_LOOKED_UP: usize = 32;

#[derive(Clone, Copy)]
pub(crate) struct DrawnCut {
    pub threshold: f64,
    /// The ranks up to this one lie at or below the threshold.
    rank: i32,
    has_gaps: bool,
}

impl DrawnCut {
    /// The rank of a gap after [`Self::keep_sides`].
    pub const MISSING: i32 = 2;

    /// `None` if the feature is constant. `key` is the node's.
    #[inline(always)]
    pub(in crate::grow) fn new<S: Simd>(
        simd: S,
        bag: &Bag,
        feature: usize,
        ranks: &[i32],
        len: usize,
        key: u64,
    ) -> Option<Self> {
        let (low, high) = extent(simd, ranks, len);
        if low == high {
            return None;
        }
        let has_gaps = high == bag.missing(feature);
        let top = if has_gaps { greatest_up_to(simd, ranks, len, high - 1) } else { high };
        with_floats!(bag.values(feature)?, values => {
            let threshold = draw_between(values[low as usize], values[top as usize], feature, key);
            let rank = if len <= MOST_LOOKED_UP {
                greatest_not_above(values, threshold, ranks[..len].iter().copied(), [low, top])
            } else {
                low - 1 + values[low as usize..=top as usize].partition_point(|value| value.widen() <= threshold) as i32
            };
            Some(Self { threshold, rank, has_gaps })
        })
    }

    /// Draws a threshold for some nodes of a cohort, and does to their ranks what [`Self::keep_sides`] does. The other
    /// nodes become constant.
    #[simd]
    pub(in crate::grow) fn keep_sides_across<S: Simd>(
        simd: S,
        bag: &Bag,
        features: S::i32s,
        ranks: &mut [S::i32s],
        keys: &[u64; MOST_LANES],
        nodes: S::mask32s,
        thresholds: &mut [f64; MOST_LANES],
    ) {
        let (zero, missing) = (splat(simd, 0), bag.missing_across::<S>(features));
        let (mut low, mut top) = (missing, zero);
        for &ranks in &*ranks {
            (low, top) = (low.min(ranks), top.max(ranks.simd_eq(missing).select(zero, ranks)));
        }
        let mut cuts = zero;
        for lane in set_bits(nodes.to_bitmask()) {
            let (feature, [low, top]) = (features[lane] as usize, [low[lane], top[lane]]);
            let Some(values) = bag.values(feature) else { continue };
            with_floats!(values, values => {
                thresholds[lane] = draw_between(values[low as usize], values[top as usize], feature, keys[lane]);
                cuts[lane] = greatest_not_above(values, thresholds[lane], ranks.iter().map(|ranks| ranks[lane]), [low, top]);
            });
        }
        for ranks in ranks {
            let sides = ranks.simd_gt(cuts).select(splat(simd, 1), zero);
            *ranks = nodes.select(ranks.simd_eq(missing).select(splat(simd, Self::MISSING), sides), zero);
        }
    }

    /// Replaces each rank by 0 or 1 for its side, so that the sweep tries this cut alone.
    pub fn keep_sides(self, ranks: &mut [i32], missing: i32) {
        ranks
            .iter_mut()
            .for_each(|rank| *rank = if *rank == missing { Self::MISSING } else { i32::from(*rank > self.rank) });
    }
}

#[inline(always)]
fn draw_between<T: Float>(low: T, high: T, feature: usize, key: u64) -> f64 {
    partway(low.widen(), high.widen(), Random::new(!key ^ (feature as u64) << 32).fraction())
}

/// The greatest rank whose value is at most the threshold. Ranks beyond the node's extent count as its ends.
#[inline(always)]
fn greatest_not_above(
    values: &[impl Float],
    threshold: f64,
    ranks: impl Iterator<Item = i32>,
    [low, top]: [i32; 2],
) -> i32 {
    let if_below = |rank: i32| std::hint::select_unpredictable(values[rank as usize].widen() <= threshold, rank, low);
    ranks.map(|rank| if_below(rank.max(low).min(top))).fold(low, i32::max)
}

/// A way to divide a node's rows by the ranks in one slot of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub slot: usize,
    pub threshold: f64,
    pub(super) rank: i32,
    /// The rank of gaps, if they go left.
    pub(super) gaps: Option<i32>,
}

/// The cuts of a batch of features, which are scored together, one in each lane.
#[derive(Default)]
pub(crate) struct Offers {
    offers: Vec<Offer>,
}

impl Offers {
    #[inline(always)]
    pub fn clear(&mut self) {
        self.offers.clear();
    }

    #[inline(always)]
    pub fn add(&mut self, slot: usize, cut: DrawnCut, missing: i32) {
        let offer = Offer { slot, threshold: cut.threshold, rank: cut.rank, gaps: None };
        self.offers.push(offer);
        if cut.has_gaps {
            self.offers.extend([Offer { rank: missing - 1, ..offer }, Offer { gaps: Some(missing), ..offer }]);
        }
    }

    #[inline(always)]
    pub fn best<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        table: &mut LeftSums,
        ranks: &[i32],
        slot_len: usize,
    ) -> Option<(Cut, Offer)> {
        let count = Some(self.offers.len()).filter(|&count| count > 0)?;
        let (score, index) = if let Form::Packed(packing) = sums.form {
            let mut best = (BLOCKED, 0);
            for (offers, first) in self.offers.chunks(lanes::<S>()).zip(steps::<S>(count)) {
                // Blending each sum in spares the stall of a vector load after narrow stores.
                let mut words = splat(simd, 0);
                for (offer, lane) in offers.iter().zip(0..) {
                    let sum = offer.left_sum(simd, &ranks[offer.slot * slot_len..], &sums.narrow, sums.len);
                    words = indices(simd, 0).simd_eq(lane).select(splat(simd, sum), words);
                }
                let scores = packing.score(simd, sums.impurity, words);
                let score = scores.reduce_max();
                let index = first as i32 + scores.simd_eq(score).to_bitmask().trailing_zeros() as i32;
                best = std::hint::select_unpredictable(score > best.0, (score, index), best);
            }
            best
        } else {
            table.best_of_offers(simd, sums, &self.offers, ranks, slot_len)
        };
        let offer = self.offers[index as usize];
        Some((Cut::new((score, offer.rank), offer.gaps.is_some()), offer))
    }
}

impl Offer {
    #[inline(always)]
    pub(super) fn goes_left(&self, rank: i32) -> bool {
        (rank <= self.rank) | (rank == self.gaps.unwrap_or(-1))
    }

    #[inline(always)]
    pub(super) fn left_sum<S: Simd>(&self, simd: S, ranks: &[i32], values: &[i32], len: usize) -> i32 {
        if self.gaps.is_some() {
            ranks[..len].iter().zip(values).map(|(&rank, value)| value & -i32::from(self.goes_left(rank))).sum()
        } else {
            sum_up_to(simd, ranks, values, len, self.rank)
        }
    }
}
