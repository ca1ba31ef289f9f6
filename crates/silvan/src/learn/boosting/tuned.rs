//! Tries several recipes, and for `auto` several forests, and makes a model of what does best on held-out rows.
//!
//! With folds, the model is the mean of the boosters that were tried, so nothing is fitted again. With times, the latest
//! rows judge, and the boosters are then fitted on all rows. A large table first tries everything on a sample.

use std::sync::Arc;

use rayon::prelude::*;

use super::BoostingSettings;
use super::blend::{Blend, PARTS, merge};
use super::booster::{Booster, Growers};
use super::contest::{Contest, Entry, Rounds};
use super::judges::{Judges, sample_rows};
use super::problem::{Problem, Setup};
use super::recipe::Recipe;
use super::rival::{self, Rival};
use crate::Result;
use crate::data::Dataset;
use crate::error::within_limit;
use crate::kernels::boosting::chunks::RowSet;
use crate::learn::Settings;
use crate::limits::MAX_TREES;
use crate::model::{Candidate, Judging, Model, Origin, Profile, Score, Selection, Tree};
use crate::prepare::TrainingRows;
use crate::run::Job;
use crate::sample::mix;
use crate::settings::Algorithm;

const MOST_ROUNDS: usize = 2000;
/// With more levels, an order for each tree would mostly follow noise, so a feature is encoded instead.
const MOST_LEVELS: usize = 16;

/// What is tried.
struct Field {
    recipes: Vec<Recipe>,
    forests: Vec<(String, Settings)>,
}

struct Tuner<'a> {
    settings: &'a Settings,
    own: &'a BoostingSettings,
    job: &'a Job,
}

pub(super) fn fit(settings: &Settings, own: &BoostingSettings, data: &Dataset, job: &Job) -> Result<Model> {
    job.expect(0);
    let tuner = Tuner { settings, own, job };
    let field = Field {
        recipes: Recipe::tuned(own, &settings.tree, data.rows_with_weight().count()),
        forests: settings.rival_forests(own, data.table().width(), data.is_classification()),
    };
    let kept = settings.training_rows(data, None)?;
    let (model, selection) = match Judges::new(&kept.data, settings.seed) {
        Err(reason) => tuner.fit_unjudged(data, &kept, &field, reason)?,
        Ok(judges) => match tuner.try_on_sample(&kept.data, &field)? {
            None => tuner.try_all(data, &kept, &judges, &field)?,
            Some((winner, on_sample)) => {
                let (model, selection) = tuner.try_all(data, &kept, &judges, &winner)?;
                (model, Selection { sample_rows: on_sample.sample_rows, candidates: on_sample.candidates, ..selection })
            }
        },
    };
    let mut profile = Profile::clone(&model.profile);
    if settings.algorithm == Algorithm::Auto {
        profile.settings.set("auto", true);
    }
    Ok(Model { profile: Arc::new(profile), selection: Some(Arc::new(selection)), ..model })
}

