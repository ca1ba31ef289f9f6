//! One score for a model's first tree, its first two, and so on.

use super::own_loss::MeanLoss;
use super::{SCORING_BYTES_PER_ROW, headline};
use crate::data::{Dataset, NO_LEVEL};
use crate::memory::ensure_room;
use crate::model::{Metric, Model};
use crate::predict::{Predictions, select_skips};
use crate::{Result, Run};

/// What a curve scores.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Measure {
    /// For classes.
    Accuracy,
    /// For classes with a threshold, which trades accuracy away for it.
    BalancedAccuracy,
    /// For values.
    R2,
    /// For boosted classes.
    LogLoss,
    /// For values boosted by squared error.
    Rmse,
    /// For values boosted by absolute error.
    Mae,
    /// For a boosted quantile.
    PinballLoss,
    /// For boosted counts.
    PoissonDeviance,
    /// For boosted positive amounts.
    GammaDeviance,
    /// For survival.
    Concordance,
}

impl Measure {
    /// Its name within a sentence.
    pub fn name(self) -> &'static str {
        self.metric().name()
    }

    /// Its name in JSON.
    pub fn key(self) -> String {
        self.metric().key().into()
    }

    /// What a [`Score`](crate::model::Score) calls it.
    pub fn metric(self) -> Metric {
        match self {
            Self::Accuracy => Metric::Accuracy,
            Self::BalancedAccuracy => Metric::BalancedAccuracy,
            Self::R2 => Metric::R2,
            Self::LogLoss => Metric::LogLoss,
            Self::Rmse => Metric::Rmse,
            Self::Mae => Metric::Mae,
            Self::PinballLoss => Metric::PinballLoss,
            Self::PoissonDeviance => Metric::PoissonDeviance,
            Self::GammaDeviance => Metric::GammaDeviance,
            Self::Concordance => Metric::Concordance,
        }
    }

    /// Whether lower is better.
    pub fn is_loss(self) -> bool {
        !matches!(self, Self::Accuracy | Self::BalancedAccuracy | Self::R2 | Self::Concordance)
    }
}

impl Model {
    /// What [`Self::scores_by_trees`] scores. For gradient boosting it is the model's own [loss](Self::loss).
    pub fn measure(&self) -> Measure {
        match self.classes() {
            _ if self.combiner().as_sum().is_some() => self.loss(),
            None if self.survival().is_some() => Measure::Concordance,
            None => Measure::R2,
            Some(_) if self.profile.decision.threshold.is_some() => Measure::BalancedAccuracy,
            Some(_) => Measure::Accuracy,
        }
    }

    /// The score of the first target after each [round](Self::rounds): of all rows, or out of bag on the training rows.
    /// It is NaN while no row is out of bag.
    pub fn scores_by_trees(&self, data: &Dataset, out_of_bag: bool, run: Run) -> Result<Vec<f64>> {
        self.scores_by_trees_of(data, &(0..data.rows()).collect::<Vec<_>>(), out_of_bag, run)
    }

    /// Like [`Self::scores_by_trees`], but of the given rows of `data` alone, which bounds the time and memory.
    pub fn scores_by_trees_of(&self, data: &Dataset, rows: &[usize], out_of_bag: bool, run: Run) -> Result<Vec<f64>> {
        self.profile.check_kind_of_target(data)?;
        let sample = data.select(rows)?;
        let bags = out_of_bag.then(|| self.redraw_bags(data, run)).transpose()?;
        let bags: Option<Vec<_>> = bags.map(|(_, bags)| select_skips(&bags, rows));
        let ((truth, _), mut scores) = (sample.target()?.align(&self.outputs()[0])?, Vec::new());
        let table = self.schema().align(sample.table())?;
        ensure_room(sample.rows(), SCORING_BYTES_PER_ROW)?;
        if self.measure().is_loss() {
            let loss = MeanLoss::new(self, truth, &sample);
            self.aligned_stages(&table, bags.as_deref(), run, |stage| scores.push(loss.of(stage)))?;
            return Ok(scores);
        }
        if let Some(truths) = truth.classes().filter(|_| self.has_many_classes() && self.layout.is_tuned_alike) {
            let classes = self.classes_by_stage(&table, bags.as_deref(), run)?;
            return Ok(accuracies(&classes, truths, &sample));
        }
        let visit = |stage: &Predictions| scores.push(headline(self.measure(), &truth, &sample, stage));
        self.aligned_stages(&table, bags.as_deref(), run, visit)?;
        Ok(scores)
    }
}

/// The accuracy of each stage, from each row's class at every stage.
fn accuracies(classes: &[u32], truths: &[u32], data: &Dataset) -> Vec<f64> {
    let stages = classes.len() / truths.len();
    let mut hits_and_totals = vec![(0.0, 0.0); stages];
    for ((classes, &truth), weight) in classes.chunks_exact(stages).zip(truths).zip(data.relative_weights()) {
        for ((hits, total), &class) in hits_and_totals.iter_mut().zip(classes) {
            *hits += if class == truth { weight } else { 0.0 };
            *total += if class == NO_LEVEL { 0.0 } else { weight };
        }
    }
    hits_and_totals.into_iter().map(|(hits, total)| hits / total).collect()
}
