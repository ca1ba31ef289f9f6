//! Gives a column its meaning, from all of its cells.

mod elapsed;
pub(crate) mod infer;
mod levels;
pub(crate) mod numbers;
pub(crate) mod parsed;
pub(crate) mod pattern;
mod start;
mod times;
mod trained;

use silvan::Column;
use silvan::data::{Notation, Unit};

use self::numbers::{remark_on_grouping, remark_on_lost_percent, remark_on_version};
use self::parsed::Cells;
pub(crate) use self::start::start;
pub use self::trained::Trained;
use crate::builder::Builder;
use crate::conventions::Conventions;
use crate::error::Problem;
use crate::limits::MAX_CLASSES;
use crate::options::Mark;
use crate::value::plain_number;

/// How a column is to be read.
#[derive(Clone, Copy, Debug)]
pub enum Reading<'a> {
    /// As whatever its cells turn out to be.
    Inferred,
    /// As numbers, booleans, times or durations. Any other cell is an error.
    Numeric(Unit),
    /// The same, where the notation of training settles what the cells leave open.
    Remembered(Unit, &'a Notation),
    /// As a feature of a model, whose notation and splits settle what the cells leave open.
    Trained(Trained<'a>),
    /// As levels. Cells take the spelling of these known levels, which are never missing values.
    Categorical(&'a [String]),
    /// As levels too, but each keeps its first spelling: `1.0` does not become `1`.
    Labels(&'a [String]),
    /// As levels spelled exactly like the cells. Nothing counts as missing.
    Verbatim,
    /// As labels if it is text or a few whole numbers, and otherwise as numbers.
    Target,
    /// As the times of a survival target: numbers or durations. With the notation of training, only numbers.
    Elapsed(Option<&'a Notation>),
}

static PLAIN: Notation = Notation { mark: None, unit: None, dates: None, clock: None };

impl<'a> Reading<'a> {
    /// The unit that the cells must have, if they must be numeric.
    pub(crate) fn unit(self) -> Option<Unit> {
        match self {
            Self::Numeric(unit) | Self::Remembered(unit, _) | Self::Trained(Trained { unit, .. }) => Some(unit),
            // Durations are told by their spellings.
            Self::Elapsed(_) => Some(Unit::Number),
            _ => None,
        }
    }

    /// How the column was written in training, as far as that is known.
    pub(crate) fn remembered(self) -> &'a Notation {
        match self {
            Self::Remembered(_, notation) | Self::Elapsed(Some(notation)) => notation,
            Self::Trained(Trained { model, feature, .. }) => model.schema().notations().feature(feature),
            _ => &PLAIN,
        }
    }

    /// Whether a model has a say in what the numbers are.
    fn is_for_model(self) -> bool {
        matches!(self, Self::Trained(_)) || *self.remembered() != PLAIN
    }

    /// Whether stored durations count as numbers of seconds, as they do in a target or a weight.
    pub(crate) fn counts_seconds(self) -> bool {
        matches!(self, Self::Target | Self::Numeric(Unit::Number) | Self::Remembered(Unit::Number, _))
    }
}

/// What kind of answer a model gives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Task {
    /// One of some classes.
    Classify,
    /// A number.
    Regress,
}

/// A target with at most this many distinct whole numbers is classified.
pub(crate) const MOST_NUMBERED_CLASSES: usize = 20;

/// A label may be spelled in a few ways, such as `1` and `1.0`.
const SPELLINGS_PER_CLASS: usize = 4;

/// A problem with a column, or a remark on it, and the row that shows it.
pub(crate) struct AtRow<T> {
    pub row: Option<usize>,
    pub what: T,
}

/// The engine's column, how it was written, and any remarks for the user.
pub(crate) struct Finished {
    pub column: Column<'static>,
    pub notation: Notation,
    pub remarks: Vec<AtRow<String>>,
}

impl Finished {
    fn new(column: Column<'static>, remarks: Vec<AtRow<String>>) -> Self {
        Self { column, notation: Notation::default(), remarks }
    }

    fn into_categorical(self) -> Self {
        Self::new(self.column.into_categorical(), self.remarks)
    }

    pub(crate) fn with_remark_on_percent(mut self, remembered: &Notation) -> Self {
        if let Column::Numeric { values, .. } = &self.column {
            self.remarks.extend(remark_on_lost_percent(values.iter(), &self.notation, remembered));
        }
        self
    }
}

/// Turns collected cells into the engine's column.
pub(crate) fn finish(
    builder: Builder,
    reading: Reading,
    conventions: &Conventions,
) -> Result<Finished, AtRow<Problem>> {
    let numeric = |mut values: Vec<f64>, unit, notation, remark: Option<AtRow<String>>| {
        conventions.blank_declared(&mut values, unit);
        values.shrink_to_fit();
        Finished { column: Column::Numeric { values: values.into(), unit }, notation, remarks: Vec::from_iter(remark) }
    };
    let finished = match builder {
        Builder::Abandoned => return Err(AtRow { row: None, what: Problem::Changed }),
        Builder::Spellings(spellings) => finish_spellings(Cells::new(spellings, reading, conventions), reading)?,
        Builder::Times { values, unit } => numeric(values, unit, Notation::default(), None),
        Builder::Amounts(amounts) => {
            let notation = amounts.notation(conventions);
            let grouped = amounts.grouped.filter(|_| notation.mark != reading.remembered().mark);
            let remark = grouped.map(|(row, cell)| AtRow { row: Some(row), what: remark_on_grouping(cell) });
            numeric(amounts.values, Unit::Number, notation, remark)
        }
        Builder::Numbers { values, versions, .. } => {
            let version = versions.found().filter(|_| matches!(reading, Reading::Inferred | Reading::Target));
            let remark = version.map(|(row, cell)| AtRow { row: Some(row), what: remark_on_version(cell) });
            let notation = Notation { mark: conventions.notable_mark(), ..Notation::default() };
            let finished = numeric(values, Unit::Number, notation, remark);
            match (&finished.column, reading) {
                (Column::Numeric { values, .. }, Reading::Target) if are_class_numbers(values.iter()) => {
                    finished.into_categorical()
                }
                _ => finished,
            }
        }
    };
    Ok(finished.with_remark_on_percent(reading.remembered()))
}

fn finish_spellings(mut cells: Cells, reading: Reading) -> Result<Finished, AtRow<Problem>> {
    let known = match reading {
        Reading::Verbatim => return Ok(Finished::new(levels::verbatim(cells.spellings), Vec::new())),
        Reading::Numeric(unit) | Reading::Remembered(unit, _) => return cells.require(unit),
        Reading::Elapsed(trained) => return cells.require_elapsed(trained.is_some()),
        Reading::Trained(feature) => return cells.require_as(feature),
        Reading::Categorical(known) | Reading::Labels(known) => known,
        Reading::Inferred | Reading::Target => match infer::infer(&mut cells, matches!(reading, Reading::Target))? {
            Some(finished) => return Ok(finished),
            None => &[],
        },
    };
    if matches!(reading, Reading::Inferred) && cells.remarks.is_empty() {
        let levels: Vec<&str> = cells.present().map(|code| cells.spellings.get(code)).collect();
        let advice = "if they are numbers or dates, write them in a standard format";
        let remark = pattern::remark_on_pattern(&levels, cells.counts.iter().sum());
        cells.remarks.extend(remark.map(|remark| AtRow { row: None, what: format!("{remark}; {advice}") }));
    }
    let are_labels = matches!(reading, Reading::Labels(_) | Reading::Target);
    // Refuse early: making levels of millions of cells takes seconds, and too many would remain anyway.
    let spelled = cells.present().count();
    if are_labels && spelled > SPELLINGS_PER_CLASS * MAX_CLASSES {
        check_classes(spelled, cells.counts.iter().sum(), known.len()).map_err(|what| AtRow { row: None, what })?;
    }
    if are_labels
        && known.iter().all(|label| plain_number(label, Some(Mark::Point)).is_some())
        && cells.are_formatted_numbers()
    {
        return Ok(cells.require(Unit::Number)?.into_categorical());
    }
    Ok(levels::categorical(cells, known, are_labels))
}

/// Whether the values that are present are whole numbers, and few enough to be classes.
pub fn are_class_numbers(values: impl Iterator<Item = f64>) -> bool {
    let mut seen = Vec::new();
    values.filter(|value| !value.is_nan()).all(|value| {
        if !seen.contains(&value) {
            seen.push(value);
        }
        value.fract() == 0.0 && seen.len() <= MOST_NUMBERED_CLASSES
    })
}

/// Refuses too many classes, unless a model has that many already.
pub(crate) fn check_classes(classes: usize, rows: usize, known: usize) -> Result<(), Problem> {
    /// Below this many rows, a table may well have a class for each.
    const LEAST_ROWS_JUDGED: usize = 20;
    if classes <= known {
        Ok(())
    } else if rows >= LEAST_ROWS_JUDGED && 10 * classes >= 9 * rows {
        Err(Problem::NotClasses { classes, rows })
    } else if classes > MAX_CLASSES {
        Err(Problem::TooManyClasses(classes))
    } else {
        Ok(())
    }
}
