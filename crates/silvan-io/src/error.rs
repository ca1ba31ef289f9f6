//! What can be wrong with a table, and what its user should do about it.

use std::sync::Arc;
use std::{fmt, io};

use crate::limits::{
    MAX_CELL_BYTES, MAX_CLASSES, MAX_COLUMNS, MAX_LIBSVM_INDEX, MAX_PACKING_RATIO, MAX_PIPED_BYTES, MAX_ROW_BYTES,
};
use crate::quote::{quoted, quoted_list};

/// The different cells that a message names, of those that do not suit a column.
pub(crate) const MOST_STRAYS_NAMED: usize = 10;

/// A problem with a file, and where it is. Any others that were found with it are shown on further lines.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The file, line and column.
    pub place: Place,
    /// What is wrong there.
    pub problem: Box<Problem>,
    others: Vec<Error>,
}

impl Error {
    /// Fails with all of these errors, unless there are none.
    pub(crate) fn of_all(errors: impl IntoIterator<Item = Self>) -> Result<(), Self> {
        let mut errors = errors.into_iter().flat_map(Self::into_each);
        errors.next().map_or(Ok(()), |first| Err(Self { others: errors.collect(), ..first }))
    }

    /// The values, or else all the errors together.
    pub(crate) fn unless_any<T>(results: impl IntoIterator<Item = Result<T, Self>>) -> Result<Vec<T>, Self> {
        let mut errors = Vec::new();
        let values = results.into_iter().filter_map(|result| result.map_err(|error| errors.push(error)).ok()).collect();
        Self::of_all(errors).map(|()| values)
    }

    /// An error for each of the problems that were found together.
    pub fn into_each(mut self) -> Vec<Self> {
        let others = std::mem::take(&mut self.others);
        std::iter::once(self).chain(others).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.place, self.problem)?;
        self.others.iter().try_for_each(|other| write!(f, "\n{other}"))
    }
}

/// A file, or a line, column or cell of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The file's name as its user gave it.
    pub file: String,
    /// The line of a text file, or the row of a sheet or Parquet file, from 1.
    pub line: Option<u64>,
    /// The column's name.
    pub column: Option<String>,
    pub(crate) counts_rows: bool,
    /// The first row and the name of each part, if the table is a folder. Its rows are counted through all of them.
    pub(crate) parts: Arc<[(u64, String)]>,
}

impl Place {
    pub(crate) fn file(name: impl fmt::Display) -> Self {
        Self { file: name.to_string(), ..Self::default() }
    }

    pub(crate) fn at(&self, line: Option<u64>) -> Self {
        Self { line, ..self.clone() }
    }

    pub(crate) fn in_column(&self, name: &str) -> Self {
        Self { column: Some(name.to_owned()), ..self.clone() }
    }

    pub(crate) fn error(&self, fault: impl Into<Fault>) -> Error {
        let Fault { line, problem } = fault.into();
        Error { place: self.at(line.or(self.line)), problem: Box::new(problem), others: Vec::new() }
    }

    pub(crate) fn word_for_line(&self) -> &'static str {
        if self.counts_rows { "row" } else { "line" }
    }

    pub(crate) fn note(&self, text: impl fmt::Display) -> String {
        format!("{self}: {text}")
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.file)?;
        if let Some(mut line) = self.line {
            if let Some((first, part)) = self.parts.iter().rfind(|&&(first, _)| first <= line) {
                write!(f, ", part {part:?}")?;
                line -= first - 1;
            }
            write!(f, ", {} {line}", self.word_for_line())?;
        }
        self.column.iter().try_for_each(|name| write!(f, ", column {}", quoted(name)))
    }
}

/// A problem found by code that knows the line at most, and not the file.
#[derive(Debug)]
pub(crate) struct Fault {
    pub line: Option<u64>,
    pub problem: Problem,
}

impl<P: Into<Problem>> From<P> for Fault {
    fn from(problem: P) -> Self {
        Self { line: None, problem: problem.into() }
    }
}

