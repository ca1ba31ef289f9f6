//! The intervals and quantiles of a sum of trees, from its residuals on held-out rows.
//!
//! The rows are divided into bands by their prediction, and each band's mean absolute residual is the *scale* at its
//! centre. Residuals divided by their scale are pooled. A new row's distribution is that pool, times its own scale.

use super::{even_quantiles, parts_missed};
use crate::Result;
use crate::memory::ensure_array;
use crate::model::{Calibration, Residuals};

/// A band of n rows in all has this many times √n, so that more rows make the bands both steadier and narrower.
const BAND_ROWS: f64 = 4.0;
const MOST_BANDS: usize = 40;
/// A band without errors still gets this share of the mean scale.
const LEAST_SCALE: f64 = 0.01;
/// Toward the least and the greatest prediction, the scale follows its trend by at most this factor.
const MOST_EXTRAPOLATION: f64 = 3.0;
/// An extreme target is a limit, such as the top of a rating, if this share of the rows have it, and this many.
const LIMIT_SHARE: f64 = 0.01;
const LIMIT_ROWS: usize = 10;
/// Intervals are widened by this share of their offsets, so that rounding drops no target that lies just on an end.
const ROUNDING: f64 = 1e-12;

#[derive(Clone, Copy)]
struct Row {
    predicted: f64,
    truth: f64,
    weight: f64,
}

impl Calibration {
    /// From predictions of rows that the trees did not learn from; NaN is none. `None` without two such rows of weight.
    pub(crate) fn of_residuals(predicted: &[f64], truths: &[f64], weights: Option<&[f64]>) -> Option<Self> {
        let heaviest = weights.unwrap_or_default().iter().copied().fold(0.0, f64::max);
        let weight = |row: usize| weights.map_or(1.0, |weights| weights[row] / heaviest);
        let rows =
            (0..truths.len()).map(|row| Row { predicted: predicted[row], truth: truths[row], weight: weight(row) });
        let mut rows: Vec<Row> =
            rows.filter(|row| row.weight > 0.0 && (row.truth - row.predicted).is_finite()).collect();
        if rows.len() < 2 {
            return None;
        }
        rows.sort_by(|a, b| a.predicted.total_cmp(&b.predicted));
        let mut residuals = Residuals { scales: scales(&rows), quantiles: Vec::new(), limits: limits(&rows) };
        let scaled = |row: &Row| (row.truth - row.predicted) / residuals.scale_at(row.predicted);
        residuals.quantiles =
            even_quantiles(rows.iter().map(|row| (scaled(row).clamp(f64::MIN, f64::MAX), row.weight)).collect());
        Some(Self::Residuals(residuals))
    }
}

fn mean(rows: &[Row], term: impl Fn(&Row) -> f64) -> f64 {
    let total: f64 = rows.iter().map(|row| row.weight).sum();
    rows.iter().map(|row| row.weight / total * term(row)).sum()
}

/// The rows rise by their predictions, and equal predictions share a band.
fn bands(mut rows: &[Row]) -> impl Iterator<Item = &[Row]> {
    let count = (((rows.len() as f64).sqrt() / BAND_ROWS) as usize).clamp(1, MOST_BANDS);
    let size = rows.len().div_ceil(count);
    std::iter::from_fn(move || {
        let last = rows.get(size - 1).or(rows.last())?.predicted;
        let end = rows.partition_point(|row| row.predicted <= last);
        rows.split_off(..if rows.len() - end < size / 2 { rows.len() } else { end })
    })
}

fn scales(rows: &[Row]) -> Vec<[f64; 2]> {
    let mean_error = |rows: &[Row]| mean(rows, |row| (row.truth - row.predicted).abs());
    let least = (LEAST_SCALE * mean_error(rows)).max(f64::MIN_POSITIVE);
    let ends = |rows: &[Row]| [rows[0].predicted, rows[rows.len() - 1].predicted];
    let of_band = |band: &[Row]| {
        let [low, high] = ends(band);
        [mean(band, |row| row.predicted).clamp(low, high), mean_error(band).max(least)]
    };
    let mut scales: Vec<[f64; 2]> = bands(rows).map(of_band).collect();
    let last = scales.len() - 1;
    if last > 0 {
        // The line from the middle band is steadier than that from the neighbour.
        let beyond = |inner: [f64; 2], outer: [f64; 2], at: f64| {
            [at, on_line(inner, outer, at).max(outer[1] / MOST_EXTRAPOLATION).min(outer[1] * MOST_EXTRAPOLATION)]
        };
        let [low, high] = ends(rows);
        scales.push(beyond(scales[last / 2], scales[last], high));
        scales.insert(0, beyond(scales[last.div_ceil(2)], scales[0], low));
        scales.dedup_by_key(|scale| scale[0]);
    }
    scales
}

