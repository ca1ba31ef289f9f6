//! Measures how far each feature's split of all rows lowers the variance of a regression's target.

use super::Settings;
use super::weights::row_weights;
use crate::data::{Column, Dataset, Schema, Table};
use crate::error::ensure_data;
use crate::model::Rule;
use crate::run::share_out;
use crate::settings::Algorithm;
use crate::{Result, Run};

/// What each feature tells about a regression's target, over all rows. Variances and gains are in squared target units.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct VarianceGains {
    /// The variance of the target.
    pub variance: f64,
    /// One for each column, in order.
    pub features: Vec<VarianceGain>,
}

/// A feature's split: a branch for each level and one for missing values, or two at the threshold with the best gain.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct VarianceGain {
    /// The column's name.
    pub name: String,
    /// The target's variance, less the branches' mean variance by weight.
    pub gain: f64,
    /// `None` for levels, or where nothing can be split. It is infinite where missing values are split from values.
    pub threshold: Option<f64>,
}

/// Like [`gains`](crate::gains), for a dataset with one target of values.
///
/// ```
/// use silvan::{Dataset, Run, Table, Target};
///
/// let table = Table::from_rows(vec![1.0, 2.0, 3.0, 4.0], 1)?;
/// let data = Dataset::new(table, Target::values(vec![0.0, 2.0, 10.0, 12.0])?)?;
/// let gains = silvan::learn::variance_gains(&data, Run::new())?;
/// assert_eq!((gains.variance, gains.features[0].gain, gains.features[0].threshold), (26.0, 25.0, Some(2.5)));
/// # Ok::<(), silvan::Error>(())
/// ```
pub fn variance_gains(data: &Dataset, run: Run) -> Result<VarianceGains> {
    let target = data.target()?;
    ensure_data!(!data.is_survival(), "survival has no gains, since log-rank splits reduce no impurity");
    let values = target.as_values().unwrap_or_default();
    ensure_data!(data.targets().len() == 1 && !values.is_empty(), "gains in variance need one target of values");
    let stump = Settings::new(Algorithm::Tree).max_depth(1);
    let weights = row_weights(&stump, data)?.unwrap_or_else(|| vec![1.0; data.rows()]);
    let rows = CentredRows::new(values, &weights);
    let schema = Schema::of(data.table());
    let table = schema.align(data.table())?;

    let best_threshold = |name: &str, column: Column, run: Run| {
        let alone = Dataset::new(Table::from_columns(vec![column])?.named([name])?, target.borrowed())?;
        let model = stump.fit(&alone.weighted(&weights[..])?, run)?;
        let threshold = match model.tree(0)?.branching(0).map(|split| split.rule) {
            Some(Rule::Threshold { threshold, .. }) => Some(threshold),
            _ => None,
        };
        Result::<_>::Ok((model.node_stats(0)?.gain(0), threshold))
    };
    let features = run.execute(table.width(), |job| {
        let measure = |(): &mut (), feature: usize| {
            job.check()?;
            let name = data.table().name(feature);
            let (gain, threshold) = match table.column(feature).expect("the feature lies within the table") {
                Column::Categorical { codes, levels } => (rows.variance_between(&codes, levels.len()), None),
                numbers => best_threshold(&name, numbers, job.run())?,
            };
            job.advance(1);
            Ok(VarianceGain { name, gain, threshold })
        };
        share_out(0..table.width(), || (), measure)
    })?;
    Ok(VarianceGains { variance: rows.variance(), features })
}

/// The rows that have weight.
struct CentredRows(Vec<CentredRow>);

struct CentredRow {
    index: usize,
    /// Its share of all weight.
    share: f64,
    /// How far its target lies above the mean.
    deviation: f64,
}

impl CentredRows {
    fn new(values: &[f64], weights: &[f64]) -> Self {
        let total: f64 = weights.iter().sum();
        let shares = || weights.iter().map(|weight| weight / total).enumerate().filter(|&(_, share)| share > 0.0);
        // Distances from one of the targets keep an offset from costing digits, and a constant target exact.
        let origin = shares().next().map_or(0.0, |(index, _)| values[index]);
        let mean: f64 = shares().map(|(index, share)| share * (values[index] - origin)).sum();
        Self(
            shares()
                .map(|(index, share)| CentredRow { index, share, deviation: values[index] - origin - mean })
                .collect(),
        )
    }

    fn variance(&self) -> f64 {
        self.0.iter().map(|row| row.share * row.deviation * row.deviation).sum()
    }

    /// The variance of the levels' means, which is what a split into them removes.
    fn variance_between(&self, codes: &[u32], levels: usize) -> f64 {
        // The last branch takes the missing values.
        let mut branches = vec![(0.0, 0.0); levels + 1];
        for row in &self.0 {
            let (share, sum) = &mut branches[levels.min(codes[row.index] as usize)];
            *share += row.share;
            *sum += row.share * row.deviation;
        }
        branches.iter().filter(|(share, _)| *share > 0.0).map(|(share, sum)| sum / share * sum).sum()
    }
}