/// The reasons for which a file is refused.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "each message describes its variant")]
#[non_exhaustive]
pub enum Problem {
    #[error("{0}")]
    Io(#[from] io::Error),
    #[error("cannot be read as {format} ({cause}); save or download it again")]
    Damaged { format: &'static str, cause: String },
    #[error("is {0}, not a table that Silvan reads; give a CSV, Parquet, xlsx, JSON, ARFF or libsvm file")]
    OtherFormat(&'static str),
    #[error("cannot be read as {format}: {fault}")]
    Malformed { format: &'static str, fault: String },
    #[error(
        "is one JSON object, not a list of rows; write an object for each row, as orient=\"records\" does in pandas"
    )]
    JsonWithoutRows,
    #[error("its part {name:?} {problem}")]
    InPart { name: String, problem: Box<Problem> },
    #[error("changed while it was being read; try again")]
    Changed,
    #[error("is not valid {0} text; name its encoding with --encoding, such as windows-1252, gbk or utf-16le")]
    Encoding(&'static str),
    #[error("is UTF-16 text without a byte-order mark; read it with --encoding {0}")]
    UnmarkedUtf16(&'static str),
    #[error("has no rows of data")]
    NoRows,
    #[error("has no sheet {}; --sheet takes one of {choices}", quoted(.name))]
    NoSuchSheet { name: String, choices: String },
    #[error("is not a workbook; leave out --sheet")]
    NotAWorkbook,

    #[error(
        "a quote opens here and does not close at the end of a cell; close it and double any quote inside, or read stray quotes as text with --quote loose"
    )]
    OpenQuote,
    #[error("ends inside quotes, so the file seems cut off; save or download it again, or give --skip-bad-rows")]
    CutOff,
    #[error("has {found} cell{} where the table has {expected}{also}; fix it, leave it out with --skip-bad-rows, or give --pad-short-rows if it only omits its last cells", plural(*.found))]
    ShortRow { found: usize, expected: usize, also: String },
    #[error(
        "has {found} cells where the table has {expected}{also}; put quotes around any cell that holds the delimiter, or leave the row out with --skip-bad-rows"
    )]
    LongRow { found: usize, expected: usize, also: String },
    #[error("has {} in cell {position}, outside the table's columns{also}; name that column, quote or delete the text, or leave the row out with --skip-bad-rows", quoted(.value))]
    OutsideTable { value: String, position: usize, also: String },
    #[error("has {names} names above rows of {cells} cell{}; give --pad-short-rows if the last columns are empty, or --skip {line} if this line is a title", plural(*.cells))]
    LongHeader { names: usize, cells: usize, line: u64 },
    #[error("has {names} name{} above rows of {cells} cells; name every column, or do without names with --skip {line}", plural(*.names))]
    ShortHeader { names: usize, cells: usize, line: u64 },
    #[error("has {names} names above rows of {} cells; add the missing name, or give --header if it is the first column that has none", .names + 1)]
    UnnamedColumn { names: usize },
    #[error(
        "has {names} names above rows of {cells} cells; if numbers have commas, as in 1,5, save the file with quotes or semicolons; otherwise name every column, or give --header if only the first has no name"
    )]
    DecimalCommas { names: usize, cells: usize },
    #[error("repeats the header with its names in another order; give all parts of the file one order of columns")]
    ReorderedHeader,
    #[error("could hold column names or data; say which with --header or --no-header")]
    AmbiguousHeader,

    #[error("has no column {}; its columns are {choices}", quoted(.name))]
    NoSuchColumn { name: String, choices: String },
    #[error("{} matches the columns {choices}, which differ only in letter case; spell one exactly", quoted(.name))]
    AmbiguousName { name: String, choices: String },
    #[error("lacks the model's column{} {names}; its columns are {choices}", plural(*.count))]
    MissingFeatures { count: usize, names: String, choices: String },
    #[error(
        "starts with {choices}, and not with the model's columns {names}; rename them, or give --no-header if that row is data"
    )]
    ForeignHeader { names: String, choices: String },
    #[error("has {found} column{} and the model has {expected} feature{}, with no names to match them by; give the features alone, in their order, or add a header", plural(*.found), plural(*.expected))]
    ColumnCount { found: usize, expected: usize },
    #[error("has no column {} with the true values; name it with --target", quoted(.0))]
    NoTarget(String),
    #[error("the model has {expected} target{}, and --target names {found}", plural(*.expected))]
    TargetCount { found: usize, expected: usize },
    #[error("has no column to learn from besides the target {}; check --delimiter and --ignore", quoted(.0))]
    NoFeatures(String),
    #[error("has no column left to learn from; check --ignore")]
    AllIgnored,
    #[error("is named by both {0} and {1}; leave it out of one")]
    TwoRoles(&'static str, &'static str),
    #[error("has no values, so it cannot be the target; choose another --target")]
    EmptyTarget,
    #[error("has only the class {}, so there is nothing to learn; choose another --target", quoted(.0))]
    OneClass(String),
    #[error("a weight must be a number that is not negative; fix the cell, or choose another --weight")]
    BadWeight,
    #[error("every row needs a date or a number here; fix the cell, or choose another --time")]
    BadTime,
    #[error(
        "holds dates, but a survival time counts from the start of each row; subtract that date, or choose another --target"
    )]
    DatesForSurvival,
    #[error("{} is not a number or a duration; with --event, --target must name the column of times", quoted(.0))]
    TextForSurvival(String),
    #[error(
        "{0} is not a survival time, which must be finite and not negative; fix the cell, or read it as a missing value with --missing"
    )]
    BadSurvivalTime(String),
    #[error("holds durations, but the model was trained on numbers; write the times in the unit of training")]
    DurationsForNumbers,
    #[error("has no column {} with the events; name it with --event", quoted(.0))]
    NoEventColumn(String),
    #[error("has no values, so it cannot tell which rows had the event; choose another --event")]
    EmptyEvents,
    #[error("holds {values}; say which value means the event with --event-value{advice}")]
    UnclearEvent { values: String, advice: &'static str },
    #[error(
        "holds {0}, and by its name it may mark the rows without the event; say which value means the event with --event-value"
    )]
    EventOrOpposite(String),
    #[error("holds only {0}, so no row has an event; choose another --event, or give --event-value")]
    NoEvent(String),
    #[error("is empty, and elsewhere holds only the event {0}; give the rows without the event a value too, such as 0")]
    EventOrNothing(String),
    #[error("has no value {}; --event-value takes one of {values}", quoted(.value))]
    NoSuchEvent { value: String, values: String },
    #[error("{} did not occur in training, where the event was {events}; fix the cell, or say which value means the event with --event-value", quoted(.value))]
    UnknownEvent { value: String, events: String },
    #[error("{0}")]
    Engine(#[from] silvan::Error),
    #[error("holds {0}, which cannot be a feature; leave it out with --ignore")]
    UnsupportedColumn(String),

    #[error("{} is not {expected} like the rest of the column{}; fix it, read it as a missing value with --missing, or read the column as text with {option}", quoted(.value), nor(.others))]
    Stray { value: String, others: Vec<String>, expected: &'static str, option: &'static str },
    #[error("{} is not {expected}, which this column must hold{}; fix it, or read it as a missing value with --missing", quoted(.value), nor(.others))]
    WrongKind { value: String, others: Vec<String>, expected: &'static str },
    #[error("{} could have a decimal mark or a thousands separator; say which mark is decimal with --decimal point or --decimal comma", quoted(.0))]
    AmbiguousNumber(String),
    #[error("{} could start with the day or the month; say which with --dates dmy or --dates mdy", quoted(.0))]
    AmbiguousDate(String),
    #[error("{} has a different {what} from the rest of the column; write them all one way, or read the column as text with --categorical", quoted(.value))]
    MixedConventions { value: String, what: &'static str },
    #[error("{} has a different unit or currency from the {} used in training; convert the column to that unit", quoted(.value), quoted(.trained))]
    OtherUnit { value: String, trained: String },
    #[error(
        "has {classes} different values in {rows} rows, which is too many for classification; choose another --target, \
         or --task regress for numbers"
    )]
    NotClasses { classes: usize, rows: usize },
    #[error("has {0} classes, and the limit is {MAX_CLASSES}; choose another --target, or --task regress for numbers")]
    TooManyClasses(usize),

    #[error("has more than {MAX_COLUMNS} columns, which is the limit")]
    TooManyColumns,
    #[error("has the index {0}, and the limit is {MAX_LIBSVM_INDEX}; number the features without gaps")]
    IndexTooLarge(usize),
    #[error(
        "omits nearly all of its {0} cells, which are too many to hold; only ARFF and libsvm features that are all numbers stay sparse, so leave columns out with --ignore"
    )]
    TooSparse(u64),
    #[error("has a cell of more than {} MiB, which is the limit; look for a quote that is not closed", MAX_CELL_BYTES >> 20)]
    CellTooLarge,
    #[error("has a row of more than {} MiB, which is the limit", MAX_ROW_BYTES >> 20)]
    RowTooLarge,
    #[error(
        "unpacks to more than {MAX_PACKING_RATIO} times its size, which is the limit; if it is a real table, save it as plain CSV"
    )]
    UnpacksTooLarge,
    #[error(
        "omits over {MAX_PACKING_RATIO} cells for each that it has, which is the limit; check the header, or write the empty cells out"
    )]
    MostlyAbsent,
    #[error("holds more than {} GiB, which is the limit for a pipe; save it as a file", MAX_PIPED_BYTES >> 30)]
    PipeTooLarge,
    #[error("does not fit in memory; use fewer rows, or leave columns out with --ignore")]
    OutOfMemory,

    #[error("is also an input, and would be overwritten; choose another name for the output")]
    OverwritesInput,
    #[error("cannot hold the output; give the name of a file")]
    OutputIsNoFile,
    #[error("is named as a .{ending} file, but {reason}; end the name in {endings}")]
    MisnamedOutput { ending: String, reason: &'static str, endings: &'static str },
    #[error("would have {count} {what}, and a sheet holds {limit}; end the name in .csv or .parquet")]
    SheetTooSmall { count: usize, limit: usize, what: &'static str },
    #[error("is a terminal, and the output is not text; redirect it, or give the name of a file")]
    BinaryOnTerminal,
    #[error("is no longer being read")]
    ClosedPipe,
    #[error("cannot be written: {0}")]
    Unwritable(io::Error),
}

impl Problem {
    pub(crate) fn at(self, line: u64) -> Fault {
        Fault { line: Some(line), problem: self }
    }

    pub(crate) fn damaged(format: &'static str, cause: impl fmt::Display) -> Self {
        Self::Damaged { format, cause: cause.to_string() }
    }
}

impl From<std::collections::TryReserveError> for Problem {
    fn from(_: std::collections::TryReserveError) -> Self {
        Self::OutOfMemory
    }
}

/// The rest of a sentence about the first stray cell of a column.
fn nor(others: &[String]) -> String {
    match others.len() {
        0 => String::new(),
        1 => format!(", nor is {}", quoted_list(others)),
        2..MOST_STRAYS_NAMED => format!(", nor are {}", quoted_list(others)),
        _ => format!(", nor are {} and more", quoted_list(&others[..MOST_STRAYS_NAMED - 1])),
    }
}

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}
