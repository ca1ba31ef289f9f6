//! Dates and times of day. The cell is cut into its parts here, and jiff knows the calendar.

use jiff::civil::{Date, ISOWeekDate, Weekday, date};
use silvan::data::Clock;

use super::ascii::{split_around, split_before, whole_number};
use crate::options::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
const LONGEST_MOMENT: usize = 48;
/// Two-digit years below this are in the 2000s, as in POSIX.
const CENTURY_PIVOT: i16 = 69;
/// The year of a date that names none. It has a 29th of February.
const ANY_YEAR: i16 = 2000;
/// Zones by their hours ahead of UTC: those of email headers, and some others that have one meaning.
const ZONES: [(&str, i32); 14] = [
    ("EST", -5),
    ("EDT", -4),
    ("CST", -6),
    ("CDT", -5),
    ("MST", -7),
    ("MDT", -6),
    ("PST", -8),
    ("PDT", -7),
    ("CET", 1),
    ("CEST", 2),
    ("EET", 2),
    ("EEST", 3),
    ("JST", 9),
    ("KST", 9),
];

/// A cell that is a date, a time of day, or both, under at least one order of day and month.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    date: Option<Written>,
    /// Seconds from the date's midnight in UTC.
    clock: f64,
    face: ClockFace,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Written {
    Certain(Date),
    /// Three numbers, of which the first is no year of four digits.
    Numbers {
        parts: [i16; 3],
        short_year: bool,
    },
    /// The name of a month, and a day or a short year.
    MonthAnd {
        month: i16,
        number: i16,
        may_be_year: bool,
        is_like_day: bool,
    },
}

/// What a cell's date leaves open.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum DateForm {
    Absent,
    Certain,
    /// As in `01/02/2024`.
    Numbers {
        has_short_year: bool,
    },
    /// As in `Jan-19`, or `19 Jan`, which is more like a day.
    MonthAnd {
        number: i16,
        is_like_day: bool,
    },
}

/// How a time without a date, a zone or `pm` is written. It may be a duration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum ClockFace {
    Other,
    /// As in `12:30`, with its first number.
    TwoParts(i16),
    /// As in `1:02:30`, with its hours.
    ThreeParts(i16),
    /// As in `12:30.5`, which only minutes and seconds can be.
    Minutes,
}

