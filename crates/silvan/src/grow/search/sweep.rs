//! The plain search: sort the rows, and try every cut in float64. It takes any criterion and any constraint, and is
//! what the other searches are tested against.

use std::ops::Range;

use super::medians::Medians;
use super::{Bounds, Cut};
use crate::grow::bag::Bag;
use crate::grow::tally::Tallies;
use crate::grow::training::Training;
use crate::kernels::sort::sort_by_high_half;
use crate::settings::Monotonic;

/// Gains that differ by less than this share of the node's cost are tied, since the order of summing differs.
const TIE: f64 = 1e-12;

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
    weight: f64,
    /// Each row's rank, above its index in the node.
    sorted: Vec<u64>,
    spare: Vec<u64>,
    /// The left and the right sides of cuts, by their number of rows.
    sides: [Vec<Side>; 2],
    /// Whether `medians` stands in for the tallies.
    has_medians: bool,
    medians: Medians,
}

impl<'t> Sweep<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let tallies = Tallies::new(training, training.plan.criterion);
        let (sorted, spare, sides, medians) = Default::default();
        Self {
            tallies,
            node: 0..0,
            bounds: [0.0; 2],
            cost: 0.0,
            weight: 0.0,
            sorted,
            spare,
            sides,
            has_medians: false,
            medians,
        }
    }

    /// Takes on a node, unless all its targets are equal.
    #[inline(never)]
    pub fn prepare(&mut self, bag: &Bag, node: Range<usize>, bounds: Bounds) -> bool {
        let whole = self.tallies.of(bag, node.clone());
        (self.cost, self.weight, self.bounds, self.node) = (whole.cost(), whole.weight(), bounds, node.clone());
        let Training { plan, truths, .. } = bag.training;
        let is_one_median =
            plan.criterion.definition().is_distance_from_median && truths.len() == 1 && plan.monotonic.is_empty();
        self.has_medians = is_one_median && self.medians.prepare(bag, node.clone(), self.weight);
        bag.training.varies(&bag.rows.ids()[node])
    }

    /// The score is the fall in cost.
    #[inline(never)]
    pub fn search(&mut self, bag: &Bag, feature: usize, ranks: &[i32], missing: i32, to_beat: f64) -> Cut {
        let ranks = &ranks[..self.node.len()];
        if ranks.iter().all(|&rank| rank == ranks[0]) {
            return Cut::CONSTANT;
        }
        self.sorted.clear();
        self.sorted.extend(ranks.iter().zip(0..).map(|(&rank, row): (_, u64)| (rank as u64) << 32 | row));
        let bits = ranks.iter().fold(1, |bits, rank| bits | rank).ilog2() + 1;
        sort_by_high_half(&mut self.sorted, &mut self.spare, bits);
        let constraint = bag.training.plan.monotonic.get(feature).copied().unwrap_or_default();
        let best = self.pass(bag, constraint, 0, to_beat);
        let gaps = ranks.iter().filter(|&&rank| rank == missing).count();
        if gaps == 0 {
            return best;
        }
        self.sorted.rotate_right(gaps);
        best.or_if_better(self.pass(bag, constraint, gaps, to_beat.max(best.score)))
    }

    /// Tries each cut after the first `missing values` sorted rows, and one more.
    fn pass(&mut self, bag: &Bag, constraint: Monotonic, gaps: usize, mut to_beat: f64) -> Cut {
        let (len, mut best) = (self.sorted.len(), Cut::NONE);
        self.measure(bag, 0, 0..len);
        self.measure(bag, 1, (0..len).rev());
        for index in (gaps + 1..len).filter(|&index| is_cut(&self.sorted, index)) {
            let (left, right) = (self.sides[0][index], self.sides[1][len - index]);
            let is_in_order = match constraint {
                Monotonic::Free => true,
                Monotonic::Increasing => left.value <= right.value,
                Monotonic::Decreasing => left.value >= right.value,
            };
            let score = (self.cost - left.cost - right.cost).max(0.0);
            if left.is_allowed
                && right.is_allowed
                && is_in_order
                && (to_beat < 0.0 || score > to_beat + TIE * self.cost)
            {
                (best, to_beat) =
                    (Cut { score, rank: (self.sorted[index - 1] >> 32) as i32, missing_left: gaps > 0 }, score);
            }
        }
        best
    }

    /// Fills in the left or the right side of each cut. `order` goes through the sorted rows from that side on.
    fn measure(
        &mut self,
        bag: &Bag,
        side: usize,
        order: impl DoubleEndedIterator<Item = usize> + ExactSizeIterator + Clone,
    ) {
        let (tallies, sorted, node, bounds, plan) =
            (&mut self.tallies, &self.sorted, &self.node, self.bounds, bag.training.plan);
        let (sides, row) = (&mut self.sides[side], |index: usize| sorted[index] as u32 as usize);
        let is_large =
            |rows: usize, weight: f64| rows >= plan.min_leaf && weight > 0.0 && weight >= bag.least_leaf_weight();
        sides.resize(sorted.len(), Side::default());
        if self.has_medians {
            let (leaving, mut weight) = (order.enumerate().skip(1).rev(), self.weight);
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
                let is_allowed = is_large(rows, tallies.weight()) && (bounds[0]..=bounds[1]).contains(&value);
                sides[rows] = Side { cost: tallies.cost(), value, is_allowed: is_allowed && tallies.may_be_leaf() };
            }
        }
    }
}

/// Whether the rank changes just before a sorted row.
fn is_cut(sorted: &[u64], index: usize) -> bool {
    sorted[index - 1] >> 32 != sorted[index] >> 32
}
