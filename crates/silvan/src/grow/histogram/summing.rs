//! Sums the listed rows of some shards, left of every cut of one block.

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::shard::Shard;
use crate::kernels::boosting::histogram::{BYTE_BINS, CutSums, add_rows, add_sparse_rows, add_sums, take_margin};
use crate::kernels::boosting::words::{BATCH, Word};
use crate::kernels::memory::Aligned;
use crate::kernels::vector::MOST_LANES;
use crate::prepare::binned::{Binning, Block, Layout, joint_bins};

/// One thread's buffers.
#[derive(Default)]
pub(super) struct Summer {
    /// All zeros between two batches.
    histogram: Aligned<Word>,
    /// One column's bins, and the same in the order of its levels.
    columns: Aligned<Word>,
    /// The sums of a batch after the first.
    batch: Aligned<i32>,
}

impl Summer {
    /// Sums one list of each shard. `orders` has the block's part of the tree's [orders](super::orders).
    #[simd]
    pub fn sum<S: Simd>(
        &mut self,
        simd: S,
        block: &Block,
        orders: &[u8],
        shards: &[Shard],
        list: usize,
        sums: &mut [i32],
    ) {
        let histogram = &mut self.histogram.grown(block.bins())[..block.bins()];
        let columns = self.columns.grown(2 * BYTE_BINS);
        let mut pending = shards.iter().map(|shard| (shard, shard.listed(list))).filter(|part| !part.1.is_empty());
        let mut part = pending.next();
        for batch in 0.. {
            let (mut room, mut total) = (BATCH, 0);
            while let Some((shard, ids)) = part.filter(|_| room > 0) {
                let (ids, rest) = ids.split_at(ids.len().min(room));
                let first = shard.rows.start;
                match &block.layout {
                    Layout::Dense { bundles, bytes } => {
                        add_rows(histogram, &bytes[first * bundles.len()..], bundles.len(), &shard.words, ids);
                    }
                    Layout::Sparse { starts, entries, .. } => {
                        total += add_sparse_rows(histogram, &starts[first..], entries, &shard.words, ids);
                    }
                }
                room -= ids.len();
                part = if rest.is_empty() { pending.next() } else { Some((shard, rest)) };
            }

            let own = if batch == 0 { &mut *sums } else { &mut self.batch.grown(sums.len())[..sums.len()] };
            Drain { block, orders, sums: CutSums::new(own) }.empty(simd, histogram, total, columns);
            if batch > 0 {
                add_sums(sums, &self.batch);
            }
            if part.is_none() {
                break;
            }
        }
    }
}

/// Turns a block's histogram into the sums of its cuts.
struct Drain<'a> {
    block: &'a Block,
    orders: &'a [u8],
    sums: CutSums<'a>,
}

impl Drain<'_> {
    /// Leaves the histogram zero. A sparse block needs the `total` of its words.
    #[inline(always)]
    fn empty<S: Simd>(&mut self, simd: S, histogram: &mut [Word], total: Word, buffers: &mut [Word]) {
        let (own, ordered) = buffers.split_at_mut(BYTE_BINS);
        let columns = &self.block.columns;
        match &self.block.layout {
            Layout::Dense { bundles, .. } => {
                for (bundle, joint) in bundles.iter().zip(histogram.chunks_exact_mut(BYTE_BINS)) {
                    let used = joint_bins(&columns[bundle.clone()]);
                    let mut left = used;
                    for index in bundle.clone() {
                        let bins = columns[index].all_bins();
                        if bundle.len() > 1 {
                            take_margin(&mut joint[..left], &mut own[..bins]);
                            left /= bins;
                        }
                        self.write(simd, index, if bundle.len() > 1 { &mut *own } else { &mut *joint }, ordered);
                    }
                    joint[..used.next_multiple_of(MOST_LANES)].fill(0);
                }
            }
            Layout::Sparse { .. } => {
                let mut stored = histogram.iter_mut();
                for (index, column) in columns.iter().enumerate() {
                    let mut rest = total;
                    for (bin, word) in own[..column.all_bins()].iter_mut().zip(&mut stored) {
                        *bin = std::mem::take(word);
                        rest -= *bin;
                    }
                    own[column.usual_bin().unwrap_or_default()] = rest;
                    self.write(simd, index, own, ordered);
                }
            }
        }
    }

    /// Writes the cuts of one column, given its bins at the front of a whole byte's.
    #[inline(always)]
    fn write<S: Simd>(&mut self, simd: S, index: usize, bins: &mut [Word], ordered: &mut [Word]) {
        let column = &self.block.columns[index];
        let (first, cuts) = (self.block.first_cuts[index], column.cuts_per_side());
        let missing = column.has_missing.then(|| bins[column.bins]);
        let bins = match column.binning {
            Binning::Levels => {
                let levels = &self.orders[first..][..column.bins];
                ordered.iter_mut().zip(levels).for_each(|(bin, &level)| *bin = bins[usize::from(level)]);
                ordered
            }
            Binning::Edges(_) | Binning::Positions(_) => bins,
        };
        if cuts > column.bins {
            bins[column.bins..cuts].fill(0);
        }
        self.sums.accumulate(simd, first, 0, bins, cuts);
        if let Some(missing) = missing {
            self.sums.accumulate(simd, first + cuts, missing, bins, cuts);
        }
    }
}
