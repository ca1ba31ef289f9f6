//! Holds the exact SIMD searches to the float64 sweep, node by node.

use fearless_simd::{Level, dispatch};
use proptest::prelude::*;

use super::algorithms;
use crate::grow::bag::Bag;
use crate::grow::draft::UNBOUNDED;
use crate::grow::plan::Plan;
use crate::grow::search::Bounds;
use crate::grow::splitter::Splitter;
use crate::grow::tallies::Tallies;
use crate::grow::training::Training;
use crate::kernels::supported_levels;
use crate::prepare::{RankedRows, TrainingRows};
use crate::run::Job;
use crate::sample::mix;
use crate::testing::{Recipe, on_level, recipes, seeded};
use crate::{Algorithm, Criterion, Dataset, MaxFeatures, Monotonic, Run, Settings, Table, Target};

fn assert_matches_sweep(data: &Dataset, settings: &Settings) {
    assert_matches_bounded_sweep(data, settings, UNBOUNDED);
}

/// Grows a tree by the sweep. In each node, the search at every SIMD level must leave the same cost.
fn assert_matches_bounded_sweep(data: &Dataset, settings: &Settings, bounds: Bounds) {
    let job = Job::new(supported_levels()[0]);
    let rows = TrainingRows::new(data, None, None).unwrap();
    let (_, profile) = settings.plan(&rows).unwrap();
    let plans = [false, true].map(|sweeps| Plan { sweeps, ..settings.plan(&rows).unwrap().0 });
    let ranked = RankedRows::new(&rows, plans[0].tries, true, &job).unwrap();
    let [by_simd, by_sweep] = plans.each_ref().map(|plan| Training::new(plan, &profile, &rows, &ranked, &job));
    let features = Vec::from_iter(0..data.table().width() as u32);
    let mut bag = Bag::new(&by_simd);
    bag.load(1, &settings.weighting(data).unwrap(), &features);
    let [mut simd_splitter, mut sweep_splitter] = [&by_simd, &by_sweep].map(Splitter::new);
    simd_splitter.start_tree(features.clone());
    sweep_splitter.start_tree(features);
    let mut tallies = Tallies::new(&by_simd, plans[0].criterion);

    let mut pending = vec![(0..bag.rows.len(), 2, 0)];
    while let Some((node, key, depth)) = pending.pop() {
        if node.len() < 2 || depth == plans[0].max_depth {
            continue;
        }
        let whole = tallies.of(&bag, node.clone()).cost();
        let mut search = |splitter: &mut Splitter, bag: &mut Bag, level: Level| {
            let boundary = dispatch!(level, simd => splitter.choose(simd, bag, node.clone(), key, bounds))?.boundary();
            let cost = |is_left: bool| {
                let side =
                    || node.clone().filter(|place| boundary.is_left(splitter.ranks()[place - node.start]) == is_left);
                assert!(side().count() >= plans[0].min_leaf);
                tallies.clear(bag.weight(node.clone()));
                side().for_each(|place| tallies.add(bag, place));
                tallies.cost()
            };
            Some(([true, false].map(cost).iter().sum::<f64>(), boundary))
        };
        bag.training = &by_sweep;
        let swept = search(&mut sweep_splitter, &mut bag, job.level);
        bag.training = &by_simd;
        for level in supported_levels() {
            let [found, plain] = [search(&mut simd_splitter, &mut bag, level), swept].map(|split| Some(split?.0));
            let excess = found.unwrap_or(0.0) - plain.unwrap_or(0.0);
            let agree = found.is_some() == plain.is_some() && excess.abs() <= 2e-5 * whole;
            assert!(agree, "{found:?} is left of {whole} in rows {node:?}, but the sweep leaves {plain:?}");
        }
        let Some((_, boundary)) = swept else { continue };
        let ranks = sweep_splitter.ranks();
        let middle = node.start
            + dispatch!(job.level, simd => bag.rows.partition(simd, node.clone(), ranks, boundary)).left_rows;
        pending.extend([(node.start..middle, mix(key, 0), depth + 1), (middle..node.end, mix(key, 1), depth + 1)]);
    }
}

