//! Fits a method on some rows and scores it on the others, so that methods can be compared.

use std::time::{Duration, Instant};

use super::HoldOut;
use crate::data::Dataset;
use crate::{Baseline, Result, Run, Settings};

/// Something that can be fitted and scored.
#[derive(Clone, Debug, PartialEq)]
pub enum Method {
    /// A tree or an ensemble.
    Trees(Box<Settings>),
    /// A linear model.
    Linear(Baseline),
}

/// How a method did on one division of the rows.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Trial {
    /// Accuracy or R² of the first target, on the held-out rows.
    pub score: f64,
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
                Trial { score: model.evaluate(&test, run)?[0].score(), fit_time, is_solved: true }
            }
            Self::Linear(baseline) => {
                let (model, fit_time) = (baseline.fit(&train, run)?, start.elapsed());
                Trial { score: model.score(&test, run)?, fit_time, is_solved: model.is_solved() }
            }
        })
    }
}
