//! The settings of AdaBoost.

use crate::Result;
use crate::data::Dataset;
use crate::error::require;
use crate::settings::{Loss, Record, Value};

/// The methods of [`Settings`](crate::Settings) describe the fields of their names.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::learn) struct AdaBoostSettings {
    pub learning_rate: f64,
    pub loss: Loss,
}

impl Default for AdaBoostSettings {
    fn default() -> Self {
        Self { learning_rate: 1.0, loss: Loss::Linear }
    }
}

impl AdaBoostSettings {
    pub const USUAL_TREES: usize = 50;

    pub fn usual_depth(classify: bool) -> usize {
        if classify { 1 } else { 3 }
    }

    pub fn check(&self) -> Result<()> {
        let is_rate = self.learning_rate > 0.0 && self.learning_rate <= 1e6;
        require(is_rate, "learning_rate", "must be above 0 and at most 1e6")?;
        require(self.loss.is_for_adaboost(), "loss", "must be linear, square or exponential in AdaBoost")
    }

    pub fn check_data(&self, data: &Dataset) -> Result<()> {
        require(data.targets().len() == 1, "algorithm", "AdaBoost takes one target only")?;
        require(self.loss == Loss::Linear || !data.is_classification(), "loss", "applies to regression only")
    }

    pub fn record(&self, classify: bool, record: &mut Record) {
        record.set("learning_rate", self.learning_rate);
        if !classify {
            record.set("loss", Value::choice(&self.loss));
        }
    }
}
