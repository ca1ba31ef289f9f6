//! Random datasets for the property tests.

use std::sync::Arc;

use fearless_simd::Level;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use crate::criterion::Criterion;
use crate::data::{DatePart, Unit};
use crate::model::{Answers, Combiner, Folds, Link, Origin, Profile, Sum, Tree};
use crate::sample::Random;
use crate::{Algorithm, Column, Dataset, Model, Run, Settings, Table, Target};

pub fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(0), failure_persistence: None, ..ProptestConfig::default() }
}

pub fn on_level(level: Level) -> Run<'static> {
    let mut run = Run::new();
    run.level = level;
    run
}

#[derive(Clone, Debug)]
pub struct Recipe {
    pub rows: usize,
    /// Zero for regression.
    pub classes: usize,
    /// The most distinct values in a numeric column.
    pub distinct: usize,
    /// Zero for no categorical column.
    pub levels: usize,
    pub missing: bool,
    pub weighted: bool,
    pub seed: u64,
}

pub fn recipes(most_rows: usize) -> impl Strategy<Value = Recipe> {
    let rows = prop_oneof![2..40usize, 2..most_rows];
    let classes = proptest::sample::select(&[0, 0, 2, 2, 3, 9][..]);
    let distinct = proptest::sample::select(&[2, 4, 12, 90, 100_000][..]);
    let levels = proptest::sample::select(&[0, 0, 3, 40][..]);
    (rows, classes, distinct, levels, any::<(bool, bool, u64)>()).prop_map(
        |(rows, classes, distinct, levels, (missing, weighted, seed))| Recipe {
            rows,
            classes,
            distinct,
            levels,
            missing,
            weighted,
            seed,
        },
    )
}

impl Recipe {
    /// A column of small numbers, one that only float64 can separate, one of noise, and perhaps one of levels.
    pub fn dataset(&self) -> Dataset<'static> {
        let random = &mut Random::new(self.seed);
        let mut draw = |bound: usize| -> Vec<Option<usize>> {
            (0..self.rows).map(|_| Some(random.below(bound)).filter(|_| !self.missing || random.below(7) > 0)).collect()
        };
        let (small, close, noise, levels) =
            (draw(self.distinct), draw(self.distinct), draw(self.distinct), draw(self.levels));
        let numbers = |cells: &[Option<usize>], offset: f64, step: f64| {
            Column::numbers(
                cells.iter().map(|cell| cell.map_or(f64::NAN, |at| offset + step * at as f64)).collect::<Vec<_>>(),
            )
        };
        let mut columns = vec![numbers(&small, -1.0, 0.1), numbers(&close, 1.7e9, 1e-3), numbers(&noise, 0.0, 1.0)];
        columns.extend((self.levels > 0).then(|| numbers(&levels, 0.0, 1.0).into_categorical()));
        let share = |cell: Option<usize>| cell.map_or(0.3, |at| at as f64 / self.distinct as f64);
        let effect =
            |row: usize| share(small[row]) * share(close[row]) + levels[row].map_or(0.0, |at| (at % 3) as f64 / 4.0);
        let values: Vec<f64> = (0..self.rows).map(|row| effect(row) + random.fraction() / 2.0).collect();
        let target = match self.classes {
            0 => Target::values(values),
            classes => {
                Target::integers(values.iter().map(|value| (value * 1.3 * classes as f64) as i64 % classes as i64))
            }
        };
        let data = Dataset::new(Table::from_columns(columns).unwrap(), target.unwrap()).unwrap();
        let weights: Vec<f64> = (0..self.rows).map(|_| 0.1 + random.fraction()).collect();
        if self.weighted { data.weighted(weights).unwrap() } else { data }
    }
}

/// Quantile forests in which every row reaches large leaves: of distinct and of tied targets, with and without weights.
pub fn forests_of_large_leaves() -> impl Iterator<Item = (Dataset<'static>, Model)> {
    [(1e9, false), (4.0, false), (4.0, true)].into_iter().map(|(steps, weighted): (f64, bool)| {
        let data =
            Recipe { rows: 200, classes: 0, distinct: 90, levels: 0, missing: false, weighted, seed: 1 }.dataset();
        let values: Vec<f64> =
            data.targets()[0].as_values().unwrap().iter().map(|value| (value * steps).round() / steps).collect();
        let rounded = Dataset::new(data.table().clone(), Target::values(values).unwrap()).unwrap();
        let data = data.weights().map_or(rounded.clone(), |weights| rounded.weighted(weights.to_vec()).unwrap());
        let settings = Settings::default().trees(7).min_leaf(25).quantiles(true).bootstrap(!weighted);
        let model = settings.fit(&data, Run::new()).unwrap();
        (data, model)
    })
}

