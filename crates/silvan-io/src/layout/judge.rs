//! Says what each row below the header is: data, data of the wrong shape, or something that stands between the data.

use std::collections::HashMap;

use super::Layout;
use super::profile::{Profile, note_mark};
use crate::options::Delimiter;
use crate::source::{Block, Row};
use crate::value::{is_missing, is_typed};

const CELLS_COMPARED: usize = 200;

/// A row that is no data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Aside {
    /// A comment, subtitle or footnote.
    Note,
    /// A title or the header once more.
    Repeat,
    /// The header's names in another order, so that the rows below it do not belong under the first header.
    Reordered,
}

/// How the cells of a row of data fall into the table's columns.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fit {
    Whole,
    Short,
    Long,
    /// It has a value at this position, where the table has no column.
    Outside(usize),
}

pub(crate) struct RowJudge<'a> {
    layout: &'a Layout,
    /// The first rows of the file.
    sample: &'a Block,
    heading: Vec<Row<'a>>,
    /// Only the columns that have been in doubt.
    profiles: HashMap<usize, Profile<'a>>,
}

impl<'a> RowJudge<'a> {
    pub fn new(layout: &'a Layout, sample: &'a Block) -> Self {
        let is_title = |row: &Row| !row.is_comment() || Some(row.line) == layout.header_line;
        Self { layout, sample, heading: layout.heading.rows().filter(is_title).collect(), profiles: HashMap::new() }
    }

    /// Whether a row is no [`Aside`], by a test that is quick enough for every row, and that nearly all pass.
    #[inline]
    pub fn is_plainly_data(&self, row: &Row) -> bool {
        let (size, first_size) = row.sizes();
        (1..size).contains(&first_size)
            && (self.layout.delimiter != Some(Delimiter::Spaces)
                || row.text().starts_with(|c: char| c.is_ascii_digit()))
            && !row.is_comment()
            && !self.heading.iter().any(|above| above.sizes().0 == size)
    }

    pub fn aside(&mut self, row: Row) -> Option<Aside> {
        if let Some(repeat) = self.as_repeat(row) {
            return Some(repeat);
        }
        let is_note = match row.only_filled() {
            _ if row.text().starts_with("# ") => !self.layout.shape.fits(row) || self.profile(0).is_typed(),
            // In a table of one column, every row has one cell.
            Some(position) if self.layout.positions.len() > 1 && !self.is_missing(row.cell(position)) => {
                self.fit(row) == Fit::Outside(position) || self.profile(position).rules_out(row.cell(position))
            }
            // Spaces cut a note into words, so its first word must give it away, as `Source:` among numbers does.
            None if self.layout.delimiter == Some(Delimiter::Spaces) => {
                let first = row.cell(0);
                note_mark(first).is_some()
                    && first.contains(char::is_alphabetic)
                    && (self.fit(row) != Fit::Whole || !row.cells().any(is_typed))
                    && self.is_stray(0, first)
            }
            _ => false,
        };
        is_note.then_some(Aside::Note)
    }

    /// Whether a [note](Aside::Note) could also be a row with one unusually long text, and no other value.
    pub fn may_be_row(&mut self, note: Row) -> bool {
        let position = note.only_filled().filter(|_| self.fit(note) == Fit::Whole && !note.is_comment());
        position.is_some_and(|position| self.profile(position).is_unmarked_text(note.cell(position)))
    }

    #[inline]
    fn as_repeat(&self, row: Row) -> Option<Aside> {
        let size = row.text().len();
        self.heading.iter().filter(|above| above.text().len() == size).find_map(|&above| {
            let are_all = |alike: fn(&str, &str) -> bool| (0..row.len()).all(|at| alike(row.cell(at), above.cell(at)));
            // Among text alone, anything but an exact copy could be data.
            if !self.layout.has_typed_columns {
                are_all(str::eq).then_some(Aside::Repeat)
            } else if are_all(str::eq_ignore_ascii_case) {
                Some(Aside::Repeat)
            } else {
                (Some(above.line) == self.layout.header_line && is_reordering(row, above)).then_some(Aside::Reordered)
            }
        })
    }

    #[inline]
    pub fn fit(&self, row: Row) -> Fit {
        let Layout { shape, margins, .. } = self.layout;
        match margins.iter().copied().chain(shape.width..row.len()).find(|&position| !row.cell(position).is_empty()) {
            None if shape.omits_empty_cells || row.len() >= shape.width => Fit::Whole,
            None => Fit::Short,
            Some(position) if row.len() <= shape.usual_length => Fit::Outside(position),
            Some(_) => Fit::Long,
        }
    }

