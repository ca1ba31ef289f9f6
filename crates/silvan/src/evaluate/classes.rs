//! The scores of a classifier.

use std::collections::BTreeMap;

use super::{PredictedRow, Ranking, Scored};
use crate::Result;
use crate::model::{Decision, first_greatest};

/// Log loss takes no probability as less than this, as scikit-learn does, so that one sure miss stays finite.
const LEAST_PROBABILITY: f64 = f64::EPSILON;
/// From this share of the rows on, a class dominates.
const DOMINANT: f64 = 0.8;

/// How well classes were predicted.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ClassScores {
    /// The rows that were scored.
    pub rows: usize,
    /// The share of rows whose class was predicted.
    pub accuracy: f64,
    /// The mean of that share over the classes that occur.
    pub balanced_accuracy: f64,
    /// The area under the ROC curve, as the mean over the classes that occur of each against the rest. It is `None`
    /// where only one occurs.
    pub auc: Option<f64>,
    /// The mean of the negated natural logarithm of the true class's probability.
    pub log_loss: f64,
    /// The share of the Brier loss of guessing these rows' class shares that the model removes, like an R².
    pub brier_skill: f64,
    /// The accuracy of always guessing these rows' most common class.
    pub majority_accuracy: f64,
    /// The index of the positive class, for a model of two.
    pub positive: Option<usize>,
    /// Its share of the rows, which is the average precision of guessing.
    pub positive_share: Option<f64>,
    /// One for each of the confusion matrix's labels.
    pub classes: Vec<ClassScore>,
    /// Which class was taken for which.
    pub confusion: Confusion,
    /// The scores of always answering with the class shares of the training rows.
    pub guessing: ClassGuessing,
}

/// What guessing scores on the same rows. Its class is the commonest in training.
#[derive(Clone, Copy, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ClassGuessing {
    /// That class's share of the rows.
    pub accuracy: f64,
    /// One over the number of classes that occur, or zero if that class does not.
    pub balanced_accuracy: f64,
    /// The mean of the negated natural logarithm of the true class's share in training.
    pub log_loss: f64,
}

impl ClassGuessing {
    /// `totals` has the weight of each class among the scored rows.
    fn of(totals: &[f64], prior: Option<&[f64]>) -> Self {
        let total: f64 = totals.iter().sum();
        let shares: Vec<f64> = totals.iter().map(|weight| weight / total).collect();
        let prior = prior.unwrap_or(&shares);
        let accuracy = shares[first_greatest(prior)];
        let occurring = shares.iter().filter(|&&share| share > 0.0).count();
        let log_of = |class: usize| libm::log(prior.get(class).unwrap_or(&0.0).max(LEAST_PROBABILITY));
        Self {
            accuracy,
            balanced_accuracy: f64::from(accuracy > 0.0) / occurring as f64,
            log_loss: -shares.iter().enumerate().map(|(class, share)| share * log_of(class)).sum::<f64>(),
        }
    }
}

/// How well one class was found.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct ClassScore {
    /// The rows that have the class.
    pub rows: usize,
    /// The share that have it, of the rows that were predicted to; `None` if none was.
    pub precision: Option<f64>,
    /// The share of its rows that were predicted to have it; `None` if it has none.
    pub recall: Option<f64>,
    /// `None` unless there are rows of this class and of others.
    pub ranking: Option<Ranking>,
}

/// The number of rows for each pair of true and predicted class, whatever their weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    labels: Vec<String>,
    pub(crate) counts: BTreeMap<(usize, usize), usize>,
}

impl Confusion {
    /// The model's labels, followed by any that only the scored rows have.
    pub fn labels(&self) -> &[String] {
        &self.labels
    }

    /// The rows of class `truth` that were predicted as `predicted`, both as indices into the labels.
    pub fn count(&self, truth: usize, predicted: usize) -> usize {
        self.counts.get(&(truth, predicted)).copied().unwrap_or(0)
    }
}

