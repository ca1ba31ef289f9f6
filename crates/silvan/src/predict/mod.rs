//! Sends rows through a model. Trees are always summed in order, so threads and batch sizes change no bit.

mod blocks;
mod collector;
mod combine;
mod curves;
mod distribution;
mod filling;
mod forks;
mod isolation;
mod leaves;
mod plain;
mod predictions;
mod sparse;
mod stages;
mod sum;

use std::ops::Range;

use fearless_simd::{Level, dispatch};
use rayon::prelude::*;

use collector::Collector;
pub(crate) use curves::{CurveKind, Curves};
#[cfg(test)]
pub(crate) use distribution::tests::for_each_twin;
pub(crate) use distribution::{Distribution, Window};
pub(crate) use filling::Cells;
pub use filling::Fill;
pub(crate) use forks::MOST_POINTS;
pub use isolation::OutlierReason;
pub use predictions::Predictions;
pub(crate) use sparse::SparseRow;

use crate::data::{Column, Float, NO_LEVEL, RowReader, Storage, Table, infinity_in, with_floats};
use crate::kernels::memory::zeros;
use crate::kernels::walk::BLOCK;
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
use crate::run::Job;
use crate::{Result, Run};

/// Up to this many walks of a row down a tree, handing over to other threads takes longer than the work.
const FEW_WALKS: usize = 2048;
/// The values in one task's rows. Each task reads every tree once, so large trees want many rows.
const VALUES_PER_TASK: usize = 1 << 18;
/// A forest of up to this many nodes is cheap to read again, so its tasks get a quarter of the values, which stay in a
/// nearer cache.
const REREAD_NODES: usize = 1 << 20;

/// The codes of answers that one thread holds at a time.
const CODES_PER_PASS: usize = 1 << 21;

/// A walk keeps up to four keys of each feature of a row, and its value.
const BYTES_PER_FEATURE: usize = 24;

/// For each tree, a bit for each row that it is to skip. A sum of trees has the bits of each fold instead.
pub(crate) type Skips = [Vec<u64>];

#[inline(always)]
pub(crate) fn is_skipped(skips: &[u64], row: usize) -> bool {
    skips[row / 64] >> (row % 64) & 1 == 1
}

/// The bits of some of the rows, in their order.
pub(crate) fn select_skips(skips: &Skips, rows: &[usize]) -> Vec<Vec<u64>> {
    let of_tree = |skips: &Vec<u64>| {
        let word =
            |rows: &[usize]| rows.iter().rev().fold(0, |word, &row| word << 1 | u64::from(is_skipped(skips, row)));
        rows.chunks(u64::BITS as usize).map(word).collect()
    };
    skips.iter().map(of_tree).collect()
}

/// The same bits, with those of some more rows set for every tree.
pub(crate) fn also_skipping(skips: &Skips, rows: &[bool]) -> Vec<Vec<u64>> {
    let word = |rows: &[bool]| rows.iter().rev().fold(0, |word, &is_set| word << 1 | u64::from(is_set));
    let more = Vec::from_iter(rows.chunks(u64::BITS as usize).map(word));
    skips.iter().map(|own| own.iter().zip(&more).map(|(own, more)| own | more).collect()).collect()
}

/// How rows are shared out among tasks.
#[derive(Clone, Copy)]
struct Sharing {
    /// Whether the caller's own thread takes them all.
    is_small: bool,
    most_rows: usize,
    /// Each task but the last has a multiple of this many.
    rows_per_step: usize,
}

/// One thread's share of the rows.
struct Task<'a> {
    model: &'a Model,
    /// Aligned to the model.
    table: &'a Table<'a>,
    rows: Range<usize>,
    skips: Option<&'a Skips>,
    job: &'a Job,
}

