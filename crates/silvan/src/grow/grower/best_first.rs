//! Growth up to a number of leaves, which takes the split of the greatest gain first.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Grower, Pending};

impl Grower<'_> {
    #[simd]
    pub(super) fn grow_best_first<S: Simd>(&mut self, simd: S, root: Pending, max_leaves: usize) {
        let (mut proposals, mut queue, mut fresh) = (Vec::new(), BinaryHeap::new(), vec![root]);
        for _ in 1..max_leaves {
            for parent in fresh.drain(..) {
                let Some(proposal) = self.propose(simd, parent) else { continue };
                // The bits of floats that are not negative sort like the floats.
                queue
                    .extend(self.worth(&proposal.borders).map(|fall| (fall.abs().to_bits(), Reverse(proposals.len()))));
                proposals.push(proposal);
            }
            let Some((_, Reverse(best))) = queue.pop() else { return };
            let (parent, first_child) = (proposals[best].parent, self.accept(&proposals[best]));
            fresh.extend((0..2).map(|side| parent.child(first_child, side)).filter(|&child| self.may_split(child)));
        }
    }
}
