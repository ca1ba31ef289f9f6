//! The training table as the grower reads it: every value replaced by its rank in its column.

use std::ops::Range;

use fearless_simd::Simd;

use super::ranking::Ranker;
use super::{Column, Float, Floats, Schema, Sparse, Storage, Table, with_floats};
use crate::kernels::carried::CarriedRanks;
use crate::kernels::cohort::{Across, Cohort};
use crate::kernels::gather::{DenseRanks, PackedColumn};
use crate::kernels::memory::{prefetch, zeros};
use crate::kernels::rows::{Ids, Rows};
use crate::run::{Job, share_out};
use crate::{Error, Result};

/// The columns of a row-major matrix that are copied out together: a cache line of float32.
const COLUMNS_PER_PASS: usize = 16;

/// The hardware does not see a pattern in rows that lie pages apart.
const ROWS_AHEAD: usize = 24;

pub(crate) struct RankedTable {
    /// The distinct values of each numeric feature, by rank. A level's rank is its code.
    pub values: Vec<Floats<'static>>,
    /// The rank of a gap in each feature, which is above all others.
    pub missing: Vec<i32>,
    pub has_gaps: bool,
    ranks: Ranks,
}

enum Ranks {
    Carried(CarriedRanks),
    Dense(DenseRanks),
    Sparse(Vec<SparseColumn>),
}

struct SparseColumn {
    zero: i32,
    /// The rows that store a value, rising, and their ranks.
    entries: Vec<(i32, i32)>,
}

struct Ranked<C> {
    values: Floats<'static>,
    missing: i32,
    has_gaps: bool,
    column: C,
}

impl RankedTable {
    /// `table` is aligned to `schema`, and a node reads about `tries` features.
    pub fn new(table: &Table, schema: &Schema, tries: usize, job: &Job) -> Result<Self> {
        let dense = |columns: Vec<_>| match CarriedRanks::new(&columns, table.rows(), tries) {
            Some(carried) => Ranks::Carried(carried),
            None => Ranks::Dense(DenseRanks::new(columns, table.rows(), tries)),
        };
        let ranked = match &table.storage {
            Storage::Rows(values) => {
                Self::collect(with_floats!(values, v => rank_matrix(v, table.width(), job))?, dense)
            }
            Storage::Columns(columns) => Self::collect(rank_columns(columns, job)?, dense),
            Storage::Sparse(sparse) => Self::collect(rank_sparse(sparse, table.width(), job)?, Ranks::Sparse),
        };
        let is_infinite = |values: &Floats| {
            !values.is_empty() && (values.at(0).is_infinite() || values.at(values.len() - 1).is_infinite())
        };
        match ranked.values.iter().position(is_infinite) {
            Some(feature) => Err(infinity_in(table, schema, feature)),
            None => Ok(ranked),
        }
    }

    /// The least and the greatest value of each feature; they are infinite where it has no numbers.
    pub fn ranges(&self) -> Vec<[f64; 2]> {
        let range = |values: &Floats| match values.len() {
            0 => [f64::NEG_INFINITY, f64::INFINITY],
            len => [values.at(0) + 0.0, values.at(len - 1) + 0.0],
        };
        self.values.iter().map(range).collect()
    }

