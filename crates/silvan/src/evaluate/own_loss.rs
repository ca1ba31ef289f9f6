//! The loss that a model was fitted to lower. It alone judges a booster of a quantile, which makes no claim on the mean.

use super::{Measure, ScoredValue, scored};
use crate::Predictions;
use crate::data::{Dataset, Truth};
use crate::model::{Metric, Model, Score};
use crate::settings::{Loss, Named, Value};

/// Keeps a sure mistake's log loss finite, as in [`Model::evaluate`].
const LEAST_PROBABILITY: f64 = f64::EPSILON;

impl Model {
    /// The loss that the fit lowered, and by which its [candidates](crate::model::Candidate) were ranked: log loss or
    /// RMSE, unless gradient boosting was given another. A survival fit lowers no loss, and has its concordance here.
    pub fn loss(&self) -> Measure {
        let asked =
            if let Some(Value::Choice(name)) = self.settings().get("loss") { Loss::from_name(name) } else { None };
        match asked {
            _ if self.classes().is_some() => Measure::LogLoss,
            _ if self.survival().is_some() => Measure::Concordance,
            Some(Loss::AbsoluteError) => Measure::Mae,
            Some(Loss::Quantile) => Measure::PinballLoss,
            Some(Loss::Poisson) => Measure::PoissonDeviance,
            Some(Loss::Gamma) => Measure::GammaDeviance,
            _ => Measure::Rmse,
        }
    }

    /// The share of the targets that a prediction is to exceed, if the model was fitted with [`Loss::Quantile`].
    pub fn quantile(&self) -> Option<f64> {
        if let Some(&Value::Number(share)) = self.settings().get("quantile") { Some(share) } else { None }
    }

    /// [`ValueScores::own`](super::ValueScores::own) of the first target.
    pub(super) fn own_scores(&self, data: &Dataset, predictions: &Predictions) -> Vec<Score> {
        let loss = RowLoss::of(self, 1.0);
        // A booster's base is the best constant by its loss: the quantile, or the logarithm of the mean.
        let guess = match self.combiner().as_sum() {
            _ if matches!(loss.measure, Measure::LogLoss | Measure::Rmse) => None,
            Some(sum) => Some(sum.predictions(&sum.base)[0]),
            None => self.prior(0).map(|mean| mean[0]),
        };
        let (Some(guess), Some(truths)) = (guess, data.targets()[0].as_values()) else { return Vec::new() };
        let rows: Vec<ScoredValue> = scored(truths, data, predictions.rows_of(0));
        let total: f64 = rows.iter().map(|row| row.weight).sum();
        let score = |metric: Metric, of_row: &dyn Fn(f64, f64) -> f64| Score {
            metric,
            model: rows.iter().map(|row| row.weight / total * of_row(row.truth, row.prediction[0])).sum::<f64>() + 0.0,
            guessing: rows.iter().map(|row| row.weight / total * of_row(row.truth, guess)).sum::<f64>() + 0.0,
        };
        let mut scores = vec![score(loss.measure.metric(), &|truth, predicted| loss.of_value(truth, predicted))];
        scores.extend(
            self.quantile().map(|_| score(Metric::ShareBelow, &|truth, predicted| (truth <= predicted).into())),
        );
        // A deviance is undefined for a target that its fit would have refused.
        scores.retain(|score| score.model.is_finite() && score.guessing.is_finite());
        scores
    }
}

/// A model's loss on one row.
struct RowLoss {
    measure: Measure,
    quantile: f64,
    /// Multiplies errors before they are squared.
    scale: f64,
}

impl RowLoss {
    fn of(model: &Model, scale: f64) -> Self {
        Self { measure: model.loss(), quantile: model.quantile().unwrap_or(0.5), scale }
    }

    fn of_value(&self, truth: f64, predicted: f64) -> f64 {
        let error = truth - predicted;
        match self.measure {
            Measure::Mae => error.abs(),
            Measure::PinballLoss => error * if error < 0.0 { self.quantile - 1.0 } else { self.quantile },
            Measure::PoissonDeviance if truth == 0.0 => 2.0 * predicted,
            Measure::PoissonDeviance => 2.0 * (truth * libm::log(truth / predicted) - error),
            Measure::GammaDeviance => 2.0 * (libm::log(predicted / truth) + error / predicted),
            _ => (error * self.scale) * (error * self.scale),
        }
    }
}

/// A model's mean loss on some rows, for one set of predictions after another.
pub(super) struct MeanLoss<'a> {
    loss: RowLoss,
    truth: Truth<'a>,
    /// The rows with weight, and their shares of it.
    shares: Vec<(usize, f64)>,
}

impl<'a> MeanLoss<'a> {
    pub fn new(model: &Model, truth: Truth<'a>, data: &Dataset) -> Self {
        let total: f64 = data.relative_weights().sum();
        let shares =
            data.relative_weights().map(|weight| weight / total).enumerate().filter(|row| row.1 > 0.0).collect();
        Self { loss: RowLoss::of(model, Truth::scale_of(std::slice::from_ref(&truth))), truth, shares }
    }

    pub fn of(&self, predictions: &Predictions) -> f64 {
        let width = predictions.width();
        let values = predictions.values();
        let of_row = |row: usize| match &self.truth {
            Truth::Classes(classes) => {
                let probability = values[row * width..][..width].get(classes[row] as usize).unwrap_or(&0.0);
                -libm::log(probability.max(LEAST_PROBABILITY))
            }
            Truth::Values(truths) => self.loss.of_value(truths[row], values[row]),
            Truth::Survival(_) => unreachable!("survival is measured by concordance, which is no loss"),
        };
        let mean: f64 = self.shares.iter().map(|&(row, share)| share * of_row(row)).sum();
        if self.loss.measure == Measure::Rmse { mean.sqrt() / self.loss.scale } else { mean + 0.0 }
    }
}
