//! Walks one row down several small trees at a time, with no branch on the data.

use std::array::from_fn;

use super::{ByteSplit, ByteTrees};
use crate::kernels::memory::scalar;

/// The trees that are walked together, and so hide each other's latency.
const GROUP: usize = 8;
/// The steps between two checks whether all walks have ended.
const STEPS: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Node {
    /// The index of the key to read.
    key: u32,
    /// How far the first child lies behind this node. A leaf is its own child.
    to_child: u16,
    /// No key exceeds a leaf's.
    threshold: u8,
    pub leaf: u8,
}

impl Node {
    pub fn leaf(leaf: u8) -> Self {
        Self { key: 0, to_child: 0, threshold: u8::MAX, leaf }
    }

    pub fn split(split: &ByteSplit) -> Self {
        let key = 2 * split.column + u32::from(split.missing_left);
        Self { key, to_child: (split.first_child - split.node) as u16, threshold: split.threshold, leaf: 0 }
    }
}

impl ByteTrees {
    /// Calls `take` with each tree in turn and its value, given a row's [keys](super::row_keys) for at least one column.
    #[inline(always)]
    pub fn walk_row(&self, keys: &[[u8; 2]], mut take: impl FnMut(usize, f64)) {
        let keys = keys.as_flattened();
        let nodes = &self.nodes[..];
        for first in (0..self.len()).step_by(GROUP) {
            // The last tree fills up the last group.
            let mut places: [usize; GROUP] = from_fn(|index| self.root((first + index).min(self.len() - 1)));
            loop {
                for _ in 0..STEPS {
                    for place in &mut places {
                        let node = &nodes[*place];
                        let goes_right = keys[node.key as usize] > node.threshold;
                        *place = scalar(*place + usize::from(node.to_child) + usize::from(goes_right));
                    }
                }
                if places.iter().fold(0, |any, &place| any | nodes[place].to_child) == 0 {
                    break;
                }
            }
            (first..self.len()).zip(places).for_each(|(tree, place)| take(tree, self.value(tree, nodes[place].leaf)));
        }
    }
}
