//! The words for the training rows that some trees did not learn from.

use silvan::Model;
use silvan::model::Judging;

/// What a model's trees leave out, if they leave out anything.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LeftOut {
    /// The rows that a tree of a forest did not draw.
    OfBag,
    /// The fold that a booster did not learn from.
    OfFold,
}

impl LeftOut {
    /// That of this kind of model.
    pub fn of(model: &Model) -> Self {
        if model.combiner().as_sum().is_some() { Self::OfFold } else { Self::OfBag }
    }

    /// As in "scored out of bag".
    pub fn adverb(self) -> &'static str {
        match self {
            Self::OfBag => "out of bag",
            Self::OfFold => "out of fold",
        }
    }

    /// As in "out-of-bag intervals".
    pub fn adjective(self) -> &'static str {
        match self {
            Self::OfBag => "out-of-bag",
            Self::OfFold => "cross-validated",
        }
    }

    /// The name under which the score stands.
    pub fn score_name(self) -> &'static str {
        match self {
            Self::OfBag => "out-of-bag score",
            Self::OfFold => "cross-validated score",
        }
    }

    /// Its name in JSON.
    pub fn key(self) -> &'static str {
        match self {
            Self::OfBag => "oob",
            Self::OfFold => "cross_validated",
        }
    }

    /// Says that a model has no such score, and why. `reason` is that of [`silvan::Error::NoOutOfBag`], to which a
    /// booster may know a better one.
    pub fn absence(model: &Model, reason: &str) -> String {
        let kind = Self::of(model);
        let reason = match model.selection().map(|selection| &selection.judged_on) {
            Some(Judging::TooFewRows(why)) if kind == Self::OfFold => why,
            Some(Judging::LatestRows(_)) if kind == Self::OfFold => "the latest rows took the place of folds",
            _ => reason,
        };
        format!("no {}, because {reason}", kind.score_name())
    }
}
