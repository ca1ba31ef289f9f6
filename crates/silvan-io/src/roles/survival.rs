//! Makes a survival target from a column of times and one of events.

use silvan::data::{EventLabel, Unit};
use silvan::{Column, Model, Target};

use crate::column::{AtRow, Reading};
use crate::error::Problem;
use crate::options::Mark;
use crate::value::{Numeral, unit_key};

/// How the times of a table are read for a survival model.
pub(super) fn reading_of_times<'m>(model: &'m Model, label: &EventLabel) -> Reading<'m> {
    let notation = model.schema().notations().target(0);
    if label.is_duration { Reading::Remembered(Unit::Duration, notation) } else { Reading::Elapsed(Some(notation)) }
}

/// Neither column has missing values.
pub(super) fn build(times: &Column, events: &Column, label: EventLabel) -> Result<Target<'static>, AtRow<Problem>> {
    let (Column::Numeric { values: times, unit }, Column::Numeric { values: events, .. }) = (times, events) else {
        unreachable!("times are read as numbers, and events are decoded into them")
    };
    let is_duration = *unit == Unit::Duration;
    let times: Vec<f64> = times.iter().collect();
    if let Some(row) = times.iter().position(|time| !(0.0..f64::INFINITY).contains(time)) {
        return Err(AtRow { row: Some(row), what: Problem::BadSurvivalTime(unit.spell(times[row])) });
    }
    let events: Vec<bool> = events.iter().map(|flag| flag == 1.0).collect();
    let target = Target::survival(&times, &events).map_err(|error| AtRow { row: None, what: error.into() })?;
    Ok(target.with_event_label(EventLabel { is_duration, ..label }))
}

/// A time to ask a survival model about, written as its training times were: a duration such as `30 days` or
/// `12:00:00`, or else a number, with the unit of training or without one. A negative time gives `None` too.
pub fn survival_time(model: &Model, text: &str) -> Option<f64> {
    let time = if model.survival()?.event_label().is_duration {
        Unit::Duration.parse(text)?
    } else {
        let trained = model.schema().notations().target(0).unit.as_deref().unwrap_or_default();
        let numeral = Numeral::parse(text.trim())?;
        let is_in_unit =
            numeral.is_bare() || !numeral.has_multiplier() && unit_key(numeral.unit()) == unit_key(trained);
        numeral.value(Mark::Point).filter(|_| is_in_unit)?
    };
    (0.0..f64::INFINITY).contains(&time).then_some(time)
}
