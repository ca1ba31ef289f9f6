//! `exp` and `ln` in float32, without branches, so that loops over them are vectorised.

use std::f32::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use crate::kernels::vector::MANTISSA_BITS;

/// A float32 of this size has no bits below the point, so adding it rounds, and leaves the integer in the low bits.
const ROUNDER: f32 = (3 << (MANTISSA_BITS - 1)) as f32;
/// Sums of many results then stay finite, and no product with one becomes subnormal, which would be slow.
const GREATEST_EXPONENT: f32 = 50.0;

/// The nearest integer, of a value below 2²² in size.
#[inline(always)]
pub(crate) fn nearest(value: f32) -> i32 {
    ((value + ROUNDER).to_bits() as i32).wrapping_sub(ROUNDER.to_bits() as i32)
}

/// `eˣ`, with `x` limited to ±50.
#[inline(always)]
pub(crate) fn exp(x: f32) -> f32 {
    // eˣ = 2ⁿ · eʳ, where r = x − n · ln 2 is small. The first part of ln 2 is so short that its product is exact.
    const LN_2_HIGH: f32 = 355.0 / 512.0;
    const LN_2_LOW: f32 = (std::f64::consts::LN_2 - LN_2_HIGH as f64) as f32;
    let x = x.clamp(-GREATEST_EXPONENT, GREATEST_EXPONENT);
    let n = nearest(x * LOG2_E);
    let r = x - n as f32 * LN_2_HIGH - n as f32 * LN_2_LOW;
    let series = [720.0, 120.0, 24.0, 6.0, 2.0, 1.0, 1.0].iter().fold(0.0, |sum, factorial| sum * r + 1.0 / factorial);
    f32::from_bits(f32::to_bits(series).wrapping_add_signed(n << MANTISSA_BITS))
}

/// The natural logarithm of a positive, normal number.
#[inline(always)]
pub(crate) fn ln(x: f32) -> f32 {
    // x = 2ⁿ · m, with m between √½ and √2, and ln m = 2 · (s + s³/3 + s⁵/5 + …) for s = (m − 1) / (m + 1).
    let n = (x.to_bits() as i32 - FRAC_1_SQRT_2.to_bits() as i32) >> MANTISSA_BITS;
    let m = f32::from_bits(x.to_bits().wrapping_add_signed(-n << MANTISSA_BITS));
    let s = (m - 1.0) / (m + 1.0);
    let series = [9.0, 7.0, 5.0, 3.0, 1.0].iter().fold(0.0, |sum, odd| sum * (s * s) + 2.0 / odd);
    n as f32 * LN_2 + s * series
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn both_equal_their_plain_twins_to_float32_precision() {
        for x in (-5000..=5000).map(|step| step as f32 / 100.0) {
            let power = libm::exp(x.into());
            assert!((f64::from(exp(x)) / power - 1.0).abs() < 4e-7, "exp({x})");
            let logarithm = libm::log((power as f32).into());
            assert!((f64::from(ln(power as f32)) - logarithm).abs() <= 3e-7 * logarithm.abs(), "ln({power})");
        }
        assert_eq!((exp(0.0), ln(1.0), exp(1e30)), (1.0, 0.0, exp(50.0)));
    }
}
