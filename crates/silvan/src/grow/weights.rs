//! Combines the weights of rows and of classes, and decides how bags are drawn.

use std::collections::HashSet;

use crate::data::{Dataset, power_of_two_scale};
use crate::error::{ensure_data, within_limit};
use crate::limits::MAX_ROWS;
use crate::sample::{Bagging, Sampler};
use crate::settings::require;
use crate::{ClassWeights, Result, Settings};

/// Weights keep their own unit while the greatest lies in this range, where no sum or product overflows.
const ORDINARY: std::ops::Range<f64> = 1e-20..1e20;

/// Each row's weight, or `None` where all are equal.
pub(super) fn row_weights(settings: &Settings, data: &Dataset) -> Result<Option<Vec<f64>>> {
    let given = data.weights().map(|weights| tamed(weights.to_vec()));
    if settings.class_weights == ClassWeights::Equal {
        return Ok(given.filter(|weights| weights.iter().any(|&weight| weight != 1.0)));
    }
    require(data.is_classification(), "class_weights", "needs a target of classes")?;
    let mut weights = given.clone().unwrap_or_else(|| vec![1.0; data.rows()]);
    for (index, target) in data.targets().iter().enumerate() {
        let (classes, width) = (target.as_classes().unwrap_or_default(), target.output().width());
        let factors = match &settings.class_weights {
            ClassWeights::Given(factors) => {
                let fits = factors.len() == data.targets().len() && factors[index].len() == width;
                require(fits, "class_weights", "needs a factor for each class of each target")?;
                let are_valid = factors[index].iter().all(|factor| (0.0..f64::INFINITY).contains(factor));
                require(are_valid, "class_weights", "must be finite and not negative")?;
                factors[index].clone()
            }
            ClassWeights::BalancedDraws | ClassWeights::BalancedPerBag if settings.bootstrap => continue,
            _ => {
                // As in scikit-learn, a single tree balances the rows' numbers, and a forest their weights.
                let counted = given.as_ref().filter(|_| !settings.algorithm.grows_single_trees());
                let weight = |row: usize| counted.map_or(1.0, |weights| weights[row]);
                balancing_factors(classes.iter().enumerate().map(|(row, &class)| (class, weight(row))), width)
            }
        };
        let factors = if factors.iter().any(|&factor| factor >= ORDINARY.end) { tamed(factors) } else { factors };
        weights.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= factors[class as usize]);
        weights = tamed(weights);
    }
    ensure_data!(weights.iter().any(|&weight| weight > 0.0), "every row has a weight or a class weight of zero");
    Ok(Some(weights).filter(|weights| weights.iter().any(|&weight| weight != 1.0)))
}

/// For each class, the factor that gives all classes the same weight and keeps the total.
pub(super) fn balancing_factors(rows: impl Iterator<Item = (u32, f64)>, classes: usize) -> Vec<f64> {
    let mut totals = vec![0.0; classes];
    rows.for_each(|(class, weight)| totals[class as usize] += weight);
    let share = totals.iter().sum::<f64>() / totals.iter().filter(|&&total| total > 0.0).count() as f64;
    totals.into_iter().map(|total| if total > 0.0 { (share / total).min(f64::MAX) } else { 0.0 }).collect()
}

/// Equal weights become ones, and extreme ones are brought into range without changing their ratios.
fn tamed(mut weights: Vec<f64>) -> Vec<f64> {
    let greatest = weights.iter().fold(0.0, |greatest, &weight| weight.max(greatest));
    if weights.iter().all(|&weight| weight == greatest || weight == 0.0) {
        weights.iter_mut().for_each(|weight| *weight = f64::from(*weight > 0.0));
    } else if !ORDINARY.contains(&greatest) {
        let scale = power_of_two_scale(greatest);
        weights.iter_mut().for_each(|weight| *weight *= scale);
    }
    weights
}

/// How bags are drawn from `data`, or `None` where every tree takes all rows.
pub(super) fn bagging(settings: &Settings, data: &Dataset, weights: Option<&[f64]>) -> Result<Option<Bagging>> {
    let replace = settings.bootstrap;
    if !replace && settings.max_samples.is_none() {
        return Ok(None);
    }
    let eligible = || (0..data.rows()).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
    let strata =
        data.targets()[0].as_classes().filter(|_| replace && settings.class_weights == ClassWeights::BalancedDraws);
    require(
        strata.is_none() || data.targets().len() == 1,
        "class_weights",
        "can balance the draws for one target only",
    )?;
    let (rows, groups) = (eligible().count(), data.groups());
    let mut draws = settings.max_samples.map_or(rows, |amount| amount.of(rows, f64::floor));
    within_limit(draws, MAX_ROWS, "draws in a bag")?;
    require(replace || draws <= rows, "max_samples", "must not exceed the rows without a bootstrap")?;
    if let Some(groups) = groups {
        // The same share of the groups as of the rows.
        draws = (draws * eligible().map(|row| groups[row]).collect::<HashSet<_>>().len() / rows).max(1);
    } else if let Some(classes) = strata {
        let mut sizes = vec![0; data.targets()[0].output().width()];
        eligible().for_each(|row| sizes[classes[row] as usize] += 1);
        sizes.retain(|&size| size > 0);
        draws = sizes.iter().fold(draws / sizes.len(), |least, &size| least.min(size)).max(1);
    }
    let (weights, strata) = (weights.map(<[f64]>::to_vec), strata.map(<[u32]>::to_vec));
    Ok(Some(Bagging { rows: data.rows(), draws, replace, weights, strata, groups: groups.map(<[u32]>::to_vec) }))
}

/// Which rows a tree takes, and how much each counts.
pub(super) struct Weighting {
    /// Without one, a tree takes every row.
    pub sampler: Option<Sampler>,
    pub factors: Factors,
}

/// What a row's draws are multiplied by; all are positive.
pub(super) enum Factors {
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
