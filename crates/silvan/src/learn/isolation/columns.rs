//! Reads the few cells that an isolation tree needs straight from the caller's table.

use rayon::prelude::*;

use super::rarity::orders_by_rarity;
use crate::data::{Column, DatePart, Float, Schema, Storage, Table, with_floats};
use crate::model::LevelOrder;
use crate::sample::{Purpose, mix};

/// What all trees know of the features.
pub(super) struct Columns<'a> {
    /// Aligned to the schema.
    table: &'a Table<'a>,
    schema: &'a Schema,
    /// For each categorical feature, rising, the orders among which trees take turns.
    orders: Vec<(usize, Vec<LevelOrder>)>,
    /// Sorted.
    parts: Vec<(usize, DatePart)>,
}

/// The features as one tree sees them: a level is its position in the tree's order.
pub(super) struct View<'a> {
    pub columns: &'a Columns<'a>,
    /// The tree's number.
    pub index: usize,
    /// The features that the tree drew, rising, unless it has all.
    pub drawn: Option<Vec<u32>>,
}

impl<'a> Columns<'a> {
    pub fn new(table: &'a Table<'a>, schema: &'a Schema, weights: Option<&[f64]>, seed: u64) -> Self {
        let columns = if let Storage::Columns(columns) = &table.storage { &columns[..] } else { &[] };
        let orders = columns.par_iter().enumerate().filter_map(|(feature, column)| {
            let Column::Categorical { codes, levels } = column else { return None };
            // Trees mix the seed with their numbers, which its complement keeps these streams apart from.
            let key = mix(Purpose::Levels.key(!seed), feature as u64);
            Some((feature, orders_by_rarity(codes, levels.len(), weights, key)))
        });
        // Every year has a first and a last day, and neither is strange.
        let mut parts = if schema.has_times() { schema.recurring_parts(table) } else { Vec::new() };
        parts.retain(|&(_, part)| part != DatePart::DayOfYear);
        Self { table, schema, orders: orders.collect(), parts }
    }

    pub fn width(&self) -> usize {
        self.table.width()
    }

    /// The parts of a date that trees may split by.
    pub fn parts(&self, feature: usize) -> &[(usize, DatePart)] {
        let start = self.parts.partition_point(|part| part.0 < feature);
        &self.parts[start..self.parts.partition_point(|part| part.0 <= feature)]
    }

    /// Whether a feature is missing in any training row.
    pub fn has_missing(&self, feature: usize) -> bool {
        self.schema.missing_shares().is_some_and(|shares| shares.get(feature) > 0.0)
    }
}

impl View<'_> {
    /// The number of features that the tree has.
    pub fn width(&self) -> usize {
        self.drawn.as_ref().map_or(self.columns.width(), Vec::len)
    }

    /// The feature at a place among those.
    pub fn feature(&self, place: usize) -> usize {
        self.drawn.as_ref().map_or(place, |drawn| drawn[place] as usize)
    }

    pub fn order(&self, feature: usize) -> Option<&LevelOrder> {
        let all = &self.columns.orders;
        let orders = &all[all.binary_search_by_key(&feature, |orders| orders.0).ok()?].1;
        Some(&orders[self.index % orders.len()])
    }

    /// Writes the value of each row, with NaN for a missing one.
    pub fn read(&self, feature: usize, rows: &[u32], values: &mut [f64]) {
        let table = self.columns.table;
        let cells = values.iter_mut().zip(rows);
        match table.numbers(feature) {
            Some(column) => with_floats!(column.values, all => {
                cells.for_each(|(value, &row)| *value = all[column.first + row as usize * column.step].widen());
            }),
            None => {
                let order = self.order(feature);
                cells.for_each(|(value, &row)| *value = position(order, table.cell(row as usize, feature)));
            }
        }
    }

    /// One of the features in which some rows differ, each with the same chance. It is the one whose number gives the
    /// least hash with the `key`, so that a sparse table needs a look at its stored values only.
    pub fn any_varying(&self, rows: &[u32], key: u64) -> Option<usize> {
        let table = self.columns.table;
        let first = rows[0] as usize;
        let mut best: Option<(u64, usize)> = None;
        let mut offer = |feature: usize, others: &[u32]| {
            let candidate = (mix(key, feature as u64), feature);
            if best.is_some_and(|best| best <= candidate) {
                return;
            }
            let order = self.order(feature);
            let value = |row: usize| Some(position(order, table.cell(row, feature))).filter(|value| !value.is_nan());
            let of_first = value(first);
            if others.iter().any(|&row| value(row as usize) != of_first) {
                best = Some(candidate);
            }
        };
        match &table.storage {
            Storage::Sparse(sparse) => {
                let is_drawn = |column: &&u32| self.drawn.as_ref().is_none_or(|own| own.binary_search(column).is_ok());
                for (place, &row) in rows.iter().enumerate() {
                    // A feature that the first row lacks varies only if another row stores it.
                    let others = if place == 0 { rows } else { &rows[place..=place] };
                    let stored = sparse.columns[sparse.span(row as usize)].iter().filter(is_drawn);
                    stored.for_each(|&column| offer(column as usize, others));
                }
            }
            _ => (0..self.width()).for_each(|place| offer(self.feature(place), rows)),
        }
        best.map(|best| best.1)
    }
}

#[inline(always)]
fn position(order: Option<&LevelOrder>, cell: f64) -> f64 {
    order.filter(|_| !cell.is_nan()).map_or(cell, |order| order.position(cell as u32).into())
}
