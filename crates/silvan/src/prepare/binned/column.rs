//! One column's bins.

use std::borrow::Cow;
use std::sync::Arc;

use super::Source;
use crate::kernels::boosting::chunks::CHUNK;

/// The most bins for the values of a column. Missing values take one more, which is the last.
pub(crate) const MOST_BINS: usize = 255;
/// A column may be stored sparsely if at most one in so many rows lies outside the bin of zero.
const ROWS_PER_SPARSE_ENTRY: usize = 32;

pub(crate) struct BinnedColumn {
    pub source: Source,
    pub binning: Binning,
    /// The bins for values, which is also the number of the bin for missing ones.
    pub bins: usize,
    pub has_missing: bool,
    pub(super) rows: RowBins,
}

/// What a column's bins stand for.
pub(crate) enum Binning {
    /// The threshold between each bin and the next.
    Edges(Vec<f64>),
    /// A bin for each level, and a last one for all unseen levels. Each tree puts them in an order of its own.
    Levels,
    /// The bin of each level, in an order that all trees share.
    Positions(Arc<[u32]>),
}

pub(super) enum RowBins {
    /// Padded to whole chunks.
    Dense(Vec<u8>),
    /// The rows, rising, that lie outside the usual bin, and their bins.
    Sparse { usual: u8, others: Vec<(u32, u8)> },
}

impl RowBins {
    /// Whichever form suits the bins of so many `rows`, given those outside the bin of zero.
    pub fn from_sparse(usual: u8, others: Vec<(u32, u8)>, rows: usize) -> Self {
        let is_sparse = others.len() <= rows / ROWS_PER_SPARSE_ENTRY;
        let sparse = Self::Sparse { usual, others };
        if is_sparse { sparse } else { Self::Dense(sparse.dense(rows).into_owned()) }
    }

    /// The same, given all of them.
    pub fn from_dense(usual: u8, mut bins: Vec<u8>) -> Self {
        let rows = bins.len();
        if bins.iter().filter(|&&bin| bin != usual).count() <= rows / ROWS_PER_SPARSE_ENTRY {
            return Self::Sparse { usual, others: (0..).zip(bins).filter(|&(_, bin)| bin != usual).collect() };
        }
        bins.resize(rows.next_multiple_of(CHUNK), 0);
        Self::Dense(bins)
    }

    /// Those that a sparse column stores.
    pub fn others(&self) -> &[(u32, u8)] {
        if let Self::Sparse { others, .. } = self { others } else { &[] }
    }

    pub fn dense(&self, rows: usize) -> Cow<'_, [u8]> {
        match self {
            Self::Dense(bins) => bins.into(),
            Self::Sparse { usual, others } => {
                let mut bins = vec![*usual; rows.next_multiple_of(CHUNK)];
                others.iter().for_each(|&(row, bin)| bins[row as usize] = bin);
                bins.into()
            }
        }
    }
}

impl BinnedColumn {
    /// The bin of each of the table's `rows`, padded to whole chunks.
    pub fn row_bins(&self, rows: usize) -> Cow<'_, [u8]> {
        self.rows.dense(rows)
    }

    /// With the one for missing values, if there are any.
    #[inline(always)]
    pub fn all_bins(&self) -> usize {
        self.bins + usize::from(self.has_missing)
    }

    /// The bin that a sparse column leaves out.
    #[inline(always)]
    pub fn usual_bin(&self) -> Option<usize> {
        if let RowBins::Sparse { usual, .. } = self.rows { Some(usual.into()) } else { None }
    }
}
