//! The settings of isolation forests.

use crate::Result;
use crate::error::require;
use crate::grow::TreeSettings;
use crate::learn::Settings;
use crate::learn::family::Family;
use crate::settings::{Amount, ClassWeights, MaxFeatures, Record};

const USUAL_SAMPLES: usize = 256;

/// The methods of [`Settings`] describe the fields of their names.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::learn) struct IsolationSettings {
    pub max_samples: Option<Amount>,
    pub bootstrap: bool,
    pub contamination: Option<f64>,
}

impl Settings {
    /// The share of the training rows that an isolation forest takes for outliers, above 0 and at most 0.5. It sets the
    /// model's [threshold](crate::model::Isolation::threshold), and changes no score.
    #[must_use]
    pub fn contamination(mut self, share: f64) -> Self {
        match &mut self.family {
            Family::Isolation(own) => own.contamination = Some(share),
            _ => self.misplace("contamination", false),
        }
        self
    }
}

impl IsolationSettings {
    pub const USUAL_TREES: usize = 100;
    pub const WHY_MISPLACED: &str = "does not apply to an isolation forest";

    /// The rows that each tree draws, of so many that have weight.
    pub fn samples(&self, rows: usize) -> usize {
        self.max_samples.map_or(USUAL_SAMPLES, |amount| amount.of(rows, f64::floor)).min(rows)
    }

    pub fn check(&self, settings: &Settings) -> Result<()> {
        let tree = &settings.tree;
        let usual = TreeSettings::RANDOM;
        let changes = [
            ("max_bins", tree.max_bins != usual.max_bins),
            ("max_leaves", tree.max_leaves != usual.max_leaves),
            ("min_leaf", tree.min_leaf != usual.min_leaf),
            ("monotonic", !tree.monotonic.is_empty()),
            ("class_weights", settings.class_weights != ClassWeights::Equal),
            ("positive", settings.positive.is_some()),
            ("threshold", settings.threshold.is_some()),
        ];
        for (setting, is_changed) in changes.into_iter().chain(tree.first_for_forests_only().zip(Some(true))) {
            require(!is_changed, setting, Self::WHY_MISPLACED)?;
        }
        let is_share = self.contamination.is_none_or(|share| share > 0.0 && share <= 0.5);
        require(is_share, "contamination", "must be above 0 and at most 0.5")?;
        self.max_samples.map_or(Ok(()), |draws| draws.check("max_samples", 1, 1.0))
    }

    pub fn record(&self, tree: &TreeSettings, record: &mut Record) {
        record.set("max_samples", self.max_samples);
        record.set("bootstrap", self.bootstrap);
        record.set("max_features", tree.max_features.unwrap_or(MaxFeatures::All));
        record.set("contamination", self.contamination);
        if let Some(max_depth) = tree.max_depth {
            record.set("max_depth", max_depth);
        }
    }
}
