//! A sum's trees in the form that the [byte walk](crate::kernels::bytes) takes.
//!
//! The slots of a block hold, in this order: the columns of numbers; the codes of the features of few levels; and the
//! columns of levels. Trees may each have orders of their own, so those last are filled just before the first tree that
//! reads them, and give up their slot after the last.

mod levels;
mod numbers;

use std::sync::Arc;

pub(crate) use levels::{LevelColumn, LevelColumns};
pub(crate) use numbers::NumberColumns;

use super::layout::PartColumns;
use super::{Profile, Tree};
use crate::Result;
use crate::kernels::bytes::{ByteSplit, ByteTrees, MOST_LEAVES};
use crate::memory::ensure_room;

/// A split's step, nodes and leaf, and a column of its own at worst.
const BYTES_PER_SPLIT: usize = 400;

pub(crate) struct ByteLayout {
    /// All trees of the first score, then those of the second and so on. A score's totals then stay in the cache.
    pub trees: ByteTrees,
    /// The index in the model of each of the `trees`.
    pub indices: Vec<u32>,
    pub numbers: NumberColumns,
    pub levels: LevelColumns,
}

impl ByteLayout {
    /// `None` unless the model is a sum or an isolation forest, whose trees are all small enough.
    pub fn new(profile: &Profile, trees: &[Arc<Tree>], parts: &PartColumns) -> Result<Option<Self>> {
        let Some(scores) = profile.combiner.totals() else { return Ok(None) };
        if trees.iter().any(|tree| tree.leaves() > MOST_LEAVES || !tree.level_splits.is_empty()) {
            return Ok(None);
        }
        let splits = trees.iter().map(|tree| tree.splits.len()).sum();
        ensure_room(splits + trees.len(), BYTES_PER_SPLIT)?;
        let indices = Vec::from_iter((0..scores as u32).flat_map(|score| (score..trees.len() as u32).step_by(scores)));
        let ordered = || indices.iter().map(|&index| &*trees[index as usize]);
        let numbers = NumberColumns::new(&profile.schema, trees, parts);
        let (levels, level_tests) = LevelColumns::new(&profile.schema, ordered(), numbers.columns.len());

        let mut level_tests = level_tests.into_iter();
        let mut byte_trees = ByteTrees::new(trees.len(), splits);
        let mut byte_splits = Vec::new();
        for tree in ordered() {
            byte_splits.clear();
            for (split, node) in tree.splits.iter().zip(tree.places()) {
                let of_level = profile.schema.levels(split.feature()).and_then(|_| level_tests.next());
                let KeyTest { column, threshold } = of_level
                    .unwrap_or_else(|| numbers.test(parts.column(split.feature(), split.part()), split.threshold));
                let slot = column.checked_sub(numbers.columns.len()).map_or(column, |index| levels.columns[index].slot);
                byte_splits.push(ByteSplit {
                    node: node as usize,
                    first_child: split.first_child as usize,
                    column: column as u32,
                    slot: slot as u32,
                    threshold,
                    missing_left: split.missing_left(),
                });
            }
            byte_trees.push(&byte_splits, |node| tree.leaves.answers.get(tree.leaf_index(node) as u32, 0, 1));
        }
        Ok(Some(Self { trees: byte_trees, indices, numbers, levels }))
    }

    /// Those of numbers come first.
    pub fn columns(&self) -> usize {
        self.numbers.columns.len() + self.levels.columns.len()
    }
}

/// A split in terms of keys: rows whose key in the column exceeds the threshold go right.
#[derive(Clone, Copy)]
pub(super) struct KeyTest {
    column: usize,
    threshold: u8,
}
