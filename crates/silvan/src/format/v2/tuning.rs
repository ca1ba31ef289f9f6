//! The stored form of the trees' tunings.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::format::check;
use crate::limits::MAX_TARGET;
use crate::model::{Combiner, Model, Profile, Tuning};

/// For each run of trees that were tuned alike, their number and their tuning.
#[derive(Serialize, Deserialize)]
pub(super) struct StoredTunings(Vec<(usize, Option<StoredTuning>)>);

#[derive(Serialize, Deserialize)]
struct StoredTuning {
    min_split: Option<usize>,
    factor: f64,
    prior: Vec<f64>,
    ranges: Vec<[f64; 2]>,
}

impl StoredTunings {
    /// `None` if no tree is tuned.
    pub fn new(model: &Model) -> Option<Self> {
        let store = |Tuning { min_split, factor, prior, ranges }| StoredTuning { min_split, factor, prior, ranges };
        let runs = model.trees.chunk_by(|a, b| a.tuning == b.tuning);
        let runs = runs.map(|run| (run.len(), run[0].tuning.as_deref().cloned().map(store)));
        model.trees().any(|tree| tree.tuning.is_some()).then(|| Self(runs.collect()))
    }

    /// The tuning of each tree in turn.
    pub fn restore(self, profile: &Profile) -> Result<impl Iterator<Item = Option<Arc<Tuning>>> + use<>> {
        let runs = self.0.into_iter().map(|(trees, stored)| {
            let tuning = stored.map(|stored| stored.checked(profile).map(Arc::new)).transpose()?;
            Ok(std::iter::repeat_n(tuning, trees))
        });
        Ok(runs.collect::<Result<Vec<_>>>()?.into_iter().flatten())
    }
}

impl StoredTuning {
    fn checked(self, profile: &Profile) -> Result<Tuning> {
        let Self { min_split, factor, prior, ranges } = self;
        let is_target = |value: &f64| value.abs() <= MAX_TARGET;
        let fits_outputs = if profile.outputs[0].classes.is_some() {
            ranges.is_empty() && factor <= 1.0 && prior.iter().all(|share| (0.0..=1.0).contains(share))
        } else {
            let are_ranges = ranges.iter().all(|range| range.is_sorted() && range.iter().all(is_target));
            ranges.len() == prior.len() && are_ranges && prior.iter().all(is_target)
        };
        let fits_model = prior.len() == profile.width() && matches!(profile.combiner, Combiner::Mean(_));
        check(fits_outputs && fits_model && factor > 0.0 && factor < 1e3, "its tuning is malformed")?;
        Ok(Tuning { min_split, factor, prior, ranges })
    }
}
