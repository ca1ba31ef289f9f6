//! What a model can do that an export of its trees cannot.

use crate::Model;
use crate::data::{Feature, Kind, Unit};

impl Model {
    /// A sentence for each ability that is lost when the trees go to another library, whatever its format.
    pub fn left_out_of_exports(&self) -> Vec<String> {
        let mut sentences = Vec::new();
        if self.has_quantiles() {
            let lost = if self.calibration.is_some() { "quantiles and intervals" } else { "quantiles" };
            sentences.push(format!("the export leaves out {lost}; it gives only the predicted value"));
        }
        if self.survival().is_some() {
            sentences.push("the export leaves out the survival curves; it gives only the risk".into());
        }
        let names: Vec<_> = self.features_in_seconds().iter().map(|feature| format!("`{}`", feature.name)).collect();
        if !names.is_empty() {
            sentences.push(format!(
                "the export does not parse dates and times; give {} in seconds, since 1970 in UTC for a date",
                names.join(", ")
            ));
        }
        let missing: Vec<_> =
            self.schema().notations().missing().iter().map(|spelling| format!("{spelling:?}")).collect();
        if !missing.is_empty() {
            let missing = missing.join(", ");
            sentences.push(format!("the export does not treat {missing} as missing; give NaN instead"));
        }
        sentences
    }

    /// The features that hold dates or times, whose thresholds are in seconds.
    pub fn features_in_seconds(&self) -> Vec<&Feature> {
        if !self.schema().has_times() {
            return Vec::new();
        }
        let is_plain = |kind: &Kind| matches!(kind, Kind::Numeric(Unit::Number | Unit::Boolean) | Kind::Categorical(_));
        self.schema().features().iter().filter(|feature| !is_plain(&feature.kind)).collect()
    }
}
