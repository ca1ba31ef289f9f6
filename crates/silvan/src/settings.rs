//! What to grow: the builder, its defaults and its checks.

use serde::{Deserialize, Serialize};

use crate::{Error, Result};

/// A preset of the one learner. Every setting that it implies can be overridden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Algorithm {
    /// A random forest: a bootstrap for each tree, and a few features for each node.
    #[default]
    Forest,
    /// Extremely randomised trees: all rows, a few features for each node, and one random cut for each feature.
    ExtraTrees,
    /// A bootstrap for each tree, and all features.
    Bagging,
    /// One tree on all rows and features, which tries every threshold and the best subsets of levels.
    Tree,
}

/// What a split tries to reduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Criterion {
    /// Gini impurity; the default for classes.
    Gini,
    /// Shannon entropy, in bits.
    Entropy,
    /// Variance; the default for regression.
    SquaredError,
    /// Mean distance from the median, which is then what leaves predict.
    AbsoluteError,
    /// Half the Poisson deviance, for targets that are not negative.
    Poisson,
}

impl Criterion {
    /// Whether it is for classes rather than for values.
    pub fn is_for_classes(self) -> bool {
        matches!(self, Self::Gini | Self::Entropy)
    }
}

/// How many features to draw. The result is rounded down, and is at least one and at most all.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum MaxFeatures {
    /// The square root of their number; a forest's default for classes.
    Sqrt,
    /// The binary logarithm of their number.
    Log2,
    /// One more than that, as in Breiman's paper.
    Log2PlusOne,
    /// A third; a forest's default for regression.
    Third,
    /// Every one.
    All,
    /// This many.
    Count(usize),
    /// This share, above 0 and at most 1.
    Fraction(f64),
}

impl MaxFeatures {
    /// The number drawn out of `features`.
    pub fn of(self, features: usize) -> usize {
        let features = features.max(1);
        let count = match self {
            Self::Sqrt => features.isqrt(),
            Self::Log2 => features.ilog2() as usize,
            Self::Log2PlusOne => features.ilog2() as usize + 1,
            Self::Third => features / 3,
            Self::All => features,
            Self::Count(count) => count,
            Self::Fraction(share) => (share * features as f64) as usize,
        };
        count.clamp(1, features)
    }

    pub(crate) fn check(self, setting: &'static str) -> Result<()> {
        match self {
            Self::Count(count) => require(count >= 1, setting, "must be at least 1"),
            Self::Fraction(share) => require(share > 0.0 && share <= 1.0, setting, "must be above 0 and at most 1"),
            _ => Ok(()),
        }
    }
}

/// When features are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum FeatureSampling {
    /// Afresh at each node.
    #[default]
    Node,
    /// Once for each tree, whose nodes then try all that were drawn.
    Tree,
}

/// How the trees of a classifier combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Vote {
    /// The mean of the leaves' class shares.
    #[default]
    Soft,
    /// The share of trees whose leaf favours each class.
    Hard,
}

/// A number of rows. A plain number converts into it.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Amount {
    /// This many.
    Count(usize),
    /// This share of the training rows, whatever their weights.
    Fraction(f64),
}

impl From<usize> for Amount {
    fn from(count: usize) -> Self {
        Self::Count(count)
    }
}

impl Amount {
    pub(crate) fn of(self, rows: usize, round: fn(f64) -> f64) -> usize {
        match self {
            Self::Count(count) => count,
            Self::Fraction(share) => (round(share * rows as f64) as usize).max(1),
        }
    }

    fn check(self, setting: &'static str, least: usize, greatest_share: f64) -> Result<()> {
        match self {
            Self::Count(count) => require(count >= least, setting, &format!("must be at least {least}")),
            Self::Fraction(share) => {
                require(share > 0.0, setting, "must be above 0")?;
                require(share <= greatest_share, setting, &format!("must be at most {greatest_share} as a share"))
            }
        }
    }
}

