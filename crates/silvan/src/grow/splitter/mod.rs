//! Chooses a node's split: draws features, has each searched, and keeps the best. Ties go to the one drawn first.
//!
//! [`Splitter::choose`] picks the way that suits a node. A feature that is being searched is the *trial*.

mod batched;
mod candidates;
mod cohort;
mod information_gain;
mod leaders;
mod per_feature;
mod threads;

use std::ops::Range;
use std::sync::Mutex;

use fearless_simd::prelude::*;

use super::bag::Bag;
use super::information::Contingency;
use super::search::{Binned, Bounds, Cut, LeftSums, LogRank, NodeSums, RandomCuts, SMALL, SparseSums, Sweep};
use super::subsets::Subsets;
use super::training::Training;
use crate::data::Storage;
use crate::kernels::memory::Aligned;
use crate::kernels::sides::Boundary;
use crate::kernels::vector::PADDING;
use candidates::{BATCH, Candidates};
pub(super) use cohort::CohortSplitter;
use leaders::Helper;
use threads::Worker;

/// The most ranks in a batch that is read by row.
const BATCH_CELLS: usize = 1 << 18;
/// The most ranks in any other batch, which is to stay in the first cache.
const CACHED_CELLS: usize = 1 << 12;
/// An exact search holds a cell for each row and plane. Beyond this many planes, or cells, the sweep does better.
const MOST_EXACT_PLANES: usize = 64;
const MOST_EXACT_CELLS: usize = 1 << 24;

/// A feature and its cut.
#[derive(Clone, Copy)]
pub(super) struct Choice {
    pub feature: usize,
    pub cut: Cut,
    /// The rank of a missing value among the ranks that were searched.
    pub missing: i32,
    pub kind: CutKind,
}

/// What the ranks that were searched stand for.
#[derive(Clone, Copy)]
pub(super) enum CutKind {
    /// The feature's values, or the tree's order of its levels.
    Values,
    /// The same, or just each row's side, where this threshold was drawn at random.
    Drawn(f64),
    /// The node's levels, in an order to cut or, for ID3 and C4.5, by code.
    Levels,
}

impl Choice {
    const NONE: Self = Self { feature: 0, cut: Cut::CONSTANT, missing: 0, kind: CutKind::Values };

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
    /// From `best_start` on, the node's ranks that the last choice cuts.
    best_ranks: Aligned<i32>,
    best_start: usize,
    /// Whether large nodes share their features among the threads.
    pub shares_nodes: bool,
    /// The ranks that are being searched. The two buffers swap when a trial wins.
    trial: Aligned<i32>,
    features: Candidates,
    searches: Searches<'t>,
    subsets: Subsets,
    contingency: Contingency,
    /// Each thread's buffers for a shared node.
    workers: Vec<Mutex<Option<Worker>>>,
    /// The same where features are searched one at a time.
    helpers: Vec<Mutex<Option<Helper<'t>>>>,
    training: &'t Training<'t>,
}

/// The buffers of all searches.
struct Searches<'t> {
    sums: NodeSums,
    left_sums: LeftSums,
    binned: Binned,
    random_cuts: RandomCuts,
    sparse_sums: SparseSums,
    /// The index within the node and the rank of each value that a sparse feature stores.
    stored: Vec<(u32, i32)>,
    sweep: Sweep<'t>,
    /// It replaces all others, if the target is of survival.
    log_rank: Option<LogRank>,
    /// Whether the node in hand needs the sweep.
    sweeps: bool,
}

impl<'t> Splitter<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let rows = training.order.len();
        let buffer =
            || Aligned::zeros((rows + 2 * PADDING).max(BATCH_CELLS.min(BATCH * (rows + 2 * PADDING))) + PADDING);
        let sums = NodeSums::new(training);
        let binned = Binned::new(training.plan.max_bins);
        Self {
            best_ranks: buffer(),
            best_start: 0,
            shares_nodes: training.plan.shares_nodes,
            trial: buffer(),
            features: Candidates::new(training.ranks.missing.len()),
            searches: Searches {
                sums,
                left_sums: LeftSums::default(),
                binned,
                random_cuts: RandomCuts::default(),
                sparse_sums: SparseSums::new(training),
                stored: Vec::new(),
                sweep: Sweep::new(training),
                log_rank: training.profile.survival.as_ref().map(|_| LogRank::default()),
                sweeps: false,
            },
            subsets: Subsets::default(),
            contingency: Contingency::default(),
            workers: Vec::new(),
            helpers: Vec::new(),
            training,
        }
    }

    pub fn start_tree(&mut self, features: Vec<u32>) {
        self.features.start_tree(features);
        self.helpers.clear();
    }

    /// The node's ranks that the last choice cuts.
    #[inline(always)]
    pub fn ranks(&self) -> &[i32] {
        &self.best_ranks[self.best_start..]
    }

    /// The log-rank statistic of the last choice, if the target is of survival.
    pub fn log_rank(&self) -> Option<f64> {
        self.searches.log_rank.as_ref().map(LogRank::statistic)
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
        let plan = bag.training.plan;
        let labels = bag.rows.labels();
        self.features.restart(key, plan.tries);
        if let Storage::Sparse(sparse) = &bag.training.table.storage {
            self.features.mark_stored(sparse, &bag.rows.ids()[node.clone()]);
        }
        self.best_start = 0;
        let is_batched = plan.searches_in_batches();
        let is_pair = node.len() == 2 && plan.criterion.definition().splits_any_pair() && !plan.limits_leaves();
        let best = if is_batched && is_pair && labels[node.start] != labels[node.start + 1] {
            self.choose_for_pair(simd, bag, node, key)
        } else if !self.searches.prepare(simd, bag, node.clone(), bounds) {
            return None;
        } else if !is_batched || self.searches.sweeps {
            self.choose_per_feature(simd, bag, node, key, bounds)
        } else if plan.random_cuts {
            self.choose_at_random(simd, bag, node, key)
        } else if bag.training.ranks.is_sparse() && node.len() > SMALL {
            self.choose_in_sparse_bins(simd, bag, node)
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
    /// Readies the SIMD searches for a node, or else the sweep. Returns false if the node is pure.
    #[inline(always)]
    fn prepare<S: Simd>(&mut self, simd: S, bag: &mut Bag, node: Range<usize>, bounds: Bounds) -> bool {
        if let Some(log_rank) = &mut self.log_rank {
            return log_rank.prepare(simd, bag, node);
        }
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
            self.sums.set_bounds(bounds);
        }
        if plan.subsets && (plan.sweeps || bag.training.truths.len() > 1) {
            // Subsets are ordered by label, and these searches would let the labels grow coarse.
            bag.renew_labels(node.clone());
        }
        !self.sweeps || self.sweep.prepare(bag, node, bounds)
    }
}
