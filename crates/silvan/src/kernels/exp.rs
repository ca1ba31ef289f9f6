//! `eˣ` in float64 without branches or tables, so that loops over it are vectorised.

use std::f64::consts::LOG2_E;

const MANTISSA_BITS: u32 = f64::MANTISSA_DIGITS - 1;
const EXPONENT_BIAS: f64 = 1023.0;
/// A float64 of this size has no bits below the point, so adding it rounds, and leaves the integer in the low bits.
const ROUNDER: f64 = (3u64 << (MANTISSA_BITS - 1)) as f64;
/// Beyond this size of `x`, the result is zero or infinite.
const LARGEST_EXPONENT: f64 = 750.0;
/// The first 32 bits of ln 2, whose product with any exponent is exact, and the rest.
const LN_2_HIGH: f64 = 2_977_044_471.0 / 4_294_967_296.0;
const LN_2_LOW: f64 = 1.908_214_929_270_587_7e-10;
/// From 13! down to 2!. Later terms of the series are lost in rounding.
const FACTORIALS: [f64; 12] = [
    6_227_020_800.0,
    479_001_600.0,
    39_916_800.0,
    3_628_800.0,
    362_880.0,
    40_320.0,
    5040.0,
    720.0,
    120.0,
    24.0,
    6.0,
    2.0,
];

#[inline(always)]
pub(crate) fn exp(x: f64) -> f64 {
    // eˣ = 2ⁿ · eʳ, where r = x − n · ln 2 is small.
    let x = x.clamp(-LARGEST_EXPONENT, LARGEST_EXPONENT);
    let n = nearest(x * LOG2_E);
    let r = x - n * LN_2_HIGH - n * LN_2_LOW;
    let tail = FACTORIALS.iter().fold(0.0, |sum, factorial| sum * r + 1.0 / factorial);
    // 2ⁿ itself may be out of range, but its two halves are not.
    let half = nearest(n / 2.0);
    (1.0 + (r + r * r * tail)) * power_of_two(half) * power_of_two(n - half)
}

#[inline(always)]
fn nearest(value: f64) -> f64 {
    value + ROUNDER - ROUNDER
}

#[inline(always)]
fn power_of_two(exponent: f64) -> f64 {
    f64::from_bits((exponent + (ROUNDER + EXPONENT_BIAS)).to_bits() << MANTISSA_BITS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_is_at_most_one_float_from_its_plain_twin() {
        for x in (-80_000..=80_000).flat_map(|step| [f64::from(step) / 100.1, f64::from(step) / 1e5]) {
            assert!(exp(x).to_bits().abs_diff(libm::exp(x).to_bits()) <= 1, "exp({x})");
        }
        assert_eq!([0.0, f64::NEG_INFINITY, f64::MAX].map(exp), [1.0, 0.0, f64::INFINITY]);
    }
}
