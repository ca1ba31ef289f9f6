//! The plain search: sort the rows, and try every cut in float64. It takes any criterion and any constraint, and is
//! what the other searches are tested against.

use std::ops::Range;

use super::Cut;
use crate::Monotonic;
use crate::grow::bag::Bag;
use crate::grow::tally::Tallies;
use crate::grow::training::Training;
use crate::kernels::sort::sort_by_high_half;

/// Gains that differ by less than this share of the node's cost are tied, since the order of summing differs.
const TIE: f64 = 1e-12;

/// The least and the greatest value that monotonic constraints allow in a node.
pub(crate) type Bounds = [f64; 2];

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
    /// The right side of the cut before each sorted row.
    right: Vec<Side>,
}

impl<'t> Sweep<'t> {
    pub fn new(training: &'t Training<'t>) -> Self {
        let tallies = Tallies::new(training, training.plan.criterion);
        let (sorted, spare, right) = Default::default();
        Self { tallies, node: 0..0, bounds: [0.0; 2], cost: 0.0, weight: 0.0, sorted, spare, right }
    }

    /// Takes on a node, unless all its targets are equal.
    #[inline(never)]
    pub fn prepare(&mut self, bag: &Bag, node: Range<usize>, bounds: Bounds) -> bool {
        let whole = self.tallies.of(bag, node.clone());
        (self.cost, self.weight, self.bounds, self.node) = (whole.cost(), whole.weight(), bounds, node.clone());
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

    /// Tries each cut after the first `gaps` sorted rows, and one more.
    fn pass(&mut self, bag: &Bag, constraint: Monotonic, gaps: usize, mut to_beat: f64) -> Cut {
        let len = self.sorted.len();
        let rank = |sorted: &[u64], index: usize| (sorted[index] >> 32) as i32;
        let is_cut = |sorted: &[u64], index: usize| index > gaps && rank(sorted, index - 1) != rank(sorted, index);
        self.right.resize(len, Side::default());
        self.tallies.clear(self.weight);
        for index in (gaps + 1..len).rev() {
            self.tallies.add(bag, self.node.start + self.sorted[index] as u32 as usize);
            if is_cut(&self.sorted, index) {
                self.right[index] = self.side(bag, len - index);
            }
        }
        let mut best = Cut::NONE;
        self.tallies.clear(self.weight);
        for index in 1..len {
            self.tallies.add(bag, self.node.start + self.sorted[index - 1] as u32 as usize);
            if !is_cut(&self.sorted, index) || !self.right[index].is_allowed {
                continue;
            }
            let (left, right) = (self.side(bag, index), self.right[index]);
            let is_in_order = match constraint {
                Monotonic::Free => true,
                Monotonic::Increasing => left.value <= right.value,
                Monotonic::Decreasing => left.value >= right.value,
            };
            let score = (self.cost - left.cost - right.cost).max(0.0);
            if left.is_allowed && is_in_order && (to_beat < 0.0 || score > to_beat + TIE * self.cost) {
                (best, to_beat) = (Cut { score, rank: rank(&self.sorted, index - 1), gaps_left: gaps > 0 }, score);
            }
        }
        best
    }

    /// The rows in the tallies, as one side of a cut.
    fn side(&self, bag: &Bag, rows: usize) -> Side {
        let (plan, tallies) = (bag.training.plan, &self.tallies);
        let value = if plan.monotonic.is_empty() { 0.0 } else { tallies.value() };
        let is_allowed = rows >= plan.min_leaf
            && tallies.weight() > 0.0
            && tallies.weight() >= plan.min_leaf_weight * bag.total_weight * (1.0 - TIE)
            && (self.bounds[0]..=self.bounds[1]).contains(&value)
            && tallies.may_be_leaf();
        Side { cost: tallies.cost(), value, is_allowed }
    }
}
