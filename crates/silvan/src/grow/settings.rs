//! The settings that shape a single tree, whichever learner grows it.

use crate::Result;
use crate::criterion::Criterion;
use crate::data::{Dataset, Schema};
use crate::error::require;
use crate::settings::{Amount, Base, FeatureSampling, MaxFeatures, Monotonic, Record, Value};

/// The methods of [`Settings`](crate::Settings) describe the fields of their names.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct TreeSettings {
    pub base: Base,
    pub criterion: Option<Criterion>,
    pub max_features: Option<MaxFeatures>,
    pub feature_sampling: FeatureSampling,
    pub random_cuts: bool,
    /// Whether each node finds its own subsets of levels, instead of the tree ordering the levels once.
    pub best_subsets: bool,
    pub max_bins: Option<usize>,
    /// `None` until it is set, since a learner's default may depend on the task.
    pub max_depth: Option<Option<usize>>,
    pub max_leaves: Option<usize>,
    pub min_split: Amount,
    pub min_leaf: Amount,
    pub min_leaf_weight: f64,
    pub min_gain: f64,
    pub min_impurity_decrease: f64,
    pub ccp_alpha: f64,
    pub pruning_confidence: Option<f64>,
    pub monotonic: Vec<Monotonic>,
}

impl TreeSettings {
    /// A tree of a random forest.
    pub const RANDOM: Self = Self {
        base: Base::Cart,
        criterion: None,
        max_features: None,
        feature_sampling: FeatureSampling::Node,
        random_cuts: false,
        best_subsets: false,
        max_bins: Some(256),
        max_depth: None,
        max_leaves: None,
        min_split: Amount::Count(2),
        min_leaf: Amount::Count(1),
        min_leaf_weight: 0.0,
        min_gain: 0.0,
        min_impurity_decrease: 0.0,
        ccp_alpha: 0.0,
        pruning_confidence: None,
        monotonic: Vec::new(),
    };

    /// A tree that tries every feature, every threshold and the best subsets of levels.
    pub fn exhaustive() -> Self {
        Self { max_features: Some(MaxFeatures::All), best_subsets: true, max_bins: None, ..Self::RANDOM }
    }

    pub fn criterion(&self, classify: bool) -> Criterion {
        self.criterion.unwrap_or(match self.base {
            Base::Cart if classify => Criterion::Gini,
            Base::Cart => Criterion::SquaredError,
            Base::Id3 | Base::C45 => Criterion::Entropy,
        })
    }

    fn max_features(&self, classify: bool) -> MaxFeatures {
        self.max_features.unwrap_or(if classify { MaxFeatures::Sqrt } else { MaxFeatures::Third })
    }

    /// How many of so many features each tree draws and whether with replacement, unless it has all. Then how many of
    /// those each node tries.
    pub fn feature_draws(&self, features: usize, classify: bool) -> (Option<(usize, bool)>, usize) {
        let per_node = self.max_features(classify);
        match self.feature_sampling {
            FeatureSampling::Node => (None, per_node.of(features)),
            FeatureSampling::Tree => (Some((per_node.of(features), false)), per_node.of(features)),
            FeatureSampling::Both { per_tree, replace } => {
                (Some((per_tree.of(features), replace)), per_node.of(per_tree.of(features)))
            }
        }
    }

    /// Whether any setting stops a tree short of its full size.
    pub fn limits_size(&self) -> bool {
        let size_of = |settings: &Self| {
            let Self { max_leaves, min_split, min_leaf, min_leaf_weight, min_gain, min_impurity_decrease, .. } =
                *settings;
            let pruning = (settings.ccp_alpha, settings.pruning_confidence);
            (
                settings.max_depth.flatten(),
                max_leaves,
                min_split,
                min_leaf,
                min_leaf_weight,
                min_gain,
                min_impurity_decrease,
                pruning,
            )
        };
        size_of(self) != size_of(&Self::RANDOM)
    }

    /// Whether values must be found by their rank, and not just by their row.
    pub fn lists_values(&self) -> bool {
        self.random_cuts
    }

