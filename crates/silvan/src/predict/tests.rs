//! Holds the block walk to the plain walk.

use proptest::prelude::*;

use super::{Collector, Predictions, Task};
use crate::data::RowReader;
use crate::kernels::supported_levels;
use crate::run::Job;
use crate::sample::{Random, mix};
use crate::testing::{Recipe, dated, recipes, seeded};
use crate::{Algorithm, Dataset, Model, Run, Settings, Table, Target};

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_block_walk_ends_where_the_plain_walk_does(
        recipe in recipes(600), extra: bool, rows in prop_oneof![1..8usize, 1..600usize], missing: bool,
    ) {
        let settings = Settings::new(if extra { Algorithm::ExtraTrees } else { Algorithm::Forest }).trees(11);
        let model = settings.fit(&recipe.dataset(), Run::new()).unwrap();
        // More values and levels than in training, so that some fall on thresholds and some are unseen.
        let fresh = Recipe { rows, missing, distinct: recipe.distinct + 1, levels: 2 * recipe.levels, seed: !recipe.seed, ..recipe }.dataset();
        let table = model.schema().align(fresh.table()).unwrap();
        assert_walks_agree(&model, &table);
        assert_leaves_are_those_of_each_tree(&model, fresh.table());
    }
}

#[test]
fn splits_on_parts_of_dates_end_where_the_plain_walk_does() {
    let model = Settings::default().trees(50).fit(&dated(0), Run::new()).unwrap();
    assert_eq!(model.date_parts().len(), 3);
    assert_walks_agree(&model, dated(1).table());
    assert_leaves_are_those_of_each_tree(&model, dated(1).table());
}

fn assert_leaves_are_those_of_each_tree(model: &Model, table: &Table) {
    let aligned = model.schema().align(table).unwrap();
    let by_row = model.leaves(table, Run::new().threads(3)).unwrap();
    let by_tree =
        model.renumbered_leaves_by_tree(table, Run::new().threads(3), |tree, node| node + tree as u32).unwrap();
    assert_eq!([by_row.len(), by_tree.len()], [table.rows() * model.trees.len(); 2]);
    let mut reader = RowReader::new(&aligned);
    for row in 0..table.rows() {
        let cells = reader.read(row);
        for (index, tree) in model.trees().enumerate() {
            assert_eq!(by_row[row * model.trees.len() + index] as usize, tree.walk(cells));
            assert_eq!(by_tree[index * table.rows() + row], tree.walk(cells) + index);
        }
    }
}

fn assert_walks_agree(model: &Model, table: &Table) {
    assert!(model.layout.walks(&model.trees).is_some());
    let (rows, trees) = (table.rows(), model.trees.len());
    let skips: Vec<_> = (0..trees as u64).map(|tree| vec![mix(0, tree); rows.div_ceil(64)]).collect();
    for (level, skips) in supported_levels().into_iter().flat_map(|level| [(level, None), (level, Some(&skips[..]))]) {
        let task = Task { model, table, rows: rows / 9..rows, skips, job: &Job::new(level) };
        // The buffers start out different, so that a cell which both walks leave out shows.
        let (mut plain, mut blocks) = (vec![u32::MAX; rows * trees], vec![u32::MAX - 1; rows * trees]);
        task.walk_plainly(&mut Collector::Codes(&mut plain)).unwrap();
        task.walk(&mut Collector::Codes(&mut blocks)).unwrap();
        for (index, (&plain, &block)) in plain.iter().zip(&blocks).enumerate() {
            let (row, tree) = (task.rows.start + index / trees, index % trees);
            let is_walked = row < rows && !task.skips(tree, row);
            assert!(if is_walked { plain == block } else { [plain, block] == [u32::MAX, u32::MAX - 1] });
        }
    }
}

