//! Divides a node's rows between its children, with vectors and without changing their order.

#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Rows;
use crate::kernels::sides::{Boundary, NearestRows, PartitionSummary, SideTracker};
use crate::kernels::vector::{compress, indices, lanes, load, splat, steps, within};

impl Rows {
    /// Moves a node's left rows before its right ones, keeping the order on both sides.
    #[inline(always)]
    pub fn partition<S: Simd>(
        &mut self,
        simd: S,
        node: Range<usize>,
        ranks: &[i32],
        boundary: Boundary,
    ) -> PartitionSummary {
        let mut tracker = SideTracker::new(simd, splat(simd, boundary.cut), splat(simd, boundary.also));
        let left_rows = self.divide(
            simd,
            node,
            #[inline(always)]
            |at, within| tracker.goes_left(load(simd, ranks, at), within),
        );
        let SideTracker { below, above, highest, .. } = tracker;
        PartitionSummary {
            left_rows,
            below: below.reduce_max(),
            above: above.reduce_min(),
            highest: highest.reduce_max(),
        }
    }

    /// The ids of two rows next to a cut: one with the greatest rank up to it, and one with the least above it.
    #[inline(always)]
    pub fn nearest_ids<S: Simd>(&self, simd: S, node: Range<usize>, ranks: &[i32], cut: i32) -> [i32; 2] {
        let mut nearest = NearestRows::<S>::new(splat(simd, cut));
        let ids = &self.ids()[node.start..];
        for at in steps::<S>(node.len()) {
            nearest.note(load(simd, ranks, at), load(simd, ids, at), within(simd, at, node.len()));
        }
        let mut of_all_lanes = [0; 2];
        for ((id, distances), tags) in of_all_lanes.iter_mut().zip(nearest.distances).zip(nearest.tags) {
            *id = distances.simd_eq(distances.reduce_min()).select(tags, splat(simd, 0)).reduce_max();
        }
        of_all_lanes
    }

    /// Like [`Self::partition`] for a small node, given a bit for each row that goes left.
    #[inline(always)]
    pub fn partition_small<S: Simd>(&mut self, simd: S, node: Range<usize>, sides: u32) {
        self.divide(
            simd,
            node,
            #[inline(always)]
            |at, _| S::mask32s::from_bitmask(simd, u64::from(sides) >> at),
        );
    }

    /// Moves the rows that `goes_left` picks before the others, and returns their number. It is given the start of a
    /// vector and the lanes that lie within the node. Whatever it picks beyond those is ignored.
    #[inline(always)]
    fn divide<S: Simd>(
        &mut self,
        simd: S,
        node: Range<usize>,
        mut goes_left: impl FnMut(usize, S::mask32s) -> S::mask32s,
    ) -> usize {
        assert!(node.start <= node.end && node.end <= self.id_bound, "the node lies beyond the rows");
        let len = node.len();
        let stride = self.stride;
        let cells = self.cells[node.start..].as_mut_ptr();
        let spare = self.spare.as_mut_ptr();
        let arrays = (0..self.arrays).map(move |array| array * stride);
        let count = |mask: S::mask32s| mask.to_bitmask().count_ones() as usize;
        let mut left_rows = 0;
        // SAFETY: lanes beyond the node are masked out, so `left_rows` never exceeds the rows seen so far. In each
        // array, and in its spare, every vector therefore ends less than three vectors past `len`. The node ends
        // within `id_bound`, and by the invariant of `Rows` four vectors of padding follow that.
        //
        // Ids stay ids: the only stale cells of `spare` that are copied back land past the node, and are overwritten.
        unsafe {
            if len <= lanes::<S>() {
                // The node fits one vector, and is rearranged there.
                let in_node = within(simd, 0, len);
                let left = goes_left(0, in_node) & in_node;
                left_rows = count(left);
                // Lanes beyond the node count as right, which leaves them where they are.
                let after_left = indices(simd, 0).simd_ge(left_rows as i32);
                for array in arrays {
                    let vector = read(simd, cells.add(array));
                    write::<S>(
                        compress::<S>(vector, !left).expand_merge(after_left, compress::<S>(vector, left)),
                        cells.add(array),
                    );
                }
            } else {
                // Left rows close up in place, and right rows collect in the spares. First the whole vectors.
                let whole = len / lanes::<S>() * lanes::<S>();
                for at in steps::<S>(whole) {
                    let left = goes_left(at, within(simd, 0, lanes::<S>()));
                    for array in arrays.clone() {
                        let vector = read(simd, cells.add(array + at));
                        write::<S>(compress::<S>(vector, left), cells.add(array + left_rows));
                        write::<S>(compress::<S>(vector, !left), spare.add(array + at - left_rows));
                    }
                    left_rows += count(left);
                }
                // Then the rest. From here on, stores may spill into the vector after the node, so that is saved.
                let in_node = within(simd, whole, len);
                let left = goes_left(whole, in_node) & in_node;
                let left_before = left_rows;
                left_rows += count(left);
                let right_rows = len - left_rows;
                let saved = spare.add(len.next_multiple_of(lanes::<S>()) + lanes::<S>());
                for array in arrays.clone() {
                    let vector = read(simd, cells.add(array + whole));
                    write::<S>(read(simd, cells.add(array + len)), saved.add(array));
                    write::<S>(compress::<S>(vector, left), cells.add(array + left_before));
                    write::<S>(compress::<S>(vector, !left), spare.add(array + whole - left_before));
                }
                // The right rows follow the left ones. In a loop of their own, these loads need not wait for the
                // stores.
                for at in steps::<S>(right_rows) {
                    for array in arrays.clone() {
                        write::<S>(read(simd, spare.add(array + at)), cells.add(array + left_rows + at));
                    }
                }
                // The vector after the node is restored.
                for array in arrays {
                    write::<S>(read(simd, saved.add(array)), cells.add(array + len));
                }
            }
        }
        self.note_places(node);
        left_rows
    }
}

