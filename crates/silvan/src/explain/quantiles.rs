//! Meinshausen's quantile regression forests, and the quantiles of a booster.

use crate::data::Table;
use crate::error::require;
use crate::model::{Calibration, Model};
use crate::predict::{Distribution, Window};
use crate::{Error, Result, Run};

/// Sums of shares this close to a quantile's weight count as equal to it.
const ROUNDING: f64 = 1e-9;

impl Model {
    /// For each row, each of the `quantiles` of the training targets in the leaves that it reaches. The model must be
    /// fitted with [`Settings::quantiles`](crate::Settings::quantiles). A boosted regression takes them from its
    /// residuals on held-out rows, as [`Model::predict_interval`] does.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(200).dataset()?;
    /// let model = Settings::default().quantiles(true).fit(&data, Run::new())?;
    /// let found = model.predict_quantiles(data.table(), &[0.1, 0.5, 0.9], Run::new())?;
    /// assert!(found.chunks(3).all(|row| row.is_sorted()));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn predict_quantiles(&self, table: &Table, quantiles: &[f64], run: Run) -> Result<Vec<f64>> {
        let are_shares = !quantiles.is_empty() && quantiles.iter().all(|share| (0.0..=1.0).contains(share));
        require(are_shares, "quantiles", "must be one or more numbers from 0 to 1")?;
        if let Some(reason) = self.why_no_quantiles() {
            return Err(Error::Incompatible(reason.into()));
        }
        if let Some(residuals) = self.calibration.as_deref().and_then(Calibration::as_residuals) {
            return residuals.quantiles(self.predict(table, run)?.values(), quantiles);
        }
        let mut rising: Vec<(usize, f64)> = quantiles.iter().copied().enumerate().collect();
        rising.sort_by(|a, b| a.1.total_cmp(&b.1));
        let describe = |_, found: &Distribution, result: &mut [f64]| read_quantiles(found, &rising, result);
        self.describe_distributions(&self.schema().align(table)?, None, quantiles.len(), run, describe)
    }
}

/// Each is the least target with that share of the weight at or below it. Where the share falls exactly between two
/// targets, it is their midpoint, as for the median of an even count.
fn read_quantiles(found: &Distribution, rising: &[(usize, f64)], result: &mut [f64]) {
    // A window of all targets serves every quantile in one pass.
    for some in rising.chunks(if found.is_sorted() { rising.len() } else { 1 }) {
        read_window(&found.window_at_weight(some[0].1 * found.trees - ROUNDING), found.trees, some, result);
    }
}

fn read_window(Window { below, targets, .. }: &Window, trees: f64, rising: &[(usize, f64)], result: &mut [f64]) {
    let (mut index, mut reached) = (0, below + targets[0].1);
    for &(place, share) in rising {
        while reached < share * trees - ROUNDING && index + 1 < targets.len() {
            index += 1;
            reached += targets[index].1;
        }
        let next = targets.get(index + 1).filter(|_| share > 0.0 && reached <= share * trees + ROUNDING);
        result[place] = next.map_or(targets[index].0, |next| next.0.midpoint(targets[index].0));
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::predict::for_each_twin;
    use crate::testing::forests_of_large_leaves;

    #[test]
    fn searching_large_leaves_gives_the_quantiles_of_a_sort() {
        let rising: Vec<_> = [0.0, 0.001, 0.1, 0.25, 0.5, 0.75, 0.999, 1.0].into_iter().enumerate().collect();
        for (data, model) in forests_of_large_leaves() {
            for_each_twin(&model, data.table(), |searched, sorted| {
                let (mut found, mut expected) = ([0.0; 8], [1.0; 8]);
                read_quantiles(searched, &rising, &mut found);
                read_quantiles(sorted, &rising, &mut expected);
                assert!(found == expected && !searched.is_sorted(), "{found:?} {expected:?}");
            });
        }
    }
}
