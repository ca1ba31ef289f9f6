//! What every format of output is given: named columns of one kind each, and then rows of cells.

use std::io;

use crate::value::boolean;

/// A value to be written.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum OutputCell<'a> {
    /// A label, or a cell that is copied from the input. Empty text is a missing value.
    Text(&'a str),
    /// Like [`Self::Text`], in a column of numbers. JSON gets it without quotes, digit for digit, if that is valid there.
    Numeral(&'a str),
    /// A result. NaN is a missing value.
    Number(f64),
}

/// How a format with types stores a column. CSV and JSON take each [`OutputCell`] as it comes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CellKind {
    /// True or false.
    Boolean,
    /// 64-bit whole numbers.
    Integer,
    /// 64-bit floats.
    Float,
    /// Any text.
    Text,
}

impl CellKind {
    /// The narrowest kind that holds all of these texts without losing a digit. So `007` and `3.10` stay text.
    pub fn of<'a>(texts: impl Iterator<Item = &'a str> + Clone) -> Self {
        let texts = texts.filter(|text| !text.is_empty());
        let holds_all = |kind: &Self| texts.clone().all(|text| kind.parse(text).is_some());
        let kind = [Self::Boolean, Self::Integer, Self::Float].into_iter().find(holds_all);
        kind.filter(|_| texts.clone().next().is_some()).unwrap_or(Self::Text)
    }

    fn parse(self, text: &str) -> Option<Typed<'_>> {
        match self {
            Self::Boolean => boolean(text).map(Typed::Boolean),
            Self::Integer => text.parse().ok().filter(|value: &i64| value.to_string() == text).map(Typed::Integer),
            Self::Float => {
                let spells = |value: &f64| text == value.to_string() || text == format!("{value:?}");
                let is_exact = |value: &f64| value.abs() < (1_u64 << f64::MANTISSA_DIGITS) as f64;
                text.parse().ok().filter(|value| is_exact(value) && spells(value)).map(Typed::Float)
            }
            Self::Text => Some(Typed::Text(text)),
        }
    }

    /// A cell as this kind, or `None` if it is missing.
    pub(super) fn convert(self, cell: OutputCell<'_>) -> io::Result<Option<Typed<'_>>> {
        let typed = match cell {
            OutputCell::Text("") | OutputCell::Numeral("") => return Ok(None),
            OutputCell::Number(value) if value.is_nan() => return Ok(None),
            OutputCell::Text(text) | OutputCell::Numeral(text) => self.parse(text),
            OutputCell::Number(value) if self == Self::Float => Some(Typed::Float(value)),
            OutputCell::Number(value) => {
                (self == Self::Integer && value as i64 as f64 == value).then_some(Typed::Integer(value as i64))
            }
        };
        let misfit = || io::Error::new(io::ErrorKind::InvalidInput, format!("{cell:?} is not of the kind {self:?}"));
        typed.map(Some).ok_or_else(misfit)
    }
}

/// A cell in the kind of its column.
pub(super) enum Typed<'a> {
    Boolean(bool),
    Integer(i64),
    Float(f64),
    Text(&'a str),
}

/// A column of the output.
#[derive(Clone, Debug)]
pub struct Heading {
    /// Its name.
    pub name: String,
    /// What all its cells are.
    pub kind: CellKind,
}

/// Takes the rows of a table, in whichever format is being written.
pub trait RowWriter {
    /// Adds a row, with a cell for each [`Heading`].
    fn push(&mut self, row: &[OutputCell]) -> io::Result<()>;
}
