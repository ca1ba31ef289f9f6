//! The ways to choose a split that take one feature at a time: the sweep, survival, monotonic constraints, and subsets
//! of levels.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{BATCH, Choice, CutKind, Searches, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::{Bounds, DrawnCut, Lanes, SMALL};
use crate::grow::subsets::Subsets;
use crate::grow::training::Training;
use crate::kernels::vector::PADDING;

impl Splitter<'_> {
    #[simd]
    pub(super) fn choose_per_feature<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: Range<usize>,
        key: u64,
        bounds: Bounds,
    ) -> Choice {
        let mut best = Choice::NONE;
        while let Some(mut count) = self.features.next_batch(bag, &node, BATCH, &mut best.cut) {
            if self.shares(bag, &node) {
                count = self.keep_leaders(simd, bag, &node, key, bounds, count);
            }
            for segment in 0..count {
                self.try_feature(simd, bag, &node, key, self.features.batch[segment], &mut best);
            }
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
        }
        best
    }

    /// Searches one feature, and keeps it if it beats the best. It gives up if the job is cancelled.
    #[simd]
    pub(super) fn try_feature<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: &Range<usize>,
        key: u64,
        feature: usize,
        best: &mut Choice,
    ) {
        let Training { plan, job, .. } = bag.training;
        if job.check().is_err() {
            return;
        }
        let mut trial = Choice::of(feature, bag);
        if let Some(levels) = bag.training.levels(feature).filter(|_| plan.subsets) {
            self.subsets.codes.resize(bag.training.order.len() + PADDING, 0);
            bag.gather(simd, feature, node.clone(), &mut self.subsets.codes);
            trial.missing = i32::MAX;
            trial.kind = CutKind::Levels;
            for class in Subsets::targets(bag, node.clone()).into_iter().take_while(|_| job.check().is_ok()) {
                self.subsets.rank(bag, node.clone(), levels, class, &mut self.trial);
                self.search_trial(simd, bag, node, trial, best);
            }
            return;
        }
        bag.gather(simd, feature, node.clone(), &mut self.trial);
        if plan.random_cuts {
            let Some(drawn) = DrawnCut::new(simd, bag, feature, &self.trial, node.len(), key) else {
                return self.features.note(feature, node, false);
            };
            drawn.keep_sides(&mut self.trial[..node.len()], trial.missing);
            trial.missing = DrawnCut::MISSING;
            trial.kind = CutKind::Drawn(drawn.threshold);
        }
        self.search_trial(simd, bag, node, trial, best);
    }

    /// Searches the trial ranks, and keeps them if they beat the best.
    #[inline(always)]
    pub(super) fn search_trial<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: &Range<usize>,
        trial: Choice,
        best: &mut Choice,
    ) {
        let Searches { sums, left_sums, binned, sweep, sweeps, log_rank, .. } = &mut self.searches;
        if let Some(limits) = &mut sums.limits {
            limits.set_constraint(bag.training.plan.constraint(trial.feature));
        }
        let cut = if let Some(log_rank) = log_rank {
            log_rank.search(simd, &self.trial, trial.missing, best.cut.score)
        } else if *sweeps {
            sweep.search(bag, trial.feature, &self.trial, trial.missing, best.cut.score)
        } else if node.len() <= SMALL {
            let mut lanes = Lanes::new(simd);
            lanes.search(simd, sums, left_sums, &mut self.trial.as_chunks_mut().0[0], trial.missing);
            lanes.winner().0
        } else {
            binned.search(simd, sums, left_sums, &self.trial, trial.missing, best.cut.score)
        };
        self.features.note(trial.feature, node, cut.varies());
        if cut.score > best.cut.score {
            *best = Choice { cut, ..trial };
            std::mem::swap(&mut self.best_ranks, &mut self.trial);
        }
    }
}
