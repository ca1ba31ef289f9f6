//! Similar rows. Breiman's *proximity* of two rows is the share of a forest's trees in which they end in the same leaf.

mod index;
mod search;

use index::{Index, Signatures};
use search::{Counter, Match};

use crate::data::Table;
use crate::error::require;
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
use crate::run::{Job, share_out};
use crate::{Error, Result, Run};

/// The rows that a thread looks up at a time.
const ROWS_PER_TASK: usize = 256;

/// The nearest training rows of some rows.
#[derive(Clone, Debug, PartialEq)]
pub struct Neighbors {
    /// The number of neighbours of each row.
    pub k: usize,
    /// For each row, the numbers of its `k` neighbours, from 0. The nearest comes first, and of equals the earliest.
    pub rows: Vec<u32>,
    /// The proximity to each of those, from 0 to 1.
    pub proximities: Vec<f64>,
}

/// The proximities between the rows of two tables, in compressed sparse row form. Pairs that never meet are left out.
#[derive(Clone, Debug, PartialEq)]
pub struct Proximities {
    /// Row `i` of the first table has the entries `starts[i]..starts[i + 1]`.
    pub starts: Vec<usize>,
    /// For each entry, the row of the second table. They rise within a row of the first.
    pub columns: Vec<u32>,
    /// For each entry, the proximity.
    pub values: Vec<f64>,
}

impl Model {
    /// For each row of `table`, the `k` rows of `training` that it meets in a leaf most often. Without a `table`, it
    /// finds the neighbours of each training row among the others. `training` may be any rows of the model's features.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Table, Target};
    /// let table = Table::from_rows(vec![1.0, 2.0, 3.0, 7.0, 8.0, 9.0], 1)?;
    /// let data = Dataset::new(table, Target::values(vec![10.0, 20.0, 30.0, 70.0, 80.0, 90.0])?)?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// let found = model.neighbors(data.table(), Some(&Table::from_rows(vec![9.5], 1)?), 2, Run::new())?;
    /// assert_eq!((found.rows, found.proximities[0]), (vec![5, 4], 1.0));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn neighbors(&self, training: &Table, table: Option<&Table>, k: usize, run: Run) -> Result<Neighbors> {
        self.check_proximities()?;
        let candidates = training.rows().saturating_sub(usize::from(table.is_none()));
        require(
            (1..=candidates).contains(&k),
            "k",
            &format!("must be from 1 to the {candidates} rows to choose from"),
        )?;
        let rows = table.unwrap_or(training).rows();
        ensure_array::<[u64; 3]>(rows, k)?;
        self.look_up(training, table, run, |index, queries, job| {
            // A row finds itself too, unless `k` equal rows come before it.
            let wanted = k + usize::from(table.is_none());
            let search = |counter: &mut Counter, task: usize| {
                let mut found = Vec::new();
                let mut rows = rows_of(queries.order(), task).iter().peekable();
                while let Some(&row) = rows.next() {
                    job.check()?;
                    if let Some(&&next) = rows.peek() {
                        index.prefetch(queries.of(next));
                    }
                    let nearest = counter.nearest(queries.of(row), wanted);
                    found.extend(nearest.iter().filter(|other| table.is_some() || other.row != row).take(k));
                    job.advance(1);
                }
                Ok(found)
            };
            let tasks: Vec<Vec<Match>> = share_out(0..rows.div_ceil(ROWS_PER_TASK), || Counter::new(index), search)?;
            let mut neighbors = Neighbors { k, rows: vec![0; rows * k], proximities: vec![0.0; rows * k] };
            for (&row, matches) in queries.order().iter().zip(tasks.iter().flat_map(|task| task.chunks_exact(k))) {
                for (place, found) in (row as usize * k..).zip(matches) {
                    neighbors.rows[place] = found.row;
                    neighbors.proximities[place] = self.share_of_trees(found.trees);
                }
            }
            Ok(neighbors)
        })
    }

    /// The proximity of each row of `table` to each row of `others`, or of `table` itself. Where leaves are large, most
    /// pairs of rows meet, and the result grows with the square of the rows; [`Self::neighbors`] does not.
    pub fn proximities(&self, table: &Table, others: Option<&Table>, run: Run) -> Result<Proximities> {
        const ENTRY_BYTES: usize = size_of::<Match>() + size_of::<u32>() + size_of::<f64>();
        self.check_proximities()?;
        self.look_up(others.unwrap_or(table), others.and(Some(table)), run, |index, queries, job| {
            ensure_array::<[u8; ENTRY_BYTES]>(index.fewest_pairs(queries), 1)?;
            let rows: Vec<u32> = (0..table.rows() as u32).collect();
            let search = |counter: &mut Counter, task: usize| {
                let of_row = |&row: &u32| {
                    job.check()?;
                    let met = counter.all(queries.of(row));
                    ensure_room(met.len(), size_of::<Match>())?;
                    job.advance(1);
                    Ok(met.to_vec())
                };
                rows_of(&rows, task).iter().map(of_row).collect::<Result<Vec<_>>>()
            };
            let tasks = share_out(0..rows.len().div_ceil(ROWS_PER_TASK), || Counter::new(index), search)?;
            let entries = tasks.iter().flatten().map(Vec::len).sum();
            ensure_array::<[u8; ENTRY_BYTES - size_of::<Match>()]>(entries, 1)?;
            let mut matrix = Proximities {
                starts: vec![0],
                columns: Vec::with_capacity(entries),
                values: Vec::with_capacity(entries),
            };
            for met in tasks.into_iter().flatten() {
                matrix.columns.extend(met.iter().map(|found| found.row));
                matrix.values.extend(met.iter().map(|found| self.share_of_trees(found.trees)));
                matrix.starts.push(matrix.columns.len());
            }
            Ok(matrix)
        })
    }

    /// Refuses a model whose leaves do not tell which rows are alike.
    pub fn check_proximities(&self) -> Result<()> {
        match self.combiner().why_not_mean() {
            Some(reason) => Err(Error::Incompatible(format!("proximities need a forest of equal trees, but {reason}"))),
            None => Ok(()),
        }
    }

    /// Indexes the rows of `known`, and gives `search` the leaves of the `queries`, or else of the known rows.
    fn look_up<T: Send>(
        &self,
        known: &Table,
        queries: Option<&Table>,
        run: Run,
        search: impl FnOnce(&Index, &Signatures, &Job) -> Result<T> + Send,
    ) -> Result<T> {
        run.execute(queries.unwrap_or(known).rows(), |job| {
            let known = Signatures::new(self, known, job)?;
            let queries = queries.map(|queries| Signatures::new(self, queries, job)).transpose()?;
            search(&Index::new(self, &known, job)?, queries.as_ref().unwrap_or(&known), job)
        })
    }

    fn share_of_trees(&self, trees: u32) -> f64 {
        f64::from(trees) / self.trees.len() as f64
    }
}

fn rows_of(rows: &[u32], task: usize) -> &[u32] {
    rows.chunks(ROWS_PER_TASK).nth(task).unwrap_or_default()
}
