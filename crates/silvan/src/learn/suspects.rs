//! Finds the columns that make a score too good to be true: ids that drive a model, and leaks of the target.

use rayon::prelude::*;

use super::Settings;
use crate::criterion::Criterion;
use crate::data::{Column, Dataset, Kind, NO_LEVEL, Outcome, Table, Target, Unit};
use crate::evaluate::{Familiarity, SquaredLoss};
use crate::explain::PermutationImportance;
use crate::limits::MAX_TARGET;
use crate::model::Model;
use crate::prepare::ranking::Ranker;
use crate::sample::Random;
use crate::settings::Algorithm;
use crate::{Error, Result, Run};

/// A column that fixes the target is among the most important, so only those are tried.
const MOST_TRIED: usize = 5;
/// Up to this many columns, trying them all is quicker than finding the most important.
const MOST_SCREENED: usize = 32;
const SAMPLED_ROWS: usize = 4000;
/// With fewer rows, a column can fit the target by chance.
const FEWEST_ROWS: usize = 30;
/// The share of guessing's loss that a column must remove alone. Iris's petal width, an honest feature, removes 0.9.
const NEARLY_ALL: f64 = 0.93;
const NEARLY_ALL_RANKS: f64 = 0.98;
/// An id has at least this share of distinct values.
const NEARLY_UNIQUE: f64 = 0.95;
const ID_WORDS: [&str; 12] = ["id", "idx", "index", "key", "no", "nr", "number", "row", "uid", "uuid", "编号", "序号"];

/// Why a column should probably not be a feature.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Suspicion {
    /// It looks like a row number or an id, and yet drives the model.
    Id,
    /// Its values alone nearly fix the target.
    Values,
    /// Where it has missing values alone nearly fixes the target.
    MissingValues,
}

/// What a model relies on, and which of those columns it should not.
#[derive(Clone, Debug, PartialEq)]
pub struct Diagnosis {
    /// For each feature, its permutation importance if there is one, or else its impurity importance.
    pub importances: Vec<f64>,
    /// `None` unless the rows are the training rows and the model has a bootstrap or folds.
    pub permutation: Option<PermutationImportance>,
    /// The features' indices, the most important first.
    pub ranking: Vec<usize>,
    /// The suspect features' indices, in that order.
    pub suspects: Vec<(usize, Suspicion)>,
    /// A date that drives the model, if these are its training rows and nothing was tested on the latest of them.
    /// Scores then hold for the training period, and not for the time after it.
    pub driving_date: Option<usize>,
}

