//! Groups columns into *blocks*, whose histograms are filled in one pass over the rows.
//!
//! Columns of few bins form a *bundle*: they share a byte, as its digits, so that one addition serves them all.
//!
//! A block also numbers its columns' *cuts*. A column has a cut after each bin, with missing values on the right. If it
//! has any, the same cuts follow with those on the left.

use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use rayon::prelude::*;

use super::column::{BinnedColumn, RowBins};
use crate::Result;
use crate::kernels::boosting::histogram::{BYTE_BINS, MOST_BYTES};
use crate::kernels::memory::zeros;
use crate::kernels::vector::MOST_LANES;
use crate::memory::ensure_room;

/// Fewer sparse columns than this are quicker to add up as dense ones.
const FEWEST_SPARSE_COLUMNS: usize = 256;
/// Each node pays for every bin of a bundle, which is worth it with so many rows in the table for each.
const ROWS_PER_BUNDLED_BIN: usize = 16;
const FEWEST_BUNDLED_BINS: usize = 32;
/// The last bundles, in which a column may still find room.
const OPEN_BUNDLES: usize = 32;
/// From so many rows on, threads share the rows of most nodes, and so need no block each.
const ROWS_SHARED_BY_ROW: usize = 50_000;
/// Nor is a narrower block worth its own pass over the rows.
const FEWEST_BUNDLES_PER_THREAD: usize = 6;
/// With more bins, a column's cuts are padded to whole vectors, so that the next column's are aligned.
const MOST_UNPADDED_BINS: usize = 96;
const ROWS_PER_TASK: usize = 1024;

pub(crate) struct Block {
    pub columns: Vec<BinnedColumn>,
    /// The number of each column's first cut, and then the number of all cuts.
    pub first_cuts: Vec<usize>,
    pub layout: Layout,
}

/// The bins of a block's columns, by row.
pub(crate) enum Layout {
    /// Each row has a byte for each bundle, which is a range of the columns.
    Dense { bundles: Vec<Range<usize>>, bytes: Vec<u8> },
    /// The bins of all columns are numbered in turn. Row `i` lies in `entries[starts[i]..starts[i + 1]]`, and otherwise
    /// in each column's usual bin.
    Sparse { bins: usize, starts: Vec<usize>, entries: Vec<u32> },
}

/// The order of the columns does not depend on the `threads`, so neither does the cut that wins a tie.
pub(super) fn arrange(columns: Vec<BinnedColumn>, rows: usize, threads: usize) -> Result<Vec<Arc<Block>>> {
    let is_sparse = |column: &BinnedColumn| column.usual_bin().is_some();
    let keeps_sparse = columns.iter().filter(|column| is_sparse(column)).count() >= FEWEST_SPARSE_COLUMNS;
    let (sparse, dense): (Vec<_>, Vec<_>) = columns.into_iter().partition(|column| keeps_sparse && is_sparse(column));
    ensure_room(rows, 2 * dense.len() + 32 * threads)?;

    let bundles = bundle(dense, rows);
    let is_shared_by_column = rows < ROWS_SHARED_BY_ROW && bundles.len() >= FEWEST_BUNDLES_PER_THREAD * threads;
    let blocks = bundles.len().div_ceil(MOST_BYTES).next_multiple_of(if is_shared_by_column { threads } else { 1 });
    let dense = deal(bundles, blocks).into_par_iter().map(|bundles| Block::dense(bundles, rows));
    let sparse = deal(sparse, threads).into_par_iter().map(|columns| Block::sparse(columns, rows));
    Ok(dense.chain(sparse).map(Arc::new).collect())
}

fn bundle(mut columns: Vec<BinnedColumn>, rows: usize) -> Vec<Vec<BinnedColumn>> {
    let most_bins = (rows / ROWS_PER_BUNDLED_BIN).clamp(FEWEST_BUNDLED_BINS, BYTE_BINS);
    columns.sort_by_key(|column| Reverse(column.all_bins()));
    let mut bundles: Vec<Vec<BinnedColumn>> = Vec::new();
    for column in columns {
        let first_open = bundles.len().saturating_sub(OPEN_BUNDLES);
        match bundles[first_open..].iter_mut().find(|bundle| joint_bins(bundle) * column.all_bins() <= most_bins) {
            Some(bundle) => bundle.push(column),
            None => bundles.push(vec![column]),
        }
    }
    bundles
}

