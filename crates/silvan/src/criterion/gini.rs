//! Gini impurity: `Σ p·(1 − p)` over the classes' shares `p`.

use super::tally::ClassTotals;
use super::{Definition, LOG_LOSS, Tally};
use crate::kernels::gain::Impurity;

pub(super) const DEFINITION: Definition = Definition {
    new_tally: |target| Box::new(GiniTally { totals: ClassTotals::new(target), products: 0.0 }),
    class_term: Some(class_term),
    loss: LOG_LOSS,
    check_values: |_| Ok(()),
    follows_from_leaves: true,
    has_squared_unit: false,
    needs_positive_leaves: false,
    centres_targets: true,
    is_distance_from_median: false,
    impurity_of_one: Some(Impurity::Gini),
    // Gini impurity is the variance of the one-hot classes.
    impurity_of_several: Some(Impurity::Variance),
    needs_sweep: None,
};

pub(super) fn class_term(share: f64) -> f64 {
    share * (1.0 - share)
}

struct GiniTally<'t> {
    totals: ClassTotals<'t>,
    /// `Σ wᵢ·wⱼ` over the weights of all pairs of classes. No term is negative, so nothing cancels.
    products: f64,
}

impl Tally for GiniTally<'_> {
    fn clear(&mut self) {
        self.totals.clear();
        self.products = 0.0;
    }

    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let [_, own_class] = self.totals.add(id, weight);
        self.products += weight * (total - own_class);
    }

    /// `2·Σ wᵢ·wⱼ / W`
    fn cost(&self, total: f64) -> f64 {
        if self.totals.is_pure() { 0.0 } else { 2.0 * self.products / total }
    }

    fn value(&self, total: f64) -> f64 {
        self.totals.second_share(total)
    }

    fn answer(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        self.totals.append_shares(total, first_slot, out);
    }
}
