//! One thread's share of the columns: it keeps their sums for each leaf, and finds their best cut.

use std::ops::Range;

use fearless_simd::Simd;
use fearless_simd_macros::simd;

use super::leaf::{Cut, Leaf};
use super::shard::Shard;
use super::summing::Summer;
use super::{Rules, orders};
use crate::kernels::boosting::cuts::BestCut;
use crate::kernels::boosting::histogram::{CutSums, add_sums, subtract_sums};
use crate::kernels::memory::{Aligned, prefetch};
use crate::prepare::binned::{BinnedTable, Block};
use crate::sample::{Random, mix};

/// Like a shard, it has its own cache lines.
#[derive(Default)]
#[repr(align(128))]
pub(super) struct Panel {
    share: Share,
    /// The sums that are kept for leaves.
    slots: Vec<Aligned<i32>>,
    /// One block's sums for each of two leaves that keep none.
    passing: [Aligned<i32>; 2],
    summer: Summer,
    /// What the last search found for each leaf.
    pub found: [Option<Cut>; 2],
}

/// What shards read of a panel. It changes only at the root, so it has cache lines of its own too.
#[derive(Default)]
#[repr(align(128))]
struct Share {
    /// Each block, with its part of a leaf's sums and of the orders.
    blocks: Vec<(usize, Range<usize>)>,
    orders: Vec<u8>,
}

/// Where the sums of a leaf come from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Summed {
    /// The rows in one of the shards' lists.
    FromList(usize),
    /// The shards' partial sums.
    ByShards,
    /// The parent's sums, which are in the leaf's slot, less its sibling's.
    BySubtraction,
}

/// A leaf to be searched.
pub(super) struct Search<'a> {
    pub leaf: Leaf,
    pub summed: Summed,
    /// As [`Features::draw`](super::Features::draw) leaves them.
    pub tried: &'a [bool],
}

/// What every panel reads.
#[derive(Clone, Copy)]
pub(super) struct Shared<'a> {
    pub table: &'a BinnedTable,
    pub rules: &'a Rules,
    pub shards: &'a [Shard],
    pub searches: &'a [Search<'a>],
    /// Whether the orders of levels are still to be chosen, as they are at the root.
    pub chooses_orders: bool,
}

impl Panel {
    /// Takes over these blocks for a new tree.
    pub fn restart(&mut self, table: &BinnedTable, blocks: Range<usize>) {
        self.share.blocks.clear();
        for index in blocks {
            let start = self.room();
            self.share.blocks.push((index, start..start + CutSums::room(table.blocks[index].cuts())));
        }
        self.share.orders.resize(self.room(), 0);
        self.share
            .blocks
            .iter()
            .for_each(|(index, part)| orders::reset(&table.blocks[*index], &mut self.share.orders[part.clone()]));
    }

    /// The integers in a leaf's sums.
    fn room(&self) -> usize {
        self.share.blocks.last().map_or(0, |(_, part)| part.end)
    }

    /// The orders of a block, if it is this panel's.
    pub fn orders(&self, block: usize) -> Option<&[u8]> {
        let (_, part) = self.share.blocks.get(block.checked_sub(self.share.blocks.first()?.0)?)?;
        Some(&self.share.orders[part.clone()])
    }

    /// Sums one or two leaves and searches them, block by block, while a block's sums are in the cache.
    #[simd]
    pub fn search<S: Simd>(&mut self, simd: S, own_index: usize, shared: Shared) {
        let searches = shared.searches;
        prefetch(searches);
        let mut buffers = [Aligned::default(), Aligned::default()];
        self.swap_buffers(searches, &mut buffers);
        self.found = [None; 2];
        let room = self.room();
        for (index, part) in &self.share.blocks {
            let (block, orders) = (&*shared.table.blocks[*index], &mut self.share.orders[part.clone()]);
            let mut sibling: &[i32] = &[];
            for ((search, buffer), found) in searches.iter().zip(&mut buffers).zip(&mut self.found) {
                let sums = match search.leaf.slot {
                    Some(_) => &mut buffer.grown(room)[part.clone()],
                    None => &mut buffer.grown(part.len())[..part.len()],
                };
                match search.summed {
                    Summed::FromList(list) => self.summer.sum(simd, block, orders, shared.shards, list, sums),
                    Summed::BySubtraction => subtract_sums(sums, sibling),
                    Summed::ByShards => {
                        sums.fill(0);
                        for shard in shared.shards {
                            add_sums(sums, &shard.partial_sums[own_index][part.clone()]);
                        }
                    }
                }
                let mut cut_sums = CutSums::new(sums);
                if shared.chooses_orders {
                    orders::choose(block, cut_sums.get(block.first_cuts[1] - 1), &mut cut_sums, orders);
                }
                *found = better(*found, best_cut(simd, *index, block, &cut_sums, search, shared.rules));
                sibling = sums;
            }
        }
        self.swap_buffers(searches, &mut buffers);
    }

