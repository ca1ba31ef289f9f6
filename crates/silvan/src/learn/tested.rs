//! Fits a model on all rows, and gives it the scores of a second one that was tested on held-out rows.

use std::sync::Arc;

use super::Settings;
use crate::data::Dataset;
use crate::evaluate::{Evaluation, HoldOut};
use crate::explain::IntervalScores;
use crate::model::{HeldOutIntervals, HeldOutScores, Model};
use crate::{Result, Run};

/// A model of all rows, and the full results of its test.
#[derive(Clone, Debug, PartialEq)]
pub struct Tested {
    /// It keeps a summary of the results, as [`Model::held_out`].
    pub model: Model,
    /// The scores of the first target on the held-out rows.
    pub evaluation: Evaluation,
    /// Those of its [usual intervals](IntervalScores::USUAL_LEVEL), if it has any.
    pub intervals: Option<IntervalScores>,
}

impl Settings {
    /// Fits on the training rows of `split` and scores on its test rows, which choose nothing. It then repeats the
    /// whole fit on all rows, and that model keeps the scores.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(200).dataset()?.timed((0..200).map(f64::from).collect())?;
    /// let model = Settings::default().fit_and_test(&data, &data.hold_out(0.25, 0)?, Run::new())?.model;
    /// assert_eq!(model.training_rows(), Some(200));
    /// assert_eq!(model.held_out().unwrap().division.test_rows, 50);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn fit_and_test(&self, data: &Dataset, split: &HoldOut, run: Run) -> Result<Tested> {
        // The first model and its copies of the rows are freed before the second fit.
        let (evaluation, intervals, timeline) = {
            let (train, test) = split.divide(data)?;
            let model = self.fit(&train, run)?;
            let predictions = model.predict(test.table(), run)?;
            let evaluation = model.score_with_curves(&test, &predictions, None, run)?.swap_remove(0);
            (evaluation, model.evaluate_usual_intervals(&test, run)?, model.timeline(&test, &predictions)?)
        };
        let kept = HeldOutScores {
            division: split.division(data),
            scores: evaluation.beside_guessing(),
            intervals: intervals.as_ref().map(|scores| HeldOutIntervals {
                level: IntervalScores::USUAL_LEVEL,
                coverage: scores.overall.coverage,
                width: scores.overall.width,
            }),
            timeline,
        };
        Ok(Tested { model: Model { held_out: Some(Arc::new(kept)), ..self.fit(data, run)? }, evaluation, intervals })
    }
}
