//! Permutation importance, SHAP values and partial dependence.

use silvan::explain::RankedBy;
use silvan::{Algorithm, Column, Dataset, Model, Run, Settings, Table, Target};

use crate::support::*;

/// The greatest distance of the expected value plus a row's SHAP values from its prediction.
fn shap_error(model: &Model, table: &Table) -> f64 {
    let (start, values) = (model.expected_value(Run::new()).unwrap(), model.shap_values(table, Run::new()).unwrap());
    let predictions = predict(model, table);
    let errors = predictions.iter().enumerate().map(|(at, prediction)| {
        let (row, slot) = (values.chunks(table.width() * start.len()).nth(at / start.len()).unwrap(), at % start.len());
        (start[slot] + row[slot..].iter().step_by(start.len()).sum::<f64>() - prediction).abs()
    });
    errors.max_by(f64::total_cmp).unwrap()
}

#[test]
fn noise_with_many_values_has_no_permutation_importance() {
    let (flags, noise) = (uniform(1500, 0).iter().map(|value| value.round()).collect::<Vec<_>>(), uniform(1500, 1));
    let names: Vec<String> = uniform(1500, 2).iter().map(|value| format!("{value:.3}")).collect();
    let labels: Vec<i64> =
        flags.iter().zip(uniform(1500, 3)).map(|(flag, luck)| i64::from(luck < 0.2 + 0.6 * flag)).collect();
    let columns =
        vec![Column::numbers(flags), Column::numbers(noise), Column::text(names.iter().map(|name| Some(&**name)))];
    let data = classes(Table::from_columns(columns).unwrap(), &labels);
    let model = fit(&Settings::default().tune(false), &data);
    let found = model.oob_importance(&data, Run::new()).unwrap();
    assert!(model.importances(Run::new()).unwrap()[1] > 0.25, "impurity is fooled");
    // A row's own flag is wrong 32% of the time and a random one 50%, and a miss costs 2.
    assert_close(&found.means, &[0.36, 0.0, 0.0], 0.04);
    assert!(found.standard_errors.iter().all(|error| (1e-4..0.01).contains(error)), "{found:?}");
    assert_eq!(model.oob_importance(&data, Run::new().threads(3)).unwrap(), found);
}

#[test]
fn permutation_importance_follows_the_scale_of_the_target() {
    let (table, targets) = noisy(300, 0);
    let of = |factor: f64| {
        let data = values(table.clone(), &targets.iter().map(|target| target * factor).collect::<Vec<_>>());
        fit(&Settings::default().trees(10), &data).oob_importance(&data, Run::new()).unwrap()
    };
    assert_eq!(of(4.0).means, of(1.0).means.iter().map(|mean| 16.0 * mean).collect::<Vec<_>>());
    assert_eq!(of(2f64.powi(700)).relative, of(1.0).relative);
}

#[test]
fn permutation_importance_refuses_other_rows_and_trees_without_bags() {
    let data = noisy_values(50, 0);
    assert_refused(fit(&Settings::default(), &data).oob_importance(&noisy_values(50, 1), Run::new()), "not the rows");
    assert_refused(fit(&tree(), &data).oob_importance(&data, Run::new()), "without a bootstrap");
}

#[test]
fn shap_values_stay_additive_on_deep_trees() {
    for size in [120, 400] {
        let eye =
            Table::from_rows((0..size * size).map(|at| f64::from(at % (size + 1) == 0)).collect::<Vec<_>>(), size);
        let data = values(eye.unwrap(), &uniform(size, 0));
        let model = fit(&tree(), &data);
        assert_eq!(model.tree(0).unwrap().depth(), size - 1);
        assert!(shap_error(&model, data.table()) < 1e-11);
    }
    let chain = classes(column(&range(5000)), &(0..5000).map(|row| row % 2).collect::<Vec<_>>());
    assert!(shap_error(&fit(&tree(), &chain), &column(&[0.0, 2500.0, 4999.0])) < 1e-9);
}

#[test]
fn shap_values_cover_several_outputs_and_ignore_a_targets_offset() {
    let (table, targets) = noisy(200, 0);
    let labels = |step: f64| Target::integers(targets.iter().map(|value| (value / step) as i64)).unwrap();
    let data = Dataset::with_targets(table.clone(), vec![labels(1.2), labels(2.0)]).unwrap();
    assert!(shap_error(&fit(&Settings::default().trees(3), &data), &table) < 1e-12);

    let of = |offset: f64| {
        let model = fit(
            &tree(),
            &values(table.clone(), &targets.iter().map(|y| (y * 4.0).round() + offset).collect::<Vec<_>>()),
        );
        model.shap_values(&table, Run::new()).unwrap()
    };
    assert_close(&of(1e12), &of(0.0), 1e-9);
}

