//! Decides whether a column holds numbers, times, durations, booleans or text, and tells a stray cell from a level.

use std::collections::HashSet;

use silvan::data::Unit;

use super::numbers::remark_on_version;
use super::parsed::{Cells, Parsed, described};
use super::{AtRow, Finished, MOST_NUMBERED_CLASSES, are_class_numbers};
use crate::error::Problem;
use crate::quote::quoted;
use crate::value::{Numeral, is_code, may_be_rounded};

/// Among many distinct numbers, up to this many distinct words are placeholders such as "unknown", in any number of rows.
const MOST_PLACEHOLDERS: usize = 3;
/// One more placeholder is allowed for every so many distinct numbers.
const VALUES_PER_PLACEHOLDER: usize = 100;

/// The numeric column that these cells are, or nothing if they are levels.
pub(crate) fn infer(cells: &mut Cells, is_target: bool) -> Result<Option<Finished>, AtRow<Problem>> {
    let spelled = || cells.present().map(|code| cells.spellings.get(code));
    if spelled().any(is_code) && !spelled().any(|cell| cell.contains(['.', ',', ':', '/'])) {
        cells.remarks.extend(remark_on_rare_code(cells));
        return Ok(None);
    }
    let (parsed, counts) = likeliest(cells, is_target);
    let Some(first_stray) = cells.present().find(|&code| parsed.values[code].is_nan()) else {
        if let Some(code) = first_colliding_id(cells, &parsed) {
            let remark = |cell: String| {
                format!(
                    "{} has too many digits to be stored exactly as a number, so the column is read as categories",
                    quoted(&cell)
                )
            };
            cells.remarks.push(cells.about(code, remark));
            return Ok(None);
        }
        if is_target && parsed.doubt.is_none() && are_class_numbers(parsed.values.iter().copied()) {
            return Ok(None);
        }
        let version = cells.first_version().filter(|_| parsed.unit == Unit::Number);
        cells.remarks.extend(version.map(|code| cells.about(code, remark_on_version)));
        return cells.accept(parsed).map(Some);
    };
    let expected = described(parsed.unit);
    let option = if is_target { "--task classify" } else { "--categorical" };
    // A few whole numbers before a word are labels as often as not: `4WD` and `FWD`, or `1 low` and `2 high`.
    let may_be_labels = parsed.has_word_unit && !counts.is_measured && counts.values <= MOST_NUMBERED_CLASSES;
    if counts.words_are_strays() && !may_be_labels {
        let others = cells.further_strays(&parsed);
        return Err(cells.about(first_stray, |value| Problem::Stray { value, others, expected, option }));
    }
    let is_other_unit = || counts.values > 1 && Numeral::parse(cells.spellings.get(first_stray)).is_some();
    if counts.value_rows > counts.word_rows && (!may_be_labels || is_other_unit()) {
        let remark = |cell: String| {
            format!("{} is not {expected} like most of the column, which is read as categories", quoted(&cell))
        };
        cells.remarks.push(cells.about(first_stray, remark));
    }
    Ok(None)
}

/// The cells as the kind that explains the most rows. Among equals it is the first that is tried.
fn likeliest(cells: &Cells, is_target: bool) -> (Parsed, ParseCounts) {
    let is_padded = |code| matches!(cells.spellings.get(code).as_bytes(), [b'0', b'1'..=b'9', b'.', ..]);
    let units: &[Unit] = match cells.spellings.stored_unit() {
        // A target of dates or booleans is read as labels.
        _ if is_target => &[Unit::Number],
        // A sheet spells its durations like times of day.
        Some(Unit::Duration) => &[Unit::Duration, Unit::Number, Unit::Time],
        // `01.2024` is a month, as no number has a leading zero.
        _ if cells.present().any(is_padded) => &[Unit::Time, Unit::Number],
        _ => &[Unit::Number, Unit::Boolean, Unit::Time, Unit::Duration],
    };
    let parse = |unit| {
        let parsed = if unit == Unit::Boolean { cells.booleans(false) } else { cells.parse(unit) };
        let counts = ParseCounts::of(cells, &parsed);
        (parsed, counts)
    };
    let mut best = parse(units[0]);
    for &unit in &units[1..] {
        if best.1.words > 0 {
            best = std::cmp::max_by_key(parse(unit), best, |(_, counts)| counts.value_rows);
        }
    }
    best
}

/// A remark where a few leading zeros make levels of many numbers, since they could be slips.
fn remark_on_rare_code(cells: &Cells) -> Option<AtRow<String>> {
    let codes = || cells.present().filter(|&code| is_code(cells.spellings.get(code)));
    let are_rare = cells.present().count() > MOST_NUMBERED_CLASSES * codes().count();
    let remark = |cell: String| format!("{} has a leading zero, so the column is read as categories", quoted(&cell));
    Some(cells.about(codes().next().filter(|_| are_rare)?, remark))
}

/// The first long whole number, if 1% of those would become equal as floats. Times in nanoseconds rarely do.
fn first_colliding_id(cells: &Cells, parsed: &Parsed) -> Option<usize> {
    let long = || cells.present().filter(|&code| may_be_rounded(parsed.values[code], cells.spellings.get(code)));
    let ids = long().count();
    let floats = long().map(|code| parsed.values[code].to_bits()).collect::<HashSet<_>>().len();
    long().next().filter(|_| 100 * (ids - floats) >= ids)
}

/// How a column divides into the cells that parse, and the words that do not.
#[derive(Default)]
struct ParseCounts {
    values: usize,
    value_rows: usize,
    words: usize,
    word_rows: usize,
    /// Whether some value is no whole number, or is a date: such values are measurements, and not codes.
    is_measured: bool,
}

impl ParseCounts {
    fn of(cells: &Cells, parsed: &Parsed) -> Self {
        let mut counts = Self::default();
        for code in cells.present() {
            let value = parsed.values[code];
            let rows = cells.counts[code];
            if value.is_nan() {
                counts.words += 1;
                counts.word_rows += rows;
            } else {
                counts.values += 1;
                counts.value_rows += rows;
                counts.is_measured |= matches!(parsed.unit, Unit::Time | Unit::Duration) || value.fract() != 0.0;
            }
        }
        counts
    }

    /// Whether the words are mistakes in a numeric column. They are levels instead where they are common, as in ticket
    /// numbers, or where the numbers are few, as in `2, 3, 4, more`.
    fn words_are_strays(&self) -> bool {
        let are_many = self.values > MOST_NUMBERED_CLASSES;
        let are_rare = self.value_rows >= if are_many || self.word_rows == 1 { 9 } else { 99 } * self.word_rows;
        let are_placeholders = are_many && self.words <= MOST_PLACEHOLDERS + self.values / VALUES_PER_PLACEHOLDER;
        let spoils_measurements = self.is_measured && self.word_rows == 1 && self.value_rows > 1;
        are_rare || are_placeholders || spoils_measurements
    }
}
