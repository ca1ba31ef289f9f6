//! The times and events of a survival model, in words.

use silvan::data::EventLabel;
use silvan::{Evaluation, Model};
use silvan_io::{printable, quoted, quoted_list};

use crate::spelling::{counted, rounded};

/// Each with its length in seconds, the longest first.
const DURATION_UNITS: [(&str, f64); 4] = [("days", 86_400.0), ("hours", 3600.0), ("minutes", 60.0), ("seconds", 1.0)];

/// The unit in which a survival model's times are shown. Durations get the longest that suits their range.
#[derive(Clone, Debug)]
pub struct TimeUnit {
    name: Option<String>,
    length: f64,
}

impl TimeUnit {
    /// The unit of this model's times.
    pub fn of(model: &Model) -> Self {
        let Some(survival) = model.survival().filter(|survival| survival.event_label().is_duration) else {
            return Self { name: model.schema().notations().target(0).unit.as_deref().map(printable), length: 1.0 };
        };
        let last = survival.times().last().copied().unwrap_or_default();
        let [.., shortest] = DURATION_UNITS;
        let (name, length) = DURATION_UNITS.into_iter().find(|&(_, length)| last >= 3.0 * length).unwrap_or(shortest);
        Self { name: Some(name.into()), length }
    }

    /// A time as a number of these units.
    pub fn count(&self, time: f64) -> f64 {
        time / self.length
    }

    /// The time that so many units make.
    pub fn time(&self, count: f64) -> f64 {
        count * self.length
    }

    /// Such as `365`, or `12.5 days`.
    pub fn spell(&self, time: f64) -> String {
        let count = rounded(self.count(time), 4);
        self.name.as_ref().map_or(count.clone(), |name| format!("{count} {name}"))
    }

    /// A column's name, with the unit if that is known.
    pub(crate) fn title(&self, column: &str) -> String {
        self.name.as_ref().map_or(column.into(), |name| format!("{column} ({name})"))
    }
}

/// Which values of which column are the event, and which are censored, worded to follow "until".
pub fn event(label: &EventLabel) -> String {
    let events = if label.events.is_empty() { "true".into() } else { quoted_list(&label.events) };
    let censored = (!label.censored.is_empty()).then(|| format!(" (censored: {})", quoted_list(&label.censored)));
    format!("{} is {events}{}", quoted(&label.name), censored.unwrap_or_default())
}

/// How many events the scores rest on, and which times the Brier score covers. `None` unless they are of survival.
pub fn coverage(model: &Model, evaluation: &Evaluation) -> Option<String> {
    let scores = evaluation.as_survival()?;
    let events = format!("These rows have {}.", counted(scores.events, "event"));
    Some(match &scores.brier {
        Some(brier) => {
            let [from, to] = [brier.from, brier.to].map(|time| TimeUnit::of(model).spell(time));
            format!("{events} The Brier score covers the times from {from} to {to}.")
        }
        None => format!("{events} There is no Brier score, since nearly all rows end at one time."),
    })
}
