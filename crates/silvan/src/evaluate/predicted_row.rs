//! One row's prediction as scoring reads it, whether it is dense or sparse.

use crate::model::Decision;
use crate::predict::SparseRow;

pub(crate) trait PredictedRow: Copy {
    /// The value, or a class's probability. A class that the model lacks has none.
    fn get(self, slot: usize) -> f64;
    fn class(self, decision: Decision) -> usize;
    fn sum_of_squares(self) -> f64;
    /// The classes that it lists, if each other class has a probability that is the same in all rows.
    fn possible_classes(&self) -> Option<&[u32]>;
    /// That probability.
    fn unlisted(self, class: usize) -> f64;
}

impl PredictedRow for &[f64] {
    fn get(self, slot: usize) -> f64 {
        <[f64]>::get(self, slot).copied().unwrap_or(0.0)
    }

    fn class(self, decision: Decision) -> usize {
        decision.class_of(self)
    }

    fn sum_of_squares(self) -> f64 {
        self.iter().map(|share| share * share).sum()
    }

    fn possible_classes(&self) -> Option<&[u32]> {
        None
    }

    fn unlisted(self, _: usize) -> f64 {
        0.0
    }
}

impl PredictedRow for SparseRow<'_> {
    fn get(self, slot: usize) -> f64 {
        if slot < self.width() { self.get(slot) } else { 0.0 }
    }

    /// Only two classes can have a threshold.
    fn class(self, _: Decision) -> usize {
        self.most_probable()
    }

    fn sum_of_squares(self) -> f64 {
        self.sum_of_squares()
    }

    fn possible_classes(&self) -> Option<&[u32]> {
        (self.rest() == 0.0).then(|| self.listed().0)
    }

    fn unlisted(self, class: usize) -> f64 {
        if class < self.width() { self.unlisted(class) } else { 0.0 }
    }
}
