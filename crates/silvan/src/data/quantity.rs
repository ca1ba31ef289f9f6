//! The value that a text spells, where a program wrote it: a number, a boolean, an ISO date, a time or a duration.
//!
//! Spellings that depend on a locale, such as `1.234,5` or `01/02/2024`, need their whole column, and are `silvan-io`'s.

use jiff::Timestamp;
use jiff::civil::DateTime;
use jiff::tz::Offset;

use super::Unit;

const SECOND: i128 = 1_000_000_000;
const DAY: i128 = 86_400 * SECOND;
/// From here on, a float64 no longer tells all whole numbers apart.
const LEAST_LONG: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

/// A value as a numeric column would hold it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Quantity {
    pub number: f64,
    pub unit: Unit,
    /// A long whole number, before it was rounded to `number`.
    pub exact: Option<i128>,
}

impl Quantity {
    pub fn parse(text: &str) -> Option<Self> {
        let text = text.trim();
        let of = |unit, number| Self { number, unit, exact: None };
        if let Some(number) = text.parse().ok().filter(|number: &f64| number.is_finite()) {
            let mut quantity = of(Unit::Number, number + 0.0);
            if quantity.is_long() && !text.contains(['.', 'e', 'E']) {
                quantity.exact = Some(text.parse().ok()?);
            }
            return Some(quantity);
        }
        let truth = ["false", "true"].iter().position(|word| word.eq_ignore_ascii_case(text));
        truth
            .map(|truth| of(Unit::Boolean, truth as f64))
            .or_else(|| Some(of(Unit::Time, seconds(date(text).or_else(|| clock(text))?))))
            .or_else(|| Some(of(Unit::Duration, seconds(days(text)?))))
    }

    pub fn is_long(&self) -> bool {
        self.number.abs() >= LEAST_LONG
    }
}

impl Unit {
    /// The number that a column of this unit holds for a text as programs write it.
    ///
    /// ```
    /// use silvan::data::Unit;
    ///
    /// assert_eq!(Unit::Time.parse("1970-01-02T01:00:00+01:00"), Some(86_400.0));
    /// assert_eq!(Unit::Duration.parse("1 day, 0:00:30"), Some(86_430.0));
    /// assert_eq!(Unit::Number.parse("1970-01-02"), None);
    /// ```
    pub fn parse(self, text: &str) -> Option<f64> {
        match self {
            Self::Duration => days(text.trim()).or_else(|| clock(text.trim())).map(seconds),
            _ => Quantity::parse(text).filter(|found| self.accepts(found.unit)).map(|found| found.number),
        }
    }

    /// The shortest text that [`Self::parse`] reads as this number. Booleans are `0` and `1`.
    ///
    /// ```
    /// use silvan::data::Unit;
    ///
    /// assert_eq!(Unit::Number.spell(3.0), "3");
    /// assert_eq!(Unit::Time.spell(86_400.0), "1970-01-02");
    /// assert_eq!(Unit::Duration.spell(90.5), "0 days 00:01:30.5");
    /// ```
    pub fn spell(self, number: f64) -> String {
        let plain = (number + 0.0).to_string();
        let spelled = match self {
            Self::Number | Self::Boolean => None,
            Self::Time => nanoseconds(&plain).and_then(spell_time),
            Self::Duration => nanoseconds(&plain).and_then(spell_duration),
        };
        spelled.unwrap_or(plain)
    }

    /// Whether values of the unit `found` can stand in a column of this one.
    pub(super) fn accepts(self, found: Self) -> bool {
        let is_plain = |unit| matches!(unit, Self::Number | Self::Boolean);
        self == found || is_plain(self) && is_plain(found)
    }
}

/// Going through the decimal digits rounds once, where a division would round twice.
fn seconds(nanoseconds: i128) -> f64 {
    format!("{nanoseconds}e-9").parse().unwrap_or(f64::NAN)
}

fn nanoseconds(seconds: &str) -> Option<i128> {
    let (whole, fraction) = seconds.split_once('.').unwrap_or((seconds, ""));
    format!("{whole}{fraction:0<9.9}").parse().ok()
}

fn count(digits: &str) -> Option<i128> {
    digits.bytes().all(|byte| byte.is_ascii_digit()).then(|| digits.parse::<u32>().ok())?.map(i128::from)
}

