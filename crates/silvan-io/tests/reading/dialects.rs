//! Random tables, written in random dialects, read back as they were.

use jiff::civil::date;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use silvan_io::value::{Numeral, plain_number};
use silvan_io::{Mark, ReadOptions};

use crate::support::{gzip, read_all, shown, table_with};

#[derive(Clone, Debug)]
enum Value {
    Missing,
    Hundredths(i64),
    Boolean(bool),
    /// Days since 1970 began.
    Day(i32),
    Word(&'static str),
}

#[derive(Clone, Debug)]
struct Dialect {
    delimiter: &'static str,
    line_end: &'static str,
    quotes_all: bool,
    /// The decimal mark and the thousands separator.
    marks: (&'static str, &'static str),
    currency: &'static str,
    missing: &'static str,
    dates: &'static str,
    capitals: bool,
    title: &'static str,
    trailing_separator: bool,
    empty_rows: bool,
    packing: &'static str,
}

fn dialect() -> impl Strategy<Value = Dialect> {
    let shape =
        (select(&[",", ", ", ";", "\t", "|", " | ", "   "][..]), select(&["\n", "\r\n", "\r"][..]), any::<[bool; 4]>());
    let values = (
        select(&[(".", ""), (",", ""), (".", ","), (",", "."), (",", "\u{a0}"), (".", "'")][..]),
        select(&["", "$", "€"][..]),
        select(&["", "NA", "n/a", "NaN", "null", "?", "#N/A"][..]),
        select(
            &[
                "%Y-%m-%d",
                "%d/%m/%Y",
                "%-m/%-d/%Y",
                "%d.%m.%Y",
                "%-d %b %Y",
                "%d%b%Y",
                "%a %b %d 00:00:00 %Y",
                "%Y-%m-%dT00:00:00Z",
            ][..],
        ),
    );
    let file =
        (select(&["", "Report", "# Exported, by hand; twice"][..]), select(&["plain", "mark", "utf-16", "gzip"][..]));
    (shape, values, file).prop_map(
        |((delimiter, line_end, flags), (marks, currency, missing, dates), (title, packing))| {
            let [quotes_all, capitals, trailing_separator, empty_rows] = flags;
            Dialect {
                delimiter,
                line_end,
                quotes_all,
                marks,
                currency,
                missing,
                dates,
                capitals,
                title,
                trailing_separator,
                empty_rows,
                packing,
            }
        },
    )
}

/// Columns of one length. Each starts with a value that shows its kind and conventions, so that none is ambiguous.
fn columns() -> impl Strategy<Value = Vec<Vec<Value>>> {
    const WORDS: [&str; 10] =
        ["red", "two words", "a,b", "c;d", "e|f", "tab\there", "say \"hi\"", "line\nbreak", "São", "北京"];
    (1..30_usize).prop_flat_map(|rows| {
        let column = |first: Value, value: BoxedStrategy<Value>| {
            let rest = prop::collection::vec(prop_oneof![1 => Just(Value::Missing), 6 => value], rows);
            rest.prop_map(move |rest| [vec![first.clone()], rest].concat())
        };
        let any_column = prop_oneof![
            column(Value::Hundredths(150), (-999_999_999..999_999_999_i64).prop_map(Value::Hundredths).boxed()),
            column(Value::Boolean(true), any::<bool>().prop_map(Value::Boolean).boxed()),
            column(Value::Day(30), (-20_000..40_000).prop_map(Value::Day).boxed()),
            column(Value::Word("blue"), select(&WORDS[..]).prop_map(Value::Word).boxed()),
        ];
        // A column without missing values keeps every row from being an empty one.
        let full = prop::collection::vec(select(&WORDS[..]).prop_map(Value::Word), rows + 1);
        (prop::collection::vec(any_column, 1..6), full).prop_map(|(columns, full)| [columns, vec![full]].concat())
    })
}

impl Dialect {
    fn spell(&self, value: &Value) -> String {
        match *value {
            Value::Missing => self.missing.to_owned(),
            Value::Word(word) => word.to_owned(),
            Value::Boolean(value) if self.capitals => value.to_string().to_uppercase(),
            Value::Boolean(value) => value.to_string(),
            Value::Day(days) => (date(1970, 1, 1) + jiff::Span::new().days(days)).strftime(self.dates).to_string(),
            Value::Hundredths(value) => {
                let digits = (value.abs() / 100).to_string();
                let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
                let sign = if value < 0 { "-" } else { "" };
                format!("{sign}{}{}{}{:02}", self.currency, groups.join(self.marks.1), self.marks.0, value.abs() % 100)
            }
        }
    }

