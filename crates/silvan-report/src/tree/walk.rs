//! Visits a tree's nodes in reading order, and works out which values lead to each.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::rc::Rc;

use silvan::data::DatePart;
use silvan::model::{Branching, Rule};

use super::TreeView;

/// A node that is shown.
pub(super) struct Node {
    pub id: usize,
    pub depth: usize,
    /// `None` at the root.
    pub branch: Option<Branch>,
    /// The feature that the node splits on, unless it is a leaf.
    pub feature: Option<usize>,
    /// Whether it has children that are not shown.
    pub is_cut: bool,
}

impl Node {
    pub fn shows_children(&self) -> bool {
        self.feature.is_some() && !self.is_cut
    }
}

/// The way from a parent to a node.
pub(super) struct Branch {
    pub parent: usize,
    pub feature: usize,
    pub part: Option<DatePart>,
    pub values: Values,
    pub takes_missing: bool,
    /// Whether the levels that training never saw come this way.
    pub takes_unseen: bool,
    pub is_last: bool,
}

pub(super) enum Values {
    UpTo(f64),
    Above(f64),
    Levels(LevelSet),
}

/// Up to this many levels, a set is worked out and written in full at every node. With more, as in a column of ids,
/// that would take levels × nodes.
const MOST_SPELLED_OUT: usize = 256;

/// The levels that come one way, leaving out those that an earlier split sent elsewhere.
#[derive(Clone)]
pub(super) struct LevelSet {
    all: Rc<[u32]>,
    range: Range<usize>,
    /// Whether `all` is the tree's whole order of the feature's levels.
    is_run_of_order: bool,
}

impl LevelSet {
    fn of(codes: Vec<u32>) -> Self {
        Self { range: 0..codes.len(), all: codes.into(), is_run_of_order: false }
    }

    pub fn codes(&self) -> &[u32] {
        &self.all[self.range.clone()]
    }

    /// Its place in [`TreeView::long_orders`], if it is a run of one.
    pub fn run(&self) -> Option<&Range<usize>> {
        self.is_run_of_order.then_some(&self.range)
    }
}

/// The levels that can reach a node, for each feature that was split on the way there.
type Remaining = Rc<BTreeMap<usize, LevelSet>>;

impl TreeView<'_> {
    /// For each feature of many levels that the tree cuts by threshold, all of them, in the tree's order.
    pub(super) fn long_orders(&self) -> BTreeMap<usize, LevelSet> {
        let splits = (0..self.tree.nodes()).filter_map(|node| self.tree.branching(node));
        let features: BTreeSet<usize> =
            splits.filter(|split| matches!(split.rule, Rule::Threshold { .. })).map(|split| split.feature).collect();
        let order = |feature: usize| {
            let count = Some(self.feature(feature).levels()?.len()).filter(|&count| count > MOST_SPELLED_OUT)?;
            let mut codes: Vec<u32> = (0..count as u32).collect();
            codes.sort_by_cached_key(|&code| self.tree.position(feature, code.into()) as u32);
            Some((feature, LevelSet { is_run_of_order: true, ..LevelSet::of(codes) }))
        };
        features.into_iter().filter_map(order).collect()
    }

    /// Each node before its children and its later siblings.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        let mut pending = vec![(0, 0, None::<Branch>, Rc::new(self.long_orders()))];
        std::iter::from_fn(move || {
            let (id, depth, branch, mut remaining) = pending.pop()?;
            let branching = self.tree.branching(id);
            let is_deepest = self.depth == Some(depth);
            if let Some(branching) = branching.as_ref().filter(|_| !is_deepest) {
                if let Some(Branch { feature, values: Values::Levels(levels), .. }) = &branch {
                    Rc::make_mut(&mut remaining).insert(*feature, levels.clone());
                }
                let children = branching.children.clone().zip(self.branches(id, branching, &remaining));
                pending.extend(children.rev().map(|(child, way)| (child, depth + 1, Some(way), remaining.clone())));
            }
            let feature = branching.map(|branching| branching.feature);
            Some(Node { id, depth, branch, feature, is_cut: is_deepest && feature.is_some() })
        })
    }

    fn branches(&self, parent: usize, branching: &Branching, remaining: &Remaining) -> Vec<Branch> {
        let feature = branching.feature;
        let children = &branching.children;
        let levels = self.feature(feature).levels().map(<[String]>::len);
        let values = match (branching.rule, levels) {
            (Rule::Threshold { threshold, .. }, None) => vec![Values::UpTo(threshold), Values::Above(threshold)],
            (Rule::Levels(split), Some(count)) if count > MOST_SPELLED_OUT => {
                let routed = split.routes().iter().map(|route| route.0).filter(|&code| (code as usize) < count);
                self.levels_by_child(branching, routed)
            }
            _ => match remaining.get(&feature) {
                Some(run) if run.is_run_of_order => {
                    let goes_first = |&code: &u32| self.tree.child(branching, code.into()) == children.start;
                    let middle = run.range.start + run.codes().partition_point(goes_first);
                    let parts = [run.range.start..middle, middle..run.range.end];
                    parts.map(|range| Values::Levels(LevelSet { range, ..run.clone() })).into()
                }
                Some(set) => self.levels_by_child(branching, set.codes().iter().copied()),
                None => self.levels_by_child(branching, 0..levels.unwrap_or(0) as u32),
            },
        };
        let missing_child = self.tree.child(branching, f64::NAN);
        let unseen_child = levels.map(|next_code| self.tree.child(branching, next_code as f64));
        let branch = |(child, values)| {
            let takes_missing = child == missing_child;
            let takes_unseen = Some(child) == unseen_child;
            Branch {
                parent,
                feature,
                part: branching.part,
                values,
                takes_missing,
                takes_unseen,
                is_last: child + 1 == children.end,
            }
        };
        children.clone().zip(values).map(branch).collect()
    }

    fn levels_by_child(&self, branching: &Branching, codes: impl Iterator<Item = u32>) -> Vec<Values> {
        let mut sets = vec![Vec::new(); branching.children.len()];
        for code in codes {
            // In ID3 and C4.5, a level that no training row brought here has no child.
            if let Some(index) = self.tree.child(branching, code.into()).checked_sub(branching.children.start) {
                sets[index].push(code);
            }
        }
        sets.into_iter().map(|codes| Values::Levels(LevelSet::of(codes))).collect()
    }
}
