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
    spare: Spare,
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

    /// Turns these nodes into leaves.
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

    /// Numbers the nodes and orders the splits as plain depth-first growth would. Each split must follow its parent's.
    pub fn renumber(&mut self) {
        let Spare { mut places, mut rows, mut splits } = std::mem::take(&mut self.spare);
        places.clear();
        places.resize(self.nodes(), Place::default());
        for split in self.splits.iter().rev() {
            let mut below = Place { node: 0, split: 1, first_child: 0 };
            self.children(split).for_each(|child| below = below.after(places[child as usize], 1));
            places[split.node as usize] = below;
        }
        rows.resize(places[0].first_child as usize + 1, [0; 2]);
        splits.truncate(self.splits.len());
        splits.extend_from_slice(&self.splits[splits.len()..]);
        (rows[0], places[0]) = (self.rows[0], Place { node: 0, split: 0, first_child: 1 });
        for split in &self.splits {
            let (Place { node, split: index, first_child }, children) =
                (places[split.node as usize], self.children(split));
            splits[index as usize] = DraftSplit { node, first_child, ..*split };
            let mut next =
                Place { node: first_child, split: index + 1, first_child: first_child + children.len() as u32 };
            for child in children.map(|child| child as usize) {
                rows[next.node as usize] = self.rows[child];
                next = next.after(std::mem::replace(&mut places[child], next), 0);
            }
        }
        if !self.bounds.is_empty() {
            let mut bounds = vec![UNBOUNDED; rows.len()];
            let nodes = self.splits.iter().flat_map(|split| self.children(split));
            nodes.for_each(|node| bounds[places[node as usize].node as usize] = self.bounds(node));
            self.bounds = bounds;
        }
        let level_splits = std::mem::take(&mut self.level_splits);
        for split in splits.iter_mut().take_while(|_| !level_splits.is_empty()) {
            if let DraftRule::Levels(index) = &mut split.rule {
                self.level_splits.push(level_splits[*index as usize].clone());
                *index = self.level_splits.len() as u32 - 1;
            }
        }
        self.spare = Spare {
            places,
            rows: std::mem::replace(&mut self.rows, rows),
            splits: std::mem::replace(&mut self.splits, splits),
        };
    }
}

/// What renumbering keeps from one tree to the next.
#[derive(Default)]
struct Spare {
    places: Vec<Place>,
    rows: Vec<[u32; 2]>,
    splits: Vec<DraftSplit>,
}

/// The numbers of a node, its split and its first child. Until those are known, the splits and nodes below it.
#[derive(Clone, Copy, Default)]
struct Place {
    node: u32,
    split: u32,
    first_child: u32,
}

impl Place {
    /// The place that follows a subtree of this `size`, and `extra` nodes.
    #[inline(always)]
    fn after(self, size: Self, extra: u32) -> Self {
        Self {
            node: self.node + 1,
            split: self.split + size.split,
            first_child: self.first_child + size.first_child + extra,
        }
    }
}
