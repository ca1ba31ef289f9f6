//! What a page's caller knows beyond the model and the table.

use silvan::{Column, Error, Model, Result, Table};

use crate::spelling::name;
use crate::wording::Interface;

/// The names and remarks on a page. All of it is plain text.
#[derive(Clone, Debug, Default)]
pub struct PageOptions<'a> {
    /// Whose options the advice names.
    pub interface: Interface,
    /// The heading, in place of one that names the target and the table.
    pub title: Option<String>,
    /// What to call the model.
    pub model_name: Option<String>,
    /// What to call the table.
    pub table_name: Option<String>,
    /// What the reader noted about the table.
    pub notes: Vec<String>,
    /// Named columns to show beside the rows that the page lists, such as an id.
    pub kept: Vec<(String, Column<'a>)>,
    /// Each row's line in its file. Without them, rows go by their positions from 0.
    pub lines: Option<Vec<u64>>,
}

impl PageOptions<'_> {
    pub(super) fn check(&self, model: &Model, table: &Table) -> Result<()> {
        let rows = table.rows();
        let own_names = || model.schema().features().iter().map(|feature| &feature.name);
        if rows == 0 {
            return Err(Error::Data("a report needs at least one row".into()));
        } else if model.schema().is_named() && table.names().is_some_and(|names| !names.iter().eq(own_names())) {
            return Err(Error::Data("a report needs just the model's columns, in their order".into()));
        }
        let mut lengths = self.kept.iter().map(|(_, column)| column.len()).chain(self.lines.iter().map(Vec::len));
        match lengths.find(|&length| length != rows) {
            Some(length) => Err(Error::Data(format!("a kept column has {length} rows, and the table has {rows}"))),
            None => Ok(()),
        }
    }

    /// The headings above [`Self::identify`].
    pub(super) fn identifiers(&self) -> Vec<String> {
        let place = if self.lines.is_some() { "line" } else { "row" };
        [place.into()].into_iter().chain(self.kept.iter().map(|(own, _)| name(own))).collect()
    }

    /// The cells by which a reader finds a row: its place, and the kept columns.
    pub(super) fn identify(&self, row: usize) -> Vec<String> {
        let place = self.lines.as_ref().map_or(row as u64, |lines| lines[row]);
        let kept = self.kept.iter().map(|(_, column)| match column {
            Column::Categorical { codes, levels } => levels.get(codes[row] as usize).map(|level| name(level)),
            Column::Numeric { values, unit } => {
                values.iter().nth(row).filter(|at| !at.is_nan()).map(|at| unit.spell(at))
            }
        });
        [place.to_string()].into_iter().chain(kept.map(Option::unwrap_or_default)).collect()
    }
}
