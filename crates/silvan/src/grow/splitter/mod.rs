//! Chooses a node's split: draws features, has each searched, and keeps the best. Ties go to the one drawn first.

mod batched;
mod candidates;
mod cohort;
mod informed;
mod shared;
mod singly;

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::bag::Bag;
use super::information::Contingency;
use super::search::{Binned, Bounds, Condensed, Cut, LeftSums, NodeSums, Offers, SMALL, Sweep};
use super::subsets::Subsets;
use super::training::Training;
use crate::data::Storage;
use crate::kernels::memory::Aligned;
use crate::kernels::sides::Boundary;
use crate::kernels::vector::PADDING;
use candidates::{BATCH, Candidates};
pub(super) use cohort::CohortSplitter;
use shared::Worker;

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
    /// The rank of a missing value among the ranks that were searched.
    pub missing: i32,
    pub basis: Basis,
}

/// What the ranks that were searched stand for.
#[derive(Clone, Copy)]
pub(super) enum Basis {
    Values,
    /// Values, or just their sides, where this threshold was drawn.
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
        Boundary { cut: self.cut.rank, also: if self.cut.missing_left { self.missing } else { -1 } }
    }
}

pub(super) struct Splitter<'t> {
    /// From `kept_at` on, the node's ranks that the last choice cuts.
    kept: Aligned<i32>,
    kept_at: usize,
    /// Whether large nodes share their features among the threads.
    pub shares_nodes: bool,
    trial: Aligned<i32>,
    features: Candidates,
    searches: Searches<'t>,
    subsets: Subsets,
    contingency: Contingency,
    /// Each thread's buffers for a shared node.
    workers: Vec<Mutex<Option<Worker>>>,
}

struct Searches<'t> {
    sums: NodeSums,
    table: LeftSums,
    binned: Binned,
    offers: Offers,
    condensed: Condensed,
    stored: Vec<(u32, i32)>,
    sweep: Sweep<'t>,
    sweeps: bool,
}

impl<'t> Splitter<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let rows = training.order.len();
        let buffer =
            || Aligned::zeros((rows + 2 * PADDING).max(BATCH_CELLS.min(BATCH * (rows + 2 * PADDING))) + PADDING);
        let (sums, binned) = (NodeSums::new(training), Binned::new(training.plan.max_bins));
        Self {
            kept: buffer(),
            kept_at: 0,
            shares_nodes: training.plan.shares_nodes,
            trial: buffer(),
            features: Candidates::new(training.ranks.missing.len()),
            searches: Searches {
                sums,
                table: LeftSums::default(),
                binned,
                offers: Offers::default(),
                condensed: Condensed::new(training),
                stored: Vec::new(),
                sweep: Sweep::new(training),
                sweeps: false,
            },
            subsets: Subsets::default(),
            contingency: Contingency::default(),
            workers: Vec::new(),
        }
    }

    pub fn start_tree(&mut self, features: Vec<u32>) {
        self.features.start_tree(features);
    }

    /// The node's ranks that the last choice cuts.
    #[inline(always)]
    pub fn ranks(&self) -> &[i32] {
        &self.kept[self.kept_at..]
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
        if let Storage::Sparse(sparse) = &bag.training.table.storage {
            self.features.sift(sparse, &bag.rows.ids()[node.clone()]);
        }
        self.kept_at = 0;
        let is_plain = plan.searches_in_batches();
        let is_pair = node.len() == 2 && plan.criterion.definition().splits_any_pair() && !plan.limits_leaves();
        let best = if is_plain && is_pair && labels[node.start] != labels[node.start + 1] {
            self.choose_for_pair(simd, bag, node, key)
        } else if !self.searches.prepare(simd, bag, node.clone(), bounds) {
            return None;
        } else if !is_plain || self.searches.sweeps {
            self.choose_one_by_one(simd, bag, node, key)
        } else if plan.random_cuts {
            self.choose_at_random(simd, bag, node, key)
        } else if bag.training.ranks.is_sparse() && node.len() > SMALL {
            self.choose_sparsely(simd, bag, node)
        } else if self.shares(bag, &node) {
            self.choose_on_threads(simd, bag, node)
        } else if node.len() <= SMALL {
            self.choose_in_lanes(simd, bag, node)
        } else {
            self.choose_in_bins(simd, bag, node)
        };
        best.cut.exists().then_some(best)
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
        if let Some(needs_sweep) = plan.criterion.definition().needs_sweep {
            let values = bag.training.truths[0].values().unwrap_or_default();
            self.sweeps |= needs_sweep(values, &bag.rows.ids()[node.clone()]);
        }
        self.sweeps = self.sweeps || (plan.min_leaf_weight > 0.0 && !self.sums.require_weight(bag));
        if !self.sweeps && !plan.monotonic.is_empty() {
            self.sums.confine(bounds);
        }
        if plan.subsets && (plan.sweeps || bag.training.truths.len() > 1) {
            // Subsets are ordered by label, and these searches would let the labels grow coarse.
            bag.renew_labels(node.clone());
        }
        !self.sweeps || self.sweep.prepare(bag, node, bounds)
    }
}
