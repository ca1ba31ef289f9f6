//! How the answers of a model's trees become one prediction.

use super::{Isolation, Sum};
use crate::settings::Vote;

/// The rule that combines a model's trees.
///
/// Code that depends on the rule matches on every variant, or asks a method that does. So a new rule does not compile
/// until each such place has decided what it means, which is why this enum is exhaustive.
#[derive(Clone, Debug, PartialEq)]
pub enum Combiner {
    /// The mean of the trees' answers. In a hard vote, each leaf first gives all to its favourite class.
    Mean(Vote),
    /// SAMME: each tree gives its weight to one class, and the probabilities are a softmax of the shares.
    WeightedVote(Vec<Member>),
    /// AdaBoost.R2: the weighted median of the trees' values.
    WeightedMedian(Vec<Member>),
    /// Gradient boosting: the trees add up to scores, which a link turns into predictions.
    Sum(Sum),
    /// An isolation forest: the mean of the trees' path lengths gives a score, which is higher for stranger rows.
    Isolation(Isolation),
}

/// How a tree of AdaBoost fared.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Member {
    /// Its say in a prediction.
    pub weight: f64,
    /// Its mean error on the training rows, as they were weighted in its round.
    pub error: f64,
}

impl Combiner {
    /// `None` if the prediction is the mean of the trees, as SHAP values, exports, merging, warm starts and out-of-bag
    /// results all assume. Otherwise a clause that says what it is instead.
    pub fn why_not_mean(&self) -> Option<&'static str> {
        match self {
            Self::Mean(_) => None,
            Self::WeightedVote(_) => Some("AdaBoost takes a weighted vote of its boosted trees"),
            Self::WeightedMedian(_) => Some("AdaBoost takes the weighted median of its boosted trees"),
            Self::Sum(_) => Some("gradient boosting adds up trees that each correct the ones before"),
            Self::Isolation(_) => Some("an isolation forest turns its trees' path lengths into a score"),
        }
    }

    /// The link and the base scores, if the trees are added up.
    pub fn as_sum(&self) -> Option<&Sum> {
        match self {
            Self::Mean(_) | Self::WeightedVote(_) | Self::WeightedMedian(_) | Self::Isolation(_) => None,
            Self::Sum(sum) => Some(sum),
        }
    }

    /// The size of the samples and the threshold, if the model is an isolation forest.
    pub fn as_isolation(&self) -> Option<&Isolation> {
        match self {
            Self::Mean(_) | Self::WeightedVote(_) | Self::WeightedMedian(_) | Self::Sum(_) => None,
            Self::Isolation(isolation) => Some(isolation),
        }
    }

    /// If each leaf holds one number, and the trees add those to a row's totals in turn: the number of the totals.
    pub(crate) fn totals(&self) -> Option<usize> {
        match self {
            Self::Mean(_) | Self::WeightedVote(_) | Self::WeightedMedian(_) => None,
            Self::Sum(sum) => Some(sum.base.len()),
            Self::Isolation(_) => Some(1),
        }
    }

    /// One for each tree, where trees differ in their weight.
    pub fn members(&self) -> Option<&[Member]> {
        match self {
            Self::Mean(_) | Self::Sum(_) | Self::Isolation(_) => None,
            Self::WeightedVote(members) | Self::WeightedMedian(members) => Some(members),
        }
    }

    /// A tree's say in a prediction.
    #[inline]
    pub(crate) fn weight(&self, tree: usize) -> f64 {
        self.members().map_or(1.0, |members| members[tree].weight)
    }

    /// The vote that was asked for. Only a mean has a choice.
    pub(crate) fn vote(&self) -> Vote {
        match self {
            Self::Mean(vote) => *vote,
            Self::WeightedVote(_) | Self::WeightedMedian(_) | Self::Sum(_) | Self::Isolation(_) => Vote::Soft,
        }
    }

    /// Whether each leaf gives all to its favourite class.
    pub(crate) fn hardens_leaves(&self) -> bool {
        match self {
            Self::Mean(vote) => *vote == Vote::Hard,
            Self::WeightedVote(_) => true,
            Self::WeightedMedian(_) | Self::Sum(_) | Self::Isolation(_) => false,
        }
    }

    /// The same rule for other trees, given each one's index here if it has one. `None` if one lacks a weight.
    pub(crate) fn for_trees(&self, indices: impl Iterator<Item = Option<usize>>) -> Option<Self> {
        let pick = |members: &[Member]| indices.map(|index| Some(members[index?])).collect::<Option<_>>();
        Some(match self {
            Self::Mean(vote) => Self::Mean(*vote),
            Self::WeightedVote(members) => Self::WeightedVote(pick(members)?),
            Self::WeightedMedian(members) => Self::WeightedMedian(pick(members)?),
            Self::Sum(_) => return None,
            Self::Isolation(isolation) => Self::Isolation(*isolation),
        })
    }
}
