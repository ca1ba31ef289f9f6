//! Fits a method on some rows and scores it on the others, so that methods can be compared.

use std::time::{Duration, Instant};

use super::{Baseline, Settings};
use crate::data::Dataset;
use crate::evaluate::{Evaluation, HoldOut, prior, score_output};
use crate::model::{Model, Score};
use crate::{Result, Run};

/// Something that can be fitted and scored.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Method {
    /// A tree or an ensemble.
    Trees(Box<Settings>),
    /// A linear model.
    Linear(Baseline),
    /// Always the mean of the training rows, or their class shares.
    Guessing,
}

/// How a method did on one division of the rows.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Trial {
    /// Accuracy, R² or Harrell's C of the first target, on the held-out rows.
    pub score: f64,
    /// The [loss](Evaluation::loss) that the method lowers, beside guessing's, if it has trees.
    pub loss: Option<Score>,
    /// For classes, the mean of their recalls.
    pub balanced_accuracy: Option<f64>,
    /// For two classes, the average precision of each.
    pub average_precisions: Option<[f64; 2]>,
    /// Whether one class has so many of the held-out rows that accuracy says little.
    pub is_imbalanced: bool,
    /// The fitted trees, if the method has any.
    pub model: Option<Model>,
    /// The time that fitting took.
    pub fit_time: Duration,
    /// False where a linear model ran out of steps before it was solved.
    pub is_solved: bool,
}

impl Method {
    /// Fits on the training rows of `split`, which is all that the method sees, and scores on its test rows.
    ///
    /// ```
    /// # use silvan::{Baseline, Method, Run, Settings, Synthetic};
    /// let data = Synthetic::classification().rows(200).dataset()?;
    /// let split = data.hold_out(0.25, 0)?;
    /// for method in [Method::Trees(Settings::default().into()), Method::Linear(Baseline::Logistic)] {
    ///     println!("{}", method.trial(&data, &split, Run::new())?.score);
    /// }
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn trial(&self, data: &Dataset, split: &HoldOut, run: Run) -> Result<Trial> {
        let (train, test) = split.divide(data)?;
        let start = Instant::now();
        Ok(match self {
            Self::Trees(settings) => {
                let (model, fit_time) = (settings.fit(&train, run)?, start.elapsed());
                let evaluation = model.evaluate(&test, run)?.swap_remove(0);
                Trial { model: Some(model), loss: Some(evaluation.loss()), ..Trial::new(&evaluation, fit_time) }
            }
            Self::Linear(baseline) => {
                let (model, fit_time) = (baseline.fit(&train, run)?, start.elapsed());
                Trial { is_solved: model.is_solved(), ..Trial::new(&model.evaluate(&test, run)?, fit_time) }
            }
            Self::Guessing => {
                let learnt = train.target()?;
                let guess = prior(&learnt.truth, learnt.output(), &train);
                let fit_time = start.elapsed();
                let guesses = std::iter::repeat(&guess[..]);
                Trial::new(
                    &score_output(test.target()?, learnt.output(), None, Some(&guess), &test, guesses)?,
                    fit_time,
                )
            }
        })
    }
}

impl Trial {
    fn new(evaluation: &Evaluation, fit_time: Duration) -> Self {
        let scores = evaluation.as_classes();
        let average_precisions = scores.and_then(|scores| match &scores.classes[..] {
            [first, second] => Some([first.ranking.as_ref()?, second.ranking.as_ref()?].map(|r| r.average_precision)),
            _ => None,
        });
        Self {
            score: evaluation.score(),
            loss: None,
            balanced_accuracy: scores.map(|scores| scores.balanced_accuracy),
            average_precisions,
            is_imbalanced: scores.is_some_and(|scores| scores.is_imbalanced()),
            model: None,
            fit_time,
            is_solved: true,
        }
    }
}