impl Moment {
    /// Reads a date in numbers or with an English month, and a time with an optional offset from UTC. A month, a
    /// quarter or a week is its first day.
    ///
    /// ```
    /// use silvan_io::{DateOrder, value::Moment};
    ///
    /// let noon = Moment::parse("2 Jan 1970, 12:00 PM").unwrap();
    /// assert_eq!(noon.seconds(DateOrder::DayFirst), Some(36.0 * 3600.0));
    /// ```
    pub fn parse(cell: &str) -> Option<Self> {
        if cell.len() > LONGEST_MOMENT || !cell.bytes().any(|byte| byte.is_ascii_digit()) {
            return None;
        }
        let moment = match split_around(cell, |byte| byte == b':') {
            None => written_date(cell).map(Self::midnight).or_else(|| Self::whole_hour(cell))?,
            // Web servers and SAS put a colon between the date and the time.
            Some((before, after)) => {
                Self::with_time(cell, before).or_else(|| Self::at(written_date(before)?, after))?
            }
        };
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst, DateOrder::NoYear];
        orders.into_iter().any(|order| moment.seconds(order).is_some()).then_some(moment)
    }

    /// Seconds since 1970 began, if the date exists in this order. A time without an offset counts as UTC.
    pub fn seconds(&self, order: DateOrder) -> Option<f64> {
        let day = match self.date {
            None => return Some(self.clock),
            Some(Written::Certain(day)) => day,
            Some(Written::Numbers { parts: [first, second, third], short_year }) => match order {
                DateOrder::DayFirst => calendar_date(third, short_year, second, first)?,
                DateOrder::MonthFirst => calendar_date(third, short_year, first, second)?,
                DateOrder::YearFirst if short_year => calendar_date(first, true, second, third)?,
                DateOrder::YearFirst | DateOrder::NoYear => return None,
            },
            Some(Written::MonthAnd { month, number, may_be_year, .. }) => match order {
                DateOrder::NoYear => calendar_date(ANY_YEAR, false, month, number)?,
                _ => calendar_date(number, true, month, 1).filter(|_| may_be_year)?,
            },
        };
        Some(day.duration_since(date(1970, 1, 1)).as_secs() as f64 + self.clock)
    }

    /// The same moment, where a time of two parts starts with this.
    pub(crate) fn on(self, clock: Clock) -> Self {
        match (self.face, clock) {
            (ClockFace::TwoParts(_), Clock::Minutes) => Self { clock: self.clock / 60.0, ..self },
            _ => self,
        }
    }

    pub(crate) fn date_form(&self) -> DateForm {
        match self.date {
            None => DateForm::Absent,
            Some(Written::Certain(_)) => DateForm::Certain,
            Some(Written::Numbers { short_year, .. }) => DateForm::Numbers { has_short_year: short_year },
            Some(Written::MonthAnd { number, is_like_day, .. }) => DateForm::MonthAnd { number, is_like_day },
        }
    }

    pub(crate) fn clock_face(&self) -> ClockFace {
        self.face
    }

    fn midnight(date: Written) -> Self {
        Self { date: Some(date), clock: 0.0, face: ClockFace::Other }
    }

    fn at(date: Written, time: &str) -> Option<Self> {
        // Where a time follows, `Jan 19` is a day.
        let date = match date {
            Written::MonthAnd { month, number, .. } => {
                Written::MonthAnd { month, number, may_be_year: false, is_like_day: true }
            }
            other => other,
        };
        Some(Self { clock: clock(time, true)?.0, ..Self::midnight(date) })
    }

    /// `before` is the cell up to its first colon.
    fn with_time(cell: &str, before: &str) -> Option<Self> {
        let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
        let time = &cell[day.len()..];
        if day.is_empty() {
            return clock(time, false).map(|(clock, face)| Self { date: None, clock, face });
        }
        let date = written_date(day.strip_suffix([' ', 'T'])?.trim_end_matches(" at").trim_end_matches([' ', ',']))?;
        match (date, time.rsplit_once(' ').filter(|(_, year)| year.len() == 4)) {
            // C and Unix put the year last: `Tue Jan 1 09:30:00 2019`.
            (Written::MonthAnd { month, number: day, .. }, Some((time, year))) if number(year).is_some() => {
                Self::at(certain(year, month, day)?, time)
            }
            _ => Self::at(date, time),
        }
    }

    /// As in `9pm`.
    fn whole_hour(cell: &str) -> Option<Self> {
        let (hours, half) = cell.split_at_checked(cell.len().checked_sub(2)?)?;
        let hours = in_half_day(number(hours.trim_end())?, half)?;
        Some(Self { date: None, clock: f64::from(hours) * 3600.0, face: ClockFace::Other })
    }
}

fn calendar_date(year: i16, is_short: bool, month: i16, day: i16) -> Option<Date> {
    let century = match is_short {
        true if year < CENTURY_PIVOT => 2000,
        true => 1900,
        false => 0,
    };
    Date::new(century + year, month.try_into().ok()?, day.try_into().ok()?).ok()
}

fn certain(year: &str, month: i16, day: i16) -> Option<Written> {
    matches!(year.len(), 2 | 4).then_some(())?;
    calendar_date(number(year)?, year.len() == 2, month, day).map(Written::Certain)
}

/// A run of digits or of letters in a date.
#[derive(Clone, Copy)]
enum Part<'a> {
    Digits(&'a str),
    Month(i16),
    /// The `Q` of a quarter, the `M` of a month or the `W` of a week.
    Letter(u8),
}

