//! Each setting does what it says.

use silvan::model::Rule;
use silvan::{
    Algorithm, Column, Criterion, Dataset, FeatureSampling, MaxFeatures, Monotonic, Run, Settings, Table, Target, Vote,
};

use crate::support::*;

#[test]
fn every_algorithm_learns() {
    for algorithm in ALGORITHMS {
        let settings = Settings::new(algorithm).max_depth(8);
        assert!(score(&fit(&settings, &noisy_classes(800, 0)), &noisy_classes(500, 1)) > 0.7, "{algorithm:?}");
        assert!(score(&fit(&settings, &noisy_values(800, 0)), &noisy_values(500, 1)) > 0.85, "{algorithm:?}");
    }
}

#[test]
fn limits_on_depth_and_size_hold_and_are_reached() {
    for data in [noisy_classes(2000, 0), noisy_values(2000, 0)] {
        let forest = Settings::default().trees(1);
        assert_eq!(fit(&forest.clone().max_depth(4), &data).tree(0).unwrap().depth(), 4);
        assert_eq!(leaves(&fit(&forest.clone().max_leaves(13), &data)), 13);
        let sizes = |settings: Settings, of_leaves: bool| {
            let model = fit(&settings, &data);
            let (stats, tree) = (model.node_stats(0).unwrap(), model.tree(0).unwrap());
            let nodes = (0..tree.nodes()).filter(|&node| tree.children(node).is_empty() == of_leaves);
            nodes
                .map(|node| (stats.rows[node], stats.weights[node] as u32))
                .reduce(|a, b| (a.0.min(b.0), a.1.min(b.1)))
                .unwrap()
        };
        assert_eq!(sizes(forest.clone().min_leaf(7), true).0, 7);
        assert!((20..23).contains(&sizes(forest.clone().min_split(20), false).0));
        assert_eq!(sizes(forest.min_leaf_weight(0.01), true).1, 20);
    }
}

#[test]
fn best_first_growth_takes_the_largest_gains_and_ends_as_depth_first_does() {
    let data = values(column(&range(8)), &[0.0, 0.0, 1.0, 1.0, 100.0, 100.0, 110.0, 110.0]);
    assert_eq!(predict(&fit(&tree().max_leaves(3), &data), &column(&[0.0, 4.0, 7.0])), [0.5, 100.0, 110.0]);
    let data = noisy_classes(300, 0);
    assert!(
        fit(&Settings::default().trees(3).max_leaves(1000), &data).trees().eq(fit(
            &Settings::default().trees(3),
            &data
        )
        .trees())
    );
}

#[test]
fn small_gains_are_passed_up() {
    // The splits lower the variance of their nodes by 2,730.06, 0.25 and 25, and the last two hold half the rows.
    let data = values(column(&range(8)), &[0.0, 0.0, 1.0, 1.0, 100.0, 100.0, 110.0, 110.0]);
    assert_eq!([0.25, 25.0, 26.0].map(|least| leaves(&fit(&tree().min_gain(least), &data))), [4, 3, 2]);
    assert_eq!([0.125, 12.5, 13.0].map(|least| leaves(&fit(&tree().min_impurity_decrease(least), &data))), [4, 3, 2]);
    let path = fit(&tree(), &data).pruning_path(0).unwrap();
    assert_close(&path.iter().map(|step| step.alpha).collect::<Vec<_>>(), &[0.0, 0.125, 12.5, 2730.0625], 1e-9);
    assert_close(&path.iter().map(|step| step.impurity).collect::<Vec<_>>(), &[0.0, 0.125, 12.625, 2742.6875], 1e-9);
    assert!(path.iter().map(|step| leaves(&fit(&tree().ccp_alpha(step.alpha), &data))).eq([4, 3, 2, 1]));
}

#[test]
fn each_criterion_has_its_impurity_and_its_answer() {
    let root = |criterion, data: &Dataset| {
        let model = reloaded(&fit(&tree().criterion(criterion), data));
        assert_eq!(score(&model, data), 1.0);
        [model.node_stats(0).unwrap().impurities[0], model.node_values(0).unwrap()[0]]
    };
    let data = classes(column(&range(4)), &[0, 0, 1, 2]);
    assert_close(&root(Criterion::Gini, &data), &[0.625, 0.5], 1e-12);
    assert_close(&root(Criterion::Entropy, &data), &[1.5, 0.5], 1e-12);
    let data = values(column(&range(4)), &[1.0, 1.0, 2.0, 4.0]);
    assert_close(&root(Criterion::SquaredError, &data), &[1.5, 2.0], 1e-12);
    assert_close(&root(Criterion::AbsoluteError, &data), &[1.0, 1.5], 1e-12);
    assert_close(&root(Criterion::Poisson, &data), &[0.5 * 2f64.ln(), 2.0], 1e-12);
}

