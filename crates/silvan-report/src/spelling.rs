//! Numbers and users' text, as a reader should see them.

use indicatif::HumanCount;
use jiff::Timestamp;
use silvan::Column;
use silvan::data::{Kind, Unit};
use silvan::model::{Division, Metric};
use silvan_io::abridged;

const DAY: i64 = 86_400;
/// From here on, float32 cannot hold every whole number, so its shortest spelling may differ from the value by 1 or more.
const LEAST_COARSE_FLOAT32: f64 = (1 << 24) as f64;

/// A threshold as its column would spell it: a date, or the fewest digits that tell it from its neighbours.
///
/// ```
/// use silvan::data::Unit;
///
/// assert_eq!(silvan_report::spell_threshold(0.3815f32.into(), Unit::Number), "0.3815");
/// assert_eq!(silvan_report::spell_threshold(0.7f32.next_up().into(), Unit::Number), "0.7");
/// assert_eq!(silvan_report::spell_threshold(1700000128.0, Unit::Number), "1700000128");
/// assert_eq!(silvan_report::spell_threshold(86400.0, Unit::Time), "1970-01-02 00:00:00");
/// ```
pub fn spell_threshold(threshold: f64, unit: Unit) -> String {
    let time = (unit == Unit::Time).then(|| Timestamp::from_microsecond((threshold * 1e6).floor() as i64).ok());
    if let Some(time) = time.flatten() {
        return time.strftime("%F %T%.f").to_string();
    }
    let is_float32 = f64::from(threshold as f32) == threshold && threshold.abs() < LEAST_COARSE_FLOAT32;
    if !is_float32 {
        return shortest(threshold);
    }
    // A decimal midpoint is rounded up to float32, so it may be the float32 below that spells it.
    let [own, lower] = [threshold as f32, (threshold as f32).next_down()].map(|float| format!("{float:e}"));
    shortest(reread(if lower.len() + 1 < own.len() { &lower } else { &own }))
}

/// A cell as a reader would say it, or `None` if it is missing. `kind` is the feature's, since a bare matrix has no units.
pub(crate) fn readable_cell(column: &Column, row: usize, kind: &Kind) -> Option<String> {
    match column {
        Column::Categorical { codes, levels } => levels.get(codes[row] as usize).map(|level| name(level)),
        Column::Numeric { values, unit } => {
            let value = values.iter().nth(row).filter(|value| !value.is_nan())?;
            Some(if let Kind::Numeric(unit) = kind { readable(value, *unit) } else { unit.spell(value) })
        }
    }
}

/// A value as a reader would say it: `yes`, `2024-03-01`, `08:30`, `2 h 5 min` or a number of about four digits.
pub(crate) fn readable(value: f64, unit: Unit) -> String {
    match unit {
        Unit::Boolean if value == 0.0 => "no".into(),
        Unit::Boolean if value == 1.0 => "yes".into(),
        Unit::Time => {
            let Ok(time) = Timestamp::from_second(value.floor() as i64) else { return rounded(value, 4) };
            // A time of day is one on the first day of 1970.
            let format = match (time.as_second().div_euclid(DAY), time.as_second().rem_euclid(DAY)) {
                (0, seconds) if seconds % 60 == 0 => "%H:%M",
                (0, _) => "%T",
                (_, 0) => "%F",
                _ => "%F %H:%M",
            };
            time.strftime(format).to_string()
        }
        Unit::Duration => duration(value),
        _ => rounded(value, 4),
    }
}

/// A length of time in its largest unit and the next.
fn duration(seconds: f64) -> String {
    let units = [(DAY as f64, "d"), (3600.0, "h"), (60.0, "min"), (1.0, "s")];
    let Some(&[(large, large_name), (small, small_name)]) = units.windows(2).find(|pair| seconds.abs() >= pair[0].0)
    else {
        return format!("{} s", rounded(seconds, 4));
    };
    let steps = (seconds.abs() / small).round();
    let whole = shortest((steps * small / large).floor().copysign(seconds));
    match steps % (large / small) {
        0.0 => format!("{whole} {large_name}"),
        rest => format!("{whole} {large_name} {rest} {small_name}"),
    }
}

