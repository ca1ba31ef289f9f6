//! What splits reduce.

use crate::Result;
use crate::error::ensure_data;
use crate::settings::named;

/// What a split tries to reduce.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Criterion {
    /// Gini impurity; the default for classes.
    Gini,
    /// Shannon entropy, in bits.
    Entropy,
    /// Variance; the default for regression.
    SquaredError,
    /// Mean distance from the median, which is then what leaves predict.
    AbsoluteError,
    /// Half the Poisson deviance, for targets that are not negative.
    Poisson,
}

named!(Criterion {
    Gini => "gini",
    Entropy => "entropy" | "log-loss",
    SquaredError => "squared-error" | "friedman-mse",
    AbsoluteError => "absolute-error",
    Poisson => "poisson",
});

impl Criterion {
    /// What a class with this share of a node's weight adds to its impurity.
    pub(crate) fn class_term(self, share: f64) -> f64 {
        if self == Self::Entropy { -share * libm::log2(share) } else { share * (1.0 - share) }
    }

    /// Whether a split's value and impurity can be worked out from its leaves'. Otherwise a tree records them.
    pub(crate) fn follows_from_leaves(self) -> bool {
        !matches!(self, Self::AbsoluteError | Self::Poisson)
    }

    /// Refuses a regression target that this criterion cannot learn.
    pub(crate) fn check_values(self, values: &[f64]) -> Result<()> {
        if self == Self::Poisson {
            let are_counts = values.iter().all(|&value| value >= 0.0);
            ensure_data!(are_counts, "Poisson regression needs targets that are not negative");
            ensure_data!(values.iter().any(|&value| value > 0.0), "Poisson regression needs a target above zero");
        }
        Ok(())
    }

    /// Whether it is for classes rather than for values.
    pub fn is_for_classes(self) -> bool {
        matches!(self, Self::Gini | Self::Entropy)
    }
}
