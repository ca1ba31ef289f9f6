//! Steps a few walkers down their trees, in groups that stay in registers, and drops those that have arrived.

use std::array::from_fn;

use super::{BLOCK, GROUP, Node, RowShape};
use crate::kernels::memory::{prefetch_line, scalar};

/// The steps between two checks for walkers that have reached a leaf.
const STEPS: usize = 6;

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
struct Walker {
    /// The place of its node.
    at: u32,
    /// Which walk this is: the row where a block passes one tree, or the tree where one row passes many.
    index: u32,
}

/// The state of up to [`BLOCK`] walks, and where they ended.
#[repr(C, align(64))]
pub(crate) struct Walkers {
    /// The latest node of each walk. Twice a block leaves room for spare walkers, and makes the remainders that take
    /// the place of bounds checks cheap.
    ends: [Node; 2 * BLOCK],
    /// The walkers that have not reached a leaf come first.
    active: [Walker; 2 * BLOCK],
}

impl Default for Walkers {
    fn default() -> Self {
        Self { ends: [Node::default(); _], active: [Walker::default(); _] }
    }
}

impl Walkers {
    /// The leaf that one of the last walks ended in.
    #[inline(always)]
    pub fn leaf(&self, index: usize) -> Node {
        self.ends[index % BLOCK]
    }

    /// Notes a walker's node, and keeps the walker unless that is a leaf.
    #[inline(always)]
    fn note(&mut self, kept: &mut usize, walker: Walker, node: Node) {
        self.ends[walker.index as usize % (2 * BLOCK)] = node;
        // A walker that is not kept is overwritten by the next, which needs no branch.
        self.active[*kept % (2 * BLOCK)] = walker;
        *kept += usize::from(!node.is_leaf());
    }

    /// Steps so many walkers until each is at a leaf. The first begin at the nodes in `starts`, and the rest at the root.
    ///
    /// # Safety
    ///
    /// `active` is at most [`BLOCK`]. For index 0, and for each index below `active`, `tree_and_row` always gives
    /// the same nodes and row, which are as [`step`] needs them for this `shape`.
    #[inline(always)]
    pub(super) unsafe fn walk<'n>(
        &mut self,
        mut active: usize,
        starts: &[u32],
        shape: RowShape,
        tree_and_row: impl Fn(usize) -> (&'n [Node], *const u32),
    ) {
        let mask = shape.index_mask();
        let bits = shape.index_bits();
        self.active[..active].iter_mut().zip(0..).for_each(|(walker, index)| *walker = Walker { at: 0, index });
        for (walker, &start) in self.active[..active].iter_mut().zip(starts) {
            assert!((start as usize) < tree_and_row(walker.index as usize).0.len());
            walker.at = start;
        }
        while active > 0 {
            // Spare walkers fill the last group. Their index, `BLOCK`, gives them the tree and row of walk 0 but an end
            // of their own. They rest at that tree's last node, which is a leaf.
            self.active[active..active + GROUP]
                .fill(Walker { at: tree_and_row(0).0.len() as u32 - 1, index: BLOCK as u32 });
            for group in 0..std::mem::take(&mut active).div_ceil(GROUP) {
                let first = group * GROUP % BLOCK;
                let group = &self.active[first..][..GROUP];
                let trees_and_rows: [_; GROUP] = from_fn(|index| tree_and_row(group[index].index as usize % BLOCK));
                let mut places: [_; GROUP] = from_fn(|index| group[index].at as usize);
                for _ in 0..STEPS {
                    for (at, (nodes, row)) in places.iter_mut().zip(trees_and_rows) {
                        // SAFETY: a walker starts at one of the nodes, and `step` returns one.
                        *at = unsafe { step(nodes, *at, row, mask, bits) };
                    }
                }
                for ((index, at), (nodes, _)) in (first..).zip(places).zip(trees_and_rows) {
                    // SAFETY: `step` returned the place of one of these nodes.
                    let node = *unsafe { nodes.get_unchecked(at) };
                    self.note(&mut active, Walker { at: at as u32, ..self.active[index] }, node);
                }
            }
        }
    }
}

/// The place of the child that a row goes to, which is again one of the nodes. A leaf gives its own place.
///
/// # Safety
///
/// `nodes` are those of a `WalkTree`, and `at` is the place of one. `row` points to the first key of a row of some
/// `Keys` with that tree's features, which lie by row, and whose shape gave `mask` and `bits`.
#[inline(always)]
unsafe fn step(nodes: &[Node], at: usize, row: *const u32, mask: u32, bits: u32) -> usize {
    // SAFETY: `at` is in range by the caller's promise. By the invariant of `WalkTree`, the key index is that of one of
    // the features, so `mask` keeps it within the row.
    let (node, key) = unsafe {
        let node = nodes.get_unchecked(at);
        (node, *row.add((node.link & mask) as usize))
    };
    let first_child = (node.link >> bits) as usize;
    // The children are then on their way while the key is compared.
    prefetch_line(nodes.as_ptr().wrapping_add(first_child));
    // By the invariant of `Keys`, no key exceeds the threshold of a leaf.
    scalar(first_child + usize::from(key > node.threshold))
}
