//! The search of extra trees: each feature offers its drawn cut, and all are scored together.

use fearless_simd::prelude::*;

use super::node_sums::Form;
use super::{Cut, DrawnCut, LeftSums, NodeSums};
use crate::grow::bag::Bag;
use crate::kernels::gain::BLOCKED;
use crate::kernels::sides::Boundary;
use crate::kernels::sums::sum_up_to;
use crate::kernels::vector::{indices, lanes, splat, steps};

/// A way to divide a node's rows by the ranks in one slot of a batch.
#[derive(Clone, Copy)]
pub(crate) struct Offer {
    pub slot: usize,
    pub threshold: f64,
    pub(super) boundary: Boundary,
}

/// The cuts of a batch of features, which are scored together, one in each lane.
#[derive(Default)]
pub(crate) struct Offers {
    /// With their slots.
    drawn: Vec<(usize, DrawnCut)>,
    offers: Vec<Offer>,
}

impl Offers {
    /// Draws a cut for each feature, whose ranks lie in a slot each, and returns a bit for each that varies.
    #[inline(always)]
    pub(in crate::grow) fn draw<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        features: &[usize],
        (ranks, slot_len): (&[i32], usize),
        len: usize,
        key: u64,
    ) -> u64 {
        let (Self { drawn, offers }, mut varied) = (self, 0);
        drawn.clear();
        for (slot, &feature) in features.iter().enumerate() {
            if let Some(cut) = DrawnCut::bracket(simd, bag, feature, &ranks[slot * slot_len..], len) {
                drawn.push((slot, cut));
                varied |= 1 << slot;
            }
        }
        for (slot, cut) in drawn.iter_mut() {
            cut.draw(bag, &ranks[*slot * slot_len..][..len], key);
        }
        while drawn.iter_mut().fold(false, |any, (_, cut)| any | cut.narrow(bag)) {}
        offers.clear();
        for &(slot, cut) in drawn.iter() {
            let (DrawnCut { threshold, rank, .. }, missing) = (cut, bag.missing(cut.feature));
            let offer = |cut, also| Offer { slot, threshold, boundary: Boundary { cut, also } };
            offers.push(offer(rank, -1));
            if cut.has_missing {
                offers.extend([offer(missing - 1, -1), offer(rank, missing)]);
            }
        }
        varied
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
        Some((Cut::new((score, offer.boundary.cut), offer.boundary.also >= 0), offer))
    }
}

impl Offer {
    #[inline(always)]
    pub(super) fn left_sum<S: Simd>(&self, simd: S, ranks: &[i32], values: &[i32], len: usize) -> i32 {
        if self.boundary.also >= 0 {
            ranks[..len].iter().zip(values).map(|(&rank, value)| value & -i32::from(self.boundary.is_left(rank))).sum()
        } else {
            sum_up_to(simd, ranks, values, len, self.boundary.cut)
        }
    }
}
