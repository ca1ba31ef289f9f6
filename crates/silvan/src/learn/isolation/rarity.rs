//! Lines up the levels of a categorical feature from common to rare, so that a random cut tends to set rare ones apart.
//!
//! A level's position grows with the logarithm of how few rows have it or a later one. So rows thin out toward the end,
//! like those in the tail of a number. Levels that are about equally common come in a random order, which lets trees
//! part them. Levels too rare for a sample go by their count alone, and so all those of an id share one position.

use std::cmp::Reverse;

use crate::data::NO_LEVEL;
use crate::model::LevelOrder;
use crate::sample::{Random, mix};

/// From this share of the weight on, a sample is likely to hold a level.
const COMMON_SHARE: f64 = 1.0 / 256.0;
/// The positions between a level and one from which on there are half as many rows.
const POSITIONS_PER_HALVING: f64 = 4.0;
/// With weights, any share of the rows may remain. Positions end where this one does.
const LEAST_SHARE: f64 = 1e-12;
/// Trees take turns among at most so many orders, which together list about so many positions at most.
const MOST_ORDERS: usize = 32;
const LISTED_POSITIONS: usize = 1 << 18;

/// Levels that always share a position.
struct Group {
    codes: Vec<u32>,
    share: f64,
}

/// The orders of a feature of so many levels, given each training row's code and weight.
pub(super) fn orders_by_rarity(codes: &[u32], levels: usize, weights: Option<&[f64]>, key: u64) -> Vec<LevelOrder> {
    // The last code is that of unseen levels.
    let mut tallies = vec![(0usize, 0.0); levels + 1];
    for (row, &code) in codes.iter().enumerate().filter(|(_, code)| **code != NO_LEVEL) {
        let weight = weights.map_or(1.0, |weights| weights[row]);
        let (rows, total) = &mut tallies[code as usize];
        *rows += usize::from(weight > 0.0);
        *total += weight;
    }
    let rows: usize = tallies.iter().map(|tally| tally.0).sum();
    let total = tallies.iter().map(|tally| tally.1).sum::<f64>().max(f64::MIN_POSITIVE);
    let group = |codes: &[u32]| Group {
        codes: codes.to_vec(),
        share: codes.iter().map(|&code| tallies[code as usize].1).sum::<f64>() / total,
    };
    let count = |code: u32| tallies[code as usize].0;
    let is_common = |&code: &u32| count(code) > 1 && tallies[code as usize].1 >= COMMON_SHARE * total;
    let (common, mut rare): (Vec<u32>, Vec<u32>) = (0..=levels as u32).partition(is_common);
    // An unseen level is as likely as the levels that occur once are together, so it joins them.
    rare.sort_by_key(|&code| Reverse(count(code).max(1)));
    let common = Vec::from_iter(common.chunks(1).map(group));
    let rare = Vec::from_iter(rare.chunk_by(|&a, &b| count(a).max(1) == count(b).max(1)).map(group));

    let order = |index: usize| {
        let mut random = Random::new(mix(key, index as u64));
        let mut arrivals = Vec::from_iter(common.iter().map(|group| (random.waiting_time() / group.share, group)));
        arrivals.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut positions = vec![0; levels + 1];
        let mut remaining = 1.0f64;
        for group in arrivals.iter().map(|arrival| arrival.1).chain(&rare) {
            let share = if group.share > 0.0 { remaining.max(LEAST_SHARE) } else { 1.0 / (rows + 1) as f64 };
            let position = (-libm::log2(share) * POSITIONS_PER_HALVING) as u32;
            group.codes.iter().for_each(|&code| positions[code as usize] = position);
            remaining -= group.share;
        }
        // However light the last levels are, unseen ones do not come before them.
        positions[levels] = positions.iter().copied().max().unwrap_or(0);
        LevelOrder::Listed(positions.into())
    };
    let present = tallies.iter().filter(|tally| tally.0 > 0).count();
    let orders = if common.len() > 1 { (LISTED_POSITIONS / present).clamp(1, MOST_ORDERS) } else { 1 };
    (0..orders).map(order).collect()
}
