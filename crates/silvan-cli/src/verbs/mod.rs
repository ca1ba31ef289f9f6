//! The verbs, one to a file.

mod evaluate;
mod predict;
mod train;

use clap::Subcommand;

use crate::failure::Result;
use crate::options::Common;

#[derive(Subcommand)]
pub enum Verb {
    /// Grow a forest from a table, score it on rows that its trees did not see, and save it
    Train(train::Train),
    /// Write a model's prediction for each row of a table, as CSV
    Predict(predict::Predict),
    /// Score a model on a table that has the right answers
    Evaluate(evaluate::Evaluate),
}

impl Verb {
    pub fn run(&self, common: &Common) -> Result {
        match self {
            Self::Train(verb) => verb.run(common),
            Self::Predict(verb) => verb.run(common),
            Self::Evaluate(verb) => verb.run(common),
        }
    }
}
