//! The cells of up to 64 rows in SIMD lanes, for the columns that some tree reads.

use crate::data::{DatePart, Table};
use crate::kernels::shap::{LANES, Lanes};
use crate::model::{LevelOrder, Model, Tree};

/// The rows of a block are tracked as the bits of one `u64`.
pub(super) const MOST_GROUPS: usize = u64::BITS as usize / LANES;

/// The features that some tree splits on. In a wide table these are few, and no other costs anything.
pub(super) struct UsedFeatures {
    /// Rising.
    pub list: Vec<usize>,
    /// By feature, its index in `list`, if it is there.
    indices: Vec<u32>,
}

impl UsedFeatures {
    pub fn of(model: &Model) -> Self {
        let mut indices = vec![0; model.schema().width()];
        model.trees().flat_map(|tree| &tree.splits).for_each(|split| indices[split.feature()] = 1);
        let list: Vec<usize> = (0..indices.len()).filter(|&feature| indices[feature] == 1).collect();
        list.iter().zip(0..).for_each(|(&feature, index)| indices[feature] = index);
        Self { list, indices }
    }

    #[inline(always)]
    pub fn index(&self, feature: usize) -> usize {
        self.indices[feature] as usize
    }

    #[inline(always)]
    fn find(&self, feature: usize) -> Option<usize> {
        Some(self.index(feature)).filter(|&index| self.list.get(index) == Some(&feature))
    }
}

/// The values that the splits of one tree at a time compare with their thresholds.
pub(super) struct Cells<'a> {
    model: &'a Model,
    used: &'a UsedFeatures,
    groups: usize,
    /// By used feature and group: the values, or the current tree's positions of the levels. Parts of dates follow.
    compared: Vec<Lanes>,
    /// The used features' cells as they were read, if any of them holds levels.
    codes: Vec<Lanes>,
    /// By used feature, the order whose positions are in `compared`.
    orders: Vec<Option<&'a LevelOrder>>,
}

impl<'a> Cells<'a> {
    /// The table is aligned to the model.
    pub fn read(model: &'a Model, used: &'a UsedFeatures, table: &Table, rows: &[usize]) -> Self {
        let groups = rows.len().div_ceil(LANES);
        let parts = model.date_parts();
        let mut compared = vec![[0.0; LANES]; (used.list.len() + parts.len()) * groups];
        let whole = used.list.iter().map(|&feature| (feature, None));
        let columns = whole.chain(parts.iter().map(|&(feature, part)| (feature, Some(part))));
        for ((feature, part), cells) in columns.zip(compared.chunks_exact_mut(groups)) {
            let cells = &mut cells.as_flattened_mut()[..rows.len()];
            cells.iter_mut().zip(rows).for_each(|(cell, &row)| *cell = table.cell(row, feature));
            part.into_iter().for_each(|part| cells.iter_mut().for_each(|cell| *cell = part.of(*cell)));
        }
        let codes = if model.layout.has_levels { compared.clone() } else { Vec::new() };
        Self { model, used, groups, compared, codes, orders: vec![None; used.list.len()] }
    }

    /// Puts in a tree's positions of the levels, where they differ from those of the tree before.
    #[inline(always)]
    pub fn prepare(&mut self, tree: &'a Tree) {
        for (feature, order) in &tree.orders {
            let Some(index) = self.used.find(*feature as usize) else { continue };
            if self.orders[index].replace(order).is_some_and(|before| before.is_shared_with(order)) {
                continue;
            }
            let span = index * self.groups..(index + 1) * self.groups;
            let cells = self.compared[span.clone()].as_flattened_mut();
            for (cell, &code) in cells.iter_mut().zip(self.codes[span].as_flattened()) {
                *cell = if code.is_nan() { code } else { order.position(code as u32).into() };
            }
        }
    }

    /// By group, what a split by threshold of the prepared tree compares.
    #[inline(always)]
    pub fn compared_by(&self, feature: usize, part: Option<DatePart>) -> &[Lanes] {
        let column = match part {
            None => self.used.index(feature),
            Some(_) => self.model.layout.parts.column(feature, part) - self.used.indices.len() + self.used.list.len(),
        };
        &self.compared[column * self.groups..][..self.groups]
    }
}
