//! Draws the rows that stand for a table in work that would take too long on all of them.

use crate::data::Dataset;
use crate::sample::Random;

impl Dataset<'_> {
    /// At most `count` distinct rows, rising. Every row that has any weight is equally likely.
    pub fn sample_rows(&self, count: usize, seed: u64) -> Vec<usize> {
        let mut rows: Vec<usize> = self.rows_with_weight().collect();
        Random::new(seed).sample(&mut rows, count);
        rows.sort_unstable();
        rows
    }
}
