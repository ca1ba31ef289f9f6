//! Divides a node's rows between its children, with vectors and without changing their order.

#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::prelude::*;

use super::Rows;
use crate::kernels::sides::{Boundary, NearestRows, PartitionSummary, SideTracker};
use crate::kernels::vector::{chosen, indices, lanes, load, splat, steps, within};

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
        let mut neighbours = SideTracker::new(simd, splat(simd, boundary.cut), splat(simd, boundary.also));
        let left_rows = self.divide(
            simd,
            node,
            #[inline(always)]
            |at, within| neighbours.goes_left(load(simd, ranks, at), within),
        );
        let SideTracker { below, above, highest, .. } = neighbours;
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
        let (mut beside, ids) = (NearestRows::<S>::new(splat(simd, cut)), &self.ids()[node.start..]);
        for at in steps::<S>(node.len()) {
            beside.note(load(simd, ranks, at), load(simd, ids, at), within(simd, at, node.len()));
        }
        let nearest = |side: usize| {
            let (distances, none) = (beside.distances[side], splat(simd, 0));
            distances.simd_eq(distances.reduce_min()).select(beside.tags[side], none).reduce_max()
        };
        [nearest(0), nearest(1)]
    }

    /// Like [`Self::partition`] for a small node, given a bit for each row that goes left.
    #[inline(always)]
    pub fn partition_small<S: Simd>(&mut self, simd: S, node: Range<usize>, sides: u32) {
        self.divide(
            simd,
            node,
            #[inline(always)]
            |at, within| S::mask32s::from_bitmask(simd, u64::from(sides) >> at) & within,
        );
    }

    /// `goes_left` takes the start of a vector and its lanes within the node, and picks from those.
    #[inline(always)]
    fn divide<S: Simd>(
        &mut self,
        simd: S,
        node: Range<usize>,
        mut goes_left: impl FnMut(usize, S::mask32s) -> S::mask32s,
    ) -> usize {
        assert!(node.start <= node.end && node.end <= self.id_bound);
        let (len, mut left_rows, stride) = (node.len(), 0, self.stride);
        let (cells, spare) = (self.cells[node.start..].as_mut_ptr(), self.spare.as_mut_ptr());
        let (arrays, count) = ((0..self.arrays).map(move |array| array * stride), |mask: S::mask32s| {
            mask.to_bitmask().count_ones() as usize
        });
        // SAFETY: no more rows go left than the node has. So in every array, and in its spare, each vector begins at
        // most two vectors past the node's length, and ends within the padding.
        unsafe {
            if len <= lanes::<S>() {
                let left = goes_left(0, within(simd, 0, len));
                left_rows = count(left);
                // Lanes beyond the node count as right, which leaves them where they are.
                let after_left = indices(simd, 0).simd_ge(left_rows as i32);
                for array in arrays {
                    let vector = read(simd, cells.add(array));
                    write::<S>(
                        chosen::<S>(vector, !left).expand_merge(after_left, chosen::<S>(vector, left)),
                        cells.add(array),
                    );
                }
            } else {
                let whole = len / lanes::<S>() * lanes::<S>();
                for at in steps::<S>(whole) {
                    let left = goes_left(at, within(simd, 0, lanes::<S>()));
                    for array in arrays.clone() {
                        let vector = read(simd, cells.add(array + at));
                        write::<S>(chosen::<S>(vector, left), cells.add(array + left_rows));
                        write::<S>(chosen::<S>(vector, !left), spare.add(array + at - left_rows));
                    }
                    left_rows += count(left);
                }
                let (left, before) = (goes_left(whole, within(simd, whole, len)), left_rows);
                left_rows += count(left);
                let (kept, right_rows) =
                    (spare.add(len.next_multiple_of(lanes::<S>()) + lanes::<S>()), len - left_rows);
                for array in arrays.clone() {
                    let vector = read(simd, cells.add(array + whole));
                    write::<S>(read(simd, cells.add(array + len)), kept.add(array));
                    write::<S>(chosen::<S>(vector, left), cells.add(array + before));
                    write::<S>(chosen::<S>(vector, !left), spare.add(array + whole - before));
                }
                // By now the stores to the spares have landed, and the loads need not wait for them.
                for at in steps::<S>(right_rows) {
                    for array in arrays.clone() {
                        write::<S>(read(simd, spare.add(array + at)), cells.add(array + left_rows + at));
                    }
                }
                // The next node's rows were overwritten.
                for array in arrays {
                    write::<S>(read(simd, kept.add(array)), cells.add(array + len));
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
    use fearless_simd::{Level, dispatch};

    use super::*;
    use crate::kernels::cohort::SMALL;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    fn numbered(level: Level, len: usize) -> Rows {
        let [ids, counts, labels] =
            [|id| id, |id| id + 1, |id: i32| -id].map(|of| Vec::from_iter((0..len as i32).map(of)));
        let mut rows = Rows::new(len, 0, true);
        dispatch!(level, simd => rows.fill(simd, &ids, &labels, &[], &counts));
        rows
    }

    #[test]
    fn partition_equals_a_stable_sort_by_side() {
        let (random, boundary) = (&mut Random::new(0), Boundary { cut: 4, also: 9 });
        for (level, len) in supported_levels().into_iter().flat_map(|level| (2..70).map(move |len| (level, len))) {
            let (mut rows, mut arranged) = (numbered(level, 100), numbered(level, 100));
            let ranks = random_padded(random, len, 10);
            let beside = dispatch!(level, simd => rows.nearest_ids(simd, 7..7 + len, &ranks, boundary.cut));
            let parted = dispatch!(level, simd => rows.partition(simd, 7..7 + len, &ranks, boundary));

            let ranks = || ranks[..len].iter().copied();
            let is_left = |rank| boundary.is_left(rank);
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
            assert_eq!(parted, plain);
            if plain.below >= 0 && plain.above < i32::MAX {
                assert_eq!(beside.map(|id| ranks().nth(id as usize - 7).unwrap()), [plain.below, plain.above]);
            }
            if len <= SMALL {
                let sides = ranks().rev().fold(0, |sides, rank| sides << 1 | u32::from(is_left(rank)));
                dispatch!(level, simd => arranged.partition_small(simd, 7..7 + len, sides));
                assert_eq!(arranged.ids()[..100], rows.ids()[..100]);
            }
        }
    }
}
