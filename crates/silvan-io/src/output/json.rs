//! Rows as JSON objects: in one list, or each on a line of its own.

use std::io::{self, Write};

use super::{CellKind, Heading, OutputCell, RowWriter};

pub(super) struct JsonWriter<'a, W> {
    out: W,
    headings: &'a [Heading],
    is_list: bool,
    has_rows: bool,
}

impl<'a, W: Write> JsonWriter<'a, W> {
    pub fn new(out: W, headings: &'a [Heading], is_list: bool) -> Self {
        Self { out, headings, is_list, has_rows: false }
    }

    pub fn finish(mut self) -> io::Result<()> {
        match (self.is_list, self.has_rows) {
            (true, true) => self.out.write_all(b"\n]\n"),
            (true, false) => self.out.write_all(b"[]\n"),
            (false, _) => Ok(()),
        }
    }
}

impl<W: Write> RowWriter for JsonWriter<'_, W> {
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()> {
        if self.is_list {
            self.out.write_all(if self.has_rows { b",\n  " } else { b"[\n  " })?;
        }
        self.has_rows = true;
        self.out.write_all(b"{")?;
        for (index, (heading, cell)) in self.headings.iter().zip(row).enumerate() {
            if index > 0 {
                self.out.write_all(b",")?;
            }
            serde_json::to_writer(&mut self.out, &heading.name)?;
            self.out.write_all(b":")?;
            match cell {
                OutputCell::Numeral("") => self.out.write_all(b"null")?,
                OutputCell::Numeral(text) if text.parse::<serde_json::Number>().is_ok() => {
                    self.out.write_all(text.as_bytes())?
                }
                OutputCell::Text(text) | OutputCell::Numeral(text) => serde_json::to_writer(&mut self.out, text)?,
                OutputCell::Number(value) if heading.kind == CellKind::Integer => write!(self.out, "{value}")?,
                OutputCell::Number(value) => serde_json::to_writer(&mut self.out, value)?,
            }
        }
        self.out.write_all(if self.is_list { b"}" } else { b"}\n" })
    }
}
