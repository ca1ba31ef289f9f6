//! The settings of forests, extra trees, bagging and single trees.

use super::tuning::Conditions;
use crate::Result;
use crate::data::Dataset;
use crate::error::require;
use crate::grow::Plan;
use crate::learn::Settings;
use crate::learn::family::Family;
use crate::settings::{Amount, ClassWeights, FeatureSampling, Record, Value, Vote};

const USUAL_TREES: usize = 100;
const MOST_AUTO_TREES: usize = 2000;

/// The methods below describe the fields of their names.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::learn) struct ForestSettings {
    pub bootstrap: bool,
    pub max_samples: Option<Amount>,
    pub vote: Vote,
    pub auto_trees: bool,
    pub quantiles: bool,
    /// `None` leaves it to the algorithm.
    pub tune: Option<bool>,
}

impl Settings {
    /// Whether each tree draws its rows with replacement, or takes them all.
    #[must_use]
    pub fn bootstrap(mut self, bootstrap: bool) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.bootstrap = bootstrap,
            Family::Isolation(own) => own.bootstrap = bootstrap,
            _ => self.misplace("bootstrap", !bootstrap),
        }
        self
    }

    /// The draws in each bag; as many as there are rows by default. Without a bootstrap, no row is drawn twice. In
    /// gradient boosting, each tree draws each row with the chance that gives so many on average. An isolation forest
    /// draws 256 by default, and never more than there are rows.
    #[must_use]
    pub fn max_samples(mut self, max_samples: Amount) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.max_samples = Some(max_samples),
            Family::Boosting(own) => own.max_samples = Some(max_samples),
            Family::Isolation(own) => own.max_samples = Some(max_samples),
            _ => self.misplace("max_samples", false),
        }
        self
    }

    /// How a classifier's trees combine; softly by default.
    #[must_use]
    pub fn vote(mut self, vote: Vote) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.vote = vote,
            _ => self.misplace("vote", vote == Vote::Soft),
        }
        self
    }

    /// Whether the trees of a regression keep their leaves' targets, for quantiles and intervals. Gradient boosting
    /// needs only held-out rows for those, and gives them whenever it has any.
    #[must_use]
    pub fn quantiles(mut self, quantiles: bool) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.quantiles = quantiles,
            Family::Boosting(own) => own.quantiles = quantiles,
            _ => self.misplace("quantiles", !quantiles),
        }
        self
    }

    /// Whether the forest tunes itself, as forests and bagging do by default. From the rows that each tree did not
    /// draw, it chooses how far the trees are cut back, and how far their answers are scaled about the prior. Where
    /// other settings limit the trees' size, it only scales. [`Model::tuning`](crate::Model::tuning) has the result.
    ///
    /// It needs a bootstrap. Nothing is tuned with a hard vote, with features drawn once for each tree, with fewer than
    /// 50 trees, or with fewer than 100 rows.
    ///
    /// Gradient boosting tunes by default too: it chooses by cross-validation whatever is not set, and
    /// [`Model::selection`](crate::Model::selection) has the result. Without that, it has scikit-learn's defaults.
    #[must_use]
    pub fn tune(mut self, tune: bool) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.tune = Some(tune),
            Family::Boosting(own) => own.tune = tune,
            _ => self.misplace("tune", !tune),
        }
        self
    }

    /// Whether a fit of so many rows tunes its forest.
    pub(in crate::learn) fn tunes(&self, rows: usize) -> bool {
        self.family.as_forest().is_some_and(|forest| {
            let conditions = Conditions {
                has_bootstrap: forest.bootstrap,
                vote: forest.vote,
                draws_features_once: self.tree.feature_sampling == FeatureSampling::Tree,
                trees: self.tree_count(),
                rows,
            };
            forest.tune.unwrap_or(self.algorithm.tunes_by_default()) && conditions.objection().is_none()
        })
    }

    /// Adds trees, 50 at a time, until more would improve the out-of-bag Brier loss or squared error by less than 2%.
    /// It stops at the number of [`Self::trees`], or at 2,000 if that is not set.
    #[must_use]
    pub fn auto_trees(mut self) -> Self {
        match &mut self.family {
            Family::Forest(own) => own.auto_trees = true,
            Family::Boosting(own) if own.tune => {}
            _ => self.misplace("auto_trees", false),
        }
        self
    }
}

impl ForestSettings {
    pub fn new(bootstrap: bool) -> Self {
        Self { bootstrap, max_samples: None, vote: Vote::Soft, auto_trees: false, quantiles: false, tune: None }
    }

    pub fn usual_trees(&self) -> usize {
        if self.auto_trees { MOST_AUTO_TREES } else { USUAL_TREES }
    }

    pub fn check(&self) -> Result<()> {
        require(self.bootstrap || !self.auto_trees, "trees", "can be chosen automatically only with a bootstrap")?;
        require(self.bootstrap || self.tune != Some(true), "tune", "needs a bootstrap")?;
        let greatest_share = if self.bootstrap { f64::INFINITY } else { 1.0 };
        self.max_samples.map_or(Ok(()), |draws| draws.check("max_samples", 1, greatest_share))
    }

    pub fn record(&self, classify: bool, record: &mut Record) {
        if self.auto_trees {
            record.set("auto_trees", true);
        }
        record.set("bootstrap", self.bootstrap);
        record.set("max_samples", self.max_samples);
        if classify {
            record.set("vote", Value::choice(&self.vote));
        } else {
            record.set("quantiles", self.quantiles);
        }
    }

    pub fn plan(&self, settings: &Settings, data: &Dataset, plan: Plan) -> Result<Plan> {
        let has_one_value = data.targets().len() == 1 && !data.is_classification();
        require(!self.quantiles || has_one_value, "quantiles", "needs a single regression target")?;
        require(self.vote == Vote::Soft || data.is_classification(), "vote", "needs a classification target")?;
        Ok(Plan {
            keeps_targets: self.quantiles,
            balance_bags: self.bootstrap && settings.class_weights == ClassWeights::BalancedPerBag,
            shares_nodes: settings.tree_count() < rayon::current_num_threads(),
            ..plan
        })
    }
}
