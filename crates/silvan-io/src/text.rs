//! Reads a data frame's column of text by the rules for a column of a CSV file.
//!
//! A column is given as its distinct cells, each with its number of rows. Its *examples* are a few cells of each shape.
//! They are all that [`judge`] needs, so the examples of a table's parts, put end to end, decide for the whole table. Read
//! beside later cells, they also settle what those leave open, such as the order of day and month.
//!
//! ```
//! use silvan::data::Unit;
//! use silvan_io::text::{examples, judge, read};
//!
//! let trained = examples(&[("31/01/1970", 5), ("?", 1)]);
//! assert_eq!(judge(&trained)?.unit, Some(Unit::Time));
//! assert_eq!(read(&[("02/01/1970", 1)], Unit::Time, &trained)?, [86_400.0]);
//! # Ok::<(), silvan_io::Problem>(())
//! ```

use std::collections::HashMap;

use silvan::data::{Kind, Unit};
use silvan::{Column, Model};

use crate::builder::Spellings;
use crate::column::infer::infer;
use crate::column::parsed::Cells;
use crate::column::{AtRow, MOST_NUMBERED_CLASSES, Trained};
use crate::conventions::Conventions;
use crate::error::Problem;
use crate::options::{DateOrder, Delimiter, Mark, ReadOptions};
use crate::quote::quoted;
use crate::value::{self, Moment, Numeral, is_code, is_missing, may_be_rounded, trimmed};

/// A distinct cell, and the number of rows that hold it.
pub type Cell<'a> = (&'a str, usize);

/// Enough to tell many numbers from a few codes.
const EXAMPLES_PER_SHAPE: usize = MOST_NUMBERED_CLASSES + 1;
/// Only a column of many units has more shapes, and that is text.
const MOST_SHAPES: usize = 64;
/// Makes the examples outweigh the cells that are read beside them.
const EXAMPLE_WEIGHT: usize = 1 << 16;
/// What a missing value becomes when a column of codes is turned into text.
const MISSING_CODES: [&str; 7] = ["", "nan", "NaN", "NA", "<NA>", "None", "null"];

/// What a column of text is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// That of its values, or `None` if they are categories.
    pub unit: Option<Unit>,
    /// What the user should know, as the rest of a sentence that starts with the column.
    pub note: Option<String>,
}

/// All about a cell that has a say in its column's kind.
#[derive(Default, PartialEq, Eq, Hash)]
struct Shape {
    is_missing: bool,
    is_like_code: bool,
    has_leading_zero: bool,
    is_long: bool,
    /// Its unit, the mark that it proves, and whether it is ambiguous, zero or whole.
    numeral: Option<(String, Option<bool>, [bool; 3])>,
    /// Whether it is a date by day and by month, and whether those are one.
    moment: Option<[bool; 3]>,
    is_duration: bool,
}

impl Shape {
    fn of(text: &str) -> Self {
        let cell = trimmed(text);
        if !cell.chars().any(char::is_numeric) {
            return Self { is_missing: is_missing(cell), is_like_code: is_like_code(text), ..Self::default() };
        }
        let numeral = Numeral::parse(cell).map(|numeral| {
            let value = numeral.value(Mark::Point).or(numeral.value(Mark::Comma)).unwrap_or_default();
            let mark = numeral.proven_mark().map(|mark| mark == Mark::Point);
            (numeral.unit().to_owned(), mark, [numeral.is_ambiguous(), value == 0.0, value.fract() == 0.0])
        });
        let moment = Moment::parse(cell).map(|moment| {
            let [by_day, by_month] = [DateOrder::DayFirst, DateOrder::MonthFirst].map(|order| moment.seconds(order));
            [by_day.is_some(), by_month.is_some(), by_day == by_month]
        });
        Self {
            is_missing: is_missing(cell),
            is_like_code: is_like_code(text),
            has_leading_zero: is_code(cell),
            is_long: is_long(cell),
            numeral,
            moment,
            is_duration: Unit::Duration.parse(cell).is_some(),
        }
    }
}

/// The first cells of each shape. The last of them also counts the rows of those that are left out.
pub fn examples<'a>(cells: &[Cell<'a>]) -> Vec<Cell<'a>> {
    let mut examples: Vec<Cell> = Vec::new();
    let mut kept: HashMap<Shape, (usize, usize)> = HashMap::new();
    for &(cell, rows) in cells.iter().filter(|(_, rows)| *rows > 0) {
        let shape = Some(Shape::of(cell)).filter(|shape| kept.len() < MOST_SHAPES || kept.contains_key(shape));
        let (count, last) = kept.entry(shape.unwrap_or_default()).or_default();
        if *count < EXAMPLES_PER_SHAPE {
            *count += 1;
            *last = examples.len();
            examples.push((cell, rows));
        } else {
            examples[*last].1 += rows;
        }
    }
    examples
}

