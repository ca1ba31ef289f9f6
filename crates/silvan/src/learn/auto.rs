//! `auto`: the forests that it sets against the tuned booster, whose [contest](super::boosting) then decides.

use super::Settings;
use super::boosting::BoostingSettings;
use super::family::Family;
use super::forest::ForestSettings;
use crate::grow::TreeSettings;
use crate::settings::{Algorithm, Loss, MaxFeatures};
use crate::{Error, Result};

/// Trying more features at each node would cost more than all the boosters.
const MOST_TRIED_FEATURES: usize = 200;

impl Settings {
    /// `auto` takes only what says which model is wanted, and not how to grow it.
    pub(super) fn check_auto(&self, own: &BoostingSettings) -> Result<()> {
        let given = [
            ("tune", !own.tune),
            ("trees", self.trees.is_some()),
            ("learning_rate", own.learning_rate.is_some()),
            ("max_leaves", own.max_leaves.is_some()),
            ("max_depth", self.tree.max_depth.is_some()),
            ("min_leaf", own.min_leaf.is_some()),
            ("max_bins", own.max_bins.is_some()),
            ("max_features", self.tree.max_features.is_some()),
            ("max_samples", own.max_samples.is_some()),
            ("random_cuts", self.tree.random_cuts),
            ("l2_regularization", own.l2_regularization.is_some()),
            ("interactions", !own.interactions.is_empty()),
        ];
        match given.into_iter().find(|setting| setting.1) {
            Some((setting, _)) => {
                Err(Error::setting(setting, "is chosen by `auto`; to set it yourself, choose a specific algorithm"))
            }
            None => Ok(()),
        }
    }

    /// The tuned forests that `auto` tries, with their names. A forest aims at the mean, so other losses get none.
    pub(super) fn rival_forests(&self, own: &BoostingSettings, width: usize, classify: bool) -> Vec<(String, Self)> {
        if self.algorithm != Algorithm::Auto || !matches!(own.loss(classify), Loss::LogLoss | Loss::SquaredError) {
            return Vec::new();
        }
        let usual = if classify { MaxFeatures::Sqrt } else { MaxFeatures::Third };
        let mut rules = vec![usual];
        for rule in [MaxFeatures::Sqrt, MaxFeatures::Third, MaxFeatures::Fraction(0.7)] {
            if rule.of(width) <= MOST_TRIED_FEATURES && rules.iter().all(|other| other.of(width) != rule.of(width)) {
                rules.push(rule);
            }
        }
        let forest = |rule: MaxFeatures| {
            let mut settings = self.clone();
            settings.algorithm = Algorithm::Forest;
            settings.family = Family::Forest(ForestSettings { quantiles: own.quantiles, ..ForestSettings::new(true) });
            settings.tree = TreeSettings { max_features: Some(rule), ..settings.tree };
            (format!("forest, {} of {width} features", rule.of(width)), settings)
        };
        rules.into_iter().map(forest).collect()
    }
}
