//! Partial dependence: the mean prediction when every row is given one value of a feature, or of each of two.

use std::cmp::Reverse;

use crate::data::Table;
use crate::error::ensure_data;
use crate::error::require;
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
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
        let grid = self.grid(&table, feature, points)?;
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
        let outer = self.grid(&table, first, points)?;
        let inner = self.grid(&table, second, points)?;
        let cells = |point: usize| [(first, outer[point / inner.len()]), (second, inner[point % inner.len()])];
        let means = self.mean_predictions(&table, outer.len() * inner.len(), run, cells)?;
        Ok(PairDependence { grids: [outer, inner], means })
    }

    /// Up to `points` of the values that a feature has in an aligned table.
    fn grid(&self, table: &Table, feature: usize, points: usize) -> Result<Vec<f64>> {
        ensure_data!(feature < table.width(), "there is no feature {feature}; the model has {}", table.width());
        require(points >= 2, "points", "must be at least 2")?;
        ensure_room(table.rows(), 48)?;
        let mut values: Vec<f64> = (0..table.rows()).map(|row| table.cell(row, feature) + 0.0).collect();
        values.retain(|value| !value.is_nan());
        values.sort_unstable_by(f64::total_cmp);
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
