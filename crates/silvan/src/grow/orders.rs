//! Lines up the levels of a categorical feature for one tree, from that tree's rows alone.
//!
//! Ordering by the target finds real effects fast, but lets an id column memorise the rows. So a tree does it only as
//! often as the levels seem to matter, and shuffles them otherwise.

use crate::data::Floats;
use crate::model::LevelOrder;
use crate::sample::Random;

/// Each level's mean is blended with the overall mean, as if that had this many rows.
const SMOOTHING: f64 = 10.0;

#[derive(Clone)]
pub(super) struct TreeOrder {
    pub order: LevelOrder,
    /// The positions of the drawn levels, by rank.
    pub positions: Floats<'static>,
    /// The rank of each drawn level, and of a missing value, by code.
    ranks: Vec<i32>,
}

impl TreeOrder {
    fn new(order: LevelOrder, mut drawn: Vec<usize>, levels: usize) -> Self {
        drawn.sort_by_cached_key(|&code| order.position(code as u32));
        let mut ranks = vec![levels as i32; levels + 1];
        drawn.iter().zip(0..).for_each(|(&code, rank)| ranks[code] = rank);
        let positions: Vec<f64> = drawn.iter().map(|&code| order.position(code as u32).into()).collect();
        Self { order, positions: positions.into(), ranks }
    }

    /// For an order that was chosen elsewhere, and rows with these codes.
    pub fn given(order: LevelOrder, codes: &[i32], levels: usize) -> Self {
        let mut is_drawn = vec![false; levels + 1];
        codes.iter().for_each(|&code| is_drawn[code as usize] = true);
        Self::new(order, (0..levels).filter(|&code| is_drawn[code]).collect(), levels)
    }

    /// Replaces `len` codes, and up to three more, by their ranks.
    #[inline(always)]
    pub fn rank_codes(&self, codes: &mut [i32], len: usize) {
        for group in codes[..len.next_multiple_of(4)].as_chunks_mut::<4>().0 {
            group.iter_mut().for_each(|code| *code = self.rank(*code));
        }
    }

    #[inline(always)]
    pub fn rank(&self, code: i32) -> i32 {
        self.ranks.get(code as usize).copied().unwrap_or(0)
    }
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Level {
    pub rows: f64,
    /// The sum of the target that the levels would be ordered by.
    pub sum: f64,
    /// The squared sum of each class, or of the values, added up.
    pub squares: f64,
}

#[derive(Default)]
pub(crate) struct LevelSums {
    /// By code, with missing values last.
    levels: Vec<Level>,
    class_rows: Vec<u32>,
}

impl From<Vec<Level>> for LevelSums {
    fn from(levels: Vec<Level>) -> Self {
        Self { levels, class_rows: Vec::new() }
    }
}

impl LevelSums {
    /// `codes` and `labels` describe the tree's distinct rows; the code of a missing value is `levels`.
    pub(super) fn order(
        &mut self,
        codes: &[i32],
        levels: usize,
        labels: &[i32],
        classify: bool,
        key: u64,
    ) -> TreeOrder {
        let mut random = Random::new(key);
        self.levels.clear();
        self.levels.resize(levels + 1, Level::default());
        let [total, overall] = match classify {
            true => self.sum_classes(codes, labels, labels[random.below(labels.len())]),
            false => self.sum_values(codes, labels),
        };
        TreeOrder::new(self.choose(labels.len() as f64, [total, overall], &mut random), self.drawn(), levels)
    }

    /// The order for levels that are filled in, with the sums of squares that [`Self::sum_classes`] describes.
    pub fn choose(&self, rows: f64, [total, overall]: [f64; 2], random: &mut Random) -> LevelOrder {
        if random.fraction() < self.chance_of_target_order(rows, total, overall) {
            self.by_target(&self.drawn(), rows)
        } else {
            LevelOrder::shuffled(random.bits(), self.levels.len() - 1)
        }
    }

    fn drawn(&self) -> Vec<usize> {
        (0..self.levels.len() - 1).filter(|&code| self.levels[code].rows > 0.0).collect()
    }

