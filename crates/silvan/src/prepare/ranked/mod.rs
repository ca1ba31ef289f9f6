//! The training table as the grower reads it: every value replaced by its rank in its column.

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

/// The hardware does not see a pattern in rows that lie pages apart.
const ROWS_AHEAD: usize = 24;

/// A table of up to this many cells lists all its values; a larger one, those that have so many rows each.
const SMALL_TABLE: usize = 1 << 20;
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
    pub lists_all: bool,
    ranks: Ranks,
}

enum Ranks {
    Carried(CarriedRanks),
    Dense(DenseRanks),
    Sparse(Vec<SparseColumn>),
}

struct Ranked<C> {
    values: Option<Floats<'static>>,
    range: Option<[f64; 2]>,
    missing: i32,
    has_missing: bool,
    column: C,
}

impl<C> Ranked<C> {
    /// `ranker` has just ranked `values`.
    fn new<T: Float>(values: &[T], ranker: &Ranker, lists_all: bool, column: C) -> Self {
        let is_listed = lists_all || ranker.count as usize <= values.len() / ROWS_PER_LISTED_VALUE;
        let (range, missing, has_missing) = (ranker.range(values), ranker.count as i32, ranker.has_missing);
        Self { values: is_listed.then(|| ranker.distinct(values)), range, missing, has_missing, column }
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
        let refusal = |feature| infinity_in(table, schema, feature);
        match &table.storage {
            Storage::Rows(values) => {
                Self::collect(with_floats!(values, v => rank_matrix(v, table.width(), lists_all, job))?, dense, refusal)
            }
            Storage::Columns(columns) => Self::collect(rank_columns(columns, lists_all, job)?, dense, refusal),
            Storage::Sparse(sparse) => Self::collect(rank_sparse(sparse, table.width(), job)?, Ranks::Sparse, refusal),
        }
    }

    fn collect<C>(
        ranked: Vec<Ranked<C>>,
        store: impl FnOnce(Vec<C>) -> Ranks,
        refusal: impl Fn(usize) -> Error,
    ) -> Result<Self> {
        if let Some(feature) = ranked.iter().position(|r| r.range.iter().flatten().any(|end| end.is_infinite())) {
            return Err(refusal(feature));
        }
        let (has_missing, lists_all) =
            (ranked.iter().any(|r| r.has_missing), ranked.iter().all(|r| r.values.is_some()));
        let parts = ranked
            .into_iter()
            .map(|r| (r.values, r.range.unwrap_or([f64::NEG_INFINITY, f64::INFINITY]), r.missing, r.column));
        let (values, ranges, missing, columns) = parts.collect();
        Ok(Self { values, ranges, missing, has_missing, lists_all, ranks: store(columns) })
    }

    /// Writes the ranks of a node's rows, and perhaps a few more, to a slot of `out` for each feature.
    #[inline(always)]
    pub fn gather<S: Simd>(
        &self,
        simd: S,
        features: &[usize],
        rows: &Rows,
        node: Range<usize>,
        out: &mut [i32],
        slot_len: usize,
    ) {
        match &self.ranks {
            Ranks::Carried(ranks) => ranks.unpack(simd, features, rows, node, out, slot_len),
            Ranks::Dense(ranks) => ranks.gather(simd, features, rows, node, out, slot_len),
            Ranks::Sparse(columns) => {
                simd.vectorize(
                    #[inline(always)]
                    || {
                        for (slot, &feature) in features.iter().enumerate() {
                            columns[feature].gather(rows, node.clone(), &mut out[slot * slot_len..]);
                        }
                    },
                );
            }
        }
    }

    /// Does what the gathers of one cohort share.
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

    /// The index within a node and the rank of each value that a sparse feature stores there, and the rank of zero. It
    /// declines where gathering is cheaper.
    #[inline(always)]
    pub fn stored<'o>(
        &self,
        feature: usize,
        rows: &Rows,
        node: Range<usize>,
        out: &'o mut Vec<(u32, i32)>,
    ) -> Option<(&'o [(u32, i32)], i32)> {
        let Ranks::Sparse(columns) = &self.ranks else { return None };
        let column = Some(&columns[feature]).filter(|column| !column.is_searched(node.len()))?;
        Some((column.within(rows, node, out), column.zero))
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

fn rank_numbers<T: Float>(values: &[T], ranker: &mut Ranker, lists_all: bool) -> Ranked<PackedColumn> {
    let ranker = ranker.rank(values);
    Ranked::new(values, ranker, lists_all, PackedColumn::new(&ranker.ranks))
}

fn rank_columns(columns: &[Column], lists_all: bool, job: &Job) -> Result<Vec<Ranked<PackedColumn>>> {
    let rank = |ranker: &mut Ranker, position: usize| {
        job.check()?;
        Ok(match &columns[position] {
            Column::Numeric { values, .. } => with_floats!(values, values => rank_numbers(values, ranker, lists_all)),
            Column::Categorical { codes, levels } => {
                let missing = levels.len() as u32;
                let ranks: Vec<u32> = codes.iter().map(|&code| code.min(missing)).collect();
                Ranked {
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

fn rank_matrix<T: Float>(values: &[T], width: usize, lists_all: bool, job: &Job) -> Result<Vec<Ranked<PackedColumn>>> {
    let rows = values.len() / width;
    let per_pass = width.div_ceil(2 * rayon::current_num_threads()).min(COLUMNS_PER_PASS);
    // The odd cache line keeps the copies from competing for the same cache sets.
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

fn rank_sparse(sparse: &Sparse, width: usize, job: &Job) -> Result<Vec<Ranked<SparseColumn>>> {
    let by_column = sparse.transposed(width);
    let rank = |ranker: &mut Ranker, column: usize| {
        job.check()?;
        let (rows, mut cells): (Vec<_>, Vec<_>) = by_column.row(column).unzip();
        // A zero that no row holds would shift the ranks, and the bins, away from those of the dense twin.
        let has_zero = rows.len() < sparse.starts.len() - 1;
        cells.extend(has_zero.then_some(0.0));
        ranker.rank(&cells);
        let entries = rows.iter().zip(&ranker.ranks).map(|(&row, &rank)| (row as i32, rank as i32)).collect();
        let column = SparseColumn::new(entries, ranker.ranks[cells.len() - 1] as i32, sparse.starts.len() - 1);
        Ok(Ranked::new(&cells, ranker, true, column))
    };
    share_out(0..width, || Ranker::new(job.level), rank)
}
