//! Grows one tree of gradient boosting from a binned table, always splitting the leaf that gains most.
//!
//! | step | module |
//! |---|---|
//! | draw the rows, round their gradients, and follow each row to its leaf | [`grower`], [`shard`] |
//! | take the best leaf, split it, and have its children searched | [`growth`], [`leaf`] |
//! | sum a leaf's rows left of every cut | [`summing`], [`orders`] |
//! | find its best cut | [`panel`], [`features`] |
//! | bound the leaves' values, and make a [`Tree`](crate::model::Tree) | [`sapling`] |
//!
//! Only the smaller child of a split is summed; the larger is its parent less that. Threads share a tall node by its
//! rows, in *shards*, and a wide one by its columns, in *panels*. Sums are integers, so neither changes the tree.
//! The [`crew`] decides which steps are worth sharing.

mod crew;
mod features;
mod grower;
mod growth;
mod leaf;
mod orders;
mod panel;
mod sapling;
mod shard;
mod summing;
#[cfg(test)]
mod tests;

pub(crate) use features::Features;
pub(crate) use grower::{Gradients, Grower};
pub(crate) use sapling::Sapling;

use crate::settings::Monotonic;

/// The number of a row's leaf is a `u16`.
pub(crate) const MOST_LEAVES: usize = 1 << u16::BITS;

/// What shapes a tree.
#[derive(Clone, Debug)]
pub(crate) struct Rules {
    pub max_leaves: usize,
    pub max_depth: usize,
    pub min_leaf: usize,
    /// The least sum of hessians in a leaf.
    pub min_hessian: f64,
    /// What L2 regularisation adds to a leaf's sum of hessians.
    pub penalty: f64,
    /// Each row's chance of being drawn.
    pub row_share: f64,
    pub features: Features,
    /// Whether a column offers one cut, drawn among those that leave enough rows on both sides.
    pub random_cuts: bool,
    /// Empty without any constraint.
    pub monotonic: Vec<Monotonic>,
}

impl Rules {
    /// As in [`Constraint`](crate::kernels::boosting::cuts::Constraint).
    fn sign(&self, feature: usize) -> f32 {
        self.monotonic.get(feature).map_or(0.0, |&way| f32::from(way as i8))
    }
}
