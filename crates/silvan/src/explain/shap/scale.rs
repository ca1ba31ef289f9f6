//! What SHAP values add up to, so that an interface can say so.

use crate::model::{Link, Model};

/// The quantity that a model's SHAP values explain.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ShapScale {
    /// The predicted value.
    Value,
    /// The probability of each class.
    Probability,
    /// The logarithm of the predicted value.
    LogMean,
    /// The log-odds of the second of two classes. Those of the first are their negatives.
    LogOdds,
    /// The score of each class, whose softmax gives the probabilities.
    ClassScore,
    /// The mean number of splits that isolate a row. A feature with a negative value makes the row stranger.
    PathLength,
}

impl ShapScale {
    /// Its name within a sentence.
    pub fn name(self) -> &'static str {
        match self {
            Self::Value => "predicted value",
            Self::Probability => "probability",
            Self::LogMean => "log of the mean",
            Self::LogOdds => "log-odds",
            Self::ClassScore => "score",
            Self::PathLength => "path length",
        }
    }

    /// Its name for a column, or in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::Value => "value",
            Self::Probability => "probability",
            Self::LogMean => "log_mean",
            Self::LogOdds => "log_odds",
            Self::ClassScore => "score",
            Self::PathLength => "path_length",
        }
    }

    /// To explain one class, or with zero a value: which of the [`Model::shap_width`] numbers to take, and the sign to
    /// give it.
    pub fn slot_of(self, class: usize) -> (usize, f64) {
        match self {
            Self::LogOdds => (0, if class == 0 { -1.0 } else { 1.0 }),
            Self::Value | Self::Probability | Self::LogMean | Self::ClassScore | Self::PathLength => (class, 1.0),
        }
    }
}

impl Model {
    /// What [`Model::shap_values`] and [`Model::expected_value`] add up to. For gradient boosting, that is the score
    /// before the link.
    pub fn shap_scale(&self) -> ShapScale {
        match self.combiner().as_sum().map(|sum| sum.link) {
            None if self.combiner().as_isolation().is_some() => ShapScale::PathLength,
            None if self.classes().is_some() => ShapScale::Probability,
            None | Some(Link::Identity) => ShapScale::Value,
            Some(Link::Log) => ShapScale::LogMean,
            Some(Link::Logit) => ShapScale::LogOdds,
            Some(Link::Softmax) => ShapScale::ClassScore,
        }
    }
}
