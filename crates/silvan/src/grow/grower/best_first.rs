//! Growth up to a number of leaves, which takes the split of the greatest gain first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Grower, Pending};

impl Grower<'_> {
    #[simd]
    pub(super) fn grow_best_first<S: Simd>(&mut self, simd: S, root: Pending, max_leaves: usize) {
        let mut proposals = Vec::new();
        let mut queue = BinaryHeap::new();
        let mut unsearched = vec![root];
        for _ in 1..max_leaves {
            for parent in unsearched.drain(..) {
                let Some(proposal) = self.propose(simd, parent) else { continue };
                // The bits of floats that are not negative sort like the floats. Of equal gains, the earliest wins.
                let priority = |gain: f64| (gain.abs().to_bits(), Reverse(proposals.len()));
                queue.extend(self.sufficient_gain(&proposal.borders).map(priority));
                proposals.push(proposal);
            }
            let Some((_, Reverse(best))) = queue.pop() else { return };
            let parent = proposals[best].parent;
            let first_child = self.accept(&proposals[best]);
            unsearched
                .extend((0..2).map(|side| parent.child(first_child, side)).filter(|&child| self.may_split(child)));
        }
    }
}
