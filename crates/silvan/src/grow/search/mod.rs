//! Finds the best cut of one feature in one node, given the ranks of the node's rows.
//!
//! Missing values have the highest rank. Every search tries them on the right, which includes alone, and then on the left.

mod across;
mod binned;
mod condensed;
mod histograms;
mod lanes;
mod left_sums;
mod limits;
mod medians;
mod node_sums;
mod offers;
mod planes;
mod random;
mod rounding;
mod sweep;

pub(super) use across::CohortSums;
pub(super) use binned::{Binned, Found};
pub(super) use condensed::Condensed;
pub(super) use lanes::Lanes;
pub(super) use left_sums::LeftSums;
pub(super) use limits::Bounds;
pub(super) use node_sums::NodeSums;
pub(super) use offers::Offers;
pub(super) use random::DrawnCut;
pub(super) use sweep::Sweep;

pub(super) use crate::kernels::cohort::SMALL;
use crate::kernels::gain::BLOCKED;
use limits::Limits;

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

    #[inline(always)]
    pub fn exists(self) -> bool {
        self.score > Self::NONE.score
    }
}
