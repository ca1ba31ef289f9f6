//! Ranks any column by a radix sort of the leading bits of its keys, and settles the few ties that those leave.
//!
//! A long column is first dealt into buckets of neighbouring values, each of which is then sorted within the cache.

use fearless_simd::{Level, dispatch};

use crate::data::Float;
use crate::kernels::memory::{prefetch_line, zeros};
use crate::kernels::sort::sort_by_high_half;

const LONG_COLUMN: usize = 1 << 15;
/// A bucket takes slices of the range of keys until it has so many rows, and its share of the most buckets.
const BUCKET_ROWS: usize = 1 << 12;
const MOST_BUCKETS: usize = 512;
/// The hardware does not follow so many streams.
const KEYS_AHEAD: usize = 16;
const SLICE_BITS: u32 = 14;
/// The bits that are sorted beyond those that number the rows. Each halves the share of ties.
const SPARE_BITS: u32 = 8;

#[derive(Default)]
pub(super) struct Sorter {
    keys: Vec<u64>,
    block: Block,
}

impl Sorter {
    /// Returns the number of distinct values, and whether there are missing values.
    pub fn rank<T: Float>(&mut self, level: Level, values: &[T], ranks: &mut [u32]) -> (u32, bool) {
        if self.keys.len() < values.len() {
            self.keys = zeros(values.len());
        }
        let (keys, scale) = (&mut self.keys[..values.len()], dispatch!(level, _ => Scale::of(values)));
        if values.len() <= LONG_COLUMN {
            dispatch!(level, _ => keys.iter_mut().zip(values).for_each(|(key, &value)| *key = scale.key(value)));
            return (self.block.rank(level, keys, 0, ranks) - u32::from(scale.has_missing), scale.has_missing);
        }
        let (mut start, mut count, mut found) = (0, 0, Vec::new());
        for end in deal(level, values, scale, keys, ranks) {
            found.resize(end - start, 0);
            count = self.block.rank(level, &keys[start..end], count, &mut found);
            keys[start..end].iter_mut().zip(&found).for_each(|(key, &rank)| *key = rank.into());
            start = end;
        }
        for place in ranks {
            prefetch_line(keys.as_ptr().wrapping_add(*place as usize + KEYS_AHEAD));
            *place = keys[*place as usize] as u32;
        }
        (count - u32::from(scale.has_missing), scale.has_missing)
    }
}

/// Puts the keys in buckets, notes each row's place among them, and returns where the buckets end.
fn deal<T: Float>(level: Level, values: &[T], scale: Scale, keys: &mut [u64], places: &mut [u32]) -> Vec<usize> {
    let (shift, mut slices) = (bits(scale.key(f64::NAN)).saturating_sub(SLICE_BITS), vec![0; 1 << SLICE_BITS]);
    dispatch!(level, _ => for (slice, &value) in places.iter_mut().zip(values) {
        *slice = (scale.key(value) >> shift) as u32;
    });
    places.iter().for_each(|&slice| slices[slice as usize] += 1);
    let (mut next, mut dealt, full) = (vec![0], 0, BUCKET_ROWS.max(values.len() / MOST_BUCKETS) as u32);
    for slice in &mut slices {
        if *slice > 0 && dealt - next[next.len() - 1] >= full {
            next.push(dealt);
        }
        dealt += std::mem::replace(slice, next.len() as u32 - 1);
    }
    let mut some_keys = [0; 256];
    for (places, values) in places.chunks_mut(some_keys.len()).zip(values.chunks(some_keys.len())) {
        dispatch!(level, _ => some_keys.iter_mut().zip(values).for_each(|(key, &value)| *key = scale.key(value)));
        for (place, &key) in places.iter_mut().zip(&some_keys) {
            let next = &mut next[slices[*place as usize] as usize];
            (keys[*next as usize], *place) = (key, *next);
            *next += 1;
            prefetch_line(keys.as_ptr().wrapping_add(*next as usize + KEYS_AHEAD));
        }
    }
    next.into_iter().map(|end| end as usize).collect()
}

