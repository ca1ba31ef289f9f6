//! What a model keeps of its test on held-out rows.

use super::Model;
use crate::data::TimeLabel;

/// A way to score predictions.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Metric {
    /// The share of rows whose class was predicted.
    Accuracy,
    /// The mean of that share over the classes.
    BalancedAccuracy,
    /// Of the positive class of two.
    AveragePrecision,
    /// The area under the ROC curve.
    Auc,
    /// The mean of the negated logarithm of the true class's probability.
    LogLoss,
    /// The share of the variance that is explained.
    R2,
    /// The root of the mean squared error.
    Rmse,
    /// The mean absolute error.
    Mae,
    /// The mean loss of a predicted quantile.
    PinballLoss,
    /// The share of targets that are at or below their predictions.
    ShareBelow,
    /// The mean Poisson deviance.
    PoissonDeviance,
    /// The mean gamma deviance.
    GammaDeviance,
    /// The share of pairs of rows whose risks are in the order of their events.
    Concordance,
    /// The squared error of the chances of survival, averaged over time.
    IntegratedBrier,
}

impl Metric {
    const ALL: [Self; 14] = [
        Self::Accuracy,
        Self::BalancedAccuracy,
        Self::AveragePrecision,
        Self::Auc,
        Self::LogLoss,
        Self::R2,
        Self::Rmse,
        Self::Mae,
        Self::PinballLoss,
        Self::ShareBelow,
        Self::PoissonDeviance,
        Self::GammaDeviance,
        Self::Concordance,
        Self::IntegratedBrier,
    ];

    /// Its name for people.
    pub fn name(self) -> &'static str {
        self.spellings().0
    }

    /// Its name for programs, in JSON and in model files.
    pub fn key(self) -> &'static str {
        self.spellings().1
    }

    /// Whether it is measured in the unit of the target.
    pub fn has_unit(self) -> bool {
        matches!(self, Self::Rmse | Self::Mae | Self::PinballLoss)
    }

    pub(crate) fn of_key(key: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|metric| metric.key() == key)
    }

    fn spellings(self) -> (&'static str, &'static str) {
        match self {
            Self::Accuracy => ("accuracy", "accuracy"),
            Self::BalancedAccuracy => ("balanced accuracy", "balanced_accuracy"),
            Self::AveragePrecision => ("average precision", "average_precision"),
            Self::Auc => ("AUC", "auc"),
            Self::LogLoss => ("log loss", "log_loss"),
            Self::R2 => ("R²", "r2"),
            Self::Rmse => ("RMSE", "rmse"),
            Self::Mae => ("MAE", "mae"),
            Self::PinballLoss => ("pinball loss", "pinball_loss"),
            Self::ShareBelow => ("share at or below", "share_below"),
            Self::PoissonDeviance => ("Poisson deviance", "poisson_deviance"),
            Self::GammaDeviance => ("gamma deviance", "gamma_deviance"),
            Self::Concordance => ("Harrell's C", "concordance"),
            Self::IntegratedBrier => ("integrated Brier score", "integrated_brier_score"),
        }
    }
}

/// A model's score, beside that of guessing on the same rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Score {
    /// What is measured.
    pub metric: Metric,
    /// The model's score.
    pub model: f64,
    /// The score of always answering with the training rows' mean, class shares or Kaplan–Meier curve.
    pub guessing: f64,
}

/// How rows were divided for a test.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Division {
    /// The rows to learn from.
    pub train_rows: usize,
    /// The rows that were held out.
    pub test_rows: usize,
    /// Whether those are the latest.
    pub is_by_time: bool,
    /// Whether they are whole groups.
    pub is_by_group: bool,
}

/// How prediction intervals did on the held-out rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct HeldOutIntervals {
    /// The share of targets that they were meant to hold.
    pub level: f64,
    /// The share that they held.
    pub coverage: f64,
    /// Their mean width.
    pub width: f64,
}

/// The truth and the prediction against time, in a bounded number of periods.
#[derive(Clone, Debug, PartialEq)]
pub struct Timeline {
    /// The column that the times come from.
    pub label: TimeLabel,
    /// For a classifier, the class whose share and probability the periods hold.
    pub class: Option<usize>,
    /// The rows in all periods together.
    pub rows: usize,
    /// By rising time.
    pub periods: Vec<Period>,
}

/// The weighted means of some consecutive rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    /// Halfway between its first row's and its last's.
    pub time: f64,
    /// The mean target, or the class's share.
    pub truth: f64,
    /// The mean prediction, or the class's mean probability.
    pub prediction: f64,
}

/// How a second model of the same settings did on rows that it had not seen.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct HeldOutScores {
    /// Which rows those were.
    pub division: Division,
    /// Of the first output, the most telling first.
    pub scores: Vec<Score>,
    /// If the model gives intervals.
    pub intervals: Option<HeldOutIntervals>,
    /// If the rows had times.
    pub timeline: Option<Timeline>,
}

impl Model {
    /// What [`Settings::fit_and_test`](crate::Settings::fit_and_test) found. Merging, or any other change of the
    /// trees, drops it.
    pub fn held_out(&self) -> Option<&HeldOutScores> {
        self.held_out.as_deref()
    }

    /// The column by which the latest rows were held out.
    pub fn time_label(&self) -> Option<&TimeLabel> {
        Some(&self.held_out()?.timeline.as_ref()?.label)
    }
}
