//! Grows trees and ensembles.
//!
//! `learner` prepares a [`plan`] and a [`training`] set, and hands seeds to growers. A [`grower`] loads a [`bag`], asks
//! the [`splitter`] for each node's cut, and notes it in a [`draft`], which [`finish`] turns into a tree.

mod bag;
mod boosting;

mod completion;
mod draft;
mod finish;
mod gains;
mod grower;
mod information;
mod labels;
mod learner;
mod orders;
mod plan;
mod pruning;
mod search;
mod settling;
mod splitter;
mod subsets;
mod tally;
mod threshold;
mod training;
mod weights;

pub use gains::{FeatureGain, Gains, gains};

#[cfg(test)]
mod tests;
