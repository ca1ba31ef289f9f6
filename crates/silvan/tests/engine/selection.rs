//! The tuned booster, and `auto`.

use silvan::model::{Judging, Metric};
use silvan::settings::Value;
use silvan::{Algorithm, Column, Dataset, Loss, Model, Run, Settings, Table, Threshold};

use crate::support::*;

fn boosting() -> Settings {
    Settings::new(Algorithm::Boosting)
}

fn kept_score(model: &Model, metric: Metric) -> f64 {
    model.selection().unwrap().scores.iter().find(|score| score.metric == metric).unwrap().model
}

#[test]
fn the_kept_score_is_out_of_fold_and_holds_on_new_rows() {
    let weights = Vec::from_iter((0..400).map(|row| f64::from(row % 4)));
    let cases = [
        (noisy_values(400, 0).weighted(weights).unwrap(), noisy_values(2000, 1), Metric::R2),
        (noisy_classes(300, 0), noisy_classes(2000, 1), Metric::Accuracy),
    ];
    for (data, new, metric) in cases {
        let model = fit(&boosting(), &data);
        let selection = model.selection().unwrap();
        assert_eq!(selection.judged_on, Judging::Folds(model.folds().unwrap()));
        assert!(selection.candidates.len() == 3 && selection.candidates.is_sorted_by_key(|candidate| candidate.loss));
        let kept = selection.candidates.iter().filter(|candidate| candidate.share > 0.0);
        assert_close(&[kept.clone().map(|candidate| candidate.share).sum()], &[1.0], 1e-12);
        assert_eq!(kept.map(|candidate| candidate.trees).sum::<usize>(), model.trees().len());
        assert_close(&[out_of_bag_score(&model, &data)], &[kept_score(&model, metric)], 1e-9);
        assert_close(&[score(&model, &new)], &[kept_score(&model, metric)], 0.06);
        assert_eq!(reloaded(&model), model);
        assert_eq!(boosting().fit(&data, Run::new().threads(7)).unwrap(), model);
    }
}

#[test]
fn noise_gets_hardly_any_trees() {
    let data = values(noisy(1000, 0).0, &uniform(1000, 5));
    let model = fit(&boosting(), &data);
    assert!(model.rounds() < 30 && kept_score(&model, Metric::R2).abs() < 0.01, "{}", model.rounds());
}

#[test]
fn neither_an_outlier_nor_a_dominant_effect_ends_the_boosting_early() {
    let x = uniform(2 * 600, 0);
    let wave = || x.chunks(2).map(|row| (6.0 * row[0]).sin());
    let flags = Vec::from_iter(x.chunks(2).map(|row| row[1].round()));
    let table = Table::from_columns(vec![
        Column::numbers(Vec::from_iter(x.iter().copied().step_by(2))),
        Column::numbers(flags.clone()),
    ]);
    let with_outlier = Vec::from_iter(wave().enumerate().map(|(row, value)| if row == 0 { 1e9 } else { value }));
    let with_effect = Vec::from_iter(wave().zip(&flags).map(|(value, flag)| value + 1000.0 * flag));
    for (loss, y) in [(Loss::AbsoluteError, with_outlier), (Loss::SquaredError, with_effect)] {
        let data = values(table.as_ref().unwrap().clone(), &y);
        let predicted = predict(&fit(&boosting().loss(loss).max_leaves(4), &data), data.table());
        assert_close(&predicted[1..], &y[1..], 0.25);
    }
}

#[test]
fn counts_that_begin_only_in_the_latest_rows_are_fitted() {
    let counts = Vec::from_iter((0..100).map(|row| if row < 80 { 0.0 } else { 3.0 }));
    let data = values(column(&range(100)), &counts).timed(range(100)).unwrap();
    assert!(predict(&fit(&boosting().loss(Loss::Poisson), &data), data.table()).iter().all(|&mean| mean > 0.0));
}

#[test]
fn groups_do_not_leak_across_folds() {
    let groups = Column::numbers(Vec::from_iter((0..600).map(|row| f64::from(row / 10))));
    let y = Vec::from_iter(uniform(60, 0).into_iter().flat_map(|value| [value; 10]));
    let data = values(Table::from_columns(vec![groups.clone(), groups.clone().into_categorical()]).unwrap(), &y);
    assert!(kept_score(&fit(&boosting(), &data), Metric::R2) > 0.9);
    assert!(kept_score(&fit(&boosting(), &data.grouped(&groups).unwrap()), Metric::R2) < 0.15);
}