impl Model {
    /// Predicts every row of a table, whose columns are matched to the model's.
    ///
    /// ```
    /// # use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};
    /// let data = Dataset::new(Table::from_rows(vec![1.0, 2.0, 8.0], 1)?, Target::values(vec![10.0, 20.0, 80.0])?)?;
    /// let model = Settings::new(Algorithm::Tree).fit(&data, Run::new())?;
    /// let predictions = model.predict(&Table::from_rows(vec![2.2, 100.0], 1)?, Run::new())?;
    /// assert_eq!(predictions.values(), [20.0, 80.0]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn predict(&self, table: &Table, run: Run) -> Result<Predictions> {
        self.predict_aligned(&self.schema().align(table)?, run)
    }

    pub(crate) fn predict_aligned(&self, table: &Table, run: Run) -> Result<Predictions> {
        if self.predicts_sparsely(table.rows()) {
            return Ok(Predictions::sparse(self.profile.clone(), self.predict_sparsely(table, None, run)?));
        }
        Ok(Predictions::new(self.profile.clone(), self.combine(table, run)?))
    }

    pub(crate) fn refuse_infinities(&self, table: &Table, job: &Job) -> Result<()> {
        Task { model: self, table, rows: 0..table.rows(), skips: None, job }.scan().map(drop)
    }

    /// The sums over the trees for each row of an aligned table.
    pub(crate) fn sum_answers(&self, table: &Table, skips: Option<&Skips>, run: Run) -> Result<Vec<f64>> {
        self.for_each_task(table, skips, self.profile.width(), run, |task, sums| {
            task.walk(&mut Collector::sums(self, sums))
        })
    }

    /// Continues such sums, which earlier trees began.
    pub(crate) fn add_answers(&self, table: &Table, sums: &mut [f64], run: Run) -> Result<()> {
        let divide = move |per_task| { sums }.chunks_mut(per_task * self.profile.width());
        self.run_tasks(table, None, run, divide, |task, sums| task.walk(&mut Collector::sums(self, sums)))
    }

    /// Shares out the rows, and gives each task its part of a result that is `width` wide.
    fn for_each_task<T: Copy + Default + Send>(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        width: usize,
        run: Run,
        work: impl Fn(&Task, &mut [T]) -> Result<()> + Sync,
    ) -> Result<Vec<T>> {
        ensure_array::<T>(table.rows(), width)?;
        let mut result = zeros(table.rows() * width);
        let parts = &mut result[..];
        self.run_tasks(table, skips, run, move |per_task| { parts }.chunks_mut(per_task * width), work)?;
        Ok(result)
    }

    /// Shares out the rows. Given the rows in each task, `divide` yields each task's part of the result.
    fn run_tasks<Part: Send, Parts: Iterator<Item = Part>>(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        run: Run,
        divide: impl FnOnce(usize) -> Parts + Send,
        work: impl Fn(&Task, Part) -> Result<()> + Sync,
    ) -> Result<()> {
        let most_rows = (VALUES_PER_TASK / table.width()).max(BLOCK / 4);
        let sharing = Sharing {
            is_small: table.rows() * self.trees.len() <= FEW_WALKS,
            most_rows: if self.layout.nodes <= REREAD_NODES {
                most_rows.min(4 * BLOCK).max(most_rows / 4)
            } else {
                most_rows
            },
            rows_per_step: 1,
        };
        self.share_rows(table, skips, sharing, run, divide, work)
    }

    /// Like [`Self::run_tasks`], in tasks of a size that suits another walk.
    fn share_rows<Part: Send, Parts: Iterator<Item = Part>>(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        Sharing { is_small, most_rows, rows_per_step }: Sharing,
        run: Run,
        divide: impl FnOnce(usize) -> Parts + Send,
        work: impl Fn(&Task, Part) -> Result<()> + Sync,
    ) -> Result<()> {
        let rows = table.rows();
        ensure_room(table.width(), BYTES_PER_FEATURE)?;
        if is_small {
            let task = Task { model: self, table, rows: 0..rows, skips, job: &Job::new(run.level) };
            return divide(rows.max(1)).try_for_each(|part| work(&task, part));
        }
        run.execute(rows, |job| {
            let tasks = rows.div_ceil(most_rows).next_multiple_of(rayon::current_num_threads());
            let per_task = rows.div_ceil(tasks).next_multiple_of(rows_per_step);
            ensure_room(rayon::current_num_threads() * table.width(), BYTES_PER_FEATURE)?;
            let parts: Vec<Part> = divide(per_task).collect();
            let tasks = parts.into_par_iter().with_max_len(1).enumerate().map(|(index, part)| {
                let task =
                    Task { model: self, table, rows: index * per_task..rows.min((index + 1) * per_task), skips, job };
                work(&task, part).map(|()| job.advance(task.rows.len()))
            });
            // The first error in the order of the rows is the same on any number of threads.
            tasks.collect::<Vec<_>>().into_iter().collect()
        })
    }
}

