//! What a model remembers of its columns, and how another table is matched to them.

use std::borrow::Cow;
use std::collections::HashMap;

use super::{Column, NO_LEVEL, Storage, Table, Unit};
use crate::error::ensure_data;
use crate::{Error, Result};

/// The kind of value that a feature holds.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Kind {
    /// Ordered values.
    Numeric(Unit),
    /// The levels seen in training, sorted. A level's code is its index; every other level has the next code.
    Categorical(Vec<String>),
}

impl Kind {
    /// What such a column holds, as a plural for messages: numbers, booleans, dates or categories.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Numeric(Unit::Number) => "numbers",
            Self::Numeric(Unit::Boolean) => "booleans",
            Self::Numeric(Unit::Time) => "dates",
            Self::Categorical(_) => "categories",
        }
    }
}

/// A column that a model was trained on.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Feature {
    /// The column's name, or `x0`, `x1` and so on where the table had none.
    pub name: String,
    /// What it holds.
    pub kind: Kind,
}

impl Feature {
    /// The levels, if the feature is categorical.
    pub fn levels(&self) -> Option<&[String]> {
        match &self.kind {
            Kind::Numeric(_) => None,
            Kind::Categorical(levels) => Some(levels),
        }
    }
}

/// The features of a model, in order.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Schema {
    features: Vec<Feature>,
    named: bool,
    /// Kept so that a plain matrix is matched without a look at each feature.
    plain: bool,
}

/// How many rows of a column hold a level that training never saw.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnseenLevels {
    /// The column's name.
    pub column: String,
    /// The number of rows.
    pub rows: usize,
}

impl Schema {
    pub(crate) fn new(features: Vec<Feature>, named: bool) -> Self {
        let plain = features.iter().all(|feature| feature.levels().is_none());
        Self { features, named, plain }
    }

    /// The schema that a model trained on this table would have.
    pub fn of(table: &Table) -> Self {
        let kind = |position: usize| match &table.storage {
            Storage::Columns(columns) => match &columns[position] {
                Column::Numeric { unit, .. } => Kind::Numeric(*unit),
                Column::Categorical { codes, levels } => Kind::Categorical(used_levels(codes, levels)),
            },
            _ => Kind::Numeric(Unit::Number),
        };
        let features = (0..table.width).map(|position| Feature { name: table.name(position), kind: kind(position) });
        Self::new(features.collect(), table.names.is_some())
    }

    /// The features, in the order that trees number them.
    pub fn features(&self) -> &[Feature] {
        &self.features
    }

    /// Whether the training table had column names.
    pub fn is_named(&self) -> bool {
        self.named
    }

    /// Counts the rows of each column whose level is not in this schema. Columns without any are left out.
    pub fn unseen_levels(&self, table: &Table) -> Result<Vec<UnseenLevels>> {
        Ok(self.unseen_in_aligned(&self.align(table)?))
    }

    pub(crate) fn unseen_in_aligned(&self, table: &Table) -> Vec<UnseenLevels> {
        let Storage::Columns(columns) = &table.storage else { return Vec::new() };
        let counts = self.features.iter().zip(columns).filter_map(|(feature, column)| {
            let Column::Categorical { codes, levels } = column else { return None };
            let rows = codes.iter().filter(|&&code| code as usize == levels.len()).count();
            (rows > 0).then(|| UnseenLevels { column: feature.name.clone(), rows })
        });
        counts.collect()
    }

    /// A view of `table` with this schema's columns, in its order and with its level codes. Such a table is *aligned*.
    pub(crate) fn align<'t>(&'t self, table: &'t Table) -> Result<Table<'t>> {
        self.align_with(table, Cow::Borrowed)
    }

