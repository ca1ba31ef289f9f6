//! Parses each distinct cell of a column as a number, a time, a duration or a boolean, all under one convention.

use std::cmp::Reverse;
use std::collections::HashMap;

use silvan::Column;
use silvan::data::Unit;

use super::{AtRow, Trained};
use crate::builder::Spellings;
use crate::conventions::Conventions;
use crate::error::Problem;
use crate::options::{DateOrder, Mark};
use crate::quote::quoted;
use crate::value::{Moment, Numeral, boolean, is_code, is_in_unit, is_missing, plain_number};

/// A column whose kind is still to be decided. A *code* is the index of a distinct cell.
pub(crate) struct Cells<'a> {
    pub spellings: Spellings,
    /// The number of rows that hold each code, or zero if it spells a missing number.
    pub counts: Vec<usize>,
    pub conventions: &'a Conventions,
    pub remarks: Vec<AtRow<String>>,
    /// Whether typed durations count as numbers, as they do in a target or a weight.
    pub counts_seconds: bool,
}

/// A column read as one kind.
pub(crate) struct Parsed {
    pub unit: Unit,
    /// The value of each code, or NaN where it has none.
    pub values: Vec<f64>,
    /// Why these values cannot be trusted, should the column be of this kind.
    pub doubt: Option<AtRow<Problem>>,
    /// What the user should know, should the column be of this kind.
    pub remark: Option<AtRow<String>>,
}

impl<'a> Cells<'a> {
    pub fn new(spellings: Spellings, conventions: &'a Conventions) -> Self {
        let mut counts = spellings.counts();
        for (cell, count) in spellings.distinct().zip(&mut counts) {
            if is_missing(cell) || conventions.is_declared_missing(cell) {
                *count = 0;
            }
        }
        Self { spellings, counts, conventions, remarks: Vec::new(), counts_seconds: false }
    }

    /// The codes that are not missing values.
    pub fn present(&self) -> impl Iterator<Item = usize> + Clone {
        (0..self.counts.len()).filter(|&code| self.counts[code] > 0)
    }

    /// Something to say about a code's cell, at the first row that holds it.
    pub fn about<T>(&self, code: usize, say: impl FnOnce(String) -> T) -> AtRow<T> {
        AtRow { row: self.spellings.first_row(code), what: say(self.spellings.get(code).to_owned()) }
    }

