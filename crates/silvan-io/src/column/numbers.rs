//! Reads a column's cells as numbers, all with one decimal mark and one unit.

use std::cmp::Reverse;
use std::collections::{BTreeSet, HashMap};

use silvan::data::{Notation, Unit};

use super::AtRow;
use super::parsed::{Cells, Parsed};
use crate::builder::Versions;
use crate::error::Problem;
use crate::options::Mark;
use crate::quote::quoted;
use crate::value::{Numeral, is_code, is_in_unit, plain_number, unit_key};

/// The cells of text that spell numbers, each with its code.
type Numerals = [(usize, Numeral)];

impl Cells<'_> {
    pub fn numbers(&self) -> Parsed {
        let mut numerals = self.numerals();
        if self.is_inferred && self.have_gap(&numerals) {
            numerals.retain(|(_, numeral)| !numeral.has_letter_multiplier());
        }
        let mut parsed = self.unparsed(Unit::Number);
        let mark = self.settle_mark(&numerals, &mut parsed);
        let contrary = numerals.iter().find(|(_, numeral)| numeral.value(mark).is_none());
        parsed.doubt = parsed.doubt.or_else(|| self.mixed(contrary.map(|entry| entry.0), "decimal mark"));
        let unit = self.settle_unit(&numerals, &mut parsed);
        let key = unit_key(unit);
        for (code, numeral) in &numerals {
            let value = numeral.value_preferring(mark);
            if is_in_unit(value, numeral.unit(), unit) || unit_key(numeral.unit()) == key {
                parsed.values[*code] = value;
            }
        }
        self.add_stored(&mut parsed, |unit| unit == Unit::Number || unit == Unit::Duration && self.counts_seconds);
        if let Some((code, _)) =
            numerals.iter().find(|(_, numeral)| numeral.has_multiplier()).filter(|_| self.is_inferred)
        {
            let value = parsed.values[*code];
            parsed.remarks.push(self.about(*code, |cell| format!("{} is read as {value}", quoted(&cell))));
        }
        parsed
    }

    /// Whether all cells are numbers without a unit, and some, such as `−1` or `2,0`, are not spelled plainly.
    pub fn are_formatted_numbers(&self) -> bool {
        let is_bare = |cell: &str| !is_code(cell) && Numeral::parse(cell).is_some_and(|numeral| numeral.is_bare());
        if !self.present().all(|code| is_bare(self.spellings.get(code))) {
            return false;
        }
        let Parsed { values, doubt, .. } = self.numbers();
        let is_plain = |code: usize| plain_number(self.spellings.get(code), Some(Mark::Point)) == Some(values[code]);
        doubt.is_none() && !self.present().all(is_plain)
    }

    /// The code of a cell such as `3.10` beside `3.9`.
    pub fn first_version(&self) -> Option<usize> {
        let mut versions = Versions::default();
        self.present().for_each(|code| versions.see(code, self.spellings.get(code)));
        versions.found().map(|(code, _)| code)
    }

    fn numerals(&self) -> Vec<(usize, Numeral)> {
        let texts = self.present().filter(|&code| self.spellings.cell(code).unit.is_none());
        let parse = |cell: &str| match Numeral::parse(cell)? {
            // Such a model learnt `3 million` as 3.
            numeral if numeral.has_multiplier() && self.is_for_format_1() => Numeral::parse(cell.rsplit_once(' ')?.0),
            numeral => Some(numeral),
        };
        texts.filter_map(|code| Some((code, parse(self.spellings.get(code))?))).collect()
    }

    /// Whether letters, taken as multipliers, would leave a whole power of 1,000 unused. `12B` beside `14` is an address.
    fn have_gap(&self, numerals: &Numerals) -> bool {
        if !numerals.iter().any(|(_, numeral)| numeral.has_letter_multiplier()) {
            return false;
        }
        let stored = self.present().filter_map(|code| self.spellings.cell(code).stored());
        let values = numerals.iter().map(|(_, numeral)| numeral.value_preferring(Mark::Point)).chain(stored);
        let powers: BTreeSet<u32> = values.filter_map(power_of_thousand).collect();
        powers.iter().zip(powers.iter().skip(1)).any(|(low, high)| high - low > 1)
    }

    /// The decimal mark: the user's, or else the one that cells prove, or else what the file and training suggest.
    fn settle_mark(&self, numerals: &Numerals, parsed: &mut Parsed) -> Mark {
        let proof_of = |mark| numerals.iter().filter(|(_, numeral)| numeral.proven_mark() == Some(mark)).count();
        let proven = match (proof_of(Mark::Point), proof_of(Mark::Comma)) {
            (0, 0) => None,
            (points, commas) => Some(if points >= commas { Mark::Point } else { Mark::Comma }),
        };
        let mark = self.conventions.given_mark.or(proven).or_else(|| self.suggested_mark(numerals, parsed));
        let is_plain = |code: usize| plain_number(self.spellings.get(code), Some(Mark::Point)).is_some();
        let is_notable = |&mark: &Mark| mark == Mark::Comma || !numerals.iter().all(|&(code, _)| is_plain(code));
        parsed.notation.mark = mark.filter(is_notable).or(self.conventions.notable_mark());
        mark.unwrap_or(self.conventions.likely_mark())
    }

    /// The mark for cells such as `1,234`, where the column has some and no cell proves it.
    fn suggested_mark(&self, numerals: &Numerals, parsed: &mut Parsed) -> Option<Mark> {
        let ambiguous = || numerals.iter().filter(|(_, numeral)| numeral.is_ambiguous());
        let &(first, _) = ambiguous().next()?;
        let unsettled =
            ambiguous().find(|(code, _)| self.conventions.mark_for_ambiguous(self.spellings.get(*code)).is_none());
        let assumed = unsettled.is_none().then(|| self.conventions.likely_mark());
        let remembered = self.remembered.mark;
        let by_size = || {
            let plausible = self.trained?.plausible();
            let suits = |mark| ambiguous().any(|(_, numeral)| plausible.contains(&numeral.value_preferring(mark)));
            let mut suited = [Mark::Point, Mark::Comma].into_iter().filter(|&mark| suits(mark));
            suited.next().filter(|_| suited.next().is_none())
        };
        let (mark, reason) = match (remembered, assumed) {
            (Some(mark), None) => return Some(mark),
            (Some(mark), Some(assumed)) if mark == assumed => return Some(mark),
            (_, Some(mark)) if !self.conventions.may_yield_to(remembered) => (mark, None),
            _ => match (by_size(), remembered, assumed) {
                (Some(mark), ..) if Some(mark) != assumed => (mark, Some("which gives numbers like those of training")),
                (None, Some(mark), _) => (mark, Some("as in training")),
                (.., Some(mark)) => (mark, None),
                (.., None) => {
                    parsed.doubt = unsettled.map(|&(code, _)| self.about(code, Problem::AmbiguousNumber));
                    return None;
                }
            },
        };
        let name = if mark == Mark::Point { "point" } else { "comma" };
        parsed.remarks.extend(match reason {
            Some(reason) => Some(self.about(first, |cell| {
                format!("{} is read with a decimal {name}, {reason}; --decimal overrides", quoted(&cell))
            })),
            None => ambiguous()
                .find(|(_, numeral)| numeral.is_grouped(mark))
                .map(|&(code, _)| self.about(code, remark_on_grouping)),
        });
        Some(mark)
    }

    /// The column's unit, or nothing. It must be that of training, unless either has none.
    fn settle_unit<'n>(&self, numerals: &'n Numerals, parsed: &mut Parsed) -> &'n str {
        let Some((code, numeral)) = self.usual_unit(numerals) else { return "" };
        let unit = numeral.unit();
        parsed.notation.unit = Some(unit.to_owned());
        parsed.has_word_unit = numeral.has_word_unit();
        match &self.remembered.unit {
            Some(trained) if unit_key(trained) == unit_key(unit) => {}
            Some(trained) => {
                parsed.doubt = Some(self.about(code, |value| Problem::OtherUnit { value, trained: trained.clone() }));
            }
            None if unit == "%" && self.trained.is_some() => parsed.remarks.push(self.about(code, |cell| {
                format!(
                    "{} is divided by 100 as a percentage, but training had numbers without a percent sign",
                    quoted(&cell)
                )
            })),
            None if parsed.has_word_unit => parsed.remarks.push(self.about(code, |cell| {
                format!("cells such as {} are read as numbers, without their unit", quoted(&cell))
            })),
            None => {}
        }
        unit
    }

    /// The first cell with the commonest unit, unless the column is better taken for bare numbers.
    fn usual_unit<'n>(&self, numerals: &'n Numerals) -> Option<(usize, &'n Numeral)> {
        let mut spelled = HashMap::new();
        // A bare zero suits any unit.
        let is_bare_zero = |numeral: &Numeral| numeral.is_bare() && numeral.value(Mark::Point) == Some(0.0);
        for (code, numeral) in numerals.iter().filter(|(_, numeral)| !is_bare_zero(numeral)) {
            spelled.entry(numeral.unit()).or_insert((0, *code, numeral)).0 += self.counts[*code];
        }
        let bare_rows = spelled.remove("").map_or(0, |(rows, ..)| rows);
        let mut rows_by_key = HashMap::new();
        spelled.iter().for_each(|(unit, (rows, ..))| *rows_by_key.entry(unit_key(unit)).or_insert(0) += rows);
        let with_all_rows =
            |(_, code, numeral): (usize, usize, &'n Numeral)| (rows_by_key[&unit_key(numeral.unit())], code, numeral);
        let (rows, code, numeral) =
            spelled.into_values().map(with_all_rows).max_by_key(|&(rows, code, _)| (rows, Reverse(code)))?;
        // Among bare numbers, one "5 approx" is a stray cell.
        let is_trained = self.remembered.unit.as_deref().is_some_and(|unit| unit_key(unit) == unit_key(numeral.unit()));
        (rows >= bare_rows || is_trained || !numeral.has_word_unit() && numeral.unit() != "%")
            .then_some((code, numeral))
    }
}

