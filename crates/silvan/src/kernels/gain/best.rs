//! Keeps the best cut so far in each lane. Ties are settled by rule, so the number of lanes does not matter.

use fearless_simd::prelude::*;

use super::BLOCKED;
use crate::kernels::vector::splat;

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

    /// Takes each cut that scores higher, or that scores the same and is lower.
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

    /// The best score of all lanes, and the lowest cut that gave it.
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

    /// Takes the better scores of an attempt. Attempts must come in the order of their numbers.
    #[inline(always)]
    pub fn update(&mut self, found: Best<S>, attempt: usize) {
        let simd = found.cuts.token();
        let better = self.best.improve(found, S::mask32s::splat(simd, true));
        self.attempts = better.select(splat(simd, attempt as i32), self.attempts);
    }

    /// The best score of all lanes with its lowest cut, and the attempt that gave them.
    #[inline(always)]
    pub fn winner(self) -> ((f32, i32), usize) {
        let score = self.best.scores.reduce_max();
        let none = splat(self.attempts.token(), i32::MAX);
        let attempts = self.best.scores.simd_eq(score).select(self.attempts, none);
        let attempt = attempts.reduce_min();
        ((score, attempts.simd_eq(attempt).select(self.best.cuts, none).reduce_min()), attempt as usize)
    }
}
