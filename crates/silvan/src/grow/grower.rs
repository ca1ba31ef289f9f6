//! Grows one tree after another, depth first or best first. Nothing recurses.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bag::Bag;
use super::draft::{Draft, DraftRule, DraftSplit};
use super::finish::finish;
use super::splitter::{Basis, Choice, Splitter};
use super::subsets::level_split;
use super::tally::Tallies;
use super::training::Training;
use crate::kernels::rows::Boundary;
use crate::kernels::vector::PADDING;
use crate::model::{NodeStats, Tree, weakest_links};
use crate::sample::{FeatureDraws, Purpose, mix};
use crate::{Monotonic, Result};

/// A gain this close to a limit, relative to it, counts as reaching it.
const ROUNDING: f64 = 1e-12;

/// A node that may yet be split. Its draws follow from its key, so nodes can be taken in any order.
#[derive(Clone, Copy, Default)]
struct Pending {
    node: u32,
    depth: u32,
    key: u64,
}

/// A split whose rows are already partitioned, but which is not yet in the draft.
#[derive(Clone, Copy)]
struct Proposal {
    parent: Pending,
    split: DraftSplit,
    /// Where the second child's rows begin.
    middle: usize,
}

pub(super) struct Grower<'t> {
    bag: Bag<'t>,
    splitter: Splitter<'t>,
    tallies: Tallies<'t>,
    draft: Draft,
}

