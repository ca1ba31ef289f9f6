//! The lines that were no plain rows of data, and what the user is told of them.

use super::Lines;
use super::sieve::Purpose;
use crate::error::{Error, Place, Problem};
use crate::layout::{Fit, Layout};
use crate::source::Row;

/// Short rows are a writer's habit, and no damage, if there are this many, and one in so many rows.
const LEAST_HABITUAL_ROWS: usize = 3;
const ROWS_PER_HABITUAL_ROW: usize = 100;
/// One short row in so many may have a word among numbers, which is then named as such.
const ROWS_PER_SLIP: usize = 10;

#[derive(Default)]
pub(super) struct Findings {
    pub notes: Lines,
    /// In a copy: lines that could be notes, but are read as rows.
    pub doubtful_notes: Lines,
    pub repeats: Lines,
    pub reordered: Lines,
    /// Among queries: lines that are no rows, rows without any value, and such rows below the last row.
    pub blank: Lines,
    pub empty: Lines,
    pub trailing: Lines,
    pub short: Misfits,
    /// Of the short rows that were `compared` with their columns, those whose cells seem to have slipped.
    pub slipped: usize,
    pub compared: usize,
    pub cut_off: Option<u64>,
    long: Misfits,
    outside: Lines,
    /// The first value outside the columns, and its position.
    first_outside: (String, usize),
    spanning: Lines,
    /// The last line of the first row with a cell that spans rows.
    first_span_end: u64,
}

/// Rows with too few cells, or with too many.
#[derive(Default)]
pub(super) struct Misfits {
    pub lines: Lines,
    first_length: usize,
    /// The line of the first for which a quote could be to blame.
    first_with_quote: Option<u64>,
}

impl Misfits {
    pub fn add(&mut self, row: Row) {
        if self.lines.rows() == 0 {
            self.first_length = row.len();
        }
        if row.last_line > row.line || row.text().contains('"') {
            self.first_with_quote.get_or_insert(row.line);
        }
        self.lines.push(row.line);
    }
}

impl Findings {
    pub fn add_misfit(&mut self, row: Row, fit: Fit) {
        match fit {
            Fit::Whole => {}
            Fit::Short => self.short.add(row),
            Fit::Long => self.long.add(row),
            Fit::Outside(position) => {
                if self.outside.rows() == 0 {
                    self.first_outside = (row.cell(position).to_owned(), position);
                }
                self.outside.push(row.line);
            }
        }
    }

    pub fn add_spanning(&mut self, row: Row) {
        if self.spanning.rows() == 0 {
            self.first_span_end = row.last_line;
        }
        self.spanning.push(row.line);
    }

    /// Whether the short rows, among so many in all, merely omit their last cells where those are empty.
    pub fn are_short_by_habit(&self, rows: usize) -> bool {
        let short = self.short.lines.rows();
        (LEAST_HABITUAL_ROWS.max(rows / ROWS_PER_HABITUAL_ROW)..rows).contains(&short)
            && ROWS_PER_SLIP * self.slipped <= self.compared
    }

    /// The first line that another style of quoting might explain better.
    pub fn doubtful_quote(&self, are_padded: bool) -> Option<u64> {
        let short = self.short.first_with_quote.filter(|_| !are_padded);
        [self.spanning.of(0), self.long.first_with_quote, short].into_iter().flatten().min()
    }

    /// Whether some row is unexplained.
    pub fn has_doubts(&self, are_padded: bool) -> bool {
        self.spanning.rows() + self.long.lines.rows() + self.outside.rows() > 0
            || self.short.lines.rows() > 0 && !are_padded
    }

    /// Refuses the bad rows, unless they are to be skipped, and makes a note of all else.
    pub fn report(self, outcome: Outcome, layout: &Layout, place: &Place) -> Result<Vec<String>, Error> {
        let Outcome { purpose, rows, are_padded, are_skipped } = outcome;
        let mut bad: Vec<(&Lines, Problem)> = Vec::new();
        let expected = layout.row_length();
        let wrong_length = |Misfits { lines, first_length, .. }: &Misfits| {
            let also = lines.others(place);
            match *first_length {
                found if found < expected => Problem::ShortRow { found, expected, also },
                found => Problem::LongRow { found, expected, also },
            }
        };
        bad.extend((!are_padded).then(|| (&self.short.lines, wrong_length(&self.short))));
        bad.push((&self.long.lines, wrong_length(&self.long)));
        let (value, position) = self.first_outside;
        let also = self.outside.others(place);
        bad.push((&self.outside, Problem::OutsideTable { value, position: position + 1, also }));
        let mut cut_off = Lines::default();
        cut_off.extend(self.cut_off.map_or(0..0, |line| line..line + 1));
        bad.push((&cut_off, Problem::CutOff));
        bad.retain(|(lines, _)| lines.rows() > 0);
        bad.sort_by_key(|(lines, _)| lines.of(0));

        let mut notes = Vec::new();
        let mut note = |lines: &Lines, text: &str| {
            notes.extend(lines.of(0).map(|line| (line, format!("{text}{}", lines.others(place)))));
        };
        let fate = match purpose {
            Purpose::Examples | Purpose::Copy => "is left out",
            Purpose::Queries => "gets no prediction",
        };
        if are_skipped {
            let fate = if purpose.keeps_places() { "is read as a row of missing values" } else { fate };
            bad.drain(..).for_each(|(lines, _)| note(lines, &format!("does not fit the table, so it {fate}")));
        }
        let mut errors: Vec<Error> = match layout.header_line {
            // If no row agrees with the header, the header is what needs a look.
            Some(line) if !are_padded && !are_skipped && rows > 0 && self.short.lines.rows() == rows => {
                let problem = Problem::LongHeader { names: expected, cells: self.short.first_length, line };
                vec![place.error(problem.at(line))]
            }
            _ => bad.into_iter().map(|(lines, problem)| place.at(lines.of(0)).error(problem)).collect(),
        };
        errors.extend(self.reordered.of(0).map(|line| place.error(Problem::ReorderedHeader.at(line))));
        Error::of_all(errors)?;

        if are_padded {
            note(&self.short.lines, "has too few cells, so the last ones are read as missing values");
        }
        let span = format!("has a quoted cell that runs to line {}", self.first_span_end);
        note(
            &self.spanning,
            &format!("{span} and holds what look like rows; if its quotes are stray, give --quote loose"),
        );
        note(&self.notes, &format!("is a note or subtitle, so it {fate}"));
        note(&self.doubtful_notes, "could be a note or subtitle, but is read as a row");
        note(&self.repeats, &format!("repeats the header or a title, so it {fate}"));
        note(&self.blank, &format!("is not a row of data, so it {fate}"));
        note(&self.empty, "is empty, and is read as a row of missing values");
        note(&self.trailing, &format!("is empty and below the last row, so it {fate}"));
        notes.sort_by_key(|&(line, _)| line);
        Ok(notes.into_iter().map(|(line, text)| place.at(Some(line)).note(text)).collect())
    }
}

/// How a pass over the rows ended.
#[derive(Clone, Copy)]
pub(super) struct Outcome {
    pub purpose: Purpose,
    pub rows: usize,
    /// Whether short rows stand as they were read, with missing values at their ends.
    pub are_padded: bool,
    pub are_skipped: bool,
}
