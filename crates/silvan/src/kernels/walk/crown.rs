//! The busiest splits of a tree, which are cheaper to test for all rows with vectors than to walk for some.
//!
//! A row that goes right at a split cannot leave the crown by any exit on that split's left. Its exit is the first
//! that no split rules out.

use fearless_simd::prelude::*;

use super::{BLOCK, Node};
use crate::kernels::vector::lanes;

/// A bit for each.
const MOST_EXITS: usize = u32::BITS as usize;
/// The vectors of rows that share the loads of a split.
const VECTORS: usize = 8;

#[derive(Clone)]
pub(super) struct Crown {
    splits: Vec<(Node, u32)>,
    /// The nodes below the crown, from left to right.
    exits: [u32; MOST_EXITS],
}

impl Crown {
    /// `weights` are those of the leaves, by node; `bits` are those of a slot.
    pub fn new(nodes: &[Node], mut weights: Vec<f32>, bits: u32) -> Self {
        let first_child = |place: usize| (nodes[place].link >> bits) as usize;
        for place in (0..nodes.len()).rev() {
            // A leaf is its own first child.
            let (first, is_split) = (first_child(place), !nodes[place].is_leaf());
            weights[place] = weights[first] + weights[first + usize::from(is_split)] * f32::from(is_split);
        }
        let mut crown = Self { splits: Vec::with_capacity((nodes.len() / 2).min(MOST_EXITS - 1)), exits: [0; _] };
        // The bits of floats that are not negative sort like the floats.
        let urge = |place: usize| if nodes[place].is_leaf() { 0 } else { weights[place].to_bits().saturating_add(1) };
        let mut urges = [urge(0); MOST_EXITS];
        for count in 1..MOST_EXITS {
            let Some(exit) = (0..count).max_by_key(|&exit| urges[exit]).filter(|&exit| urges[exit] > 0) else { break };
            let (place, doubled) = (crown.exits[exit] as usize, |mask: u32| mask & ((2 << exit) - 1) | mask >> exit << exit << 1);
            crown.splits.iter_mut().for_each(|(_, left)| *left = doubled(*left));
            crown.splits.push((nodes[place], 1 << exit));
            crown.exits.copy_within(exit..count, exit + 1);
            urges.copy_within(exit..count, exit + 1);
            for (exit, child) in (exit..exit + 2).zip(first_child(place)..) {
                (crown.exits[exit], urges[exit]) = (child as u32, urge(child));
            }
        }
        crown
    }

    /// For each of the first `rows` in a block that lies by column, the exits that are ruled out.
    #[inline(always)]
    pub fn rule_out<S: Simd>(&self, simd: S, keys: &[u32], slot_mask: u32, rows: usize, out: &mut [u32; BLOCK]) {
        let (none, columns, per_pass) = (S::u32s::splat(simd, 0), keys.as_chunks::<BLOCK>().0, VECTORS * lanes::<S>());
        for first in (0..rows.min(BLOCK).div_ceil(per_pass)).map(|pass| pass * per_pass) {
            let mut ruled_out = [none; VECTORS];
            for &(node, left) in &self.splits {
                let keys = columns[(node.link & slot_mask) as usize][first..][..per_pass].chunks_exact(lanes::<S>());
                for (ruled_out, keys) in ruled_out.iter_mut().zip(keys) {
                    let goes_right = S::u32s::from_slice(simd, keys).simd_gt(node.threshold);
                    *ruled_out |= goes_right.select(S::u32s::splat(simd, left), none);
                }
            }
            out[first..].chunks_exact_mut(lanes::<S>()).zip(ruled_out).for_each(|(out, all)| all.store_slice(out));
        }
    }

    #[inline(always)]
    pub fn exit(&self, ruled_out: u32) -> u32 {
        self.exits[ruled_out.trailing_ones() as usize % MOST_EXITS]
    }
}
