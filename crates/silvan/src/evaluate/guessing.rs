//! Guessing answers every row with the prior: the training rows' weighted mean, or their class shares.

use super::{ClassScores, Evaluation, ValueScores};
use crate::data::{Dataset, Output, Truth};
use crate::model::{Metric, Score};

/// Tuning on pure noise removes the loss of a few rows by chance, so a gain must exceed that of this many.
const ROWS_OF_CHANCE: f64 = 10.0;
/// The bounds on that gain, as a share of guessing's loss.
const LEAST_GAIN: f64 = 0.01;
const SURE_GAIN: f64 = 0.25;

/// The prior of one target of `data`, as the slots of a prediction. Classes that `output` lacks get no share.
pub(crate) fn prior(truth: &Truth, output: &Output, data: &Dataset) -> Vec<f64> {
    let total: f64 = data.relative_weights().sum();
    match truth {
        Truth::Values(values) => {
            // Summing the differences from one of the values gives a constant target exactly.
            let first = data.rows_with_weight().next().map_or(0.0, |row| values[row]);
            let terms =
                values.iter().zip(data.relative_weights()).map(|(value, weight)| weight / total * (value - first));
            vec![first + terms.sum::<f64>()]
        }
        // One risk for all rows orders none of them, whatever it is.
        Truth::Survival(_) => vec![0.0],
        Truth::Classes(classes) => {
            let mut weights = vec![0.0; output.width()];
            for (&class, weight) in classes.iter().zip(data.relative_weights()) {
                weights.get_mut(class as usize).into_iter().for_each(|sum| *sum += weight);
            }
            weights.into_iter().map(|weight| weight / total).collect()
        }
    }
}

impl Evaluation {
    /// Each score beside that of guessing, the most telling first. A model that does not know its training rows, such
    /// as a merged one, is held against the prior of the scored rows.
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// let accuracy = model.out_of_bag(&data, Run::new())?.evaluate()?[0].beside_guessing()[0];
    /// assert!(accuracy.model > accuracy.guessing);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn beside_guessing(&self) -> Vec<Score> {
        match self {
            Self::Classes(scores) => of_classes(scores),
            Self::Values(scores) => of_values(scores),
            Self::Survival(scores) => scores.beside_guessing(),
        }
    }

    /// The loss that the model lowered, beside guessing's: log loss, RMSE, or a booster's [own](ValueScores::own).
    /// For survival it is the integrated Brier score, or else Harrell's C.
    pub fn loss(&self) -> Score {
        match self {
            Self::Classes(scores) => {
                // Adding zero turns -0 into 0.
                Score {
                    metric: Metric::LogLoss,
                    model: scores.log_loss + 0.0,
                    guessing: scores.guessing.log_loss + 0.0,
                }
            }
            Self::Values(scores) => {
                let rmse = Score { metric: Metric::Rmse, model: scores.rmse, guessing: scores.guessing.rmse };
                scores.own.first().copied().unwrap_or(rmse)
            }
            Self::Survival(scores) => scores.beside_guessing()[usize::from(scores.brier.is_some())],
        }
    }

    /// Whether that [loss](Self::loss) is clearly below guessing's: by 1%, or by up to 25% on under 1,000 rows. For a
    /// loss in the target's unit, those are shares of its square.
    /// A classifier also passes with a balanced accuracy two standard errors above guessing's, since the probabilities
    /// of a single tree or of balanced bags cannot be taken at their word. A survival model is judged that way alone, by C.
    pub fn beats_guessing(&self) -> bool {
        let most_left = 1.0 - (ROWS_OF_CHANCE / self.rows() as f64).clamp(LEAST_GAIN, SURE_GAIN);
        let loss = self.loss();
        let is_lower = loss.model < loss.guessing * if loss.metric.has_unit() { most_left.sqrt() } else { most_left };
        match self {
            Self::Values(_) => is_lower,
            Self::Survival(scores) => scores.beats_guessing(),
            Self::Classes(scores) => {
                // A recall of n rows has a variance of at most 1 / 4n.
                let sizes = scores.classes.iter().map(|class| class.rows).filter(|&rows| rows > 0);
                let error = sizes.clone().map(|rows| 0.25 / rows as f64).sum::<f64>().sqrt() / sizes.count() as f64;
                is_lower || scores.balanced_accuracy > scores.guessing.balanced_accuracy + 2.0 * error
            }
        }
    }
}

fn of_values(scores: &ValueScores) -> Vec<Score> {
    let of_mean = [
        Score { metric: Metric::R2, model: scores.r2, guessing: scores.guessing.r2 },
        Score { metric: Metric::Rmse, model: scores.rmse, guessing: scores.guessing.rmse },
        Score { metric: Metric::Mae, model: scores.mae, guessing: scores.guessing.mae },
    ];
    let has = |metric: Metric| scores.own.iter().any(|own| own.metric == metric);
    // A quantile misses the mean on purpose, which these would count against it.
    let others = of_mean.into_iter().filter(|score| !has(score.metric) && !has(Metric::PinballLoss));
    scores.own.iter().copied().chain(others).collect()
}

fn of_classes(scores: &ClassScores) -> Vec<Score> {
    let guessing = &scores.guessing;
    let mut all = [
        (Metric::Accuracy, Some((scores.accuracy, guessing.accuracy))),
        (Metric::AveragePrecision, scores.average_precision().zip(scores.positive_share)),
        (Metric::BalancedAccuracy, Some((scores.balanced_accuracy, guessing.balanced_accuracy))),
        (Metric::Auc, scores.auc.map(|auc| (auc, 0.5))),
        // Adding zero turns -0 into 0.
        (Metric::LogLoss, Some((scores.log_loss + 0.0, guessing.log_loss + 0.0))),
    ];
    all.rotate_left(scores.is_imbalanced().into());
    let score = |(metric, pair): (_, Option<_>)| pair.map(|(model, guessing)| Score { metric, model, guessing });
    all.into_iter().filter_map(score).collect()
}
