//! The option that asks for prediction intervals.

use clap::Args;
use silvan::Model;

use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct Interval {
    /// Add prediction intervals that cover this fraction of new rows (0.9 if omitted); a forest needs `train
    /// --quantiles`
    #[arg(long, value_name = "SHARE", num_args = 0..=1, default_missing_value = "0.9")]
    interval: Option<f64>,
}

impl Interval {
    pub fn coverage(&self, model: &Model) -> Result<Option<f64>> {
        self.interval.map(|coverage| Self::require_quantiles(model, "--interval").map(|()| coverage)).transpose()
    }

    pub fn require_quantiles(model: &Model, option: &str) -> Result {
        let need = match model.combiner().as_sum() {
            _ if model.has_quantiles() => return Ok(()),
            None if model.require_target().is_err() => "a target, and an isolation forest has none",
            None if model.survival().is_some() => {
                "a regression; for a survival model, `predict --at TIMES` gives chances"
            }
            None => "a regression model that was trained with --quantiles",
            Some(_) if model.classes().is_some() => "a regression",
            Some(_) => "a boosted model with validation rows; train it without --no-tune, and on enough rows",
        };
        Err(Failure::Failed(format!("{option} needs {need}")))
    }
}
