//! Partial dependence: the mean prediction when every row is given one value of a feature, or of each of two.

use std::cmp::Reverse;

use rayon::prelude::*;

use crate::data::Table;
use crate::error::ensure_data;
use crate::error::require;
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
use crate::predict::MOST_POINTS;
use crate::run::share_out;
use crate::{Predictions, Result, Run};

/// The share of the rows at each end whose values the grid leaves out, since few trees learnt from them.
const EXTREMES: f64 = 0.01;

/// Each value of the grid needs a copy of the rows, so they are taken in parts.
const VALUES_PER_PART: usize = 1 << 20;
const FEWEST_ROWS: usize = 256;

/// How the mean prediction changes with one feature.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Dependence {
    /// Values of the feature, rising. For a categorical one, they are indices into its levels, the commonest first.
    pub grid: Vec<f64>,
    /// For each of those, the mean prediction, laid out as in [`Predictions`].
    pub means: Vec<f64>,
}

/// How the mean prediction changes with two features together.
#[derive(Clone, Debug, PartialEq)]
pub struct PairDependence {
    /// The values of each feature, as in [`Dependence::grid`].
    pub grids: [Vec<f64>; 2],
    /// For each value of the first feature, and within that for each of the second, the mean prediction.
    pub means: Vec<f64>,
}

impl Model {
    /// The partial dependence on a feature, averaged over the rows of `table`, at up to `points` of its values there.
    ///
    /// ```
    /// # use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};
    /// let table = Table::from_rows(vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
    /// let data = Dataset::new(table, Target::values(vec![0.0, 2.0, 10.0, 12.0])?)?;
    /// let model = Settings::new(Algorithm::Tree).fit(&data, Run::new())?;
    /// let dependence = model.partial_dependence(data.table(), 0, 20, Run::new())?;
    /// assert_eq!((dependence.grid, dependence.means), (vec![0.0, 1.0], vec![1.0, 11.0]));
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn partial_dependence(&self, table: &Table, feature: usize, points: usize, run: Run) -> Result<Dependence> {
        let table = self.schema().align(table)?;
        let grid = self.grid(&table, feature, points, run)?;
        let means = self.mean_predictions(&table, grid.len(), run, |point| [(feature, grid[point])])?;
        Ok(Dependence { grid, means })
    }

    /// Like [`Self::partial_dependence`], at every pair of up to `points` values of each of two features.
    ///
    /// ```
    /// # use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};
    /// let table = Table::from_rows(vec![0.0, 0.0, 0.0, 1.0, 1.0, 0.0, 1.0, 1.0], 2)?;
    /// let data = Dataset::new(table, Target::values(vec![0.0, 2.0, 10.0, 50.0])?)?;
    /// let model = Settings::new(Algorithm::Tree).fit(&data, Run::new())?;
    /// let dependence = model.partial_dependence_of_pair(data.table(), [1, 0], 20, Run::new())?;
    /// assert_eq!(dependence.means, [0.0, 10.0, 2.0, 50.0]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn partial_dependence_of_pair(
        &self,
        table: &Table,
        [first, second]: [usize; 2],
        points: usize,
        run: Run,
    ) -> Result<PairDependence> {
        ensure_data!(first != second, "the two features must differ");
        let table = self.schema().align(table)?;
        let outer = self.grid(&table, first, points, run)?;
        let inner = self.grid(&table, second, points, run)?;
        let cells = |point: usize| [(first, outer[point / inner.len()]), (second, inner[point % inner.len()])];
        let means = self.mean_predictions(&table, outer.len() * inner.len(), run, cells)?;
        Ok(PairDependence { grids: [outer, inner], means })
    }

    /// Up to `points` of the values that a feature has in an aligned table.
    fn grid(&self, table: &Table, feature: usize, points: usize, run: Run) -> Result<Vec<f64>> {
        ensure_data!(feature < table.width(), "there is no feature {feature}; the model has {}", table.width());
        require(points >= 2, "points", "must be at least 2")?;
        ensure_room(table.rows(), 48)?;
        let mut values: Vec<f64> = (0..table.rows()).map(|row| table.cell(row, feature) + 0.0).collect();
        values.retain(|value| !value.is_nan());
        run.execute(0, |_| {
            values.par_sort_unstable_by(f64::total_cmp);
            Ok(())
        })?;
        Ok(match self.schema().levels(feature) {
            Some(levels) => commonest(&values[..values.partition_point(|&code| code < levels.len() as f64)], points),
            None => spread(&values, points),
        })
    }

    /// For each of so many points, the mean prediction when every row has that point's `cells`: features and values.
    fn mean_predictions<const FEATURES: usize>(
        &self,
        table: &Table,
        points: usize,
        run: Run,
        cells: impl Fn(usize) -> [(usize, f64); FEATURES] + Sync,
    ) -> Result<Vec<f64>> {
        let Some(walks) = self.walks_to_fork(table.rows(), points) else {
            return self.predict_each_point(table, points, run, cells);
        };
        ensure_array::<f64>(points, self.profile.width())?;
        run.execute(0, |job| {
            let mut means = Vec::new();
            for first in (0..points).step_by(MOST_POINTS) {
                let pass = Vec::from_iter((first..points.min(first + MOST_POINTS)).map(&cells));
                let setting = |index: usize| (pass[0][index].0, pass.iter().map(|cells| cells[index].1).collect());
                means.extend(self.means_by_forks(walks, table, &Vec::from_iter((0..FEATURES).map(setting)), job)?);
            }
            Ok(means)
        })
    }

    /// Like [`Self::mean_predictions`], for any model.
    fn predict_each_point<const FEATURES: usize>(
        &self,
        table: &Table,
        points: usize,
        run: Run,
        cells: impl Fn(usize) -> [(usize, f64); FEATURES] + Sync,
    ) -> Result<Vec<f64>> {
        let width = self.profile.width();
        let per_part = (VALUES_PER_PART / table.width().max(width)).max(FEWEST_ROWS);
        let parts = table.rows().div_ceil(per_part);
        run.execute(parts * points, |job| {
            ensure_array::<f64>((parts + 1).saturating_mul(points), width)?;
            self.refuse_infinities(table, job)?;
            let shares_of = |_: &mut (), part: usize| {
                let part = table.select(&Vec::from_iter(part * per_part..table.rows().min((part + 1) * per_part)))?;
                let mut shares = vec![0.0; points * width];
                for (point, shares) in shares.chunks_exact_mut(width).enumerate() {
                    job.check()?;
                    let predictions = self.predict_with(&part, &cells(point), job.run())?;
                    for row in predictions.try_values()?.chunks_exact(width) {
                        shares.iter_mut().zip(row).for_each(|(share, slot)| *share += slot / table.rows() as f64);
                    }
                    job.advance(1);
                }
                Ok(shares)
            };
            let mut means = vec![0.0; points * width];
            for shares in share_out(0..parts, || (), shares_of)? {
                means.iter_mut().zip(shares).for_each(|(mean, share)| *mean += share);
            }
            Ok(means)
        })
    }

    fn predict_with(&self, table: &Table, cells: &[(usize, f64)], run: Run) -> Result<Predictions> {
        match cells {
            [] => self.predict_aligned(table, run),
            &[(feature, value), ref rest @ ..] => self.predict_with(&table.with_constant(feature, value), rest, run),
        }
    }
}