/// Their keys lie by column, by row, and in one row that all reuse. The last forest has more trees than a block.
#[test]
fn matrices_of_every_width_end_where_the_plain_walk_does() {
    for (width, trees, missing) in [(5, 9, false), (5, 9, true), (100, 3, true), (1100, 3, false), (1100, 300, true)] {
        let mut random = Random::new(0);
        let cell = |_| if missing && random.below(20) == 0 { f32::NAN } else { random.fraction() as f32 };
        let table = Table::from_rows(Vec::from_iter((0..330 * width).map(cell)), width).unwrap();
        let data = Dataset::new(table, Target::integers((0..330).map(|row| row % 3)).unwrap()).unwrap();
        let settings = Settings::default().trees(trees).max_depth(if trees > 9 { 3 } else { 99 });
        let model = settings.fit(&data, Run::new()).unwrap();
        assert_walks_agree(&model, data.table());
        assert_leaves_are_those_of_each_tree(&model, data.table());
    }
}

#[test]
fn sparse_rows_that_skip_zero_paths_end_where_the_plain_walk_does() {
    let (rows, width) = (900, 400);
    let table = |seed: u64| {
        let mut random = Random::new(seed);
        let columns =
            Vec::from_iter((0..2 * rows).map(|entry| (entry % 2 * width / 2 + random.below(width / 2)) as u32));
        let values = Vec::from_iter(columns.iter().map(|_| [-2.0, -1.0, 0.0, 1.0, 2.0, f64::NAN][random.below(6)]));
        Table::from_sparse_rows(Vec::from_iter((0..=rows).map(|row| 2 * row)), columns, values, width).unwrap()
    };
    let data = Dataset::new(table(0), Target::integers((0..rows as i64).map(|row| row % 2)).unwrap()).unwrap();
    let model = Settings::default().tune(false).trees(5).fit(&data, Run::new()).unwrap();
    assert!(model.layout.zero_paths(&model.trees).is_some());
    assert_walks_agree(&model, &table(1));
}

#[test]
fn sparse_predictions_and_their_scores_equal_the_dense_ones() {
    let recipe = Recipe { rows: 900, classes: 40, distinct: 12, levels: 3, missing: true, weighted: true, seed: 1 };
    let data = recipe.dataset();
    let boosted = Settings::new(Algorithm::AdaBoost).max_depth(4);
    for settings in [Settings::default(), Settings::default().min_leaf(9), boosted] {
        let model = settings.trees(7).fit(&data, Run::new()).unwrap();
        let table = model.schema().align(data.table()).unwrap();
        let mut cases = vec![(None, model.predict(data.table(), Run::new()).unwrap())];
        if model.has_bags() {
            let bags = model.redraw_bags(&data, Run::new()).unwrap().1;
            cases.push((Some(bags), model.out_of_bag(&data, Run::new()).unwrap().predictions().clone()));
        }
        for (bags, dense) in cases {
            let rows = model.predict_sparsely(&table, bags.as_deref(), Run::new().threads(3)).unwrap();
            let sparse = Predictions::sparse(model.profile.clone(), rows);
            assert!(model.has_many_classes() && dense.sparse_rows().is_none());
            assert_eq!(sparse.classes(0), dense.classes(0));
            let [found, expected] = [&sparse, &dense].map(|predictions| {
                let scores = model.score(&data, predictions).unwrap().remove(0).as_classes().unwrap().clone();
                let precisions =
                    scores.classes.iter().filter_map(|class| Some(class.ranking.as_ref()?.average_precision));
                precisions
                    .chain([scores.accuracy, scores.log_loss, scores.brier_skill, scores.auc.unwrap()])
                    .collect::<Vec<_>>()
            });
            assert!(found.len() == expected.len() && found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12));
            assert!(sparse.values().iter().zip(dense.values()).all(|(a, b)| a.to_bits() == b.to_bits()));

            let by_stage = model.classes_by_stage(&table, bags.as_deref(), Run::new()).unwrap();
            let mut stage = 0;
            let compare = |dense: &Predictions| {
                assert!(by_stage[stage..].iter().step_by(7).eq(&dense.classes(0)), "stage {stage}");
                stage += 1;
            };
            model.aligned_stages(&table, bags.as_deref(), Run::new(), compare).unwrap();
        }
    }
}
