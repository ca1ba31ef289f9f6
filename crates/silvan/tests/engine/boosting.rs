//! Gradient boosting with fixed settings.

use silvan::model::Rule;
use silvan::settings::EarlyStopping;
use silvan::{Algorithm, Amount, Column, Dataset, Loss, MaxFeatures, Model, Monotonic, Run, Settings, Table, Target};

use crate::support::*;

fn booster() -> Settings {
    Settings::new(Algorithm::Boosting).tune(false).trees(30)
}

fn rmse(model: &Model, table: &Table, truths: &[f64]) -> f64 {
    let errors = predict(model, table).into_iter().zip(truths).map(|(predicted, truth)| (predicted - truth).powi(2));
    (errors.sum::<f64>() / truths.len() as f64).sqrt()
}

#[test]
fn each_loss_ends_at_its_own_centre_of_each_group() {
    let targets = [1.0, 2.0, 3.0, 4.0, 40.0, 10.0, 10.0, 20.0, 30.0, 130.0];
    let data = values(column(&[[0.0; 5], [1.0; 5]].concat()), &targets);
    let centres = |settings: Settings| predict(&fit(&settings.min_leaf(5).trees(200), &data), &column(&[0.0, 1.0]));
    for loss in [Loss::SquaredError, Loss::Poisson, Loss::Gamma] {
        assert_close(&centres(booster().loss(loss)), &[10.0, 40.0], 1e-3);
    }
    assert_close(&centres(booster().loss(Loss::AbsoluteError)), &[3.0, 20.0], 1e-3);
    assert_close(&centres(booster().loss(Loss::Quantile).quantile(0.25)), &[2.0, 10.0], 1e-3);
}

#[test]
fn probabilities_end_at_the_weighted_shares_of_each_group() {
    let table = || column(&[0.0, 0.0, 0.0, 1.0, 1.0, 1.0]);
    let shares = |labels: &[i64]| {
        let data = classes(table(), labels).weighted(vec![1.0, 1.0, 2.0, 1.0, 6.0, 3.0]).unwrap();
        predict(&fit(&booster().min_leaf(3).trees(200), &data), &column(&[0.0, 1.0]))
    };
    assert_close(&shares(&[0, 1, 1, 0, 0, 1]), &[0.25, 0.75, 0.7, 0.3], 1e-4);
    assert_close(&shares(&[0, 1, 2, 0, 1, 2]), &[0.25, 0.25, 0.5, 0.1, 0.6, 0.3], 1e-4);
    assert_close(&shares(&[4; 6]), &[1.0, 1.0], 0.0);
}

#[test]
fn one_round_is_a_newton_step_with_the_penalty_in_the_unit_of_the_weights() {
    let data = values(column(&[0.0, 0.0, 1.0, 1.0]), &[1.0, 3.0, 7.0, 9.0]).weighted(vec![3.0; 4]).unwrap();
    let model = fit(&booster().trees(1).min_leaf(1).learning_rate(0.5).l2_regularization(2.0), &data);
    assert_close(&predict(&model, &column(&[0.0, 1.0])), &[5.0 - 0.5 * 18.0 / 8.0, 5.0 + 0.5 * 18.0 / 8.0], 1e-6);
}

#[test]
fn the_scale_and_offset_of_the_target_do_not_matter() {
    let (table, y) = noisy(500, 0);
    let usual = predict(&fit(&booster(), &values(table.clone(), &y)), &table);
    for (scale, offset) in [(2f64.powi(-600), 0.0), (2f64.powi(600), 0.0), (1.0, 1e6)] {
        let model = fit(&booster(), &values(table.clone(), &Vec::from_iter(y.iter().map(|y| y * scale + offset))));
        let back: Vec<f64> = predict(&model, &table).iter().map(|value| (value - offset) / scale).collect();
        assert_close(&back, &usual, 1e-6);
    }
}

#[test]
fn one_outlier_spoils_only_its_own_leaf() {
    let (table, mut y) = noisy(2000, 0);
    let (test, truths) = noisy(500, 1);
    y[0] = 1e10;
    let model = fit(&booster().min_leaf(1).learning_rate(1.0).trees(3), &values(table, &y));
    let errors = predict(&model, &test).into_iter().zip(truths).map(|(predicted, truth)| (predicted - truth).abs());
    assert!(errors.filter(|&error| error < 0.5).count() > 470);
}