    fn collect<C>(ranked: Vec<Ranked<C>>, store: impl FnOnce(Vec<C>) -> Ranks) -> Self {
        let has_gaps = ranked.iter().any(|ranked| ranked.has_gaps);
        let (values, missing, columns) = ranked.into_iter().map(|r| (r.values, r.missing, r.column)).collect();
        Self { values, missing, has_gaps, ranks: store(columns) }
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
                let slots = features.iter().zip(out.chunks_mut(slot_len));
                slots.for_each(|(&feature, slot)| columns[feature].gather(rows, node.clone(), slot));
            }
        }
    }

    /// Does what the gathers of one cohort share.
    #[inline(always)]
    pub fn prepare_across<S: Simd>(&self, rows: &Rows, cohort: &Cohort<S>, ids: &mut Ids<S>) {
        if let Ranks::Dense(_) = self.ranks {
            ids.read(rows, cohort);
        }
    }

    /// Reads one feature for each node of a cohort, unless the table is sparse.
    #[inline(always)]
    pub fn gather_across<S: Simd>(
        &self,
        features: S::i32s,
        rows: &Rows,
        ids: &Ids<S>,
        cohort: &Cohort<S>,
        out: &mut Across<S>,
    ) {
        match &self.ranks {
            Ranks::Carried(ranks) => ranks.unpack_across(features, rows, cohort, out),
            Ranks::Dense(ranks) => ranks.gather_across(features, ids, cohort, out),
            Ranks::Sparse(_) => unreachable!("the nodes of a sparse table are searched alone"),
        }
    }

    /// Lists the index within a node and the rank of each value that a sparse feature stores there, and returns the rank
    /// of zero. It declines where gathering is cheaper.
    #[inline(always)]
    pub fn stored(&self, feature: usize, rows: &Rows, node: Range<usize>, out: &mut Vec<(usize, i32)>) -> Option<i32> {
        let Ranks::Sparse(columns) = &self.ranks else { return None };
        let column = Some(&columns[feature]).filter(|column| !column.is_searched(node.len()))?;
        out.clear();
        out.extend(column.within(rows, node));
        Some(column.zero)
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

pub(crate) fn infinity_in(table: &Table, schema: &Schema, feature: usize) -> Error {
    let row = match table.column(feature) {
        Some(Column::Numeric { values, .. }) => values.iter().position(f64::is_infinite),
        _ => None,
    };
    Error::Infinite { column: schema.features()[feature].name.clone(), row: row.unwrap_or_default() }
}

impl SparseColumn {
    /// Whether looking up each of so many rows beats a pass over the column.
    #[inline(always)]
    fn is_searched(&self, rows: usize) -> bool {
        rows * 16 < self.entries.len()
    }

    #[inline(always)]
    fn within(&self, rows: &Rows, node: Range<usize>) -> impl Iterator<Item = (usize, i32)> {
        let indexed = self.entries.iter().map(move |&(row, rank)| (rows.place_of(row).wrapping_sub(node.start), rank));
        indexed.filter(move |&(index, _)| index < node.end - node.start)
    }

    #[inline(never)]
    fn gather(&self, rows: &Rows, node: Range<usize>, out: &mut [i32]) {
        let out = &mut out[..node.len()];
        if self.is_searched(node.len()) {
            for (out, row) in out.iter_mut().zip(&rows.ids()[node]) {
                let found = self.entries.binary_search_by_key(row, |entry| entry.0);
                *out = found.map_or(self.zero, |index| self.entries[index].1);
            }
        } else {
            out.fill(self.zero);
            self.within(rows, node).for_each(|(index, rank)| out[index] = rank);
        }
    }
}

fn rank_numbers<T: Float>(values: &[T], ranker: &mut Ranker) -> Ranked<PackedColumn> {
    let values = ranker.rank(values);
    Ranked { missing: values.len() as i32, has_gaps: ranker.has_gaps, column: PackedColumn::new(&ranker.ranks), values }
}

fn rank_columns(columns: &[Column], job: &Job) -> Result<Vec<Ranked<PackedColumn>>> {
    let rank = |ranker: &mut Ranker, position: usize| {
        job.check()?;
        Ok(match &columns[position] {
            Column::Numeric { values, .. } => with_floats!(values, values => rank_numbers(values, ranker)),
            Column::Categorical { codes, levels } => {
                let missing = levels.len() as u32;
                let ranks: Vec<u32> = codes.iter().map(|&code| code.min(missing)).collect();
                Ranked {
                    values: Vec::<f32>::new().into(),
                    missing: missing as i32,
                    has_gaps: ranks.contains(&missing),
                    column: PackedColumn::new(&ranks),
                }
            }
        })
    };
    share_out(0..columns.len(), Ranker::default, rank)
}

fn rank_matrix<T: Float>(values: &[T], width: usize, job: &Job) -> Result<Vec<Ranked<PackedColumn>>> {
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
        copies.map(|copy| job.check().map(|()| rank_numbers(&copy[..rows], ranker))).collect::<Result<Vec<_>>>()
    };
    let buffers = || (Ranker::default(), zeros(per_pass * stride));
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
        let values = ranker.rank(&cells);
        let entries = rows.iter().zip(&ranker.ranks).map(|(&row, &rank)| (row as i32, rank as i32)).collect();
        let column = SparseColumn { zero: ranker.ranks[cells.len() - 1] as i32, entries };
        Ok(Ranked { missing: values.len() as i32, has_gaps: ranker.has_gaps, values, column })
    };
    share_out(0..width, Ranker::default, rank)
}
