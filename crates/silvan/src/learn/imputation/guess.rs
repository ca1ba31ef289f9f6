//! What a column's missing values are before any forest has predicted them.

use crate::data::{Schema, Table};
use crate::model::ImputedColumn;

/// The mean or the commonest class in a column of an aligned table.
pub(super) fn first_guess(schema: &Schema, table: &Table, column: usize) -> ImputedColumn {
    let mut known: Vec<f64> = (0..table.rows()).map(|row| table.cell(row, column) + 0.0).collect();
    known.retain(|value| !value.is_nan());
    known.sort_unstable_by(f64::total_cmp);
    let runs = || known.chunk_by(|a, b| a == b);
    let (guess, values) = match (schema.class_count(column), &known[..]) {
        (_, []) => (None, Vec::new()),
        (Some(_), _) => (runs().rev().max_by_key(|run| run.len()).map(|run| run[0]), Vec::new()),
        (None, _) => {
            let mean: f64 = known.iter().map(|value| value / known.len() as f64).sum();
            (Some(mean.clamp(known[0], known[known.len() - 1])), runs().map(|run| run[0]).collect())
        }
    };
    ImputedColumn { guess, forests: Vec::new(), values, error: None }
}
