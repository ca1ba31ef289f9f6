//! Holds cutting back, and the scores of all sizes from one walk, to forests that are really grown at each size.

use proptest::prelude::*;

use super::*;
use crate::kernels::supported_levels;
use crate::testing::{Recipe, recipes, seeded};
use crate::{Algorithm, Base, Criterion, Monotonic, Run, Settings};

fn variants(recipe: &Recipe, variant: usize) -> Settings {
    let settings = Settings::default().trees(7).tune(false);
    match variant {
        0 if recipe.classes > 0 => Settings::new(Algorithm::Bagging).base(Base::C45).trees(7),
        0 => settings.criterion(Criterion::AbsoluteError).quantiles(true),
        1 if recipe.classes <= 2 && recipe.levels == 0 => settings.monotonic(vec![Monotonic::Increasing; 3]),
        _ => settings.quantiles(recipe.classes == 0),
    }
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9), "{found:?} {expected:?}");
}

proptest! {
    #![proptest_config(seeded(40))]

    #[test]
    fn a_tree_that_is_cut_back_is_the_one_grown_at_that_size(recipe in recipes(400), variant in 0..4usize, size in 3..60usize) {
        let (data, run) = (recipe.dataset(), Run::new());
        let full = variants(&recipe, variant).fit(&data, run).unwrap();
        let grown = variants(&recipe, variant).min_split(size).fit(&data, run).unwrap();
        let trees = full.trees().map(|tree| Arc::new(tree.cut_back(size, &full.profile))).collect();
        let cut = Model::new(full.profile.clone(), trees, None).unwrap();
        prop_assert_eq!(&Model::from_bytes(&cut.to_bytes(run).unwrap(), run).unwrap(), &cut);
        for (index, (found, expected)) in cut.trees().zip(grown.trees()).enumerate() {
            prop_assert_eq!((&found.links, &found.splits, &found.level_splits), (&expected.links, &expected.splits, &expected.level_splits));
            prop_assert_eq!((&found.orders, &found.leaves.rows), (&expected.orders, &expected.leaves.rows));
            assert_close(&cut.node_stats(index).unwrap().impurities, &grown.node_stats(index).unwrap().impurities);
        }
        let fresh = Recipe { levels: 2 * recipe.levels, seed: !recipe.seed, ..recipe }.dataset();
        assert_close(cut.predict(fresh.table(), run).unwrap().values(), grown.predict(fresh.table(), run).unwrap().values());
        if cut.has_quantiles() {
            let [found, expected] = [&cut, &grown].map(|model| model.predict_quantiles(fresh.table(), &[0.1, 0.5], run).unwrap());
            assert_close(&found, &expected);
        }
    }

    #[test]
    fn one_walk_gives_the_out_of_bag_answers_of_every_size(recipe in recipes(400), variant in 0..4usize) {
        let (data, run) = (recipe.dataset(), Run::new());
        let job = Job::new(supported_levels()[1]);
        let full = variants(&recipe, variant).fit(&data, run).unwrap();
        let (table, bags) = full.redraw_bags(&data, run).unwrap();
        let rows = WeightedRows { data: &data.with_table(table), weights: None, is_balanced: false };
        let judges = Judges::sample(rows).unwrap();
        let blank = blank_tuning(&full.profile, &TreeSettings::RANDOM, rows);
        let sizes = &SIZES[variant..6];
        let mut sums = Sums::new(&judges, &SIZES[..6]);
        for trees in [0..3, 3..7] {
            let part = Model::new(full.profile.clone(), full.trees[trees.clone()].to_vec(), None).unwrap();
            sums.add(&part, &judges, Some(&bags[trees]), &blank, &job).unwrap();
            sums.narrow(sums.sizes.len() - sizes.len()..sums.sizes.len());
        }
        for (index, &size) in sizes.iter().enumerate() {
            let outcomes = sums.outcomes(index, &judges, &blank.prior);
            let grown = variants(&recipe, variant).min_split(size).fit(&data, run).unwrap();
            let out_of_bag = grown.out_of_bag(&data, run).unwrap();
            let expected = judges.truths.iter().enumerate().map(|(row, truth)| out_of_bag.predictions().get(row, truth.0));
            let found = outcomes.iter().map(|outcome| outcome.answer / judges.scale);
            assert_close(&found.collect::<Vec<_>>(), &expected.filter(|answer| !answer.is_nan()).collect::<Vec<_>>());
        }
    }
}
