//! The search of extra trees: one cut is drawn for each feature of a batch, and all are scored together, one in each
//! lane.

use std::ops::Neg;

use fearless_simd::prelude::*;

use super::node_sums::Form;
use super::{Cut, DrawnCut, LeftSums, NodeSums};
use crate::grow::bag::Bag;
use crate::kernels::gain::BLOCKED;
use crate::kernels::sides::Boundary;
use crate::kernels::sums::sum_up_to;
use crate::kernels::vector::{indices, lanes, splat, steps};

/// In a node of up to so many rows, a look at their ranks costs less than the steps of a binary search that it spares.
const MOST_CHECKED: usize = 2048;
/// Once the open ranks would hold about one row, so many more halvings usually leave none.
const SPARE_HALVINGS: u32 = 3;

/// A drawn threshold of the feature in one segment, with a way for its missing values.
#[derive(Clone, Copy)]
pub(crate) struct RandomCut {
    pub segment: usize,
    pub threshold: f64,
    pub(super) boundary: Boundary,
}

/// The cuts of one batch.
#[derive(Default)]
pub(crate) struct RandomCuts {
    /// With their segments.
    drawn: Vec<(usize, DrawnCut)>,
    cuts: Vec<RandomCut>,
}

impl RandomCuts {
    /// Draws a cut for each feature. Bit `i` of the result is set if the feature in segment `i` varies.
    #[inline(always)]
    pub(in crate::grow) fn draw<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        features: &[usize],
        (ranks, segment_len): (&[i32], usize),
        len: usize,
        key: u64,
    ) -> u64 {
        let Self { drawn, cuts } = self;
        let mut varied = 0;
        drawn.clear();
        for (segment, &feature) in features.iter().enumerate() {
            if let Some(cut) = DrawnCut::bracket(simd, bag, feature, &ranks[segment * segment_len..], len) {
                drawn.push((segment, cut));
                varied |= 1 << segment;
            }
        }
        for (segment, cut) in drawn.iter_mut() {
            cut.draw(bag, &ranks[*segment * segment_len..][..len], key);
        }
        // The binary searches advance together, so that they wait for memory together.
        let mut halvings = if len <= MOST_CHECKED { len.ilog2() + SPARE_HALVINGS } else { u32::MAX };
        while drawn.iter_mut().fold(false, |any, (_, cut)| any | cut.narrow(bag)) {
            halvings -= 1;
            if halvings == 0 {
                halvings = SPARE_HALVINGS;
                for (segment, cut) in drawn.iter_mut() {
                    cut.end_if_no_row_is_open(simd, &ranks[*segment * segment_len..], len);
                }
            }
        }
        cuts.clear();
        for &(segment, cut) in drawn.iter() {
            let DrawnCut { threshold, rank, .. } = cut;
            let missing = bag.missing(cut.feature);
            let random_cut = |cut, also| RandomCut { segment, threshold, boundary: Boundary { cut, also } };
            cuts.push(random_cut(rank, -1));
            if cut.has_missing {
                // Missing values alone on the right, and on the left.
                cuts.extend([random_cut(missing - 1, -1), random_cut(rank, missing)]);
            }
        }
        varied
    }

    /// The best of the cuts that were drawn, unless there are none.
    #[inline(always)]
    pub fn best<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        ranks: &[i32],
        segment_len: usize,
    ) -> Option<(Cut, RandomCut)> {
        let count = self.cuts.len();
        if count == 0 {
            return None;
        }
        let (score, index) = if let Form::Packed(packing) = sums.form {
            let mut best = (BLOCKED, 0);
            for (cuts, first) in self.cuts.chunks(lanes::<S>()).zip(steps::<S>(count)) {
                // Blending each sum in spares the stall of a vector load after narrow stores.
                let mut words = splat(simd, 0);
                for (random_cut, lane) in cuts.iter().zip(0..) {
                    let sum =
                        random_cut.left_sum(simd, &ranks[random_cut.segment * segment_len..], &sums.narrow, sums.len);
                    words = indices(simd, 0).simd_eq(lane).select(splat(simd, sum), words);
                }
                let scores = packing.score(simd, sums.impurity, words);
                let score = scores.reduce_max();
                let index = first as i32 + scores.simd_eq(score).to_bitmask().trailing_zeros() as i32;
                best = std::hint::select_unpredictable(score > best.0, (score, index), best);
            }
            best
        } else {
            left_sums.best_random_cut(simd, sums, &self.cuts, ranks, segment_len)
        };
        let random_cut = self.cuts[index as usize];
        Some((Cut::new((score, random_cut.boundary.cut), random_cut.boundary.also >= 0), random_cut))
    }
}

impl RandomCut {
    #[inline(always)]
    pub(super) fn left_sum<S: Simd>(&self, simd: S, ranks: &[i32], values: &[i32], len: usize) -> i32 {
        if self.boundary.also >= 0 {
            ranks[..len]
                .iter()
                .zip(values)
                .map(|(&rank, value)| value & all_ones_if::<i32>(self.boundary.is_left(rank)))
                .sum()
        } else {
            sum_up_to(simd, ranks, values, len, self.boundary.cut)
        }
    }
}

/// A mask that keeps a value or clears it, so that a conditional sum has no branch.
#[inline(always)]
pub(super) fn all_ones_if<T: From<bool> + Neg<Output = T>>(condition: bool) -> T {
    -T::from(condition)
}
