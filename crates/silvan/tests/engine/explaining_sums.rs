//! Explanations, intervals and curves of gradient boosting.

use silvan::evaluate::Measure;
use silvan::explain::{RankedBy, ShapScale};
use silvan::{Algorithm, Dataset, Evaluation, Loss, Preorder, Run, Settings, Suspicion, Table};

use crate::support::*;

fn tuned() -> Settings {
    Settings::new(Algorithm::Boosting).trees(60).learning_rate(0.15).max_leaves(Some(4))
}

fn plain() -> Settings {
    tuned().tune(false)
}

/// Positive amounts, whose noise grows with their mean.
fn amounts(rows: usize, seed: u64) -> Dataset<'static> {
    let cells = uniform(4 * rows, seed);
    let targets = cells.chunks(4).zip(uniform(rows, !seed)).map(|(row, luck)| (3.0 * row[0]).exp() * (0.2 + luck));
    values(noisy(rows, seed).0, &targets.collect::<Vec<_>>())
}

#[test]
fn shap_values_add_up_to_the_score_before_each_link() {
    let two_classes =
        classes(noisy(200, 0).0, &Vec::from_iter(uniform(800, 0).chunks(4).map(|row| (row[0] > 0.3).into())));
    for (settings, data, scale) in [
        (tuned(), amounts(200, 0), ShapScale::Value),
        (plain().loss(Loss::Gamma), amounts(200, 0), ShapScale::LogMean),
        (plain(), two_classes, ShapScale::LogOdds),
        (tuned(), noisy_classes(200, 0), ShapScale::ClassScore),
        (plain().min_leaf(1000), noisy_classes(200, 0), ShapScale::ClassScore),
    ] {
        let model = fit(&settings, &data);
        let width = model.shap_width();
        let mut sums = model.expected_value(Run::new()).unwrap().repeat(200);
        for (at, value) in model.shap_values(data.table(), Run::new()).unwrap().into_iter().enumerate() {
            sums[at / (4 * width) * width + at % width] += value;
        }
        assert_close(&sums, &model.predict_scores(data.table(), Run::new()).unwrap(), 1e-11);
        assert_eq!(model.shap_scale(), scale);
    }
}

#[test]
fn intervals_cover_their_share_and_widen_with_the_prediction() {
    let (data, new) = (amounts(2000, 0), amounts(4000, 1));
    for loss in [Loss::SquaredError, Loss::Gamma] {
        let model = fit(&tuned().loss(loss), &data);
        assert!(reloaded(&model) == model);
        let found = model.evaluate_intervals(&new, 0.9, Run::new()).unwrap();
        assert!((found.overall.coverage - 0.9).abs() < 0.025, "{found:?}");
        assert!(found.bands[4].width > 5.0 * found.bands[0].width, "{found:?}");
        let own = model.evaluate_intervals(&data, 0.9, Run::new()).unwrap();
        assert!(own.is_out_of_bag && (own.overall.coverage - 0.9).abs() < 0.003, "{own:?}");
        let quantiles = model.predict_quantiles(new.table(), &[0.0, 0.5, 1.0], Run::new()).unwrap();
        assert!(quantiles.chunks(3).all(|row| row.is_sorted() && row[0] >= 0.0));
        assert!(!model.first_rounds(5, Run::new()).unwrap().has_quantiles());
    }
}

#[test]
fn what_needs_held_out_rows_is_refused_without_them() {
    let data = amounts(200, 0);
    let model = fit(&plain(), &data);
    assert_refused(model.predict_interval(data.table(), 0.9, Run::new()), "need held-out rows");
    assert_refused(model.predict_quantiles(data.table(), &[0.5], Run::new()), "need held-out rows");
    assert_refused(model.oob_importance(&data, Run::new()), "not fitted with cross-validation");
    let ranking = model.rank_features(&data, Run::new()).unwrap();
    assert!(ranking.method == RankedBy::Impurity && ranking.shares[0] > 0.8, "{ranking:?}");
    assert_eq!(model.rank_features(&amounts(200, 1), Run::new()).unwrap().method, RankedBy::Shuffling);
    assert_refused(
        fit(&tuned(), &noisy_classes(100, 0)).predict_interval(data.table(), 0.9, Run::new()),
        "a regression",
    );
}

