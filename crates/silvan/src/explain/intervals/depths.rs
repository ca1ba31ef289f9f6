//! The intervals of a forest, calibrated on out-of-bag rows.
//!
//! A row's distribution is made continuous, with exponential tails. The *depth* of a value is the logarithm of the
//! weight beyond it, on its nearer side. An interval holds the values that lie as deep as the wanted share of the
//! out-of-bag targets did.

use super::{even_quantiles, parts_missed};
use crate::data::{Dataset, Table};
use crate::memory::ensure_room;
use crate::model::{Calibration, Depths, Model};
use crate::predict::{Distribution, Skips, Window};
use crate::{Result, Run};

/// A tail falls by a factor of e over this share of the row's mean deviation, as a normal one does near 2σ.
const TAIL: f64 = 0.5;
/// The same share of all targets' deviation is added, so that a row on which all trees agree has tails too.
const LEAST_TAIL: f64 = 0.01;
/// A row calibrates only if it has this share of the mean number of out-of-bag trees.
const FEWEST_OF_USUAL_TREES: f64 = 0.5;
const MEDIAN_DEPTH: f64 = -std::f64::consts::LN_2;

impl Depths {
    /// For an aligned table. Rows that no tree is left for get NaN.
    pub(in crate::explain) fn intervals(
        &self,
        model: &Model,
        table: &Table,
        skips: Option<&Skips>,
        coverage: f64,
        run: Run,
    ) -> Result<Vec<[f64; 2]>> {
        let Self { depths, least_tail, counts_rows } = self;
        let depth = depths[parts_missed(coverage, depths.len(), 1)? - 1].min(MEDIAN_DEPTH);
        let ends = model.describe_distributions(table, skips, 2, run, |_, found, ends| {
            let sides = Side::both(found, *least_tail, *counts_rows);
            ends.copy_from_slice(&sides.map_or([f64::NAN; 2], |sides| sides.map(|side| side.end_at(depth))));
        })?;
        ensure_room(ends.len(), size_of::<f64>())?;
        Ok(ends.as_chunks().0.to_vec())
    }
}

impl Model {
    /// On the aligned `table` of `data`: out of these bags, or else as new rows. `None` where no row with weight is left.
    pub(crate) fn calibrate(
        &self,
        data: &Dataset,
        table: &Table,
        bags: Option<&Skips>,
        run: Run,
    ) -> Result<Option<Calibration>> {
        let values = data.target()?.as_values().unwrap_or_default();
        let total: f64 = data.relative_weights().sum();
        let shares = || values.iter().copied().zip(data.relative_weights().map(|weight| weight / total));
        let mean: f64 = shares().map(|(value, share)| value * share).sum();
        let deviation: f64 = shares().map(|(value, share)| (value - mean).abs() * share).sum();
        let least_tail = (LEAST_TAIL * deviation).max(f64::MIN_POSITIVE);
        // A row that few trees left out, as a heavy one is, has far thinner tails than a new row will get.
        let drawn: u64 = bags.unwrap_or_default().iter().flatten().map(|word| u64::from(word.count_ones())).sum();
        let fewest_trees = FEWEST_OF_USUAL_TREES * (self.trees.len() as f64 - drawn as f64 / data.rows() as f64);
        let found = self.describe_distributions(table, bags, 1, run, |row, found, depth| {
            let sides = Side::both(found, least_tail, true)
                .filter(|_| found.trees >= fewest_trees)
                .map(|sides| sides.map(|side| side.depth_of(values[row])));
            depth[0] = sides.map_or(f64::NAN, |[low, high]| low.min(high).max(f64::MIN));
        })?;

        ensure_room(data.rows(), 32)?;
        let mut rows: Vec<_> = found.into_iter().zip(data.relative_weights()).collect();
        rows.retain(|(depth, weight)| !depth.is_nan() && *weight > 0.0);
        let depths = even_quantiles(rows);
        Ok((!depths.is_empty()).then_some(Calibration::Depths(Depths { depths, least_tail, counts_rows: true })))
    }
}

