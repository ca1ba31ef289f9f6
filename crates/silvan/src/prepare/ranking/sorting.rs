//! Ranks any column by sorting its *keys*: 64-bit integers that sort like the values. A radix sort orders their leading
//! bits, and a comparison sort settles the few ties that those leave.
//!
//! A long column is first distributed into *buckets* of neighbouring values, each of which is then sorted within the
//! cache. A key's top bits, its *prefix*, decide its bucket.

use fearless_simd::{Level, dispatch};

use crate::data::Float;
use crate::kernels::memory::{prefetch_line, zeros};
use crate::kernels::sort::sort_by_high_half;

/// A column with more rows is distributed into buckets.
const LONG_COLUMN: usize = 1 << 15;
/// A bucket takes one prefix after another until it has this many rows, or more if there would be too many buckets.
const BUCKET_ROWS: usize = 1 << 12;
const MOST_BUCKETS: usize = 512;
/// How far ahead each bucket is prefetched. The hardware does not follow so many streams.
const KEYS_AHEAD: usize = 16;
const PREFIX_BITS: u32 = 14;
/// The radix sort takes this many bits more than it needs to number the rows. Each halves the share of ties.
const SPARE_BITS: u32 = 8;

#[derive(Default)]
pub(super) struct Sorter {
    keys: Vec<u64>,
    bucket: BucketSorter,
}

impl Sorter {
    /// Returns the number of distinct values, and whether there are missing values.
    pub fn rank<T: Float>(&mut self, level: Level, values: &[T], ranks: &mut [u32]) -> (u32, bool) {
        if self.keys.len() < values.len() {
            self.keys = zeros(values.len());
        }
        let keys = &mut self.keys[..values.len()];
        let map = dispatch!(level, _ => KeyMap::of(values));
        if values.len() <= LONG_COLUMN {
            dispatch!(level, _ => keys.iter_mut().zip(values).for_each(|(key, &value)| *key = map.key(value)));
            return (self.bucket.rank(level, keys, 0, ranks) - u32::from(map.has_missing), map.has_missing);
        }
        // `ranks` first holds each row's place among the keys, and each key is replaced by its rank.
        let mut start = 0;
        let mut count = 0;
        let mut found = Vec::new();
        for end in distribute(level, values, map, keys, ranks) {
            found.resize(end - start, 0);
            count = self.bucket.rank(level, &keys[start..end], count, &mut found);
            keys[start..end].iter_mut().zip(&found).for_each(|(key, &rank)| *key = rank.into());
            start = end;
        }
        for place in ranks {
            prefetch_line(keys.as_ptr().wrapping_add(*place as usize + KEYS_AHEAD));
            *place = keys[*place as usize] as u32;
        }
        (count - u32::from(map.has_missing), map.has_missing)
    }
}

/// Puts the keys in buckets, notes each row's place among them, and returns where the buckets end.
fn distribute<T: Float>(level: Level, values: &[T], map: KeyMap, keys: &mut [u64], places: &mut [u32]) -> Vec<usize> {
    // The key of a missing value is the greatest.
    let shift = bit_length(map.key(f64::NAN)).saturating_sub(PREFIX_BITS);
    // For each prefix, first its number of rows, and then its bucket.
    let mut by_prefix = vec![0; 1 << PREFIX_BITS];
    // Until a row has its place, `places` holds its prefix.
    dispatch!(level, _ => for (prefix, &value) in places.iter_mut().zip(values) {
        *prefix = (map.key(value) >> shift) as u32;
    });
    places.iter().for_each(|&prefix| by_prefix[prefix as usize] += 1);

    let full = BUCKET_ROWS.max(values.len() / MOST_BUCKETS) as u32;
    // The next free place in each bucket.
    let mut next = vec![0];
    let mut rows_before = 0;
    for rows in &mut by_prefix {
        if *rows > 0 && rows_before - next[next.len() - 1] >= full {
            next.push(rows_before);
        }
        rows_before += std::mem::replace(rows, next.len() as u32 - 1);
    }

    // Keys are worked out a few at a time, in a loop that vectorises.
    let mut some_keys = [0; 256];
    for (places, values) in places.chunks_mut(some_keys.len()).zip(values.chunks(some_keys.len())) {
        dispatch!(level, _ => some_keys.iter_mut().zip(values).for_each(|(key, &value)| *key = map.key(value)));
        for (place, &key) in places.iter_mut().zip(&some_keys) {
            let next = &mut next[by_prefix[*place as usize] as usize];
            let free = *next;
            keys[free as usize] = key;
            *place = free;
            *next += 1;
            prefetch_line(keys.as_ptr().wrapping_add(*next as usize + KEYS_AHEAD));
        }
    }
    next.into_iter().map(|end| end as usize).collect()
}

