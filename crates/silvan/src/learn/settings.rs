//! What to grow: the builder, its defaults and its checks. Each family adds its own methods, in its folder.

use super::adaboost::AdaBoostSettings;
use super::boosting::BoostingSettings;
use super::family::Family;
use super::forest::ForestSettings;
use super::isolation::IsolationSettings;
use crate::Result;
use crate::criterion::Criterion;
use crate::error::{Error, require};
use crate::grow::TreeSettings;
use crate::limits::MAX_TREES;
use crate::settings::{
    Algorithm, Amount, Base, ClassWeights, FeatureSampling, Loss, MaxFeatures, Monotonic, Record, Threshold, Value,
    setters,
};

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
    pub(super) algorithm: Algorithm,
    pub(super) family: Family,
    pub(super) tree: TreeSettings,
    /// `None` leaves the number to the family.
    pub(super) trees: Option<usize>,
    pub(super) seed: u64,
    pub(super) is_seed_drawn: bool,
    /// Whether `min_leaf` was set, since survival has another default.
    pub(super) has_min_leaf: bool,
    pub(super) class_weights: ClassWeights,
    pub(super) positive: Option<String>,
    pub(super) threshold: Option<Threshold>,
    /// A setting of another family that was given a value.
    pub(super) misplaced: Option<&'static str>,
}

impl Default for Settings {
    fn default() -> Self {
        Self::new(Algorithm::Forest)
    }
}

impl Settings {
    /// The defaults of an algorithm.
    pub fn new(algorithm: Algorithm) -> Self {
        let forest = |bootstrap| Family::Forest(ForestSettings::new(bootstrap));
        let (family, tree) = match algorithm {
            Algorithm::Forest => (forest(true), TreeSettings::RANDOM),
            Algorithm::ExtraTrees => (forest(false), TreeSettings { random_cuts: true, ..TreeSettings::RANDOM }),
            Algorithm::Bagging => {
                (forest(true), TreeSettings { max_features: Some(MaxFeatures::All), ..TreeSettings::RANDOM })
            }
            Algorithm::Tree => (forest(false), TreeSettings::exhaustive()),
            Algorithm::AdaBoost => (Family::AdaBoost(AdaBoostSettings::default()), TreeSettings::exhaustive()),
            Algorithm::Boosting | Algorithm::Auto => {
                (Family::Boosting(BoostingSettings::tuned()), TreeSettings::RANDOM)
            }
            Algorithm::Isolation => (Family::Isolation(IsolationSettings::default()), TreeSettings::RANDOM),
        };
        Self {
            algorithm,
            family,
            tree,
            trees: (algorithm == Algorithm::Tree).then_some(1),
            seed: 0,
            is_seed_drawn: false,
            has_min_leaf: false,
            class_weights: ClassWeights::Equal,
            positive: None,
            threshold: None,
            misplaced: None,
        }
    }

    setters! {
        /// The number of trees; 100 in a forest by default. Boosting may stop earlier. In gradient boosting it counts
        /// rounds, each of which adds a tree for each class beyond two, and for each fold.
        trees: usize;
        /// How classes are weighed; equally by default.
        class_weights: ClassWeights;
        /// The label of the one of two classes that is looked for. By default it is the greater number, `true`, or the
        /// rarer text.
        positive: String;
        /// The probability from which the positive class is predicted. By default the more probable class is.
        threshold: Threshold;
    }

    setters! {
        in tree:
        /// The kind of tree; CART by default.
        base: Base;
        /// What splits reduce; Gini impurity, squared error or log-rank by default.
        criterion: Criterion;
        /// The features to draw. A constant one uses up a draw, but draws go on until one varies. An isolation
        /// forest draws them once for each tree, and takes all by default.
        max_features: MaxFeatures;
        /// Whether features are drawn for each node, which is the default, or for each tree.
        feature_sampling: FeatureSampling;
        /// Whether a feature offers one cut, drawn uniformly between the node's least and greatest value.
        random_cuts: bool;
        /// The fewest distinct rows in a node that is split; 2 by default.
        min_split: impl Into<Amount>;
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
    }

    /// The most bins that a node of over 32 rows divides a feature into, from 2 to 65,536. `None` tries every
    /// threshold, as single trees do by default; the others default to 256. Gradient boosting bins each feature once,
    /// into at most 255.
    #[must_use]
    pub fn max_bins(mut self, max_bins: impl Into<Option<usize>>) -> Self {
        match &mut self.family {
            Family::Boosting(own) => own.max_bins = Some(max_bins.into()),
            _ => self.tree.max_bins = max_bins.into(),
        }
        self
    }

