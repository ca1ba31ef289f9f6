//! Results as text for people and as JSON for programs.

pub mod intervals;
pub mod scores;
pub mod summary;
pub mod target;
pub mod understood;
pub mod warnings;

use comfy_table::{CellAlignment, Table, presets};
use indicatif::HumanCount;
use silvan_io::abridged;

/// A count and its noun, such as "1 row" or "32,561 rows".
pub fn counted(count: usize, noun: &str) -> String {
    let ending = match count {
        1 => "",
        _ if noun.ends_with('s') => "es",
        _ => "s",
    };
    format!("{} {noun}{ending}", HumanCount(count as u64))
}

/// A measure in the target's own unit, to four or more significant digits.
pub fn measure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e12 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

/// Rows in columns that line up in any script: the first to the left, and the others to the right.
pub fn grid(rows: impl IntoIterator<Item = Vec<String>>) -> String {
    let shown = |cell: &String| abridged(cell);
    let mut table = Table::new();
    table.load_style(presets::NOTHING).add_rows(rows.into_iter().map(|row| row.iter().map(shown).collect::<Vec<_>>()));
    for (index, column) in table.column_iter_mut().enumerate() {
        column.set_padding((0, 2)).set_cell_alignment(if index == 0 {
            CellAlignment::Left
        } else {
            CellAlignment::Right
        });
    }
    table.trim_fmt()
}
