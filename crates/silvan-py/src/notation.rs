//! A column's notation as a tuple of words, which Dask can send from one process to another.

use pyo3::prelude::*;
use silvan::data::Notation;
use silvan::settings::Named;

use crate::settings::named;

/// The decimal mark, the unit, the order in dates and the meaning of `12:30`.
#[derive(FromPyObject, IntoPyObject)]
pub struct NotationRecord(Option<String>, Option<String>, Option<String>, Option<String>);

impl NotationRecord {
    pub fn of(Notation { mark, unit, dates, clock }: Notation) -> Self {
        Self(word(mark), unit, word(dates), word(clock))
    }

    pub fn notation(&self) -> PyResult<Notation> {
        let Self(mark, unit, dates, clock) = self;
        Ok(Notation { mark: choice(mark)?, unit: unit.clone(), dates: choice(dates)?, clock: choice(clock)? })
    }
}

/// How a frame's file was written: its spellings of a missing value, and the notation of each feature and target.
#[derive(FromPyObject)]
pub struct WrittenInput {
    pub missing: Vec<String>,
    pub features: Vec<NotationRecord>,
    pub targets: Vec<NotationRecord>,
}

fn word(choice: Option<impl Named>) -> Option<String> {
    choice.map(|choice| choice.name().to_owned())
}

pub fn choice<T: Named>(word: &Option<String>) -> PyResult<Option<T>> {
    word.as_deref().map(named).transpose()
}
