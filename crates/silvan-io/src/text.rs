//! Reads a data frame's column of text by the rules for a column of a CSV file.
//!
//! A column is given as its distinct cells, each with its number of rows. Its *examples* are a few cells of each shape.
//! They are all that [`judge`] needs, so the examples of a table's parts, put end to end, decide for the whole table. The
//! notation that it finds settles what other cells leave open, such as the order of day and month.
//!
//! ```
//! use silvan::data::Unit;
//! use silvan_io::text::{Cell, examples, judge, read};
//!
//! let cell = |text| Cell { text, rows: 1, is_number: false };
//! let verdict = judge(&examples(&["31/01/1970", "?"].map(cell)))?;
//! assert_eq!(verdict.unit, Some(Unit::Time));
//! assert_eq!(read(&[cell("02/01/1970")], Unit::Time, &verdict.notation)?, [86_400.0]);
//! # Ok::<(), silvan_io::Problem>(())
//! ```

use std::collections::HashMap;

use silvan::data::{Concern, Kind, Notation, Schema, Unit};
use silvan::{Column, Model};

use crate::builder::Spellings;
use crate::column::infer::infer;
use crate::column::numbers::power_of_thousand;
use crate::column::parsed::Cells;
use crate::column::pattern::remark_on_pattern;
use crate::column::{Finished, MOST_NUMBERED_CLASSES, Reading, Trained};
use crate::conventions::Conventions;
use crate::error::Problem;
use crate::options::{DateOrder, Delimiter, Mark, ReadOptions};
use crate::quote::quoted;
use crate::value::{self, ClockFace, DateForm, Moment, Numeral, is_code, is_missing, may_be_rounded, trimmed};

/// A distinct cell of a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Cell<'a> {
    /// Its text.
    pub text: &'a str,
    /// The number of rows that hold it.
    pub rows: usize,
    /// Whether it is a number among the text. It then has a decimal point, whatever the text has.
    pub is_number: bool,
}

/// Enough to tell many numbers from a few codes.
const EXAMPLES_PER_SHAPE: usize = MOST_NUMBERED_CLASSES + 1;
/// Only a column of many units has more shapes, and that is text.
const MOST_SHAPES: usize = 256;
/// What a missing value becomes when a column of codes is turned into text.
const MISSING_CODES: [&str; 7] = ["", "nan", "NaN", "NA", "<NA>", "None", "null"];

/// What a column of text is.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Verdict {
    /// That of its values, or `None` if they are categories.
    pub unit: Option<Unit>,
    /// How its values are written.
    pub notation: Notation,
    /// What the user should know, as the rest of a sentence that starts with the column.
    pub note: Option<String>,
}

/// All about a cell that has a say in its column's kind.
#[derive(Default, PartialEq, Eq, Hash)]
struct Shape {
    is_missing: bool,
    is_number: bool,
    is_like_code: bool,
    has_leading_zero: bool,
    is_long: bool,
    /// Its unit, the mark that it proves, and whether it is ambiguous, zero or whole, or has a letter as its multiplier.
    numeral: Option<(String, Option<bool>, [bool; 4])>,
    power_of_thousand: Option<u32>,
    /// Its decimals up to three, and whether they start and end with a zero, which tells versions from numbers.
    fraction: Option<(usize, bool, bool)>,
    /// The orders in which it is a date, whether those by day and by month are one, and what it leaves open.
    moment: Option<([bool; 4], bool, DateForm, ClockFace)>,
    is_duration: bool,
}

