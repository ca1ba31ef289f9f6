//! Ways to grow a tree that must end in the same tree, bit for bit.

use proptest::prelude::*;

use super::algorithms;
use crate::kernels::supported_levels;
use crate::sample::Random;
use crate::testing::{Recipe, on_level, recipes, seeded};
use crate::{
    Algorithm, Base, Column, Criterion, Dataset, FeatureSampling, MaxFeatures, Monotonic, Run, Settings, Table, Target,
};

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

#[test]
fn searches_of_one_feature_at_a_time_grow_the_same_tree_on_any_threads() {
    let (rows, width) = (9000, 6);
    let mut random = Random::new(0);
    // The last two features tie with the first two.
    let cells = Vec::from_iter((0..rows).flat_map(|_| {
        let [a, b, c, d] = [9, 500, 40, 3].map(|bound| random.below(bound) as f64);
        [a, b, c, d, a, b]
    }));
    let values = Vec::from_iter(cells.chunks(width).map(|row| (row[0] + row[1] / 99.0 + random.fraction()).round()));
    let column = |first: usize| cells[first..].iter().step_by(width).copied();
    let mut columns = Vec::from_iter((0..width).map(|first| Column::numbers(Vec::from_iter(column(first)))));
    let numbers = Table::from_columns(columns.clone()).unwrap();
    let levels = Vec::from_iter(column(0).map(|level| format!("level {}", 7.0 * level % 9.0)));
    columns[0] = Column::text(levels.iter().map(|level| Some(level.as_str())));
    let events = Vec::from_iter((0..rows).map(|row| row % 3 > 0));
    let [target, times] = [Target::values(values.clone()), Target::survival(&values, &events)].map(Result::unwrap);

    let tree = || Settings::new(Algorithm::Tree).max_depth(9);
    for (settings, table, target) in [
        (tree().criterion(Criterion::AbsoluteError), &numbers, &target),
        (tree().monotonic(vec![Monotonic::Increasing; width]), &numbers, &target),
        (tree(), &Table::from_columns(columns).unwrap(), &target),
        (tree(), &numbers, &times),
    ] {
        let data = Dataset::new(table.clone(), target.clone()).unwrap();
        let [alone, shared] = [1, 3].map(|threads| settings.fit(&data, Run::new().threads(threads)).unwrap());
        assert!(alone == shared, "{settings:?}");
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
        let data = recipe.dataset();
        let levels = supported_levels();
        let fit = |settings: &Settings| settings.fit(&data, on_level(levels[level % levels.len()]).threads(1)).unwrap();
        let together = fit(&settings);
        let alone = fit(&settings.max_leaves(usize::MAX));
        prop_assert_eq!(&together.trees[0].splits, &alone.trees[0].splits);
        prop_assert_eq!(&together.trees[0].leaves.rows, &alone.trees[0].leaves.rows);
    }
}

/// The root's fixed-point labels leave about three bits for the differences within a group of 16 rows.
#[test]
fn small_nodes_of_close_targets_split_in_cohorts_as_they_do_alone() {
    let mut random = Random::new(0);
    let groups = (0..2048).map(|row| f64::from(row / 16));
    let cells = Vec::from_iter(groups.clone().flat_map(|group| [group, random.fraction()]));
    let target = Target::values(Vec::from_iter(groups.map(|group| 1e6 * group + random.fraction())));
    let data = Dataset::new(Table::from_rows(cells, 2).unwrap(), target.unwrap()).unwrap();
    let settings = Settings::default().trees(1).bootstrap(false).max_features(MaxFeatures::All);
    let together = settings.fit(&data, Run::new()).unwrap();
    let alone = settings.max_leaves(usize::MAX).fit(&data, Run::new()).unwrap();
    assert!(together.trees[0].splits == alone.trees[0].splits);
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
    let rows = 2000;
    let width = 600;
    let mut random = Random::new(0);
    let cell = |index: usize| match index % 3 {
        0 => random.below(4) as f64,
        _ if random.below(9) == 0 => f64::NAN,
        _ => random.fraction(),
    };
    let cells: Vec<f64> = (0..rows * width).map(cell).collect();
    let target = Target::integers(cells.chunks(width).map(|row| (row[0] + 3.0 * row[1].max(row[2])) as i64)).unwrap();
    let starts = Vec::from_iter((0..=rows).map(|row| row * width));
    let columns = (0..width as u32).cycle();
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
fn skipping_rare_features_that_cannot_win_leaves_the_trees_of_the_dense_twin() {
    let (rows, width) = (3000, 60);
    let mut random = Random::new(0);
    let cell = |index: usize| match random.below(20 + 10 * (index % width)) {
        0 => f64::NAN,
        draw @ 1..4 => draw as f64 - 2.5,
        _ => 0.0,
    };
    let cells = Vec::from_iter((0..rows * width).map(cell));
    let (mut starts, mut columns, mut stored) = (vec![0], Vec::new(), Vec::new());
    for row in cells.chunks(width) {
        for (column, &value) in (0u32..).zip(row).filter(|cell| *cell.1 != 0.0) {
            columns.push(column);
            stored.push(value);
        }
        starts.push(stored.len());
    }
    let tables = [Table::from_rows(&cells, width), Table::from_sparse_rows(starts, columns, stored, width)];
    let tables = tables.map(Result::unwrap);
    for (classes, skew) in [(2, 1), (2, 9), (4, 1), (7, 4)] {
        let labels = (0..rows).map(|_| (random.fraction().powi(skew) * f64::from(classes)) as i64);
        let target = Target::integers(labels).unwrap();
        let [dense, sparse] = tables.clone().map(|table| {
            Settings::default().trees(4).fit(&Dataset::new(table, target.clone()).unwrap(), Run::new()).unwrap()
        });
        assert!(dense.trees == sparse.trees, "{classes} classes with skew {skew}");
    }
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
