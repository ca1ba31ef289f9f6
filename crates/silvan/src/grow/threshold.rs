//! Chooses the number that stands for a cut between two values.

/// The midpoint of two values, the first of which is lower.
#[inline]
pub(super) fn midway(below: f64, above: f64) -> f64 {
    separating(below.midpoint(above), below, above)
}

/// The point this `fraction` of the way between two values.
#[inline]
pub(super) fn partway(below: f64, above: f64, fraction: f64) -> f64 {
    separating((below * (1.0 - fraction) + above * fraction).max(below), below, above)
}

/// A number near `wanted` that is at least `below` and less than `above`.
///
/// A float32 is preferred, since prediction compares it as it is and a file stores it in half the room. It is taken if
/// it lies within a sixteenth of the values' distance from `wanted`, or if both values are float32 themselves.
#[inline]
fn separating(wanted: f64, below: f64, above: f64) -> f64 {
    let separates = |threshold: f64| below <= threshold && threshold < above;
    let is_float32 = |value: f64| f64::from(value as f32) == value;
    let nearest = f64::from(wanted as f32);
    let threshold = if separates(nearest) && (nearest - wanted).abs() <= above / 16.0 - below / 16.0 {
        nearest
    } else if is_float32(below) && is_float32(above) {
        if separates(nearest) { nearest } else { (above as f32).next_down().into() }
    } else if separates(wanted) {
        wanted
    } else {
        below
    };
    // Adding zero turns −0 into 0.
    threshold + 0.0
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
}