/// The height of the line through two points.
fn on_line([x0, y0]: [f64; 2], [x1, y1]: [f64; 2], x: f64) -> f64 {
    y0 + (y1 - y0) * ((x - x0) / (x1 - x0))
}

/// Targets that are never negative stay so, which covers all that a logarithmic link allows.
fn limits(rows: &[Row]) -> [f64; 2] {
    let truths = || rows.iter().map(|row| row.truth);
    let least = truths().fold(f64::INFINITY, f64::min);
    let greatest = truths().fold(f64::NEG_INFINITY, f64::max);
    let fewest = LIMIT_ROWS.max((LIMIT_SHARE * rows.len() as f64) as usize);
    let limit = |extreme: f64| (truths().filter(|&truth| truth == extreme).count() >= fewest).then_some(extreme);
    let floor = if least >= 0.0 { 0.0 } else { f64::NEG_INFINITY };
    [limit(least).unwrap_or(floor), limit(greatest).unwrap_or(f64::INFINITY)]
}

impl Residuals {
    fn scale_at(&self, predicted: f64) -> f64 {
        let next = self.scales.partition_point(|scale| scale[0] <= predicted);
        match self.scales[next.saturating_sub(1)..self.scales.len().min(next + 1)] {
            [below, above] => on_line(below, above, predicted).max(below[1].min(above[1])),
            ref outermost => outermost[0][1],
        }
    }

    /// The value that lies so many scales from a prediction.
    fn value_at(&self, predicted: f64, scaled: f64) -> f64 {
        (predicted + scaled * self.scale_at(predicted)).clamp(self.limits[0], self.limits[1])
    }

    /// An interval around each prediction. One that is NaN gets NaN.
    pub(in crate::explain) fn intervals(&self, predictions: &[f64], coverage: f64) -> Result<Vec<[f64; 2]>> {
        let count = self.quantiles.len();
        let missed = parts_missed(coverage, count, 2)?;
        // The tails are equal, unless the interval would then lack the prediction, as for a model of a high quantile.
        let negative = self.quantiles.partition_point(|&scaled| scaled < 0.0);
        let not_positive = self.quantiles.partition_point(|&scaled| scaled <= 0.0);
        let below = (missed / 2).min(not_positive).max(missed.saturating_sub(count - negative)).min(missed - 1).max(1);
        let low = self.quantiles[below - 1].min(0.0) * (1.0 + ROUNDING);
        let high = self.quantiles[count - (missed - below).max(1)].max(0.0) * (1.0 + ROUNDING);
        ensure_array::<f64>(predictions.len(), 2)?;
        let around = |&at: &f64| [self.value_at(at, low).min(at), self.value_at(at, high).max(at)];
        Ok(predictions.iter().map(around).collect())
    }