fn exact(algorithm: Algorithm) -> Settings {
    Settings::new(algorithm).max_features(MaxFeatures::All).max_bins(None)
}

proptest! {
    #![proptest_config(seeded(400))]

    #[test]
    fn the_simd_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), entropy: bool,
        min_leaf in prop_oneof![Just(1usize), 2..6usize], share in prop_oneof![Just(0.0), Just(0.25), 0.0..0.5],
    ) {
        prop_assume!(recipe.rows >= 6 * min_leaf || (min_leaf == 1 && algorithm != Algorithm::Forest));
        let settings = exact(algorithm).min_leaf(min_leaf).min_leaf_weight(share);
        let settings = if entropy && recipe.classes > 0 { settings.criterion(Criterion::Entropy) } else { settings };
        assert_matches_sweep(&recipe.dataset(), &settings);
    }

    #[test]
    fn the_simd_monotonic_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), low in 0.0..0.5, high in 0.5..1.0,
    ) {
        let data = Recipe { classes: recipe.classes.min(2), levels: 0, rows: recipe.rows + 10, ..recipe }.dataset();
        let settings = exact(algorithm).monotonic(vec![Monotonic::Decreasing, Monotonic::Increasing, Monotonic::Free]);
        assert_matches_bounded_sweep(&data, &settings, [low, high]);
    }

    #[test]
    fn the_simd_poisson_search_gains_what_the_sweep_gains(
        recipe in recipes(700), algorithm in algorithms(), shape in 0..3,
    ) {
        let data = Recipe { classes: 0, rows: recipe.rows + 10, ..recipe }.dataset();
        let values = data.targets()[0].as_values().unwrap();
        let reshape = |value: &f64| [(value / values[0]).floor(), (value * 6.0).exp(), value + 1e3][shape as usize];
        let target = Target::values(values.iter().map(reshape).collect::<Vec<_>>()).unwrap();
        let settings = exact(algorithm).criterion(Criterion::Poisson);
        assert_matches_sweep(&data.with_columns(data.table().borrowed(), target), &settings);
    }
}

/// Only with the missing values alone on the left would the values rise, and no search offers that cut.
#[test]
fn a_constrained_node_of_one_value_and_missing_values_stays_a_leaf() {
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

#[test]
fn several_outputs_gain_what_the_sweep_gains() {
    for (rows, classes) in [(9, 0), (20, 3), (300, 0), (300, 2), (9000, 0), (9000, 3)] {
        let recipe = Recipe { rows, classes, weighted: rows == 300, missing: true, levels: 0, distinct: 90, seed: 1 };
        let first = recipe.dataset();
        let second = Recipe { seed: 2, ..recipe }.dataset();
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
        let least = 0.05 * weights.iter().sum::<f64>();
        let data = data.weighted(weights).unwrap();
        let model = exact(Algorithm::Tree).min_leaf_weight(0.05).fit(&data, Run::new()).unwrap();
        assert!(model.trees[0].leaves() > 5 && model.trees[0].leaves.weights.iter().all(|&weight| weight >= least));
    }
}

#[test]
fn wide_sums_gain_what_the_sweep_gains() {
    for (classes, weighted) in [(0, false), (0, true), (3, true)] {
        let recipe = Recipe { rows: 40_000, classes, weighted, missing: true, levels: 4, distinct: 100_000, seed: 1 };
        assert_matches_sweep(&recipe.dataset(), &exact(Algorithm::Tree).max_depth(3).min_leaf(3));
        assert_matches_sweep(&recipe.dataset(), &exact(Algorithm::ExtraTrees).max_depth(3));
    }
    let recipe =
        Recipe { rows: 40_000, classes: 0, weighted: false, missing: false, levels: 0, distinct: 900, seed: 1 };
    let rising = exact(Algorithm::Tree).max_depth(3).monotonic(vec![Monotonic::Increasing; 3]);
    assert_matches_bounded_sweep(&recipe.dataset(), &rising, [0.42, 0.56]);
}
