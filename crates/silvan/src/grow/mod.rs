//! Grows one tree from prepared rows.
//!
//! A learner turns its [`settings`] into a [`plan`], sets up the [`training`] set, and hands seeds to growers. Then,
//! for each tree:
//!
//! | step | module |
//! |---|---|
//! | draw the rows, and line up each categorical feature's levels | [`bag`], [`weights`], [`orders`] |
//! | take the next node, partition its rows, and note the split | [`grower`], [`draft`] |
//! | draw a node's features, and keep the best of their cuts | [`splitter`] |
//! | find one feature's best cut | [`search`] |
//! | work out thresholds and leaves in float64 | [`to_tree`], [`answers`], [`tallies`], [`events`] |
//! | prune | [`pruning`] |
//!
//! [`subsets`] and [`level_split`] serve splits by level, and [`information`] and [`gains`] serve ID3 and C4.5. To
//! follow a default forest, start at [`Grower::grow`] and `Splitter::choose`.
//!
//! Gradient boosting has a grower of its own, in [`histogram`].
//!
//! # Terms
//!
//! - A row's *id* is its index in the training set. Its *place* is where it now lies in the bag, and a node is a range
//!   of places. Its *count* is how often it was drawn, times its weight if weights are whole numbers.
//! - A row's *label* is its class, or its regression target in fixed point. A node's rows are grouped by class.
//!   For survival it is the rank of the row's time with a bit for its event, and a node's rows are sorted by it.
//! - A *rank* is a value's index among its feature's distinct values. A missing value has the highest.
//! - A *cut* sends the rows up to a rank left. It becomes a *threshold*, a real number, only once the tree is grown.
//! - A feature is *unlisted* if no list of its values by rank was kept. They are then read from the rows.
//! - A node's *key* seeds its random draws. It follows from the path to the node, so any order of growth gives one
//!   tree.
//! - A node's *cost* is its weight times its impurity, and a split's *gain* is the cost that it removes.
//! - A *small* node has at most 32 rows. A *cohort* is a group of small nodes that are split at once, one in each SIMD
//!   lane.

mod answers;
mod bag;
mod draft;
mod events;
mod gains;
mod grower;
pub(crate) mod histogram;
mod information;
mod level_split;
mod orders;
mod plan;
mod pruning;
mod search;
mod settings;
mod splitter;
mod subsets;
mod tallies;
mod to_tree;
mod training;
mod weights;

pub(crate) use gains::measure_root;
pub use gains::{FeatureGain, Gains};
pub(crate) use grower::Grower;
pub(crate) use orders::{Level, LevelSums};
pub(crate) use plan::Plan;
pub(crate) use settings::TreeSettings;
pub(crate) use training::Training;
pub(crate) use weights::{Factors, Weighting, balancing_factors};

#[cfg(test)]
mod tests;
