//! A table of each plane's sum to the left of each candidate cut, and the scan that finds the best of them.

use fearless_simd::prelude::*;

use super::Cut;
use super::node_sums::{Form, NodeSums};
use super::random::Offer;
use crate::kernels::gain::{BLOCKED, Best, Gain, Impurity};
use crate::kernels::sums::{Interleaved, accumulate, count, sum_up_to, sums_by_lane};
use crate::kernels::vector::{indices, lanes, load, splat, steps, store};

/// Up to this many bins, a pass over the rows for each cut beats a histogram.
const FEW_BINS: usize = 4;
/// It does for a few more bins, where a plane has this many rows for each.
const ROWS_PER_PASS: usize = 24;

#[derive(Default)]
pub(crate) struct LeftSums {
    /// A row for each plane, each a whole number of vectors long.
    cells: Vec<i32>,
    stride: usize,
    wide: Vec<i64>,
    interleaved: Box<Interleaved>,
    /// Each plane's sum over the gaps while they are tried on the left, and zero otherwise.
    gaps: Vec<i32>,
}

impl LeftSums {
    #[inline(always)]
    fn reshape<S: Simd>(&mut self, sums: &NodeSums, cuts: usize) {
        self.stride = cuts.next_multiple_of(lanes::<S>());
        if self.cells.len() < sums.planes.len() * self.stride || self.gaps.len() < sums.planes.len() {
            self.cells.resize(self.cells.len().max(sums.planes.len() * self.stride), 0);
            self.gaps.resize(self.gaps.len().max(sums.planes.len()), 0);
        }
    }