fn commonest(sorted: &[f64], points: usize) -> Vec<f64> {
    let mut runs: Vec<&[f64]> = sorted.chunk_by(|a, b| a == b).collect();
    runs.sort_by_key(|run| Reverse(run.len()));
    runs.into_iter().take(points).map(|run| run[0]).collect()
}

/// Spacing by distinct values, and not by rows, keeps a column of mostly zeros from filling the grid with them.
fn spread(sorted: &[f64], points: usize) -> Vec<f64> {
    let distinct = |values: &[f64]| values.chunk_by(|a, b| a == b).map(|run| run[0]).collect::<Vec<_>>();
    let (all, margin) = (distinct(sorted), (sorted.len() as f64 * EXTREMES) as usize);
    if all.len() <= points {
        return all;
    }
    let inner = distinct(&sorted[margin..sorted.len() - margin]);
    let candidates = if inner.len() >= points { inner } else { all };
    (0..points).map(|point| candidates[point * (candidates.len() - 1) / (points - 1)]).collect()
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::testing::{dated, recipes, seeded};
    use crate::{Settings, Vote};

    /// The points are more than one pass takes, and have the features' values in some rows of the table.
    fn assert_forks_agree<const FEATURES: usize>(model: &Model, table: &Table, features: [usize; FEATURES]) {
        let table = &model.schema().align(table).unwrap();
        let points = MOST_POINTS + 3;
        let known = |row: usize, feature| Some(table.cell(row % table.rows(), feature)).filter(|cell| !cell.is_nan());
        let cells =
            |point: usize| features.map(|feature| (feature, known(point / (feature + 1), feature).unwrap_or(0.0)));
        assert!(model.walks_to_fork(table.rows(), points).is_some());
        let found = model.mean_predictions(table, points, Run::new().threads(1), cells).unwrap();
        let plain = model.predict_each_point(table, points, Run::new(), cells).unwrap();
        let greatest = plain.iter().fold(0.0, |most, mean| mean.abs().max(most));
        assert_eq!(found.len(), plain.len());
        assert!(found.iter().zip(&plain).all(|(found, plain)| (found - plain).abs() <= 1e-10 * greatest));
        assert_eq!(model.mean_predictions(table, points, Run::new().threads(3), cells).unwrap(), found);
    }

    proptest! {
        #![proptest_config(seeded(30))]

        #[test]
        fn forks_give_the_mean_prediction_at_each_point(recipe in recipes(600), feature in 0..60usize, is_hard: bool) {
            let data = recipe.dataset();
            let width = data.table().width();
            let vote = if is_hard && data.is_classification() { Vote::Hard } else { Vote::Soft };
            let model = Settings::default().trees(5).vote(vote).fit(&data, Run::new()).unwrap();
            assert_forks_agree(&model, data.table(), [feature % width]);
            if width > 1 {
                assert_forks_agree(&model, data.table(), [feature % width, (feature + 1) % width]);
            }
        }
    }

    #[test]
    fn forks_follow_tuning_and_the_parts_of_dates() {
        let model = Settings::default().trees(50).fit(&dated(0), Run::new()).unwrap();
        assert!(model.tuning().is_some() && !model.date_parts().is_empty());
        assert_forks_agree(&model, dated(1).table(), [0]);
    }
}