/// The parts of a date and their number, unless it has more than three, or anything else but separators.
fn parts_of(text: &str) -> Option<([Part<'_>; 3], usize)> {
    let is_separator = |c| matches!(c, '-' | '/' | '.' | ' ' | ',' | '\'' | '年' | '月' | '日' | '년' | '월' | '일');
    let mut parts = [Part::Month(0); 3];
    let mut count = 0;
    let mut rest = text;
    while let Some(first) = rest.bytes().next() {
        let (run, after) = match first {
            b'0'..=b'9' => split_before(rest, |byte| !byte.is_ascii_digit()),
            _ => split_before(rest, |byte| !byte.is_ascii_alphabetic()),
        };
        rest = after.trim_start_matches(is_separator);
        *parts.get_mut(count)? = match run {
            _ if first.is_ascii_digit() => Part::Digits(run),
            "st" | "nd" | "rd" | "th" if count > 0 => continue,
            "Q" | "q" | "M" | "m" | "W" => Part::Letter(first.to_ascii_uppercase()),
            _ => Part::Month(abbreviated(run, &MONTHS)?),
        };
        count += 1;
    }
    Some((parts, count))
}

fn written_date(text: &str) -> Option<Written> {
    use Part::{Digits, Letter, Month};

    let (word, rest) = split_before(text, |byte| !byte.is_ascii_alphabetic());
    let after_weekday = rest.strip_prefix([' ', ',']).filter(|_| abbreviated(word, &WEEKDAYS).is_some());
    let text = after_weekday.map_or(text, str::trim_start);
    let (parts, count) = parts_of(text)?;
    let separator = text.chars().find(|c| !c.is_ascii_alphanumeric());
    let is_ideographic = matches!(separator, Some('年' | '년'));
    // Beside one number or a letter, four digits are a year only if they are a likely one: `1/1000` is a fraction.
    let is_year = |digits: &str| number(digits).is_some_and(|year| (1800..2200).contains(&year));
    let quarter = |year, digits| certain(year, 3 * number(digits).filter(|quarter| (1..=4).contains(quarter))? - 2, 1);
    match parts[..count] {
        [Month(month), Digits(day), Digits(year)] => certain(year, month, number(day)?),
        [Digits(year), Month(month), Digits(day)] if year.len() == 4 => certain(year, month, number(day)?),
        [Digits(day), Month(month), Digits(year)] => certain(year, month, number(day)?),
        [Month(month), Digits(year)] | [Digits(year), Month(month)] if year.len() == 4 || text.contains('\'') => {
            certain(year, month, 1)
        }
        // `Oct4` and `SEPT2` are genes.
        [Month(month), Digits(digits)] | [Digits(digits), Month(month)]
            if digits.len() == 2 || digits.len() == 1 && separator.is_some() =>
        {
            let is_like_day = separator == Some(' ') || matches!(parts[0], Digits(_));
            Some(Written::MonthAnd { month, number: number(digits)?, may_be_year: digits.len() == 2, is_like_day })
        }
        [Digits(year), Letter(b'Q'), Digits(digit)] | [Letter(b'Q'), Digits(digit), Digits(year)] if is_year(year) => {
            quarter(year, digit)
        }
        [Digits(year), Letter(b'M'), Digits(month)] if is_year(year) => certain(year, number(month)?, 1),
        [Digits(year), Letter(b'W'), Digits(week)] if is_year(year) => {
            let monday = ISOWeekDate::new(number(year)?, number(week)?.try_into().ok()?, Weekday::Monday);
            Some(Written::Certain(monday.ok()?.date()))
        }
        [Digits(year), Digits(month)] if year.len() == 4 => {
            let is_month = month.len() == 2 && (separator == Some('-') || separator == Some('/') && is_year(year));
            certain(year, number(month).filter(|_| is_month || is_ideographic)?, 1)
        }
        [Digits(month), Digits(year)] if is_year(year) && text.len() == month.len() + 5 => {
            let is_month = separator == Some('/') || month.len() == 2 && matches!(separator, Some('-' | '.'));
            certain(year, number(month).filter(|_| is_month)?, 1)
        }
        [Digits(first), Digits(second), Digits(third)] if second.len() <= 2 => {
            let separator = separator.filter(|separator| is_ideographic || matches!(separator, '-' | '/' | '.'))?;
            // Only padded numbers tell the date 01.02.10 from the version 1.2.10.
            let short_year = third.len() == 2 && (separator == '/' || first.len() + second.len() == 4);
            let is_even = is_ideographic || text.bytes().filter(|&byte| char::from(byte) == separator).count() == 2;
            match first.len() {
                4 if is_even && third.len() <= 2 => certain(first, number(second)?, number(third)?),
                2 if is_ideographic => certain(first, number(second)?, number(third)?),
                1 | 2 if is_even && (short_year || third.len() == 4) => {
                    Some(Written::Numbers { parts: [number(first)?, number(second)?, number(third)?], short_year })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

pub(super) fn is_month(word: &str) -> bool {
    abbreviated(word, &MONTHS).is_some()
}

/// The number, from 1, of the name that a word is or stands for.
fn abbreviated(word: &str, names: &[&str]) -> Option<i16> {
    let starts = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| names.iter().position(starts)).flatten().map(|index| index as i16 + 1)
}

fn number(digits: &str) -> Option<i16> {
    whole_number(digits, 4).map(|value| value as i16)
}

/// Seconds since midnight in UTC. Without a date the hours may pass 24, as those of a duration do.
fn clock(text: &str, has_date: bool) -> Option<(f64, ClockFace)> {
    let (digits, suffix) = split_before(text, |byte| !matches!(byte, b'0'..=b'9' | b':' | b'.' | b','));
    let (whole, fraction) = split_around(digits, |byte| matches!(byte, b'.' | b',')).unwrap_or((digits, ""));
    let (first, rest) = split_around(whole, |byte| byte == b':')?;
    let (second, third) = split_before(rest, |byte| byte == b':');
    let first = number(first)?;
    let second = sixtieths(second)?;
    let is_bare = !has_date && suffix.is_empty();
    let (hours, seconds, face) = match third.strip_prefix(':') {
        None if fraction.is_empty() => (first, second * 60, ClockFace::TwoParts(first)),
        None if is_bare => (0, i32::from(first) * 60 + second, ClockFace::Minutes),
        None => return None,
        Some(third) => (first, second * 60 + sixtieths(third)?, ClockFace::ThreeParts(first)),
    };
    let suffix = suffix.trim_start();
    let (hours, zone) = match suffix.get(..2).and_then(|half| in_half_day(hours, half)) {
        Some(hours) => (hours, &suffix[2..]),
        None if has_date && hours > 24 => return None,
        None => (hours, suffix),
    };
    let whole = i32::from(hours) * 3600 + seconds - offset(zone.trim_start())?;
    let fraction = if fraction.is_empty() { 0.0 } else { format!("0.{fraction}").parse().ok()? };
    Some((f64::from(whole) + fraction, if is_bare { face } else { ClockFace::Other }))
}

/// The hour of the day, if `half` is `am` or `pm`.
fn in_half_day(hours: i16, half: &str) -> Option<i16> {
    let half = ["am", "pm"].iter().position(|name| name.eq_ignore_ascii_case(half)).filter(|_| hours <= 12)?;
    Some(hours % 12 + 12 * half as i16)
}

fn sixtieths(digits: &str) -> Option<i32> {
    number(digits).filter(|&value| digits.len() == 2 && value < 60).map(i32::from)
}

/// The seconds by which a zone such as `Z`, `EST`, `+02` or `UTC-05:30` is ahead of UTC.
fn offset(zone: &str) -> Option<i32> {
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let (sign, digits) = match zone.split_at_checked(1) {
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        None if zone.is_empty() => return Some(0),
        _ => return ZONES.iter().find(|(name, _)| *name == zone).map(|(_, hours)| hours * 3600),
    };
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { sixtieths(minutes.strip_prefix(':').unwrap_or(minutes))? };
    // No zone lies further from UTC, and "09:00-17:00" is a range.
    sixtieths(hours).filter(|&hours| hours <= 14).map(|hours| sign * (hours * 3600 + minutes * 60))
}
