//! Predicts each training row by the trees that did not draw it, or that left out its fold.

use rayon::prelude::*;

use super::survival::concordance_of;
use super::{Evaluation, Familiarity, NO_PAIRS};
use crate::data::{Dataset, Table};
use crate::memory::ensure_room;
use crate::model::{Folds, Model};
use crate::predict::{CurveKind, Skips, is_skipped};
use crate::run::{Job, Unobserved};
use crate::sample::Sampler;
use crate::{Error, Predictions, Result, Run};

/// A model's out-of-bag predictions of its training rows.
#[derive(Clone, Debug)]
pub struct OutOfBag<'a> {
    model: &'a Model,
    data: &'a Dataset<'a>,
    predictions: Predictions,
    /// Kept only for the curves of a survival model.
    bags: Option<Vec<Vec<u64>>>,
    threads: Unobserved,
}

impl Model {
    /// Predicts the training rows out of bag, or out of fold if the model has [folds](Self::folds). It refuses any other
    /// rows, and models with neither a bootstrap nor folds.
    pub fn out_of_bag<'a>(&'a self, data: &'a Dataset<'a>, run: Run) -> Result<OutOfBag<'a>> {
        let (table, bags) = self.redraw_bags(data, run)?;
        let predictions = self.predict_out_of_bag(&table, &bags, run)?;
        Ok(OutOfBag {
            model: self,
            data,
            predictions,
            bags: self.survival().map(|_| bags),
            threads: Unobserved::of(run),
        })
    }

    /// Predicts each row of an aligned table by the trees whose bags lack it.
    pub(crate) fn predict_out_of_bag(&self, table: &Table, bags: &Skips, run: Run) -> Result<Predictions> {
        if let Some(sum) = self.combiner().as_sum() {
            return Ok(Predictions::new(self.profile.clone(), self.predict_out_of_fold(sum, table, bags, run)?));
        }
        if self.predicts_sparsely(table.rows()) {
            return Ok(Predictions::sparse(self.profile.clone(), self.predict_sparsely(table, Some(bags), run)?));
        }
        let voters = run.execute(0, |_| Ok(count_voters(bags, table.rows())))?;
        let mut sums = self.sum_answers(table, Some(bags), run)?;
        for (sums, voters) in sums.chunks_exact_mut(self.profile.width()).zip(voters) {
            if voters == 0 { sums.fill(f64::NAN) } else { self.conclude(sums, voters.into(), self.offset()) }
        }
        Ok(Predictions::new(self.profile.clone(), sums))
    }

    /// Like [`Model::stages`], but out of bag. A row that all trees so far drew has NaN.
    pub fn out_of_bag_stages(&self, data: &Dataset, run: Run, visit: impl FnMut(&Predictions)) -> Result<()> {
        let (table, bags) = self.redraw_bags(data, run)?;
        self.aligned_stages(&table, Some(&bags), run, visit)
    }

    pub(crate) fn check_training_rows(&self, data: &Dataset, run: Run) -> Result<()> {
        if self.familiarity(data, run)? != Familiarity::Training {
            return Err(Error::NoOutOfBag("these are not the rows that the model was fitted on".into()));
        }
        Ok(())
    }

    /// The aligned training table, and for each tree a bit for each row that it drew. With folds, the bits are those of
    /// each fold, and mark the rows that its trees learnt from.
    pub(crate) fn redraw_bags<'a>(&'a self, data: &'a Dataset, run: Run) -> Result<(Table<'a>, Vec<Vec<u64>>)> {
        if let Some(folds) = self.row_folds() {
            self.check_training_rows(data, run)?;
            return Ok((self.schema().align(data.table())?, mark_folds(folds)?));
        }
        let bagging = self.bagging()?;
        self.check_training_rows(data, run)?;
        ensure_room(data.rows(), Sampler::BYTES_PER_ROW)?;
        let bags = run.execute(0, |job| mark_bags(self, &Sampler::new(bagging), data.rows(), job))?;
        Ok((self.schema().align(data.table())?, bags))
    }
}

