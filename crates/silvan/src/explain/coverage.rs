//! How often prediction intervals hold the truth, and how wide they are.

use crate::data::Dataset;
use crate::error::ensure_data;
use crate::evaluate::{Familiarity, ScoredValue, scored};
use crate::memory::ensure_room;
use crate::model::{Calibration, Model};
use crate::{Error, Result, Run};

const BANDS: usize = 5;

/// The intervals of some rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Coverage {
    /// The number of rows.
    pub rows: usize,
    /// The least and the greatest of their predictions.
    pub predictions: [f64; 2],
    /// The share of rows whose interval holds their target.
    pub coverage: f64,
    /// The mean width of the intervals.
    pub width: f64,
}

/// The intervals of a dataset.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct IntervalScores {
    /// Of all rows.
    pub overall: Coverage,
    /// Of each fifth of the rows, by rising prediction.
    pub bands: Vec<Coverage>,
    /// Whether the rows are the training table, each of which then got its interval from the trees that left it out.
    pub is_out_of_bag: bool,
}

impl IntervalScores {
    /// The share of targets that intervals are meant to hold, where nobody asks for another.
    pub const USUAL_LEVEL: f64 = 0.9;
}

impl Model {
    /// Scores intervals of the usual level. `None` if the model has none, or was calibrated on too few rows.
    pub fn evaluate_usual_intervals(&self, data: &Dataset, run: Run) -> Result<Option<IntervalScores>> {
        match self.has_quantiles().then(|| self.evaluate_intervals(data, IntervalScores::USUAL_LEVEL, run)) {
            Some(Err(Error::Incompatible(_) | Error::Setting { .. })) => Ok(None),
            other => other.transpose(),
        }
    }

    /// Scores [`Model::predict_interval`] on rows with their right answers.
    pub fn evaluate_intervals(&self, data: &Dataset, coverage: f64, run: Run) -> Result<IntervalScores> {
        let is_out_of_bag = self.has_bags() && self.familiarity(data, run)? == Familiarity::Training;
        let calibration = self.calibration_for(coverage)?;
        let predictions = match is_out_of_bag {
            true => self.out_of_bag(data, run)?.predictions().clone(),
            false => self.predict(data.table(), run)?,
        };
        let ends = match calibration {
            Calibration::Residuals(residuals) => residuals.intervals(predictions.values(), coverage)?,
            Calibration::Depths(depths) if is_out_of_bag => {
                let (table, bags) = self.redraw_bags(data, run)?;
                depths.intervals(self, &table, Some(&bags), coverage, run)?
            }
            Calibration::Depths(_) => self.predict_interval(data.table(), coverage, run)?,
        };
        ensure_room(data.rows(), 96)?;
        let answers: Vec<[f64; 3]> =
            predictions.values().iter().zip(ends).map(|(&at, [low, high])| [at, low, high]).collect();
        let truths = data.target()?.as_values().unwrap_or_default();
        let mut rows = scored(truths, data, answers.iter().map(|answer| &answer[..]));
        ensure_data!(!rows.is_empty(), "no row has an interval to score");
        rows.sort_by(|a, b| a.prediction[0].total_cmp(&b.prediction[0]));
        let bands = (0..BANDS).map(|band| &rows[band * rows.len() / BANDS..(band + 1) * rows.len() / BANDS]);
        let bands = bands.filter(|rows| !rows.is_empty()).map(Coverage::of).collect();
        Ok(IntervalScores { overall: Coverage::of(&rows), bands, is_out_of_bag })
    }
}

impl Coverage {
    /// The rows rise by their predictions, each of which is followed by its interval.
    fn of(rows: &[ScoredValue]) -> Self {
        let total: f64 = rows.iter().map(|row| row.weight).sum();
        let mean = |term: fn(&ScoredValue) -> f64| rows.iter().map(|row| row.weight * term(row)).sum::<f64>() / total;
        Self {
            rows: rows.len(),
            predictions: [rows[0].prediction[0], rows[rows.len() - 1].prediction[0]],
            coverage: mean(|row| (row.prediction[1]..=row.prediction[2]).contains(&row.truth).into()),
            width: mean(|row| row.prediction[2] - row.prediction[1]),
        }
    }
}
