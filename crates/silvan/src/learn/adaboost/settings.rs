//! The settings of AdaBoost.

use crate::Result;
use crate::data::Dataset;
use crate::error::require;
use crate::learn::Settings;
use crate::learn::family::Family;
use crate::settings::{Loss, Record, Value};

/// The methods below describe the fields of their names.
#[derive(Clone, Debug, PartialEq)]
pub(in crate::learn) struct AdaBoostSettings {
    pub learning_rate: f64,
    pub loss: Loss,
}

impl Settings {
    /// Multiplies the weight of each of AdaBoost's trees; 1 by default.
    #[must_use]
    pub fn learning_rate(mut self, learning_rate: f64) -> Self {
        match &mut self.family {
            Family::AdaBoost(own) => own.learning_rate = learning_rate,
            _ => self.misplace("learning_rate", learning_rate == 1.0),
        }
        self
    }

    /// How AdaBoost counts the errors of a regression; linearly by default.
    #[must_use]
    pub fn loss(mut self, loss: Loss) -> Self {
        match &mut self.family {
            Family::AdaBoost(own) => own.loss = loss,
            _ => self.misplace("loss", loss == Loss::Linear),
        }
        self
    }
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
        require(is_rate, "learning_rate", "must be above 0 and at most 1e6")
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
