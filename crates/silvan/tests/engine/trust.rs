//! What keeps a score honest: groups, times, thresholds, and the checks for leaks and for familiar rows.

use silvan::{Amount, ClassWeights, Column, Dataset, Familiarity, Run, Settings, Suspicion, Table, Target, Threshold};

use crate::support::*;

/// 300 customers of 8 near-identical rows, each with one random label, and the column that tells them apart.
fn customers() -> (Dataset<'static>, Column<'static>) {
    let (centres, jitter, labels) = (uniform(300 * 4, 0), uniform(2400 * 4, 1), uniform(300, 2));
    let cells: Vec<f64> = (0..2400 * 4).map(|at| centres[at / 4 % 300 * 4 + at % 4] + jitter[at] * 1e-4).collect();
    let labels: Vec<i64> = (0..2400).map(|row| i64::from(labels[row % 300] < 0.5)).collect();
    let ids: Vec<f64> = (0..2400).map(|row| f64::from(row % 300)).collect();
    (classes(Table::from_rows(cells, 4).unwrap(), &labels), Column::numbers(ids))
}

/// About 3% positives.
fn rare(rows: usize, seed: u64) -> Dataset<'static> {
    let (table, targets) = noisy(rows, seed);
    let labels = targets
        .iter()
        .zip(uniform(rows, seed + 99))
        .map(|(y, luck)| if *y > 2.5 && luck < 0.2 { "fraud" } else { "ok" });
    Dataset::new(table, Target::text(labels).unwrap()).unwrap()
}

/// What is found when this column joins the noisy features.
fn suspects(settings: &Settings, data: &Dataset, extra: Column) -> Vec<(usize, Suspicion)> {
    let columns = (0..4).map(|position| data.table().column(position).unwrap()).chain([extra]);
    let data = Dataset::new(Table::from_columns(columns.collect()).unwrap(), data.targets()[0].clone()).unwrap();
    let model = fit(settings, &data);
    let diagnosis = model.diagnose(&data, Run::new()).unwrap();
    let if_suspect = model.diagnose_if_suspect(&data, Run::new()).unwrap().map(|found| found.suspects);
    assert_eq!(if_suspect.unwrap_or_default(), diagnosis.suspects);
    diagnosis.suspects
}

#[test]
fn groups_keep_repeated_rows_from_raising_the_out_of_bag_score() {
    let ((data, ids), forest) = (customers(), Settings::default().trees(30));
    assert!(out_of_bag_score(&fit(&forest, &data), &data) > 0.99);
    let weights: Vec<f64> = (0..2400).map(|row| f64::from(row % 7) / 2.0).collect();
    let grouped = data.clone().grouped(&ids).unwrap();
    for (settings, rows) in [
        (forest.clone(), grouped.clone()),
        (forest.clone(), grouped.clone().weighted(weights).unwrap()),
        (forest.clone().class_weights(ClassWeights::BalancedDraws), grouped.clone()),
        (forest.clone().bootstrap(false).max_samples(Amount::Fraction(0.5)), grouped.clone()),
    ] {
        let model = reloaded(&fit(&settings, &rows));
        assert!(out_of_bag_score(&model, &data) < 0.6);
        assert!(model.oob_importance(&data, Run::new()).unwrap().relative.iter().all(|share| share.abs() < 0.15));
    }
    assert!(fit(&forest, &data.grouped(&ids.into_categorical()).unwrap()) == fit(&forest, &grouped));
}

#[test]
fn hold_outs_keep_groups_together() {
    let (data, ids) = customers();
    let data = data.grouped(&ids).unwrap();
    for split in data.folds(4, 0).unwrap().chain([data.hold_out(0.25, 0).unwrap()]) {
        assert_eq!((split.train.len(), split.test.len()), (1800, 600));
        assert!(split.test.iter().all(|row| split.test.contains(&(row % 300))));
    }
    assert_refused(data.grouped(&Column::numbers(vec![1.0; 2400])), "one group");
}

