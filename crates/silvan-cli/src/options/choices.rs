//! Reads an option's value as one of the engine's named choices.

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use silvan::settings::Named;

pub fn choices<T: Named + Send + Sync>() -> impl TypedValueParser<Value = T> {
    one_of(T::CHOICES.to_vec())
}

/// Help and completions list each choice by its first name.
pub fn one_of<T>(choices: Vec<(T, &'static [&'static str])>) -> impl TypedValueParser<Value = T>
where
    T: Clone + Send + Sync + 'static,
{
    let values = choices.iter().map(|(_, names)| PossibleValue::new(names[0]).aliases(&names[1..]));
    PossibleValuesParser::new(values).try_map(move |name| {
        let choice = choices.iter().find(|(_, names)| names.contains(&name.as_str()));
        choice.map(|(choice, _)| choice.clone()).ok_or("there is no such choice")
    })
}
