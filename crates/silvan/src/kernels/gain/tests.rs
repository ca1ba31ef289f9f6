use fearless_simd::dispatch;

use super::*;
use crate::kernels::random_padded;
use crate::kernels::supported_levels;
use crate::kernels::vector::{load, splat, steps};
use crate::sample::Random;

fn score<S: Simd>(simd: S, impurity: Impurity, left: [i32; 3], totals: [i32; 3]) -> f32 {
    let mut gain = Gain::new(simd, impurity, splat(simd, left.iter().sum()), splat(simd, totals.iter().sum()));
    gain.add_plane(splat(simd, left[1]), splat(simd, totals[1]));
    gain.add_plane(splat(simd, left[2]), splat(simd, totals[2]));
    gain.finish(splat(simd, left[0]), splat(simd, totals[0]))[0]
}

/// Weight times impurity, in the unit of the scores.
fn plain_cost(impurity: Impurity, classes: [i32; 3], node_weight: f64) -> f64 {
    let weight = f64::from(classes.iter().sum::<i32>());
    let terms = classes.map(f64::from).into_iter().filter(|&class| class > 0.0).map(|class| match impurity {
        Impurity::Gini | Impurity::Variance => class * (weight - class) / weight * node_weight,
        Impurity::Entropy | Impurity::Poisson => class * libm::log(weight / class),
    });
    terms.sum()
}

#[test]
fn scores_equal_the_plain_gain_even_for_five_rows_among_millions() {
    let cases = [([1, 0, 2], [4, 3, 2]), ([40, 9, 0], [41, 30, 30]), ([70_000_000, 5, 1], [200_000_000, 5, 2])];
    for (impurity, (left, totals)) in [Impurity::Gini, Impurity::Entropy].map(|i| cases.map(|c| (i, c))).concat() {
        let cost = |classes| plain_cost(impurity, classes, totals.iter().sum::<i32>().into());
        let plain = cost(totals) - cost(left) - cost([0, 1, 2].map(|class| totals[class] - left[class]));
        for level in supported_levels() {
            let score = f64::from(dispatch!(level, simd => score(simd, impurity, left, totals)));
            assert!((score / plain - 1.0).abs() < 1e-5, "{score} is not {plain}");
        }
    }
}

/// The score of a word whose plane is a target, or the second of two classes. A side is its weight and its sum.
fn plain_word_score(impurity: Impurity, left: [i32; 2], right: [i32; 2]) -> f64 {
    let node = [left[0] + right[0], left[1] + right[1]];
    let node_weight = f64::from(node[0]);
    let cost = |[weight, sum]: [i32; 2]| match impurity {
        Impurity::Gini | Impurity::Entropy => plain_cost(impurity, [weight - sum, sum, 0], node_weight),
        Impurity::Variance => -f64::from(sum * sum) / f64::from(weight) * node_weight,
        Impurity::Poisson if sum == 0 => 0.0,
        Impurity::Poisson => -f64::from(sum) * libm::log(f64::from(sum) / f64::from(weight)),
    };
    cost(node) - cost(left) - cost(right)
}

#[test]
fn scores_of_words_equal_the_plain_gain() {
    fn score<S: Simd>(simd: S, impurity: Impurity, left: [i32; 2], right: [i32; 2]) -> f32 {
        let [left, right] = [left, right].map(|[weight, sum]| splat(simd, weight + (sum << 8)));
        score_words(simd, impurity, left, left + right, 8)[0]
    }
    for impurity in [Impurity::Gini, Impurity::Variance, Impurity::Entropy, Impurity::Poisson] {
        for level in supported_levels() {
            let score = |left, right| dispatch!(level, simd => score(simd, impurity, left, right));
            for (left, right) in [([3, 0], [5, 4]), ([100, 70], [90, 2]), ([1, 1], [200, 30])] {
                let plain = plain_word_score(impurity, left, right);
                assert!((f64::from(score(left, right)) / plain - 1.0).abs() < 1e-5);
            }
            assert_eq!([score([0, 0], [9, 4]), score([9, 4], [0, 0])], [BLOCKED; 2]);
        }
    }
}

#[test]
fn gini_of_moments_equals_the_sum_over_classes() {
    fn score<S: Simd>(simd: S, left: [i32; 3], totals: [i32; 3]) -> f32 {
        let word = |side: [i32; 3]| {
            let parts = side.into_iter().zip(totals).map(|(own, all)| own + ((own * all) << 6) + ((own * own) << 18));
            splat(simd, parts.sum())
        };
        gini_of_moments::<S>(word(left), word(totals), 6)[0]
    }
    let random = &mut Random::new(0);
    for level in supported_levels().into_iter().cycle().take(400) {
        let totals = [(); 3].map(|()| random.below(22) as i32);
        let left = totals.map(|total| random.below(total as usize + 1) as i32);
        let (left_weight, weight): (i32, i32) = (left.iter().sum(), totals.iter().sum());
        let squares: i32 = (0..3).map(|class| (left[class] * weight - totals[class] * left_weight).pow(2)).sum();
        let product = left_weight * (weight - left_weight);
        let plain = if product > 0 { squares as f32 / product as f32 } else { BLOCKED };
        assert_eq!(dispatch!(level, simd => score(simd, left, totals)), plain);
    }
}

#[test]
fn the_logarithm_equals_its_plain_twin() {
    fn logarithm<S: Simd>(simd: S, x: f32) -> f64 {
        ln_1p::<S>(S::f32s::splat(simd, x))[0].into()
    }
    for level in supported_levels() {
        for x in [-0.999, -0.5, -0.3, -0.29, -1e-9, 1e-20, 1e-4, 0.41, 0.42, 1.0, 77.0, 5e8] {
            let found = dispatch!(level, simd => logarithm(simd, x));
            assert!((found / libm::log1p(x.into()) - 1.0).abs() < 1e-6, "{found} at {x}");
        }
        assert!(dispatch!(level, simd => logarithm(simd, -1.0)).is_finite());
    }
}

#[test]
fn ties_go_to_the_earliest_attempt_and_then_to_the_lowest_cut() {
    const CUTS: usize = 32;
    fn check<S: Simd>(simd: S, random: &mut Random) {
        let mut overall = Overall::new(simd);
        let mut all = Vec::new();
        for attempt in 0..3 {
            let scores = random_padded(random, CUTS, 12);
            let cuts = random_padded(random, CUTS, 50);
            let rising = Vec::from_iter(0..CUTS as i32);
            let mut best = Best::<S>::new(S::f32s::splat(simd, BLOCKED), splat(simd, 0));
            let mut best_rising = best;
            for at in steps::<S>(CUTS) {
                best.update(load(simd, &scores, at).to_float(), load(simd, &cuts, at));
                best_rising.update_higher(load(simd, &scores, at).to_float(), load(simd, &rising, at));
            }
            for (best, cuts) in [(best, &cuts), (best_rising, &rising)] {
                let (loss, cut) = (0..CUTS).map(|at| (-scores[at], cuts[at])).min().unwrap();
                assert_eq!(best.winner(), (-loss as f32, cut));
            }
            overall.update(best, attempt);
            all.extend((0..CUTS).map(|at| (-scores[at], attempt, cuts[at])));
        }
        let (loss, attempt, cut) = all.into_iter().min().unwrap();
        assert_eq!(overall.winner(), ((-loss as f32, cut), attempt));
    }
    let random = &mut Random::new(0);
    for level in supported_levels().into_iter().cycle().take(200) {
        dispatch!(level, simd => check(simd, random));
    }
}
