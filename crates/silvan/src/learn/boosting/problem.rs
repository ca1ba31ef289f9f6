//! What all boosters of one fit share: the rows, binned once, and their objective. It also makes the model of their trees.

use std::borrow::Cow;
use std::sync::Arc;

use rayon::prelude::*;

use super::BoostingSettings;
use super::booster::Growers;
use super::objective::{Objective, Scores};
use super::recipe::{Penalty, Recipe};
use crate::criterion::Criterion;
use crate::data::{Dataset, Target, Truth};
use crate::error::{ensure_data, within_limit};
use crate::evaluate::best_threshold;
use crate::grow::histogram::{Features, MOST_LEAVES, Rules};
use crate::kernels::boosting::chunks::{CHUNK, RowSet};
use crate::learn::Settings;
use crate::learn::weights::{row_weights, weight_unit};
use crate::limits::{MAX_ROWS, MAX_TARGET, MAX_TREES};
use crate::memory::ensure_room;
use crate::model::{Calibration, Combiner, Decision, Model, Origin, Profile, Tree};
use crate::predict::Predictions;
use crate::prepare::TrainingRows;
use crate::prepare::binned::{BinPlan, Binned, BinnedTable, MOST_BINS, Teacher};
use crate::run::Job;
use crate::sample::{Purpose, mix};
use crate::settings::{Algorithm, Base, MaxFeatures, Monotonic, Threshold};
use crate::{Error, Result};

/// The least sum of hessians in a leaf, for rows of average weight.
const MIN_HESSIAN: f64 = 1e-3;

pub(super) struct Problem<'a> {
    pub settings: &'a Settings,
    pub own: &'a BoostingSettings,
    /// The caller's rows, and those of them that have weight.
    pub data: &'a Dataset<'a>,
    pub kept: &'a TrainingRows<'a>,
    pub objective: Objective<'a>,
    /// What one of the objective's weights is in the caller's unit.
    pub weight_unit: f64,
    pub job: &'a Job,
    binned: Binned,
    monotonic: Vec<Monotonic>,
}

/// How to set up a [`Problem`].
pub(super) struct Setup<'a> {
    /// Aligned rows that follow the kept ones. They get scores, but decide nothing.
    pub validation: Option<&'a Dataset<'a>>,
    /// The rows that decide the base.
    pub learnt: &'a RowSet,
    pub most_levels: usize,
    /// The least that any recipe has.
    pub min_leaf: usize,
    /// The boosters that will grow side by side.
    pub boosters: usize,
}

impl<'a> Problem<'a> {
    pub fn new(
        (settings, own): (&'a Settings, &'a BoostingSettings),
        data: &'a Dataset<'a>,
        kept: &'a TrainingRows<'a>,
        setup: Setup,
        job: &'a Job,
    ) -> Result<Self> {
        let monotonic = settings.tree.constraints(&kept.data, &kept.schema)?;
        let parts: Vec<&Dataset> = [&kept.data].into_iter().chain(setup.validation).collect();
        let rows = parts.iter().map(|part| part.rows()).sum();
        within_limit(rows, MAX_ROWS, "rows")?;
        ensure_room(rows, 32)?;

        let target = kept.data.target()?;
        let truth = match setup.validation {
            Some(validation) => joined(target, validation)?,
            None => target.truth.borrowed(),
        };
        let (weights, unit) = weights(settings, data, kept, setup.validation)?;
        let loss = (own.loss(data.is_classification()), own.quantile);
        let objective = Objective::new(loss, truth, target.output().width(), weights, setup.learnt, job.level)?;

        let plan = BinPlan {
            max_bins: own.max_bins.flatten().unwrap_or(MOST_BINS),
            min_leaf: setup.min_leaf,
            most_levels: setup.most_levels,
            parts: &if own.tune { settings.date_parts(kept) } else { Vec::new() },
            threads: Growers::threads_per_tree(setup.boosters * objective.base.len()),
        };
        let tables: Vec<_> = parts.iter().map(|part| part.table()).collect();
        let binned = Binned::new(&tables, &kept.schema, plan, job)?;
        Ok(Self { settings, own, data, kept, objective, weight_unit: unit, job, binned, monotonic })
    }

