//! The plain search: sort the rows, and try every cut in float64. It takes any criterion and any constraint, and is
//! what the other searches are tested against.

use std::ops::Range;

use fearless_simd::dispatch;

use super::median_cuts::{MedianCuts, Ties};
use super::medians::Medians;
use super::{Bounds, Cut, rank_of, row_of, sort_key};
use crate::grow::bag::Bag;
use crate::grow::tallies::Tallies;
use crate::grow::training::Training;
use crate::kernels::sort::sort_by_high_half;
use crate::settings::Monotonic;

/// Gains that differ by less than this share of the node's cost are tied, since the order of summing differs.
const TIE: f64 = 1e-12;
/// By absolute error, cuts tie wherever neither side's median moves, as with mostly equal targets. Taking the lowest
/// would part one row at a time, so the most even cut gains up to this share of the node's cost.
const BALANCE: f64 = 16.0 * TIE;

#[derive(Clone, Copy, Default)]
struct Side {
    cost: f64,
    value: f64,
    is_allowed: bool,
}

pub(in crate::grow) struct Sweep<'t> {
    tallies: Tallies<'t>,
    node: Range<usize>,
    bounds: Bounds,
    cost: f64,
    ties: Ties,
    weight: f64,
    /// The rows' sort keys, and room to sort them.
    sorted: Vec<u64>,
    spare: Vec<u64>,
    /// The left and the right sides of cuts, by their number of rows.
    sides: [Vec<Side>; 2],
    /// Whether `medians` stands in for the tallies.
    has_medians: bool,
    medians: Medians,
    median_cuts: MedianCuts,
}

