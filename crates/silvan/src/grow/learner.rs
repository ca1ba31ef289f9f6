//! Prepares the data of a fit, and grows the independent trees of forests, extra trees and bagging.

use std::ops::Range;
use std::sync::Arc;

use super::boosting::boost;
use super::grower::Grower;
use super::plan::Plan;
use super::settling::{ROUND, Settling};
use super::training::Training;
use super::weights::{Weighting, bagging, row_weights};
use crate::data::fingerprint::Fingerprint;
use crate::data::{Dataset, Schema};
use crate::error::within_limit;
use crate::limits::MAX_ROWS;
use crate::model::{Decision, Model, Origin, Profile};
use crate::run::{Job, share_out};
use crate::sample::mix;
use crate::settings::require;
use crate::{Algorithm, ClassWeights, Error, Result, Run, Settings};

impl Settings {
    /// Grows a model. One seed and the same values give the same model, whatever `run` says.
    ///
    /// ```
    /// use silvan::{Dataset, Run, Settings, Table, Target};
    ///
    /// let table = Table::from_rows(vec![1.0, 2.0, 3.0, 7.0, 8.0, 9.0], 1)?;
    /// let target = Target::text(["low", "low", "low", "high", "high", "high"])?;
    /// let model = Settings::default().trees(50).fit(&Dataset::new(table, target)?, Run::new())?;
    /// assert_eq!(model.trees().len(), 50);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn fit(&self, data: &Dataset, run: Run) -> Result<Model> {
        self.check()?;
        run.execute(self.trees, |job| self.complete(self.grow(data, None, 0..self.trees, job)?, data, job.run()))
    }

    /// Grows only these of the trees, so that machines can share a fit. Joining the shares in order with
    /// [`Model::with_members`], and then calling [`Settings::complete`], gives the model of [`Settings::fit`].
    pub fn fit_share(&self, data: &Dataset, trees: Range<usize>, run: Run) -> Result<Model> {
        self.check()?;
        let are_independent = self.algorithm != Algorithm::AdaBoost && !self.settles;
        require(are_independent, "trees", "can be shared out only if they are independent and their number is fixed")?;
        require(!trees.is_empty() && trees.end <= self.trees, "trees", "must hold every tree of the share")?;
        run.execute(trees.len(), |job| self.grow(data, None, trees, job))
    }

    /// Keeps the trees of `model`, and adds more until there are [`Settings::trees`]. With the same data and settings,
    /// the result equals growing them all at once. Other rows are allowed, but end the model's out-of-bag results.
    pub fn fit_more(&self, model: &Model, data: &Dataset, run: Run) -> Result<Model> {
        self.check()?;
        let too_few = || Error::setting("trees", format!("must be at least the model's {}", model.trees.len()));
        let more = self.trees.checked_sub(model.trees.len()).ok_or_else(too_few)?;
        let more = model.trees.len()..model.trees.len() + more;
        run.execute(more.len(), |job| self.complete(self.grow(data, Some(model), more, job)?, data, job.run()))
    }

    fn grow(&self, data: &Dataset, start: Option<&Model>, indices: Range<usize>, job: &Job) -> Result<Model> {
        within_limit(data.rows(), MAX_ROWS, "rows")?;
        let weights = row_weights(self, data)?;
        let selected = without_weightless_rows(data, weights.as_deref())?;
        let (kept, kept_weights) = match &selected {
            Some((kept, weights)) => (kept, Some(weights.as_slice())),
            None => (data, weights.as_deref()),
        };
        let schema = start.map_or_else(|| Schema::of(kept.table()), |model| model.schema().clone());
        let plan = Plan::new(self, kept, &schema)?;

        let fresh = self.profile(schema, data, &plan);
        let profile = start.map_or(Ok(fresh), |model| self.continued(model, &plan, kept))?;
        let profile = Profile { decision: self.decision(data)?, ..profile };

        let (table, truths) = profile.align(kept)?;
        let mut trees = start.map_or(Vec::new(), |model| model.trees.clone());
        let training = Training::new(&plan, &profile, &table, &truths, job)?;
        let mut members = Vec::new();
        if self.algorithm == Algorithm::AdaBoost {
            // As in scikit-learn, class weights steer each tree, but not the boosting.
            (trees, members) = boost(self, &training, &table, kept.weights(), kept_weights)?.into_iter().unzip();
        } else {
            let weighting = Weighting::new(bagging(self, kept, kept_weights)?.as_ref(), kept_weights);
            let grow = |grower: &mut Grower, index: usize| {
                grower.grow(mix(self.seed, index as u64), &weighting).map(Arc::new).inspect(|_| job.advance(1))
            };
            let grow = |indices| share_out(indices, || Grower::new(&training), grow);
            if let Some(sampler) = weighting.sampler.as_ref().filter(|_| self.settles) {
                let mut settling = Settling::new(&training, kept, &table);
                for round in (0..self.trees).step_by(ROUND).map(|first| first..self.trees.min(first + ROUND)) {
                    job.expect(round.end.saturating_sub(indices.start));
                    trees.extend(grow(trees.len()..round.end)?);
                    if settling.add(&trees[round.clone()], sampler)? && round.end == trees.len() {
                        break;
                    }
                }
            } else {
                trees.extend(grow(indices)?);
            }
        }
        let ranges = training.table.ranges.clone();
        drop(training);

        let (table, truths) = if selected.is_some() { profile.align(data)? } else { (table, truths) };
        let (fingerprint, bagging) = (Fingerprint::of(&table, &truths), bagging(self, data, weights.as_deref())?);
        let origin = Some(Arc::new(Origin { rows: data.rows(), fingerprint, ranges, bagging }));
        let is_shared = start.is_none_or(|model| model.origin == origin);
        Ok(Model::new(Arc::new(Profile { members, ..profile }), trees, origin.filter(|_| is_shared)))
    }

    pub(super) fn profile(&self, schema: Schema, data: &Dataset, plan: &Plan) -> Profile {
        let outputs = data.targets().iter().map(|target| target.output().clone()).collect();
        let Self { algorithm, base, vote, .. } = *self;
        let (criterion, decision) = (plan.criterion, Decision::default());
        Profile { schema, outputs, algorithm, base, criterion, vote, decision, members: Vec::new() }
    }

    /// The profile of a model that gains trees from `data`.
    fn continued(&self, model: &Model, plan: &Plan, data: &Dataset) -> Result<Profile> {
        let refuse = |reason: &str| Err(Error::Incompatible(format!("trees cannot be added, because {reason}")));
        if let Some(unseen) = model.schema().unseen_levels(data.table())?.first() {
            return refuse(&format!("column `{}` has new levels", unseen.column));
        }
        let outputs = data.targets().iter().map(|target| &target.output().classes);
        match () {
            () if data.table().width() != model.schema().features().len() => refuse("the table has other columns"),
            () if !outputs.eq(model.outputs().iter().map(|output| &output.classes)) => refuse("the classes differ"),
            () if (plan.criterion, self.base) != (model.criterion(), model.base()) => refuse("the criterion differs"),
            () if [self.algorithm, model.algorithm()].contains(&Algorithm::AdaBoost) => {
                refuse("boosting cannot resume")
            }
            () if model.has_balanced_bags() && self.class_weights != ClassWeights::BalancedDraws => {
                refuse("only some trees would have balanced bags")
            }
            () if self.quantiles != model.has_quantiles() => refuse("only some trees would have quantiles"),
            () => Ok(Profile { vote: self.vote, ..Profile::clone(&model.profile) }),
        }
    }
}

/// The rows of positive weight and their weights, unless that is all of them.
pub(super) fn without_weightless_rows<'d>(
    data: &'d Dataset,
    weights: Option<&[f64]>,
) -> Result<Option<(Dataset<'d>, Vec<f64>)>> {
    let Some(weights) = weights.filter(|weights| weights.contains(&0.0)) else { return Ok(None) };
    let (rows, weights): (Vec<usize>, _) = weights.iter().copied().enumerate().filter(|row| row.1 > 0.0).unzip();
    Ok(Some((data.select(&rows)?, weights)))
}
