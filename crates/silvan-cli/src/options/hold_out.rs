//! The option that says how many rows to keep back for scoring.

use clap::Args;
use silvan::Dataset;
use silvan::evaluate::HoldOut;
use silvan_report::describe_division;

use super::Learning;
use crate::failure::Result;

#[derive(Args)]
pub struct TestSize {
    /// The fraction of rows to hold out, stratified by class [default: 0.25]
    #[arg(long, value_name = "SHARE", allow_negative_numbers = true)]
    test_size: Option<f64>,
}

impl TestSize {
    pub fn is_given(&self) -> bool {
        self.test_size.is_some()
    }

    /// The same seed holds out the same rows in every verb.
    pub fn split(&self, dataset: &Dataset, learning: &Learning) -> Result<HoldOut> {
        Ok(dataset.hold_out(self.test_size.unwrap_or(HoldOut::USUAL_SHARE), learning.seed.unwrap_or_default())?)
    }

    pub fn describe(dataset: &Dataset, split: &HoldOut) -> String {
        describe_division(split.division(dataset))
    }
}
