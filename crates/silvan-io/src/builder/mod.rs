//! One column while its cells arrive.
//!
//! Cells are parsed straight into numbers for as long as they keep to one style. If one does not, the file is read again
//! for that column's *spellings*: its distinct cells, as text. So the text of a numeric column is never held in memory.

mod amounts;
mod spellings;

pub(crate) use self::amounts::Amounts;
pub(crate) use self::spellings::Spellings;
use crate::error::Problem;
use crate::options::Mark;
use crate::value::{Numeral, is_missing, may_be_rounded, plain_number};

#[derive(Debug)]
pub(crate) enum Builder {
    /// Every cell so far is missing, or a plain number with this decimal mark.
    Numbers {
        values: Vec<f64>,
        mark: Option<Mark>,
    },
    Amounts(Amounts),
    Spellings(Spellings),
    /// A cell broke the style, and the text of the earlier ones was not kept. The column must be read again.
    Abandoned,
}

impl Builder {
    pub fn numbers(mark: Option<Mark>) -> Self {
        Self::Numbers { values: Vec::new(), mark }
    }

    pub fn spellings() -> Self {
        Self::Spellings(Spellings::default())
    }

    /// Makes room for more rows, so that a lack of memory is an error and not an abort.
    pub fn reserve(&mut self, rows: usize) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, .. } | Self::Amounts(Amounts { values, .. }) => values.try_reserve(rows)?,
            Self::Spellings(spellings) => spellings.codes.try_reserve(rows)?,
            Self::Abandoned => {}
        }
        Ok(())
    }

    pub fn push(&mut self, cell: &str) -> Result<(), Problem> {
        self.extend(std::iter::once(cell))
    }

    pub fn extend<'a>(&mut self, mut cells: impl Iterator<Item = &'a str>) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, mark } => {
                let mut is_plain = true;
                values.extend(cells.map(|cell| {
                    plain_number(cell, *mark).filter(|&value| !may_be_rounded(value, cell)).unwrap_or_else(|| {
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
            Self::Spellings(spellings) => cells.try_for_each(|cell| spellings.push(cell))?,
            Self::Abandoned => {}
        }
        Ok(())
    }

    /// Adds a value that the file stores as a number.
    #[inline]
    pub fn push_number(&mut self, value: f64, spell: impl FnOnce() -> String) -> Result<(), Problem> {
        match self {
            Self::Numbers { values, .. } if !value.is_infinite() => values.push(value),
            _ => self.push(&spell())?,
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
                let cells = spellings.distinct().zip(spellings.counts());
                cells.filter_map(|(cell, rows)| Some((Numeral::parse(cell)?.value(mark)?, rows))).fold((0.0, 0), add)
            }
            Self::Abandoned => (0.0, 0),
        }
    }
}
