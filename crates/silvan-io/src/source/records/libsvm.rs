//! The format of libsvm and SVMlight: on each line a label, and then `index:value` for each feature that is not zero.
//!
//! The table has a column for each index up to the highest, then one for `qid` if any row has it, and the label last.

use std::ops::ControlFlow;

use silvan::data::Unit;

use super::{Attribute, Declared, Entry, Grammar, Next, Outline, Text, Value, parse_lines, sort_and_find_repeat};
use crate::error::{Fault, Problem};
use crate::limits::MAX_LIBSVM_INDEX;
use crate::options::ReadOptions;
use crate::quote::quoted;

/// A feature is named by this and its index.
const FEATURE_PREFIX: &str = "feature ";
const COMMENT: u8 = b'#';

/// The columns that indices, query ids and labels go to.
struct Libsvm {
    first_index: usize,
    last_index: usize,
    query: usize,
    label: usize,
}

/// Whether the first lines of a file are in this format. Pairs that could all be times of day prove nothing,
/// unless the file is for a model that was trained on this format.
pub(super) fn recognises<'a>(lines: impl Iterator<Item = &'a str>, options: &ReadOptions) -> bool {
    let is_expected = options.expected_features().first().is_some_and(|first| first.name.starts_with(FEATURE_PREFIX));
    let is_number = |word: &str| word.parse::<f64>().is_ok();
    let is_time = |(hours, minutes): (&str, &str)| {
        let is_below = |digits: &str, limit| digits.parse::<u8>().is_ok_and(|value| value < limit);
        is_below(hours, 24) && minutes.len() == 2 && is_below(minutes, 60)
    };
    for line in lines {
        let mut words = words(line).peekable();
        let label = words.next_if(|word| word.split(',').all(is_number));
        let is_pair =
            |&(index, value): &(&str, &str)| (index == "qid" || index.parse::<u64>().is_ok()) && is_number(value);
        let Some(pairs) = words.map(|word| word.split_once(':').filter(is_pair)).collect::<Option<Vec<_>>>() else {
            return false;
        };
        if (label.is_some() || pairs.len() > 1) && pairs.into_iter().any(|pair| is_expected || !is_time(pair)) {
            return true;
        }
    }
    false
}

pub(super) fn open(text: &Text, options: &ReadOptions) -> Result<(Box<dyn Grammar>, Outline), Fault> {
    let expected = options.expected_features();
    // For the first pass, each index is its own column.
    let limit = MAX_LIBSVM_INDEX.max(expected.len());
    let unmapped = Libsvm { first_index: 0, last_index: limit, query: limit + 1, label: limit + 2 };
    let mut rows = 0;
    let mut values = 0;
    let mut has_zero = false;
    let mut has_query = false;
    let mut highest = 0;
    unmapped.scan(text, &mut |_, entries| {
        let (features, others) = entries.split_at(entries.partition_point(|&(column, _)| column <= limit));
        rows += 1;
        values += features.len();
        has_zero |= features.first().is_some_and(|&(index, _)| index == 0);
        has_query |= others.iter().any(|&(column, _)| column == unmapped.query);
        highest = features.last().map_or(highest, |&(index, _)| index.max(highest));
        Ok(ControlFlow::Continue(()))
    })?;

    // A model's features are columns too, even if they are zero throughout this file.
    let index_of = |name: &str| name.strip_prefix(FEATURE_PREFIX)?.parse().ok().filter(|&index: &usize| index <= limit);
    let trained: Vec<usize> = expected.iter().filter_map(|feature| index_of(&feature.name)).collect();
    let first_index = usize::from(!has_zero && !trained.contains(&0));
    let is_proven = has_zero || highest == expected.len();
    let last_index = trained.into_iter().fold(highest, usize::max).max(first_index + expected.len().max(1) - 1);

    let feature =
        |index| Attribute { name: format!("{FEATURE_PREFIX}{index}"), declared: Declared::Numeric(Unit::Number) };
    let other = |name: &str| Attribute { name: name.into(), declared: Declared::Nothing };
    let mut columns: Vec<_> = (first_index..=last_index).map(feature).collect();
    let query = has_query.then_some(columns.len());
    columns.extend(query.map(|_| other("qid")));
    columns.push(other("label"));
    let libsvm = Libsvm { first_index, last_index, query: query.unwrap_or(usize::MAX), label: columns.len() - 1 };
    let outline = Outline {
        columns,
        rows,
        sparse_values: Some(values),
        first_index: Some((first_index, is_proven)),
        row_labels: Vec::from_iter(query),
        ..Outline::default()
    };
    Ok((Box::new(libsvm), outline))
}

impl Libsvm {
    fn parse<'a>(&self, line: &'a str) -> Result<Vec<Entry<'a>>, Problem> {
        let mut words = words(line).peekable();
        let label = words.next_if(|word| !word.contains(':'));
        if let Some(labels) = label.filter(|label| label.contains(',')) {
            return Err(malformed(format!("the label {} is a list; give each row one label", quoted(labels))));
        }
        let mut entries = words.map(|word| self.entry(word)).collect::<Result<Vec<_>, _>>()?;
        entries.extend(label.map(|label| (self.label, Value::number(label))));
        match sort_and_find_repeat(&mut entries) {
            Some(column) if column == self.query => Err(malformed("the row has a qid twice".into())),
            Some(column) => Err(malformed(format!("the row has the index {} twice", column + self.first_index))),
            None => Ok(entries),
        }
    }

    fn entry<'a>(&self, word: &'a str) -> Result<Entry<'a>, Problem> {
        let no_pair = || malformed(format!("{} is not an index:value pair, such as 3:0.5", quoted(word)));
        let colon = word.bytes().position(|byte| byte == b':').filter(|&at| at + 1 < word.len()).ok_or_else(no_pair)?;
        let column = match (&word[..colon], word[..colon].parse::<usize>()) {
            ("qid", _) => self.query,
            (_, Ok(index)) if index > self.last_index => return Err(Problem::IndexTooLarge(index)),
            (_, Ok(index)) => index.checked_sub(self.first_index).ok_or(Problem::Changed)?,
            (_, Err(_)) => return Err(no_pair()),
        };
        Ok((column, Value::number(&word[colon + 1..])))
    }
}

impl Grammar for Libsvm {
    fn scan(&self, text: &Text, visit: &mut dyn FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault> {
        text.scan_lines(COMMENT, |lines| parse_lines(lines, |line| self.parse(line), visit))
    }

    fn omitted(&self, column: usize) -> Value<'_> {
        if column == self.query || column == self.label { Value::MISSING } else { Value::ZERO }
    }
}

/// The words before any comment.
fn words(line: &str) -> impl Iterator<Item = &str> {
    line.split_once('#').map_or(line, |(data, _)| data).split_ascii_whitespace()
}

fn malformed(fault: String) -> Problem {
    Problem::Malformed { format: "libsvm", fault }
}
