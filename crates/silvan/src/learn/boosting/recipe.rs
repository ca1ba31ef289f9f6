//! The values that one booster follows.

use super::BoostingSettings;
use crate::grow::TreeSettings;
use crate::prepare::binned::MOST_BINS;
use crate::settings::{Amount, Loss, MaxFeatures, Record};

/// A leaf needs so many rows on each side of a quantile. With fewer, predictions are drawn toward the median.
const ROWS_BEYOND_QUANTILE: f64 = 5.0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Recipe {
    pub learning_rate: f64,
    pub max_leaves: Option<usize>,
    pub max_depth: Option<usize>,
    pub min_leaf: Amount,
    pub max_features: MaxFeatures,
    pub max_samples: Option<Amount>,
    pub penalty: Penalty,
    pub random_cuts: bool,
}

/// L2 regularisation.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Penalty {
    /// In the unit of the weights times the loss's hessians, as users give it.
    Absolute(f64),
    /// For rows of average weight, and for targets of any scale.
    Relative(f64),
}

impl Recipe {
    /// scikit-learn's defaults.
    pub const UNTUNED: Self = Self {
        learning_rate: 0.1,
        max_leaves: Some(31),
        max_depth: None,
        min_leaf: Amount::Count(20),
        max_features: MaxFeatures::All,
        max_samples: None,
        penalty: Penalty::Absolute(0.0),
        random_cuts: false,
    };

    /// For rows that are too few to choose by.
    pub const CAUTIOUS: Self = Self { penalty: Penalty::Relative(1.0), ..Self::MEDIUM };

    /// Random cuts give smooth steps, and do best on most tables. docs/boosting.md says how these were chosen.
    const MEDIUM: Self = Self {
        max_leaves: Some(16),
        min_leaf: Amount::Count(1),
        max_features: MaxFeatures::Fraction(0.5),
        penalty: Penalty::Relative(0.3),
        random_cuts: true,
        ..Self::UNTUNED
    };

    /// For effects that mostly add up.
    const SMALL: Self = Self {
        learning_rate: 0.15,
        max_leaves: Some(6),
        max_features: MaxFeatures::All,
        penalty: Penalty::Relative(3.0),
        ..Self::MEDIUM
    };

    /// For sharp thresholds and deep interactions.
    const LARGE: Self = Self {
        learning_rate: 0.07,
        max_leaves: Some(32),
        min_leaf: Amount::Count(3),
        max_features: MaxFeatures::Fraction(0.25),
        max_samples: Some(Amount::Fraction(0.75)),
        penalty: Penalty::Relative(1.0),
        ..Self::UNTUNED
    };

    /// Those that tuning tries.
    pub fn tuned(own: &BoostingSettings, tree: &TreeSettings, rows: usize) -> Vec<Self> {
        let mut recipes =
            [Self::SMALL, Self::MEDIUM, Self::LARGE].map(|recipe| recipe.adapted(own, tree, rows)).to_vec();
        // With the size given, two differ only in what their names do not tell.
        recipes.dedup_by_key(|recipe| recipe.name());
        recipes
    }

    /// The rounds of [`Self::CAUTIOUS`] on so many rows.
    pub fn cautious_rounds(rows: usize) -> usize {
        (3 * rows.isqrt()).clamp(30, 300)
    }

    /// What suits so many times the rows that it was chosen on, which bear larger trees.
    pub fn for_more_rows(self, growth: f64) -> Self {
        Self { max_leaves: self.max_leaves.map(|leaves| (leaves as f64 * growth.sqrt().min(4.0)) as usize), ..self }
    }

    pub fn name(&self) -> String {
        let size = self.max_leaves.map_or("unlimited".into(), |leaves| leaves.to_string());
        format!("boosting, {size} leaves{}", if self.random_cuts { ", random cuts" } else { "" })
    }

    /// A tuned recipe, suited to the loss on so many rows, and with whatever the user has set.
    pub fn adapted(self, own: &BoostingSettings, tree: &TreeSettings, rows: usize) -> Self {
        let rarer_side = match own.loss {
            Some(Loss::Quantile | Loss::AbsoluteError) => own.quantile.map_or(0.5, |share| share.min(1.0 - share)),
            _ => return self.overridden(own, tree),
        };
        let min_leaf = ((ROWS_BEYOND_QUANTILE / rarer_side) as usize).min(rows.div_ceil(8));
        Self { min_leaf: Amount::Count(min_leaf), ..self }.overridden(own, tree)
    }

    /// With whatever the user has set.
    pub fn overridden(self, own: &BoostingSettings, tree: &TreeSettings) -> Self {
        Self {
            learning_rate: own.learning_rate.unwrap_or(self.learning_rate),
            max_leaves: own.max_leaves.unwrap_or(self.max_leaves),
            max_depth: tree.max_depth.unwrap_or(self.max_depth),
            min_leaf: own.min_leaf.unwrap_or(self.min_leaf),
            max_features: tree.max_features.unwrap_or(self.max_features),
            max_samples: own.max_samples.or(self.max_samples),
            penalty: own.l2_regularization.map_or(self.penalty, Penalty::Absolute),
            random_cuts: self.random_cuts || tree.random_cuts,
        }
    }

    /// For a fit that tuned none of them.
    pub fn record(&self, own: &BoostingSettings, record: &mut Record) {
        record.set("learning_rate", self.learning_rate);
        record.set("max_leaves", self.max_leaves);
        record.set("max_depth", self.max_depth);
        record.set("min_leaf", self.min_leaf);
        record.set("max_bins", own.max_bins.unwrap_or(Some(MOST_BINS)));
        record.set("max_features", self.max_features);
        record.set("max_samples", self.max_samples);
        record.set("l2_regularization", own.l2_regularization.unwrap_or(0.0));
    }
}
