//! The fast walk: a task's rows become keys once, and then pass each tree in blocks.

use std::ops::Range;

use fearless_simd::{Simd, dispatch};
use fearless_simd_macros::simd;

use super::collector::Collector;
use super::layout::{Coding, ordinal_key, value_key};
use super::{Task, is_skipped};
use crate::Result;
use crate::data::{Column, NO_LEVEL, Storage, with_floats};
use crate::kernels::walk::{BLOCK, GROUP, Keys, RowShape, WalkTree};
use crate::model::Tree;

/// Writing out the zeros of a sparse row pays only while it has at most this many features for each tree.
const SPARSE_FEATURES_PER_TREE: usize = 256;

impl Task<'_> {
    pub(super) fn suits_blocks(&self) -> bool {
        let is_sparse = matches!(self.table.storage, Storage::Sparse(_));
        let most_features = SPARSE_FEATURES_PER_TREE * self.model.trees.len().min(BLOCK);
        self.model.layout.is_walkable && (!is_sparse || self.table.width() <= most_features)
    }

    pub(super) fn walk_in_blocks(&self, has_gaps: bool, collector: &mut Collector) -> Result<()> {
        let mut keys = Keys::new(RowShape::new(self.table.width(), has_gaps), self.rows.len());
        dispatch!(self.job.level, simd => {
            self.set_number_keys(simd, &mut keys);
            if self.rows.len() < GROUP && self.skips.is_none() && !self.model.layout.has_levels {
                self.walk_by_row(simd, &keys, collector);
                Ok(())
            } else {
                self.walk_by_tree(simd, &mut keys, collector)
            }
        })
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
        for (feature, order) in &tree.orders {
            let (feature, layout) = (*feature as usize, &self.model.layout);
            let (Column::Categorical { codes, .. }, Coding::Levels) = (&columns[feature], &layout.codings[feature])
            else {
                continue;
            };
            let codes = &codes[self.rows.clone()];
            for &row in rows {
                let (code, row) = (codes[row as usize], row as usize);
                keys.set(row, feature, if code == NO_LEVEL { Keys::GAP } else { ordinal_key(order.position(code)) });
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

    /// Too few rows to fill a group walk several trees at once instead.
    #[simd]
    fn walk_by_row<S: Simd>(&self, _: S, keys: &Keys, collector: &mut Collector) {
        for (group, served) in self.model.layout.trees.chunks(GROUP).enumerate() {
            let Some(first) = &served[0].walk else { continue };
            let walks = std::array::from_fn(|index| served.get(index).and_then(|s| s.walk.as_ref()).unwrap_or(first));
            for row in 0..self.rows.len() as u32 {
                let codes = WalkTree::walk_trees(walks, keys, row);
                for (tree, &code) in (group * GROUP..).zip(&codes[..served.len()]) {
                    collector.take(self.model, tree, &[row], &[code]);
                }
            }
        }
    }
}

fn blocks(rows: usize) -> impl Iterator<Item = Range<usize>> {
    (0..rows).step_by(BLOCK).map(move |start| start..rows.min(start + BLOCK))
}
