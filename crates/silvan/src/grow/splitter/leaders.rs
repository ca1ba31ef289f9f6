//! Shares a large node among the threads where the search takes one feature at a time.
//!
//! Each thread has a splitter of its own, and scores whole features. Only the *leaders*, which come close to the best
//! score, are then searched again in their order. So ties end as they do on one thread.

use std::ops::Range;
use std::sync::{Mutex, PoisonError};

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;
use rayon::prelude::*;

use super::{Choice, Splitter};
use crate::grow::bag::Bag;
use crate::grow::search::Bounds;

/// With fewer features, searching the leader twice costs what the threads save.
const FEWEST_FEATURES: usize = 4;
/// A leader lags by at most this share of the best score, and so many of the sweep's margins for ties.
const MOST_LAG: f64 = 1e-6;
const MOST_MARGINS: f64 = 1e3;

/// One thread's splitter, and its copy of the node that it last searched.
pub(super) struct Helper<'t> {
    bag: Bag<'t>,
    splitter: Splitter<'t>,
    node: Range<usize>,
}

impl Splitter<'_> {
    /// Moves the leaders among the batch's first `count` features to its front, and returns their number.
    #[inline(never)]
    pub(super) fn keep_leaders<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: &Range<usize>,
        key: u64,
        bounds: Bounds,
        count: usize,
    ) -> usize {
        if count < FEWEST_FEATURES {
            return count;
        }
        self.helpers.resize_with(rayon::current_num_threads(), Mutex::default);
        let (helpers, training) = (&self.helpers, self.training);
        let score = |&feature: &usize| {
            let helper = &helpers[rayon::current_thread_index().unwrap_or(0)];
            let mut helper = helper.lock().unwrap_or_else(PoisonError::into_inner);
            let helper = helper.get_or_insert_with(|| {
                let mut helper = Helper { bag: Bag::new(training), splitter: Splitter::new(training), node: 0..0 };
                helper.bag.copy_from(bag);
                helper
            });
            helper.take_node(simd, bag, node, bounds);
            let mut best = Choice::NONE;
            helper.splitter.try_feature(simd, &helper.bag, node, key, feature, &mut best);
            (feature, best.cut.score)
        };
        let scores: Vec<_> = self.features.batch[..count].par_iter().with_max_len(1).map(score).collect();
        let best = scores.iter().fold(f64::NEG_INFINITY, |best, scored| best.max(scored.1));
        let margin = if self.searches.sweeps { self.searches.sweep.tie_margin() } else { 0.0 };
        let least = best - MOST_LAG * best.abs() - MOST_MARGINS * margin;
        let leaders = scores.iter().filter(|scored| scored.1 >= least);
        self.features.batch.iter_mut().zip(leaders).map(|(own, leader)| *own = leader.0).count()
    }
}

impl Helper<'_> {
    #[simd]
    fn take_node<S: Simd>(&mut self, simd: S, bag: &Bag, node: &Range<usize>, bounds: Bounds) {
        if std::mem::replace(&mut self.node, node.clone()) != *node {
            self.bag.rows.replace(node.start, &bag.rows.copy(node.clone()));
            self.splitter.searches.prepare(simd, &mut self.bag, node.clone(), bounds);
        }
    }
}
