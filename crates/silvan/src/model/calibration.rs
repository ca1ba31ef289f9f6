//! What a fit learnt of its own errors on rows that the trees had not seen. It sets the width of intervals.

/// The calibration of a regression's intervals.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Calibration {
    /// For trees that keep the targets of their leaves.
    Depths(Depths),
    /// For a sum of trees, whose leaves hold only corrections.
    Residuals(Residuals),
}

/// How deep the out-of-bag targets lay in their rows' distributions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Depths {
    /// Evenly spaced quantiles of the depths.
    pub depths: Vec<f64>,
    pub least_tail: f64,
    /// Whether a leaf counts as all its rows, or as one draw, as in a model of format 1.
    pub counts_rows: bool,
}

/// How far the held-out targets lay from their predictions.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Residuals {
    /// Rising predictions, each with the *scale* there: the mean absolute residual, which is positive.
    pub scales: Vec<[f64; 2]>,
    /// Of the residuals divided by their scales. The k-th of n has a share k / (n + 1) below it.
    pub quantiles: Vec<f64>,
    /// The least and the greatest value that a target can have; either may be infinite.
    pub limits: [f64; 2],
}

impl Calibration {
    pub fn as_residuals(&self) -> Option<&Residuals> {
        match self {
            Self::Depths(_) => None,
            Self::Residuals(residuals) => Some(residuals),
        }
    }
}
