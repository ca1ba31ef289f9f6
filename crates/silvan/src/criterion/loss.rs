//! The loss of one prediction, by which a forest tunes itself.

/// Each function takes the truth and the prediction. For classes those are 1 and the probability of the true class.
pub(crate) struct Loss {
    /// It is zero for a perfect prediction.
    pub of: fn(f64, f64) -> f64,
    /// Its derivative by the prediction.
    pub slope: fn(f64, f64) -> f64,
    /// Whether answers may be scaled away from the prior, which could take one to zero.
    pub allows_stretching: bool,
}

/// Log loss, for every criterion of classes.
pub(super) const LOG_LOSS: Loss = Loss {
    of: |_, probability| -libm::log(probability),
    slope: |_, probability| -1.0 / probability,
    allows_stretching: false,
};
