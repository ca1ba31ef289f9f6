//! Holds the scores of sums to those that follow from walking each tree.

use std::sync::Arc;

use proptest::prelude::*;

use crate::data::{DatePart, NO_LEVEL, RowReader, Unit};
use crate::kernels::supported_levels;
use crate::model::{Answers, Folds, Leaves, LevelOrder, Link, Split, Sum, Tree};
use crate::sample::Random;
use crate::testing::{Recipe, on_level, recipes, seeded, sum_of_trees};
use crate::{Algorithm, Column, Dataset, Error, Model, Run, Settings, Table, Target};

/// Adds the leaves of the trees that `counts` picks for a row to `start`.
fn plain_scores(model: &Model, table: &Table, start: &[f64], counts: impl Fn(usize, usize) -> bool) -> Vec<f64> {
    let table = model.schema().align(table).unwrap();
    let values: Vec<_> = (0..model.trees.len()).map(|tree| model.node_values(tree).unwrap()).collect();
    let mut reader = RowReader::new(&table);
    let mut scores = start.repeat(table.rows());
    for (row, scores) in scores.chunks_exact_mut(start.len()).enumerate() {
        let cells = reader.read(row);
        for (index, tree) in model.trees().enumerate().filter(|(index, _)| counts(row, *index)) {
            scores[index % start.len()] += values[index][tree.walk(cells)];
        }
    }
    scores
}

fn assert_scores_are_plain(model: &Model, table: &Table) {
    let sum = model.combiner().as_sum().unwrap();
    let plain = plain_scores(model, table, &sum.base, |_, _| true);
    let add_round = |scores: Vec<f64>, round| model.add_round(table, round, &scores, Run::new()).unwrap();
    assert_eq!((0..model.rounds()).fold(Vec::new(), add_round), plain);
    assert_eq!(model.predictions_of_scores(&plain).unwrap().values(), sum.predictions(&plain));
    for (level, threads) in supported_levels().into_iter().zip([1, 3].into_iter().cycle()) {
        let run = on_level(level).threads(threads);
        assert_eq!(model.predict_scores(table, run).unwrap(), plain);
        assert_eq!(model.predict(table, run).unwrap().values(), sum.predictions(&plain));
    }
}

fn recipe(rows: usize, classes: usize) -> Recipe {
    Recipe { rows, classes, distinct: 90, levels: 5, missing: true, weighted: false, seed: 3 }
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn scores_are_the_sums_of_the_leaves_in_order(
        recipe in recipes(600), leaves in 2..80usize, rows in prop_oneof![1..8usize, 1..1300usize], missing: bool,
    ) {
        let model = sum_of_trees(&recipe.dataset(), 5, leaves, None);
        // More values and levels than in training, so that some fall on thresholds and some are unseen.
        let fresh = Recipe { rows, missing, distinct: recipe.distinct + 1, levels: 2 * recipe.levels, seed: !recipe.seed, ..recipe };
        assert_scores_are_plain(&model, fresh.dataset().table());
    }
}

/// Any of 2,000 numbers around zero. Some are no float32, and some of those share their gap between two.
fn number(random: &mut Random) -> f64 {
    let whole = random.below(500) as f64 - 250.0;
    whole + [0.0, 0.5, 1e-9, 2e-9][random.below(4)]
}

