//! What to grow: the builder, its defaults and its checks.

mod choices;

pub use choices::{
    Algorithm, Amount, Base, ClassWeights, Criterion, FeatureSampling, Loss, MaxFeatures, Monotonic, Threshold, Vote,
};

use crate::{Error, Result};

/// A builder of everything that decides a model. [`Settings::fit`] checks it against the data, once.
///
/// ```
/// use silvan::{Algorithm, MaxFeatures, Settings};
///
/// let forest = Settings::default().trees(500).max_features(MaxFeatures::Log2).min_leaf(5).seed(7);
/// let stump = Settings::new(Algorithm::Tree).max_depth(1);
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Settings {
    pub(crate) algorithm: Algorithm,
    pub(crate) base: Base,
    pub(crate) trees: usize,
    pub(crate) seed: u64,
    pub(crate) criterion: Option<Criterion>,
    pub(crate) vote: Vote,
    pub(crate) bootstrap: bool,
    pub(crate) max_samples: Option<Amount>,
    pub(crate) class_weights: ClassWeights,
    pub(crate) max_features: Option<MaxFeatures>,
    pub(crate) feature_sampling: FeatureSampling,
    pub(crate) random_cuts: bool,
    pub(crate) max_bins: Option<usize>,
    /// `None` until it is set, since AdaBoost's default depends on the task.
    pub(crate) max_depth: Option<Option<usize>>,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_split: Amount,
    pub(crate) min_leaf: Amount,
    pub(crate) min_leaf_weight: f64,
    pub(crate) min_gain: f64,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) ccp_alpha: f64,
    pub(crate) pruning_confidence: Option<f64>,
    pub(crate) monotonic: Vec<Monotonic>,
    pub(crate) learning_rate: f64,
    pub(crate) loss: Loss,
    pub(crate) settles: bool,
    pub(crate) quantiles: bool,
    pub(crate) positive: Option<String>,
    pub(crate) threshold: Option<Threshold>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Algorithm::Forest)
    }
}

