//! Which features of a wide table get a summary.
//!
//! The choice rests on the table and not on the trees, so that a fit in shares or in steps makes the same one.

use super::spread_sample;
use crate::Result;
use crate::data::{Dataset, Float, Storage, with_floats};
use crate::memory::ensure_room;

const MOST_FEATURES: usize = 128;
const SAMPLED_ROWS: usize = 512;

/// The sums from which a feature's correlation follows. Zeros add nothing, so a sparse table has its dense twin's.
#[derive(Clone, Copy, Default)]
struct Sums {
    values: f64,
    squares: f64,
    products: f64,
}

impl Sums {
    #[inline(always)]
    fn add(&mut self, value: f64, target: f64) {
        let value = if value.is_nan() { 0.0 } else { value };
        self.values += value;
        self.squares += value * value;
        self.products += value * target;
    }

    /// The squared correlation but for a common factor, or `None` for a constant.
    fn strength(&self, rows: usize) -> Option<f64> {
        let spread = self.squares - self.values * self.values / rows as f64;
        Some(self.products * self.products / spread).filter(|strength| spread > 0.0 && !strength.is_nan())
    }
}

/// All features, or else those that correlate most with the first target, rising.
pub(super) fn features(data: &Dataset) -> Result<Vec<usize>> {
    let table = data.table();
    let width = table.width();
    if width <= MOST_FEATURES {
        return Ok((0..width).collect());
    }
    ensure_room(width, size_of::<Sums>() + size_of::<(usize, f64)>())?;
    let rows = spread_sample(table.rows(), SAMPLED_ROWS);
    let targets = centred_targets(data, &rows);
    let sample = || rows.iter().copied().zip(targets.iter().copied());
    let mut sums = vec![Sums::default(); width];
    match &table.storage {
        Storage::Rows(values) => with_floats!(values, values => sample().for_each(|(row, target)| {
            sums.iter_mut().zip(&values[row * width..]).for_each(|(sums, value)| sums.add(value.widen(), target));
        })),
        Storage::Columns(columns) => sums.iter_mut().zip(columns).for_each(|(sums, column)| {
            sample().for_each(|(row, target)| sums.add(column.cell(row), target));
        }),
        Storage::Sparse(sparse) => sample().for_each(|(row, target)| {
            sparse.row(row).for_each(|(feature, value)| sums[feature].add(value, target));
        }),
    }
    let strengths = sums.iter().enumerate().filter_map(|(feature, sums)| Some((feature, sums.strength(rows.len())?)));
    let mut strengths: Vec<(usize, f64)> = strengths.collect();
    if strengths.len() > MOST_FEATURES {
        strengths.select_nth_unstable_by(MOST_FEATURES, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
    }
    let mut chosen: Vec<usize> = strengths.iter().take(MOST_FEATURES).map(|&(feature, _)| feature).collect();
    chosen.sort_unstable();
    Ok(chosen)
}

/// A class counts as its index. Without a target all are zero, and the first features that vary are chosen.
fn centred_targets(data: &Dataset, rows: &[usize]) -> Vec<f64> {
    let of_row = |&row: &usize| {
        let target = data.targets().first()?;
        target.as_values().map(|values| values[row]).or_else(|| Some(target.as_classes()?[row].into()))
    };
    let targets: Vec<f64> = rows.iter().map(|row| of_row(row).unwrap_or(0.0)).collect();
    let mean = targets.iter().sum::<f64>() / rows.len() as f64;
    let largest = targets.iter().fold(f64::MIN_POSITIVE, |largest, target| (target - mean).abs().max(largest));
    targets.into_iter().map(|target| (target - mean) / largest).collect()
}