/// An ISO date with an optional time and offset, or the start of `2024-01`, `2024Q1` or `2024-01-01/2024-01-07`.
fn date(text: &str) -> Option<i128> {
    let (year, rest) = text.split_at_checked(4).filter(|(year, _)| count(year).is_some())?;
    let start = match rest.as_bytes() {
        [b'Q', quarter @ b'1'..=b'4'] => format!("{year}-{:02}-01", 3 * (quarter - b'1') + 1),
        [b'-', _, _] => format!("{text}-01"),
        [b'-', _, _, b'-', _, _, b'/', ..] if text.len() == 21 => text[..10].to_owned(),
        [b'-', ..] => text.to_owned(),
        _ => return None,
    };
    let in_utc = || Offset::UTC.to_timestamp(start.parse::<DateTime>().ok()?).ok();
    start.parse().ok().or_else(in_utc).map(Timestamp::as_nanosecond)
}

/// `9:30`, or `09:30:00.5`. The hours may pass 24.
fn clock(text: &str) -> Option<i128> {
    let (hours, rest) = text.split_once(':')?;
    let (minutes, seconds) = rest.split_once(':').unwrap_or((rest, "00"));
    let sixtieths = |digits: &str| count(digits).filter(|&count| digits.len() == 2 && count < 60);
    sixtieths(seconds.split('.').next()?)?;
    Some((count(hours)? * 60 + sixtieths(minutes)?) * 60 * SECOND + nanoseconds(seconds)?)
}

/// `2 days`, `-1 days +23:00:00` as pandas writes it, or `1 day, 0:30:00` as Python does.
fn days(text: &str) -> Option<i128> {
    let (days, rest) = text.split_once(" day")?;
    let rest = rest.strip_prefix('s').unwrap_or(rest).trim_start_matches([',', ' ', '+']);
    Some(i128::from(days.parse::<i64>().ok()?) * DAY + if rest.is_empty() { 0 } else { clock(rest)? })
}

fn spell_time(nanoseconds: i128) -> Option<String> {
    let moment = Offset::UTC.to_datetime(Timestamp::from_nanosecond(nanoseconds).ok()?);
    match nanoseconds {
        _ if moment.year() < 0 => None,
        _ if nanoseconds % DAY == 0 => Some(moment.date().to_string()),
        1..DAY => Some(moment.time().to_string()),
        _ => Some(format!("{} {}", moment.date(), moment.time())),
    }
}

fn spell_duration(nanoseconds: i128) -> Option<String> {
    let days = i64::try_from(nanoseconds.div_euclid(DAY)).ok()?;
    let time = Offset::UTC.to_datetime(Timestamp::from_nanosecond(nanoseconds.rem_euclid(DAY)).ok()?).time();
    Some(format!("{days} days {}{time}", if days < 0 { "+" } else { "" }))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::mix;

    #[test]
    fn a_spelled_number_is_read_back_exactly() {
        for draw in 0..2000 {
            let ticks = (mix(1, draw) as i64 >> (30 + draw % 30)) as f64;
            let number = ticks / [1.0, 1e3, 1e6, 1e9][draw as usize % 4];
            for unit in [Unit::Number, Unit::Time, Unit::Duration] {
                assert_eq!(unit.parse(&unit.spell(number)), Some(number), "{}", unit.spell(number));
            }
        }
    }

    #[test]
    fn the_spellings_of_programs_are_read() {
        let cases = [
            (Unit::Number, " 007", 7.0),
            (Unit::Number, "1e3", 1000.0),
            (Unit::Boolean, "TRUE", 1.0),
            (Unit::Time, "1970-01-02 00:00:00.000000", 86_400.0),
            (Unit::Time, "1970-01-02 09:00:00+09:00", 86_400.0),
            (Unit::Time, "1970-01-02T00:00:00Z", 86_400.0),
            (Unit::Time, "1970-02", 31.0 * 86_400.0),
            (Unit::Time, "1970Q2", 90.0 * 86_400.0),
            (Unit::Time, "1970-01-05/1970-01-11", 4.0 * 86_400.0),
            (Unit::Time, "9:30", 34_200.0),
            (Unit::Duration, "-1 days +23:59:59.5", -0.5),
            (Unit::Duration, "2 days", 172_800.0),
            (Unit::Duration, "25:00:00", 90_000.0),
        ];
        for (unit, text, number) in cases {
            assert_eq!(unit.parse(text), Some(number), "{text}");
        }
    }

    #[test]
    fn other_text_has_no_value() {
        let texts =
            ["", "nan", "inf", "yes", "2020-13", "2020-21", "1234-567", "1:2", "1:00:60", "3 daydreams", "202é-01"];
        for text in texts {
            assert!(Quantity::parse(text).is_none(), "{text}");
        }
    }
}
