//! The nodes that rows end in.

use super::{Collector, Skips};
use crate::data::Table;
use crate::kernels::memory::zeros;
use crate::kernels::walk::BLOCK;
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
use crate::{Result, Run};

/// Some rows, and the nodes that they end in.
type Ends = Vec<(u32, u32)>;

/// So many rows of a result are turned from columns into rows at a time, which keeps them in the first cache.
const TRANSPOSED_ROWS: usize = 16;

impl Model {
    /// The node that each row ends in, for each tree: a row of node numbers for each row of the table.
    pub fn leaves(&self, table: &Table, run: Run) -> Result<Vec<u32>> {
        self.renumbered_leaves(table, run, |_, node| node)
    }

    /// Like [`Self::leaves`], with the number that `renumber` gives each tree's node.
    pub(crate) fn renumbered_leaves(
        &self,
        table: &Table,
        run: Run,
        renumber: impl Fn(usize, u32) -> u32 + Sync,
    ) -> Result<Vec<u32>> {
        let trees = self.trees.len();
        self.for_each_task(&self.schema().align(table)?, None, trees, run, |task, by_row| {
            // Walks go tree by tree, so writing straight into the rows would miss the cache at every step.
            let rows = task.rows.len();
            ensure_array::<u32>(rows, trees)?;
            let mut by_tree = zeros::<u32>(rows * trees);
            let mut take = |tree: usize, first: usize, nodes: &[u32]| {
                let numbers = &mut by_tree[tree * rows + first..];
                numbers.iter_mut().zip(nodes).for_each(|(number, &node)| *number = renumber(tree, node));
            };
            task.walk(&mut Collector::Nodes(&mut take, &mut [0; BLOCK]))?;
            for (part, first) in by_row.chunks_mut(TRANSPOSED_ROWS * trees).zip((0..).step_by(TRANSPOSED_ROWS)) {
                for (tree, column) in by_tree.chunks_exact(rows).enumerate() {
                    part.chunks_exact_mut(trees).zip(&column[first..]).for_each(|(row, &number)| row[tree] = number);
                }
            }
            Ok(())
        })
    }

    /// Like [`Self::renumbered_leaves`], but tree after tree, each with a number for each row.
    pub(crate) fn renumbered_leaves_by_tree(
        &self,
        table: &Table,
        run: Run,
        renumber: impl Fn(usize, u32) -> u32 + Sync,
    ) -> Result<Vec<usize>> {
        let table = self.schema().align(table)?;
        ensure_array::<usize>(table.rows(), self.trees.len())?;
        let mut result = zeros(table.rows() * self.trees.len());
        let columns = result.chunks_mut(table.rows().max(1));
        let divide = |per_task: usize| {
            let mut columns: Vec<_> = columns.map(|column| column.chunks_mut(per_task)).collect();
            (0..table.rows().div_ceil(per_task)).map(move |_| columns.iter_mut().filter_map(Iterator::next).collect())
        };
        self.run_tasks(&table, None, run, divide, |task, mut columns: Vec<&mut [usize]>| {
            let mut take = |tree: usize, first: usize, nodes: &[u32]| {
                let numbers = &mut columns[tree][first..];
                numbers.iter_mut().zip(nodes).for_each(|(number, &node)| *number = renumber(tree, node) as usize);
            };
            task.walk(&mut Collector::Nodes(&mut take, &mut [0; BLOCK]))
        })?;
        Ok(result)
    }

    /// For each tree, the rows of an aligned table that it does not skip and where they end, in a list for each task.
    pub(crate) fn ends_by_tree(&self, table: &Table, skips: Option<&Skips>, run: Run) -> Result<Vec<Vec<Ends>>> {
        ensure_room(table.rows() * self.trees.len(), 2 * size_of::<(u32, u32)>())?;
        let mut by_task = Vec::new();
        let all = &mut by_task;
        let divide = |per_task| {
            all.resize(table.rows().div_ceil(per_task), vec![Vec::new(); self.trees.len()]);
            { all }.iter_mut()
        };
        self.run_tasks(table, skips, run, divide, |task, lists: &mut Vec<Ends>| {
            task.walk(&mut Collector::Ends(lists))?;
            lists.iter_mut().flatten().for_each(|(row, _)| *row += task.rows.start as u32);
            Ok(())
        })?;
        let of_tree = |tree: usize| by_task.iter_mut().map(|lists| std::mem::take(&mut lists[tree])).collect();
        Ok((0..self.trees.len()).map(of_tree).collect())
    }
}
