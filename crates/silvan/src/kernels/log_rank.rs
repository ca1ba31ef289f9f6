//! Scores every cut of a small node by the log-rank statistic. Each row's rank is a cut in a lane, so nothing is sorted.

use fearless_simd::prelude::*;

use super::cohort::SMALL;
use super::gain::{BLOCKED, Best};
use super::vector::{load, splat, steps, within};

/// The rows of a node of at most [`SMALL`] rows.
#[derive(Default)]
pub(crate) struct SmallNode {
    pub len: usize,
    /// Each row's events less its expected events.
    pub excesses: [f32; SMALL],
    pub expected: [f32; SMALL],
    /// The sum of `expected`, in order. A side that holds all of it then leaves exactly zero to the other.
    pub total: f32,
    /// The fewest rows on either side; at least one.
    pub min_leaf: i32,
}

impl SmallNode {
    /// The greatest `excess_left² / (expected_left · expected_right)`, or [`BLOCKED`], and the lowest cut that gives it.
    /// The cuts are the rows' ranks, unless negative: a row of such a rank is always on the left.
    #[inline(always)]
    pub fn best_cut<S: Simd>(&self, simd: S, ranks: &[i32; SMALL]) -> (f32, i32) {
        let blocked = S::f32s::splat(simd, BLOCKED);
        let mut best = Best::<S>::new(blocked, splat(simd, 0));
        for at in steps::<S>(self.len.min(SMALL)) {
            let cuts = load(simd, ranks, at);
            let [mut excess, mut expected] = [S::f32s::splat(simd, 0.0); 2];
            let mut rows = splat(simd, 0);
            for (row, &rank) in ranks[..self.len.min(SMALL)].iter().enumerate() {
                let is_left = cuts.simd_ge(rank);
                excess = is_left.select(excess + self.excesses[row], excess);
                expected = is_left.select(expected + self.expected[row], expected);
                rows = is_left.select(rows + 1, rows);
            }
            let product = expected * (-expected + self.total);
            let is_allowed = within(simd, at, self.len)
                & cuts.simd_ge(0)
                & rows.simd_ge(self.min_leaf)
                & rows.simd_le(self.len as i32 - self.min_leaf)
                & product.simd_gt(0.0);
            best.update(is_allowed.select(excess * excess / product, blocked), cuts);
        }
        best.winner()
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    fn plain_best_cut(node: &SmallNode, ranks: &[i32]) -> (f32, i32) {
        let mut best = (BLOCKED, 0);
        for cut in (0..20).filter(|cut| ranks.contains(cut)) {
            let left = || (0..node.len).filter(|&row| ranks[row] <= cut);
            let [excess, expected] = [node.excesses, node.expected].map(|all| left().map(|row| all[row]).sum::<f32>());
            let product = expected * (node.total - expected);
            let fewer_rows = left().count().min(node.len - left().count());
            if fewer_rows as i32 >= node.min_leaf && product > 0.0 && excess * excess / product > best.0 {
                best = (excess * excess / product, cut);
            }
        }
        best
    }

    #[test]
    fn the_best_cut_equals_its_plain_twin() {
        let mut random = Random::new(0);
        for len in (2..=SMALL).cycle().take(300) {
            let ranks: [i32; SMALL] = std::array::from_fn(|_| random.below(20) as i32 - 1);
            let expected: [f32; SMALL] = std::array::from_fn(|_| (random.fraction() as f32 - 0.2).max(0.0));
            let excesses = expected.map(|expected| random.below(2) as f32 - expected);
            let total = expected[..len].iter().sum();
            let node = SmallNode { len, excesses, expected, total, min_leaf: 1 + random.below(3) as i32 };
            let plain = plain_best_cut(&node, &ranks[..len]);
            for level in supported_levels() {
                let found = dispatch!(level, simd => node.best_cut(simd, &ranks));
                assert!(found == plain || found.0 == BLOCKED && plain.0 == BLOCKED, "{found:?} {plain:?}");
            }
        }
    }
}
