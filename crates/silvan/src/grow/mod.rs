//! Grows one tree from prepared rows.
//!
//! A learner turns its [`settings`] into a [`plan`], sets up the [`training`] set, and hands seeds to growers. A
//! [`grower`] loads a [`bag`], asks the [`splitter`] for each node's cut, and notes it in a [`draft`], which [`finish`]
//! turns into a tree.

mod bag;
mod draft;
mod finish;
mod gains;
mod grower;
mod information;
mod orders;
mod plan;
mod pruning;
mod search;
mod settings;
mod splitter;
mod subsets;
mod tally;
mod threshold;
mod training;
mod weights;

pub(crate) use gains::measure_root;
pub use gains::{FeatureGain, Gains};
pub(crate) use grower::Grower;
pub(crate) use plan::Plan;
pub(crate) use settings::TreeSettings;
pub(crate) use training::Training;
pub(crate) use weights::{Factors, Weighting, balancing_factors};

#[cfg(test)]
mod tests;
