//! The scores of a survival model: how well its risks order the rows, and how near its curves come.

mod brier;
mod concordance;

pub use brier::IntegratedBrier;
pub use concordance::concordance;
pub(crate) use concordance::discordances;

use super::{Evaluation, PredictedRow, Scored, scored};
use crate::data::{Dataset, Outcome};
use crate::model::{Metric, Model, Score};
use crate::predict::Skips;
use crate::{Error, Predictions, Result, Run};

pub(crate) const NO_PAIRS: &str = "no row has an event that another row outlives";

/// How well a survival model did.
#[derive(Clone, Debug, PartialEq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct SurvivalScores {
    /// The rows that were scored.
    pub rows: usize,
    /// Those of them that had their event.
    pub events: usize,
    /// Harrell's C, as in [`concordance()`].
    pub concordance: f64,
    /// `None` where only risks were scored, as by [`Model::score`], or where nearly all rows have the same time.
    pub brier: Option<IntegratedBrier>,
}

impl SurvivalScores {
    pub(super) fn of<P: PredictedRow>(rows: &[Scored<Outcome, P>]) -> Result<Self> {
        let concordance = concordance::of_scored(rows);
        if concordance.is_nan() {
            return Err(Error::Data(format!("the rows cannot be scored, because {NO_PAIRS}")));
        }
        let events = rows.iter().filter(|row| row.truth.is_event).count();
        Ok(Self { rows: rows.len(), events, concordance, brier: None })
    }

    pub(super) fn beside_guessing(&self) -> Vec<Score> {
        let brier = self.brier.as_ref().map(|brier| Score {
            metric: Metric::IntegratedBrier,
            model: brier.model,
            guessing: brier.kaplan_meier,
        });
        [Score { metric: Metric::Concordance, model: self.concordance, guessing: 0.5 }]
            .into_iter()
            .chain(brier)
            .collect()
    }

    /// Whether C is two standard errors above a half. By chance, the rank of each event's risk has a variance of 1/12.
    pub(super) fn beats_guessing(&self) -> bool {
        self.concordance > 0.5 + 2.0 / (12.0 * self.events as f64).sqrt()
    }
}

/// Harrell's C of predicted risks, or NaN if no two rows can be compared.
pub(super) fn concordance_of(outcomes: &[Outcome], data: &Dataset, risks: &Predictions) -> f64 {
    concordance::of_scored(&scored(outcomes, data, risks.rows_of(0)))
}

impl Model {
    /// Scores this model's `predictions` of `data`, and its curves too if it has any, from the trees that a row does
    /// not skip.
    pub(crate) fn score_with_curves(
        &self,
        data: &Dataset,
        predictions: &Predictions,
        skips: Option<&Skips>,
        run: Run,
    ) -> Result<Vec<Evaluation>> {
        let mut evaluations = self.score(data, predictions)?;
        if let [Evaluation::Survival(scores)] = &mut evaluations[..] {
            scores.brier = IntegratedBrier::of(self, data, predictions, skips, run)?;
        }
        Ok(evaluations)
    }
}