/// A number to so many significant digits, or to whole units if those are finer and still exact.
pub(crate) fn rounded(value: f64, digits: usize) -> String {
    let has_more_digits = (10f64.powi(digits as i32)..1e15).contains(&value.abs());
    shortest(if has_more_digits { value.round() } else { reread(&format!("{value:.*e}", digits - 1)) })
}

fn reread(numeral: &str) -> f64 {
    numeral.parse().unwrap_or(f64::NAN)
}

fn shortest(value: f64) -> String {
    // Adding zero turns -0 into 0.
    match value.abs() {
        0.0 | 1e-5..1e16 => (value + 0.0).to_string(),
        _ => format!("{value:e}"),
    }
}

/// A share in whole percent, of which 0 and 100 are never the result of rounding.
pub(crate) fn percent(share: f64) -> String {
    match share {
        ..0.005 => "<1%".into(),
        0.995..0.999_999_999_999 => ">99%".into(),
        _ => format!("{:.0}%", share * 100.0),
    }
}

/// Like [`percent`], but none at all is `0%`.
pub(crate) fn exact_percent(share: f64) -> String {
    if share == 0.0 { "0%".into() } else { percent(share) }
}

/// As in "a, b and c".
pub(crate) fn in_prose(items: &[String], conjunction: &str) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} {conjunction} {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// A column, level or label, with nothing that a terminal would obey or that XML forbids.
pub(crate) fn name(text: &str) -> String {
    abridged(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}

/// The first few items, and a count of the rest.
pub(crate) fn list(items: impl ExactSizeIterator<Item = String>, most: usize) -> String {
    let rest = items.len().checked_sub(most).filter(|&rest| rest > 0).map(|rest| format!("and {rest} more"));
    items.take(most).chain(rest).collect::<Vec<_>>().join(", ")
}

/// A count and its noun, such as "1 row" or "32,561 rows".
pub fn counted(count: usize, noun: &str) -> String {
    let (stem, ending) = match noun.strip_suffix('y') {
        _ if count == 1 => (noun, ""),
        Some(stem) if !stem.ends_with(['a', 'e', 'o', 'u']) => (stem, "ies"),
        _ if noun.ends_with('s') => (noun, "es"),
        _ => (noun, "s"),
    };
    format!("{} {stem}{ending}", HumanCount(count as u64))
}

/// How many rows were learnt from and held out, and which.
pub fn describe_division(division: Division) -> String {
    let which = match (division.is_by_group, division.is_by_time) {
        (false, false) => "",
        (false, true) => " (the latest)",
        (true, false) => " (whole groups)",
        (true, true) => " (the groups that begin last)",
    };
    let [train, test] = [division.train_rows, division.test_rows].map(|rows| counted(rows, "row"));
    format!("{train} to learn from, {test} held out{which}")
}

/// Whether a metric may be tiny or huge, so that it needs [`measure`] and not a fixed number of decimals.
pub fn is_of_any_size(metric: Metric) -> bool {
    metric.has_unit() || matches!(metric, Metric::PoissonDeviance | Metric::GammaDeviance)
}

/// A measure in the target's own unit, to four or more significant digits.
pub fn measure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        size @ 1e-4..1e12 => format!("{value:.*}", (3.0 - size.log10().floor()).max(0.0) as usize),
        _ => format!("{value:.3e}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn times_of_day_and_durations_are_readable() {
        assert_eq!([30_600.0, 30_605.0].map(|time| readable(time, Unit::Time)), ["08:30", "08:30:05"]);
        let durations = [0.25, 90.0, -7500.0, 7199.0, 90_000.0].map(|seconds| readable(seconds, Unit::Duration));
        assert_eq!(durations, ["0.25 s", "1 min 30 s", "-2 h 5 min", "2 h", "1 d 1 h"]);
    }
}
