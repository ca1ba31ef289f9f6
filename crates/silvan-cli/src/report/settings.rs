//! The settings that a model was fitted with.

use serde_json::{Value as Json, json};
use silvan::Model;
use silvan::settings::Value;
use silvan_io::printable;

const LINE_WIDTH: usize = 100;
/// A list with a number for each feature or class can be far too long for a summary.
const LONGEST_VALUE: usize = 60;

/// `name=value` for each, under the names of the options, in lines of a readable width.
pub fn as_text(model: &Model) -> String {
    let mut lines = vec![String::from("settings:")];
    for (name, value) in model.settings().iter() {
        let mut value = printable(&value.to_string());
        if let Some((end, _)) = value.char_indices().nth(LONGEST_VALUE) {
            value.replace_range(end.., "…");
        }
        let setting = format!(" {}={value}", printable(&name.replace('_', "-")));
        match lines.last_mut().filter(|line| line.len() + setting.len() <= LINE_WIDTH) {
            Some(line) => line.push_str(&setting),
            None => lines.push(format!(" {setting}")),
        }
    }
    if model.settings().iter().len() == 0 { "settings: not recorded".into() } else { lines.join("\n") }
}

pub fn as_json(model: &Model) -> Json {
    let plain = |value: &Value| match value {
        Value::None => Json::Null,
        Value::Flag(flag) => json!(flag),
        Value::Count(count) => json!(count),
        Value::Number(number) => json!(number),
        Value::Choice(text) | Value::Label(text) => json!(text),
        Value::PerFeature(numbers) => json!(numbers),
        Value::PerClass(numbers) => json!(numbers),
    };
    model.settings().iter().map(|(name, value)| (name, plain(value))).collect()
}
