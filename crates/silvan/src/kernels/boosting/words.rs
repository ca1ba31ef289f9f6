//! A row's gradient, hessian and count as fields of one integer, so that one addition sums all three.
//!
//! Sums of integers are exact in any order. So every thread count gives one tree, and a node's sums less one child's
//! are exactly the other child's. The fields hold the sums of one *batch* of rows, which are then widened to [`Sums`].

use std::ops::{Add, Sub};

use super::math::nearest;

/// From the top: the gradient with its sign, the hessian and the count.
pub(crate) type Word = i64;

pub(super) const COUNT_BITS: u32 = 13;
pub(super) const HESSIAN_BITS: u32 = 25;
/// The most rows in a batch.
pub(crate) const BATCH: usize = (1 << COUNT_BITS) - 1;

/// The sums of some rows, in the units of a [`Scale`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Sums {
    pub gradient: i32,
    pub hessian: i32,
    pub rows: i32,
}

impl Sums {
    #[inline(always)]
    pub fn of(word: Word) -> Self {
        Self {
            gradient: (word >> (HESSIAN_BITS + COUNT_BITS)) as i32,
            hessian: (word >> COUNT_BITS) as i32 & ((1 << HESSIAN_BITS) - 1),
            rows: word as i32 & BATCH as i32,
        }
    }
}

impl Add for Sums {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        let (gradient, hessian) = (self.gradient + other.gradient, self.hessian + other.hessian);
        Self { gradient, hessian, rows: self.rows + other.rows }
    }
}

impl Sub for Sums {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        let (gradient, hessian) = (self.gradient - other.gradient, self.hessian - other.hessian);
        Self { gradient, hessian, rows: self.rows - other.rows }
    }
}

/// The sum and the greatest of some absolute values.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Magnitude {
    pub sum: f64,
    pub greatest: f64,
}

impl Magnitude {
    pub fn join(self, other: Self) -> Self {
        Self { sum: self.sum + other.sum, greatest: self.greatest.max(other.greatest) }
    }

    /// The greatest power of two by which the values can be multiplied, so that each can be rounded, any batch fits
    /// its field, and all together fit an `i32`. Rounding may add one to each.
    fn factor(self) -> f32 {
        let of_batch = self.sum.min(self.greatest * BATCH as f64);
        let bounds = [(21, self.greatest), (HESSIAN_BITS, 1.001 * of_batch), (30, self.sum)];
        let most = bounds.iter().fold(1e30, |most, &(bits, size)| (f64::from(1 << bits) / size).min(most));
        libm::ldexpf(1.0, libm::ilogb(most))
    }
}

/// The units in a gradient of one, and in a hessian of one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scale {
    pub gradient: f32,
    pub hessian: f32,
}

impl Scale {
    /// The finest one for rows with these gradients and hessians, unless they are not finite.
    pub fn new([gradients, hessians]: [Magnitude; 2]) -> Option<Self> {
        (gradients.sum + hessians.sum)
            .is_finite()
            .then(|| Self { gradient: gradients.factor(), hessian: hessians.factor() })
    }

    /// Rounds up or down at random, so that values below one unit still add up rightly. `key` differs for each row
    /// and tree.
    #[inline(always)]
    pub fn word(self, gradient: f32, hessian: f32, key: u32) -> Word {
        let stirred = key.wrapping_mul(0x9E37_79B1);
        let noise = (stirred ^ stirred >> 15).wrapping_mul(0x85EB_CA6B);
        let dither = |byte: u32| (byte as i32 as f32 - 127.5) / 256.0;
        let gradient = nearest(gradient * self.gradient + dither(noise >> 24));
        let hessian = nearest(hessian * self.hessian + dither(noise >> 16 & 0xFF));
        Word::from(gradient) << (HESSIAN_BITS + COUNT_BITS) | Word::from(hessian as u32) << COUNT_BITS | 1
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn scale_for(sum: f64, greatest: f64) -> Scale {
        Scale::new([Magnitude { sum, greatest }; 2]).unwrap()
    }

    #[test]
    fn a_batch_of_the_greatest_values_fits_its_fields() {
        for (value, rows) in [(1.0, BATCH), (0.999, 100_000), (3e-9, 50), (7e20, 400_000_000)] {
            let (scale, batch) = (scale_for(f64::from(value) * rows as f64, value.into()), rows.min(BATCH));
            for sign in [1.0, -1.0] {
                let sums = Sums::of((0..batch as u32).map(|key| scale.word(sign * value, value, key)).sum());
                let expected = value * scale.gradient * batch as f32;
                assert_eq!(sums.rows as usize, batch);
                assert!((sums.gradient as f32 / expected - sign).abs() < 0.01, "{value} {rows}");
                assert!((sums.hessian as f32 / expected - 1.0).abs() < 0.01, "{value} {rows}");
            }
        }
    }

    #[test]
    fn values_below_one_unit_add_up() {
        let scale = Scale { gradient: 1.0, hessian: 1.0 };
        let sums = Sums::of((0..8000).map(|key| scale.word(-0.1, 0.05, key)).sum());
        assert!((-900..-700).contains(&sums.gradient) && (330..470).contains(&sums.hessian), "{sums:?}");
    }
}
