//! The option that says how many rows to keep back for scoring.

use clap::Args;
use silvan::{Dataset, HoldOut};

use super::Learning;
use crate::failure::Result;
use crate::report::counted;

#[derive(Args)]
pub struct TestSize {
    /// The share of rows to hold out, taken from each class alike
    #[arg(long, value_name = "SHARE", default_value_t = 0.25, allow_negative_numbers = true)]
    test_size: f64,
}

impl TestSize {
    /// The same seed holds out the same rows in every verb.
    pub fn split(&self, dataset: &Dataset, learning: &Learning) -> Result<HoldOut> {
        Ok(dataset.hold_out(self.test_size, learning.seed.unwrap_or_default())?)
    }

    pub fn describe(split: &HoldOut) -> String {
        format!("{} to learn from, {} held out", counted(split.train.len(), "row"), counted(split.test.len(), "row"))
    }
}
