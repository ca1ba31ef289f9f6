//! The options that name the right answers in a table that a model is scored on.

use clap::Args;
use silvan::Model;
use silvan_io::Roles;

use crate::failure::{Failure, Result};

#[derive(Args)]
pub struct AnswerColumns {
    /// The column with the true values, or one for each target, separated by commas [default: the model's target]
    #[arg(long, value_name = "COLUMN")]
    target: Option<String>,
    /// For a survival model, the column that says which rows had the event [default: as in training]
    #[arg(long, value_name = "COLUMN")]
    event: Option<String>,
    /// The values of that column that mean the event, separated by commas [default: as in training]
    #[arg(long, value_name = "VALUES", allow_hyphen_values = true)]
    event_value: Vec<String>,
    /// A column of sample weights
    #[arg(long, value_name = "COLUMN")]
    weight: Option<String>,
}

impl AnswerColumns {
    pub fn roles(&self, model: &Model) -> Result<Roles> {
        if model.survival().is_none() && (self.event.is_some() || !self.event_value.is_empty()) {
            let problem = "--event and --event-value need a survival model, which `train --event` makes";
            return Err(Failure::WrongCall(problem.into()));
        }
        Ok(Roles {
            target: self.target.clone(),
            event: self.event.clone(),
            event_values: self.event_value.clone(),
            weight: self.weight.clone(),
            ..Roles::default()
        })
    }
}
