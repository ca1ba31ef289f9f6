//! Draws the small samples of an isolation forest, in a time that does not grow with the table.
//!
//! Weights are chances of being drawn, with or without replacement. Like those of [`super::bag`], these draws are part
//! of the model file's format.

use super::{Bagging, Purpose, Random, Sampler, mix};

/// If so many rounds of draws still repeat rows, a few rows hold most of the weight.
const MOST_ROUNDS: u64 = 8;

pub(crate) struct Subsampler<'a> {
    bagging: &'a Bagging,
    with_replacement: Sampler,
    rows_with_weight: usize,
}

impl<'a> Subsampler<'a> {
    pub fn new(bagging: &'a Bagging) -> Self {
        let with_replacement = Sampler::new(&Bagging { replace: true, ..bagging.clone() });
        Self { bagging, with_replacement, rows_with_weight: bagging.rows_with_weight() }
    }

    pub fn can_draw(bagging: &Bagging) -> bool {
        bagging.strata.is_none() && bagging.groups.is_none() && bagging.draws <= bagging.rows_with_weight()
    }

    /// The rows of the tree of this seed, rising, each as often as it is drawn.
    pub fn draw(&self, seed: u64) -> Vec<u32> {
        let Bagging { draws, replace, .. } = *self.bagging;
        let mut rows = Vec::with_capacity(draws);
        // Drawing again in place of each repeat is the same as drawing without replacement.
        let rounds = if replace || 2 * draws <= self.rows_with_weight { MOST_ROUNDS } else { 0 };
        for round in 0..rounds {
            self.with_replacement.draw(mix(seed, round), |row| rows.extend((rows.len() < draws).then_some(row as u32)));
            rows.sort();
            if !replace {
                rows.dedup();
            }
            if rows.len() == draws {
                return rows;
            }
        }
        self.fill_up(&mut rows, seed);
        rows
    }

    /// Looks at every other row. Each gets a waiting time at the rate of its weight, and the first to arrive are drawn.
    fn fill_up(&self, rows: &mut Vec<u32>, seed: u64) {
        let mut random = Random::new(Purpose::Bag.key(seed));
        let is_open = |row: &u32| self.bagging.has_weight(*row) && rows.binary_search(row).is_err();
        let weight = |row: u32| self.bagging.weights.as_ref().map_or(1.0, |weights| weights[row as usize]);
        let open = (0..self.bagging.rows as u32).filter(is_open);
        if self.bagging.draws >= self.rows_with_weight {
            *rows = [rows, &open.collect::<Vec<_>>()[..]].concat();
        } else {
            let mut arrivals = Vec::from_iter(open.map(|row| (random.waiting_time() / weight(row), row)));
            let lacking = self.bagging.draws - rows.len();
            arrivals.select_nth_unstable_by(lacking, |a, b| a.0.total_cmp(&b.0).then(a.1.cmp(&b.1)));
            rows.extend(arrivals[..lacking].iter().map(|arrival| arrival.1));
        }
        rows.sort_unstable();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rows_are_drawn_one_after_another_by_their_weights() {
        // The first table is served by drawing again, the second by waiting times, and the third mostly by both.
        for weights in [vec![1.0, 0.0, 6.0, 3.0, 2.0], vec![1.0, 6.0, 3.0], vec![1.0, 400.0, 3.0, 2.0]] {
            let bagging =
                Bagging { rows: weights.len(), draws: 2, weights: Some(weights.clone()), ..Bagging::default() };
            let subsampler = Subsampler::new(&bagging);
            let samples = Vec::from_iter((0..20_000).map(|seed| subsampler.draw(seed)));
            assert!(samples.iter().all(|rows| rows.len() == 2 && rows[0] < rows[1]));
            let total: f64 = weights.iter().sum();
            for (row, weight) in weights.iter().enumerate() {
                let others = weights.iter().enumerate().filter(|other| other.0 != row);
                let second: f64 = others.map(|(_, first)| first / total * weight / (total - first)).sum();
                let share = samples.iter().filter(|rows| rows.contains(&(row as u32))).count() as f64 / 20_000.0;
                assert!((share - weight / total - second).abs() < 0.012, "row {row} of {weights:?}: {share}");
            }
        }
    }
}
