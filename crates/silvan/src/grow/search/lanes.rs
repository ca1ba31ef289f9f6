//! The search of small nodes: every row's rank is tried as a cut, one in each lane, with no sort.

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::node_sums::{Form, NodeSums, PACKED_WEIGHT_BITS};
use super::{Cut, LeftSums};
use crate::kernels::gain::{BLOCKED, Best, Gain};
use crate::kernels::sums::{sum_up_to, sums_by_lane};
use crate::kernels::vector::{lanes, load, splat, steps, store, within};

/// The most rows in a small node.
pub(crate) const SMALL: usize = 32;

#[inline(always)]
pub(crate) fn search_lanes<S: Simd>(
    simd: S,
    sums: &NodeSums,
    table: &mut LeftSums,
    ranks: &mut [i32],
    missing: i32,
) -> Cut {
    let first = splat(simd, ranks[0]);
    let (mut varies, mut has_gaps) = (false, false);
    for at in steps::<S>(sums.len) {
        // Spare lanes repeat a real cut.
        let cuts = within(simd, at, sums.len).select(load(simd, ranks, at), first);
        store::<S>(cuts, ranks, at);
        varies |= cuts.simd_ne(first).any_true();
        has_gaps |= cuts.simd_eq(missing).any_true();
    }
    let Form::Packed { channel } = sums.form else {
        return if varies {
            search_planes(simd, sums, table, ranks, has_gaps.then_some(missing))
        } else {
            Cut::CONSTANT
        };
    };
    let mut best = Cut::new(search_packed(simd, sums, channel, ranks, 0, i32::MAX), false);
    if has_gaps {
        best = best.or_if_better(search_packed_gaps(simd, sums, channel, ranks, missing));
    }
    Cut { score: std::hint::select_unpredictable(varies, best.score, Cut::CONSTANT.score), ..best }
}

#[simd]
fn search_planes<S: Simd>(simd: S, sums: &NodeSums, table: &mut LeftSums, ranks: &[i32], missing: Option<i32>) -> Cut {
    table.best_of_cuts(simd, sums, ranks, missing)
}

#[simd]
fn search_packed_gaps<S: Simd>(simd: S, sums: &NodeSums, channel: i32, ranks: &[i32], missing: i32) -> Cut {
    let present = sum_up_to(simd, ranks, &sums.narrow, sums.len, missing - 1);
    let gaps = (channel << PACKED_WEIGHT_BITS | sums.weight) - present;
    Cut::new(search_packed(simd, sums, channel, ranks, gaps, missing), true)
}

/// Tries the cuts below `end`, with the word `extra` added to the left of each.
#[inline(always)]
fn search_packed<S: Simd>(simd: S, sums: &NodeSums, channel: i32, ranks: &[i32], extra: i32, end: i32) -> (f32, i32) {
    let mut best = Best::<S>::new(score_packed(simd, sums, channel, ranks, 0, extra, end), load(simd, ranks, 0));
    for step in 1..sums.len.div_ceil(lanes::<S>()) {
        let at = step * lanes::<S>();
        best.offer(score_packed(simd, sums, channel, ranks, at, extra, end), load(simd, ranks, at));
    }
    best.winner()
}

#[inline(always)]
fn score_packed<S: Simd>(
    simd: S,
    sums: &NodeSums,
    channel: i32,
    ranks: &[i32],
    at: usize,
    extra: i32,
    end: i32,
) -> S::f32s {
    // Words beyond the node are zero, so whole groups of four may be summed.
    let (cuts, len) = (load(simd, ranks, at), sums.len.next_multiple_of(4));
    let words = sums_by_lane(simd, &ranks[..len], &sums.narrow[..len], cuts) + extra;
    let (weight, sum) = (words & ((1 << PACKED_WEIGHT_BITS) - 1), words >> PACKED_WEIGHT_BITS);
    let mut gain = Gain::new(simd, sums.impurity, weight, sums.weight);
    gain.add_channel(sum, channel);
    let scores = gain.finish(weight - sum, sums.weight - channel);
    if end == i32::MAX { scores } else { cuts.simd_lt(end).select(scores, S::f32s::splat(simd, BLOCKED)) }
}
