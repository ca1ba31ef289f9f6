//! What a model keeps of how it was chosen, and of when its boosting stopped.

use super::{Model, Score};
use crate::settings::Algorithm;

/// What a tuned booster or `auto` tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Selection {
    /// The rows that judged the candidates.
    pub judged_on: Judging,
    /// The rows on which the candidates were compared, if only a sample was.
    pub sample_rows: Option<usize>,
    /// Best first. Empty with [`Judging::TooFewRows`].
    pub candidates: Vec<Candidate>,
    /// The model's scores out of sample, beside guessing. With [`Judging::LatestRows`] they are the trial model's, and
    /// with [`Judging::TooFewRows`] there are none.
    pub scores: Vec<Score>,
}

/// How candidates were judged on rows that they had not learnt from.
#[derive(Clone, Debug, PartialEq)]
pub enum Judging {
    /// By cross-validation with so many folds.
    Folds(usize),
    /// On so many of the latest rows.
    LatestRows(usize),
    /// They were not, and fixed settings were used. The text says why.
    TooFewRows(String),
}

/// One of the models that were tried.
#[derive(Clone, Debug, PartialEq)]
pub struct Candidate {
    /// For people, such as "boosting, 6 leaves" or "forest, max_features sqrt".
    pub name: String,
    /// What grew it.
    pub algorithm: Algorithm,
    /// The number of its trees.
    pub trees: usize,
    /// Out of sample: log loss, RMSE, or the mean of another loss. The model's setting `loss` names it.
    pub loss: f64,
    /// Its share of the model; zero if it was not kept.
    pub share: f64,
}

/// The mean loss before the first round of boosting and after each, as scikit-learn defines it.
#[derive(Clone, Debug, PartialEq)]
pub struct LossCurves {
    /// On the rows that the trees learnt from.
    pub training: Vec<f64>,
    /// On the validation rows. Empty if the training loss decided when to stop.
    pub validation: Vec<f64>,
}

impl Model {
    /// What a tuned booster or `auto` tried. Any change of the trees drops it.
    pub fn selection(&self) -> Option<&Selection> {
        self.selection.as_deref()
    }

    /// The losses that early stopping watched. Any change of the trees drops them.
    pub fn loss_curves(&self) -> Option<&LossCurves> {
        self.loss_curves.as_deref()
    }
}
