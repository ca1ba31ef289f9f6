//! Steps hundreds of walkers down one tree. A *sweep* moves each of them one node on.
//!
//! Each part of a step has a loop of its own. The two that load nodes and keys are so short that the CPU has dozens of
//! their cache misses under way at once, and the others use vectors.

use fearless_simd::prelude::*;

use super::{BLOCK, HIGHEST_KEY, Keys, Node};
use crate::kernels::memory::scalar;
use crate::kernels::vector::{MOST_LANES, PADDING, compress, lanes, load, splat, steps, store, within};

/// New walkers join once no more than these remain, so that a few deep ones do not get sweeps to themselves.
const FEW: usize = BLOCK / 2;
const MOST: usize = FEW + BLOCK;
const ROOM: usize = MOST + PADDING;

/// The arrays of [`Sweeps`], each with an entry for each walker. One buffer serves tree after tree.
#[repr(C, align(64))]
pub(crate) struct SweepBuffer {
    rows: [i32; ROOM],
    places: [i32; ROOM],
    /// The threshold and the link of its node.
    nodes: [[i32; 2]; ROOM],
    /// Where the key that its node tests lies, and that key.
    offsets: [i32; ROOM],
    keys: [i32; ROOM],
    /// For the walkers that have just arrived, their rows and the places of their leaves.
    arrivals: [[i32; ROOM]; 2],
}

impl Default for SweepBuffer {
    fn default() -> Self {
        Self { rows: [0; _], places: [0; _], nodes: [[0; 2]; _], offsets: [0; _], keys: [0; _], arrivals: [[0; _]; 2] }
    }
}

/// Invariant: `nodes` suit `keys` as [`Self::new`] says, and each of the first `active` walkers has the place of one of
/// the nodes and a row of the keys.
pub(crate) struct Sweeps<'a> {
    nodes: &'a [Node],
    keys: &'a Keys,
    buffer: &'a mut SweepBuffer,
    active: usize,
}

impl<'a> Sweeps<'a> {
    /// Whether the offset of every key fits a lane.
    pub fn can_read(keys: &Keys) -> bool {
        keys.all().len() <= i32::MAX as usize
    }

    /// # Safety
    ///
    /// `nodes` are those of a `WalkTree` or of `Shortcuts` with the keys' features.
    #[inline(always)]
    pub(super) unsafe fn new(nodes: &'a [Node], keys: &'a Keys, buffer: &'a mut SweepBuffer) -> Self {
        assert!(keys.rows() > 0 && Self::can_read(keys));
        Self { nodes, keys, buffer, active: 0 }
    }

    /// Whether a block of walkers would fit.
    #[inline(always)]
    pub fn has_room(&self) -> bool {
        self.active <= FEW
    }

    #[inline(always)]
    pub fn is_done(&self) -> bool {
        self.active == 0
    }

    /// Adds walkers, each a row and the place of a node.
    #[inline(always)]
    pub fn start(&mut self, walkers: impl ExactSizeIterator<Item = (u32, u32)>) {
        let room = self.active..self.active + walkers.len();
        let entries = self.buffer.rows[..MOST][room.clone()].iter_mut().zip(&mut self.buffer.places[room]);
        for ((own_row, own_place), (row, place)) in entries.zip(walkers) {
            assert!((row as usize) < self.keys.rows() && (place as usize) < self.nodes.len());
            (*own_row, *own_place) = (row as i32, place as i32);
            self.active += 1;
        }
    }

