//! Holds the tuned searches to the plain sweep, and every SIMD level and thread count to one model.

use proptest::prelude::*;

use super::bag::Bag;
use super::draft::UNBOUNDED;
use super::plan::Plan;
use super::search::Bounds;
use super::splitter::Splitter;
use super::tally::Tallies;
use super::training::Training;
use crate::kernels::supported_levels;
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::Job;
use crate::sample::Random;
use crate::testing::{Recipe, on_level, recipes, seeded};
use crate::{
    Algorithm, Base, Column, Criterion, Dataset, FeatureSampling, MaxFeatures, Monotonic, Run, Settings, Table, Target,
};

/// The cost of the root, and what is left of it after the chosen split.
fn root_costs(settings: &Settings, data: &Dataset, sweeps: bool, bounds: Bounds, job: &Job) -> (f64, Option<f64>) {
    let rows = TrainingRows::new(data, None, None).unwrap();
    let (plan, profile) = settings.plan(&rows).unwrap();
    let plan = Plan { sweeps, ..plan };
    let ranked = RankedRows::new(&rows, plan.tries, true, job).unwrap();
    let training = Training::new(&plan, &profile, &rows, &ranked, job);
    let (mut bag, mut splitter) = (Bag::new(&training), Splitter::new(&training));
    let features = 0..data.table().width() as u32;
    bag.load(1, &settings.weighting(data).unwrap(), &features.clone().collect::<Vec<_>>());
    splitter.start_tree(features.collect());
    let (len, mut tallies) = (bag.rows.len(), Tallies::new(&training, plan.criterion));
    let middle = fearless_simd::dispatch!(job.level, simd => {
        let choice = splitter.choose(simd, &mut bag, 0..len, 2, bounds);
        choice.map(|choice| bag.rows.partition(simd, 0..len, splitter.ranks(), choice.boundary()).left_rows)
    });
    let mut cost = |rows| tallies.of(&bag, rows).cost();
    assert!(middle.is_none_or(|middle| middle.min(len - middle) >= plan.min_leaf));
    (cost(0..len), middle.map(|middle| cost(0..middle) + cost(middle..len)))
}

fn assert_matches_sweep(data: &Dataset, settings: &Settings) {
    assert_matches_bounded_sweep(data, settings, UNBOUNDED);
}

fn assert_matches_bounded_sweep(data: &Dataset, settings: &Settings, bounds: Bounds) {
    let (whole, plain) = root_costs(settings, data, true, bounds, &Job::new(supported_levels()[0]));
    for level in supported_levels() {
        let (_, tuned) = root_costs(settings, data, false, bounds, &Job::new(level));
        assert_eq!(tuned.is_some(), plain.is_some());
        let excess = tuned.unwrap_or(0.0) - plain.unwrap_or(0.0);
        assert!(excess.abs() <= 2e-5 * whole, "{tuned:?} is left of {whole}, but the sweep leaves {plain:?}");
    }
}

fn exact(algorithm: Algorithm) -> Settings {
    Settings::new(algorithm).max_features(MaxFeatures::All).max_bins(None)
}

fn algorithms() -> impl Strategy<Value = Algorithm> {
    proptest::sample::select(&[Algorithm::Forest, Algorithm::ExtraTrees, Algorithm::Tree][..])
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_tuned_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), entropy: bool, min_leaf in prop_oneof![Just(1usize), 2..6usize],
        share in prop_oneof![Just(0.0), Just(0.25), 0.0..0.5],
    ) {
        prop_assume!(recipe.rows >= 6 * min_leaf || (min_leaf == 1 && algorithm != Algorithm::Forest));
        let settings = exact(algorithm).min_leaf(min_leaf).min_leaf_weight(share);
        let settings = if entropy && recipe.classes > 0 { settings.criterion(Criterion::Entropy) } else { settings };
        assert_matches_sweep(&recipe.dataset(), &settings);
    }

    #[test]
    fn the_tuned_monotonic_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), low in 0.0..0.5, high in 0.5..1.0,
    ) {
        let data = Recipe { classes: recipe.classes.min(2), levels: 0, rows: recipe.rows + 10, ..recipe }.dataset();
        let settings = exact(algorithm).monotonic(vec![Monotonic::Decreasing, Monotonic::Increasing, Monotonic::Free]);
        assert_matches_bounded_sweep(&data, &settings, [low, high]);
    }

    #[test]
    fn the_tuned_poisson_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), shape in 0..3,
    ) {
        let data = Recipe { classes: 0, rows: recipe.rows + 10, ..recipe }.dataset();
        let values = data.targets()[0].as_values().unwrap();
        let reshape = |value: &f64| [(value / values[0]).floor(), (value * 6.0).exp(), value + 1e3][shape as usize];
        let target = Target::values(values.iter().map(reshape).collect::<Vec<_>>()).unwrap();
        assert_matches_sweep(&data.with_columns(data.table().borrowed(), target), &exact(algorithm).criterion(Criterion::Poisson));
    }
}

