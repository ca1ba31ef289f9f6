//! The stored form of the features' summaries.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::data::summary::{Bins, Summaries, Summary};
use crate::format::check;
use crate::model::Model;
use crate::{Error, Result};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSummaries {
    rows: u32,
    /// A feature's index, its bins, and the rows in each.
    features: Vec<(u32, StoredBins, Vec<u32>)>,
}

#[derive(Serialize, Deserialize)]
enum StoredBins {
    Whole,
    Cuts(Vec<f32>),
    Levels(Vec<u32>),
}

impl StoredSummaries {
    pub fn new(summaries: &Summaries) -> Self {
        let store = |Summary { feature, bins, counts }| {
            let bins = match bins {
                Bins::Whole => StoredBins::Whole,
                Bins::Cuts(cuts) => StoredBins::Cuts(cuts),
                Bins::Levels(codes) => StoredBins::Levels(codes),
            };
            (feature, bins, counts)
        };
        Self { rows: summaries.rows, features: summaries.features.iter().cloned().map(store).collect() }
    }

    /// Checks them, and adds them to the model's record of its training rows.
    pub fn restore_into(self, model: &mut Model) -> Result<()> {
        const MALFORMED: &str = "its summaries of features are malformed";
        let restore = |(feature, bins, counts)| {
            let bins = match bins {
                StoredBins::Whole => Bins::Whole,
                StoredBins::Cuts(cuts) => Bins::Cuts(cuts),
                StoredBins::Levels(codes) => Bins::Levels(codes),
            };
            Summary { feature, bins, counts }
        };
        let summaries = Summaries { rows: self.rows, features: self.features.into_iter().map(restore).collect() };
        check(summaries.fit(model.schema()), MALFORMED)?;
        Arc::make_mut(model.origin.as_mut().ok_or(Error::DamagedModel(MALFORMED))?).summaries = Some(summaries);
        Ok(())
    }
}
