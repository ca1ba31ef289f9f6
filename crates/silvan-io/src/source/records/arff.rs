//! Weka's ARFF: a header that declares each attribute, and then rows that are dense or, in braces, sparse.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::ControlFlow;

use silvan::data::Unit;

use super::date_pattern::DatePattern;
use super::tokens::{Token, tokens};
use super::{Attribute, Declared, Entry, Grammar, Next, Outline, Text, Value, parse_lines, sort_and_find_repeat};
use crate::error::{Fault, Problem};
use crate::limits::MAX_COLUMNS;
use crate::quote::quoted;
use crate::value::trimmed;

const COMMENT: u8 = b'%';
const WEIGHT_NAME: &str = "instance weight";

#[derive(Default)]
struct Arff {
    attributes: Vec<(String, Type)>,
    /// The line of `@data`, once it is met.
    data_line: Option<u64>,
    /// Whether the header is between a relational attribute and its `@end`.
    is_in_bag: bool,
}

enum Type {
    Numeric,
    /// The levels in their order, and again to look them up.
    Nominal(Vec<String>, HashSet<String>),
    String,
    /// Without a pattern, dates are read as in any other file.
    Date(Option<DatePattern>),
    Relational,
}

/// Whether the first lines of a file start an ARFF header.
pub(super) fn recognises<'a>(mut lines: impl Iterator<Item = &'a str>) -> bool {
    let keyword = lines.find(|line| !line.starts_with('%')).and_then(|line| line.split([' ', '\t']).next());
    keyword.is_some_and(|word| ["@relation", "@attribute"].iter().any(|own| word.eq_ignore_ascii_case(own)))
}

pub(super) fn open(text: &Text) -> Result<(Box<dyn Grammar>, Outline), Fault> {
    let mut arff = Arff::default();
    let mut outline = Outline { sparse_values: Some(0), ..Outline::default() };
    text.scan_lines(COMMENT, |lines| {
        for &(number, line) in lines {
            let surveyed = match arff.data_line {
                None => arff.declare(number, line),
                Some(_) => arff.survey(line, &mut outline),
            };
            surveyed.map_err(|problem| problem.at(number))?;
        }
        Ok(ControlFlow::Continue(()))
    })?;
    outline.columns = arff.attributes.iter().map(|(name, kind)| kind.attribute(name)).collect();
    if let Some(column) = outline.weights {
        outline.columns.push(Type::Numeric.attribute(WEIGHT_NAME));
        outline.row_labels.push(column);
    }
    Ok((Box::new(arff), outline))
}

impl Arff {
    /// Takes a line of the header.
    fn declare(&mut self, number: u64, line: &str) -> Result<(), Problem> {
        let mut tokens = tokens(line)?.into_iter();
        let Some(first) = tokens.next() else { return Ok(()) };
        match first.into_text().unwrap_or_default().to_lowercase().as_str() {
            "@end" => self.is_in_bag = false,
            "@relation" => {}
            "@attribute" if self.is_in_bag => {}
            "@attribute" if self.attributes.len() == MAX_COLUMNS => return Err(Problem::TooManyColumns),
            "@attribute" => {
                let name = tokens.next().and_then(Token::into_text).unwrap_or_default().into_owned();
                let kind = Type::parse(tokens).ok_or_else(|| {
                    let types = "numeric, string, date, or categories in braces on the same line";
                    malformed(format!("{} lacks a type, which is {types}; quote a name with spaces", quoted(&name)))
                })?;
                self.is_in_bag = matches!(kind, Type::Relational);
                self.attributes.push((name, kind));
            }
            "@data" if tokens.next().is_none() => self.data_line = Some(number),
            _ => return Err(malformed("a line of the header is @relation, @attribute, or @data on its own")),
        }
        Ok(())
    }

    /// Counts a row. It is parsed only if it may have a weight.
    fn survey(&self, line: &str, outline: &mut Outline) -> Result<(), Problem> {
        outline.rows += 1;
        let values = if line.starts_with('{') { line.matches(',').count() + 1 } else { self.attributes.len() };
        outline.sparse_values = outline.sparse_values.map(|before| before + values);
        let weights = self.attributes.len();
        if line.rfind('{') > Some(0) && self.parse(line)?.last().is_some_and(|&(column, _)| column == weights) {
            outline.weights = Some(weights);
        }
        Ok(())
    }

