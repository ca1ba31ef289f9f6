//! Holds each plane's sum to the left of each candidate cut, and scans those sums for the best cut.

use fearless_simd::prelude::*;

use super::binned::Binning;
use super::node_sums::{Form, NodeSums};
use super::random_cuts::{RandomCut, all_ones_if};
use crate::kernels::gain::{BLOCKED, Best, Gain, Impurity, Overall};
use crate::kernels::memory::Aligned;
use crate::kernels::sums::{sum_up_to, sums_by_lane};
use crate::kernels::vector::{indices, lanes, load, splat, steps, store};

/// Up to this many bins, a pass over a plane for each cut beats a pass with a cut in each lane.
const FEW_BINS: usize = 4;
/// It does for a few more bins, where a plane has this many rows for each.
const ROWS_PER_PASS: usize = 24;
/// Several planes that are shorter than this on average do better in one histogram.
const LONG_PLANE: usize = 48;

#[derive(Default)]
pub(crate) struct LeftSums {
    /// A row for each plane and a column for each cut. Rows are padded to whole vectors.
    cells: Aligned<i32>,
    stride: usize,
}

impl LeftSums {
    /// Makes room for so many cuts, and returns the cells.
    #[inline(always)]
    pub(super) fn reshape<S: Simd>(&mut self, sums: &NodeSums, cuts: usize) -> &mut [i32] {
        self.stride = cuts.next_multiple_of(lanes::<S>());
        // `may_reach` reads one column further.
        self.cells.grown(sums.planes.len() * self.stride + 1)
    }

