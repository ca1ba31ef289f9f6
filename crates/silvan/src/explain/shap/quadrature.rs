//! Gauss–Legendre quadrature on the interval from 0 to 1.

use std::f64::consts::PI;

#[derive(Clone, Copy)]
pub(super) struct Point {
    pub at: f64,
    pub weight: f64,
    /// `1 / (1 − at)`.
    pub inverse_rest: f64,
}

/// The points that a path of so many distinct features needs. Half as many are exact. Since each factor of the
/// integrand stays within 0 and 1, the error of n points is also below `exp(−2n²/features)`, which spares long paths.
pub(super) fn points_for(features: usize) -> usize {
    features.div_ceil(2).min((25 * features).isqrt() + 1).max(1)
}

pub(super) fn gauss_legendre(count: usize) -> Vec<Point> {
    let point = |index: usize| {
        let mut root = libm::cos(PI * (index as f64 + 0.75) / (count as f64 + 0.5));
        for _ in 0..6 {
            let (value, slope) = legendre(count, root);
            root -= value / slope;
        }
        let (at, slope) = ((1.0 - root) / 2.0, legendre(count, root).1);
        Point { at, weight: 1.0 / ((1.0 - root) * (1.0 + root) * slope * slope), inverse_rest: 1.0 / (1.0 - at) }
    };
    (0..count).map(point).collect()
}

/// The value and the slope of a Legendre polynomial.
fn legendre(degree: usize, x: f64) -> (f64, f64) {
    let (value, previous) = (1..=degree)
        .map(|n| n as f64)
        .fold((1.0, 0.0), |(value, previous), n| (((2.0 * n - 1.0) * x * value - (n - 1.0) * previous) / n, value));
    (value, degree as f64 * (previous - x * value) / ((1.0 - x) * (1.0 + x)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_points_integrate_every_product_of_a_path() {
        for features in [1, 2, 5, 14, 99, 120, 1000] {
            let points = gauss_legendre(points_for(features));
            for present in [0, (features - 1) / 3, features - 1] {
                let absent = features - 1 - present;
                let product = |t: f64| t.powi(present as i32) * (1.0 - t).powi(absent as i32);
                let ways: f64 = (1..=present).map(|k| (absent + k) as f64 / k as f64).product();
                let integral: f64 = points.iter().map(|point| point.weight * product(point.at)).sum();
                assert!((integral * ways * features as f64 - 1.0).abs() < 1e-10, "{present} of {features}");
            }
        }
    }
}
