//! The *parts* of a date that come round again: its time of day, its weekday and its day of the year, all in UTC.
//!
//! A part is no feature of its own. A split on a date may compare one of its parts in place of its seconds.

use jiff::civil::date;
use jiff::{SignedDuration, civil::Time};

use super::{Kind, Schema, Strided, Table, Unit};
use crate::limits::MAX_FEATURES_WITH_PARTS;
use crate::settings::named;

const DAY: f64 = 86_400.0;
/// The days in 400 years, and in four years of which one is a leap year.
const GREGORIAN_CYCLE: f64 = 146_097.0;
const LEAP_CYCLE: f64 = 1461.0;
const DAYS_FROM_MARCH_0000_TO_1970: f64 = 719_468.0;
/// Dates that lie further apart than this, some thirty million years, are not dates of any calendar.
const LONGEST_SPAN: f64 = 1e15;

/// What a tree can see of a date besides its seconds. Each is a whole number.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum DatePart {
    /// The seconds since midnight.
    TimeOfDay,
    /// From 0 for Monday to 6 for Sunday.
    Weekday,
    /// From 0 for 1 January to 365 for 31 December. Every year counts a 29 February, so that a day keeps its number.
    DayOfYear,
}

named!(DatePart { TimeOfDay => "time-of-day", Weekday => "weekday", DayOfYear => "day-of-year", });

/// One step from seconds to a [`DatePart`], in float64. An export that repeats the steps gets the same number.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Arithmetic {
    /// `x + n`
    Add(f64),
    /// `x · n`
    Multiply(f64),
    /// `floor(x / n)`
    Quotient(f64),
    /// `x − floor(x / n) · n`
    Remainder(f64),
}

impl DatePart {
    pub(crate) const ALL: [Self; 3] = [Self::TimeOfDay, Self::Weekday, Self::DayOfYear];

    /// How it follows from the seconds since 1970.
    pub fn steps(self) -> &'static [Arithmetic] {
        use Arithmetic::*;
        match self {
            Self::TimeOfDay => &[Quotient(1.0), Remainder(DAY)],
            // 1970 began on a Thursday.
            Self::Weekday => &[Quotient(DAY), Add(3.0), Remainder(7.0)],
            // Years that begin in March end with their leap day. Counted in quarters of a day, centuries are then all
            // of one length, and so are the years in each.
            Self::DayOfYear => &[
                Quotient(DAY),
                Multiply(4.0),
                Add(4.0 * DAYS_FROM_MARCH_0000_TO_1970 + 3.0),
                Remainder(GREGORIAN_CYCLE),
                Quotient(4.0),
                Multiply(4.0),
                Add(3.0),
                Remainder(LEAP_CYCLE),
                Quotient(4.0),
                Add(31.0 + 29.0),
                Remainder(366.0),
            ],
        }
    }

    /// This part of a date in seconds since 1970, or NaN for a missing one.
    ///
    /// ```
    /// use silvan::data::{DatePart, Unit};
    ///
    /// let seconds = Unit::Time.parse("2025-03-14 08:30:00").unwrap();
    /// let parts = [DatePart::TimeOfDay, DatePart::Weekday, DatePart::DayOfYear];
    /// assert_eq!(parts.map(|part| part.spell(part.of(seconds))), ["08:30", "Friday", "14 March"]);
    /// ```
    #[inline(never)]
    pub fn of(self, seconds: f64) -> f64 {
        self.steps().iter().fold(seconds, |value, step| match *step {
            Arithmetic::Add(term) => value + term,
            Arithmetic::Multiply(factor) => value * factor,
            Arithmetic::Quotient(divisor) => (value / divisor).floor(),
            Arithmetic::Remainder(divisor) => value - (value / divisor).floor() * divisor,
        })
    }

    /// The last time or day that is not above a value of this part.
    pub fn spell(self, value: f64) -> String {
        // 2024 is a leap year that begins on a Monday.
        let day = |last: f64| date(2024, 1, 1) + SignedDuration::from_hours(24 * value.clamp(0.0, last) as i64);
        match self {
            Self::TimeOfDay => {
                let time = Time::midnight() + SignedDuration::from_secs(value.clamp(0.0, DAY - 1.0) as i64);
                time.strftime(if time.second() == 0 { "%H:%M" } else { "%T" }).to_string()
            }
            Self::Weekday => day(6.0).strftime("%A").to_string(),
            Self::DayOfYear => day(365.0).strftime("%-d %B").to_string(),
        }
    }

    /// Whether these rows' dates span two cycles of the part. In a shorter span it could stand in for a trend, and
    /// would then send later dates back to the start of the cycle.
    #[inline(never)]
    pub(crate) fn recurs_in(self, dates: Strided, rows: impl IntoIterator<Item = usize>) -> bool {
        let cycle = match self {
            Self::TimeOfDay => DAY,
            Self::Weekday => 7.0 * DAY,
            Self::DayOfYear => 365.0 * DAY,
        };
        let mut first = f64::INFINITY;
        let mut last = f64::NEG_INFINITY;
        rows.into_iter().any(|row| {
            first = first.min(dates.at(row));
            last = last.max(dates.at(row));
            last - first >= 2.0 * cycle
        })
    }
}

