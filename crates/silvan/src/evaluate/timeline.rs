//! The truth and the prediction against time.

use crate::data::{Dataset, TimeLabel, Truth};
use crate::error::ensure_data;
use crate::memory::ensure_room;
use crate::model::{Model, Period, Timeline, first_greatest};
use crate::{Predictions, Result};

use super::prior;

const MOST_PERIODS: usize = 200;
/// The share of a class among fewer rows is mostly chance.
const ROWS_PER_SHARE: usize = 30;
const FEWEST_PERIODS: usize = 4;

impl Model {
    /// Averages the first target and its predictions over at most 200 periods of about equally many rows. Rows of one
    /// time share a period. A classifier is followed by its positive class, or by the commonest of these rows.
    /// `None` if the rows have no times, or if the model is of survival, whose censored times have no mean.
    pub fn timeline(&self, data: &Dataset, predictions: &Predictions) -> Result<Option<Timeline>> {
        let Some(times) = data.times().filter(|_| self.survival().is_none()) else { return Ok(None) };
        self.profile.check_kind_of_target(data)?;
        let fits = (predictions.rows(), predictions.width()) == (data.rows(), self.profile.width());
        ensure_data!(fits, "the predictions are not this model's of these rows");
        ensure_room(data.rows(), 24)?;
        let output = &self.outputs()[0];
        let (truth, _) = data.target()?.align(output)?;
        let class = truth.classes().map(|_| match self.decision() {
            Some(decision) => decision.positive,
            None => first_greatest(&prior(&truth, output, data)),
        });
        let slot = class.unwrap_or(0);
        let truth_of = |row: usize| match &truth {
            Truth::Classes(classes) => f64::from(classes[row] as usize == slot),
            Truth::Values(values) => values[row],
            Truth::Survival(_) => unreachable!("survival has no timeline"),
        };
        let mut rows: Vec<usize> = data.rows_with_weight().filter(|&row| !predictions.get(row, 0).is_nan()).collect();
        rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
        let count = match class {
            Some(_) => (rows.len() / ROWS_PER_SHARE).clamp(FEWEST_PERIODS, MOST_PERIODS),
            None => MOST_PERIODS,
        };

        let weights: Vec<f64> = data.relative_weights().collect();
        let mut periods = Vec::new();
        // Periods of unequal length would show a change in spread that the rows do not have.
        let per_period = rows.len().div_ceil(count);
        let mut rest = &rows[..];
        while !rest.is_empty() {
            let last_time = times[rest[per_period.min(rest.len()) - 1]];
            let period;
            (period, rest) = rest.split_at(rest.partition_point(|&row| times[row] <= last_time));
            let total: f64 = period.iter().map(|&row| weights[row]).sum();
            let mean = |of: &dyn Fn(usize) -> f64| period.iter().map(|&row| weights[row] / total * of(row)).sum();
            periods.push(Period {
                time: times[period[0]].midpoint(last_time),
                truth: mean(&truth_of),
                prediction: mean(&|row| predictions.get(row, slot)),
            });
        }
        let label = data.time_label().cloned().unwrap_or(TimeLabel { name: String::new(), is_date: false });
        Ok(Some(Timeline { label, class, rows: rows.len(), periods }))
    }
}
