//! CSV that a spreadsheet can open without running any of it.

use std::fmt::Write as _;
use std::io::{self, Write};

use super::{OutputCell, RowWriter};
use crate::quote::printable;
use crate::value::Numeral;

/// Writes rows cell by cell. Text that a spreadsheet would take for a formula gets an apostrophe in front.
///
/// ```
/// let mut bytes = Vec::new();
/// let mut csv = silvan_io::CsvWriter::new(&mut bytes);
/// csv.text("=1+1")?;
/// csv.text("-1")?;
/// csv.number(0.25)?;
/// csv.end_row()?;
/// csv.finish()?;
/// assert_eq!(bytes, b"'=1+1,-1,0.25\n");
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct CsvWriter<W: Write> {
    writer: csv::Writer<W>,
    cell: String,
    is_terminal: bool,
}

impl<W: Write> CsvWriter<W> {
    /// A buffered writer of comma-separated UTF-8.
    pub fn new(writer: W) -> Self {
        Self::delimited(writer, b',')
    }

    /// The same with another delimiter.
    pub fn delimited(writer: W, delimiter: u8) -> Self {
        let writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(writer);
        Self { writer, cell: String::new(), is_terminal: false }
    }

    /// Spells out control characters, if the rows go to a terminal.
    pub fn for_terminal(self, is_terminal: bool) -> Self {
        Self { is_terminal, ..self }
    }

    /// Adds a cell of text.
    pub fn text(&mut self, text: &str) -> io::Result<()> {
        self.cell.clear();
        if is_formula(text) {
            self.cell.push('\'');
        }
        if self.is_terminal {
            self.cell.push_str(&printable(text));
        } else {
            self.cell.push_str(text);
        }
        self.writer.write_field(&self.cell).map_err(into_io)
    }

    /// Adds the shortest cell that reads back as this number. NaN gives an empty cell.
    pub fn number(&mut self, value: f64) -> io::Result<()> {
        self.cell.clear();
        let written = match value.abs() {
            size if size.is_nan() => Ok(()),
            0.0 | 1e-6..1e21 => write!(self.cell, "{value}"),
            _ => write!(self.cell, "{value:e}"),
        };
        written.map_err(io::Error::other)?;
        self.writer.write_field(&self.cell).map_err(into_io)
    }

    /// Ends the row.
    pub fn end_row(&mut self) -> io::Result<()> {
        self.writer.write_record(None::<&[u8]>).map_err(into_io)
    }

    /// Writes out what is buffered.
    pub fn finish(mut self) -> io::Result<()> {
        self.writer.flush()
    }
}

impl<W: Write> RowWriter for CsvWriter<W> {
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()> {
        row.iter().try_for_each(|&cell| match cell {
            OutputCell::Text(text) | OutputCell::Numeral(text) => self.text(text),
            OutputCell::Number(value) => self.number(value),
        })?;
        self.end_row()
    }
}

/// A signed number is no formula, and nor is a lone sign such as the label `+`.
pub(super) fn is_formula(text: &str) -> bool {
    let text = text.trim_start();
    let is_number = || Numeral::parse(text).is_some_and(|numeral| !numeral.has_word_unit());
    text.starts_with(['=', '@', '＝', '＠'])
        || text.starts_with(['+', '-', '＋', '－']) && text.chars().nth(1).is_some() && !is_number()
}

/// The library's own conversion would hide the kind, by which a closed pipe is known.
fn into_io(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}
