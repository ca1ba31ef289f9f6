use proptest::prelude::*;

use crate::kernels::supported_levels;
use crate::model::{Model, sum_up};
use crate::testing::{Recipe, on_level, recipes, seeded};
use crate::{Algorithm, Base, Run, Settings, Vote};

/// A tree's mean answer below a node, when only the features in the bits of `known` are read from the row.
fn expectation(model: &Model, index: usize, weights: &[f64], node: usize, row: &[f64], known: usize) -> Vec<f64> {
    let (tree, answers, mut slots) =
        (&model.trees[index], model.voting_answers(index), vec![0.0; model.profile.width()]);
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
    let (features, width) = (row.len(), model.profile.width());
    let factorial = |count: usize| (1..=count).product::<usize>() as f64;
    let mut values = vec![0.0; features * width];
    for (index, tree) in model.trees().enumerate() {
        let weights = sum_up(tree, &tree.leaves.weights);
        let worth: Vec<_> =
            (0..1 << features).map(|known| expectation(model, index, &weights, 0, row, known)).collect();
        for (at, value) in values.iter_mut().enumerate() {
            let (bit, slot) = (1 << (at / width), at % width);
            for known in (0..worth.len()).filter(|known| known & bit == 0) {
                let size = known.count_ones() as usize;
                let orders = factorial(size) * factorial(features - 1 - size) / factorial(features);
                *value += orders * (worth[known | bit][slot] - worth[known][slot]) / model.trees.len() as f64;
            }
        }
    }
    values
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
        let (table, found) = (model.schema().align(new.table()).unwrap(), model.shap_values(new.table(), Run::new()).unwrap());
        let (start, width) = (model.expected_value(Run::new()).unwrap(), model.profile.width());
        let predictions = model.predict(new.table(), Run::new()).unwrap();
        for (row, found) in found.chunks_exact(table.width() * width).enumerate() {
            let expected = brute_force(&model, &(0..table.width()).map(|feature| table.cell(row, feature)).collect::<Vec<_>>());
            prop_assert!(found.iter().zip(&expected).all(|(a, b)| (a - b).abs() < 1e-12), "{found:?} {expected:?}");
            for (slot, start) in start.iter().enumerate() {
                let sum: f64 = found[slot..].iter().step_by(width).sum();
                prop_assert!((start + sum - predictions.values()[row * width + slot]).abs() < 1e-12);
            }
        }
        for (level, threads) in supported_levels().into_iter().zip([1, 2, 3, 1]) {
            prop_assert_eq!(&model.shap_values(new.table(), on_level(level).threads(threads)).unwrap(), &found);
        }
    }
}
