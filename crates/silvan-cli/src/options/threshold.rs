//! The option that moves a saved model's decision between two classes.

use clap::Args;
use silvan::Model;

use crate::failure::Result;

#[derive(Args)]
pub struct NewThreshold {
    /// Predict the positive class from this probability on, or an outlier above this score, with no new fit
    /// [default: as the model was trained]
    #[arg(long, value_name = "P", allow_negative_numbers = true, value_parser = number)]
    threshold: Option<f64>,
}

fn number(text: &str) -> std::result::Result<f64, &'static str> {
    text.parse().or(Err("must be a number such as 0.3; only `train` can choose one with auto"))
}

impl NewThreshold {
    pub fn apply(&self, model: Model) -> Result<Model> {
        Ok(match self.threshold {
            Some(threshold) => model.with_threshold(threshold)?,
            None => model,
        })
    }

    /// Says which class the threshold is for, since the rows that are written do not.
    pub fn note(&self, model: &Model) -> Option<String> {
        self.threshold.and(silvan_report::describe::answer(model))
    }
}
