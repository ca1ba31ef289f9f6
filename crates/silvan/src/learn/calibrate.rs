//! What a fit derives once all trees stand: the decision between two classes, and the calibration of intervals.

use std::sync::Arc;

use super::Settings;
use crate::data::{Dataset, LabelKind};
use crate::error::require;
use crate::evaluate::best_threshold;
use crate::model::{Decision, Model, Profile};
use crate::settings::Threshold;
use crate::{Error, Result, Run};

impl Settings {
    /// Adds to a model what [`Settings::fit`] derives from the out-of-bag rows of all its trees: an automatic
    /// threshold, and the calibration of intervals. Only a model that was joined from shares needs this call.
    pub fn complete(&self, mut model: Model, data: &Dataset, run: Run) -> Result<Model> {
        let decision = self.decision(data)?;
        if model.has_quantiles() && model.has_bags() {
            model.calibration = model.calibrate(data, run)?.map(Arc::new);
        }
        if self.threshold == Some(Threshold::Auto) {
            let out_of_bag = model.out_of_bag(data, run)?;
            out_of_bag.check_coverage()?;
            let threshold = Some(best_threshold(data, out_of_bag.predictions(), decision.positive));
            let decision = Decision { threshold, ..decision };
            model.profile = Arc::new(Profile { decision, ..Profile::clone(&model.profile) });
        }
        Ok(model)
    }

    /// The decision, short of an automatic threshold.
    pub(super) fn decision(&self, data: &Dataset) -> Result<Decision> {
        let (target, problem) = (data.target()?, "needs one target of two classes");
        let has_two = data.targets().len() == 1 && target.output().width() == 2;
        let Some(classes) = target.output().classes.as_ref().filter(|_| has_two) else {
            require(self.positive.is_none(), "positive", problem)?;
            return require(self.threshold.is_none(), "threshold", problem).map(|()| Decision::default());
        };
        let positive = match &self.positive {
            Some(label) => classes.find(label).ok_or_else(|| {
                let labels = classes.labels();
                Error::setting("positive", format!("must be `{}` or `{}`, not `{label}`", labels[0], labels[1]))
            })?,
            None if classes.kind() == LabelKind::Text => {
                let seconds = target.as_classes().unwrap_or_default().iter().filter(|&&class| class == 1).count();
                usize::from(2 * seconds <= data.rows())
            }
            None => 1,
        };
        let threshold = if let Some(Threshold::At(probability)) = self.threshold { Some(probability) } else { None };
        Ok(Decision { positive, threshold })
    }
}
