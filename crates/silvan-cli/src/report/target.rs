//! What a verb took to be the target, so that a wrong guess shows.

use std::collections::HashSet;

use serde_json::{Value, json};
use silvan::data::Output;
use silvan::model::Survival;
use silvan::{Dataset, Model};
pub use silvan_report::describe::answer;

/// The name and task of a table's target.
pub fn as_text(dataset: &Dataset) -> String {
    let target = &dataset.targets()[0];
    silvan_report::describe::target(target.output(), target.event_label())
}

/// Null, or the column of a survival model's events with its values.
pub fn event_as_json(model: &Model) -> Value {
    let label = model.survival().map(Survival::event_label);
    label.map(|label| json!({ "column": label.name, "values": label.events, "censored": label.censored })).into()
}

/// The names of a model's targets, or their numbers from 1 if names repeat.
pub fn distinct_names(model: &Model) -> Vec<String> {
    let names: Vec<String> = model.outputs().iter().map(|output| output.name.clone()).collect();
    let are_distinct = names.iter().collect::<HashSet<_>>().len() == names.len();
    if are_distinct { names } else { (1..=names.len()).map(|number| number.to_string()).collect() }
}

/// The name of the target's main score: in text, and as a JSON key.
pub fn score_names(output: &Output) -> (&'static str, &'static str) {
    if output.classes.is_some() { ("accuracy", "accuracy") } else { ("R²", "r2") }
}
