//! The training table as the grower reads it: every value replaced by its *rank*, the number of distinct values below
//! it in its column. A split search needs only that order.
//!
//! Thresholds need the values again. A feature is *listed* if its distinct values are kept, by rank. Those of an
//! unlisted feature are read from the table.

mod columns;
mod sparse;

use std::ops::Range;

use fearless_simd::Simd;

use crate::data::{Floats, Schema, Storage, Table, infinity_in, with_floats};
use crate::kernels::carried::CarriedRanks;
use crate::kernels::cohort::{Cohort, CohortRows};
use crate::kernels::gather::DenseRanks;
use crate::kernels::rows::{Ids, Rows};
use crate::run::Job;
use crate::{Error, Result};
use columns::{RankedColumn, rank_columns, rank_matrix, rank_sparse};
use sparse::SparseColumn;

/// In a table of up to this many cells, every feature is listed.
const SMALL_TABLE: usize = 1 << 20;

pub(crate) struct RankedTable {
    /// The distinct values of each numeric feature, by rank. A level's rank is its code. Values that are mostly
    /// distinct may go unlisted, since they would take as much room as the table.
    values: Vec<Option<Floats<'static>>>,
    /// The least and the greatest value of each feature; they are infinite where it has no numbers.
    pub ranges: Vec<[f64; 2]>,
    /// The rank of a missing value in each feature, which is above all others.
    pub missing: Vec<i32>,
    pub has_missing: bool,
    /// Whether every feature is listed.
    pub lists_all: bool,
    ranks: Ranks,
    /// In a sparse table, each feature's index in `values` and `ranks`, where empty columns share one. Otherwise empty.
    indices: Vec<u32>,
}

/// How the ranks are stored.
enum Ranks {
    /// Packed into a few words that move with each row.
    Carried(CarriedRanks),
    /// By column and by row, to be gathered by id.
    Dense(DenseRanks),
    /// Only for the values that a sparse table stores.
    Sparse(Vec<SparseColumn>),
}

impl RankedTable {
    /// `table` is aligned to `schema`, and a node reads about `tries` features.
    pub fn new(table: &Table, schema: &Schema, tries: usize, lists_all: bool, job: &Job) -> Result<Self> {
        let dense = |columns: Vec<_>| match CarriedRanks::new(&columns, table.rows(), tries) {
            Some(carried) => Ranks::Carried(carried),
            None => Ranks::Dense(DenseRanks::new(columns, table.rows(), tries)),
        };
        let lists_all = lists_all || table.rows().saturating_mul(table.width()) <= SMALL_TABLE;
        let infinity_error = |feature| infinity_in(table, schema, feature);
        match &table.storage {
            Storage::Rows(values) => Self::collect(
                with_floats!(values, v => rank_matrix(v, table.width(), lists_all, job))?,
                dense,
                infinity_error,
            ),
            Storage::Columns(columns) => Self::collect(rank_columns(columns, lists_all, job)?, dense, infinity_error),
            Storage::Sparse(sparse) => {
                let (columns, indices) = rank_sparse(sparse, table.width(), job)?;
                let feature_of = |index| indices.iter().position(|&other| other as usize == index).unwrap_or(0);
                let shared = Self::collect(columns, Ranks::Sparse, |index| infinity_error(feature_of(index)))?;
                let ranges = indices.iter().map(|&index| shared.ranges[index as usize]).collect();
                let missing = indices.iter().map(|&index| shared.missing[index as usize]).collect();
                Ok(Self { ranges, missing, indices, ..shared })
            }
        }
    }