    fn line(&self, cells: impl Iterator<Item = String>) -> String {
        let is_spaced = self.delimiter.starts_with("  ");
        let separator = self.delimiter.trim_matches(' ').chars().next().unwrap_or(' ');
        let quoted = |cell: String| {
            let is_fragile =
                cell.contains([separator, '"', '\n']) || is_spaced && (cell.is_empty() || cell.contains('\t'));
            if self.quotes_all || is_fragile { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
        };
        let trailing = if self.trailing_separator { self.delimiter } else { "" };
        let line_ends = self.line_end.repeat(1 + usize::from(self.empty_rows));
        format!("{}{trailing}{line_ends}", cells.map(quoted).collect::<Vec<_>>().join(self.delimiter))
    }

    fn write(&self, columns: &[Vec<Value>]) -> Vec<u8> {
        let mut text = format!("{}{}", self.title, self.line_end);
        text += &self.line((0..columns.len()).map(|index| format!("c{index}")));
        text.extend((0..columns[0].len()).map(|row| self.line(columns.iter().map(|column| self.spell(&column[row])))));
        match self.packing {
            "mark" => format!("\u{feff}{text}").into(),
            "utf-16" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
            "gzip" => gzip(text),
            _ => text.into(),
        }
    }
}

fn expected(columns: &[Vec<Value>]) -> String {
    let show = |value: &Value| match *value {
        Value::Missing => "_".to_owned(),
        Value::Hundredths(value) => (value as f64 / 100.0).to_string(),
        Value::Boolean(value) => value.to_string(),
        Value::Day(days) => format!("@{}", i64::from(days) * 86_400),
        Value::Word(word) => format!("'{word}'"),
    };
    let line = |(index, column): (usize, &Vec<Value>)| {
        format!("c{index}: {}", column.iter().map(show).collect::<Vec<_>>().join(" "))
    };
    columns.iter().enumerate().map(line).collect::<Vec<_>>().join(" | ")
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn any_dialect_gives_the_table_back(columns in columns(), dialect in dialect()) {
        prop_assert_eq!(table_with(dialect.write(&columns), &ReadOptions::default()), expected(&columns));
    }

    #[test]
    fn both_number_parsers_give_any_float_back(value in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        for text in [format!("{value}"), format!("{value:e}")] {
            prop_assert_eq!(plain_number(&text, Some(Mark::Point)), Some(value));
            prop_assert_eq!(Numeral::parse(&text.replace('.', ",")).and_then(|numeral| numeral.value(Mark::Comma)), Some(value));
        }
    }

    /// A declared missing value keeps a column from being parsed as its cells arrive.
    #[test]
    fn amounts_are_the_same_by_either_route(
        cells in prop::collection::vec(r"-?[0-9]{1,2}([.,][0-9]{3})?([.,]5)?|0|NA", 1..4),
        units in prop::collection::vec(select(vec!["", "%", " €"]), 2),
        delimiter in select(vec![',', ';', '\t']),
    ) {
        let row = |(index, cell): (usize, &String)| format!("key{delimiter}\"{cell}{}\"\n", units[index.min(1)]);
        let file = format!("k{delimiter}v\n{}", cells.iter().enumerate().map(row).collect::<String>());
        let read = |missing| {
            let read = read_all(&file, &ReadOptions { missing, header: Some(true), ..Default::default() });
            read.map(|(_, read)| (shown(&read.columns[1]), read.notes.len())).map_err(|error| error.problem.to_string())
        };
        prop_assert_eq!(read(Vec::new()), read(vec!["void".into()]));
    }
}
