//! The settings of gradient boosting.

use crate::data::Dataset;
use crate::error::require;
use crate::grow::TreeSettings;
use crate::grow::histogram::MOST_LEAVES;
use crate::learn::Settings;
use crate::learn::family::Family;
use crate::prepare::binned::MOST_BINS;
use crate::settings::{Amount, EarlyStopping, Loss, Record, Threshold, Value};
use crate::{Error, Result};

/// The methods of [`Settings`] describe the fields of their names. What is `None` is tuned, or takes its default.
#[derive(Clone, Debug, Default, PartialEq)]
pub(in crate::learn) struct BoostingSettings {
    pub tune: bool,
    pub quantiles: bool,
    pub loss: Option<Loss>,
    pub quantile: Option<f64>,
    pub learning_rate: Option<f64>,
    pub max_leaves: Option<Option<usize>>,
    pub min_leaf: Option<Amount>,
    pub max_bins: Option<Option<usize>>,
    pub max_samples: Option<Amount>,
    pub l2_regularization: Option<f64>,
    pub interactions: Vec<Vec<usize>>,
    pub early_stopping: Option<EarlyStopping>,
}

impl Settings {
    /// The share of the targets that a prediction of [`Loss::Quantile`] is to exceed.
    #[must_use]
    pub fn quantile(self, quantile: f64) -> Self {
        self.of_boosting("quantile", |own| own.quantile = Some(quantile))
    }

    /// What gradient boosting adds to the sum of a leaf's hessians, which shrinks the values of small leaves.
    #[must_use]
    pub fn l2_regularization(self, penalty: f64) -> Self {
        self.of_boosting("l2_regularization", |own| own.l2_regularization = Some(penalty))
    }

    /// The groups of features, by position, that may meet on a path through a boosted tree. The features that are in
    /// no group form one more.
    #[must_use]
    pub fn interactions(self, groups: Vec<Vec<usize>>) -> Self {
        self.of_boosting("interactions", |own| own.interactions = groups)
    }

    /// Ends gradient boosting once the loss has stopped falling. It needs `tune(false)`, as tuning has its own way.
    ///
    /// ```
    /// # use silvan::{Algorithm, Run, Settings, Synthetic};
    /// use silvan::settings::EarlyStopping;
    ///
    /// let settings = Settings::new(Algorithm::Boosting).tune(false).early_stopping(EarlyStopping::default());
    /// let model = settings.trees(5000).fit(&Synthetic::classification().rows(500).dataset()?, Run::new())?;
    /// assert!(model.rounds() < 5000);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    #[must_use]
    pub fn early_stopping(self, rule: EarlyStopping) -> Self {
        self.of_boosting("early_stopping", |own| own.early_stopping = Some(rule))
    }

    fn of_boosting(mut self, setting: &'static str, set: impl FnOnce(&mut BoostingSettings)) -> Self {
        match &mut self.family {
            Family::Boosting(own) => set(own),
            _ => self.misplace(setting, false),
        }
        self
    }
}

impl BoostingSettings {
    pub const USUAL_ROUNDS: usize = 100;

    pub fn tuned() -> Self {
        Self { tune: true, ..Self::default() }
    }