impl Model {
    /// Ranks the features, and checks the leading ones for ids and leaks on the rows of `data`.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Suspicion, Table, Target};
    /// let cells: Vec<f64> = (0..100).flat_map(|row| [f64::from(row % 7), f64::from(row % 2)]).collect();
    /// let data = Dataset::new(Table::from_rows(cells, 2)?, Target::integers((0..100).map(|row| row % 2))?)?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// assert_eq!(model.diagnose(&data, Run::new())?.suspects, [(1, Suspicion::Values)]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn diagnose(&self, data: &Dataset, run: Run) -> Result<Diagnosis> {
        self.profile.check_outputs(data)?;
        let permutation = match self.oob_importance(data, run) {
            Err(Error::NoOutOfBag(_)) => None,
            other => Some(other?),
        };
        let worth = permutation.as_ref().map_or_else(|| self.importances(run), |found| Ok(found.relative.clone()))?;
        let mut ranking: Vec<usize> = (0..worth.len()).collect();
        ranking.sort_by(|&a, &b| worth[b].total_cmp(&worth[a]));
        let total: f64 = worth.iter().map(|worth| worth.max(0.0)).sum();
        // Impurity importance gives a harmless id a good share too, so there it must lead.
        let drives = |feature: usize| match permutation {
            Some(_) => worth[feature] >= (0.05 * total).max(0.02),
            None => feature == ranking[0] && worth[feature] >= 0.2,
        };
        let is_tried =
            |&(place, &feature): &(usize, &usize)| worth.len() > 1 && (place < MOST_TRIED || drives(feature));
        let tried = Vec::from_iter(ranking.iter().enumerate().filter(is_tried).map(|(_, &feature)| feature));
        let suspects = self.suspects_among(&tried, data, drives, run)?;
        let mut driving_date = ranking.iter().copied().find(|&feature| drives(feature) && self.is_date(feature));
        let is_timed = data.times().is_some() || self.time_label().is_some();
        if driving_date.is_some() && (is_timed || self.familiarity(data, run)? != Familiarity::Training) {
            driving_date = None;
        }
        let importances = permutation.as_ref().map_or(worth, |found| found.means.clone());
        Ok(Diagnosis { importances, permutation, ranking, suspects, driving_date })
    }

    /// The [`Model::diagnose`] of a model that has suspects or a driving date, and otherwise `None`. That is usually
    /// much quicker, since it needs no importances where no column could be either.
    pub fn diagnose_if_suspect(&self, data: &Dataset, run: Run) -> Result<Option<Diagnosis>> {
        self.profile.check_outputs(data)?;
        let features = Vec::from_iter(0..self.schema().width());
        let is_screened = features.len() <= MOST_SCREENED && !features.iter().any(|&feature| self.is_date(feature));
        if is_screened && self.suspects_among(&features, data, |_| true, run)?.is_empty() {
            return Ok(None);
        }
        Ok(Some(self.diagnose(data, run)?).filter(|found| !found.suspects.is_empty() || found.driving_date.is_some()))
    }

    fn is_date(&self, feature: usize) -> bool {
        self.schema().features()[feature].kind == Kind::Numeric(Unit::Time)
    }

    /// The leaks among some features, and the ids among those of them that drive the model.
    fn suspects_among(
        &self,
        features: &[usize],
        data: &Dataset,
        drives: impl Fn(usize) -> bool + Sync,
        run: Run,
    ) -> Result<Vec<(usize, Suspicion)>> {
        let positions = self.schema().positions(data.table())?;
        let sample = balanced_sample(data);
        run.execute(0, |job| {
            let found = features.par_iter().map(|&feature| {
                let position = positions.as_ref().map_or(feature, |positions| positions[feature]);
                let Some(column) = data.table().column(position) else { return Ok(None) };
                let is_time =
                    data.times().is_some_and(|times| times.iter().enumerate().all(|(row, &at)| column.cell(row) == at));
                if drives(feature) && !is_time && is_id(&column, &self.schema().features()[feature].name) {
                    return Ok(Some((feature, Suspicion::Id)));
                }
                let leak = match data.targets()[0].as_survival() {
                    Some(outcomes) => leak_of_survival(data, outcomes, column, job.run())?,
                    None => leak(data, column, &sample, job.run())?,
                };
                Ok(leak.map(|suspicion| (feature, suspicion)))
            });
            found.filter_map(Result::transpose).collect()
        })
    }
}

/// Text that is nearly all distinct, or distinct whole numbers that are nearly consecutive, evenly spaced or named as ids.
fn is_id(column: &Column, name: &str) -> bool {
    let least = NEARLY_UNIQUE * column.len() as f64;
    match column {
        Column::Categorical { codes, levels } => {
            let mut is_seen = vec![false; levels.len()];
            codes.iter().filter(|&&code| code != NO_LEVEL).for_each(|&code| is_seen[code as usize] = true);
            is_seen.into_iter().filter(|&is_seen| is_seen).count() as f64 >= least
        }
        Column::Numeric { values, unit: Unit::Number } if values.iter().all(|value| value.fract() == 0.0) => {
            let mut values: Vec<f64> = values.iter().collect();
            let steps = || values.windows(2).map(|pair| pair[1] - pair[0]);
            let is_even = steps().all(|step| step == values[1] - values[0]);
            values.sort_unstable_by(f64::total_cmp);
            values.dedup();
            let is_dense = values[values.len() - 1] - values[0] < 1.5 * values.len() as f64;
            let last_word = name.rsplit(|letter: char| !letter.is_alphabetic()).find(|word| !word.is_empty());
            let is_named = last_word.is_some_and(|word| {
                word.ends_with("Id") || word.ends_with("ID") || ID_WORDS.contains(&word.to_lowercase().as_str())
            });
            values.len() as f64 >= least && (is_even || is_dense || is_named)
        }
        Column::Numeric { .. } => false,
    }
}

/// Random rows with weight, and no more of one class than its part of the sample, so that a rare class counts.
fn balanced_sample(data: &Dataset) -> Vec<usize> {
    let (target, mut random) = (&data.targets()[0], Random::new(0));
    let mut classes = vec![Vec::new(); target.output().width()];
    for (row, _) in data.relative_weights().enumerate().filter(|row| row.1 > 0.0) {
        classes[target.as_classes().map_or(0, |classes| classes[row] as usize)].push(row);
    }
    let most = (SAMPLED_ROWS / classes.len()).max(FEWEST_ROWS);
    classes.iter_mut().for_each(|rows| random.sample(rows, most));
    classes.concat()
}

