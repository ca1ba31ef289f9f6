//! Decides how a forest's bags are drawn.

use std::collections::HashSet;

use super::ForestSettings;
use crate::Result;
use crate::data::Dataset;
use crate::error::{require, within_limit};
use crate::limits::MAX_ROWS;
use crate::sample::Bagging;
use crate::settings::ClassWeights;

impl ForestSettings {
    /// How bags are drawn from `data`, or `None` where every tree takes all rows.
    pub fn bagging(
        &self,
        class_weights: &ClassWeights,
        data: &Dataset,
        weights: Option<&[f64]>,
    ) -> Result<Option<Bagging>> {
        let replace = self.bootstrap;
        if !replace && self.max_samples.is_none() {
            return Ok(None);
        }
        let eligible = || (0..data.rows()).filter(|&row| weights.is_none_or(|weights| weights[row] > 0.0));
        let strata =
            data.targets()[0].as_classes().filter(|_| replace && *class_weights == ClassWeights::BalancedDraws);
        require(
            strata.is_none() || data.targets().len() == 1,
            "class_weights",
            "can balance the samples for a single target only",
        )?;
        let (rows, groups) = (eligible().count(), data.groups());
        let mut draws = self.max_samples.map_or(rows, |amount| amount.of(rows, f64::floor));
        within_limit(draws, MAX_ROWS, "rows in a bootstrap sample")?;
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
}
