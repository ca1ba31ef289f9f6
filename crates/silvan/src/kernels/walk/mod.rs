//! Walks rows down trees of 8-byte nodes, several at a time and with no branch on the data.
//!
//! A *block* is up to 256 rows that pass a tree together. A *walker* is one row on its way down one tree. Each step
//! compares one of the row's [keys] with a node's threshold. A leaf is its own child, and has a threshold that no key
//! exceeds, so a walker that has arrived can go on stepping without harm. The [crown] spares the first steps.

#![allow(unsafe_code)]

mod crown;
mod keys;
#[cfg(test)]
mod tests;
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
/// Prefetching this many cache lines in a row takes about as long as the cache misses of one walk.
const LINES_PER_WALK: usize = 8;
/// A tree of more bytes would not stay in the cache.
const LARGEST_WARMED: usize = 4 << 20;

#[derive(Clone, Copy)]
#[repr(align(8))]
struct Node {
    /// A key to compare with, or `HIGHEST_KEY` plus a leaf's answer.
    threshold: u32,
    /// The place of the first of two adjacent children, shifted above the index of the key to read.
    link: u32,
}

impl Node {
    /// A leaf with the answer zero. It links to its own place.
    fn leaf(place: usize, index_bits: u32) -> Self {
        Self { threshold: HIGHEST_KEY, link: (place as u32) << index_bits }
    }

    #[inline(always)]
    fn is_leaf(self) -> bool {
        self.threshold >= HIGHEST_KEY
    }
}

/// A split, as [`WalkTree::new`] takes it.
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub feature: u32,
    pub missing_goes_right: bool,
    /// Rows with a greater key go to the second child.
    pub threshold: u32,
    pub first_child: u32,
}

/// Invariant, which [`Self::new`] sets up and the unchecked reads rely on: `nodes` is not empty, and each is either
///
/// - a split, whose two children lie later in `nodes`, and whose key index is that of one of the `features`; or
/// - a leaf, whose threshold is at least [`HIGHEST_KEY`], which links to itself, and whose key index is zero.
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
        let index_bits = shape.index_bits();
        let most_nodes = u32::MAX.checked_shr(index_bits)? as usize;
        if len == 0 || features == 0 || len > most_nodes {
            return None;
        }
        let mut nodes = Vec::from_iter((0..len).map(|place| Node::leaf(place, index_bits)));
        for (place, answer) in leaves {
            nodes[place].threshold = HIGHEST_KEY.checked_add(answer)?;
        }
        for (place, step) in splits {
            let child = step.first_child as usize;
            assert!(place < child && child < len - 1 && (step.feature as usize) < features, "a split is out of range");
            let link = step.first_child << index_bits | shape.key_index(step.feature, step.missing_goes_right);
            nodes[place] = Node { threshold: step.threshold.min(INFINITY_KEY), link };
        }
        Some(Self { crown: Box::new(Crown::new(&nodes, weights, index_bits)), nodes, features })
    }

    /// Streams the tree and its answers into the cache, if this many rows would touch much of them anyway.
    #[inline(always)]
    pub fn warm(&self, answers: &[f64], rows: usize) {
        let bytes = size_of_val(&self.nodes[..]) + size_of_val(answers);
        if bytes <= LARGEST_WARMED.min(rows * LINES_PER_WALK * CACHE_LINE) {
            prefetch(&self.nodes);
            prefetch(answers);
        }
    }

    /// Walks some rows of the block that begins at row `first`. `rows` count from there, and [`Walkers::end`] then
    /// tells where each of them ended.
    #[inline(always)]
    pub fn walk_block<S: Simd>(&self, simd: S, keys: &Keys, first: usize, rows: &[u8], walkers: &mut Walkers) {
        let (block, room) = keys.block(first);
        let last = rows.iter().copied().max().map_or(0, usize::from);
        assert!(keys.shape().features() == self.features && last < room && rows.len() <= BLOCK);
        let nodes = &self.nodes[..];
        if keys.is_by_column() {
            self.crown.rule_out(simd, block, keys.shape().index_mask(), last + 1, &mut walkers.ruled_out);
            let mut active = 0;
            for &row in rows {
                let at = self.crown.exit(walkers.ruled_out[usize::from(row)]);
                walkers.note(&mut active, Walker { at, index: row.into() }, nodes[at as usize]);
            }
            // SAFETY: the rows have this tree's features, and are at most a block. By column, the block holds `BLOCK`
            // rows, whose keys lie `BLOCK` apart. Each walker's place was just used as an index of `nodes`.
            unsafe { walkers.finish::<BLOCK>(active, keys.shape(), |row| (nodes, block.as_ptr().wrapping_add(row))) };
        } else {
            walkers.start(rows.iter().map(|&row| row.into()));
            let tree_and_row = |row: usize| (nodes, block.as_ptr().wrapping_add(row * keys.shape().keys_per_row()));
            // SAFETY: the rows have this tree's features, and are at most a block. The block holds every row up to
            // `last`, and each walker is at the root.
            unsafe { walkers.finish::<1>(rows.len(), keys.shape(), tree_and_row) };
        }
    }

    /// Walks the first row down at most [`BLOCK`] trees. [`Walkers::end`] then tells where it ended in each.
    #[inline(always)]
    pub fn walk_trees(trees: &[Self], keys: &Keys, walkers: &mut Walkers) {
        assert!(
            !keys.is_by_column()
                && trees.len() <= BLOCK
                && trees.iter().all(|tree| tree.features == keys.shape().features())
        );
        let row = keys.block(0).0.as_ptr();
        walkers.start(0..trees.len() as u32);
        // SAFETY: the trees are at most a block, the block holds the first row, and that has each tree's features. Each
        // walker is at its root.
        unsafe { walkers.finish::<1>(trees.len(), keys.shape(), |tree| (&trees[tree].nodes, row)) };
    }
}