impl Shape {
    fn of(Cell { text, is_number, .. }: Cell) -> Self {
        let cell = trimmed(text);
        if !cell.chars().any(char::is_numeric) {
            return Self { is_missing: is_missing(cell), is_like_code: is_like_code(text), ..Self::default() };
        }
        let parsed = Numeral::parse(cell);
        let value = parsed.as_ref().map(|numeral| numeral.value_preferring(Mark::Point));
        let numeral = parsed.zip(value).map(|(numeral, value)| {
            let mark = numeral.proven_mark().map(|mark| mark == Mark::Point);
            let traits = [numeral.is_ambiguous(), value == 0.0, value.fract() == 0.0, numeral.has_letter_multiplier()];
            (numeral.unit().to_owned(), mark, traits)
        });
        let decimals = value.and(cell.split_once('.')).map(|(_, decimals)| decimals);
        let moment = Moment::parse(cell).map(|moment| {
            let orders = [DateOrder::DayFirst, DateOrder::MonthFirst, DateOrder::YearFirst, DateOrder::NoYear];
            let seconds = orders.map(|order| moment.seconds(order));
            let face = match moment.clock_face() {
                ClockFace::TwoParts(first) => ClockFace::TwoParts(first.min(60)),
                ClockFace::ThreeParts(hours) => ClockFace::ThreeParts(hours.min(24)),
                other => other,
            };
            (seconds.map(|seconds| seconds.is_some()), seconds[0] == seconds[1], moment.date_form(), face)
        });
        Self {
            is_missing: is_missing(cell),
            is_like_code: is_like_code(text),
            has_leading_zero: is_code(cell),
            is_long: is_long(cell),
            is_number,
            numeral,
            power_of_thousand: value.and_then(power_of_thousand),
            fraction: decimals.map(|digits| (digits.len().min(3), digits.starts_with('0'), digits.ends_with('0'))),
            moment,
            is_duration: Unit::Duration.parse(cell).is_some(),
        }
    }
}

/// The first cells of each shape. The last of them also counts the rows of those that are left out.
pub fn examples<'a>(cells: &[Cell<'a>]) -> Vec<Cell<'a>> {
    let mut examples: Vec<Cell> = Vec::new();
    let mut kept: HashMap<Shape, (usize, usize)> = HashMap::new();
    for &cell in cells.iter().filter(|cell| cell.rows > 0) {
        let shape = Some(Shape::of(cell)).filter(|shape| kept.len() < MOST_SHAPES || kept.contains_key(shape));
        let (count, last) = kept.entry(shape.unwrap_or_default()).or_default();
        if *count < EXAMPLES_PER_SHAPE {
            *count += 1;
            *last = examples.len();
            examples.push(cell);
        } else {
            examples[*last].rows += cell.rows;
        }
    }
    examples
}

/// Whether the column of these examples holds numbers, dates or durations. Digits alone are codes, and so categories.
pub fn judge(examples: &[Cell]) -> Result<Verdict, Problem> {
    if examples.iter().all(|cell| is_like_code(cell.text)) || examples.iter().any(|cell| is_long(trimmed(cell.text))) {
        return Ok(Verdict::default());
    }
    let conventions = conventions_of_csv();
    let mut cells = collect(examples, Reading::Inferred, &conventions)?;
    let Some(first) = cells.present().next() else { return Ok(Verdict::default()) };
    let doubt = match (infer(&mut cells, false), cells.first_version()) {
        // Unlike a file, a frame could have held them as numbers.
        (Ok(Some(_)), Some(code)) => Some(format!(
            "{} looks like a version number, so the column is read as categories",
            quoted(cells.spellings.get(code))
        )),
        (Ok(Some(Finished { column: Column::Numeric { values, unit }, notation, .. })), _) if unit != Unit::Boolean => {
            let row = cells.spellings.first_row(first).unwrap_or_default();
            let value = unit.spell(values.iter().nth(row).unwrap_or_default());
            let kind = Kind::Numeric(unit).name();
            let cell = examples[row].text;
            let reading = if cell == value { String::new() } else { format!(" as {value}") };
            let note = format!("holds text that is read as {kind}, such as {}{reading}", quoted(cell));
            return Ok(Verdict { unit: Some(unit), notation, note: Some(note) });
        }
        (Ok(_), _) => cells.remarks.pop().map(|remark| remark.what),
        (Err(refusal), _) => Some(format!("{}, so the column is read as categories", describe(refusal.what))),
    };
    // Words among a few whole numbers, as in `2, 3, 4, more`, are plainly levels.
    let with_digits =
        || cells.present().map(|code| cells.spellings.get(code)).filter(|cell| cell.contains(char::is_numeric));
    let is_plain = with_digits().count() <= MOST_NUMBERED_CLASSES && with_digits().all(is_like_code);
    let note = doubt.filter(|_| !is_plain).map(|doubt| format!("may be misread: {doubt}"));
    Ok(Verdict { note, ..Verdict::default() })
}

/// What is amiss with training on these distinct levels, among the rows that have one: they may be numbers or dates in
/// an unknown spelling, or ids, or free text.
pub fn judge_levels(levels: &[impl AsRef<str>], present: usize) -> Option<String> {
    remark_on_pattern(levels, present).or_else(|| Some(Concern::of_levels(levels, present)?.to_string()))
}

