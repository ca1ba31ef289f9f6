//! What a verb took to be the target, so that a wrong guess shows.

use std::collections::HashSet;

use silvan::Model;
use silvan::data::Output;
pub use silvan_report::describe::{answer, target as as_text};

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
