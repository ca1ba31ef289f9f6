//! Chooses a node's split: draws features, has each searched, and keeps the best. Ties go to the one drawn first.

use std::ops::Range;

use fearless_simd::prelude::*;
use fearless_simd_macros::simd;

use super::bag::Bag;
use super::candidates::{BATCH, Candidates};
use super::draft::UNBOUNDED;
use super::information::{Contingency, Information, most_informative};
use super::search::{Binned, Bounds, Cut, Lanes, LeftSums, NodeSums, RANDOM_MISSING, SMALL, Sweep, draw_cut};
use super::subsets::Subsets;
use super::training::Training;
use crate::kernels::rows::Boundary;
use crate::kernels::vector::PADDING;
use crate::sample::{Random, mix};

/// The most ranks in a batch: of one that is read by row, and of one that is to stay in the first cache.
const BATCH_CELLS: usize = 1 << 18;
const CACHED_CELLS: usize = 1 << 12;
/// An exact search holds a cell for each row and plane. Beyond this many for each row, or in all, the sweep does better.
const MOST_EXACT_PLANES: usize = 64;
const MOST_EXACT_CELLS: usize = 1 << 24;

#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub feature: usize,
    pub cut: Cut,
    /// The rank of a gap among the ranks that were searched.
    pub missing: i32,
    pub basis: Basis,
}

/// What the ranks that were searched stand for.
#[derive(Clone, Copy)]
pub(super) enum Basis {
    Values,
    /// The sides of this threshold.
    Drawn(f64),
    /// The node's levels, in an order to cut or, for ID3 and C4.5, by code.
    Levels,
}

impl Choice {
    const NONE: Self = Self { feature: 0, cut: Cut::CONSTANT, missing: 0, basis: Basis::Values };

    /// A feature that is yet to be searched.
    #[inline(always)]
    fn of(feature: usize, bag: &Bag) -> Self {
        Self { feature, missing: bag.missing(feature), ..Self::NONE }
    }

    #[inline(always)]
    pub fn boundary(&self) -> Boundary {
        Boundary { cut: self.cut.rank, also: if self.cut.gaps_left { self.missing } else { -1 } }
    }
}

pub(super) struct Splitter<'t> {
    /// The node's ranks that the last choice cuts.
    pub ranks: Vec<i32>,
    trial: Vec<i32>,
    features: Candidates,
    searches: Searches<'t>,
    subsets: Subsets,
    contingency: Contingency,
}

struct Searches<'t> {
    sums: NodeSums,
    table: LeftSums,
    binned: Binned,
    sweep: Sweep<'t>,
    sweeps: bool,
}