/// The value of each cell, in a column that [`judge`] found to be of this unit and notation. Cells of no rows are NaN.
pub fn read(cells: &[Cell], unit: Unit, notation: &Notation) -> Result<Vec<f64>, Problem> {
    let conventions = conventions_beside(notation);
    let finished = collect(cells, Reading::Remembered(unit, notation), &conventions)?.require(unit);
    Ok(values(&finished.map_err(|refusal| refusal.what)?.column))
}

/// Like [`read`], for a numeric feature of a model, with a note on whatever differs from training.
pub fn read_for(cells: &[Cell], model: &Model, feature: usize, unit: Unit) -> Result<(Vec<f64>, Vec<String>), Problem> {
    let reading = Reading::Trained(Trained { model, feature, unit });
    let remembered = reading.remembered();
    let conventions = conventions_beside(remembered).for_model(Some(model.schema()));
    let as_programs_write = |cell: &Cell| if cell.rows > 0 { unit.parse(cell.text) } else { Some(f64::NAN) };
    if *remembered == Notation::default()
        && let Some(mut values) = cells.iter().map(as_programs_write).collect::<Option<Vec<_>>>()
    {
        conventions.blank_declared(&mut values, unit);
        return Ok((values, Vec::new()));
    }
    let finished = collect(cells, reading, &conventions)?.require(unit).map_err(|refusal| refusal.what)?;
    let Finished { column, remarks, .. } = finished.with_remark_on_percent(remembered);
    let without_option = |remark: &str| remark.rsplit_once("; --").map_or(remark, |(start, _)| start).to_owned();
    Ok((values(&column), remarks.iter().map(|remark| without_option(&remark.what)).collect()))
}

/// The values of this unit that were declared missing when a model was trained.
pub fn missing_values(schema: &Schema, unit: Unit) -> Vec<f64> {
    Conventions::as_given(&ReadOptions::default()).for_model(Some(schema)).missing_values(unit)
}

/// The values of this unit that would be missing if this spelling were declared so.
pub fn spelled_values(spelling: String, unit: Unit) -> Vec<f64> {
    Conventions::as_given(&ReadOptions { missing: vec![spelling], ..ReadOptions::default() }).missing_values(unit)
}

/// What is wrong with a cell, without the command's options that would mend it.
pub fn describe(problem: Problem) -> String {
    match problem {
        Problem::Stray { value, expected, .. } | Problem::WrongKind { value, expected, .. } => {
            format!("{} is not {expected} like the other values", quoted(&value))
        }
        Problem::AmbiguousNumber(value) => {
            format!("{} could have a decimal mark or a thousands separator", quoted(&value))
        }
        Problem::AmbiguousDate(value) => format!("{} could start with the day or the month", quoted(&value)),
        Problem::MixedConventions { value, what } => {
            format!("{} has a different {what} from other values", quoted(&value))
        }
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

/// A frame has no delimiter that could speak against a remembered decimal mark. Without one, `1.234` has a point.
fn conventions_beside(remembered: &Notation) -> Conventions {
    match remembered.mark {
        Some(_) => Conventions::as_given(&ReadOptions::default()),
        None => Conventions::of_typed_file(&ReadOptions::default(), std::iter::empty::<std::iter::Empty<_>>()),
    }
}

/// A column with one row for each of the cells.
fn collect<'c>(cells: &[Cell], reading: Reading<'c>, conventions: &'c Conventions) -> Result<Cells<'c>, Problem> {
    let mut spellings = Spellings::default();
    for cell in cells {
        let text = if cell.rows > 0 { trimmed(cell.text) } else { "" };
        spellings.push(value::Cell { text, unit: cell.is_number.then_some(Unit::Number) })?;
    }
    let mut collected = Cells::new(spellings, reading, conventions);
    let mut counts = vec![0; collected.counts.len()];
    for (&code, cell) in collected.spellings.codes.iter().zip(cells) {
        counts[code as usize] += if collected.counts[code as usize] > 0 { cell.rows } else { 0 };
    }
    collected.counts = counts;
    Ok(collected)
}

fn values(column: &Column) -> Vec<f64> {
    match column {
        Column::Numeric { values, .. } => values.iter().collect(),
        Column::Categorical { .. } => unreachable!("a column of a required unit is numeric"),
    }
}
