//! Grows one tree after another. Nothing recurses.
//!
//! These are the steps that every order of growth shares. A node is *pending* until a split is *proposed* for it, which
//! partitions its rows. The split is then *accepted* into the draft, unless it gains too little.

mod best_first;
mod depth_first;
mod frontier;
mod multiway;
mod subtrees;

use std::ops::Range;

use fearless_simd::dispatch;
use fearless_simd::prelude::*;

use super::bag::Bag;
use super::draft::{Draft, DraftRule, DraftSplit};
use super::level_split::level_split;
use super::pruning::{by_cost_complexity, by_estimated_error};
use super::splitter::{Choice, CutKind, Splitter};
use super::tallies::Tallies;
use super::to_tree::to_tree;
use super::training::Training;
use super::weights::Weighting;
use crate::kernels::sides::PartitionSummary;
use crate::model::{LevelOrder, Tree};
use crate::sample::{FeatureDraws, Purpose, mix};
use crate::{Base, Monotonic, Result};
use frontier::Frontier;

/// A gain this close to a limit, relative to it, counts as reaching it.
const ROUNDING: f64 = 1e-12;

/// A node that may yet be split. Its draws follow from its key, so nodes can be taken in any order.
#[derive(Clone, Copy, Default)]
struct Pending {
    node: u32,
    depth: u32,
    key: u64,
}

impl Pending {
    #[inline(always)]
    fn child(self, first_child: u32, side: u32) -> Self {
        Self { node: first_child + side, depth: self.depth + 1, key: mix(self.key, side.into()) }
    }
}

/// A split whose rows are already partitioned, but which is not yet in the draft.
#[derive(Clone, Copy)]
struct Proposal<B = [usize; 3]> {
    parent: Pending,
    split: DraftSplit,
    /// Where each child's rows begin, and where the last one's end.
    borders: B,
}

pub(crate) struct Grower<'t> {
    bag: Bag<'t>,
    splitter: Splitter<'t>,
    tallies: Tallies<'t>,
    draft: Draft,
    frontier: Frontier,
}

