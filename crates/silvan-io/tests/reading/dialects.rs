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
    /// The quote, and how one is written inside a cell.
    quoting: (char, &'static str),
    /// The decimal mark and the thousands separator.
    marks: (&'static str, &'static str),
    currency: &'static str,
    missing: &'static str,
    dates: &'static str,
    capitals: bool,
    title: &'static str,
    footer: &'static str,
    repeats_header: bool,
    trailing_separator: bool,
    empty_rows: bool,
    packing: &'static str,
}

fn dialect() -> impl Strategy<Value = Dialect> {
    let shape =
        (select(&[",", ", ", ";", "\t", "|", " | ", "   "][..]), select(&["\n", "\r\n", "\r"][..]), any::<[bool; 5]>());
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
    let extras = (
        select(&[('"', "\"\""), ('"', "\"\""), ('"', "\\\""), ('\'', "''")][..]),
        select(&["", "Source: the office", "(all rows)"][..]),
    );
    (shape, values, file, extras).prop_map(
        |((delimiter, line_end, flags), (marks, currency, missing, dates), (title, packing), (quoting, footer))| {
            let [quotes_all, capitals, trailing_separator, empty_rows, repeats_header] = flags;
            Dialect {
                delimiter,
                line_end,
                // Apostrophes are taken for quotes only where they are the rule.
                quotes_all: quotes_all || quoting.0 == '\'',
                quoting,
                marks,
                currency,
                missing,
                dates,
                capitals,
                title,
                footer,
                repeats_header,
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
        let (quote, escaped) = self.quoting;
        let quoted = |cell: String| {
            let is_fragile =
                cell.contains([separator, '"', '\n']) || is_spaced && (cell.is_empty() || cell.contains('\t'));
            if self.quotes_all || is_fragile { format!("{quote}{}{quote}", cell.replace(quote, escaped)) } else { cell }
        };
        let trailing = if self.trailing_separator { self.delimiter } else { "" };
        let line_ends = self.line_end.repeat(1 + usize::from(self.empty_rows));
        format!("{}{trailing}{line_ends}", cells.map(quoted).collect::<Vec<_>>().join(self.delimiter))
    }

    fn write(&self, columns: &[Vec<Value>]) -> Vec<u8> {
        let mut text = format!("{}{}", self.title, self.line_end);
        let header = self.line((0..columns.len()).map(|index| format!("c{index}")));
        let rows = columns[0].len();
        for row in 0..rows {
            if row == 0 || self.repeats_header && row == 2 {
                text += &header;
            }
            text += &self.line(columns.iter().map(|column| self.spell(&column[row])));
        }
        // A note is told from a value by the values above it. Between spaces, it would be cut into several cells.
        let values = columns[0].iter().filter(|value| !matches!(value, Value::Missing)).count();
        if values >= 3 && !self.delimiter.starts_with("  ") {
            text += self.footer;
        }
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

    /// The cells are full of other delimiters and of quotes, and the `csv` crate writes them as the standard says.
    #[test]
    fn any_standard_file_gives_its_cells_back(
        texts in prop::collection::vec(["[a-c]([ab12 ,;|\t\n\"'\\\\#]{0,6}[a-c])?"; 2], 1..12),
        position in 0..3_usize,
        delimiter in select(&b",;\t|"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        let mut write = |mut cells: Vec<String>, number| {
            cells.insert(position, number);
            writer.write_record(cells).unwrap();
        };
        write(vec!["first text".into(), "second".into()], "size".into());
        texts.iter().enumerate().for_each(|(row, cells)| write(cells.to_vec(), format!("{row}.5")));
        let (names, read) = read_all(writer.into_inner().unwrap(), &ReadOptions::default()).unwrap();
        let first = names.iter().position(|name| name == "first text").unwrap();
        let expected: Vec<_> = texts.iter().map(|cells| format!("'{}'", cells[0])).collect();
        prop_assert_eq!((names.len(), shown(&read.columns[first])), (3, expected.join(" ")));
    }

    /// The writer knows no quoting, so its quotes are text.
    #[test]
    fn stray_quotes_lose_no_row(
        titles in prop::collection::vec(select(&["plain", "two words", "\"Odd start", "pipe 12\"", "a \"b\" c"][..]), 1..30),
        delimiter in select(&[",", ";", "\t"][..]),
    ) {
        let row = |(row, title): (usize, &&str)| format!("{row}.5{delimiter}{title}{delimiter}{}\n", row % 3);
        let file = format!("x{delimiter}title{delimiter}y\n{}", titles.iter().enumerate().map(row).collect::<String>());
        let (_, read) = read_all(file, &ReadOptions::default()).unwrap();
        let expected: Vec<_> = titles.iter().map(|title| format!("'{title}'")).collect();
        prop_assert_eq!(shown(&read.columns[1]), expected.join(" "));
    }

    #[test]
    fn both_number_parsers_give_any_float_back(value in prop::num::f64::NORMAL | prop::num::f64::SUBNORMAL) {
        for text in [format!("{value}"), format!("{value:e}")] {
            prop_assert_eq!(plain_number(&text, Some(Mark::Point)), Some(value));
            prop_assert_eq!(Numeral::parse(&text.replace('.', ",")).and_then(|numeral| numeral.value(Mark::Comma)), Some(value));
        }
    }

    /// Up to 15 digits are read by arithmetic of our own, which must round as the standard parser does.
    #[test]
    fn short_and_long_numbers_are_rounded_once(whole in "[1-9][0-9]{0,19}", fraction in "[0-9]{0,14}") {
        let parsed = |text: &str| Some(text.parse::<f64>().unwrap());
        let read = |text: String, mark| Numeral::parse(&text).and_then(|numeral| numeral.value(mark));
        prop_assert_eq!(plain_number(&whole, None), parsed(&whole));
        prop_assert_eq!(read(format!("{whole},{fraction} €"), Mark::Comma), parsed(&format!("{whole}.{fraction}")));
        prop_assert_eq!(read(format!("{whole}.{fraction}%"), Mark::Point), parsed(&format!("{whole}.{fraction}e-2")));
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
