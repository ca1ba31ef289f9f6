//! Half the Poisson deviance: `Σ w·y·ln(y / mean) / W`. Leaves predict the mean, which must be above zero.

use std::f64::consts::LN_2;

use super::{Definition, Loss, Tally, TallyTarget, x_log2_x};
use crate::Result;
use crate::error::ensure_data;
use crate::kernels::gain::Impurity;

pub(super) const DEFINITION: Definition = Definition {
    new_tally,
    class_term: None,
    loss: Loss {
        of: |truth, value| value - truth + x_log2_x(truth) * LN_2 - truth * libm::log(value),
        slope: |truth, value| 1.0 - truth / value,
        allows_stretching: false,
    },
    check_values,
    follows_from_leaves: false,
    has_squared_unit: false,
    needs_positive_leaves: true,
    centres_targets: false,
    is_distance_from_median: false,
    impurity_of_one: Some(Impurity::Poisson),
    impurity_of_several: None,
    needs_sweep: Some(are_nearly_equal),
};

fn check_values(values: &[f64]) -> Result<()> {
    ensure_data!(values.iter().all(|&value| value >= 0.0), "Poisson regression needs targets that are not negative");
    ensure_data!(values.iter().any(|&value| value > 0.0), "Poisson regression needs a target above zero");
    Ok(())
}

/// Whether targets differ by so little of their size that sums which are not centred would lose the differences.
fn are_nearly_equal(values: &[f64], ids: &[i32]) -> bool {
    let first = values[ids[0] as usize];
    ids.iter().all(|&id| (values[id as usize] - first).abs() <= first / 64.0)
}

fn new_tally(TallyTarget { values, scale, .. }: TallyTarget<'_>) -> Box<dyn Tally + '_> {
    let logs = values.iter().map(|value| x_log2_x(value * scale)).collect();
    Box::new(PoissonTally { targets: values, scale, logs, sum: 0.0, sum_of_logs: 0.0 })
}

struct PoissonTally<'t> {
    targets: &'t [f64],
    scale: f64,
    /// `x·log2(x)` of each scaled target.
    logs: Vec<f64>,
    sum: f64,
    sum_of_logs: f64,
}

impl Tally for PoissonTally<'_> {
    fn clear(&mut self) {
        (self.sum, self.sum_of_logs) = (0.0, 0.0);
    }

    fn add(&mut self, id: usize, weight: f64, _: f64) {
        let value = self.targets[id] * self.scale;
        self.sum += weight * value;
        self.sum_of_logs += weight * self.logs[id];
    }

    /// `Σ w·y·ln(y) − W·mean·ln(mean)`
    fn cost(&self, total: f64) -> f64 {
        (self.sum_of_logs - total * x_log2_x(self.sum / total)) * std::f64::consts::LN_2
    }

    fn value(&self, total: f64) -> f64 {
        self.sum / total / self.scale
    }
}
