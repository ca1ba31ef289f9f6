//! Rows as the only sheet of an xlsx workbook. Text is stored as text, so a spreadsheet never runs it.

use std::io::{self, Write};

use rust_xlsxwriter::{Format, Workbook, Worksheet, XlsxError};

use super::cell::Typed;
use super::{Heading, OutputCell, RowWriter};
use crate::error::Problem;
use crate::limits::{MAX_SHEET_CELL_CHARACTERS, MAX_SHEET_COLUMNS, MAX_SHEET_ROWS};
use crate::quote::quoted;

/// Spreadsheets round whole numbers of more than 15 digits.
const LEAST_ROUNDED: u64 = 10_u64.pow(15);

/// Refuses a table that no sheet can hold.
pub(super) fn check_size(rows: usize, columns: usize) -> Result<(), Problem> {
    let sizes = [(rows, MAX_SHEET_ROWS, "rows below its header"), (columns, MAX_SHEET_COLUMNS, "columns")];
    match sizes.into_iter().find(|(count, limit, _)| count > limit) {
        Some((count, limit, what)) => Err(Problem::SheetTooSmall { count, limit, what }),
        None => Ok(()),
    }
}

pub(super) fn write(
    out: impl Write + Send,
    headings: &[Heading],
    fill: impl FnOnce(&mut dyn RowWriter) -> io::Result<()>,
) -> io::Result<()> {
    let mut workbook = Workbook::new();
    // Rows wait in a temporary file, since a full sheet would take gigabytes of memory.
    let sheet = workbook.add_worksheet_with_constant_memory().map_err(into_io)?;
    let bold = Format::new().set_bold();
    for (heading, column) in headings.iter().zip(0..=u16::MAX) {
        sheet.write_string_with_format(0, column, &heading.name, &bold).map_err(into_io)?;
    }
    sheet.set_freeze_panes(1, 0).map_err(into_io)?;
    fill(&mut SheetWriter { sheet, headings, row: 0 })?;
    workbook.save_to_writer(out).map_err(into_io)
}

struct SheetWriter<'a> {
    sheet: &'a mut Worksheet,
    headings: &'a [Heading],
    row: u32,
}

impl RowWriter for SheetWriter<'_> {
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()> {
        self.row += 1;
        for ((heading, &cell), column) in self.headings.iter().zip(row).zip(0..=u16::MAX) {
            let written = match heading.kind.convert(cell)? {
                None => continue,
                Some(Typed::Boolean(value)) => self.sheet.write_boolean(self.row, column, value),
                Some(Typed::Integer(value)) if value.unsigned_abs() >= LEAST_ROUNDED => {
                    self.sheet.write_string(self.row, column, value.to_string())
                }
                Some(Typed::Integer(value)) => self.sheet.write_number(self.row, column, value as f64),
                Some(Typed::Float(value)) => self.sheet.write_number(self.row, column, value),
                Some(Typed::Text(text)) => self.sheet.write_string(self.row, column, text),
            };
            written.map_err(|error| match error {
                XlsxError::MaxStringLengthExceeded => io::Error::other(format!(
                    "{} is longer in row {} than the {MAX_SHEET_CELL_CHARACTERS} characters that a sheet's cell holds; end the name in .csv or .parquet",
                    quoted(&heading.name),
                    self.row
                )),
                other => into_io(other),
            })?;
        }
        Ok(())
    }
}

fn into_io(error: XlsxError) -> io::Error {
    match error {
        XlsxError::IoError(error) => error,
        other => io::Error::other(other.to_string()),
    }
}
