//! Replaces each value of one column by its *rank*: the number of distinct values below it. Missing values get the rank
//! after the highest.
//!
//! It tries counting, then hashing, and sorts only if neither applies.

mod few;
mod sorting;

use std::borrow::Cow;

use fearless_simd::Level;

use crate::data::{Float, Floats};
use crate::kernels::memory::zeros;
use few::FewValues;
use sorting::Sorter;

/// Buffers that serve one column after another, and what was found in the last.
pub(crate) struct Ranker {
    pub ranks: Vec<u32>,
    /// The number of distinct values, which is also the rank of a missing value.
    pub count: u32,
    pub has_missing: bool,
    level: Level,
    few: FewValues,
    sorter: Sorter,
}

impl Default for Ranker {
    fn default() -> Self {
        Self::new(Level::new())
    }
}

impl Ranker {
    pub fn new(level: Level) -> Self {
        Self {
            ranks: Vec::new(),
            count: 0,
            has_missing: false,
            level,
            few: FewValues::default(),
            sorter: Sorter::default(),
        }
    }

    pub fn rank<T: Float>(&mut self, values: &[T]) -> &Self {
        if self.ranks.capacity() < values.len() {
            self.ranks = zeros(values.len());
        }
        self.ranks.resize(values.len(), 0);
        let Self { ranks, level, few, sorter, .. } = self;
        let counted = few.by_counting(*level, values, ranks).or_else(|| few.by_hashing(values, ranks));
        (self.count, self.has_missing) = counted.unwrap_or_else(|| sorter.rank(*level, values, ranks));
        self
    }

    /// The distinct values among those that were just ranked, rising.
    pub fn distinct<T: Float>(&self, values: &[T]) -> Floats<'static> {
        let mut distinct = zeros(self.count as usize + 1);
        distinct.fill(T::from(f32::NAN));
        // Where the distinct values are few, all have usually turned up long before the end. NaN marks those that have
        // not.
        let chunk = 64 * distinct.len();
        for (ranks, values) in self.ranks.chunks(chunk).zip(values.chunks(chunk)) {
            ranks.iter().zip(values).for_each(|(&rank, &value)| distinct[rank as usize] = value);
            if ranks.len() == chunk && !distinct[..self.count as usize].iter().any(|value| value.widen().is_nan()) {
                break;
            }
        }
        distinct.pop();
        T::wrap(Cow::Owned(distinct))
    }

    /// The least and the greatest of the values that were just ranked, unless all are missing.
    pub fn range<T: Float>(&self, values: &[T]) -> Option<[f64; 2]> {
        // Asking whether a whole chunk holds the rank vectorises; asking where does not.
        let value_of = |rank: u32| {
            let (ranks, values) = self.ranks.chunks(64).zip(values.chunks(64)).find(|part| part.0.contains(&rank))?;
            // Adding zero turns a negative zero into a positive one.
            Some(values[ranks.iter().position(|&other| other == rank)?].widen() + 0.0)
        };
        Some([value_of(0)?, value_of(self.count.checked_sub(1)?)?])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    fn assert_ranks<T: Float>(ranker: &mut Ranker, values: &[T]) {
        let mut plain: Vec<f64> = values.iter().map(|value| value.widen()).filter(|value| !value.is_nan()).collect();
        let has_missing = plain.len() < values.len();
        plain.sort_by(f64::total_cmp);
        plain.dedup();
        let rank = |value: &T| plain.partition_point(|&other| other < value.widen() || value.widen().is_nan()) as u32;
        let ranker = ranker.rank(values);
        assert!(ranker.ranks.iter().copied().eq(values.iter().map(rank)));
        assert_eq!((ranker.count as usize, ranker.has_missing), (plain.len(), has_missing));
        assert!(ranker.distinct(values).iter().eq(plain.iter().copied()));
        assert_eq!(ranker.range(values), plain.first().map(|&least| [least, plain[plain.len() - 1]]));
    }

    #[test]
    fn every_method_equals_a_plain_sort() {
        let shapes: [fn(f64) -> f64; 10] = [
            |x| (x * 7.0).floor() - 3.0,
            |x| (x * 90.0).floor() * 2.0,
            |x| (x * 5.0).floor() + 4_194_302.0,
            |x| (x * 30.0).floor() / 10.0,
            |x| (x * 5000.0).floor() / 10.0,
            |x| x - 0.5,
            |x| libm::exp(x * 1400.0 - 700.0) * (x * 1e6 % 2.0 - 1.0).signum(),
            |x| if x < 0.01 { -0.0 } else { 1.7e9 + x / 1000.0 },
            |x| [f64::NEG_INFINITY, f64::INFINITY, 0.0, -0.0, 5e-324, x][(x * 1e6) as usize % 6],
            |_| f64::NAN,
        ];
        let mut random = Random::new(0);
        let mut rankers = Vec::from_iter(supported_levels().into_iter().map(Ranker::new));
        for (case, (shape, len)) in
            shapes.iter().flat_map(|shape| [0, 1, 50, 3000, 70_000].map(|len| (shape, len))).enumerate()
        {
            let mut cell = |_| if case % 3 == 0 && random.below(9) == 0 { f64::NAN } else { shape(random.fraction()) };
            let values: Vec<f64> = (0..len).map(&mut cell).collect();
            let turn = case % rankers.len();
            assert_ranks(&mut rankers[turn], &values);
            assert_ranks(&mut rankers[turn], &values.iter().map(|&value| value as f32).collect::<Vec<_>>());
        }
    }
}