    /// The most leaves in a tree, which then makes its best splits first; unlimited by default, except in gradient
    /// boosting.
    #[must_use]
    pub fn max_leaves(mut self, max_leaves: impl Into<Option<usize>>) -> Self {
        match &mut self.family {
            Family::Boosting(own) => own.max_leaves = Some(max_leaves.into()),
            _ => self.tree.max_leaves = max_leaves.into(),
        }
        self
    }

    /// The fewest distinct rows in a leaf; 1 by default, 3 for survival, and more in gradient boosting.
    #[must_use]
    pub fn min_leaf(mut self, min_leaf: impl Into<Amount>) -> Self {
        self.has_min_leaf = true;
        match &mut self.family {
            Family::Boosting(own) => own.min_leaf = Some(min_leaf.into()),
            _ => self.tree.min_leaf = min_leaf.into(),
        }
        self
    }

    /// Multiplies what each boosted tree adds; 1 by default in AdaBoost.
    #[must_use]
    pub fn learning_rate(mut self, learning_rate: f64) -> Self {
        match &mut self.family {
            Family::AdaBoost(own) => own.learning_rate = learning_rate,
            Family::Boosting(own) => own.learning_rate = Some(learning_rate),
            Family::Forest(_) | Family::Isolation(_) => self.misplace("learning_rate", learning_rate == 1.0),
        }
        self
    }

    /// What boosting reduces. By default AdaBoost counts the errors of a regression linearly, and gradient boosting
    /// takes log loss or squared error.
    #[must_use]
    pub fn loss(mut self, loss: Loss) -> Self {
        match &mut self.family {
            Family::AdaBoost(own) => own.loss = loss,
            Family::Boosting(own) => own.loss = Some(loss),
            Family::Forest(_) | Family::Isolation(_) => self.misplace("loss", loss == Loss::Linear),
        }
        self
    }

    /// The most splits between the root and a leaf; unlimited by default, except in AdaBoost and isolation forests.
    #[must_use]
    pub fn max_depth(mut self, max_depth: impl Into<Option<usize>>) -> Self {
        self.tree.max_depth = Some(max_depth.into());
        self
    }

    /// Decides every random draw; 0 by default.
    #[must_use]
    pub fn seed(self, seed: u64) -> Self {
        Self { seed, is_seed_drawn: false, ..self }
    }

    /// Like [`Self::seed`], for one that the caller drew at random. The model records that its user chose none.
    #[must_use]
    pub fn drawn_seed(self, seed: u64) -> Self {
        Self { seed, is_seed_drawn: true, ..self }
    }

    /// Checks all that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        if let Some(setting) = self.misplaced {
            return Err(Error::setting(setting, self.family.why_misplaced(setting)));
        }
        self.family.check(self)?;
        if let (Algorithm::Auto, Family::Boosting(own)) = (self.algorithm, &self.family) {
            self.check_auto(own)?;
        }
        match self.threshold {
            Some(Threshold::At(share)) => require((0.0..=1.0).contains(&share), "threshold", "must be from 0 to 1")?,
            Some(Threshold::Auto) => {
                require(self.family.can_hold_out(), "threshold", "can be chosen automatically only with a bootstrap")?
            }
            None => {}
        }
        require((1..=MAX_TREES).contains(&self.tree_count()), "trees", &format!("must be from 1 to {MAX_TREES}"))?;
        require(self.algorithm != Algorithm::Tree || self.tree_count() == 1, "trees", "must be 1 for a single tree")?;
        self.tree.check()
    }

    /// The most trees that a fit grows.
    pub(super) fn tree_count(&self) -> usize {
        self.trees.unwrap_or(self.family.usual_trees())
    }

    /// The trees' settings, with the family's default depth for this task.
    pub(super) fn tree_settings(&self, classify: bool) -> TreeSettings {
        let max_depth = self.tree.max_depth.or(Some(self.family.usual_depth(classify)));
        TreeSettings { max_depth, ..self.tree.clone() }
    }

    /// Notes a call of another family's method. It does no harm if it only asks for what is the case anyway.
    pub(super) fn misplace(&mut self, setting: &'static str, is_harmless: bool) {
        if !is_harmless {
            self.misplaced.get_or_insert(setting);
        }
    }

    /// What a model remembers of these settings.
    pub(super) fn record(&self, classify: bool) -> Record {
        let mut record = Record::default();
        record.set("trees", self.tree_count());
        record.set(if self.is_seed_drawn { "drawn_seed" } else { "seed" }, Value::Count(self.seed));
        self.family.record(self, classify, &mut record);
        if classify {
            record.set("class_weights", &self.class_weights);
            record.set("positive", self.positive.clone().map(Value::Label));
            record.set("threshold", self.threshold);
        }
        record
    }
}
