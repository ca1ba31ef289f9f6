//! Scores the cuts of a node side by side, and keeps the best.
//!
//! With the sums `G` and `H` of a side's gradients and hessians, and the penalty `λ`, the side's best value is
//! `−G / (H + λ)`, which lowers twice the loss by `G² / (H + λ)`. Scores are rearranged so that no large terms cancel.

use std::ops::Range;

use fearless_simd::prelude::*;

use super::histogram::CutSums;
use super::words::Sums;
use crate::kernels::vector::{indices, lanes, load, splat, steps};

/// A node and the rules for its children, in the units of its sums.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub total: Sums,
    pub least_rows: i32,
    /// At least one.
    pub least_hessian: i32,
    pub penalty: f32,
}

/// What a monotonic constraint asks of the values of a node's children.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Constraint {
    pub bounds: [f32; 2],
    /// 1 if the right value must not be below the left, −1 if it must not be above, and otherwise 0.
    pub sign: f32,
}

/// The best of the cuts that were offered so far, in each lane.
pub(crate) struct BestCut<S: Simd> {
    limits: Limits,
    scores: S::f32s,
    cuts: S::i32s,
}

/// The sums of the two sides of a vector of cuts. The hessians include the penalty.
#[derive(Clone, Copy)]
struct Sides<S: Simd> {
    left_gradient: S::f32s,
    right_gradient: S::f32s,
    left_hessian: S::f32s,
    right_hessian: S::f32s,
}

impl<S: Simd> BestCut<S> {
    /// `None` if no cut can meet the limits.
    #[inline(always)]
    pub fn new(simd: S, limits: Limits) -> Option<Self> {
        let Limits { total, least_rows, least_hessian, .. } = limits;
        let can_split = total.rows / 2 >= least_rows && total.hessian / 2 >= least_hessian;
        can_split.then(
            #[inline(always)]
            || Self { limits, scores: S::f32s::splat(simd, -1.0), cuts: splat(simd, 0) },
        )
    }

    /// Offers these cuts, which lie beyond all earlier ones.
    #[inline(always)]
    pub fn offer(&mut self, sums: &CutSums, cuts: Range<usize>) {
        let Limits { total, penalty, .. } = self.limits;
        let mean = total.gradient as f32 / (total.hessian as f32 + 2.0 * penalty);
        self.offer_scored(
            sums,
            cuts,
            #[inline(always)]
            |sides| {
                let excess = sides.left_gradient - sides.left_hessian * mean;
                excess * excess / (sides.left_hessian * sides.right_hessian)
            },
        );
    }

    /// Like [`Self::offer`], where some feature has a constraint. The scores of the two cannot be compared.
    #[inline(always)]
    pub fn offer_constrained(&mut self, sums: &CutSums, cuts: Range<usize>, constraint: Constraint) {
        let Limits { total, penalty, .. } = self.limits;
        let Constraint { bounds: [least, greatest], sign } = constraint;
        let own = (-total.gradient as f32 / (total.hessian as f32 + penalty)).max(least).min(greatest);
        self.offer_scored(
            sums,
            cuts,
            #[inline(always)]
            |sides| {
                let (left, left_gain) = bounded::<S>(sides.left_gradient, sides.left_hessian, own, constraint.bounds);
                let (right, right_gain) =
                    bounded::<S>(sides.right_gradient, sides.right_hessian, own, constraint.bounds);
                ((right - left) * sign).simd_ge(0.0).select(left_gain + right_gain, S::f32s::splat(left.token(), -1.0))
            },
        );
    }

    #[inline(always)]
    fn offer_scored(&mut self, sums: &CutSums, cuts: Range<usize>, score: impl Fn(Sides<S>) -> S::f32s) {
        let simd = self.cuts.token();
        let Limits { total, least_rows, least_hessian, penalty } = self.limits;
        let padded = cuts.start..cuts.start + cuts.len().next_multiple_of(lanes::<S>());
        let all_gradients = &sums.gradients[padded.clone()];
        let all_hessians = &sums.hessians[padded.clone()];
        let all_rows = &sums.rows[padded];
        let mut at = indices(simd, cuts.start);
        for step in steps::<S>(all_rows.len()) {
            let gradients = load(simd, all_gradients, step);
            let hessians = load(simd, all_hessians, step);
            let is_allowed = at.simd_lt(cuts.end as i32)
                & leaves_enough::<S>(load(simd, all_rows, step), total.rows, least_rows)
                & leaves_enough::<S>(hessians, total.hessian, least_hessian);
            let scores = score(Sides {
                left_gradient: gradients.to_float(),
                right_gradient: (splat(simd, total.gradient) - gradients).to_float(),
                left_hessian: hessians.to_float::<S::f32s>() + penalty,
                right_hessian: (splat(simd, total.hessian) - hessians).to_float::<S::f32s>() + penalty,
            });
            let scores = is_allowed.select(scores, S::f32s::splat(simd, -1.0));
            self.cuts = scores.simd_gt(self.scores).select(at, self.cuts);
            self.scores = self.scores.max(scores);
            at += lanes::<S>() as i32;
        }
    }

