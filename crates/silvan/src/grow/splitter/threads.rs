//! Searches the features of one large node on all threads, for when trees are too few to keep them busy.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{BATCH, Choice, Splitter};
use crate::grow::bag::Bag;
use crate::grow::information::Contingency;
use crate::grow::search::{Binned, Cut, LeftSums, NodeSums, SMALL};
use crate::kernels::memory::Aligned;
use crate::kernels::vector::PADDING;

/// The fewest ranks that are worth waking other threads for.
const SHARED_CELLS: usize = 1 << 15;

/// One thread's buffers.
pub(super) struct Worker {
    pub ranks: Aligned<i32>,
    pub contingency: Contingency,
    binned: Binned,
    left_sums: LeftSums,
}

impl Worker {
    #[inline(always)]
    pub fn search<S: Simd>(&mut self, simd: S, sums: &NodeSums, missing: i32, to_beat: f64) -> Cut {
        self.binned.search(simd, sums, &mut self.left_sums, &self.ranks, missing, to_beat)
    }
}

impl Splitter<'_> {
    /// Whether this node is large enough to share among the threads.
    #[inline(always)]
    pub(super) fn shares(&self, bag: &Bag, node: &Range<usize>) -> bool {
        self.shares_nodes && node.len() > SMALL && node.len() * bag.training.plan.tries >= SHARED_CELLS
    }

    /// Like [`Self::choose_in_bins`].
    #[simd]
    pub(super) fn choose_on_threads<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let mut best = Choice::NONE;
        while let Some(count) = self.features.next_batch(bag, &node, BATCH, &mut best.cut) {
            let search = |worker: &mut Worker, sums: &NodeSums, trial: Choice| Choice {
                cut: worker.search(simd, sums, trial.missing, best.cut.score),
                ..trial
            };
            for trial in self.on_threads(simd, bag, &node, count, search) {
                self.features.note(trial.feature, &node, trial.cut.varies());
                best = if trial.cut.score > best.cut.score { trial } else { best };
            }
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
        }
        bag.gather(simd, best.feature, node, &mut self.best_ranks);
        best
    }

    /// Gives each of the batch's first `count` features to whichever thread is free, with its ranks gathered.
    pub(super) fn on_threads<S: Simd, T: Send>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: &Range<usize>,
        count: usize,
        work: impl Fn(&mut Worker, &NodeSums, Choice) -> T + Sync,
    ) -> Vec<T> {
        self.workers.resize_with(rayon::current_num_threads(), Mutex::default);
        let fresh = || Worker {
            ranks: Aligned::zeros(bag.training.order.len() + PADDING),
            contingency: Contingency::default(),
            binned: Binned::new(bag.training.plan.max_bins),
            left_sums: LeftSums::default(),
        };
        let workers = &self.workers;
        let sums = &self.searches.sums;
        let take = |&feature: &usize| {
            let worker = &workers[rayon::current_thread_index().unwrap_or(0)];
            let mut worker = worker.lock().unwrap_or_else(PoisonError::into_inner);
            let worker = worker.get_or_insert_with(fresh);
            simd.vectorize(
                #[inline(always)]
                || bag.gather(simd, feature, node.clone(), &mut worker.ranks),
            );
            work(worker, sums, Choice::of(feature, bag))
        };
        self.features.batch[..count].par_iter().with_max_len(1).map(take).collect()
    }
}
