//! Measures any rows of a bag in float64, with a criterion's [`Tally`] for each output.
//!
//! Costs are those of the targets times the training set's `target_scale`.

use std::ops::Range;

use super::bag::Bag;
use super::training::Training;
use crate::criterion::{Criterion, Definition, Tally, TallyTarget};
use crate::data::power_of_two_scale;

pub(super) struct Tallies<'t> {
    training: &'t Training<'t>,
    criterion: &'static Definition,
    outputs: Vec<Box<dyn Tally + 't>>,
    /// Multiplies weights, so that products of tiny ones do not vanish.
    weight_scale: f64,
    total: f64,
}

impl<'t> Tallies<'t> {
    pub fn new(training: &'t Training<'t>, criterion: Criterion) -> Self {
        let criterion = criterion.definition();
        let outputs = training.truths.iter().zip(&training.profile.outputs).map(|(truth, output)| {
            (criterion.new_tally)(TallyTarget {
                classes: truth.classes().unwrap_or_default(),
                class_count: output.width(),
                values: truth.values().unwrap_or_default(),
                scale: training.target_scale,
            })
        });
        Self { training, criterion, outputs: outputs.collect(), weight_scale: 1.0, total: 0.0 }
    }

    /// As [`Tally::focus`].
    pub fn focus(&mut self, bag: &Bag, node: Range<usize>) {
        self.outputs.iter_mut().for_each(|tally| tally.focus(&bag.rows.ids()[node.clone()]));
    }

    /// Starts afresh, for rows whose weights add up to about `weight`.
    pub fn clear(&mut self, weight: f64) {
        self.weight_scale = power_of_two_scale(weight);
        self.total = 0.0;
        self.outputs.iter_mut().for_each(|tally| tally.clear());
    }

    #[inline]
    pub fn add(&mut self, bag: &Bag, place: usize) {
        let id = bag.rows.ids()[place] as usize;
        let weight = bag.weight_at(place) * self.weight_scale;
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
        let scaled = cost / weight;
        let scale = self.training.target_scale;
        if self.criterion.has_squared_unit { scaled / scale / scale } else { scaled / scale }
    }

    pub fn impurity(&self) -> f64 {
        self.per_weight(self.cost(), self.weight())
    }

    /// The first output's value, or its second class's share.
    pub fn value(&self) -> f64 {
        self.outputs[0].value(self.total)
    }

    /// Whether the criterion allows a leaf of these rows.
    pub fn may_be_leaf(&self) -> bool {
        !self.criterion.needs_positive_leaves || self.outputs.iter().all(|tally| tally.value(self.total) > 0.0)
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
