//! A *cohort* is a set of small nodes that are searched together, one in each lane.
//!
//! A small node alone spends its time on reductions, set-up and mispredicted branches. In a cohort, the first vector
//! holds the first row of every node, the second vector the second row, and so on. Nothing is then reduced, and the
//! nodes share the set-up and the branches.

#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::i32x4;
use fearless_simd::prelude::*;

use super::vector::{MOST_LANES, indices, lanes, splat};

/// The most rows in a small node.
pub(crate) const SMALL: usize = 32;

/// One value for each row of a cohort, indexed by the row and then by the node's lane.
pub(crate) type CohortRows<S> = [<S as Simd>::i32s; SMALL];

/// Where the nodes' rows lie.
pub(crate) struct Cohort<S: Simd> {
    /// The place of each node's first row.
    starts: S::u32s,
    /// Invariant: the greatest of `starts`.
    last_start: usize,
    /// The number of rows in each node.
    pub lens: S::i32s,
    longest: usize,
}

impl<S: Simd> Cohort<S> {
    /// Takes the rows of each lane's node.
    #[inline(always)]
    pub fn new(simd: S, rows: impl Fn(usize) -> Range<usize>) -> Self {
        let mut starts = S::u32s::splat(simd, 0);
        let mut lens = splat(simd, 0);
        for lane in 0..lanes::<S>() {
            let rows = rows(lane);
            starts[lane] = rows.start as u32;
            lens[lane] = (rows.end - rows.start) as i32;
        }
        Self { starts, last_start: starts.reduce_max() as usize, lens, longest: lens.reduce_max() as usize }
    }

    /// The number of rows in the longest node.
    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.longest.min(SMALL)
    }

    /// The rows of one lane's node.
    #[inline(always)]
    pub fn rows(&self, lane: usize) -> Range<usize> {
        let start = self.starts[lane] as usize;
        start..start + self.lens[lane] as usize
    }

    /// The nodes that have this row.
    #[inline(always)]
    pub fn has(&self, row: usize) -> S::mask32s {
        self.lens.simd_gt(row as i32)
    }

    /// Copies each node's rows into its lane of `out`. Beyond the end of a node, its lane gets whatever follows it.
    ///
    /// `cells` holds padded arrays that begin `stride` apart, and `arrays` tells which of them each node reads.
    #[inline(always)]
    pub fn read(&self, cells: &[i32], arrays: S::i32s, stride: usize, out: &mut CohortRows<S>) {
        let simd = self.lens.token();
        let len = self.longest().next_multiple_of(4);
        let arrays = arrays.cast_unsigned();
        let last_array = arrays.reduce_max() as usize;
        let end = last_array.saturating_mul(stride).saturating_add(self.last_start.saturating_add(len));
        assert!(end <= cells.len(), "a node lies beyond the cells");
        let mut nodes = [cells.as_ptr(); MOST_LANES];
        for (lane, node) in nodes[..lanes::<S>()].iter_mut().enumerate() {
            *node = node.wrapping_add(arrays[lane] as usize * stride + self.starts[lane] as usize);
        }
        for (group, out) in out[..len].as_chunks_mut::<4>().0.iter_mut().enumerate() {
            // Four rows of every node, node after node. Each vector takes a quarter of the nodes, in blocks of four
            // lanes.
            let mut quarters = [splat(simd, 0); 4];
            for (lane, node) in nodes[..lanes::<S>()].iter().enumerate() {
                // SAFETY: the node's array is at most `last_array`, its start at most `last_start`, and these rows are
                // among its first `len`. So they lie before `end`, which is within the cells.
                let rows = i32x4::load_array(simd, unsafe { node.add(4 * group).cast::<[i32; 4]>().read() });
                let quarter = &mut quarters[4 * lane / lanes::<S>()];
                let block = lane % (lanes::<S>() / 4);
                let is_in_block = (indices(simd, 0) >> 2).simd_eq(block as i32);
                *quarter = is_in_block.select(S::i32s::block_splat(rows), *quarter);
            }
            // Parting even from odd elements twice collects every fourth element, which is one row of all nodes.
            let (front, back) = (quarters[0].deinterleave(quarters[1]), quarters[2].deinterleave(quarters[3]));
            let (even, odd) = (front.0.deinterleave(back.0), front.1.deinterleave(back.1));
            *out = [even.0, odd.0, even.1, odd.1];
        }
    }

    /// Pads the shorter nodes with copies of their first row, and applies `map` to every row.
    #[inline(always)]
    pub fn pad(&self, rows: &mut CohortRows<S>, map: impl Fn(S::i32s) -> S::i32s) {
        let first = rows[0];
        for (row, values) in rows[..self.longest()].iter_mut().enumerate() {
            *values = map(self.has(row).select(*values, first));
        }
    }
}

