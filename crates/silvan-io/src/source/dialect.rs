//! Finds how a text separates and quotes its cells. Each dialect is tried on the first rows, and the one that explains
//! the header and the most rows wins.

use std::cmp::Reverse;

use super::HEAD_ROWS;
use super::block::{Block, Row, table_length};
use super::split::{Dialect, line_ends, split};
use crate::error::{Fault, Problem};
use crate::options::{Delimiter, Quoting, ReadOptions};
use crate::value::{folded, is_missing, is_typed};

/// Ties go to the earlier one, and then to these before spaces: the later ones are likelier to stand inside values.
const SYMBOLS: [u8; 4] = *b"\t;|,";
const ONE_COLUMN: Delimiter = Delimiter::Byte(b'\t');
/// Spaces cut numbers out of any text, as in `128 GB`, so they must yield this much more of them than a symbol does.
const SPACES_HANDICAP: f64 = 0.25;
/// After a quote that cannot be read, a style of quoting may leave one line in so many unexplained and still be better.
const LINES_PER_FAULT: usize = 20;
const MOST_HEADING_ROWS: usize = 10;
const ROWS_TYPED: usize = 200;
const CELLS_TYPED: usize = 50;

/// The first lines of a file.
#[derive(Clone, Copy)]
pub(super) struct Opening<'a> {
    pub text: &'a str,
    pub is_whole_file: bool,
}

impl Opening<'_> {
    pub fn dialect(self, given: Option<Delimiter>, options: &ReadOptions) -> Dialect {
        let read = |delimiter| self.best_reading(delimiter, options);
        if let Some(delimiter) = given {
            return read(delimiter).dialect;
        }
        let only_feature = match options.expected_features() {
            [feature] => Some(folded(&feature.name)),
            _ => None,
        };
        let mut first_lines = self.text.split(['\r', '\n']).take(MOST_HEADING_ROWS);
        if only_feature.as_ref().is_some_and(|name| first_lines.any(|line| folded(line.trim_matches('"')) == *name)) {
            return read(ONE_COLUMN).dialect;
        }
        let rank = |delimiter| {
            let reading = read(delimiter);
            let is_table = only_feature.as_ref().is_none_or(|name| reading.is_wider_than(name));
            Some((reading.rank().filter(|_| is_table)?, reading.dialect, reading.broken))
        };
        let symbols = SYMBOLS.into_iter().filter(|symbol| self.text.as_bytes().contains(symbol));
        let mut ranked: Vec<_> = symbols.map(Delimiter::Byte).filter_map(rank).collect();
        // Tabs count as spaces too, which could only add the words of a title to a table that tabs explain.
        let do_tabs_explain = ranked.iter().any(|(rank, dialect, broken)| {
            dialect.delimiter == Delimiter::Byte(b'\t') && rank.explains_header && *broken == 0
        });
        if !do_tabs_explain && self.text.contains([' ', '\t']) {
            ranked.extend(rank(Delimiter::Spaces));
        }
        let best = ranked.into_iter().reduce(|best, next| if next.0 > best.0 { next } else { best });
        best.map_or_else(|| read(ONE_COLUMN).dialect, |(_, dialect, _)| dialect)
    }

    /// The styles of quoting that the rest of the file may turn out to have.
    pub fn other_quotings(self, chosen: Quoting) -> Vec<Quoting> {
        // Where most rows have quotes, they are no accident.
        let are_rare = self.text.matches('"').count() < line_ends(self.text.as_bytes()).count();
        let all = [Quoting::Backslash, Quoting::Loose].into_iter().chain(are_rare.then_some(Quoting::None));
        all.filter(|&quoting| quoting != chosen).collect()
    }

    /// The standard quoting, unless another breaks fewer rows or leaves fewer quotes around cells.
    fn best_reading(self, delimiter: Delimiter, options: &ReadOptions) -> Reading {
        let read = |quoting| Reading::of(self, Dialect { delimiter, quoting });
        let standard = read(options.quoting.unwrap_or(Quoting::Double));
        if options.quoting.is_some() || standard.broken == 0 && standard.wrapped == 0 {
            return standard;
        }
        let mut others = self.other_quotings(Quoting::Double);
        others.retain(|&quoting| match quoting {
            Quoting::Backslash => self.text.contains("\\\""),
            _ => standard.broken > 0 && self.text.contains('"'),
        });
        others.extend((self.text.contains('\'') && !expects_apostrophes(options)).then_some(Quoting::Single));
        let flaws = |reading: &Reading| (reading.broken, reading.wrapped);
        let least_length = standard.length.min(2);
        let tables = others.into_iter().map(read).filter(|reading| reading.length >= least_length);
        tables.fold(standard, |best, next| if flaws(&next) < flaws(&best) { next } else { best })
    }
}

/// Whether the model learnt names or levels with apostrophes around them, which its new rows must then keep.
fn expects_apostrophes(options: &ReadOptions) -> bool {
    options
        .expected_features()
        .iter()
        .any(|feature| feature.levels().into_iter().flatten().chain([&feature.name]).any(|text| is_wrapped(text, '\'')))
}

/// The first rows, as one dialect cuts them.
struct Reading {
    dialect: Dialect,
    block: Block,
    /// The number of cells in the table's rows.
    length: usize,
    /// The rows within the table that have another length and can be no notes, or that cut a quoted cell apart.
    broken: usize,
    /// The rows that still have quotes around a cell.
    wrapped: usize,
}

/// How well a delimiter suits a text. Each field counts only where those above it are equal.
#[derive(Default, PartialEq, PartialOrd)]
struct Rank {
    explains_most_rows: bool,
    explains_header: bool,
    unexplained_rows: Reverse<usize>,
    /// Whether most rows are free of the other delimiters.
    is_clean: bool,
    /// The share of the text that is in typed or missing values.
    typed_share: f64,
}