    /// The kept rows and the validation rows.
    pub fn rows(&self) -> usize {
        self.binned.table.rows
    }

    /// The table of a booster that learns from these rows. With encoded features, each score has its own.
    pub fn tables(&self, learnt: &RowSet, seed: u64) -> Result<Vec<BinnedTable>> {
        let Binned { table, encodings, .. } = &self.binned;
        if encodings.is_empty() {
            return Ok(vec![table.clone()]);
        }
        let groups = self.kept.data.groups();
        let of_score = |score: usize| {
            ensure_room(self.rows(), 64 + 3 * encodings.len())?;
            let teacher = |row: usize| Teacher {
                row: row as u32,
                group: groups.map_or(row as u32, |groups| groups[row]),
                target: self.objective.signal(row, score),
                weight: self.objective.weight(row) as f32,
            };
            let teachers: Vec<_> = learnt.rows().map(teacher).collect();
            let seed = |feature: usize| mix(Purpose::Levels.key(seed), feature as u64);
            let columns = encodings.iter().filter_map(|encoding| encoding.column(&teachers, seed(encoding.feature)));
            table.with_columns(columns.collect())
        };
        (0..self.objective.base.len()).into_par_iter().map(of_score).collect()
    }

    /// For a booster that learns from so many rows.
    pub fn rules(&self, recipe: &Recipe, rows: usize) -> Rules {
        let columns = self.binned.table.blocks.iter().flat_map(|block| &block.columns);
        let encoded = self.binned.encodings.iter().map(|encoding| encoding.feature);
        let usable = columns.map(|column| column.source.feature).chain(encoded).collect();
        let width = self.kept.schema.width();
        let feature_share = match recipe.max_features {
            MaxFeatures::Fraction(share) => share,
            rule => rule.of(width) as f64 / width as f64,
        };
        Rules {
            max_leaves: recipe.max_leaves.unwrap_or(MOST_LEAVES),
            max_depth: recipe.max_depth.unwrap_or(usize::MAX),
            min_leaf: recipe.min_leaf.of(rows, f64::ceil).min(rows),
            min_hessian: MIN_HESSIAN,
            penalty: match recipe.penalty {
                Penalty::Absolute(penalty) => (penalty / self.weight_unit * self.objective.hessian_unit()).min(1e100),
                Penalty::Relative(penalty) => penalty,
            },
            row_share: recipe.max_samples.map_or(1.0, |amount| amount.share_of(rows)),
            features: Features::new(usable, self.own.interactions.clone(), feature_share),
            random_cuts: recipe.random_cuts,
            monotonic: self.monotonic.clone(),
        }
    }

    /// Too high a learning rate makes each round overshoot further than the last.
    pub fn check_values(&self, values: &[f64]) -> Result<()> {
        let are_usable = values.iter().all(|value| value.abs() <= MAX_TARGET);
        if are_usable { Ok(()) } else { Err(Error::setting("learning_rate", "is so high that the scores overflow")) }
    }

    pub fn profile(&self) -> Result<Profile> {
        let mut settings = self.settings.record(self.data.is_classification());
        if self.own.tune && self.settings.trees.is_none() {
            settings.retain(|name, _| name != "trees");
        }
        Ok(Profile {
            schema: self.kept.schema.clone(),
            outputs: vec![self.data.target()?.output().clone()],
            algorithm: Algorithm::Boosting,
            base: Base::Cart,
            criterion: Criterion::SquaredError,
            combiner: Combiner::Sum(self.objective.sum()),
            decision: self.settings.decision(self.data)?,
            settings,
            survival: None,
        })
    }

