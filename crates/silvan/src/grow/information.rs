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
    /// Of the node's weight.
    share: f64,
    /// The share of the node's weight that lies in this branch and in the class that is being counted.
    class_share: f64,
    /// The sum of the squares of those shares, over the classes so far.
    squares: f64,
}

/// Counts classes against branches, at a cost that grows with the rows alone.
#[derive(Default)]
pub(super) struct Contingency {
    branches: Vec<Branch>,
    /// The branches that have rows.
    present: Vec<usize>,
}

impl Contingency {
    /// `branch_of` turns the rank of each row of the node into a branch up to `last`. A split is allowed if two of its branches are
    /// large enough to be leaves, so that a rare level does not rule its feature out.
    ///
    /// With `H` the entropy, the gain is `H(class) + H(branch) − H(class, branch)`. With `p` the share of the node's
    /// weight in one branch and class, and `b` that in the branch, the Gini index is `Σ (b − Σ p² / b)`.
    #[inline(always)]
    pub fn measure(
        &mut self,
        bag: &Bag,
        node: Range<usize>,
        ranks: &[i32],
        last: i32,
        branch_of: impl Fn(i32) -> i32,
    ) -> Option<Information> {
        let Self { branches, present } = self;
        branches.resize(branches.len().max(last as usize + 1), Branch::default());
        let total = bag.weight(node.clone());
        let mut gain = 0.0;
        for class in bag.class_runs(node.clone()) {
            let branches_of_rows =
                ranks[class.start - node.start..class.end - node.start].iter().map(|&rank| branch_of(rank));
            let mut class_share = 0.0;
            let mut add = |branch: usize, rows: usize, weight: f64| {
                present.extend((branches[branch].rows == 0 && rows > 0).then_some(branch));
                branches[branch].rows += rows;
                branches[branch].class_share += weight;
            };
            if last == 1 && bag.real_weights().is_none() {
                // Two branches are counted in registers, where their rows need not wait for each other.
                let (mut weight, mut right_rows, mut right_weight) = (0, 0, 0);
                for (side, &count) in branches_of_rows.clone().zip(&bag.rows.counts()[class.clone()]) {
                    weight += count;
                    right_rows += side;
                    right_weight += side * count;
                }
                add(0, class.len() - right_rows as usize, (weight - right_weight).into());
                add(1, right_rows as usize, right_weight.into());
            } else {
                let rows = branches_of_rows.clone().zip(class.clone());
                rows.for_each(|(branch, place)| add(branch as usize, 1, bag.weight_at(place)));
            }
            let mut end_class = |branch: &mut Branch| {
                let share = std::mem::take(&mut branch.class_share) / total;
                branch.share += share;
                branch.squares += share * share;
                class_share += share;
                gain += x_log2_x(share);
            };
            // Either way reaches every branch that has this class; take the shorter.
            if present.len() <= class.len() {
                present.iter().for_each(|&branch| end_class(&mut branches[branch]));
            } else {
                branches_of_rows.for_each(|branch| end_class(&mut branches[branch as usize]));
            }
            gain -= x_log2_x(class_share);
        }
        let mut entropy = 0.0;
        let mut gini = 0.0;
        let mut large = 0;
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
    let score = |information: Information| if base == Base::C45 { information.ratio } else { information.gain };
    let eligible = candidates.iter().filter(|candidate| candidate.1.gain >= average - TIE);
    eligible.reduce(|best, next| if score(next.1) > score(best.1) + TIE { next } else { best }).map(|best| best.0)
}
