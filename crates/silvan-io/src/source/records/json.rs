//! JSON rows as columns. A row is an object, whose inner objects give names such as `address.city`, or a list of cells.

use std::borrow::Cow;
use std::ops::ControlFlow;

use hashbrown::{HashMap, HashSet};
use serde_json::value::RawValue;

use super::json_rows::{self, Framing, Members, malformed, syntax_error};
use super::{Attribute, Declared, Entry, Grammar, Next, Outline, Text, Value, sort_and_find_repeat};
use crate::error::{Fault, Problem};
use crate::limits::MAX_COLUMNS;
use crate::options::ReadOptions;
use crate::quote::quoted;

/// An object that is deeper, or under a longer name, is one value like a list. Each inner name repeats the outer ones.
const MOST_DEPTH: usize = 8;
const LONGEST_PREFIX: usize = 256;
const NESTED: Declared = Declared::Unsupported("lists or records");

type Field<'a> = (Cow<'a, str>, &'a RawValue);

/// Rows that are objects.
struct Objects {
    framing: Framing,
    /// The column of each name, if it has one.
    columns: HashMap<String, Option<usize>>,
}

/// Rows that are lists.
struct Lists {
    framing: Framing,
    has_header: bool,
}

pub(super) fn open(text: &Text, framing: Framing, options: &ReadOptions) -> Result<(Box<dyn Grammar>, Outline), Fault> {
    let mut are_lists = false;
    let mut is_wrapper = false;
    let mut rows = 0;
    json_rows::scan(text, framing, |_, members| {
        rows += 1;
        match members {
            _ if rows > 1 => return Ok(ControlFlow::Break(())),
            Members::Listed(_) => are_lists = true,
            Members::Named(fields) => is_wrapper = wraps_table(&fields, options),
        }
        Ok(ControlFlow::Continue(()))
    })?;
    if framing == Framing::Lines && rows == 1 && is_wrapper {
        return Err(Problem::JsonWithoutRows.into());
    }
    if are_lists { Lists::open(text, framing, options) } else { Objects::open(text, framing) }
}

/// Whether a file's only object wraps a table, as in `{"count": 2, "data": [...]}`. A model may be asked about
/// one row with inner objects.
fn wraps_table(fields: &[(&RawValue, &RawValue)], options: &ReadOptions) -> bool {
    let nested = fields.iter().filter(|(_, value)| is_nested(value)).count();
    nested > 0 && (nested == fields.len() || options.expected.is_none())
}

/// A name that some row has.
#[derive(Default)]
struct Key {
    name: String,
    /// The key whose column comes next.
    next: Option<usize>,
    rows: usize,
    has_values: bool,
    is_nested: bool,
}

impl Objects {
    fn open(text: &Text, framing: Framing) -> Result<(Box<dyn Grammar>, Outline), Fault> {
        // A new key goes after the one before it in its row, so rows that omit their nulls keep the columns' order.
        // The first entry only starts that chain.
        let mut keys = vec![Key::default()];
        let mut known = HashMap::new();
        let mut outline = Outline::default();
        json_rows::scan(text, framing, |_, members| {
            let mut previous = 0;
            for (name, value) in flatten(members)? {
                let key = *known.entry_ref(name.as_ref()).or_insert(keys.len());
                if key > MAX_COLUMNS {
                    return Err(Problem::TooManyColumns.into());
                } else if key == keys.len() {
                    let next = keys[previous].next.replace(key);
                    keys.push(Key { name: name.into_owned(), next, ..Key::default() });
                }
                keys[key].rows += 1;
                keys[key].has_values |= value.get() != "null";
                keys[key].is_nested |= is_nested(value);
                previous = key;
            }
            outline.rows += 1;
            Ok(ControlFlow::Continue(()))
        })?;

        // A null in place of an inner object makes no column of its own.
        let outer: HashSet<&str> = keys.iter().flat_map(|key| outer_names(&key.name)).collect();
        let mut columns: HashMap<_, _> = known.into_keys().map(|name: String| (name, None)).collect();
        let in_order = std::iter::successors(keys[0].next, |&key| keys[key].next).map(|key| &keys[key]);
        let mut in_order: Vec<_> =
            in_order.filter(|key| key.has_values || !outer.contains(key.name.as_str())).collect();
        // The last column is the usual target, so keys that only a few rows add at their end go before it.
        if let Some(last) = in_order.iter().rposition(|key| 2 * key.rows >= outline.rows) {
            in_order[last..].rotate_left(1);
        }
        for key in in_order {
            columns.insert(key.name.clone(), Some(outline.columns.len()));
            let declared = if key.is_nested { NESTED } else { Declared::Nothing };
            outline.columns.push(Attribute { name: key.name.clone(), declared });
        }
        Ok((Box::new(Self { framing, columns }), outline))
    }
}

impl Grammar for Objects {
    fn scan(&self, text: &Text, visit: &mut dyn FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault> {
        json_rows::scan(text, self.framing, |line, members| {
            let fields = flatten(members)?;
            let mut entries = Vec::with_capacity(fields.len());
            for (name, raw) in &fields {
                if let Some(column) = *self.columns.get(name.as_ref()).ok_or(Problem::Changed)? {
                    entries.push((column, value(raw)?));
                }
            }
            let repeat = sort_and_find_repeat(&mut entries);
            match repeat.and_then(|column| self.columns.iter().find(|(_, own)| **own == Some(column))) {
                Some((name, _)) => Err(malformed(format!("the row has {} twice", quoted(name))).into()),
                None => visit(line, &entries),
            }
        })
    }

    fn omitted(&self, _: usize) -> Value<'_> {
        Value::MISSING
    }
}

