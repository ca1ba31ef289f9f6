//! One column of a table.

use std::borrow::Cow;
use std::collections::HashMap;
use std::hash::Hash;

use super::Floats;
use crate::settings::named;

/// The code of a missing value in a categorical column.
pub const NO_LEVEL: u32 = u32::MAX;

/// Numbering the levels of a column may take a map with an entry for each row.
pub(crate) const NUMBERING_BYTES_PER_ROW: usize = 96;

/// What a numeric column's numbers stand for. Trees treat them alike; readers need to know how to parse them.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// Plain numbers.
    Number,
    /// Zero for false and one for true.
    Boolean,
    /// Seconds since 1970-01-01 00:00 UTC. A time of day is one on that day.
    Time,
    /// A length of time in seconds.
    Duration,
}

named!(Unit { Number => "number", Boolean => "boolean", Time => "time", Duration => "duration", });

/// The values of one column, borrowed or owned.
#[derive(Clone, Debug)]
pub enum Column<'a> {
    /// Ordered values.
    Numeric {
        /// One finite number per row, or NaN for a missing value.
        values: Floats<'a>,
        /// What the numbers stand for.
        unit: Unit,
    },
    /// Unordered values.
    Categorical {
        /// One index into `levels` per row, or [`NO_LEVEL`] for a missing value.
        codes: Cow<'a, [u32]>,
        /// The values, in any order. Unused and repeated ones do no harm.
        levels: Cow<'a, [String]>,
    },
}

impl<'a> Column<'a> {
    /// A column of plain numbers, with NaN for a missing value.
    pub fn numbers(values: impl Into<Floats<'a>>) -> Self {
        Self::Numeric { values: values.into(), unit: Unit::Number }
    }

    /// A categorical column from its cells, with `None` for a missing value.
    pub fn text<'t>(cells: impl IntoIterator<Item = Option<&'t str>>) -> Self {
        let (codes, levels) = encode(cells, str::to_owned);
        Self::Categorical { codes: codes.into(), levels: levels.into() }
    }

    /// The number of rows.
    pub fn len(&self) -> usize {
        match self {
            Self::Numeric { values, .. } => values.len(),
            Self::Categorical { codes, .. } => codes.len(),
        }
    }

    /// Whether there are no rows.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The number of rows without a value.
    pub fn missing_count(&self) -> usize {
        match self {
            Self::Numeric { values, .. } => values.iter().filter(|value| value.is_nan()).count(),
            Self::Categorical { codes, .. } => codes.iter().filter(|&&code| code == NO_LEVEL).count(),
        }
    }

    /// A row's value, or the code of its level, with NaN for a missing value.
    #[inline(always)]
    pub(crate) fn cell(&self, row: usize) -> f64 {
        match self {
            Self::Numeric { values, .. } => values.at(row),
            Self::Categorical { codes, .. } if codes[row] == NO_LEVEL => f64::NAN,
            Self::Categorical { codes, .. } => codes[row].into(),
        }
    }

    /// A row's level, or the level that its value would become.
    pub(super) fn spelling(&self, row: usize) -> Option<String> {
        match self {
            Self::Numeric { values, unit } => Some(values.at(row)).filter(|at| !at.is_nan()).map(|at| unit.spell(at)),
            Self::Categorical { codes, levels } => levels.get(codes[row] as usize).cloned(),
        }
    }

    /// Turns numbers into levels, each named as [`Unit::spell`] does: `3`, not `3.0`.
    pub fn into_categorical(self) -> Self {
        let Self::Numeric { values, unit } = self else { return self };
        let cells = values.iter().map(|value| (!value.is_nan()).then(|| (value + 0.0).to_bits()));
        let (codes, levels) = encode(cells, |bits| unit.spell(f64::from_bits(bits)));
        Self::Categorical { codes: codes.into(), levels: levels.into() }
    }

    /// A view of this column that copies nothing.
    pub fn borrowed(&self) -> Column<'_> {
        match self {
            Self::Numeric { values, unit } => Column::Numeric { values: values.borrowed(), unit: *unit },
            Self::Categorical { codes, levels } => {
                Column::Categorical { codes: Cow::Borrowed(codes), levels: Cow::Borrowed(levels) }
            }
        }
    }

    pub(super) fn into_owned(self) -> Column<'static> {
        match self {
            Self::Numeric { values, unit } => Column::Numeric { values: values.into_owned(), unit },
            Self::Categorical { codes, levels } => {
                Column::Categorical { codes: codes.into_owned().into(), levels: levels.into_owned().into() }
            }
        }
    }

    pub(super) fn select(&self, rows: &[usize]) -> Column<'_> {
        match self {
            Self::Numeric { values, unit } => {
                Column::Numeric { values: values.pick(rows.iter().copied()), unit: *unit }
            }
            Self::Categorical { codes, levels } => Column::Categorical {
                codes: rows.iter().map(|&row| codes[row]).collect(),
                levels: Cow::Borrowed(levels),
            },
        }
    }
}

/// Numbers the distinct cells in the order of their first appearance.
pub(super) fn encode<T: Copy + Eq + Hash>(
    cells: impl IntoIterator<Item = Option<T>>,
    spell: impl Fn(T) -> String,
) -> (Vec<u32>, Vec<String>) {
    let (mut known, mut levels) = (HashMap::new(), Vec::new());
    let mut code_of = |cell: T| {
        *known.entry(cell).or_insert_with(|| {
            levels.push(spell(cell));
            levels.len() as u32 - 1
        })
    };
    (cells.into_iter().map(|cell| cell.map_or(NO_LEVEL, &mut code_of)).collect(), levels)
}
