//! Cuts delimited text into rows and cells.
//!
//! The `csv` crate does not serve here: it knows neither runs of spaces nor a space before a quote, and it lets a
//! quote that was never closed swallow the following rows in silence.

use memchr::{memchr, memchr2, memchr2_iter, memchr3};

use super::block::Block;
use crate::error::{Fault, Problem};
use crate::limits::{MAX_CELL_BYTES, MAX_COLUMNS};
use crate::options::{Delimiter, Quoting};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Dialect {
    pub delimiter: Delimiter,
    pub quoting: Quoting,
}

/// How far a text was cut into whole rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Progress {
    pub bytes: usize,
    pub lines: u64,
}

/// Fills a block with the rows of `text`, which starts at line 1. Stops before a row whose quote is still open.
pub(super) fn split(text: &str, dialect: Dialect, block: &mut Block, most_rows: usize) -> Result<Progress, Fault> {
    let mut splitter = Splitter::new(text, dialect);
    let mut done = Progress::default();
    while splitter.position < text.len() && block.len() < most_rows {
        let line = done.lines + 1;
        if !splitter.row(block).map_err(|problem| problem.at(line))? {
            block.drop_open_cells();
            break;
        }
        block.end_row_over(line, splitter.lines + 1);
        splitter.pass_line_end();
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
    quoting: Quoting,
    quote: Option<u8>,
    /// The bytes that end a cell, beside line ends.
    separators: [u8; 2],
    position: usize,
    lines: u64,
    /// No loose quote closes before this position, so a line of many open ones is searched only once.
    unclosed_until: usize,
    /// The first line end after the last opening quote. It is sought once for a line, and not in each quoted cell.
    next_line_end: usize,
}

impl<'a> Splitter<'a> {
    fn new(text: &'a str, Dialect { delimiter, quoting }: Dialect) -> Self {
        let quote = match quoting {
            Quoting::Double | Quoting::Backslash | Quoting::Loose => Some(b'"'),
            Quoting::Single => Some(b'\''),
            Quoting::None => None,
        };
        let separators = match delimiter {
            Delimiter::Byte(byte) => [byte, byte],
            Delimiter::Spaces => [b' ', b'\t'],
        };
        Self { text, delimiter, quoting, quote, separators, position: 0, lines: 0, unclosed_until: 0, next_line_end: 0 }
    }

    /// Reads one row up to its line end, and says whether it is complete. A blank line has no cells.
    fn row(&mut self, block: &mut Block) -> Result<bool, Problem> {
        self.position = self.after_padding(self.position);
        if self.is_at_line_end() {
            return Ok(true);
        }
        loop {
            match self.quote {
                Some(quote) if self.byte(self.position) == Some(quote) => {
                    if !self.quoted_cell(quote, block)? {
                        return Ok(false);
                    }
                }
                _ => self.bare_cell(block)?,
            }
            if block.open_cells() > MAX_COLUMNS {
                return Err(Problem::TooManyColumns);
            }
            if self.delimiter == Delimiter::Spaces {
                self.position = self.after_padding(self.position);
            }
            if self.is_at_line_end() {
                return Ok(true);
            }
            self.position = self.after_padding(self.position + usize::from(self.delimiter != Delimiter::Spaces));
        }
    }

    #[inline]
    fn is_at_line_end(&self) -> bool {
        matches!(self.byte(self.position), None | Some(b'\r' | b'\n'))
    }

    fn pass_line_end(&mut self) {
        if let Some(end) = self.byte(self.position) {
            self.position += 1 + usize::from(end == b'\r' && self.byte(self.position + 1) == Some(b'\n'));
            self.lines += 1;
        }
    }

    #[inline(always)]
    fn bare_cell(&mut self, block: &mut Block) -> Result<(), Problem> {
        let rest = &self.text[self.position..];
        let length = self.first_stop(rest.as_bytes());
        check_size(length)?;
        block.push_cell(&rest[..length]);
        self.position += length;
        Ok(())
    }

    /// The place of the first byte that ends a cell, or else the end. Most cells are too short for `memchr` to pay, and
    /// a loop over their bytes would end with a mispredicted branch, so this tests one vector of bytes at a time.
    #[inline(always)]
    fn first_stop(&self, bytes: &[u8]) -> usize {
        let (chunks, rest) = bytes.as_chunks::<{ size_of::<u128>() }>();
        let in_chunks = chunks.iter().enumerate().find_map(|(index, chunk)| {
            let stops = u128::from_le_bytes(chunk.map(|byte| u8::from(self.is_stop(byte)).wrapping_neg()));
            (stops != 0).then(|| index * chunk.len() + (stops.trailing_zeros() / u8::BITS) as usize)
        });
        in_chunks.unwrap_or_else(|| bytes.len() - rest.iter().skip_while(|&&byte| !self.is_stop(byte)).count())
    }

    /// Reads a cell that starts with a quote, and says whether the cell ends within the text.
    fn quoted_cell(&mut self, quote: u8, block: &mut Block) -> Result<bool, Problem> {
        let start = self.position + 1;
        let (close, has_escapes) = if self.quoting == Quoting::Loose {
            let Some(closing) = self.loose_closing(start) else { return self.bare_cell(block).map(|()| true) };
            closing
        } else {
            let Some(closing) = self.closing(quote, start) else {
                return check_size(self.text.len() - start).map(|()| false);
            };
            closing
        };
        let content = &self.text[start..close];
        check_size(content.len())?;
        let Some(end) = self.cell_end_after(close) else {
            // In `"Big" Joe` the quotes are part of the text, but only if no cell or row could have ended inside them.
            let is_literal = !content.bytes().any(|byte| self.is_stop(byte));
            return if is_literal { self.bare_cell(block).map(|()| true) } else { Err(Problem::OpenQuote) };
        };
        if has_escapes {
            block.push_cell(&self.unescaped(content, char::from(quote)));
        } else {
            block.push_cell(content);
        }
        if self.next_line_end < start {
            let rest = &self.text.as_bytes()[start..];
            self.next_line_end = start + memchr2(b'\n', b'\r', rest).unwrap_or(rest.len());
        }
        if self.next_line_end < close {
            self.lines += line_ends(content.as_bytes()).count() as u64;
        }
        self.position = end;
        Ok(true)
    }

    /// The first quote that is not escaped, and whether any escapes stand before it.
    #[inline]
    fn closing(&self, quote: u8, mut position: usize) -> Option<(usize, bool)> {
        let mut has_escapes = false;
        loop {
            let rest = &self.text.as_bytes()[position..];
            position += if self.has_backslashes() { memchr2(quote, b'\\', rest) } else { memchr(quote, rest) }?;
            let first = self.byte(position);
            let second = self.byte(position + 1);
            if second == Some(quote) || second == first {
                has_escapes = true;
                position += 2;
            } else if first == Some(quote) {
                return Some((position, has_escapes));
            } else {
                position += 1;
            }
        }
    }

    /// The first quote of this line that ends a cell. Two quotes stand for one, until a lone one shows that they do not.
    fn loose_closing(&mut self, mut position: usize) -> Option<(usize, bool)> {
        let mut are_doubled = true;
        while position > self.unclosed_until {
            let rest = &self.text.as_bytes()[position..];
            position += memchr3(b'"', b'\r', b'\n', rest).unwrap_or(rest.len());
            if self.byte(position) != Some(b'"') {
                self.unclosed_until = position;
            } else if are_doubled && self.byte(position + 1) == Some(b'"') {
                position += 2;
            } else if self.cell_end_after(position).is_some() {
                return Some((position, are_doubled));
            } else {
                are_doubled = false;
                position += 1;
            }
        }
        None
    }

    /// Where the cell ends, if it does so right after this quote.
    #[inline]
    fn cell_end_after(&self, quote: usize) -> Option<usize> {
        let end = if self.delimiter == Delimiter::Spaces { quote + 1 } else { self.after_padding(quote + 1) };
        self.byte(end).is_none_or(|byte| self.is_stop(byte)).then_some(end)
    }

    fn unescaped(&self, content: &str, quote: char) -> String {
        let mut plain = String::with_capacity(content.len());
        let mut rest = content;
        let is_escape = |byte: u8| char::from(byte) == quote || byte == b'\\' && self.has_backslashes();
        while let Some(at) = rest.bytes().position(is_escape) {
            let (before, after) = rest.split_at(at + 1);
            let escaped = after.chars().next().filter(|&next| next == quote || before.ends_with(next));
            plain.push_str(&before[..at + usize::from(escaped.is_none())]);
            plain.extend(escaped);
            rest = &after[usize::from(escaped.is_some())..];
        }
        plain + rest
    }

    #[inline]
    fn has_backslashes(&self) -> bool {
        matches!(self.quoting, Quoting::Backslash | Quoting::Single)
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
        (byte == self.separators[0]) | (byte == self.separators[1]) | (byte == b'\r') | (byte == b'\n')
    }
}

#[inline]
fn check_size(cell_bytes: usize) -> Result<(), Problem> {
    if cell_bytes > MAX_CELL_BYTES { Err(Problem::CellTooLarge) } else { Ok(()) }
}