impl Lists {
    /// The first row is a header if it is all text above a column without any, or holds a model's names.
    fn open(text: &Text, framing: Framing, options: &ReadOptions) -> Result<(Box<dyn Grammar>, Outline), Fault> {
        let mut outline = Outline::default();
        let mut starts_with_text = false;
        let mut has_text_below = Vec::new();
        json_rows::scan(text, framing, |_, members| {
            let Members::Listed(cells) = members else { return Err(mixed_rows().into()) };
            if cells.len() > MAX_COLUMNS {
                return Err(Problem::TooManyColumns.into());
            } else if outline.rows == 0 {
                starts_with_text = cells.iter().all(|cell| is_text(cell));
                has_text_below = vec![false; cells.len()];
                let column = |cell| Ok(Attribute { name: spelled(cell)?.into_owned(), declared: Declared::Nothing });
                outline.columns = cells.iter().copied().map(column).collect::<Result<_, Problem>>()?;
            } else if cells.len() != outline.columns.len() {
                let lengths =
                    format!("the row has {} values, and the first has {}", cells.len(), outline.columns.len());
                return Err(malformed(lengths).into());
            }
            for (position, cell) in cells.iter().enumerate() {
                has_text_below[position] |= outline.rows > 0 && is_text(cell);
                if is_nested(cell) {
                    outline.columns[position].declared = NESTED;
                }
            }
            outline.rows += 1;
            Ok(ControlFlow::Continue(()))
        })?;
        let names: HashSet<&str> = outline.columns.iter().map(|column| column.name.as_str()).collect();
        let has_header = match options.header {
            Some(has_header) => has_header,
            None if !starts_with_text => false,
            None if options.expected_features().iter().any(|feature| names.contains(feature.name.as_str())) => true,
            None if outline.rows > 1 && has_text_below.contains(&false) => true,
            None => return Err(Problem::AmbiguousHeader.at(1)),
        };
        drop(names);
        outline.rows -= usize::from(has_header);
        outline.is_unnamed = !has_header;
        Ok((Box::new(Self { framing, has_header }), outline))
    }
}

impl Grammar for Lists {
    fn scan(&self, text: &Text, visit: &mut dyn FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault> {
        let mut is_header = self.has_header;
        json_rows::scan(text, self.framing, |line, members| {
            let Members::Listed(cells) = members else { return Err(Problem::Changed.into()) };
            if std::mem::take(&mut is_header) {
                return Ok(ControlFlow::Continue(()));
            }
            let entries = cells.into_iter().enumerate().map(|(column, raw)| Ok((column, value(raw)?)));
            visit(line, &entries.collect::<Result<Vec<_>, Problem>>()?)
        })
    }

    fn omitted(&self, _: usize) -> Value<'_> {
        Value::MISSING
    }
}

/// An object's values by name, with those of its inner objects.
fn flatten(members: Members<'_>) -> Result<Vec<Field<'_>>, Problem> {
    let mut fields = Vec::new();
    flatten_into(members, "", 0, &mut fields).map(|()| fields)
}

fn flatten_into<'a>(
    members: Members<'a>,
    outer: &str,
    depth: usize,
    fields: &mut Vec<Field<'a>>,
) -> Result<(), Problem> {
    let Members::Named(members) = members else { return Err(mixed_rows()) };
    fields.reserve(members.len());
    for (key, raw) in members {
        let name = if depth == 0 { spelled(key)? } else { format!("{outer}.{}", spelled(key)?).into() };
        if raw.get().starts_with('{') && depth < MOST_DEPTH && name.len() <= LONGEST_PREFIX {
            let inner = serde_json::from_str(raw.get()).map_err(|error| syntax_error(&error))?;
            flatten_into(inner, &name, depth + 1, fields)?;
        } else {
            fields.push((name, raw));
        }
    }
    Ok(())
}

/// `a` and `a.b` for `a.b.c`.
fn outer_names(name: &str) -> impl Iterator<Item = &str> {
    name.match_indices('.').map(|(at, _)| &name[..at]).take_while(|outer| outer.len() <= LONGEST_PREFIX)
}

fn value(raw: &RawValue) -> Result<Value<'_>, Problem> {
    Ok(match raw.get() {
        "null" => Value::MISSING,
        _ if is_nested(raw) => Value::MISSING,
        _ if is_text(raw) => Value::Text(spelled(raw)?),
        number_or_boolean => Value::number(number_or_boolean),
    })
}

/// A string without its quotes and escapes, or any other value as it is written.
fn spelled(raw: &RawValue) -> Result<Cow<'_, str>, Problem> {
    match raw.get() {
        other if !is_text(raw) => Ok(other.into()),
        text if !text.contains('\\') => Ok(text[1..text.len() - 1].into()),
        text => {
            serde_json::from_str(text).map(Cow::Owned).map_err(|_| malformed("a \\u escape is not a valid character"))
        }
    }
}

fn is_text(raw: &RawValue) -> bool {
    raw.get().starts_with('"')
}

fn is_nested(raw: &RawValue) -> bool {
    raw.get().starts_with(['{', '['])
}

fn mixed_rows() -> Problem {
    malformed("some rows are objects and others are lists")
}
