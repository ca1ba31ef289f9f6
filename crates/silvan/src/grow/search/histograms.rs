//! Adds up a node's planes by bin.
//!
//! Counting and reading are separate steps, because a vector load right after narrow stores stalls.

use std::ops::AddAssign;

use fearless_simd::prelude::*;

use super::binned::Binning;
use super::node_sums::{Form, NodeSums};
use crate::kernels::memory::Aligned;
use crate::kernels::sums::{HistogramFiller, RunningSum};
use crate::kernels::vector::{indices, lanes, load, splat, steps, store};

/// Rows take turns at so many copies of a small histogram, so that those in one bin need not wait for each other.
const COPIES: usize = 4;

/// A row of bins for each plane of each feature in hand. All are zero again once they are read.
#[derive(Default)]
pub(super) struct Histograms {
    filler: HistogramFiller,
    narrow: Aligned<i32>,
    /// For the wide form, and for paired planes.
    wide: Aligned<i64>,
}

impl Histograms {
    /// Counts one feature, whose cells begin at `first`.
    #[inline(always)]
    pub fn count<S: Simd>(&mut self, simd: S, sums: &NodeSums, binning: &Binning, keys: &[i32], first: usize) {
        let mut pass = Pass { filler: &mut self.filler, sums, binning, keys };
        let stride = binning.stride::<S>();
        if sums.is_paired {
            pass.run(simd, &mut self.wide, first, 0, &sums.paired);
        }
        // One pass serves all runs of rows.
        let mut plane = 2 * usize::from(sums.is_paired);
        while plane < sums.planes.len() {
            let (runs, start) = if plane < sums.runs { (sums.runs, 0) } else { (0, sums.planes[plane].start) };
            match sums.form {
                Form::Wide => pass.run(simd, &mut self.wide, first + plane * stride, runs, &sums.wide[start..]),
                _ => pass.run(simd, &mut self.narrow, first + plane * stride, runs, &sums.narrow[start..]),
            }
            plane += runs.max(1);
        }
    }

    /// Writes a row of `stride` running sums for each plane of the feature whose cells begin at `first`.
    #[inline(always)]
    pub fn read<S: Simd>(&mut self, simd: S, sums: &NodeSums, first: usize, stride: usize, cells: &mut [i32]) {
        if sums.is_paired {
            let mut running = [RunningSum::new(simd); 2];
            let (weights, targets) = cells.split_at_mut(stride);
            for (at, pairs) in steps::<S>(stride).zip(self.wide[first..][..stride].chunks_exact_mut(lanes::<S>())) {
                // Each pair is a weight in its low half and a target in its high half; this parts them.
                let (front, back) = pairs.split_at(lanes::<S>() / 2);
                let front: S::i32s = S::i64s::from_slice(simd, front).bitcast();
                let (low, high) = front.deinterleave(S::i64s::from_slice(simd, back).bitcast::<S::i32s>());
                let (low, high) = if cfg!(target_endian = "little") { (low, high) } else { (high, low) };
                pairs.fill(0);
                store::<S>(running[0].add(low), weights, at);
                store::<S>(running[1].add(high), targets, at);
            }
        }
        for (index, plane) in sums.planes.iter().enumerate().skip(2 * usize::from(sums.is_paired)) {
            let cells = &mut cells[index * stride..][..stride];
            let bins = first + index * stride;
            if sums.form == Form::Wide {
                let mut sum = 0;
                for (cell, bin) in cells.iter_mut().zip(&mut self.wide[bins..]) {
                    sum += std::mem::take(bin);
                    *cell = plane.narrow(sum);
                }
                continue;
            }
            let mut running = RunningSum::new(simd);
            let bins = self.narrow[bins..][..stride].chunks_exact_mut(lanes::<S>());
            for (cells, bins) in cells.chunks_exact_mut(lanes::<S>()).zip(bins) {
                running.add(S::i32s::from_slice(simd, bins)).store_slice(cells);
                splat(simd, 0).store_slice(bins);
            }
        }
    }
}

/// A pass over a node's rows.
struct Pass<'a> {
    filler: &'a mut HistogramFiller,
    sums: &'a NodeSums,
    binning: &'a Binning,
    keys: &'a [i32],
}

impl Pass<'_> {
    /// Adds `values` into one row of bins from cell `first` on, or into one for each of the `runs`.
    #[inline(always)]
    fn run<S: Simd, T>(&mut self, simd: S, all: &mut Aligned<T>, first: usize, runs: usize, values: &[T])
    where
        T: Copy + Default + AddAssign,
    {
        let stride = self.binning.stride::<S>();
        let Self { filler, sums, binning, keys } = self;

        let size = runs.max(1) * stride;
        let values = &values[..sums.len];
        let copies = if values.len() >= 2 * size { COPIES } else { 1 };
        // The odd cache line keeps the copies from competing for the same cache sets.
        let copy_len = size + 16;
        let cells = all.grown(first + copies * copy_len);
        let cells = &mut cells[first..][..copies * copy_len];
        // Lane `i` adds to copy `i % copies`.
        let copy_offsets = (indices(simd, 0) & (copies as i32 - 1)) * copy_len as i32;
        let bins = binning.bins;
        let planes = &sums.plane_of[..];
        filler.count::<S, T>(
            cells,
            values,
            #[inline(always)]
            |at| {
                let bins = bins.of::<S>(load(simd, keys, at)) + copy_offsets;
                if runs > 1 { bins + load(simd, planes, at) * stride as i32 } else { bins }
            },
        );
        let (whole, others) = cells.split_at_mut(copy_len);
        for copy in 0..copies - 1 {
            move_onto(whole, &mut others[copy * copy_len..][..size]);
        }
    }
}

/// Adds `part` to `whole`, and leaves zeros. As arguments, the two are known not to overlap, which lets this vectorise.
#[inline(always)]
fn move_onto<T: Copy + Default + AddAssign>(whole: &mut [T], part: &mut [T]) {
    whole.iter_mut().zip(part).for_each(|(whole, part)| *whole += std::mem::take(part));
}