impl Tuner<'_> {
    /// The one winner and the ranking, if the table is large and a sample of it can be divided.
    fn try_on_sample(&self, data: &Dataset, field: &Field) -> Result<Option<(Field, Selection)>> {
        let Some(rows) = sample_rows(data, self.settings.seed) else { return Ok(None) };
        let sample = data.select(&rows)?;
        let kept = self.settings.training_rows(&sample, None)?;
        let Ok(judges) = Judges::new(&kept.data, self.settings.seed) else { return Ok(None) };
        let (_, mut selection) = self.try_all(&sample, &kept, &judges, field)?;
        selection.sample_rows = Some(sample.rows());
        selection.candidates.iter_mut().enumerate().for_each(|(rank, own)| own.share = f64::from(rank == 0));

        let best = &selection.candidates[0].name;
        let growth = data.rows() as f64 / sample.rows() as f64;
        let recipes = field.recipes.iter().filter(|recipe| recipe.name() == *best).take(1);
        let winner = Field {
            recipes: recipes
                .map(|recipe| recipe.for_more_rows(growth).overridden(self.own, &self.settings.tree))
                .collect(),
            forests: field.forests.iter().filter(|forest| forest.0 == *best).cloned().collect(),
        };
        Ok(Some((winner, selection)))
    }

    fn try_all(
        &self,
        data: &Dataset,
        kept: &TrainingRows,
        judges: &Judges,
        field: &Field,
    ) -> Result<(Model, Selection)> {
        let all = RowSet::new(kept.data.rows(), 0..kept.data.rows());
        let problem = self.problem(data, kept, judges.earlier_rows().unwrap_or(&all), judges.folds.len())?;
        let contest = Contest { problem: &problem, judges };
        let entries = self.enter_all(&field.recipes, &contest)?;
        // A given number of trees is that of one booster.
        let blend = Blend::of(&entries, if self.settings.trees.is_some() { 1 } else { PARTS }, &contest);
        let mut rivals = rival::fit_all(&Vec::from_iter(field.forests.iter().map(|forest| &forest.1)), &contest)?;
        let best_rival = (0..rivals.len()).min_by(|&a, &b| rivals[a].loss.total_cmp(&rivals[b].loss));
        let blend = blend.filter(|blend| best_rival.is_none_or(|rival| blend.loss <= rivals[rival].loss));

        let candidate = |name: String, algorithm, trees, loss, share| Candidate {
            name,
            algorithm,
            trees,
            loss: problem.objective.readable(loss),
            share,
        };
        let boosters = field.recipes.iter().zip(&entries).enumerate().map(|(index, (recipe, entry))| {
            let (trees, share) =
                (entry.trees.iter().map(Vec::len).sum(), blend.as_ref().map_or(0.0, |blend| blend.shares[index]));
            candidate(recipe.name(), Algorithm::Boosting, trees, entry.loss, share)
        });
        let forests = field.forests.iter().zip(&rivals).enumerate().map(|(index, ((name, _), rival))| {
            let share = f64::from(blend.is_none() && best_rival == Some(index));
            candidate(name.clone(), Algorithm::Forest, rival.model.trees.len(), rival.loss, share)
        });
        let mut candidates: Vec<_> = boosters.chain(forests).collect();
        candidates.sort_by(|a, b| a.loss.total_cmp(&b.loss));

        let (model, scores) = match (blend, best_rival) {
            (Some(blend), _) => self.blended_model(&contest, &field.recipes, entries, blend)?,
            (None, index) => {
                let index = index.expect("without a blend there is a forest");
                let Rival { model, scores, .. } = rivals.swap_remove(index);
                let refit = judges.earlier_rows().map(|_| field.forests[index].1.fit(data, self.job.run()));
                (refit.transpose()?.unwrap_or(model), scores)
            }
        };
        Ok((model, Selection { judged_on: judges.judging(), sample_rows: None, candidates, scores }))
    }

    fn enter_all(&self, recipes: &[Recipe], contest: &Contest) -> Result<Vec<Entry>> {
        let trees_per_round = contest.judges.folds.len() * contest.problem.objective.base.len();
        within_limit(trees_per_round.saturating_mul(self.settings.trees.unwrap_or(recipes.len())), MAX_TREES, "trees")?;
        let most = MOST_ROUNDS.min(MAX_TREES / trees_per_round / recipes.len().max(1));
        let rounds = self.settings.trees.map_or(Rounds::Best(most), Rounds::Exactly);
        let growers = Growers::new(trees_per_round);
        let enter = |(index, recipe)| contest.enter(recipe, rounds, mix(self.settings.seed, index as u64), &growers);
        // One recipe at a time needs less memory, so they run side by side only if threads would be idle.
        let at_a_time = if trees_per_round < rayon::current_num_threads() { 1 } else { usize::MAX };
        recipes.par_iter().enumerate().with_min_len(at_a_time).map(enter).collect()
    }

    /// The model of a blend, and its scores on the held-out rows.
    fn blended_model(
        &self,
        contest: &Contest,
        recipes: &[Recipe],
        entries: Vec<Entry>,
        mut blend: Blend,
    ) -> Result<(Model, Vec<Score>)> {
        let Contest { problem, judges } = *contest;
        let Problem { data, kept, .. } = *problem;
        if let Some(share) = self.own.quantile {
            blend.calibrate_quantile(share, contest);
        }
        let latest =
            judges.earlier_rows().map(|_| kept.data.select(&Vec::from_iter(judges.rows.rows()))).transpose()?;
        let held_out = latest.as_ref().unwrap_or(&kept.data);
        let predictions = problem.predictions(&problem.profile()?, &blend.scores, &judges.rows)?;
        let calibrated = Some(problem.calibrate(held_out, &predictions)?);

        let model = if latest.is_some() {
            let all = RowSet::new(kept.data.rows(), 0..kept.data.rows());
            let problem = self.problem(data, kept, &all, 1)?;
            let mut boosters = Vec::new();
            for ((recipe, entry), &share) in recipes.iter().zip(entries).zip(&blend.shares).filter(|part| *part.1 > 0.0)
            {
                boosters.push((share, vec![self.boost(&problem, recipe, &all, entry.rounds)?]));
            }
            let trees = blend.shifted(merge(boosters, problem.objective.base.len()), 1);
            problem.model(problem.profile()?, trees, Some(problem.origin()?), calibrated)?
        } else {
            let boosters = blend.shares.iter().copied().zip(entries.into_iter().map(|entry| entry.trees)).collect();
            let origin = Origin { folds: Some(judges.record(data.rows(), kept.kept.as_deref())), ..problem.origin()? };
            let trees = blend.shifted(merge(boosters, problem.objective.base.len()), judges.folds.len());
            problem.model(problem.profile()?, trees, Some(origin), calibrated)?
        };
        let scores = model.score(held_out, &predictions)?[0].beside_guessing();
        Ok((model, scores))
    }

    /// Where no rows can be held out, `auto` takes the usual forest, and boosting a recipe that seldom does badly.
    fn fit_unjudged(
        &self,
        data: &Dataset,
        kept: &TrainingRows,
        field: &Field,
        reason: String,
    ) -> Result<(Model, Selection)> {
        let model = if let Some((_, forest)) = field.forests.first() {
            forest.fit(data, self.job.run())?
        } else {
            self.own.check_needs_no_held_out_rows(self.settings, &reason)?;
            let rows = kept.data.rows();
            let all = RowSet::new(rows, 0..rows);
            let problem = self.problem(data, kept, &all, 1)?;
            let rounds = self.settings.trees.unwrap_or(Recipe::cautious_rounds(rows));
            within_limit(rounds.saturating_mul(problem.objective.base.len()), MAX_TREES, "trees")?;
            let trees =
                self.boost(&problem, &Recipe::CAUTIOUS.adapted(self.own, &self.settings.tree, rows), &all, rounds)?;
            problem.model(
                problem.profile()?,
                trees.into_iter().map(Arc::new).collect(),
                Some(problem.origin()?),
                None,
            )?
        };
        let judged_on = Judging::TooFewRows(reason);
        Ok((model, Selection { judged_on, sample_rows: None, candidates: Vec::new(), scores: Vec::new() }))
    }

    fn problem<'a>(
        &'a self,
        data: &'a Dataset,
        kept: &'a TrainingRows,
        learnt: &RowSet,
        boosters: usize,
    ) -> Result<Problem<'a>> {
        let setup = Setup { validation: None, learnt, most_levels: MOST_LEVELS, min_leaf: 1, boosters };
        Problem::new((self.settings, self.own), data, kept, setup, self.job)
    }

    /// The trees of so many rounds on all rows.
    fn boost(&self, problem: &Problem, recipe: &Recipe, all: &RowSet, rounds: usize) -> Result<Vec<Tree>> {
        let width = problem.objective.base.len();
        let (mut booster, growers) = (Booster::new(problem, recipe, all, self.settings.seed)?, Growers::new(width));
        self.job.expect_more(rounds * width);
        for _ in 0..rounds {
            booster.add_round(&growers)?;
            self.job.advance(width);
        }
        Ok(booster.trees)
    }
}
