//! How a table's values were written before a reader made numbers of them.
//!
//! The engine only keeps this record: a table hands it to the model, which hands it to the reader of the next table.

use std::collections::BTreeMap;

use crate::settings::named;

/// A decimal mark.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mark {
    /// As in `1,234.5`.
    Point,
    /// As in `1.234,5`.
    Comma,
}

named!(Mark { Point => "point", Comma => "comma", });

impl Mark {
    /// The mark that separates thousands where this one is decimal.
    pub fn other(self) -> Self {
        match self {
            Self::Point => Self::Comma,
            Self::Comma => Self::Point,
        }
    }
}

/// The order of the parts of a date.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DateOrder {
    /// As in `31/01/2024`.
    DayFirst,
    /// As in `01/31/2024`.
    MonthFirst,
    /// As in `24/01/31`. The number in `Jan-24` is then a year too.
    YearFirst,
    /// As in `Jan-31` and `31 Jan`, which are days of any year.
    NoYear,
}

named!(DateOrder { DayFirst => "dmy", MonthFirst => "mdy", YearFirst => "ymd", NoYear => "no-year", });

/// What a time of two parts, such as `12:30`, starts with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clock {
    /// Hours and minutes.
    Hours,
    /// Minutes and seconds.
    Minutes,
}

named!(Clock { Hours => "hours", Minutes => "minutes", });

/// What the cells of one column left to be settled. The default is a column as programs write it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notation {
    /// The decimal mark of its numbers.
    pub mark: Option<Mark>,
    /// The percent sign, currency or unit beside its numbers.
    pub unit: Option<String>,
    /// The order within its dates.
    pub dates: Option<DateOrder>,
    /// The meaning of its times of two parts.
    pub clock: Option<Clock>,
}

/// How a whole table was written.
///
/// ```
/// use silvan::data::{Mark, Notation, Notations, Schema};
/// use silvan::Table;
///
/// let prices = Notation { mark: Some(Mark::Comma), unit: Some("€".into()), ..Notation::default() };
/// let notations = Notations::new(vec!["-999".into()], [Notation::default(), prices.clone()], []);
/// let table = Table::from_rows(vec![1.0, 2.5], 2)?.with_notations(notations)?;
/// assert_eq!(Schema::of(&table).notations().feature(1), &prices);
/// # Ok::<(), silvan::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Notations {
    pub(crate) missing: Vec<String>,
    /// By position. Columns with the default notation are left out, here and among the targets.
    pub(crate) features: BTreeMap<usize, Notation>,
    pub(crate) targets: BTreeMap<usize, Notation>,
}

static PLAIN: Notation = Notation { mark: None, unit: None, dates: None, clock: None };
pub(super) static ALL_PLAIN: Notations =
    Notations { missing: Vec::new(), features: BTreeMap::new(), targets: BTreeMap::new() };

impl Notations {
    /// From the spellings that the user declared missing, and the notation of each feature and each target in order.
    pub fn new(
        mut missing: Vec<String>,
        features: impl IntoIterator<Item = Notation>,
        targets: impl IntoIterator<Item = Notation>,
    ) -> Self {
        missing.sort();
        missing.dedup();
        Self { missing, features: by_position(features), targets: by_position(targets) }
    }

    /// The spellings of a missing value that the user declared, sorted.
    pub fn missing(&self) -> &[String] {
        &self.missing
    }

    /// The notation of the feature at this index.
    pub fn feature(&self, index: usize) -> &Notation {
        self.features.get(&index).unwrap_or(&PLAIN)
    }

    /// The notation of the target at this index.
    pub fn target(&self, index: usize) -> &Notation {
        self.targets.get(&index).unwrap_or(&PLAIN)
    }

    /// The indices of the features whose notation is not the default, rising.
    pub fn noted_features(&self) -> impl Iterator<Item = usize> {
        self.features.keys().copied()
    }

    /// Whether nothing is recorded.
    pub(crate) fn is_empty(&self) -> bool {
        *self == ALL_PLAIN
    }

    /// Whether every noted feature lies within a table of this width.
    pub(crate) fn fit(&self, width: usize) -> bool {
        self.features.last_key_value().is_none_or(|(&last, _)| last < width)
    }

    /// What several tables agree on, and all their spellings of a missing value. Each comes with the common index of
    /// each of its features.
    pub(crate) fn united(parts: &[(&Self, &[u32])]) -> Self {
        let missing = parts.iter().flat_map(|(part, _)| part.missing.iter().cloned()).collect();
        let features = parts.iter().flat_map(|(part, places)| {
            part.features.iter().map(|(&feature, notation)| (places[feature] as usize, notation))
        });
        let targets = parts.iter().flat_map(|(part, _)| &part.targets).map(|(&target, notation)| (target, notation));
        Self { features: agreed(features), targets: agreed(targets), ..Self::new(missing, [], []) }
    }
}

fn by_position(notations: impl IntoIterator<Item = Notation>) -> BTreeMap<usize, Notation> {
    notations.into_iter().enumerate().filter(|(_, notation)| *notation != PLAIN).collect()
}

/// For each column, the choices on which no two of its notations differ.
fn agreed<'a>(notations: impl Iterator<Item = (usize, &'a Notation)>) -> BTreeMap<usize, Notation> {
    fn only<T: PartialEq>(all: &[&Notation], choice: impl Fn(&Notation) -> Option<T>) -> Option<T> {
        let mut made = all.iter().filter_map(|notation| choice(notation));
        made.next().filter(|first| made.all(|other| other == *first))
    }
    let mut by_column: BTreeMap<usize, Vec<&Notation>> = BTreeMap::new();
    notations.for_each(|(column, notation)| by_column.entry(column).or_default().push(notation));
    let unite = |all: &[&Notation]| Notation {
        mark: only(all, |notation| notation.mark),
        unit: only(all, |notation| notation.unit.clone()),
        dates: only(all, |notation| notation.dates),
        clock: only(all, |notation| notation.clock),
    };
    by_column.into_iter().map(|(column, all)| (column, unite(&all))).filter(|(_, united)| *united != PLAIN).collect()
}
