//! The training table as the grower reads it: every value replaced by its *rank*, the number of distinct values below
//! it in its column. A split search needs only that order.
//!
//! Thresholds need the values again. A feature is *listed* if its distinct values are kept, by rank. Those of an
//! unlisted feature are read from the table.

mod sparse;

use std::ops::Range;

use fearless_simd::Simd;

use super::ranking::Ranker;
use crate::data::{Column, Float, Floats, Schema, Sparse, Storage, Table, infinity_in, with_floats};
use crate::kernels::carried::CarriedRanks;
use crate::kernels::cohort::{Cohort, CohortRows};
use crate::kernels::gather::DenseRanks;
use crate::kernels::memory::{prefetch, zeros};
use crate::kernels::packed::PackedColumn;
use crate::kernels::rows::{Ids, Rows};
use crate::run::{Job, share_out};
use crate::{Error, Result};
use sparse::SparseColumn;

/// The columns of a row-major matrix that are copied out together: a cache line of float32.
const COLUMNS_PER_PASS: usize = 16;

/// How far ahead rows are prefetched. The hardware does not see a pattern in rows that lie pages apart.
const ROWS_AHEAD: usize = 24;

/// In a table of up to this many cells, every feature is listed.
const SMALL_TABLE: usize = 1 << 20;
/// In a larger table, a feature is listed if it has at least this many rows for each distinct value.
const ROWS_PER_LISTED_VALUE: usize = 8;

pub(crate) struct RankedTable {
    /// The distinct values of each numeric feature, by rank. A level's rank is its code. Values that are mostly
    /// distinct may go unlisted, since they would take as much room as the table.
    pub values: Vec<Option<Floats<'static>>>,
    /// The least and the greatest value of each feature; they are infinite where it has no numbers.
    pub ranges: Vec<[f64; 2]>,
    /// The rank of a missing value in each feature, which is above all others.
    pub missing: Vec<i32>,
    pub has_missing: bool,
    /// Whether every feature is listed.
    pub lists_all: bool,
    ranks: Ranks,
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

/// One column's part of a [`RankedTable`].
struct RankedColumn<C> {
    values: Option<Floats<'static>>,
    range: Option<[f64; 2]>,
    missing: i32,
    has_missing: bool,
    column: C,
}

impl<C> RankedColumn<C> {
    /// `ranker` has just ranked `values`.
    fn new<T: Float>(values: &[T], ranker: &Ranker, lists_all: bool, column: C) -> Self {
        let is_listed = lists_all || ranker.count as usize <= values.len() / ROWS_PER_LISTED_VALUE;
        Self {
            range: ranker.range(values),
            values: is_listed.then(|| ranker.distinct(values)),
            missing: ranker.count as i32,
            has_missing: ranker.has_missing,
            column,
        }
    }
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
                Self::collect(rank_sparse(sparse, table.width(), job)?, Ranks::Sparse, infinity_error)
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
        Ok(Self { values, ranges, missing, has_missing, lists_all, ranks: store(columns) })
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
                        for (index, &feature) in features.iter().enumerate() {
                            columns[feature].gather(rows, node.clone(), &mut out[index * out_stride..]);
                        }
                    },
                );
            }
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
        let column = Some(&columns[feature]).filter(|column| !column.prefers_look_ups(node.len()))?;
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

fn rank_numbers<T: Float>(values: &[T], ranker: &mut Ranker, lists_all: bool) -> RankedColumn<PackedColumn> {
    let ranker = ranker.rank(values);
    RankedColumn::new(values, ranker, lists_all, PackedColumn::new(&ranker.ranks))
}

fn rank_columns(columns: &[Column], lists_all: bool, job: &Job) -> Result<Vec<RankedColumn<PackedColumn>>> {
    let rank = |ranker: &mut Ranker, position: usize| {
        job.check()?;
        Ok(match &columns[position] {
            Column::Numeric { values, .. } => with_floats!(values, values => rank_numbers(values, ranker, lists_all)),
            Column::Categorical { codes, levels } => {
                let missing = levels.len() as u32;
                let ranks: Vec<u32> = codes.iter().map(|&code| code.min(missing)).collect();
                RankedColumn {
                    values: Some(Vec::<f32>::new().into()),
                    range: None,
                    missing: missing as i32,
                    has_missing: ranks.contains(&missing),
                    column: PackedColumn::new(&ranks),
                }
            }
        })
    };
    share_out(0..columns.len(), || Ranker::new(job.level), rank)
}

/// Ranks a row-major matrix. Each pass over it copies out a few neighbouring columns, and ranks the copies.
fn rank_matrix<T: Float>(
    values: &[T],
    width: usize,
    lists_all: bool,
    job: &Job,
) -> Result<Vec<RankedColumn<PackedColumn>>> {
    let rows = values.len() / width;
    let per_pass = width.div_ceil(2 * rayon::current_num_threads()).min(COLUMNS_PER_PASS);
    // An odd number of cache lines of float32 keeps the copies from competing for the same cache sets.
    let stride = rows.next_multiple_of(32) + 16;
    let rank_pass = |(ranker, copies): &mut (Ranker, Vec<T>), pass: usize| {
        let columns = pass * per_pass..width.min((pass + 1) * per_pass);
        for (row, cells) in values.chunks_exact(width).enumerate() {
            let ahead = (row + ROWS_AHEAD) * width;
            prefetch(values.get(ahead + columns.start..ahead + columns.end).unwrap_or_default());
            for (column, &cell) in cells[columns.clone()].iter().enumerate() {
                copies[column * stride + row] = cell;
            }
        }
        let copies = copies.chunks(stride).take(columns.len());
        copies
            .map(|copy| job.check().map(|()| rank_numbers(&copy[..rows], ranker, lists_all)))
            .collect::<Result<Vec<_>>>()
    };
    let buffers = || (Ranker::new(job.level), zeros(per_pass * stride));
    Ok(share_out(0..width.div_ceil(per_pass), buffers, rank_pass)?.into_iter().flatten().collect())
}

fn rank_sparse(sparse: &Sparse, width: usize, job: &Job) -> Result<Vec<RankedColumn<SparseColumn>>> {
    let by_column = sparse.transposed(width);
    let rank = |ranker: &mut Ranker, column: usize| {
        job.check()?;
        let (rows, mut cells): (Vec<_>, Vec<_>) = by_column.row(column).unzip();
        // Zero is ranked too, as the last cell, but only if some row holds it. Otherwise the ranks, and so the bins,
        // would differ from those of the same table stored densely.
        let has_zero = rows.len() < sparse.starts.len() - 1;
        cells.extend(has_zero.then_some(0.0));
        ranker.rank(&cells);
        let entries = rows.iter().zip(&ranker.ranks).map(|(&row, &rank)| (row as i32, rank as i32)).collect();
        let column = SparseColumn::new(entries, ranker.ranks[cells.len() - 1] as i32, sparse.starts.len() - 1);
        Ok(RankedColumn::new(&cells, ranker, true, column))
    };
    share_out(0..width, || Ranker::new(job.level), rank)
}