    /// The column as the given kind, or an error at its first cell of another.
    pub fn require(&mut self, unit: Unit) -> Result<Column<'static>, AtRow<Problem>> {
        let parsed = match unit {
            Unit::Time => self.times(),
            Unit::Duration => self.durations(),
            Unit::Boolean => self.booleans(true),
            _ => self.numbers(),
        };
        let stray = self.present().find(|&code| parsed.values[code].is_nan());
        match stray {
            Some(code) => Err(self.about(code, |value| Problem::WrongKind { value, expected: described(unit) })),
            None => self.accept(parsed),
        }
    }

    /// The column as a model's feature.
    pub fn require_as(&mut self, feature: Trained) -> Result<Column<'static>, AtRow<Problem>> {
        let is_boolean = |code| boolean(self.spellings.get(code)).is_some();
        let are_booleans = feature.unit == Unit::Number && self.present().all(is_boolean);
        let required = self.require(if are_booleans { Unit::Boolean } else { feature.unit });
        let is_open = match &required {
            Ok(_) => self.conventions.is_point_a_guess && feature.unit == Unit::Number,
            Err(_) if !feature.is_used() => {
                let what = "is not read, since the model makes no use of it".to_owned();
                self.remarks.push(AtRow { row: None, what });
                return Ok(Column::numbers(vec![f64::NAN; self.spellings.codes.len()]));
            }
            Err(refusal) => matches!(refusal.what, Problem::AmbiguousNumber(_)),
        };
        let (code, mark, name) = match is_open.then(|| self.mark_like_training(feature)).flatten() {
            Some((code, Mark::Point)) if required.is_err() => (code, Mark::Point, "point"),
            Some((code, Mark::Comma)) => (code, Mark::Comma, "comma"),
            _ => return required,
        };
        let reason = "which gives numbers like those of training; --decimal overrides";
        self.remarks
            .push(self.about(code, |cell| format!("{} is read with a decimal {name}, {reason}", quoted(&cell))));
        self.accept(self.numbers_with(Some(mark)))
    }

    /// The first ambiguous cell, and the only decimal mark that suits the feature, if no cell proves one.
    fn mark_like_training(&self, feature: Trained) -> Option<(usize, Mark)> {
        let numerals = self.numerals();
        if numerals.iter().flatten().any(|numeral| numeral.proven_mark().is_some()) {
            return None;
        }
        let code = numerals.iter().position(|numeral| numeral.as_ref().is_some_and(Numeral::is_ambiguous))?;
        let plausible = feature.plausible();
        let suits = |mark| {
            let ambiguous = numerals.iter().flatten().filter(|numeral| numeral.is_ambiguous());
            ambiguous.filter_map(|numeral| numeral.value(mark)).any(|value| plausible.contains(&value))
        };
        match (suits(Mark::Point), suits(Mark::Comma)) {
            (true, false) => Some((code, Mark::Point)),
            (false, true) => Some((code, Mark::Comma)),
            _ => None,
        }
    }

    pub fn accept(&mut self, parsed: Parsed) -> Result<Column<'static>, AtRow<Problem>> {
        let Parsed { unit, values, doubt, remark } = parsed;
        doubt.map_or(Ok(()), Err)?;
        self.remarks.extend(remark);
        let missing = if unit == Unit::Number { self.conventions.missing_numbers() } else { &[] };
        let of_row =
            |&code: &u32| Some(values[code as usize]).filter(|value| !missing.contains(value)).unwrap_or(f64::NAN);
        Ok(Column::Numeric { values: self.spellings.codes.iter().map(of_row).collect::<Vec<_>>().into(), unit })
    }

    /// Whether all cells are numbers without a unit, and some, such as `−1` or `2,0`, are not spelled plainly.
    pub fn are_formatted_numbers(&self) -> bool {
        let is_bare =
            |cell: &str| !is_code(cell) && Numeral::parse(cell).is_some_and(|numeral| numeral.unit().is_empty());
        if !self.present().all(|code| is_bare(self.spellings.get(code))) {
            return false;
        }
        let Parsed { values, doubt, .. } = self.numbers();
        doubt.is_none()
            && self
                .present()
                .any(|code| plain_number(self.spellings.get(code), Some(Mark::Point)) != Some(values[code]))
    }

    /// Where booleans are expected, 0 and 1 or no and yes stand for them too.
    pub fn booleans(&self, is_expected: bool) -> Parsed {
        let loosely = |cell: &str| match cell.to_lowercase().as_str() {
            "0" | "0.0" | "no" => Some(false),
            "1" | "1.0" | "yes" => Some(true),
            _ => None,
        };
        let values = self.parse_each(|cell| boolean(cell).or_else(|| is_expected.then(|| loosely(cell))?));
        let values = values.into_iter().map(|value| value.map_or(f64::NAN, f64::from)).collect();
        Parsed { unit: Unit::Boolean, values, doubt: None, remark: None }
    }

    pub fn numbers(&self) -> Parsed {
        self.numbers_with(self.conventions.given_mark)
    }

    fn numbers_with(&self, given_mark: Option<Mark>) -> Parsed {
        let numerals = self.numerals();
        let each = || numerals.iter().enumerate().filter_map(|(code, numeral)| Some((code, numeral.as_ref()?)));
        let proof_of = |mark| each().filter(|(_, numeral)| numeral.proven_mark() == Some(mark)).count();
        let proven = match (proof_of(Mark::Point), proof_of(Mark::Comma)) {
            (0, 0) => None,
            (points, commas) => Some(if points >= commas { Mark::Point } else { Mark::Comma }),
        };
        let settled = given_mark.or(proven);
        let mark = settled.unwrap_or(self.conventions.likely_mark());
        let ambiguous =
            || each().filter(|(_, numeral)| settled.is_none() && numeral.is_ambiguous()).map(|(code, _)| code);
        let unsettled =
            ambiguous().find(|&code| self.conventions.mark_for_ambiguous(self.spellings.get(code)).is_none());
        let doubt = unsettled.map(|code| self.about(code, Problem::AmbiguousNumber));
        let grouped = ambiguous().find(|&code| numerals[code].as_ref().is_some_and(|numeral| numeral.is_grouped(mark)));
        let contrary = each().find(|(_, numeral)| numeral.value(mark).is_none()).map(|(code, _)| code);
        let doubt = doubt.or_else(|| self.mixed(contrary, "decimal mark"));

        let usual = self.usual_unit(&numerals);
        let unit = usual.map_or("", |(_, numeral)| numeral.unit());
        let value = |numeral: &Numeral| {
            let value = [mark, Mark::Point, Mark::Comma].into_iter().find_map(|mark| numeral.value(mark));
            value.filter(|&value| is_in_unit(value, numeral.unit(), unit))
        };
        let stored = |code| {
            let cell = self.spellings.cell(code);
            let is_number = cell.unit == Some(Unit::Number) || cell.unit == Some(Unit::Duration) && self.counts_seconds;
            (is_number && self.counts[code] > 0).then(|| cell.stored())?
        };
        let of_code =
            |(code, numeral): (usize, &Option<Numeral>)| numeral.as_ref().and_then(value).or_else(|| stored(code));
        let values = numerals.iter().enumerate().map(|entry| of_code(entry).unwrap_or(f64::NAN)).collect();
        let remark = usual.filter(|(_, numeral)| numeral.has_word_unit()).map(|(code, _)| {
            self.about(code, |cell| format!("cells such as {} are read as numbers, without their unit", quoted(&cell)))
        });
        Parsed {
            unit: Unit::Number,
            values,
            doubt,
            remark: remark.or_else(|| Some(self.about(grouped?, remark_on_grouping))),
        }
    }

    pub fn times(&self) -> Parsed {
        let moments = self.parse_each(Moment::parse);
        let under = |order| -> Vec<f64> {
            moments.iter().map(|moment| moment.and_then(|moment| moment.seconds(order)).unwrap_or(f64::NAN)).collect()
        };
        if let Some(order) = self.conventions.dates {
            return Parsed { unit: Unit::Time, values: under(order), doubt: None, remark: None };
        }
        let by_day = under(DateOrder::DayFirst);
        let by_month = under(DateOrder::MonthFirst);
        let failures = |values: &[f64]| values.iter().filter(|value| value.is_nan()).count();
        let day_failures = failures(&by_day);
        let month_failures = failures(&by_month);
        let differs = |&code: &usize| (by_day[code] - by_month[code]).abs() > 0.0;
        let ambiguous = self.present().find(differs).filter(|_| day_failures == month_failures);
        let short_year = moments.iter().position(|moment| moment.is_some_and(|moment| moment.has_short_year()));
        let (usual, other) = if day_failures <= month_failures { (&by_day, &by_month) } else { (&by_month, &by_day) };
        let contrary = self.present().find(|&code| usual[code].is_nan() && !other[code].is_nan());
        Parsed {
            unit: Unit::Time,
            values: usual
                .iter()
                .zip(other)
                .map(|(&usual, &other)| if usual.is_nan() { other } else { usual })
                .collect(),
            doubt: self
                .mixed(contrary, "order of day and month")
                .or_else(|| Some(self.about(ambiguous?, Problem::AmbiguousDate))),
            remark: short_year.map(|code| {
                self.about(code, |cell| {
                    format!("{} is read with the year last; --dates ymd reads it first", quoted(&cell))
                })
            }),
        }
    }

    pub fn durations(&self) -> Parsed {
        let values = self.parse_each(|cell| Unit::Duration.parse(cell));
        let values = values.into_iter().map(|value| value.unwrap_or(f64::NAN)).collect();
        Parsed { unit: Unit::Duration, values, doubt: None, remark: None }
    }

    /// The first cell with the column's unit, if it has one.
    fn usual_unit<'n>(&self, numerals: &'n [Option<Numeral>]) -> Option<(usize, &'n Numeral)> {
        let mut units = HashMap::new();
        for (code, numeral) in numerals.iter().enumerate() {
            // A bare zero suits any unit.
            let is_bare_zero = |numeral: &Numeral| numeral.unit().is_empty() && numeral.value(Mark::Point) == Some(0.0);
            let Some(numeral) = numeral.as_ref().filter(|numeral| !is_bare_zero(numeral)) else { continue };
            units.entry(numeral.unit()).or_insert((0, code, numeral)).0 += self.counts[code];
        }
        let bare_rows = units.remove("").map_or(0, |(rows, ..)| rows);
        let (rows, code, numeral) = units.into_values().max_by_key(|&(rows, code, _)| (rows, Reverse(code)))?;
        // Among bare numbers, one "5 million" is a stray cell.
        (rows >= bare_rows || !numeral.has_word_unit() && numeral.unit() != "%").then_some((code, numeral))
    }

    fn mixed(&self, contrary: Option<usize>, what: &'static str) -> Option<AtRow<Problem>> {
        contrary.map(|code| self.about(code, |value| Problem::MixedConventions { value, what }))
    }

    /// The cells of text that spell numbers.
    fn numerals(&self) -> Vec<Option<Numeral>> {
        let is_text = |code| self.counts[code] > 0 && self.spellings.cell(code).unit.is_none();
        (0..self.counts.len()).map(|code| is_text(code).then(|| Numeral::parse(self.spellings.get(code)))?).collect()
    }

    fn parse_each<T>(&self, parse: impl Fn(&str) -> Option<T>) -> Vec<Option<T>> {
        self.spellings.distinct().zip(&self.counts).map(|(cell, &rows)| (rows > 0).then(|| parse(cell))?).collect()
    }
}

pub(super) fn remark_on_grouping(cell: String) -> String {
    format!("{} is read with a thousands separator; --decimal overrides", quoted(&cell))
}

pub(super) fn described(unit: Unit) -> &'static str {
    match unit {
        Unit::Boolean => "true or false",
        Unit::Time => "a date or time",
        Unit::Duration => "a duration",
        _ => "a number",
    }
}
