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

/// A node below the crown so far.
#[derive(Clone, Copy)]
struct Exit<'a> {
    place: usize,
    /// The weights of its leaves, and their sum.
    leaves: &'a [f64],
    weight: f64,
}

impl Crown {
    /// `leaves` are the leaves' weights, in the order of their nodes, and `bits` are those of a slot.
    pub fn new(nodes: &[Node], leaves: &[f64], bits: u32) -> Self {
        let (mut splits, mut exits) = (Vec::<(Node, u32)>::new(), Vec::with_capacity(MOST_EXITS));
        splits.reserve_exact((nodes.len() / 2).min(MOST_EXITS - 1));
        exits.push(Exit { place: 0, leaves, weight: sum(leaves) });
        let mut priorities = [0; MOST_EXITS];
        priorities[0] = exits[0].priority();
        while exits.len() < MOST_EXITS {
            let Some(index) = busiest(&priorities) else { break };
            let busiest = exits[index];
            let doubled = |mask: u32| mask & ((2 << index) - 1) | mask >> index << index << 1;
            splits.iter_mut().for_each(|(_, left)| *left = doubled(*left));
            splits.push((nodes[busiest.place], 1 << index));
            let [left, right] = busiest.children(nodes, bits);
            priorities.copy_within(index..exits.len(), index + 1);
            (exits[index], priorities[index], priorities[index + 1]) = (right, left.priority(), right.priority());
            exits.insert(index, left);
        }
        Self { splits, exits: std::array::from_fn(|index| exits.get(index).map_or(0, |exit| exit.place as u32)) }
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

impl Exit<'_> {
    /// It rises with the weight, is zero for a leaf, and leaves its low bits to an index.
    fn priority(self) -> u32 {
        // The bits of floats that are not negative sort like the floats.
        if self.leaves.len() > 1 { (((self.weight as f32).to_bits() >> 6) + 1) * MOST_EXITS as u32 } else { 0 }
    }

    /// Splits are numbered in preorder, so each child's leaves lie together. A child that is a leaf comes first.
    fn children(self, nodes: &[Node], bits: u32) -> [Self; 2] {
        let first_child = |place: usize| (nodes[place].link >> bits) as usize;
        let left = first_child(self.place);
        let (first, count) = match (nodes[left].is_leaf(), nodes[left + 1].is_leaf()) {
            (true, _) => (left, 1),
            (false, true) => (left + 1, 1),
            (false, false) => (left, (first_child(left + 1) - first_child(left)) / 2 + 1),
        };
        let (front, back) = self.leaves.split_at(count);
        let weight = if front.len() <= back.len() { sum(front) } else { (self.weight - sum(back)).max(0.0) };
        let other =
            Self { place: left + usize::from(first == left), leaves: back, weight: (self.weight - weight).max(0.0) };
        let first = Self { place: first, leaves: front, weight };
        if first.place == left { [first, other] } else { [other, first] }
    }
}

fn busiest(priorities: &[u32; MOST_EXITS]) -> Option<usize> {
    let greatest = (0..).zip(priorities).fold(0, |greatest, (index, priority)| greatest.max(priority | index)) as usize;
    (greatest >= MOST_EXITS).then_some(greatest % MOST_EXITS)
}

fn sum(weights: &[f64]) -> f64 {
    let (groups, rest) = weights.as_chunks::<8>();
    let sums = groups.iter().fold([0.0; 8], |sums, group| std::array::from_fn(|lane| sums[lane] + group[lane]));
    sums.iter().chain(rest).sum()
}
