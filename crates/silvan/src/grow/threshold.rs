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

/// A number near `wanted` that is at least `below` and less than `above`. It is a float32 where one lies between them,
/// which the fast walk compares exactly and a file stores in half the room.
#[inline]
fn separating(wanted: f64, below: f64, above: f64) -> f64 {
    let separates = |threshold: f64| below <= threshold && threshold < above;
    let nearest = wanted as f32;
    if separates(nearest.into()) {
        return f64::from(nearest) + 0.0;
    }
    [nearest.next_down().into(), wanted].into_iter().find(|&threshold| separates(threshold)).unwrap_or(below) + 0.0
}