impl Task<'_> {
    fn is_sparse(&self) -> bool {
        matches!(self.table.storage, Storage::Sparse(_))
    }

    #[inline(always)]
    fn skips(&self, tree: usize, row: usize) -> bool {
        self.skips.is_some_and(|skips| is_skipped(&skips[tree], row))
    }

    fn walk(&self, collector: &mut Collector) -> Result<()> {
        let has_missing = self.scan()?;
        match self.model.layout.walks(&self.model.trees) {
            Some(walks) => self.walk_in_blocks(walks, has_missing, collector),
            None => self.walk_plainly(collector),
        }
    }

    /// Calls `take` with a first row, and the code of every tree's answer for each of some rows from there on.
    fn for_each_pass_of_codes(&self, mut take: impl FnMut(usize, &[u32]) -> Result<()>) -> Result<()> {
        let trees = self.model.trees.len();
        let per_pass = (CODES_PER_PASS / trees).max(1);
        for first in self.rows.clone().step_by(per_pass) {
            let rows = first..self.rows.end.min(first + per_pass);
            let mut codes = vec![0; rows.len() * trees];
            Task { rows, ..*self }.walk(&mut Collector::Codes(&mut codes))?;
            take(first, &codes)?;
        }
        Ok(())
    }

    /// Calls `take` with each row of the table that is this task's, and the code of every tree's answer.
    fn for_each_row_of_codes(&self, mut take: impl FnMut(usize, &[u32]) -> Result<()>) -> Result<()> {
        self.for_each_pass_of_codes(|first, codes| {
            let mut rows = (first..).zip(codes.chunks_exact(self.model.trees.len()));
            rows.try_for_each(|(row, codes)| self.job.check().and_then(|()| take(row, codes)))
        })
    }

    /// Refuses infinities, and tells whether these rows have any missing values.
    fn scan(&self) -> Result<bool> {
        fn scan<T: Float>(level: Level, values: &[T]) -> (bool, bool) {
            // Most tables are finite throughout, and need only this first pass.
            if dispatch!(level, _ => values.iter().fold(true, |all, value| all & value.is_finite())) {
                return (false, false);
            }
            (true, dispatch!(level, _ => values.iter().fold(false, |any, value| any | value.widen().is_infinite())))
        }
        let (rows, width) = (self.rows.clone(), self.table.width());
        let (has_missing, has_infinity) = match &self.table.storage {
            Storage::Rows(values) => {
                with_floats!(values, values => scan(self.job.level, &values[rows.start * width..rows.end * width]))
            }
            Storage::Sparse(sparse) => {
                with_floats!(&sparse.values, values => scan(self.job.level, &values[sparse.starts[rows.start]..sparse.starts[rows.end]]))
            }
            Storage::Columns(columns) => {
                let each = columns.iter().map(|column| match column {
                    Column::Numeric { values, .. } => {
                        with_floats!(values, values => scan(self.job.level, &values[rows.clone()]))
                    }
                    Column::Categorical { codes, .. } => (codes[rows.clone()].contains(&NO_LEVEL), false),
                });
                each.fold((false, false), |all, one| (all.0 | one.0, all.1 | one.1))
            }
        };
        if has_infinity { Err(self.first_infinity()) } else { Ok(has_missing) }
    }

    fn first_infinity(&self) -> crate::Error {
        let mut cells = RowReader::new(self.table);
        let feature = self.rows.clone().find_map(|row| cells.read(row).iter().position(|value| value.is_infinite()));
        infinity_in(self.table, self.model.schema(), feature.unwrap_or_default())
    }
}

#[cfg(test)]
mod tests;