/// How classes are weighed against each other. With several targets, their factors multiply.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ClassWeights {
    /// Every row counts alike.
    #[default]
    Equal,
    /// Each bag draws from every class as many rows as the smallest class has, so that rare classes keep out-of-bag
    /// rows. Without a bootstrap, this is [`Self::Balanced`].
    BalancedDraws,
    /// Weights that give every class the same total.
    Balanced,
    /// Weights that give every class the same total within each tree's bag.
    BalancedPerBag,
    /// For each target, a factor for each of its classes in sorted order.
    Given(Vec<Vec<f64>>),
}

/// The way in which a prediction may follow a feature. For two classes, it is the second one's probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Monotonic {
    /// Any way.
    #[default]
    Free,
    /// It never falls as the feature rises.
    Increasing,
    /// It never rises as the feature rises.
    Decreasing,
}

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
    pub(crate) max_depth: Option<usize>,
    pub(crate) max_leaves: Option<usize>,
    pub(crate) min_split: Amount,
    pub(crate) min_leaf: Amount,
    pub(crate) min_leaf_weight: f64,
    pub(crate) min_gain: f64,
    pub(crate) min_impurity_decrease: f64,
    pub(crate) ccp_alpha: f64,
    pub(crate) monotonic: Vec<Monotonic>,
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

impl Settings {
    /// The defaults of an algorithm.
    pub fn new(algorithm: Algorithm) -> Self {
        let single = algorithm == Algorithm::Tree;
        Self {
            algorithm,
            trees: if single { 1 } else { 100 },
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
            monotonic: Vec::new(),
        }
    }

    setters! {
        /// The number of trees; 100 by default.
        trees: usize;
        /// Decides every random draw; 0 by default.
        seed: u64;
        /// What splits reduce; Gini impurity or squared error by default.
        criterion: Criterion;
        /// How a classifier's trees combine; softly by default.
        vote: Vote;
        /// Whether each tree draws its rows with replacement, or takes them all.
        bootstrap: bool;
        /// The draws in each bag; as many as there are rows by default.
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
        /// The most splits between the root and a leaf; unlimited by default.
        max_depth: impl Into<Option<usize>>;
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
        /// A constraint for each feature; none by default.
        monotonic: Vec<Monotonic>;
    }

    /// Checks all that can be checked without the data.
    pub fn check(&self) -> Result<()> {
        let most_trees = crate::limits::MAX_TREES;
        require((1..=most_trees).contains(&self.trees), "trees", &format!("must be from 1 to {most_trees}"))?;
        require(self.algorithm != Algorithm::Tree || self.trees == 1, "trees", "must be 1 for a single tree")?;
        require(self.max_depth != Some(0), "max_depth", "must be at least 1")?;
        require(self.max_leaves.is_none_or(|leaves| leaves >= 2), "max_leaves", "must be at least 2")?;
        require(self.max_bins.is_none_or(|bins| (2..=65_536).contains(&bins)), "max_bins", "must be from 2 to 65536")?;
        require((0.0..=0.5).contains(&self.min_leaf_weight), "min_leaf_weight", "must be from 0 to 0.5")?;
        require(self.min_gain >= 0.0, "min_gain", "must be at least 0")?;
        require(self.min_impurity_decrease >= 0.0, "min_impurity_decrease", "must be at least 0")?;
        require(self.ccp_alpha >= 0.0, "ccp_alpha", "must be at least 0")?;
        self.min_split.check("min_split", 2, 1.0)?;
        self.min_leaf.check("min_leaf", 1, 1.0)?;
        self.max_features.map_or(Ok(()), |count| count.check("max_features"))?;
        if let Some(draws) = self.max_samples {
            require(self.bootstrap, "max_samples", "needs a bootstrap")?;
            draws.check("max_samples", 1, f64::INFINITY)?;
        }
        Ok(())
    }
}

pub(crate) fn require(holds: bool, setting: &'static str, problem: &str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::setting(setting, problem)) }
}