    /// The best of the cuts in `cuts`, which holds `sums.len` of them and repeats to fill its last vector.
    #[inline(always)]
    pub(super) fn best_of_cuts<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        cuts: &[i32],
        missing: Option<i32>,
    ) -> Cut {
        self.reshape::<S>(sums, sums.len);
        for (index, plane) in sums.planes.iter().enumerate() {
            let (ranks, values) = (&cuts[plane.rows.clone()], &sums.narrow[plane.values()]);
            for at in steps::<S>(sums.len) {
                let left = sums_by_lane(simd, ranks, values, load(simd, cuts, at));
                store::<S>(left, &mut self.cells, index * self.stride + at);
            }
        }
        let highest_present =
            |missing| (0..sums.len).max_by_key(|&row| if cuts[row] == missing { -1 } else { cuts[row] });
        self.best(simd, sums, Some(cuts), missing.and_then(highest_present), BLOCKED)
    }

    /// The best cut after one of `bin_count` bins, counted from `first_bin`. Gaps, if any, are alone in the last bin.
    #[inline(always)]
    pub(super) fn best_of_bins<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        bins: &[i32],
        (first_bin, bin_count): (i32, usize),
        has_gaps: bool,
        to_beat: f32,
    ) -> Cut {
        self.reshape::<S>(sums, bin_count);
        for (plane, cells) in sums.planes.iter().zip(self.cells.chunks_exact_mut(self.stride)) {
            let (padded_bins, bins) = (&bins[plane.rows.start..], &bins[plane.rows.clone()]);
            if sums.form == Form::Wide {
                self.wide.clear();
                self.wide.resize(self.stride, 0);
                count(&mut self.wide, bins, first_bin, &sums.wide[plane.values()]);
                let mut sum = 0;
                for (cell, part) in cells.iter_mut().zip(&self.wide) {
                    sum += part;
                    *cell = plane.narrow(sum);
                }
            } else if bin_count <= FEW_BINS
                || (bin_count <= lanes::<S>() * 5 / 8 && bins.len() >= ROWS_PER_PASS * bin_count)
            {
                let (values, mut left) = (&sums.narrow[plane.start..], splat(simd, plane.total));
                for bin in 0..bin_count as i32 - 1 {
                    let sum = sum_up_to(simd, padded_bins, values, bins.len(), first_bin + bin);
                    left = indices(simd, 0).simd_eq(bin).select(splat(simd, sum), left);
                }
                store::<S>(left, cells, 0);
            } else if bin_count <= lanes::<S>() {
                let cuts = indices(simd, first_bin as usize);
                store::<S>(sums_by_lane(simd, bins, &sums.narrow[plane.values()], cuts), cells, 0);
            } else if self.stride <= Interleaved::BINS.min(bins.len()) {
                self.interleaved.count(simd, cells, bins, first_bin, &sums.narrow[plane.values()]);
                accumulate(simd, cells);
            } else {
                cells.fill(0);
                count(cells, bins, first_bin, &sums.narrow[plane.values()]);
                accumulate(simd, cells);
            }
        }
        self.best(simd, sums, None, has_gaps.then(|| bin_count - 2), to_beat)
    }

    /// The best score of the offers, and the index of the first that has it.
    #[inline(always)]
    pub(super) fn best_of_offers<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        offers: &[Offer],
        ranks: &[i32],
        slot_len: usize,
    ) -> (f32, i32) {
        self.reshape::<S>(sums, offers.len());
        for (plane, cells) in sums.planes.iter().zip(self.cells.chunks_exact_mut(self.stride)) {
            store::<S>(splat(simd, 0), cells, self.stride - lanes::<S>());
            for (cell, offer) in cells.iter_mut().zip(offers) {
                let ranks = &ranks[offer.slot * slot_len + plane.rows.start..];
                *cell = if sums.form == Form::Wide {
                    let rows = ranks.iter().zip(&sums.wide[plane.values()]);
                    plane.narrow(rows.map(|(&rank, value)| value & -i64::from(offer.goes_left(rank))).sum())
                } else {
                    offer.left_sum(simd, ranks, &sums.narrow[plane.start..], plane.rows.len())
                };
            }
        }
        self.scan(simd, sums, None).winner()
    }

    /// `before_gaps` is the column that has every row but the gaps to its left, if there are gaps.
    #[inline(always)]
    fn best<S: Simd>(
        &mut self,
        simd: S,
        sums: &NodeSums,
        cuts: Option<&[i32]>,
        before_gaps: Option<usize>,
        to_beat: f32,
    ) -> Cut {
        let best = Cut::new(self.scan(simd, sums, cuts).winner_above(to_beat), false);
        let Some(column) = before_gaps else { return best };
        for (index, (plane, gaps)) in sums.planes.iter().zip(&mut self.gaps).enumerate() {
            *gaps = plane.total - self.cells[index * self.stride + column];
        }
        let with_gaps_left = Cut::new(self.scan(simd, sums, cuts).winner_above(to_beat), true);
        self.gaps[..sums.planes.len()].fill(0);
        best.or_if_better(with_gaps_left)
    }

    #[inline(always)]
    fn left<S: Simd>(&self, simd: S, plane: usize, at: usize) -> S::i32s {
        load(simd, &self.cells, plane * self.stride + at) + self.gaps[plane]
    }

    #[inline(always)]
    fn scan<S: Simd>(&self, simd: S, sums: &NodeSums, cuts: Option<&[i32]>) -> Best<S> {
        let counts_rows = sums.min_leaf > 1;
        let (planes, blocked) =
            (&sums.planes[..sums.planes.len() - usize::from(counts_rows)], S::f32s::splat(simd, BLOCKED));
        let mut best = Best::<S>::new(blocked, splat(simd, 0));
        if let Form::Packed(packing) = sums.form {
            for at in steps::<S>(self.stride) {
                // Past the last present row, gaps on the left would count twice and overflow their bits.
                let is_cut = load(simd, &self.cells, at).simd_ne(packing.total);
                let scores = packing.score(simd, sums.impurity, self.left(simd, 0, at));
                best.offer_later(is_cut.select(scores, blocked), indices(simd, at));
            }
            return best;
        }
        for at in steps::<S>(self.stride) {
            let first = self.left(simd, 0, at);
            let mut weight = first;
            for plane in 1..if sums.classify { planes.len() } else { 1 } {
                weight += self.left(simd, plane, at);
            }
            let mut gain = Gain::new(simd, sums.impurity, weight, splat(simd, sums.weight));
            for (index, plane) in planes.iter().enumerate().skip(1) {
                gain.add_channel(self.left(simd, index, at), splat(simd, plane.total));
            }
            let mut scores = gain.finish(first, splat(simd, planes[0].total));
            if sums.impurity == Impurity::Poisson {
                // A leaf must predict more than zero.
                let left = self.left(simd, 1, at);
                scores = (left.simd_gt(0) & left.simd_lt(planes[1].total)).select(scores, blocked);
            }
            if counts_rows {
                let rows = self.left(simd, planes.len(), at);
                let allowed = rows.simd_ge(sums.min_leaf) & rows.simd_le(sums.node_len as i32 - sums.min_leaf);
                scores = allowed.select(scores, blocked);
            }
            match cuts {
                Some(cuts) => best.offer(scores, load(simd, cuts, at)),
                None => best.offer_later(scores, indices(simd, at)),
            }
        }
        best
    }
}
