//! The growth of ID3 and C4.5, which give each level a branch.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Grower, Pending, Proposal};
use crate::grow::draft::{DraftRule, DraftSplit};
use crate::grow::splitter::CutKind;

impl Grower<'_> {
    /// As in [`Self::grow_from`].
    #[simd]
    pub(super) fn grow_multiway<S: Simd>(&mut self, simd: S, root: Pending, deferred_rows: usize) -> Vec<Pending> {
        let training = self.bag.training;
        let mut pending = vec![root];
        let mut deferred = Vec::new();
        while let Some(parent) = pending.pop().filter(|_| training.job.check().is_ok()) {
            let rows = self.draft.rows(parent.node);
            if rows.len() <= deferred_rows {
                deferred.push(parent);
                continue;
            }
            let Some(choice) = self.splitter.choose_by_information(simd, &mut self.bag, rows, parent.key) else {
                continue;
            };
            let proposal = if let CutKind::Levels = choice.kind {
                self.partition_by_level(parent, choice.feature)
            } else {
                let Proposal { split, borders, .. } = self.partition(simd, parent, choice);
                Proposal { parent, split, borders: borders.to_vec() }
            };
            if !training.plan.checks_gains() || self.sufficient_gain(&proposal.borders).is_some() {
                let first_child = self.accept(&proposal);
                let sides = 0..proposal.borders.len() as u32 - 1;
                pending.extend(
                    sides.rev().map(|side| parent.child(first_child, side)).filter(|&child| self.may_split(child)),
                );
            }
        }
        deferred
    }

    /// Sorts a node's rows by level, with a branch for each.
    fn partition_by_level(&mut self, parent: Pending, feature: usize) -> Proposal<Vec<usize>> {
        let rows = self.draft.rows(parent.node);
        let codes = self.splitter.ranks();
        let mut order = (0..rows.len()).collect::<Vec<_>>();
        let mut borders = vec![rows.start];
        order.sort_by_key(|&row| codes[row]);
        for level in order.chunk_by(|&a, &b| codes[a] == codes[b]) {
            borders.push(borders[borders.len() - 1] + level.len());
        }
        self.bag.rows.reorder(rows, &order);
        let rule = DraftRule::Levels(self.route_levels(feature, &borders));
        let split = DraftSplit { node: parent.node, first_child: 0, feature: feature as u32, rule, missing_left: None };
        Proposal { parent, split, borders }
    }
}
