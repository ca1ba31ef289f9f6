//! Absolute error: `Σ w·|y − median| / W`. Leaves predict the weighted median.

use std::cmp::Ordering;
use std::collections::BinaryHeap;

use super::{Definition, Loss, Tally};

pub(super) const DEFINITION: Definition = Definition {
    new_tally: |target| Box::new(MedianTally { targets: target.values, scale: target.scale, ..Default::default() }),
    class_term: None,
    loss: Loss {
        of: |truth, value| (value - truth).abs(),
        slope: |truth, value| f64::from(value > truth) - f64::from(value < truth),
        allows_stretching: true,
    },
    check_values: |_| Ok(()),
    follows_from_leaves: false,
    has_squared_unit: false,
    needs_positive_leaves: false,
    centres_targets: true,
    is_distance_from_median: true,
    impurity_of_one: None,
    impurity_of_several: None,
    needs_sweep: None,
};

/// Distances from a node's median count up to this multiple of the usual one.
const FARTHEST: f64 = (1 << 24) as f64;

/// Where a node's targets are clipped while its cuts are compared.
///
/// Moving an outlier nearer changes no gain unless it is a side's median, and then that gain still dwarfs the others.
/// Left where it is, it would round all gains away.
#[derive(Clone, Copy)]
pub(crate) struct Fences {
    centre: f64,
    reach: f64,
}

impl Fences {
    /// There must be a target.
    pub fn of(targets: impl Iterator<Item = f64>) -> Self {
        let mut values: Vec<f64> = targets.collect();
        let middle = values.len() / 2;
        let centre = *values.select_nth_unstable_by(middle, f64::total_cmp).1;
        values.iter_mut().for_each(|value| *value = (*value - centre).abs());
        // Targets that equal the median but for rounding say nothing of the usual distance.
        values.retain(|&distance| distance > centre.abs() * 1e-12);
        let ninth_decile = values.len().checked_sub(1).map(|last| last * 9 / 10);
        let usual = ninth_decile.map_or(f64::INFINITY, |at| *values.select_nth_unstable_by(at, f64::total_cmp).1);
        Self { centre, reach: usual * FARTHEST }
    }

    /// A target's clipped distance from the median, with its sign.
    #[inline]
    pub fn distance(self, target: f64) -> f64 {
        (target - self.centre).clamp(-self.reach, self.reach)
    }
}

/// Two heaps that meet at the weighted median. The upper one holds negated values, so that its top is its least.
#[derive(Default)]
struct MedianTally<'t> {
    targets: &'t [f64],
    scale: f64,
    lower: Half,
    upper: Half,
    /// Sums are of distances, so that no offset costs precision: within the fences, or else from the first target.
    fences: Option<Fences>,
    first: Option<f64>,
}

#[derive(Default)]
struct Half {
    heap: BinaryHeap<Weighted>,
    weight: f64,
    /// Of the weighted distances.
    sum: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct Weighted {
    value: f64,
    /// Scaled.
    distance: f64,
    weight: f64,
}

impl Eq for Weighted {}

impl Ord for Weighted {
    fn cmp(&self, other: &Self) -> Ordering {
        self.value.total_cmp(&other.value)
    }
}

impl PartialOrd for Weighted {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Weighted {
    fn negated(self) -> Self {
        Self { value: -self.value, distance: -self.distance, ..self }
    }
}

impl Half {
    fn push(&mut self, row: Weighted) {
        self.weight += row.weight;
        self.sum += row.weight * row.distance;
        self.heap.push(row);
    }

    fn move_top_to(&mut self, other: &mut Self) {
        if let Some(row) = self.heap.pop() {
            self.weight -= row.weight;
            self.sum -= row.weight * row.distance;
            other.push(row.negated());
        }
    }
}

impl Tally for MedianTally<'_> {
    fn focus(&mut self, ids: &[i32]) {
        self.fences = Some(Fences::of(ids.iter().map(|&id| self.targets[id as usize])));
    }

    fn clear(&mut self) {
        for half in [&mut self.lower, &mut self.upper] {
            half.heap.clear();
            (half.weight, half.sum) = (0.0, 0.0);
        }
        self.first = None;
    }

    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let value = self.targets[id];
        let first = *self.first.get_or_insert(value);
        let distance = self.fences.map_or(value - first, |fences| fences.distance(value));
        let row = Weighted { value, distance: distance * self.scale, weight };
        let Self { lower, upper, .. } = self;
        if lower.heap.peek().is_some_and(|top| value > top.value) {
            upper.push(row.negated())
        } else {
            lower.push(row)
        }
        // The lower heap keeps the fewest rows that make up half the weight, so that its top is the median.
        while lower.weight < total / 2.0 && !upper.heap.is_empty() {
            upper.move_top_to(lower);
        }
        while lower.heap.len() > 1 && lower.heap.peek().is_some_and(|top| lower.weight - top.weight >= total / 2.0) {
            lower.move_top_to(upper);
        }
    }

    /// `Σ w·(median − y)` over the lower half, plus `Σ w·(y − median)` over the upper, whose sum is negated.
    fn cost(&self, _: f64) -> f64 {
        let median = self.lower.heap.peek().map_or(0.0, |top| top.distance);
        median * (self.lower.weight - self.upper.weight) - self.lower.sum - self.upper.sum
    }

    /// Where the halves weigh the same but for rounding, the median lies midway between them.
    fn value(&self, total: f64) -> f64 {
        match (self.lower.heap.peek(), self.upper.heap.peek()) {
            (Some(below), Some(above)) if self.lower.weight <= total / 2.0 * (1.0 + 1e-12) => {
                below.value.midpoint(-above.value)
            }
            (below, _) => below.map_or(0.0, |below| below.value),
        }
    }
}
