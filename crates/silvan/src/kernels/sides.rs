//! Tells on which side of a cut rows lie, and which of them lie next to it.

use fearless_simd::prelude::*;

use super::vector::splat;

/// Which rows go left: those whose rank is at most `cut`, or equal to `also`.
#[derive(Clone, Copy)]
pub(crate) struct Boundary {
    pub cut: i32,
    /// The rank of a missing value if those go left, or else −1.
    pub also: i32,
}

impl Boundary {
    #[inline(always)]
    pub fn is_left(self, rank: i32) -> bool {
        (rank <= self.cut) | (rank == self.also)
    }
}

/// What a partition learns about the ranks of a node.
#[derive(Debug, PartialEq)]
pub(crate) struct PartitionSummary {
    pub left_rows: usize,
    /// The greatest rank up to the cut, or −1.
    pub below: i32,
    /// The least rank above the cut, or `i32::MAX`.
    pub above: i32,
    /// The greatest rank of all.
    pub highest: i32,
}

/// Tells the sides of ranks by a [`Boundary`] in each lane, and notes what a [`PartitionSummary`] reports.
pub(crate) struct SideTracker<S: Simd> {
    pub cut: S::i32s,
    pub also: S::i32s,
    pub below: S::i32s,
    pub above: S::i32s,
    pub highest: S::i32s,
}

impl<S: Simd> SideTracker<S> {
    #[inline(always)]
    pub fn new(simd: S, cut: S::i32s, also: S::i32s) -> Self {
        Self { cut, also, below: splat(simd, -1), above: splat(simd, i32::MAX), highest: splat(simd, -1) }
    }

    /// Which of the lanes `within` the node go left.
    #[inline(always)]
    pub fn goes_left(&mut self, ranks: S::i32s, within: S::mask32s) -> S::mask32s {
        let low = ranks.simd_le(self.cut);
        self.below = (low & within).select(self.below.max(ranks), self.below);
        self.above = (!low & within).select(self.above.min(ranks), self.above);
        self.highest = within.select(self.highest.max(ranks), self.highest);
        (low | ranks.simd_eq(self.also)) & within
    }
}

/// Finds, in each lane, the row whose rank is nearest to a cut: first on its left, and second on its right.
pub(crate) struct NearestRows<S: Simd> {
    cut: S::i32s,
    pub(super) distances: [S::u32s; 2],
    /// What the caller knows those rows by, such as their ids.
    pub tags: [S::i32s; 2],
}

impl<S: Simd> NearestRows<S> {
    #[inline(always)]
    pub fn new(cut: S::i32s) -> Self {
        Self { cut, distances: [S::u32s::splat(cut.token(), u32::MAX); 2], tags: [splat(cut.token(), 0); 2] }
    }

    #[inline(always)]
    pub fn note(&mut self, ranks: S::i32s, tags: S::i32s, within: S::mask32s) {
        // `!(cut − rank)` is `rank − cut − 1`. On the wrong side of the cut either distance is negative, and so, as an
        // unsigned number, greater than any on the correct side.
        for (side, distances) in [self.cut - ranks, !(self.cut - ranks)].into_iter().enumerate() {
            let is_nearer = distances.cast_unsigned().simd_lt(self.distances[side]) & within;
            self.distances[side] = is_nearer.select(distances.cast_unsigned(), self.distances[side]);
            self.tags[side] = is_nearer.select(tags, self.tags[side]);
        }
    }
}
