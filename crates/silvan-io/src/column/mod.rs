//! Gives a column its meaning, from all of its cells.

pub(crate) mod infer;
mod levels;
pub(crate) mod parsed;
mod start;
mod trained;

use silvan::Column;
use silvan::data::Unit;

use self::parsed::Cells;
pub(crate) use self::start::start;
pub use self::trained::Trained;
use crate::builder::{Amounts, Builder};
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
    /// As a feature of a model, whose splits settle what the cells leave open.
    Trained(Trained<'a>),
    /// As levels. Cells take the spelling of these known levels, which are never missing values.
    Categorical(&'a [String]),
    /// As levels too, but each keeps its first spelling: `1.0` does not become `1`.
    Labels(&'a [String]),
    /// As levels spelled exactly like the cells. Nothing counts as missing.
    Verbatim,
    /// As labels if it is text or a few whole numbers, and otherwise as numbers.
    Target,
}

impl Reading<'_> {
    /// The unit that the cells must have, if they must be numeric.
    pub(crate) fn unit(self) -> Option<Unit> {
        match self {
            Self::Numeric(unit) | Self::Trained(Trained { unit, .. }) => Some(unit),
            _ => None,
        }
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

/// Turns collected cells into the engine's column, with any remarks for the user.
pub(crate) fn finish(
    builder: Builder,
    reading: Reading,
    conventions: &Conventions,
) -> Result<(Column<'static>, Vec<AtRow<String>>), AtRow<Problem>> {
    let spellings = match builder {
        Builder::Spellings(spellings) => spellings,
        Builder::Abandoned => return Err(AtRow { row: None, what: Problem::Changed }),
        Builder::Amounts(Amounts { mut values, grouped, .. }) => {
            values.shrink_to_fit();
            let remark = grouped.map(|(row, cell)| AtRow { row: Some(row), what: parsed::remark_on_grouping(cell) });
            return Ok((Column::numbers(values), remark.into_iter().collect()));
        }
        Builder::Times { mut values, unit } => {
            let missing = conventions.missing_times(unit);
            values.iter_mut().filter(|value| missing.contains(value)).for_each(|value| *value = f64::NAN);
            values.shrink_to_fit();
            return Ok((Column::Numeric { values: values.into(), unit }, Vec::new()));
        }
        Builder::Numbers { mut values, .. } => {
            let missing = conventions.missing_numbers();
            if !missing.is_empty() {
                values.iter_mut().filter(|value| missing.contains(value)).for_each(|value| *value = f64::NAN);
            }
            values.shrink_to_fit();
            let is_labels = matches!(reading, Reading::Target) && are_class_numbers(values.iter().copied());
            let column = Column::numbers(values);
            return Ok((if is_labels { column.into_categorical() } else { column }, Vec::new()));
        }
    };
    let mut cells = Cells::new(spellings, conventions);
    cells.counts_seconds = matches!(reading, Reading::Target | Reading::Numeric(Unit::Number));
    let known = match reading {
        Reading::Verbatim => return Ok((levels::verbatim(cells.spellings), Vec::new())),
        Reading::Numeric(unit) => return Ok((cells.require(unit)?, cells.remarks)),
        Reading::Trained(feature) => return Ok((cells.require_as(feature)?, cells.remarks)),
        Reading::Categorical(known) | Reading::Labels(known) => known,
        Reading::Inferred | Reading::Target => match infer::infer(&mut cells, matches!(reading, Reading::Target))? {
            Some(column) => return Ok((column, cells.remarks)),
            None => &[],
        },
    };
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
        return Ok((cells.require(Unit::Number)?.into_categorical(), cells.remarks));
    }
    Ok(levels::categorical(cells, known, are_labels))
}

/// Whether the values that are present are whole numbers, and few enough to be classes.
pub(crate) fn are_class_numbers(values: impl Iterator<Item = f64>) -> bool {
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
