//! Tells when more trees would no longer lower a forest's out-of-bag loss.
//!
//! The trees are dealt into two halves. How far the halves disagree on a row measures the part of its loss that is due
//! to having finitely many trees, with far less noise than the steps of the loss itself.

use std::sync::Arc;

use crate::Result;
use crate::data::Dataset;
use crate::evaluate::{SquaredLoss, count_voters, mark_bags};
use crate::grow::Training;
use crate::model::{Model, Tree};
use crate::sample::Sampler;

/// The trees between two looks at the loss.
pub(super) const ROUND: usize = 50;
/// The share of the out-of-bag loss that more trees may still remove. New rows meet nearly three times as many trees.
const TOLERANCE: f64 = 0.02;
/// A loss counts as at least this share of guessing's, so that an almost perfect forest stops too.
const LEAST_LOSS: f64 = 0.01;

struct Half {
    sums: Vec<f64>,
    voters: Vec<u32>,
}

pub(super) struct Convergence<'a> {
    training: &'a Training<'a>,
    data: &'a Dataset<'a>,
    halves: [Half; 2],
    /// What the trees' tuning adds to their mean.
    offset: Vec<f64>,
}

impl<'a> Convergence<'a> {
    pub fn new(training: &'a Training<'a>, data: &'a Dataset<'a>) -> Self {
        let half = || Half { sums: vec![0.0; data.rows() * training.profile.width()], voters: vec![0; data.rows()] };
        Self { training, data, halves: [half(), half()], offset: vec![0.0; training.profile.width()] }
    }

    /// Takes a round of trees, and tells whether the loss has converged.
    pub fn add(&mut self, trees: &[Arc<Tree>], sampler: &Sampler) -> Result<bool> {
        let (job, rows) = (self.training.job, self.data.rows());
        for (half, trees) in self.halves.iter_mut().zip(trees.chunks(ROUND / 2)) {
            let model = Model::new(Arc::new(self.training.profile.clone()), trees.to_vec(), None)?;
            self.offset.iter_mut().zip(model.offset()).for_each(|(own, &offset)| *own = offset);
            let bags = mark_bags(&model, sampler, rows, job)?;
            let sums = model.sum_answers(self.training.table, Some(&bags), job.run())?;
            half.sums.iter_mut().zip(sums).for_each(|(sum, more)| *sum += more);
            half.voters.iter_mut().zip(count_voters(&bags, rows)).for_each(|(count, more)| *count += more);
        }
        Ok(self.has_converged())
    }

    /// With `a` and `b` trees in the halves, `(difference of their means)² · ab / (a + b)²` estimates the variance of
    /// the mean of all `a + b`, which is the loss that more trees would remove.
    fn has_converged(&self) -> bool {
        let (loss, width) =
            (SquaredLoss::new(self.training.profile, &self.training.truths), self.training.profile.width());
        let (least, [first, second]) = (LEAST_LOSS * loss.of_guessing(self.data), &self.halves);
        let (mut avoidable, mut whole, mut mean) = (0.0, 0.0, vec![0.0; width]);
        for (row, weight) in self.data.relative_weights().enumerate() {
            let [a, b] = [first, second].map(|half| f64::from(half.voters[row]));
            if a == 0.0 || b == 0.0 {
                continue;
            }
            for ((mean, offset), at) in mean.iter_mut().zip(&self.offset).zip(row * width..) {
                *mean = (first.sums[at] + second.sums[at]) / (a + b) + offset;
                avoidable += weight * loss.square(first.sums[at] / a - second.sums[at] / b) * a * b / (a + b) / (a + b);
            }
            whole += weight * (loss.of_slots(row, &mut mean) + least);
        }
        avoidable <= TOLERANCE * whole
    }
}
