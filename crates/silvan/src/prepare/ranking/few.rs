//! Ranks columns of few distinct values without sorting their rows.
//!
//! Each method first gives every row an index that equal values share, and then turns the indices into ranks. It
//! returns the number of distinct values and whether any is missing, or `None`, early, for a column that does not suit
//! it.

use fearless_simd::{Level, dispatch};

use crate::data::Float;

/// Hashing beats sorting while the distinct values are at most this many, and few among the rows.
const MOST_HASHED: usize = 2048;
/// Marks an unused index of the hash set. These are the bits of a NaN that [`canonical`] never gives.
const EMPTY: u64 = u64::MAX;
/// 1.5·2²³. Around it, float32 values are exactly one apart. So adding it to a number of magnitude below 2²² rounds
/// that to a whole number, and the bits of the sum count up with it.
const ROUNDER: f32 = (3 << 22) as f32;
/// The key of a missing value among whole numbers.
const MISSING: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct FewValues {
    /// The bits of the distinct values, in a hash set with linear probing.
    hashed: Vec<u64>,
    rank_by_index: Vec<u32>,
}

impl FewValues {
    /// For whole numbers in a narrow range. A value's index is its distance from the least.
    pub fn by_counting<T: Float>(&mut self, level: Level, values: &[T], ranks: &mut [u32]) -> Option<(u32, bool)> {
        // The first few values rule out most other columns.
        whole_keys(&values[..values.len().min(16)], ranks)?;
        let (low, high, has_missing) = dispatch!(level, _ => whole_keys(values, ranks))?;
        let span = high.checked_sub(low).filter(|&span| span as usize <= values.len())? + 1;
        // Missing values get the index `span`.
        dispatch!(level, _ => ranks.iter_mut().for_each(|key| *key = (*key - low).min(span)));
        self.rank_by_index.clear();
        self.rank_by_index.resize(span as usize + 1, 0);
        // Marks the indices that occur. Once all have, the indices are the ranks already.
        for keys in ranks.chunks(16 * self.rank_by_index.len()) {
            keys.iter().for_each(|&key| self.rank_by_index[key as usize] = 1);
            if !self.rank_by_index[..span as usize].contains(&0) {
                return Some((span, has_missing));
            }
        }
        // An index's rank is the number of marks before it.
        self.rank_by_index.iter_mut().fold(0, |rank, is_present| rank + std::mem::replace(is_present, rank));
        self.look_up(ranks);
        Some((self.rank_by_index[span as usize], has_missing))
    }

    /// For any few values. A value's index is where it lies in the hash set.
    pub fn by_hashing<T: Float>(&mut self, values: &[T], ranks: &mut [u32]) -> Option<(u32, bool)> {
        let most = (values.len() / 16).clamp(4, MOST_HASHED);
        let size = (8 * most).next_power_of_two();
        self.hashed.clear();
        self.hashed.resize(size, EMPTY);
        let mut seen = Vec::with_capacity(most);
        for (rank, &value) in ranks.iter_mut().zip(values) {
            let bits = canonical(value).to_bits();
            let mut index = hash(bits) & (size - 1);
            while self.hashed[index] != bits {
                if self.hashed[index] != EMPTY {
                    index = (index + 1) & (size - 1);
                } else if seen.len() == most {
                    return None;
                } else {
                    self.hashed[index] = bits;
                    seen.push((canonical(value), index));
                }
            }
            *rank = index as u32;
        }
        seen.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.rank_by_index.resize(size, 0);
        seen.iter().zip(0..).for_each(|(&(_, index), rank)| self.rank_by_index[index] = rank);
        self.look_up(ranks);
        let has_missing = seen.last().is_some_and(|last| last.0.is_nan());
        Some((seen.len() as u32 - u32::from(has_missing), has_missing))
    }

    /// Replaces each index by its rank.
    fn look_up(&self, indices: &mut [u32]) {
        indices.iter_mut().for_each(|index| *index = self.rank_by_index[*index as usize]);
    }
}

/// Fibonacci hashing: the high bits of a product with 2⁶⁴ over the golden ratio. Round floats differ only in their high
/// half, so that is folded into the low half first.
#[inline(always)]
fn hash(bits: u64) -> usize {
    ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize
}

/// If every value is a small whole number or missing, gives them keys that count up with them. Returns the least and
/// the greatest key of a number, and whether any value is missing. The loop has no branch, so that it vectorises.
#[inline(always)]
fn whole_keys<T: Float>(values: &[T], keys: &mut [u32]) -> Option<(u32, u32, bool)> {
    let mut low = MISSING;
    // One more than the greatest key. That of a missing value wraps to zero, and so does not count.
    let mut end = 0;
    let mut any_missing = 0;
    let mut any_other = 0;
    for (key, &value) in keys.iter_mut().zip(values) {
        let rounded = value.nearest_f32() + ROUNDER;
        let is_missing = value.nearest_f32().is_nan();
        let is_whole = (T::from(rounded - ROUNDER) == value) & (value.nearest_f32().abs() < ROUNDER / 3.0);
        *key = if is_missing { MISSING } else { rounded.to_bits() };
        low = low.min(*key);
        end = end.max(key.wrapping_add(1));
        any_missing |= u32::from(is_missing);
        any_other |= u32::from(!is_whole & !is_missing);
    }
    (any_other == 0).then_some((low, end.saturating_sub(1), any_missing != 0))
}

/// Gives equal values equal bits: both zeros become the positive one, and every NaN the one that sorts last.
#[inline(always)]
fn canonical(value: impl Float) -> f64 {
    let value = value.widen();
    if value.is_nan() { f64::from_bits(EMPTY >> 1) } else { value + 0.0 }
}
