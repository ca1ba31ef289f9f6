//! Visits a tree's nodes in reading order, and works out which values lead to each.

use std::collections::BTreeMap;
use std::rc::Rc;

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
    pub values: Values,
    pub takes_missing: bool,
    /// Whether the levels that training never saw come this way.
    pub takes_unseen: bool,
    pub is_last: bool,
}

pub(super) enum Values {
    UpTo(f64),
    Above(f64),
    /// The codes of the levels that come this way, leaving out those that an earlier split sent elsewhere.
    Levels(Rc<[u32]>),
}

/// The levels that can reach a node, for each feature that was split on the way there.
type Remaining = Rc<BTreeMap<usize, Rc<[u32]>>>;

impl TreeView<'_> {
    /// Each node before its children and its later siblings.
    pub(super) fn nodes(&self) -> impl Iterator<Item = Node> {
        let mut pending = vec![(0, 0, None::<Branch>, Remaining::default())];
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
            _ => match remaining.get(&feature) {
                Some(codes) => self.levels_by_child(branching, codes.iter().copied()),
                None => self.levels_by_child(branching, 0..levels.unwrap_or(0) as u32),
            },
        };
        let missing_child = self.tree.child(branching, f64::NAN);
        let unseen_child = levels.map(|next_code| self.tree.child(branching, next_code as f64));
        let branch = |(child, values)| {
            let takes_missing = child == missing_child;
            let takes_unseen = Some(child) == unseen_child;
            Branch { parent, feature, values, takes_missing, takes_unseen, is_last: child + 1 == children.end }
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
        sets.into_iter().map(|codes| Values::Levels(codes.into())).collect()
    }
}