macro_rules! setters {
    ($($(#[$doc:meta])+ $name:ident: $value:ty;)+) => {$(
        $(#[$doc])+
        #[must_use]
        pub fn $name(self, $name: $value) -> Self {
            Self { $name: $name.into(), ..self }
        }
    )+};
}
pub(crate) use setters;

impl Settings {
    /// The defaults of an algorithm.
    pub fn new(algorithm: Algorithm) -> Self {
        let single = algorithm.grows_single_trees();
        Self {
            algorithm,
            base: Base::Cart,
            trees: match algorithm {
                Algorithm::Tree => 1,
                Algorithm::AdaBoost => 50,
                _ => 100,
            },
            seed: 0,
            criterion: None,
            vote: Vote::Soft,
            bootstrap: matches!(algorithm, Algorithm::Forest | Algorithm::Bagging),
            max_samples: None,
            class_weights: ClassWeights::Equal,
            max_features: (single || algorithm == Algorithm::Bagging).then_some(MaxFeatures::All),
            feature_sampling: FeatureSampling::Node,
            random_cuts: algorithm == Algorithm::ExtraTrees,
            max_bins: (!single).then_some(256),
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
            learning_rate: 1.0,
            loss: Loss::Linear,
            settles: false,
            quantiles: false,
            positive: None,
            threshold: None,
        }
    }

    setters! {
        /// The kind of tree; CART by default.
        base: Base;
        /// The number of trees; 100 in a forest by default. Boosting may stop earlier.
        trees: usize;
        /// Decides every random draw; 0 by default.
        seed: u64;
        /// What splits reduce; Gini impurity or squared error by default.
        criterion: Criterion;
        /// How a classifier's trees combine; softly by default.
        vote: Vote;
        /// Whether each tree draws its rows with replacement, or takes them all.
        bootstrap: bool;
        /// The draws in each bag; as many as there are rows by default. Without a bootstrap, no row is drawn twice.
        max_samples: Amount;
        /// How classes are weighed; equally by default.
        class_weights: ClassWeights;
        /// The features to draw. A constant one uses up a draw, but draws go on until one varies.
        max_features: MaxFeatures;
        /// Whether features are drawn for each node, which is the default, or for each tree.
        feature_sampling: FeatureSampling;
        /// Whether a feature offers one cut, drawn uniformly between the node's least and greatest value.
        random_cuts: bool;
        /// The most bins that a node of over 32 rows divides a feature into, from 2 to 65,536. `None` tries every
        /// threshold, as single trees do by default; the others default to 256.
        max_bins: impl Into<Option<usize>>;
        /// The most leaves in a tree, which then makes its best splits first; unlimited by default.
        max_leaves: impl Into<Option<usize>>;
        /// The fewest distinct rows in a node that is split; 2 by default.
        min_split: impl Into<Amount>;
        /// The fewest distinct rows in a leaf; 1 by default.
        min_leaf: impl Into<Amount>;
        /// The least share of a tree's weight in a leaf, at most 0.5; 0 by default.
        min_leaf_weight: f64;
        /// The least fall in a node's impurity that is worth a split; 0 by default.
        min_gain: f64;
        /// Like [`Self::min_gain`], but the fall is multiplied by the node's share of the tree's weight.
        min_impurity_decrease: f64;
        /// The price of a leaf in minimal cost-complexity pruning; 0, the default, prunes nothing.
        ccp_alpha: f64;
        /// Turns on C4.5's error-based pruning. The confidence is above 0 and at most 0.5; 0.25 is usual, and lower
        /// ones prune more.
        pruning_confidence: impl Into<Option<f64>>;
        /// A constraint for each feature; none by default.
        monotonic: Vec<Monotonic>;
        /// Multiplies the weight of each of AdaBoost's trees; 1 by default.
        learning_rate: f64;
        /// How AdaBoost counts the errors of a regression; linearly by default.
        loss: Loss;
        /// Whether the trees of a regression keep their leaves' targets, for quantiles and intervals.
        quantiles: bool;
        /// The label of the one of two classes that is looked for. By default it is the greater number, `true`, or the
        /// rarer text.
        positive: String;
        /// The probability from which the positive class is predicted. By default the more probable class is.
        threshold: Threshold;
    }

    /// Adds trees, 50 at a time, until endlessly many would lower the out-of-bag Brier loss or squared error by less
    /// than 2%. It stops at 2,000, or at a number that [`Self::trees`] sets after this call.
    #[must_use]
    pub fn auto_trees(self) -> Self {
        Self { settles: true, trees: 2000, ..self }
    }

    /// The most splits between the root and a leaf; unlimited by default, except in AdaBoost.
    #[must_use]
    pub fn max_depth(self, max_depth: impl Into<Option<usize>>) -> Self {
        Self { max_depth: Some(max_depth.into()), ..self }
    }

    /// Checks all that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        require(self.bootstrap || !self.settles, "trees", "can be chosen automatically only with a bootstrap")?;
        match self.threshold {
            Some(Threshold::At(share)) => require((0.0..=1.0).contains(&share), "threshold", "must be from 0 to 1")?,
            Some(Threshold::Auto) => {
                require(self.bootstrap, "threshold", "can be chosen automatically only with a bootstrap")?
            }
            None => {}
        }
        let most_trees = crate::limits::MAX_TREES;
        require((1..=most_trees).contains(&self.trees), "trees", &format!("must be from 1 to {most_trees}"))?;
        require(self.algorithm != Algorithm::Tree || self.trees == 1, "trees", "must be 1 for a single tree")?;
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
        if let Some(draws) = self.max_samples {
            draws.check("max_samples", 1, if self.bootstrap { f64::INFINITY } else { 1.0 })?;
        }
        let is_confidence = |confidence| confidence > 0.0 && confidence <= 0.5;
        require(
            self.pruning_confidence.is_none_or(is_confidence),
            "pruning_confidence",
            "must be above 0 and at most 0.5",
        )?;
        require(
            self.learning_rate > 0.0 && self.learning_rate <= 1e6,
            "learning_rate",
            "must be above 0 and at most 1e6",
        )?;
        self.check_combinations()
    }

    fn check_combinations(&self) -> Result<()> {
        let refuse = |applies: bool, problem: &str, settings: &[(&'static str, bool)]| {
            settings.iter().try_for_each(|&(setting, is_set)| require(!(applies && is_set), setting, problem))
        };
        let for_cart = [
            ("criterion", self.criterion.is_some_and(|criterion| criterion != Criterion::Entropy)),
            ("random_cuts", self.random_cuts),
            ("max_leaves", self.max_leaves.is_some()),
            ("min_leaf_weight", self.min_leaf_weight > 0.0),
            ("monotonic", !self.monotonic.is_empty()),
        ];
        refuse(self.base != Base::Cart, "does not apply to ID3 and C4.5", &for_cart)?;
        let for_boosting = [("learning_rate", self.learning_rate != 1.0), ("loss", self.loss != Loss::Linear)];
        refuse(self.algorithm != Algorithm::AdaBoost, "applies to AdaBoost only", &for_boosting)?;
        let for_others = [
            ("bootstrap", self.bootstrap),
            ("max_samples", self.max_samples.is_some()),
            ("vote", self.vote != Vote::Soft),
            ("quantiles", self.quantiles),
        ];
        refuse(self.algorithm == Algorithm::AdaBoost, "does not apply to AdaBoost", &for_others)
    }
}

pub(crate) fn require(holds: bool, setting: &'static str, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(setting, problem)) }
}