#[test]
fn times_hold_out_the_latest_rows_and_never_part_one_moment() {
    let timed = |times: [f64; 8]| noisy_values(8, 0).timed(times.to_vec()).unwrap();
    let data = timed([9.0, 1.0, 8.0, 2.0, 8.0, 3.0, 4.0, 8.0]);
    assert_eq!(data.hold_out(0.4, 0).unwrap().test, [0, 2, 4, 7]);
    assert_eq!(data.hold_out(0.1, 0).unwrap().test, [0]);
    let folds =
        |data: &Dataset, folds| data.folds(folds, 0).unwrap().map(|fold| [fold.train, fold.test]).collect::<Vec<_>>();
    assert_eq!(folds(&data, 2), [[vec![1, 3], vec![5, 6]], [vec![1, 3, 5, 6], vec![0, 2, 4, 7]]]);
    let finest = folds(&data, 5);
    assert_eq!((&finest[3][1], &finest[4][1]), (&vec![2, 4, 7], &vec![0]));
    assert_refused(data.folds(6, 0).map(drop), "distinct times");
    let data = data.grouped(&Column::numbers(vec![0.0, 0.0, 1.0, 1.0, 2.0, 2.0, 3.0, 3.0])).unwrap();
    assert_eq!(data.hold_out(0.25, 0).unwrap().test, [6, 7]);
    assert_eq!(folds(&data, 3)[1], [vec![0, 1, 2, 3], vec![4, 5]]);
    assert_refused(timed([1.0; 8]).hold_out(0.5, 0), "at the same time");
}

#[test]
fn a_threshold_or_balanced_draws_find_a_rare_class() {
    let (data, new, forest) = (rare(4000, 0), rare(4000, 1), Settings::default().trees(50));
    let scores = |settings: Settings| {
        let model = reloaded(&fit(&settings, &data));
        model.evaluate(&new, Run::new()).unwrap()[0].as_classes().unwrap().clone()
    };
    let usual = scores(forest.clone());
    assert!(usual.is_imbalanced() && usual.positive == Some(0) && usual.balanced_accuracy < 0.56);
    assert!(scores(forest.clone().threshold(Threshold::Auto)).balanced_accuracy > 0.8);
    assert!(scores(forest.clone().class_weights(ClassWeights::BalancedDraws)).balanced_accuracy > 0.8);
    let curve = forest.clone().tune(false).threshold(Threshold::Auto).curve(
        &data,
        &data.hold_out(0.25, 0).unwrap(),
        Run::new(),
    );
    assert!(curve.is_ok_and(|curve| curve.held_out()[0] < 0.7 && curve.held_out()[49] > 0.8));
    let always = scores(forest.clone().positive("ok".into()).threshold(Threshold::At(0.0)));
    assert_eq!((always.classes[1].recall, always.classes[0].precision), (Some(1.0), None));
    assert_refused(forest.clone().positive("spam".into()).fit(&data, Run::new()), "`fraud` or `ok`");
    assert_refused(forest.threshold(Threshold::Auto).fit(&noisy_classes(50, 0), Run::new()), "two classes");
}

#[test]
fn precision_recall_and_calibration_match_a_worked_example() {
    // The leaves give class 1 the probabilities 1/4 and 3/4.
    let data = classes(column(&[0.0, 0.0, 0.0, 0.0, 1.0, 1.0, 1.0, 1.0]), &[0, 0, 0, 1, 0, 1, 1, 1]);
    let new = classes(column(&[0.0, 0.0, 0.0, 1.0, 1.0]), &[0, 0, 1, 0, 1]);
    let evaluation = fit(&tree(), &data).evaluate(&new, Run::new()).unwrap().remove(0);
    let scores = evaluation.as_classes().unwrap();
    assert_eq!((scores.classes[0].precision, scores.classes[1].recall), (Some(2.0 / 3.0), Some(0.5)));
    assert_eq!(scores.average_precision(), Some((0.5 + 0.4) / 2.0));
    let ranking = scores.classes[1].ranking.as_ref().unwrap();
    assert_eq!(ranking.roc, [[0.0, 0.0], [1.0 / 3.0, 0.5], [1.0, 1.0]]);
    let bins: Vec<_> = ranking.calibration.iter().map(|bin| (bin.rows, bin.predicted, bin.observed)).collect();
    assert_eq!(bins, [(3, 0.25, 1.0 / 3.0), (2, 0.75, 0.5)]);
}