    /// Whether some cells, each with its position, are like the values of their columns, if those tell anything.
    fn suit<'c>(&mut self, cells: impl Iterator<Item = (usize, &'c str)>) -> Option<bool> {
        let mut verdict = None;
        for (position, cell) in cells.take(CELLS_COMPARED) {
            match (!self.is_missing(cell)).then(|| self.profile(position).suits(cell)).flatten() {
                Some(false) => return Some(false),
                suits => verdict = verdict.or(suits),
            }
        }
        verdict
    }

    /// Whether a cell is a word in a column of numbers or dates.
    pub fn is_stray(&mut self, position: usize, cell: &str) -> bool {
        !self.is_missing(cell) && !is_typed(cell) && self.profile(position).is_typed()
    }

    pub fn has_strays(&mut self, row: Row) -> bool {
        row.cells().enumerate().take(CELLS_COMPARED).any(|(position, cell)| self.is_stray(position, cell))
    }

    /// Whether a quoted cell holds what look like whole rows, as the text between two stray quotes does.
    pub fn spans_rows(&mut self, row: Row) -> bool {
        let Some(delimiter) = self.layout.delimiter.filter(|_| self.layout.shape.width > 1) else { return false };
        let has_line_end = |cell: &str| memchr::memchr2(b'\n', b'\r', cell.as_bytes()).is_some();
        let Some(position) = row.cells().position(has_line_end) else { return false };
        let lines = row.cell(position).split(['\r', '\n']).filter(|line| !line.is_empty());
        let last = lines.clone().count().saturating_sub(1);
        let lengths = self.layout.shape.width..=self.layout.shape.usual_length.max(self.layout.shape.width);

        let mut delimiters = 0;
        let mut balance = 0;
        for (index, line) in lines.enumerate() {
            let before = if index == 0 { position } else { 0 };
            let after = if index == last { row.len() - position - 1 } else { 0 };
            let count = cells_of(line, delimiter).count();
            let may_be_note = count == 1 && index != 0 && index != last;
            if !may_be_note && !lengths.contains(&(before + count + after)) {
                return false;
            }
            delimiters += count.saturating_sub(1);
            // The two cells with the quotes in them are odd in any case.
            let cells = (before..).zip(cells_of(line, delimiter));
            let others = cells.take(count.saturating_sub(usize::from(index == last))).skip(usize::from(index == 0));
            balance += self.suit(others).map_or(0, |suits| if suits { 1 } else { -1 });
        }
        // In free text, one delimiter in the right place is chance.
        balance > 0 || balance == 0 && delimiters > 2
    }

    fn is_missing(&self, cell: &str) -> bool {
        is_missing(cell) || self.layout.declared_missing.iter().any(|spelling| spelling == cell)
    }

    fn profile(&mut self, position: usize) -> &Profile<'a> {
        if !self.profiles.contains_key(&position) {
            let is_data = |&row: &Row| {
                row.line >= self.layout.first_line
                    && (row.only_filled().is_none() || self.layout.positions.len() == 1)
                    && row.used_len() <= self.layout.shape.width
                    && self.as_repeat(row).is_none()
            };
            // The cells of short rows may have slipped, so they count only if there are no others.
            let (whole, short): (Vec<Row>, Vec<Row>) =
                self.sample.rows().filter(is_data).partition(|&row| self.fit(row) == Fit::Whole);
            let cells = if whole.is_empty() { short } else { whole }.into_iter().map(|row| row.cell(position));
            let cells: Vec<&str> = cells.filter(|cell| !self.is_missing(cell) && !cell.starts_with("# ")).collect();
            self.profiles.insert(position, Profile::of(&cells));
        }
        &self.profiles[&position]
    }
}

/// Whether a row has the names of a header of words, in any order.
fn is_reordering(row: Row, header: Row) -> bool {
    fn sorted(row: Row<'_>) -> Vec<&str> {
        let mut cells: Vec<&str> = row.cells().filter(|cell| !cell.is_empty()).collect();
        cells.sort_unstable();
        cells
    }
    let is_name = |cell: &str| header.cells().any(|name| name == cell);
    row.cells().all(is_name) && sorted(row) == sorted(header) && header.is_words()
}

/// The cells of a line in which quotes count for nothing.
fn cells_of(line: &str, delimiter: Delimiter) -> impl Iterator<Item = &str> {
    let separates = move |character: char| match delimiter {
        Delimiter::Byte(byte) => character == char::from(byte),
        Delimiter::Spaces => matches!(character, ' ' | '\t'),
    };
    line.split(separates).map(str::trim).filter(move |cell| delimiter != Delimiter::Spaces || !cell.is_empty())
}