impl Schema {
    /// Whether a split may read parts of this feature.
    pub(crate) fn has_parts(&self, feature: usize) -> bool {
        self.has_times()
            && self.width() <= MAX_FEATURES_WITH_PARTS
            && self.features()[feature].kind == Kind::Numeric(Unit::Time)
    }

    /// The dates of an aligned table, each with every part that varies and recurs in it. They are sorted.
    pub(crate) fn recurring_parts(&self, table: &Table) -> Vec<(usize, DatePart)> {
        let rows = 0..table.rows();
        let mut parts = Vec::new();
        for feature in (0..self.width()).filter(|&feature| self.has_parts(feature)) {
            let Some(dates) = table.numbers(feature) else { continue };
            let present = rows.clone().map(|row| dates.at(row)).filter(|seconds| !seconds.is_nan());
            let Some(first) = present.clone().next() else { continue };
            if present.clone().all(|seconds| (seconds - first).abs() < LONGEST_SPAN) {
                let varies = |part: DatePart| {
                    let of_first = part.of(first);
                    present.clone().any(|seconds| part.of(seconds) != of_first)
                };
                let recurring = DatePart::ALL.into_iter().filter(|&part| part.recurs_in(dates, rows.clone()));
                parts.extend(recurring.filter(|&part| varies(part)).map(|part| (feature, part)));
            }
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use jiff::Timestamp;
    use jiff::tz::Offset;

    use super::*;
    use crate::data::Column;

    #[test]
    fn parts_are_those_of_the_calendar() {
        // Steps of just under a day meet every day from 1580 to 2410.
        for seconds in (-12_300_000_000..13_900_000_000).step_by(86_003) {
            let moment = Offset::UTC.to_datetime(Timestamp::from_second(seconds).unwrap());
            let expected = [
                moment.time().duration_since(Time::midnight()).as_secs() as f64,
                moment.weekday().to_monday_zero_offset().into(),
                (date(2024, moment.month(), moment.day()).day_of_year() - 1).into(),
            ];
            assert_eq!(DatePart::ALL.map(|part| part.of(seconds as f64 + 0.75)), expected, "{moment}");
        }
        assert!(DatePart::ALL.iter().all(|part| part.of(f64::NAN).is_nan()));
    }

    #[test]
    fn a_part_must_vary_and_span_two_cycles() {
        use DatePart::*;
        let parts = |step: f64, count: u32, unit| {
            let values = Vec::from_iter([f64::NAN].into_iter().chain((0..count).map(|row| step * f64::from(row))));
            let table = Table::from_columns(vec![Column::Numeric { values: values.into(), unit }]).unwrap();
            Vec::from_iter(Schema::of(&table).recurring_parts(&table).into_iter().map(|(_, part)| part))
        };
        assert_eq!(parts(3600.0, 48, Unit::Time), []);
        assert_eq!(parts(3600.0, 49, Unit::Time), [TimeOfDay]);
        assert_eq!(parts(DAY, 14, Unit::Time), []);
        assert_eq!(parts(DAY, 730, Unit::Time), [Weekday]);
        assert_eq!(parts(DAY, 731, Unit::Time), [Weekday, DayOfYear]);
        assert_eq!(parts(7.0 * DAY, 200, Unit::Time), [DayOfYear]);
        assert_eq!(parts(DAY, 731, Unit::Duration), []);
        assert_eq!(parts(1e306, 100, Unit::Time), []);
    }
}
