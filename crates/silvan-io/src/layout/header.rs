//! Tells titles, the header and data apart.
//!
//! The surest sign of a header is a word above a column of numbers or dates. Where there is none, it is a row whose
//! values do not recur below it.

use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

use silvan::{Feature, Unit};

use super::{Shape, starts_with_row_names};
use crate::error::{Fault, Problem};
use crate::options::{Delimiter, ReadOptions};
use crate::source::{Head, Row};
use crate::value::{folded, is_gap, is_gap_among_words, is_typed, unit_of};

const MOST_TITLES: usize = 100;
const ROWS_TYPED: usize = 200;
const COLUMNS_JUDGED: usize = 200;

pub(super) struct Start {
    /// The number of rows above the table.
    pub titles: usize,
    /// A name, perhaps empty, for each place in a row.
    pub header: Option<Vec<String>>,
}

/// `rows` is not empty.
pub(super) fn find(rows: &[Row], shape: Shape, head: &Head, options: &ReadOptions) -> Result<Start, Fault> {
    let judge = Judge::new(rows, shape, head, options);
    let searched = if options.skip.is_some() { 1 } else { rows.len().min(MOST_TITLES) };
    let expected = judge.row_of_expected_names(searched).filter(|_| options.header != Some(false));
    let titles = expected.or_else(|| judge.first_of_table(searched)).unwrap_or(0);
    let (first, names) = (rows[titles], judge.as_names(titles));
    let is_header = match (options.header, &names) {
        (Some(given), _) => given,
        (None, Some(names)) => {
            expected.is_some() || judge.is_header(titles, names).ok_or(Problem::AmbiguousHeader.at(first.line))?
        }
        (None, None) => false,
    };

    // A header of the wrong length must not pass for a title, nor must a broken first row.
    let above = rows[..titles].last().filter(|above| !is_header && !above.is_comment() && above.used_len() > 1);
    let misfit = if names.is_none() || !is_header && !shape.fits(first) { Some(&first) } else { above };
    match misfit {
        Some(row) => {
            Err(Problem::HeaderLength { found: row.used_len(), expected: shape.width, line: row.line }.at(row.line))
        }
        None => Ok(Start {
            titles,
            header: names.filter(|_| is_header).map(|names| names.into_iter().map(str::to_owned).collect()),
        }),
    }
}

/// A row with which the table could start.
#[derive(Clone, Copy)]
struct Opener {
    index: usize,
    distinct_cells: usize,
    is_comment: bool,
    may_be_header: bool,
    /// Whether it looks so much like data that no header can follow.
    ends_search: bool,
}

struct Judge<'a> {
    rows: &'a [Row<'a>],
    shape: Shape,
    head: &'a Head,
    options: &'a ReadOptions,
    /// The columns that mostly hold numbers, dates or booleans.
    typed: Vec<(usize, Unit)>,
    texts: Vec<usize>,
}

