//! Which rows a tree takes, and how much each counts.

use crate::limits::MAX_ROWS;
use crate::sample::{Bagging, Sampler};

/// For each class, the factor that gives all classes the same weight and keeps the total.
pub(crate) fn balancing_factors(rows: impl Iterator<Item = (u32, f64)>, classes: usize) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    rows.for_each(|(class, weight)| totals[class as usize] += weight);
    let share = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    totals.into_iter().map(|total| if total > 0.0 { (share / total).min(f64::MAX) } else { 0.0 }).collect()
}

/// A tree's weight for a row is how often the sampler draws it, times its factor.
pub(crate) struct Weighting {
    /// Without one, a tree takes every row.
    pub sampler: Option<Sampler>,
    pub factors: Factors,
}

/// What a row's draws are multiplied by; all are positive.
pub(crate) enum Factors {
    Ones,
    /// As if the row were repeated, which keeps the sums exact.
    Whole(Vec<i32>),
    Real(Vec<f64>),
}

impl Weighting {
    /// With a bootstrap of single rows, the weights are already in the bagging, as chances.
    pub fn new(bagging: Option<&Bagging>, weights: Option<&[f64]>) -> Self {
        let are_counts = |all: &[f64]| {
            let repeats_rows = bagging.is_some_and(|bagging| bagging.replace);
            !repeats_rows && all.iter().all(|w| w.fract() == 0.0) && all.iter().sum::<f64>() <= MAX_ROWS as f64
        };
        let factors = match weights.filter(|_| !bagging.is_some_and(Bagging::draws_by_weight)) {
            None => Factors::Ones,
            Some(weights) if are_counts(weights) => {
                Factors::Whole(weights.iter().map(|&weight| weight as i32).collect())
            }
            Some(weights) => Factors::Real(weights.to_vec()),
        };
        Self { sampler: bagging.map(Sampler::new), factors }
    }
}
