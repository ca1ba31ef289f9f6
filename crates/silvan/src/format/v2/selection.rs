//! The stored forms of what a fit tried, and of the losses that stopped it.

use serde::{Deserialize, Serialize};

use super::held_out::StoredScores;
use super::names::Word;
use crate::Result;
use crate::format::check;
use crate::model::{Candidate, Judging, LossCurves, Selection};

#[derive(Serialize, Deserialize)]
pub(super) struct StoredSelection {
    judged_on: StoredJudging,
    sample_rows: Option<usize>,
    candidates: Vec<StoredCandidate>,
    scores: StoredScores,
}

/// Files store the position of the variant.
#[derive(Serialize, Deserialize)]
enum StoredJudging {
    Folds(usize),
    LatestRows(usize),
    TooFewRows(String),
}

#[derive(Serialize, Deserialize)]
struct StoredCandidate {
    name: String,
    algorithm: Word,
    trees: usize,
    loss: f64,
    share: f64,
}

impl StoredSelection {
    pub fn new(Selection { judged_on, sample_rows, candidates, scores }: &Selection) -> Self {
        let judged_on = match judged_on.clone() {
            Judging::Folds(count) => StoredJudging::Folds(count),
            Judging::LatestRows(rows) => StoredJudging::LatestRows(rows),
            Judging::TooFewRows(reason) => StoredJudging::TooFewRows(reason),
        };
        let candidates = candidates.iter().cloned().map(|Candidate { name, algorithm, trees, loss, share }| {
            StoredCandidate { name, algorithm: algorithm.into(), trees, loss, share }
        });
        Self {
            judged_on,
            sample_rows: *sample_rows,
            candidates: candidates.collect(),
            scores: StoredScores::new(scores),
        }
    }

    pub fn checked(self) -> Result<Selection> {
        let judged_on = match self.judged_on {
            StoredJudging::Folds(count) => Judging::Folds(count),
            StoredJudging::LatestRows(rows) => Judging::LatestRows(rows),
            StoredJudging::TooFewRows(reason) => Judging::TooFewRows(reason),
        };
        let candidates = self.candidates.into_iter().map(|StoredCandidate { name, algorithm, trees, loss, share }| {
            check((0.0..=1.0).contains(&share), "its candidates are malformed")?;
            Ok(Candidate { name, algorithm: (&algorithm).try_into()?, trees, loss, share })
        });
        let candidates = candidates.collect::<Result<_>>()?;
        Ok(Selection { judged_on, sample_rows: self.sample_rows, candidates, scores: self.scores.restore() })
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredLossCurves {
    training: Vec<f64>,
    validation: Vec<f64>,
}

impl StoredLossCurves {
    pub fn new(curves: &LossCurves) -> Self {
        let LossCurves { training, validation } = curves.clone();
        Self { training, validation }
    }

    pub fn checked(self) -> Result<LossCurves> {
        let Self { training, validation } = self;
        check(validation.is_empty() || validation.len() == training.len(), "its loss curves are malformed")?;
        Ok(LossCurves { training, validation })
    }
}
