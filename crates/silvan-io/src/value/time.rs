//! Dates and times of day. The cell is cut into its parts here, and jiff knows the calendar.

use jiff::civil::{Date, date};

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

/// A cell that is a date, a time of day, or both, under at least one order of day and month.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Moment {
    date: Option<Written>,
    /// Seconds from the date's midnight in UTC.
    clock: f64,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Written {
    Certain(Date),
    /// Three numbers, of which the first is no year of four digits.
    Numbers {
        parts: [i16; 3],
        short_year: bool,
    },
}

impl Moment {
    /// Reads a date in numbers or with an English month, and a time with an optional offset from UTC.
    ///
    /// ```
    /// use silvan_io::{DateOrder, value::Moment};
    ///
    /// let noon = Moment::parse("2 Jan 1970, 12:00 PM").unwrap();
    /// assert_eq!(noon.seconds(DateOrder::DayFirst), Some(36.0 * 3600.0));
    /// ```
    pub fn parse(cell: &str) -> Option<Self> {
        if cell.len() > LONGEST_MOMENT {
            return None;
        }
        let moment = match cell.split_once(':') {
            None => Self { date: Some(written_date(cell)?), clock: 0.0 },
            Some((before, _)) => {
                let day = before.trim_end_matches(|c: char| c.is_ascii_digit());
                let date = match day.strip_suffix([' ', 'T']) {
                    Some(day) => Some(written_date(day.trim_end_matches([' ', ',']))?),
                    None if day.is_empty() => None,
                    None => return None,
                };
                Self { date, clock: clock(&cell[day.len()..], date.is_some())? }
            }
        };
        let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst];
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
        };
        Some(day.duration_since(date(1970, 1, 1)).as_secs() as f64 + self.clock)
    }

    /// Whether this is three short numbers, so that the year could be first or last.
    pub(crate) fn has_short_year(&self) -> bool {
        matches!(self.date, Some(Written::Numbers { short_year: true, .. }))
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

fn written_date(text: &str) -> Option<Written> {
    let text = text.strip_suffix('日').unwrap_or(text);
    let after_weekday = text.split_once([' ', ',']).filter(|(word, _)| abbreviated(word, &WEEKDAYS).is_some());
    let text = after_weekday.map_or(text, |(_, rest)| rest.trim_start());
    let mut parts = text.split(['-', '/', '.', ' ', ',', '年', '月']).filter(|part| !part.is_empty());
    let first = parts.next()?;
    let second = parts.next()?;
    let third = parts.next();
    if parts.next().is_some() || !text.starts_with(first) {
        return None;
    }
    let certain = |year: &str, month, day| {
        matches!(year.len(), 2 | 4).then_some(())?;
        calendar_date(number(year)?, year.len() == 2, month, day).map(Written::Certain)
    };
    let separator = text[first.len()..].chars().next()?;
    match (abbreviated(first, &MONTHS), abbreviated(second, &MONTHS), third) {
        (Some(month), None, Some(year)) => certain(year, month, ordinal(second)?),
        (Some(month), None, None) if second.len() == 4 => certain(second, month, 1),
        (None, Some(month), Some(day)) if first.len() == 4 => certain(first, month, number(day)?),
        (None, Some(month), Some(year)) => certain(year, month, ordinal(first)?),
        (None, None, None) if first.len() == 4 && (separator == '年' || separator == '-' && second.len() == 2) => {
            certain(first, number(second)?, 1)
        }
        (None, None, Some(third)) if separator != ' ' && separator != ',' && second.len() <= 2 => {
            // Only padded numbers tell the date 01.02.10 from the version 1.2.10.
            let short_year = third.len() == 2 && (separator == '/' || first.len() + second.len() == 4);
            let is_even = separator == '年' || text.matches(separator).count() == 2;
            match first.len() {
                4 if is_even && third.len() <= 2 => certain(first, number(second)?, number(third)?),
                1 | 2 if is_even && (short_year || third.len() == 4) => {
                    Some(Written::Numbers { parts: [number(first)?, number(second)?, number(third)?], short_year })
                }
                _ => None,
            }
        }
        _ => None,
    }
}

/// The number, from 1, of the name that a word is or stands for.
fn abbreviated(word: &str, names: &[&str]) -> Option<i16> {
    let starts = |name: &&str| name.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word));
    (word.len() >= 3).then(|| names.iter().position(starts)).flatten().map(|index| index as i16 + 1)
}

fn ordinal(day: &str) -> Option<i16> {
    number(["st", "nd", "rd", "th"].iter().find_map(|ending| day.strip_suffix(ending)).unwrap_or(day))
}

fn number(digits: &str) -> Option<i16> {
    (digits.len() <= 4 && digits.bytes().all(|byte| byte.is_ascii_digit())).then(|| digits.parse().ok()).flatten()
}

/// Seconds since midnight in UTC. Without a date the hours may pass 24, as those of a duration do.
fn clock(text: &str, has_date: bool) -> Option<f64> {
    let (digits, suffix) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let (whole, fraction) = digits.split_once(['.', ',']).unwrap_or((digits, ""));
    let mut parts = whole.split(':');
    let hours = number(parts.next()?)?;
    let minutes = sixtieths(parts.next()?)?;
    let seconds = parts.next();
    if parts.next().is_some() || seconds.is_none() && !fraction.is_empty() {
        return None;
    }
    let suffix = suffix.trim_start();
    let (hours, zone) = match suffix.get(..2).map(str::to_ascii_lowercase).as_deref() {
        Some(half @ ("am" | "pm")) if hours <= 12 => (hours % 12 + if half == "pm" { 12 } else { 0 }, &suffix[2..]),
        _ if has_date && hours > 24 => return None,
        _ => (hours, suffix),
    };
    let whole =
        i32::from(hours) * 3600 + minutes * 60 + seconds.map_or(Some(0), sixtieths)? - offset(zone.trim_start())?;
    let fraction = if fraction.is_empty() { 0.0 } else { format!("0.{fraction}").parse().ok()? };
    Some(f64::from(whole) + fraction)
}

fn sixtieths(digits: &str) -> Option<i32> {
    number(digits).filter(|&value| digits.len() == 2 && value < 60).map(i32::from)
}

/// The seconds by which a zone such as `Z`, `+02` or `UTC-05:30` is ahead of UTC.
fn offset(zone: &str) -> Option<i32> {
    let zone = ["UTC", "GMT", "Z"].iter().find_map(|name| zone.strip_prefix(name)).unwrap_or(zone);
    let (sign, digits) = match zone.split_at_checked(1) {
        Some(("+", digits)) => (1, digits),
        Some(("-", digits)) => (-1, digits),
        _ => return zone.is_empty().then_some(0),
    };
    let (hours, minutes) = digits.split_at_checked(2)?;
    let minutes = if minutes.is_empty() { 0 } else { sixtieths(minutes.strip_prefix(':').unwrap_or(minutes))? };
    // No zone lies further from UTC, and "09:00-17:00" is a range.
    sixtieths(hours).filter(|&hours| hours <= 14).map(|hours| sign * (hours * 3600 + minutes * 60))
}
