//! What a tree stores apart from the arrays.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::orders::{SharedOrders, are_positions};
use crate::Result;
use crate::data::Feature;
use crate::format::check;
use crate::model::{LevelOrder, LevelSplit};
use crate::settings::Base;

#[derive(Serialize, Deserialize)]
pub(super) struct Header {
    pub seed: u64,
    pub level_splits: Vec<StoredLevelSplit>,
    pub orders: Vec<(u32, StoredOrder)>,
    pub features: Option<Vec<u32>>,
    /// How many of the first leaves store an impurity.
    pub impurities: usize,
    /// Whether every node stores its impurity and values.
    pub recorded: bool,
    pub has_targets: bool,
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLevelSplit {
    routes: Vec<(u32, u32)>,
    pub branches: u32,
    missing_branch: u32,
    other_branch: Option<u32>,
}

/// Files store the position of the variant.
#[derive(Serialize, Deserialize)]
pub(super) enum StoredOrder {
    Listed(Vec<u32>),
    Shuffled {
        key: u64,
        bits: u32,
    },
    /// The index of one of the [`SharedOrders`]. Format 1 has none.
    Shared(u32),
}

impl From<&LevelSplit> for StoredLevelSplit {
    fn from(split: &LevelSplit) -> Self {
        let LevelSplit { routes, branches, missing_branch, other_branch } = split.clone();
        Self { routes, branches, missing_branch, other_branch }
    }
}

impl From<StoredLevelSplit> for LevelSplit {
    fn from(StoredLevelSplit { routes, branches, missing_branch, other_branch }: StoredLevelSplit) -> Self {
        Self { routes, branches, missing_branch, other_branch }
    }
}

impl StoredOrder {
    pub fn new(order: &LevelOrder, shared: &SharedOrders) -> Self {
        match *order {
            LevelOrder::Listed(ref positions) => {
                shared.index_of(positions).map_or_else(|| Self::Listed(positions.to_vec()), Self::Shared)
            }
            LevelOrder::Shuffled { key, bits } => Self::Shuffled { key, bits },
        }
    }

    /// Its header must have been checked.
    pub fn restore(self, shared: &[Arc<[u32]>]) -> LevelOrder {
        match self {
            Self::Listed(positions) => LevelOrder::Listed(positions.into()),
            Self::Shuffled { key, bits } => LevelOrder::Shuffled { key, bits },
            Self::Shared(index) => LevelOrder::Listed(shared[index as usize].clone()),
        }
    }
}

impl Header {
    pub fn check(&self, features: &[Feature], base: Base, shared: &[Arc<[u32]>]) -> Result<()> {
        let order_fits = |(feature, order): &(u32, StoredOrder)| {
            let Some(levels) = features.get(*feature as usize).and_then(Feature::levels) else { return false };
            match order {
                StoredOrder::Listed(positions) => positions.len() == levels.len() + 1 && are_positions(positions),
                StoredOrder::Shuffled { bits, .. } => (LevelOrder::FEWEST_BITS..=LevelOrder::MOST_BITS).contains(bits),
                StoredOrder::Shared(index) => {
                    shared.get(*index as usize).is_some_and(|order| order.len() == levels.len() + 1)
                }
            }
        };
        let split_fits = |split: &StoredLevelSplit| {
            let mut branches =
                split.routes.iter().map(|route| route.1).chain([split.missing_branch]).chain(split.other_branch);
            split.branches >= 2
                && split.other_branch.is_some() == (base == Base::Cart)
                && branches.all(|branch| branch < split.branches)
                && split.routes.is_sorted_by(|a, b| a.0 < b.0)
        };
        let orders_fit = self.orders.iter().all(order_fits) && self.orders.is_sorted_by(|a, b| a.0 < b.0);
        let features_fit = self.features.iter().flatten().all(|&feature| (feature as usize) < features.len());
        check(orders_fit && features_fit && self.level_splits.iter().all(split_fits), "a tree is malformed")
    }
}