/// A sum of trees that make no sense, with every kind of threshold and order, for the columns of `table`.
fn random_sum(table: &Table, classes: i64, rounds: usize, most_leaves: usize, random: &mut Random) -> Model {
    let target = Target::integers((0..table.rows() as i64).map(|row| row % classes)).unwrap();
    let template = sum_of_trees(&Dataset::new(table.clone(), target).unwrap(), 1, 2, None);
    let schema = template.schema();
    let new_order = |feature: usize, random: &mut Random| {
        let levels = schema.levels(feature)?.len();
        let listed = LevelOrder::Listed((0..=levels).map(|_| random.below(levels) as u32).collect());
        Some(if random.below(5) == 0 { LevelOrder::shuffled(random.bits(), levels) } else { listed })
    };
    let mut orders = vec![None; schema.width()];
    let tree = |_| {
        // An order lasts for a few trees.
        for (feature, order) in orders.iter_mut().enumerate() {
            *order = order.take().filter(|_| random.below(3) > 0).or_else(|| new_order(feature, random));
        }
        let leaves = 1 + random.below(most_leaves);
        let mut splits = Vec::new();
        let mut split_nodes = Vec::new();
        let mut pending = vec![(0, leaves)];
        while let Some((node, leaves)) = pending.pop() {
            if leaves == 1 {
                continue;
            }
            let feature = random.below(schema.width());
            let part = DatePart::ALL.get(random.below(4)).copied().filter(|_| schema.has_parts(feature));
            let threshold = match (random.below(20), schema.levels(feature), part) {
                (0, ..) => f64::INFINITY,
                (1, None, None) => [f64::NEG_INFINITY, -1e300, -0.0, 1e300][random.below(4)],
                (_, Some(levels), _) => random.below(2 * levels.len()) as f64 / 2.0,
                (.., Some(part)) => part.of(1e8 * random.fraction()),
                _ => number(random),
            };
            let first_child = 2 * splits.len() as u32 + 1;
            let split = Split::at_threshold(feature as u32, threshold, random.below(2) == 0, first_child);
            splits.push(split.reading(feature as u32, part));
            split_nodes.push(node);
            let left = 1 + random.below(leaves - 1);
            pending.extend([(first_child + 1, leaves - left), (first_child, left)]);
        }
        let values = (0..leaves).map(|_| random.fraction() - 0.5).collect();
        let answers = Answers::Values { values, impurities: Vec::new() };
        Arc::new(Tree {
            links: Tree::link(2 * leaves - 1, split_nodes.into_iter()),
            splits,
            leaves: Leaves { weights: vec![1.0; leaves], rows: vec![1; leaves], answers, targets: None, events: None },
            orders: (0..).zip(&orders).filter_map(|(feature, order)| Some((feature, order.clone()?))).collect(),
            ..Tree::clone(&template.trees[0])
        })
    };
    let trees = (0..rounds * template.trees_per_round()).map(tree).collect();
    Model::new(template.profile.clone(), trees, None).unwrap()
}

#[test]
fn columns_of_every_kind_give_the_plain_scores() {
    let random = &mut Random::new(0);
    let mut table = |rows: usize, more_levels: usize, missing_from: usize| {
        let mut cells = |draw: &dyn Fn(usize, &mut Random) -> f64| {
            let cell = |row| if row >= missing_from && random.below(9) == 0 { f64::NAN } else { draw(row, random) };
            Vec::from_iter((0..rows).map(cell))
        };
        let mut columns = vec![
            Column::numbers(cells(&|row, random| {
                [f64::MIN, f64::MAX].get(row % 99).copied().unwrap_or(number(random))
            })),
            Column::numbers(Vec::from_iter(cells(&|_, random| number(random)).into_iter().map(|value| value as f32))),
            Column::Numeric { values: cells(&|_, random| 1e8 * random.fraction()).into(), unit: Unit::Time },
        ];
        columns.extend([3, 70, 254, 255, 600].map(|levels| {
            let count = levels + more_levels;
            let code = |cell: f64| if cell.is_nan() { NO_LEVEL } else { cell as u32 };
            let codes = cells(&|row, _| (row * 11 % count) as f64).into_iter().map(code).collect();
            Column::Categorical { codes, levels: (0..count).map(|level| level.to_string()).collect() }
        }));
        Table::from_columns(columns).unwrap()
    };
    let training = table(700, 0, 700);
    // Blocks without missing values come before one that has some.
    let tables = [table(1300, 2, 1100), table(3, 2, 0), table(70, 0, 0), table(0, 0, 0)];
    for (classes, rounds, most_leaves) in [(2, 150, 70), (3, 12, 256), (2, 3, 1), (3, 3, 900)] {
        let model = random_sum(&training, classes, rounds, most_leaves, random);
        assert_eq!(model.layout.bytes.is_some(), most_leaves <= 256);
        tables.iter().for_each(|table| assert_scores_are_plain(&model, table));
        let reopened = Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap();
        assert_scores_are_plain(&reopened, &tables[2]);

        let aligned = model.schema().align(&tables[2]).unwrap();
        let cells = RowReader::new(&aligned).read(0).to_vec();
        let leaves = model.leaves(&tables[2], Run::new()).unwrap();
        assert!(model.trees().zip(leaves).all(|(tree, leaf)| tree.walk(&cells) == leaf as usize));
    }
}

