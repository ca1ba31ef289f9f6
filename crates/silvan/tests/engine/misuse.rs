//! Calls that make no sense for a model or a dataset are errors.

use silvan::data::NO_LEVEL;
use silvan::{Algorithm, Amount, Baseline, Column, Dataset, Loss, Run, Settings, Vote};

use crate::support::*;

#[test]
fn predictions_refuse_what_their_model_lacks() {
    let (labelled, valued) = (noisy_classes(60, 0), noisy_values(60, 0));
    let predict = |algorithm, data: &Dataset| {
        fit(&Settings::new(algorithm).trees(3), data).predict(data.table(), Run::new()).unwrap()
    };
    assert_refused(predict(Algorithm::Forest, &valued).try_classes(0), "predicts numbers");
    assert_refused(predict(Algorithm::Forest, &valued).labels(0), "predicts numbers");
    assert_refused(predict(Algorithm::Forest, &labelled).labels(1), "no output 1");
    assert_refused(predict(Algorithm::Forest, &labelled).try_classes(1), "no output 1");
    assert_refused(predict(Algorithm::Forest, &labelled).of_output(1).map(drop), "no output 1");
    assert_refused(predict(Algorithm::Forest, &labelled).margins(), "only an AdaBoost");
    assert_refused(predict(Algorithm::AdaBoost, &valued).margins(), "only an AdaBoost");
}

#[test]
fn a_row_that_every_tree_drew_has_no_class() {
    let data = noisy_classes(60, 0);
    let model = fit(&Settings::default().trees(1), &data);
    let bag = model.bags().unwrap().next().unwrap();
    let classes = model.out_of_bag(&data, Run::new()).unwrap().predictions().classes(0);
    assert!((0..60).all(|row| bag.contains(&row) == (classes[row as usize] == NO_LEVEL)));
}

#[test]
fn a_number_of_trees_caps_automatic_trees_in_either_order() {
    let data = noisy_classes(100, 0);
    assert!(fit(&Settings::default().auto_trees(), &data).trees().len() > 20);
    for settings in [Settings::default().trees(20).auto_trees(), Settings::default().auto_trees().trees(20)] {
        assert_eq!(fit(&settings, &data).trees().len(), 20);
    }
}

#[test]
fn a_family_refuses_the_settings_of_another_unless_they_change_nothing() {
    let adaboost = || Settings::new(Algorithm::AdaBoost);
    for (settings, words) in [
        (Settings::default().learning_rate(0.5), "learning_rate applies to boosting only"),
        (Settings::default().loss(Loss::Square), "loss applies to boosting only"),
        (adaboost().bootstrap(true), "bootstrap does not apply"),
        (adaboost().max_samples(Amount::Count(9)), "max_samples does not apply"),
        (adaboost().vote(Vote::Hard), "vote does not apply"),
        (adaboost().quantiles(true), "quantiles does not apply"),
        (adaboost().auto_trees(), "auto_trees does not apply"),
    ] {
        assert_refused(settings.check(), words);
    }
    assert_eq!(adaboost().bootstrap(false).quantiles(false).vote(Vote::Soft), adaboost());
    assert_eq!(Settings::default().learning_rate(1.0).loss(Loss::Linear), Settings::default());
}

#[test]
fn a_dataset_without_a_target_is_divided_and_prepared_but_never_fitted_or_scored() {
    let (valued, run) = (noisy_values(60, 0), Run::new());
    let groups = Column::numbers(Vec::from_iter((0..60).map(|row| f64::from(row / 3))));
    let data = Dataset::without_target(valued.table().clone()).unwrap().grouped(&groups).unwrap();
    let split = data.hold_out(0.25, 0).unwrap();
    assert_eq!((split.divide(&data).unwrap().1.rows(), data.folds(4, 0).unwrap().len()), (15, 4));

    let settings = Settings::default().trees(3).quantiles(true);
    let prepared = settings.prepare(&data, run).unwrap();
    assert_refused(settings.fit_prepared(&prepared, run), "no target");
    ALGORITHMS.into_iter().for_each(|algorithm| assert_refused(Settings::new(algorithm).fit(&data, run), "no target"));
    assert_refused(settings.curve(&data, &split, run), "no target");
    assert_refused(silvan::gains(&data, run), "target");
    assert_refused(silvan::learn::variance_gains(&data, run), "target");
    assert_refused(Baseline::Ridge.fit(&data, run), "target");
    assert_refused(Baseline::Ridge.fit(&valued, run).unwrap().score(&data, run), "no target");
    for model in [fit(&settings, &valued), fit(&tree(), &valued)] {
        assert_refused(model.evaluate(&data, run), "target");
        assert_refused(model.diagnose(&data, run), "target");
        assert_refused(model.scores_by_trees(&data, false, run), "target");
        assert!(model.out_of_bag(&data, run).is_err() && model.evaluate_intervals(&data, 0.9, run).is_err());
    }
}