impl<'t> Splitter<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let rows = training.order.len();
        let buffer = || vec![0; (rows + 2 * PADDING).max(BATCH_CELLS.min(BATCH * (rows + 2 * PADDING))) + PADDING];
        let (sums, binned) = (NodeSums::new(training), Binned::new(training.plan.max_bins, rows));
        Self {
            ranks: buffer(),
            trial: buffer(),
            features: Candidates::new(training.table.missing.len()),
            searches: Searches { sums, table: LeftSums::default(), binned, sweep: Sweep::new(training), sweeps: false },
            subsets: Subsets::default(),
            contingency: Contingency::default(),
        }
    }

    pub fn start_tree(&mut self, features: Vec<u32>) {
        self.features.start_tree(features);
    }

    /// `None` if the node is pure, or no split is allowed.
    #[inline(always)]
    pub fn choose<S: Simd>(
        &mut self,
        simd: S,
        bag: &mut Bag,
        node: Range<usize>,
        key: u64,
        bounds: Bounds,
    ) -> Option<Choice> {
        let (plan, labels) = (bag.training.plan, bag.rows.labels());
        self.features.restart(key, plan.tries);
        let is_plain = !(plan.sweeps | plan.random_cuts | plan.subsets);
        let best = if is_plain && node.len() == 2 && labels[node.start] != labels[node.start + 1] {
            self.choose_for_pair(bag, node)
        } else if !self.searches.prepare(simd, bag, node.clone(), bounds) {
            return None;
        } else if !is_plain || self.searches.sweeps {
            self.choose_one_by_one(simd, bag, node, key)
        } else if node.len() <= SMALL {
            self.choose_in_lanes(simd, bag, node)
        } else {
            self.choose_in_bins(simd, bag, node)
        };
        best.cut.exists().then_some(best)
    }

    /// Any feature that tells two rows apart is as good as another.
    #[inline(always)]
    fn choose_for_pair(&mut self, bag: &Bag, node: Range<usize>) -> Choice {
        while self.features.draws.remaining() > 0 {
            let feature = self.features.draws.draw();
            bag.gather(feature, node.clone(), &mut self.ranks);
            if self.ranks[0] != self.ranks[1] {
                let cut = Cut { score: 0.0, rank: self.ranks[0].min(self.ranks[1]), gaps_left: false };
                return Choice { cut, ..Choice::of(feature, bag) };
            }
        }
        Choice::NONE
    }

    /// Gathers a whole batch first, because a vector load right after narrow stores stalls.
    #[inline(always)]
    fn choose_in_lanes<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let (mut best, Searches { sums, table, .. }) = (Choice::NONE, &mut self.searches);
        while let Some(count) = self.features.next_batch(&node, BATCH, best.cut.varies()) {
            bag.gather_batch(&self.features.batch[..count], node.clone(), &mut self.trial, SMALL);
            let (mut lanes, slots) = (Lanes::new(simd), self.trial.as_chunks_mut::<SMALL>().0);
            for (slot, ranks) in slots[..count].iter_mut().enumerate() {
                let feature = self.features.batch[slot % BATCH];
                let varies = lanes.search(simd, sums, table, ranks, bag.missing(feature));
                self.features.note(feature, &node, varies);
            }
            let (cut, slot) = lanes.winner();
            if cut.score > best.cut.score {
                best = Choice { cut, ..Choice::of(self.features.batch[slot], bag) };
                self.ranks[..SMALL].copy_from_slice(&slots[slot]);
            }
        }
        best
    }

    /// Gathers as many features at once as the cache allows, or as reading by row rewards.
    #[simd]
    fn choose_in_bins<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>) -> Choice {
        let (mut best, Searches { sums, table, binned, .. }) = (Choice::NONE, &mut self.searches);
        // The odd cache line keeps the slots from competing for the same cache sets.
        let slot_len = node.len().next_multiple_of(32) + 16;
        let room = if bag.training.table.reads_by_row(node.len()) { BATCH_CELLS } else { CACHED_CELLS };
        while let Some(count) = self.features.next_batch(&node, (room / slot_len).clamp(1, BATCH), best.cut.varies()) {
            if bag.training.job.check().is_err() {
                return Choice::NONE;
            }
            bag.gather_batch(&self.features.batch[..count], node.clone(), &mut self.trial, slot_len);
            let mut best_slot = None;
            for slot in 0..count {
                let (trial, ranks) = (Choice::of(self.features.batch[slot], bag), &self.trial[slot * slot_len..]);
                let cut = binned.search(simd, sums, table, ranks, trial.missing, best.cut.score);
                self.features.note(trial.feature, &node, cut.varies());
                if cut.score > best.cut.score {
                    (best, best_slot) = (Choice { cut, ..trial }, Some(slot));
                }
            }
            match best_slot {
                None => {}
                Some(0) => std::mem::swap(&mut self.ranks, &mut self.trial),
                Some(slot) => self.ranks[..node.len()].copy_from_slice(&self.trial[slot * slot_len..][..node.len()]),
            }
        }
        best
    }

    /// For the sweep, and for searches that rework each feature's ranks.
    #[simd]
    fn choose_one_by_one<S: Simd>(&mut self, simd: S, bag: &Bag, node: Range<usize>, key: u64) -> Choice {
        let (plan, mut best) = (bag.training.plan, Choice::NONE);
        while let Some(count) = self.features.next_batch(&node, BATCH, best.cut.varies()) {
            for slot in 0..count {
                if bag.training.job.check().is_err() {
                    return Choice::NONE;
                }
                let feature = self.features.batch[slot];
                let mut trial = Choice::of(feature, bag);
                if let Some(levels) = bag.training.levels(feature).filter(|_| plan.subsets) {
                    self.subsets.codes.resize(bag.rows.len() + PADDING, 0);
                    bag.gather(feature, node.clone(), &mut self.subsets.codes);
                    (trial.missing, trial.basis) = (i32::MAX, Basis::Levels);
                    for class in Subsets::targets(bag, node.clone()) {
                        self.subsets.rank(bag, node.clone(), levels, class, &mut self.trial);
                        self.compete(simd, bag, &node, trial, &mut best);
                    }
                    continue;
                }
                bag.gather(feature, node.clone(), &mut self.trial);
                if plan.random_cuts {
                    let column = (bag.values(feature), trial.missing);
                    let fraction = Random::new(mix(!key, feature as u64)).fraction();
                    let Some(threshold) = draw_cut(simd, &mut self.trial, node.len(), column, fraction) else {
                        self.features.note(feature, &node, false);
                        continue;
                    };
                    (trial.missing, trial.basis) = (RANDOM_MISSING, Basis::Drawn(threshold));
                }
                self.compete(simd, bag, &node, trial, &mut best);
            }
        }
        best
    }

    /// The choice of ID3 or C4.5.
    #[simd]
    pub fn choose_by_information<S: Simd>(
        &mut self,
        simd: S,
        bag: &mut Bag,
        node: Range<usize>,
        key: u64,
    ) -> Option<Choice> {
        self.features.restart(key, bag.training.plan.tries);
        self.prepare(simd, bag, node.clone()).then_some(())?;
        let (mut candidates, mut any_varies) = (Vec::new(), false);
        while let Some(count) = self.features.next_batch(&node, BATCH, any_varies) {
            for slot in 0..count {
                let (choice, information) = self.measure(simd, bag, &node, self.features.batch[slot]);
                any_varies |= choice.cut.varies();
                candidates.extend(information.map(|information| (choice, information)));
            }
        }
        let best = most_informative(&candidates, bag.training.plan.base)?;
        bag.gather(best.feature, node, &mut self.ranks);
        Some(best)
    }

    /// Takes on a node without monotonic bounds, unless it is pure.
    #[inline(always)]
    pub fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>) -> bool {
        self.searches.prepare(simd, bag, node, UNBOUNDED)
    }

    /// A feature's split into its levels, or at its best threshold, and what that tells, if it is allowed.
    #[simd]
    pub fn measure<S: Simd>(
        &mut self,
        simd: S,
        bag: &Bag,
        node: &Range<usize>,
        feature: usize,
    ) -> (Choice, Option<Information>) {
        let mut choice = Choice::of(feature, bag);
        bag.gather(feature, node.clone(), &mut self.trial);
        if bag.training.levels(feature).is_some() {
            let codes = &self.trial[..node.len()];
            let cut = if codes.iter().any(|&code| code != codes[0]) { Cut::NONE } else { Cut::CONSTANT };
            let information = self.contingency.measure(bag, node.clone(), choice.missing, |row| codes[row]);
            return (Choice { cut, basis: Basis::Levels, ..choice }, information);
        }
        self.compete(simd, bag, node, choice, &mut choice);
        let (ranks, boundary) = (&self.ranks, choice.boundary());
        let side = |row: usize| i32::from(ranks[row] > boundary.cut && ranks[row] != boundary.also);
        (choice, choice.cut.exists().then(|| self.contingency.measure(bag, node.clone(), 1, side)).flatten())
    }

    /// Searches the trial ranks, and keeps them if they beat the best.
    #[inline(always)]
    fn compete<S: Simd>(&mut self, simd: S, bag: &Bag, node: &Range<usize>, trial: Choice, best: &mut Choice) {
        let Searches { sums, table, binned, sweep, sweeps } = &mut self.searches;
        let cut = if *sweeps {
            sweep.search(bag, trial.feature, &self.trial, trial.missing, best.cut.score)
        } else if node.len() <= SMALL {
            let mut lanes = Lanes::new(simd);
            lanes.search(simd, sums, table, &mut self.trial.as_chunks_mut().0[0], trial.missing);
            lanes.winner().0
        } else {
            binned.search(simd, sums, table, &self.trial, trial.missing, best.cut.score)
        };
        self.features.note(trial.feature, node, cut.varies());
        if cut.score > best.cut.score {
            *best = Choice { cut, ..trial };
            std::mem::swap(&mut self.ranks, &mut self.trial);
        }
    }
}

impl Searches<'_> {
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>, bounds: Bounds) -> bool {
        let plan = bag.training.plan;
        if !plan.sweeps && !self.sums.prepare(simd, bag, node.clone()) {
            return false;
        }
        let planes = self.sums.plane_count();
        let is_too_large = planes > MOST_EXACT_PLANES || (planes > 3 && planes * node.len() > MOST_EXACT_CELLS);
        self.sweeps = plan.sweeps || (is_too_large && plan.max_bins.is_none() && !plan.random_cuts);
        if plan.sweeps && plan.subsets {
            // Subsets are ordered by label, and the sweep alone would let the labels grow coarse.
            bag.renew_labels(node.clone());
        }
        !self.sweeps || self.sweep.prepare(bag, node, bounds)
    }
}