#[test]
fn a_tree_whose_nodes_are_shared_among_threads_equals_one_that_is_not() {
    let recipe =
        Recipe { rows: 30_000, classes: 0, weighted: false, missing: true, levels: 0, distinct: 1000, seed: 1 };
    let fit = |threads| Settings::new(Algorithm::Tree).max_depth(4).fit(&recipe.dataset(), Run::new().threads(threads));
    assert_eq!(fit(1).unwrap(), fit(3).unwrap());

    let data = Recipe { rows: 9000, classes: 3, levels: 3, ..recipe }.dataset();
    for base in [Base::Cart, Base::Id3, Base::C45] {
        let fit = |threads| Settings::new(Algorithm::Tree).base(base).fit(&data, Run::new().threads(threads));
        assert!(fit(1).unwrap() == fit(3).unwrap(), "{base:?}");
    }
}

proptest! {
    #![proptest_config(seeded(150))]

    /// Best-first growth splits every node alone.
    #[test]
    fn nodes_in_cohorts_split_as_they_do_alone(
        recipe in recipes(1500), algorithm in algorithms(), variant in 0..8usize, level in 0..4usize,
    ) {
        let settings = Settings::new(algorithm).trees(1);
        let settings = match variant {
            0 | 1 if recipe.classes > 0 => settings.criterion(Criterion::Entropy).min_leaf(1 + variant),
            2 | 3 => settings.min_leaf(variant),
            4 => settings.feature_sampling(FeatureSampling::Tree).max_features(MaxFeatures::Count(2)),
            5 => settings.max_features(MaxFeatures::All),
            _ => settings,
        };
        let (data, levels) = (recipe.dataset(), supported_levels());
        let fit = |settings: &Settings| settings.fit(&data, on_level(levels[level % levels.len()]).threads(1)).unwrap();
        let (together, alone) = (fit(&settings), fit(&settings.max_leaves(usize::MAX)));
        prop_assert_eq!(&together.trees[0].splits, &alone.trees[0].splits);
        prop_assert_eq!(&together.trees[0].leaves.rows, &alone.trees[0].leaves.rows);
    }
}

/// Only with the missing values alone on the left would the values rise, and no search offers that cut.
#[test]
fn a_constrained_node_of_one_value_and_gaps_stays_a_leaf() {
    for (few, level) in [30, 60, 100, 200, 300]
        .into_iter()
        .flat_map(|few| supported_levels().into_iter().map(move |level| (few, level)))
    {
        let row = |row: usize| match row.checked_sub(4000) {
            None => ([1.0, 1.0 + row as f64], 100.0),
            Some(own) if own < few / 2 => ([0.0, f64::NAN], 0.0),
            Some(_) => ([0.0, 0.0], 1.0),
        };
        let (cells, values): (Vec<_>, Vec<_>) = (0..4000 + few).map(row).unzip();
        let data = Dataset::new(Table::from_rows(cells.concat(), 2).unwrap(), Target::values(values).unwrap()).unwrap();
        let settings = Settings::new(Algorithm::Tree).monotonic(vec![Monotonic::Free, Monotonic::Increasing]);
        let predicted = settings.fit(&data, on_level(level)).unwrap().predict(data.table(), Run::new()).unwrap();
        assert!(predicted.values()[4000..].iter().all(|value| (value - 0.5).abs() < 1e-12), "{few} rows");
    }
}

/// Weights that are not whole take the heaps.
#[test]
fn linked_medians_grow_the_tree_of_the_heaps() {
    for (distinct, min_leaf) in [(4, 1), (90, 1), (100_000, 3)] {
        let data =
            Recipe { rows: 300, classes: 0, weighted: false, missing: true, levels: 0, distinct, seed: 1 }.dataset();
        let settings = Settings::new(Algorithm::Tree).criterion(Criterion::AbsoluteError).min_leaf(min_leaf);
        let [linked, heaped] = [1.0, 0.125].map(|unit| {
            let weights = Vec::from_iter((0..300).map(|row| unit * f64::from(1 + row % 3)));
            settings.fit(&data.clone().weighted(weights).unwrap(), Run::new()).unwrap()
        });
        assert_eq!(linked.trees[0].splits, heaped.trees[0].splits);
    }
}

