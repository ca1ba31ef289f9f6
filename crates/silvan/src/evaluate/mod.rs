//! Scores predictions against the truth, on new rows or out of bag.

mod classes;
mod familiarity;
mod guessing;
mod hold_out;
mod loss;
mod out_of_bag;
mod own_loss;
mod predicted_row;
mod ranking;
mod sampling;
mod stages;
mod survival;
mod timeline;
mod values;

pub use classes::{ClassGuessing, ClassScore, ClassScores, Confusion};
pub use familiarity::Familiarity;
pub(crate) use guessing::prior;
pub use hold_out::HoldOut;
pub(crate) use loss::{SquaredLoss, guessing_losses, row_losses};
pub use out_of_bag::OutOfBag;
pub(crate) use out_of_bag::{count_voters, mark_bags};
use predicted_row::PredictedRow;
pub(crate) use ranking::best_threshold;
pub use ranking::{CalibrationBin, Lift, Ranking};
pub use stages::Measure;
pub use survival::{IntegratedBrier, SurvivalScores, concordance};
pub(crate) use survival::{NO_PAIRS, discordances};
pub use values::{ValueGuessing, ValueScores};

use crate::data::{Dataset, Output, Target, Truth};
use crate::error::ensure_data;
use crate::memory::ensure_room;
use crate::model::{Decision, Model};
use crate::predict::Predictions;
use crate::{Result, Run};

/// The scored rows and their sorted tiers, each of which may be held twice while it grows.
const SCORING_BYTES_PER_ROW: usize = 128;

/// The scores of one output. Rows count by their weights, if the data has any.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize), serde(untagged))]
#[non_exhaustive]
pub enum Evaluation {
    /// Of a classifier.
    Classes(ClassScores),
    /// Of a regression.
    Values(ValueScores),
    /// Of a survival model.
    Survival(SurvivalScores),
}

impl Evaluation {
    /// Accuracy, R², or Harrell's C.
    pub fn score(&self) -> f64 {
        match self {
            Self::Classes(scores) => scores.accuracy,
            Self::Values(scores) => scores.r2,
            Self::Survival(scores) => scores.concordance,
        }
    }

    /// The number of rows that were scored.
    pub fn rows(&self) -> usize {
        match self {
            Self::Classes(scores) => scores.rows,
            Self::Values(scores) => scores.rows,
            Self::Survival(scores) => scores.rows,
        }
    }

    /// The scores of a classifier.
    pub fn as_classes(&self) -> Option<&ClassScores> {
        if let Self::Classes(scores) = self { Some(scores) } else { None }
    }

    /// The scores of a survival model.
    pub fn as_survival(&self) -> Option<&SurvivalScores> {
        if let Self::Survival(scores) = self { Some(scores) } else { None }
    }
}

/// A row that is scored: its truth, its prediction, and its weight, with the greatest near one.
#[derive(Clone, Copy)]
pub(crate) struct Scored<T, P> {
    pub truth: T,
    pub prediction: P,
    pub weight: f64,
}

/// A scored row of a regression.
pub(crate) type ScoredValue<'a> = Scored<f64, &'a [f64]>;

impl Model {
    /// Predicts the rows of `data` and scores each output. A label that the model never saw counts as an error.
    ///
    /// ```
    /// # use silvan::{Algorithm, Dataset, Run, Settings, Table, Target};
    /// let rows = |labels| Dataset::new(Table::from_rows(vec![1.0, 2.0, 8.0, 9.0], 1)?, Target::integers(labels)?);
    /// let model = Settings::new(Algorithm::Tree).fit(&rows([0, 0, 1, 1])?, Run::new())?;
    /// assert_eq!(model.evaluate(&rows([0, 1, 1, 1])?, Run::new())?[0].score(), 0.75);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn evaluate(&self, data: &Dataset, run: Run) -> Result<Vec<Evaluation>> {
        self.score_with_curves(data, &self.predict(data.table(), run)?, None, run)
    }

    /// Scores this model's predictions of the rows of `data`, such as a stage's. Rows with NaN are left out.
    pub fn score(&self, data: &Dataset, predictions: &Predictions) -> Result<Vec<Evaluation>> {
        let fits = (predictions.rows(), predictions.width()) == (data.rows(), self.profile.width());
        ensure_data!(fits, "the predictions are not this model's of these rows");
        score(self, data, predictions)
    }
}

/// One score alone, which needs no sorting and no probabilities. It is NaN where no row is scored.
fn headline(measure: Measure, truth: &Truth, data: &Dataset, predictions: &Predictions) -> f64 {
    match truth {
        Truth::Classes(classes) => {
            let mut rows = scored(classes, data, predictions.rows_of(0));
            if measure == Measure::BalancedAccuracy {
                classes::balance(&mut rows);
            }
            classes::accuracy(&rows, predictions.decision())
        }
        Truth::Values(values) => match &scored(values, data, predictions.rows_of(0))[..] {
            [] => f64::NAN,
            rows => ValueScores::of(rows, None).r2,
        },
        Truth::Survival(outcomes) => survival::concordance_of(outcomes, data, predictions),
    }
}

/// Leaves out the rows without weight, and those whose prediction is NaN.
pub(crate) fn scored<T: Copy, P: PredictedRow>(
    truths: &[T],
    data: &Dataset,
    predictions: impl Iterator<Item = P>,
) -> Vec<Scored<T, P>> {
    let rows = truths.iter().zip(predictions).zip(data.relative_weights());
    let rows = rows.map(|((&truth, prediction), weight)| Scored { truth, prediction, weight });
    rows.filter(|row| row.weight > 0.0 && !row.prediction.get(0).is_nan()).collect()
}

fn score(model: &Model, data: &Dataset, predictions: &Predictions) -> Result<Vec<Evaluation>> {
    model.profile.check_outputs(data)?;
    let outputs = data.targets().iter().zip(model.outputs()).enumerate();
    let of_output = |(index, (target, output))| match predictions.sparse_rows() {
        Some(rows) => score_output(target, output, None, model.prior(index), data, rows.iter()),
        None => score_output(target, output, model.decision(), model.prior(index), data, predictions.rows_of(index)),
    };
    let mut evaluations: Vec<Evaluation> = outputs.map(of_output).collect::<Result<_>>()?;
    if let [Evaluation::Values(scores)] = &mut evaluations[..] {
        scores.own = model.own_scores(data, predictions);
    }
    Ok(evaluations)
}

/// Scores the predictions of one of the data's targets. Without a `prior`, guessing takes that of the scored rows.
pub(crate) fn score_output(
    target: &Target,
    output: &Output,
    decision: Option<Decision>,
    prior: Option<&[f64]>,
    data: &Dataset,
    predictions: impl Iterator<Item = impl PredictedRow>,
) -> Result<Evaluation> {
    ensure_room(data.rows(), SCORING_BYTES_PER_ROW)?;
    Ok(match target.align(output)? {
        (Truth::Values(values), _) => {
            Evaluation::Values(ValueScores::of(&scored(&values, data, predictions), prior.map(|mean| mean[0])))
        }
        (Truth::Survival(outcomes), _) => {
            Evaluation::Survival(SurvivalScores::of(&scored(&outcomes, data, predictions))?)
        }
        (Truth::Classes(classes), unknown) => {
            let labels = output.classes.iter().flat_map(|classes| classes.labels()).cloned().chain(unknown);
            Evaluation::Classes(ClassScores::of(
                &scored(&classes, data, predictions),
                labels.collect(),
                decision,
                prior,
            )?)
        }
    })
}