/// One column of dates over three years, and a target that each of their parts bears on.
pub fn dated(seed: u64) -> Dataset<'static> {
    let mut random = Random::new(seed);
    let seconds = Vec::from_iter((0..600).map(|row| if row % 23 == 0 { f64::NAN } else { 1e8 * random.fraction() }));
    let effect = |at: f64| DatePart::ALL.iter().filter(|part| part.of(at) > part.of(1.5e7)).count() as f64;
    let target = Target::values(Vec::from_iter(seconds.iter().map(|&at| effect(at)))).unwrap();
    let column = Column::Numeric { values: seconds.into(), unit: Unit::Time };
    Dataset::new(Table::from_columns(vec![column]).unwrap(), target).unwrap()
}

/// Gradient boosting at its plainest, from the forest's regression trees of up to so many leaves. With `folds`, row
/// `r` is in fold `r % folds`, and that fold's trees take its residual as zero.
pub fn sum_of_trees(data: &Dataset, rounds: usize, leaves: usize, folds: Option<usize>) -> Model {
    let settings = Settings::default().tune(false).trees(1).bootstrap(false).max_leaves(Some(leaves));
    let template = settings.fit(data, Run::new()).unwrap();
    let width = template.profile.width();
    let sum = match template.classes() {
        None => Sum { link: Link::Identity, base: vec![0.25] },
        Some(_) if width == 2 => Sum { link: Link::Logit, base: vec![-0.25] },
        Some(_) => Sum { link: Link::Softmax, base: (0..width).map(|class| class as f64 / 8.0).collect() },
    };
    let target = &data.targets()[0];
    let truth = |row: usize, slot: usize| match target.as_classes() {
        Some(classes) => f64::from(classes[row] as usize == slot),
        None => target.as_values().unwrap()[row],
    };
    let count = folds.unwrap_or(1);
    let mut scores = vec![sum.base.repeat(data.rows()); count];
    let mut trees = Vec::new();
    for fold in (0..count).cycle().take(rounds * count) {
        let predicted = sum.predictions(&scores[fold]);
        for (score, slot) in (width - sum.base.len()..width).enumerate() {
            let is_left_out = |row: usize| folds.is_some() && row % count == fold;
            let residual = |row| if is_left_out(row) { 0.0 } else { truth(row, slot) - predicted[row * width + slot] };
            let residuals = Target::values(Vec::from_iter((0..data.rows()).map(|row| residual(row) / 2.0))).unwrap();
            let step = Dataset::new(data.table().clone(), residuals).unwrap();
            let step = data.weights().map_or(step.clone(), |weights| step.weighted(weights.to_vec()).unwrap());
            let step = settings.clone().seed(trees.len() as u64).fit(&step, Run::new()).unwrap();
            let steps = step.predict(data.table(), Run::new()).unwrap().into_values();
            scores[fold][score..].iter_mut().step_by(sum.base.len()).zip(steps).for_each(|(sum, step)| *sum += step);
            let mut tree = Tree::clone(&step.trees[0]);
            let Answers::Values { values, impurities } = &mut tree.leaves.answers else { unreachable!() };
            values.iter_mut().for_each(|value| *value /= count as f64);
            impurities.clear();
            trees.push(Arc::new(tree));
        }
    }
    let combiner = Combiner::Sum(sum);
    let profile = Profile {
        combiner,
        algorithm: Algorithm::Boosting,
        criterion: Criterion::SquaredError,
        ..Profile::clone(&template.profile)
    };
    let folds = folds.map(|count| Folds { count, of_rows: (0..data.rows()).map(|row| (row % count) as u8).collect() });
    let origin = Origin { folds, bagging: None, ..Origin::clone(template.origin.as_ref().unwrap()) };
    Model::new(Arc::new(profile), trees, Some(Arc::new(origin))).unwrap()
}
