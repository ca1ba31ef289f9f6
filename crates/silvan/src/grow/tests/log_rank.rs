//! Holds survival trees to a search of every cut, and their leaves to curves worked out time by time.

use proptest::prelude::*;

use super::algorithms;
use crate::data::Outcome;
use crate::kernels::supported_levels;
use crate::model::{Model, Tree};
use crate::sample::Random;
use crate::testing::{Recipe, on_level, recipes, seeded};
use crate::{Algorithm, Dataset, MaxFeatures, Run, Settings, Target};

/// A recipe's rows, with their values for times. Coarse `steps` tie them. The first row has an event.
fn censored(recipe: &Recipe, steps: f64, event_share: f64) -> Dataset<'static> {
    let data = Recipe { classes: 0, ..*recipe }.dataset();
    let mut random = Random::new(recipe.seed);
    let times = Vec::from_iter(data.targets()[0].as_values().unwrap().iter().map(|value| (value * steps).round()));
    let events = Vec::from_iter((0..times.len()).map(|row| row == 0 || random.fraction() < event_share));
    let censored = Dataset::new(data.table().clone(), Target::survival(&times, &events).unwrap()).unwrap();
    data.weights().map_or(censored.clone(), |weights| censored.weighted(weights.to_vec()).unwrap())
}

fn datasets(most_rows: usize) -> impl Strategy<Value = Dataset<'static>> {
    let steps = proptest::sample::select(&[0.1, 3.0, 30.0, 1e9][..]);
    let event_shares = proptest::sample::select(&[0.03, 0.5, 1.0][..]);
    (recipes(most_rows), steps, event_shares).prop_map(|(recipe, steps, share)| censored(&recipe, steps, share))
}

#[derive(Clone)]
struct Row {
    cells: Vec<f64>,
    outcome: Outcome,
    weight: f64,
}

/// The rows that the model's first tree learnt from, in each of its nodes.
fn rows_by_node(model: &Model, data: &Dataset) -> Vec<Vec<Row>> {
    let tree = &model.trees[0];
    let table = model.schema().align(data.table()).unwrap();
    let mut weights = data.weights().map_or(vec![1.0; data.rows()], <[f64]>::to_vec);
    if let Ok(mut bags) = model.bags() {
        weights.fill(0.0);
        bags.next().unwrap().into_iter().for_each(|row| weights[row as usize] += 1.0);
    }
    let mut nodes = vec![Vec::new(); tree.nodes()];
    for (row, &outcome) in data.targets()[0].as_survival().unwrap().iter().enumerate() {
        let cells = Vec::from_iter((0..table.width()).map(|feature| table.cell(row, feature)));
        let row = Row { cells, outcome, weight: weights[row] };
        let child = |&node: &usize| tree.branching(node).map(|split| tree.child(&split, row.cells[split.feature]));
        for node in std::iter::successors(Some(0).filter(|_| row.weight > 0.0), child) {
            nodes[node].push(row.clone());
        }
    }
    nodes
}

fn weight_of(rows: &[Row], counts: impl Fn(&Row) -> bool) -> f64 {
    rows.iter().filter(|row| counts(row)).map(|row| row.weight).sum()
}

/// Each event time, and the share of the rows at risk that have their event then.
fn hazards(rows: &[Row]) -> Vec<(f64, f64)> {
    let mut times = Vec::from_iter(rows.iter().filter(|row| row.outcome.is_event).map(|row| row.outcome.time));
    times.sort_by(f64::total_cmp);
    times.dedup();
    let events = |time| weight_of(rows, |row| row.outcome == Outcome { time, is_event: true });
    times.into_iter().map(|time| (time, events(time) / weight_of(rows, |row| row.outcome.time >= time))).collect()
}

/// `Σ (O − E)² / E` over both sides, where a side expects its share of those at risk of each time's events.
fn statistic(rows: &[Row], hazards: &[(f64, f64)], is_left: impl Fn(&Row) -> bool) -> f64 {
    let of_side = |side: bool| {
        let at_risk = |time: f64| weight_of(rows, |row| is_left(row) == side && row.outcome.time >= time);
        let expected: f64 = hazards.iter().map(|&(time, hazard)| hazard * at_risk(time)).sum();
        let observed = weight_of(rows, |row| is_left(row) == side && row.outcome.is_event);
        if expected > 0.0 { (observed - expected).powi(2) / expected } else { 0.0 }
    };
    of_side(true) + of_side(false)
}

/// The greatest statistic of the cuts of numbers that leave each side enough rows and weight.
fn best_statistic(rows: &[Row], min_leaf: usize, min_weight: f64) -> f64 {
    let hazards = hazards(rows);
    let mut best = 0.0f64;
    for (feature, missing_left) in (0..3).flat_map(|feature| [(feature, false), (feature, true)]) {
        for cut in rows.iter().map(|row| row.cells[feature]).filter(|cut| !cut.is_nan()) {
            let is_left = |row: &Row| row.cells[feature] <= cut || (row.cells[feature].is_nan() && missing_left);
            let is_large = |side: bool| {
                rows.iter().filter(|row| is_left(row) == side).count() >= min_leaf
                    && weight_of(rows, |row| is_left(row) == side) >= min_weight
            };
            if is_large(true) && is_large(false) {
                best = best.max(statistic(rows, &hazards, is_left));
            }
        }
    }
    best
}

