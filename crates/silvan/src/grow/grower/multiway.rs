//! The growth of ID3 and C4.5, which give each level a branch.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::{Grower, Pending, Proposal};
use crate::grow::draft::{DraftRule, DraftSplit};
use crate::grow::splitter::Basis;

impl Grower<'_> {
    #[simd]
    pub(super) fn grow_multiway<S: Simd>(&mut self, simd: S, root: Pending, spared: usize) -> Vec<Pending> {
        let (training, mut pending, mut left) = (self.bag.training, vec![root], Vec::new());
        while let Some(parent) = pending.pop().filter(|_| training.job.check().is_ok()) {
            let rows = self.draft.rows(parent.node);
            if rows.len() <= spared {
                left.push(parent);
                continue;
            }
            let Some(choice) = self.splitter.choose_by_information(simd, &mut self.bag, rows, parent.key) else {
                continue;
            };
            let proposal = if let Basis::Levels = choice.basis {
                self.divide_by_level(parent, choice.feature)
            } else {
                let Proposal { split, borders, .. } = self.divide(simd, parent, choice);
                Proposal { parent, split, borders: borders.to_vec() }
            };
            if !training.plan.weighs_gains() || self.worth(&proposal.borders).is_some() {
                let (first_child, sides) = (self.accept(&proposal), 0..proposal.borders.len() as u32 - 1);
                pending.extend(
                    sides.rev().map(|side| parent.child(first_child, side)).filter(|&child| self.may_split(child)),
                );
            }
        }
        left
    }

    fn divide_by_level(&mut self, parent: Pending, feature: usize) -> Proposal<Vec<usize>> {
        let (rows, codes) = (self.draft.rows(parent.node), self.splitter.ranks());
        let (mut order, mut borders) = ((0..rows.len()).collect::<Vec<_>>(), vec![rows.start]);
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