    /// Like [`Self::align`], but with copies of the levels, so that the view may outlive the schema.
    pub(crate) fn align_detached<'t>(&self, table: &'t Table) -> Result<Table<'t>> {
        self.align_with(table, |levels| levels.to_vec().into())
    }

    fn align_with<'s, 't>(
        &'s self,
        table: &'t Table,
        hold: impl Fn(&'s [String]) -> Cow<'t, [String]>,
    ) -> Result<Table<'t>> {
        let positions = self.positions(table)?;
        if positions.is_none() && self.plain && !matches!(table.storage, Storage::Columns(_)) {
            return Ok(table.borrowed());
        }
        ensure_data!(
            !matches!(table.storage, Storage::Sparse(_)),
            "a sparse table needs a model of numeric features, and its columns in their order"
        );
        let columns = self.features.iter().enumerate().map(|(index, feature)| {
            let position = positions.as_ref().map_or(index, |positions| positions[index]);
            let column = table.column(position).ok_or_else(|| Error::MissingColumn(feature.name.clone()))?;
            match &feature.kind {
                Kind::Categorical(known) => Ok(recode(column.into_categorical(), hold(known))),
                Kind::Numeric(unit) => check_numeric(column, *unit, &feature.name),
            }
        });
        let storage = Storage::Columns(columns.collect::<Result<_>>()?);
        Ok(Table { rows: table.rows, width: self.features.len(), names: None, storage })
    }

    /// Where each feature lies in the table, or `None` where that is at its own index.
    pub(crate) fn positions(&self, table: &Table) -> Result<Option<Vec<usize>>> {
        let wanted = self.features.iter().map(|feature| &feature.name);
        match table.names().filter(|_| self.named) {
            None if table.width == self.features.len() => Ok(None),
            None => Err(Error::ColumnCount { expected: self.features.len(), found: table.width }),
            Some(names) if names.iter().eq(wanted.clone()) => Ok(None),
            Some(names) => {
                let known: HashMap<_, _> = names.iter().zip(0..).collect();
                let find = |name| known.get(name).copied().ok_or_else(|| Error::MissingColumn(String::clone(name)));
                wanted.map(find).collect::<Result<_>>().map(Some)
            }
        }
    }
}

fn used_levels(codes: &[u32], levels: &[String]) -> Vec<String> {
    let mut used = vec![false; levels.len()];
    codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| used[code as usize] = true);
    let mut sorted: Vec<_> =
        levels.iter().zip(used).filter(|(_, used)| *used).map(|(level, _)| level.clone()).collect();
    sorted.sort_unstable();
    sorted.dedup();
    sorted
}

fn check_numeric<'t>(column: Column<'t>, trained_as: Unit, name: &str) -> Result<Column<'t>> {
    let describe = |unit| if unit == Unit::Time { "dates" } else { "numbers" };
    let expected = describe(trained_as);
    let found = if let Column::Numeric { unit, .. } = column { describe(unit) } else { "text" };
    if expected == found {
        Ok(column)
    } else if column.missing_count() == column.len() {
        // A column without values has no kind of its own.
        Ok(Column::numbers(vec![f32::NAN; column.len()]))
    } else {
        Err(Error::ColumnKind { column: name.into(), expected, found })
    }
}

fn recode<'t>(column: Column<'t>, known: Cow<'t, [String]>) -> Column<'t> {
    let Column::Categorical { codes, levels } = column else { return column };
    let code_of = |level: &String| known.binary_search(level).unwrap_or(known.len()) as u32;
    let codes = if codes.len() < levels.len() {
        codes.iter().map(|&code| levels.get(code as usize).map_or(NO_LEVEL, code_of)).collect()
    } else {
        let renumbered: Vec<u32> = levels.iter().map(code_of).collect();
        codes.iter().map(|&code| renumbered.get(code as usize).copied().unwrap_or(NO_LEVEL)).collect()
    };
    Column::Categorical { codes, levels: known }
}

/// The error for a feature of an aligned table that holds infinity.
pub(crate) fn infinity_in(table: &Table, schema: &Schema, feature: usize) -> Error {
    let row = match table.column(feature) {
        Some(Column::Numeric { values, .. }) => values.iter().position(f64::is_infinite),
        _ => None,
    };
    Error::Infinite { column: schema.features()[feature].name.clone(), row: row.unwrap_or_default() }
}
