//! The columns of keys that stand for the positions of levels.

use std::collections::HashMap;

use super::KeyTest;
use crate::data::{NO_LEVEL, Schema};
use crate::kernels::bytes::{KeyTable, MISSING_KEY, MOST_THRESHOLDS};
use crate::model::{LevelOrder, Tree};

/// Some positions of one order, as keys.
pub(crate) struct LevelColumn {
    pub feature: usize,
    pub slot: usize,
    /// The first and the last tree that read it, counted in the layout's order.
    pub first_tree: usize,
    last_tree: usize,
    /// Where the feature has few levels: the slot of its codes, and the key of each.
    pub table: Option<(usize, KeyTable)>,
    order: LevelOrder,
    /// The position whose key is zero.
    least: u32,
}

/// A feature with so few levels that a byte holds each, an unseen one and a missing one.
pub(crate) struct CodedFeature {
    pub feature: usize,
    pub slot: usize,
    /// The byte of a missing level, which follows that of the unseen ones.
    missing: u8,
}

pub(crate) struct LevelColumns {
    /// By their first tree.
    pub columns: Vec<LevelColumn>,
    pub coded: Vec<CodedFeature>,
    /// All slots of a block, with those of numbers.
    pub slots: usize,
}

/// Tells orders apart without reading them.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Identity {
    Address(*const u32),
    Shuffle(u64, u32),
}

impl LevelColumn {
    /// The key of a code in the schema.
    #[inline(always)]
    pub fn key(&self, code: u32) -> u8 {
        let key = self.order.position(code).saturating_sub(self.least).min(MOST_THRESHOLDS as u32) as u8;
        if code == NO_LEVEL { MISSING_KEY } else { key }
    }
}

impl CodedFeature {
    #[inline(always)]
    pub fn byte(&self, code: u32) -> u8 {
        if code == NO_LEVEL { self.missing } else { code.min(u32::from(self.missing) - 1) as u8 }
    }
}

impl LevelColumns {
    /// Its columns and slots count from `first`. It also returns the test of each split of a categorical feature, in the
    /// order of the trees and their splits.
    pub(super) fn new<'t>(
        schema: &Schema,
        trees: impl Iterator<Item = &'t Tree>,
        first: usize,
    ) -> (Self, Vec<KeyTest>) {
        let mut columns = Vec::<LevelColumn>::new();
        let mut tests = Vec::new();
        let mut known = HashMap::new();
        for (index, tree) in trees.enumerate().filter(|(_, tree)| !tree.orders.is_empty()) {
            for split in &tree.splits {
                let feature = split.feature();
                let Some(order) = tree.order(feature) else { continue };
                let identity = match *order {
                    LevelOrder::Listed(ref positions) => Identity::Address(positions.as_ptr()),
                    LevelOrder::Shuffled { key, bits } => Identity::Shuffle(key, bits),
                };
                let (least, threshold) = divide(split.threshold);
                let column = *known.entry((feature, identity, least)).or_insert_with(|| {
                    let order = order.clone();
                    columns.push(LevelColumn {
                        feature,
                        slot: 0,
                        first_tree: index,
                        last_tree: index,
                        table: None,
                        order,
                        least,
                    });
                    columns.len() - 1
                });
                columns[column].last_tree = index;
                tests.push(KeyTest { column: first + column, threshold });
            }
        }
        let coded = tabulate(schema, &mut columns, first);
        let slots = share_slots(&mut columns, first + coded.len());
        (Self { columns, coded, slots }, tests)
    }
}

/// The least position of the column that holds a threshold, and the threshold as a key.
fn divide(threshold: f64) -> (u32, u8) {
    const PER_COLUMN: u32 = MOST_THRESHOLDS as u32;
    match threshold as u32 {
        // No position exceeds it, and any column can tell a missing level from the others.
        u32::MAX => (0, PER_COLUMN as u8),
        position => (position - position % PER_COLUMN, (position % PER_COLUMN) as u8),
    }
}

/// Gives a table to each column of few levels, and returns their features, whose slots count from `first`.
fn tabulate(schema: &Schema, columns: &mut [LevelColumn], first: usize) -> Vec<CodedFeature> {
    let mut coded = Vec::new();
    let mut slots = HashMap::new();
    for column in columns {
        let levels = schema.levels(column.feature).unwrap_or_default().len();
        let Ok(missing) = u8::try_from(levels + 1) else { continue };
        let slot = *slots.entry(column.feature).or_insert_with(|| {
            coded.push(CodedFeature { feature: column.feature, slot: first + coded.len(), missing });
            first + coded.len() - 1
        });
        let keys = (0..=missing).map(|byte| column.key(if byte == missing { NO_LEVEL } else { byte.into() }));
        column.table = Some((slot, KeyTable::new(keys)));
    }
    coded
}

/// Gives each column a slot from `first` on that no other needs at the time, and returns the end of those slots.
fn share_slots(columns: &mut [LevelColumn], first: usize) -> usize {
    let mut by_last_tree = Vec::from_iter(0..columns.len());
    by_last_tree.sort_by_key(|&index| columns[index].last_tree);
    let mut ending = by_last_tree.into_iter().peekable();
    let mut end = first;
    for index in 0..columns.len() {
        let ended = ending.next_if(|&other| columns[other].last_tree < columns[index].first_tree);
        columns[index].slot = ended.map_or(end, |other| columns[other].slot);
        end += usize::from(ended.is_none());
    }
    end
}
