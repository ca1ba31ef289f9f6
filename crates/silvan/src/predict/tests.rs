//! Holds the block walk to the plain walk.

use proptest::prelude::*;

use super::{Collector, Task};
use crate::kernels::supported_levels;
use crate::run::Job;
use crate::testing::{Recipe, recipes, seeded};
use crate::{Algorithm, Run, Settings};

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn the_block_walk_ends_where_the_plain_walk_does(recipe in recipes(600), extra: bool, rows in prop_oneof![1..8usize, 1..600usize], gaps: bool) {
        let settings = Settings::new(if extra { Algorithm::ExtraTrees } else { Algorithm::Forest }).trees(11);
        let model = settings.fit(&recipe.dataset(), Run::new()).unwrap();
        // More values and levels than in training, so that some fall on thresholds and some are unseen.
        let fresh = Recipe { rows, gaps, distinct: recipe.distinct + 1, levels: 2 * recipe.levels, seed: !recipe.seed, ..recipe }.dataset();
        let table = model.schema().align(fresh.table()).unwrap();
        for level in supported_levels() {
            let task = Task { model: &model, table: &table, rows: 0..rows, skips: None, job: &Job::new(level) };
            let (mut plain, mut blocks) = (vec![u32::MAX; rows * 11], vec![u32::MAX - 1; rows * 11]);
            prop_assert!(model.layout.walks.is_some());
            task.walk_plainly(&mut Collector::Codes(&mut plain)).unwrap();
            task.walk(&mut Collector::Codes(&mut blocks)).unwrap();
            prop_assert_eq!(blocks, plain);
        }
    }
}
