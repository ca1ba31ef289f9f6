//! The scores of a sum of trees: of all trees, after each round, and out of fold.
//!
//! All of these come from *totals*. A row has some number of them, and the trees add to them in turn. For a prediction
//! they are its scores. Out of fold, each fold has totals of its own, which start at zero.

mod bytes;
mod keys;

use super::{Collector, Predictions, Skips, is_skipped};
use crate::data::Table;
use crate::error::ensure_data;
use crate::memory::{ensure_array, ensure_room};
use crate::model::{Model, Sum};
use crate::{Error, Progress, Result, Run};

/// Stages hold the leaf values of as many rounds as fit in so many numbers, and of at least one.
const STAGED_VALUES: usize = 1 << 20;

impl Model {
    /// The scores of gradient boosting before the link, row after row: one for a regression or for two classes, and
    /// otherwise one for each class. Any other model is refused.
    pub fn predict_scores(&self, table: &Table, run: Run) -> Result<Vec<f64>> {
        self.totals(&self.schema().align(table)?, &self.require_sum()?.base, run)
    }

    /// Calls `visit` with the scores after each round. The last are those of [`Model::predict_scores`].
    pub fn score_stages(&self, table: &Table, run: Run, visit: impl FnMut(&[f64])) -> Result<()> {
        self.aligned_score_stages(self.require_sum()?, &self.schema().align(table)?, None, run, visit)
    }

    /// One step of [`Model::score_stages`], for callers that draw stages one by one: the scores after a round, given
    /// those `before` it. Round zero starts from the base, and ignores them.
    pub fn add_round(&self, table: &Table, round: usize, before: &[f64], run: Run) -> Result<Vec<f64>> {
        let base = &self.require_sum()?.base;
        let trees = self.trees.chunks(self.trees_per_round()).nth(round);
        let trees = trees.ok_or_else(|| Error::Incompatible(format!("the model has no round {round}")))?;
        ensure_data!(round == 0 || before.len() == table.rows() * base.len(), "the scores are not those of this table");
        let part = run.execute(0, |_| Self::new(self.profile.clone(), trees.to_vec(), None))?;
        part.map_totals(&self.schema().align(table)?, &vec![0.0; trees.len()], base.len(), run, |first, values, out| {
            for ((row, values), scores) in (first..).zip(values.chunks(trees.len())).zip(out.chunks_mut(base.len())) {
                scores.copy_from_slice(if round == 0 { base } else { &before[row * base.len()..][..base.len()] });
                values.iter().enumerate().for_each(|(tree, value)| scores[tree % base.len()] += value);
            }
        })
    }

    /// The predictions that rows of scores stand for.
    pub fn predictions_of_scores(&self, scores: &[f64]) -> Result<Predictions> {
        let sum = self.require_sum()?;
        ensure_data!(scores.len().is_multiple_of(sum.base.len()), "each row needs {} scores", sum.base.len());
        ensure_array::<f64>(scores.len(), 2)?;
        Ok(Predictions::new(self.profile.clone(), sum.predictions(scores)))
    }

    fn require_sum(&self) -> Result<&Sum> {
        self.combiner().as_sum().ok_or_else(|| Error::Incompatible("only gradient boosting has raw scores".into()))
    }

    /// A row of slots for each row of an aligned table.
    pub(super) fn predict_sum(&self, sum: &Sum, table: &Table, run: Run) -> Result<Vec<f64>> {
        self.map_totals(table, &sum.base, self.profile.width(), run, |_, scores, slots| {
            sum.write_predictions(scores, slots)
        })
    }

    /// Predicts each row of an aligned table by the folds that do not skip it.
    pub(crate) fn predict_out_of_fold(&self, sum: &Sum, table: &Table, skips: &Skips, run: Run) -> Result<Vec<f64>> {
        let zeros = vec![0.0; self.trees_per_round()];
        self.map_totals(table, &zeros, self.profile.width(), run, |first, totals, slots| {
            sum.write_predictions(&out_of_fold_scores(sum, totals, skips, first), slots)
        })
    }