/// Turns a column's values into keys that rise from zero, with missing values just above the rest.
#[derive(Clone, Copy)]
struct KeyMap {
    /// No value has an [`ordinal`] whose magnitude is from one to this. That would waste most of the range of keys.
    unused: i64,
    /// The least ordinal, compacted.
    low: i64,
    /// One more than the greatest ordinal of a number. It stands for missing values.
    high: i64,
    has_missing: bool,
}

impl KeyMap {
    #[inline(always)]
    fn of<T: Float>(values: &[T]) -> Self {
        let mut unused = i64::MAX as u64;
        let (mut low, mut high) = (i64::MAX, -i64::MAX);
        let mut any_missing = 0;
        for &value in values {
            let ordinal = ordinal(value);
            let is_missing = value.widen().is_nan();
            // Zero wraps to the greatest magnitude, and so does not count.
            unused = unused.min(ordinal.unsigned_abs().wrapping_sub(1));
            low = low.min(ordinal);
            high = high.max(if is_missing { -i64::MAX } else { ordinal });
            any_missing |= u64::from(is_missing);
        }
        let map = Self { unused: unused as i64, low: 0, high: high + 1, has_missing: any_missing != 0 };
        Self { low: map.compacted(low), ..map }
    }

    /// Moves an ordinal toward zero by `unused`. A missing value gets one more, as `high` may itself be an unused
    /// ordinal.
    #[inline(always)]
    fn compacted(self, ordinal: i64) -> i64 {
        let ordinal = ordinal.min(self.high);
        ordinal - ordinal.max(-self.unused).min(self.unused) + i64::from(ordinal == self.high)
    }

    #[inline(always)]
    fn key(self, value: impl Float) -> u64 {
        self.compacted(ordinal(value)).wrapping_sub(self.low) as u64
    }
}

/// An integer that sorts like the value. Both zeros give zero, and a missing value gives the greatest.
#[inline(always)]
fn ordinal(value: impl Float) -> i64 {
    let value = value.widen();
    // The bits of floats that are not negative sort like the floats.
    let magnitude = value.abs().to_bits() as i64;
    if value.is_nan() {
        i64::MAX
    } else if value < 0.0 {
        -magnitude
    } else {
        magnitude
    }
}

fn bit_length(key: u64) -> u32 {
    u64::BITS - key.leading_zeros()
}

/// Ranks one bucket, or the whole of a short column.
#[derive(Default)]
struct BucketSorter {
    /// The leading bits of each key, above its index.
    pairs: Vec<u64>,
    spare: Vec<u64>,
}

impl BucketSorter {
    /// Gives the keys ranks from `first` on, and returns the next rank. There must be a key.
    fn rank(&mut self, level: Level, keys: &[u64], first: u32, ranks: &mut [u32]) -> u32 {
        let pairs = &mut self.pairs;
        pairs.resize(keys.len(), 0);
        let sorted_bits = dispatch!(level, _ => pair_up(keys, pairs));
        sort_by_high_half(pairs, &mut self.spare, sorted_bits);
        let index = |pair: u64| pair as u32 as usize;
        let pairs = &mut pairs[..];
        let ranks = &mut ranks[..keys.len()];
        let mut at = 0;
        // The last key that was ranked, and the rank after its own. Keys are raised by one, so that zero stands for
        // none.
        let mut last = 0;
        let mut next = first;
        while let Some(&pair) = pairs.get(at) {
            let key = keys[index(pair)] + 1;
            if key >= last {
                next += u32::from(key != last);
                last = key;
                at += 1;
                ranks[index(pair)] = next - 1;
                continue;
            }
            // This key is out of order among those with the same leading bits. They are sorted, and ranked again.
            let is_tied = |other: &&u64| **other >> 32 == pair >> 32;
            let end = at + pairs[at..].iter().take_while(is_tied).count();
            at -= pairs[..at].iter().rev().take_while(is_tied).count();
            next = ranks[index(pairs[at])];
            last = 0;
            pairs[at..end].sort_unstable_by_key(|&pair| keys[index(pair)]);
        }
        next
    }
}

/// Pairs the leading bits of each key's distance from the least with the key's index. Returns how many bits it kept.
#[inline(always)]
fn pair_up(keys: &[u64], pairs: &mut [u64]) -> u32 {
    let (low, high) = keys.iter().fold((u64::MAX, 0), |(low, high), &key| (low.min(key), high.max(key)));
    let kept = bit_length(high - low).min(bit_length(keys.len() as u64) + SPARE_BITS).min(u32::BITS);
    let shift = bit_length(high - low) - kept;
    pairs
        .iter_mut()
        .zip(keys)
        .enumerate()
        .for_each(|(index, (pair, key))| *pair = (key - low) >> shift << 32 | index as u64);
    kept
}
