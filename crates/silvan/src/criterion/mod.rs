//! What splits reduce. Each criterion is one file, which fills in a [`Definition`], and one variant of [`Criterion`].
//!
//! A node's *cost* is its weight times its impurity, and a split's *gain* is the cost that it removes. A [`Tally`]
//! works costs out in float64. That is all that a criterion needs; the SIMD scores of `kernels::gain` make it fast.

mod absolute_error;
mod entropy;
mod gini;
mod log_rank;
mod loss;
mod poisson;
mod squared_error;
mod tally;

pub(crate) use absolute_error::Fences;
pub(crate) use entropy::x_log2_x;
use loss::{LOG_LOSS, Loss};
pub(crate) use tally::{Tally, TallyTarget};

use crate::Result;
use crate::data::power_of_two_scale;
use crate::kernels::gain::Impurity;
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
    /// The log-rank statistic, in Peto's form; the only criterion for survival.
    LogRank,
}

named!(Criterion {
    Gini => "gini",
    Entropy => "entropy" | "log-loss",
    SquaredError => "squared-error" | "friedman-mse",
    AbsoluteError => "absolute-error",
    Poisson => "poisson",
    LogRank => "log-rank",
});

/// Takes all targets of the first output, and the ids of a node's rows.
type NodeTest = fn(&[f64], &[i32]) -> bool;

/// All that the rest of the engine knows of a criterion.
pub(crate) struct Definition {
    pub new_tally: for<'t> fn(TallyTarget<'t>) -> Box<dyn Tally + 't>,
    /// What a class with this share of a node's weight adds to its impurity. `None` for a criterion of values.
    class_term: Option<fn(f64) -> f64>,
    pub loss: Loss,
    /// Refuses a regression target that the criterion cannot learn.
    pub check_values: fn(&[f64]) -> Result<()>,
    /// Whether a split's value and impurity can be worked out from its leaves'. Otherwise a tree records them.
    follows_from_leaves: bool,
    /// Whether costs are in the square of the targets' unit.
    pub has_squared_unit: bool,
    /// Whether a leaf must predict more than zero.
    pub needs_positive_leaves: bool,
    /// Whether adding a constant to the targets changes no gain, so that searches may centre them.
    pub centres_targets: bool,
    /// Whether the cost is the summed distance from the median, for which the sweep has a faster way than tallies.
    pub is_distance_from_median: bool,
    /// The SIMD score of one output, and of several. Where there is none, the float64 sweep searches every node.
    impurity_of_one: Option<Impurity>,
    impurity_of_several: Option<Impurity>,
    /// Picks out the nodes for which the SIMD score is too coarse.
    pub needs_sweep: Option<NodeTest>,
}

impl Criterion {
    #[inline(always)]
    pub(crate) fn definition(self) -> &'static Definition {
        match self {
            Self::Gini => &gini::DEFINITION,
            Self::Entropy => &entropy::DEFINITION,
            Self::SquaredError => &squared_error::DEFINITION,
            Self::AbsoluteError => &absolute_error::DEFINITION,
            Self::Poisson => &poisson::DEFINITION,
            Self::LogRank => &log_rank::DEFINITION,
        }
    }

    /// Whether it is for classes rather than for values.
    pub fn is_for_classes(self) -> bool {
        self.definition().class_term.is_some()
    }

    /// What it calls a node's impurity, such as "entropy".
    pub fn impurity_name(self) -> &'static str {
        match self {
            Self::Gini => "Gini",
            Self::Entropy => "entropy",
            Self::SquaredError => "squared error",
            Self::AbsoluteError => "absolute error",
            Self::Poisson => "half Poisson deviance",
            Self::LogRank => "variance of risk",
        }
    }

    /// The unit of its impurities and gains, worded to follow a number.
    pub fn unit(self) -> &'static str {
        match self {
            Self::Gini => "Gini",
            Self::Entropy => "bits",
            Self::SquaredError => "squared target units",
            // A Poisson deviance grows in proportion to the targets.
            Self::AbsoluteError | Self::Poisson => "target units",
            Self::LogRank => "squared risk",
        }
    }

    /// What a class with this share of a node's weight adds to its impurity. A criterion of values gives Gini's term,
    /// which is the variance of the class's indicator.
    pub(crate) fn class_term(self, share: f64) -> f64 {
        self.definition().class_term.unwrap_or(gini::class_term)(share)
    }

    /// What one leaf of all these values would predict. The weights add up to one.
    pub(crate) fn best_constant(self, values: &[f64], weights: &[f64]) -> f64 {
        let scale = power_of_two_scale(values.iter().fold(0.0, |most, value| value.abs().max(most)));
        let mut tally = (self.definition().new_tally)(TallyTarget { classes: &[], class_count: 1, values, scale });
        let mut total = 0.0;
        for (id, &weight) in weights.iter().enumerate().filter(|row| *row.1 > 0.0) {
            total += weight;
            tally.add(id, weight, total);
        }
        tally.value(total)
    }

    /// Whether a split's value and impurity can be worked out from its leaves'.
    pub(crate) fn follows_from_leaves(self) -> bool {
        self.definition().follows_from_leaves
    }
}

impl Definition {
    /// The SIMD score of so many outputs, if there is one.
    pub fn impurity(&self, outputs: usize) -> Option<Impurity> {
        if outputs == 1 { self.impurity_of_one } else { self.impurity_of_several }
    }

    /// Whether two rows may always be parted, so that a node of two needs no search.
    #[inline(always)]
    pub fn splits_any_pair(&self) -> bool {
        !self.needs_positive_leaves
    }

    /// Whether every cut can be scored from the rows' fixed-point labels alone, as a cohort of small nodes does.
    pub fn suits_cohorts(&self) -> bool {
        self.centres_targets && !self.needs_positive_leaves && self.needs_sweep.is_none()
    }
}