impl Reading {
    fn of(opening: Opening, dialect: Dialect) -> Self {
        let mut block = Block::default();
        let result = split(opening.text, dialect, &mut block, HEAD_ROWS);
        let faults = match result {
            Err(Fault { problem: Problem::TooManyColumns, .. }) => {
                return Self { dialect, block: Block::default(), length: usize::MAX, broken: 0, wrapped: 0 };
            }
            // The rows before a fault still count, so that the fault is later reported under the right delimiter.
            Err(_) => true,
            Ok(done) if opening.is_whole_file && block.len() < HEAD_ROWS => {
                // A file that ends in the middle of a quoted line was cut off, and no other style should hide that.
                opening.text[done.bytes..].contains(['\r', '\n'])
            }
            Ok(_) => false,
        };
        let unread = || line_ends(opening.text.as_bytes()).take(HEAD_ROWS).count().saturating_sub(block.len());
        let faults = if faults { 1 + unread() / LINES_PER_FAULT } else { 0 };

        let rows = block.uncommented_rows();
        let length = table_length(&rows);
        let table = &rows[rows.iter().position(|row| row.len() == length).unwrap_or(0)..];
        let may_be_note = |row: Row| row.len() == 1 && !row.text().contains('"');
        let is_broken = |&&row: &&Row| row.len() != length && !may_be_note(row) || cuts_quoted_cell(row, dialect);
        let broken = table.iter().filter(is_broken).count() + faults;

        let has_wrapped =
            |row: &Row, quote| row.text().contains(quote) && row.cells().any(|cell| is_wrapped(cell, quote));
        let count = |quote| table.iter().filter(|row| has_wrapped(row, quote)).count();
        // Apostrophes around a few cells are part of their text.
        let are_quotes = 2 * count('\'') > table.len() || table.first().is_some_and(|row| has_wrapped(row, '\''));
        let wrapped = count('"') + if are_quotes { count('\'') } else { 0 };
        Self { dialect, block, length, broken, wrapped }
    }

    /// Whether the text has more columns than the only feature of a model, and not just delimiters in some values.
    fn is_wider_than(&self, feature: &str) -> bool {
        let is_named = |row: Row| row.cells().any(|cell| folded(cell) == feature);
        self.block.rows().all(|row| row.len() > 1) || self.block.rows().take(MOST_HEADING_ROWS).any(is_named)
    }

    /// `None` if the delimiter makes no table.
    fn rank(&self) -> Option<Rank> {
        if self.length == usize::MAX {
            return Some(Rank::default());
        }
        let rows = self.block.uncommented_rows();
        let table = &rows[rows.iter().position(|row| row.len() == self.length).filter(|_| self.length > 1)?..];
        let is_spaced = self.dialect.delimiter == Delimiter::Spaces;
        let whole: Vec<Row> = table.iter().copied().filter(|row| row.len() == self.length).collect();
        // Between symbols, a row may omit its last cells.
        let short = table.iter().filter(|row| !is_spaced && (2..self.length).contains(&row.len())).count();
        let footnotes = table.iter().rev().take_while(|row| row.len() == 1).count();

        let starts_with_digit = |cell: &str| cell.trim_start_matches(['-', '+']).starts_with(char::is_numeric);
        let heading = table.iter().take(MOST_HEADING_ROWS).take_while(|row| !row.cells().any(starts_with_digit));
        let explains_header = heading.clone().next().is_some() && heading.clone().all(|&row| is_clean(row));

        let typed = &whole[..whole.len().min(ROWS_TYPED)];
        Some(Rank {
            explains_most_rows: 4 * self.broken.saturating_sub(short) <= table.len(),
            explains_header,
            unexplained_rows: Reverse((rows.len() - whole.len() - footnotes).max(self.broken)),
            is_clean: 2 * typed.iter().filter(|&&row| is_clean(row)).count() > typed.len(),
            typed_share: match explains_header {
                true => 0.0,
                false => typed_share(typed) - if is_spaced { SPACES_HANDICAP } else { 0.0 },
            },
        })
    }
}

/// Whether a dialect that ignores double quotes has made `"a` and `b"` of one cell.
fn cuts_quoted_cell(row: Row, dialect: Dialect) -> bool {
    let opens = |cell: &str| cell.starts_with('"') && !cell.ends_with('"');
    let closes = |cell: &str| cell.ends_with('"') && !cell.starts_with('"');
    matches!(dialect.quoting, Quoting::Single | Quoting::None)
        && row.cells().skip_while(|cell| !opens(cell)).any(closes)
}

/// Whether no delimiter is left in a row's cells, other than the commas of numbers and of dates such as `May 1, 2024`.
fn is_clean(row: Row) -> bool {
    let is_value = |cell: &str| is_typed(cell) && (cell.contains(", ") || !cell.contains(char::is_alphabetic));
    row.cells().take(CELLS_TYPED).all(|cell| !cell.bytes().any(|byte| SYMBOLS.contains(&byte)) || is_value(cell))
}

fn typed_share(rows: &[Row]) -> f64 {
    let cells = rows.iter().flat_map(|row| row.cells().take(CELLS_TYPED));
    let size = |cell: &str| cell.len().max(1) as f64;
    let typed: f64 = cells.clone().filter(|cell| is_missing(cell) || is_typed(cell)).map(size).sum();
    typed / cells.map(size).sum::<f64>()
}

fn is_wrapped(cell: &str, quote: char) -> bool {
    cell.strip_prefix(quote).is_some_and(|rest| rest.ends_with(quote))
}
