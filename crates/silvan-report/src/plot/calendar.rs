//! Ticks for an axis of times.

use jiff::Timestamp;
use jiff::civil::Date;
use jiff::tz::Offset;

use super::axis::{multiples, round_step};

const DAY: f64 = 86_400.0;
const MONTH: f64 = 30.44 * DAY;
/// Dates are long, so few fit.
const MOST_TICKS: f64 = 3.5;
const CLOCK_STEPS: [f64; 11] = [1.0, 5.0, 15.0, 30.0, 60.0, 300.0, 900.0, 1800.0, 3600.0, 10_800.0, 21_600.0];

/// Round times between two, in seconds since 1970, with their labels. There are none beyond the calendar's range.
pub fn ticks(low: f64, high: f64) -> Option<Vec<(f64, String)>> {
    let civil = |seconds: f64| Some(Offset::UTC.to_datetime(Timestamp::from_second(seconds as i64).ok()?));
    let rough = (high - low) / MOST_TICKS;
    if rough < 20.0 * DAY {
        let of_clock = CLOCK_STEPS.into_iter().find(|&step| step >= rough).map(|step| (step, "%T"));
        let (step, format) = of_clock.unwrap_or((round_step((rough / DAY).max(1.0)) * DAY, "%F"));
        return multiples(low, high, step).map(|at| Some((at, civil(at)?.strftime(format).to_string()))).collect();
    }
    let of_months = [1.0, 2.0, 3.0, 6.0].into_iter().find(|&step| step * MONTH >= rough).map(|step| (step, "%Y-%m"));
    let (step, format) = of_months.unwrap_or((12.0 * round_step((rough / MONTH / 18.0).max(1.0)), "%Y"));
    let month_of = |seconds| civil(seconds).map(|time| f64::from(time.year()) * 12.0 + f64::from(time.month() - 1));
    let tick = |months: f64| {
        let date = Date::new(months.div_euclid(12.0) as i16, months.rem_euclid(12.0) as i8 + 1, 1).ok()?;
        Some((Offset::UTC.to_timestamp(date.into()).ok()?.as_second() as f64, date.strftime(format).to_string()))
    };
    multiples(month_of(low)? + 1.0, month_of(high)?, step).map(tick).collect()
}
