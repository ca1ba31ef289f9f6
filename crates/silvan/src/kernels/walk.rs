//! Walks rows down trees of 8-byte nodes, several at a time and with no branch on the data.
//!
//! A row is a list of integer keys. Where a gap matters, the row has two keys for the feature: one that sends a gap
//! left, and one that sends it right.

#![allow(unsafe_code)]

use super::keys::INFINITY_KEY;
use super::memory::{CACHE_LINE, prefetch};

/// The key that sends a gap right. No key may be greater, so that no row ever moves on from a leaf.
pub(crate) const HIGHEST_KEY: u32 = INFINITY_KEY + 1;
/// The most rows in one call of [`WalkTree::walk_block`].
pub(crate) const BLOCK: usize = 256;
/// The walkers that step together, and so hide each other's latency.
pub(crate) const GROUP: usize = 8;
/// The steps between looks at who has finished.
const STEPS: usize = 6;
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

/// How the keys of a row are laid out.
#[derive(Clone, Copy)]
pub(crate) struct RowShape {
    features: usize,
    /// The bit of a slot that picks a feature's second key.
    second_key: usize,
    has_gaps: bool,
}

impl RowShape {
    pub fn new(features: usize, has_gaps: bool) -> Self {
        Self { features, second_key: features.next_power_of_two(), has_gaps }
    }

    /// Where the keys that send gaps right begin, if rows have them.
    pub fn second_keys(self) -> Option<usize> {
        self.has_gaps.then_some(self.second_key)
    }

    pub fn stride(self) -> usize {
        self.second_keys().unwrap_or(0) + self.features
    }

    fn slot_mask(self) -> u32 {
        (self.second_key + self.second_keys().unwrap_or(0) - 1) as u32
    }

    fn slot_bits(self) -> u32 {
        self.second_key.ilog2() + 1
    }
}

/// A node on its way into a [`WalkTree`].
#[derive(Clone, Copy)]
pub(crate) struct Step {
    pub feature: u32,
    pub gaps_go_right: bool,
    /// Rows with a greater key go to the second child.
    pub threshold: u32,
    pub first_child: u32,
}

/// Every link stays within `nodes`, and every feature below `features`; the unchecked reads rely on it.
#[derive(Clone)]
pub(crate) struct WalkTree {
    nodes: Vec<Node>,
    features: usize,
}

impl WalkTree {
    /// Takes each leaf's place and answer, and each split's place and step. Returns `None` if the tree does not fit
    /// 8-byte nodes.
    pub fn new(
        len: usize,
        features: usize,
        leaves: impl Iterator<Item = (usize, u32)>,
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
            let slot = step.feature | (u32::from(step.gaps_go_right) * shape.second_key as u32);
            nodes[place] = Node { threshold: step.threshold.min(INFINITY_KEY), link: step.first_child << bits | slot };
        }
        Some(Self { nodes, features })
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

    /// Finds the answer of each of at most [`BLOCK`] rows, which are given by their indices into `keys`.
    #[inline(always)]
    pub fn walk_block(&self, keys: &Keys, rows: &[u32], answers: &mut [u32; BLOCK]) {
        assert!(keys.shape.features == self.features && rows.len() <= BLOCK);
        let Some(&first) = rows.first() else { return };
        let (mask, bits) = (keys.shape.slot_mask(), keys.shape.slot_bits());
        // Spare walkers repeat a row, so that every group is full.
        let mut walkers = [Walker { row: keys.row(first).as_ptr(), at: 0, index: 0 }; BLOCK];
        for (index, (walker, &row)) in walkers.iter_mut().zip(rows).enumerate() {
            (walker.row, walker.index) = (keys.row(row).as_ptr(), index as u32);
        }
        let mut active = rows.len();
        while active > 0 {
            for group in walkers[..active.next_multiple_of(GROUP)].as_chunks_mut::<GROUP>().0 {
                let mut places = group.map(|walker| walker.at as usize);
                for _ in 0..STEPS {
                    for (at, walker) in places.iter_mut().zip(&*group) {
                        // SAFETY: `at` is the root or a child, and `row` is a whole row of the same features.
                        *at = unsafe { self.step(*at, walker.row, mask, bits) };
                    }
                }
                group.iter_mut().zip(places).for_each(|(walker, at)| walker.at = at as u32);
            }
            let mut kept = 0;
            for index in 0..active {
                let walker = walkers[index % BLOCK];
                let threshold = self.nodes[walker.at as usize].threshold;
                answers[walker.index as usize % BLOCK] = threshold.wrapping_sub(HIGHEST_KEY);
                walkers[kept % BLOCK] = walker;
                kept += usize::from(threshold < HIGHEST_KEY);
            }
            active = kept;
        }
    }

