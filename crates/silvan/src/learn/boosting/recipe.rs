//! The values that one booster follows.

use super::BoostingSettings;
use crate::grow::TreeSettings;
use crate::prepare::binned::MOST_BINS;
use crate::settings::{Amount, MaxFeatures, Record};

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub learning_rate: f64,
    pub max_leaves: Option<usize>,
    pub max_depth: Option<usize>,
    pub min_leaf: Amount,
    pub max_features: MaxFeatures,
    pub max_samples: Option<Amount>,
    pub penalty: Penalty,
    pub random_cuts: bool,
}

/// L2 regularisation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Penalty {
    /// In the unit of the weights times the loss's hessians, as users give it.
    Absolute(f64),
    /// For rows of average weight, and for targets of any scale.
    Relative(f64),
}

impl Recipe {
    /// scikit-learn's defaults.
    pub const UNTUNED: Self = Self {
        learning_rate: 0.1,
        max_leaves: Some(31),
        max_depth: None,
        min_leaf: Amount::Count(20),
        max_features: MaxFeatures::All,
        max_samples: None,
        penalty: Penalty::Absolute(0.0),
        random_cuts: false,
    };

    /// With whatever the user has set.
    pub fn overridden(self, own: &BoostingSettings, tree: &TreeSettings) -> Self {
        Self {
            learning_rate: own.learning_rate.unwrap_or(self.learning_rate),
            max_leaves: own.max_leaves.unwrap_or(self.max_leaves),
            max_depth: tree.max_depth.unwrap_or(self.max_depth),
            min_leaf: own.min_leaf.unwrap_or(self.min_leaf),
            max_features: tree.max_features.unwrap_or(self.max_features),
            max_samples: own.max_samples.or(self.max_samples),
            penalty: own.l2_regularization.map_or(self.penalty, Penalty::Absolute),
            random_cuts: self.random_cuts || tree.random_cuts,
        }
    }

    /// For a fit that tuned none of them.
    pub fn record(&self, own: &BoostingSettings, record: &mut Record) {
        record.set("learning_rate", self.learning_rate);
        record.set("max_leaves", self.max_leaves);
        record.set("max_depth", self.max_depth);
        record.set("min_leaf", self.min_leaf);
        record.set("max_bins", own.max_bins.unwrap_or(Some(MOST_BINS)));
        record.set("max_features", self.max_features);
        record.set("max_samples", self.max_samples);
        record.set("l2_regularization", own.l2_regularization.unwrap_or(0.0));
    }
}
