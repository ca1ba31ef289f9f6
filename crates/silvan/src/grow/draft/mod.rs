//! A *draft* is a tree while it grows: nodes are ranges of rows, and thresholds are still ranks.

mod renumber;

use std::ops::Range;

use super::search::Bounds;
use crate::model::LevelSplit;
use renumber::Buffers;

pub(super) const UNBOUNDED: Bounds = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Default)]
pub(super) struct Draft {
    /// The start and the end of each node.
    rows: Vec<[u32; 2]>,
    pub splits: Vec<DraftSplit>,
    pub level_splits: Vec<LevelSplit>,
    /// By node; empty until a monotonic constraint sets some.
    bounds: Vec<Bounds>,
    buffers: Buffers,
}

#[derive(Clone, Copy)]
pub(super) struct DraftSplit {
    pub node: u32,
    pub first_child: u32,
    pub feature: u32,
    pub rule: DraftRule,
    /// `None` if the node had no missing values, which then follow the heavier child.
    pub missing_left: Option<bool>,
}

#[derive(Clone, Copy)]
pub(super) enum DraftRule {
    /// Midway between the values of two ranks, or of two rows where the feature's values are unlisted.
    Between([i32; 2]),
    /// A threshold that is already known.
    At(f64),
    /// An index into `level_splits`.
    Levels(u32),
}

impl Draft {
    pub fn restart(&mut self, rows: Range<usize>) {
        self.rows.clear();
        self.splits.clear();
        self.level_splits.clear();
        self.bounds.clear();
        self.add_node(rows);
    }

    /// Starts a subtree, with the rows and the bounds of a node of another draft.
    pub fn restart_below(&mut self, top: &Self, node: u32) {
        self.restart(top.rows(node));
        self.bounds.extend(top.bounds.get(node as usize));
    }

    #[inline(always)]
    pub fn nodes(&self) -> usize {
        self.rows.len()
    }

    #[inline(always)]
    pub fn rows(&self, node: u32) -> Range<usize> {
        let [start, end] = self.rows[node as usize];
        start as usize..end as usize
    }

    #[inline(always)]
    pub fn add_node(&mut self, rows: Range<usize>) {
        self.rows.push([rows.start as u32, rows.end as u32]);
    }

    #[inline(always)]
    pub fn bounds(&self, node: u32) -> Bounds {
        self.bounds.get(node as usize).copied().unwrap_or(UNBOUNDED)
    }

    pub fn set_bounds(&mut self, node: u32, bounds: Bounds) {
        self.bounds.resize(self.nodes(), UNBOUNDED);
        self.bounds[node as usize] = bounds;
    }

    pub fn children(&self, split: &DraftSplit) -> Range<u32> {
        let branches =
            if let DraftRule::Levels(index) = split.rule { self.level_splits[index as usize].branches } else { 2 };
        split.first_child..split.first_child + branches
    }

    /// Puts a subtree in the place of a leaf. The numbers are then out of order.
    pub fn graft(&mut self, leaf: u32, subtree: Self) {
        let offset = self.nodes() as u32 - 1;
        let level_offset = self.level_splits.len() as u32;
        self.splits.extend(subtree.splits.into_iter().map(|split| DraftSplit {
            node: if split.node == 0 { leaf } else { split.node + offset },
            first_child: split.first_child + offset,
            rule: if let DraftRule::Levels(index) = split.rule {
                DraftRule::Levels(index + level_offset)
            } else {
                split.rule
            },
            ..split
        }));
        if let [_, bounds @ ..] = &subtree.bounds[..] {
            self.bounds.resize(self.nodes(), UNBOUNDED);
            self.bounds.extend(bounds);
        }
        self.rows.extend(&subtree.rows[1..]);
        self.level_splits.extend(subtree.level_splits);
    }

    /// Numbers the nodes as plain depth-first growth would, unless it was that which grew them.
    pub fn put_in_order(&mut self) {
        // Every split follows its parent's, so splits are in preorder just when their rows never start further left.
        let is_preorder = self.splits.is_sorted_by_key(|split| self.rows[split.node as usize][0]);
        // Renumbering also drops the routes of splits by level that were turned down.
        if !(is_preorder && self.level_splits.is_empty()) {
            self.renumber();
        }
    }

    /// Turns these nodes into leaves, and drops all below them.
    pub fn collapse(&mut self, nodes: impl IntoIterator<Item = usize>) {
        let mut is_gone = vec![false; self.nodes()];
        nodes.into_iter().for_each(|node| is_gone[node] = true);
        for split in self.splits.iter() {
            if is_gone[split.node as usize] {
                self.children(split).for_each(|child| is_gone[child as usize] = true);
            }
        }
        self.splits.retain(|split| !is_gone[split.node as usize]);
        self.renumber();
    }
}