#[test]
fn leaks_are_named_and_honest_columns_are_not() {
    let (data, forest) = (rare(3000, 0), Settings::default().trees(30));
    let labels = data.targets()[0].as_classes().unwrap();
    let derived = |of: fn(f64, f64) -> f64| {
        Column::numbers(
            labels.iter().zip(uniform(3000, 5)).map(|(&class, luck)| of(class.into(), luck)).collect::<Vec<_>>(),
        )
    };
    for settings in [&forest, &tree()] {
        assert_eq!(suspects(settings, &data, derived(|class, luck| class + luck / 2.0)), [(4, Suspicion::Values)]);
        let if_fraud = derived(|class, luck| if class == 0.0 { luck } else { f64::NAN });
        assert_eq!(suspects(settings, &data, if_fraud), [(4, Suspicion::MissingValues)]);
        assert_eq!(suspects(settings, &data, derived(|class, luck| class + 3.0 * luck)), []);
    }
    let data = values(noisy(500, 0).0, &uniform(500, 1).iter().map(|luck| luck.powi(-2)).collect::<Vec<_>>());
    let in_cents: Vec<f64> = data.targets()[0].as_values().unwrap().iter().map(|value| 100.0 * value).collect();
    assert_eq!(suspects(&forest, &data, Column::numbers(in_cents)), [(4, Suspicion::Values)]);
}

#[test]
fn a_row_number_is_named_only_where_it_drives_the_model() {
    let (shuffled, forest) = (noisy_classes(600, 0), Settings::default().trees(30));
    assert_eq!(suspects(&forest, &shuffled, Column::numbers(range(600))), []);
    let mut rows: Vec<usize> = (0..600).collect();
    rows.sort_by_key(|&row| shuffled.targets()[0].as_classes().unwrap()[row]);
    assert_eq!(suspects(&forest, &shuffled.select(&rows).unwrap(), Column::numbers(range(600))), [(4, Suspicion::Id)]);
    let incomes: Vec<f64> = range(600).iter().map(|place| 20_000.0 + place * place).collect();
    assert_eq!(suspects(&forest, &shuffled.select(&rows).unwrap(), Column::numbers(incomes)), [(4, Suspicion::Values)]);
}

#[test]
fn training_rows_are_recognised_in_any_order_and_in_part() {
    let all = noisy_values(8000, 0);
    let part = |rows: Vec<usize>| all.select(&rows).unwrap();
    let model = reloaded(&fit(&Settings::default().trees(1), &part((0..4000).collect())));
    let of = |data: &Dataset| model.familiarity(data, Run::new()).unwrap();
    assert_eq!(of(&part((0..4000).collect())), Familiarity::Training);
    assert_eq!(of(&part((0..4000).rev().collect())), Familiarity::Overlapping(1.0));
    assert!(matches!(of(&all), Familiarity::Overlapping(0.45..0.55)));
    assert_eq!(of(&part((4000..8000).collect())), Familiarity::New);

    let coarse = |seed| {
        let cells: Vec<f64> = uniform(300, seed).iter().map(|value| (value * 9.0).floor()).collect();
        values(column(&cells), &cells)
    };
    assert_eq!(fit(&tree(), &coarse(0)).familiarity(&coarse(1), Run::new()).unwrap(), Familiarity::Unknown);
}

#[test]
fn rows_beyond_the_range_of_an_important_feature_are_counted() {
    let cells: Vec<f64> = range(100).into_iter().flat_map(|value| [value, value % 2.0]).collect();
    let model = reloaded(&fit(&tree(), &values(Table::from_rows(cells, 2).unwrap(), &range(100))));
    let rows = Table::from_rows(vec![-1.0, 0.0, 99.0, 7.0, 200.0, 0.0, f64::NAN, 0.0], 2).unwrap();
    let found = model.out_of_range(&rows, Run::new()).unwrap();
    let found: Vec<_> = found.iter().map(|outside| (outside.feature, outside.range, outside.rows)).collect();
    assert_eq!(found, [(0, [0.0, 99.0], 2)]);
}

#[test]
fn a_tested_model_keeps_its_scores_until_its_trees_change() {
    let data = rare(900, 0).timed(range(900)).unwrap();
    let settings = Settings::default().trees(10);
    let tested = settings.fit_and_test(&data, &data.hold_out(0.2, 0).unwrap(), Run::new()).unwrap();
    let model = reloaded(&tested.model);
    assert_eq!(model, tested.model);
    assert_eq!(predict(&model, data.table()), predict(&fit(&settings, &data), data.table()));
    let kept = model.held_out().unwrap();
    assert_eq!(kept.scores, tested.evaluation.beside_guessing());
    let periods = &kept.timeline.as_ref().unwrap().periods;
    assert_eq!((periods.len(), periods[0].time), (6, 734.5));
    let share = periods.iter().map(|period| period.truth).sum::<f64>() / 6.0;
    assert_close(&[share], &[tested.evaluation.as_classes().unwrap().positive_share.unwrap()], 1e-12);
    assert!(model.select_trees(0..5, Run::new()).unwrap().held_out().is_none());
}