    /// For each prediction, the quantile of each of the `shares`.
    pub(in crate::explain) fn quantiles(&self, predictions: &[f64], shares: &[f64]) -> Result<Vec<f64>> {
        let count = self.quantiles.len();
        let of_share = |share: &f64| {
            let place = (share * (count + 1) as f64 - 1.0).clamp(0.0, (count - 1) as f64);
            let [below, above] = [place.floor(), place.ceil()].map(|index| self.quantiles[index as usize]);
            (below + (above - below) * place.fract()).min(above)
        };
        let scaled: Vec<f64> = shares.iter().map(of_share).collect();
        ensure_array::<f64>(predictions.len(), shares.len())?;
        Ok(predictions.iter().flat_map(|&at| scaled.iter().map(move |&scaled| self.value_at(at, scaled))).collect())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::sample::Random;

    /// Predictions from 1 to 100, and truths that follow from each and from a random fraction.
    fn rows(count: usize, seed: u64, truth: impl Fn(f64, f64) -> f64) -> (Vec<f64>, Vec<f64>) {
        let mut random = Random::new(seed);
        let predicted: Vec<f64> = (0..count).map(|_| libm::pow(100.0, random.fraction())).collect();
        let truths = predicted.iter().map(|&at| truth(at, random.fraction())).collect();
        (predicted, truths)
    }

    fn calibrated(predicted: &[f64], truths: &[f64], weights: Option<&[f64]>) -> Residuals {
        Calibration::of_residuals(predicted, truths, weights).unwrap().as_residuals().unwrap().clone()
    }

    fn share_held(residuals: &Residuals, rows: impl Iterator<Item = (f64, f64)>, coverage: f64) -> f64 {
        let (predicted, truths): (Vec<f64>, Vec<f64>) = rows.unzip();
        let ends = residuals.intervals(&predicted, coverage).unwrap();
        assert!(ends.iter().zip(&predicted).all(|([low, high], at)| (low..=high).contains(&at)));
        ends.iter().zip(&truths).filter(|([low, high], truth)| (low..=high).contains(truth)).count() as f64
            / truths.len() as f64
    }

    #[test]
    fn intervals_hold_their_share_of_low_and_of_high_predictions() {
        let price = |at: f64, luck: f64| -at * libm::log(1.0 - luck);
        let even = |at: f64, luck: f64| at + 10.0 * (luck - 0.5);
        let nearly_always_below = |at: f64, luck: f64| at + (luck - 0.99);
        for truth in [price, even, nearly_always_below] {
            let (predicted, truths) = rows(8000, 0, truth);
            let residuals = calibrated(&predicted, &truths, None);
            let (predicted, truths) = rows(20_000, 1, truth);
            for (range, coverage) in [(1.0..3.0, 0.9), (30.0..100.0, 0.9), (1.0..100.0, 0.5)] {
                let new = predicted.iter().copied().zip(truths.iter().copied()).filter(|row| range.contains(&row.0));
                let held = share_held(&residuals, new, coverage);
                assert!((held - coverage).abs() < 0.025, "{held} in {range:?}");
            }
        }
    }

    #[test]
    fn quantiles_are_those_of_the_noise() {
        let (predicted, truths) = rows(20_000, 0, |at, luck| at * 2.0 * luck);
        let found = calibrated(&predicted, &truths, None).quantiles(&[5.0, 50.0], &[0.9, 0.25]).unwrap();
        for (found, expected) in found.into_iter().zip([9.0, 2.5, 90.0, 25.0]) {
            assert!((found / expected - 1.0).abs() < 0.08, "{found} for {expected}");
        }
    }

    #[test]
    fn intervals_stay_within_the_values_that_targets_can_have() {
        let (predicted, ratings) = rows(500, 0, |at, luck| (at + 60.0 * (luck - 0.5)).clamp(1.0, 80.0));
        let ends = calibrated(&predicted, &ratings, None).intervals(&[1.5, 79.0], 0.9).unwrap();
        assert_eq!((ends[0][0], ends[1][1]), (1.0, 80.0));
        let (predicted, amounts) = rows(500, 0, |at, luck| (at + 60.0 * (luck - 0.5)).abs());
        assert_eq!(calibrated(&predicted, &amounts, None).intervals(&[0.01], 0.99).unwrap()[0][0], 0.0);
    }

    #[test]
    fn weights_count_by_their_ratios_and_rows_without_a_prediction_not_at_all() {
        let (mut predicted, mut truths) = rows(300, 0, |at, luck| at + luck);
        let expected = calibrated(&predicted, &truths, None);
        predicted.extend([5.0, f64::NAN]);
        truths.extend([1e9, 1e9]);
        let weights = [vec![1e308; 300], vec![0.0, 1e308]].concat();
        assert_eq!(calibrated(&predicted, &truths, Some(&weights)), expected);
        assert_eq!(Calibration::of_residuals(&predicted[299..], &truths[299..], Some(&weights[299..])), None);
    }

    #[test]
    fn few_rows_bound_the_coverage_and_no_errors_give_no_width() {
        let residuals = calibrated(&[7.0; 19], &[7.0; 19], None);
        assert_eq!(residuals.intervals(&[7.0], 0.9).unwrap(), [[7.0, 7.0]]);
        assert!(residuals.intervals(&[7.0], 0.91).unwrap_err().to_string().contains("at most 18/20"));
        assert!(residuals.intervals(&[f64::NAN], 1e-9).unwrap()[0].iter().all(|end| end.is_nan()));
    }
}
