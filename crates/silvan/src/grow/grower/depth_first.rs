//! The usual order of growth: depth first, with small nodes set aside until they fill a cohort.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::agenda::Next;
use super::{Grower, Pending, Proposal};
use crate::grow::splitter::CohortSplitter;
use crate::kernels::cohort::Cohort;
use crate::kernels::vector::{lanes, set_bits};

impl Grower<'_> {
    #[simd]
    pub(super) fn grow_depth_first<S: Simd>(&mut self, simd: S, root: Pending, spared: usize) -> Vec<Pending> {
        let has_cohorts = self.bag.training.suits_cohorts() && self.bag.real_weights().is_none() && spared == 0;
        let (mut cohorts, mut left) = (None, Vec::new());
        self.agenda.restart(root, if has_cohorts { lanes::<S>() } else { 0 });
        while let Some(next) = self.agenda.next() {
            match next {
                Next::Alone(parent) if self.draft.rows(parent.node).len() <= spared => left.push(parent),
                Next::Alone(parent) => {
                    let Some(proposal) = self.propose(simd, parent) else { continue };
                    self.settle(&proposal);
                }
                Next::Cohort(count) => {
                    let splitter = cohorts.get_or_insert_with(|| CohortSplitter::new(simd, &self.splitter));
                    self.split_cohort(simd, splitter, count);
                }
            }
        }
        left
    }

    #[simd]
    fn split_cohort<S: Simd>(&mut self, simd: S, splitter: &mut CohortSplitter<S>, count: usize) {
        let parents = self.agenda.cohort;
        let cohort = Cohort::new(simd, |lane| self.draft.rows(parents[lane].node));
        let divisions =
            splitter.choose(simd, &self.splitter, &self.bag, &cohort, std::array::from_fn(|lane| parents[lane].key));
        let real = |lanes: u64| set_bits(lanes & ((1 << count) - 1));
        real(divisions.alone).for_each(|lane| self.agenda.add_alone(parents[lane]));
        for lane in real(divisions.split) {
            let (parent, (choice, sides, parted)) = (parents[lane], divisions.of(lane, &self.bag));
            let ids = self
                .bag
                .is_unlisted(choice.feature)
                .then(|| divisions.beside(lane, &self.bag.rows.ids()[self.draft.rows(parent.node)]));
            self.bag.rows.partition_small(simd, self.draft.rows(parent.node), sides);
            let proposal = self.proposal(parent, choice, parted, ids);
            self.settle(&proposal);
        }
    }

    /// Accepts a split if it is worth it, and puts its children on the agenda.
    #[inline(always)]
    fn settle(&mut self, proposal: &Proposal) {
        if self.bag.training.plan.weighs_gains() && self.worth(&{ proposal.borders }).is_none() {
            return;
        }
        let first_child = self.accept(proposal);
        let [start, middle, end] = proposal.borders;
        for (side, rows) in [(1, middle..end), (0, start..middle)] {
            let child = proposal.parent.child(first_child, side);
            self.agenda.add_if(self.may_split_rows(child, rows.clone()), child, rows.end - rows.start);
        }
    }
}