#[test]
fn each_feature_draws_its_own_random_cut() {
    // Of two cuts of the same line, the one nearer the middle wins. On average it is 1/6 away, and a single cut 1/4.
    let x = Vec::from_iter((0..=100).map(|row| f64::from(row) / 100.0));
    let data = values(Table::from_columns(vec![Column::numbers(x.clone()); 2]).unwrap(), &x);
    let model =
        fit(&Settings::new(Algorithm::ExtraTrees).trees(400).max_depth(1).max_features(MaxFeatures::All), &data);
    let distances = model.trees().map(|tree| match tree.branching(0).unwrap().rule {
        Rule::Threshold { threshold, .. } => (threshold - 0.5).abs(),
        Rule::Levels(_) => unreachable!(),
    });
    assert_close(&[distances.sum::<f64>() / 400.0], &[1.0 / 6.0], 0.025);
}

#[test]
fn hard_votes_count_trees_and_soft_votes_average_shares() {
    let (data, settings) = (noisy_classes(300, 0), Settings::default().trees(8).max_depth(2));
    let is_eighths = |vote| {
        predict(&fit(&settings.clone().vote(vote), &data), data.table()).iter().all(|p| (p * 8.0).fract() == 0.0)
    };
    assert!(is_eighths(Vote::Hard) && !is_eighths(Vote::Soft));
}

#[test]
fn a_tree_that_draws_its_features_uses_no_others() {
    let both = FeatureSampling::Both { per_tree: MaxFeatures::Count(2), replace: false };
    for sampling in [FeatureSampling::Tree, both] {
        let model = reloaded(&fit(&Settings::default().trees(10).feature_sampling(sampling), &noisy_classes(200, 0)));
        for tree in model.trees() {
            let mut used: Vec<u32> =
                (0..tree.nodes()).filter_map(|node| Some(tree.branching(node)?.feature as u32)).collect();
            used.sort_unstable();
            used.dedup();
            assert_eq!((Some(&used[..]), used.len()), (tree.features(), 2));
        }
    }
}

#[test]
fn few_bins_coarsen_a_large_node_and_none_is_exact() {
    let data = classes(column(&range(1000)), &(0..1000).map(|row| i64::from(row > 332)).collect::<Vec<_>>());
    let threshold =
        |bins: Option<usize>| match fit(&tree().max_bins(bins), &data).tree(0).unwrap().branching(0).unwrap().rule {
            Rule::Threshold { threshold, .. } => threshold,
            Rule::Levels(_) => unreachable!(),
        };
    assert_eq!(threshold(None), 332.5);
    assert!((threshold(Some(256)) - 332.5).abs() < 4.0 && (threshold(Some(2)) - 332.5).abs() > 100.0);
}

#[test]
fn monotonic_constraints_hold_everywhere() {
    let (table, y) = noisy(400, 0);
    let grid: Vec<f64> = uniform(60, 1)
        .chunks(3)
        .flat_map(|rest| (0..50).flat_map(|x| [f64::from(x) / 50.0, rest[0], rest[1], rest[2]]))
        .collect();
    let halves: Vec<i64> = y.iter().map(|&value| i64::from(value > 1.7)).collect();
    for (data, width) in [(values(table.clone(), &y), 1), (classes(table, &halves), 2)] {
        let is_sorted = |way: Monotonic, sign: f64| {
            let settings = Settings::new(Algorithm::Forest).trees(5).monotonic(vec![
                way,
                Monotonic::Free,
                Monotonic::Free,
                Monotonic::Free,
            ]);
            let predictions = predict(&reloaded(&fit(&settings, &data)), &Table::from_rows(&grid, 4).unwrap());
            predictions.chunks(50 * width).all(|line| line.chunks(width).map(|row| sign * row[width - 1]).is_sorted())
        };
        assert!(
            is_sorted(Monotonic::Increasing, 1.0)
                && is_sorted(Monotonic::Decreasing, -1.0)
                && !is_sorted(Monotonic::Free, 1.0)
        );
    }
}

#[test]
fn several_outputs_are_fitted_together() {
    let labels = [[0, 0, 0, 1, 1, 1], [0, 1, 2, 0, 1, 2]];
    let as_values = labels.map(|labels| Target::values(labels.map(|label| label as f64).to_vec()).unwrap());
    for targets in [labels.map(|labels| Target::integers(labels).unwrap()), as_values] {
        let data = Dataset::with_targets(column(&range(6)), targets.to_vec()).unwrap();
        let vote = if data.is_classification() { Vote::Hard } else { Vote::Soft };
        let scores = reloaded(&fit(&tree().vote(vote), &data)).evaluate(&data, Run::new()).unwrap();
        assert!(scores.iter().map(|evaluation| evaluation.score()).eq([1.0, 1.0]));
    }
}