fn leak(data: &Dataset, column: Column, sample: &[usize], run: Run) -> Result<Option<Suspicion>> {
    let fixes_target = |column: Column| {
        let alone = data.with_columns(Table::from_columns(vec![column])?, data.targets()[0].clone());
        let sampled = alone.select(sample)?;
        if explained_share(&sampled, run)? >= NEARLY_ALL {
            return Ok(true);
        }
        // One extreme value that is held out ruins the R² of even an exact copy, but not that of its ranks.
        let Some(values) = sampled.targets()[0].as_values() else { return Ok(false) };
        let mut ranker = Ranker::default();
        ranker.rank(values);
        let ranks = Target::values(ranker.ranks.into_iter().map(f64::from).collect::<Vec<_>>())?;
        explained_share(&sampled.with_columns(sampled.table().borrowed(), ranks), run)
            .map(|share| share >= NEARLY_ALL_RANKS)
    };
    if sample.len() < FEWEST_ROWS || !fixes_target(column.borrowed())? {
        return Ok(None);
    }
    let missing: Vec<f32> = (0..column.len()).map(|row| f32::from(column.cell(row).is_nan())).collect();
    Ok(Some(if fixes_target(Column::numbers(missing))? { Suspicion::MissingValues } else { Suspicion::Values }))
}

/// A column leaks if it fixes which rows have an event, or the times of those that do.
fn leak_of_survival(data: &Dataset, outcomes: &[Outcome], column: Column, run: Run) -> Result<Option<Suspicion>> {
    let events = Target::integers(outcomes.iter().map(|outcome| outcome.is_event.into()))?;
    let events = data.with_columns(data.table().borrowed(), events);
    if let Some(suspicion) = leak(&events, column.borrowed(), &balanced_sample(&events), run)? {
        return Ok(Some(suspicion));
    }
    let mut sample: Vec<usize> = data.rows_with_weight().filter(|&row| outcomes[row].is_event).collect();
    Random::new(0).sample(&mut sample, SAMPLED_ROWS);
    let times = Target::values(Vec::from_iter(outcomes.iter().map(|outcome| outcome.time.min(MAX_TARGET))))?;
    leak(&data.with_columns(data.table().borrowed(), times), column, &sample, run)
}

/// The share of guessing's squared loss that one tree removes, in a two-fold cross-validation.
fn explained_share(data: &Dataset, run: Run) -> Result<f64> {
    let Ok(folds) = data.folds(2, 0) else { return Ok(0.0) };
    // Gini impurity would part one class at a time from the rest, in a tree as deep as there are classes.
    let criterion = if data.is_classification() { Criterion::Entropy } else { Criterion::SquaredError };
    let settings = Settings::new(Algorithm::Tree).criterion(criterion);
    // Small leaves follow a fine pattern, such as repeated customers, and large ones see through a little noise.
    let mut shares = [(1, 0.0), (10, 0.0)];
    for fold in folds {
        let (train, test) = (data.select(&fold.train)?, data.select(&fold.test)?);
        let prepared = settings.prepare(&train, run)?;
        for (min_leaf, share) in &mut shares {
            let tree = settings.clone().min_leaf(*min_leaf).fit_prepared(&prepared, run)?;
            *share += skill(&tree, &test, run)? / 2.0;
        }
    }
    Ok(shares[0].1.max(shares[1].1))
}

/// The share of guessing's squared loss that a tree removes. It holds no probabilities of all classes.
fn skill(tree: &Model, data: &Dataset, run: Run) -> Result<f64> {
    let (_, truths) = tree.profile.align(data)?;
    let loss = SquaredLoss::new(&tree.profile, &truths);
    let answers = tree.voting_answers(0);
    let code_at = |node: u32| answers.code(tree.trees[0].answer_index(node as usize));
    let rows = tree.leaves(data.table(), run)?.into_iter().zip(data.relative_weights()).enumerate();
    let remaining: f64 = rows.map(|(row, (node, weight))| weight * loss.of_answer(row, answers, code_at(node))).sum();
    let guessing = loss.of_guessing(data) * data.relative_weights().sum::<f64>();
    // The mean of a constant target is rounded, and so may seem to leave some loss.
    let target = &data.targets()[0];
    let varies = target.as_classes().is_some_and(varies) || target.as_values().is_some_and(varies);
    Ok(if varies && guessing > 0.0 { 1.0 - remaining / guessing } else { 0.0 })
}

fn varies<T: PartialEq>(values: &[T]) -> bool {
    values.iter().any(|value| *value != values[0])
}
