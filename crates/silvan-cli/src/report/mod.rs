//! Results as text for people and as JSON for programs.

pub mod filling;
pub mod held_out;
pub mod intervals;
pub mod scores;
pub mod selection;
pub mod settings;
pub mod summary;
pub mod target;
pub mod tuning;
pub mod understood;

use comfy_table::{CellAlignment, Table, presets};
use silvan_io::abridged;
pub use silvan_report::{counted, measure, warnings};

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