#[test]
fn shap_values_refuse_boosting_and_infinities() {
    let data = values(column(&range(9)), &range(9));
    assert_refused(fit(&Settings::new(Algorithm::AdaBoost), &data).shap_values(data.table(), Run::new()), "AdaBoost");
    assert_refused(fit(&tree(), &data).shap_values(&column(&[f64::INFINITY]), Run::new()), "infinity");
}

#[test]
fn partial_dependence_takes_levels_and_sparse_tables() {
    let data = values(text_table(&["b", "a", "b", "", "c", "b", "c"]), &[2.0, 1.0, 2.0, 9.0, 3.0, 2.0, 3.0]);
    let found = fit(&tree(), &data).partial_dependence(data.table(), 0, 2, Run::new()).unwrap();
    assert_eq!(found.grid, [1.0, 2.0]);
    assert_close(&found.means, &[2.0, 3.0], 1e-12);

    let sparse = Table::from_sparse_rows(vec![0, 0, 1, 2, 4], vec![1, 0, 0, 1], vec![1.0; 4], 2).unwrap();
    let model = fit(&tree(), &values(sparse.clone(), &[0.0, 2.0, 10.0, 12.0]));
    assert_eq!(model.partial_dependence(&sparse, 1, 9, Run::new()).unwrap().means, [5.0, 7.0]);
    assert_refused(model.partial_dependence(&sparse, 2, 9, Run::new()), "no feature 2");
}

#[test]
fn partial_dependence_averages_over_all_parts_of_a_large_table() {
    let cell = |at: usize| {
        if at.is_multiple_of(4000) { (at / 4000 % 2) as f32 } else { f32::from(at % 4000 == 1 && at / 4000 < 150) }
    };
    let cells: Vec<f32> = (0..600 * 4000).map(cell).collect();
    let targets: Vec<f64> = cells.chunks(4000).map(|row| f64::from(10.0 * row[0] + 4.0 * row[1])).collect();
    let data = values(Table::from_rows(&cells, 4000).unwrap(), &targets);
    let found = fit(&tree(), &data).partial_dependence(data.table(), 0, 2, Run::new()).unwrap();
    assert_close(&found.means, &[1.0, 11.0], 1e-12);
}

#[test]
fn automatic_trees_are_the_first_of_the_usual_ones_on_any_number_of_threads() {
    let full = Settings::default().tune(false);
    let (data, auto) = (noisy_classes(300, 0), full.clone().auto_trees());
    let model = fit(&auto, &data);
    let count = model.trees().len();
    assert!((100..=600).contains(&count), "{count} trees");
    assert!(model.trees().eq(fit(&full.clone().trees(count), &data).trees()));
    assert!(model == auto.fit(&data, Run::new().threads(3)).unwrap());
    assert!(model == auto.fit_more(&fit(&full.trees(70), &data), &data, Run::new()).unwrap());
    assert!(fit(&auto.clone().min_leaf(40), &data).trees().len() < count, "steadier trees settle sooner");
    assert_eq!(fit(&auto.clone().trees(60), &data).trees().len(), 60);
    assert_refused(auto.bootstrap(false).fit(&data, Run::new()), "only with a bootstrap");
}

/// Shuffling the only cause of a target doubles the loss of guessing.
#[test]
fn the_whole_model_is_ranked_in_shares_of_guessings_loss() {
    let make = |rows: usize, width: usize, seed, has_classes| {
        let cells = uniform(rows * width, seed);
        let cause: Vec<f64> = cells.chunks(width).map(|row| row[1]).collect();
        let table = Table::from_rows(cells, width).unwrap();
        let labels: Vec<i64> = cause.iter().map(|&value| i64::from(value < 0.1)).collect();
        if has_classes { classes(table, &labels) } else { values(table, &cause) }
    };
    // The second case samples its new rows, and the third shuffles only some of its features.
    for (new_rows, width, has_classes) in [(600, 3, false), (30_000, 3, true), (600, 250, false)] {
        let data = make(600, width, 0, has_classes);
        let model = fit(&Settings::new(silvan::Algorithm::Bagging).trees(15), &data);
        let new = make(new_rows, width, 1, has_classes);
        for (rows, method) in [(&data, RankedBy::ShufflingOutOfBag), (&new, RankedBy::Shuffling)] {
            let found = model.rank_features(rows, Run::new()).unwrap();
            assert_eq!((found.method, found.order[0]), (method, 1));
            assert!((found.shares[1] - 2.0).abs() < 0.25 && found.shares[0].abs() < 0.01, "{:?}", &found.shares[..3]);
            assert_eq!(model.rank_features(rows, Run::new().threads(3)).unwrap().shares, found.shares);
        }
        assert_eq!(fit(&tree(), &data).rank_features(&data, Run::new()).unwrap().method, RankedBy::Impurity);
    }
}
