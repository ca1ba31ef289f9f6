//! The steps of a fit that all families share: from a dataset to a training set, and from trees to a model.

use std::ops::Range;
use std::sync::Arc;

use super::Settings;
use super::calibrate::Judged;
use super::family::{Family, Fit, Tune};
use super::weights::row_weights;
use crate::data::fingerprint::Fingerprint;
use crate::data::summary::Summaries;
use crate::data::{Dataset, DatePart, Schema};
use crate::error::require;
use crate::evaluate::prior;
use crate::grow::{Plan, Training};
use crate::memory::ensure_room;
use crate::model::{Decision, Model, Origin, Profile, Survival};
use crate::prepare::{Prepared, RankedRows, TrainingRows, rows_with_weight};
use crate::run::Job;
use crate::sample::Bagging;
use crate::{Error, Monotonic, Result, Run};

/// Which trees to grow, and from what.
pub(super) struct Request<'a> {
    pub data: &'a Dataset<'a>,
    /// The rows that tell gradient boosting when to stop.
    pub validation: Option<&'a Dataset<'a>>,
    pub prepared: Option<&'a Prepared<'a>>,
    /// The model that gains the trees.
    pub start: Option<&'a Model>,
    pub indices: Range<usize>,
    /// It applies only if the settings tune a forest of these rows, or if the tuning is given.
    pub tune: Tune<'a>,
}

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
        self.grow_and_complete(self.request(data), run)
    }

    /// Ranks the columns of `data` once, for any number of calls of [`Settings::fit_prepared`].
    ///
    /// ```
    /// # use silvan::{Run, Settings, Synthetic};
    /// let data = Synthetic::regression().rows(200).dataset()?;
    /// let prepared = Settings::default().prepare(&data, Run::new())?;
    /// for min_leaf in [1, 5, 20] {
    ///     let settings = Settings::default().min_leaf(min_leaf);
    ///     assert_eq!(settings.fit_prepared(&prepared, Run::new())?, settings.fit(&data, Run::new())?);
    /// }
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn prepare<'d>(&self, data: &'d Dataset, run: Run) -> Result<Prepared<'d>> {
        self.check()?;
        let settings = self.with_survival_defaults(data)?;
        run.execute(0, |job| {
            let rows = self.training_rows(data, None)?;
            let (_, tries) = settings.tree.feature_draws(data.table().width(), data.is_classification());
            let parts = if settings.tunes(rows.data.rows()) { self.date_parts(&rows) } else { Vec::new() };
            let ranked = RankedRows::with_parts(&rows, parts, tries, self.tree.lists_values(), job)?;
            Ok(Prepared { data, rows, ranked })
        })
    }

    /// Gives the model of [`Settings::fit`], whichever settings prepared the data. It ranks the columns again only if
    /// class weights of zero leave out other rows, if it has random cuts and those settings had none, or if it sees
    /// other parts of dates.
    pub fn fit_prepared(&self, prepared: &Prepared, run: Run) -> Result<Model> {
        self.grow_and_complete(Request { prepared: Some(prepared), ..self.request(prepared.data) }, run)
    }

    /// Grows only these of the trees, so that machines can share a fit. Joining the shares in order with
    /// [`Model::with_members`], and then calling [`Settings::complete`], gives the model of [`Settings::fit`].
    pub fn fit_share(&self, data: &Dataset, trees: Range<usize>, run: Run) -> Result<Model> {
        self.check()?;
        let settings = self.for_target(data)?;
        let are_independent = self.family.as_forest().is_some_and(|forest| !forest.auto_trees);
        require(
            are_independent,
            "trees",
            "can be divided among workers only if they are independent and their number is fixed",
        )?;
        require(!trees.is_empty() && trees.end <= self.tree_count(), "trees", "must hold every tree of the share")?;
        require(
            settings.trial_split(data)?.is_none(),
            "trees",
            "cannot be divided among workers when times or very unequal weights need a separate validation fit",
        )?;
        run.execute(trees.len(), |job| {
            settings.grow(&Request { indices: trees, tune: Tune::Later, ..self.request(data) }, job)
        })
    }

    /// Keeps the trees of `model`, and adds more until there are [`Settings::trees`]. They get the model's tuning, if
    /// it has one, and none is chosen. Otherwise, the same data and settings give the model of growing all trees at once.
    /// Other rows are allowed, but end the model's out-of-bag results.
    pub fn fit_more(&self, model: &Model, data: &Dataset, run: Run) -> Result<Model> {
        self.grow_and_complete(self.request_more(model, data)?, run)
    }

    /// Like [`Settings::fit`], where the `validation` rows decide the [early stopping](Settings::early_stopping).
    pub fn fit_validated(&self, data: &Dataset, validation: &Dataset, run: Run) -> Result<Model> {
        self.grow_and_complete(Request { validation: Some(validation), ..self.request(data) }, run)
    }

    /// Like [`Settings::fit_more`], where the `validation` rows decide the [early stopping](Settings::early_stopping).
    pub fn fit_more_validated(&self, model: &Model, data: &Dataset, validation: &Dataset, run: Run) -> Result<Model> {
        self.grow_and_complete(Request { validation: Some(validation), ..self.request_more(model, data)? }, run)
    }

    fn request_more<'a>(&self, model: &'a Model, data: &'a Dataset) -> Result<Request<'a>> {
        let indices = model.rounds()..self.tree_count();
        if indices.end < indices.start {
            return Err(Error::setting("trees", format!("must be at least the model's {}", indices.start)));
        }
        let asked = self.family.as_forest().and_then(|forest| forest.tune);
        require(asked != Some(true), "tune", "cannot be chosen automatically when trees are added to a model")?;
        let own = model.trees[0].tuning.as_ref().filter(|_| model.tuning().is_some() && asked.is_none());
        let tune = own.map_or(Tune::No, Tune::Like);
        Ok(Request { start: Some(model), indices, tune, ..self.request(data) })
    }

    /// For a whole fit.
    pub(super) fn request<'a>(&self, data: &'a Dataset) -> Request<'a> {
        Request {
            data,
            validation: None,
            prepared: None,
            start: None,
            indices: 0..self.tree_count(),
            tune: Tune::OutOfBag,
        }
    }

    fn grow_and_complete(&self, request: Request, run: Run) -> Result<Model> {
        self.for_target(request.data)?.grow_checked(request, run)
    }

    fn grow_checked(&self, request: Request, run: Run) -> Result<Model> {
        self.check()?;
        let is_watched = matches!(&self.family, Family::Boosting(boosting) if boosting.early_stopping.is_some());
        require(request.validation.is_none() || is_watched, "early_stopping", "must be set for validation rows")?;
        if let Family::Boosting(boosting) = &self.family {
            return run.execute(request.indices.len(), |job| boosting.fit(self, &request, job));
        }
        if let Family::Isolation(isolation) = &self.family {
            return run.execute(request.indices.len(), |job| isolation.fit(self, &request, job));
        }
        let trial = if request.start.is_none() { self.trial_split(request.data)? } else { None };
        run.execute(request.indices.len(), |job| match &trial {
            Some(split) => self.fit_after_trial(&request, split, job),
            None => self.calibrate(self.grow(&request, job)?, request.data, Judged::OutOfBag, job.run()),
        })
    }

    pub(super) fn grow(&self, request: &Request, job: &Job) -> Result<Model> {
        let Request { data, start, .. } = *request;
        let decision = self.decision(data)?;
        let weights = row_weights(self, data)?;
        let kept = rows_with_weight(weights.as_deref());
        let prepared = request.prepared.filter(|prepared| prepared.suits(kept.as_deref(), self.tree.lists_values()));
        let rows = match prepared {
            Some(prepared) => &prepared.rows,
            None => &TrainingRows::new(data, kept, start.map(Model::schema))?,
        };
        let (plan, profile) = self.plan(rows)?;
        let profile = match start {
            Some(model) => self.continued(model, profile, data, rows)?,
            None => profile,
        };
        let mut profile = Profile { decision, ..profile };
        let tune = match request.tune {
            Tune::OutOfBag | Tune::Later if !self.tunes(rows.data.rows()) => Tune::No,
            tune => tune,
        };
        if self.family.as_forest().is_some() {
            profile.settings.set("tune", !matches!(tune, Tune::No));
        }

        // The ranks are freed before the model builds its layout.
        let ((trees, combiner), ranges) = {
            let parts = if matches!(tune, Tune::No) { Vec::new() } else { self.date_parts(rows) };
            let ranked = match prepared.filter(|prepared| prepared.ranked.parts == parts) {
                Some(prepared) => &prepared.ranked,
                None => &RankedRows::with_parts(rows, parts, plan.tries, self.tree.lists_values(), job)?,
            };
            let kept_weights = rows.keep(weights.as_deref());
            let fit = Fit {
                settings: self,
                training: &Training::new(&plan, &profile, rows, ranked, job),
                data: &rows.data,
                weights: kept_weights.as_deref(),
                earlier: start.map_or(&[], |model| &model.trees),
                indices: request.indices.clone(),
                tune,
            };
            (self.family.grow(&fit)?, ranked.ranks.ranges[..rows.schema.width()].to_vec())
        };

        let origin = self.origin(data, rows, self.family.bagging(self, data, weights.as_deref())?, ranges)?;
        let origin = origin.continues(start).then(|| Arc::new(origin));
        Model::new(Arc::new(Profile { combiner, ..profile }), trees, origin)
    }

    /// The rows that have weight, aligned to a `schema` or to their own.
    pub(super) fn training_rows<'d>(&self, data: &'d Dataset, schema: Option<&Schema>) -> Result<TrainingRows<'d>> {
        TrainingRows::new(data, rows_with_weight(row_weights(self, data)?.as_deref()), schema)
    }

    /// It describes the caller's rows, those without weight included.
    pub(super) fn origin(
        &self,
        data: &Dataset,
        rows: &TrainingRows,
        bagging: Option<Bagging>,
        ranges: Vec<[f64; 2]>,
    ) -> Result<Origin> {
        let table = if rows.kept.is_some() { &rows.schema.align(data.table())? } else { rows.data.table() };
        ensure_room(data.rows() + table.width(), 24)?;
        let truths: Vec<_> = data.targets().iter().map(|target| target.truth.borrowed()).collect();
        Ok(Origin {
            folds: None,
            summaries: Some(Summaries::of(&rows.schema, &rows.data)?),
            rows: data.rows(),
            fingerprint: Fingerprint::of(table, &truths),
            ranges,
            bagging,
            prior: Some(data.targets().iter().flat_map(|target| prior(&target.truth, target.output(), data)).collect()),
        })
    }

    /// The parts of dates that the trees of a tuned fit see. A part would break a constraint on its date.
    pub(super) fn date_parts(&self, rows: &TrainingRows) -> Vec<(usize, DatePart)> {
        let mut parts = rows.schema.recurring_parts(rows.data.table());
        parts.retain(|&(date, _)| self.tree.monotonic.get(date).is_none_or(|&way| way == Monotonic::Free));
        parts
    }

    /// Checks these settings against the rows, and describes the trees and the model that they give.
    pub(crate) fn plan(&self, TrainingRows { schema, data, .. }: &TrainingRows) -> Result<(Plan, Profile)> {
        let classify = data.is_classification();
        let plan = self.family.plan(self, data, Plan::new(&self.tree_settings(classify), data, schema)?)?;
        let profile = Profile {
            schema: schema.clone(),
            outputs: data.targets().iter().map(|target| target.output().clone()).collect(),
            algorithm: self.algorithm,
            base: plan.base,
            criterion: plan.criterion,
            combiner: self.family.interim_combiner(),
            decision: Decision::default(),
            settings: self.record(classify),
            survival: Survival::of(data)?.map(Arc::new),
        };
        Ok((plan, profile))
    }

    /// How a fit of `data` draws and weighs its rows, none of which may lack weight.
    #[cfg(test)]
    pub(crate) fn weighting(&self, data: &Dataset) -> Result<crate::grow::Weighting> {
        let weights = row_weights(self, data)?;
        let bagging = self.family.bagging(self, data, weights.as_deref())?;
        Ok(crate::grow::Weighting::new(bagging.as_ref(), weights.as_deref()))
    }
}
