//! Holds the block walk to the plain walk.

use proptest::prelude::*;

use super::{Collector, Task};
use crate::kernels::supported_levels;
use crate::run::Job;
use crate::sample::{Random, mix};
use crate::testing::{Recipe, recipes, seeded};
use crate::{Algorithm, Dataset, Model, Run, Settings, Table, Target};

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_block_walk_ends_where_the_plain_walk_does(
        recipe in recipes(600), extra: bool, rows in prop_oneof![1..8usize, 1..600usize], gaps: bool,
    ) {
        let settings = Settings::new(if extra { Algorithm::ExtraTrees } else { Algorithm::Forest }).trees(11);
        let model = settings.fit(&recipe.dataset(), Run::new()).unwrap();
        // More values and levels than in training, so that some fall on thresholds and some are unseen.
        let fresh = Recipe { rows, gaps, distinct: recipe.distinct + 1, levels: 2 * recipe.levels, seed: !recipe.seed, ..recipe }.dataset();
        let table = model.schema().align(fresh.table()).unwrap();
        assert_walks_agree(&model, &table);
    }
}

fn assert_walks_agree(model: &Model, table: &Table) {
    assert!(model.layout.walks.is_some());
    let (rows, trees) = (table.rows(), model.trees.len());
    let skips: Vec<_> = (0..trees as u64).map(|tree| vec![mix(0, tree); rows.div_ceil(64)]).collect();
    for (level, skips) in supported_levels().into_iter().flat_map(|level| [(level, None), (level, Some(&skips[..]))]) {
        let task = Task { model, table, rows: rows / 9..rows, skips, job: &Job::new(level) };
        let (mut plain, mut blocks) = (vec![u32::MAX; rows * trees], vec![u32::MAX; rows * trees]);
        task.walk_plainly(&mut Collector::Codes(&mut plain)).unwrap();
        task.walk(&mut Collector::Codes(&mut blocks)).unwrap();
        assert!(blocks == plain && plain.iter().any(|&code| code != u32::MAX));
    }
}

/// Their keys lie by column, by row, and in one row that all reuse. The last forest has more trees than a block.
#[test]
fn matrices_of_every_width_end_where_the_plain_walk_does() {
    for (width, trees, gaps) in [(5, 9, false), (5, 9, true), (100, 3, true), (1100, 3, false), (1100, 300, true)] {
        let mut random = Random::new(0);
        let cell = |_| if gaps && random.below(20) == 0 { f32::NAN } else { random.fraction() as f32 };
        let table = Table::from_rows(Vec::from_iter((0..330 * width).map(cell)), width).unwrap();
        let data = Dataset::new(table, Target::integers((0..330).map(|row| row % 3)).unwrap()).unwrap();
        let settings = Settings::default().trees(trees).max_depth(if trees > 9 { 3 } else { 99 });
        assert_walks_agree(&settings.fit(&data, Run::new()).unwrap(), data.table());
    }
}