#[test]
fn out_of_fold_a_leak_leads_and_noise_is_worth_nothing() {
    let data = values(noisy(500, 0).0, &Vec::from_iter(uniform(2000, 0).chunks(4).map(|row| row[2])));
    let model = fit(&tuned(), &data);
    let diagnosis = model.diagnose(&data, Run::new()).unwrap();
    assert_eq!(diagnosis.suspects, [(2, Suspicion::Values)]);
    assert_close(&diagnosis.permutation.unwrap().relative, &[0.0, 0.0, 2.0, 0.0], 0.15);
    assert_refused(model.oob_importance(&amounts(500, 1), Run::new()), "not the rows");

    let dependence = model.partial_dependence(data.table(), 2, 5, Run::new()).unwrap();
    assert_close(&dependence.means, &dependence.grid, 0.05);
    let beyond = Table::from_rows(vec![0.5, 9.0, 9.0, 0.5], 4).unwrap();
    assert_eq!(Vec::from_iter(model.out_of_range(&beyond, Run::new()).unwrap().iter().map(|found| found.feature)), [2]);
    let preorder = Preorder::of(&model);
    let path = preorder.paths(&beyond, Run::new()).unwrap().nodes;
    let leaves = preorder.leaves(&beyond, Run::new()).unwrap();
    assert!(leaves.iter().zip(preorder.tree_starts()).all(|(&leaf, start)| path.contains(&(start + leaf as usize))));
}

#[test]
fn a_curve_holds_the_loss_after_each_round() {
    for (data, measure) in [(amounts(300, 0), Measure::Rmse), (noisy_classes(300, 0), Measure::LogLoss)] {
        let split = data.hold_out(0.25, 0).unwrap();
        let (train, test) = (data.select(&split.train).unwrap(), data.select(&split.test).unwrap());
        let curve = tuned().curve(&data, &split, Run::new()).unwrap();
        let model = fit(&tuned(), &train).first_rounds(7, Run::new()).unwrap();
        let loss = |evaluations: Vec<Evaluation>| match &evaluations[0] {
            Evaluation::Classes(scores) => scores.log_loss,
            Evaluation::Values(scores) => scores.rmse,
            other => panic!("{other:?}"),
        };
        let out_of_fold = model.out_of_bag(&train, Run::new()).unwrap().evaluate().unwrap();
        let expected = [loss(model.evaluate(&test, Run::new()).unwrap()), loss(out_of_fold)];
        assert_close(&[curve.held_out()[6], curve.out_of_bag()[6]], &expected, 1e-12);
        assert_eq!((curve.measure(), curve.step(), curve.has_folds()), (measure, "round", true));
    }
}

#[test]
fn a_curve_follows_the_loss_that_was_asked_for() {
    let data = amounts(300, 0);
    let split = data.hold_out(0.25, 0).unwrap();
    let (train, test) = (data.select(&split.train).unwrap(), data.select(&split.test).unwrap());
    let check = |settings: Settings, loss: fn(f64, f64) -> f64| {
        let predicted = predict(&fit(&settings, &train), test.table());
        let losses = test.targets()[0].as_values().unwrap().iter().zip(predicted).map(|(&y, mean)| loss(y, mean));
        let curve = settings.curve(&data, &split, Run::new()).unwrap();
        assert_close(&curve.held_out()[59..], &[losses.sum::<f64>() / test.rows() as f64], 1e-12);
    };
    check(plain().loss(Loss::AbsoluteError), |y, at| (y - at).abs());
    check(plain().loss(Loss::Quantile).quantile(0.8), |y, at| (0.8 * (y - at)).max(0.2 * (at - y)));
    check(plain().loss(Loss::Poisson), |y, mean| 2.0 * (y * (y / mean).ln() - y + mean));
    check(plain().loss(Loss::Gamma), |y, mean| 2.0 * ((mean / y).ln() + y / mean - 1.0));
}