/// A sparse table lists all its values, reads by no row, and has no cohorts.
#[test]
fn a_table_too_large_to_list_its_values_grows_the_trees_of_its_sparse_twin() {
    let (rows, width, mut random) = (2000, 600, Random::new(0));
    let cell = |index: usize| match index % 3 {
        0 => random.below(4) as f64,
        _ if random.below(9) == 0 => f64::NAN,
        _ => random.fraction(),
    };
    let cells: Vec<f64> = (0..rows * width).map(cell).collect();
    let target = Target::integers(cells.chunks(width).map(|row| (row[0] + 3.0 * row[1].max(row[2])) as i64)).unwrap();
    let (starts, columns) = (Vec::from_iter((0..=rows).map(|row| row * width)), (0..width as u32).cycle());
    let sparse = Table::from_sparse_rows(starts, Vec::from_iter(columns.take(cells.len())), &cells, width);
    let by_column =
        (0..width).map(|first| Column::numbers(Vec::from_iter(cells[first..].iter().step_by(width).copied())));
    let [plain, others @ ..] =
        [sparse, Table::from_rows(&cells, width), Table::from_columns(by_column.collect())].map(|table| {
            Settings::default()
                .trees(2)
                .fit(&Dataset::new(table.unwrap(), target.clone()).unwrap(), Run::new())
                .unwrap()
        });
    assert!(others.iter().all(|model| *model == plain));
}

#[test]
fn several_outputs_gain_what_the_sweep_gains() {
    for (rows, classes) in [(9, 0), (20, 3), (300, 0), (300, 2), (9000, 0), (9000, 3)] {
        let recipe = Recipe { rows, classes, weighted: rows == 300, missing: true, levels: 0, distinct: 90, seed: 1 };
        let (first, second) = (recipe.dataset(), Recipe { seed: 2, ..recipe }.dataset());
        let data = Dataset::with_targets(first.table().clone(), [first.targets(), second.targets()].concat()).unwrap();
        assert_matches_sweep(&data, &exact(Algorithm::Tree).min_leaf(2));
    }
}

#[test]
fn a_least_leaf_weight_holds_for_whole_weights_of_every_size() {
    for (rows, classes, most) in
        [(60, 0, 3), (60, 0, 9000), (60, 2, 9000), (9000, 0, 3), (9000, 0, 50_000), (9000, 3, 900)]
    {
        let data = Recipe { rows, classes, weighted: false, missing: true, levels: 0, distinct: 90, seed: 1 }.dataset();
        let weights = Vec::from_iter((0..rows).map(|row| (1 + row * 7919 % most) as f64));
        let (least, data) = (0.05 * weights.iter().sum::<f64>(), data.weighted(weights).unwrap());
        let model = exact(Algorithm::Tree).min_leaf_weight(0.05).fit(&data, Run::new()).unwrap();
        assert!(model.trees[0].leaves() > 5 && model.trees[0].leaves.weights.iter().all(|&weight| weight >= least));
    }
}

#[test]
fn wide_sums_gain_what_the_sweep_gains() {
    for (classes, weighted) in [(0, false), (0, true), (3, true)] {
        let recipe = Recipe { rows: 40_000, classes, weighted, missing: true, levels: 4, distinct: 100_000, seed: 1 };
        assert_matches_sweep(&recipe.dataset(), &exact(Algorithm::Tree).min_leaf(3));
        assert_matches_sweep(&recipe.dataset(), &exact(Algorithm::ExtraTrees));
    }
    let recipe =
        Recipe { rows: 40_000, classes: 0, weighted: false, missing: false, levels: 0, distinct: 900, seed: 1 };
    let rising = exact(Algorithm::Tree).monotonic(vec![Monotonic::Increasing; 3]);
    assert_matches_bounded_sweep(&recipe.dataset(), &rising, [0.42, 0.56]);
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn every_simd_level_and_thread_count_gives_one_model(
        recipe in recipes(1500), algorithm in algorithms(), variant in 0..6,
    ) {
        let settings = Settings::new(algorithm).trees(if algorithm == Algorithm::Tree { 1 } else { 3 });
        let settings = match variant {
            0 if recipe.classes > 0 => settings.criterion(Criterion::Entropy),
            1 if recipe.classes > 0 && algorithm != Algorithm::ExtraTrees => settings.base(Base::C45),
            2 => settings.min_leaf(3),
            3 => settings.min_leaf_weight(0.01),
            4 if recipe.classes <= 2 && recipe.levels == 0 => settings.monotonic(vec![Monotonic::Increasing; 3]),
            _ => settings,
        };
        let data = recipe.dataset();
        let first = settings.fit(&data, Run::new().threads(1)).unwrap();
        for (level, threads) in supported_levels().into_iter().zip([2, 3, 1, 2]) {
            let model = settings.fit(&data, on_level(level).threads(threads)).unwrap();
            prop_assert!(model == first, "{level:?} on {threads} threads");
        }
    }
}
