//! Tells from a column's cells which rows ended in the event, and which were censored.

use std::collections::HashMap;

use silvan::Column;
use silvan::data::{EventLabel, Unit};

use crate::column::AtRow;
use crate::conventions::Conventions;
use crate::error::Problem;
use crate::options::Mark;
use crate::quote::quoted_list;
use crate::value::{Numeral, folded, is_missing, is_missing_among_words, trimmed};

const YES: &str = "1";
const NO: &str = "0";
/// Words that say by themselves how a row ended.
const EVENT_WORDS: [&str; 8] = ["dead", "died", "death", "deceased", "event", "failed", "failure", "churned"];
const CENSORED_WORDS: [&str; 6] = ["alive", "living", "survived", "censored", "censor", "active"];
/// Under such a name, 1 may well mark the rows without the event.
const OPPOSITE_NAMES: [&str; 7] = ["cens", "cnsr", "alive", "living", "survived", "active", "retained"];

/// Who says which values are the event.
#[derive(Clone, Copy)]
pub(super) enum Coding<'a> {
    /// Nobody, so the cells must be 0 and 1, or words such as `yes` and `dead`.
    Plain,
    /// The user. All other values are censored.
    Given(&'a [String]),
    /// A model, which also knows the censored values.
    Trained(&'a EventLabel),
}

/// One value of the column, however its cells spell it.
struct Value {
    key: String,
    spelling: String,
    first_row: usize,
}

impl<'a> Coding<'a> {
    /// The given values, if there are any.
    pub fn given_or(values: &'a [String], otherwise: Self) -> Self {
        if values.is_empty() { otherwise } else { Self::Given(values) }
    }

    /// Turns verbatim `cells` into 1 for an event, 0 for a censored row and NaN for a missing value.
    pub fn decode(
        self,
        name: &str,
        cells: &Column,
        conventions: &Conventions,
    ) -> Result<(Column<'static>, EventLabel), AtRow<Problem>> {
        let (values, of_rows) = distinct_values(cells, conventions);
        let is_event = self.events_among(name, &values)?;
        if let Some(row) = of_rows.iter().position(Option::is_none).filter(|_| !is_event.contains(&false)) {
            let what = Problem::EventOrNothing(spellings(&values));
            return Err(AtRow { row: Some(row), what });
        }
        let spelled = |wanted: bool| {
            let chosen = values.iter().zip(&is_event).filter(|&(_, &is_event)| is_event == wanted);
            chosen.map(|(value, _)| value.spelling.clone()).collect()
        };
        let label =
            EventLabel { name: name.into(), events: spelled(true), censored: spelled(false), ..EventLabel::default() };
        let flags = of_rows.iter().map(|value| value.map_or(f64::NAN, |value| is_event[value].into()));
        Ok((Column::numbers(flags.collect::<Vec<_>>()), label))
    }

    /// Whether each of the `values` is an event.
    fn events_among(self, name: &str, values: &[Value]) -> Result<Vec<bool>, AtRow<Problem>> {
        let of_column = |what| AtRow { row: None, what };
        match self {
            _ if values.is_empty() => Err(of_column(Problem::EmptyEvents)),
            Self::Plain => plain_events(name, values).map_err(of_column),
            Self::Given(given) => given_events(given, values).map_err(of_column),
            // Another column may be coded in another way.
            Self::Trained(label) if folded(name) != folded(&label.name) => Self::Plain.events_among(name, values),
            Self::Trained(label) => trained_events(label, values),
        }
    }
}

/// Whether the value with this key is an event, if it tells by itself.
fn plain_meaning(key: &str) -> Option<bool> {
    let is_event = key == YES || EVENT_WORDS.contains(&key);
    (is_event || key == NO || CENSORED_WORDS.contains(&key)).then_some(is_event)
}

fn plain_events(name: &str, values: &[Value]) -> Result<Vec<bool>, Problem> {
    let meanings: Option<Vec<bool>> = values.iter().map(|value| plain_meaning(&value.key)).collect();
    let has_flags = values.iter().any(|value| [YES, NO].contains(&value.key.as_str()));
    match meanings {
        None => Err(Problem::UnclearEvent { values: spellings(values), advice: advice_on(values) }),
        Some(_) if has_flags && names_the_opposite(name) => Err(Problem::EventOrOpposite(spellings(values))),
        Some(meanings) if !meanings.contains(&true) => Err(Problem::NoEvent(spellings(values))),
        Some(meanings) => Ok(meanings),
    }
}

/// What the spellings of one value have in common: `Dead` is `dead`, `2.0` is `2`, and `yes` is `1`.
fn key(cell: &str) -> String {
    let word = folded(cell);
    match (word.as_str(), bare_number(&word)) {
        ("true" | "t" | "yes" | "y", _) => YES.into(),
        ("false" | "f" | "no" | "n", _) => NO.into(),
        // Adding zero turns -0 into 0.
        (_, Some(number)) => (number + 0.0).to_string(),
        _ => word,
    }
}

fn bare_number(cell: &str) -> Option<f64> {
    Numeral::parse(cell).filter(Numeral::is_bare).map(|numeral| numeral.value_preferring(Mark::Point))
}

/// The values in sorted order, and the index of each row's among them unless it is missing.
fn distinct_values(cells: &Column, conventions: &Conventions) -> (Vec<Value>, Vec<Option<usize>>) {
    let Column::Categorical { codes, levels } = cells else { unreachable!("verbatim cells are levels") };
    let levels: Vec<&str> = levels.iter().map(|level| trimmed(level)).collect();
    let declared = conventions.missing_values(Unit::Number);
    let is_declared = |cell: &str| {
        conventions.is_declared_missing(cell) || bare_number(cell).is_some_and(|number| declared.contains(&number))
    };
    // Beside `relapse`, `none` is a value. Beside 0 and 1, it is missing.
    let mut present = levels.iter().filter(|cell| !is_missing(cell) && !is_declared(cell));
    let are_typed = present.all(|cell| bare_number(&key(cell)).is_some());
    let is_absent = |cell: &str| is_declared(cell) || is_missing_among_words(cell) || are_typed && is_missing(cell);
    let keys: Vec<Option<String>> = levels.iter().map(|cell| (!is_absent(cell)).then(|| key(cell))).collect();

    let mut first_rows = HashMap::new();
    for (row, &code) in codes.iter().enumerate() {
        if let Some(key) = &keys[code as usize] {
            first_rows.entry(key).or_insert(row);
        }
    }
    let value = |(key, first_row): (&String, usize)| Value {
        key: key.clone(),
        spelling: levels[codes[first_row] as usize].into(),
        first_row,
    };
    let mut values: Vec<Value> = first_rows.into_iter().map(value).collect();
    values.sort_by(|a, b| a.key.cmp(&b.key));
    let index_of = |key: &Option<String>| values.binary_search_by_key(&key.as_ref()?, |value| &value.key).ok();
    let indices: Vec<Option<usize>> = keys.iter().map(index_of).collect();
    (values, codes.iter().map(|&code| indices[code as usize]).collect())
}

/// An entry that is no value itself may hold several, between commas.
fn given_events(given: &[String], values: &[Value]) -> Result<Vec<bool>, Problem> {
    let is_whole = |entry: &str| values.iter().any(|value| folded(&value.spelling) == folded(entry));
    let names =
        given.iter().flat_map(|entry| if is_whole(entry) { vec![&entry[..]] } else { entry.split(',').collect() });
    let mut is_event = vec![false; values.len()];
    for name in names {
        let wanted = key(trimmed(name));
        let unknown = || Problem::NoSuchEvent { value: name.into(), values: spellings(values) };
        is_event[values.iter().position(|value| value.key == wanted).ok_or_else(unknown)?] = true;
    }
    Ok(is_event)
}

/// Refuses a value that training did not meet and that could mean either.
fn trained_events(label: &EventLabel, values: &[Value]) -> Result<Vec<bool>, AtRow<Problem>> {
    let events = label.events.iter().map(|value| (key(value), true));
    let known: HashMap<String, bool> = events.chain(label.censored.iter().map(|value| (key(value), false))).collect();
    // This also holds for a model that was fitted on arrays, which knows no values.
    let is_plain = known.iter().all(|(key, &is_event)| plain_meaning(key) == Some(is_event));
    let meaning = |value: &Value| {
        known.get(&value.key).copied().or(plain_meaning(&value.key).filter(|_| is_plain)).ok_or_else(|| {
            let events = if label.events.is_empty() { "true or 1".into() } else { quoted_list(&label.events) };
            AtRow { row: Some(value.first_row), what: Problem::UnknownEvent { value: value.spelling.clone(), events } }
        })
    };
    values.iter().map(meaning).collect()
}

fn names_the_opposite(name: &str) -> bool {
    let name = folded(name);
    let is_opposite = |word: &str| OPPOSITE_NAMES.contains(&word.strip_prefix("is").unwrap_or(word));
    name.contains("censor") || name.split(|character: char| !character.is_alphabetic()).any(is_opposite)
}

fn advice_on(values: &[Value]) -> &'static str {
    match values {
        [low, high] if low.key == "1" && high.key == "2" => " (in R's survival package, it is 2)",
        [_] | [_, _] => "",
        _ => " (or several, with commas); the others then count as censored",
    }
}

fn spellings(values: &[Value]) -> String {
    quoted_list(values.iter().map(|value| &value.spelling))
}
