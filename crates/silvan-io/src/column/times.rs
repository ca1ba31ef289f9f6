//! Reads a column's cells as dates and times, all in one order and with one meaning of `12:30`.

use std::collections::HashSet;

use silvan::data::{Clock, Unit};

use super::parsed::{Cells, Parsed};
use crate::error::Problem;
use crate::options::DateOrder::{self, DayFirst, MonthFirst, NoYear, YearFirst};
use crate::quote::quoted;
use crate::value::{ClockFace, DateForm, Moment};

/// Beside the names of months, more distinct numbers than this, all below 32, are days and not years.
const MOST_YEARS_LIKE_DAYS: usize = 20;
/// A year comes first only if more than one date in so many allows nothing else. Fewer could be slips, such as `31/02/19`.
const DATES_PER_SLIP: usize = 10;

/// The cells that spell dates or times, each with its code.
type Moments = [(usize, Moment)];

impl Cells<'_> {
    pub fn times(&self) -> Parsed {
        let is_text = |code: &usize| !matches!(self.spellings.cell(*code).unit, Some(Unit::Number | Unit::Time));
        let parse = |code| Some((code, Moment::parse(self.spellings.get(code))?));
        let moments: Vec<_> = self.present().filter(is_text).filter_map(parse).collect();
        let mut parsed = self.unparsed(Unit::Time);
        let clock = self.settle_clock(&moments, &mut parsed);
        let (order, fallback) = self.settle_order(&moments, &mut parsed);
        let mut contrary = None;
        for &(code, moment) in &moments {
            let moment = moment.on(clock);
            let otherwise =
                || fallback.and_then(|order| moment.seconds(order)).inspect(|_| _ = contrary.get_or_insert(code));
            parsed.values[code] = moment.seconds(order).or_else(otherwise).unwrap_or(f64::NAN);
        }
        parsed.doubt = self.mixed(contrary, "order of day and month").or(parsed.doubt);
        self.add_stored(&mut parsed, |unit| unit == Unit::Time);
        parsed
    }

    /// The order in the column's dates, and another under which a cell would be at odds with the rest, and no stray.
    ///
    /// It is the user's, or else the one that makes the most cells dates. Among equals it is that of training.
    fn settle_order(&self, moments: &Moments, parsed: &mut Parsed) -> (DateOrder, Option<DateOrder>) {
        let first_of = |test: fn(DateForm) -> bool| moments.iter().find(|(_, moment)| test(moment.date_form()));
        let in_numbers = first_of(|form| matches!(form, DateForm::Numbers { .. }));
        let short = first_of(|form| form == DateForm::Numbers { has_short_year: true });
        let partial = first_of(|form| matches!(form, DateForm::MonthAnd { .. }));
        let (open, mut orders) = match (in_numbers, partial) {
            (Some(open), _) if short.is_some() => (open.0, vec![DayFirst, MonthFirst, YearFirst]),
            (Some(open), _) => (open.0, vec![DayFirst, MonthFirst]),
            (None, Some(open)) if first_of(|form| form == DateForm::Certain).is_some() => (open.0, vec![YearFirst]),
            (None, Some(open)) if are_like_days(moments) => (open.0, vec![NoYear, YearFirst]),
            (None, Some(open)) => (open.0, vec![YearFirst, NoYear]),
            (None, None) => {
                parsed.notation.dates = self.conventions.dates;
                return (YearFirst, None);
            }
        };
        if let Some(given) = self.conventions.dates.filter(|given| orders.contains(given)) {
            parsed.notation.dates = Some(given);
            return (given, None);
        }
        let failures = |order| moments.iter().filter(|(_, moment)| moment.seconds(order).is_none()).count();
        let slips = |order| if order == YearFirst && in_numbers.is_some() { moments.len() / DATES_PER_SLIP } else { 0 };
        let is_remembered = |order| Some(order) == self.remembered.dates;
        let cost = |order| failures(order) + if is_remembered(order) { 0 } else { slips(order) };
        orders.sort_by_cached_key(|&order| (cost(order), !is_remembered(order)));
        let order = orders[0];
        let rival = orders[1..].iter().copied().find(|&other| other != YearFirst || in_numbers.is_none());
        parsed.notation.dates = Some(order);
        if is_remembered(order) {
            return (order, rival);
        }

        let is_tied = rival.is_some_and(|rival| failures(rival) == failures(order));
        let remark = |code, text: &str| self.about(code, |cell| format!("{} is read {text}", quoted(&cell)));
        if is_tied && in_numbers.is_some() {
            let differs = |(_, moment): &&(usize, Moment)| moment.seconds(DayFirst) != moment.seconds(MonthFirst);
            parsed.doubt = moments.iter().find(differs).map(|&(code, _)| self.about(code, Problem::AmbiguousDate));
            parsed.notation.dates = None;
        }
        parsed.remarks.extend(match (order, short) {
            _ if self.remembered.dates.is_some() => {
                let proof = moments
                    .iter()
                    .find(|(_, moment)| self.remembered.dates.and_then(|order| moment.seconds(order)).is_none());
                Some(remark(
                    proof.map_or(open, |proof| proof.0),
                    &format!("{}, unlike the dates of training", described(order)),
                ))
            }
            (YearFirst, Some(short)) => Some(remark(short.0, "with the year first; --dates overrides")),
            (_, Some(short)) => Some(remark(short.0, "with the year last; --dates ymd reads it first")),
            (YearFirst, None) if is_tied => Some(remark(open, "as a month and a year; --dates no-year reads a day")),
            (NoYear, None) if is_tied => {
                Some(remark(open, "as a day of the year 2000; --dates ymd reads a month and a year"))
            }
            (NoYear, None) => Some(remark(open, "as a day of the year 2000, since it names no year")),
            _ => None,
        });
        (order, rival)
    }

    /// Times of two parts are hours and minutes, unless the column shows that they are the short ones among durations.
    fn settle_clock(&self, moments: &Moments, parsed: &mut Parsed) -> Clock {
        let faces = || moments.iter().map(|(_, moment)| moment.clock_face());
        let short =
            || faces().filter_map(|face| if let ClockFace::TwoParts(first) = face { Some(first) } else { None });
        let long =
            || faces().filter_map(|face| if let ClockFace::ThreeParts(hours) = face { Some(hours) } else { None });
        let open = moments.iter().find(|(_, moment)| matches!(moment.clock_face(), ClockFace::TwoParts(_)));
        parsed.notation.clock = match (self.remembered.clock, open) {
            _ if self.is_for_format_1() => None,
            _ if faces().any(|face| face == ClockFace::Minutes) => Some(Clock::Minutes),
            (None, Some(&(code, _))) if long().next().is_some() => {
                let pass_an_hour = short().all(|first| first < 60) && long().all(|hours| hours > 0);
                let are_minutes = pass_an_hour && (short().any(|first| first > 24) || long().all(|hours| hours < 6));
                let (clock, parts) = if are_minutes {
                    (Clock::Minutes, "minutes and seconds")
                } else {
                    (Clock::Hours, "hours and minutes")
                };
                let remark = |cell: String| {
                    format!("{} is read as {parts}, although other times in the column have three parts", quoted(&cell))
                };
                parsed.remarks.push(self.about(code, remark));
                Some(clock)
            }
            (None, Some(_)) => Some(Clock::Hours),
            (remembered, _) => remembered,
        };
        parsed.notation.clock.unwrap_or(Clock::Hours)
    }
}

/// Whether cells such as `Jan-19` are more likely to hold days than years.
fn are_like_days(moments: &Moments) -> bool {
    let mut numbers = HashSet::new();
    moments.iter().any(|(_, moment)| match moment.date_form() {
        DateForm::MonthAnd { number, is_like_day } => {
            is_like_day || numbers.insert(number) && numbers.len() > MOST_YEARS_LIKE_DAYS
        }
        _ => false,
    })
}

fn described(order: DateOrder) -> &'static str {
    match order {
        DayFirst => "with the day first",
        MonthFirst => "with the month first",
        YearFirst => "with the year before any day",
        NoYear => "as a day without a year",
    }
}
