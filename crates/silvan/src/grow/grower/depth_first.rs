//! The usual order of growth: depth first, with small nodes set aside until they fill a cohort.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::frontier::Next;
use super::{Grower, Pending, Proposal};
use crate::grow::splitter::CohortSplitter;
use crate::kernels::cohort::Cohort;
use crate::kernels::vector::{lanes, set_bits};

impl Grower<'_> {
    /// As in [`Self::grow_from`].
    #[simd]
    pub(super) fn grow_depth_first<S: Simd>(&mut self, simd: S, root: Pending, deferred_rows: usize) -> Vec<Pending> {
        let has_cohorts = self.bag.training.suits_cohorts() && self.bag.real_weights().is_none() && deferred_rows == 0;
        let mut cohorts = None;
        let mut deferred = Vec::new();
        self.frontier.restart(root, if has_cohorts { lanes::<S>() } else { 0 });
        while let Some(next) = self.frontier.next() {
            match next {
                Next::Alone(parent) if self.draft.rows(parent.node).len() <= deferred_rows => deferred.push(parent),
                Next::Alone(parent) => {
                    let Some(proposal) = self.propose(simd, parent) else { continue };
                    self.accept_and_queue(&proposal);
                }
                Next::Cohort(count) => {
                    let splitter = cohorts.get_or_insert_with(|| CohortSplitter::new(simd, &self.splitter));
                    self.split_cohort(simd, splitter, count);
                }
            }
        }
        deferred
    }

    /// Splits the first `count` nodes of the frontier's cohort.
    #[simd]
    fn split_cohort<S: Simd>(&mut self, simd: S, splitter: &mut CohortSplitter<S>, count: usize) {
        let parents = self.frontier.cohort;
        let cohort = Cohort::new(simd, |lane| self.draft.rows(parents[lane].node));
        let splits =
            splitter.choose(simd, &self.splitter, &self.bag, &cohort, std::array::from_fn(|lane| parents[lane].key));
        // The lanes from `count` on are padding.
        let lanes_in_use = |lanes: u64| set_bits(lanes & ((1 << count) - 1));
        lanes_in_use(splits.alone).for_each(|lane| self.frontier.add_alone(parents[lane]));
        for lane in lanes_in_use(splits.split) {
            let parent = parents[lane];
            let (choice, sides, summary) = splits.of(lane, &self.bag);
            let ids = self
                .bag
                .is_unlisted(choice.feature)
                .then(|| splits.nearest(lane, &self.bag.rows.ids()[self.draft.rows(parent.node)]));
            self.bag.rows.partition_small(simd, self.draft.rows(parent.node), sides);
            let proposal = self.proposal(parent, choice, summary, ids);
            self.accept_and_queue(&proposal);
        }
    }

    /// Accepts a split if it gains enough, and adds its children to the frontier.
    #[inline(always)]
    fn accept_and_queue(&mut self, proposal: &Proposal) {
        // The braces lend a copy of the borders, so that the proposal itself can stay in registers.
        if self.bag.training.plan.checks_gains() && self.sufficient_gain(&{ proposal.borders }).is_none() {
            return;
        }
        let first_child = self.accept(proposal);
        let [start, middle, end] = proposal.borders;
        // The left child is pushed last, and so is taken first.
        for (side, rows) in [(1, middle..end), (0, start..middle)] {
            let child = proposal.parent.child(first_child, side);
            self.frontier.add_if(self.may_split_rows(child, rows.clone()), child, rows.end - rows.start);
        }
    }
}
