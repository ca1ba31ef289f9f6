//! Steps many walkers down their trees in groups, and drops those that have arrived.

use std::array::from_fn;

use super::{BLOCK, GROUP, HIGHEST_KEY, Node, RowShape};
use crate::kernels::memory::{prefetch_line, scalar};

/// The steps between two checks for walkers that have reached a leaf.
const STEPS: usize = 6;

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Walker {
    /// The place of its node.
    pub at: u32,
    /// Which walk this is: the row where a block passes one tree, or the tree where one row passes many.
    pub index: u32,
}

/// Where a walk ended.
#[derive(Clone, Copy)]
pub(crate) struct End {
    /// What stands for the node's answer; leaves may share it.
    pub code: u32,
    pub node: u32,
}

/// The state of up to [`BLOCK`] walks, and where they ended.
#[repr(C, align(64))]
pub(crate) struct Walkers {
    /// For each row, a bit for each of the crown's exits that it cannot take.
    pub(super) ruled_out: [u32; BLOCK],
    /// The latest node of each walk. Twice a block leaves room for spare walkers, and makes the remainders that take
    /// the place of bounds checks cheap. A node's link lies above its threshold, so that it takes one store.
    ends: [u64; 2 * BLOCK],
    /// The walkers that have not reached a leaf come first.
    active: [Walker; 2 * BLOCK],
}

impl Default for Walkers {
    fn default() -> Self {
        Self { ruled_out: [0; _], ends: [0; _], active: [Walker::default(); _] }
    }
}

impl Walkers {
    /// Where one of the last walks ended, given the shape of the rows that it read.
    #[inline(always)]
    pub fn end(&self, index: u8, shape: RowShape) -> End {
        let leaf = self.ends[usize::from(index)];
        // A leaf is its own child, so its link holds its number.
        End { code: (leaf as u32).wrapping_sub(HIGHEST_KEY), node: (leaf >> u32::BITS) as u32 >> shape.index_bits() }
    }

    /// Puts walkers at the root.
    #[inline(always)]
    pub(super) fn start(&mut self, indices: impl Iterator<Item = u32>) {
        self.active.iter_mut().zip(indices).for_each(|(walker, index)| *walker = Walker { at: 0, index });
    }

    /// Notes a walker's node, and keeps the walker unless that is a leaf.
    #[inline(always)]
    pub(super) fn note(&mut self, kept: &mut usize, walker: Walker, node: Node) {
        self.ends[walker.index as usize % (2 * BLOCK)] = u64::from(node.link) << u32::BITS | u64::from(node.threshold);
        // A walker that is not kept is overwritten by the next, which needs no branch.
        self.active[*kept % (2 * BLOCK)] = walker;
        *kept += usize::from(!node.is_leaf());
    }

    /// Steps the first `active` walkers until each is at a leaf.
    ///
    /// # Safety
    ///
    /// `active` is at most [`BLOCK`]. For index 0, and for the index of each active walker, `tree_and_row` always gives
    /// the same nodes and row, which are as [`step`] needs them for this `shape`. Each active walker is at one of its
    /// nodes.
    #[inline(always)]
    pub(super) unsafe fn finish<'n, const KEY_STRIDE: usize>(
        &mut self,
        mut active: usize,
        shape: RowShape,
        tree_and_row: impl Fn(usize) -> (&'n [Node], *const u32),
    ) {
        let mask = shape.index_mask();
        let bits = shape.index_bits();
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
                        // SAFETY: a walker starts at one of its nodes, by the caller's promise, and `step` returns one.
                        *at = unsafe { step::<KEY_STRIDE>(nodes, *at, row, mask, bits) };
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
/// `Keys` with that tree's features, whose shape gave `mask` and `bits`, and whose keys lie `KEY_STRIDE` apart.
#[inline(always)]
unsafe fn step<const KEY_STRIDE: usize>(nodes: &[Node], at: usize, row: *const u32, mask: u32, bits: u32) -> usize {
    // SAFETY: `at` is in range by the caller's promise. By the invariant of `WalkTree`, the key index is that of one of
    // the features, so `mask` keeps it within the row.
    let (node, key) = unsafe {
        let node = nodes.get_unchecked(at);
        (node, *row.add((node.link & mask) as usize * KEY_STRIDE))
    };
    let first_child = (node.link >> bits) as usize;
    // The children are then on their way while the key is compared.
    prefetch_line(nodes.as_ptr().wrapping_add(first_child));
    // By the invariant of `Keys`, no key exceeds the threshold of a leaf.
    scalar(first_child + usize::from(key > node.threshold))
}
