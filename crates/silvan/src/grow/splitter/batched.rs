//! The fast ways to choose a split, which gather the ranks of several features at once.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{BATCH, BATCH_CELLS, CACHED_CELLS, Choice, CutKind, Searches, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::{Cut, DrawnCut, Found, Lanes, SMALL};

impl Splitter<'_> {
    /// For a node of two rows. Any feature that tells them apart is as good as another.
    #[inline(always)]
    pub(super) fn choose_for_pair<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, key: u64) -> Choice {
        while self.features.draws.remaining() > 0 {
            let feature = self.features.draws.draw();
            if !self.features.may_be_stored(feature) {
                continue;
            }
            bag.gather(simd, feature, node.clone(), &mut self.best_ranks);
            if self.best_ranks[0] != self.best_ranks[1] {
                let cut = Cut { score: 0.0, rank: self.best_ranks[0].min(self.best_ranks[1]), missing_left: false };
                let drawn = if bag.training.plan.random_cuts {
                    DrawnCut::new(simd, bag, feature, &self.best_ranks, 2, key)
                } else {
                    None
                };
                return Choice {
                    cut,
                    kind: drawn.map_or(CutKind::Values, |drawn| CutKind::Drawn(drawn.threshold)),
                    ..Choice::of(feature, bag)
                };
            }
        }
        Choice::NONE
    }

    /// For a small node. It gathers a whole batch first, because a vector load right after narrow stores stalls.
    #[inline(always)]
    pub(super) fn choose_in_lanes<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let mut best = Choice::NONE;
        let Searches { sums, left_sums, .. } = &mut self.searches;
        while let Some(count) = self.features.next_batch(bag, &node, BATCH, &mut best.cut) {
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, SMALL);
            let mut lanes = Lanes::new(simd);
            let segments = self.trial.as_chunks_mut::<SMALL>().0;
            for (segment, ranks) in segments[..count].iter_mut().enumerate() {
                let feature = self.features.batch[segment % BATCH];
                let varies = lanes.search(simd, sums, left_sums, ranks, bag.missing(feature));
                self.features.note(feature, &node, varies);
            }
            let (cut, segment) = lanes.winner();
            if cut.score > best.cut.score {
                best = Choice { cut, ..Choice::of(self.features.batch[segment], bag) };
                self.best_ranks[..SMALL].copy_from_slice(&segments[segment]);
            }
        }
        best
    }

    /// For a larger node.
    #[simd]
    pub(super) fn choose_in_bins<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let mut best = Choice::NONE;
        let Searches { sums, left_sums, binned, .. } = &mut self.searches;
        let (segments, segment_len) = batch_shape(bag, node.len());
        let mut missing = [0; BATCH];
        let mut best_start = 0;
        while let Some(count) = self.features.next_batch(bag, &node, segments, &mut best.cut) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, segment_len);
            missing
                .iter_mut()
                .zip(&self.features.batch[..count])
                .for_each(|(rank, &feature)| *rank = bag.missing(feature));
            let Found { cut, segment, varied } = binned.search_batch(
                simd,
                sums,
                left_sums,
                (&self.trial, segment_len),
                &missing[..count],
                best.cut.score,
            );
            self.features.note_batch(count, &node, varied);
            if cut.score > best.cut.score {
                best = Choice { cut, ..Choice::of(self.features.batch[segment], bag) };
                std::mem::swap(&mut self.best_ranks, &mut self.trial);
                best_start = segment * segment_len;
            }
        }
        self.best_start = best_start;
        best
    }

    /// Like [`Self::choose_in_bins`], at a cost that grows with the stored values.
    #[simd]
    pub(super) fn choose_in_sparse_bins<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let mut best = Choice::NONE;
        let Searches { sums, left_sums, binned, sparse_sums, stored, .. } = &mut self.searches;
        sparse_sums.prepare(sums);
        while let Some(count) = self.features.next_batch(bag, &node, BATCH, &mut best.cut) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.training.ranks.prefetch_sparse(&self.features.batch[..count]);
            for segment in 0..count {
                let trial = Choice::of(self.features.batch[segment], bag);
                let found = bag.training.ranks.stored(trial.feature, &bag.rows, node.clone(), stored);
                let cut = if let Some(([], _)) = found {
                    Cut::CONSTANT
                } else if found.is_some_and(|(stored, zero)| sparse_sums.take_feature(sums, stored, zero)) {
                    let (sums, ranks) = sparse_sums.feature();
                    if sparse_sums.may_beat(best.cut.score) {
                        binned.search(simd, sums, left_sums, ranks, trial.missing, best.cut.score)
                    } else {
                        Cut::NONE
                    }
                } else {
                    bag.gather(simd, trial.feature, node.clone(), &mut self.trial);
                    binned.search(simd, sums, left_sums, &self.trial, trial.missing, best.cut.score)
                };
                self.features.note(trial.feature, &node, cut.varies());
                best = if cut.score > best.cut.score { Choice { cut, ..trial } } else { best };
            }
        }
        bag.gather(simd, best.feature, node, &mut self.best_ranks);
        best
    }

    /// For extra trees.
    #[simd]
    pub(super) fn choose_at_random<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, key: u64) -> Choice {
        let mut best = Choice::NONE;
        let Searches { sums, left_sums, random_cuts, .. } = &mut self.searches;
        let (segments, segment_len) = batch_shape(bag, node.len());
        while let Some(count) = self.features.next_batch(bag, &node, segments, &mut best.cut) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.gather_batch(simd, &self.features.batch[..count], node.clone(), &mut self.trial, segment_len);
            let varied =
                random_cuts.draw(simd, bag, &self.features.batch[..count], (&self.trial, segment_len), node.len(), key);
            self.features.note_batch(count, &node, varied);
            if let Some((cut, drawn)) = random_cuts.best(simd, sums, left_sums, &self.trial, segment_len)
                && cut.score > best.cut.score
            {
                best = Choice {
                    cut,
                    kind: CutKind::Drawn(drawn.threshold),
                    ..Choice::of(self.features.batch[drawn.segment], bag)
                };
                std::mem::swap(&mut self.best_ranks, &mut self.trial);
                self.best_start = drawn.segment * segment_len;
            }
        }
        best
    }
}

/// The features in a batch, and the length of their segments. They are as many as the cache holds, or more where ranks
/// are read by row.
#[inline(always)]
fn batch_shape(bag: &Bag, len: usize) -> (usize, usize) {
    // A padded, odd number of cache lines, of 16 ranks each, keeps the segments from competing for the same cache sets.
    let segment_len = (len.next_multiple_of(16) + 16) | 16;
    let room = if bag.training.ranks.reads_by_row(len) { BATCH_CELLS } else { CACHED_CELLS };
    (if BATCH * segment_len <= room { BATCH } else { (room / segment_len).max(1) }, segment_len)
}
