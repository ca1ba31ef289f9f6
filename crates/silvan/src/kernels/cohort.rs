//! Lays small nodes side by side, one in each lane.
//!
//! A small node alone spends its time on reductions, set-up and mispredicted branches. In a cohort, a vector holds one
//! row of every node, so nothing is reduced and all nodes share the rest.

#![allow(unsafe_code)]

use std::ops::Range;

use fearless_simd::i32x4;
use fearless_simd::prelude::*;

use super::vector::{MOST_LANES, indices, lanes, splat};

/// The most rows in a small node.
pub(crate) const SMALL: usize = 32;

/// A vector for each row of a cohort's longest node. Shorter nodes repeat their first row.
pub(crate) type CohortRows<S> = [<S as Simd>::i32s; SMALL];

/// Where the nodes' rows lie.
pub(crate) struct Cohort<S: Simd> {
    starts: S::u32s,
    last_start: usize,
    pub lens: S::i32s,
    longest: usize,
}

impl<S: Simd> Cohort<S> {
    /// Takes the rows of each lane's node.
    #[inline(always)]
    pub fn new(simd: S, rows: impl Fn(usize) -> Range<usize>) -> Self {
        let (mut starts, mut lens) = (S::u32s::splat(simd, 0), splat(simd, 0));
        for lane in 0..lanes::<S>() {
            let rows = rows(lane);
            (starts[lane], lens[lane]) = (rows.start as u32, (rows.end - rows.start) as i32);
        }
        Self { starts, last_start: starts.reduce_max() as usize, lens, longest: lens.reduce_max() as usize }
    }

    #[inline(always)]
    pub fn longest(&self) -> usize {
        self.longest.min(SMALL)
    }

    /// The nodes that have this row.
    #[inline(always)]
    pub fn has(&self, row: usize) -> S::mask32s {
        self.lens.simd_gt(row as i32)
    }

    /// Turns each node's rows across the lanes. They lie in one of several padded `arrays`, which begin `stride` apart.
    #[inline(always)]
    pub fn read(&self, cells: &[i32], arrays: S::i32s, stride: usize, out: &mut CohortRows<S>) {
        let (simd, len) = (self.lens.token(), self.longest().next_multiple_of(4));
        let last_array = arrays.cast_unsigned().reduce_max() as usize;
        assert!(last_array.saturating_mul(stride).saturating_add(self.last_start + len) <= cells.len());
        let mut nodes = [cells.as_ptr(); MOST_LANES];
        for (lane, node) in nodes[..lanes::<S>()].iter_mut().enumerate() {
            *node = node.wrapping_add(arrays[lane] as usize * stride + self.starts[lane] as usize);
        }
        for (group, out) in out[..len].as_chunks_mut::<4>().0.iter_mut().enumerate() {
            let mut quarters = [splat(simd, 0); 4];
            for (lane, node) in nodes[..lanes::<S>()].iter().enumerate() {
                // SAFETY: no lane's array or start is beyond the last, whose rows were seen to end within the cells.
                let rows = i32x4::load_array(simd, unsafe { node.add(4 * group).cast::<[i32; 4]>().read() });
                let (quarter, block) = (&mut quarters[4 * lane / lanes::<S>()], lane % (lanes::<S>() / 4));
                *quarter = (indices(simd, 0) >> 2).simd_eq(block as i32).select(S::i32s::block_splat(rows), *quarter);
            }
            let (front, back) = (quarters[0].deinterleave(quarters[1]), quarters[2].deinterleave(quarters[3]));
            let (even, odd) = (front.0.deinterleave(back.0), front.1.deinterleave(back.1));
            *out = [even.0, odd.0, even.1, odd.1];
        }
    }

    /// Applies `map` to what was read, and makes the shorter nodes repeat their first row.
    #[inline(always)]
    pub fn pad(&self, rows: &mut CohortRows<S>, map: impl Fn(S::i32s) -> S::i32s) {
        let first = rows[0];
        for (row, values) in rows[..self.longest()].iter_mut().enumerate() {
            *values = map(self.has(row).select(*values, first));
        }
    }
}

/// For each of `count` cuts, and on to a whole group of four, the sum of the values of the rows whose rank is above it.
#[inline(always)]
pub(crate) fn sums_above<S: Simd>(
    ranks: &CohortRows<S>,
    values: &[S::i32s],
    (cuts, count): (&CohortRows<S>, usize),
    sums: &mut CohortRows<S>,
) {
    let (zero, groups) = (splat(ranks[0].token(), 0), count.div_ceil(4));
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

/// The sum over the classes of their squared weight up to a cut. Rows are grouped by class.
#[inline(always)]
pub(crate) fn squares_up_to<S: Simd>(
    ranks: &CohortRows<S>,
    classes: &CohortRows<S>,
    weights: &[S::i32s],
    cut: S::i32s,
) -> S::i32s {
    let zero = splat(cut.token(), 0);
    let (mut squares, mut kin, mut class) = (zero, zero, classes[0]);
    for (row, &weight) in weights.iter().enumerate().take(SMALL) {
        let before = classes[row].simd_eq(class).select(kin, zero);
        let weight = ranks[row].simd_gt(cut).select(zero, weight);
        (kin, class) = (before + weight, classes[row]);
        squares += weight * (before + kin);
    }
    squares
}

/// For each row, the weight of the rows of its own class that precede it, by rank and then by place.
#[inline(always)]
pub(crate) fn same_class_before<S: Simd>(
    ranks: &CohortRows<S>,
    classes: &CohortRows<S>,
    weights: &[S::i32s],
    kin: &mut CohortRows<S>,
) {
    let zero = splat(ranks[0].token(), 0);
    for (row, &weight) in weights.iter().enumerate().take(SMALL) {
        let mut own = zero;
        for earlier in 0..row {
            let (is_kin, follows) = (classes[earlier].simd_eq(classes[row]), ranks[earlier].simd_gt(ranks[row]));
            kin[earlier] += (is_kin & follows).select(weight, zero);
            own += (is_kin & !follows).select(weights[earlier], zero);
        }
        kin[row] = own;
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
        let (cells, cohort) =
            (random_padded(random, 200, 5), Cohort::new(simd, |lane| nodes[lane].0..nodes[lane].0 + nodes[lane].1));
        let [mut ranks, mut classes, mut weights, mut sums, mut kin] = [[splat(simd, 0); SMALL]; 5];
        for (offset, out) in [(0, &mut ranks), (7, &mut classes), (50, &mut weights)] {
            cohort.read(&cells, splat(simd, offset), 1, out);
            cohort.pad(out, |values| values);
        }
        let len = cohort.longest();
        sums_above::<S>(&ranks, &weights[..len], (&ranks, len), &mut sums);
        same_class_before::<S>(&ranks, &classes, &weights[..len], &mut kin);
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
            assert_eq!(kin[row][lane], sum(&|i| cell(7, i) == cell(7, row) && (cell(0, i), i) < (cell(0, row), row)));
        }
    }

    #[test]
    fn every_lane_equals_its_node_alone() {
        let random = &mut Random::new(0);
        for (level, longest) in supported_levels().into_iter().flat_map(|level| (1..=SMALL).map(move |n| (level, n))) {
            dispatch!(level, simd => check(simd, longest, random));
        }
    }
}