/// Turns a column's values into keys that rise from zero, with missing values just above the rest.
#[derive(Clone, Copy)]
struct Scale {
    /// The magnitudes below the column's least, which would waste most of the range of keys.
    unused: i64,
    low: i64,
    high: i64,
    has_missing: bool,
}

impl Scale {
    #[inline(always)]
    fn of<T: Float>(values: &[T]) -> Self {
        let (mut unused, mut low, mut high, mut missing) = (u64::MAX >> 1, i64::MAX, -i64::MAX, 0);
        for &value in values {
            let (ordinal, is_missing) = (ordinal(value), value.widen().is_nan());
            (unused, low) = (unused.min(ordinal.unsigned_abs().wrapping_sub(1)), low.min(ordinal));
            (high, missing) = (high.max(if is_missing { -i64::MAX } else { ordinal }), missing | u64::from(is_missing));
        }
        let scale = Self { unused: unused as i64, low: 0, high: high + 1, has_missing: missing != 0 };
        Self { low: scale.squeezed(low), ..scale }
    }

    #[inline(always)]
    fn squeezed(self, ordinal: i64) -> i64 {
        let ordinal = ordinal.min(self.high);
        ordinal - ordinal.max(-self.unused).min(self.unused) + i64::from(ordinal == self.high)
    }

    #[inline(always)]
    fn key(self, value: impl Float) -> u64 {
        self.squeezed(ordinal(value)).wrapping_sub(self.low) as u64
    }
}

/// An integer that sorts like the value. Both zeros give zero, and a missing value gives the greatest.
#[inline(always)]
fn ordinal(value: impl Float) -> i64 {
    let (value, magnitude) = (value.widen(), value.widen().abs().to_bits() as i64);
    if value.is_nan() {
        i64::MAX
    } else if value < 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

fn bits(key: u64) -> u32 {
    u64::BITS - key.leading_zeros()
}

#[derive(Default)]
struct Block {
    /// The leading bits of each key, above its index.
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

impl Block {
    /// Ranks at least one key, from `first` on, and returns the next rank.
    fn rank(&mut self, level: Level, keys: &[u64], first: u32, ranks: &mut [u32]) -> u32 {
        let pairs = &mut self.pairs;
        pairs.resize(keys.len(), 0);
        let sorted_bits = dispatch!(level, _ => pair_up(keys, pairs));
        sort_by_high_half(pairs, &mut self.spare, sorted_bits);
        let index = |pair: u64| pair as u32 as usize;
        // `next` is the rank after that of the `last` key. Keys are raised by one, so that zero can stand for none.
        let (pairs, ranks, mut at, mut next, mut last) = (&mut pairs[..], &mut ranks[..keys.len()], 0, first, 0);
        while let Some(&pair) = pairs.get(at) {
            let key = keys[index(pair)] + 1;
            if key >= last {
                (next, last, at) = (next + u32::from(key != last), key, at + 1);
                ranks[index(pair)] = next - 1;
                continue;
            }
            let is_tied = |other: &&u64| **other >> 32 == pair >> 32;
            let end = at + pairs[at..].iter().take_while(is_tied).count();
            at -= pairs[..at].iter().rev().take_while(is_tied).count();
            (next, last) = (ranks[index(pairs[at])], 0);
            pairs[at..end].sort_unstable_by_key(|&pair| keys[index(pair)]);
        }
        next
    }
}

/// Returns the bits of the pairs' high halves.
#[inline(always)]
fn pair_up(keys: &[u64], pairs: &mut [u64]) -> u32 {
    let (low, high) = keys.iter().fold((u64::MAX, 0), |(low, high), &key| (low.min(key), high.max(key)));
    let kept = bits(high - low).min(bits(keys.len() as u64) + SPARE_BITS).min(u32::BITS);
    let shift = bits(high - low) - kept;
    pairs
        .iter_mut()
        .zip(keys)
        .enumerate()
        .for_each(|(index, (pair, key))| *pair = (key - low) >> shift << 32 | index as u64);
    kept
}
