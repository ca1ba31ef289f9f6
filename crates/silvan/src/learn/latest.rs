//! Makes a forest's choices on the latest of its rows, where the rows have times.
//!
//! Out of bag, a row is judged by trees that saw the days around it, which flatters deep trees and narrow intervals. So
//! a first forest learns from the earlier rows, and the choices that suit the latest pass on to a forest of all rows.

use std::sync::Arc;

use super::Settings;
use super::calibrate::Judged;
use super::family::Tune;
use super::fit::Request;
use super::forest::tuning::{JudgedOn, Tuner, blank_tuning, tuned};
use super::weights::row_weights;
use crate::Result;
use crate::data::Dataset;
use crate::model::{Decision, Model, Profile, Tuning};
use crate::run::Job;
use crate::settings::Threshold;

const LATEST_SHARE: f64 = 0.2;

impl Settings {
    /// Whether the rows have times, and there is a tuning, a threshold or intervals to choose.
    pub(super) fn chooses_on_latest(&self, data: &Dataset) -> bool {
        let has_intervals = self.family.as_forest().is_some_and(|forest| forest.quantiles && forest.bootstrap);
        let chooses = has_intervals || self.threshold == Some(Threshold::Auto);
        data.times().is_some() && (chooses || self.tunes(data.rows_with_weight().count()))
    }

    pub(super) fn fit_by_latest(&self, request: &Request, job: &Job) -> Result<Model> {
        let split = request.data.hold_out(LATEST_SHARE, self.seed)?;
        let earlier = request.data.select(&split.train)?;
        let latest = request.data.select(&split.test)?;
        job.expect(2 * request.indices.len());
        let first = self.grow(&Request { tune: Tune::No, ..self.request(&earlier) }, job)?;
        let tunes = self.tunes(earlier.rows() + latest.rows());
        let choice = if tunes { self.choose_on(&first, &earlier, &latest, job)? } else { None };
        let first =
            Model::new(first.profile.clone(), tuned(first.trees, choice.as_ref(), &first.profile)?, first.origin)?;
        let first = self.calibrate(first, &latest, Judged::HeldOut, job.run())?;

        let all = request.data.select(&Vec::from_iter(request.data.rows_with_weight()))?;
        let weights = row_weights(self, &all)?;
        let tuning = choice.map(|choice| {
            let blank = blank_tuning(&first.profile, &self.tree, self.weighted_rows(&all, weights.as_deref()));
            Arc::new(Tuning { min_split: choice.min_split, factor: choice.factor, ..blank })
        });
        let (threshold, calibration) = (first.profile.decision.threshold, first.calibration.clone());
        drop((first, all));

        let tune = tuning.as_ref().map_or(Tune::No, Tune::Like);
        let model = self.grow(&Request { tune, indices: request.indices.clone(), ..*request }, job)?;
        let decision = Decision { threshold, ..model.profile.decision };
        Ok(Model { profile: Arc::new(Profile { decision, ..Profile::clone(&model.profile) }), calibration, ..model })
    }

    /// The tuning that suits a forest of the `earlier` rows to the `latest`.
    fn choose_on(&self, model: &Model, earlier: &Dataset, latest: &Dataset, job: &Job) -> Result<Option<Arc<Tuning>>> {
        let aligned = latest.with_table(model.schema().align(latest.table())?);
        let earlier_weights = row_weights(self, earlier)?;
        let latest_weights = row_weights(self, latest)?;
        let training = self.weighted_rows(earlier, earlier_weights.as_deref());
        let judges = self.weighted_rows(&aligned, latest_weights.as_deref());
        Tuner::new(&model.profile, &self.tree, training, JudgedOn::HeldOut(judges), job)?.choose(&model.trees)
    }
}
