//! Streams a delimited file as batches of rows, cut on all threads.

use std::io::Read;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;
use rayon::prelude::*;

use super::block::Block;
use super::dialect::Opening;
use super::input::{Format, Input};
use super::split::{Dialect, Progress, line_ends, split};
use super::{HEAD_ROWS, Head};
use crate::error::{Fault, Problem};
use crate::limits::MAX_ROW_BYTES;
use crate::options::{Delimiter, Quoting, ReadOptions};

/// Text for one thread at a time: small enough that its cells stay in the cache until they are parsed.
const PIECE_BYTES: usize = 256 << 10;
/// The rows from which a layout is detected, unless they are so wide that the head gets large.
const LEAST_HEAD_ROWS: usize = 120;
const LARGE_HEAD_BYTES: usize = 4 << 20;

#[derive(Debug)]
pub(crate) struct TextFile {
    input: Input,
    encoding: Option<&'static Encoding>,
    skipped_lines: u64,
    dialect: Dialect,
    pub(super) other_quotings: Vec<Quoting>,
}

impl TextFile {
    pub(super) fn open(input: Input, options: &ReadOptions) -> Result<(Self, Head), Fault> {
        let mut stream = Stream::open(&input, options.encoding, 0)?;
        stream.fill(PIECE_BYTES)?;
        let (sep_lines, declared) = sep_line(&stream.buffer);
        let skipped_lines = options.skip.unwrap_or(0).max(sep_lines);
        stream.skip_lines(skipped_lines)?;
        let given = options.delimiter.or(declared);
        let (dialect, other_quotings, mut block, done) = loop {
            let in_file = |fault| shifted(fault, skipped_lines);
            let text = decoded_head(stream.whole_lines()?, options.encoding).map_err(in_file)?;
            let opening = Opening { text, is_whole_file: stream.is_exhausted };
            let dialect = opening.dialect(given, options);
            let mut block = Block::default();
            let done = split(text, dialect, &mut block, HEAD_ROWS).map_err(in_file)?;
            let rest = &stream.buffer[done.bytes..];
            if stream.is_exhausted && block.len() < HEAD_ROWS && !rest.is_empty() {
                let fault = unfinished(rest, skipped_lines + done.lines + 1);
                // A last row that was cut off is judged with the others.
                if block.len() < 2 || !matches!(fault.problem, Problem::CutOff) {
                    return Err(fault);
                }
            }
            let least_rows = if stream.buffer.len() < LARGE_HEAD_BYTES { LEAST_HEAD_ROWS } else { 2 };
            if stream.is_exhausted || block.len() >= least_rows {
                let others = options.quoting.is_none().then(|| opening.other_quotings(dialect.quoting));
                break (dialect, others.unwrap_or_default(), block, done);
            }
            stream.fill(PIECE_BYTES).map_err(|fault| shifted(fault, done.lines))?;
        };
        block.shift_lines(skipped_lines);

        let rows_per_byte = block.len() as f64 / done.bytes.max(1) as f64;
        let likely_rows = if input.format == Format::Text { (rows_per_byte * input.size as f64) as usize } else { 0 };
        let line_of_quote = || block.rows().find(|row| row.text().contains('"')).map(|row| row.line);
        let note = options.quoting.is_none().then(|| remark_on_quoting(dialect.quoting, line_of_quote())).flatten();
        let head = Head {
            block,
            delimiter: Some(dialect.delimiter),
            starts_with_quote: stream.buffer.starts_with(b"\""),
            likely_rows,
            note,
        };
        drop(stream);
        Ok((Self { input, encoding: options.encoding, skipped_lines, dialect, other_quotings }, head))
    }