impl<'t> Sweep<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let tallies = Tallies::new(training, training.plan.criterion);
        Self {
            tallies,
            node: 0..0,
            bounds: [0.0; 2],
            cost: 0.0,
            ties: Ties::default(),
            weight: 0.0,
            sorted: Vec::new(),
            spare: Vec::new(),
            sides: Default::default(),
            has_medians: false,
            medians: Medians::default(),
            median_cuts: MedianCuts::default(),
        }
    }

    /// Measures a node. Returns false if all its targets are equal.
    #[inline(never)]
    pub fn prepare(&mut self, bag: &Bag, node: Range<usize>, bounds: Bounds) -> bool {
        let Training { plan, truths, .. } = bag.training;
        let is_by_median = plan.criterion.definition().is_distance_from_median;
        let is_one_median = is_by_median && truths.len() == 1 && plan.monotonic.is_empty();
        self.weight = bag.weight(node.clone());
        self.has_medians = is_one_median && self.medians.prepare(bag, node.clone(), self.weight);
        if self.has_medians {
            self.cost = self.medians.cost();
            self.median_cuts.prepare(self.medians.sorted(), self.weight);
        } else {
            self.tallies.focus(bag, node.clone());
            let whole = self.tallies.of(bag, node.clone());
            (self.cost, self.weight) = (whole.cost(), whole.weight());
        }
        self.ties =
            Ties { margin: TIE * self.cost, most_for_balance: if is_by_median { BALANCE * self.cost } else { 0.0 } };
        self.bounds = bounds;
        self.node = node.clone();
        bag.training.varies(&bag.rows.ids()[node])
    }

    /// Scores of the node that differ by less than this are tied.
    pub fn tie_margin(&self) -> f64 {
        self.ties.margin
    }

    /// The feature's best cut, if it beats `to_beat`. The score is the gain.
    #[inline(never)]
    pub fn search(&mut self, bag: &Bag, feature: usize, ranks: &[i32], missing: i32, to_beat: f64) -> Cut {
        if self.has_medians
            && let Some(cut) = dispatch!(bag.training.job.level, simd => self.median_cuts.search(simd, bag, ranks, missing, self.ties, to_beat))
        {
            return cut;
        }
        let ranks = &ranks[..self.node.len()];
        if ranks.iter().all(|&rank| rank == ranks[0]) {
            return Cut::CONSTANT;
        }
        self.sorted.clear();
        self.sorted.extend(ranks.iter().zip(0..).map(|(&rank, row)| sort_key(rank, row)));
        let bits = ranks.iter().fold(1, |bits, rank| bits | rank).ilog2() + 1;
        sort_by_high_half(&mut self.sorted, &mut self.spare, bits);
        let constraint = bag.training.plan.monotonic.get(feature).copied().unwrap_or_default();
        let best = self.pass(bag, constraint, 0, to_beat);
        let missing_rows = ranks.iter().filter(|&&rank| rank == missing).count();
        if missing_rows == 0 {
            return best;
        }
        self.sorted.rotate_right(missing_rows);
        best.or_if_better(self.pass(bag, constraint, missing_rows, to_beat.max(best.score)))
    }

    /// One attempt. The first `missing_rows` sorted rows are missing values, which stay left with at least one more
    /// row.
    fn pass(&mut self, bag: &Bag, constraint: Monotonic, missing_rows: usize, mut to_beat: f64) -> Cut {
        let len = self.sorted.len();
        let mut best = Cut::NONE;
        self.measure(bag, 0, 0..len);
        self.measure(bag, 1, (0..len).rev());
        for index in (missing_rows + 1..len).filter(|&index| is_cut(&self.sorted, index)) {
            let left = self.sides[0][index];
            let right = self.sides[1][len - index];
            let [low, high] = self.bounds;
            let is_in_order = match constraint {
                Monotonic::Free => true,
                Monotonic::Increasing => [low, left.value, right.value, high].is_sorted(),
                Monotonic::Decreasing => [low, right.value, left.value, high].is_sorted(),
            };
            let score = self.ties.score((self.cost - left.cost - right.cost).max(0.0), index, len);
            if left.is_allowed && right.is_allowed && is_in_order && self.ties.wins(score, to_beat) {
                best = Cut { score, rank: rank_of(self.sorted[index - 1]) as i32, missing_left: missing_rows > 0 };
                to_beat = score;
            }
        }
        best
    }

    /// Fills in the left (0) or the right (1) `side` of each cut. `order` goes through the sorted rows from that side
    /// on.
    fn measure(
        &mut self,
        bag: &Bag,
        side: usize,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
    ) {
        let tallies = &mut self.tallies;
        let sorted = &self.sorted;
        let node = &self.node;
        let plan = bag.training.plan;
        let sides = &mut self.sides[side];
        let row = |index: usize| row_of(sorted[index]);
        let is_large =
            |rows: usize, weight: f64| rows >= plan.min_leaf && weight > 0.0 && weight >= bag.least_leaf_weight();
        sides.resize(sorted.len(), Side::default());
        if self.has_medians {
            // Medians shrink a side from the whole node, where tallies grow it from nothing.
            let leaving = order.enumerate().skip(1).rev();
            let mut weight = self.weight;
            for ((rows, index), cost) in leaving.clone().zip(self.medians.without(leaving.map(|(_, index)| row(index))))
            {
                weight -= bag.weight_at(node.start + row(index));
                sides[rows] = Side { cost, value: 0.0, is_allowed: is_large(rows, weight) };
            }
            return;
        }
        tallies.clear(self.weight);
        for (rows, index) in (1..sorted.len()).zip(order) {
            tallies.add(bag, node.start + row(index));
            if is_cut(sorted, index + 1 - side) {
                let value = if plan.monotonic.is_empty() { 0.0 } else { tallies.value() };
                let is_allowed = is_large(rows, tallies.weight());
                sides[rows] = Side { cost: tallies.cost(), value, is_allowed: is_allowed && tallies.may_be_leaf() };
            }
        }
    }
}

/// Whether the rank changes just before a sorted row.
fn is_cut(sorted: &[u64], index: usize) -> bool {
    rank_of(sorted[index - 1]) != rank_of(sorted[index])
}
