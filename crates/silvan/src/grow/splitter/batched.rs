//! The tuned ways to choose a split, which gather the ranks of several features at once.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{BATCH, BATCH_CELLS, Basis, CACHED_CELLS, Choice, Searches, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::{Cut, DrawnCut, Found, Lanes, SMALL};

impl Splitter<'_> {
    /// Any feature that tells two rows apart is as good as another.
    #[inline(always)]
    pub(super) fn choose_for_pair<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, key: u64) -> Choice {
        while self.features.draws.remaining() > 0 {
            let feature = self.features.draws.draw();
            if !self.features.may_be_stored(feature) {
                continue;
            }
            bag.gather(simd, feature, node.clone(), &mut self.kept);
            if self.kept[0] != self.kept[1] {
                let cut = Cut { score: 0.0, rank: self.kept[0].min(self.kept[1]), missing_left: false };
                let drawn = if bag.training.plan.random_cuts {
                    DrawnCut::new(simd, bag, feature, &self.kept, 2, key)
                } else {
                    None
                };
                return Choice {
                    cut,
                    basis: drawn.map_or(Basis::Values, |drawn| Basis::Drawn(drawn.threshold)),
                    ..Choice::of(feature, bag)
                };
            }
        }
        Choice::NONE
    }

    /// Gathers a whole batch first, because a vector load right after narrow stores stalls.
    #[inline(always)]
    pub(super) fn choose_in_lanes<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let (mut best, Searches { sums, table, .. }) = (Choice::NONE, &mut self.searches);
        while let Some(count) = self.features.next_batch(&node, BATCH, best.cut.varies()) {
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, SMALL);
            let (mut lanes, slots) = (Lanes::new(simd), self.trial.as_chunks_mut::<SMALL>().0);
            for (slot, ranks) in slots[..count].iter_mut().enumerate() {
                let feature = self.features.batch[slot % BATCH];
                let varies = lanes.search(simd, sums, table, ranks, bag.missing(feature));
                self.features.note(feature, &node, varies);
            }
            let (cut, slot) = lanes.winner();
            if cut.score > best.cut.score {
                best = Choice { cut, ..Choice::of(self.features.batch[slot], bag) };
                self.kept[..SMALL].copy_from_slice(&slots[slot]);
            }
        }
        best
    }

    #[simd]
    pub(super) fn choose_in_bins<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let (mut best, Searches { sums, table, binned, .. }) = (Choice::NONE, &mut self.searches);
        let ((slots, slot_len), mut missing, mut kept_at) = (batch_shape(bag, node.len()), [0; BATCH], 0);
        while let Some(count) = self.features.next_batch(&node, slots, best.cut.varies()) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, slot_len);
            missing
                .iter_mut()
                .zip(&self.features.batch[..count])
                .for_each(|(rank, &feature)| *rank = bag.missing(feature));
            let Found { cut, slot, varied } =
                binned.search_slots(simd, sums, table, (&self.trial, slot_len), &missing[..count], best.cut.score);
            self.features.note_batch(count, &node, varied);
            if cut.score > best.cut.score {
                best = Choice { cut, ..Choice::of(self.features.batch[slot], bag) };
                std::mem::swap(&mut self.kept, &mut self.trial);
                kept_at = slot * slot_len;
            }
        }
        self.kept_at = kept_at;
        best
    }

    /// Like [`Self::choose_in_bins`], at a cost that grows with the stored values.
    #[simd]
    pub(super) fn choose_sparsely<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let (mut best, Searches { sums, table, binned, condensed, stored, .. }) = (Choice::NONE, &mut self.searches);
        condensed.prepare(sums);
        while let Some(count) = self.features.next_batch(&node, BATCH, best.cut.varies()) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            for slot in 0..count {
                let trial = Choice::of(self.features.batch[slot], bag);
                let found = bag.training.ranks.stored(trial.feature, &bag.rows, node.clone(), stored);
                let cut = if let Some(([], _)) = found {
                    Cut::CONSTANT
                } else if let Some((sums, ranks)) =
                    found.and_then(|(stored, zero)| condensed.condense(sums, stored, zero))
                {
                    binned.search(simd, sums, table, ranks, trial.missing, best.cut.score)
                } else {
                    bag.gather(simd, trial.feature, node.clone(), &mut self.trial);
                    binned.search(simd, sums, table, &self.trial, trial.missing, best.cut.score)
                };
                self.features.note(trial.feature, &node, cut.varies());
                best = if cut.score > best.cut.score { Choice { cut, ..trial } } else { best };
            }
        }
        bag.gather(simd, best.feature, node, &mut self.kept);
        best
    }

    #[simd]
    pub(super) fn choose_at_random<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, key: u64) -> Choice {
        let (mut best, Searches { sums, table, offers, .. }) = (Choice::NONE, &mut self.searches);
        let (slots, slot_len) = batch_shape(bag, node.len());
        while let Some(count) = self.features.next_batch(&node, slots, best.cut.varies()) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, slot_len);
            let varied =
                offers.draw(simd, bag, &self.features.batch[..count], (&self.trial, slot_len), node.len(), key);
            self.features.note_batch(count, &node, varied);
            if let Some((cut, offer)) = offers.best(simd, sums, table, &self.trial, slot_len)
                && cut.score > best.cut.score
            {
                best = Choice {
                    cut,
                    basis: Basis::Drawn(offer.threshold),
                    ..Choice::of(self.features.batch[offer.slot], bag)
                };
                std::mem::swap(&mut self.kept, &mut self.trial);
                self.kept_at = offer.slot * slot_len;
            }
        }
        best
    }
}

/// The slots of a batch and their length: as many as the cache holds, or as reading by row rewards.
#[inline(always)]
fn batch_shape(bag: &Bag, len: usize) -> (usize, usize) {
    // The odd cache line keeps the slots from competing for the same cache sets.
    let slot_len = (len.next_multiple_of(16) + 16) | 16;
    let room = if bag.training.ranks.reads_by_row(len) { BATCH_CELLS } else { CACHED_CELLS };
    (if BATCH * slot_len <= room { BATCH } else { (room / slot_len).max(1) }, slot_len)
}
