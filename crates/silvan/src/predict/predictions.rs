//! What a model says of some rows.

use std::ops::Range;
use std::sync::Arc;

use crate::model::{Decision, Profile};

/// A row of numbers for each input row: the probability of each class in sorted order, or the predicted value. With
/// several outputs, theirs stand side by side.
#[derive(Clone, Debug, PartialEq)]
pub struct Predictions {
    profile: Arc<Profile>,
    values: Vec<f64>,
}

impl Predictions {
    pub(crate) fn new(profile: Arc<Profile>, values: Vec<f64>) -> Self {
        Self { profile, values }
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.values.len() / self.width()
    }

    /// The numbers in each row.
    pub fn width(&self) -> usize {
        self.profile.width()
    }

    /// All numbers, row after row. For plain regression, that is one value per row.
    pub fn values(&self) -> &[f64] {
        &self.values
    }

    /// Gives up [`Self::values`] without a copy.
    pub fn into_values(self) -> Vec<f64> {
        self.values
    }

    /// Each row's numbers for one output. An output that the model lacks has no rows.
    pub fn of_output(&self, output: usize) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        let slots = self.slots(output);
        let values = if slots.is_empty() { &[] } else { &self.values[..] };
        values.chunks_exact(self.width()).map(move |row| &row[slots.clone()])
    }

    /// Each row's class for one output: by the model's threshold if it has one, or else the most probable, where a tie goes
    /// to the first in sorted order.
    pub fn classes(&self, output: usize) -> Vec<u32> {
        self.of_output(output).map(|probabilities| self.decision().class_of(probabilities) as u32).collect()
    }

    pub(crate) fn decision(&self) -> Decision {
        self.profile.decision
    }

    /// For AdaBoost's classes, scikit-learn's decision function of each, laid out like [`Self::values`]: the weighted
    /// mean of 1 for each tree that votes for the class, and of `−1 / (classes − 1)` for each that does not.
    pub fn margins(&self) -> Vec<f64> {
        let (classes, mut margins) =
            (self.width() as f64, self.values.iter().map(|&p| libm::log(p)).collect::<Vec<_>>());
        for row in margins.chunks_exact_mut(self.width()) {
            let mean = row.iter().sum::<f64>() / classes;
            row.iter_mut().for_each(|margin| *margin = (*margin - mean) * (classes - 1.0));
        }
        margins
    }

    fn slots(&self, output: usize) -> Range<usize> {
        let start = self.profile.outputs.iter().take(output).map(|output| output.width()).sum();
        start..start + self.profile.outputs.get(output).map_or(0, |output| output.width())
    }
}
