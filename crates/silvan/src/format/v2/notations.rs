//! The stored form of how a model's table was written.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::names::Word;
use crate::Result;
use crate::data::{Notation, Notations};
use crate::format::check;

#[derive(Serialize, Deserialize)]
pub(super) struct StoredNotations {
    missing: Vec<String>,
    features: Vec<StoredNotation>,
    targets: Vec<StoredNotation>,
}

#[derive(Serialize, Deserialize)]
struct StoredNotation {
    column: usize,
    mark: Option<Word>,
    unit: Option<String>,
    dates: Option<Word>,
    clock: Option<Word>,
}

impl StoredNotations {
    pub fn new(Notations { missing, features, targets }: &Notations) -> Self {
        let store = |columns: &BTreeMap<usize, Notation>| columns.iter().map(StoredNotation::new).collect();
        Self { missing: missing.clone(), features: store(features), targets: store(targets) }
    }

    /// For a model of so many features.
    pub fn restore(self, width: usize) -> Result<Notations> {
        let restore = |columns: Vec<_>| columns.into_iter().map(StoredNotation::restore).collect::<Result<_>>();
        let notations =
            Notations { missing: self.missing, features: restore(self.features)?, targets: restore(self.targets)? };
        check(notations.fit(width), "its features are malformed")?;
        Ok(notations)
    }
}

impl StoredNotation {
    fn new((&column, Notation { mark, unit, dates, clock }): (&usize, &Notation)) -> Self {
        Self {
            column,
            mark: mark.map(Word::from),
            unit: unit.clone(),
            dates: dates.map(Word::from),
            clock: clock.map(Word::from),
        }
    }

    fn restore(self) -> Result<(usize, Notation)> {
        let notation = Notation {
            mark: self.mark.as_ref().map(TryFrom::try_from).transpose()?,
            unit: self.unit,
            dates: self.dates.as_ref().map(TryFrom::try_from).transpose()?,
            clock: self.clock.as_ref().map(TryFrom::try_from).transpose()?,
        };
        Ok((self.column, notation))
    }
}
