//! Walks rows down trees of 8-byte nodes, several at a time and with no branch on the data.

#![allow(unsafe_code)]

mod crown;
mod keys;
mod walkers;

use fearless_simd::Simd;

use super::keys::INFINITY_KEY;
use super::memory::{CACHE_LINE, prefetch};
use crown::Crown;
pub(crate) use keys::{Keys, RowShape};
use walkers::Walker;
pub(crate) use walkers::{End, Walkers};

/// The key that sends a missing value right. No key may be greater, so that no row ever moves on from a leaf.
pub(crate) const HIGHEST_KEY: u32 = INFINITY_KEY + 1;
/// The most rows in one call of [`WalkTree::walk_block`].
pub(crate) const BLOCK: usize = 256;
/// The walkers that step together, and so hide each other's latency.
pub(crate) const GROUP: usize = 8;
/// About how many streamed cache lines take as long as one walk's misses, and the bytes that the caches can hold.
const LINES_PER_WALK: usize = 8;
const LARGEST_WARMED: usize = 4 << 20;

#[derive(Clone, Copy)]
#[repr(align(8))]
struct Node {
    /// A key to compare with, or `HIGHEST_KEY` plus a leaf's answer.
    threshold: u32,
    /// The first of two adjacent children, above the slot of the key to read. A leaf is its own child.
    link: u32,
}

impl Node {
    #[inline(always)]
    fn is_leaf(self) -> bool {
        self.threshold >= HIGHEST_KEY
    }
}

/// A node on its way into a [`WalkTree`].
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub feature: u32,
    pub missing_goes_right: bool,
    /// Rows with a greater key go to the second child.
    pub threshold: u32,
    pub first_child: u32,
}

/// Every link stays within `nodes`, and every feature below `features`; the unchecked reads rely on it.
#[derive(Clone)]
pub(crate) struct WalkTree {
    nodes: Vec<Node>,
    crown: Box<Crown>,
    features: usize,
}

impl WalkTree {
    /// Takes each leaf's place and answer, their weights, and each split's place and step, in preorder. Returns `None`
    /// if the tree does not fit 8-byte nodes.
    pub fn new(
        len: usize,
        features: usize,
        leaves: impl Iterator<Item = (usize, u32)>,
        weights: &[f64],
        splits: impl Iterator<Item = (usize, Step)>,
    ) -> Option<Self> {
        let shape = RowShape::new(features, true);
        let bits = shape.slot_bits();
        if len == 0 || features == 0 || (len as u64) << bits > u64::from(u32::MAX) {
            return None;
        }
        let mut nodes = vec![Node { threshold: HIGHEST_KEY, link: 0 }; len];
        for (place, answer) in leaves {
            nodes[place] = Node { threshold: HIGHEST_KEY.checked_add(answer)?, link: (place as u32) << bits };
        }
        for (place, step) in splits {
            let child = step.first_child as usize;
            assert!(place < child && child + 1 < len && (step.feature as usize) < features);
            let slot = step.feature | (u32::from(step.missing_goes_right) * shape.second_key as u32);
            nodes[place] = Node { threshold: step.threshold.min(INFINITY_KEY), link: step.first_child << bits | slot };
        }
        Some(Self { crown: Box::new(Crown::new(&nodes, weights, bits)), nodes, features })
    }

    /// Streams the tree and its table of answers into the cache, if this many rows would touch much of them anyway.
    #[inline(always)]
    pub fn warm(&self, answers: &[f64], rows: usize) {
        let bytes = size_of_val(&self.nodes[..]) + size_of_val(answers);
        if bytes <= LARGEST_WARMED.min(rows * LINES_PER_WALK * CACHE_LINE) {
            prefetch(&self.nodes);
            prefetch(answers);
        }
    }

    /// Finds the answers of these rows, rising, of the block that begins at `first`. Both count from there.
    #[inline(always)]
    pub fn walk_block<S: Simd>(&self, simd: S, keys: &Keys, first: usize, rows: &[u8], walkers: &mut Walkers) {
        let ((block, room), last) = (keys.block(first), rows.iter().copied().max().map_or(0, usize::from));
        assert!(keys.shape.features == self.features && last < room && rows.len() <= BLOCK);
        let nodes = &self.nodes[..];
        if keys.by_column {
            self.crown.rule_out(simd, block, keys.shape.slot_mask(), last + 1, &mut walkers.ruled_out);
            let mut active = 0;
            for &row in rows {
                let at = self.crown.exit(walkers.ruled_out[usize::from(row)]);
                walkers.note(&mut active, Walker { at, index: row.into() }, nodes[at as usize]);
            }
            // SAFETY: by column, a block has room for every row.
            unsafe { walkers.finish::<BLOCK>(active, keys.shape, |row| (nodes, block.as_ptr().wrapping_add(row))) };
        } else {
            walkers.start(rows.iter().map(|&row| row.into()));
            let course = |row: usize| (nodes, block.as_ptr().wrapping_add(row * keys.shape.keys_per_row()));
            // SAFETY: the block has room for the last row.
            unsafe { walkers.finish::<1>(rows.len(), keys.shape, course) };
        }
    }

    /// Finds the answers of at most [`BLOCK`] trees for the first row.
    #[inline(always)]
    pub fn walk_trees(trees: &[Self], keys: &Keys, walkers: &mut Walkers) {
        assert!(
            !keys.by_column && trees.len() <= BLOCK && trees.iter().all(|tree| tree.features == keys.shape.features)
        );
        let row = keys.block(0).0.as_ptr();
        walkers.start(0..trees.len() as u32);
        // SAFETY: the row is whole, and of each tree's features.
        unsafe { walkers.finish::<1>(trees.len(), keys.shape, |tree| (&trees[tree].nodes, row)) };
    }
}
