//! The predictions of a model's first tree, its first two, and so on, from one walk.

use super::sparse::{Offset, Votes};
use super::{Collector, Predictions, Skips, is_skipped};
use crate::data::{NO_LEVEL, Table};
use crate::memory::{ensure_array, ensure_room};
use crate::model::Model;
use crate::{Progress, Result, Run};

impl Model {
    /// Calls `visit` with the predictions after each [round](Model::rounds), which is one tree except in gradient
    /// boosting. The last are those of [`Model::predict`].
    pub fn stages(&self, table: &Table, run: Run, visit: impl FnMut(&Predictions)) -> Result<()> {
        self.aligned_stages(&self.schema().align(table)?, None, run, visit)
    }

    pub(crate) fn aligned_stages(
        &self,
        table: &Table,
        skips: Option<&Skips>,
        run: Run,
        mut visit: impl FnMut(&Predictions),
    ) -> Result<()> {
        if let Some(sum) = self.combiner().as_sum() {
            let visit = |scores: &[f64]| visit(&Predictions::new(self.profile.clone(), sum.predictions(scores)));
            return self.aligned_score_stages(sum, table, skips, run, visit);
        }
        let (trees, width) = (self.trees.len(), self.profile.width());
        let codes =
            self.for_each_task(table, skips, trees, run, |task, codes| task.walk(&mut Collector::Codes(codes)))?;
        ensure_room(table.rows(), (width + 1) * size_of::<f64>())?;
        let (mut sums, mut totals) = (vec![0.0; table.rows() * width], vec![0.0; table.rows()]);
        for tree in 0..trees {
            let answers = self.voting_answers(tree);
            let weight = self.combiner().weight(tree);
            for row in (0..table.rows()).filter(|&row| skips.is_none_or(|skips| !is_skipped(&skips[tree], row))) {
                answers.add_weighted(codes[row * trees + tree], weight, &mut sums[row * width..][..width]);
                totals[row] += weight;
            }
            ensure_array::<f64>(table.rows(), width)?;
            run.report(Progress { done: tree, total: trees })?;
            visit(&Predictions::new(self.profile.clone(), self.combine_first(tree + 1, &sums, &totals, &codes)));
        }
        Ok(())
    }

    /// For a model of very many classes whose trees were not tuned apart: each row's most probable class after each
    /// tree, or [`NO_LEVEL`] while no tree has voted. It holds no probabilities but one row's.
    pub(crate) fn classes_by_stage(&self, table: &Table, skips: Option<&Skips>, run: Run) -> Result<Vec<u32>> {
        let trees = self.trees.len();
        let offset = Offset::of(self);
        self.for_each_task(table, skips, trees, run, |task, classes| {
            let mut votes = Votes::new(self.profile.width());
            task.for_each_row_of_codes(|row, codes| {
                let mut leader = NO_LEVEL;
                for (tree, class) in classes[(row - task.rows.start) * trees..][..trees].iter_mut().enumerate() {
                    if !task.skips(tree, row) {
                        votes.add(self, tree, codes[tree]);
                        let probability =
                            |class: u32| votes.sums[class as usize] / votes.total + offset.by_class[class as usize];
                        let better = |a: u32, b: u32| if (probability(b), a) > (probability(a), b) { b } else { a };
                        leader = votes.classes.iter().copied().fold(offset.greatest as u32, better);
                    }
                    *class = leader;
                }
                votes.clear();
                Ok(())
            })
        })
    }
}