/// A distribution as seen from one end. The upper one is mirrored, so that values rise inward on both.
struct Side<'a> {
    found: &'a Distribution<'a>,
    sign: f64,
    tail: f64,
    /// The weight of one draw from the distribution, where each tree has a weight of one.
    draw: f64,
}

impl<'a> Side<'a> {
    fn both(found: &'a Distribution, least_tail: f64, counts_rows: bool) -> Option<[Self; 2]> {
        let draw = if counts_rows { found.row_weight } else { 1.0 };
        let tail = TAIL * found.deviation() + least_tail;
        (found.trees > 0.0).then(|| [1.0, -1.0].map(|sign| Self { found, sign, tail, draw }))
    }

    /// Each value, and the share beyond it. The k-th of n draws gets k / (n + 1), which means the same for the few
    /// trees that a row is out of bag for as for all of them.
    fn knots(&self, Window { below, targets, above }: &Window) -> impl Iterator<Item = (f64, f64)> {
        let trees = self.found.trees;
        let mut before = 0.5 * self.draw + if self.sign > 0.0 { below } else { above };
        (0..targets.len()).map(move |index| {
            let (value, weight) = targets[if self.sign > 0.0 { index } else { targets.len() - 1 - index }];
            before += weight;
            (self.sign * value, (before - weight / 2.0) / (trees + self.draw))
        })
    }

    /// The last knot that is not yet `past`, and the first that is.
    fn around(&self, window: &Window, past: impl Fn((f64, f64)) -> bool) -> [Option<(f64, f64)>; 2] {
        let mut last = None;
        for knot in self.knots(window) {
            if past(knot) {
                return [last, Some(knot)];
            }
            last = Some(knot);
        }
        [last, None]
    }

    fn depth_of(&self, value: f64) -> f64 {
        if self.sign * value >= self.sign * self.found.mean {
            return 0.0;
        }
        // Targets that equal the value lie on this side of it.
        let window =
            self.found.window_at_value(|target| if self.sign > 0.0 { target <= value } else { target < value });
        let value = self.sign * value;
        match self.around(&window, |knot| knot.0 > value) {
            [Some(last), Some(next)] => libm::log(last.1 + (next.1 - last.1) * ((value - last.0) / (next.0 - last.0))),
            [None, Some(first)] => libm::log(first.1) - (first.0 - value) / self.tail,
            [_, None] => 0.0,
        }
    }

    fn end_at(&self, depth: f64) -> f64 {
        let share = libm::exp(depth);
        let beyond = share * (self.found.trees + self.draw) - 0.5 * self.draw;
        let window = self.found.window_at_weight(if self.sign > 0.0 { beyond } else { self.found.trees - beyond });
        let end = match self.around(&window, |knot| knot.1 > share) {
            [Some(last), Some(next)] => last.0 + (next.0 - last.0) * ((share - last.1) / (next.1 - last.1)),
            [None, Some(first)] => first.0 - (libm::log(first.1) - depth) * self.tail,
            [_, None] => f64::INFINITY,
        };
        self.sign * end.min(self.sign * self.found.mean)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::predict::for_each_twin;
    use crate::testing::forests_of_large_leaves;

    #[test]
    fn searching_large_leaves_gives_the_intervals_of_a_sort() {
        for (data, model) in forests_of_large_leaves() {
            let values = &data.targets()[0].as_values().unwrap()[..9];
            for_each_twin(&model, data.table(), |searched, sorted| {
                let [found, expected] = [searched, sorted].map(|distribution| {
                    let sides = Side::both(distribution, 0.01, true).unwrap();
                    let ends = sides.iter().flat_map(|side| [-9.0, -2.5, -1.7, -0.8].map(|depth| side.end_at(depth)));
                    let depths = values
                        .iter()
                        .chain(&[-9.0, 99.0])
                        .flat_map(|&value| sides.each_ref().map(|side| side.depth_of(value)));
                    ends.chain(depths).collect::<Vec<_>>()
                });
                assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-8), "{found:?} {expected:?}");
            });
        }
    }
}
