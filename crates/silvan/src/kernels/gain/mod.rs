//! Scores a vector of cuts from the sums to their left.
//!
//! A *plane* is one quantity that is summed over rows: the weight of one class, or the weighted target. With `L` and
//! `R` its sums on either side of a cut, and `l` and `r` the weights there, every gain here is a function of the
//! *centred difference* `d = L·r − R·l`. The differences of all classes add up to zero, so the heaviest class takes its
//! own from the others. Large sums then never cancel, and float32 sees a class of five rows among millions.
//!
//! A cut's *gain* is the fall in weight times impurity. Its *score* is a sum over the planes:
//!
//! | impurity | term of a plane, with `T = L + R` | score |
//! |---|---|---|
//! | Gini, variance | `d² / (l·r)` | the gain times `l + r` |
//! | entropy, Poisson | `L·ln(1 + d/(T·l)) + R·ln(1 − d/(T·r))` | the gain |

mod best;
#[cfg(test)]
mod tests;

use fearless_simd::prelude::*;

use super::vector::{MANTISSA_BITS, low_bits};
pub(crate) use best::{Best, Overall};

/// The score of a cut that is not allowed. All others are at least zero.
pub(crate) const BLOCKED: f32 = -1.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Impurity {
    Gini,
    /// Of one or more planes that, unlike classes, do not add up to the weight.
    Variance,
    Entropy,
    /// Of one plane of targets that are not shifted. Its term is that of a single class under entropy.
    Poisson,
}

/// Collects the planes of one vector of cuts.
pub(crate) struct Gain<S: Simd> {
    impurity: Impurity,
    /// `l` and `r`.
    left: S::f32s,
    right: S::f32s,
    /// The sums, over the planes so far, of their terms and of their `d`.
    terms: S::f32s,
    differences: S::f32s,
}

impl<S: Simd> Gain<S> {
    #[inline(always)]
    pub fn new(simd: S, impurity: Impurity, left_weight: S::i32s, weight: S::i32s) -> Self {
        let (left, right) = sides::<S>(left_weight, weight);
        let zero = S::f32s::splat(simd, 0.0);
        Self { impurity, left, right, terms: zero, differences: zero }
    }

    #[inline(always)]
    pub fn add_plane(&mut self, left_sum: S::i32s, total: S::i32s) {
        let (left, right) = sides::<S>(left_sum, total);
        let difference = left * self.right - right * self.left;
        self.differences += difference;
        self.terms += self.term(left_sum, total, difference);
    }

    /// The scores. The arguments describe the one class that was not added as a plane; only entropy needs them.
    #[inline(always)]
    pub fn finish(self, left_sum: S::i32s, total: S::i32s) -> S::f32s {
        let terms = match self.impurity {
            Impurity::Variance | Impurity::Poisson => self.terms,
            _ => self.terms + self.term(left_sum, total, -self.differences),
        };
        let product = self.left * self.right;
        let scores = match self.impurity {
            Impurity::Gini | Impurity::Variance => terms / product,
            Impurity::Entropy | Impurity::Poisson => {
                // Rounding can take a gain of zero below it.
                terms.simd_gt(0.0).select(terms, S::f32s::splat(terms.token(), 0.0))
            }
        };
        product.simd_gt(0.0).select(scores, S::f32s::splat(terms.token(), BLOCKED))
    }

    /// The term of one plane. For Gini and variance, [`Self::finish`] divides by `l·r` once for all planes.
    #[inline(always)]
    fn term(&self, left_sum: S::i32s, total: S::i32s, difference: S::f32s) -> S::f32s {
        match self.impurity {
            Impurity::Gini | Impurity::Variance => difference * difference,
            Impurity::Entropy | Impurity::Poisson => {
                let (left, right) = sides::<S>(left_sum, total);
                let excess = difference * total.to_float::<S::f32s>().recip();
                left * ln_1p::<S>(excess / self.left) + right * ln_1p::<S>(-excess / self.right)
            }
        }
    }
}

/// A sum on the left and on the right. The subtraction comes first, while it is exact.
#[inline(always)]
fn sides<S: Simd>(left: S::i32s, total: S::i32s) -> (S::f32s, S::f32s) {
    (left.to_float(), (total - left).to_float())
}

/// Scores cuts from words that hold a weight in their low `bits`, and one plane above it.
#[inline(always)]
pub(crate) fn score_words<S: Simd>(simd: S, impurity: Impurity, left: S::i32s, total: S::i32s, bits: u32) -> S::f32s {
    let (left_weight, left_sum) = (left & low_bits(bits), left >> bits);
    let (weight, sum) = (total & low_bits(bits), total >> bits);
    let mut gain = Gain::new(simd, impurity, left_weight, weight);
    gain.add_plane(left_sum, sum);
    gain.finish(left_weight - left_sum, weight - sum)
}

/// Gini scores at a cost that does not grow with the classes.
///
/// From its low end, a word holds `l` in `bits` bits, and then `Σ L·T` and `Σ L²` over the classes in twice as many
/// each. `total` is the word of the whole node. Up to 6 bits, every step is exact. With `n = l + r`, `d = L·n − T·l`,
/// so
///
/// `Σ d² = n·(n·Σ L² − l·Σ L·T) − l·(n·Σ L·T − l·Σ T²)`
#[inline(always)]
pub(crate) fn gini_of_moments<S: Simd>(left: S::i32s, total: S::i32s, bits: u32) -> S::f32s {
    let weight: S::f32s = (total & low_bits(bits)).to_float();
    let total_squares: S::f32s = (total >> (3 * bits)).to_float();
    let left_weight: S::f32s = (left & low_bits(bits)).to_float();
    let left_squares: S::f32s = (left >> (3 * bits)).to_float();
    let cross: S::f32s = (left >> bits & low_bits(2 * bits)).to_float();
    let terms = weight * (weight * left_squares - left_weight * cross)
        - left_weight * (weight * cross - left_weight * total_squares);
    let product = left_weight * (weight - left_weight);
    product.simd_gt(0.0).select(terms / product, S::f32s::splat(terms.token(), BLOCKED))
}

/// `ln(1 + x)`, accurate for small `x` and finite at −1.
///
/// With `1 + x = m·2ᵉ` for `m` from `√½` to `√2`, and `s = (m − 1) / (m + 1)`:
///
/// `ln(1 + x) = e·ln 2 + 2·(s + s³/3 + s⁵/5 + s⁷/7 + …)`
#[inline(always)]
fn ln_1p<S: Simd>(x: S::f32s) -> S::f32s {
    const ROOT_HALF: i32 = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    const FLOOR: i32 = 1e-10f32.to_bits() as i32;
    // The bits of positive floats sort like the floats, and those of negative floats lie below them.
    let bits = (x + 1.0).bitcast::<S::i32s>().max(FLOOR);
    // Subtracting the bits of √½ makes the exponent step up at √2 instead of at 2.
    let exponent = (bits - ROOT_HALF) >> MANTISSA_BITS;
    let mantissa: S::f32s = (bits - (exponent << MANTISSA_BITS)).bitcast();
    // This is `m − 1`. Where `e` is zero, `x` itself still has the digits that adding one lost.
    let reduced = exponent.simd_eq(0).select(x, mantissa - 1.0);
    let ratio = reduced / (reduced + 2.0);
    let square = ratio * ratio;
    let series = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0;
    ratio * series + exponent.to_float::<S::f32s>() * std::f32::consts::LN_2
}
