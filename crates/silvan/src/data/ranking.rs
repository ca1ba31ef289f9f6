//! Replaces the values of one column by their dense ranks.

use std::borrow::Cow;

use super::{Float, Floats};
use crate::kernels::keys::{float_key, key_float};
use crate::kernels::memory::zeros;
use crate::kernels::sort::sort_by_high_half;

/// Hashing beats sorting while the distinct values are at most this many, and few among the rows.
const MOST_HASHED: usize = 2048;
const EMPTY: u64 = u64::MAX;

/// Buffers that serve one column after another.
#[derive(Default)]
pub(crate) struct Ranker {
    /// The last column's ranks. A gap ranks just above the greatest value.
    pub ranks: Vec<u32>,
    pub has_gaps: bool,
    slots: Vec<u64>,
    slot_ranks: Vec<u32>,
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

impl Ranker {
    /// Fills `ranks`, and returns the distinct values in rising order.
    pub fn rank<T: Float>(&mut self, values: &[T]) -> Floats<'static> {
        if self.ranks.capacity() < values.len() {
            (self.ranks, self.pairs, self.spare) = (zeros(values.len()), zeros(values.len()), zeros(values.len()));
        }
        self.ranks.resize(values.len(), 0);
        let mut distinct = self.by_hashing(values).unwrap_or_else(|| self.by_sorting(values));
        self.has_gaps = distinct.pop_if(|last| last.widen().is_nan()).is_some();
        distinct.shrink_to_fit();
        T::wrap(Cow::Owned(distinct))
    }

    fn by_hashing<T: Float>(&mut self, values: &[T]) -> Option<Vec<T>> {
        let most = (values.len() / 16).clamp(4, MOST_HASHED);
        let size = (8 * most).next_power_of_two();
        self.slots.clear();
        self.slots.resize(size, EMPTY);
        let mut seen = Vec::new();
        for (rank, &value) in self.ranks.iter_mut().zip(values) {
            let bits = canonical(value).to_bits();
            let mut slot = ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize & (size - 1);
            while self.slots[slot] != bits {
                if self.slots[slot] != EMPTY {
                    slot = (slot + 1) & (size - 1);
                } else if seen.len() == most {
                    return None;
                } else {
                    self.slots[slot] = bits;
                    seen.push((value, slot));
                }
            }
            *rank = slot as u32;
        }
        seen.sort_unstable_by(|a, b| canonical(a.0).total_cmp(&canonical(b.0)));
        self.slot_ranks.resize(size, 0);
        seen.iter().zip(0..).for_each(|(&(_, slot), rank)| self.slot_ranks[slot] = rank);
        self.ranks.iter_mut().for_each(|rank| *rank = self.slot_ranks[*rank as usize]);
        Some(seen.into_iter().map(|(value, _)| value).collect())
    }

    /// Sorts by the nearest float32, and then settles what that leaves tied.
    fn by_sorting<T: Float>(&mut self, values: &[T]) -> Vec<T> {
        let value_of = |pair: u64| values[pair as u32 as usize];
        let key = |value: T| u64::from(float_key(value.nearest_f32(), u32::MAX));
        self.pairs.clear();
        self.pairs.extend(values.iter().zip(0..).map(|(&value, row): (_, u64)| key(value) << 32 | row));
        sort_by_high_half(&mut self.pairs, &mut self.spare, 32);
        let is_wide = size_of::<T>() > size_of::<f32>();
        if is_wide {
            for tied in self.pairs.chunk_by_mut(|a, b| a >> 32 == b >> 32).filter(|tied| tied.len() > 1) {
                tied.sort_unstable_by(|&a, &b| canonical(value_of(a)).total_cmp(&canonical(value_of(b))));
            }
        }
        let (mut distinct, mut count, mut last) = (zeros::<T>(values.len()), 0, EMPTY);
        for &pair in &self.pairs {
            // A float32 follows from its key, which spares a read at random.
            let value = if is_wide { value_of(pair) } else { key_float((pair >> 32) as u32).into() };
            let bits = canonical(value).to_bits();
            count += usize::from(bits != last);
            (distinct[count - 1], last) = (value, bits);
            self.ranks[pair as u32 as usize] = count as u32 - 1;
        }
        distinct.truncate(count);
        distinct
    }
}

/// One zero and one NaN, which sorts last.
#[inline(always)]
fn canonical(value: impl Float) -> f64 {
    let value = value.widen();
    if value.is_nan() { f64::from_bits(EMPTY >> 1) } else { value + 0.0 }
}
