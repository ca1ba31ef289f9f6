//! What a split tells about the class, in float64, and how ID3 and C4.5 choose by it.

use std::ops::Range;

use super::bag::Bag;
use crate::Base;
use crate::criterion::x_log2_x;

/// Gains that differ by less than this many bits are tied, since the order of summing differs.
const TIE: f64 = 1e-12;

#[derive(Clone, Copy)]
pub(super) struct Information {
    /// In bits.
    pub gain: f64,
    /// The gain, divided by the entropy of the branches' weights.
    pub ratio: f64,
    /// The branches' mean Gini impurity, by weight.
    pub gini: f64,
}

#[derive(Clone, Copy, Default)]
struct Branch {
    rows: usize,
    share: f64,
    /// The share of the class that is being counted, and the squares of those before.
    class_share: f64,
    squares: f64,
}

/// Counts classes against branches, at a cost that grows with the rows alone.
#[derive(Default)]
pub(super) struct Contingency {
    branches: Vec<Branch>,
    present: Vec<usize>,
}

impl Contingency {
    /// `branch_of` gives each row of the node a branch up to `last`. A split is allowed if two of its branches are
    /// large enough to be leaves, so that a rare level does not rule its feature out.
    pub fn measure(
        &mut self,
        bag: &Bag,
        node: Range<usize>,
        last: i32,
        branch_of: impl Fn(usize) -> i32,
    ) -> Option<Information> {
        let Self { branches, present } = self;
        branches.resize(branches.len().max(last as usize + 1), Branch::default());
        let (total, mut start, mut gain) = (bag.weight(node.clone()), 0, 0.0);
        for class in bag.rows.labels()[node.clone()].chunk_by(|a, b| a == b) {
            let (rows, mut class_share) = (start..start + class.len(), 0.0);
            for row in rows.clone() {
                let branch = &mut branches[branch_of(row) as usize];
                present.extend((branch.rows == 0).then(|| branch_of(row) as usize));
                branch.rows += 1;
                branch.class_share += bag.weight_at(node.start + row);
            }
            let mut close = |branch: &mut Branch| {
                let share = std::mem::take(&mut branch.class_share) / total;
                (branch.share, branch.squares) = (branch.share + share, branch.squares + share * share);
                (class_share, gain) = (class_share + share, gain + x_log2_x(share));
            };
            if present.len() <= rows.len() {
                present.iter().for_each(|&branch| close(&mut branches[branch]));
            } else {
                rows.for_each(|row| close(&mut branches[branch_of(row) as usize]));
            }
            gain -= x_log2_x(class_share);
            start += class.len();
        }
        let (mut entropy, mut gini, mut large) = (0.0, 0.0, 0);
        for branch in present.drain(..).map(|branch| std::mem::take(&mut branches[branch])) {
            entropy -= x_log2_x(branch.share);
            gini += if branch.share > 0.0 { (branch.share - branch.squares / branch.share).max(0.0) } else { 0.0 };
            large += usize::from(branch.rows >= bag.training.plan.min_leaf);
        }
        let gain = (gain + entropy).max(0.0);
        (large >= 2).then(|| Information { gain, ratio: if entropy > 0.0 { gain / entropy } else { 0.0 }, gini })
    }
}

/// The first candidate with the best gain or, for C4.5, with the best ratio among those of at least average gain.
pub(super) fn most_informative<T: Copy>(candidates: &[(T, Information)], base: Base) -> Option<T> {
    let average = candidates.iter().map(|candidate| candidate.1.gain).sum::<f64>() / candidates.len() as f64;
    let merit = |information: Information| if base == Base::C45 { information.ratio } else { information.gain };
    let eligible = candidates.iter().filter(|candidate| candidate.1.gain >= average - TIE);
    eligible.reduce(|best, next| if merit(next.1) > merit(best.1) + TIE { next } else { best }).map(|best| best.0)
}
