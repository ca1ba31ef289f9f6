//! Ranks columns of few distinct values without sorting their rows. Each method declines other columns early, and
//! otherwise returns the number of distinct values and whether there are missing values.

use fearless_simd::{Level, dispatch};

use crate::data::Float;

/// Hashing beats sorting while the distinct values are at most this many, and few among the rows.
const MOST_HASHED: usize = 2048;
const EMPTY: u64 = u64::MAX;
/// Adding this rounds a float32 of less than a third its size to a whole number, which its bits then count.
const ROUNDER: f32 = (3 << 22) as f32;
const MISSING: u32 = u32::MAX;

#[derive(Default)]
pub(super) struct Few {
    slots: Vec<u64>,
    slot_ranks: Vec<u32>,
}

impl Few {
    /// For whole numbers in a narrow range.
    pub fn by_counting<T: Float>(&mut self, level: Level, values: &[T], ranks: &mut [u32]) -> Option<(u32, bool)> {
        let glance = values.len().min(16);
        whole_keys(&values[..glance], ranks)?;
        let (low, high, has_missing) = dispatch!(level, _ => whole_keys(values, ranks))?;
        let span = high.checked_sub(low).filter(|&span| span as usize <= values.len())? + 1;
        dispatch!(level, _ => ranks.iter_mut().for_each(|key| *key = (*key - low).min(span)));
        self.slot_ranks.clear();
        self.slot_ranks.resize(span as usize + 1, 0);
        for keys in ranks.chunks(16 * self.slot_ranks.len()) {
            keys.iter().for_each(|&key| self.slot_ranks[key as usize] = 1);
            if !self.slot_ranks[..span as usize].contains(&0) {
                return Some((span, has_missing));
            }
        }
        self.slot_ranks.iter_mut().fold(0, |rank, is_present| rank + std::mem::replace(is_present, rank));
        self.look_up(ranks);
        Some((self.slot_ranks[span as usize], has_missing))
    }

    pub fn by_hashing<T: Float>(&mut self, values: &[T], ranks: &mut [u32]) -> Option<(u32, bool)> {
        let most = (values.len() / 16).clamp(4, MOST_HASHED);
        let size = (8 * most).next_power_of_two();
        self.slots.clear();
        self.slots.resize(size, EMPTY);
        let mut seen = Vec::with_capacity(most);
        for (rank, &value) in ranks.iter_mut().zip(values) {
            let bits = canonical(value).to_bits();
            let mut slot = ((bits ^ bits >> 32).wrapping_mul(0x9E37_79B9_7F4A_7C15) >> 40) as usize & (size - 1);
            while self.slots[slot] != bits {
                if self.slots[slot] != EMPTY {
                    slot = (slot + 1) & (size - 1);
                } else if seen.len() == most {
                    return None;
                } else {
                    self.slots[slot] = bits;
                    seen.push((canonical(value), slot));
                }
            }
            *rank = slot as u32;
        }
        seen.sort_unstable_by(|a, b| a.0.total_cmp(&b.0));
        self.slot_ranks.resize(size, 0);
        seen.iter().zip(0..).for_each(|(&(_, slot), rank)| self.slot_ranks[slot] = rank);
        self.look_up(ranks);
        let has_missing = seen.last().is_some_and(|last| last.0.is_nan());
        Some((seen.len() as u32 - u32::from(has_missing), has_missing))
    }

    fn look_up(&self, slots: &mut [u32]) {
        slots.iter_mut().for_each(|slot| *slot = self.slot_ranks[*slot as usize]);
    }
}

/// If all values are small whole numbers or missing values, gives them keys that count up with them. Returns the least and the
/// greatest key of a number, and whether there are missing values.
#[inline(always)]
fn whole_keys<T: Float>(values: &[T], keys: &mut [u32]) -> Option<(u32, u32, bool)> {
    let (mut low, mut high, mut missing, mut others) = (MISSING, 0, 0, 0);
    for (key, &value) in keys.iter_mut().zip(values) {
        let (rounded, is_missing) = (value.nearest_f32() + ROUNDER, value.nearest_f32().is_nan());
        let is_whole = (T::from(rounded - ROUNDER) == value) & (value.nearest_f32().abs() < ROUNDER / 3.0);
        *key = if is_missing { MISSING } else { rounded.to_bits() };
        (low, high) = (low.min(*key), high.max(key.wrapping_add(1)));
        (missing, others) = (missing | u32::from(is_missing), others | u32::from(!is_whole & !is_missing));
    }
    (others == 0).then_some((low, high.saturating_sub(1), missing != 0))
}

/// One zero and one NaN, which sorts last.
#[inline(always)]
fn canonical(value: impl Float) -> f64 {
    let value = value.widen();
    if value.is_nan() { f64::from_bits(EMPTY >> 1) } else { value + 0.0 }
}
