//! The scores of a regression.

use super::{PredictedRow, Scored};
use crate::data::power_of_two_scale;
use crate::model::Score;

/// How close predicted values came.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ValueScores {
    /// The rows that were scored.
    pub rows: usize,
    /// The share of the variance that is explained. A constant target gives 1 if it is met, and 0 if not.
    pub r2: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
    /// The `rmse` of always guessing these rows' mean, whose R² is zero.
    pub mean_rmse: f64,
    /// The scores of always answering with the mean of the training rows.
    pub guessing: ValueGuessing,
    /// If the model lowered another [loss](crate::Model::loss) than squared error: that loss, and for a quantile also
    /// the share of targets at or below their predictions. Here guessing is the best constant by that loss.
    pub own: Vec<Score>,
}

/// What guessing scores on the same rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ValueGuessing {
    /// Zero on the training rows, and below it where the mean has moved.
    pub r2: f64,
    /// The root of the mean squared error.
    pub rmse: f64,
    /// The mean absolute error.
    pub mae: f64,
}

impl ValueScores {
    pub(super) fn of<P: PredictedRow>(rows: &[Scored<f64, P>], prior: Option<f64>) -> Self {
        let (total, first) =
            (rows.iter().map(|row| row.weight).sum::<f64>(), rows.first().map_or(0.0, |row| row.truth));
        let mean_of =
            |term: &dyn Fn(&Scored<f64, P>) -> f64| rows.iter().map(|row| row.weight / total * term(row)).sum::<f64>();
        // Each root is taken at its own scale, so that no square overflows or vanishes.
        let root_mean_square = |term: &dyn Fn(&Scored<f64, P>) -> f64| {
            let scale = power_of_two_scale(rows.iter().fold(0.0, |most, row| term(row).abs().max(most)));
            mean_of(&|row| (term(row) * scale) * (term(row) * scale)).sqrt() / scale
        };
        let (error, mean) =
            (|row: &Scored<f64, P>| row.prediction.get(0) - row.truth, mean_of(&|row| row.truth - first));
        let (rmse, mean_rmse) = (root_mean_square(&error), root_mean_square(&|row| row.truth - first - mean));
        let r2_of = |rmse: f64| {
            // Averaging many trees rounds even a constant.
            let is_met = rmse <= 1e-12 * first.abs();
            if mean_rmse > 0.0 { 1.0 - (rmse / mean_rmse) * (rmse / mean_rmse) } else { f64::from(is_met) }
        };
        let guess = prior.map_or(mean, |prior| prior - first);
        let miss = |row: &Scored<f64, P>| row.truth - first - guess;
        // No constant beats the rows' own mean, though rounding may make it seem so.
        let guess_rmse = root_mean_square(&miss).max(mean_rmse);
        let guessing = ValueGuessing { r2: r2_of(guess_rmse), rmse: guess_rmse, mae: mean_of(&|row| miss(row).abs()) };
        let mae = mean_of(&|row| error(row).abs());
        Self { rows: rows.len(), r2: r2_of(rmse), rmse, mae, mean_rmse, guessing, own: Vec::new() }
    }
}
