//! What a verb took to be the target, so that a wrong guess shows.

use silvan::Output;
use silvan_io::{quoted, quoted_list};

/// The target's name and its task, on one line.
pub fn as_text(output: &Output) -> String {
    match &output.classes {
        Some(classes) => format!("target: {}, classified into {}", quoted(&output.name), quoted_list(classes.labels())),
        None => format!("target: {}, a number to regress", quoted(&output.name)),
    }
}

/// The name of the target's main score: in text, and as a JSON key.
pub fn score_names(output: &Output) -> (&'static str, &'static str) {
    if output.classes.is_some() { ("accuracy", "accuracy") } else { ("R²", "r2") }
}
