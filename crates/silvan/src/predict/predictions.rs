//! What a model says of some rows.

use std::sync::Arc;

use crate::data::{NO_LEVEL, Output};
use crate::model::{Combiner, Decision, Profile};
use crate::{Error, Result};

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

    /// Each row's numbers for one of the model's outputs.
    pub fn of_output(&self, output: usize) -> Result<impl ExactSizeIterator<Item = &[f64]> + Clone> {
        let count = self.profile.outputs.len();
        if output >= count {
            return Err(Error::Incompatible(format!("there is no output {output}; the model has {count}, from 0")));
        }
        Ok(self.rows_of(output))
    }

    pub(crate) fn rows_of(&self, output: usize) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        let start: usize = self.profile.outputs[..output].iter().map(Output::width).sum();
        let end = start + self.profile.outputs[output].width();
        self.values.chunks_exact(self.width()).map(move |row| &row[start..end])
    }

    /// Each row's class for one output: by the model's threshold if it has one, or else the most probable, where a tie
    /// goes to the first in sorted order. An out-of-bag row that every tree drew has none, and gets [`NO_LEVEL`].
    /// A regression is refused.
    pub fn classes(&self, output: usize) -> Result<Vec<u32>> {
        let rows = self.of_output(output)?;
        if self.profile.outputs[output].classes.is_none() {
            return Err(Error::Incompatible("the model predicts values, so there are no classes".into()));
        }
        let class_of = |row: &[f64]| if row[0].is_nan() { NO_LEVEL } else { self.decision().class_of(row) as u32 };
        Ok(rows.map(class_of).collect())
    }

    pub(crate) fn decision(&self) -> Decision {
        self.profile.decision
    }

    /// For AdaBoost's classes, scikit-learn's decision function of each, laid out like [`Self::values`]: the weighted
    /// mean of 1 for each tree that votes for the class, and of `−1 / (classes − 1)` for each that does not.
    /// Any other model is refused.
    pub fn margins(&self) -> Result<Vec<f64>> {
        match self.profile.combiner {
            Combiner::WeightedVote(_) => {}
            Combiner::Mean(_) | Combiner::WeightedMedian(_) => {
                return Err(Error::Incompatible("only AdaBoost for classes has margins".into()));
            }
        }
        // Centring the logarithms undoes the softmax.
        let classes = self.width() as f64;
        let mut margins: Vec<f64> = self.values.iter().map(|&probability| libm::log(probability)).collect();
        for row in margins.chunks_exact_mut(self.width()) {
            let mean = row.iter().sum::<f64>() / classes;
            row.iter_mut().for_each(|margin| *margin = (*margin - mean) * (classes - 1.0));
        }
        Ok(margins)
    }
}
