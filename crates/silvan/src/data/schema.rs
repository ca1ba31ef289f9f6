//! What a model remembers of its columns, and how another table is matched to them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use super::identity::{Carrier, LevelValues};
use super::notation::ALL_PLAIN;
use super::table::default_name;
use super::{Column, MissingShares, NO_LEVEL, Notations, Storage, Table, Unit};
use crate::error::ensure_data;
use crate::memory::ensure_room;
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
    /// What such a column holds, as a plural for messages: numbers, booleans, dates, durations or categories.
    pub fn name(&self) -> &'static str {
        match self {
            Self::Numeric(Unit::Number) => "numbers",
            Self::Numeric(Unit::Boolean) => "booleans",
            Self::Numeric(Unit::Time) => "dates",
            Self::Numeric(Unit::Duration) => "durations",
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

/// The features of a model, in order. Two schemas are equal if their features are, however their tables were written
/// and whatever those lacked.
#[derive(Clone, Debug)]
pub struct Schema {
    /// Those of a bare matrix are made only when asked for, since a sparse one may have many millions.
    features: Arc<OnceLock<Vec<Feature>>>,
    width: usize,
    named: bool,
    /// The indices of the categorical features, rising, so that a plain matrix is matched without a look at each feature.
    /// The values of their levels are worked out when a cell first needs them.
    categorical: Arc<[(usize, OnceLock<LevelValues>)]>,
    /// Whether any feature holds dates or durations.
    has_times: bool,
    /// `None` in a model that was first saved in format 1.
    missing_shares: Option<MissingShares>,
    notations: Option<Arc<Notations>>,
    unseen_is_missing: bool,
}

impl PartialEq for Schema {
    fn eq(&self, other: &Self) -> bool {
        let are_implied = self.features.get().is_none() && other.features.get().is_none();
        self.width == other.width && self.named == other.named && (are_implied || self.features() == other.features())
    }
}

impl Eq for Schema {}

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
        let categorical = features.iter().enumerate().filter(|(_, feature)| feature.levels().is_some());
        let categorical = categorical.map(|(index, _)| (index, OnceLock::new())).collect();
        let has_times = features.iter().any(|at| matches!(at.kind, Kind::Numeric(Unit::Time | Unit::Duration)));
        let width = features.len();
        let features = Arc::new(features.into());
        Self {
            features,
            width,
            named,
            categorical,
            has_times,
            missing_shares: None,
            notations: None,
            unseen_is_missing: false,
        }
    }

    /// Numbers without names.
    fn of_matrix(width: usize) -> Self {
        Self { features: Arc::default(), width, ..Self::new(Vec::new(), false) }
    }

    pub(crate) fn with_missing_shares(self, missing_shares: Option<MissingShares>) -> Self {
        Self { missing_shares, ..self }
    }

    pub(crate) fn with_notations(self, notations: Notations) -> Self {
        Self { notations: Some(Arc::new(notations)), ..self }
    }

    pub(crate) fn with_unseen_as_missing(self) -> Self {
        Self { unseen_is_missing: true, ..self }
    }

    /// Whether a level that training never saw counts as a missing value, as in an untuned booster.
    pub fn unseen_is_missing(&self) -> bool {
        self.unseen_is_missing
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
        let schema = match (&table.storage, &table.names) {
            (Storage::Rows(_) | Storage::Sparse(_), None) => Self::of_matrix(table.width),
            (_, names) => Self::new(features.collect(), names.is_some()),
        };
        Self { missing_shares: Some(MissingShares::of(table)), notations: table.notations.clone(), ..schema }
    }

    /// The features, in the order that trees number them.
    pub fn features(&self) -> &[Feature] {
        let plain = |position| Feature { name: default_name(position), kind: Kind::Numeric(Unit::Number) };
        self.features.get_or_init(|| (0..self.width).map(plain).collect())
    }

    /// The number of features.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Whether any feature is categorical.
    pub fn has_levels(&self) -> bool {
        !self.categorical.is_empty()
    }

    /// The levels of a feature, if it is categorical.
    pub fn levels(&self, feature: usize) -> Option<&[String]> {
        self.features.get()?.get(feature)?.levels()
    }

    /// The number of values that a feature of categories or booleans can have.
    pub fn class_count(&self, feature: usize) -> Option<usize> {
        match &self.features().get(feature)?.kind {
            Kind::Categorical(levels) => Some(levels.len()),
            Kind::Numeric(unit) => (*unit == Unit::Boolean).then_some(2),
        }
    }

    /// Whether any feature holds dates or durations.
    pub(crate) fn has_times(&self) -> bool {
        self.has_times
    }

    /// Whether the training table had column names.
    pub fn is_named(&self) -> bool {
        self.named
    }

    /// Whether the model was first saved in format 1. Its plain numbers may then be durations, and it takes every
    /// column that it took then.
    pub fn is_from_format_1(&self) -> bool {
        self.missing_shares.is_none()
    }

    /// How the training table was written, as far as its reader recorded that.
    pub fn notations(&self) -> &Notations {
        self.notations.as_deref().unwrap_or(&ALL_PLAIN)
    }

    pub(crate) fn missing_shares(&self) -> Option<&MissingShares> {
        self.missing_shares.as_ref()
    }

    /// The index and the levels of each categorical feature.
    pub(super) fn categorical(&self) -> impl Iterator<Item = (usize, &[String])> {
        self.categorical.iter().map(|&(index, _)| (index, self.levels(index).unwrap_or_default()))
    }

    /// The values of a categorical feature's levels.
    pub(super) fn level_values(&self, feature: usize) -> &LevelValues {
        let (_, values) = &self.categorical[self.categorical.partition_point(|&(index, _)| index < feature)];
        values.get_or_init(|| LevelValues::of(self.levels(feature).unwrap_or_default()))
    }

    /// Counts the rows of each column whose level is not in this schema. Columns without any are left out.
    pub fn unseen_levels(&self, table: &Table) -> Result<Vec<UnseenLevels>> {
        Ok(self.unseen_in_aligned(&self.align_keeping_unseen(table)?))
    }

    pub(crate) fn unseen_in_aligned(&self, table: &Table) -> Vec<UnseenLevels> {
        let Storage::Columns(columns) = &table.storage else { return Vec::new() };
        let counts = self.features().iter().zip(columns).filter_map(|(feature, column)| {
            let Column::Categorical { codes, levels } = column else { return None };
            let rows = codes.iter().filter(|&&code| code as usize == levels.len()).count();
            (rows > 0).then(|| UnseenLevels { column: feature.name.clone(), rows })
        });
        counts.collect()
    }

    /// A view of `table` with this schema's columns, in its order and with its level codes. Such a table is *aligned*.
    pub(crate) fn align<'t>(&'t self, table: &'t Table) -> Result<Table<'t>> {
        self.align_with(table, Cow::Borrowed, self.unseen_is_missing)
    }

    /// Like [`Self::align`], but unseen levels can always be told from missing values.
    pub(crate) fn align_keeping_unseen<'t>(&'t self, table: &'t Table) -> Result<Table<'t>> {
        self.align_with(table, Cow::Borrowed, false)
    }

    /// Like [`Self::align`], but with copies of the levels, so that the view may outlive the schema.
    pub(crate) fn align_detached<'t>(&self, table: &'t Table) -> Result<Table<'t>> {
        self.align_with(table, |levels| levels.to_vec().into(), self.unseen_is_missing)
    }

    fn align_with<'s, 't>(
        &'s self,
        table: &'t Table,
        hold: impl Fn(&'s [String]) -> Cow<'t, [String]>,
        unseen_is_missing: bool,
    ) -> Result<Table<'t>> {
        let positions = self.positions(table)?;
        // A bare matrix has no other way than numbers to hold times, but a table with names does.
        let lacks_times = self.has_times && table.names.is_some() && !self.is_from_format_1();
        if positions.is_none()
            && self.categorical.is_empty()
            && !lacks_times
            && !matches!(table.storage, Storage::Columns(_))
        {
            return Ok(table.borrowed());
        }
        ensure_data!(
            !matches!(table.storage, Storage::Sparse(_)),
            "a sparse table needs a model of numeric features, and its columns in their order"
        );
        // The numbers of a table in columns are borrowed; all else is copied.
        let copied = if matches!(table.storage, Storage::Columns(_)) { self.categorical.len() } else { self.width };
        ensure_room(table.rows, (copied + 2) * size_of::<f64>())?;
        let columns = self.features().iter().enumerate().map(|(index, feature)| {
            let position = positions.as_ref().map_or(index, |positions| positions[index]);
            let column = table.column(position).ok_or_else(|| Error::MissingColumn(feature.name.clone()))?;
            match &feature.kind {
                Kind::Categorical(known) => self.as_levels(index, column, hold(known), unseen_is_missing),
                Kind::Numeric(unit) => self.as_numbers(index, column, *unit),
            }
        });
        let storage = Storage::Columns(columns.collect::<Result<_>>()?);
        Ok(Table { rows: table.rows, width: self.width, names: None, notations: self.notations.clone(), storage })
    }

    /// A column in the unit of a numeric feature.
    fn as_numbers<'t>(&self, feature: usize, column: Column<'t>, unit: Unit) -> Result<Column<'t>> {
        match &column {
            Column::Numeric { unit: found, .. } if unit.accepts(*found) => Ok(column),
            Column::Numeric { unit: Unit::Duration, .. } if Unit::Number.accepts(unit) && self.is_from_format_1() => {
                Ok(column)
            }
            // A column without values has no kind of its own.
            _ if column.missing_count() == column.len() => Ok(Column::numbers(vec![f32::NAN; column.len()])),
            Column::Numeric { unit: found, .. } => Err(self.wrong_kind(feature, Kind::Numeric(*found).name())),
            Column::Categorical { codes, levels } => {
                let values = by_level(codes, levels, Some(f64::NAN), |level| unit.parse(level));
                let values: Option<Vec<f64>> = values.into_iter().collect();
                Ok(Column::Numeric { values: values.ok_or_else(|| self.wrong_kind(feature, "text"))?.into(), unit })
            }
        }
    }

    /// A column in the codes of a categorical feature, whose levels are `known`.
    fn as_levels<'t>(
        &self,
        feature: usize,
        column: Column<'t>,
        known: Cow<'t, [String]>,
        unseen_is_missing: bool,
    ) -> Result<Column<'t>> {
        let carrier = Carrier::of(&column);
        let unit = if let Column::Numeric { unit, .. } = column { Some(unit) } else { None };
        let Column::Categorical { codes, levels } = column.into_categorical() else {
            unreachable!("it was just made one")
        };
        // A single number may be a new code that happens to have no letter.
        if let Some(unit) = unit.filter(|&unit| levels.len() > usize::from(unit == Unit::Number))
            && !(known.is_empty() || self.is_from_format_1())
            && levels.iter().all(|level| known.binary_search(level).is_err())
            && self.level_values(feature).is_empty()
        {
            return Err(self.wrong_kind(feature, Kind::Numeric(unit).name()));
        }
        let unseen = if unseen_is_missing { NO_LEVEL } else { known.len() as u32 };
        let code_of = |level: &String| {
            let by_value = || self.level_values(feature).find(level, carrier);
            known.binary_search(level).ok().or_else(by_value).map_or(unseen, |code| code as u32)
        };
        Ok(Column::Categorical { codes: by_level(&codes, &levels, NO_LEVEL, code_of).into(), levels: known })
    }

    fn wrong_kind(&self, feature: usize, found: &'static str) -> Error {
        let Feature { name, kind } = &self.features()[feature];
        let expected = if let Kind::Categorical(_) = kind { "text" } else { kind.name() };
        Error::ColumnKind { column: name.clone(), expected, found }
    }

    /// Where each feature lies in the table, or `None` where that is at its own index.
    pub(crate) fn positions(&self, table: &Table) -> Result<Option<Vec<usize>>> {
        let wanted = || self.features().iter().map(|feature| &feature.name);
        match table.names().filter(|_| self.named) {
            None if table.width == self.width => Ok(None),
            None => Err(Error::ColumnCount { expected: self.width, found: table.width }),
            Some(names) if names.iter().eq(wanted()) => Ok(None),
            Some(names) => {
                let known: HashMap<_, _> = names.iter().zip(0..).collect();
                let find = |name| known.get(name).copied().ok_or_else(|| Error::MissingColumn(String::clone(name)));
                wanted().map(find).collect::<Result<_>>().map(Some)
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

/// For each row, what its level maps to. Each level or each row is looked up, whichever are fewer.
fn by_level<T: Copy>(codes: &[u32], levels: &[String], missing: T, map: impl Fn(&String) -> T) -> Vec<T> {
    if codes.len() < levels.len() {
        codes.iter().map(|&code| levels.get(code as usize).map_or(missing, &map)).collect()
    } else {
        let mapped: Vec<T> = levels.iter().map(map).collect();
        codes.iter().map(|&code| mapped.get(code as usize).copied().unwrap_or(missing)).collect()
    }
}

/// The error for a feature of an aligned table that holds infinity.
pub(crate) fn infinity_in(table: &Table, schema: &Schema, feature: usize) -> Error {
    let row = match table.column(feature) {
        Some(Column::Numeric { values, .. }) => values.iter().position(f64::is_infinite),
        _ => None,
    };
    Error::Infinite { column: schema.features()[feature].name.clone(), row: row.unwrap_or_default() }
}
