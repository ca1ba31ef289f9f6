use proptest::prelude::*;

use crate::kernels::supported_levels;
use crate::model::{Model, sum_up};
use crate::testing::{Recipe, dated, on_level, recipes, seeded, sum_of_trees};
use crate::{Algorithm, Base, Run, Settings, Table, Vote};

/// A tree's mean answer below a node, when only the features in the bits of `known` are read from the row.
fn expectation(model: &Model, index: usize, weights: &[f64], node: usize, row: &[f64], known: usize) -> Vec<f64> {
    let (tree, answers, mut slots) =
        (&model.trees[index], model.voting_answers(index), vec![0.0; model.profile.leaf_width()]);
    let branching = tree.branching(node);
    match branching
        .map(|branching| (known >> branching.feature & 1 == 1, tree.child(&branching, row[branching.feature])))
    {
        Some((true, child)) if child != node => return expectation(model, index, weights, child, row, known),
        Some((false, _)) => tree.children(node).for_each(|child| {
            let below = expectation(model, index, weights, child, row, known);
            slots.iter_mut().zip(below).for_each(|(slot, value)| *slot += weights[child] / weights[node] * value);
        }),
        _ => answers.add(answers.code(tree.answer_index(node)), &mut slots),
    }
    slots
}

fn brute_force(model: &Model, row: &[f64]) -> Vec<f64> {
    let (features, width) = (row.len(), model.shap_width());
    let is_sum = model.combiner().as_sum().is_some();
    let factorial = |count: usize| (1..=count).product::<usize>() as f64;
    let mut values = vec![0.0; features * width];
    for (index, tree) in model.trees().enumerate() {
        let weights = sum_up(tree, &tree.leaves.weights);
        let worth: Vec<_> =
            (0..1 << features).map(|known| expectation(model, index, &weights, 0, row, known)).collect();
        for (at, value) in values.iter_mut().enumerate() {
            let (bit, slot) = (1 << (at / width), at % width);
            let (slot, share) = match is_sum {
                true => (0, f64::from(index % width == slot)),
                false => (slot, 1.0 / model.trees.len() as f64),
            };
            for known in (0..worth.len()).filter(|known| known & bit == 0) {
                let size = known.count_ones() as usize;
                let orders = factorial(size) * factorial(features - 1 - size) / factorial(features);
                *value += share * orders * (worth[known | bit][slot] - worth[known][slot]);
            }
        }
    }
    values
}

/// `totals` are what the values must add up to.
fn check(model: &Model, new: &Table, totals: &[f64]) {
    let table = model.schema().align(new).unwrap();
    let found = model.shap_values(new, Run::new()).unwrap();
    let start = model.expected_value(Run::new()).unwrap();
    let width = model.shap_width();
    assert_eq!((start.len(), found.len()), (width, totals.len() * table.width()));
    for (row, found) in found.chunks_exact(table.width() * width).enumerate() {
        let expected = brute_force(model, &Vec::from_iter((0..table.width()).map(|feature| table.cell(row, feature))));
        assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?} {expected:?}");
        for (slot, start) in start.iter().enumerate() {
            let sum: f64 = found[slot..].iter().step_by(width).sum();
            assert!((start + sum - totals[row * width + slot]).abs() < 1e-12);
        }
    }
    for (level, threads) in supported_levels().into_iter().zip([1, 2, 3, 1]) {
        assert_eq!(model.shap_values(new, on_level(level).threads(threads)).unwrap(), found);
    }
}

#[test]
fn the_parts_of_a_date_are_credited_to_it() {
    let data = dated(0);
    let model = Settings::default().trees(50).fit(&data, Run::new()).unwrap();
    assert!(!model.date_parts().is_empty());
    let new = dated(1).select(&Vec::from_iter(0..70)).unwrap().table().clone().into_owned();
    check(&model, &new, model.predict(&new, Run::new()).unwrap().values());
}

proptest! {
    #![proptest_config(seeded(60))]

    #[test]
    fn shap_values_equal_brute_force_over_subsets(recipe in recipes(120), kind in 0..5, rows in 1..80usize) {
        let settings = match kind {
            0 => Settings::new(Algorithm::Tree),
            1 => Settings::new(Algorithm::ExtraTrees).trees(2).min_leaf(3),
            2 if recipe.classes > 0 => Settings::new(Algorithm::Bagging).base(Base::Id3).trees(2),
            3 if recipe.classes > 0 => Settings::default().trees(2).max_depth(3).vote(Vote::Hard),
            _ => Settings::default().trees(3),
        };
        let model = settings.fit(&recipe.dataset(), Run::new()).unwrap();
        let new = Recipe { rows, missing: true, seed: !recipe.seed, ..recipe }.dataset();
        check(&model, new.table(), model.predict(new.table(), Run::new()).unwrap().values());
    }

    #[test]
    fn the_values_of_a_sum_are_those_of_its_scores(recipe in recipes(120), leaves in 2..12usize, rows in 1..80usize) {
        let model = sum_of_trees(&recipe.dataset(), 2, leaves, (leaves % 2 == 0).then_some(2));
        let new = Recipe { rows, missing: true, seed: !recipe.seed, ..recipe }.dataset();
        check(&model, new.table(), &model.predict_scores(new.table(), Run::new()).unwrap());
    }
}
