//! Walks rows down trees of 8-byte nodes, several at a time and with no branch on the data.

#![allow(unsafe_code)]

mod crown;
mod keys;

use std::array::from_fn;

use fearless_simd::Simd;

use super::keys::INFINITY_KEY;
use super::memory::{CACHE_LINE, prefetch, scalar};
use crown::Crown;
pub(crate) use keys::{Keys, RowShape};

/// The key that sends a gap right. No key may be greater, so that no row ever moves on from a leaf.
pub(crate) const HIGHEST_KEY: u32 = INFINITY_KEY + 1;
/// The most rows in one call of [`WalkTree::walk_block`].
pub(crate) const BLOCK: usize = 256;
/// The walkers that step together, and so hide each other's latency.
pub(crate) const GROUP: usize = 8;
/// The steps between looks at who has finished.
const STEPS: usize = 4;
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
    pub gaps_go_right: bool,
    /// Rows with a greater key go to the second child.
    pub threshold: u32,
    pub first_child: u32,
}

/// Every link stays within `nodes`, and every feature below `features`; the unchecked reads rely on it.
#[derive(Clone)]
pub(crate) struct WalkTree {
    nodes: Vec<Node>,
    crown: Crown,
    features: usize,
}

impl WalkTree {
    /// Takes each leaf's place, answer and weight, and each split's place and step. Returns `None` if the tree does not fit
    /// 8-byte nodes.
    pub fn new(
        len: usize,
        features: usize,
        leaves: impl Iterator<Item = (usize, u32, f32)>,
        splits: impl Iterator<Item = (usize, Step)>,
    ) -> Option<Self> {
        let shape = RowShape::new(features, true);
        let bits = shape.slot_bits();
        if len == 0 || features == 0 || (len as u64) << bits > u64::from(u32::MAX) {
            return None;
        }
        let mut nodes = vec![Node { threshold: HIGHEST_KEY, link: 0 }; len];
        let mut weights = vec![0.0; len];
        for (place, answer, weight) in leaves {
            weights[place] = weight;
            nodes[place] = Node { threshold: HIGHEST_KEY.checked_add(answer)?, link: (place as u32) << bits };
        }
        for (place, step) in splits {
            let child = step.first_child as usize;
            assert!(place < child && child + 1 < len && (step.feature as usize) < features);
            let slot = step.feature | (u32::from(step.gaps_go_right) * shape.second_key as u32);
            nodes[place] = Node { threshold: step.threshold.min(INFINITY_KEY), link: step.first_child << bits | slot };
        }
        Some(Self { crown: Crown::new(&nodes, weights, bits), nodes, features })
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
        if keys.by_column {
            self.crown.rule_out(simd, block, keys.shape.slot_mask(), last + 1, &mut walkers.ruled_out);
            let mut active = 0;
            for &row in rows {
                let at = self.crown.exit(walkers.ruled_out[usize::from(row)]);
                walkers.note(&mut active, Walker { at, row: row.into() }, self.nodes[at as usize]);
            }
            // SAFETY: by column, a block has room for every row.
            unsafe { self.finish::<BLOCK>(block, 1, keys.shape, active, walkers) };
        } else {
            walkers.active.iter_mut().zip(rows).for_each(|(walker, &row)| *walker = Walker { at: 0, row: row.into() });
            // SAFETY: the block has room for the last row.
            unsafe { self.finish::<1>(block, keys.shape.slots(), keys.shape, rows.len(), walkers) };
        }
    }

