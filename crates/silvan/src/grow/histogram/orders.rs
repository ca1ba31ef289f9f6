//! Lines up the levels of each categorical column, once for a tree, by the value that each would get at the root.
//! Splits then treat the column as a number.
//!
//! A block's *orders* have a byte for each cut. Those of a categorical column hold the level before each cut.

use crate::kernels::boosting::histogram::CutSums;
use crate::kernels::boosting::words::Sums;
use crate::prepare::binned::{BinnedColumn, Binning, Block};

/// A level's value is pulled toward the root's, as if it had so many more average rows.
const PRIOR_ROWS: f64 = 10.0;

/// Each categorical column, and its first cut.
fn categorical(block: &Block) -> impl Iterator<Item = (&BinnedColumn, usize)> {
    let columns = block.columns.iter().zip(block.first_cuts.iter().copied());
    columns.filter(|(column, _)| matches!(column.binning, Binning::Levels))
}

/// Puts the levels in the order of their codes.
pub(super) fn reset(block: &Block, orders: &mut [u8]) {
    for (column, first) in categorical(block) {
        orders[first..][..column.bins].iter_mut().zip(0..=u8::MAX).for_each(|(level, code)| *level = code);
    }
}

/// Chooses the orders, given the root's sums with the levels in the order of their codes, and rewrites those sums.
pub(super) fn choose(block: &Block, total: Sums, sums: &mut CutSums, orders: &mut [u8]) {
    let hessian = f64::from(total.hessian.max(1));
    let mean = f64::from(total.gradient) / hessian;
    let prior = PRIOR_ROWS * hessian / f64::from(total.rows);
    let mut levels = Vec::new();
    for (column, first) in categorical(block) {
        levels.clear();
        levels.extend((0..column.bins).map(|level| {
            let own = sums.get(first + level) - if level == 0 { Sums::default() } else { sums.get(first + level - 1) };
            let excess = f64::from(own.gradient) - mean * f64::from(own.hessian);
            (-excess / (f64::from(own.hessian) + prior), level as u8, own)
        }));
        levels.sort_by(|a, b| a.0.total_cmp(&b.0));

        let missing = total - sums.get(first + column.bins - 1);
        let mut left = Sums::default();
        for (cut, &(_, level, own)) in (first..).zip(&levels) {
            left = left + own;
            orders[cut] = level;
            sums.set(cut, left);
            if column.has_missing {
                sums.set(cut + column.cuts_per_side(), left + missing);
            }
        }
    }
}
