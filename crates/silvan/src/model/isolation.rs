//! An isolation forest's rule: the shorter a row's paths through random trees, the higher its score.

use std::f64::consts::LN_2;
use std::sync::Arc;

use super::{Combiner, Model, Profile};
use crate::error::require;
use crate::kernels::exp::exp;
use crate::{Error, Result};

const EULER_GAMMA: f64 = 0.577_215_664_901_532_9;
/// Path lengths are multiples of this.
const PATH_LENGTH_STEP: f64 = 1.0 / (1 << 26) as f64;

/// Each leaf holds a *path length*: its depth, and the splits that its rows would still need. A row's score is
/// `2 ^ -(mean path length / usual path length)`, which lies between 0 and 1. Higher is stranger.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Isolation {
    /// The rows that each tree drew.
    pub samples: usize,
    /// Rows with a higher score are outliers. It comes from [`Settings::contamination`](crate::Settings::contamination).
    pub threshold: Option<f64>,
}

/// The mean depth at which random splits isolate one of so many rows: `c(n)` of Liu, Ting and Zhou (2008).
pub(crate) fn usual_path_length(rows: usize) -> f64 {
    let others = rows as f64 - 1.0;
    match rows {
        0 | 1 => 0.0,
        2 => 1.0,
        _ => rounded_path_length(2.0 * (libm::log(others) + EULER_GAMMA) - 2.0 * others / rows as f64),
    }
}

/// Sums of rounded path lengths are exact. So in a table of equal rows, no score exceeds the usual one by rounding.
pub(crate) fn rounded_path_length(length: f64) -> f64 {
    (length / PATH_LENGTH_STEP).round() * PATH_LENGTH_STEP
}

impl Isolation {
    /// The score of a row whose paths have the usual length.
    pub const USUAL_SCORE: f64 = 0.5;

    /// The path length that gives [`Self::USUAL_SCORE`]. Trees of one row would have none, so they count as of two.
    pub fn usual_path_length(&self) -> f64 {
        usual_path_length(self.samples.max(2))
    }

    /// The score of a mean path length.
    pub fn score(&self, path_length: f64) -> f64 {
        let mut score = [path_length];
        self.turn_into_scores(&mut score);
        score[0]
    }

    /// Replaces mean path lengths by their scores.
    #[inline(always)]
    pub(crate) fn turn_into_scores(&self, values: &mut [f64]) {
        let usual = self.usual_path_length();
        for value in values {
            *value = exp(-LN_2 * (*value / usual));
        }
    }
}

impl Model {
    /// The same isolation forest, with another score above which rows are outliers.
    pub fn with_outlier_threshold(&self, threshold: f64) -> Result<Self> {
        require(threshold.is_finite(), "threshold", "must be finite")?;
        let combiner = Combiner::Isolation(Isolation { threshold: Some(threshold), ..*self.require_isolation()? });
        Ok(Self { profile: Arc::new(Profile { combiner, ..Profile::clone(&self.profile) }), ..self.clone() })
    }

    /// Refuses an isolation forest, which has no right answers to be compared with.
    pub fn require_target(&self) -> Result<()> {
        self.profile.require_target()
    }

    pub(crate) fn require_isolation(&self) -> Result<&Isolation> {
        let refusal = || Error::Incompatible("only an isolation forest scores outliers".into());
        self.combiner().as_isolation().ok_or_else(refusal)
    }

    /// Refuses an isolation forest for what needs a criterion. `what` is what it lacks, such as "importances".
    pub(crate) fn refuse_random_splits(&self, what: &str) -> Result<()> {
        let refusal = || Error::Incompatible(format!("an isolation forest has no {what}, because it splits at random"));
        self.combiner().as_isolation().map_or(Ok(()), |_| Err(refusal()))
    }
}

impl Profile {
    pub fn require_target(&self) -> Result<()> {
        let reason = "an isolation forest learns without a target, so there are no right answers to score it on";
        self.combiner.as_isolation().map_or(Ok(()), |_| Err(Error::Incompatible(reason.into())))
    }
}
