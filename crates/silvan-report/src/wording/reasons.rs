//! The features that moved one row's answer the most, with their values.

use silvan::Table;
use silvan::data::Schema;
use silvan_io::quoted;

use crate::spelling::{name, readable_cell, rounded};

const EFFECT_DIGITS: usize = 2;
/// An effect below this share of the row's largest is an error of rounding.
const NEGLIGIBLE: f64 = 1e-9;

/// Puts a table's cells and their effects into words, rounded for reading.
///
/// ```
/// use silvan::data::Schema;
/// use silvan::{Column, Table};
/// use silvan_report::Reasons;
///
/// let columns = vec![Column::numbers(vec![f64::NAN]), Column::text([Some("yes")])];
/// let table = Table::from_columns(columns)?.named(["age", "overtime"])?;
/// let reasons = Reasons::new(&Schema::of(&table), &table).top(0, &[-0.0312, 0.0799], 3);
/// assert_eq!(reasons, ["overtime = yes (+0.08)", "age is missing (-0.031)"]);
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Reasons<'a> {
    schema: &'a Schema,
    table: &'a Table<'a>,
}

impl<'a> Reasons<'a> {
    /// The table has the schema's columns, in its order.
    pub fn new(schema: &'a Schema, table: &'a Table<'a>) -> Self {
        Self { schema, table }
    }

    /// Up to `count` features of a row, the largest effect first. `effects` has a number for each feature, and those
    /// without any effect are left out.
    pub fn top(&self, row: usize, effects: &[f64], count: usize) -> Vec<String> {
        let largest = effects.iter().fold(0.0, |largest, effect| effect.abs().max(largest));
        let mut order: Vec<usize> = (0..effects.len()).filter(|&at| effects[at].abs() > NEGLIGIBLE * largest).collect();
        order.sort_by(|&a, &b| effects[b].abs().total_cmp(&effects[a].abs()));
        order.iter().take(count).map(|&feature| self.reason(row, feature, effects[feature])).collect()
    }

    /// A feature, its value in a row and its effect, such as `overtime = yes (+0.08)`.
    pub fn reason(&self, row: usize, feature: usize, effect: f64) -> String {
        let sign = if effect > 0.0 { "+" } else { "" };
        format!("{} ({sign}{})", self.value(row, feature), rounded(effect, EFFECT_DIGITS))
    }

    /// A feature and its value in a row, such as `overtime = yes` or `age is missing`.
    pub fn value(&self, row: usize, feature: usize) -> String {
        let own = &self.schema.features()[feature];
        // A spreadsheet would take such a cell for a formula.
        let is_formula = own.name.trim_start().chars().next().is_none_or(|first| "=+-@".contains(first));
        let column = if is_formula { quoted(&own.name) } else { name(&own.name) };
        let cell = self.table.select_cell(row, feature).and_then(|cell| readable_cell(&cell, 0, &own.kind));
        cell.map_or_else(|| format!("{column} is missing"), |cell| format!("{column} = {cell}"))
    }
}
