//! Ranks the features by how much the whole model's loss rises when one of them is shuffled.
//!
//! A single tree suffers from shuffling any column that it overfits, or that is correlated with another. Those errors
//! cancel in the mean of the trees, so scoring that mean tells what a feature adds to the predictions.

mod changes;
mod sum;

use super::PermutationImportance;
use crate::data::{Dataset, Table, Truth};
use crate::evaluate::{Familiarity, NO_PAIRS, discordances, guessing_losses, row_losses};
use crate::model::{Model, Sum};
use crate::predict::{Skips, also_skipping, select_skips};
use crate::run::Job;
use crate::sample::Random;
use crate::{Error, Predictions, Result, Run};

/// The limit on shuffled features × rows × (trees + columns).
const MOST_WORK: usize = 40_000_000;
const FEWEST_ROWS: usize = 1000;
const MOST_ROWS: usize = 20_000;
const FEWEST_FEATURES: usize = 20;
/// A small table is shuffled several times, until about this many rows were predicted.
const STEADY_ROWS: usize = 3000;
const MOST_SHUFFLES: usize = 5;

/// How features were ranked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum RankedBy {
    /// By shuffling the training rows, each of which is predicted by the trees that did not draw it, or by those
    /// of its [fold](Model::folds).
    ShufflingOutOfBag,
    /// By shuffling other rows.
    Shuffling,
    /// By the fall in impurity, since the rows are the training rows and none is out of bag.
    Impurity,
}

/// What each feature is worth to the whole model.
#[derive(Clone, Debug, PartialEq)]
pub struct FeatureRanking {
    /// What the numbers mean.
    pub method: RankedBy,
    /// For each feature, the rise in Brier loss or squared error, or the fall in Harrell's C, or
    /// else its share of the fall in impurity.
    pub importances: Vec<f64>,
    /// Each rise as a share of guessing's loss, or else the same shares of the fall in impurity.
    pub shares: Vec<f64>,
    /// The standard error of each share, from the spread between the rows; NaN where nothing was shuffled.
    pub standard_errors: Vec<f64>,
    /// The features' indices, the most important first.
    pub order: Vec<usize>,
}

/// For each feature, the rise in the mean loss, with differences multiplied by `scale`.
struct Rises {
    means: Vec<f64>,
    standard_errors: Vec<f64>,
    /// The mean loss of guessing.
    guessing: f64,
    scale: f64,
}

impl Rises {
    fn unscaled(&self, losses: &[f64]) -> Vec<f64> {
        losses.iter().map(|loss| loss / self.scale / self.scale).collect()
    }

    fn relative(&self, losses: &[f64]) -> Vec<f64> {
        // Multiplying by zero keeps a NaN.
        losses.iter().map(|loss| if self.guessing > 0.0 { loss / self.guessing } else { loss.abs() * 0.0 }).collect()
    }

    fn importance(&self) -> PermutationImportance {
        PermutationImportance {
            means: self.unscaled(&self.means),
            standard_errors: self.unscaled(&self.standard_errors),
            relative: self.relative(&self.means),
        }
    }

    fn ranking(&self, method: RankedBy) -> FeatureRanking {
        FeatureRanking {
            method,
            importances: self.unscaled(&self.means),
            shares: self.relative(&self.means),
            standard_errors: self.relative(&self.standard_errors),
            order: falling_order(&self.means),
        }
    }
}

/// The rows that are shuffled.
struct Sample<'a> {
    /// Their numbers in the whole table.
    rows: Vec<usize>,
    weights: Vec<f64>,
    /// Aligned to the model, as `truths` are.
    data: Dataset<'a>,
    truths: Vec<Truth<'static>>,
    scale: f64,
}

impl<'a> Sample<'a> {
    /// About `count` rows of `data`, whose aligned table is `table`.
    fn draw(model: &Model, data: &'a Dataset, table: &'a Table, count: usize) -> Result<Self> {
        let (rows, weights) = stratified_sample(data, count);
        let data = data.select_beside(table.select(&rows)?, &rows)?.weighted(weights.clone())?;
        let truths = data.targets().iter().zip(model.outputs()).map(|(target, output)| {
            Ok(match target.align(output)?.0 {
                Truth::Classes(classes) => Truth::Classes(classes.into_owned().into()),
                Truth::Values(values) => Truth::Values(values.into_owned().into()),
                Truth::Survival(outcomes) => Truth::Survival(outcomes.into_owned().into()),
            })
        });
        let truths: Vec<_> = truths.collect::<Result<_>>()?;
        Ok(Self { rows, weights, scale: Truth::scale_of(&truths), data, truths })
    }

