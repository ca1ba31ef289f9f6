//! The loss that a booster lowers, after each of its rounds.

use crate::data::{Dataset, Truth};
use crate::evaluate::Measure;
use crate::model::Model;
use crate::settings::Value;
use crate::{Predictions, Result, Run};

/// Keeps a sure mistake's log loss finite, as in [`Model::evaluate`].
const LEAST_PROBABILITY: f64 = f64::EPSILON;

impl Model {
    /// What the curve of this model shows: its own loss for gradient boosting, and otherwise its [`Model::measure`].
    pub(super) fn curve_measure(&self) -> Measure {
        if self.combiner().as_sum().is_none() {
            return self.measure();
        }
        match self.settings().get("loss") {
            _ if self.classes().is_some() => Measure::LogLoss,
            Some(Value::Choice(loss)) if loss == "absolute-error" => Measure::Mae,
            Some(Value::Choice(loss)) if loss == "quantile" => Measure::PinballLoss,
            Some(Value::Choice(loss)) if loss == "poisson" => Measure::PoissonDeviance,
            Some(Value::Choice(loss)) if loss == "gamma" => Measure::GammaDeviance,
            _ => Measure::Rmse,
        }
    }

    /// The [`Self::curve_measure`] after each round: of all rows, or out of bag on the training rows.
    pub(super) fn curve_on(&self, data: &Dataset, out_of_bag: bool, run: Run) -> Result<Vec<f64>> {
        let measure = self.curve_measure();
        if !measure.is_loss() {
            return self.scores_by_trees(data, out_of_bag, run);
        }
        let (truth, _) = data.target()?.align(&self.outputs()[0])?;
        let quantile = if let Some(&Value::Number(share)) = self.settings().get("quantile") { share } else { 0.5 };
        let loss = MeanLoss::new(measure, quantile, truth, data);
        let mut losses = Vec::new();
        let visit = |stage: &Predictions| losses.push(loss.of(stage));
        if out_of_bag { self.out_of_bag_stages(data, run, visit) } else { self.stages(data.table(), run, visit) }?;
        Ok(losses)
    }
}

struct MeanLoss<'a> {
    measure: Measure,
    quantile: f64,
    truth: Truth<'a>,
    /// The rows with weight, and their shares of it.
    shares: Vec<(usize, f64)>,
    /// Multiplies errors before they are squared.
    scale: f64,
}

impl<'a> MeanLoss<'a> {
    fn new(measure: Measure, quantile: f64, truth: Truth<'a>, data: &Dataset) -> Self {
        let total: f64 = data.relative_weights().sum();
        let shares =
            data.relative_weights().map(|weight| weight / total).enumerate().filter(|row| row.1 > 0.0).collect();
        Self { measure, quantile, scale: Truth::scale_of(std::slice::from_ref(&truth)), truth, shares }
    }

    fn of(&self, predictions: &Predictions) -> f64 {
        let width = predictions.width();
        let values = predictions.values();
        let of_row = |row: usize| match &self.truth {
            Truth::Classes(classes) => {
                let probability = values[row * width..][..width].get(classes[row] as usize).unwrap_or(&0.0);
                -libm::log(probability.max(LEAST_PROBABILITY))
            }
            Truth::Values(truths) => self.of_value(truths[row], values[row]),
        };
        let mean: f64 = self.shares.iter().map(|&(row, share)| share * of_row(row)).sum();
        if self.measure == Measure::Rmse { mean.sqrt() / self.scale } else { mean + 0.0 }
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