    /// Checks all that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        require(self.max_depth != Some(Some(0)), "max_depth", "must be at least 1")?;
        require(self.max_leaves.is_none_or(|leaves| leaves >= 2), "max_leaves", "must be at least 2")?;
        require(self.max_bins.is_none_or(|bins| (2..=65_536).contains(&bins)), "max_bins", "must be from 2 to 65536")?;
        require((0.0..=0.5).contains(&self.min_leaf_weight), "min_leaf_weight", "must be from 0 to 0.5")?;
        require(self.min_gain >= 0.0, "min_gain", "must be at least 0")?;
        require(self.min_impurity_decrease >= 0.0, "min_impurity_decrease", "must be at least 0")?;
        require(self.ccp_alpha >= 0.0, "ccp_alpha", "must be at least 0")?;
        self.min_split.check("min_split", 2, 1.0)?;
        self.min_leaf.check("min_leaf", 1, 1.0)?;
        self.max_features.map_or(Ok(()), |count| count.check("max_features"))?;
        if let FeatureSampling::Both { per_tree, .. } = self.feature_sampling {
            per_tree.check("feature_sampling")?;
        }
        let is_confidence = self.pruning_confidence.is_none_or(|confidence| confidence > 0.0 && confidence <= 0.5);
        require(is_confidence, "pruning_confidence", "must be above 0 and at most 0.5")?;

        let for_cart_only = [
            ("criterion", self.criterion.is_some_and(|criterion| criterion != Criterion::Entropy)),
            ("random_cuts", self.random_cuts),
            ("max_leaves", self.max_leaves.is_some()),
            ("min_leaf_weight", self.min_leaf_weight > 0.0),
            ("monotonic", !self.monotonic.is_empty()),
        ];
        for_cart_only.into_iter().try_for_each(|(setting, is_set)| {
            require(self.base == Base::Cart || !is_set, setting, "does not apply to ID3 and C4.5")
        })
    }

    pub fn record(&self, classify: bool, record: &mut Record) {
        record.set("base", Value::choice(&self.base));
        record.set("criterion", Value::choice(&self.criterion(classify)));
        record.set("max_features", self.max_features(classify));
        record.set("feature_sampling", Value::choice(&self.feature_sampling));
        if let FeatureSampling::Both { per_tree, replace } = self.feature_sampling {
            record.set("features_per_tree", per_tree);
            record.set("bootstrap_features", replace);
        }
        record.set("random_cuts", self.random_cuts);
        record.set("max_bins", self.max_bins);
        record.set("max_depth", self.max_depth.flatten());
        record.set("max_leaves", self.max_leaves);
        record.set("min_split", self.min_split);
        record.set("min_leaf", self.min_leaf);
        record.set("min_leaf_weight", self.min_leaf_weight);
        record.set("min_gain", self.min_gain);
        record.set("min_impurity_decrease", self.min_impurity_decrease);
        record.set("ccp_alpha", self.ccp_alpha);
        record.set("pruning_confidence", self.pruning_confidence);
        record.set("monotonic", self.recorded_constraints());
    }

    pub fn recorded_constraints(&self) -> Option<Value> {
        let signs: Vec<f64> = self.monotonic.iter().map(|&constraint| f64::from(constraint as i8)).collect();
        (!signs.is_empty()).then_some(Value::PerFeature(signs))
    }

    /// The monotonic constraints, checked against the data. There are none if all features are free.
    pub fn constraints(&self, data: &Dataset, schema: &Schema) -> Result<Vec<Monotonic>> {
        let constraints = &self.monotonic;
        let count = format!("has {} constraints for {} features", constraints.len(), schema.width());
        require(constraints.is_empty() || constraints.len() == schema.width(), "monotonic", &count)?;
        if constraints.iter().all(|&constraint| constraint == Monotonic::Free) {
            return Ok(Vec::new());
        }
        require(data.targets().len() == 1, "monotonic", "is not supported with several targets")?;
        require(data.targets()[0].output().width() <= 2, "monotonic", "is not supported with more than two classes")?;
        let is_allowed = |(feature, &way)| way == Monotonic::Free || schema.levels(feature).is_none();
        require(constraints.iter().enumerate().all(is_allowed), "monotonic", "cannot constrain a categorical feature")?;
        Ok(constraints.clone())
    }

    /// The first setting that was changed, and that the trees of gradient boosting do not have.
    pub fn first_for_forests_only(&self) -> Option<&'static str> {
        let usual = Self::RANDOM;
        let changes = [
            ("base", self.base != usual.base),
            ("criterion", self.criterion != usual.criterion),
            ("feature_sampling", self.feature_sampling != usual.feature_sampling),
            ("min_split", self.min_split != usual.min_split),
            ("min_leaf_weight", self.min_leaf_weight != usual.min_leaf_weight),
            ("min_gain", self.min_gain != usual.min_gain),
            ("min_impurity_decrease", self.min_impurity_decrease != usual.min_impurity_decrease),
            ("ccp_alpha", self.ccp_alpha != usual.ccp_alpha),
            ("pruning_confidence", self.pruning_confidence != usual.pruning_confidence),
        ];
        changes.into_iter().find(|change| change.1).map(|change| change.0)
    }
}
