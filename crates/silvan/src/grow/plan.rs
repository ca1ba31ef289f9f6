//! Settings that have been checked against the data, with every default and share worked out.

use super::TreeSettings;
use crate::Result;
use crate::criterion::Criterion;
use crate::data::{Dataset, Schema};
use crate::error::require;
use crate::settings::{Base, Monotonic};

/// With several targets, the SIMD searches hold a number for each row and slot.
const MOST_SIMD_SLOTS: usize = 60;

#[derive(Clone)]
pub(crate) struct Plan {
    pub base: Base,
    /// Whether leaves keep their targets, for quantiles.
    pub keeps_targets: bool,
    pub criterion: Criterion,
    /// The features that each tree draws, and whether with replacement, unless it has all.
    pub tree_features: Option<(usize, bool)>,
    /// The features that each node draws from those.
    pub tries: usize,
    pub random_cuts: bool,
    /// `None` where every threshold is tried.
    pub max_bins: Option<usize>,
    /// Whether each node routes the levels itself, instead of the tree lining them up once.
    pub subsets: bool,
    /// Whether each bag gives all classes the same weight.
    pub balance_bags: bool,
    /// Whether every node needs the float64 sweep, for lack of a SIMD search.
    pub sweeps: bool,
    /// Whether trees are too few to keep the threads busy, so that large nodes share out their features.
    pub shares_nodes: bool,
    pub max_depth: usize,
    pub max_leaves: Option<usize>,
    pub min_split: usize,
    pub min_leaf: usize,
    /// As a share of the bag's weight.
    pub min_leaf_weight: f64,
    pub min_gain: f64,
    pub min_impurity_decrease: f64,
    pub ccp_alpha: f64,
    pub pruning_confidence: Option<f64>,
    /// Empty without any constraint.
    pub monotonic: Vec<Monotonic>,
}

impl Plan {
    /// The plan of a lone tree. Its learner then sets `keeps_targets`, `balance_bags` and `shares_nodes`.
    pub fn new(settings: &TreeSettings, data: &Dataset, schema: &Schema) -> Result<Self> {
        let criterion = criterion(settings, data)?;
        let monotonic = settings.constraints(data, schema)?;
        let (tree_features, tries) = settings.feature_draws(schema.width(), data.is_classification());
        let min_leaf = settings.min_leaf.of(data.rows(), f64::ceil);
        let has_levels = schema.has_levels();
        let slots: usize = data.targets().iter().map(|target| target.output().width()).sum();
        let outputs = data.targets().len();
        let has_simd_search =
            criterion.definition().impurity(outputs).is_some() && (outputs == 1 || slots <= MOST_SIMD_SLOTS);
        Ok(Self {
            criterion,
            base: settings.base,
            keeps_targets: false,
            tree_features,
            tries,
            random_cuts: settings.random_cuts,
            max_bins: settings.max_bins.filter(|_| !settings.random_cuts),
            subsets: has_levels && (settings.base != Base::Cart || (settings.best_subsets && !settings.random_cuts)),
            balance_bags: false,
            sweeps: !has_simd_search,
            shares_nodes: rayon::current_num_threads() > 1,
            // A tree of n leaves is less than n deep.
            max_depth: settings
                .max_depth
                .flatten()
                .unwrap_or(usize::MAX)
                .min(settings.max_leaves.unwrap_or(usize::MAX) - 1),
            max_leaves: settings.max_leaves,
            min_split: settings.min_split.of(data.rows(), f64::ceil).max(min_leaf.saturating_mul(2)),
            min_leaf,
            min_leaf_weight: settings.min_leaf_weight,
            min_gain: settings.min_gain,
            min_impurity_decrease: settings.min_impurity_decrease,
            ccp_alpha: settings.ccp_alpha,
            pruning_confidence: settings.pruning_confidence,
            monotonic,
        })
    }

    /// The parts of dates, which are numbered after the table's features, have none.
    #[inline(always)]
    pub fn constraint(&self, feature: usize) -> Monotonic {
        self.monotonic.get(feature).copied().unwrap_or(Monotonic::Free)
    }

    /// Whether a split's gain in float64 decides if it is made.
    #[inline(always)]
    pub fn checks_gains(&self) -> bool {
        self.max_leaves.is_some() || self.min_gain > 0.0 || self.min_impurity_decrease > 0.0
    }

    /// Whether all features are searched alike, so that a node can take several at once.
    #[inline(always)]
    pub fn searches_in_batches(&self) -> bool {
        !(self.sweeps | self.subsets) && self.monotonic.is_empty()
    }

    /// Whether a cut may be barred by the leaves that it would make.
    #[inline(always)]
    pub fn limits_leaves(&self) -> bool {
        self.min_leaf > 1 || self.min_leaf_weight > 0.0 || !self.monotonic.is_empty()
    }

    /// The most leaves that a binary tree on so many rows can have.
    pub fn most_leaves(&self, rows: usize) -> usize {
        let by_depth = 2usize.saturating_pow(self.max_depth.try_into().unwrap_or(u32::MAX));
        (rows / self.min_leaf.max(1)).min(by_depth).min(self.max_leaves.unwrap_or(usize::MAX))
    }

    /// Whether inner nodes hold something that does not follow from their leaves.
    pub fn records_nodes(&self) -> bool {
        !self.criterion.follows_from_leaves() || !self.monotonic.is_empty()
    }
}

fn criterion(settings: &TreeSettings, data: &Dataset) -> Result<Criterion> {
    let has_one_class_target = data.is_classification() && data.targets().len() == 1;
    require(
        settings.base == Base::Cart || has_one_class_target,
        "base",
        "must be CART, since ID3 and C4.5 need a single classification target",
    )?;
    require(
        settings.pruning_confidence.is_none() || has_one_class_target,
        "pruning_confidence",
        "needs a single classification target",
    )?;
    let criterion = settings.criterion(data.is_classification());
    let problem = match data.is_classification() {
        true => "is for regression, but the target holds classes",
        false => "is for classification, but the target holds numbers",
    };
    require(criterion.is_for_classes() == data.is_classification(), "criterion", problem)?;
    data.targets().iter().filter_map(|target| target.as_values()).try_for_each(criterion.definition().check_values)?;
    Ok(criterion)
}
