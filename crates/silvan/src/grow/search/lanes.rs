//! The search of small nodes: every row's rank is tried as a cut, one in each lane, with no sort.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::node_sums::{Form, NodeSums};
use super::packing::Packing;
use super::{Cut, LeftSums, first_attempt, winning_cut};
use crate::kernels::cohort::SMALL;
use crate::kernels::gain::{BLOCKED, Best, Overall};
use crate::kernels::sums::sums_by_lane;
use crate::kernels::vector::{lanes, load, splat, steps, store, within};

/// Searches one feature after another, and leaves the lanes unreduced until the end.
pub(crate) struct Lanes<S: Simd> {
    overall: Overall<S>,
    searched: usize,
    any_varies: bool,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    pub fn new(simd: S) -> Self {
        Self { overall: Overall::new(simd), searched: 0, any_varies: false }
    }

    /// Returns whether the feature varies.
    #[inline(always)]
    pub fn search(
        &mut self,
        simd: S,
        sums: &NodeSums,
        left_sums: &mut LeftSums,
        ranks: &mut [i32; SMALL],
        missing: i32,
    ) -> bool {
        let first = splat(simd, ranks[0]);
        let mut varies = false;
        let mut has_missing = false;
        for at in steps::<S>(sums.len.min(SMALL)) {
            // Spare lanes repeat a real cut.
            let cuts = within(simd, at, sums.len).select(load(simd, ranks, at), first);
            store::<S>(cuts, ranks, at);
            varies |= cuts.simd_ne(first).any_true();
            has_missing |= cuts.simd_eq(missing).any_true();
        }
        let attempt = first_attempt(self.searched);
        if let Form::Packed(packing) = sums.form {
            self.overall.update(search_packed(simd, sums, packing, ranks, 0, i32::MAX), attempt);
            if has_missing {
                self.overall.update(search_packed_missing(simd, sums, packing, ranks, missing), attempt + 1);
            }
        } else if varies {
            self.overall =
                search_planes(simd, sums, left_sums, ranks, has_missing.then_some(missing), self.overall, attempt);
        }
        self.searched += 1;
        self.any_varies |= varies;
        varies
    }

    /// The best cut, and the index of its feature among those searched.
    #[inline(always)]
    pub fn winner(self) -> (Cut, usize) {
        let (cut, winner) = winning_cut(self.overall.winner());
        (if self.any_varies { cut } else { Cut::CONSTANT }, winner)
    }
}

/// Both attempts for a node that is not packed.
#[simd]
fn search_planes<S: Simd>(
    simd: S,
    sums: &NodeSums,
    left_sums: &mut LeftSums,
    ranks: &[i32; SMALL],
    missing: Option<i32>,
    overall: Overall<S>,
    attempt: usize,
) -> Overall<S> {
    let mut overall = overall;
    left_sums.try_row_ranks(simd, sums, ranks, missing, &mut overall, attempt);
    overall
}

/// The attempt with missing values on the left.
#[simd]
fn search_packed_missing<S: Simd>(
    simd: S,
    sums: &NodeSums,
    packing: Packing,
    ranks: &[i32; SMALL],
    missing: i32,
) -> Best<S> {
    let rows = ranks.iter().zip(&*sums.narrow).take(sums.len);
    let missing_sum = rows.map(|(&rank, &word)| if rank == missing { word } else { 0 }).sum();
    search_packed(simd, sums, packing, ranks, missing_sum, missing)
}

/// Tries the cuts below `end`, with the word `extra` added to the left of each.
#[inline(always)]
fn search_packed<S: Simd>(
    simd: S,
    sums: &NodeSums,
    packing: Packing,
    ranks: &[i32; SMALL],
    extra: i32,
    end: i32,
) -> Best<S> {
    let mut best = Best::<S>::new(score_packed(simd, sums, packing, ranks, 0, extra, end), load(simd, ranks, 0));
    for step in 1..sums.len.min(SMALL).div_ceil(lanes::<S>()) {
        let at = step * lanes::<S>();
        best.update(score_packed(simd, sums, packing, ranks, at, extra, end), load(simd, ranks, at));
    }
    best
}

/// Scores the vector of cuts from row `at` on.
#[inline(always)]
fn score_packed<S: Simd>(
    simd: S,
    sums: &NodeSums,
    packing: Packing,
    ranks: &[i32; SMALL],
    at: usize,
    extra: i32,
    end: i32,
) -> S::f32s {
    let cuts = load(simd, ranks, at);
    // Words beyond the node are zero, so whole groups of four may be summed.
    let len = sums.len.min(SMALL).next_multiple_of(4);
    let scores =
        packing.score(simd, sums.impurity, sums_by_lane(simd, &ranks[..len], &sums.narrow[..len], cuts) + extra);
    if end == i32::MAX { scores } else { cuts.simd_lt(end).select(scores, S::f32s::splat(simd, BLOCKED)) }
}