#[test]
fn separable_and_rare_classes_keep_finite_scores() {
    let labels: Vec<i64> = (0..3000).map(|row| if row < 3 { 2 } else { row / 1500 }).collect();
    let data = classes(column(&range(3000)), &labels);
    let model = fit(&booster().min_leaf(1).learning_rate(1.0).trees(100), &data);
    assert!(model.predict_scores(data.table(), Run::new()).unwrap().iter().all(|score| score.abs() < 600.0));
    assert!(score(&model, &data) > 0.99);
}

#[test]
fn constraints_hold_for_every_loss_with_missing_values_beside_them() {
    let (mut x, noise) = (uniform(3 * 1500, 0), uniform(1500, 1));
    let y = Vec::from_iter(
        x.chunks(3).zip(noise).map(|(row, noise)| 5.0 + (9.0 * row[0]).sin() * row[2] + row[0] - row[1] + noise),
    );
    x.iter_mut().step_by(11).for_each(|cell| *cell = f64::NAN);
    let data = values(Table::from_rows(x, 3).unwrap(), &y);
    let constraints = vec![Monotonic::Increasing, Monotonic::Decreasing, Monotonic::Free];
    for loss in [Loss::SquaredError, Loss::AbsoluteError, Loss::Poisson] {
        let model = fit(&booster().min_leaf(3).loss(loss).monotonic(constraints.clone()), &data);
        for other in [0.1, 0.5, 0.9, f64::NAN] {
            let along = |row: fn(f64, f64) -> [f64; 3]| {
                let cells = Vec::from_iter((0..100).flat_map(|step| row(f64::from(step) / 100.0, other)));
                predict(&model, &Table::from_rows(cells, 3).unwrap())
            };
            let (rising, falling) = (along(|own, other| [own, other, other]), along(|own, other| [other, own, other]));
            assert!(rising.is_sorted() && rising[0] < rising[99], "{loss:?}");
            assert!(falling.iter().rev().is_sorted() && falling[0] > falling[99], "{loss:?}");
        }
    }
    let free = fit(&booster().monotonic(vec![Monotonic::Free; 3]), &data);
    assert!(free.trees().eq(fit(&booster(), &data).trees()));
}

#[test]
fn a_path_stays_within_one_group_of_features() {
    let model = fit(&booster().min_leaf(2).interactions(vec![vec![0, 2]]), &noisy_values(500, 0));
    let mut pairs = std::collections::BTreeSet::new();
    for tree in model.trees() {
        for parent in (0..tree.nodes()).filter_map(|node| tree.branching(node)) {
            pairs.extend(parent.children.filter_map(|child| Some((parent.feature, tree.branching(child)?.feature))));
        }
    }
    assert!(
        pairs.iter().all(|(parent, child)| parent % 2 == child % 2)
            && pairs.contains(&(0, 2))
            && pairs.contains(&(1, 3))
    );
}

#[test]
fn limits_on_size_and_sampling_hold() {
    let data = noisy_values(1000, 0);
    let model = fit(&booster().max_leaves(None).max_depth(3).max_bins(4).max_samples(Amount::Fraction(0.5)), &data);
    assert_eq!(model.trees().map(|tree| tree.depth()).max(), Some(3));
    let rows = model.node_stats(0).unwrap().rows;
    assert!((450..550).contains(&rows[0]) && rows.iter().all(|&rows| rows >= 20));
    let splits = model.trees().flat_map(|tree| (0..tree.nodes()).filter_map(|node| tree.branching(node)));
    let thresholds = splits.filter_map(|split| match split.rule {
        Rule::Threshold { threshold, .. } if split.feature == 0 => Some(threshold.to_bits()),
        _ => None,
    });
    assert_eq!(std::collections::HashSet::<u64>::from_iter(thresholds).len(), 3);

    let roots = |settings: Settings| {
        Vec::from_iter(fit(&settings.trees(8), &data).trees().map(|tree| tree.branching(0).unwrap().feature))
    };
    assert!(roots(booster()).iter().all(|&feature| feature < 2));
    assert!(roots(booster().max_features(MaxFeatures::Count(1))).iter().any(|&feature| feature >= 2));
    assert!(leaves(&fit(&booster().trees(1).max_leaves(None).min_leaf(1), &data)) > 900);
}

