//! Hands out the features that a node tries, and spares it those that an ancestor found constant.

use std::hint::select_unpredictable;
use std::ops::Range;

use crate::kernels::gather::MOST_GATHERED;
use crate::sample::FeatureDraws;

/// The most features that are drawn, and in a small node gathered, before any is searched.
pub(super) const BATCH: usize = MOST_GATHERED;

/// The features that a node has yet to try.
pub(super) struct Candidates {
    pub draws: FeatureDraws,
    /// The draws that are due whether or not a feature varies.
    due: usize,
    pub batch: [usize; BATCH],
    /// For each feature, the rows of the last node that found it constant. It is constant in any part of them.
    constant_in: Vec<[u32; 2]>,
}

impl Candidates {
    pub fn new(features: usize) -> Self {
        Self { draws: FeatureDraws::new(Vec::new()), due: 0, batch: [0; BATCH], constant_in: vec![[0; 2]; features] }
    }

    pub fn start_tree(&mut self, features: Vec<u32>) {
        self.draws = FeatureDraws::new(features);
        self.constant_in.fill([0; 2]);
    }

    #[inline(always)]
    pub fn restart(&mut self, key: u64, due: usize) {
        self.draws.restart(key);
        self.due = due;
    }

    /// Draws the next batch, and returns how many of it are worth reading, or `None` at the end. A constant feature
    /// uses up a draw, as in scikit-learn, but the draws go on until one varies.
    #[inline(always)]
    pub fn next_batch(&mut self, node: &Range<usize>, most: usize, any_varies: bool) -> Option<usize> {
        let count = self.due.max(usize::from(!any_varies)).min(most).min(self.draws.remaining());
        self.due = self.due.saturating_sub(count);
        let mut kept = 0;
        for _ in 0..count {
            let feature = self.draws.draw();
            let [start, end] = self.constant_in[feature];
            self.batch[kept % BATCH] = feature;
            kept += usize::from((node.start < start as usize) | (node.end > end as usize));
        }
        (count > 0).then_some(kept)
    }

    #[inline(always)]
    pub fn note(&mut self, feature: usize, node: &Range<usize>, varies: bool) {
        let known = &mut self.constant_in[feature];
        *known = select_unpredictable(varies, *known, [node.start as u32, node.end as u32]);
    }
}
