//! Combines the weights of rows and of classes.

use super::Settings;
use super::family::Family;
use crate::Result;
use crate::data::{Dataset, power_of_two_scale};
use crate::error::{ensure_data, require};
use crate::grow::balancing_factors;
use crate::memory::ensure_room;
use crate::sample::Sampler;
use crate::settings::ClassWeights;

/// Weights keep their own unit while the greatest lies in this range, where no sum or product overflows.
pub(super) const ORDINARY: std::ops::Range<f64> = 1e-20..1e20;

/// Each row's weight, or `None` where all are equal.
pub(crate) fn row_weights(settings: &Settings, data: &Dataset) -> Result<Option<Vec<f64>>> {
    // The weights are copied a few times on their way into the sampler.
    let is_plain = data.weights().is_none() && data.groups().is_none() && settings.class_weights == ClassWeights::Equal;
    ensure_room(data.rows(), if is_plain { 0 } else { 32 + Sampler::BYTES_PER_ROW })?;
    let given = data.weights().map(|weights| normalised(weights.to_vec()));
    if settings.class_weights == ClassWeights::Equal {
        return Ok(given.filter(|weights| weights.iter().any(|&weight| weight != 1.0)));
    }
    require(data.is_classification(), "class_weights", "needs a classification target")?;
    let mut weights = given.clone().unwrap_or_else(|| vec![1.0; data.rows()]);
    for (index, target) in data.targets().iter().enumerate() {
        let (classes, width) = (target.as_classes().unwrap_or_default(), target.output().width());
        let factors = match &settings.class_weights {
            ClassWeights::Given(factors) => checked_factors(factors, data, index)?.to_vec(),
            ClassWeights::BalancedDraws | ClassWeights::BalancedPerBag if settings.family.has_bootstrap() => continue,
            _ => {
                // As in scikit-learn, a single tree or an untuned booster balances the rows' numbers, and a forest
                // their weights.
                let is_untuned_booster = matches!(&settings.family, Family::Boosting(own) if !own.tune);
                let counted = given.as_ref().filter(|_| !settings.tree.best_subsets && !is_untuned_booster);
                let weight = |row: usize| counted.map_or(1.0, |weights| weights[row]);
                balancing_factors(classes.iter().enumerate().map(|(row, &class)| (class, weight(row))), width)
            }
        };
        let factors = if factors.iter().any(|&factor| factor >= ORDINARY.end) { normalised(factors) } else { factors };
        weights.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= factors[class as usize]);
        weights = normalised(weights);
    }
    ensure_data!(weights.iter().any(|&weight| weight > 0.0), "every row has a weight or a class weight of zero");
    Ok(Some(weights).filter(|weights| weights.iter().any(|&weight| weight != 1.0)))
}

/// The given class weights of the target at an index.
pub(super) fn checked_factors<'f>(factors: &'f [Vec<f64>], data: &Dataset, index: usize) -> Result<&'f [f64]> {
    let fits = factors.len() == data.targets().len() && factors[index].len() == data.targets()[index].output().width();
    require(fits, "class_weights", "needs a weight for each class of each target")?;
    let are_valid = factors[index].iter().all(|factor| (0.0..f64::INFINITY).contains(factor));
    require(are_valid, "class_weights", "must be finite and not negative")?;
    Ok(&factors[index])
}

/// What a weight of one from [`row_weights`] was in the caller's own unit.
pub(crate) fn weight_unit(data: &Dataset) -> f64 {
    let greatest = |weights: &[f64]| weights.iter().copied().fold(0.0, f64::max);
    data.weights().map_or(1.0, |weights| greatest(weights) / greatest(&normalised(weights.to_vec())))
}

/// Equal weights become ones, and extreme ones are brought into range without changing their ratios.
fn normalised(mut weights: Vec<f64>) -> Vec<f64> {
    let greatest = weights.iter().fold(0.0, |greatest, &weight| weight.max(greatest));
    if weights.iter().all(|&weight| weight == greatest || weight == 0.0) {
        weights.iter_mut().for_each(|weight| *weight = f64::from(*weight > 0.0));
    } else if !ORDINARY.contains(&greatest) {
        let scale = power_of_two_scale(greatest);
        weights.iter_mut().for_each(|weight| *weight *= scale);
    }
    weights
}
