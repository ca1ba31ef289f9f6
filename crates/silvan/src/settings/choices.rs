//! The values that settings take.

use serde::{Deserialize, Serialize};

use super::require;
use crate::Result;

/// A way to grow a model. Every setting that it implies can be overridden.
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
    /// Single trees in turn, each stressing the rows that its forerunners got wrong: SAMME for classes and AdaBoost.R2
    /// for values. By default there are 50, of depth 1 for classes and 3 for values.
    AdaBoost,
}

impl Algorithm {
    /// Whether its trees try every threshold and the best subsets of levels.
    pub(crate) fn grows_single_trees(self) -> bool {
        matches!(self, Self::Tree | Self::AdaBoost)
    }
}

/// The kind of tree that an algorithm grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Base {
    /// Two branches at every split, by any criterion.
    #[default]
    Cart,
    /// For classes: the greatest information gain, and a branch for each level.
    Id3,
    /// Like ID3, but the greatest gain ratio among the features of at least average gain.
    C45,
}

/// How AdaBoost.R2 counts an error, as a share `e` of the round's greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Loss {
    /// `e`
    #[default]
    Linear,
    /// `e²`
    Square,
    /// `1 − exp(−e)`
    Exponential,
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
    /// Once for each tree, and then `max_features` of those at each node.
    Both {
        /// How many each tree draws.
        per_tree: MaxFeatures,
        /// Whether it may draw one twice.
        replace: bool,
    },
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

    pub(super) fn check(self, setting: &'static str, least: usize, greatest_share: f64) -> Result<()> {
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

/// The probability from which the positive one of two classes is predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Threshold {
    /// This one, from 0 to 1.
    At(f64),
    /// The one with the best balanced accuracy on the out-of-bag rows.
    Auto,
}