#[test]
fn with_times_the_latest_rows_judge_and_all_rows_teach() {
    for algorithm in [Algorithm::Boosting, Algorithm::Auto] {
        let x = uniform(500, 0);
        let y = Vec::from_iter((0..500).map(|row| x[row] + if row >= 400 { 0.3 } else { 0.0 }));
        let table = Table::from_columns(vec![Column::numbers(x), Column::numbers(range(500))]).unwrap();
        let data = values(table, &y).timed(range(500)).unwrap();
        let model = fit(&Settings::new(algorithm), &data);
        assert_eq!((&model.selection().unwrap().judged_on, model.folds()), (&Judging::LatestRows(100), None));
        assert!(kept_score(&model, Metric::Rmse) > 0.25 && score(&model, &data) > 0.9);
        assert_eq!(reloaded(&model), model);
    }
}

#[test]
fn too_few_rows_get_fixed_settings_and_the_reason() {
    let reason = |data: &Dataset| match &fit(&boosting(), data).selection().unwrap().judged_on {
        Judging::TooFewRows(reason) => reason.clone(),
        other => panic!("{other:?}"),
    };
    let few = values(column(&range(12)), &range(12));
    assert!(reason(&few).contains("there are 12") && score(&fit(&boosting(), &few), &few) > 0.9);
    let labels: Vec<i64> = (0..100).map(|row| if row == 0 { 7 } else { row / 50 }).collect();
    assert!(reason(&classes(column(&range(100)), &labels)).contains("class `7`"));
    assert_eq!(fit(&Settings::new(Algorithm::Auto), &few).algorithm(), Algorithm::Forest);
    assert_refused(boosting().quantiles(true).fit(&few, Run::new()), "there are 12");
}

#[test]
fn what_is_set_is_not_tuned() {
    let model = fit(&boosting().trees(12).max_leaves(3), &noisy_values(200, 0));
    assert_eq!((model.rounds(), model.trees().map(|tree| tree.leaves()).max()), (12, Some(3)));
    assert_eq!(model.settings().get("trees"), Some(&Value::Count(12)));
    assert_eq!(fit(&boosting(), &noisy_values(100, 0)).settings().get("trees"), None);
    assert_refused(Settings::new(Algorithm::Auto).max_leaves(3).check(), "chosen by `auto`");
}

#[test]
fn a_quantile_and_a_threshold_come_from_held_out_rows() {
    let (table, truths) = noisy(2000, 1);
    let model = fit(&Settings::new(Algorithm::Auto).loss(Loss::Quantile).quantile(0.8), &noisy_values(800, 0));
    let below = predict(&model, &table).iter().zip(&truths).filter(|(predicted, truth)| truth <= predicted).count();
    assert!((1530..1700).contains(&below), "{below}");

    let (table, y) = noisy(600, 0);
    let rare = classes(table, &Vec::from_iter(y.iter().map(|&value| i64::from(value > 2.7))));
    assert!(fit(&boosting().threshold(Threshold::Auto), &rare).decision().unwrap().threshold.unwrap() < 0.4);
}

#[test]
fn auto_keeps_what_does_best() {
    let data = noisy_values(300, 0);
    let model = fit(&Settings::new(Algorithm::Auto), &data);
    let candidates = &model.selection().unwrap().candidates;
    let forest = candidates.iter().find(|candidate| candidate.name == "forest, 1 of 4 features").unwrap();
    let alone = fit(&Settings::default(), &data);
    let scores = alone.out_of_bag(&data, Run::new()).unwrap().evaluate().unwrap()[0].beside_guessing();
    assert_close(&[forest.loss], &[scores[1].model], 1e-6);
    assert!(candidates.iter().all(|candidate| kept_score(&model, Metric::Rmse) <= candidate.loss + 1e-6));
    assert_eq!(model.settings().get("auto"), Some(&Value::Flag(true)));

    // Only a forest's exact thresholds can follow more steps than there are bins.
    let x = Vec::from_iter((0..6000).map(|row| f64::from(row % 600)));
    let steps = values(column(&x), &Vec::from_iter(x.iter().map(|x| x % 2.0 + x / 100.0)));
    let model = fit(&Settings::new(Algorithm::Auto), &steps);
    assert!(model.algorithm() == Algorithm::Forest && model.selection().unwrap().candidates[0].share == 1.0);
    assert_eq!(reloaded(&model), model);
}

#[test]
fn a_large_table_chooses_on_a_sample() {
    let labels = Vec::from_iter((0..81_000).map(|row| if row < 2 { 2 } else { row % 2 }));
    let data = classes(column(&Vec::from_iter(labels.iter().map(|&label| label as f64))), &labels);
    let model = fit(&boosting().trees(2), &data);
    let selection = model.selection().unwrap();
    assert!(
        selection.sample_rows.is_some_and(|rows| (40_000..=40_002).contains(&rows))
            && selection.candidates[0].share == 1.0
    );
    assert_eq!((model.training_rows(), model.folds()), (Some(81_000), Some(6)));
}