#[test]
fn importances_follow_the_signal() {
    let shares = fit(&Settings::default(), &noisy_values(1000, 0)).importances(Run::new()).unwrap();
    assert!(shares[0] > 2.0 * shares[1] && shares[1] > 3.0 * shares[2].max(shares[3]), "{shares:?}");
    assert_close(&[shares.iter().sum()], &[1.0], 1e-12);
}

#[test]
fn a_large_tree_is_the_same_when_threads_share_its_subtrees() {
    let (table, targets) = noisy(6000, 0);
    let levels = Column::numbers(targets.iter().map(|target| (target * 37.0 % 9.0).floor()).collect::<Vec<_>>());
    let columns = (0..4).map(|position| table.column(position).unwrap()).chain([levels.into_categorical()]);
    let data = values(Table::from_columns(columns.collect()).unwrap(), &targets);
    for data in [data.clone(), data.weighted(uniform(6000, 1)).unwrap(), noisy_classes(6000, 0)] {
        for settings in [tree(), tree().min_gain(1e-3), Settings::new(Algorithm::ExtraTrees).trees(2)] {
            let [alone, shared] = [1, 3].map(|threads| settings.fit(&data, Run::new().threads(threads)).unwrap());
            assert!(alone == shared && leaves(&alone) > 100);
        }
    }
}

#[test]
fn a_monotonic_constraint_clips_the_splits_of_free_features_and_still_holds() {
    // Below the split of the first feature, the step in the second oversteps the bounds.
    let truth = |row: &[f64]| 2.0 * f64::from(row[0] > 0.5) + 3.0 * f64::from(row[1] > 0.9);
    let (x, new) = (uniform(2 * 1500, 0), uniform(2 * 500, 1));
    let data = values(Table::from_rows(x.clone(), 2).unwrap(), &Vec::from_iter(x.chunks(2).map(truth)));
    for criterion in [Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson] {
        let model = fit(&tree().criterion(criterion).monotonic(vec![Monotonic::Increasing, Monotonic::Free]), &data);
        let at = |first: f64| {
            let rows = Vec::from_iter(new.chunks(2).flat_map(|row| [first, row[1]]));
            predict(&model, &Table::from_rows(rows, 2).unwrap())
        };
        let (low, high) = (at(0.2), at(0.8));
        assert!(low.iter().zip(&high).all(|(low, high)| low <= high), "{criterion:?}");
        let mut beyond_step = low.iter().zip(new.chunks(2)).filter(|(_, row)| row[1] > 0.92);
        assert!(beyond_step.all(|(&predicted, _)| predicted >= 1.0), "{criterion:?}");
    }
}

#[test]
fn absolute_error_is_not_blinded_by_outliers_of_any_size() {
    let (table, y) = noisy(600, 0);
    let settings = tree().criterion(Criterion::AbsoluteError).max_depth(4).min_leaf(9);
    // Whole weights take the linked medians, and others the heaps.
    for weight in [2.0, 0.3] {
        for settings in [settings.clone(), settings.clone().max_leaves(9)] {
            let [mild, others @ ..] = [1e3, 1e15, 1e299].map(|size| {
                let y = [&[size, -size], &y[2..]].concat();
                let weights = Vec::from_iter((0..600).map(|row| if row % 2 == 0 { 1.0 } else { weight }));
                predict(&fit(&settings, &values(table.clone(), &y).weighted(weights).unwrap()), &table)
            });
            let error = |predicted: &[f64]| predicted.iter().zip(&y).map(|(a, b)| (a - b).abs()).sum::<f64>() / 600.0;
            assert!(error(&mild) < 0.25 && others.iter().all(|found| (error(found) - error(&mild)).abs() < 0.005));
        }
    }
}

#[test]
fn absolute_error_grows_no_chain_on_tied_targets() {
    let (table, _) = noisy(1500, 0);
    let y = Vec::from_iter(uniform(1500, 1).into_iter().map(|draw| if draw < 0.1 { 1e4 * draw } else { 0.0 }));
    let model = fit(&tree().criterion(Criterion::AbsoluteError), &values(table.clone(), &y));
    assert!(model.tree(0).unwrap().depth() < 60);
    assert_eq!(predict(&model, &table), y);
}