    pub fn origin(&self) -> Result<Origin> {
        self.settings.origin(self.data, self.kept, None, self.binned.ranges.clone())
    }

    /// The model of these trees, with what rows that they did not learn from say of its threshold and intervals.
    pub fn model(
        &self,
        mut profile: Profile,
        trees: Vec<Arc<Tree>>,
        origin: Option<Origin>,
        judged: Option<Calibrated>,
    ) -> Result<Model> {
        within_limit(trees.len(), MAX_TREES, "trees")?;
        let Calibrated { threshold, intervals } = judged.unwrap_or_default();
        profile.decision = Decision { threshold: threshold.or(profile.decision.threshold), ..profile.decision };
        let model = Model::new(Arc::new(profile), trees, origin.map(Arc::new))?;
        Ok(Model { calibration: intervals.map(Arc::new), ..model })
    }

    /// What the model of a profile would predict for some rows with these scores.
    pub fn predictions(&self, profile: &Profile, scores: &Scores, rows: &RowSet) -> Result<Predictions> {
        ensure_room(rows.count(), 2 * profile.width() * size_of::<f64>())?;
        Ok(Predictions::new(Arc::new(profile.clone()), self.objective.sum().predictions(&scores.by_row(rows))))
    }

    /// From the predictions of some held-out rows.
    pub fn calibrate(&self, held_out: &Dataset, predictions: &Predictions) -> Result<Calibrated> {
        let positive = self.settings.decision(self.data)?.positive;
        let is_auto = self.settings.threshold == Some(Threshold::Auto);
        let truths = held_out.target()?.as_values();
        Ok(Calibrated {
            threshold: is_auto.then(|| best_threshold(held_out, predictions, positive)),
            intervals: truths
                .and_then(|truths| Calibration::of_residuals(predictions.values(), truths, held_out.weights())),
        })
    }
}

#[derive(Default)]
pub(super) struct Calibrated {
    threshold: Option<f64>,
    intervals: Option<Calibration>,
}

/// The training targets, followed by those of the validation rows.
fn joined(target: &Target, validation: &Dataset) -> Result<Truth<'static>> {
    ensure_data!(!validation.is_survival(), "the validation rows have events, but the training rows have none");
    let (more, unknown) = validation.target()?.align(target.output())?;
    ensure_data!(unknown.is_empty(), "the validation rows have a class `{}` that no training row has", unknown[0]);
    Ok(match &target.truth {
        Truth::Survival(_) => unreachable!("boosting refuses survival"),
        Truth::Values(values) => Truth::Values([values, more.values().unwrap_or_default()].concat().into()),
        Truth::Classes(classes) => Truth::Classes([classes, more.classes().unwrap_or_default()].concat().into()),
    })
}

/// The weights of the kept rows and the validation rows, unless all are equal, and the mean of the former.
fn weights(
    settings: &Settings,
    data: &Dataset,
    kept: &TrainingRows,
    validation: Option<&Dataset>,
) -> Result<(Option<Vec<f32>>, f64)> {
    let all = row_weights(settings, data)?;
    let own = kept.keep(all.as_deref()).filter(|weights| weights.iter().any(|&weight| weight != 1.0));
    let mean = own.as_ref().map_or(1.0, |weights| weights.iter().sum::<f64>() / weights.len() as f64);
    // Any sum of the leaves' weights must stay finite.
    let unit = (mean * weight_unit(data)).clamp(1e-200, 1e200);
    if own.is_none() && validation.is_none_or(|validation| validation.weights().is_none()) {
        return Ok((None, unit));
    }
    let own = own.unwrap_or_else(|| Cow::Owned(vec![1.0; kept.data.rows()]));
    let more = validation.into_iter().flat_map(Dataset::relative_weights);
    let mut weights: Vec<f32> =
        own.iter().map(|weight| weight / mean).chain(more).map(|weight| weight as f32).collect();
    weights.resize(weights.len().next_multiple_of(CHUNK), 0.0);
    Ok((Some(weights), unit))
}