fn own_statistic(tree: &Tree, node: usize, rows: &[Row]) -> f64 {
    let Some(split) = tree.branching(node) else { return 0.0 };
    statistic(rows, &hazards(rows), |row| tree.child(&split, row.cells[split.feature]) == split.children.start)
}

proptest! {
    #![proptest_config(seeded(80))]

    #[test]
    fn every_node_takes_the_cut_of_the_greatest_statistic(
        data in datasets(110), min_leaf in 1..5usize, bootstrap: bool, is_exact: bool, limits_weight: bool,
    ) {
        let share = if limits_weight { 0.047 } else { 0.0 };
        let settings = Settings::default().trees(1).bootstrap(bootstrap).max_features(MaxFeatures::All);
        let settings = settings.min_leaf(min_leaf).min_leaf_weight(share).max_bins((!is_exact).then_some(256));
        let model = settings.fit(&data, Run::new()).unwrap();
        let nodes = rows_by_node(&model, &data);
        let min_weight = share * weight_of(&nodes[0], |_| true);
        for (node, rows) in nodes.iter().enumerate() {
            prop_assert!(node == 0 || (rows.len() >= min_leaf && weight_of(rows, |_| true) >= min_weight));
            let own = own_statistic(&model.trees[0], node, rows);
            let best = best_statistic(rows, min_leaf, min_weight);
            prop_assert!(own >= best * (1.0 - 1e-4) - 1e-9, "{own} for {best} in {} rows", rows.len());
            prop_assert!(model.trees[0].branching(node).is_none() || own > 1e-13);
        }
    }

    #[test]
    fn a_row_gets_the_curves_and_the_risk_of_its_leaf(
        data in datasets(300), algorithm in algorithms(), max_leaves in proptest::option::of(2..6usize),
    ) {
        let model = Settings::new(algorithm).trees(1).max_leaves(max_leaves).fit(&data, Run::new()).unwrap();
        let survival = model.survival().unwrap();
        let known = survival.times();
        let times = [known[known.len() / 2], 0.0, 1e300, known[known.len() / 3] + 0.5, known[0], 0.0];
        let chances = model.survival_at(data.table(), &times, Run::new()).unwrap();
        let cumulated = model.cumulative_hazard_at(data.table(), &times, Run::new()).unwrap();
        let risks = model.predict(data.table(), Run::new()).unwrap().into_values();
        let by_node = Vec::from_iter(rows_by_node(&model, &data).iter().map(|rows| hazards(rows)));
        for (row, node) in model.leaves(data.table(), Run::new()).unwrap().into_iter().enumerate() {
            let up_to = |time: f64| by_node[node as usize].iter().filter(move |at| at.0 <= time).map(|at| at.1);
            for (place, time) in (row * times.len()..).zip(times) {
                prop_assert!((chances[place] - up_to(time).map(|hazard| 1.0 - hazard).product::<f64>()).abs() < 1e-12);
                prop_assert!((cumulated[place] - up_to(time).sum::<f64>()).abs() < 1e-12);
            }
            let event_times = known.iter().zip(survival.is_event_time()).filter(|at| *at.1);
            prop_assert!((risks[row] - event_times.flat_map(|at| up_to(*at.0)).sum::<f64>()).abs() < 1e-9);
        }
    }

    #[test]
    fn every_simd_level_thread_count_and_order_of_growth_gives_the_same_trees(
        data in datasets(1500), algorithm in algorithms(),
    ) {
        let settings = Settings::new(algorithm).trees(if algorithm == Algorithm::Tree { 1 } else { 3 });
        let first = settings.fit(&data, Run::new().threads(1)).unwrap();
        for (level, threads) in supported_levels().into_iter().zip([2, 3, 1, 2]) {
            let model = settings.fit(&data, on_level(level).threads(threads)).unwrap();
            prop_assert!(model == first, "{level:?} on {threads} threads");
        }
        prop_assert!(settings.max_leaves(usize::MAX).fit(&data, Run::new()).unwrap().trees == first.trees);
    }
}

#[test]
fn bins_lose_little_of_the_best_statistic() {
    for seed in 0..3 {
        let recipe =
            Recipe { rows: 400, classes: 0, distinct: 100_000, levels: 0, missing: true, weighted: false, seed };
        let data = censored(&recipe, 10.0, 0.6);
        let model = Settings::new(Algorithm::Tree).max_bins(64).max_depth(1).fit(&data, Run::new()).unwrap();
        let rows = &rows_by_node(&model, &data)[0];
        assert!(own_statistic(&model.trees[0], 0, rows) > 0.9 * best_statistic(rows, 3, 0.0));
    }
}

#[test]
fn subtrees_that_grow_side_by_side_give_the_same_tree() {
    let recipe = Recipe { rows: 9000, classes: 0, distinct: 1000, levels: 3, missing: true, weighted: true, seed: 1 };
    let data = censored(&recipe, 100.0, 0.5);
    let fit = |threads| Settings::new(Algorithm::Tree).fit(&data, Run::new().threads(threads)).unwrap();
    assert!(fit(1) == fit(3));
}
