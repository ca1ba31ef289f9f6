//! Draws and weighs the rows of a region as a bag of the whole table would.

use serde::{Deserialize, Serialize};

use super::Census;
use crate::Result;
use crate::data::Dataset;
use crate::error::require;
use crate::grow::{Factors, Weighting, balancing_factors};
use crate::learn::Settings;
use crate::learn::weights::{ORDINARY, checked_factors};
use crate::limits::MAX_ROWS;
use crate::sample::{Bagging, Sampler};
use crate::settings::ClassWeights;

/// Each row's own weight, times the class weights that do not depend on other rows.
pub(super) fn given_weights(settings: &Settings, part: &Dataset) -> Result<Vec<f64>> {
    let mut weights = part.weights().map_or_else(|| vec![1.0; part.rows()], <[f64]>::to_vec);
    let is_allowed = settings.class_weights == ClassWeights::Equal || part.is_classification();
    require(is_allowed, "class_weights", "needs a classification target")?;
    let ClassWeights::Given(factors) = &settings.class_weights else { return Ok(weights) };
    for (index, target) in part.targets().iter().enumerate() {
        let factors = checked_factors(factors, part, index)?;
        let rows = weights.iter_mut().zip(target.as_classes().unwrap_or_default());
        rows.for_each(|(weight, &class)| *weight = (*weight * factors[class as usize]).min(f64::MAX));
    }
    Ok(weights)
}

/// How every tree draws from the whole table.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Bags {
    replace: bool,
    /// With replacement, the draws for each unit of weight. Without, those for each row.
    rate: f64,
    /// Given weights are divided by it.
    unit: f64,
    /// The factor of each class of the first target, if they are balanced.
    balance: Option<Vec<f64>>,
    /// Whether those factors weigh the drawn rows, instead of setting their chances.
    balances_after_drawing: bool,
}

/// The weights of some rows. A *factor* applies after the draw.
pub(super) struct RowWeights {
    pub weights: Vec<f64>,
    pub factors: Vec<f64>,
}

impl Bags {
    pub fn new(settings: &Settings, census: &Census) -> Result<Self> {
        let (forest, class_weights) = (settings.grafted_forest()?, &settings.class_weights);
        let mut draws = forest.draws(census.rows);
        require(
            forest.bootstrap || draws <= census.rows,
            "max_samples",
            "must not exceed the rows without a bootstrap",
        )?;
        if forest.bootstrap && *class_weights == ClassWeights::BalancedDraws {
            let sizes = || census.class_rows.iter().copied().filter(|&size| size > 0);
            draws = sizes().fold(draws / sizes().count(), usize::min).max(1) * sizes().count();
        }
        let greatest = census.greatest_weight;
        let unit = if census.least_weight < greatest && ORDINARY.contains(&greatest) { 1.0 } else { greatest };
        let total_weight = census.class_weights.iter().sum::<f64>() * (greatest / unit);
        let is_balanced = !matches!(class_weights, ClassWeights::Equal | ClassWeights::Given(_));
        let totals = (0..).zip(census.class_weights.iter().copied());
        Ok(Self {
            replace: forest.bootstrap,
            rate: draws as f64 / if forest.bootstrap { total_weight } else { census.rows as f64 },
            unit,
            balance: is_balanced.then(|| balancing_factors(totals, census.class_weights.len())),
            balances_after_drawing: forest.bootstrap && *class_weights == ClassWeights::BalancedPerBag,
        })
    }

    /// Those of all rows of a part.
    pub fn weigh(&self, settings: &Settings, part: &Dataset) -> Result<RowWeights> {
        let mut weights = given_weights(settings, part)?;
        weights.iter_mut().for_each(|weight| *weight /= self.unit);
        let mut factors = vec![1.0; part.rows()];
        if let (Some(balance), Some(classes)) = (&self.balance, part.target()?.as_classes()) {
            let balanced = if self.balances_after_drawing { &mut factors } else { &mut weights };
            balanced.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= balance[class as usize]);
        }
        Ok(RowWeights { weights, factors })
    }

    /// The share of a tree's draws that falls to these rows.
    pub fn draws(&self, rows: &RowWeights) -> usize {
        let amount = if self.replace { rows.weights.iter().sum() } else { rows.weights.len() as f64 };
        ((self.rate * amount).round() as usize).min(MAX_ROWS)
    }

    /// For bags of so many draws from these rows, which all have weight.
    pub fn weighting(&self, RowWeights { weights, factors }: &RowWeights, draws: usize) -> Weighting {
        let bagging = Bagging { rows: weights.len(), draws, replace: self.replace, ..Bagging::default() };
        let unless_ones = |all: Vec<f64>| Some(all).filter(|all| all.iter().any(|&weight| weight != 1.0));
        if self.replace {
            let sampler = Sampler::new(&Bagging { weights: unless_ones(weights.clone()), ..bagging });
            let factors = unless_ones(factors.clone()).map_or(Factors::Ones, Factors::Real);
            return Weighting { sampler: Some(sampler), factors };
        }
        let products = weights.iter().zip(factors).map(|(weight, factor)| weight * factor).collect();
        Weighting::new(Some(&bagging).filter(|_| draws < weights.len()), unless_ones(products).as_deref())
    }
}

impl RowWeights {
    /// The rows that were kept, each with the chance that it had.
    pub fn thinned(&self, kept: &[(usize, f64)]) -> Self {
        Self {
            weights: kept.iter().map(|&(row, _)| self.weights[row]).collect(),
            factors: kept.iter().map(|&(row, chance)| self.factors[row] / chance).collect(),
        }
    }
}
