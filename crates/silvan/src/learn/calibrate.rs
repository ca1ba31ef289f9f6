//! What a fit derives once all trees stand: the decision between two classes, and the calibration of intervals.

use std::sync::Arc;

use super::Settings;
use super::forest::tuning::{JudgedOn, PILOT_TREES, Tuner, WeightedRows, tuned};
use super::weights::row_weights;
use crate::data::{Dataset, LabelKind};
use crate::error::require;
use crate::evaluate::best_threshold;
use crate::model::{Decision, Model, Profile};
use crate::prepare::{TrainingRows, rows_with_weight};
use crate::run::Job;
use crate::sample::Sampler;
use crate::settings::{ClassWeights, Threshold};
use crate::{Error, Result, Run};

/// How the rows that a choice is made on relate to the model.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Judged {
    /// They are its training rows.
    OutOfBag,
    HeldOut,
}

impl Settings {
    /// Adds to a model what [`Settings::fit`] derives from the out-of-bag rows of all its trees: the tuning, an automatic
    /// threshold, and the calibration of intervals. Only a model that was joined from shares needs this call.
    pub fn complete(&self, model: Model, data: &Dataset, run: Run) -> Result<Model> {
        let settings = self.for_target(data)?;
        let model = run.execute(0, |job| settings.tune_joined(model, data, job))?;
        self.calibrate(model, data, Judged::OutOfBag, run)
    }

    /// Repeats the choices of a whole fit.
    fn tune_joined(&self, model: Model, data: &Dataset, job: &Job) -> Result<Model> {
        let is_due =
            model.trees().all(|tree| tree.tuning.is_none()) && model.trees.len() >= PILOT_TREES && model.has_bags();
        if !is_due || !self.tunes(data.rows()) {
            return Ok(model);
        }
        model.check_training_rows(data, job.run())?;
        let weights = row_weights(self, data)?;
        let rows = TrainingRows::new(data, rows_with_weight(weights.as_deref()), Some(model.schema()))?;
        let weights = rows.keep(weights.as_deref());
        let bagging = self.family.bagging(self, &rows.data, weights.as_deref())?;
        let Some(sampler) = bagging.as_ref().filter(|_| self.tunes(rows.data.rows())).map(Sampler::new) else {
            return Ok(model);
        };
        let training = self.weighted_rows(&rows.data, weights.as_deref());
        let mut tuner = Tuner::new(&model.profile, &self.tree, training, JudgedOn::OutOfBag(&sampler), job)?;
        tuner.narrow(&model.trees[..PILOT_TREES])?;
        let tuning = tuner.choose(&model.trees)?;
        Model::new(model.profile.clone(), tuned(model.trees, tuning.as_ref(), &model.profile)?, model.origin)
    }

    pub(super) fn weighted_rows<'a>(&self, data: &'a Dataset, weights: Option<&'a [f64]>) -> WeightedRows<'a> {
        let is_balanced = matches!(self.class_weights, ClassWeights::BalancedDraws | ClassWeights::BalancedPerBag);
        WeightedRows { data, weights, is_balanced }
    }

    /// Chooses an automatic threshold, and calibrates intervals.
    pub(super) fn calibrate(&self, mut model: Model, data: &Dataset, judged: Judged, run: Run) -> Result<Model> {
        let decision = self.decision(data)?;
        if model.keeps_targets() && model.has_bags() {
            let (table, bags) = match judged {
                Judged::OutOfBag => model.redraw_bags(data, run).map(|(table, bags)| (table, Some(bags)))?,
                Judged::HeldOut => (model.schema().align(data.table())?, None),
            };
            model.calibration = model.calibrate(data, &table, bags.as_deref(), run)?.map(Arc::new);
        }
        if self.threshold == Some(Threshold::Auto) {
            let threshold = match judged {
                Judged::OutOfBag => {
                    let out_of_bag = model.out_of_bag(data, run)?;
                    out_of_bag.check_coverage()?;
                    best_threshold(data, out_of_bag.predictions(), decision.positive)
                }
                Judged::HeldOut => best_threshold(data, &model.predict(data.table(), run)?, decision.positive),
            };
            let decision = Decision { threshold: Some(threshold), ..decision };
            model.profile = Arc::new(Profile { decision, ..Profile::clone(&model.profile) });
        }
        Ok(model)
    }

    /// The decision, short of an automatic threshold.
    pub(super) fn decision(&self, data: &Dataset) -> Result<Decision> {
        let (target, problem) = (data.target()?, "needs a single target with two classes");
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
