//! The learners, and whatever fits several models: curves, trials and the check for leaks.
//!
//! A family of learners has a folder with its own settings, and is listed in `family`.

mod adaboost;
mod auto;
mod boosting;
mod calibrate;
mod comparison;
mod curve;
mod family;
mod fit;
mod forest;
#[cfg(feature = "serde")]
mod form;
mod gains;
pub mod grafting;
mod imputation;
mod isolation;
mod learner;
mod linear;
mod settings;
mod survival;
mod suspects;
mod tested;
mod trial;
mod trial_fit;
mod variance_gains;
mod warm_start;
mod weights;

pub use comparison::{Comparison, Entry, Lineup, Omission, Yardstick};
pub use curve::Curve;
pub use gains::gains;
pub use imputation::Imputation;
pub use learner::Learner;
pub use linear::{Baseline, LinearModel};
pub use settings::Settings;
pub use suspects::{Diagnosis, Suspicion};
pub use tested::Tested;
pub use trial::{Method, Trial};
pub use variance_gains::{VarianceGain, VarianceGains, variance_gains};

pub use crate::grow::{FeatureGain, Gains};
pub use crate::prepare::Prepared;
