//! Loads, stores and reductions over padded slices.
//!
//! A kernel takes a slice with its true length beside it. It may read, and where it says so write, whole vectors past
//! that length, which spares it a scalar tail.

#![allow(unsafe_code)]

use fearless_simd::prelude::*;

/// The elements that must follow the true length: two of the widest vectors.
pub(crate) const PADDING: usize = 32;

/// The lanes of the widest vector of `i32`.
pub(crate) const MOST_LANES: usize = 16;

/// The bits of an `f32` below its exponent.
pub(super) const MANTISSA_BITS: u32 = f32::MANTISSA_DIGITS - 1;
/// What an `f32` adds to its exponent before storing it.
const EXPONENT_BIAS: i32 = 127;

const INDICES: [i32; MOST_LANES] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];

/// The lanes of a vector of `i32` at this SIMD level.
#[inline(always)]
pub(crate) fn lanes<S: Simd>() -> usize {
    S::i32s::LEN
}

/// The start of each vector that covers `len` elements.
#[inline(always)]
pub(crate) fn steps<S: Simd>(len: usize) -> impl Iterator<Item = usize> {
    (0..len.div_ceil(lanes::<S>())).map(|step| step * lanes::<S>())
}

/// The same value in every lane.
#[inline(always)]
pub(crate) fn splat<S: Simd>(simd: S, value: i32) -> S::i32s {
    S::i32s::splat(simd, value)
}

#[inline(always)]
pub(crate) fn load<S: Simd>(simd: S, slice: &[i32], at: usize) -> S::i32s {
    S::i32s::from_slice(simd, &slice[at..at + lanes::<S>()])
}

#[inline(always)]
pub(crate) fn store<S: Simd>(vector: S::i32s, slice: &mut [i32], at: usize) {
    vector.store_slice(&mut slice[at..at + lanes::<S>()]);
}

/// `at`, `at + 1` and so on.
#[inline(always)]
pub(crate) fn indices<S: Simd>(simd: S, at: usize) -> S::i32s {
    load(simd, &INDICES, 0) + at as i32
}

/// The lanes of the vector at `at` that lie within `len`.
#[inline(always)]
pub(crate) fn within<S: Simd>(simd: S, at: usize, len: usize) -> S::mask32s {
    indices(simd, 0).simd_lt(len as i32 - at as i32)
}

/// The lanes that a mask picks, moved to the front. The lanes behind them keep their values.
#[inline(always)]
pub(crate) fn compress<S: Simd>(vector: S::i32s, mask: S::mask32s) -> S::i32s {
    // The form that fills with zeros waits for the last result in its register on AMD's Zen, which halves the speed.
    vector.compress_merge(mask, vector)
}

/// The entry at each index. An index that is out of range gives the last.
#[inline(always)]
pub(crate) fn look_up<S: Simd>(entries: &[i32], indices: S::i32s) -> S::i32s {
    let last = entries.len().checked_sub(1).expect("there is an entry to look up");
    let indices = indices.cast_unsigned().min(last.min(u32::MAX as usize) as u32);
    // SAFETY: every index was just limited to that of the last entry.
    S::i32s::from_fn(
        indices.token(),
        #[inline(always)]
        |lane| *unsafe { entries.get_unchecked(indices[lane] as usize) },
    )
}

/// The indices of the set bits, rising.
#[inline(always)]
pub(crate) fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let index = (bits != 0).then_some(bits.trailing_zeros() as usize)?;
        // Clears the lowest set bit.
        bits &= bits - 1;
        Some(index)
    })
}

/// The number of bits in each positive value.
#[inline(always)]
pub(crate) fn bit_lengths<S: Simd>(values: S::i32s) -> S::i32s {
    // The length is one more than the value's exponent as a float. With the bit below the highest cleared, the
    // conversion cannot round up to the next power of two.
    let floats: S::f32s = (values & !(values >> 1)).to_float();
    (floats.bitcast::<S::i32s>() >> MANTISSA_BITS) - (EXPONENT_BIAS - 1)
}

