//! Text formats with a grammar of their own: ARFF, JSON and libsvm.
//!
//! They say themselves what their columns and rows are, so nothing about their layout is guessed. A row is a *record*: it
//! lists some of the columns with their values, and the format says what an omitted column holds.

mod arff;
mod date_pattern;
mod json;
mod json_rows;
mod libsvm;
mod tokens;

use std::borrow::Cow;
use std::collections::HashMap;
use std::ops::ControlFlow;

use encoding_rs::Encoding;
use rayon::prelude::*;
use silvan::data::Unit;

use super::HEAD_ROWS;
use super::input::Input;
use super::packing::most_unpacked;
use super::split::{Progress, line_ends};
use super::text::{Stream, decoded};
use crate::builder::{Builder, Spellings};
use crate::error::{Fault, Problem};
use crate::limits::MAX_CELL_BYTES;
use crate::options::ReadOptions;
use crate::value::{Cell, may_be_rounded, trimmed};

/// Text that is read at a time. The format is told from the first batch.
const BATCH_BYTES: usize = 256 << 10;

/// A file of records, which has been through one pass to find its columns.
pub(crate) struct Records {
    text: Text,
    grammar: Box<dyn Grammar>,
    pub outline: Outline,
    /// The first cells of each column whose kind is not declared.
    samples: HashMap<usize, Spellings>,
}

/// What the first pass finds.
#[derive(Default)]
pub(crate) struct Outline {
    pub columns: Vec<Attribute>,
    pub rows: usize,
    /// Whether the columns have no names, and go by their positions.
    pub is_unnamed: bool,
    /// The number of values in all records, if omitted numbers are zeros.
    pub sparse_values: Option<usize>,
    /// The index of the first column, if the features are numbered as in libsvm, and whether the file proves it.
    pub first_index: Option<(usize, bool)>,
    /// The column of the rows' own weights.
    pub weights: Option<usize>,
    /// The columns that describe rows, and are no features.
    pub row_labels: Vec<usize>,
}

/// A column, as the file describes it.
pub(crate) struct Attribute {
    pub name: String,
    pub declared: Declared,
}

/// What a file says that a column holds.
pub(crate) enum Declared {
    /// Its cells decide.
    Nothing,
    Numeric(Unit),
    Levels(Vec<String>),
    /// These things, which no table has a place for.
    Unsupported(&'static str),
}

#[derive(Clone, Debug)]
pub(crate) enum Value<'a> {
    /// Empty text is a missing value.
    Text(Cow<'a, str>),
    /// A finite number, and its spelling.
    Number(f64, &'a str),
    /// Seconds since 1970.
    Time(f64),
}

/// A column and its value. No record holds a column twice.
pub(crate) type Entry<'a> = (usize, Value<'a>);

/// Whether to go on to the next record.
pub(crate) type Next = Result<ControlFlow<()>, Fault>;

trait Grammar: Send + Sync {
    /// Shows each record to `visit`, in order, with its line.
    fn scan(&self, text: &Text, visit: &mut dyn FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault>;

    /// What a column holds where a record omits it.
    fn omitted(&self, column: usize) -> Value<'_>;
}

/// The formats of records.
#[derive(Clone, Copy)]
pub(super) enum Syntax {
    Arff,
    Json(json_rows::Framing),
    Libsvm,
}

/// A file of records whose format is known, before any pass over it.
pub(crate) struct RecordFile {
    text: Text,
    syntax: Syntax,
}

impl Syntax {
    /// The format of a text file, unless it is delimited. Naming a delimiter says that it is.
    pub fn of(input: &Input, options: &ReadOptions) -> Result<Option<Self>, Fault> {
        if options.delimiter.is_some() {
            return Ok(None);
        }
        let mut stream = Stream::open(input, options.encoding, options.skip.unwrap_or(0))?;
        stream.fill(BATCH_BYTES)?;
        // The last word may be cut short.
        let end = stream.buffer.iter().rposition(|byte| b" \n\r,".contains(byte)).filter(|_| !stream.is_exhausted);
        let start = String::from_utf8_lossy(&stream.buffer[..end.unwrap_or(stream.buffer.len())]);
        let lines = || start.split(['\n', '\r']).map(trimmed).filter(|line| !line.is_empty());
        Ok(match json_rows::Framing::of(trimmed(&start)) {
            Some(framing) => Some(Self::Json(framing)),
            None if arff::recognises(lines()) => Some(Self::Arff),
            None => libsvm::recognises(lines(), options).then_some(Self::Libsvm),
        })
    }
}

impl RecordFile {
    pub(super) fn new(input: Input, syntax: Syntax, options: &ReadOptions) -> Self {
        Self { text: Text { input, encoding: options.encoding, skipped_lines: options.skip.unwrap_or(0) }, syntax }
    }

    /// A JSON list may be all on one line, so places in it are counted in rows.
    pub fn has_lines(&self) -> bool {
        !matches!(self.syntax, Syntax::Json(json_rows::Framing::List))
    }