impl<'a> Judge<'a> {
    fn new(rows: &'a [Row<'a>], shape: Shape, head: &'a Head, options: &'a ReadOptions) -> Self {
        let sample = || rows.iter().rev().filter(|&&row| shape.fits(row)).take(ROWS_TYPED);
        let usual_unit = |position: usize| {
            let units: Vec<_> =
                sample().map(|row| row.cell(position)).filter(|cell| !is_gap(cell)).map(unit_of).collect();
            let is_usual =
                |&unit: &Unit| 2 * units.iter().filter(|&&other| other == Some(unit)).count() >= units.len().max(1);
            [Unit::Number, Unit::Time, Unit::Boolean].into_iter().find(is_usual)
        };
        let is_near_an_end = |&position: &usize| position.min(shape.width - position) < COLUMNS_JUDGED / 2;
        let (mut typed, mut texts) = (Vec::new(), Vec::new());
        for position in (0..shape.width).filter(is_near_an_end) {
            match usual_unit(position) {
                Some(unit) => typed.push((position, unit)),
                None => texts.push(position),
            }
        }
        Self { rows, shape, head, options, typed, texts }
    }

    /// A row's cells as one name for each place, if their number allows that.
    fn as_names(&self, index: usize) -> Option<Vec<&'a str>> {
        let (row, width) = (self.rows[index], self.shape.width);
        let mut names: Vec<&str> = row.cells().take(row.used_len()).collect();
        // NumPy writes its header as a comment.
        if self.head.delimiter == Some(Delimiter::Spaces) && names[0] == "#" && names.len() == width + 1 {
            names.remove(0);
        } else if self.shape.fits(row) {
            names[0] = names[0].strip_prefix("# ").filter(|name| !name.starts_with("of ")).unwrap_or(names[0]);
        } else if row.len() + 1 == width && width > 2 && !row.is_comment() && self.has_row_names_below(index) {
            names.insert(0, "");
        } else {
            return None;
        }
        names.resize(width, "");
        Some(names)
    }

    fn has_row_names_below(&self, index: usize) -> bool {
        // Between commas, an extra cell is likelier to come from a decimal comma, unless R's quotes are there too.
        let may_be_from_r = self.head.delimiter != Some(Delimiter::Byte(b',')) || self.head.starts_with_quote;
        may_be_from_r && !self.rows[index].cells().any(is_typed) && starts_with_row_names(&self.rows[index + 1..])
    }

    fn row_of_expected_names(&self, searched: usize) -> Option<usize> {
        let expected: HashSet<String> =
            self.options.expected_features().iter().map(|feature| folded(&feature.name)).collect();
        let holds_them = |&index: &usize| {
            let names: HashSet<String> = self.as_names(index).into_iter().flatten().map(folded).collect();
            2 * names.intersection(&expected).count() > expected.len()
        };
        (!expected.is_empty()).then(|| (0..searched).find(holds_them)).flatten()
    }

    /// Of the rows down to the first that looks like data, the one that looks most like a header; else the first.
    fn first_of_table(&self, searched: usize) -> Option<usize> {
        let mut openers = Vec::new();
        for opener in (0..searched).filter_map(|index| self.as_opener(index)) {
            openers.push(opener);
            if opener.ends_search {
                break;
            }
        }
        let headers = openers.iter().filter(|opener| opener.may_be_header);
        let header = headers.max_by_key(|opener| (opener.distinct_cells, !opener.is_comment, Reverse(opener.index)));
        header
            .or_else(|| openers.iter().find(|opener| !opener.is_comment || opener.ends_search))
            .map(|opener| opener.index)
    }

    /// A row as the possible first of the table, unless it is plainly a title.
    fn as_opener(&self, index: usize) -> Option<Opener> {
        let (row, names) = (self.rows[index], self.as_names(index)?);
        let filled = || names.iter().filter(|name| !name.is_empty());
        let (words, values) = self.above_typed_columns(&names);
        if filled().count() == 1 && names.len() > 2 && values.is_empty() {
            return None;
        }
        let is_full = 2 * filled().count() > names.len();
        let is_prose = row.cell(0).starts_with("# ");
        let (may_be_header, ends_search) = match self.typed.len() {
            0 => (is_full && !is_prose, is_full && !is_prose),
            typed => (words > 0, is_full && 2 * values.len() > typed),
        };
        let distinct_cells = filled().collect::<HashSet<_>>().len();
        Some(Opener { index, distinct_cells, is_comment: row.is_comment(), may_be_header, ends_search })
    }

    /// In the typed columns, the number of a row's cells that are of another kind, and the cells that are not.
    fn above_typed_columns(&self, names: &[&'a str]) -> (usize, Vec<&'a str>) {
        // A column may well be called "missing".
        let is_blank = |cell: &str| is_gap_among_words(cell) || is_gap(cell) && !cell.contains(char::is_alphabetic);
        let is_value = |cell: &&str| !is_blank(cell) && !self.options.missing.iter().any(|gap| gap == cell);
        let cells =
            self.typed.iter().map(|&(position, unit)| (names[position], unit)).filter(|(cell, _)| is_value(cell));
        let values: Vec<&str> =
            cells.clone().filter(|&(cell, unit)| unit_of(cell) == Some(unit)).map(|(cell, _)| cell).collect();
        (cells.count() - values.len(), values)
    }

    /// Whether the table's first row is a header, unless that cannot be told.
    fn is_header(&self, index: usize, names: &[&'a str]) -> Option<bool> {
        let (words, values) = self.above_typed_columns(names);
        let body: Vec<Row> =
            self.rows[index + 1..].iter().copied().filter(|row| !row.cells().eq(self.rows[index].cells())).collect();
        // Columns may be named by years or wavelengths, but then the names run in order.
        let numbers: Vec<f64> = values.iter().filter_map(|value| value.parse().ok()).collect();
        let run_in_order = values.len() >= 2
            && (numbers.len() == values.len() && numbers.is_sorted_by(|a, b| a < b)
                || numbers.is_empty() && values.is_sorted_by(|a, b| a < b));
        if words > 0 {
            return (words >= values.len() || run_in_order).then_some(true);
        }
        if is_pandas_numbering(names, &body) {
            return Some(true);
        }

        let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
        let has_years_below = |&(position, _): &(usize, Unit)| body.iter().any(|row| is_year(row.cell(position)));
        if !values.is_empty()
            && values.iter().all(|value| is_year(value))
            && !body.is_empty()
            && !self.typed.iter().any(has_years_below)
        {
            return run_in_order.then_some(true);
        }
        let is_level = |(feature, name): (&Feature, &&str)| {
            feature.levels().is_some_and(|levels| levels.iter().any(|level| level == name))
        };
        if self.options.expected_features().iter().zip(names).any(is_level) {
            return Some(false);
        }

        // Only the corner above row numbers is empty in a header.
        let is_all_text = self.typed.iter().all(|&(position, _)| position == 0 && names[0].is_empty());
        let columns = self.texts.iter().filter(|&&position| !is_gap(names[position]));
        let tallies: Vec<Tally> = columns.map(|&position| Tally::of(names[position], position, &body)).collect();
        let recurring = tallies.iter().filter(|tally| tally.recurs).count();
        let settled = tallies.iter().filter(|tally| tally.is_settled && !tally.recurs).count();
        match (is_all_text, recurring, settled) {
            (true, 0, _) if !tallies.is_empty() => Some(true),
            (false, 0, 1..) if run_in_order => Some(true),
            (false, 0, 1..) if values.len() <= 1 => None,
            (true, 1.., _) if settled > recurring => None,
            _ => Some(false),
        }
    }
}

/// How the first value of a text column stands to the rest.
struct Tally {
    recurs: bool,
    /// Whether the values below repeat so often that a new one would be a surprise.
    is_settled: bool,
}

impl Tally {
    fn of(first: &str, position: usize, body: &[Row]) -> Self {
        let mut counts = HashMap::new();
        body.iter().for_each(|row| *counts.entry(row.cell(position)).or_insert(0) += 1);
        let lone = counts.values().filter(|&&count| count == 1).count();
        Self { recurs: counts.contains_key(first), is_settled: 20 * (lone + 1) <= body.len() }
    }
}

/// Whether a row is the 0, 1, 2… with which pandas heads unnamed columns.
fn is_pandas_numbering(names: &[&str], body: &[Row]) -> bool {
    let numbers = names.strip_prefix(&[""]).unwrap_or(names);
    let counts_up = numbers.iter().enumerate().all(|(index, name)| name.parse() == Ok(index));
    let has_fractions = body.iter().any(|row| row.cells().any(|cell| cell.contains('.')));
    counts_up
        && (numbers.len() >= 8
            || numbers.len() >= 3 && has_fractions
            || numbers.len() >= 2 && numbers.len() < names.len())
}
