//! Writes CSV on all threads. Spelling numbers takes most of the time, so rows are collected, and spelled side by side.

use std::io::{self, Write};
use std::ops::Range;

use rayon::prelude::*;

use super::{CsvWriter, OutputCell, RowWriter};

/// A batch has about so many cells, or else bytes of text, for each thread.
const CELLS_PER_THREAD: usize = 1 << 15;
const BYTES_PER_THREAD: usize = 1 << 20;

enum HeldCell {
    Number(f64),
    /// A part of the batch's `text`.
    Text(Range<usize>),
}

pub(super) struct CsvBatches<W> {
    out: W,
    delimiter: u8,
    is_terminal: bool,
    width: usize,
    cells: Vec<HeldCell>,
    text: String,
}

impl<W: Write> CsvBatches<W> {
    pub fn new(out: W, width: usize, delimiter: u8, is_terminal: bool) -> Self {
        Self { out, delimiter, is_terminal, width: width.max(1), cells: Vec::new(), text: String::new() }
    }

    pub fn finish(mut self) -> io::Result<()> {
        self.write_batch()?;
        self.out.flush()
    }

    fn write_batch(&mut self) -> io::Result<()> {
        let Self { delimiter, is_terminal, width, ref text, .. } = *self;
        let spell = |cells: &[HeldCell]| {
            let mut bytes = Vec::new();
            let mut csv = CsvWriter::delimited(&mut bytes, delimiter).for_terminal(is_terminal);
            for row in cells.chunks(width) {
                row.iter().try_for_each(|cell| match cell {
                    HeldCell::Number(value) => csv.number(*value),
                    HeldCell::Text(part) => csv.text(&text[part.clone()]),
                })?;
                csv.end_row()?;
            }
            csv.finish().map(|()| bytes)
        };
        let per_part = (CELLS_PER_THREAD / 4).next_multiple_of(width);
        let parts: Vec<_> = self.cells.par_chunks(per_part).map(spell).collect::<io::Result<_>>()?;
        self.cells.clear();
        self.text.clear();
        parts.iter().try_for_each(|bytes| self.out.write_all(bytes))
    }
}

impl<W: Write> RowWriter for CsvBatches<W> {
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()> {
        if row.len() != self.width {
            return Err(io::Error::new(io::ErrorKind::InvalidInput, "a row needs one cell for each heading"));
        }
        self.cells.extend(row.iter().map(|&cell| match cell {
            OutputCell::Number(value) => HeldCell::Number(value),
            OutputCell::Text(text) | OutputCell::Numeral(text) => {
                self.text.push_str(text);
                HeldCell::Text(self.text.len() - text.len()..self.text.len())
            }
        }));
        let threads = rayon::current_num_threads();
        let is_full = self.cells.len() >= threads * CELLS_PER_THREAD || self.text.len() >= threads * BYTES_PER_THREAD;
        if is_full { self.write_batch() } else { Ok(()) }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn batches_give_the_bytes_of_one_row_after_another() {
        let (mut found, mut expected) = (Vec::new(), Vec::new());
        let mut batches = CsvBatches::new(&mut found, 3, b',', false);
        let mut plain = CsvWriter::new(&mut expected);
        for row in 0..rayon::current_num_threads() * CELLS_PER_THREAD {
            let text = ["", "é\"", "=1", "two\nlines"][row % 4];
            let cells = [OutputCell::Number(row as f64 / 7.0), OutputCell::Text(text), OutputCell::Numeral("1.50")];
            batches.push(&cells).and(plain.push(&cells)).unwrap();
        }
        batches.finish().and(plain.finish()).unwrap();
        assert!(found == expected);
    }
}