#[test]
fn matrices_of_every_width_and_layout_give_the_plain_scores() {
    let random = &mut Random::new(0);
    for (width, rows) in [(1, 9000), (5, 3), (16, 513), (37, 300), (200, 129), (2000, 130)] {
        let cell = |_| [f64::NAN, 0.0, 0.0].get(random.below(9)).copied().unwrap_or(number(random));
        let mut cells = Vec::from_iter((0..rows * width).map(cell));
        let narrow = Table::from_rows(Vec::from_iter(cells.iter().map(|&cell| cell as f32)), width).unwrap();
        let model = random_sum(&narrow, 2, 25, 40, random);
        let stored = Vec::from_iter((0..cells.len()).filter(|&at| cells[at] != 0.0));
        let sparse = Table::from_sparse_rows(
            Vec::from_iter((0..=rows).map(|row| stored.partition_point(|&at| at < row * width))),
            Vec::from_iter(stored.iter().map(|at| (at % width) as u32)),
            Vec::from_iter(stored.iter().map(|&at| cells[at])),
            width,
        );
        for table in [narrow, Table::from_rows(&cells, width).unwrap(), sparse.unwrap()] {
            assert_scores_are_plain(&model, &table);
        }
        cells[rows * width - 1] = f64::INFINITY;
        let refused = model.predict(&Table::from_rows(cells, width).unwrap(), Run::new());
        assert!(refused.is_err_and(|error| error.to_string().contains("infinit")));
    }
}

#[test]
fn a_fitted_booster_gives_the_plain_scores_before_and_after_saving() {
    for (classes, levels) in [(0, 300), (2, 0), (3, 40)] {
        let recipe = Recipe { levels, distinct: 100_000, ..recipe(1500, classes) };
        let settings = Settings::new(Algorithm::Boosting).tune(false).trees(20);
        let model = settings.fit(&recipe.dataset(), Run::new()).unwrap();
        let reopened = Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap();
        assert_eq!(reopened, model);
        let fresh = Recipe { levels: 2 * levels, seed: 4, ..recipe }.dataset();
        [model, reopened].iter().for_each(|model| assert_scores_are_plain(model, fresh.table()));
    }
}

#[test]
fn each_link_gives_its_known_values() {
    let predict = |link, width, scores: &[f64]| Sum { link, base: vec![0.0; width] }.predictions(scores);
    let assert_close = |found: Vec<f64>, expected: &[f64]| {
        assert!(
            found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-15),
            "{found:?}"
        );
    };
    let ln_3 = 3f64.ln();
    assert_close(predict(Link::Identity, 1, &[-2.0]), &[-2.0]);
    assert_close(predict(Link::Log, 1, &[ln_3, -1e300]), &[3.0, 0.0]);
    assert_close(predict(Link::Logit, 1, &[ln_3, 1e300, -1e300]), &[0.25, 0.75, 0.0, 1.0, 1.0, 0.0]);
    assert_close(predict(Link::Softmax, 3, &[0.0, ln_3, 0.0, -1e308, 1e308, 0.0]), &[0.2, 0.6, 0.2, 0.0, 1.0, 0.0]);
    assert_close(predict(Link::Softmax, 1, &[-7.0]), &[1.0]);
}

#[test]
fn each_stage_is_the_model_of_its_first_rounds() {
    // The larger table takes several passes.
    for (classes, folds, rows) in [(0, None, 50), (2, Some(2), 1), (3, Some(3), 40_000)] {
        let model = sum_of_trees(&recipe(200, classes).dataset(), 5, 6, folds);
        let data = recipe(rows, classes).dataset();
        let mut stages = Vec::new();
        let mut scores = Vec::new();
        model.stages(data.table(), Run::new(), |stage| stages.push(stage.values().to_vec())).unwrap();
        model.score_stages(data.table(), Run::new(), |stage| scores.push(stage.to_vec())).unwrap();
        assert_eq!([stages.len(), scores.len(), model.rounds()], [5; 3]);
        for (round, (stage, scores)) in stages.iter().zip(&scores).enumerate() {
            let first = model.first_rounds(round + 1, Run::new()).unwrap();
            assert!(first.predict(data.table(), Run::new()).unwrap().values() == stage);
            assert!(first.predict_scores(data.table(), Run::new()).unwrap() == *scores);
        }
        assert!([0, 6].iter().all(|&rounds| model.first_rounds(rounds, Run::new()).is_err()));
    }
}

