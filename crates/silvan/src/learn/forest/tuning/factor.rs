//! Finds the factor about the prior that has the least loss.

use std::ops::RangeInclusive;

use crate::criterion::Criterion;

/// Steps are finer toward 1, where a probability that is nearly zero makes the log loss steep. A factor is never 0, so
/// that the forest still ranks rows.
#[rustfmt::skip]
const FACTORS: [f64; 36] = [
    0.01, 0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.85, 0.9, 0.93,
    0.95, 0.97, 0.98, 0.99, 0.995, 0.999, 1.0, 1.02, 1.04, 1.06, 1.09, 1.12, 1.16, 1.2, 1.3, GREATEST_FACTOR,
];
pub(super) const GREATEST_FACTOR: f64 = 1.4;

/// One output of one judge. For classes, the numbers are probabilities of its own class.
pub(super) struct Outcome {
    pub weight: f64,
    pub truth: f64,
    pub prior: f64,
    /// The forest's, at a factor of 1 and at [`GREATEST_FACTOR`]. The latter has its leaves clipped.
    pub answer: f64,
    pub stretched: f64,
}

impl Outcome {
    /// The answer at a factor, and how fast it changes there. Above 1, leaves are taken to be clipped evenly.
    #[inline(always)]
    fn at(&self, factor: f64) -> (f64, f64) {
        let slope = if factor <= 1.0 {
            self.answer - self.prior
        } else {
            (self.stretched - self.answer) * (1.0 / (GREATEST_FACTOR - 1.0))
        };
        (self.answer + (factor - 1.0) * slope, slope)
    }
}

pub(super) struct Fit {
    pub factor: f64,
    pub loss: f64,
}

/// `None` without any outcome.
pub(super) fn best(outcomes: &[Outcome], criterion: Criterion, allowed: &RangeInclusive<f64>) -> Option<Fit> {
    let loss = &criterion.definition().loss;
    let is_allowed = |factor: &f64| allowed.contains(factor) && (*factor < 1.0 || loss.allows_stretching);
    let factors: Vec<f64> = FACTORS.into_iter().filter(is_allowed).collect();
    let falls_at = |factor: f64| {
        let slope_of = |outcome: &Outcome| {
            let (answer, slope) = outcome.at(factor);
            outcome.weight * slope * (loss.slope)(outcome.truth, answer)
        };
        outcomes.iter().map(slope_of).sum::<f64>() <= 0.0
    };
    // The loss is convex, so the best factor is the first after which it rises.
    let between: Vec<f64> = factors.windows(2).map(|pair| pair[0].midpoint(pair[1])).collect();
    // Trees that are cut far back often need the greatest, which then takes one pass to find.
    let is_greatest = !loss.allows_stretching && falls_at(between[between.len() - 1]);
    let factor = factors[if is_greatest { between.len() } else { between.partition_point(|&factor| falls_at(factor)) }];
    let total = outcomes.iter().map(|outcome| outcome.weight * (loss.of)(outcome.truth, outcome.at(factor).0)).sum();
    (!outcomes.is_empty()).then_some(Fit { factor, loss: total })
}