#[test]
fn sparse_and_dense_tables_give_one_model() {
    let (rows, width) = (1200, 280);
    let cells: Vec<f64> =
        uniform(rows * width, 0).iter().map(|&at| if at < 0.02 { at * 300.0 - 2.0 } else { 0.0 }).collect();
    let y = Vec::from_iter(cells.chunks(width).map(|row| row[..20].iter().sum::<f64>()));
    let stored = || (0..cells.len()).filter(|&at| cells[at] != 0.0);
    let starts = Vec::from_iter((0..=rows).map(|row| cells[..row * width].iter().filter(|&&cell| cell != 0.0).count()));
    let columns = Vec::from_iter(stored().map(|at| (at % width) as u32));
    let sparse = Table::from_sparse_rows(starts, columns, Vec::from_iter(stored().map(|at| cells[at])), width).unwrap();
    let settings = booster().min_leaf(3).trees(10);
    let model = fit(&settings, &values(sparse, &y));
    assert!(leaves(&model) == 31 && model == fit(&settings, &values(Table::from_rows(&cells, width).unwrap(), &y)));
}

#[test]
fn thousands_of_levels_are_learnt_and_ids_are_not() {
    let table = |rows: usize, seed: u64| {
        let levels: Vec<f64> = uniform(rows, seed).iter().map(|at| (at * 1000.0).floor()).collect();
        let ids = Column::numbers(Vec::from_iter((0..rows).map(|row| (row as u64 + seed * 100_000) as f64)));
        let y = Vec::from_iter(levels.iter().zip(uniform(rows, !seed)).map(|(level, noise)| level % 3.0 + noise));
        (Table::from_columns(vec![Column::numbers(levels).into_categorical(), ids.into_categorical()]).unwrap(), y)
    };
    let ((train, y), (test, truths)) = (table(15_000, 0), table(2000, 1));
    let model = fit(&booster().trees(60), &values(train, &y));
    assert!(rmse(&model, &test, &truths) < 0.33);
    assert!(
        model
            .trees()
            .all(|tree| (0..tree.nodes()).filter_map(|node| tree.branching(node)).all(|split| split.feature == 0))
    );
    assert_eq!(reloaded(&model), model);
}

#[test]
fn an_id_that_is_missing_for_one_class_tells_it() {
    let ids = Vec::from_iter((0..800).map(|row| if row % 2 == 0 { f64::NAN } else { f64::from(row) }));
    let table = Table::from_columns(vec![Column::numbers(ids).into_categorical()]).unwrap();
    let data = classes(table, &Vec::from_iter((0..800).map(|row| row % 2)));
    assert_eq!(score(&fit(&booster(), &data), &data), 1.0);
}

#[test]
fn validation_rows_change_no_tree_and_may_not_be_infinite() {
    let settings = booster().trees(5).loss(Loss::AbsoluteError).early_stopping(EarlyStopping::default());
    let fitted = |validation: Dataset| settings.fit_validated(&noisy_values(200, 0), &validation, Run::new());
    let weighted = fitted(noisy_values(50, 1).weighted(uniform(50, 2)).unwrap()).unwrap();
    assert!(weighted.trees().eq(fitted(noisy_values(60, 3)).unwrap().trees()));
    assert_refused(fitted(values(Table::from_rows(vec![f64::INFINITY; 8], 4).unwrap(), &range(2))), "infinity");
}

#[test]
fn a_warm_start_equals_one_longer_fit() {
    let settings = booster().max_samples(Amount::Fraction(0.7)).max_features(MaxFeatures::Fraction(0.5));
    for data in [noisy_values(400, 0), noisy_classes(400, 0)] {
        let start = reloaded(&fit(&settings.clone().trees(10), &data));
        assert_eq!(settings.fit_more(&start, &data, Run::new()).unwrap(), fit(&settings, &data));
    }
    let start = fit(&booster().trees(2), &noisy_values(100, 0));
    assert_refused(booster().loss(Loss::Gamma).fit_more(&start, &noisy_values(100, 0), Run::new()), "different link");
}

