//! Walks rows down trees of 8-byte nodes, several at a time and with no branch on the data.
//!
//! A *block* is up to 256 rows that enter a tree together. A *walker* is one row on its way down one tree. Each step
//! compares one of the row's [keys] with a node's threshold. A leaf is its own child, and has a threshold that no key
//! exceeds, so a walker that has arrived can go on stepping without harm. The [crown] spares the first steps.
//! Many walkers move in [sweeps], and a few in [groups](walkers).

#![allow(unsafe_code)]

mod crown;
mod keys;
mod shortcuts;
mod sweeps;
#[cfg(test)]
mod tests;
mod walkers;

use fearless_simd::Simd;

use super::keys::INFINITY_KEY;
use super::memory::{CACHE_LINE, on_huge_pages, prefetch};
use crown::Crown;
pub(crate) use keys::{Keys, RowShape};
pub(crate) use shortcuts::Shortcuts;
pub(crate) use sweeps::{SweepBuffer, Sweeps};
pub(crate) use walkers::Walkers;

/// The key that sends a missing value right. No key may be greater, so that no row ever moves on from a leaf.
pub(crate) const HIGHEST_KEY: u32 = INFINITY_KEY + 1;
/// The rows whose keys lie together by column, and the most trees in one call of [`WalkTree::walk_trees`].
pub(crate) const BLOCK: usize = 256;
/// The walkers that step together, and so hide each other's latency.
pub(crate) const GROUP: usize = 8;
/// Fewer rows are quicker in groups than in sweeps.
const FEWEST_SWEPT: usize = 48;
/// Prefetching this many cache lines in a row takes about as long as the cache misses of one walk.
const LINES_PER_WALK: usize = 8;
/// A tree of more bytes would not stay in the cache.
const LARGEST_WARMED: usize = 4 << 20;

#[derive(Clone, Copy, Default)]
#[repr(C, align(8))]
pub(crate) struct Node {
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

    /// What a leaf stands for, given the shape of the rows that were walked.
    #[inline(always)]
    pub fn end(self, shape: RowShape) -> End {
        // A leaf is its own child, so its link holds its number.
        End { code: self.threshold.wrapping_sub(HIGHEST_KEY), node: self.link >> shape.index_bits() }
    }
}

/// Where a walk ended.
#[derive(Clone, Copy)]
pub(crate) struct End {
    /// What stands for the node's answer; leaves may share it.
    pub code: u32,
    pub node: u32,
}

/// What [`WalkTree::walk_rows`] works in.
#[derive(Default)]
pub(crate) struct WalkBuffer {
    /// For each row, the leaf that it last ended in.
    pub leaves: Vec<Node>,
    sweeps: SweepBuffer,
    walkers: Walkers,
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
        let mut nodes = on_huge_pages(Vec::with_capacity(len));
        nodes.extend((0..len).map(|place| Node::leaf(place, index_bits)));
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

    /// Walks some rising rows, and notes their leaves in the buffer.
    #[inline(always)]
    pub fn walk_rows<S: Simd>(&self, simd: S, keys: &Keys, rows: &[u32], buffer: &mut WalkBuffer) {
        assert!(keys.shape().features() == self.features);
        let WalkBuffer { leaves, sweeps, walkers } = buffer;
        leaves.resize(keys.rows(), Node::default());
        if keys.is_by_column() || (rows.len() >= FEWEST_SWEPT && Sweeps::can_read(keys)) {
            // SAFETY: the keys have this tree's features.
            return self.sweep(simd, keys, rows, unsafe { Sweeps::new(&self.nodes, keys, sweeps) }, leaves);
        }
        for rows in rows.chunks(BLOCK) {
            let keys_of = |index: usize| keys.of(rows[index] as usize..rows[index] as usize + 1).as_ptr();
            // SAFETY: the rows are at most a block, have this tree's features, and lie by row.
            unsafe { walkers.walk(rows.len(), &[], keys.shape(), |index| (&self.nodes, keys_of(index))) };
            rows.iter().enumerate().for_each(|(index, &row)| leaves[row as usize] = walkers.leaf(index));
        }
    }

    #[inline(always)]
    fn sweep<S: Simd>(&self, simd: S, keys: &Keys, mut rows: &[u32], mut sweeps: Sweeps, leaves: &mut [Node]) {
        let mut ruled_out = [0; BLOCK];
        while !(rows.is_empty() && sweeps.is_done()) {
            if let Some(&row) = rows.first().filter(|_| sweeps.has_room()) {
                let first = row as usize / BLOCK * BLOCK;
                let count = rows[..rows.len().min(BLOCK)].partition_point(|&row| (row as usize) < first + BLOCK);
                let block = rows.split_off(..count).unwrap_or_default();
                if keys.is_by_column() {
                    let covered = block[count - 1] as usize + 1 - first;
                    let index_mask = keys.shape().index_mask();
                    self.crown.rule_out(simd, keys.of(first..first + BLOCK), index_mask, covered, &mut ruled_out);
                    sweeps.start(block.iter().map(|&row| (row, self.crown.exit(ruled_out[row as usize % BLOCK]))));
                } else {
                    sweeps.start(block.iter().map(|&row| (row, 0)));
                }
                continue;
            }
            sweeps.advance(simd).for_each(|(row, leaf)| leaves[row as usize] = leaf);
        }
    }

    /// Walks the first row down at most [`BLOCK`] trees, from the nodes in `starts` if there are any.
    /// [`Walkers::leaf`] then tells where it ended in each.
    #[inline(always)]
    pub fn walk_trees(trees: &[Self], starts: &[u32], keys: &Keys, walkers: &mut Walkers) {
        assert!(
            !keys.is_by_column()
                && (1..=BLOCK).contains(&trees.len())
                && trees.iter().all(|tree| tree.features == keys.shape().features())
        );
        let row = keys.of(0..1).as_ptr();
        // SAFETY: the trees are at most a block, and the row has each one's features.
        unsafe { walkers.walk(trees.len(), starts, keys.shape(), |tree| (&trees[tree].nodes, row)) };
    }
}