    /// Finds the answers of a group of trees for one row.
    #[inline(always)]
    pub fn walk_trees(trees: [&Self; GROUP], keys: &Keys, row: u32) -> [u32; GROUP] {
        assert!(trees.iter().all(|tree| tree.features == keys.shape.features));
        let (mask, bits) = (keys.shape.slot_mask(), keys.shape.slot_bits());
        let (row, mut places) = (keys.row(row).as_ptr(), [0; GROUP]);
        loop {
            for _ in 0..STEPS / 2 {
                for index in 0..GROUP {
                    // SAFETY: each place is its tree's root or a child, and the row is whole.
                    places[index] = unsafe { trees[index].step(places[index], row, mask, bits) };
                }
            }
            let thresholds: [u32; GROUP] = std::array::from_fn(|index| trees[index].nodes[places[index]].threshold);
            if thresholds.iter().fold(u32::MAX, |least, &threshold| least.min(threshold)) >= HIGHEST_KEY {
                return thresholds.map(|threshold| threshold - HIGHEST_KEY);
            }
        }
    }

    /// # Safety
    ///
    /// `at` is a node, and `row` points to a row of [`Keys`] whose shape gave `mask` and `bits`.
    #[inline(always)]
    unsafe fn step(&self, at: usize, row: *const u32, mask: u32, bits: u32) -> usize {
        // SAFETY: `new` checked that a slot names a feature. `mask` keeps its second-key bit only if rows have second
        // keys. A key is at most `HIGHEST_KEY`, so a leaf stays put, and the result is a node again.
        let (node, key) = unsafe {
            let node = self.nodes.get_unchecked(at);
            (node, *row.add((node.link & mask) as usize))
        };
        (node.link >> bits) as usize + usize::from(key > node.threshold)
    }
}

#[derive(Clone, Copy)]
struct Walker {
    row: *const u32,
    at: u32,
    index: u32,
}

/// The keys of some rows. None exceeds [`HIGHEST_KEY`], which the walk relies on.
pub(crate) struct Keys {
    keys: Vec<u32>,
    shape: RowShape,
}

impl Keys {
    /// The key of a gap, as it is set. It goes left.
    pub const GAP: u32 = 0;

    pub fn new(shape: RowShape, rows: usize) -> Self {
        Self { keys: vec![0; rows * shape.stride()], shape }
    }

    #[inline(always)]
    fn row(&self, row: u32) -> &[u32] {
        let stride = self.shape.stride();
        &self.keys[row as usize * stride..][..stride]
    }

    /// Sets the keys of a row, from its first feature on.
    #[inline(always)]
    pub fn set_row(&mut self, row: usize, keys: impl Iterator<Item = u32>) {
        let row = &mut self.keys[row * self.shape.stride()..][..self.shape.stride()];
        let (first, second) = row.split_at_mut(self.shape.second_keys().unwrap_or(self.shape.features));
        first.iter_mut().zip(keys).for_each(|(out, key)| *out = key.min(INFINITY_KEY));
        second.iter_mut().zip(first).for_each(|(out, key)| *out = Self::second(*key));
    }

    #[inline(always)]
    pub fn set(&mut self, row: usize, feature: usize, key: u32) {
        let (at, key) = (row * self.shape.stride() + feature, key.min(INFINITY_KEY));
        self.keys[at] = key;
        if let Some(offset) = self.shape.second_keys() {
            self.keys[at + offset] = Self::second(key);
        }
    }

    /// Sets one feature's keys in these rows.
    #[inline(always)]
    pub fn set_column(&mut self, feature: usize, rows: &[u32], keys: impl Iterator<Item = u32> + Clone) {
        let (stride, all) = (self.shape.stride(), &mut self.keys[feature..]);
        let cells = || rows.iter().zip(keys.clone()).map(|(&row, key)| (row as usize * stride, key.min(INFINITY_KEY)));
        cells().for_each(|(at, key)| all[at] = key);
        if let Some(offset) = self.shape.second_keys() {
            cells().for_each(|(at, key)| all[at + offset] = Self::second(key));
        }
    }

    #[inline(always)]
    fn second(key: u32) -> u32 {
        if key == Self::GAP { HIGHEST_KEY } else { key }
    }
}