/// The combinations of the bins of a bundle's columns.
#[inline(always)]
pub(crate) fn joint_bins(bundle: &[BinnedColumn]) -> usize {
    bundle.iter().map(BinnedColumn::all_bins).product()
}

/// Divides items in order into at most so many groups of about one size.
fn deal<T>(items: Vec<T>, groups: usize) -> Vec<Vec<T>> {
    let (count, groups) = (items.len(), groups.min(items.len()));
    let mut items = items.into_iter();
    (0..groups).map(|group| items.by_ref().take((count + group) / groups).collect()).collect()
}

impl Block {
    fn new(columns: Vec<BinnedColumn>, layout: Layout) -> Self {
        let mut first_cuts = vec![0];
        for (index, column) in columns.iter().enumerate() {
            first_cuts.push(first_cuts[index] + (column.cuts_per_side() << usize::from(column.has_missing)));
        }
        Self { columns, first_cuts, layout }
    }

    fn dense(mut bundles: Vec<Vec<BinnedColumn>>, rows: usize) -> Self {
        for column in bundles.iter_mut().flatten().filter(|column| column.usual_bin().is_some()) {
            column.rows = RowBins::Dense(column.row_bins(rows).into_owned());
        }
        let width = bundles.len();
        let mut bytes = zeros::<u8>(rows * width);
        bytes.par_chunks_mut(ROWS_PER_TASK * width).enumerate().for_each(|(task, bytes)| {
            for (place, bundle) in bundles.iter().enumerate() {
                let mut joint = [0u8; ROWS_PER_TASK];
                for column in bundle {
                    let (radix, bins) = (column.all_bins() as u8, column.row_bins(rows));
                    let digits = joint.iter_mut().zip(&bins[task * ROWS_PER_TASK..]);
                    digits.for_each(|(joint, bin)| *joint = joint.wrapping_mul(radix) + bin);
                }
                bytes.chunks_exact_mut(width).zip(joint).for_each(|(row, joint)| row[place] = joint);
            }
        });
        let ranges = bundles.iter().scan(0, |end, bundle| Some(std::mem::replace(end, *end + bundle.len())..*end));
        let layout = Layout::Dense { bundles: ranges.collect(), bytes };
        Self::new(bundles.into_iter().flatten().collect(), layout)
    }

    fn sparse(columns: Vec<BinnedColumn>, rows: usize) -> Self {
        let mut starts = vec![0; rows + 1];
        columns.iter().flat_map(|column| column.rows.others()).for_each(|&(row, _)| starts[row as usize + 1] += 1);
        (0..rows).for_each(|row| starts[row + 1] += starts[row]);
        let (mut entries, mut next, mut bins) = (vec![0; starts[rows]], starts.clone(), 0);
        for column in &columns {
            for &(row, bin) in column.rows.others() {
                entries[next[row as usize]] = bins as u32 + u32::from(bin);
                next[row as usize] += 1;
            }
            bins += column.all_bins();
        }
        Self::new(columns, Layout::Sparse { bins, starts, entries })
    }

    /// The number of its cuts.
    pub fn cuts(&self) -> usize {
        self.first_cuts[self.columns.len()]
    }

    /// The bins of its histogram.
    pub fn bins(&self) -> usize {
        match &self.layout {
            Layout::Dense { bundles, .. } => bundles.len() * BYTE_BINS,
            Layout::Sparse { bins, .. } => *bins,
        }
    }

    /// How many bins a row is added to, on average.
    pub fn additions_per_row(&self) -> usize {
        match &self.layout {
            Layout::Dense { bundles, .. } => bundles.len(),
            Layout::Sparse { starts, entries, .. } => entries.len().div_ceil(starts.len()),
        }
    }
}

impl BinnedColumn {
    /// The cuts that have missing values on one side. Those of the padding repeat the last.
    #[inline(always)]
    pub fn cuts_per_side(&self) -> usize {
        if self.bins > MOST_UNPADDED_BINS { self.bins.next_multiple_of(MOST_LANES) } else { self.bins }
    }
}