    /// Fills in the levels, to be ordered by their share of the `chosen` class. Returns the sum of squares of the
    /// one-hot classes, and the part of it that their overall means explain.
    fn sum_classes(&mut self, codes: &[i32], labels: &[i32], chosen: i32) -> [f64; 2] {
        self.class_rows.resize(self.levels.len(), 0);
        let mut start = 0;
        let mut overall = 0.0;
        while start < labels.len() {
            let class = labels[start];
            let codes = &codes[start..start + labels[start..].partition_point(|&label| label == class)];
            codes.iter().for_each(|&code| self.class_rows[code as usize] += 1);
            let levels = &mut self.levels;
            let class_rows = &mut self.class_rows;
            let level_count = levels.len();
            let mut collect = |code: usize| {
                let rows = f64::from(std::mem::take(&mut class_rows[code]));
                let level = &mut levels[code];
                level.rows += rows;
                level.squares += rows * rows;
                level.sum += if class == chosen { rows } else { 0.0 };
            };
            if level_count < codes.len() {
                (0..level_count).for_each(collect);
            } else {
                codes.iter().for_each(|&code| collect(code as usize));
            }
            overall += codes.len() as f64 * codes.len() as f64 / labels.len() as f64;
            start += codes.len();
        }
        [labels.len() as f64, overall]
    }

    /// The same for values, which are centred first.
    fn sum_values(&mut self, codes: &[i32], labels: &[i32]) -> [f64; 2] {
        let mean = labels.iter().map(|&label| i64::from(label)).sum::<i64>() as f64 / labels.len() as f64;
        let mut total = 0.0;
        for (&code, &label) in codes.iter().zip(labels) {
            let level = &mut self.levels[code as usize];
            let value = f64::from(label) - mean;
            level.rows += 1.0;
            level.sum += value;
            total += value * value;
        }
        self.levels.iter_mut().for_each(|level| level.squares = level.sum * level.sum);
        [total, 0.0]
    }

    /// The chance of ordering by target: `(1 − 1/F) · (1 − share of rows alone in their level)`.
    ///
    /// `F = (between / (levels − 1)) / (within / (rows − levels))` is the statistic of a one-way ANOVA, which is about
    /// one if the levels do not matter. `total` and `overall` come from [`Self::sum_classes`] or [`Self::sum_values`].
    fn chance_of_target_order(&self, rows: f64, total: f64, overall: f64) -> f64 {
        let present = || self.levels.iter().filter(|level| level.rows > 0.0);
        let groups = present().count() as f64;
        let alone = present().filter(|level| level.rows == 1.0).count() as f64;
        let explained: f64 = present().map(|level| level.squares / level.rows).sum();
        let between = explained - overall;
        let within = (total - explained).max(0.0);
        if groups < 2.0 || rows == groups || between <= 0.0 {
            return 0.0;
        }
        (1.0 - (within / (rows - groups)) / (between / (groups - 1.0))).max(0.0) * (1.0 - alone / rows)
    }

    /// Orders levels by `(sum + SMOOTHING · prior) / (rows + SMOOTHING)`, where the prior is the overall mean. Levels
    /// that the tree did not draw share one position, at the prior.
    fn by_target(&self, drawn: &[usize], rows: f64) -> LevelOrder {
        let prior = self.levels.iter().map(|level| level.sum).sum::<f64>() / rows;
        let mean = |level: &Level| (level.sum + SMOOTHING * prior) / (level.rows + SMOOTHING);
        let mut means: Vec<(f64, usize)> = drawn.iter().map(|&code| (mean(&self.levels[code]), code)).collect();
        means.sort_by(|a, b| a.0.total_cmp(&b.0));
        let at_prior = means.partition_point(|level| level.0 < prior) as u32;
        let mut positions = vec![at_prior; self.levels.len()];
        means.iter().zip(0..).for_each(|(level, rank)| positions[level.1] = rank + u32::from(rank >= at_prior));
        LevelOrder::Listed(positions.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rare_level_is_pulled_toward_the_overall_mean_where_an_undrawn_one_lies() {
        // Level 0 has the highest mean, but from one row, so it counts as about 30 / 11. Level 3 has no rows.
        let codes = [[0].as_slice(), &[1; 100], &[2; 100]].concat();
        let labels = [[30].as_slice(), &[10; 100], &[-10; 100]].concat();
        let order = LevelSums::default().order(&codes, 4, &labels, false, 0).order;
        assert_eq!([0, 1, 2, 3].map(|code| order.position(code)), [2, 3, 0, 1]);
    }
}
