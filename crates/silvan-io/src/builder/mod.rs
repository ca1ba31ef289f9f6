//! One column while its cells arrive.
//!
//! Cells are parsed straight into numbers for as long as they keep to one style. If one does not, the file is read again
//! for that column's *spellings*: its distinct cells, as text. So the text of a numeric column is never held in memory.

mod amounts;
mod spellings;
mod versions;

use silvan::data::Unit;

pub(crate) use self::amounts::Amounts;
pub(crate) use self::spellings::Spellings;
pub(crate) use self::versions::Versions;
use crate::error::Problem;
use crate::options::Mark;
use crate::value::{Cell, is_missing, may_be_rounded, plain_number};

#[derive(Debug)]
pub(crate) enum Builder {
    /// Every cell so far is missing, or a plain number with this decimal mark.
    Numbers {
        values: Vec<f64>,
        mark: Option<Mark>,
        versions: Versions,
    },
    /// Every cell so far is missing, or is typed as a date or duration of this unit.
    Times {
        values: Vec<f64>,
        unit: Unit,
    },
    Amounts(Amounts),
    Spellings(Spellings),
    /// A cell broke the style, and the text of the earlier ones was not kept. The column must be read again.
    Abandoned,
}

impl Builder {
    pub fn numbers(mark: Option<Mark>) -> Self {
        Self::Numbers { values: Vec::new(), mark, versions: Versions::default() }
    }

    /// For a column of typed cells of one unit.
    pub fn typed(unit: Unit, mark: Option<Mark>) -> Self {
        if unit == Unit::Number { Self::numbers(mark) } else { Self::Times { values: Vec::new(), unit } }
    }

    pub fn spellings() -> Self {
        Self::Spellings(Spellings::default())
    }

    /// Makes room for more rows, so that a lack of memory is an error and not an abort.
    pub fn reserve(&mut self, rows: usize) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, .. } | Self::Times { values, .. } | Self::Amounts(Amounts { values, .. }) => {
                values.try_reserve(rows)?
            }
            Self::Spellings(spellings) => spellings.codes.try_reserve(rows)?,
            Self::Abandoned => {}
        }
        Ok(())
    }

    /// Adds a cell that may be typed.
    pub fn push(&mut self, cell: Cell) -> Result<(), Problem> {
        match (&mut *self, cell.unit) {
            (Self::Spellings(spellings), _) => return spellings.push(cell),
            (_, None) => return self.extend(std::iter::once(cell.text)),
            (_, Some(unit)) => match cell.stored().filter(|&value| !may_be_rounded(value, cell.text)) {
                Some(value) => self.push_stored(value, unit, || cell.text.to_owned())?,
                None => *self = Self::Abandoned,
            },
        }
        Ok(())
    }

    /// Adds cells of text.
    pub fn extend<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, mark, versions } => {
                let mut is_plain = true;
                let first_row = values.len();
                values.extend(cells.enumerate().map(|(index, cell)| {
                    let number = plain_number(cell, *mark).filter(|&value| !may_be_rounded(value, cell));
                    number.inspect(|_| versions.see(first_row + index, cell)).unwrap_or_else(|| {
                        is_plain = is_plain && is_missing(cell);
                        f64::NAN
                    })
                }));
                if !is_plain {
                    *self = Self::Abandoned;
                }
            }
            Self::Amounts(amounts) => {
                if cells.try_for_each(|cell| amounts.push(cell)).is_none() {
                    *self = Self::Abandoned;
                }
            }
            Self::Times { values, .. } => {
                if cells.try_for_each(|cell| is_missing(cell).then(|| values.push(f64::NAN))).is_none() {
                    *self = Self::Abandoned;
                }
            }
            Self::Spellings(spellings) => cells.try_for_each(|cell| spellings.push(Cell::text(cell)))?,
            Self::Abandoned => {}
        }
        Ok(())
    }

    /// Adds a finite value that the file stores. It is spelled only if the column needs its spellings.
    #[inline]
    pub fn push_stored(&mut self, value: f64, unit: Unit, spell: impl FnOnce() -> String) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, .. } | Self::Amounts(Amounts { values, .. }) if unit == Unit::Number => {
                values.push(value);
            }
            Self::Times { values, unit: own } if unit == *own => values.push(value),
            Self::Spellings(spellings) => spellings.push(Cell { text: &spell(), unit: Some(unit) })?,
            _ => *self = Self::Abandoned,
        }
        Ok(())
    }

    pub fn is_abandoned(&self) -> bool {
        matches!(self, Self::Abandoned)
    }

    pub fn holds(&self, word: &str) -> bool {
        matches!(self, Self::Spellings(spellings) if spellings.distinct().any(|cell| cell == word))
    }

    /// The sum of the cells that are numbers, and how many of them are not zero.
    pub fn sum(&self, mark: Mark) -> (f64, usize) {
        let add = |(sum, terms): (f64, usize), (value, rows): (f64, usize)| {
            if value.abs() > 0.0 { (sum + value * rows as f64, terms + rows) } else { (sum, terms) }
        };
        match self {
            Self::Numbers { values, .. } | Self::Amounts(Amounts { values, .. }) => {
                values.iter().map(|&value| (value, 1)).fold((0.0, 0), add)
            }
            Self::Spellings(spellings) => {
                let counts = spellings.counts().into_iter().enumerate();
                counts.filter_map(|(code, rows)| Some((spellings.cell(code).number(mark)?, rows))).fold((0.0, 0), add)
            }
            Self::Times { .. } | Self::Abandoned => (0.0, 0),
        }
    }
}
