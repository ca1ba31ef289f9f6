//! Where a verb writes one row of results for each row of a table.

use std::path::{Path, PathBuf};

use clap::Args;
use silvan_io::{CellKind, Heading, OutputCell, Queries, TableDestination, quoted};

use super::Common;
use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct RowOutput {
    /// Where to write the rows: .csv, .tsv, .json or .jsonl, each also with .gz, .parquet or .xlsx [default: standard output]
    #[arg(short, long, value_name = "FILE", default_value = "-", hide_default_value = true)]
    output: PathBuf,
    /// Columns to copy to the output, such as an id, separated by commas
    #[arg(long, value_name = "COLUMNS")]
    pub keep: Vec<String>,
}

pub struct AnswerWriter(pub TableDestination);

/// One column of the output, and its cell for each row.
pub struct Field<'a> {
    heading: Heading,
    cell: Box<dyn Fn(usize) -> OutputCell<'a> + 'a>,
}

impl<'a> Field<'a> {
    /// The kind comes from all the labels, so that one model always gives one type of column.
    pub fn label(name: impl Into<String>, labels: &'a [String], class: impl Fn(usize) -> usize + 'a) -> Self {
        let kind = CellKind::of(labels.iter().map(String::as_str));
        Self::new(name, kind, move |row| OutputCell::Text(&labels[class(row)]))
    }

    pub fn text(name: impl Into<String>, cell: impl Fn(usize) -> &'a str + 'a) -> Self {
        Self::new(name, CellKind::Text, move |row| OutputCell::Text(cell(row)))
    }

    pub fn flag(name: impl Into<String>, cell: impl Fn(usize) -> bool + 'a) -> Self {
        Self::new(name, CellKind::Boolean, move |row| OutputCell::Text(if cell(row) { "true" } else { "false" }))
    }

    pub fn number(name: impl Into<String>, cell: impl Fn(usize) -> f64 + 'a) -> Self {
        Self::new(name, CellKind::Float, move |row| OutputCell::Number(cell(row)))
    }

    pub fn count(name: impl Into<String>, cell: impl Fn(usize) -> usize + 'a) -> Self {
        Self::new(name, CellKind::Integer, move |row| OutputCell::Number(cell(row) as f64))
    }

    /// The same column, whose texts are numbers.
    pub fn of_numerals(self) -> Self {
        let Self { heading, cell } = self;
        let numeral = move |row| match cell(row) {
            OutputCell::Text(text) => OutputCell::Numeral(text),
            other => other,
        };
        Self { heading, cell: Box::new(numeral) }
    }

    fn new(name: impl Into<String>, kind: CellKind, cell: impl Fn(usize) -> OutputCell<'a> + 'a) -> Self {
        Self { heading: Heading { name: name.into(), kind }, cell: Box::new(cell) }
    }
}

impl RowOutput {
    /// Whether the rows go to this very place.
    pub fn goes_to(&self, path: &Path) -> bool {
        let resolved = |path: &Path| {
            let path = std::path::absolute(path).ok()?;
            path.canonicalize().ok().or(Some(path.parent()?.canonicalize().ok()?.join(path.file_name()?)))
        };
        self.output == path || resolved(path).is_some_and(|place| resolved(&self.output) == Some(place))
    }

    /// Checks the destination before any work is done.
    pub fn writer(&self, inputs: &[&Path], common: &Common) -> Result<AnswerWriter> {
        Ok(AnswerWriter(TableDestination::new(&self.output, inputs, common.json)?))
    }
}

impl AnswerWriter {
    /// Refuses a table whose rows, with at least this many answers each, the output's format cannot hold.
    pub fn check_size(&self, queries: &Queries, answers: usize) -> Result {
        Ok(self.0.check_size(queries.table.rows(), queries.kept.len() + answers)?)
    }

    /// Writes the kept columns, and then the `answers`.
    pub fn write<'a>(self, queries: &'a Queries, answers: Vec<Field<'a>>) -> Result {
        self.write_repeated(queries, 1, answers)
    }

    /// Like [`Self::write`], with so many rows of answers for each row of the table.
    pub fn write_repeated<'a>(self, queries: &'a Queries, times: usize, answers: Vec<Field<'a>>) -> Result {
        let is_answer = |name: &str| answers.iter().any(|field| field.heading.name == name);
        if let Some(kept) = queries.kept.iter().find(|kept| is_answer(&kept.name)) {
            let name = quoted(&kept.name);
            return Err(Failure::WrongCall(format!("--keep would give two columns named {name}; rename it")));
        }
        let rows = queries.table.rows() * times;
        let kept = queries.kept.iter().map(|kept| self.copied(&kept.name, rows, move |row| kept.cell(row / times)));
        self.write_fields(rows, kept.chain(answers).collect())
    }

    /// A column of so many cells from an input. A format with types stores it as the narrowest that loses no digit.
    pub fn copied<'a>(&self, name: &str, rows: usize, cell: impl Fn(usize) -> &'a str + 'a) -> Field<'a> {
        let kind = if self.0.has_types() { CellKind::of((0..rows).map(&cell)) } else { CellKind::Text };
        Field::new(name, kind, move |row| OutputCell::Text(cell(row)))
    }

    pub fn write_fields(&self, rows: usize, fields: Vec<Field>) -> Result {
        self.0.check_size(rows, fields.len())?;
        let (headings, columns): (Vec<_>, Vec<_>) = fields.into_iter().map(|field| (field.heading, field.cell)).unzip();
        let mut cells = Vec::new();
        Ok(self.0.write(&headings, |out| {
            (0..rows).try_for_each(|row| {
                cells.clear();
                cells.extend(columns.iter().map(|cell| cell(row)));
                out.push(&cells)
            })
        })?)
    }
}
