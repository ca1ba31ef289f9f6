//! Shannon entropy in bits: `−Σ p·log2(p)` over the classes' shares `p`.

use super::tally::ClassTotals;
use super::{Definition, LOG_LOSS, Tally};
use crate::kernels::gain::Impurity;

pub(super) const DEFINITION: Definition = Definition {
    new_tally: |target| Box::new(EntropyTally { totals: ClassTotals::new(target), logs: 0.0 }),
    class_term: Some(|share| -share * libm::log2(share)),
    loss: LOG_LOSS,
    check_values: |_| Ok(()),
    follows_from_leaves: true,
    has_squared_unit: false,
    needs_positive_leaves: false,
    centres_targets: true,
    is_distance_from_median: false,
    impurity_of_one: Some(Impurity::Entropy),
    impurity_of_several: None,
    needs_sweep: None,
};

/// `x·log2(x)`, and its limit of zero at zero.
pub(crate) fn x_log2_x(x: f64) -> f64 {
    if x > 0.0 { x * libm::log2(x) } else { 0.0 }
}

struct EntropyTally<'t> {
    totals: ClassTotals<'t>,
    /// `Σ w·log2(w)` over the classes' weights.
    logs: f64,
}

impl Tally for EntropyTally<'_> {
    fn clear(&mut self) {
        self.totals.clear();
        self.logs = 0.0;
    }

    fn add(&mut self, id: usize, weight: f64, _: f64) {
        let [before, after] = self.totals.add(id, weight);
        self.logs += x_log2_x(after) - x_log2_x(before);
    }

    /// `W·log2(W) − Σ w·log2(w)`
    fn cost(&self, total: f64) -> f64 {
        if self.totals.is_pure() { 0.0 } else { x_log2_x(total) - self.logs }
    }

    fn value(&self, total: f64) -> f64 {
        self.totals.second_share(total)
    }

    fn answer(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        self.totals.append_shares(total, first_slot, out);
    }
}
