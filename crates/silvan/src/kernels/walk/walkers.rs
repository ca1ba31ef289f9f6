//! Steps many walkers down their trees in groups, and drops those that have arrived.

use std::array::from_fn;

use super::{BLOCK, GROUP, HIGHEST_KEY, Node, RowShape};
use crate::kernels::memory::{prefetch_line, scalar};

/// The steps between looks at who has arrived.
const STEPS: usize = 6;

#[derive(Clone, Copy, Default)]
#[repr(align(8))]
pub(super) struct Walker {
    pub at: u32,
    /// The row of a block, or the tree of a row.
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
    pub(super) ruled_out: [u32; BLOCK],
    /// Twice as long as a block, which leaves room for the spare walkers.
    ends: [Node; 2 * BLOCK],
    active: [Walker; 2 * BLOCK],
}

impl Default for Walkers {
    fn default() -> Self {
        Self { ruled_out: [0; _], ends: [Node { threshold: 0, link: 0 }; _], active: [Walker::default(); _] }
    }
}

impl Walkers {
    /// Where one of the last walks ended, given the shape of the rows that it read.
    #[inline(always)]
    pub fn end(&self, index: u8, shape: RowShape) -> End {
        let leaf = self.ends[usize::from(index)];
        // A leaf is its own child, so its link holds its number.
        End { code: leaf.threshold.wrapping_sub(HIGHEST_KEY), node: leaf.link >> shape.slot_bits() }
    }

    /// Puts walkers at the root.
    #[inline(always)]
    pub(super) fn start(&mut self, indices: impl Iterator<Item = u32>) {
        self.active.iter_mut().zip(indices).for_each(|(walker, index)| *walker = Walker { at: 0, index });
    }

    /// Notes a walker's node, and keeps the walker unless that is a leaf.
    #[inline(always)]
    pub(super) fn note(&mut self, kept: &mut usize, walker: Walker, node: Node) {
        self.ends[walker.index as usize % (2 * BLOCK)] = node;
        self.active[*kept % (2 * BLOCK)] = walker;
        *kept += usize::from(!node.is_leaf());
    }

    /// # Safety
    ///
    /// For index 0, and that of each of the first `active` walkers, `course` gives the nodes and the row that [`step`]
    /// needs. Those walkers are at most a block, and at nodes.
    #[inline(always)]
    pub(super) unsafe fn finish<'n, const SLOT_STEP: usize>(
        &mut self,
        mut active: usize,
        shape: RowShape,
        course: impl Fn(usize) -> (&'n [Node], *const u32),
    ) {
        let (mask, bits) = (shape.slot_mask(), shape.slot_bits());
        while active > 0 {
            // Spare walkers fill the last group. They rest at the last node of index 0, which is a leaf.
            self.active[active..active + GROUP].fill(Walker { at: course(0).0.len() as u32 - 1, index: BLOCK as u32 });
            for group in 0..std::mem::take(&mut active).div_ceil(GROUP) {
                let first = group * GROUP % BLOCK;
                let group = &self.active[first..][..GROUP];
                let courses: [_; GROUP] = from_fn(|index| course(group[index].index as usize % BLOCK));
                let mut places: [_; GROUP] = from_fn(|index| group[index].at as usize);
                for _ in 0..STEPS {
                    for (at, (nodes, row)) in places.iter_mut().zip(courses) {
                        // SAFETY: the caller's promise, and each step ends at a node again.
                        *at = unsafe { step::<SLOT_STEP>(nodes, *at, row, mask, bits) };
                    }
                }
                for ((index, at), (nodes, _)) in (first..).zip(places).zip(courses) {
                    // SAFETY: as above.
                    let node = *unsafe { nodes.get_unchecked(at) };
                    self.note(&mut active, Walker { at: at as u32, ..self.active[index] }, node);
                }
            }
        }
    }
}

/// # Safety
///
/// `at` is one of a tree's nodes. `row` points to the first key of a row whose shape gave `mask` and `bits`, and
/// whose slots lie `SLOT_STEP` apart.
#[inline(always)]
unsafe fn step<const SLOT_STEP: usize>(nodes: &[Node], at: usize, row: *const u32, mask: u32, bits: u32) -> usize {
    // SAFETY: `WalkTree::new` checked that a slot names a feature. `mask` keeps its second-key bit only if rows
    // have second keys. A key is at most `HIGHEST_KEY`, so a leaf stays put, and the result is a node again.
    let (node, key) = unsafe {
        let node = nodes.get_unchecked(at);
        (node, *row.add((node.link & mask) as usize * SLOT_STEP))
    };
    let first_child = (node.link >> bits) as usize;
    // The children are then on their way while the key is compared.
    prefetch_line(nodes.as_ptr().wrapping_add(first_child));
    scalar(first_child + usize::from(key > node.threshold))
}
