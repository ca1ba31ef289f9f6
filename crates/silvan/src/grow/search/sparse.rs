//! A node of a sparse table, as one feature sees it: the rows that store a value, and for each class one row that
//! stands for all its zeros.
//!
//! Its sums to the left of any cut equal the whole node's, so a search costs only as much as the stored values.

use std::ops::SubAssign;

use super::node_sums::{Form, NodeSums, Plane};
use crate::grow::training::Training;
use crate::kernels::gain::Impurity;
use crate::kernels::memory::Aligned;
use crate::kernels::vector::PADDING;

/// Scores are rounded to float32, so a bound is raised by this factor.
const BOUND_MARGIN: f64 = 1.001;

pub(crate) struct SparseSums {
    sums: NodeSums,
    ranks: Aligned<i32>,
    /// The totals of the whole node's planes before narrowing, in the wide form.
    wide_totals: Vec<i64>,
    /// For [`Self::may_beat`]: `‖v‖²` of each class, if the node has such a bound, and the greatest `v·v'` or zero.
    squares: Vec<f64>,
    overlap: f64,
}

impl SparseSums {
    pub(in crate::grow) fn new(training: &Training) -> Self {
        Self {
            sums: NodeSums::new(training),
            ranks: Aligned::default(),
            wide_totals: Vec::new(),
            squares: Vec::new(),
            overlap: 0.0,
        }
    }

    /// Copies what all features share from the sums of the `whole` node.
    #[inline(always)]
    pub fn prepare(&mut self, whole: &NodeSums) {
        let sums = &mut self.sums;
        sums.node_len = whole.len;
        sums.weight = whole.weight;
        sums.form = whole.form;
        sums.runs = whole.runs;
        sums.min_weight = whole.min_weight;
        sums.planes.clone_from(&whole.planes);
        self.wide_totals.clear();
        let wide_planes = whole.planes.iter().filter(|_| whole.form == Form::Wide);
        self.wide_totals.extend(wide_planes.map(|plane| whole.wide[plane.values()].iter().sum::<i64>()));

        self.squares.clear();
        if whole.impurity == Impurity::Gini && whole.form == Form::Narrow {
            let totals = || whole.planes[..whole.runs].iter().map(|plane| i64::from(plane.total));
            let (weight, of_totals) = (i64::from(whole.weight), totals().map(|total| total * total).sum::<i64>());
            self.squares.extend(totals().map(|total| (weight * (weight - 2 * total) + of_totals) as f64));
            self.overlap = (of_totals - 2 * weight * totals().fold(weight, i64::min)).max(0) as f64;
        }
    }

    /// The sums and the ranks of the feature that was last taken.
    #[inline(always)]
    pub fn feature(&self) -> (&NodeSums, &[i32]) {
        (&self.sums, &self.ranks)
    }

    /// Whether some cut of that feature may score more than this. Most rare features cannot, by Gini.
    ///
    /// One side of any cut has no zeros. With `L` its weight in a class, `n` the node's weight, and `v` the vector of
    /// class totals subtracted from `n` in that class, the [score](crate::kernels::gain) is `‖Σ L·v‖² / (l·r)`. The
    /// square is at most `l·max(L·‖v‖²) + l²·max(v·v')`, and the bound is greatest if the side has all stored rows.
    #[inline(always)]
    pub fn may_beat(&self, score: f64) -> bool {
        let (mut weight, mut greatest) = (0.0, 0.0f64);
        for ((plane, &zeros), square) in self.sums.planes.iter().zip(&*self.sums.narrow).zip(&self.squares) {
            let stored = f64::from(plane.total - zeros);
            weight += stored;
            greatest = greatest.max(stored * square);
        }
        let bound = (greatest + weight * self.overlap) * BOUND_MARGIN;
        self.squares.is_empty() || bound >= score * (f64::from(self.sums.weight) - weight)
    }

    /// Makes sums and ranks to search instead of the node's, or returns false if they would be little smaller. `stored`
    /// has the index within the node and the rank of each stored value.
    #[inline(always)]
    pub fn take_feature(&mut self, whole: &NodeSums, stored: &[(u32, i32)], zero: i32) -> bool {
        let Self { sums, ranks, wide_totals, .. } = self;
        // The rows that stand for zeros come first: one for each run, or just one.
        let zero_rows = whole.runs.max(1);
        let len = zero_rows + stored.len();
        let stride = len + PADDING;
        if 2 * len > whole.len {
            return false;
        }
        let ranks = ranks.grown(stride);
        ranks[..zero_rows].fill(zero);
        ranks[zero_rows..].iter_mut().zip(stored).for_each(|(out, &(_, rank))| *out = rank);
        let plane_of = sums.plane_of.grown(stride);
        if whole.runs > 0 {
            (0..zero_rows).for_each(|plane| plane_of[plane] = plane as i32);
            plane_of[zero_rows..]
                .iter_mut()
                .zip(stored)
                .for_each(|(out, &(row, _))| *out = whole.plane_of[row as usize]);
        }
        sums.len = len;
        for (index, plane) in sums.planes.iter_mut().enumerate() {
            // The runs share the first stretch of values, and each other plane has its own.
            *plane = Plane { rows: 0..len, start: (index + 1).saturating_sub(zero_rows) * stride, ..*plane };
        }
        let room = (whole.planes.len() + 1 - zero_rows) * stride;
        let rows = Stored { whole, stored, plane_of, stride };
        if whole.form == Form::Wide {
            sums.wide.resize(sums.wide.len().max(room), 0);
            rows.fill(&whole.wide, &mut sums.wide, |plane| wide_totals[plane]);
        } else {
            rows.fill(&whole.narrow, sums.narrow.grown(room), |plane| whole.planes[plane].total);
        }
        true
    }
}

struct Stored<'a> {
    whole: &'a NodeSums,
    stored: &'a [(u32, i32)],
    plane_of: &'a [i32],
    stride: usize,
}

impl Stored<'_> {
    /// Copies the values of the stored rows, and leaves the rest of each plane's total to a row of zeros.
    #[inline(always)]
    fn fill<T: Copy + Default + SubAssign>(&self, values: &[T], out: &mut [T], total: impl Fn(usize) -> T) {
        let Self { whole, stored, plane_of, stride } = *self;
        let zero_rows = whole.runs.max(1);
        if whole.runs > 0 {
            let (rests, out) = out.split_at_mut(zero_rows);
            rests.iter_mut().enumerate().for_each(|(plane, rest)| *rest = total(plane));
            for ((out, &(row, _)), &plane) in out.iter_mut().zip(stored).zip(&plane_of[zero_rows..]) {
                *out = values[row as usize];
                rests[plane as usize] -= *out;
            }
        }
        for (index, plane) in whole.planes.iter().enumerate().skip(whole.runs) {
            let (rests, out) = out[(index + 1 - zero_rows) * stride..].split_at_mut(zero_rows);
            let mut rest = total(index);
            for (out, &(row, _)) in out.iter_mut().zip(stored) {
                *out = values[plane.start + row as usize];
                rest -= *out;
            }
            rests.fill(T::default());
            rests[0] = rest;
        }
    }
}
