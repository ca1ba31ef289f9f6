//! A tree's *crown* is its top: the splits that the most training weight passes. Testing each of them for all rows with
//! vectors is cheaper than walking through them row by row.
//!
//! An *exit* is a node just below the crown. A row that goes right at a split cannot leave by any exit under that
//! split's left child, so those are *ruled out*. The row's exit is the leftmost that no split rules out.

use fearless_simd::prelude::*;

use super::{BLOCK, Node};
use crate::kernels::vector::lanes;

/// Exits are tracked as the bits of one `u32`.
const MOST_EXITS: usize = u32::BITS as usize;
/// The vectors of rows that share the loads of a split.
const VECTORS: usize = 8;

#[derive(Clone)]
pub(super) struct Crown {
    /// Each split, with a bit for each exit under its left child.
    splits: Vec<(Node, u32)>,
    /// The places of the exits, from left to right.
    exits: [u32; MOST_EXITS],
}

/// An exit of a crown that is still growing.
#[derive(Clone, Copy)]
struct Exit<'a> {
    place: usize,
    /// The weights of its leaves, and their sum.
    leaves: &'a [f64],
    weight: f64,
}

impl Crown {
    /// Starts with the root as the only exit, and keeps replacing the busiest exit by its children. `leaves` are the
    /// leaves' weights, in the order of their nodes.
    pub fn new(nodes: &[Node], leaves: &[f64], index_bits: u32) -> Self {
        let mut splits = Vec::<(Node, u32)>::new();
        splits.reserve_exact((nodes.len() / 2).min(MOST_EXITS - 1));
        let mut exits = Vec::with_capacity(MOST_EXITS);
        exits.push(Exit { place: 0, leaves, weight: sum(leaves) });
        let mut priorities = [0; MOST_EXITS];
        priorities[0] = exits[0].priority();
        while exits.len() < MOST_EXITS {
            let Some(index) = busiest(&priorities) else { break };
            let busiest = exits[index];
            // Both children lie on the same side of each earlier split as their parent did.
            splits.iter_mut().for_each(|(_, left)| *left = duplicate_bit(*left, index));
            splits.push((nodes[busiest.place], 1 << index));
            let [left, right] = busiest.children(nodes, index_bits);
            priorities.copy_within(index..exits.len(), index + 1);
            priorities[index] = left.priority();
            priorities[index + 1] = right.priority();
            exits[index] = right;
            exits.insert(index, left);
        }
        Self { splits, exits: std::array::from_fn(|index| exits.get(index).map_or(0, |exit| exit.place as u32)) }
    }

    /// For each of the first `rows` in a block that lies by column, the exits that are ruled out.
    #[inline(always)]
    pub fn rule_out<S: Simd>(&self, simd: S, keys: &[u32], index_mask: u32, rows: usize, out: &mut [u32; BLOCK]) {
        let none = S::u32s::splat(simd, 0);
        let columns = keys.as_chunks::<BLOCK>().0;
        let per_pass = VECTORS * lanes::<S>();
        for first in (0..rows.min(BLOCK).div_ceil(per_pass)).map(|pass| pass * per_pass) {
            let mut ruled_out = [none; VECTORS];
            for &(node, left) in &self.splits {
                let keys = columns[(node.link & index_mask) as usize][first..][..per_pass].chunks_exact(lanes::<S>());
                for (ruled_out, keys) in ruled_out.iter_mut().zip(keys) {
                    let goes_right = S::u32s::from_slice(simd, keys).simd_gt(node.threshold);
                    *ruled_out |= goes_right.select(S::u32s::splat(simd, left), none);
                }
            }
            out[first..].chunks_exact_mut(lanes::<S>()).zip(ruled_out).for_each(|(out, all)| all.store_slice(out));
        }
    }

    /// The place of the leftmost exit that is not ruled out.
    #[inline(always)]
    pub fn exit(&self, ruled_out: u32) -> u32 {
        // The last exit is never ruled out, so the remainder only spares a bounds check.
        self.exits[ruled_out.trailing_ones() as usize % MOST_EXITS]
    }
}

impl Exit<'_> {
    /// Zero for a leaf. For a split, a positive multiple of `MOST_EXITS` that rises with the weight.
    fn priority(self) -> u32 {
        // The bits of floats that are not negative sort like the floats. The shift makes room for the factor.
        if self.leaves.len() > 1 { (((self.weight as f32).to_bits() >> 6) + 1) * MOST_EXITS as u32 } else { 0 }
    }

    /// The left and the right child. Splits get their children's places in preorder, so the leaves under each child lie
    /// together in `self.leaves`: the left child's first, unless only the right child is itself a leaf.
    fn children(self, nodes: &[Node], index_bits: u32) -> [Self; 2] {
        let first_child = |place: usize| (nodes[place].link >> index_bits) as usize;
        let left = first_child(self.place);
        // The child whose leaves come first, and how many it has.
        let (first, count) = match (nodes[left].is_leaf(), nodes[left + 1].is_leaf()) {
            (true, _) => (left, 1),
            (false, true) => (left + 1, 1),
            // The left child's descendants end where its sibling's begin, and 2n descendants include n + 1 leaves.
            (false, false) => (left, (first_child(left + 1) - first_child(left)) / 2 + 1),
        };
        let (front, back) = self.leaves.split_at(count);
        // Only the shorter part is summed.
        let weight = if front.len() <= back.len() { sum(front) } else { (self.weight - sum(back)).max(0.0) };
        let other =
            Self { place: left + usize::from(first == left), leaves: back, weight: (self.weight - weight).max(0.0) };
        let first = Self { place: first, leaves: front, weight };
        if first.place == left { [first, other] } else { [other, first] }
    }
}

/// Inserts a copy of the bit at `index` just above it. The higher bits move up by one.
fn duplicate_bit(mask: u32, index: usize) -> u32 {
    let up_to_index = mask & ((2 << index) - 1);
    let from_index = mask >> index << index;
    up_to_index | from_index << 1
}

/// The exit with the highest priority, unless all are leaves.
fn busiest(priorities: &[u32; MOST_EXITS]) -> Option<usize> {
    // With the index in the free low bits of each priority, one maximum finds both.
    let greatest = (0..).zip(priorities).fold(0, |greatest, (index, priority)| greatest.max(priority | index)) as usize;
    (greatest >= MOST_EXITS).then_some(greatest % MOST_EXITS)
}

/// Keeps eight partial sums, so that the additions do not wait for each other.
fn sum(weights: &[f64]) -> f64 {
    let (groups, rest) = weights.as_chunks::<8>();
    let sums = groups.iter().fold([0.0; 8], |sums, group| std::array::from_fn(|lane| sums[lane] + group[lane]));
    sums.iter().chain(rest).sum()
}
