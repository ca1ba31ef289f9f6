//! Decides which of a model's levels a cell is, whatever type carried either of them.
//!
//! A level of the cell's own spelling always wins. Failing that, the cell is the one level of its value: `True` is `1`,
//! `1067` is `01067`, and `2024-01-31` is `2024-01-31 00:00:00`. Two numbers that both were surely written as text, such as
//! `3.10` among the levels `3.1` and `beta`, stay apart.

use super::quantity::Quantity;
use super::{Column, Floats, Unit};

/// The type in which a cell arrived, which says how much of its value may be lost.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Carrier {
    Text,
    F64,
    F32,
}

impl Carrier {
    pub fn of(column: &Column) -> Self {
        match column {
            Column::Categorical { .. } => Self::Text,
            Column::Numeric { values: Floats::F64(_), .. } => Self::F64,
            Column::Numeric { values: Floats::F32(_), .. } => Self::F32,
        }
    }
}

/// A level that spells a value.
#[derive(Clone, Debug)]
pub(super) struct Valued {
    value: Quantity,
    pub code: usize,
}

/// Those of a feature's levels that spell a value, in the order of their values.
#[derive(Clone, Debug)]
pub(super) struct LevelValues {
    sorted: Vec<Valued>,
    /// Whether all levels could have come from a column of numbers.
    are_numbers: bool,
    /// Whether all long whole numbers could have come from a float64, which lost their last digits.
    are_rounded: bool,
    /// Whether a float could stand for two of the levels.
    pub has_twins: bool,
}

impl LevelValues {
    pub fn of(levels: &[String]) -> Self {
        let valued = |(code, level): (usize, &String)| Some(Valued { value: Quantity::parse(level)?, code });
        let mut sorted: Vec<_> = levels.iter().enumerate().filter_map(valued).collect();
        sorted.sort_by(|a, b| a.value.number.total_cmp(&b.value.number).then(a.value.exact.cmp(&b.value.exact)));
        let is_rounded =
            |level: &Valued| level.value.exact.is_none() || level.value.number.to_string() == levels[level.code];
        Self {
            are_numbers: sorted.len() == levels.len() && sorted.iter().all(|at| is_plain(&levels[at.code], at.value)),
            are_rounded: sorted.iter().all(is_rounded),
            has_twins: sorted.windows(2).any(|pair| pair[0].value.number as f32 == pair[1].value.number as f32),
            sorted,
        }
    }

    /// Whether no level spells a value.
    pub fn is_empty(&self) -> bool {
        self.sorted.is_empty()
    }

    /// The code of the only level that the cell could be.
    pub fn find(&self, cell: &str, carrier: Carrier) -> Option<usize> {
        if let [only] = self.candidates(cell, carrier) { Some(only.code) } else { None }
    }

    /// The levels that the cell could be.
    pub fn candidates(&self, cell: &str, carrier: Carrier) -> &[Valued] {
        let Some(value) = (!self.is_empty()).then(|| Quantity::parse(cell)).flatten() else { return &[] };
        if value.unit == Unit::Number && !self.are_numbers && !is_plain(cell, value) {
            return &[];
        }
        let narrowed = value.number as f32;
        let in_float32 = || equal_range(&self.sorted, |level| level.number as f32, narrowed);
        let in_float64 = |number| equal_range(&self.sorted, |level| level.number, number);
        match (carrier, in_float64(value.number)) {
            (Carrier::F32, _) => in_float32(),
            (Carrier::Text, equal) if value.exact.is_some() && !self.are_rounded => {
                equal_range(equal, |level| level.exact, value.exact)
            }
            // A float64 holds today's dates to within a microsecond, and how it was rounded depends on their unit.
            (_, []) if value.unit == Unit::Time => {
                equal_range(&self.sorted, |level| (level.number * 1e6).round(), (value.number * 1e6).round())
            }
            (_, []) if is_widened(value.number) => in_float32(),
            (_, []) if is_widened(narrowed.into()) => in_float64(narrowed.into()),
            (_, equal) => equal,
        }
    }
}

fn equal_range<K: PartialOrd>(sorted: &[Valued], key_of: impl Fn(&Quantity) -> K, key: K) -> &[Valued] {
    let rest = &sorted[sorted.partition_point(|level| key_of(&level.value) < key)..];
    &rest[..rest.partition_point(|level| key_of(&level.value) <= key)]
}

/// Whether a number is spelled as one from a column of numbers would be.
fn is_plain(text: &str, value: Quantity) -> bool {
    text == value.exact.map_or_else(|| value.number.to_string(), |exact| exact.to_string())
}

/// Whether a fraction shows that it was a float32, as 0.10000000149011612 does.
fn is_widened(number: f64) -> bool {
    f64::from(number as f32) == number && number.fract() != 0.0 && (number as f32).to_string() != number.to_string()
}