    fn parse<'a>(&self, line: &'a str) -> Result<Vec<Entry<'a>>, Problem> {
        let mut tokens = tokens(line)?;
        let mut weight = None;
        if let [_, .., Token::Open, Token::Word(word), Token::Close] = tokens[..] {
            weight = Some((self.attributes.len(), Value::number(word)));
            tokens.truncate(tokens.len() - 3);
        }
        let mut entries = match tokens[..] {
            [Token::Open, .., Token::Close] => self.parse_sparse(tokens)?,
            [Token::Open, ..] => return Err(malformed("a sparse row does not end in }")),
            _ if tokens.len() != self.attributes.len() => {
                return Err(malformed(format!(
                    "the row has {} values for {} attributes; write ? for a missing one, and quote any with a space or %",
                    tokens.len(),
                    self.attributes.len()
                )));
            }
            _ => tokens.into_iter().enumerate().map(|(at, token)| self.entry(at, token)).collect::<Result<_, _>>()?,
        };
        entries.extend(weight);
        Ok(entries)
    }

    fn parse_sparse<'a>(&self, mut tokens: Vec<Token<'a>>) -> Result<Vec<Entry<'a>>, Problem> {
        tokens.pop();
        let mut tokens = tokens.into_iter().skip(1);
        let mut entries = Vec::new();
        while let Some(index) = tokens.next() {
            let column = index.into_text().and_then(|index| index.parse().ok());
            let Some((column, token)) = column.filter(|&column| column < self.attributes.len()).zip(tokens.next())
            else {
                let count = self.attributes.len();
                return Err(malformed(format!("a sparse row holds pairs of an index below {count} and a value")));
            };
            entries.push(self.entry(column, token)?);
        }
        match sort_and_find_repeat(&mut entries) {
            Some(column) => Err(malformed(format!("the row has the index {column} twice"))),
            None => Ok(entries),
        }
    }

    fn entry<'a>(&self, column: usize, token: Token<'a>) -> Result<Entry<'a>, Problem> {
        if token == Token::Word("?") {
            return Ok((column, Value::MISSING));
        }
        let (name, kind) = &self.attributes[column];
        let text = token.into_text().ok_or_else(|| malformed("a value is a bare brace; quote it"))?;
        let misfit = |what: &str| malformed(format!("{} in {} {what}", quoted(&text), quoted(name)));
        let value = match (kind, &text) {
            (Type::Numeric, &Cow::Borrowed(spelling)) => Value::number(spelling),
            (Type::Nominal(_, known), _) if !known.contains(trimmed(&text)) => {
                return Err(misfit("is not one of the categories that the header declares; fix it, or declare it"));
            }
            (Type::Date(Some(pattern)), _) => Value::Time(
                pattern
                    .seconds(&text)
                    .ok_or_else(|| misfit(&format!("is not a date like {}", quoted(&pattern.source))))?,
            ),
            _ => Value::Text(text),
        };
        Ok((column, value))
    }
}

impl Grammar for Arff {
    fn scan(&self, text: &Text, visit: &mut dyn FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault> {
        text.scan_lines(COMMENT, |lines| {
            let first = lines.partition_point(|&(line, _)| Some(line) <= self.data_line);
            parse_lines(&lines[first..], |line| self.parse(line), visit)
        })
    }

    /// Weka stores every value as a number, and a sparse row omits the zeros. For a level, that is the first.
    fn omitted(&self, column: usize) -> Value<'_> {
        match self.attributes.get(column).map(|(_, kind)| kind) {
            Some(Type::Numeric) => Value::ZERO,
            Some(Type::Date(_)) => Value::Time(0.0),
            Some(Type::Nominal(levels, _)) => levels.first().map_or(Value::MISSING, |level| Value::Text(level.into())),
            Some(Type::String | Type::Relational) => Value::MISSING,
            // The weight.
            None => Value::Number(1.0, "1"),
        }
    }
}

impl Type {
    /// From what follows an attribute's name.
    fn parse<'a>(mut tokens: impl DoubleEndedIterator<Item = Token<'a>>) -> Option<Self> {
        let Some(word) = tokens.next()?.into_text() else {
            tokens.next_back().filter(|last| *last == Token::Close)?;
            let levels: Vec<String> =
                tokens.map(|token| Some(trimmed(&token.into_text()?).to_owned())).collect::<Option<_>>()?;
            return Some(Self::Nominal(levels.clone(), levels.into_iter().collect()));
        };
        Some(match word.to_lowercase().as_str() {
            "numeric" | "real" | "integer" => Self::Numeric,
            "string" => Self::String,
            "date" => Self::Date(tokens.next().and_then(|pattern| DatePattern::new(&pattern.into_text()?))),
            "relational" => Self::Relational,
            _ => return None,
        })
    }

    fn attribute(&self, name: &str) -> Attribute {
        let declared = match self {
            Self::Numeric => Declared::Numeric(Unit::Number),
            Self::Nominal(levels, _) => {
                Declared::Levels(levels.iter().filter(|level| !level.is_empty()).cloned().collect())
            }
            Self::String => Declared::Nothing,
            Self::Date(_) => Declared::Numeric(Unit::Time),
            Self::Relational => Declared::Unsupported("bags of rows"),
        };
        Attribute { name: name.to_owned(), declared }
    }
}

pub(super) fn malformed(fault: impl Into<String>) -> Problem {
    Problem::Malformed { format: "ARFF", fault: fault.into() }
}