    fn guessing_losses(&self, model: &Model) -> Vec<f64> {
        match model.survival() {
            // Equal risks leave every pair half discordant.
            Some(_) => vec![0.5; self.rows.len()],
            None => guessing_losses(model, &self.data, &self.truths, self.scale),
        }
    }

    fn losses(&self, predictions: &Predictions) -> Result<Vec<f64>> {
        let Some(outcomes) = self.truths[0].outcomes() else {
            return Ok(row_losses(&self.truths, predictions, self.scale));
        };
        discordances(outcomes, predictions.values(), &self.weights).ok_or_else(|| Error::NoOutOfBag(NO_PAIRS.into()))
    }
}

impl Model {
    /// Measures the permutation importance of the whole model on the rows of `data`, out of bag if they are its
    /// training rows. It samples a large table. Of a very wide one it shuffles only the features that single trees rely
    /// on most, and the others get zero; gradient boosting has no such limit.
    ///
    /// ```
    /// # use silvan::{Dataset, Run, Settings, Table, Target};
    /// let cells: Vec<f64> = (0..100).flat_map(|row| [f64::from(row % 7), f64::from(row % 2)]).collect();
    /// let data = Dataset::new(Table::from_rows(cells, 2)?, Target::integers((0..100).map(|row| row % 2))?)?;
    /// let model = Settings::default().fit(&data, Run::new())?;
    /// assert_eq!(model.rank_features(&data, Run::new())?.order, [1, 0]);
    /// # Ok::<(), silvan::Error>(())
    /// ```
    pub fn rank_features(&self, data: &Dataset, run: Run) -> Result<FeatureRanking> {
        run.execute(0, |job| {
            let is_training = self.familiarity(data, job.run())? == Familiarity::Training;
            let rises = match self.combiner().as_sum() {
                Some(sum) if is_training => self.shuffle_out_of_fold(sum, data, job),
                Some(sum) => self.shuffle_sum(sum, data, None, job),
                None if is_training => self
                    .redraw_bags(data, job.run())
                    .and_then(|(table, bags)| self.shuffle_each_feature(data, &table, Some(&bags), job)),
                None => self.shuffle_each_feature(data, &self.schema().align(data.table())?, None, job),
            };
            let method = if is_training { RankedBy::ShufflingOutOfBag } else { RankedBy::Shuffling };
            let shuffled = rises.map(|rises| rises.ranking(method));
            let Err(Error::NoOutOfBag(_)) = shuffled else { return shuffled };
            let shares = self.importances(job.run())?;
            Ok(FeatureRanking {
                method: RankedBy::Impurity,
                importances: shares.clone(),
                standard_errors: vec![f64::NAN; shares.len()],
                order: falling_order(&shares),
                shares,
            })
        })
    }

    /// [`Model::oob_importance`] of a sum, whose single trees predict nothing.
    pub(super) fn out_of_fold_importance(&self, sum: &Sum, data: &Dataset, job: &Job) -> Result<PermutationImportance> {
        if self.folds().is_some() {
            self.check_training_rows(data, job.run())?;
        }
        Ok(self.shuffle_out_of_fold(sum, data, job)?.importance())
    }

    /// [`Model::oob_importance`] of a survival model. Its score belongs to pairs of rows, and not to single ones.
    pub(super) fn fall_in_concordance(&self, data: &Dataset, job: &Job) -> Result<PermutationImportance> {
        let (table, bags) = self.redraw_bags(data, job.run())?;
        Ok(self.shuffle_each_feature(data, &table, Some(&bags), job)?.importance())
    }

    fn shuffle_out_of_fold(&self, sum: &Sum, training: &Dataset, job: &Job) -> Result<Rises> {
        let no_folds = || Error::NoOutOfBag("this boosted model was not fitted with cross-validation".into());
        let folds = self.row_folds().ok_or_else(no_folds)?;
        self.shuffle_sum(sum, training, Some(folds), job)
    }

