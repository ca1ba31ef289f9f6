//! Small trees, and how a block of rows passes one.
//!
//! All rows start in leaf 0. Split `i` moves the rows of its leaf that go right to the new leaf `i + 1`, and the others
//! keep their number. So a tree is a list of splits in which parents come first.

use fearless_simd::prelude::*;

use super::row::Node;
use super::{BlockKeys, MOST_LEAVES, WIDEST};

const VALUE_BYTES: usize = size_of::<f64>();

/// A split, as [`ByteTrees::push`] takes it.
#[derive(Clone, Copy)]
pub(crate) struct ByteSplit {
    pub node: usize,
    pub first_child: usize,
    /// Where a single row has its key.
    pub column: u32,
    /// Where a block has its keys.
    pub slot: u32,
    /// Rows with a greater key go right.
    pub threshold: u8,
    pub missing_left: bool,
}

#[derive(Clone, Copy)]
struct Step {
    slot: u32,
    threshold: u8,
    /// The leaf that is split.
    leaf: u8,
    missing_left: bool,
}

/// Trees, end to end. Each has one leaf more than it has splits, so its first split tells where all its parts begin.
pub(crate) struct ByteTrees {
    /// The first step of each tree, and the end of the last.
    starts: Vec<usize>,
    steps: Vec<Step>,
    pub(super) nodes: Vec<Node>,
    /// By leaf number. Padding follows, so that whole vectors can be read from any tree's first leaf.
    values: Vec<f64>,
    /// For each tree, the first byte of all its values, then the second and so on. The same padding follows.
    planes: Vec<u8>,
}

impl ByteTrees {
    /// With room for so many trees and splits.
    pub fn new(trees: usize, splits: usize) -> Self {
        let values = trees + splits + 2 * WIDEST / VALUE_BYTES;
        Self {
            starts: vec![0],
            steps: Vec::with_capacity(splits),
            nodes: Vec::with_capacity(trees + 2 * splits),
            values: vec![0.0; values],
            planes: vec![0; values * VALUE_BYTES],
        }
    }

    /// Appends a tree, given its splits with parents first, and the value of each node that is a leaf.
    pub fn push(&mut self, splits: &[ByteSplit], value_of: impl Fn(usize) -> f64) {
        let leaves = splits.len() + 1;
        assert!(leaves <= MOST_LEAVES);
        let first_value = self.first_value(self.len());
        let first_node = self.nodes.len();
        self.nodes.resize(first_node + 2 * leaves - 1, Node::leaf(0));
        let nodes = &mut self.nodes[first_node..];
        let mut node_of_leaf = [0u16; MOST_LEAVES];
        for (split, new_leaf) in splits.iter().zip(1..=u8::MAX) {
            let ByteSplit { node, first_child, slot, threshold, missing_left, .. } = *split;
            let leaf = nodes[node].leaf;
            self.steps.push(Step { slot, threshold, leaf, missing_left });
            nodes[node] = Node::split(split);
            for (child, leaf) in [(first_child, leaf), (first_child + 1, new_leaf)] {
                nodes[child] = Node::leaf(leaf);
                node_of_leaf[usize::from(leaf)] = child as u16;
            }
        }
        let planes = &mut self.planes[first_value * VALUE_BYTES..];
        for (leaf, value) in self.values[first_value..][..leaves].iter_mut().enumerate() {
            *value = value_of(node_of_leaf[leaf].into());
            (0..).zip(value.to_ne_bytes()).for_each(|(plane, byte)| planes[plane * leaves + leaf] = byte);
        }
        self.starts.push(self.steps.len());
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.starts.len() - 1
    }

    /// Those of all trees.
    pub fn splits(&self) -> usize {
        self.steps.len()
    }

    #[inline(always)]
    fn first_value(&self, tree: usize) -> usize {
        self.starts[tree] + tree
    }

    #[inline(always)]
    pub(super) fn root(&self, tree: usize) -> usize {
        2 * self.starts[tree] + tree
    }

    #[inline(always)]
    pub(super) fn value(&self, tree: usize, leaf: u8) -> f64 {
        self.values[self.first_value(tree) + usize::from(leaf)]
    }

    /// Adds a tree's values to the totals of a block's first `rows`. `totals` has the same room as each slot of `keys`,
    /// and those beyond the rows may change too.
    #[inline(always)]
    pub fn add_to_block<S: Simd>(&self, simd: S, tree: usize, keys: &BlockKeys, rows: usize, totals: &mut [f64]) {
        let mut first = 0;
        while first < rows {
            // Each split waits for the one before, so a spare vector takes less time than a further pass.
            first += match (rows - first).div_ceil(S::u8s::LEN) {
                1 => self.add_to_vectors::<S, 1>(simd, tree, keys, first, totals),
                2 => self.add_to_vectors::<S, 2>(simd, tree, keys, first, totals),
                3 | 4 => self.add_to_vectors::<S, 4>(simd, tree, keys, first, totals),
                _ => self.add_to_vectors::<S, 8>(simd, tree, keys, first, totals),
            };
        }
    }