/// For each tree, a bit for each row that is not out of its bag.
pub(crate) fn mark_bags(model: &Model, sampler: &Sampler, rows: usize, job: &Job) -> Result<Vec<Vec<u64>>> {
    // Besides the bits, each thread may list the rows of the groups that it draws.
    ensure_room(rows, model.trees.len().div_ceil(8) + 12 * rayon::current_num_threads())?;
    let bags = model.trees.par_iter().map(|tree| {
        let mut bag = vec![0u64; rows.div_ceil(64)];
        sampler.touch(tree.seed(), |row| bag[row / 64] |= 1 << (row % 64));
        job.check().map(|()| bag)
    });
    bags.collect()
}

/// For each fold, a bit for each row of the other folds.
fn mark_folds(Folds { count, of_rows }: &Folds) -> Result<Vec<Vec<u64>>> {
    ensure_room(of_rows.len(), count.div_ceil(8))?;
    let of_fold = |fold: u8| {
        let is_learnt = |own: u8| own != fold && own != Folds::NONE;
        let word = |rows: &[u8]| rows.iter().rev().fold(0, |word, &own| word << 1 | u64::from(is_learnt(own)));
        of_rows.chunks(u64::BITS as usize).map(word).collect()
    };
    Ok((0..*count as u8).map(of_fold).collect())
}

/// For each row, the trees that did not draw it.
pub(crate) fn count_voters(bags: &[Vec<u64>], rows: usize) -> Vec<u32> {
    let mut voters = vec![0; rows];
    voters.par_chunks_mut(64).enumerate().for_each(|(word, voters)| {
        for bag in bags {
            let drawn = [bag[word]];
            voters.iter_mut().enumerate().for_each(|(row, count)| *count += u32::from(!is_skipped(&drawn, row)));
        }
    });
    voters
}

impl OutOfBag<'_> {
    /// The predictions. A row that every tree drew has NaN.
    pub fn predictions(&self) -> &Predictions {
        &self.predictions
    }

    /// Scores each output over the rows that were out of bag. It refuses where that is no row, or no row of some
    /// class, since a score of the other classes alone would mislead.
    pub fn evaluate(&self) -> Result<Vec<Evaluation>> {
        self.check_coverage()?;
        self.model.score_with_curves(self.data, &self.predictions, self.bags.as_deref(), self.threads.run())
    }

    /// Like [`Model::survival_at`], for the training rows. A row that every tree drew has NaN.
    pub fn survival_at(&self, times: &[f64]) -> Result<Vec<f64>> {
        let table = self.model.schema().align(self.data.table())?;
        self.model.curves_at(CurveKind::Survival, &table, self.bags.as_deref(), times, self.threads.run())
    }

    /// The refusals of [`Self::evaluate`], for callers that score the predictions themselves.
    pub fn check_coverage(&self) -> Result<()> {
        let rows = self.data.rows_with_weight();
        let was_left_out = |row: usize| !self.predictions.get(row, 0).is_nan();
        if !rows.clone().any(was_left_out) {
            return Err(Error::NoOutOfBag("every tree was trained on every row".into()));
        }
        for target in self.data.targets() {
            if target.as_survival().is_some_and(|all| concordance_of(all, self.data, &self.predictions).is_nan()) {
                return Err(Error::NoOutOfBag(format!("among the rows that were left out, {NO_PAIRS}")));
            }
            let (Some(codes), Some(classes)) = (target.as_classes(), &target.output().classes) else { continue };
            let mut left_out = vec![None; classes.labels().len()];
            rows.clone().for_each(|row| *left_out[codes[row] as usize].get_or_insert(false) |= was_left_out(row));
            if let Some(class) = left_out.iter().position(|&left_out| left_out == Some(false)) {
                let label = &classes.labels()[class];
                return Err(Error::NoOutOfBag(format!("every tree was trained on every row of class `{label}`")));
            }
        }
        Ok(())
    }
}