impl<'t> Grower<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let tallies = Tallies::new(training, training.plan.criterion);
        Self { bag: Bag::new(training), splitter: Splitter::new(training), tallies, draft: Draft::default() }
    }

    pub fn grow(&mut self, seed: u64) -> Result<Tree> {
        let Training { plan, profile, job, table, .. } = self.bag.training;
        let all = || (0..table.missing.len() as u32).collect();
        let drawn = plan.tree_features.map(|count| FeatureDraws::new(all()).sorted(count, Purpose::Features.key(seed)));
        let features = drawn.clone().unwrap_or_else(all);
        self.bag.load(seed, &features);
        self.splitter.start_tree(features);
        self.draft.restart(self.bag.rows.len());

        let root = Pending { node: 0, depth: 0, key: Purpose::Root.key(seed) };
        if self.may_split(root) {
            match plan.max_leaves {
                None => dispatch!(job.level, simd => self.grow_depth_first(simd, root)),
                Some(leaves) => dispatch!(job.level, simd => self.grow_best_first(simd, root, leaves)),
            }
        }
        job.check()?;
        if plan.weighs_gains() {
            self.draft = self.draft.renumbered([]);
        }
        let mut tree = finish(&self.draft, &self.bag, seed, !plan.weighs_gains());
        if plan.ccp_alpha > 0.0 {
            let steps = weakest_links(&tree, &NodeStats::of(&tree, profile));
            let collapsed = steps.into_iter().take_while(|(_, step)| step.alpha <= plan.ccp_alpha);
            tree = finish(&self.draft.renumbered(collapsed.map(|(node, _)| node)), &self.bag, seed, false);
        }
        Ok(Tree { features: drawn, ..tree })
    }

    #[simd]
    fn grow_depth_first<S: Simd>(&mut self, simd: S, root: Pending) {
        let (plan, mut pending) = (self.bag.training.plan, vec![root]);
        while let Some(parent) = pending.pop() {
            let Some(proposal) = self.propose(simd, parent) else { continue };
            if plan.weighs_gains() && self.worth(&proposal).is_none() {
                continue;
            }
            for child in self.accept(&proposal).into_iter().rev() {
                // Pushing and then taking back has no branch to mispredict.
                pending.push(child);
                pending.truncate(pending.len() - usize::from(!self.may_split(child)));
            }
        }
    }

    #[simd]
    fn grow_best_first<S: Simd>(&mut self, simd: S, root: Pending, max_leaves: usize) {
        let (mut proposals, mut queue, mut fresh) = (Vec::new(), BinaryHeap::new(), vec![root]);
        for _ in 1..max_leaves {
            for parent in fresh.drain(..) {
                let Some(proposal) = self.propose(simd, parent) else { continue };
                // The bits of floats that are not negative sort like the floats.
                queue.extend(self.worth(&proposal).map(|fall| (fall.abs().to_bits(), Reverse(proposals.len()))));
                proposals.push(proposal);
            }
            let Some((_, Reverse(best))) = queue.pop() else { return };
            fresh.extend(self.accept(&proposals[best]).into_iter().filter(|&child| self.may_split(child)));
        }
    }

    #[inline(always)]
    fn may_split(&self, pending: Pending) -> bool {
        let (training, rows, labels) = (self.bag.training, self.draft.rows(pending.node), self.bag.rows.labels());
        let is_one_class = training.labels_are_classes() & (labels[rows.start] == labels[rows.end - 1]);
        (rows.len() >= training.plan.min_split) & ((pending.depth as usize) < training.plan.max_depth) & !is_one_class
    }

    #[inline(always)]
    fn propose<S: Simd>(&mut self, simd: S, parent: Pending) -> Option<Proposal> {
        let (rows, bounds) = (self.draft.rows(parent.node), self.draft.bounds(parent.node));
        let choice = self.splitter.choose(simd, &mut self.bag, rows.clone(), parent.key, bounds)?;
        let Choice { feature, cut, missing, basis } = choice;
        let boundary = Boundary { cut: cut.rank, also: if cut.gaps_left { missing } else { -1 } };
        let parted = self.bag.rows.partition(simd, rows.clone(), &self.splitter.ranks, boundary);
        let middle = rows.start + parted.left_rows;
        let rule = match basis {
            Basis::Levels => self.route_levels(feature, rows, middle),
            _ if parted.above == missing => DraftRule::At(f64::INFINITY),
            Basis::Drawn(threshold) => DraftRule::At(threshold),
            Basis::Values => DraftRule::Between(parted.below, parted.above),
        };
        let gaps_left = (parted.highest == missing).then_some(cut.gaps_left);
        let split = DraftSplit { node: parent.node, first_child: 0, feature: feature as u32, rule, gaps_left };
        Some(Proposal { parent, split, middle })
    }

    #[inline(never)]
    fn route_levels(&mut self, feature: usize, rows: Range<usize>, middle: usize) -> DraftRule {
        let mut codes = vec![0; rows.len() + PADDING];
        self.bag.gather(feature, rows.clone(), &mut codes);
        let heavier = u32::from(self.bag.weight(rows.start..middle) <= self.bag.weight(middle..rows.end));
        let routes = codes.into_iter().zip(rows).map(|(code, place)| (code, u32::from(place >= middle)));
        self.draft.level_splits.push(level_split(routes, self.bag.missing(feature), heavier));
        DraftRule::Levels(self.draft.level_splits.len() as u32 - 1)
    }

    /// The fall in cost, if it is enough.
    #[inline(never)]
    fn worth(&mut self, proposal: &Proposal) -> Option<f64> {
        let (plan, rows) = (self.bag.training.plan, self.draft.rows(proposal.parent.node));
        let parts = [rows.clone(), rows.start..proposal.middle, proposal.middle..rows.end];
        let [whole, left, right] = parts.map(|part| self.tallies.of(&self.bag, part).cost());
        let fall = (whole - left - right).max(0.0);
        let reaches = |weight: f64, least: f64| self.tallies.per_weight(fall, weight) >= least * (1.0 - ROUNDING);
        (reaches(self.bag.weight(rows), plan.min_gain) && reaches(self.bag.total_weight, plan.min_impurity_decrease))
            .then_some(fall)
    }

    #[inline(always)]
    fn accept(&mut self, proposal: &Proposal) -> [Pending; 2] {
        let (Pending { node, depth, key }, first_child) = (proposal.parent, self.draft.nodes() as u32);
        let (rows, split) = (self.draft.rows(node), DraftSplit { first_child, ..proposal.split });
        self.draft.add_node(rows.start..proposal.middle);
        self.draft.add_node(proposal.middle..rows.end);
        self.draft.splits.push(split);
        if !self.bag.training.plan.monotonic.is_empty() {
            self.bound_children(split);
        }
        let child = |side: u32| Pending { node: first_child + side, depth: depth + 1, key: mix(key, side.into()) };
        [child(0), child(1)]
    }

    /// Below a constrained split, neither side may cross the point midway between the two.
    #[inline(never)]
    fn bound_children(&mut self, split: DraftSplit) {
        let (children, [low, high]) = ([split.first_child, split.first_child + 1], self.draft.bounds(split.node));
        let [left, right] = children.map(|child| self.tallies.of(&self.bag, self.draft.rows(child)).value());
        let middle = left.midpoint(right).clamp(low, high);
        let bounds = match self.bag.training.plan.monotonic[split.feature as usize] {
            Monotonic::Free => [[low, high]; 2],
            Monotonic::Increasing => [[low, middle], [middle, high]],
            Monotonic::Decreasing => [[middle, high], [low, middle]],
        };
        children.into_iter().zip(bounds).for_each(|(child, bounds)| self.draft.set_bounds(child, bounds));
    }
}
