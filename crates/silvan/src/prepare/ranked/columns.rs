//! Ranks every column of a table, from whichever layout it has.

use super::sparse::SparseColumn;
use crate::Result;
use crate::data::{Column, Float, Floats, Sparse, with_floats};
use crate::kernels::memory::{prefetch, zeros};
use crate::kernels::packed::PackedColumn;
use crate::memory::ensure_room;
use crate::prepare::ranking::Ranker;
use crate::run::{Job, share_out};

/// The columns of a row-major matrix that are copied out together: a cache line of float32.
const COLUMNS_PER_PASS: usize = 16;

/// How far ahead rows are prefetched. The hardware does not see a pattern in rows that lie pages apart.
const ROWS_AHEAD: usize = 24;

/// Unless all are, a feature is listed if it has at least this many rows for each distinct value.
const ROWS_PER_LISTED_VALUE: usize = 8;

/// What a thread's [`Ranker`] holds at most.
const RANKER_BYTES_PER_ROW: usize = 40;
/// A [`RankedColumn`] and its allocations, as they are passed on.
const BYTES_PER_COLUMN: usize = 384;

/// One column's part of a ranked table.
pub(super) struct RankedColumn<C> {
    pub values: Option<Floats<'static>>,
    pub range: Option<[f64; 2]>,
    pub missing: i32,
    pub has_missing: bool,
    pub column: C,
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

fn rank_numbers<T: Float>(values: &[T], ranker: &mut Ranker, lists_all: bool) -> RankedColumn<PackedColumn> {
    let ranker = ranker.rank(values);
    RankedColumn::new(values, ranker, lists_all, PackedColumn::new(&ranker.ranks))
}

pub(super) fn rank_columns(columns: &[Column], lists_all: bool, job: &Job) -> Result<Vec<RankedColumn<PackedColumn>>> {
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
    ensure_room_to_rank(columns[0].len(), columns.len(), 0, lists_all)?;
    share_out(0..columns.len(), || Ranker::new(job.level), rank)
}

/// Ranks a row-major matrix. Each pass over it copies out a few neighbouring columns, and ranks the copies.
pub(super) fn rank_matrix<T: Float>(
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
    ensure_room_to_rank(rows, width, per_pass * size_of::<T>(), lists_all)?;
    let buffers = || (Ranker::new(job.level), zeros(per_pass * stride));
    Ok(share_out(0..width.div_ceil(per_pass), buffers, rank_pass)?.into_iter().flatten().collect())
}

/// Returns the ranked columns, and the index of each feature's among them. All empty columns share one.
pub(super) fn rank_sparse(
    sparse: &Sparse,
    width: usize,
    job: &Job,
) -> Result<(Vec<RankedColumn<SparseColumn>>, Vec<u32>)> {
    ensure_room(sparse.columns.len() * 3 + width, 24)?;
    let by_column = sparse.transposed(width);
    let mut distinct = Vec::from_iter((0..width).find(|&column| by_column.span(column).is_empty()));
    let index_of = |column: usize| {
        if by_column.span(column).is_empty() {
            return 0;
        }
        distinct.push(column);
        distinct.len() as u32 - 1
    };
    let indices = (0..width).map(index_of).collect();
    ensure_room(distinct.len(), BYTES_PER_COLUMN)?;
    let rank = |ranker: &mut Ranker, index: usize| {
        job.check()?;
        let column = distinct[index];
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
    Ok((share_out(0..distinct.len(), || Ranker::new(job.level), rank)?, indices))
}

/// Ranks are kept by column and by row, beside the listed values. Each thread may also hold copies of columns.
fn ensure_room_to_rank(rows: usize, width: usize, copied_bytes_per_row: usize, lists_all: bool) -> Result<()> {
    let rank_bytes = if rows <= usize::from(u16::MAX) { 2 } else { 4 };
    let cell_bytes = 2 * rank_bytes + if lists_all { 8 } else { 1 };
    let thread_bytes = rayon::current_num_threads().min(width) * (RANKER_BYTES_PER_ROW + copied_bytes_per_row);
    ensure_room(width, rows * cell_bytes + BYTES_PER_COLUMN + rows * thread_bytes / width)
}