    /// Joins the columns, unless one of them holds an infinite value.
    fn collect<C>(
        ranked: Vec<RankedColumn<C>>,
        store: impl FnOnce(Vec<C>) -> Ranks,
        infinity_error: impl Fn(usize) -> Error,
    ) -> Result<Self> {
        if let Some(feature) = ranked.iter().position(|r| r.range.iter().flatten().any(|end| end.is_infinite())) {
            return Err(infinity_error(feature));
        }
        let has_missing = ranked.iter().any(|r| r.has_missing);
        let lists_all = ranked.iter().all(|r| r.values.is_some());
        let parts = ranked
            .into_iter()
            .map(|r| (r.values, r.range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]), r.missing, r.column));
        let (values, ranges, missing, columns) = parts.collect();
        Ok(Self { values, ranges, missing, has_missing, lists_all, ranks: store(columns), indices: Vec::new() })
    }

    /// The distinct values of a numeric feature by rank, if it is listed.
    #[inline(always)]
    pub fn values(&self, feature: usize) -> Option<&Floats<'static>> {
        self.values[self.index_of(feature)].as_ref()
    }

    #[inline(always)]
    fn index_of(&self, feature: usize) -> usize {
        self.indices.get(feature).map_or(feature, |&index| index as usize)
    }

    /// Writes the ranks of a node's rows, and perhaps a few more, to `out`. The features begin `out_stride` apart.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        out_stride: usize,
    ) {
        match &self.ranks {
            Ranks::Carried(ranks) => ranks.unpack(simd, features, rows, node, out, out_stride),
            Ranks::Dense(ranks) => ranks.gather(simd, features, rows, node, out, out_stride),
            Ranks::Sparse(columns) => {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        self.prefetch_sparse(features);
                        for (index, &feature) in features.iter().enumerate() {
                            columns[self.index_of(feature)].gather(rows, node.clone(), &mut out[index * out_stride..]);
                        }
                    },
                );
            }
        }
    }

    /// Starts loading some columns of a sparse table. Each is short and lies far from the last, so reading them one
    /// after another would mostly be waiting.
    #[inline(always)]
    pub fn prefetch_sparse(&self, features: &[usize]) {
        if let Ranks::Sparse(columns) = &self.ranks {
            features.iter().for_each(|&feature| columns[self.index_of(feature)].prefetch());
        }
    }

    /// Reads the ids of a cohort's rows once, if [`Self::gather_cohort`] will need them.
    #[inline(always)]
    pub fn prepare_cohort<S: Simd>(&self, rows: &Rows, cohort: &Cohort<S>, ids: &mut Ids<S>) {
        if let Ranks::Dense(_) = self.ranks {
            ids.read(rows, cohort);
        }
    }

    /// Reads one feature for each node of a cohort, unless the table is sparse.
    #[inline(always)]
    pub fn gather_cohort<S: Simd>(
        &self,
        features: S::i32s,
        rows: &Rows,
        ids: &Ids<S>,
        cohort: &Cohort<S>,
        out: &mut CohortRows<S>,
    ) {
        match &self.ranks {
            Ranks::Carried(ranks) => ranks.unpack_cohort(features, rows, cohort, out),
            Ranks::Dense(ranks) => ranks.gather_cohort(features, ids, cohort, out),
            Ranks::Sparse(_) => unreachable!("the nodes of a sparse table are searched alone"),
        }
    }

    /// The index within a node and the rank of each value that a sparse feature stores there, and the rank of zero.
    /// `None` if the table is dense, or if gathering is cheaper.
    #[inline(always)]
    pub fn stored<'o>(
        &self,
        feature: usize,
        rows: &Rows,
        node: Range<usize>,
        out: &'o mut Vec<(u32, i32)>,
    ) -> Option<(&'o [(u32, i32)], i32)> {
        let Ranks::Sparse(columns) = &self.ranks else { return None };
        let column = Some(&columns[self.index_of(feature)]).filter(|column| !column.prefers_look_ups(node.len()))?;
        Some((column.stored_in(rows, node, out), column.zero))
    }

    /// Puts the words of [`Self::carried`] in the order of these rows.
    pub fn reorder_carried(&mut self, ids: &[i32]) {
        if let Ranks::Carried(ranks) = &mut self.ranks {
            ranks.reorder(ids);
        }
    }

    /// The words of ranks that each row is to carry, if any.
    pub fn carried(&self) -> &[Vec<i32>] {
        if let Ranks::Carried(ranks) = &self.ranks { &ranks.words } else { &[] }
    }

    /// Whether a node of this many rows gains from gathering all its features at once.
    #[inline(always)]
    pub fn reads_by_row(&self, len: usize) -> bool {
        matches!(&self.ranks, Ranks::Dense(ranks) if ranks.reads_by_row(len))
    }

    /// Whether [`Self::gather`] needs the rows to keep track of their places.
    pub fn is_sparse(&self) -> bool {
        matches!(self.ranks, Ranks::Sparse(_))
    }
}
