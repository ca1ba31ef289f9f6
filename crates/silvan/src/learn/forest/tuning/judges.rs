//! The rows by which a tuning is judged, and the prior that answers are scaled about.

use super::WeightedRows;
use crate::Result;
use crate::criterion::Criterion;
use crate::data::{Table, Truth};
use crate::grow::balancing_factors;
use crate::memory::ensure_room;
use crate::sample::Random;

/// More rows than this would hardly change the choice.
const MOST_ROWS: usize = 12_000;
/// Of more classes than this, a sample stands for all, since each node is worked out for each class.
const MOST_CLASSES: usize = 32;

pub(super) struct Judges {
    /// Their numbers among the rows that they were drawn from, rising.
    pub rows: Vec<usize>,
    pub table: Table<'static>,
    pub weights: Vec<f64>,
    pub output_weights: Vec<f64>,
    /// For each row and then each output, the slot that the loss reads, and what it should hold.
    pub truths: Vec<(usize, f64)>,
    /// What differences of values are multiplied by, so that their squares stay finite.
    pub scale: f64,
}

impl Judges {
    /// No class has more than its part of the sample, so that a rare one counts. Weights make up for that.
    pub fn sample(from: WeightedRows) -> Result<Self> {
        let WeightedRows { data, .. } = from;
        ensure_room(data.rows(), 32)?;
        let mut weights = from.loss_weights();
        let first = &data.targets()[0];
        let mut by_class = vec![Vec::new(); first.output().width()];
        for row in (0..data.rows()).filter(|&row| weights[row] > 0.0) {
            by_class[first.as_classes().map_or(0, |classes| classes[row] as usize)].push(row);
        }
        by_class.retain(|rows| !rows.is_empty());
        let mut random = Random::new(0);
        random.sample(&mut by_class, MOST_CLASSES);
        by_class.sort_by_key(Vec::len);
        let mut rows = Vec::new();
        let classes = by_class.len();
        for (index, mut own) in by_class.into_iter().enumerate() {
            let all = own.len();
            random.sample(&mut own, (MOST_ROWS - rows.len()) / (classes - index));
            own.iter().for_each(|&row| weights[row] *= all as f64 / own.len() as f64);
            rows.extend(own);
        }
        rows.sort_unstable();

        let truths_of = |row: usize| {
            data.targets().iter().scan(0, move |first_slot, target| {
                let first = std::mem::replace(first_slot, *first_slot + target.output().width());
                Some(match &target.truth {
                    Truth::Classes(classes) => (first + classes[row] as usize, 1.0),
                    Truth::Values(values) => (first, values[row]),
                    Truth::Survival(_) => unreachable!("survival is not tuned"),
                })
            })
        };
        Ok(Self {
            table: data.table().select(&rows)?.into_owned(),
            weights: rows.iter().map(|&row| weights[row]).collect(),
            output_weights: vec![1.0; data.targets().len()],
            truths: rows.iter().flat_map(|&row| truths_of(row)).collect(),
            scale: Truth::scale_of(&Vec::from_iter(data.targets().iter().map(|target| target.truth.borrowed()))),
            rows,
        })
    }

    /// Measures each output against guessing, so that one of a large scale does not decide for all.
    pub fn weigh_outputs_alike(&mut self, prior: &[f64], criterion: Criterion) {
        let outputs = self.output_weights.len();
        let loss = |&(slot, truth): &(usize, f64)| {
            (criterion.definition().loss.of)(truth * self.scale, prior[slot] * self.scale)
        };
        for output in (0..outputs).filter(|_| outputs > 1) {
            let losses = self.truths.iter().skip(output).step_by(outputs).map(loss);
            let of_guessing: f64 = losses.zip(&self.weights).map(|(loss, weight)| loss * weight).sum();
            self.output_weights[output] =
                if of_guessing > 0.0 && of_guessing.is_normal() { 1.0 / of_guessing } else { 0.0 };
        }
    }
}

impl WeightedRows<'_> {
    /// Each row's share of the loss. They add up to one.
    fn loss_weights(&self) -> Vec<f64> {
        let mut weights = self.weights.map_or_else(|| vec![1.0; self.data.rows()], <[f64]>::to_vec);
        for target in self.data.targets().iter().filter(|_| self.is_balanced) {
            let classes = target.as_classes().unwrap_or_default();
            let factors =
                balancing_factors(classes.iter().copied().zip(weights.iter().copied()), target.output().width());
            weights.iter_mut().zip(classes).for_each(|(weight, &class)| *weight *= factors[class as usize]);
        }
        let total: f64 = weights.iter().sum();
        weights.into_iter().map(|weight| weight / total).collect()
    }
}

/// The best constant answer as a row of slots, and the range of each output of values.
pub(super) fn prior_and_ranges(rows: WeightedRows, criterion: Criterion) -> (Vec<f64>, Vec<[f64; 2]>) {
    let weights = rows.loss_weights();
    let (mut prior, mut ranges) = (Vec::new(), Vec::new());
    for target in rows.data.targets() {
        match &target.truth {
            Truth::Classes(classes) => {
                // A class without rows gets a sliver of one, so that no probability is zero.
                let mut shares = vec![0.0; target.output().width()];
                classes.iter().zip(&weights).for_each(|(&class, weight)| shares[class as usize] += weight);
                shares.iter_mut().filter(|share| **share == 0.0).for_each(|share| *share = 1e-3 / classes.len() as f64);
                let total: f64 = shares.iter().sum();
                prior.extend(shares.into_iter().map(|share| share / total));
            }
            Truth::Survival(_) => unreachable!("survival is not tuned"),
            Truth::Values(values) => {
                let least = values.iter().copied().fold(f64::INFINITY, f64::min);
                let greatest = values.iter().copied().fold(f64::NEG_INFINITY, f64::max);
                prior.push(criterion.best_constant(values, &weights).clamp(least, greatest) + 0.0);
                ranges.push([least + 0.0, greatest + 0.0]);
            }
        }
    }
    (prior, ranges)
}
