//! Finds the splits of a grown tree that pruning turns into leaves.

use super::training::Training;
use crate::model::{NodeStats, Tree, node_values, weakest_links};

/// Minimal cost-complexity pruning: the branches that save less impurity than their leaves cost.
pub(super) fn by_cost_complexity(tree: &Tree, training: &Training) -> Vec<usize> {
    let alpha = training.plan.ccp_alpha;
    if alpha == 0.0 {
        return Vec::new();
    }
    let steps = weakest_links(tree, &NodeStats::of(tree, training.profile));
    steps.into_iter().take_while(|(_, step)| step.alpha <= alpha).map(|(node, _)| node).collect()
}

/// C4.5's error-based pruning: the branches that, by a pessimistic estimate, err no less than one leaf would.
pub(super) fn by_estimated_error(tree: &Tree, training: &Training) -> Vec<usize> {
    let Some(confidence) = training.plan.pruning_confidence else { return Vec::new() };
    let stats = NodeStats::of(tree, training.profile);
    let width = training.profile.width();
    let shares = node_values(tree, width, &stats.weights);
    let deviations = normal_tail_point(confidence);
    let mut errors = vec![0.0; tree.nodes()];
    let mut collapsed = Vec::new();
    for node in (0..tree.nodes()).rev() {
        // The estimate needs a number of cases, and weights have no unit.
        let cases = stats.weights[node] / stats.weights[0] * f64::from(stats.rows[0]);
        let majority = shares[node * width..][..width].iter().fold(0.0, |most, &share| share.max(most));
        errors[node] = pessimistic_errors(cases, cases * (1.0 - majority).max(0.0), confidence, deviations);
        let in_branches: f64 = errors[tree.children(node)].iter().sum();
        if tree.children(node).is_empty() || errors[node] <= in_branches {
            collapsed.extend((!tree.children(node).is_empty()).then_some(node));
        } else {
            errors[node] = in_branches;
        }
    }
    collapsed
}

/// The upper confidence limit of the errors among `cases`, of which `errors` were seen. It is exact for none, Wilson's
/// limit with a continuity correction from one on, and linear in between.
fn pessimistic_errors(cases: f64, errors: f64, confidence: f64, deviations: f64) -> f64 {
    // With `e = errors + ½` and `z` deviations: `n · (e + z²/2 + z·√(e·(1 − e/n) + z²/4)) / (n + z²)`.
    let wilson = |errors: f64| {
        let corrected = (errors + 0.5).min(cases);
        let square = deviations * deviations;
        let spread = deviations * (corrected * (1.0 - corrected / cases) + square / 4.0).sqrt();
        cases * (corrected + square / 2.0 + spread) / (cases + square)
    };
    if errors >= 1.0 {
        return wilson(errors);
    }
    // The rate `p` at which no error in `n` cases has the chance `(1 − p)ⁿ = confidence`.
    let without_errors = cases * (1.0 - libm::pow(confidence, 1.0 / cases));
    without_errors + errors * (wilson(1.0) - without_errors)
}

/// The point that a standard normal variable exceeds with this chance, which is at most a half. It is found by
/// bisection.
fn normal_tail_point(chance: f64) -> f64 {
    let halve = |(low, high): (f64, f64), _| {
        let middle = low.midpoint(high);
        if libm::erfc(middle / std::f64::consts::SQRT_2) / 2.0 > chance { (middle, high) } else { (low, middle) }
    };
    (0..60).fold((0.0, 40.0), halve).0
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_estimates_are_near_those_of_quinlans_example() {
        let rate = |cases, errors| pessimistic_errors(cases, errors, 0.25, normal_tail_point(0.25)) / cases;
        for (cases, errors, expected) in [(6.0, 0.0, 0.206), (9.0, 0.0, 0.143), (1.0, 0.0, 0.750), (16.0, 1.0, 0.157)] {
            assert!((rate(cases, errors) - expected).abs() < 0.003, "{errors} errors in {cases}");
        }
    }
}
