//! Squared error: the variance `Σ w·(y − mean)² / W`. Leaves predict the mean.

use super::{Definition, Loss, Tally};
use crate::kernels::gain::Impurity;

pub(super) const DEFINITION: Definition = Definition {
    new_tally: |target| Box::new(MeanTally { targets: target.values, scale: target.scale, ..Default::default() }),
    class_term: None,
    loss: Loss {
        of: |truth, value| (value - truth) * (value - truth),
        slope: |truth, value| 2.0 * (value - truth),
        allows_stretching: true,
    },
    check_values: |_| Ok(()),
    follows_from_leaves: true,
    has_squared_unit: true,
    needs_positive_leaves: false,
    centres_targets: true,
    is_distance_from_median: false,
    impurity_of_one: Some(Impurity::Variance),
    impurity_of_several: Some(Impurity::Variance),
    needs_sweep: None,
};

/// Welford's method on the distances from the first target, so that no offset costs precision.
#[derive(Default)]
struct MeanTally<'t> {
    targets: &'t [f64],
    scale: f64,
    first: Option<f64>,
    mean: f64,
    squares: f64,
}

impl Tally for MeanTally<'_> {
    fn clear(&mut self) {
        (self.first, self.mean, self.squares) = (None, 0.0, 0.0);
    }

    /// With `d = y − mean`, the mean grows by `d·w / W`, and the squares by `w·d·(y − new mean)`.
    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let value = self.targets[id] - *self.first.get_or_insert(self.targets[id]);
        let distance = value - self.mean;
        self.mean += distance * (weight / total);
        self.squares += weight * (distance * self.scale) * ((value - self.mean) * self.scale);
    }

    fn cost(&self, _: f64) -> f64 {
        self.squares
    }

    fn value(&self, _: f64) -> f64 {
        self.first.unwrap_or_default() + self.mean
    }
}