    /// Shows every row to `visit`, in order.
    pub(super) fn scan(
        &self,
        quoting: Option<Quoting>,
        mut visit: impl FnMut(&[Block]) -> Result<(), Fault> + Send,
    ) -> Result<(), Fault> {
        let dialect = Dialect { quoting: quoting.unwrap_or(self.dialect.quoting), ..self.dialect };
        let mut stream = Stream::open(&self.input, self.encoding, self.skipped_lines)?;
        let mut blocks: Vec<Block> = (0..2 * rayon::current_num_threads()).map(|_| Block::default()).collect();
        let batch_bytes = blocks.len() * PIECE_BYTES;
        stream.fill(batch_bytes)?;
        loop {
            let done = self.split_batch(stream.whole_lines()?, dialect, stream.lines, &mut blocks)?;
            stream.consume(done);
            if stream.is_exhausted {
                visit(&blocks)?;
                break;
            }
            // The blocks hold their own text, so the next batch can be read meanwhile.
            let (visited, filled) = rayon::join(|| visit(&blocks), || stream.fill(batch_bytes));
            visited.and(filled)?;
        }
        if stream.buffer.is_empty() { Ok(()) } else { Err(unfinished(&stream.buffer, stream.lines + 1)) }
    }

    /// Cuts the text into pieces, and splits each into its block in parallel. That assumes that no piece starts inside
    /// quotes. If one does end inside them, its block takes all the remaining text instead.
    fn split_batch(
        &self,
        bytes: &[u8],
        dialect: Dialect,
        lines_before: u64,
        blocks: &mut [Block],
    ) -> Result<Progress, Fault> {
        let split_piece = |piece: &[u8], block: &mut Block| {
            block.clear();
            split(decoded(piece, self.encoding)?, dialect, block, usize::MAX)
        };
        let pieces = pieces(bytes, blocks.len());
        let results: Vec<_> =
            pieces.par_iter().zip(&mut *blocks).map(|(piece, block)| split_piece(piece, block)).collect();

        let mut done = Progress::default();
        let mut ends_in_quotes = false;
        for ((piece, block), mut result) in pieces.iter().zip(blocks).zip(results) {
            if ends_in_quotes {
                block.clear();
                continue;
            }
            ends_in_quotes = result.as_ref().is_ok_and(|progress| progress.bytes < piece.len());
            if ends_in_quotes {
                result = split_piece(&bytes[done.bytes..], block);
            }
            let progress = result.map_err(|fault| shifted(fault, lines_before + done.lines))?;
            block.shift_lines(lines_before + done.lines);
            done = Progress { bytes: done.bytes + progress.bytes, lines: done.lines + progress.lines };
        }
        Ok(done)
    }
}

/// What the user should know of a style of quoting that was not asked for.
pub(crate) fn remark_on_quoting(quoting: Quoting, line_of_quote: Option<u64>) -> Option<String> {
    match quoting {
        Quoting::Double | Quoting::Backslash => None,
        Quoting::Single => Some("apostrophes around cells are read as quotes; --quote double keeps them".into()),
        Quoting::Loose | Quoting::None => line_of_quote.map(|line| {
            format!(
                "stray quotes, as on line {line}, are read as text, so that each line is one row; --quote overrides"
            )
        }),
    }
}

/// What is wrong with the last row of a file, whose quote is still open.
fn unfinished(row: &[u8], line: u64) -> Fault {
    if line_ends(row).next().is_some() { Problem::OpenQuote } else { Problem::CutOff }.at(line)
}

fn decoded_head<'a>(bytes: &'a [u8], encoding: Option<&'static Encoding>) -> Result<&'a str, Fault> {
    // Text in UTF-16 without its mark has a zero beside every ASCII letter, and may be valid UTF-8.
    match bytes {
        [_, 0, _, 0, ..] => Err(Problem::UnmarkedUtf16("utf-16le").at(1)),
        [0, _, 0, _, ..] => Err(Problem::UnmarkedUtf16("utf-16be").at(1)),
        _ => decoded(bytes, encoding),
    }
}

/// Cuts bytes at line ends into `count` pieces of about one size.
fn pieces(mut bytes: &[u8], count: usize) -> Vec<&[u8]> {
    let cut = |left: usize| {
        let share = bytes.len() / left;
        let end = line_ends(&bytes[share..]).next().map_or(bytes.len(), |end| share + end);
        bytes.split_off(..end).unwrap_or_default()
    };
    (1..=count).rev().map(cut).collect()
}