    pub fn check(&self, tree: &TreeSettings) -> Result<()> {
        if let Some(setting) = tree.first_for_forests_only() {
            return Err(Error::setting(setting, "does not apply to gradient boosting"));
        }
        let is_rate = self.learning_rate.is_none_or(|rate| rate > 0.0 && rate <= 1e6);
        require(is_rate, "learning_rate", "must be above 0 and at most 1e6")?;
        let are_leaves = self.max_leaves.flatten().is_none_or(|leaves| (2..=MOST_LEAVES).contains(&leaves));
        require(are_leaves, "max_leaves", &format!("must be from 2 to {MOST_LEAVES}"))?;
        let are_bins = self.max_bins.is_none_or(|bins| bins.is_some_and(|bins| (2..=MOST_BINS).contains(&bins)));
        require(are_bins, "max_bins", &format!("must be from 2 to {MOST_BINS} in gradient boosting"))?;
        self.min_leaf.map_or(Ok(()), |rows| rows.check("min_leaf", 1, 1.0))?;
        self.max_samples.map_or(Ok(()), |rows| rows.check("max_samples", 1, 1.0))?;
        let is_penalty = self.l2_regularization.is_none_or(|penalty| (0.0..f64::INFINITY).contains(&penalty));
        require(is_penalty, "l2_regularization", "must be finite and at least 0")?;

        let losses = "must be log-loss, squared-error, absolute-error, quantile, poisson or gamma in gradient boosting";
        require(self.loss.is_none_or(|loss| !loss.is_for_adaboost()), "loss", losses)?;
        let is_quantile = self.loss == Some(Loss::Quantile);
        require(self.quantile.is_some() || !is_quantile, "quantile", "must be given for the quantile loss")?;
        require(self.quantile.is_none() || is_quantile, "quantile", "applies to the quantile loss only")?;
        require(
            self.quantile.is_none_or(|share| share > 0.0 && share < 1.0),
            "quantile",
            "must be above 0 and below 1",
        )?;

        let Some(EarlyStopping { validation, patience, tolerance }) = self.early_stopping else { return Ok(()) };
        require(
            !self.tune,
            "early_stopping",
            "does not apply to a tuned booster, which finds its own number of rounds",
        )?;
        require(patience >= 1, "patience", "must be at least 1")?;
        require(tolerance >= 0.0, "tolerance", "must be at least 0")?;
        validation.map_or(Ok(()), |rows| rows.check("validation", 1, 1.0))
    }

    pub fn check_data(&self, data: &Dataset) -> Result<()> {
        data.target()?;
        require(data.targets().len() == 1, "algorithm", "gradient boosting takes one target only")?;
        let classify = data.is_classification();
        let suits = (self.loss(classify) == Loss::LogLoss) == classify;
        require(
            suits,
            "loss",
            if classify { "must be log-loss for classification" } else { "log-loss needs a classification target" },
        )?;
        require(!self.quantiles || !classify, "quantiles", "needs a single regression target")?;
        let width = data.table().width();
        let exist = self.interactions.iter().flatten().all(|&feature| feature < width);
        require(exist, "interactions", &format!("must name features from 0 to {}", width - 1))
    }

    /// Refuses what only held-out rows can give, with the `reason` why there are none.
    pub fn check_needs_no_held_out_rows(&self, settings: &Settings, reason: &str) -> Result<()> {
        let is_auto = settings.threshold == Some(Threshold::Auto);
        require(!is_auto, "threshold", &format!("is chosen on held-out rows, but {reason}"))?;
        require(!self.quantiles, "quantiles", &format!("come from held-out rows, but {reason}"))
    }

    pub fn loss(&self, classify: bool) -> Loss {
        self.loss.unwrap_or(if classify { Loss::LogLoss } else { Loss::SquaredError })
    }

    /// What was set. A fit adds the defaults that it used.
    pub fn record(&self, tree: &TreeSettings, classify: bool, record: &mut Record) {
        let groups = self.interactions.iter().map(|group| group.iter().map(|&feature| feature as f64).collect());
        let stopping = self.early_stopping;
        let given = [
            ("quantiles", self.quantiles.then_some(true.into())),
            ("random_cuts", tree.random_cuts.then_some(true.into())),
            ("quantile", self.quantile.map(Value::from)),
            ("learning_rate", self.learning_rate.map(Value::from)),
            ("max_leaves", self.max_leaves.map(Value::from)),
            ("max_depth", tree.max_depth.map(Value::from)),
            ("min_leaf", self.min_leaf.map(Value::from)),
            ("max_bins", self.max_bins.map(Value::from)),
            ("max_features", tree.max_features.map(Value::from)),
            ("max_samples", self.max_samples.map(Value::from)),
            ("l2_regularization", self.l2_regularization.map(Value::from)),
            ("monotonic", tree.recorded_constraints()),
            ("interactions", (!self.interactions.is_empty()).then(|| Value::PerClass(groups.collect()))),
            ("validation", stopping.map(|rule| rule.validation.into())),
            ("patience", stopping.map(|rule| rule.patience.into())),
            ("tolerance", stopping.map(|rule| rule.tolerance.into())),
        ];
        record.set("tune", self.tune);
        record.set("loss", Value::choice(&self.loss(classify)));
        given
            .into_iter()
            .filter_map(|(name, value)| Some((name, value?)))
            .for_each(|(name, value)| record.set(name, value));
    }
}