/// The integer whose lowest `count` bits are set. `count` is at most 30.
#[inline(always)]
pub(super) fn low_bits(count: u32) -> i32 {
    (1 << count) - 1
}

/// The least and the greatest of `len` values, of which there is at least one.
#[inline(always)]
pub(crate) fn extent<S: Simd>(simd: S, values: &[i32], len: usize) -> (i32, i32) {
    let first = splat(simd, values[0]);
    let last = (len - 1) / lanes::<S>() * lanes::<S>();
    // The last vector may be partial. The first value stands in for its padding.
    let mut low = within(simd, last, len).select(load(simd, values, last), first);
    let mut high = low;
    for chunk in values[..last].chunks_exact(lanes::<S>()) {
        let vector = S::i32s::from_slice(simd, chunk);
        (low, high) = (low.min(vector), high.max(vector));
    }
    (low.reduce_min(), high.reduce_max())
}

/// The greatest value that is at most `cut`, or −1.
#[inline(always)]
pub(crate) fn greatest_up_to<S: Simd>(simd: S, values: &[i32], len: usize, cut: i32) -> i32 {
    greatest_where(
        simd,
        values,
        len,
        #[inline(always)]
        |at| load(simd, values, at).simd_le(cut),
    )
}

/// The greatest of `len` values that are picked, or −1. `picks` gives the mask of the vector that begins at an index.
#[inline(always)]
pub(super) fn greatest_where<S: Simd>(simd: S, values: &[i32], len: usize, picks: impl Fn(usize) -> S::mask32s) -> i32 {
    let mut greatest = splat(simd, -1);
    for at in steps::<S>(len) {
        let is_picked = picks(at) & within(simd, at, len);
        greatest = is_picked.select(greatest.max(load(simd, values, at)), greatest);
    }
    greatest.reduce_max()
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::{random_padded, supported_levels};
    use crate::sample::Random;

    #[test]
    fn bit_lengths_equal_their_plain_twin() {
        for value in (0..31).flat_map(|bits| [1 << bits, i32::MAX >> bits]) {
            for level in supported_levels() {
                let length = dispatch!(level, simd => length_of(simd, value));
                assert_eq!(length, value.ilog2() as i32 + 1);
            }
        }
        fn length_of<S: Simd>(simd: S, value: i32) -> i32 {
            bit_lengths::<S>(splat(simd, value))[0]
        }
    }

    #[test]
    fn reductions_equal_their_plain_twins() {
        let random = &mut Random::new(0);
        for (level, len) in supported_levels().into_iter().flat_map(|level| (1..70).map(move |len| (level, len))) {
            let values = random_padded(random, len, 1000);
            let plain = (*values[..len].iter().min().unwrap(), *values[..len].iter().max().unwrap());
            assert_eq!(dispatch!(level, simd => extent(simd, &values, len)), plain);
            let plain = values[..len].iter().copied().filter(|&value| value <= 150).max().unwrap_or(-1);
            assert_eq!(dispatch!(level, simd => greatest_up_to(simd, &values, len, 150)), plain);
        }
    }

    #[test]
    fn an_index_out_of_range_looks_up_the_last_entry() {
        fn check<S: Simd>(simd: S) {
            let entries = [10, 20, 30];
            let wanted = indices(simd, 0) - 1;
            let plain = wanted.as_slice().iter().map(|&index| *entries.get(index as usize).unwrap_or(&30));
            assert_eq!(look_up::<S>(&entries, wanted).as_slice(), Vec::from_iter(plain));
        }
        for level in supported_levels() {
            dispatch!(level, simd => check(simd));
        }
    }

    #[test]
    fn set_bits_equal_their_plain_twin() {
        for bits in [0, 1, 0b1011_0100, 1 << 63, u64::MAX] {
            assert!(set_bits(bits).eq((0..64).filter(|index| bits >> index & 1 == 1)));
        }
    }
}
