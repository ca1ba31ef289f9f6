//! Finds the best cut of one feature in one node, given the ranks of the node's rows.
//!
//! | search | for |
//! |---|---|
//! | [`cohort`] | most small nodes, several at once |
//! | [`lanes`] | a small node alone |
//! | [`binned`] | larger nodes; [`sparse`] first shrinks those of a sparse table, and a [`shortlist`] what is sorted |
//! | [`random_cuts`] | extra trees, which try one [`drawn_cut`] for each feature |
//! | [`sweep`] | whatever the others cannot do, in float64 |
//! | [`median_cuts`] | absolute error, where the cuts are few |
//! | [`log_rank`] | every node of a survival tree |
//!
//! All but the last three work on integers. [`node_sums`] turns a node's weights and targets into *planes*: arrays with an
//! integer for each row. A search sums each plane to the left of each cut, and [`left_sums`] scores the cuts from that.
//!
//! Missing values have the highest rank. Every search tries them on the right, which includes alone, and then on the
//! left. Each of those two passes over a feature is an *attempt*.
//!
//! The ranks of a *batch* of features lie in one buffer, a *segment* for each.

mod binned;
mod cohort;
mod drawn_cut;
mod histograms;
mod lanes;
mod left_sums;
mod log_rank;
mod median_cuts;
mod medians;
mod monotonic;
mod node_sums;
mod packing;
mod planes;
mod random_cuts;
mod rounding;
mod shortlist;
mod sparse;
mod sweep;

pub(super) use binned::{Binned, Found};
pub(super) use cohort::CohortSums;
pub(super) use drawn_cut::DrawnCut;
pub(super) use lanes::Lanes;
pub(super) use left_sums::LeftSums;
pub(super) use log_rank::{LogRank, log_rank_labels};
pub(super) use monotonic::Bounds;
pub(super) use node_sums::NodeSums;
pub(super) use random_cuts::RandomCuts;
pub(super) use sparse::SparseSums;
pub(super) use sweep::Sweep;

pub(super) use crate::kernels::cohort::SMALL;
use crate::kernels::gain::BLOCKED;
use monotonic::MonotonicLimits;

/// The outcome of a search. Scores are comparable within a node; of equal ones, the lowest cut is given.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cut {
    pub score: f64,
    /// Rows up to this rank go left.
    pub rank: i32,
    pub missing_left: bool,
}

impl Cut {
    /// The feature has one value in the node.
    pub const CONSTANT: Self = Self { score: 2.0 * BLOCKED as f64, rank: 0, missing_left: false };
    /// The feature varies, but no cut is allowed, or none beats the one to beat.
    pub const NONE: Self = Self { score: BLOCKED as f64, rank: 0, missing_left: false };

    #[inline(always)]
    fn new((score, rank): (f32, i32), missing_left: bool) -> Self {
        Self { score: score.into(), rank, missing_left }
    }

    #[inline(always)]
    fn or_if_better(self, other: Self) -> Self {
        if other.score > self.score { other } else { self }
    }

    #[inline(always)]
    pub fn varies(self) -> bool {
        self.score > Self::CONSTANT.score
    }

    /// Whether this is a cut that can be made.
    #[inline(always)]
    pub fn exists(self) -> bool {
        self.score > Self::NONE.score
    }
}

/// The number of a feature's attempt with missing values on the right. The next has them on the left.
#[inline(always)]
fn first_attempt(feature_index: usize) -> usize {
    2 * feature_index
}

/// The cut that won an attempt, and the index of its feature among those that were searched.
#[inline(always)]
fn winning_cut((best, attempt): ((f32, i32), usize)) -> (Cut, usize) {
    (Cut::new(best, attempt % 2 == 1), attempt / 2)
}

/// A rank above a row's index in one word, so that sorting words sorts the rows by rank.
#[inline(always)]
fn sort_key(rank: i32, row: u64) -> u64 {
    (rank as u64) << 32 | row
}

#[inline(always)]
fn rank_of(sort_key: u64) -> u64 {
    sort_key >> 32
}

#[inline(always)]
fn row_of(sort_key: u64) -> usize {
    sort_key as u32 as usize
}
