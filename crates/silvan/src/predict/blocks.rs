//! The fast walk: a task's rows become keys once, and then pass one tree after another.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::collector::Collector;
use super::{Task, VALUES_PER_TASK, is_skipped};
use crate::Result;
use crate::data::{Column, Float, NO_LEVEL, Storage, with_floats};
use crate::kernels::walk::{BLOCK, GROUP, Keys, RowShape, WalkBuffer, WalkTree, Walkers};
use crate::model::Tree;
use crate::model::layout::{Coding, ordinal_key, value_key};

/// Writing out the zeros of a sparse row pays only while it has at most this many features for each tree.
const SPARSE_FEATURES_PER_TREE: usize = 256;

/// A forest of up to this many nodes stays in the cache while wide rows pass through.
const CACHED_NODES: usize = 1 << 16;
/// Keys by column let vectors test the tops of the trees. That pays for so many rows, and for turning so many features.
const FEWEST_BY_COLUMN: usize = 48;
const TURNED_FEATURES_PER_TREE: usize = 8;

impl Task<'_> {
    pub(super) fn walk_in_blocks(
        &self,
        walks: &[WalkTree],
        has_missing: bool,
        collector: &mut Collector,
    ) -> Result<()> {
        let shape = RowShape::new(self.model.layout.codings.len(), has_missing);
        dispatch!(self.job.level, simd => if self.goes_row_by_row() {
            self.walk_by_row(simd, walks, &mut Keys::new(shape, 1, false), collector)
        } else {
            let mut keys = Keys::new(shape, self.rows.len(), self.pays_by_column(shape));
            self.set_number_keys(simd, &mut keys);
            self.walk_by_tree(simd, walks, &mut keys, collector)
        })
    }

    /// Whether it is the rows that are to stay in the cache, and not the trees.
    fn goes_row_by_row(&self) -> bool {
        let (layout, width) = (&self.model.layout, self.table.width());
        let is_wide = match self.table.storage {
            Storage::Rows(_) => width * BLOCK > VALUES_PER_TASK && layout.nodes <= CACHED_NODES && self.skips.is_none(),
            Storage::Sparse(_) => {
                let trees = &self.model.trees;
                width > SPARSE_FEATURES_PER_TREE * trees.len().min(BLOCK) || layout.zero_paths(trees).is_some()
            }
            Storage::Columns(_) => false,
        };
        (is_wide || self.rows.len() < GROUP) && !layout.has_levels
    }

    fn pays_by_column(&self, shape: RowShape) -> bool {
        let is_cheap = match self.table.storage {
            Storage::Rows(_) => self.table.width() <= TURNED_FEATURES_PER_TREE * self.model.trees.len(),
            Storage::Columns(_) => true,
            Storage::Sparse(_) => false,
        };
        is_cheap && self.rows.len() >= FEWEST_BY_COLUMN && shape.keys_per_row() * BLOCK <= VALUES_PER_TASK
    }

    /// One row of keys serves all rows. A sparse row writes its values into it, and then zeros again.
    #[simd]
    fn walk_by_row<S: Simd>(
        &self,
        simd: S,
        walks: &[WalkTree],
        keys: &mut Keys,
        collector: &mut Collector,
    ) -> Result<()> {
        let (layout, walkers) = (&self.model.layout, &mut Walkers::default());
        let (mut zero_paths, starts) = (None, &mut Vec::new());
        if self.is_sparse() {
            keys.set_row(0, layout.codings.iter().map(|coding| coding.key(0.0)));
            zero_paths = layout.zero_paths(&self.model.trees);
        }
        for (index, row) in self.rows.clone().enumerate() {
            self.job.check()?;
            if let Storage::Sparse(sparse) = &self.table.storage {
                let columns = &sparse.columns[sparse.span(row)];
                with_floats!(&sparse.values, values => {
                    let cells = columns.iter().map(|&column| column as usize).zip(&values[sparse.span(row)]);
                    cells.clone().for_each(|(column, &value)| keys.set(0, column, layout.key(column, value)));
                    zero_paths.inspect(|paths| paths.starts(cells.map(|(column, value)| (column, value.widen())), starts));
                });
                Task { rows: row..row + 1, ..*self }.set_part_keys(keys);
                self.walk_row(simd, (walks, starts), keys, index, walkers, collector);
                columns.iter().for_each(|&column| keys.set(0, column as usize, layout.key(column as usize, 0.0f32)));
            } else {
                Task { rows: row..row + 1, ..*self }.set_number_keys(simd, keys);
                self.walk_row(simd, (walks, &[]), keys, index, walkers, collector);
            }
        }
        Ok(())
    }

    #[simd]
    pub(super) fn set_number_keys<S: Simd>(&self, _: S, keys: &mut Keys) {
        let (layout, width, rows) = (&self.model.layout, self.table.width(), self.rows.clone());
        match &self.table.storage {
            Storage::Rows(values) if keys.is_by_column() => with_floats!(values, values => {
                let (values, mut column) = (&values[rows.start * width..], [Default::default(); BLOCK]);
                for block in blocks(rows.len()) {
                    for (feature, coding) in layout.codings[..width].iter().enumerate() {
                        let cells = values[block.start * width..block.end * width].chunks_exact(width);
                        column.iter_mut().zip(cells).for_each(|(value, row)| *value = row[feature]);
                        set_column(keys, block.start, feature, coding, &column[..block.len()]);
                    }
                }
            }),
            Storage::Rows(values) => with_floats!(values, values => {
                for (index, row) in values[rows.start * width..rows.end * width].chunks_exact(width).enumerate() {
                    if layout.is_plain {
                        keys.set_row(index, row.iter().map(|&value| value_key(value)));
                    } else {
                        keys.set_row(index, row.iter().zip(&layout.codings).map(|(&value, coding)| coding.key(value)));
                    }
                }
            }),
            Storage::Sparse(sparse) => {
                let zeros: Vec<u32> = layout.codings.iter().map(|coding| coding.key(0.0)).collect();
                for (index, row) in rows.enumerate() {
                    keys.set_row(index, zeros.iter().copied());
                    sparse
                        .row(row)
                        .for_each(|(column, value)| keys.set(index, column, layout.codings[column].key(value)));
                }
            }
            Storage::Columns(columns) => {
                for block in blocks(rows.len()) {
                    for (feature, (column, coding)) in columns.iter().zip(&layout.codings).enumerate() {
                        let Column::Numeric { values, .. } = column else { continue };
                        with_floats!(values, values => {
                            set_column(keys, block.start, feature, coding, &values[rows.start..][block.clone()]);
                        });
                    }
                }
            }
        }
        self.set_part_keys(keys);
    }

    #[inline(always)]
    fn set_part_keys(&self, keys: &mut Keys) {
        let layout = &self.model.layout;
        for (column, feature, part) in layout.parts.iter() {
            let key = |row| layout.codings[column].key(part.of(self.table.cell(self.rows.start + row, feature)));
            blocks(self.rows.len()).for_each(|block| keys.set_column(block.start, column, block.map(key)));
        }
    }

    /// Gives the categorical features the positions that one tree has for their levels.
    #[inline(always)]
    pub(super) fn set_level_keys(&self, tree: &Tree, keys: &mut Keys) {
        let Storage::Columns(columns) = &self.table.storage else { return };
        let positions = &mut [0; BLOCK];
        for (feature, order) in &tree.orders {
            let Column::Categorical { codes, .. } = &columns[*feature as usize] else { continue };
            for block in blocks(self.rows.len()) {
                let codes = &codes[self.rows.start..][block.clone()];
                order.positions(codes, positions);
                let key = |(&code, &position)| if code == NO_LEVEL { Keys::MISSING } else { ordinal_key(position) };
                keys.set_column(block.start, *feature as usize, codes.iter().zip(&*positions).map(key));
            }
        }
    }

    #[simd]
    fn walk_by_tree<S: Simd>(
        &self,
        simd: S,
        walks: &[WalkTree],
        keys: &mut Keys,
        collector: &mut Collector,
    ) -> Result<()> {
        let mut rows = Vec::from_iter(0..self.rows.len() as u32);
        let buffer = &mut WalkBuffer::default();
        let shape = keys.shape();
        for (index, (tree, serving)) in self.model.trees().zip(&self.model.layout.trees).enumerate() {
            self.job.check()?;
            let rows = self.unskipped(index, &mut rows);
            self.set_level_keys(tree, keys);
            walks[index].warm(serving.answer_rows(tree), self.rows.len());
            walks[index].walk_rows(simd, keys, rows, buffer);
            let leaves = &buffer.leaves[..];
            for rows in rows.chunks(BLOCK) {
                let ends = rows.iter().map(|&row| (row as usize, leaves[row as usize].end(shape)));
                collector.take(self.model, index, ends);
            }
        }
        Ok(())
    }

    /// Lists the task's rows that a tree does not skip. Without skips, the list stays as it is.
    #[inline(always)]
    fn unskipped<'r>(&self, tree: usize, rows: &'r mut [u32]) -> &'r [u32] {
        let Some(skips) = self.skips else { return rows };
        let count = (0..rows.len()).fold(0, |count, row| {
            rows[count] = row as u32;
            count + usize::from(!is_skipped(&skips[tree], self.rows.start + row))
        });
        &rows[..count]
    }

    /// Walks all trees with one row of the task, from their roots or else from the nodes in `starts`.
    #[simd]
    fn walk_row<S: Simd>(
        &self,
        _: S,
        (trees, starts): (&[WalkTree], &[u32]),
        keys: &Keys,
        row: usize,
        walkers: &mut Walkers,
        collector: &mut Collector,
    ) {
        for block in blocks(trees.len()) {
            WalkTree::walk_trees(&trees[block.clone()], starts.get(block.clone()).unwrap_or_default(), keys, walkers);
            let voters = block.filter(|&tree| !self.skips(tree, self.rows.start + row));
            collector.take_row(self.model, row, voters.map(|tree| (tree, walkers.leaf(tree).end(keys.shape()))));
        }
    }
}

#[inline(always)]
fn set_column(keys: &mut Keys, first: usize, feature: usize, coding: &Coding, values: &[impl Float]) {
    // A loop of its own lets the usual coding vectorise.
    match coding {
        Coding::Float => keys.set_column(first, feature, values.iter().map(|&value| value_key(value))),
        _ => keys.set_column(first, feature, values.iter().map(|&value| coding.key(value))),
    }
}

pub(super) fn blocks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(BLOCK).map(move |start| start..rows.min(start + BLOCK))
}
