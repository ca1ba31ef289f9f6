//! Cuts delimited text into rows and cells.
//!
//! The `csv` crate does not serve here: it knows neither runs of spaces nor a space before a quote, and it lets a
//! quote that was never closed swallow the following rows in silence.

use memchr::{memchr, memchr2_iter};

use super::block::Block;
use crate::error::{Fault, Problem};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::options::Delimiter;

/// How far a text was cut into whole rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub bytes: usize,
    pub lines: u64,
}

/// Adds the rows of `text`, which starts at line 1, to a block. Stops before a row whose quote is still open.
pub(super) fn split(text: &str, delimiter: Delimiter, block: &mut Block) -> Result<Progress, Fault> {
    let mut splitter = Splitter::new(text, delimiter);
    let mut done = Progress::default();
    while splitter.position < text.len() {
        if !splitter.row(block).map_err(|problem| problem.at(done.lines + 1))? {
            block.drop_open_cells();
            break;
        }
        block.end_row(done.lines + 1);
        done = Progress { bytes: splitter.position, lines: splitter.lines };
    }
    Ok(done)
}

/// The position after each line end: LF, CR, or the two together.
pub(super) fn line_ends(bytes: &[u8]) -> impl DoubleEndedIterator<Item = usize> {
    memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1)
}

struct Splitter<'a> {
    text: &'a str,
    delimiter: Delimiter,
    /// The bytes that end a cell.
    stops: [bool; 256],
    position: usize,
    lines: u64,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, delimiter: Delimiter) -> Self {
        let separators = match delimiter {
            Delimiter::Byte(byte) => [byte, byte],
            Delimiter::Spaces => [b' ', b'\t'],
        };
        let mut stops = [false; 256];
        separators.into_iter().chain(*b"\r\n").for_each(|byte| stops[usize::from(byte)] = true);
        Self { text, delimiter, stops, position: 0, lines: 0 }
    }

    /// Reads one row, and says whether it is complete.
    fn row(&mut self, block: &mut Block) -> Result<bool, Problem> {
        loop {
            self.position = self.after_padding(self.position);
            if self.byte(self.position) != Some(b'"') {
                self.bare_cell(block)?;
            } else if !self.quoted_cell(block)? {
                return Ok(false);
            }
            if block.open_cells() > MAX_COLUMNS {
                return Err(Problem::TooManyColumns);
            }
            if self.delimiter == Delimiter::Spaces {
                self.position = self.after_padding(self.position);
            }
            match self.byte(self.position) {
                None => return Ok(true),
                Some(end @ (b'\r' | b'\n')) => {
                    self.position += 1 + usize::from(end == b'\r' && self.byte(self.position + 1) == Some(b'\n'));
                    self.lines += 1;
                    return Ok(true);
                }
                Some(_) => self.position += usize::from(self.delimiter != Delimiter::Spaces),
            }
        }
    }

    #[inline]
    fn bare_cell(&mut self, block: &mut Block) -> Result<(), Problem> {
        let rest = &self.text[self.position..];
        let length = rest.bytes().position(|byte| self.is_stop(byte)).unwrap_or(rest.len());
        check_size(length)?;
        block.push_cell(&rest[..length]);
        self.position += length;
        Ok(())
    }

    /// Reads a cell that starts with a quote, and says whether the quote closes.
    fn quoted_cell(&mut self, block: &mut Block) -> Result<bool, Problem> {
        let start = self.position + 1;
        let mut close = start;
        let mut has_doubled_quotes = false;
        loop {
            let Some(distance) = memchr(b'"', &self.text.as_bytes()[close..]) else {
                return check_size(self.text.len() - start).map(|()| false);
            };
            close += distance;
            if self.byte(close + 1) != Some(b'"') {
                break;
            }
            (close, has_doubled_quotes) = (close + 2, true);
        }
        let content = &self.text[start..close];
        check_size(content.len())?;
        let end = if self.delimiter == Delimiter::Spaces { close + 1 } else { self.after_padding(close + 1) };
        if self.byte(end).is_some_and(|byte| !self.is_stop(byte)) {
            // In `"Big" Joe` the quotes are part of the text, but only if no cell or row could have ended inside them.
            let is_literal = !content.bytes().any(|byte| self.is_stop(byte));
            return if is_literal { self.bare_cell(block).map(|()| true) } else { Err(Problem::OpenQuote) };
        }
        if has_doubled_quotes {
            block.push_cell(&content.replace("\"\"", "\""));
        } else {
            block.push_cell(content);
        }
        self.lines += line_ends(content.as_bytes()).count() as u64;
        self.position = end;
        Ok(true)
    }

    #[inline]
    fn after_padding(&self, mut position: usize) -> usize {
        let is_padding = |byte| matches!(byte, b' ' | b'\t') && self.delimiter != Delimiter::Byte(byte);
        while self.byte(position).is_some_and(is_padding) {
            position += 1;
        }
        position
    }

    #[inline]
    fn byte(&self, position: usize) -> Option<u8> {
        self.text.as_bytes().get(position).copied()
    }

    #[inline]
    fn is_stop(&self, byte: u8) -> bool {
        self.stops[usize::from(byte)]
    }
}

#[inline]
fn check_size(cell_bytes: usize) -> Result<(), Problem> {
    if cell_bytes > MAX_CELL_BYTES { Err(Problem::CellTooLarge) } else { Ok(()) }
}
