//! Makes a forest's choices on held-out rows, where the out-of-bag rows would mislead.
//!
//! With times, a row out of bag is judged by trees that saw the days around it, which flatters deep trees and narrow
//! intervals. With very unequal weights, the rows that matter most are in every bag. So a *trial* forest learns from most
//! rows, and the choices that suit the others pass on to a forest of all rows. With times, the others are the latest.

use std::collections::HashSet;
use std::sync::Arc;

use super::Settings;
use super::calibrate::Judged;
use super::family::Tune;
use super::fit::Request;
use super::forest::tuning::{JudgedOn, Tuner, blank_tuning, tuned};
use super::weights::row_weights;
use crate::Result;
use crate::data::{Dataset, Target};
use crate::evaluate::HoldOut;
use crate::model::{Decision, Model, Profile, Tuning};
use crate::run::Job;
use crate::settings::Threshold;

const HELD_OUT_SHARE: f64 = 0.2;
/// Out-of-bag rows may tune a forest while the rows that nearly every bag holds have at most this share of the weight.
const MOST_UNJUDGED_SHARE: f64 = 0.2;
/// Either side of a trial needs so many rows, and this share of all.
const FEWEST_ROWS: usize = 10;
const LEAST_SHARE: f64 = 0.1;
const MOST_UNTAUGHT_SHARE: f64 = 0.02;

impl Settings {
    /// The rows of a trial and those that judge it, if the fit needs one and they can.
    pub(super) fn trial_split(&self, data: &Dataset) -> Result<Option<HoldOut>> {
        if !self.needs_trial(data)? {
            return Ok(None);
        }
        Ok(trial_rows(data, self.seed))
    }

    /// Whether there is a tuning, a threshold or intervals to choose, and out-of-bag rows should not choose it.
    fn needs_trial(&self, data: &Dataset) -> Result<bool> {
        let tunes = self.tunes(data.rows_with_weight().count());
        if data.times().is_some() {
            let has_intervals = self.family.as_forest().is_some_and(|forest| forest.quantiles && forest.bootstrap);
            return Ok(tunes || has_intervals || self.threshold == Some(Threshold::Auto));
        }
        if !tunes {
            return Ok(false);
        }
        let bagging = self.family.bagging(self, data, row_weights(self, data)?.as_deref())?;
        Ok(bagging.is_some_and(|bagging| bagging.share_nearly_always_drawn() > MOST_UNJUDGED_SHARE))
    }

    pub(super) fn fit_after_trial(&self, request: &Request, split: &HoldOut, job: &Job) -> Result<Model> {
        let (learned, held_out) = split.divide(request.data)?;
        job.expect(2 * request.indices.len());
        let tunes = self.tunes(learned.rows() + held_out.rows());
        let tune = if tunes { Tune::HeldOut } else { Tune::No };
        let trial = self.grow(&Request { tune, ..self.request(&learned) }, job)?;
        let choice = if tunes { self.choose_on(&trial, &learned, &held_out, job)? } else { None };
        let trial =
            Model::new(trial.profile.clone(), tuned(trial.trees, choice.as_ref(), &trial.profile)?, trial.origin)?;
        let trial = self.calibrate(trial, &held_out, Judged::HeldOut, job.run())?;

        let all = request.data.select(&Vec::from_iter(request.data.rows_with_weight()))?;
        let weights = row_weights(self, &all)?;
        let tuning = choice.map(|choice| {
            let blank = blank_tuning(&trial.profile, &self.tree, self.weighted_rows(&all, weights.as_deref()));
            Arc::new(Tuning { min_split: choice.min_split, factor: choice.factor, ..blank })
        });
        let (threshold, calibration) = (trial.profile.decision.threshold, trial.calibration.clone());
        drop((trial, all));

        let tune = tuning.as_ref().map_or(Tune::No, Tune::Like);
        let model = self.grow(&Request { tune, indices: request.indices.clone(), ..*request }, job)?;
        let decision = Decision { threshold, ..model.profile.decision };
        Ok(Model { profile: Arc::new(Profile { decision, ..Profile::clone(&model.profile) }), calibration, ..model })
    }

    /// The tuning that suits a forest of the `learned` rows to the `held_out`.
    fn choose_on(
        &self,
        model: &Model,
        learned: &Dataset,
        held_out: &Dataset,
        job: &Job,
    ) -> Result<Option<Arc<Tuning>>> {
        let aligned = held_out.with_table(model.schema().align(held_out.table())?);
        let learned_weights = row_weights(self, learned)?;
        let held_out_weights = row_weights(self, held_out)?;
        let training = self.weighted_rows(learned, learned_weights.as_deref());
        let judges = self.weighted_rows(&aligned, held_out_weights.as_deref());
        Tuner::new(&model.profile, &self.tree, training, JudgedOn::HeldOut(judges), job)?.choose(&model.trees)
    }
}

/// The rows of a trial and those that judge it, if they can.
pub(super) fn trial_rows(data: &Dataset, seed: u64) -> Option<HoldOut> {
    // Rows that are all of one time, or in too few groups, cannot be divided.
    data.hold_out(HELD_OUT_SHARE, seed).ok().filter(|split| can_judge(data, split))
}

/// Whether both sides are large enough, and the held-out rows have several classes, nearly all of which the others teach.
fn can_judge(data: &Dataset, HoldOut { train, test }: &HoldOut) -> bool {
    let fewest = FEWEST_ROWS.max((LEAST_SHARE * (train.len() + test.len()) as f64) as usize);
    let classes_suffice = |target: &Target| {
        let Some(classes) = target.as_classes() else { return true };
        let taught: HashSet<u32> = train.iter().map(|&row| classes[row]).collect();
        let tested: HashSet<u32> = test.iter().map(|&row| classes[row]).collect();
        let untaught = test.iter().filter(|&&row| !taught.contains(&classes[row])).count();
        taught.len().min(tested.len()) > 1 && untaught as f64 <= MOST_UNTAUGHT_SHARE * test.len() as f64
    };
    train.len().min(test.len()) >= fewest && data.targets().iter().all(classes_suffice)
}