/// Whether the column of these examples holds numbers, dates or durations. Digits alone are codes, and so categories.
pub fn judge(examples: &[Cell]) -> Result<Verdict, Problem> {
    if examples.iter().all(|(cell, _)| is_like_code(cell)) || examples.iter().any(|(cell, _)| is_long(trimmed(cell))) {
        return Ok(Verdict::default());
    }
    let conventions = conventions_of_csv();
    let mut cells = collect(examples, &[], &conventions)?;
    let Some(first) = cells.present().next() else { return Ok(Verdict::default()) };
    let doubt = match infer(&mut cells, false) {
        Ok(Some(Column::Numeric { values, unit })) if unit != Unit::Boolean => {
            let row = cells.spellings.first_row(first).unwrap_or_default();
            let value = unit.spell(values.iter().nth(row).unwrap_or_default());
            let kind = Kind::Numeric(unit).name();
            let cell = examples[row].0;
            let reading = if cell == value { String::new() } else { format!(" as {value}") };
            let note = format!("holds text that is read as {kind}, such as {}{reading}", quoted(cell));
            return Ok(Verdict { unit: Some(unit), note: Some(note) });
        }
        Ok(_) => cells.remarks.pop().map(|remark| remark.what),
        Err(refusal) => Some(format!("{}, so the column is read as categories", describe(refusal.what))),
    };
    // Words among a few whole numbers, as in `2, 3, 4, more`, are plainly levels.
    let with_digits =
        || cells.present().map(|code| cells.spellings.get(code)).filter(|cell| cell.contains(char::is_numeric));
    let is_plain = with_digits().count() <= MOST_NUMBERED_CLASSES && with_digits().all(is_like_code);
    let note = doubt.filter(|_| !is_plain).map(|doubt| format!("is in doubt: {doubt}"));
    Ok(Verdict { unit: None, note })
}

/// The value of each cell, in a column that [`judge`] found to be of this unit. Cells of no rows are NaN.
pub fn read(cells: &[Cell], unit: Unit, examples: &[Cell]) -> Result<Vec<f64>, Problem> {
    values(collect(cells, examples, &conventions_of_csv())?.require(unit), cells.len())
}

/// Like [`read`], for a numeric feature of a model that has no examples. Its thresholds settle a number such as `1,234`.
pub fn read_for(cells: &[Cell], model: &Model, feature: usize, unit: Unit) -> Result<Vec<f64>, Problem> {
    let as_programs_write = |&(cell, rows): &Cell| if rows > 0 { unit.parse(cell) } else { Some(f64::NAN) };
    if let Some(values) = cells.iter().map(as_programs_write).collect() {
        return Ok(values);
    }
    let conventions = Conventions::of_typed_file(&ReadOptions::default(), std::iter::empty::<std::iter::Empty<_>>());
    let mut collected = collect(cells, &[], &conventions)?;
    let column = match collected.require(unit) {
        Err(AtRow { what: Problem::AmbiguousNumber(_), .. }) => collected.require_as(Trained { model, feature, unit }),
        column => column,
    };
    values(column, cells.len())
}

/// What is wrong with a cell, without the command's options that would mend it.
pub fn describe(problem: Problem) -> String {
    match problem {
        Problem::Stray { value, expected, .. }
        | Problem::StrayUnderHeader { value, expected, .. }
        | Problem::WrongKind { value, expected } => {
            format!("{} is not {expected} like the other values", quoted(&value))
        }
        Problem::AmbiguousNumber(value) => {
            format!("{} could have a decimal mark or a thousands separator", quoted(&value))
        }
        Problem::AmbiguousDate(value) => format!("{} could start with the day or the month", quoted(&value)),
        Problem::MixedConventions { value, what } => format!("{} has another {what} than other values", quoted(&value)),
        other => other.to_string(),
    }
}

fn is_like_code(text: &str) -> bool {
    let cell = trimmed(text);
    MISSING_CODES.contains(&text) || !cell.is_empty() && cell.bytes().all(|byte| byte.is_ascii_digit())
}

fn is_long(cell: &str) -> bool {
    cell.parse().is_ok_and(|value| may_be_rounded(value, cell))
}

fn conventions_of_csv() -> Conventions {
    Conventions::of_text(&ReadOptions::default(), Delimiter::Byte(b','), std::iter::empty::<std::iter::Empty<_>>())
}

/// A column with one row for each of the cells, and then one for each example.
fn collect<'c>(cells: &[Cell], examples: &[Cell], conventions: &'c Conventions) -> Result<Cells<'c>, Problem> {
    let weighted = examples.iter().map(|&(cell, rows)| (cell, rows.saturating_mul(EXAMPLE_WEIGHT)));
    let all = cells.iter().copied().chain(weighted);
    let mut spellings = Spellings::default();
    all.clone()
        .try_for_each(|(cell, rows)| spellings.push(value::Cell::text(if rows > 0 { trimmed(cell) } else { "" })))?;
    let mut collected = Cells::new(spellings, conventions);
    let mut counts = vec![0; collected.counts.len()];
    for (&code, (_, rows)) in collected.spellings.codes.iter().zip(all) {
        counts[code as usize] += if collected.counts[code as usize] > 0 { rows } else { 0 };
    }
    collected.counts = counts;
    Ok(collected)
}

fn values(column: Result<Column, AtRow<Problem>>, count: usize) -> Result<Vec<f64>, Problem> {
    match column.map_err(|refusal| refusal.what)? {
        Column::Numeric { values, .. } => Ok(values.iter().take(count).collect()),
        Column::Categorical { .. } => unreachable!("a column of a required unit is numeric"),
    }
}