#[test]
fn early_stopping_watches_the_loss_of_the_validation_rows() {
    // The validation rows have their levels in another order, and lack one.
    let rows = |levels: &[&'static str], seed: u64| {
        let cells = Vec::from_iter(levels.iter().copied().cycle().take(300));
        let y = Vec::from_iter(cells.iter().zip(uniform(300, seed)).map(|(cell, noise)| cell.len() as f64 + noise));
        let columns = vec![Column::text(cells.into_iter().map(Some)), Column::numbers(uniform(300, !seed))];
        (Table::from_columns(columns).unwrap(), y)
    };
    let ((table, y), (other, truths)) = (rows(&["a", "bbb", "cc"], 0), rows(&["cc", "bbb"], 1));
    let settings = booster().trees(1000).early_stopping(EarlyStopping { patience: 5, ..EarlyStopping::default() });
    let model =
        settings.fit_validated(&values(table.clone(), &y), &values(other.clone(), &truths), Run::new()).unwrap();
    let (curves, rounds) = (model.loss_curves().unwrap(), model.rounds());
    assert!(rounds < 200 && curves.validation.len() == rounds + 1);
    assert!(curves.validation[rounds - 4..].iter().all(|&loss| loss >= curves.validation[rounds - 5] - 1e-7));
    let half_squared = [rmse(&model, &table, &y), rmse(&model, &other, &truths)].map(|rmse| rmse * rmse / 2.0);
    assert_close(&[curves.training[rounds], curves.validation[rounds]], &half_squared, 1e-6);
    assert_eq!(reloaded(&model), model);
}

#[test]
fn a_class_of_one_row_stays_among_the_training_rows() {
    let labels: Vec<i64> = (0..200).map(|row| if row == 0 { 2 } else { row % 2 }).collect();
    let model = fit(&booster().early_stopping(EarlyStopping::default()), &classes(column(&range(200)), &labels));
    assert!(model.loss_curves().unwrap().validation.iter().all(|&loss| loss < 1.0));
}

#[test]
fn wrong_settings_and_targets_are_refused() {
    let (amounts, labelled) = (values(column(&range(3)), &[0.0, 1.0, 2.0]), noisy_classes(50, 0));
    let refused =
        |settings: Settings, data: &Dataset, words: &str| assert_refused(settings.fit(data, Run::new()), words);
    refused(booster().loss(Loss::Gamma), &amounts, "above zero");
    refused(booster().loss(Loss::Poisson), &values(column(&range(2)), &[-1.0, 5.0]), "not negative");
    refused(booster().loss(Loss::Quantile), &amounts, "must be given");
    refused(booster().quantile(0.5), &amounts, "quantile loss only");
    refused(booster().loss(Loss::Linear), &amounts, "in gradient boosting");
    refused(booster().loss(Loss::Poisson), &labelled, "log-loss");
    refused(booster().max_bins(256), &amounts, "255");
    refused(booster().ccp_alpha(0.1), &amounts, "does not apply to gradient boosting");
    refused(booster().interactions(vec![vec![1]]), &amounts, "from 0 to 0");
    refused(booster().quantiles(true), &amounts, "held-out rows");
    refused(booster().trees(400_000), &labelled, "trees");
    refused(booster().learning_rate(1e6).trees(200).min_leaf(1), &amounts, "overflow");
    refused(booster(), &values(column(&[0.0, f64::INFINITY]), &[0.0, 1.0]), "infinit");
    refused(Settings::new(Algorithm::AdaBoost).loss(Loss::Gamma), &amounts, "in AdaBoost");
    refused(Settings::default().l2_regularization(1.0), &amounts, "boosting only");
    let two = Dataset::with_targets(column(&range(2)), vec![Target::values(range(2)).unwrap(); 2]).unwrap();
    refused(booster(), &two, "one target");
}