    /// Serves so many vectors of rows from `first` on, and returns the number of those rows.
    #[inline(always)]
    fn add_to_vectors<S: Simd, const VECTORS: usize>(
        &self,
        simd: S,
        tree: usize,
        keys: &BlockKeys,
        first: usize,
        totals: &mut [f64],
    ) -> usize {
        let lanes = S::u8s::LEN;
        let steps = &self.steps[self.starts[tree]..self.starts[tree + 1]];
        let count = steps.len() + 1;
        let leaves = if lanes == WIDEST && count <= lanes {
            find_leaves::<S, VECTORS, true>(simd, steps, keys, first)
        } else {
            find_leaves::<S, VECTORS, false>(simd, steps, keys, first)
        };
        let first_value = self.first_value(tree);
        let totals = &mut totals[first..first + VECTORS * lanes];
        if lanes == WIDEST && count <= 2 * S::f64s::LEN {
            add_from_two_vectors(simd, &self.values[first_value..], &leaves, totals);
        } else if count <= lanes {
            add_from_planes(simd, &self.planes[first_value * VALUE_BYTES..], count, &leaves, totals);
        } else {
            add_singly::<S>(&self.values[first_value..], &leaves, totals);
        }
        VECTORS * lanes
    }
}

/// The leaves of so many vectors of rows from `first` on. Where one vector has a lane for each leaf, a shuffle can move
/// the rows, which on the widest vectors is faster than comparing their leaves.
#[inline(always)]
fn find_leaves<S: Simd, const VECTORS: usize, const SHUFFLES: bool>(
    simd: S,
    steps: &[Step],
    keys: &BlockKeys,
    first: usize,
) -> [S::u8s; VECTORS] {
    let lanes = S::u8s::LEN;
    let all_leaves = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |lane| lane as u8,
    );
    let mut new_leaf = S::u8s::splat(simd, 0);
    let mut leaves = [new_leaf; VECTORS];
    for step in steps {
        new_leaf += 1;
        // For each leaf, where its rows are after going right.
        let moves = all_leaves.simd_eq(step.leaf).select(new_leaf, all_leaves);
        let keys = keys.get(step.slot as usize, step.missing_left, first, VECTORS * lanes);
        for (leaves, keys) in leaves.iter_mut().zip(keys.chunks_exact(lanes)) {
            let goes_right = S::u8s::from_slice(simd, keys).simd_gt(step.threshold);
            *leaves = if SHUFFLES {
                goes_right.select(moves.swizzle_dyn(*leaves), *leaves)
            } else {
                (goes_right & leaves.simd_eq(step.leaf)).select(new_leaf, *leaves)
            };
        }
    }
    leaves
}

/// Picks whole values, where two vectors hold them all.
#[inline(always)]
fn add_from_two_vectors<S: Simd>(simd: S, values: &[f64], leaves: &[S::u8s], totals: &mut [f64]) {
    let (low, high) = values[..2 * S::f64s::LEN].split_at(S::f64s::LEN);
    let low = S::f64s::from_slice(simd, low);
    let high = S::f64s::from_slice(simd, high);
    // For each byte of a vector of values: whose value it is, and which of its bytes.
    let rows = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |lane| (lane / VALUE_BYTES) as u8,
    );
    let bytes = S::u8s::from_fn(
        simd,
        #[inline(always)]
        |lane| (lane % VALUE_BYTES) as u8,
    );
    for (&leaves, totals) in leaves.iter().zip(totals.chunks_exact_mut(S::u8s::LEN)) {
        let first_bytes = leaves << VALUE_BYTES.ilog2();
        for (index, totals) in totals.chunks_exact_mut(S::f64s::LEN).enumerate() {
            let indices = first_bytes.swizzle_dyn(rows + (index * S::f64s::LEN) as u8) + bytes;
            (S::f64s::from_slice(simd, totals) + low.concat_swizzle_dyn(high, indices)).store_slice(totals);
        }
    }
}

/// Picks each byte of the values from a vector of its own, and then interleaves them.
#[inline(always)]
fn add_from_planes<S: Simd>(simd: S, planes: &[u8], count: usize, leaves: &[S::u8s], totals: &mut [f64]) {
    let mut tables = [S::u8s::splat(simd, 0); VALUE_BYTES];
    for (plane, table) in tables.iter_mut().enumerate() {
        *table = S::u8s::from_slice(simd, &planes[plane * count..][..S::u8s::LEN]);
    }
    for (&leaves, totals) in leaves.iter().zip(totals.chunks_exact_mut(S::u8s::LEN)) {
        let mut bytes = tables;
        for bytes in &mut bytes {
            *bytes = bytes.swizzle_dyn(leaves);
        }
        for _ in 0..VALUE_BYTES.ilog2() {
            let before = bytes;
            for pair in 0..VALUE_BYTES / 2 {
                (bytes[2 * pair], bytes[2 * pair + 1]) = before[pair].interleave(before[pair + VALUE_BYTES / 2]);
            }
        }
        for (values, totals) in bytes.into_iter().zip(totals.chunks_exact_mut(S::f64s::LEN)) {
            (S::f64s::from_slice(simd, totals) + values.bitcast::<S::f64s>()).store_slice(totals);
        }
    }
}

#[inline(always)]
fn add_singly<S: Simd>(values: &[f64], leaves: &[S::u8s], totals: &mut [f64]) {
    for (leaves, totals) in leaves.iter().zip(totals.chunks_exact_mut(S::u8s::LEN)) {
        totals.iter_mut().zip(leaves.as_slice()).for_each(|(total, &leaf)| *total += values[usize::from(leaf)]);
    }
}
