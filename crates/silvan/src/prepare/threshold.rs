//! Chooses the number that stands for a cut between two values.

use crate::data::{Float, last_rounding_within};

/// The midpoint of two values, the first of which is lower.
#[inline]
pub(crate) fn midway(below: f64, above: f64) -> f64 {
    separating(below.midpoint(above), below, above)
}

/// The point this `fraction` of the way between two values.
#[inline]
pub(crate) fn partway(below: f64, above: f64, fraction: f64) -> f64 {
    separating((below * (1.0 - fraction) + above * fraction).max(below), below, above)
}

/// The midpoint of two decimals may fall short of the decimal between them by this share, through rounding.
const SHORTFALL: f64 = 1e-12;
/// Float32 holds every whole number up to this one.
const LAST_EXACT_INTEGER: f64 = (1 << f32::MANTISSA_DIGITS) as f64;

/// A number near `wanted` that is at least `below` and less than `above`.
///
/// A float32 is preferred, since prediction compares it as it is and a file stores it in half the room. Other tools
/// round their inputs to float32, so that must move neither the two values nor one at `wanted` across it.
#[inline]
fn separating(wanted: f64, below: f64, above: f64) -> f64 {
    let rounded = |value: f64| f64::from(value as f32);
    let separates = |threshold: f64| below <= threshold && threshold < above && threshold < rounded(above);
    let is_near = |threshold: f64| (threshold - wanted).abs() <= above / 16.0 - below / 16.0;
    let are_float32 = rounded(below) == below && rounded(above) == above;
    let threshold = if are_float32 && wanted.abs() <= LAST_EXACT_INTEGER {
        // Such data is usually float32 throughout, so nothing will be rounded.
        if separates(rounded(wanted)) { rounded(wanted) } else { (above as f32).next_down().into() }
    } else if rounded(below) < rounded(above) {
        // A value at `wanted` is then below the threshold, and so is its nearest float32.
        let upward = f64::from((wanted + wanted.abs() * if are_float32 { 0.0 } else { SHORTFALL }).round_up());
        if separates(upward) && (is_near(upward) || are_float32) {
            upward
        } else {
            at_rounding_border(wanted, below, above)
        }
    } else if wanted < above {
        wanted
    } else {
        below
    };
    // Adding zero turns −0 into 0.
    threshold + 0.0
}

/// The point near `wanted` at which rounding changes from one float32 to the next. No value at all is rounded across.
fn at_rounding_border(wanted: f64, below: f64, above: f64) -> f64 {
    let border = last_rounding_within(wanted.clamp((below as f32).into(), (above as f32).next_down().into()));
    let is_in_range = (below as f32).is_finite() && (above as f32).is_finite();
    if is_in_range { border } else { wanted.min(above.next_down()) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_midpoint_is_rounded_only_where_that_does_no_harm() {
        assert_eq!(midway(0.1, 0.3), 0.2f32.into());
        assert_eq!(midway(20_240_104.0, 20_240_105.0), 20_240_104.5);
        assert_eq!((midway(0.0, 1e-50), midway(0.0, 1e300)), (5e-51, 5e299));
        assert_eq!(midway(1f32.next_up().into(), 1f32.next_up().next_up().into()), 1f32.next_up().into());
    }

    #[test]
    fn rounding_to_float32_moves_no_decimal_across_a_threshold() {
        let mut random = crate::sample::Random::new(0);
        for _ in 0..200_000 {
            let unit = [1.0, 10.0, 100.0, 1e4, 1e6, 1e12][random.below(6)];
            let reach = [30, 5000, 40_000_000][random.below(3)];
            let middle = random.below(2 * reach) as f64 - reach as f64;
            let step = [1.0, 2.0, 7.0, 300.0][random.below(4)];
            let [below, middle, above] = [middle - step, middle, middle + step].map(|count| count / unit);
            let threshold = midway(below, above);
            assert!(below <= threshold && threshold < above);
            for value in [below, middle, above].into_iter().filter(|_| (below as f32) < above as f32) {
                assert_eq!(value <= threshold, f64::from(value as f32) <= threshold, "{value} of {below}..{above}");
            }
        }
    }
}
