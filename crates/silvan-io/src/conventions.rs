//! How a whole file writes its values, for the columns that do not show it themselves.

use silvan::data::Unit;

use crate::options::{DateOrder, Delimiter, Mark, ReadOptions};
use crate::value::{Numeral, is_missing, plain_number};

#[derive(Clone, Debug)]
pub(crate) struct Conventions {
    pub given_mark: Option<Mark>,
    /// The decimal mark to assume for `1.234`.
    mark_if_point: Option<Mark>,
    /// The decimal mark to assume for `1,234`.
    mark_if_comma: Option<Mark>,
    /// Whether nothing in the file supports the point that is assumed for `1.234`.
    pub is_point_a_guess: bool,
    pub dates: Option<DateOrder>,
    missing: Vec<String>,
    missing_numbers: Vec<f64>,
}

impl Conventions {
    /// For a workbook or Parquet file, given the first cells of each of its columns.
    ///
    /// Text is taken to have a decimal point. But if it shows a decimal comma, or thousands as in `1.500`, then
    /// `1.234` is ambiguous.
    pub fn of_typed_file<'a>(
        options: &ReadOptions,
        mut columns: impl Iterator<Item = impl Iterator<Item = &'a str> + Clone>,
    ) -> Self {
        let is_in_doubt = columns.any(|cells| match proven_mark(cells.clone()) {
            Some(mark) => mark == Mark::Comma,
            None => hints_at_thousands_points(cells),
        });
        Self { mark_if_point: options.decimal.or((!is_in_doubt).then_some(Mark::Point)), ..Self::as_given(options) }
    }

    fn as_given(options: &ReadOptions) -> Self {
        let missing_numbers = options
            .missing
            .iter()
            .filter_map(|spelling| plain_number(spelling, Some(options.decimal.unwrap_or(Mark::Point))));
        Self {
            given_mark: options.decimal,
            mark_if_point: options.decimal,
            mark_if_comma: options.decimal,
            is_point_a_guess: false,
            dates: options.dates,
            missing: options.missing.clone(),
            missing_numbers: missing_numbers.collect(),
        }
    }

    /// For a text file, given the first cells of each of its columns.
    pub fn of_text<'a>(
        options: &ReadOptions,
        delimiter: Delimiter,
        columns: impl Iterator<Item = impl Iterator<Item = &'a str> + Clone> + Clone,
    ) -> Self {
        let mut marks = columns.clone().filter_map(proven_mark);
        let first = marks.next();
        let (mark_if_point, mark_if_comma) =
            match options.decimal.or(first.filter(|&first| marks.all(|mark| mark == first))) {
                Some(mark) => (Some(mark), Some(mark)),
                None => match delimiter {
                    // Spreadsheets separate with commas where the decimal mark is a point, and else with semicolons.
                    Delimiter::Byte(b',') => (Some(Mark::Point), Some(Mark::Point)),
                    Delimiter::Byte(b';') => (None, None),
                    _ if first.is_none() && columns.into_iter().any(hints_at_thousands_points) => (None, None),
                    _ => (Some(Mark::Point), None),
                },
            };
        let is_point_a_guess = first.is_none() && mark_if_point.is_some() && mark_if_comma.is_none();
        Self { mark_if_point, mark_if_comma, is_point_a_guess, ..Self::as_given(options) }
    }

    /// The decimal mark with which plain numbers can be parsed before their column is known.
    pub fn plain_mark(&self) -> Option<Mark> {
        self.mark_if_point
    }

    /// The decimal mark to assume for both `1.234` and `1,234`.
    pub fn assumed_mark(&self) -> Option<Mark> {
        self.mark_if_comma
    }

    pub fn has_declared_missing(&self) -> bool {
        !self.missing.is_empty()
    }

    pub fn likely_mark(&self) -> Mark {
        self.mark_if_point.unwrap_or(Mark::Point)
    }

    pub fn mark_for_ambiguous(&self, cell: &str) -> Option<Mark> {
        if cell.contains([',', '，']) { self.mark_if_comma } else { self.mark_if_point }
    }

    /// Whether the user named this cell as a missing value.
    pub fn is_declared_missing(&self, cell: &str) -> bool {
        self.missing.iter().any(|spelling| spelling == cell)
    }

    /// The dates or durations that the user named as missing values, such as 1900-01-01.
    pub fn missing_times(&self, unit: Unit) -> Vec<f64> {
        self.missing.iter().filter_map(|spelling| unit.parse(spelling)).collect()
    }

    /// The numbers that the user named as missing values, such as -999. They match by value.
    pub fn missing_numbers(&self) -> &[f64] {
        &self.missing_numbers
    }
}

/// Whether a column has cells like `1.500` and `750`. With a decimal point they would be `1.5`, or `750.000`.
fn hints_at_thousands_points<'a>(cells: impl Iterator<Item = &'a str> + Clone) -> bool {
    let has_numeral = |test: fn(&str, Numeral) -> bool| {
        cells.clone().any(|cell| Numeral::parse(cell).is_some_and(|numeral| test(cell, numeral)))
    };
    has_numeral(|cell, numeral| cell.ends_with('0') && numeral.is_ambiguous())
        && has_numeral(|cell, _| cell != "0" && !cell.contains('.'))
}

/// The decimal mark that a column of numbers shows. A stray cell or a row of totals does not spoil it.
fn proven_mark<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Mark> {
    let mut points = 0;
    let mut commas = 0;
    let mut words = 0;
    let mut all = 0;
    for cell in cells.filter(|cell| !is_missing(cell)) {
        match Numeral::parse(cell).map(|numeral| numeral.proven_mark()) {
            Some(Some(Mark::Point)) => points += 1,
            Some(Some(Mark::Comma)) => commas += 1,
            Some(None) => {}
            None => words += 1,
        }
        all += 1;
    }
    match (points, commas) {
        _ if words > 1 + all / 100 => None,
        (1.., 0) => Some(Mark::Point),
        (0, 1..) => Some(Mark::Comma),
        _ => None,
    }
}