    /// `table` is that of `data`, aligned.
    fn shuffle_each_feature(&self, data: &Dataset, table: &Table, bags: Option<&Skips>, job: &Job) -> Result<Rises> {
        let width = self.schema().width();
        let budget = MOST_WORK / (self.trees.len() + width);
        let features = self.leading_features(data, bags.is_some(), (budget / FEWEST_ROWS).max(FEWEST_FEATURES), job)?;
        let sample = Sample::draw(self, data, table, (budget / features.len()).clamp(FEWEST_ROWS, MOST_ROWS))?;
        let rows = &sample.rows;
        let mut weights = sample.weights.clone();
        let bags = bags.map(|bags| select_skips(bags, rows));
        let losses_of = |table: &Table, skips: Option<&Skips>| -> Result<_> {
            let predictions = match skips {
                Some(skips) => self.predict_out_of_bag(table, skips, job.run())?,
                None => self.predict_aligned(table, job.run())?,
            };
            Ok((sample.losses(&predictions)?, predictions))
        };

        let (before, predictions) = losses_of(sample.data.table(), bags.as_deref())?;
        // A row that every tree drew has no prediction.
        (0..rows.len()).filter(|&row| predictions.get(row, 0).is_nan()).for_each(|row| weights[row] = 0.0);
        let total: f64 = weights.iter().sum();
        if total == 0.0 {
            return Err(Error::NoOutOfBag("every tree was trained on every row".into()));
        }
        let scored = || weights.iter().map(|weight| weight / total).enumerate().filter(|row| row.1 > 0.0);
        let mean = |of_rows: &[f64]| scored().map(|(row, share)| share * of_rows[row]).sum::<f64>();

        // A row holds only half the loss of each of its pairs, but the whole of it depends on the row.
        let rows_per_loss = if self.survival().is_some() { 2.0 } else { 1.0 };
        let shuffles = shuffles(data, rows.len());
        let mut rises = vec![0.0; width];
        let mut standard_errors = vec![f64::NAN; width];
        job.expect(features.len());
        for feature in features {
            let mut changes = vec![0.0; rows.len()];
            for donors in &shuffles {
                let cells = Vec::from_iter(donors.iter().map(|&donor| table.cell(donor, feature)));
                // A row that gets its own value keeps its loss, unless that depends on other rows, as in survival.
                let is_kept =
                    |(&row, &cell): (&usize, &f64)| self.survival().is_none() && table.cell(row, feature) == cell;
                let are_kept = Vec::from_iter(rows.iter().zip(&cells).map(is_kept));
                let skips = bags.as_deref().map(|bags| also_skipping(bags, &are_kept));
                let (after, _) = losses_of(&sample.data.table().with_cells(feature, cells), skips.as_deref())?;
                for (row, _) in scored().filter(|&(row, _)| !are_kept[row]) {
                    changes[row] += (after[row] - before[row]) / shuffles.len() as f64;
                }
            }
            rises[feature] = mean(&changes);
            let deviations = scored().map(|(row, share)| share * (changes[row] - rises[feature]));
            standard_errors[feature] =
                rows_per_loss * deviations.map(|deviation| deviation * deviation).sum::<f64>().sqrt();
            job.advance(1);
            job.check()?;
        }
        Ok(Rises { means: rises, standard_errors, guessing: mean(&sample.guessing_losses(self)), scale: sample.scale })
    }

    /// All features, or the `most` that a cheaper measure ranks first.
    fn leading_features(&self, data: &Dataset, is_out_of_bag: bool, most: usize, job: &Job) -> Result<Vec<usize>> {
        let worth = match self.schema().width() {
            width if width <= most => return Ok((0..width).collect()),
            _ if is_out_of_bag && self.survival().is_none() => self.oob_importance(data, job.run())?.relative,
            _ => self.importances(job.run())?,
        };
        Ok(falling_order(&worth).into_iter().take(most).collect())
    }
}

fn falling_order(values: &[f64]) -> Vec<usize> {
    let mut order: Vec<usize> = (0..values.len()).collect();
    order.sort_by(|&a, &b| values[b].total_cmp(&values[a]));
    order
}

/// About `count` rows, with weights that make them stand for all. A rare class gets more than its share of them, and
/// so do rare events.
fn stratified_sample(data: &Dataset, count: usize) -> (Vec<usize>, Vec<f64>) {
    let target = &data.targets()[0];
    let mut classes = vec![Vec::new(); if data.is_survival() { 2 } else { target.output().width() }];
    for (row, weight) in data.relative_weights().enumerate().filter(|row| row.1 > 0.0) {
        classes[data.class_of(row).unwrap_or(0) as usize].push((row, weight));
    }
    let all: usize = classes.iter().map(Vec::len).sum();
    let fewest = count.div_ceil(4 * classes.len());
    let mut random = Random::new(0);
    for rows in &mut classes {
        let size = rows.len();
        random.sample(rows, (count * size).div_ceil(all).max(fewest));
        let stands_for = size as f64 / rows.len() as f64;
        rows.iter_mut().for_each(|row| row.1 *= stands_for);
    }
    classes.into_iter().flatten().unzip()
}

/// For each shuffle, the rows of `data` that lend their values to the `count` sampled ones.
fn shuffles(data: &Dataset, count: usize) -> Vec<Vec<usize>> {
    let shuffle = |seed: usize| {
        let mut donors: Vec<usize> = data.rows_with_weight().collect();
        Random::new(seed as u64).sample(&mut donors, count);
        donors
    };
    (1..=(STEADY_ROWS / count).clamp(1, MOST_SHUFFLES)).map(shuffle).collect()
}
