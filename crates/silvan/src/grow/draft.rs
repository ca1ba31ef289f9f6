//! A tree while it grows: nodes are ranges of rows, and thresholds are still ranks.

use std::ops::Range;

use super::search::Bounds;
use crate::model::LevelSplit;

pub(super) const UNBOUNDED: Bounds = [f64::NEG_INFINITY, f64::INFINITY];

#[derive(Default)]
pub(super) struct Draft {
    rows: Vec<[u32; 2]>,
    pub splits: Vec<DraftSplit>,
    pub level_splits: Vec<LevelSplit>,
    /// By node; empty until a monotonic constraint sets some.
    bounds: Vec<Bounds>,
}

#[derive(Clone, Copy)]
pub(super) struct DraftSplit {
    pub node: u32,
    pub first_child: u32,
    pub feature: u32,
    pub rule: DraftRule,
    /// `None` if the node had no gaps, which then follow the heavier child.
    pub gaps_left: Option<bool>,
}

#[derive(Clone, Copy)]
pub(super) enum DraftRule {
    /// Midway between the values of two ranks.
    Between(i32, i32),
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

    /// Puts a draft without bounds in the place of a leaf. The numbers are then out of order.
    pub fn graft(&mut self, leaf: u32, subtree: Self) {
        let (offset, level_offset) = (self.nodes() as u32 - 1, self.level_splits.len() as u32);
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
        self.rows.extend(&subtree.rows[1..]);
        self.level_splits.extend(subtree.level_splits);
    }

    /// The same tree, numbered as depth-first growth would number it, with the `collapsed` nodes turned into leaves.
    pub fn renumbered(&self, collapsed: impl IntoIterator<Item = usize>) -> Self {
        let mut split_of = vec![None; self.nodes()];
        self.splits.iter().for_each(|split| split_of[split.node as usize] = Some(split));
        collapsed.into_iter().for_each(|node| split_of[node] = None);
        let (mut draft, mut pending) = (Self::default(), vec![(0, 0)]);
        draft.add_node(self.rows(0));
        while let Some((old, node)) = pending.pop() {
            if !self.bounds.is_empty() {
                draft.set_bounds(node, self.bounds(old));
            }
            let Some(split) = split_of[old as usize] else { continue };
            let (children, first_child, mut rule) = (self.children(split), draft.nodes() as u32, split.rule);
            if let DraftRule::Levels(index) = &mut rule {
                draft.level_splits.push(self.level_splits[*index as usize].clone());
                *index = draft.level_splits.len() as u32 - 1;
            }
            children.clone().for_each(|child| draft.add_node(self.rows(child)));
            pending.extend(children.zip(first_child..draft.nodes() as u32).rev());
            draft.splits.push(DraftSplit { node, first_child, rule, ..*split });
        }
        draft
    }
}
