//! The memory that grafting may use, and whether some settings can be grafted within it.

use crate::error::{require, within_limit};
use crate::learn::Settings;
use crate::learn::forest::ForestSettings;
use crate::limits::MAX_TREE_ROWS;
use crate::model::Footprint;
use crate::settings::{Base, ClassWeights, FeatureSampling, Monotonic, Threshold};
use crate::{Error, Result};

/// More tops make the trees more diverse, and each costs a pass over the table.
const USUAL_TOPS: usize = 8;
/// A sample cannot tell the size of a region that has fewer of its rows.
const FEWEST_SAMPLED: f64 = 32.0;
/// With less room for leaves in a region, the trees of a group would hardly differ.
const FEWEST_LEAVES: f64 = 16.0;
pub(super) const TREES_TOO_SMALL: &str = "keeps the trees too small to divide among machines";

/// How much a machine can hold.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Budget {
    /// The most rows in a lot. The sample should have as many.
    pub region_rows: usize,
    /// Unless the settings limit the trees, the least leaf size is raised until loading the forest takes no more.
    pub forest_bytes: Option<usize>,
    /// It is also raised until the forest takes no more as a [`CompressedModel`](crate::CompressedModel).
    pub compressed_bytes: Option<usize>,
    /// The number of tops, or of trees if that is fewer.
    pub tops: usize,
}

impl Budget {
    /// Eight tops, and a forest of any size.
    pub fn new(region_rows: usize) -> Self {
        Self { region_rows, forest_bytes: None, compressed_bytes: None, tops: USUAL_TOPS }
    }

    /// The room for the forest, if there is any limit to it.
    pub(super) fn room(&self) -> Option<Footprint> {
        self.forest_bytes.or(self.compressed_bytes).map(|_| Footprint {
            loaded: self.forest_bytes.unwrap_or(usize::MAX),
            compressed: self.compressed_bytes.unwrap_or(usize::MAX),
        })
    }

    /// The most rows of the sample in a lot. It allows for four standard deviations of chance.
    pub(super) fn sampled_rows(&self, sampled_share: f64) -> f64 {
        let expected = self.region_rows as f64 * sampled_share;
        let root = (expected + 4.0).sqrt() - 2.0;
        (root * root).max(2.0)
    }

    /// The greatest least leaf size that leaves room for subtrees, where a tree sees this share of the rows.
    pub(super) fn greatest_leaf(&self, in_bag: f64) -> usize {
        (self.region_rows as f64 * in_bag / FEWEST_LEAVES) as usize
    }
}

impl Settings {
    /// Checks that the trees can be grafted, for a table of so many rows and targets. An [`Error::Setting`] names the
    /// setting that needs a whole tree at once.
    pub fn check_grafting(&self, rows: usize, targets: usize, budget: Budget) -> Result<()> {
        self.check()?;
        let (forest, tree) = (self.grafted_forest()?, &self.tree);
        self.check_whole_trees(targets, budget)?;
        let regions = rows as f64 / budget.region_rows.max(1) as f64;
        let greatest_leaf = budget.greatest_leaf(forest.in_bag_share(rows)).max(1);
        let depth = tree.max_depth.flatten().map_or(f64::INFINITY, |depth| depth as f64);
        let make_small_trees = [
            ("max_samples", forest.draws(rows) < budget.region_rows.min(rows)),
            ("max_depth", depth < libm::log2(regions * FEWEST_LEAVES)),
            ("min_leaf", tree.min_leaf.of(rows, f64::ceil) > greatest_leaf),
            ("min_split", tree.min_split.of(rows, f64::ceil) > 2 * greatest_leaf),
        ];
        refuse_first(make_small_trees, TREES_TOO_SMALL)?;

        let least_region = (rows as f64 * FEWEST_SAMPLED).sqrt().ceil() as usize;
        if budget.region_rows < least_region {
            let room = budget.region_rows;
            return Err(Error::Data(format!("{rows} rows need regions of at least {least_region} rows, not {room}")));
        }
        within_limit(rows, MAX_TREE_ROWS, "rows")
    }

    /// The part of those checks without which the trees would be wrong, and not merely alike or too large.
    pub(super) fn check_whole_trees(&self, targets: usize, budget: Budget) -> Result<()> {
        let (forest, tree) = (self.grafted_forest()?, &self.tree);
        let is_balanced = !matches!(self.class_weights, ClassWeights::Equal | ClassWeights::Given(_));
        let need_whole_trees = [
            ("trees", forest.auto_trees),
            ("tune", forest.tune == Some(true)),
            ("threshold", self.threshold == Some(Threshold::Auto)),
            ("quantiles", forest.quantiles),
            ("base", tree.base != Base::Cart || tree.best_subsets),
            ("criterion", tree.criterion.is_some_and(|criterion| !criterion.follows_from_leaves())),
            ("feature_sampling", tree.feature_sampling != FeatureSampling::Node),
            ("max_leaves", tree.max_leaves.is_some()),
            ("min_leaf_weight", tree.min_leaf_weight > 0.0),
            ("min_gain", tree.min_gain > 0.0),
            ("min_impurity_decrease", tree.min_impurity_decrease > 0.0),
            ("ccp_alpha", tree.ccp_alpha > 0.0),
            ("pruning_confidence", tree.pruning_confidence.is_some()),
            ("monotonic", tree.monotonic.iter().any(|&way| way != Monotonic::Free)),
            ("class_weights", is_balanced && targets > 1),
        ];
        refuse_first(need_whole_trees, "needs all of a tree's rows in one place")?;
        require(budget.tops > 0, "tops", "must be at least 1")
    }

    pub(super) fn grafted_forest(&self) -> Result<&ForestSettings> {
        self.family.as_forest().ok_or_else(|| Error::setting("algorithm", "must be a forest, extra trees or bagging"))
    }
}

fn refuse_first(settings: impl IntoIterator<Item = (&'static str, bool)>, problem: &str) -> Result<()> {
    settings.into_iter().try_for_each(|(setting, is_set)| require(!is_set, setting, problem))
}

impl ForestSettings {
    /// The size of a tree's bag.
    pub(super) fn draws(&self, rows: usize) -> usize {
        self.max_samples.map_or(rows, |amount| amount.of(rows, f64::floor))
    }

    /// The share of equally likely rows that a bag has.
    pub(super) fn in_bag_share(&self, rows: usize) -> f64 {
        let draws = self.draws(rows) as f64 / rows as f64;
        if self.bootstrap { -libm::expm1(-draws) } else { draws.min(1.0) }
    }
}
