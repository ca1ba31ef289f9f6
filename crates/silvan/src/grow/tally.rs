//! The criteria in plain float64. A tally takes rows one at a time, and can tell their cost and their answer.
//!
//! A *cost* is weight times impurity, with targets multiplied by the training set's `target_scale`.

use std::cmp::Ordering;
use std::collections::BinaryHeap;
use std::ops::Range;

use super::bag::Bag;
use super::training::Training;
use crate::Criterion;
use crate::data::power_of_two_scale;

trait Tally {
    fn clear(&mut self);
    /// `total` is the weight so far, this row's included.
    fn add(&mut self, id: usize, weight: f64, total: f64);
    fn cost(&self, total: f64) -> f64;
    /// The predicted value, or the second class's share.
    fn value(&self, total: f64) -> f64;
    /// Appends the slots that are not zero, rising from `first_slot`, and what they hold.
    fn answer(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        out.push((first_slot, self.value(total)));
    }
}

/// A tally for each output.
pub(super) struct Tallies<'t> {
    training: &'t Training<'t>,
    criterion: Criterion,
    outputs: Vec<Box<dyn Tally + 't>>,
    /// Multiplies weights, so that products of tiny ones do not vanish.
    weight_scale: f64,
    total: f64,
}

impl<'t> Tallies<'t> {
    pub fn new(training: &'t Training<'t>, criterion: Criterion) -> Self {
        let scale = training.target_scale;
        let outputs = training.truths.iter().zip(&training.profile.outputs).map(|(truth, output)| -> Box<dyn Tally> {
            let (classes, targets) = (truth.classes().unwrap_or_default(), truth.values().unwrap_or_default());
            match criterion {
                Criterion::Gini | Criterion::Entropy => {
                    let (weights, entropy) = (vec![0.0; output.width()], criterion == Criterion::Entropy);
                    Box::new(ClassTally { classes, entropy, weights, present: Vec::new(), sum: 0.0 })
                }
                Criterion::SquaredError => Box::new(MeanTally { targets, scale, ..Default::default() }),
                Criterion::AbsoluteError => Box::new(MedianTally { targets, scale, ..Default::default() }),
                Criterion::Poisson => {
                    let logs = targets.iter().map(|target| x_log2_x(target * scale)).collect();
                    Box::new(PoissonTally { targets, scale, logs, ..Default::default() })
                }
            }
        });
        Self { training, criterion, outputs: outputs.collect(), weight_scale: 1.0, total: 0.0 }
    }

    /// Starts afresh, for rows whose weights add up to about `weight`.
    pub fn clear(&mut self, weight: f64) {
        (self.weight_scale, self.total) = (power_of_two_scale(weight), 0.0);
        self.outputs.iter_mut().for_each(|tally| tally.clear());
    }

    #[inline]
    pub fn add(&mut self, bag: &Bag, place: usize) {
        let (id, weight) = (bag.rows.ids()[place] as usize, bag.weight_at(place) * self.weight_scale);
        if weight > 0.0 {
            self.total += weight;
            self.outputs.iter_mut().for_each(|tally| tally.add(id, weight, self.total));
        }
    }

    /// Starts afresh with the rows of a node.
    pub fn of(&mut self, bag: &Bag, node: Range<usize>) -> &Self {
        self.clear(bag.weight(node.clone()));
        node.for_each(|place| self.add(bag, place));
        self
    }

    pub fn weight(&self) -> f64 {
        self.total / self.weight_scale
    }

    /// The mean over the outputs.
    pub fn cost(&self) -> f64 {
        let sum: f64 = self.outputs.iter().map(|tally| tally.cost(self.total)).sum();
        sum.max(0.0) / self.outputs.len() as f64 / self.weight_scale
    }

    /// A cost for each unit of weight, in the targets' own unit.
    pub fn per_weight(&self, cost: f64, weight: f64) -> f64 {
        let (scaled, scale) = (cost / weight, self.training.target_scale);
        if self.criterion == Criterion::SquaredError { scaled / scale / scale } else { scaled / scale }
    }

    pub fn impurity(&self) -> f64 {
        self.per_weight(self.cost(), self.weight())
    }

    /// The first output's value, or its second class's share.
    pub fn value(&self) -> f64 {
        self.outputs[0].value(self.total)
    }

    /// A Poisson leaf must predict more than zero.
    pub fn may_be_leaf(&self) -> bool {
        self.criterion != Criterion::Poisson || self.outputs.iter().all(|tally| tally.value(self.total) > 0.0)
    }

    /// Replaces `out` by the slots of the prediction, rising, and what they hold. Absent classes are left out.
    pub fn answer(&self, out: &mut Vec<(u32, f64)>) {
        out.clear();
        let mut first_slot = 0;
        for (tally, output) in self.outputs.iter().zip(&self.training.profile.outputs) {
            tally.answer(self.total, first_slot, out);
            first_slot += output.width() as u32;
        }
    }
}

pub(super) fn x_log2_x(x: f64) -> f64 {
    if x > 0.0 { x * libm::log2(x) } else { 0.0 }
}

struct ClassTally<'t> {
    classes: &'t [u32],
    entropy: bool,
    weights: Vec<f64>,
    present: Vec<u32>,
    /// The sum of `x·log2(x)` over the classes' weights, or of their products in pairs.
    sum: f64,
}

