//! What a model says of some rows.

use std::sync::{Arc, OnceLock};

use super::sparse::{SparseRow, SparseRows};
use crate::data::{Classes, NO_LEVEL, Output};
use crate::kernels::memory::zeros;
use crate::memory::ensure_array;
use crate::model::{Combiner, Decision, Profile};
use crate::{Error, Result};

/// A row of numbers for each input row: the probability of each class in sorted order, the predicted value, or
/// the risk of a survival model. With several outputs, theirs stand side by side.
///
/// Large results of very many classes hold only the classes in each row's leaves. [`Self::classes`], [`Self::get`] and
/// scoring work on that form; the methods that give whole rows first write it out.
#[derive(Clone, Debug)]
pub struct Predictions {
    profile: Arc<Profile>,
    sparse: Option<SparseRows>,
    /// Set from the start, unless the rows are sparse.
    values: OnceLock<Vec<f64>>,
}

impl PartialEq for Predictions {
    fn eq(&self, other: &Self) -> bool {
        let is_equal = |row| (0..self.width()).all(|slot| self.get(row, slot) == other.get(row, slot));
        self.profile == other.profile && self.rows() == other.rows() && (0..self.rows()).all(is_equal)
    }
}

impl Predictions {
    pub(crate) fn new(profile: Arc<Profile>, values: Vec<f64>) -> Self {
        Self { profile, sparse: None, values: values.into() }
    }

    pub(crate) fn sparse(profile: Arc<Profile>, rows: SparseRows) -> Self {
        Self { profile, sparse: Some(rows), values: OnceLock::new() }
    }

    pub(crate) fn sparse_rows(&self) -> Option<&SparseRows> {
        self.sparse.as_ref()
    }

    /// The number of rows.
    pub fn rows(&self) -> usize {
        self.sparse.as_ref().map_or_else(|| self.values().len() / self.width(), SparseRows::len)
    }

    /// The numbers in each row.
    pub fn width(&self) -> usize {
        self.profile.width()
    }

    /// One number of a row. It panics beyond [`Self::rows`] and [`Self::width`], as indexing does.
    pub fn get(&self, row: usize, slot: usize) -> f64 {
        let width = self.width();
        assert!(slot < width, "a prediction has {width} numbers, and no number {slot}");
        self.sparse.as_ref().map_or_else(|| self.values()[row * width + slot], |sparse| sparse.row(row).get(slot))
    }

    /// All numbers, row after row. For plain regression, that is one value per row. It panics where
    /// [`Self::try_values`] fails.
    pub fn values(&self) -> &[f64] {
        self.try_values().unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`Self::values`], but it is an error if rows of very many classes are too large to write out.
    pub fn try_values(&self) -> Result<&[f64]> {
        if let Some(sparse) = self.sparse.as_ref().filter(|_| self.values.get().is_none()) {
            ensure_array::<f64>(sparse.len(), self.width())?;
            let mut values = zeros(sparse.len() * self.width());
            values.chunks_exact_mut(self.width()).zip(sparse.iter()).for_each(|(dense, row)| row.write(dense));
            return Ok(self.values.get_or_init(|| values));
        }
        Ok(self.values.get().map_or(&[], Vec::as_slice))
    }

    /// Gives up [`Self::values`] without a copy.
    pub fn into_values(self) -> Vec<f64> {
        self.values();
        self.values.into_inner().unwrap_or_default()
    }

    /// Each row's numbers for one of the model's outputs.
    pub fn of_output(&self, output: usize) -> Result<impl ExactSizeIterator<Item = &[f64]> + Clone> {
        self.output(output)?;
        self.try_values()?;
        Ok(self.rows_of(output))
    }

    pub(crate) fn output(&self, output: usize) -> Result<&Output> {
        let count = self.profile.outputs.len();
        let beyond = || Error::Incompatible(format!("there is no output {output}; the model has {count}, from 0"));
        self.profile.outputs.get(output).ok_or_else(beyond)
    }

    fn classes_of(&self, output: usize) -> Result<&Classes> {
        let of_values = || Error::Incompatible("the model predicts numbers, so there are no classes".into());
        self.output(output)?.classes.as_ref().ok_or_else(of_values)
    }

    pub(crate) fn rows_of(&self, output: usize) -> impl ExactSizeIterator<Item = &[f64]> + Clone {
        let start: usize = self.profile.outputs[..output].iter().map(Output::width).sum();
        let end = start + self.profile.outputs[output].width();
        self.values().chunks_exact(self.width()).map(move |row| &row[start..end])
    }

    /// Each row's class for one output: by the model's threshold if it has one, or else the most probable, where a tie
    /// goes to the first in sorted order. An out-of-bag row that every tree drew has none, and gets [`NO_LEVEL`].
    /// It panics where [`Self::try_classes`] fails.
    pub fn classes(&self, output: usize) -> Vec<u32> {
        self.try_classes(output).unwrap_or_else(|error| panic!("{error}"))
    }

    /// Like [`Self::classes`], but a regression, or an output that the model lacks, is an error.
    pub fn try_classes(&self, output: usize) -> Result<Vec<u32>> {
        self.classes_of(output)?;
        ensure_array::<u32>(self.rows(), 1)?;
        if let Some(sparse) = &self.sparse {
            let class_of = |row: SparseRow| if row.rest().is_nan() { NO_LEVEL } else { row.most_probable() as u32 };
            return Ok(sparse.iter().map(class_of).collect());
        }
        let class_of = |row: &[f64]| if row[0].is_nan() { NO_LEVEL } else { self.decision().class_of(row) as u32 };
        Ok(self.rows_of(output).map(class_of).collect())
    }

    /// The label of each row's [class](Self::classes) for one output, which is 0 unless the model has several. A
    /// regression is refused, and so are out-of-bag rows of which one has no class.
    pub fn labels(&self, output: usize) -> Result<Vec<&str>> {
        let labels = self.classes_of(output)?.labels();
        ensure_array::<&str>(self.rows(), 1)?;
        let label = |(row, class): (usize, u32)| {
            let lacking = || Error::NoOutOfBag(format!("every tree drew row {row}"));
            labels.get(class as usize).map(String::as_str).ok_or_else(lacking)
        };
        self.try_classes(output)?.into_iter().enumerate().map(label).collect()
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
            Combiner::Mean(_) | Combiner::WeightedMedian(_) | Combiner::Sum(_) | Combiner::Isolation(_) => {
                return Err(Error::Incompatible("only an AdaBoost classifier has margins".into()));
            }
        }
        // Centring the logarithms undoes the softmax.
        let classes = self.width() as f64;
        let probabilities = self.try_values()?;
        ensure_array::<f64>(probabilities.len(), 1)?;
        let mut margins: Vec<f64> = probabilities.iter().map(|&probability| libm::log(probability)).collect();
        for row in margins.chunks_exact_mut(self.width()) {
            let mean = row.iter().sum::<f64>() / classes;
            row.iter_mut().for_each(|margin| *margin = (*margin - mean) * (classes - 1.0));
        }
        Ok(margins)
    }
}