    /// Takes out the buffers for the sums of these leaves, or puts them back.
    fn swap_buffers(&mut self, searches: &[Search], buffers: &mut [Aligned<i32>; 2]) {
        for ((search, buffer), passing) in searches.iter().zip(buffers).zip(&mut self.passing) {
            let Some(slot) = search.leaf.slot else {
                std::mem::swap(buffer, passing);
                continue;
            };
            self.slots.resize_with(self.slots.len().max(slot + 1), Aligned::default);
            std::mem::swap(buffer, &mut self.slots[slot]);
        }
    }
}

/// Sums a shard's first list, for each panel.
pub(super) fn sum_shard<S: Simd>(simd: S, table: &BinnedTable, panels: &[Panel], shard: &mut Shard) {
    let mut summer = std::mem::take(&mut shard.summer);
    let mut of_panels = std::mem::take(&mut shard.partial_sums);
    of_panels.resize_with(panels.len(), Aligned::default);
    for (panel, sums) in panels.iter().zip(&mut of_panels) {
        for (index, part) in &panel.share.blocks {
            let (orders, sums) = (&panel.share.orders[part.clone()], &mut sums.grown(panel.room())[part.clone()]);
            summer.sum(simd, &table.blocks[*index], orders, std::slice::from_ref(shard), 0, sums);
        }
    }
    (shard.summer, shard.partial_sums) = (summer, of_panels);
}

/// A tie goes to the earlier cut.
#[inline(always)]
pub(super) fn better(earlier: Option<Cut>, later: Option<Cut>) -> Option<Cut> {
    later.filter(|later| earlier.is_none_or(|earlier| later.score > earlier.score)).or(earlier)
}

#[inline(always)]
fn best_cut<S: Simd>(
    simd: S,
    index: usize,
    block: &Block,
    sums: &CutSums,
    search: &Search,
    rules: &Rules,
) -> Option<Cut> {
    // Left of a column's last cut lie all rows.
    let total = sums.get(block.first_cuts[1] - 1);
    let mut best = BestCut::new(simd, search.leaf.limits(total, rules))?;
    if search.tried.is_empty() && rules.monotonic.is_empty() && !rules.random_cuts {
        best.offer(sums, 0..block.cuts());
    } else {
        for (column, cuts) in block.columns.iter().zip(block.first_cuts.windows(2)) {
            let feature = column.source.feature;
            if search.tried.get(feature) == Some(&false) {
                continue;
            }
            for first in (cuts[0]..cuts[1]).step_by(column.cuts_per_side()) {
                let mut cuts = first..first + column.cuts_per_side();
                if rules.random_cuts {
                    let key = mix(search.leaf.key, feature as u64);
                    cuts =
                        random_cut(cuts, sums.rows, rules.min_leaf as i32..total.rows - rules.min_leaf as i32 + 1, key);
                }
                match rules.monotonic.is_empty() {
                    true => best.offer(sums, cuts),
                    false => best.offer_constrained(sums, cuts, search.leaf.constraint(rules.sign(feature))),
                }
            }
        }
    }

    let (cut, score) = best.finish()?;
    let column = block.first_cuts.partition_point(|&first| first <= cut) - 1;
    let (first, per_side) = (block.first_cuts[column], block.columns[column].cuts_per_side());
    let left = sums.get(cut);
    let right = total - left;
    // Where the leaf has no missing values, they will follow most rows.
    let has_missing = sums.rows[first + per_side - 1] < total.rows;
    let missing_left = if has_missing { cut - first >= per_side } else { left.rows > right.rows };
    let bin = ((cut - first) % per_side).min(block.columns[column].bins - 1);
    Some(Cut { block: index, column, bin, missing_left, left, right, score })
}

/// One of the `cuts` whose rows on the left are `allowed`, if there is any.
#[inline(always)]
fn random_cut(cuts: Range<usize>, rows: &[i32], allowed: Range<i32>, key: u64) -> Range<usize> {
    let first_with = |count: i32| cuts.start + rows[cuts.clone()].partition_point(|&rows| rows < count);
    let choices = first_with(allowed.start)..first_with(allowed.end);
    let cut = choices.start + Random::new(key).below(choices.len());
    cut..cut + usize::from(!choices.is_empty())
}
