//! One booster with fixed settings, as in scikit-learn. It may stop early, and may go on from an earlier model.

use std::sync::Arc;

use super::BoostingSettings;
use super::booster::{Booster, Growers};
use super::objective::Scores;
use super::problem::{Problem, Setup};
use super::recipe::Recipe;
use crate::data::Dataset;
use crate::error::{require, within_limit};
use crate::kernels::boosting::chunks::RowSet;
use crate::learn::Settings;
use crate::learn::fit::Request;
use crate::learn::warm_start::refuse;
use crate::limits::MAX_TREES;
use crate::model::{Combiner, LossCurves, Model, Profile, Sum};
use crate::prepare::binned::MOST_BINS;
use crate::run::Job;
use crate::settings::{Amount, EarlyStopping};
use crate::{Error, Result};

pub(super) fn fit(settings: &Settings, own: &BoostingSettings, request: &Request, job: &Job) -> Result<Model> {
    let Request { data, start, .. } = *request;
    let mut kept = settings.training_rows(data, start.map(Model::schema))?;
    kept.schema = kept.schema.with_unseen_as_missing();
    let given =
        request.validation.map(|rows| Ok::<_, Error>(rows.with_table(kept.schema.align(rows.table())?))).transpose()?;
    let (learnt, held_out) = divide(&kept.data, given.as_ref(), own.early_stopping, settings.seed)?;
    if held_out.count() == 0 {
        own.check_needs_no_held_out_rows(settings, "there is neither tuning nor a validation set")?;
    }

    let recipe = Recipe::UNTUNED.overridden(own, &settings.tree);
    let min_leaf = recipe.min_leaf.of(learnt.count(), f64::ceil);
    // One bin is for the levels that training never saw.
    let setup =
        Setup { validation: given.as_ref(), learnt: &learnt, most_levels: MOST_BINS - 1, min_leaf, boosters: 1 };
    let problem = Problem::new((settings, own), data, &kept, setup, job)?;
    let width = problem.objective.base.len();
    within_limit(request.indices.end.saturating_mul(width), MAX_TREES, "trees")?;
    let mut profile = problem.profile()?;
    recipe.record(own, &mut profile.settings);

    let mut booster = Booster::new(&problem, &recipe, &learnt, settings.seed)?;
    if let Some(model) = start {
        profile.combiner = Combiner::Sum(resumable(settings, model, &profile, &problem)?.clone());
        booster.resume(model.rounds(), scores_of(model, &problem, given.as_ref())?);
    }
    let mut watch =
        own.early_stopping.map(|rule| Watch::new(rule, &problem, [&learnt, &held_out], start, &booster.scores));
    let growers = Growers::new(width);
    while booster.rounds() < request.indices.end {
        booster.add_round(&growers)?;
        job.advance(1);
        if watch.as_mut().is_some_and(|watch| watch.calls_for_stop(&booster.scores)) {
            break;
        }
    }
    drop(growers);

    let calibrated = match &given {
        _ if held_out.count() == 0 => None,
        Some(rows) => Some(rows.with_table(rows.table().borrowed())),
        None => Some(kept.data.select(&Vec::from_iter(held_out.rows()))?),
    };
    let calibrated =
        calibrated.map(|rows| problem.calibrate(&rows, &problem.predictions(&profile, &booster.scores, &held_out)?));
    let calibrated = calibrated.transpose()?;
    let earlier = start.into_iter().flat_map(|model| model.trees.iter().cloned());
    let trees = earlier.chain(booster.trees.into_iter().map(Arc::new)).collect();
    drop(booster.scores);
    let origin = Some(problem.origin()?).filter(|origin| origin.continues(start));
    let model = problem.model(profile, trees, origin, calibrated)?;
    given.iter().try_for_each(|rows| model.refuse_infinities(rows.table(), job))?;
    Ok(Model { loss_curves: watch.map(|watch| Arc::new(watch.curves)), ..model })
}