#[test]
fn a_row_is_predicted_out_of_fold_by_the_trees_of_its_fold() {
    for classes in [0, 2, 3] {
        let data = recipe(700, classes).dataset();
        let mut model = sum_of_trees(&data, 4, 6, Some(3));
        Arc::make_mut(model.origin.as_mut().unwrap()).folds.as_mut().unwrap().of_rows[0] = Folds::NONE;
        let sum = model.combiner().as_sum().unwrap();
        let width = sum.base.len();
        let own = plain_scores(&model, data.table(), &vec![0.0; width], |row, tree| tree / width % 3 == row % 3);
        let scores: Vec<f64> = own.iter().zip(sum.base.iter().cycle()).map(|(own, base)| base + 3.0 * own).collect();
        let found = model.out_of_bag(&data, Run::new().threads(3)).unwrap().predictions().clone();
        let slots = found.width();
        assert_eq!(found.values()[slots..], sum.predictions(&scores)[slots..]);
        // No tree learnt from the first row, so all of them judge it.
        assert!((found.get(0, 0) - model.predict(data.table(), Run::new()).unwrap().get(0, 0)).abs() < 1e-14);

        let mut stages = Vec::new();
        model.out_of_bag_stages(&data, Run::new(), |stage| stages.push(stage.clone())).unwrap();
        let first = model.first_rounds(2, Run::new()).unwrap();
        assert_eq!(stages[1].values(), first.out_of_bag(&data, Run::new()).unwrap().predictions().values());
        assert!(model.has_bags() && stages.len() == 4 && stages[3] == found);

        let rows = [650, 3, 64, 100, 5];
        let weights = Vec::from_iter((0..700).map(|row| f64::from(rows.contains(&row))));
        let of_weighted = model.scores_by_trees(&data.clone().weighted(weights).unwrap(), true, Run::new()).unwrap();
        let of_rows = model.scores_by_trees_of(&data, &rows, true, Run::new()).unwrap();
        assert!(of_rows.len() == 4 && of_rows.iter().zip(&of_weighted).all(|(a, b)| (a - b).abs() < 1e-12));
        assert!(matches!(model.out_of_bag(&recipe(90, classes).dataset(), Run::new()), Err(Error::NoOutOfBag(_))));
    }
}

#[test]
fn what_takes_trees_apart_refuses_a_sum_and_says_why() {
    let data = recipe(90, 0).dataset();
    let model = sum_of_trees(&data, 3, 4, None);
    let forest = Settings::default().trees(2).fit(&data, Run::new()).unwrap();
    let run = Run::new();
    let errors = [
        model.select_trees([0, 1], run).err(),
        model.members(run).err(),
        model.with_members(std::slice::from_ref(&forest), run).err(),
        forest.with_members(std::slice::from_ref(&model), run).err(),
        Model::merge(&[forest.clone(), model.clone()], run).err(),
        model.pruning_path(0).err(),
        model.out_of_bag(&data, run).err(),
        model.bags().err(),
        forest.predict_scores(data.table(), run).err(),
    ];
    for (index, error) in errors.into_iter().enumerate() {
        assert!(error.is_some_and(|error| error.to_string().contains("gradient boosting")), "call {index}");
    }
}

#[test]
fn a_sum_of_very_many_classes_predicts_whole_rows() {
    let data = recipe(300, 40).dataset();
    let model = sum_of_trees(&data, 1, 3, None);
    assert!(model.profile.width() > 32 && !model.predicts_sparsely(usize::MAX));
    assert_scores_are_plain(&model, data.table());
    let loss = model.evaluate(&data, Run::new()).unwrap()[0].loss().model;
    assert!((model.scores_by_trees(&data, false, Run::new()).unwrap()[0] - loss).abs() < 1e-9);
}