    /// With `skips`, the scores are out of fold.
    pub(super) fn aligned_score_stages(
        &self,
        sum: &Sum,
        table: &Table,
        skips: Option<&Skips>,
        run: Run,
        mut visit: impl FnMut(&[f64]),
    ) -> Result<()> {
        let per_round = self.trees_per_round();
        let start = if skips.is_some() { vec![0.0; per_round] } else { sum.base.clone() };
        ensure_room(table.rows(), (start.len() + 2 * self.profile.width()) * size_of::<f64>())?;
        let mut totals = start.repeat(table.rows());
        let rounds_per_pass = (STAGED_VALUES / per_round / table.rows().max(1)).max(1);
        for (pass, trees) in self.trees.chunks(rounds_per_pass * per_round).enumerate() {
            let part = run.execute(0, |_| Self::new(self.profile.clone(), trees.to_vec(), None))?;
            // With a total for each tree, the totals are the leaves' values.
            let values = part.totals(table, &vec![0.0; trees.len()], run)?;
            for round in 0..trees.len() / per_round {
                for (totals, values) in totals.chunks_exact_mut(start.len()).zip(values.chunks_exact(trees.len())) {
                    for of_fold in values[round * per_round..][..per_round].chunks_exact(start.len()) {
                        totals.iter_mut().zip(of_fold).for_each(|(total, value)| *total += value);
                    }
                }
                run.report(Progress { done: pass * rounds_per_pass + round, total: self.rounds() })?;
                match skips {
                    Some(skips) => visit(&out_of_fold_scores(sum, &totals, skips, 0)),
                    None => visit(&totals),
                }
            }
        }
        Ok(())
    }

    /// The totals of each row of an aligned table, which begin at `start`.
    fn totals(&self, table: &Table, start: &[f64], run: Run) -> Result<Vec<f64>> {
        self.map_totals(table, start, start.len(), run, |_, totals, out| out.copy_from_slice(totals))
    }

    /// A result with `width` numbers for each row of an aligned table. `finish` takes a first row and the totals of some
    /// rows from there on, and writes their part of it.
    pub(super) fn map_totals(
        &self,
        table: &Table,
        start: &[f64],
        width: usize,
        run: Run,
        finish: impl Fn(usize, &[f64], &mut [f64]) + Sync,
    ) -> Result<Vec<f64>> {
        let Some(layout) = &self.layout.bytes else {
            return self.for_each_task(table, None, width, run, |task, out| {
                ensure_array::<f64>(task.rows.len(), start.len())?;
                let mut totals = start.repeat(task.rows.len());
                task.walk(&mut Collector::Totals { totals: &mut totals, width: start.len() })?;
                finish(task.rows.start, &totals, out);
                Ok(())
            });
        };
        ensure_array::<f64>(table.rows(), width)?;
        let mut result = vec![0.0; table.rows() * width];
        let parts = &mut result[..];
        let sharing = layout.sharing(table.rows(), table.width(), start.len());
        let divide = move |per_task| { parts }.chunks_mut(per_task * width);
        self.share_rows(table, None, sharing, run, divide, |task, out| {
            task.walk_bytes(layout, start, &mut |first, totals| {
                finish(
                    first,
                    totals,
                    &mut out[(first - task.rows.start) * width..][..totals.len() / start.len() * width],
                )
            })
        })?;
        Ok(result)
    }
}

/// The scores of the rows from `first` on, given each fold's totals. A row counts the mean of the folds that do not skip
/// it: its own, or all if it has no weight.
fn out_of_fold_scores(sum: &Sum, totals: &[f64], skips: &Skips, first: usize) -> Vec<f64> {
    let width = sum.base.len();
    let mut scores = Vec::with_capacity(totals.len() / skips.len());
    for (row, totals) in (first..).zip(totals.chunks_exact(width * skips.len())) {
        let folds = || (0..skips.len()).filter(|&fold| !is_skipped(&skips[fold], row));
        // The leaves are already divided by the number of all folds.
        let factor = skips.len() as f64 / folds().count() as f64;
        let total = |score: usize| folds().map(|fold| totals[fold * width + score]).sum::<f64>();
        scores.extend(sum.base.iter().enumerate().map(|(score, base)| base + factor * total(score)));
    }
    scores
}

#[cfg(test)]
mod tests;