    /// # Safety
    ///
    /// The first `active` walkers are at nodes. `block` holds every slot of their rows and of the first, at these steps.
    #[inline(always)]
    unsafe fn finish<const SLOT_STEP: usize>(&self, block: &[u32], row_step: usize, shape: RowShape, mut active: usize, walkers: &mut Walkers) {
        let (nodes, mask, bits) = (&self.nodes[..], shape.slot_mask(), shape.slot_bits());
        while active > 0 {
            // Spare walkers fill the last group. They rest at the last node, which is a leaf.
            walkers.active[active..active + GROUP].fill(Walker { at: nodes.len() as u32 - 1, row: BLOCK as u32 });
            for group in 0..std::mem::take(&mut active).div_ceil(GROUP) {
                let first = group * GROUP % BLOCK;
                let group = &walkers.active[first..][..GROUP];
                let rows: [_; GROUP] = from_fn(|index| block.as_ptr().wrapping_add(group[index].row as usize % BLOCK * row_step));
                let mut places: [_; GROUP] = from_fn(|index| group[index].at as usize);
                for _ in 0..STEPS {
                    for (at, row) in places.iter_mut().zip(rows) {
                        // SAFETY: the caller's promise, and each step ends at a node again.
                        *at = unsafe { step::<SLOT_STEP>(nodes, *at, row, mask, bits) };
                    }
                }
                for (index, at) in (first..).zip(places) {
 let walker = walkers.active[index];
                    // SAFETY: as above.
                    walkers.note(&mut active, Walker { at: at as u32, ..walker }, *unsafe { nodes.get_unchecked(at) });
                }
            }
        }
    }

    /// Finds the answers of a group of trees for one row.
    #[inline(always)]
    pub fn walk_trees(trees: [&Self; GROUP], keys: &Keys, row: usize) -> [u32; GROUP] {
        assert!(!keys.by_column && trees.iter().all(|tree| tree.features == keys.shape.features));
        let (mask, bits) = (keys.shape.slot_mask(), keys.shape.slot_bits());
        let (row, mut places) = (keys.block(row).0.as_ptr(), [0; GROUP]);
        loop {
            for _ in 0..STEPS {
                for index in 0..GROUP {
                    // SAFETY: each place is its tree's root or a child, and the row is whole.
                    places[index] = unsafe { step::<1>(&trees[index].nodes, places[index], row, mask, bits) };
                }
            }
            let thresholds: [u32; GROUP] = from_fn(|index| trees[index].nodes[places[index]].threshold);
            if thresholds.iter().fold(u32::MAX, |least, &threshold| least.min(threshold)) >= HIGHEST_KEY {
                return thresholds.map(|threshold| threshold - HIGHEST_KEY);
            }
        }
    }
}

/// # Safety
///
/// `at` is one of a [`WalkTree`]'s nodes. `row` points to the first key of a row whose shape gave `mask` and `bits`, and
/// whose slots lie `SLOT_STEP` apart.
#[inline(always)]
unsafe fn step<const SLOT_STEP: usize>(nodes: &[Node], at: usize, row: *const u32, mask: u32, bits: u32) -> usize {
    // SAFETY: `new` checked that a slot names a feature. `mask` keeps its second-key bit only if rows have second
    // keys. A key is at most `HIGHEST_KEY`, so a leaf stays put, and the result is a node again.
    let (node, key) = unsafe {
        let node = nodes.get_unchecked(at);
        (node, *row.add((node.link & mask) as usize * SLOT_STEP))
    };
    scalar((node.link >> bits) as usize + usize::from(key > node.threshold))
}

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
struct Walker {
    at: u32,
    row: u32,
}

/// The state of a block's walk, and its answers.
#[repr(C, align(64))]
pub(crate) struct Walkers {
    ruled_out: [u32; BLOCK],
    /// Twice as long as a block, which leaves room for the spare walkers.
    answers: [u32; 2 * BLOCK],
    active: [Walker; 2 * BLOCK],
}

impl Default for Walkers {
    fn default() -> Self {
        Self { ruled_out: [0; _], answers: [0; _], active: [Walker::default(); _] }
    }
}

impl Walkers {
    /// Takes the answer of a walker's node, and keeps the walker unless that is a leaf.
    #[inline(always)]
    fn note(&mut self, kept: &mut usize, walker: Walker, node: Node) {
        self.answers[walker.row as usize % (2 * BLOCK)] = node.threshold;
        self.active[*kept % (2 * BLOCK)] = walker;
        *kept += usize::from(!node.is_leaf());
    }

    /// Of a row of the last block.
    #[inline(always)]
    pub fn answer(&self, row: u8) -> u32 {
        self.answers[usize::from(row)].wrapping_sub(HIGHEST_KEY)
    }
}