impl Tally for ClassTally<'_> {
    fn clear(&mut self) {
        self.present.drain(..).for_each(|class| self.weights[class as usize] = 0.0);
        self.sum = 0.0;
    }

    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let class = self.classes[id];
        let (before, after) = (self.weights[class as usize], self.weights[class as usize] + weight);
        self.present.extend((before == 0.0).then_some(class));
        self.weights[class as usize] = after;
        self.sum += if self.entropy { x_log2_x(after) - x_log2_x(before) } else { weight * (total - after) };
    }

    fn cost(&self, total: f64) -> f64 {
        match self.present.len() {
            0 | 1 => 0.0,
            _ if self.entropy => x_log2_x(total) - self.sum,
            _ => 2.0 * self.sum / total,
        }
    }

    fn value(&self, total: f64) -> f64 {
        self.weights.get(1).map_or(0.0, |weight| weight / total)
    }

    fn answer(&self, total: f64, first_slot: u32, out: &mut Vec<(u32, f64)>) {
        let start = out.len();
        out.extend(self.present.iter().map(|&class| (first_slot + class, self.weights[class as usize] / total)));
        out[start..].sort_unstable_by_key(|share| share.0);
    }
}

/// Welford's method on the distances from the first target, so that no offset costs precision.
#[derive(Default)]
struct MeanTally<'t> {
    targets: &'t [f64],
    scale: f64,
    first: Option<f64>,
    mean: f64,
    squares: f64,
}

impl Tally for MeanTally<'_> {
    fn clear(&mut self) {
        (self.first, self.mean, self.squares) = (None, 0.0, 0.0);
    }

    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let value = self.targets[id] - *self.first.get_or_insert(self.targets[id]);
        let distance = value - self.mean;
        self.mean += distance * (weight / total);
        self.squares += weight * (distance * self.scale) * ((value - self.mean) * self.scale);
    }

    fn cost(&self, _: f64) -> f64 {
        self.squares
    }

    fn value(&self, _: f64) -> f64 {
        self.first.unwrap_or_default() + self.mean
    }
}

#[derive(Default)]
struct PoissonTally<'t> {
    targets: &'t [f64],
    scale: f64,
    /// `x·log2(x)` of each scaled target.
    logs: Vec<f64>,
    sum: f64,
    sum_of_logs: f64,
}

impl Tally for PoissonTally<'_> {
    fn clear(&mut self) {
        (self.sum, self.sum_of_logs) = (0.0, 0.0);
    }

    fn add(&mut self, id: usize, weight: f64, _: f64) {
        let value = self.targets[id] * self.scale;
        self.sum += weight * value;
        self.sum_of_logs += weight * self.logs[id];
    }

    fn cost(&self, total: f64) -> f64 {
        (self.sum_of_logs - total * x_log2_x(self.sum / total)) * std::f64::consts::LN_2
    }

    fn value(&self, total: f64) -> f64 {
        self.sum / total / self.scale
    }
}

/// Two heaps that meet at the weighted median. The upper one holds negated values, so that its top is its least.
#[derive(Default)]
struct MedianTally<'t> {
    targets: &'t [f64],
    scale: f64,
    lower: Half,
    upper: Half,
    /// Sums are of distances from this, so that no offset costs precision.
    first: Option<f64>,
}

#[derive(Default)]
struct Half {
    heap: BinaryHeap<Weighted>,
    weight: f64,
    sum: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct Weighted {
    value: f64,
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

    fn hand_top_to(&mut self, other: &mut Self) {
        if let Some(row) = self.heap.pop() {
            self.weight -= row.weight;
            self.sum -= row.weight * row.distance;
            other.push(row.negated());
        }
    }
}

impl Tally for MedianTally<'_> {
    fn clear(&mut self) {
        for half in [&mut self.lower, &mut self.upper] {
            half.heap.clear();
            (half.weight, half.sum) = (0.0, 0.0);
        }
        self.first = None;
    }

    fn add(&mut self, id: usize, weight: f64, total: f64) {
        let value = self.targets[id];
        let row = Weighted { value, distance: (value - *self.first.get_or_insert(value)) * self.scale, weight };
        let Self { lower, upper, .. } = self;
        if lower.heap.peek().is_some_and(|top| value > top.value) {
            upper.push(row.negated())
        } else {
            lower.push(row)
        }
        while lower.weight < total / 2.0 && !upper.heap.is_empty() {
            upper.hand_top_to(lower);
        }
        while lower.heap.len() > 1 && lower.heap.peek().is_some_and(|top| lower.weight - top.weight >= total / 2.0) {
            lower.hand_top_to(upper);
        }
    }

    fn cost(&self, _: f64) -> f64 {
        let median = self.lower.heap.peek().map_or(0.0, |top| top.distance);
        median * (self.lower.weight - self.upper.weight) - self.lower.sum - self.upper.sum
    }

    fn value(&self, total: f64) -> f64 {
        match (self.lower.heap.peek(), self.upper.heap.peek()) {
            (Some(below), Some(above)) if self.lower.weight <= total / 2.0 * (1.0 + 1e-12) => {
                below.value.midpoint(-above.value)
            }
            (below, _) => below.map_or(0.0, |below| below.value),
        }
    }
}
