//! Tells a header from a row of data.
//!
//! The surest sign of a header is a word above a column of numbers or dates. Where there is none, it is a row whose
//! values do not recur below it.

use std::collections::HashMap;

use silvan::data::{Feature, Unit};

use super::Shape;
use crate::options::ReadOptions;
use crate::source::Row;
use crate::value::{is_missing, is_missing_among_words, unit_of};

const ROWS_TYPED: usize = 200;
const COLUMNS_JUDGED: usize = 200;
const LEAST_JOINED_ROWS: usize = 2;

/// The first rows of a file, and what their columns mostly hold.
pub(super) struct HeaderDetector<'a> {
    rows: &'a [Row<'a>],
    options: &'a ReadOptions,
    /// The columns of numbers, dates or booleans.
    pub typed: Vec<(usize, Unit)>,
    texts: Vec<usize>,
}

impl<'a> HeaderDetector<'a> {
    pub fn new(rows: &'a [Row<'a>], shape: Shape, options: &'a ReadOptions) -> Self {
        let sample = || rows.iter().rev().filter(|&&row| shape.fits(row)).take(ROWS_TYPED);
        let usual_unit = |position: usize| {
            let units: Vec<_> =
                sample().map(|row| row.cell(position)).filter(|cell| !is_missing(cell)).map(unit_of).collect();
            let is_usual =
                |&unit: &Unit| 2 * units.iter().filter(|&&other| other == Some(unit)).count() >= units.len().max(1);
            [Unit::Number, Unit::Time, Unit::Duration, Unit::Boolean].into_iter().find(is_usual)
        };
        let is_near_an_end = |&position: &usize| position.min(shape.width - position) < COLUMNS_JUDGED / 2;
        let mut typed = Vec::new();
        let mut texts = Vec::new();
        for position in (0..shape.width).filter(is_near_an_end) {
            match usual_unit(position) {
                Some(unit) => typed.push((position, unit)),
                None => texts.push(position),
            }
        }
        Self { rows, options, typed, texts }
    }

    /// Of a row's cells in the typed columns: how many differ in kind from their column, and those that match it.
    pub fn above_typed_columns(&self, names: &[&'a str]) -> (usize, Vec<&'a str>) {
        // A column may well be called "missing".
        let is_blank =
            |cell: &str| is_missing_among_words(cell) || is_missing(cell) && !cell.contains(char::is_alphabetic);
        let is_value = |cell: &&str| !is_blank(cell) && !self.options.is_declared_missing(cell);
        let cells =
            self.typed.iter().map(|&(position, unit)| (names[position], unit)).filter(|(cell, _)| is_value(cell));
        let values: Vec<&str> =
            cells.clone().filter(|&(cell, unit)| unit_of(cell) == Some(unit)).map(|(cell, _)| cell).collect();
        (cells.count() - values.len(), values)
    }

    /// Whether the row at `index`, with these cells, is a header, unless that cannot be told.
    pub fn is_header(&self, index: usize, names: &[&'a str]) -> Option<bool> {
        let (words, values) = self.above_typed_columns(names);
        if words > 0 {
            return (words >= values.len() || are_ascending(&values)).then_some(true);
        }
        // Concatenated files repeat their header, which must not count as recurring data. Each such copy has rows below.
        let is_copy = |row: &Row| row.cells().eq(self.rows[index].cells());
        let are_joined =
            self.rows[index + 1..].split(is_copy).rev().skip(1).all(|part| part.len() >= LEAST_JOINED_ROWS);
        let body: Vec<Row> =
            self.rows[index + 1..].iter().copied().filter(|row| !are_joined || !is_copy(row)).collect();
        if is_pandas_numbering(names, &body) {
            Some(true)
        } else if self.are_years_above_other_numbers(&values, &body) {
            are_ascending(&values).then_some(true)
        } else if self.holds_expected_level(names) {
            Some(false)
        } else {
            self.is_header_by_recurrence(names, &values, &body)
        }
    }

    fn are_years_above_other_numbers(&self, values: &[&str], body: &[Row]) -> bool {
        let is_year = |cell: &str| cell.parse().is_ok_and(|year: u16| (1800..2200).contains(&year));
        let has_years = |row: &Row| {
            2 * self.typed.iter().filter(|&&(position, _)| is_year(row.cell(position))).count() >= values.len()
        };
        !values.is_empty()
            && !body.is_empty()
            && values.iter().all(|value| is_year(value))
            && !body.iter().any(has_years)
    }

    fn holds_expected_level(&self, cells: &[&str]) -> bool {
        let is_level =
            |(feature, cell): (&Feature, &&str)| feature.levels().into_iter().flatten().any(|level| level == cell);
        self.options.expected_features().iter().zip(cells).any(is_level)
    }

    fn is_header_by_recurrence(&self, names: &[&str], values: &[&str], body: &[Row]) -> Option<bool> {
        // A first column of row numbers under an empty cell does not count as typed.
        let is_all_text = self.typed.iter().all(|&(position, _)| position == 0 && names[0].is_empty());
        let columns = self.texts.iter().filter(|&&position| !is_missing(names[position]));
        let recurrences: Vec<Recurrence> =
            columns.map(|&position| Recurrence::of(names[position], position, body)).collect();
        let recurring = recurrences.iter().filter(|column| column.recurs).count();
        let novel = recurrences.iter().filter(|column| column.is_repetitive && !column.recurs).count();
        match (is_all_text, recurring, novel) {
            (true, 0, _) if !recurrences.is_empty() => Some(true),
            (false, 0, 1..) if are_ascending(values) => Some(true),
            (false, 0, 1..) if values.len() <= 1 => None,
            (true, 1.., _) if novel > recurring => None,
            _ => Some(false),
        }
    }
}

/// Columns may be named by years, wavelengths or dates, but then the names rise.
fn are_ascending(names: &[&str]) -> bool {
    let numbers: Option<Vec<f64>> = names.iter().map(|name| name.parse().ok()).collect();
    let rise = match numbers {
        Some(numbers) => numbers.is_sorted_by(|a, b| a < b),
        None => names.iter().all(|name| unit_of(name) == Some(Unit::Time)) && names.is_sorted_by(|a, b| a < b),
    };
    names.len() >= 2 && rise
}

/// Whether the first value of a text column occurs again below.
struct Recurrence {
    recurs: bool,
    /// Whether the values below repeat so often that a new one would be a surprise.
    is_repetitive: bool,
}

impl Recurrence {
    fn of(first: &str, position: usize, body: &[Row]) -> Self {
        let mut counts = HashMap::new();
        body.iter().for_each(|row| *counts.entry(row.cell(position)).or_insert(0) += 1);
        let lone = counts.values().filter(|&&count| count == 1).count();
        Self { recurs: counts.contains_key(first), is_repetitive: 20 * (lone + 1) <= body.len() }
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