/// 0 for a number below 1,000, 1 for one below a million, and so on. Zero has none.
pub(crate) fn power_of_thousand(value: f64) -> Option<u32> {
    (value != 0.0).then(|| (value.abs() as u128).checked_ilog(1000).unwrap_or(0))
}

pub(super) fn remark_on_grouping(cell: String) -> String {
    format!("{} is read with a thousands separator; --decimal overrides", quoted(&cell))
}

pub(super) fn remark_on_version(cell: String) -> String {
    let number = cell.trim_end_matches('0');
    format!("{} is read as the number {number}; if it is a version or a label, give --categorical", quoted(&cell))
}

/// A remark where bare numbers stand for percentages, and are too large to be hundredths.
pub(super) fn remark_on_lost_percent(
    mut values: impl Iterator<Item = f64>,
    found: &Notation,
    remembered: &Notation,
) -> Option<AtRow<String>> {
    let is_lost = found.unit.is_none() && remembered.unit.as_deref() == Some("%");
    let (row, value) = is_lost.then(|| values.by_ref().enumerate().find(|(_, value)| value.abs() > 1.0))??;
    let what = format!(
        "training had percentages, so {value} counts as {}%; add the percent sign if it is missing",
        100.0 * value
    );
    Some(AtRow { row: Some(row), what })
}