    /// The first of the best cuts and its score, unless none was allowed.
    #[inline(always)]
    pub fn finish(self) -> Option<(usize, f32)> {
        let score = self.scores.reduce_max();
        let cuts = self.scores.simd_eq(score).select(self.cuts, splat(self.cuts.token(), i32::MAX));
        (score >= 0.0).then_some((cuts.reduce_min() as usize, score))
    }
}

/// Whether both sides have at least `least` of the total.
#[inline(always)]
fn leaves_enough<S: Simd>(left: S::i32s, total: i32, least: i32) -> S::mask32s {
    // Too little on the left wraps around to a large number.
    (left - least).cast_unsigned().simd_le((total - 2 * least) as u32)
}

/// A side's best value within the bounds, and what it gains over the node's own value.
#[inline(always)]
fn bounded<S: Simd>(gradient: S::f32s, hessian: S::f32s, own: f32, [least, greatest]: [f32; 2]) -> (S::f32s, S::f32s) {
    let free = -gradient / hessian;
    let value = free.max(least).min(greatest);
    (value, hessian * ((free - own) * (free - own) - (free - value) * (free - value)))
}

#[cfg(test)]
mod tests {
    use fearless_simd::dispatch;

    use super::*;
    use crate::kernels::supported_levels;
    use crate::sample::Random;

    /// Twice the loss of both sides at their best values, or `None` if the cut is not allowed.
    fn plain_loss(left: Sums, limits: Limits, Constraint { bounds, sign }: Constraint) -> Option<f64> {
        let sides = [left, limits.total - left];
        let [left, right] = sides.map(|side| {
            let (gradient, hessian) = (f64::from(side.gradient), f64::from(side.hessian) + f64::from(limits.penalty));
            let value = (-gradient / hessian).clamp(bounds[0].into(), bounds[1].into());
            (value, 2.0 * gradient * value + hessian * value * value)
        });
        let are_large = sides.iter().all(|side| side.rows >= limits.least_rows && side.hessian >= limits.least_hessian);
        (are_large && (right.0 - left.0) * f64::from(sign) >= 0.0).then_some(left.1 + right.1)
    }

    fn best<S: Simd>(simd: S, sums: &CutSums, count: usize, limits: Limits, rule: Option<Constraint>) -> Option<usize> {
        let mut best = BestCut::new(simd, limits)?;
        for cuts in [0..count / 3, count / 3..count] {
            match rule {
                Some(constraint) => best.offer_constrained(sums, cuts, constraint),
                None => best.offer(sums, cuts),
            }
        }
        best.finish().map(|(cut, _)| cut)
    }

    #[test]
    fn the_best_cut_is_that_of_the_plain_twin() {
        let random = &mut Random::new(0);
        for case in 0..400 {
            let count = 1 + random.below(70);
            let mut room = vec![7; CutSums::room(count)];
            let (mut sums, mut total) = (CutSums::new(&mut room), Sums::default());
            for cut in 0..count {
                let rows = random.below(4) as i32;
                let (gradient, hessian) = (random.below(2000) as i32 - 900, random.below(500) as i32);
                total = total + Sums { gradient: gradient * rows, hessian: hessian * rows, rows };
                sums.set(cut, total);
            }
            let limits =
                Limits { total, least_rows: 1 + case % 9, least_hessian: 300, penalty: (case % 3 * 400) as f32 };
            let rule = (case % 2 == 1).then(|| Constraint { bounds: [-0.9, 0.5], sign: random.below(3) as f32 - 1.0 });
            let free = Constraint { bounds: [f32::MIN, f32::MAX], sign: 0.0 };
            let loss = |cut: usize| plain_loss(sums.get(cut), limits, rule.unwrap_or(free));
            let least = (0..count).filter_map(loss).reduce(f64::min);
            let cuts = supported_levels()
                .into_iter()
                .map(|level| dispatch!(level, simd => best(simd, &sums, count, limits, rule)));
            let cuts = Vec::from_iter(cuts);
            assert!(cuts.iter().all(|&cut| cut == cuts[0]) && cuts[0].is_some() == least.is_some(), "case {case}");
            // Cuts whose sides both end at one bound tie, up to rounding.
            assert!(cuts[0].zip(least).is_none_or(|(cut, least)| loss(cut).unwrap() - least < 1e-3), "case {case}");
        }
    }
}