/// # Safety
///
/// A vector lies at `from`.
#[inline(always)]
unsafe fn read<S: Simd>(simd: S, from: *const i32) -> S::i32s {
    // SAFETY: the caller's promise.
    S::i32s::from_slice(simd, unsafe { std::slice::from_raw_parts(from, lanes::<S>()) })
}

/// # Safety
///
/// A vector lies at `to`, and nothing else refers to it.
#[inline(always)]
unsafe fn write<S: Simd>(vector: S::i32s, to: *mut i32) {
    // SAFETY: the caller's promise.
    vector.store_slice(unsafe { std::slice::from_raw_parts_mut(to, lanes::<S>()) });
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::cohort::SMALL;
    use crate::kernels::rows::tests::numbered;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn partition_equals_a_stable_sort_by_side() {
        let random = &mut Random::new(0);
        let boundary = Boundary { cut: 4, also: 9 };
        for (level, len) in supported_levels().into_iter().flat_map(|level| (2..70).map(move |len| (level, len))) {
            let (mut rows, mut by_bits) = (numbered(level, 100), numbered(level, 100));
            let ranks = random_padded(random, len, 10);
            let nearest = dispatch!(level, simd => rows.nearest_ids(simd, 7..7 + len, &ranks, boundary.cut));
            let summary = dispatch!(level, simd => rows.partition(simd, 7..7 + len, &ranks, boundary));

            let ranks = || ranks[..len].iter().copied();
            let is_left = |rank| rank <= 4 || rank == 9;
            assert!(ranks().all(|rank| boundary.is_left(rank) == is_left(rank)));
            let mut ids: Vec<i32> = (0..100).collect();
            ids[7..7 + len].sort_by_key(|&id| !is_left(ranks().nth(id as usize - 7).unwrap()));
            for (place, id) in ids.into_iter().enumerate() {
                assert_eq!((rows.ids()[place], rows.counts()[place], rows.labels()[place]), (id, id + 1, -id));
                assert_eq!(rows.places()[id as usize] as usize, place);
            }
            let plain = PartitionSummary {
                left_rows: ranks().filter(|&rank| is_left(rank)).count(),
                below: ranks().filter(|&rank| rank <= boundary.cut).max().unwrap_or(-1),
                above: ranks().filter(|&rank| rank > boundary.cut).min().unwrap_or(i32::MAX),
                highest: ranks().max().unwrap(),
            };
            assert_eq!(summary, plain);
            if plain.below >= 0 && plain.above < i32::MAX {
                assert_eq!(nearest.map(|id| ranks().nth(id as usize - 7).unwrap()), [plain.below, plain.above]);
            }
            if len <= SMALL {
                let sides = ranks().rev().fold(0, |sides, rank| sides << 1 | u32::from(is_left(rank)));
                dispatch!(level, simd => by_bits.partition_small(simd, 7..7 + len, sides));
                assert_eq!(by_bits.ids()[..100], rows.ids()[..100]);
            }
        }
    }

    #[test]
    fn lanes_that_are_picked_beyond_the_node_are_ignored() {
        fn pick_all<S: Simd>(simd: S, rows: &mut Rows, node: Range<usize>) -> usize {
            rows.divide(simd, node, |_, _| S::mask32s::splat(simd, true))
        }
        for (level, len) in supported_levels().into_iter().flat_map(|level| (0..40).map(move |len| (level, len))) {
            let mut rows = numbered(level, 50);
            assert_eq!(dispatch!(level, simd => pick_all(simd, &mut rows, 7..7 + len)), len);
            assert_eq!(rows.cells, numbered(level, 50).cells);
        }
    }
}