    /// Takes two sweeps, and drops the walkers that are at a leaf. Yields the row and the leaf of each of those, in an
    /// order that does not depend on the number of lanes.
    #[inline(always)]
    pub fn advance<S: Simd>(&mut self, simd: S) -> impl Iterator<Item = (u32, Node)> {
        let active = std::mem::take(&mut self.active);
        // Spare lanes walk the first row from the root.
        self.buffer.rows[active..][..MOST_LANES].fill(0);
        self.buffer.places[active..][..MOST_LANES].fill(0);
        self.load_nodes_and_keys(simd, active);
        for at in steps::<S>(active) {
            store::<S>(self.children(simd, at).0, &mut self.buffer.places, at);
        }
        self.load_nodes_and_keys(simd, active);
        let (mut kept, mut arrived) = (0, 0);
        for at in steps::<S>(active) {
            let (children, is_leaf) = self.children(simd, at);
            let SweepBuffer { rows, places, arrivals: [arrived_rows, leaves], .. } = &mut *self.buffer;
            let own_rows = load(simd, rows, at);
            let (goes_on, arrives) = (within(simd, at, active) & !is_leaf, within(simd, at, active) & is_leaf);
            store::<S>(compress::<S>(own_rows, goes_on), rows, kept);
            store::<S>(compress::<S>(children, goes_on), places, kept);
            store::<S>(compress::<S>(own_rows, arrives), arrived_rows, arrived);
            store::<S>(compress::<S>(children, arrives), leaves, arrived);
            kept += goes_on.to_bitmask().count_ones() as usize;
            arrived += arrives.to_bitmask().count_ones() as usize;
        }
        self.active = kept;
        let [rows, leaves] = &self.buffer.arrivals;
        rows[..arrived].iter().zip(leaves).map(|(&row, &leaf)| (row as u32, self.nodes[leaf as usize]))
    }

    /// Loads the node of each walker in the vectors that cover `active`, and the key that it tests.
    #[inline(always)]
    fn load_nodes_and_keys<S: Simd>(&mut self, simd: S, active: usize) {
        let SweepBuffer { rows, places, nodes, offsets, keys, .. } = &mut *self.buffer;
        for at in steps::<S>(active) {
            for (own, &place) in nodes[at..][..lanes::<S>()].iter_mut().zip(&places[at..][..lanes::<S>()]) {
                // SAFETY: by the invariant, a walker has the place of a node, and so has a spare lane at the root. By
                // that of the nodes, so has its child.
                let node = unsafe { *self.nodes.get_unchecked(scalar(place as u32 as usize)) };
                *own = [node.threshold as i32, node.link as i32];
            }
        }
        let index_mask = self.keys.shape().index_mask() as i32;
        for at in steps::<S>(active) {
            let indices = thresholds_and_links(simd, nodes, at).1 & index_mask;
            store::<S>(self.keys.offsets::<S>(load(simd, rows, at), indices), offsets, at);
        }
        let all = self.keys.all();
        for at in steps::<S>(active) {
            for (key, &offset) in keys[at..][..lanes::<S>()].iter_mut().zip(&offsets[at..][..lanes::<S>()]) {
                // SAFETY: by the invariant the row is one of the keys', and by that of the nodes the index is one of a
                // row. `new` checked that such an offset does not overflow.
                *key = unsafe { *all.get_unchecked(scalar(offset as u32 as usize)) } as i32;
            }
        }
    }

    /// For one vector of walkers, the children that they go to, and which of them are at a leaf and so stay there.
    #[inline(always)]
    fn children<S: Simd>(&self, simd: S, at: usize) -> (S::i32s, S::mask32s) {
        let (thresholds, links) = thresholds_and_links(simd, &self.buffer.nodes, at);
        let thresholds = thresholds.cast_unsigned();
        let first: S::i32s = (links.cast_unsigned() >> self.keys.shape().index_bits()).bitcast();
        let goes_right = load(simd, &self.buffer.keys, at).cast_unsigned().simd_gt(thresholds);
        (goes_right.select(first + splat(simd, 1), first), thresholds.simd_ge(HIGHEST_KEY))
    }
}

#[inline(always)]
fn thresholds_and_links<S: Simd>(simd: S, nodes: &[[i32; 2]; ROOM], at: usize) -> (S::i32s, S::i32s) {
    let halves = nodes[at..][..lanes::<S>()].as_flattened();
    load(simd, halves, 0).deinterleave(load(simd, halves, lanes::<S>()))
}
