//! Scores a vector of cuts from the sums to their left.
//!
//! A *channel* is a class's weight, or the weighted target. With `L` and `R` its sums on either side, and `l` and `r`
//! the weights there, every gain here is a function of the centred difference `d = L·r − R·l`. The differences of all
//! classes add up to zero, so the heaviest class takes its own from the others. Large sums then never cancel, and
//! float32 sees a class of five rows among millions.

use fearless_simd::prelude::*;

use super::vector::splat;

/// The score of a cut that is not allowed. All others are at least zero.
pub(crate) const BLOCKED: f32 = -1.0;

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Impurity {
    Gini,
    /// Of one or more channels that are no partition of the weight.
    Variance,
    Entropy,
    /// Of one channel that is not centred. Its gain is that of a single class by entropy.
    Poisson,
}

/// Collects the channels of one vector of cuts.
pub(crate) struct Gain<S: Simd> {
    impurity: Impurity,
    left: S::f32s,
    right: S::f32s,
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

    /// The scores, which are the gains times a factor that is the same throughout a node. The arguments describe the
    /// class that was not added as a channel; only entropy needs them.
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
                terms.simd_gt(0.0).select(terms, S::f32s::splat(terms.token(), 0.0))
            }
        };
        product.simd_gt(0.0).select(scores, S::f32s::splat(terms.token(), BLOCKED))
    }

    #[inline(always)]
    fn term(&self, left_sum: S::i32s, total: S::i32s, difference: S::f32s) -> S::f32s {
        match self.impurity {
            Impurity::Gini | Impurity::Variance => difference * difference,
            Impurity::Entropy | Impurity::Poisson => {
                let ((left, right), excess) =
                    (sides::<S>(left_sum, total), difference * total.to_float::<S::f32s>().recip());
                left * ln_1p::<S>(excess / self.left) + right * ln_1p::<S>(-excess / self.right)
            }
        }
    }
}

#[inline(always)]
fn sides<S: Simd>(left: S::i32s, total: S::i32s) -> (S::f32s, S::f32s) {
    (left.to_float(), (total - left).to_float())
}

/// Scores cuts from words that hold a weight in their low `bits`, and one channel above it.
#[inline(always)]
pub(crate) fn score_words<S: Simd>(simd: S, impurity: Impurity, left: S::i32s, total: S::i32s, bits: u32) -> S::f32s {
    let [(left_weight, left_sum), (weight, sum)] =
        [(left & ((1 << bits) - 1), left >> bits), (total & ((1 << bits) - 1), total >> bits)];
    let mut gain = Gain::new(simd, impurity, left_weight, weight);
    gain.add_plane(left_sum, sum);
    gain.finish(left_weight - left_sum, weight - sum)
}

/// Gini scores at a cost that does not grow with the classes. From its low end, a word holds the weight in `bits`,
/// and in twice as many each `Σ L·(L + R)` and `Σ L²` over the classes. Up to 6 bits, every step is exact.
#[inline(always)]
pub(crate) fn gini_of_moments<S: Simd>(left: S::i32s, total: S::i32s, bits: u32) -> S::f32s {
    let (weight, whole): (S::f32s, S::f32s) =
        ((total & ((1 << bits) - 1)).to_float(), (total >> (3 * bits)).to_float());
    let (own, squares): (S::f32s, S::f32s) = ((left & ((1 << bits) - 1)).to_float(), (left >> (3 * bits)).to_float());
    let products: S::f32s = (left >> bits & ((1 << (2 * bits)) - 1)).to_float();
    let terms = weight * (weight * squares - own * products) - own * (weight * products - own * whole);
    let product = own * (weight - own);
    product.simd_gt(0.0).select(terms / product, S::f32s::splat(terms.token(), BLOCKED))
}

/// `ln(1 + x)`, accurate for small `x` and finite at −1.
#[inline(always)]
fn ln_1p<S: Simd>(x: S::f32s) -> S::f32s {
    const ROOT_HALF: i32 = std::f32::consts::FRAC_1_SQRT_2.to_bits() as i32;
    const FLOOR: i32 = 1e-10f32.to_bits() as i32;
    let bits = (x + 1.0).bitcast::<S::i32s>().max(FLOOR);
    let exponent = (bits - ROOT_HALF) >> 23;
    let mantissa: S::f32s = (bits - (exponent << 23)).bitcast();
    let reduced = exponent.simd_eq(0).select(x, mantissa - 1.0);
    let ratio = reduced / (reduced + 2.0);
    let square = ratio * ratio;
    let series = ((square * (2.0 / 7.0) + 2.0 / 5.0) * square + 2.0 / 3.0) * square + 2.0;
    ratio * series + exponent.to_float::<S::f32s>() * std::f32::consts::LN_2
}

/// The best score so far in each lane, and the lowest cut that gave it.
#[derive(Clone, Copy)]
pub(crate) struct Best<S: Simd> {
    pub scores: S::f32s,
    pub cuts: S::i32s,
}

impl<S: Simd> Best<S> {
    #[inline(always)]
    pub fn new(scores: S::f32s, cuts: S::i32s) -> Self {
        Self { scores, cuts }
    }

    #[inline(always)]
    pub fn update(&mut self, scores: S::f32s, cuts: S::i32s) {
        let better = scores.simd_gt(self.scores) | (scores.simd_eq(self.scores) & cuts.simd_lt(self.cuts));
        (self.scores, self.cuts) = (better.select(scores, self.scores), better.select(cuts, self.cuts));
    }

    /// Takes the better scores of another in these lanes, and tells where there were any.
    #[inline(always)]
    pub fn improve(&mut self, other: Self, lanes: S::mask32s) -> S::mask32s {
        let better = other.scores.simd_gt(self.scores) & lanes;
        (self.scores, self.cuts) = (better.select(other.scores, self.scores), better.select(other.cuts, self.cuts));
        better
    }

    /// Like [`Self::update`], for cuts that are higher than all before.
    #[inline(always)]
    pub fn update_higher(&mut self, scores: S::f32s, cuts: S::i32s) {
        self.improve(Self::new(scores, cuts), S::mask32s::splat(cuts.token(), true));
    }

    #[inline(always)]
    pub fn winner(self) -> (f32, i32) {
        let score = self.scores.reduce_max();
        (score, self.scores.simd_eq(score).select(self.cuts, splat(self.cuts.token(), i32::MAX)).reduce_min())
    }
}

/// The best score in each lane over several attempts, such as features. Of equal scores, the earliest attempt wins.
#[derive(Clone, Copy)]
pub(crate) struct Overall<S: Simd> {
    best: Best<S>,
    attempts: S::i32s,
}

impl<S: Simd> Overall<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { best: Best::new(S::f32s::splat(simd, BLOCKED), splat(simd, 0)), attempts: splat(simd, 0) }
    }

    /// Attempts are numbered in the order of their offers.
    #[inline(always)]
    pub fn update(&mut self, offer: Best<S>, attempt: usize) {
        let simd = offer.cuts.token();
        let better = self.best.improve(offer, S::mask32s::splat(simd, true));
        self.attempts = better.select(splat(simd, attempt as i32), self.attempts);
    }

    /// The score and the cut, and their attempt.
    #[inline(always)]
    pub fn winner(self) -> ((f32, i32), usize) {
        let (score, none) = (self.best.scores.reduce_max(), splat(self.attempts.token(), i32::MAX));
        let attempts = self.best.scores.simd_eq(score).select(self.attempts, none);
        let attempt = attempts.reduce_min();
        ((score, attempts.simd_eq(attempt).select(self.best.cuts, none).reduce_min()), attempt as usize)
    }
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;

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
}