impl ClassScores {
    pub(super) fn of(
        rows: &[Scored<u32, impl PredictedRow>],
        labels: Vec<String>,
        decision: Option<Decision>,
        prior: Option<&[f64]>,
    ) -> Result<Self> {
        let [mut totals, mut hits, mut calls] = [(); 3].map(|()| vec![0.0; labels.len()]);
        let (mut sizes, mut counts, mut log_loss, mut brier) = (vec![0; labels.len()], BTreeMap::new(), 0.0, 0.0);
        for row in rows {
            let (truth, predicted) = (row.truth as usize, row.prediction.class(decision.unwrap_or_default()));
            *counts.entry((truth, predicted)).or_default() += 1;
            sizes[truth] += 1;
            totals[truth] += row.weight;
            calls[predicted] += row.weight;
            hits[truth] += if predicted == truth { row.weight } else { 0.0 };
            log_loss -= row.weight * libm::log(row.prediction.get(truth).max(LEAST_PROBABILITY));
            brier += row.weight * (row.prediction.sum_of_squares() - 2.0 * row.prediction.get(truth) + 1.0);
        }
        let ratio = |part: f64, whole: f64| (whole > 0.0).then(|| part / whole);
        let rankings = Ranking::of_each_class(rows, &sizes)?;
        let of_class = |(class, ranking): (usize, _)| ClassScore {
            rows: sizes[class],
            precision: ratio(hits[class], calls[class]),
            recall: ratio(hits[class], totals[class]),
            ranking,
        };
        let (classes, total): (Vec<_>, f64) =
            (rankings.into_iter().enumerate().map(of_class).collect(), totals.iter().sum());
        let mean = |term: fn(&ClassScore) -> Option<f64>| {
            ratio(classes.iter().filter_map(term).sum(), classes.iter().filter_map(term).count() as f64)
        };
        let guessing: f64 = totals.iter().map(|weight| weight * (1.0 - weight / total)).sum();
        Ok(Self {
            rows: rows.len(),
            accuracy: accuracy(rows, decision.unwrap_or_default()),
            balanced_accuracy: mean(|class| class.recall).unwrap_or(f64::NAN),
            auc: mean(|class| Some(class.ranking.as_ref()?.auc)),
            log_loss: log_loss / total,
            brier_skill: ratio(guessing - brier, guessing).unwrap_or(0.0),
            majority_accuracy: totals.iter().fold(0.0, |most, &weight| weight.max(most)) / total,
            positive: decision.map(|decision| decision.positive),
            positive_share: decision.map(|decision| totals[decision.positive] / total),
            classes,
            confusion: Confusion { labels, counts },
            guessing: ClassGuessing::of(&totals, prior),
        })
    }

    /// The positive class's average precision, for a model of two classes that both occur.
    pub fn average_precision(&self) -> Option<f64> {
        Some(self.classes[self.positive?].ranking.as_ref()?.average_precision)
    }

    /// The labels of the classes that have rows, and that no row was predicted to have.
    pub fn never_predicted(&self) -> Vec<&String> {
        let classes = self.confusion.labels.iter().zip(&self.classes);
        classes.filter(|(_, of)| of.rows > 0 && of.precision.is_none()).map(|(label, _)| label).collect()
    }

    /// Whether one class has so many of the rows that accuracy says little.
    pub fn is_imbalanced(&self) -> bool {
        self.majority_accuracy >= DOMINANT
    }
}

pub(super) fn accuracy(rows: &[Scored<u32, impl PredictedRow>], decision: Decision) -> f64 {
    let hits = rows.iter().filter(|row| row.prediction.class(decision) == row.truth as usize);
    hits.fold(0.0, |sum, row| sum + row.weight) / rows.iter().map(|row| row.weight).sum::<f64>()
}

/// Gives every class the same weight.
pub(super) fn balance(rows: &mut [Scored<u32, impl PredictedRow>]) {
    let mut totals = vec![0.0; rows.iter().map(|row| row.truth as usize + 1).max().unwrap_or(0)];
    rows.iter().for_each(|row| totals[row.truth as usize] += row.weight);
    rows.iter_mut().for_each(|row| row.weight /= totals[row.truth as usize]);
}
