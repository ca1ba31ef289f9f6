//! Random streams. They are our own, so that no library upgrade changes a model, and so that they inline.

/// Derives an unrelated key from a key and a number, such as a tree's index or a child's side.
#[inline(always)]
pub(crate) fn mix(key: u64, number: u64) -> u64 {
    Random::new(Random::new(key).bits() ^ number).bits()
}

/// What a tree's seed is used for; each use has a stream of its own. Saved models rely on these numbers.
#[derive(Clone, Copy)]
pub(crate) enum Purpose {
    Bag = 0,
    Features = 1,
    Levels = 2,
    Root = 3,
    Balance = 4,
    Shuffle = 5,
}

impl Purpose {
    pub fn key(self, seed: u64) -> u64 {
        mix(seed, self as u64)
    }
}

const STEP: u64 = 0x9E37_79B9_7F4A_7C15;

/// SplitMix64, whose state is just a counter.
pub(crate) struct Random(u64);

impl Random {
    #[inline(always)]
    pub fn new(key: u64) -> Self {
        Self(key)
    }

    #[inline(always)]
    pub fn bits(&mut self) -> u64 {
        self.0 = self.0.wrapping_add(STEP);
        let stir = |bits: u64, shift: u32, factor: u64| (bits ^ bits >> shift).wrapping_mul(factor);
        stir(stir(stir(self.0, 30, 0xBF58_476D_1CE4_E5B9), 27, 0x94D0_49BB_1331_11EB), 31, 1)
    }

    /// Skips so many draws, and returns a stream that begins with them.
    pub fn set_aside(&mut self, draws: usize) -> Self {
        let after = self.0.wrapping_add(STEP.wrapping_mul(draws as u64));
        Self(std::mem::replace(&mut self.0, after))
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

    /// Exponentially distributed, with a mean of one.
    pub fn waiting_time(&mut self) -> f64 {
        -libm::log(1.0 - self.fraction())
    }

    /// Uniform in `[0, 1)`.
    #[inline(always)]
    pub fn fraction(&mut self) -> f64 {
        (self.bits() >> 11) as f64 / (1u64 << 53) as f64
    }
}

#[cfg(test)]
mod tests {
    use rand_xoshiro::SplitMix64;
    use rand_xoshiro::rand_core::{Rng, SeedableRng};

    use super::*;

    /// Saved models draw their bags again from this stream.
    #[test]
    fn the_stream_is_splitmix64() {
        for key in [0, 7, u64::MAX] {
            let (mut own, mut reference) = (Random::new(key), SplitMix64::seed_from_u64(key));
            assert!((0..100).all(|_| own.bits() == reference.next_u64()));
        }
    }
}
