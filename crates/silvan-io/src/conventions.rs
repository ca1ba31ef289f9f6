//! How a whole file writes its values, for the columns that do not show it themselves.

use silvan::data::{Schema, Unit};

use crate::options::{DateOrder, Delimiter, Mark, ReadOptions};
use crate::value::{Numeral, is_code, is_missing};

#[derive(Clone, Debug)]
pub(crate) struct Conventions {
    pub given_mark: Option<Mark>,
    /// The decimal mark to assume for `1.234`.
    mark_if_point: Option<Mark>,
    /// The decimal mark to assume for `1,234`.
    mark_if_comma: Option<Mark>,
    /// Whether the user gave the mark that is assumed, or the file's columns show it.
    is_mark_known: bool,
    /// Whether the delimiter is one that goes with decimal commas.
    has_semicolons: bool,
    pub dates: Option<DateOrder>,
    missing: Vec<String>,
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

    /// What the user says, and nothing more.
    pub fn as_given(options: &ReadOptions) -> Self {
        Self {
            given_mark: options.decimal,
            mark_if_point: options.decimal,
            mark_if_comma: options.decimal,
            is_mark_known: options.decimal.is_some(),
            has_semicolons: false,
            dates: options.dates,
            missing: options.missing.clone(),
        }
    }

    /// The same, with the spellings of a missing value that were declared when a model was trained.
    pub fn for_model(&self, schema: Option<&Schema>) -> Self {
        let remembered = schema.into_iter().flat_map(|schema| schema.notations().missing());
        Self { missing: self.missing.iter().chain(remembered).cloned().collect(), ..self.clone() }
    }

    /// For a text file, given the first cells of each of its columns.
    pub fn of_text<'a>(
        options: &ReadOptions,
        delimiter: Delimiter,
        columns: impl Iterator<Item = impl Iterator<Item = &'a str> + Clone> + Clone,
    ) -> Self {
        let mut marks = columns.clone().filter_map(proven_mark);
        let first = marks.next();
        let known = options.decimal.or(first.filter(|&first| marks.all(|mark| mark == first)));
        let (mark_if_point, mark_if_comma) = match known {
            Some(mark) => (Some(mark), Some(mark)),
            None => match delimiter {
                // Spreadsheets separate with commas where the decimal mark is a point, and else with semicolons.
                Delimiter::Byte(b',') => (Some(Mark::Point), Some(Mark::Point)),
                Delimiter::Byte(b';') => (None, None),
                _ if first.is_none() && columns.into_iter().any(hints_at_thousands_points) => (None, None),
                _ => (Some(Mark::Point), None),
            },
        };
        let has_semicolons = delimiter == Delimiter::Byte(b';');
        Self { mark_if_point, mark_if_comma, is_mark_known: known.is_some(), has_semicolons, ..Self::as_given(options) }
    }

    /// Whether a model that remembers this mark, or none, may overrule what is assumed. Commas as delimiters suggest a
    /// point so strongly that only a remembered comma does.
    pub fn may_yield_to(&self, remembered: Option<Mark>) -> bool {
        !self.is_mark_known && remembered.map_or(self.mark_if_comma.is_none(), |mark| mark == Mark::Comma)
    }

    /// The file's decimal mark, if another file like it could be misread or refused without knowing that.
    pub fn notable_mark(&self) -> Option<Mark> {
        let is_notable = |&mark: &Mark| mark == Mark::Comma || self.has_semicolons || self.given_mark.is_some();
        self.mark_if_point.filter(is_notable)
    }

    /// The decimal mark with which plain numbers can be parsed before their column is known.
    pub fn plain_mark(&self) -> Option<Mark> {
        self.mark_if_point
    }

    /// The decimal mark to assume for both `1.234` and `1,234`.
    pub fn assumed_mark(&self) -> Option<Mark> {
        self.mark_if_comma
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

    /// The spellings that the user named as missing values.
    pub fn declared_missing(&self) -> &[String] {
        &self.missing
    }

    /// The values of this unit that the user named as missing, such as -999 or 1900-01-01, however a cell spells them.
    pub fn missing_values(&self, unit: Unit) -> Vec<f64> {
        let number = |spelling: &str| {
            let numeral = Numeral::parse(spelling).filter(|numeral| numeral.is_bare() && !is_code(spelling))?;
            Some(numeral.value_preferring(self.given_mark.unwrap_or(Mark::Point)))
        };
        let value = |spelling: &String| match unit {
            Unit::Number => number(spelling),
            Unit::Boolean => None,
            _ => unit.parse(spelling),
        };
        self.missing.iter().filter_map(value).collect()
    }

    /// Replaces the [`Self::missing_values`] with NaN.
    pub fn blank_declared(&self, values: &mut [f64], unit: Unit) {
        for missing in self.missing_values(unit) {
            values.iter_mut().filter(|value| **value == missing).for_each(|value| *value = f64::NAN);
        }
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
