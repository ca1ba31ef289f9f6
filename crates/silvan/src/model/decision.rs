//! How probabilities become a class.

use super::first_greatest;

/// Which of two classes is the one that is looked for, and from which probability on it is predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The index of the positive class.
    pub positive: usize,
    /// The least probability at which it is predicted. Without one, the more probable class is.
    pub threshold: Option<f64>,
}

impl Default for Decision {
    fn default() -> Self {
        Self { positive: 1, threshold: None }
    }
}

impl Decision {
    /// The class of a row with these probabilities.
    #[inline]
    pub(crate) fn class_of(self, probabilities: &[f64]) -> usize {
        match self.threshold {
            Some(threshold) => self.positive ^ usize::from(probabilities[self.positive] < threshold),
            None => first_greatest(probabilities),
        }
    }
}
