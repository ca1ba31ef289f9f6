//! The targets of a leaf in rising order, with running sums, so that a quantile takes a search and not a sort.

use std::cmp::Ordering;

use super::LeafTargets;

/// Smaller leaves are quicker to sort with the rest of a row's.
pub(crate) const FEWEST_SORTED: usize = 16;

#[derive(Default)]
pub(crate) struct SortedTargets {
    /// Values and their weights.
    pub targets: Vec<(f64, f64)>,
    /// Before each target, and after the last: the sum of the weights, and of those times the distance from the least
    /// value, which keeps an offset from costing digits.
    sums: Vec<(f64, f64)>,
}

/// The order of targets: by value, and then by weight.
pub(crate) fn compare_targets(a: &(f64, f64), b: &(f64, f64)) -> Ordering {
    a.0.total_cmp(&b.0).then_with(|| a.1.total_cmp(&b.1))
}

impl SortedTargets {
    /// The large leaves of a tree, by rising index. Each one's weights add up to one.
    pub fn of_large_leaves(all: &LeafTargets, leaves: usize) -> Vec<(u32, Self)> {
        let sort = |leaf: usize| {
            let mut sorted = Self::default();
            all.add_shares(leaf, 0.0, &mut sorted.targets);
            sorted.targets.sort_unstable_by(compare_targets);
            sorted.add_up();
            (leaf as u32, sorted)
        };
        (0..leaves).filter(|&leaf| all.of(leaf).len() >= FEWEST_SORTED).map(sort).collect()
    }

    /// Works out the running sums of targets that are in order.
    pub fn add_up(&mut self) {
        let least = self.targets.first().map_or(0.0, |target| target.0);
        let mut sum = (0.0, 0.0);
        self.sums.clear();
        self.sums.reserve_exact(self.targets.len() + 1);
        self.sums.push(sum);
        for &(value, weight) in &self.targets {
            sum = (sum.0 + weight, sum.1 + weight * (value - least));
            self.sums.push(sum);
        }
    }

    pub fn weight_before(&self, index: usize) -> f64 {
        self.sums[index].0
    }

    pub fn weight_from(&self, index: usize) -> f64 {
        self.sums[self.targets.len()].0 - self.sums[index].0
    }

    /// The sum of the weighted distances from `centre`.
    pub fn deviation_from(&self, centre: f64) -> f64 {
        let Some(&(least, _)) = self.targets.first() else { return 0.0 };
        let below = self.sums[self.targets.partition_point(|target| target.0 < centre)];
        let all = self.sums[self.targets.len()];
        ((centre - least) * (2.0 * below.0 - all.0) + all.1 - 2.0 * below.1).max(0.0)
    }
}
