//! Gives a draft the numbers of plain depth-first growth, so that a tree does not depend on the order in which it grew.

use super::{Draft, DraftRule, DraftSplit, UNBOUNDED};

impl Draft {
    /// Orders the splits, and numbers the nodes. Each split must follow its parent's.
    pub(super) fn renumber(&mut self) {
        let Buffers { mut numbers, mut rows, mut splits } = std::mem::take(&mut self.buffers);
        numbers.clear();
        numbers.resize(self.nodes(), Numbers::default());
        // From the leaves up: the size of each subtree.
        for split in self.splits.iter().rev() {
            let mut below = Numbers { node: 0, split: 1, first_child: 0 };
            self.children(split).for_each(|child| below = below.after(numbers[child as usize], 1));
            numbers[split.node as usize] = below;
        }
        // From the root down: each child's numbers follow from the sizes of its earlier siblings.
        rows.resize(numbers[0].first_child as usize + 1, [0; 2]);
        splits.truncate(self.splits.len());
        splits.extend_from_slice(&self.splits[splits.len()..]);
        rows[0] = self.rows[0];
        numbers[0] = Numbers { node: 0, split: 0, first_child: 1 };
        for split in &self.splits {
            let Numbers { node, split: index, first_child } = numbers[split.node as usize];
            let children = self.children(split);
            splits[index as usize] = DraftSplit { node, first_child, ..*split };
            let mut next =
                Numbers { node: first_child, split: index + 1, first_child: first_child + children.len() as u32 };
            for child in children.map(|child| child as usize) {
                rows[next.node as usize] = self.rows[child];
                next = next.after(std::mem::replace(&mut numbers[child], next), 0);
            }
        }
        if !self.bounds.is_empty() {
            let mut bounds = vec![UNBOUNDED; rows.len()];
            let nodes = self.splits.iter().flat_map(|split| self.children(split));
            nodes.for_each(|node| bounds[numbers[node as usize].node as usize] = self.bounds(node));
            self.bounds = bounds;
        }
        let level_splits = std::mem::take(&mut self.level_splits);
        for split in splits.iter_mut().take_while(|_| !level_splits.is_empty()) {
            if let DraftRule::Levels(index) = &mut split.rule {
                self.level_splits.push(level_splits[*index as usize].clone());
                *index = self.level_splits.len() as u32 - 1;
            }
        }
        self.buffers = Buffers {
            numbers,
            rows: std::mem::replace(&mut self.rows, rows),
            splits: std::mem::replace(&mut self.splits, splits),
        };
    }
}

/// What renumbering keeps from one tree to the next.
#[derive(Default)]
pub(super) struct Buffers {
    numbers: Vec<Numbers>,
    rows: Vec<[u32; 2]>,
    splits: Vec<DraftSplit>,
}

/// The new numbers of a node, its split and its first child. Before those are known, `split` and `first_child` hold the
/// size of its subtree: how many splits it has, and how many nodes below its root.
#[derive(Clone, Copy, Default)]
struct Numbers {
    node: u32,
    split: u32,
    first_child: u32,
}

impl Numbers {
    /// The numbers of the next sibling, which follow a subtree of this `size` and `extra` nodes.
    #[inline(always)]
    fn after(self, size: Self, extra: u32) -> Self {
        Self {
            node: self.node + 1,
            split: self.split + size.split,
            first_child: self.first_child + size.first_child + extra,
        }
    }
}
