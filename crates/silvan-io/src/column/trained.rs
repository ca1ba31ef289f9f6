//! What a model's splits tell about the values that one of its features had in training.

use std::ops::RangeInclusive;

use silvan::Model;
use silvan::data::Unit;
use silvan::model::{Branching, Rule};

/// The factor by which new values may lie beyond the thresholds. A misread separator is off by a factor of 1,000.
const LEEWAY: f64 = 10.0;

/// A feature of a model that holds numbers, booleans or times.
#[derive(Clone, Copy, Debug)]
pub struct Trained<'a> {
    pub(crate) model: &'a Model,
    pub(crate) feature: usize,
    pub(crate) unit: Unit,
}

impl Trained<'_> {
    /// Whether any prediction depends on the feature.
    pub(super) fn is_used(self) -> bool {
        self.branchings().next().is_some()
    }

    /// The range of the feature's thresholds, widened by the leeway.
    pub(super) fn plausible(self) -> RangeInclusive<f64> {
        let thresholds = self.branchings().filter_map(|branching| match branching.rule {
            Rule::Threshold { threshold, .. } if threshold.is_finite() => Some(threshold),
            _ => None,
        });
        let (low, high) =
            thresholds.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), value| (low.min(value), high.max(value)));
        (low / LEEWAY).min(low * LEEWAY)..=(high / LEEWAY).max(high * LEEWAY)
    }

    /// This walks every tree, so it is only for columns that are in doubt.
    fn branchings(&self) -> impl Iterator<Item = Branching<'_>> {
        let all = self.model.trees().flat_map(|tree| (0..tree.nodes()).filter_map(|node| tree.branching(node)));
        all.filter(|branching| branching.feature == self.feature)
    }
}
