//! The columns of keys that stand for numbers.

use std::ops::Range;
use std::sync::Arc;

use super::KeyTest;
use crate::data::Schema;
use crate::kernels::bytes::{MOST_THRESHOLDS, Thresholds};
use crate::model::Tree;
use crate::model::layout::PartColumns;

pub(crate) struct NumberColumn {
    /// A feature, or the column of a part of a date.
    pub input: usize,
    pub thresholds: Thresholds,
}

/// An input has no column if no split reads it, and several if it has too many thresholds for one.
pub(crate) struct NumberColumns {
    /// By rising input, and then by rising thresholds.
    pub columns: Vec<NumberColumn>,
    /// The first column of each input, and the end of the last.
    starts: Vec<u32>,
}

impl NumberColumns {
    pub(super) fn new(schema: &Schema, trees: &[Arc<Tree>], parts: &PartColumns) -> Self {
        let splits =
            trees.iter().flat_map(|tree| &tree.splits).filter(|split| schema.levels(split.feature()).is_none());
        let mut all =
            Vec::from_iter(splits.map(|split| (parts.column(split.feature(), split.part()), split.threshold)));
        all.sort_unstable_by_key(|&(input, _)| input);
        let mut columns = Vec::new();
        let mut starts = Vec::new();
        let mut thresholds = Vec::new();
        for of_input in all.chunk_by(|a, b| a.0 == b.0) {
            let input = of_input[0].0;
            starts.resize(input + 1, columns.len() as u32);
            // No value exceeds infinity, so it needs no key.
            thresholds.clear();
            thresholds.extend(of_input.iter().map(|split| split.1).filter(|&threshold| threshold < f64::INFINITY));
            thresholds.sort_unstable_by(f64::total_cmp);
            thresholds.dedup();
            let groups = thresholds.chunks(MOST_THRESHOLDS).chain(thresholds.is_empty().then_some(&[][..]));
            columns.extend(groups.map(|group| NumberColumn { input, thresholds: Thresholds::new(group) }));
        }
        starts.resize(schema.width() + parts.list.len() + 1, columns.len() as u32);
        Self { columns, starts }
    }

    /// The columns of some inputs.
    #[inline(always)]
    pub fn of(&self, inputs: Range<usize>) -> Range<usize> {
        self.starts[inputs.start] as usize..self.starts[inputs.end] as usize
    }

    /// For a threshold of one of the trees.
    pub(super) fn test(&self, input: usize, threshold: f64) -> KeyTest {
        let own = self.of(input..input + 1);
        let is_below = |column: &NumberColumn| column.thresholds.are_below(threshold);
        let column = own.start + self.columns[own.start..own.end - 1].partition_point(is_below);
        KeyTest { column, threshold: self.columns[column].thresholds.key(threshold) }
    }
}
