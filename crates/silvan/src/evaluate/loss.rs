//! Squared error, which for classes is the Brier loss, at a scale where no square overflows.

use super::{PredictedRow, prior};
use crate::Predictions;
use crate::data::{Dataset, Truth};
use crate::model::{Answers, Model, Profile};

/// The loss of predictions of some rows, summed over the outputs.
pub(crate) struct SquaredLoss<'a> {
    profile: &'a Profile,
    truths: &'a [Truth<'a>],
    /// Multiplies differences before they are squared.
    pub scale: f64,
    /// As [`Model::offset`](crate::Model::offset), for the answers of leaves.
    offset: &'a [f64],
}

impl<'a> SquaredLoss<'a> {
    /// `truths` are aligned to `profile`, and hold none but its classes.
    pub fn new(profile: &'a Profile, truths: &'a [Truth<'a>]) -> Self {
        Self { profile, truths, scale: Truth::scale_of(truths), offset: &[] }
    }

    /// For the leaves of a tuned model. Their losses are then right up to a constant for each row.
    pub fn with_offset(self, offset: &'a [f64]) -> Self {
        Self { offset, ..self }
    }

    /// Calls `take` with each slot of a row's right answer that may not be zero, and its value.
    #[inline]
    fn for_each_truth(&self, row: usize, mut take: impl FnMut(usize, f64)) {
        let mut start = 0;
        for (truth, output) in self.truths.iter().zip(&self.profile.outputs) {
            match truth {
                Truth::Classes(classes) => take(start + classes[row] as usize, 1.0),
                Truth::Values(values) => take(start, values[row]),
                Truth::Survival(_) => unreachable!("a censored time has no squared error"),
            }
            start += output.width();
        }
    }

    #[inline]
    pub fn square(&self, difference: f64) -> f64 {
        (difference * self.scale) * (difference * self.scale)
    }

    /// The loss of a row of slots, which it spoils.
    pub fn of_slots(&self, row: usize, slots: &mut [f64]) -> f64 {
        self.for_each_truth(row, |slot, truth| slots[slot] -= truth);
        slots.iter().map(|&difference| self.square(difference)).sum()
    }

    /// The loss of a leaf's answer. It pays only for the classes that the leaf holds.
    #[inline]
    pub fn of_answer(&self, row: usize, answers: &Answers, code: u32) -> f64 {
        let mut loss = 0.0;
        match answers {
            Answers::Values { values, .. } if self.truths[0].values().is_some() => {
                let answer = &values[code as usize * self.truths.len()..];
                self.for_each_truth(row, |slot, truth| loss += self.square(answer[slot] - truth));
            }
            Answers::Values { values, .. } => {
                let width = self.profile.width();
                loss = self.of_slots(row, &mut values[code as usize * width..][..width].to_vec());
            }
            Answers::Classes(shares) => {
                loss += self.truths.len() as f64;
                shares.for_each_share(code, |slot, share| {
                    loss += share * (share + 2.0 * self.offset.get(slot).unwrap_or(&0.0));
                    self.for_each_truth(row, |right, _| loss -= 2.0 * share * f64::from(right == slot));
                });
            }
        }
        loss
    }

    /// The mean loss of always answering with the mean of these rows.
    pub fn of_guessing(&self, data: &Dataset) -> f64 {
        let (total, mut mean) = (data.relative_weights().sum::<f64>(), vec![0.0; self.profile.width()]);
        let shares = || data.relative_weights().map(|weight| weight / total).enumerate();
        shares().for_each(|(row, share)| self.for_each_truth(row, |slot, truth| mean[slot] += share * truth));
        if data.is_classification() {
            return mean.iter().map(|share| share * (1.0 - share)).sum();
        }
        let mut loss = 0.0;
        for (row, share) in shares() {
            self.for_each_truth(row, |slot, truth| loss += share * self.square(truth - mean[slot]));
        }
        loss
    }
}

/// Each row's loss, summed over the outputs. Differences are multiplied by `scale`, and any class may be the truth.
pub(crate) fn row_losses(truths: &[Truth], predictions: &Predictions, scale: f64) -> Vec<f64> {
    let mut losses = vec![0.0; predictions.rows()];
    for (output, truth) in truths.iter().enumerate() {
        match predictions.sparse_rows() {
            Some(rows) => add_losses(&mut losses, truth, rows.iter(), scale),
            None => add_losses(&mut losses, truth, predictions.rows_of(output), scale),
        }
    }
    losses
}

/// Like [`row_losses`], for guessing. `truths` are those of `data`.
pub(crate) fn guessing_losses(model: &Model, data: &Dataset, truths: &[Truth], scale: f64) -> Vec<f64> {
    let mut losses = vec![0.0; data.rows()];
    for (index, (truth, output)) in truths.iter().zip(model.outputs()).enumerate() {
        let guess = model.prior(index).map_or_else(|| prior(truth, output, data), <[f64]>::to_vec);
        add_losses(&mut losses, truth, std::iter::repeat(&guess[..]), scale);
    }
    losses
}

fn add_losses(losses: &mut [f64], truth: &Truth, predictions: impl Iterator<Item = impl PredictedRow>, scale: f64) {
    for (row, (loss, prediction)) in losses.iter_mut().zip(predictions).enumerate() {
        *loss += match truth {
            Truth::Classes(classes) => prediction.sum_of_squares() - 2.0 * prediction.get(classes[row] as usize) + 1.0,
            Truth::Survival(_) => unreachable!("a censored time has no squared error"),
            Truth::Values(values) => {
                let error = (prediction.get(0) - values[row]) * scale;
                error * error
            }
        };
    }
}
