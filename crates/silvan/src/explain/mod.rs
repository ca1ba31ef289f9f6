//! Tells what a fitted model relies on, and how sure it is.

mod cells;
mod coverage;
mod dependence;
mod drift;
mod importances;
mod intervals;
mod left_out;
mod permutation;
mod preorder;
mod proximity;
mod quantiles;
mod ranges;
mod ranking;
mod shap;

pub use coverage::{Coverage, IntervalScores};
pub use dependence::{Dependence, PairDependence};
pub use drift::{Portion, Shift};
pub use permutation::PermutationImportance;
pub use preorder::{Paths, Preorder};
pub use proximity::{Neighbors, Proximities};
pub use ranges::OutOfRange;
pub use ranking::{FeatureRanking, RankedBy};
pub use shap::ShapScale;
