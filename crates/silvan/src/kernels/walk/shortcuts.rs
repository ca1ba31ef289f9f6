//! A tree in which some splits are skipped, and whose walks may start at any node.

use super::{Keys, Node, RowShape, SweepBuffer, Sweeps, WalkTree};

/// Invariant: each node is a copy of the one at its place in a [`WalkTree`] of these `features`, or of one below that.
/// So a step stays within the nodes.
pub(crate) struct Shortcuts {
    nodes: Vec<Node>,
    features: usize,
}

impl Shortcuts {
    /// `skipped` has the place of each split that sends all rows one way, children first, and whether that is right.
    pub fn new(tree: &WalkTree, skipped: impl Iterator<Item = (usize, bool)>) -> Self {
        let index_bits = RowShape::new(tree.features, true).index_bits();
        let mut nodes = tree.nodes.clone();
        for (place, goes_right) in skipped {
            assert!(!tree.nodes[place].is_leaf());
            nodes[place] = nodes[(tree.nodes[place].link >> index_bits) as usize + usize::from(goes_right)];
        }
        Self { nodes, features: tree.features }
    }

    #[inline(always)]
    pub fn sweeps<'a>(&'a self, keys: &'a Keys, buffer: &'a mut SweepBuffer) -> Sweeps<'a> {
        assert!(keys.shape().features() == self.features);
        // SAFETY: the keys have this tree's features.
        unsafe { Sweeps::new(&self.nodes, keys, buffer) }
    }
}
