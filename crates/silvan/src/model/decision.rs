//! How probabilities become a class.

use std::sync::Arc;

use super::{Metric, Model, Score, first_greatest};
use crate::Result;
use crate::error::require;
use crate::settings::Threshold;

/// Which of two classes is the one that is looked for, and from which probability on it is predicted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Decision {
    /// The index of the positive class.
    pub positive: usize,
    /// The least probability at which it is predicted. Without one, the more probable class is.
    pub threshold: Option<f64>,
}

impl Default for Decision {
    fn default() -> Self {
        Self { positive: 1, threshold: None }
    }
}

impl Decision {
    /// The class of a row with these probabilities.
    #[inline]
    pub(crate) fn class_of(self, probabilities: &[f64]) -> usize {
        match self.threshold {
            Some(threshold) => self.positive ^ usize::from(probabilities[self.positive] < threshold),
            None => first_greatest(probabilities),
        }
    }
}

impl Model {
    /// This model of two classes, predicting the positive one from another probability on. It shares the trees, and
    /// drops the recorded accuracies, which were those of the old threshold. In an isolation forest, it is the score
    /// above which a row is an outlier.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Table, Target};
    /// let data = Dataset::new(Table::from_rows(vec![1.0, 2.0, 8.0, 9.0], 1)?, Target::integers([0, 0, 1, 1])?)?;
    /// let eager = Settings::default().fit(&data, Run::new())?.with_threshold(0.0)?;
    /// assert_eq!(eager.predict(data.table(), Run::new())?.classes(0), [1, 1, 1, 1]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn with_threshold(&self, threshold: f64) -> Result<Self> {
        let is_isolation = self.combiner().as_isolation().is_some();
        require(is_isolation || self.profile.has_two_classes(), "threshold", "needs a model of two classes")?;
        require((0.0..=1.0).contains(&threshold), "threshold", "must be from 0 to 1")?;
        if is_isolation {
            return self.with_outlier_threshold(threshold);
        }
        let mut model = self.clone();
        let profile = Arc::make_mut(&mut model.profile);
        profile.decision.threshold = Some(threshold);
        if profile.settings.get("threshold").is_some() {
            profile.settings.set("threshold", Some(Threshold::At(threshold)));
        }
        let still_holds = |score: &Score| !matches!(score.metric, Metric::Accuracy | Metric::BalancedAccuracy);
        model.held_out.iter_mut().for_each(|kept| Arc::make_mut(kept).scores.retain(still_holds));
        model.selection.iter_mut().for_each(|kept| Arc::make_mut(kept).scores.retain(still_holds));
        Ok(model)
    }
}