/// For each of the first `count` cuts, rounded up to a multiple of four, sums the values of the rows ranked above it.
#[inline(always)]
pub(crate) fn sums_above<S: Simd>(
    ranks: &CohortRows<S>,
    values: &[S::i32s],
    (cuts, count): (&CohortRows<S>, usize),
    sums: &mut CohortRows<S>,
) {
    let zero = splat(ranks[0].token(), 0);
    let groups = count.div_ceil(4);
    for (cuts, out) in cuts.as_chunks::<4>().0.iter().zip(sums.as_chunks_mut::<4>().0).take(groups) {
        let mut sums = [zero; 4];
        for (rank, &value) in ranks.iter().zip(values) {
            for (sum, &cut) in sums.iter_mut().zip(cuts) {
                *sum += rank.simd_gt(cut).select(value, zero);
            }
        }
        *out = sums;
    }
}

/// `Σ L²` over the classes, where `L` is a class's weight up to the cut. Rows must be grouped by class.
#[inline(always)]
pub(crate) fn squares_up_to<S: Simd>(
    ranks: &CohortRows<S>,
    classes: &CohortRows<S>,
    weights: &[S::i32s],
    cut: S::i32s,
) -> S::i32s {
    let zero = splat(cut.token(), 0);
    let mut squares = zero;
    let mut class = classes[0];
    let mut class_weight = zero;
    for (row, &weight) in weights.iter().enumerate().take(SMALL) {
        let before = classes[row].simd_eq(class).select(class_weight, zero);
        let weight = ranks[row].simd_gt(cut).select(zero, weight);
        class_weight = before + weight;
        class = classes[row];
        // after² − before² = (after − before)·(before + after)
        squares += weight * (before + class_weight);
    }
    squares
}

/// For each row, the weight of the rows of its own class that precede it, by rank and then by place.
#[inline(always)]
pub(crate) fn same_class_before<S: Simd>(
    ranks: &CohortRows<S>,
    classes: &CohortRows<S>,
    weights: &[S::i32s],
    preceding: &mut CohortRows<S>,
) {
    let zero = splat(ranks[0].token(), 0);
    for (row, &weight) in weights.iter().enumerate().take(SMALL) {
        let mut own = zero;
        for earlier in 0..row {
            let is_same_class = classes[earlier].simd_eq(classes[row]);
            let ranks_higher = ranks[earlier].simd_gt(ranks[row]);
            preceding[earlier] += (is_same_class & ranks_higher).select(weight, zero);
            own += (is_same_class & !ranks_higher).select(weights[earlier], zero);
        }
        preceding[row] = own;
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    fn check<S: Simd>(simd: S, longest: usize, random: &mut Random) {
        let nodes = [(); MOST_LANES].map(|()| (random.below(100), 1 + random.below(longest)));
        let cells = random_padded(random, 200, 5);
        let cohort = Cohort::new(simd, |lane| nodes[lane].0..nodes[lane].0 + nodes[lane].1);
        let [mut ranks, mut classes, mut weights, mut sums, mut preceding] = [[splat(simd, 0); SMALL]; 5];
        for (offset, out) in [(0, &mut ranks), (7, &mut classes), (50, &mut weights)] {
            cohort.read(&cells, splat(simd, offset), 1, out);
            cohort.pad(out, |values| values);
        }
        let len = cohort.longest();
        sums_above::<S>(&ranks, &weights[..len], (&ranks, len), &mut sums);
        same_class_before::<S>(&ranks, &classes, &weights[..len], &mut preceding);
        for (lane, row) in (0..lanes::<S>()).flat_map(|lane| (0..len).map(move |row| (lane, row))) {
            let cell =
                |offset: usize, row: usize| cells[offset + nodes[lane].0 + row * usize::from(row < nodes[lane].1)];
            let sum = |keep: &dyn Fn(usize) -> bool| (0..len).filter(|&i| keep(i)).map(|i| cell(50, i)).sum::<i32>();
            assert_eq!(ranks[row][lane], cell(0, row));
            let rows = Vec::from_iter(0..len);
            let runs = rows.chunk_by(|&a, &b| cell(7, a) == cell(7, b));
            let squares = runs.map(|run| sum(&|i| run.contains(&i) && cell(0, i) <= cell(0, row)).pow(2)).sum::<i32>();
            assert_eq!(squares_up_to::<S>(&ranks, &classes, &weights[..len], ranks[row])[lane], squares);
            assert_eq!(sums[row][lane], sum(&|i| cell(0, i) > cell(0, row)));
            assert_eq!(
                preceding[row][lane],
                sum(&|i| cell(7, i) == cell(7, row) && (cell(0, i), i) < (cell(0, row), row))
            );
        }
    }

    #[test]
    fn every_lane_equals_its_node_alone() {
        let random = &mut Random::new(0);
        for (level, longest) in supported_levels().into_iter().flat_map(|level| (1..=SMALL).map(move |n| (level, n))) {
            dispatch!(level, simd => check(simd, longest, random));
        }
    }

    #[test]
    #[should_panic(expected = "a node lies beyond the cells")]
    fn an_offset_that_would_wrap_is_refused() {
        fn read<S: Simd>(simd: S) {
            let cohort = Cohort::new(simd, |_| 0..4);
            cohort.read(&[0; 64], splat(simd, 2), usize::MAX / 2 + 1, &mut [splat(simd, 0); SMALL]);
        }
        dispatch!(supported_levels()[0], simd => read(simd));
    }
}
