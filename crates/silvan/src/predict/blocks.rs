//! The fast walk: a task's rows become keys once, and then pass each tree in blocks.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::collector::Collector;
use super::layout::{ordinal_key, value_key};
use super::{Task, is_skipped};
use crate::Result;
use crate::data::{Column, NO_LEVEL, Sparse, Storage, with_floats};
use crate::kernels::walk::{BLOCK, GROUP, Keys, RowShape, WalkTree};
use crate::model::Tree;

/// Writing out the zeros of a sparse row pays only while it has at most this many features for each tree.
const SPARSE_FEATURES_PER_TREE: usize = 256;

impl Task<'_> {
    pub(super) fn walk_in_blocks(&self, has_gaps: bool, collector: &mut Collector) -> Result<()> {
        let shape = RowShape::new(self.table.width(), has_gaps);
        let most_features = SPARSE_FEATURES_PER_TREE * self.model.trees.len().min(BLOCK);
        dispatch!(self.job.level, simd => match &self.table.storage {
            Storage::Sparse(sparse) if self.table.width() > most_features => {
                self.walk_sparse_rows(simd, sparse, Keys::new(shape, 1), collector)
            }
            _ => {
                let mut keys = Keys::new(shape, self.rows.len());
                self.set_number_keys(simd, &mut keys);
                if self.rows.len() >= GROUP || self.model.layout.has_levels {
                    return self.walk_by_tree(simd, &mut keys, collector);
                }
                (0..self.rows.len()).for_each(|row| self.walk_row(simd, &keys, row, row, collector));
                Ok(())
            }
        })
    }

    /// One row of keys serves all rows: each writes its values into it, and then zeros again.
    #[simd]
    fn walk_sparse_rows<S: Simd>(
        &self,
        simd: S,
        sparse: &Sparse,
        mut keys: Keys,
        collector: &mut Collector,
    ) -> Result<()> {
        let codings = &self.model.layout.codings;
        keys.set_row(0, codings.iter().map(|coding| coding.key(0.0)));
        for (index, row) in self.rows.clone().enumerate() {
            self.job.check()?;
            sparse.row(row).for_each(|(column, value)| keys.set(0, column, codings[column].key(value)));
            self.walk_row(simd, &keys, 0, index, collector);
            sparse.row(row).for_each(|(column, _)| keys.set(0, column, codings[column].key(0.0)));
        }
        Ok(())
    }

    #[simd]
    fn set_number_keys<S: Simd>(&self, _: S, keys: &mut Keys) {
        let (layout, width, rows) = (&self.model.layout, self.table.width(), self.rows.clone());
        match &self.table.storage {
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
                            block.clone().for_each(|row| keys.set(row, feature, coding.key(values[rows.start + row])));
                        });
                    }
                }
            }
        }
    }

    /// Gives the categorical features of some rows the positions that one tree has for their levels.
    #[inline(always)]
    fn set_level_keys(&self, tree: &Tree, rows: &[u32], keys: &mut Keys) {
        let Storage::Columns(columns) = &self.table.storage else { return };
        let mut block = [0; BLOCK];
        for (feature, order) in &tree.orders {
            let Column::Categorical { codes, levels } = &columns[*feature as usize] else { continue };
            let (codes, unseen) = (&codes[self.rows.clone()], levels.len());
            let codes = rows.iter().map(|&row| codes[row as usize]);
            let key = |code, position| if code == NO_LEVEL { Keys::GAP } else { ordinal_key(position) };
            // Where levels are fewer than rows, each level's key is worked out once.
            if unseen + 2 <= rows.len() {
                block.iter_mut().zip((0..=unseen as u32).chain([NO_LEVEL])).for_each(|(out, code)| *out = code);
                order.map_positions(&mut block[..unseen + 2], key);
                keys.set_column(
                    *feature as usize,
                    rows,
                    codes.map(|code| block[(code as usize).min(unseen + 1) % BLOCK]),
                );
            } else {
                block.iter_mut().zip(codes).for_each(|(out, code)| *out = code);
                order.map_positions(&mut block[..rows.len()], key);
                keys.set_column(*feature as usize, rows, block.iter().copied());
            }
        }
    }

    #[simd]
    fn walk_by_tree<S: Simd>(&self, _: S, keys: &mut Keys, collector: &mut Collector) -> Result<()> {
        let (mut rows, mut codes) = ([0; BLOCK], [0; BLOCK]);
        for (index, (tree, served)) in self.model.trees().zip(&self.model.layout.trees).enumerate() {
            self.job.check()?;
            let Some(walk) = &served.walk else { continue };
            walk.warm(served.table(tree), self.rows.len());
            let mut next = 0;
            while next < self.rows.len() {
                let count = self.next_block(index, &mut next, &mut rows);
                self.set_level_keys(tree, &rows[..count], keys);
                walk.walk_block(keys, &rows[..count], &mut codes);
                collector.take(self.model, index, &rows[..count], &codes);
            }
        }
        Ok(())
    }

    /// Fills a block with the rows from `next` on that a tree does not skip, and returns their number.
    #[inline(always)]
    fn next_block(&self, tree: usize, next: &mut usize, rows: &mut [u32; BLOCK]) -> usize {
        let Some(skips) = self.skips else {
            let count = BLOCK.min(self.rows.len() - *next);
            rows.iter_mut().zip(*next as u32..).for_each(|(out, row)| *out = row);
            *next += count;
            return count;
        };
        let mut count = 0;
        while count < BLOCK && *next < self.rows.len() {
            rows[count] = *next as u32;
            count += usize::from(!is_skipped(&skips[tree], self.rows.start + *next));
            *next += 1;
        }
        count
    }

    /// Walks several trees at once with one row of the task, whose keys lie at `key_row`.
    #[simd]
    fn walk_row<S: Simd>(&self, _: S, keys: &Keys, key_row: usize, row: usize, collector: &mut Collector) {
        for (group, served) in self.model.layout.trees.chunks(GROUP).enumerate() {
            let Some(first) = &served[0].walk else { continue };
            let walks = std::array::from_fn(|index| served.get(index).and_then(|s| s.walk.as_ref()).unwrap_or(first));
            let codes = WalkTree::walk_trees(walks, keys, key_row as u32);
            for (tree, &code) in (group * GROUP..).zip(&codes[..served.len()]) {
                if !self.skips(tree, self.rows.start + row) {
                    collector.take(self.model, tree, &[row as u32], &[code]);
                }
            }
        }
    }
}

fn blocks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(BLOCK).map(move |start| start..rows.min(start + BLOCK))
}
