//! Turns the trees' answers into predictions, as the model's combiner says.

use super::Collector;
use crate::data::Table;
use crate::model::layout::mean_offset;
use crate::model::{Combiner, Model};
use crate::{Result, Run};

impl Model {
    /// A row of predictions for each row of an aligned table.
    pub(super) fn combine(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        let trees = self.trees.len();
        match self.combiner() {
            Combiner::Mean(_) | Combiner::WeightedVote(_) => {
                let total = (0..trees).map(|tree| self.combiner().weight(tree)).sum();
                self.for_each_task(table, None, self.profile.width(), run, |task, values| {
                    task.walk(&mut Collector::sums(self, values)).map(|()| self.conclude(values, total, self.offset()))
                })
            }
            Combiner::WeightedMedian(_) => self.for_each_task(table, None, 1, run, |task, medians| {
                task.for_each_pass_of_codes(|first, codes| {
                    self.take_medians(codes, trees, &mut medians[first - task.rows.start..]);
                    Ok(())
                })
            }),
            Combiner::Sum(sum) => self.predict_sum(sum, table, run),
            Combiner::Isolation(isolation) => self.predict_isolation(isolation, table, run),
        }
    }

    /// The predictions of the first `trees` trees, from their weighted `sums` and total weight for each row, or from
    /// the `codes` of all trees' answers.
    pub(super) fn combine_first(&self, trees: usize, sums: &[f64], totals: &[f64], codes: &[u32]) -> Vec<f64> {
        let mut values = sums.to_vec();
        match self.combiner() {
            Combiner::Mean(_) | Combiner::WeightedVote(_) | Combiner::Isolation(_) => {
                let offset = mean_offset(&self.profile, &self.trees[..trees]);
                let rows = values.chunks_exact_mut(self.profile.width()).zip(totals);
                rows.for_each(|(sums, &total)| self.conclude(sums, total, &offset));
            }
            Combiner::WeightedMedian(_) => self.take_medians(codes, trees, &mut values),
            Combiner::Sum(_) => unreachable!("a sum has stages of its own"),
        }
        values
    }

    /// Turns whole rows of sums, over trees of this total weight and mean offset, into predictions.
    pub(crate) fn conclude(&self, sums: &mut [f64], total: f64, offset: &[f64]) {
        sums.iter_mut().for_each(|sum| *sum /= total);
        match self.combiner() {
            Combiner::Mean(_) => self.finish_tuned(sums, offset),
            Combiner::WeightedMedian(_) | Combiner::Sum(_) => {}
            Combiner::WeightedVote(_) => softmax_of_votes(sums, self.profile.width()),
            Combiner::Isolation(isolation) => isolation.turn_into_scores(sums),
        }
    }

    fn finish_tuned(&self, means: &mut [f64], offset: &[f64]) {
        if !offset.is_empty() {
            for row in means.chunks_exact_mut(offset.len()) {
                row.iter_mut().zip(offset).for_each(|(mean, offset)| *mean += offset);
            }
        } else if let Some(ranges) = self.tuning().map(|tuning| &tuning.ranges).filter(|ranges| !ranges.is_empty()) {
            // Rounding could take even a mean of values in range just past it.
            means
                .iter_mut()
                .zip(ranges.iter().cycle())
                .for_each(|(mean, &[least, greatest])| *mean = mean.clamp(least, greatest));
        }
    }

    /// Writes each row's weighted median over the first `trees` trees, given every tree's code for each row.
    fn take_medians(&self, codes: &[u32], trees: usize, medians: &mut [f64]) {
        let values: Vec<_> =
            self.trees().zip(&self.layout.trees).map(|(tree, serving)| serving.answer_rows(tree)).collect();
        let half = (0..trees).map(|tree| self.combiner().weight(tree)).sum::<f64>() / 2.0;
        let mut answers = Vec::with_capacity(trees);
        for (median, codes) in medians.iter_mut().zip(codes.chunks_exact(self.trees.len())) {
            answers.clear();
            answers.extend((0..trees).map(|tree| (values[tree][codes[tree] as usize], self.combiner().weight(tree))));
            answers.sort_by(|a, b| a.0.total_cmp(&b.0));
            let mut below = 0.0;
            let reaches_half = |answer: &&(f64, f64)| {
                below += answer.1;
                below >= half
            };
            *median = answers.iter().find(reaches_half).unwrap_or(&answers[trees - 1]).0;
        }
    }
}

/// SAMME's probabilities: the softmax of each class's share of the vote, times `classes / (classes − 1)²`.
fn softmax_of_votes(rows: &mut [f64], classes: usize) {
    if classes == 1 {
        return;
    }
    let sharpness = classes as f64 / ((classes - 1) * (classes - 1)) as f64;
    for shares in rows.chunks_exact_mut(classes) {
        shares.iter_mut().for_each(|share| *share = libm::exp(sharpness * *share));
        let sum: f64 = shares.iter().sum();
        shares.iter_mut().for_each(|share| *share /= sum);
    }
}