/// The rows to learn from, and those that judge when to stop. Validation rows that were `given` follow the others.
fn divide(data: &Dataset, given: Option<&Dataset>, rule: Option<EarlyStopping>, seed: u64) -> Result<(RowSet, RowSet)> {
    let rows = data.rows() + given.map_or(0, Dataset::rows);
    match rule.and_then(|rule| rule.validation).filter(|_| given.is_none()) {
        None => Ok((RowSet::new(rows, 0..data.rows()), RowSet::new(rows, data.rows()..rows))),
        Some(amount) => {
            let count = Amount::of(amount, rows, f64::ceil);
            require(count < rows, "validation", &format!("must leave some of the {rows} rows for training"))?;
            let split = data.hold_out(count as f64 / rows as f64, seed)?;
            Ok((RowSet::new(rows, split.train), RowSet::new(rows, split.test)))
        }
    }
}

/// The sum of a model that can gain the rounds that `fresh` describes.
fn resumable<'m>(settings: &Settings, model: &'m Model, fresh: &Profile, problem: &Problem) -> Result<&'m Sum> {
    settings.check_same_task(model, fresh, problem.data, problem.kept)?;
    match model.combiner().as_sum() {
        None => refuse("the model does not come from gradient boosting"),
        Some(_) if model.selection().is_some() => refuse("the booster was tuned"),
        Some(sum) if sum.link != problem.objective.link() => refuse("the loss has a different link function"),
        Some(sum) => Ok(sum),
    }
}

fn scores_of(model: &Model, problem: &Problem, validation: Option<&Dataset>) -> Result<Scores> {
    let mut columns = vec![Vec::with_capacity(problem.rows()); problem.objective.base.len()];
    for part in [&problem.kept.data].into_iter().chain(validation) {
        let scores = model.predict_scores(part.table(), problem.job.run())?;
        for row in scores.chunks_exact(columns.len()) {
            columns.iter_mut().zip(row).for_each(|(column, &score)| column.push(score));
        }
    }
    Ok(Scores::new(&problem.objective, columns))
}

/// Notes the losses after each round.
struct Watch<'a> {
    rule: EarlyStopping,
    problem: &'a Problem<'a>,
    /// The training rows and the validation rows, and the loss of a perfect fit of each.
    sets: [&'a RowSet; 2],
    offsets: [f64; 2],
    curves: LossCurves,
}

impl<'a> Watch<'a> {
    fn new(
        rule: EarlyStopping,
        problem: &'a Problem,
        sets: [&'a RowSet; 2],
        start: Option<&Model>,
        scores: &Scores,
    ) -> Self {
        let offsets = sets.map(|set| problem.objective.loss_of_perfect_fit(set));
        let watches_alike = |curves: &&LossCurves| curves.validation.is_empty() == (sets[1].count() == 0);
        let earlier = start.and_then(Model::loss_curves).filter(watches_alike).cloned();
        let curves = earlier.unwrap_or(LossCurves { training: Vec::new(), validation: Vec::new() });
        let mut watch = Self { rule, problem, sets, offsets, curves };
        if watch.curves.training.is_empty() {
            watch.calls_for_stop(scores);
        }
        watch
    }

    /// Whether none of the last `patience` rounds beat the one before them by more than the tolerance.
    fn calls_for_stop(&mut self, scores: &Scores) -> bool {
        let objective = &self.problem.objective;
        let losses = objective.mean_losses(scores, self.sets);
        let [training, validation] =
            [0, 1].map(|set| (objective.unscaled(losses[set]) + self.offsets[set]).min(f64::MAX));
        self.curves.training.push(training);
        let watched = if self.sets[1].count() == 0 {
            &self.curves.training
        } else {
            self.curves.validation.push(validation);
            &self.curves.validation
        };
        let Some(first) = watched.len().checked_sub(self.rule.patience.saturating_add(1)) else { return false };
        watched[first + 1..].iter().all(|&loss| loss >= watched[first] - self.rule.tolerance)
    }
}