impl<'t> Grower<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let tallies = Tallies::new(training, training.plan.criterion);
        Self {
            bag: Bag::new(training),
            splitter: Splitter::new(training),
            tallies,
            draft: Draft::default(),
            frontier: Frontier::default(),
        }
    }

    /// Makes the next trees line up the levels of these features, which are rising, in these orders.
    pub fn use_orders(&mut self, orders: Vec<(u32, LevelOrder)>) {
        self.bag.given_orders = orders;
    }

    /// Grows, and prunes, the tree of this seed.
    pub fn grow(&mut self, seed: u64, weighting: &Weighting) -> Result<Tree> {
        let Training { plan, job, table, .. } = self.bag.training;
        let all = || (0..table.width() as u32).collect();
        let tree_features = plan
            .tree_features
            .map(|(count, replace)| FeatureDraws::new(all()).sorted(count, replace, Purpose::Features.key(seed)));
        let features = tree_features.clone().unwrap_or_else(all);
        self.bag.load(seed, weighting, &features);
        self.splitter.start_tree(features.clone());
        self.draft.restart(0..self.bag.rows.len());

        let root = Pending { node: 0, depth: 0, key: Purpose::Root.key(seed) };
        if self.may_split(root) {
            if let Some(leaves) = plan.max_leaves.filter(|_| plan.base == Base::Cart) {
                dispatch!(job.level, simd => self.grow_best_first(simd, root, leaves));
            } else {
                let roots = self.grow_from(root, self.subtree_rows());
                if !roots.is_empty() {
                    self.grow_subtrees(roots, &features)?;
                }
            }
        }
        job.check()?;
        self.draft.put_in_order();
        let mut tree = to_tree(&self.draft, &self.bag, seed, !plan.checks_gains());
        for pruning in [by_estimated_error, by_cost_complexity] {
            let collapsed = pruning(&tree, self.bag.training);
            if !collapsed.is_empty() {
                self.draft.collapse(collapsed);
                tree = to_tree(&self.draft, &self.bag, seed, false);
            }
        }
        Ok(Tree { features: tree_features, ..tree })
    }

    /// The ids of the rows in a node of the last tree.
    pub fn rows_in(&self, node: usize) -> &[i32] {
        &self.bag.rows.ids()[self.draft.rows(node as u32)]
    }

    /// Grows the tree below `root`, but leaves the nodes of at most `deferred_rows` rows unsplit, and returns them. The
    /// draft's numbers may end up out of order.
    fn grow_from(&mut self, root: Pending, deferred_rows: usize) -> Vec<Pending> {
        let Training { plan, job, .. } = self.bag.training;
        match plan.base {
            Base::Cart => dispatch!(job.level, simd => self.grow_depth_first(simd, root, deferred_rows)),
            _ => dispatch!(job.level, simd => self.grow_multiway(simd, root, deferred_rows)),
        }
    }

    /// Whether a node is large and shallow enough to be split, and not plainly pure.
    #[inline(always)]
    fn may_split(&self, pending: Pending) -> bool {
        self.may_split_rows(pending, self.draft.rows(pending.node))
    }

    #[inline(always)]
    fn may_split_rows(&self, pending: Pending, rows: Range<usize>) -> bool {
        let training = self.bag.training;
        let labels = self.bag.rows.labels();
        let is_one_class = training.labels_are_classes() & (labels[rows.start] == labels[rows.end - 1]);
        (rows.len() >= training.plan.min_split) & ((pending.depth as usize) < training.plan.max_depth) & !is_one_class
    }

    /// `None` if the node stays a leaf.
    #[inline(always)]
    fn propose<S: Simd>(&mut self, simd: S, parent: Pending) -> Option<Proposal> {
        let rows = self.draft.rows(parent.node);
        let bounds = self.draft.bounds(parent.node);
        let choice = self.splitter.choose(simd, &mut self.bag, rows.clone(), parent.key, bounds)?;
        Some(self.partition(simd, parent, choice))
    }

    /// Partitions a node's rows by the splitter's last choice.
    #[inline(always)]
    fn partition<S: Simd>(&mut self, simd: S, parent: Pending, choice: Choice) -> Proposal {
        let rows = self.draft.rows(parent.node);
        let ranks = self.splitter.ranks();
        // `bool::then` may not be inlined, which would turn each SIMD operation within it into a call.
        let mut ids = None;
        if self.bag.is_unlisted(choice.feature) {
            ids = Some(self.bag.rows.nearest_ids(simd, rows.clone(), ranks, choice.cut.rank));
        }
        let summary = self.bag.rows.partition(simd, rows, ranks, choice.boundary());
        self.proposal(parent, choice, summary, ids)
    }

    /// Describes the split of rows that were just partitioned. `ids` are those of the rows beside the cut, where the
    /// feature is unlisted.
    #[inline(always)]
    fn proposal(
        &mut self,
        parent: Pending,
        choice: Choice,
        summary: PartitionSummary,
        ids: Option<[i32; 2]>,
    ) -> Proposal {
        let rows = self.draft.rows(parent.node);
        let Choice { feature, cut, missing, kind } = choice;
        let borders = [rows.start, rows.start + summary.left_rows, rows.end];
        let rule = match kind {
            CutKind::Levels => DraftRule::Levels(self.route_levels(feature, &{ borders })),
            // Only missing values go right.
            _ if summary.above == missing => DraftRule::At(f64::INFINITY),
            CutKind::Drawn(threshold) => DraftRule::At(threshold),
            CutKind::Values => DraftRule::Between(ids.unwrap_or([summary.below, summary.above])),
        };
        let missing_left = (summary.highest == missing).then_some(cut.missing_left);
        let split = DraftSplit { node: parent.node, first_child: 0, feature: feature as u32, rule, missing_left };
        Proposal { parent, split, borders }
    }

    /// Notes which branch each level takes, and returns the index of that note.
    #[inline(never)]
    fn route_levels(&mut self, feature: usize, borders: &[usize]) -> u32 {
        self.draft.level_splits.push(level_split(&self.bag, feature, borders));
        self.draft.level_splits.len() as u32 - 1
    }

    /// The gain of a split at these borders, if it reaches `min_gain` for each unit of the node's weight, and
    /// `min_impurity_decrease` for each unit of the tree's. For survival it is the log-rank statistic of the split,
    /// which must be the last that was proposed.
    #[inline(never)]
    fn sufficient_gain(&mut self, borders: &[usize]) -> Option<f64> {
        if let Some(statistic) = self.splitter.log_rank() {
            return Some(statistic);
        }
        let plan = self.bag.training.plan;
        let rows = borders[0]..borders[borders.len() - 1];
        self.tallies.focus(&self.bag, rows.clone());
        let mut cost = |part: Range<usize>| self.tallies.of(&self.bag, part).cost();
        let remaining: f64 = borders.windows(2).map(|part| cost(part[0]..part[1])).sum();
        let gain = (cost(rows.clone()) - remaining).max(0.0);
        let reaches = |weight: f64, least: f64| self.tallies.per_weight(gain, weight) >= least * (1.0 - ROUNDING);
        (reaches(self.bag.weight(rows), plan.min_gain) && reaches(self.bag.total_weight, plan.min_impurity_decrease))
            .then_some(gain)
    }

    /// Adds a split and its children to the draft, and returns the first child.
    #[inline(always)]
    fn accept(&mut self, proposal: &Proposal<impl AsRef<[usize]>>) -> u32 {
        let first_child = self.draft.nodes() as u32;
        let borders = proposal.borders.as_ref();
        self.draft.splits.push(DraftSplit { first_child, ..proposal.split });
        for side in 1..borders.len() {
            self.draft.add_node(borders[side - 1]..borders[side]);
        }
        if !self.bag.training.plan.monotonic.is_empty() {
            self.bound_children();
        }
        first_child
    }

    /// Passes the monotonic bounds of the last split's node on to its children. If the feature is constrained, neither
    /// side may cross the point midway between their values.
    #[inline(never)]
    fn bound_children(&mut self) {
        let Some(&split) = self.draft.splits.last() else { return };
        let children = [split.first_child, split.first_child + 1];
        let [low, high] = self.draft.bounds(split.node);
        let [left, right] = children.map(|child| self.tallies.of(&self.bag, self.draft.rows(child)).value());
        let middle = left.midpoint(right).clamp(low, high);
        let bounds = match self.bag.training.plan.constraint(split.feature as usize) {
            Monotonic::Free => [[low, high]; 2],
            Monotonic::Increasing => [[low, middle], [middle, high]],
            Monotonic::Decreasing => [[middle, high], [low, middle]],
        };
        children.into_iter().zip(bounds).for_each(|(child, bounds)| self.draft.set_bounds(child, bounds));
    }
}