    /// Tries the rank of each row of a small node as a cut. `cuts` holds those ranks, and repeats to fill its last
    /// vector.
    #[inline(always)]
    pub(super) fn try_row_ranks<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        cuts: &[i32],
        missing: Option<i32>,
        overall: &mut Overall<S>,
        attempt: usize,
    ) {
        self.reshape::<S>(sums, sums.len);
        for (index, plane) in sums.planes.iter().enumerate() {
            let ranks = &cuts[plane.rows.clone()];
            let values = &sums.narrow[plane.values()];
            for at in steps::<S>(sums.len) {
                let left = sums_by_lane(simd, ranks, values, load(simd, cuts, at));
                store::<S>(left, &mut self.cells, index * self.stride + at);
            }
        }
        let highest_present =
            |missing| (0..sums.len).max_by_key(|&row| if cuts[row] == missing { -1 } else { cuts[row] });
        self.try_columns(simd, sums, Some(cuts), missing.and_then(highest_present), overall, attempt);
    }

    /// Whether the bins are so few that [`Self::sum_directly`] beats a histogram.
    #[inline(always)]
    pub(super) fn sums_directly<S: Simd>(sums: &NodeSums, binning: &Binning) -> bool {
        // The fewer the bins, the more the rows of a histogram wait for each other.
        let long = LONG_PLANE.min(binning.count.saturating_mul(binning.count) / 2);
        // The rows of a sparse feature are not grouped by class.
        let are_long = (sums.len >= long * sums.runs && sums.len == sums.node_len) || sums.runs == 0;
        (binning.count <= lanes::<S>()) & binning.bins.first_key().is_some() & are_long & (sums.form != Form::Wide)
    }

    /// Fills in the sums without a histogram, for bins that fit one vector and have one key each.
    #[inline(always)]
    pub(super) fn sum_directly<S: Simd>(&mut self, simd: S, sums: &NodeSums, binning: &Binning, keys: &[i32]) {
        let first = binning.bins.first_key().unwrap_or(0);
        let count = binning.count;
        for (plane, cells) in sums.planes.iter().zip(self.cells.chunks_exact_mut(lanes::<S>())) {
            let keys = &keys[plane.rows.start..];
            let values = &sums.narrow[plane.start..];
            let len = plane.rows.len();
            let mut left = splat(simd, plane.total);
            if (count <= FEW_BINS && (sums.runs == 0 || sums.len >= ROWS_PER_PASS * sums.runs))
                || (count <= lanes::<S>() * 5 / 8 && len >= ROWS_PER_PASS * count)
            {
                for bin in 0..count as i32 - 1 {
                    let sum = sum_up_to(simd, keys, values, len, first + bin);
                    left = indices(simd, 0).simd_eq(bin).select(splat(simd, sum), left);
                }
            } else {
                left = sums_by_lane(simd, &keys[..len], &values[..len], indices(simd, first as usize));
            }
            left.store_slice(cells);
        }
    }

    /// The best score of the random cuts, and the index of the first that has it.
    #[inline(always)]
    pub(super) fn best_random_cut<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        cuts: &[RandomCut],
        ranks: &[i32],
        segment_len: usize,
    ) -> (f32, i32) {
        self.reshape::<S>(sums, cuts.len());
        for (plane, cells) in sums.planes.iter().zip(self.cells.chunks_exact_mut(self.stride)) {
            store::<S>(splat(simd, 0), cells, self.stride - lanes::<S>());
            for (cell, cut) in cells.iter_mut().zip(cuts) {
                let ranks = &ranks[cut.segment * segment_len + plane.rows.start..];
                *cell = if sums.form == Form::Wide {
                    let rows = ranks.iter().zip(&sums.wide[plane.values()]);
                    plane
                        .narrow(rows.map(|(&rank, value)| value & all_ones_if::<i64>(cut.boundary.is_left(rank))).sum())
                } else {
                    cut.left_sum(simd, ranks, &sums.narrow[plane.start..], plane.rows.len())
                };
            }
        }
        self.scan(simd, sums, None).winner()
    }

    /// The best score of all columns, with missing values on the right.
    #[inline(always)]
    pub(super) fn best_score<S: Simd>(&self, simd: S, sums: &NodeSums) -> f32 {
        self.scan(simd, sums, None).winner().0
    }

    /// For a vector of columns of classes, whether a cut from each up to the next column may reach a score. It tries
    /// every corner: each class has its sum in the one column or in the other.
    #[inline(always)]
    pub(super) fn may_reach<S: Simd>(&self, simd: S, sums: &NodeSums, at: usize, score: f32) -> S::mask32s {
        let mut reaches = S::mask32s::splat(simd, false);
        for corner in 0..1usize << sums.runs.max(2) {
            let column = |class: usize| at + (corner >> class & 1);
            let scores = if let Form::Packed(packing) = sums.form {
                let words = packing.mix::<S>(load(simd, &self.cells, column(0)), load(simd, &self.cells, column(1)));
                packing.score(simd, sums.impurity, words)
            } else {
                let mut weight = splat(simd, 0);
                for class in 0..sums.runs {
                    weight += load(simd, &self.cells, class * self.stride + column(class));
                }
                let mut gain = Gain::new(simd, sums.impurity, weight, splat(simd, sums.weight));
                for (class, plane) in sums.planes[..sums.runs].iter().enumerate().skip(1) {
                    gain.add_plane(
                        load(simd, &self.cells, class * self.stride + column(class)),
                        splat(simd, plane.total),
                    );
                }
                gain.finish(load(simd, &self.cells, column(0)), splat(simd, sums.planes[0].total))
            };
            // Where rounding leaves a side of a corner without weight, it tells nothing of the cuts before it.
            reaches |= scores.simd_ge(score) | scores.simd_eq(BLOCKED);
        }
        reaches
    }

    /// Scores every column with missing values on the right, and then on the left, and notes the best in `overall`.
    ///
    /// If there are missing values, `before_missing` is the column that has all other rows to its left. Columns stand
    /// for `cuts`, or for their own numbers.
    #[inline(always)]
    pub(super) fn try_columns<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        cuts: Option<&[i32]>,
        mut before_missing: Option<usize>,
        overall: &mut Overall<S>,
        mut attempt: usize,
    ) {
        loop {
            overall.update(self.scan(simd, sums, cuts), attempt);
            let Some(column) = before_missing.take() else { return };
            self.move_missing_left(simd, sums, column);
            attempt += 1;
        }
    }

    /// Adds the sums of the missing values to every cut. They are what `column` lacks of the totals.
    #[inline(always)]
    fn move_missing_left<S: Simd>(&mut self, simd: S, sums: &NodeSums, column: usize) {
        for (index, plane) in sums.planes.iter().enumerate() {
            let cells = &mut self.cells[index * self.stride..][..self.stride];
            let missing_sum = plane.total - cells[column];
            for cells in cells.chunks_exact_mut(lanes::<S>()) {
                // Past the last row with a value, missing values would count twice, which could overflow a packed word.
                // With several planes, the right side's weight turns negative there, and that blocks the cut.
                let left = S::i32s::from_slice(simd, cells);
                let is_cut = left.simd_ne(plane.total) | S::mask32s::splat(simd, sums.planes.len() > 1);
                is_cut.select(left + missing_sum, left).store_slice(cells);
            }
        }
    }

    /// Scores all columns, and keeps the best in each lane.
    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, sums: &NodeSums, cuts: Option<&[i32]>) -> Best<S> {
        // A loop of their own spares the usual criteria a branch for each vector.
        match (sums.impurity, sums.needs_positive_leaves) {
            (Impurity::Gini, false) => self.scan_by(simd, Impurity::Gini, false, sums, cuts),
            (Impurity::Variance, false) => self.scan_by(simd, Impurity::Variance, false, sums, cuts),
            (rare, needs_positive_leaves) => self.scan_by(simd, rare, needs_positive_leaves, sums, cuts),
        }
    }

    #[inline(always)]
    fn scan_by<S: Simd>(
        &self,
        simd: S,
        impurity: Impurity,
        needs_positive_leaves: bool,
        sums: &NodeSums,
        cuts: Option<&[i32]>,
    ) -> Best<S> {
        let blocked = S::f32s::splat(simd, BLOCKED);
        let cells = &self.cells[..];
        let stride = self.stride;
        let mut best = Best::<S>::new(blocked, splat(simd, 0));
        if let Form::Packed(packing) = sums.form {
            for (at, words) in steps::<S>(stride).zip(cells[..stride].chunks_exact(lanes::<S>())) {
                best.update_higher(packing.score(simd, impurity, S::i32s::from_slice(simd, words)), indices(simd, at));
            }
            return best;
        }
        let counts_rows = sums.min_leaf > 1;
        let planes = &sums.planes[..sums.planes.len() - usize::from(counts_rows)];
        for at in steps::<S>(stride) {
            let first = load(simd, cells, at);
            let mut weight = first;
            for plane in 1..if sums.classify { planes.len() } else { 1 } {
                weight += load(simd, cells, plane * stride + at);
            }
            let mut gain = Gain::new(simd, impurity, weight, splat(simd, sums.weight));
            for (index, plane) in planes.iter().enumerate().skip(1) {
                gain.add_plane(load(simd, cells, index * stride + at), splat(simd, plane.total));
            }
            let mut scores = gain.finish(first, splat(simd, planes[0].total));
            if needs_positive_leaves {
                let left = load(simd, cells, stride + at);
                scores = (left.simd_gt(0) & left.simd_lt(planes[1].total)).select(scores, blocked);
            }
            if let Some(least) = sums.min_weight {
                scores = (weight.simd_ge(least) & weight.simd_le(sums.weight - least)).select(scores, blocked);
            }
            if let Some(limits) = &sums.limits {
                let allowed =
                    limits.allow::<S>((weight, sums.weight), (load(simd, cells, stride + at), planes[1].total));
                scores = allowed.select(scores, blocked);
            }
            if counts_rows {
                let rows = load(simd, cells, planes.len() * stride + at);
                let allowed = rows.simd_ge(sums.min_leaf) & rows.simd_le(sums.node_len as i32 - sums.min_leaf);
                scores = allowed.select(scores, blocked);
            }
            match cuts {
                Some(cuts) => best.update(scores, load(simd, cuts, at)),
                None => best.update_higher(scores, indices(simd, at)),
            }
        }
        best
    }
}
