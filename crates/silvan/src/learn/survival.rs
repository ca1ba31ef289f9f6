//! Random survival forests (Ishwaran and others, 2008). They are the forest family on a survival target, so all that
//! they need here is their defaults, and the refusal of what does not apply.

use std::borrow::Cow;

use super::Settings;
use super::family::Family;
use crate::data::Dataset;
use crate::error::require;
use crate::grow::TreeSettings;
use crate::settings::{Amount, Base, MaxFeatures, Monotonic};
use crate::{Criterion, Error, Result};

/// A leaf's curve needs a few rows.
const USUAL_MIN_LEAF: Amount = Amount::Count(3);

impl Settings {
    /// These settings for a fit of `data`, which needs a target unless the forest is of isolation.
    pub(super) fn for_target(&self, data: &Dataset) -> Result<Cow<'_, Self>> {
        if !matches!(self.family, Family::Isolation(_)) {
            data.target()?;
        }
        self.with_survival_defaults(data)
    }

    /// These settings, with the defaults of survival filled in if that is what `data` holds.
    pub(super) fn with_survival_defaults(&self, data: &Dataset) -> Result<Cow<'_, Self>> {
        if !data.is_survival() {
            let problem = "is for survival, but the target has no events";
            return require(self.tree.criterion != Some(Criterion::LogRank), "criterion", problem)
                .map(|()| Cow::Borrowed(self));
        }
        let Family::Forest(forest) = &self.family else {
            let problem = "must be a forest, extra trees, bagging or a tree, since no other handles censored times";
            return Err(Error::setting("algorithm", problem));
        };
        let tree = &self.tree;
        require(tree.base == Base::Cart, "base", "must be CART, since ID3 and C4.5 do not handle censored times")?;
        let is_log_rank = tree.criterion.is_none_or(|criterion| criterion == Criterion::LogRank);
        require(is_log_rank, "criterion", "must be log-rank for survival")?;
        require(!forest.auto_trees, "trees", "cannot be chosen automatically for survival")?;
        let no_impurity = "log-rank splits reduce no impurity";
        let refusals = [
            ("tune", forest.tune == Some(true), "tuning needs the error of each row, which censoring hides"),
            ("quantiles", forest.quantiles, "its survival curves give the spread of the times"),
            ("monotonic", tree.monotonic.iter().any(|&way| way != Monotonic::Free), "a leaf holds a whole curve"),
            ("min_gain", tree.min_gain > 0.0, no_impurity),
            ("min_impurity_decrease", tree.min_impurity_decrease > 0.0, no_impurity),
            ("ccp_alpha", tree.ccp_alpha > 0.0, no_impurity),
        ];
        if let Some((setting, _, reason)) = refusals.into_iter().find(|refusal| refusal.1) {
            return Err(Error::setting(setting, format!("does not apply to survival: {reason}")));
        }
        let mut settings = self.clone().tune(false);
        settings.tree = TreeSettings {
            criterion: Some(Criterion::LogRank),
            max_features: tree.max_features.or(Some(MaxFeatures::Sqrt)),
            min_leaf: if self.has_min_leaf { tree.min_leaf } else { USUAL_MIN_LEAF },
            best_subsets: false,
            ..settings.tree
        };
        Ok(Cow::Owned(settings))
    }
}
