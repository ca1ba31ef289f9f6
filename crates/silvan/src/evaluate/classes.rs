//! The scores of a classifier.

use std::collections::BTreeMap;

use super::Scored;
use crate::model::first_greatest;

/// Log loss takes no probability as less than this, as scikit-learn does, so that one sure miss stays finite.
const LEAST_PROBABILITY: f64 = f64::EPSILON;

/// How well classes were predicted.
#[derive(Clone, Debug, PartialEq)]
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
    /// The accuracy of always guessing these rows' most common class.
    pub majority_accuracy: f64,
    /// Which class was taken for which.
    pub confusion: Confusion,
}

/// The number of rows for each pair of true and predicted class, whatever their weights.
#[derive(Clone, Debug, PartialEq)]
pub struct Confusion {
    labels: Vec<String>,
    counts: BTreeMap<(usize, usize), usize>,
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
    pub(super) fn of(rows: &[Scored<u32>], labels: Vec<String>) -> Self {
        let (mut totals, mut hits) = (vec![0.0; labels.len()], vec![0.0; labels.len()]);
        let (mut counts, mut loss) = (BTreeMap::new(), 0.0);
        for row in rows {
            let (truth, predicted) = (row.truth as usize, first_greatest(row.prediction));
            *counts.entry((truth, predicted)).or_default() += 1;
            totals[truth] += row.weight;
            hits[truth] += if predicted == truth { row.weight } else { 0.0 };
            loss -= row.weight * libm::log(probability(row, truth).max(LEAST_PROBABILITY));
        }
        let present: Vec<usize> = (0..labels.len()).filter(|&class| totals[class] > 0.0).collect();
        let (total, count) = (totals.iter().sum::<f64>(), present.len() as f64);
        // Two classes mirror each other.
        let ranked = if labels.len() == 2 { &present[..1.min(present.len())] } else { &present[..] };
        let mean_auc = || ranked.iter().map(|&class| auc(rows, class)).sum::<f64>() / ranked.len() as f64;
        Self {
            rows: rows.len(),
            accuracy: accuracy(rows),
            balanced_accuracy: present.iter().map(|&class| hits[class] / totals[class]).sum::<f64>() / count,
            auc: (present.len() > 1).then(mean_auc),
            log_loss: loss / total,
            majority_accuracy: totals.iter().fold(0.0, |most, &weight| weight.max(most)) / total,
            confusion: Confusion { labels, counts },
        }
    }
}

pub(super) fn accuracy(rows: &[Scored<u32>]) -> f64 {
    let hits = rows.iter().filter(|row| first_greatest(row.prediction) == row.truth as usize);
    hits.fold(0.0, |sum, row| sum + row.weight) / rows.iter().map(|row| row.weight).sum::<f64>()
}

fn probability(row: &Scored<u32>, class: usize) -> f64 {
    row.prediction.get(class).copied().unwrap_or(0.0)
}

/// The chance that a row of the class gets a higher probability for it than another row does; ties count half.
fn auc(rows: &[Scored<u32>], class: usize) -> f64 {
    let mut ranked: Vec<_> =
        rows.iter().map(|row| (probability(row, class), row.truth as usize == class, row.weight)).collect();
    ranked.sort_by(|a, b| a.0.total_cmp(&b.0));
    let (mut area, mut positives, mut negatives) = (0.0, 0.0, 0.0);
    for tied in ranked.chunk_by(|a, b| a.0 == b.0) {
        let weight = |is_positive: bool| tied.iter().filter(|row| row.1 == is_positive).map(|row| row.2).sum::<f64>();
        area += weight(true) * (negatives + weight(false) / 2.0);
        positives += weight(true);
        negatives += weight(false);
    }
    area / positives / negatives
}