    /// Goes through the file to find its columns.
    pub fn survey(self, options: &ReadOptions) -> Result<Records, Fault> {
        let Self { text, syntax } = self;
        let (grammar, outline) = match syntax {
            Syntax::Arff => arff::open(&text)?,
            Syntax::Json(framing) => json::open(&text, framing, options)?,
            Syntax::Libsvm => libsvm::open(&text, options)?,
        };
        if outline.rows == 0 || outline.columns.is_empty() {
            return Err(Problem::NoRows.into());
        }
        let mut records = Records { text, grammar, outline, samples: HashMap::new() };
        records.samples = records.first_cells()?;
        Ok(records)
    }
}

impl Records {
    fn first_cells(&self) -> Result<HashMap<usize, Spellings>, Fault> {
        let mut samples = HashMap::new();
        let mut rows = 0;
        self.scan(|_, entries| {
            for (column, value) in entries {
                if let Declared::Nothing = self.outline.columns[*column].declared {
                    value.push_to(samples.entry(*column).or_insert_with(Builder::spellings))?;
                }
            }
            rows += 1;
            Ok(if rows < HEAD_ROWS { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
        })?;
        let spellings = |(column, builder)| match builder {
            Builder::Spellings(spellings) => Some((column, spellings)),
            _ => None,
        };
        Ok(samples.into_iter().filter_map(spellings).collect())
    }

    /// The distinct cells among the first of a column, unless its kind is declared.
    pub fn sample(&self, column: usize) -> impl Iterator<Item = Cell<'_>> + Clone {
        let sample = self.samples.get(&column).into_iter();
        sample.flat_map(|cells| (0..cells.distinct().len()).map(|code| cells.cell(code)))
    }

    /// The unit that the file declares for a column.
    pub fn unit(&self, column: usize) -> Option<Unit> {
        if let Declared::Numeric(unit) = self.outline.columns[column].declared { Some(unit) } else { None }
    }

    /// Shows each record to `visit`, in order, with its line.
    pub fn scan(&self, mut visit: impl FnMut(u64, &[Entry]) -> Next) -> Result<(), Fault> {
        self.grammar.scan(&self.text, &mut |line, entries| {
            if entries.iter().any(|&(column, _)| column >= self.outline.columns.len()) {
                return Err(Problem::Changed.into());
            }
            visit(line, entries).map_err(|fault| Fault { line: fault.line.or(Some(line)), ..fault })
        })
    }

    /// What a column holds where a record omits it.
    pub fn omitted(&self, column: usize) -> Value<'_> {
        self.grammar.omitted(column)
    }

    /// Omitted cells take no room in the file, so a small one could fill any memory with so many whole columns.
    pub fn check_room_for(&self, columns: usize) -> Result<(), Problem> {
        let cells = (self.outline.rows as u64).saturating_mul(columns as u64);
        if cells > most_unpacked(self.text.input.size) { Err(Problem::TooSparse(cells)) } else { Ok(()) }
    }
}

impl<'a> Value<'a> {
    const MISSING: Self = Self::Text(Cow::Borrowed(""));
    const ZERO: Self = Self::Number(0.0, "0");

    /// A number as programs write it. Anything else stays text, for its column to judge.
    fn number(spelling: &'a str) -> Self {
        match fast_float2::parse::<f64, _>(spelling) {
            Ok(value) if value.is_finite() => Self::Number(value, spelling),
            _ => Self::Text(spelling.into()),
        }
    }

    pub fn push_to(&self, builder: &mut Builder) -> Result<(), Problem> {
        match *self {
            Self::Text(ref text) if text.len() > MAX_CELL_BYTES => Err(Problem::CellTooLarge),
            Self::Text(ref text) => builder.push(Cell::text(trimmed(text))),
            Self::Number(value, text) if may_be_rounded(value, text) => {
                builder.push(Cell { text, unit: Some(Unit::Number) })
            }
            Self::Number(value, text) => builder.push_stored(value, Unit::Number, || text.to_owned()),
            Self::Time(seconds) => builder.push_stored(seconds, Unit::Time, || Unit::Time.spell(seconds)),
        }
    }
}

/// A file's text, which can be gone through more than once.
struct Text {
    input: Input,
    encoding: Option<&'static Encoding>,
    skipped_lines: u64,
}

impl Text {
    fn stream(&self) -> Result<Stream<'_>, Fault> {
        Stream::open(&self.input, self.encoding, self.skipped_lines)
    }

    /// Shows the numbered lines to `visit`, a batch at a time, without empty ones and those that start with `comment`.
    fn scan_lines(&self, comment: u8, mut visit: impl FnMut(&[(u64, &str)]) -> Next) -> Result<(), Fault> {
        let mut stream = self.stream()?;
        while !stream.is_exhausted {
            stream.fill(BATCH_BYTES)?;
            let bytes = stream.whole_lines()?;
            let mut lines = Vec::new();
            let mut done = Progress::default();
            for end in line_ends(bytes).chain(stream.is_exhausted.then_some(bytes.len())) {
                let line = bytes[done.bytes..end].trim_ascii();
                done = Progress { bytes: end, lines: done.lines + 1 };
                let number = stream.lines + done.lines;
                // A comment is not decoded, since old files credit their authors in any encoding.
                if line.first() != Some(&comment) {
                    let line = trimmed(decoded(line, self.encoding).map_err(|fault| fault.problem.at(number))?);
                    lines.extend((!line.is_empty()).then_some((number, line)));
                }
            }
            if visit(&lines)?.is_break() {
                break;
            }
            stream.consume(done);
        }
        Ok(())
    }
}

/// Parses lines on all threads, and shows their records to `visit` in order.
fn parse_lines<'a>(
    lines: &[(u64, &'a str)],
    parse: impl Fn(&'a str) -> Result<Vec<Entry<'a>>, Problem> + Sync,
    visit: &mut dyn FnMut(u64, &[Entry]) -> Next,
) -> Next {
    let records: Vec<_> = lines.par_iter().map(|&(_, line)| parse(line)).collect();
    for (&(line, _), record) in lines.iter().zip(records) {
        if visit(line, &record.map_err(|problem| problem.at(line))?)?.is_break() {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Puts a record in the order of its columns, and returns one that it holds twice.
fn sort_and_find_repeat(entries: &mut [Entry]) -> Option<usize> {
    entries.sort_unstable_by_key(|&(column, _)| column);
    entries.windows(2).find(|pair| pair[0].0 == pair[1].0).map(|pair| pair[0].0)
}