/// The number of lines that Excel's `sep=;` takes up, and the delimiter that it declares.
fn sep_line(bytes: &[u8]) -> (u64, Option<Delimiter>) {
    let bytes = bytes.strip_prefix(b"\"").unwrap_or(bytes);
    match bytes.split_at_checked(4) {
        Some((key, [symbol, after, ..]))
            if key.eq_ignore_ascii_case(b"sep=") && (after == symbol || b"\"\r\n".contains(after)) =>
        {
            (1, str::from_utf8(&[*symbol]).ok().and_then(Delimiter::from_symbol))
        }
        _ => (0, None),
    }
}

pub(super) fn decoded<'a>(bytes: &'a [u8], encoding: Option<&'static Encoding>) -> Result<&'a str, Fault> {
    let invalid_at = match str::from_utf8(bytes) {
        Err(error) => error.valid_up_to(),
        // The decoder has put a replacement character where the bytes did not fit the named encoding.
        Ok(text) => match encoding.and_then(|_| text.find(char::REPLACEMENT_CHARACTER)) {
            Some(position) => position,
            None => return Ok(text),
        },
    };
    let line = line_ends(&bytes[..invalid_at]).count() as u64 + 1;
    Err(Problem::Encoding(encoding.map_or("UTF-8", Encoding::name)).at(line))
}

fn shifted(fault: Fault, lines: u64) -> Fault {
    Fault { line: fault.line.map(|line| line + lines), ..fault }
}

/// A window on the file's text, which always starts at the start of a line.
pub(super) struct Stream<'a> {
    reader: Box<dyn Read + Send + 'a>,
    pub buffer: Vec<u8>,
    /// The number of lines before the buffer.
    pub lines: u64,
    pub is_exhausted: bool,
}

impl<'a> Stream<'a> {
    pub fn open(input: &'a Input, encoding: Option<&'static Encoding>, skip: u64) -> Result<Self, Fault> {
        let reader = DecodeReaderBytesBuilder::new()
            .encoding(encoding)
            .bom_override(true)
            .strip_bom(true)
            .utf8_passthru(true)
            .build(input.unpacked()?);
        let mut stream = Self { reader: Box::new(reader), buffer: Vec::new(), lines: 0, is_exhausted: false };
        stream.skip_lines(skip)?;
        // Skipping may have met the end of the file, with rows still to be read in the buffer.
        stream.is_exhausted = false;
        Ok(stream)
    }

    /// Reads on. The buffer at least doubles, so that a long row is not searched again and again.
    pub fn fill(&mut self, bytes: usize) -> Result<(), Fault> {
        if self.buffer.len() > MAX_ROW_BYTES {
            return Err(Problem::RowTooLarge.at(self.lines + 1));
        }
        let wanted = bytes.max(self.buffer.len()).min(MAX_ROW_BYTES + 1 - self.buffer.len());
        self.buffer.try_reserve_exact(wanted)?;
        self.is_exhausted = self.reader.by_ref().take(wanted as u64).read_to_end(&mut self.buffer)? < wanted;
        Ok(())
    }

    /// The buffer without a last line that may go on.
    pub fn whole_lines(&self) -> Result<&[u8], Fault> {
        if self.is_exhausted {
            return Ok(&self.buffer);
        }
        let settled = self.buffer.strip_suffix(b"\r").unwrap_or(&self.buffer);
        match line_ends(settled).next_back() {
            None if self.buffer.len() > MAX_ROW_BYTES => Err(Problem::RowTooLarge.at(self.lines + 1)),
            end => Ok(&self.buffer[..end.unwrap_or(0)]),
        }
    }

    pub fn consume(&mut self, done: Progress) {
        self.buffer.drain(..done.bytes);
        self.lines += done.lines;
    }

    fn skip_lines(&mut self, count: u64) -> Result<(), Fault> {
        while self.lines < count {
            let last = line_ends(self.whole_lines()?).zip(1..=count - self.lines).last();
            match last {
                Some((bytes, lines)) => self.consume(Progress { bytes, lines }),
                None if self.is_exhausted => return Err(Problem::NoRows.into()),
                None => self.fill(PIECE_BYTES)?,
            }
        }
        Ok(())
    }
}
