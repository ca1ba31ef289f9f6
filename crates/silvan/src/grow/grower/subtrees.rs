//! Keeps every thread busy on one tree: below its top, whole subtrees grow side by side.

use std::cmp::Reverse;

use super::{Grower, Pending};
use crate::Result;
use crate::run::share_out;

/// So many subtrees for each thread even out their sizes.
const SUBTREES_PER_THREAD: usize = 4;
/// Smaller or shallower trees have too little work below their top to pay for copying the rows.
const FEWEST_ROWS: usize = 4096;
const LEAST_DEPTH: usize = 8;

impl Grower<'_> {
    /// The most rows of a node whose subtree is left to another thread; zero if none is.
    pub(super) fn subtree_rows(&self) -> usize {
        let plan = self.bag.training.plan;
        let rows = self.bag.rows.len();
        let threads = rayon::current_num_threads();
        let pays = plan.shares_nodes && rows >= FEWEST_ROWS && plan.max_depth >= LEAST_DEPTH;
        if pays { rows / (SUBTREES_PER_THREAD * threads) } else { 0 }
    }

    /// Grows the subtrees of these nodes, and grafts them onto the draft.
    pub(super) fn grow_subtrees(&mut self, mut roots: Vec<Pending>, features: &[u32]) -> Result<()> {
        // The largest go first, so that the threads finish together.
        roots.sort_by_key(|root| Reverse(self.draft.rows(root.node).len()));
        let new_worker = || {
            let mut worker = Grower::new(self.bag.training);
            worker.bag.copy_from(&self.bag);
            worker.splitter.shares_nodes = false;
            worker.splitter.start_tree(features.to_vec());
            worker
        };
        let grown = share_out(0..roots.len(), new_worker, |worker, index| {
            let rows = self.draft.rows(roots[index].node);
            let job = self.bag.training.job;
            worker.bag.rows.replace(rows.start, &self.bag.rows.copy(rows.clone()));
            worker.draft.restart_below(&self.draft, roots[index].node);
            worker.grow_from(Pending { node: 0, ..roots[index] }, 0);
            job.check().map(|()| (std::mem::take(&mut worker.draft), worker.bag.rows.copy(rows)))
        })?;
        for (root, (subtree, rows)) in roots.into_iter().zip(grown) {
            self.bag.rows.replace(subtree.rows(0).start, &rows);
            self.draft.graft(root.node, subtree);
        }
        Ok(())
    }
}
