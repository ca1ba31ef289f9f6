//! The settings that choose among a few alternatives.

use super::{Amount, MaxFeatures, named};

/// A way to grow a model. Every setting that it implies can be overridden.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
    /// Gradient boosting: small trees in turn, each correcting the sum of its forerunners. By default it chooses the
    /// number and the size of its trees by cross-validation.
    Boosting,
    /// Tries forests and boosters, and keeps what does best on rows that it did not learn from.
    Auto,
    /// An isolation forest, which takes no target and scores how strange each row is, from 0 to 1.
    ///
    /// ```
    /// use silvan::{Algorithm, Dataset, Run, Settings, Table};
    ///
    /// let data = Dataset::without_target(Table::from_rows(vec![1.0, 1.2, 0.9, 1.1, 0.8, 25.0], 1)?)?;
    /// let model = Settings::new(Algorithm::Isolation).fit(&data, Run::new())?;
    /// let scores = model.predict(data.table(), Run::new())?.into_values();
    /// assert!(scores[5] > 0.7 && scores[0] < 0.5);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    Isolation,
}

impl Algorithm {
    /// Whether it [tunes itself](crate::Settings::tune) unless told otherwise.
    pub fn tunes_by_default(self) -> bool {
        matches!(self, Self::Forest | Self::Bagging | Self::Boosting | Self::Auto)
    }
}

/// The kind of tree that an algorithm grows.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Base {
    /// Two branches at every split, by any criterion.
    #[default]
    Cart,
    /// For classes: the greatest information gain, and a branch for each level.
    Id3,
    /// Like ID3, but the greatest gain ratio among the features of at least average gain.
    C45,
}

/// What boosting reduces. The first three are AdaBoost.R2's, of an error's share `e` of the round's greatest. The
/// others are gradient boosting's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// `e`
    #[default]
    Linear,
    /// `e²`
    Square,
    /// `1 − exp(−e)`
    Exponential,
    /// For classes: the negated logarithm of the true class's probability.
    LogLoss,
    /// It predicts the mean.
    SquaredError,
    /// It predicts the median, and is hardly moved by outliers.
    AbsoluteError,
    /// The pinball loss, which predicts a [quantile](crate::Settings::quantile).
    Quantile,
    /// Half the Poisson deviance, for counts. Predictions are positive.
    Poisson,
    /// Half the gamma deviance, for positive amounts whose errors grow with them.
    Gamma,
}

impl Loss {
    pub(crate) fn is_for_adaboost(self) -> bool {
        matches!(self, Self::Linear | Self::Square | Self::Exponential)
    }
}

/// When gradient boosting stops: once none of the last `patience` rounds has a loss that is lower, by more than
/// `tolerance`, than that of the round before them. All rounds are kept.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize), serde(default, deny_unknown_fields))]
pub struct EarlyStopping {
    /// The rows that are [held out](crate::Dataset::hold_out) for that loss. With `None` it is the training loss.
    pub validation: Option<Amount>,
    /// At least one.
    pub patience: usize,
    /// Of the mean loss, as in [`LossCurves`](crate::model::LossCurves).
    pub tolerance: f64,
}

impl Default for EarlyStopping {
    /// A tenth of the rows, ten rounds, and 1e-7.
    fn default() -> Self {
        Self { validation: Some(Amount::Fraction(0.1)), patience: 10, tolerance: 1e-7 }
    }
}

/// When features are drawn.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(rename_all = "kebab-case", expecting = "expected node, tree, or per_tree and replace")
)]
#[non_exhaustive]
pub enum FeatureSampling {
    /// Afresh at each node.
    #[default]
    Node,
    /// Once for each tree, whose nodes then try all that were drawn.
    Tree,
    /// Once for each tree, and then `max_features` of those at each node.
    #[cfg_attr(feature = "serde", serde(untagged))]
    Both {
        /// How many each tree draws.
        per_tree: MaxFeatures,
        /// Whether it may draw one twice.
        replace: bool,
    },
}

/// How the trees of a classifier combine.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Vote {
    /// The mean of the leaves' class shares.
    #[default]
    Soft,
    /// The share of trees whose leaf favours each class.
    Hard,
}

/// How classes are weighed against each other. With several targets, their factors multiply.
#[derive(Clone, Debug, Default, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(
    feature = "serde",
    serde(rename_all = "kebab-case", expecting = "expected balanced, a name like it, or lists of factors")
)]
#[non_exhaustive]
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
    #[cfg_attr(feature = "serde", serde(rename = "balanced-subsample"))]
    BalancedPerBag,
    /// For each target, a factor for each of its classes in sorted order.
    #[cfg_attr(feature = "serde", serde(untagged))]
    Given(Vec<Vec<f64>>),
}

/// The way in which a prediction may follow a feature. For two classes, it is the second one's probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case"))]
pub enum Monotonic {
    /// Any way.
    #[default]
    Free = 0,
    /// It never falls as the feature rises.
    Increasing = 1,
    /// It never rises as the feature rises.
    Decreasing = -1,
}

/// The probability from which the positive one of two classes is predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
#[cfg_attr(feature = "serde", serde(rename_all = "kebab-case", expecting = "expected auto or a probability"))]
#[non_exhaustive]
pub enum Threshold {
    /// The one with the best balanced accuracy on the out-of-bag rows.
    Auto,
    /// This one, from 0 to 1.
    #[cfg_attr(feature = "serde", serde(untagged))]
    At(f64),
}

named!(Algorithm {
    Forest => "forest",
    ExtraTrees => "extra-trees",
    Bagging => "bagging",
    Tree => "tree",
    AdaBoost => "adaboost",
    Boosting => "boosting",
    Auto => "auto",
    Isolation => "isolation",
});
named!(Base { Cart => "cart", Id3 => "id3", C45 => "c45" | "c4.5", });
named!(Loss {
    Linear => "linear",
    Square => "square",
    Exponential => "exponential",
    LogLoss => "log-loss",
    SquaredError => "squared-error",
    AbsoluteError => "absolute-error",
    Quantile => "quantile",
    Poisson => "poisson",
    Gamma => "gamma",
});
named!(Vote { Soft => "soft", Hard => "hard", });
named!(FeatureSampling { Node => "node", Tree => "tree", } Self::Both { .. } => "both");
named!(ClassWeights {
    Equal => "equal",
    BalancedDraws => "balanced-draws",
    Balanced => "balanced",
    BalancedPerBag => "balanced-subsample",
} Self::Given(_) => "given");
