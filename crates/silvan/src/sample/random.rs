//! Random streams. The bounded draws are our own, so that no library upgrade changes a model.

use rand_xoshiro::SplitMix64;
use rand_xoshiro::rand_core::{Rng, SeedableRng};

/// Derives an unrelated key from a key and a number, such as a tree's index or a child's side.
#[inline(always)]
pub(crate) fn mix(key: u64, number: u64) -> u64 {
    Random::new(Random::new(key).bits() ^ number).bits()
}

/// What a tree's seed is used for; each use has a stream of its own.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Bag,
    Features,
    Levels,
    Root,
    Balance,
    Shuffle,
}

impl Purpose {
    pub fn key(self, seed: u64) -> u64 {
        mix(seed, self as u64)
    }
}

pub(crate) struct Random(SplitMix64);

impl Random {
    #[inline(always)]
    pub fn new(key: u64) -> Self {
        Self(SplitMix64::seed_from_u64(key))
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0.next_u64()
    }

    /// The bias is at most `bound / 2^64`.
    #[inline(always)]
    pub fn below(&mut self, bound: usize) -> usize {
        ((u128::from(self.bits()) * bound as u128) >> 64) as usize
    }

    /// The same as [`Self::below`], from products that vectors can form.
    #[inline(always)]
    pub fn below_u32(&mut self, bound: u32) -> u32 {
        let (bits, bound) = (self.bits(), u64::from(bound));
        (((bits >> 32) * bound + ((u64::from(bits as u32) * bound) >> 32)) >> 32) as u32
    }

    /// Calls `take` with `count` distinct numbers below `bound`, rising.
    #[inline]
    pub fn choose(&mut self, mut count: usize, bound: usize, mut take: impl FnMut(usize)) {
        for index in 0..bound {
            if self.below(bound - index) < count {
                take(index);
                count -= 1;
            }
        }
    }

    /// Keeps at most `count` of the items, in a random order.
    pub fn sample<T>(&mut self, items: &mut Vec<T>, count: usize) {
        let len = items.len();
        (0..count.min(len)).for_each(|place| items.swap(place, place + self.below(len - place)));
        items.truncate(count);
    }

    /// Uniform in `[0, 1)`.
    #[inline(always)]
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}
