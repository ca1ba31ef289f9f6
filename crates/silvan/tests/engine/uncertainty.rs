//! Quantiles and intervals.

use silvan::{Algorithm, Dataset, Run, Settings};

use crate::support::*;

fn forest() -> Settings {
    Settings::default().quantiles(true)
}

/// The noise is skewed, and grows with the first feature.
fn fanning(rows: usize, seed: u64) -> Dataset<'static> {
    let table = noisy(rows, seed).0;
    let cells = uniform(4 * rows, seed);
    let targets = cells.chunks(4).zip(uniform(rows, !seed)).map(|(row, luck)| 3.0 * row[0] - row[0] * luck.ln());
    values(table, &targets.collect::<Vec<_>>())
}

#[test]
fn a_leafs_quantiles_are_those_of_its_weighted_targets() {
    let data = values(column(&[0.0, 0.0, 0.0, 0.0, 1.0]), &[4.0, 1.0, 3.0, 2.0, 50.0]);
    let (rows, shares) = (column(&[0.0, 1.0]), [1.0, 0.0, 0.3, 0.5]);
    let model = reloaded(&fit(&tree().quantiles(true), &data));
    assert_eq!(
        model.predict_quantiles(&rows, &shares, Run::new()).unwrap(),
        [4.0, 1.0, 2.0, 2.5, 50.0, 50.0, 50.0, 50.0]
    );
    let model = fit(&tree().quantiles(true), &data.weighted(vec![7.5, 1.0, 1.0, 1.0, 1.0]).unwrap());
    assert_eq!(model.predict_quantiles(&rows, &shares, Run::new()).unwrap()[..4], [4.0, 1.0, 4.0, 4.0]);
}

#[test]
fn intervals_cover_their_share_of_new_rows_and_widen_with_the_noise() {
    let (data, new) = (fanning(4000, 0), fanning(6000, 1));
    for settings in [forest(), forest().trees(40).min_leaf(10)] {
        let model = fit(&settings, &data);
        assert!(reloaded(&model) == model);
        for coverage in [0.5, 0.9, 0.98] {
            let found = model.evaluate_intervals(&new, coverage, Run::new()).unwrap();
            assert!(
                (found.overall.coverage - coverage).abs() < 0.02 + (1.0 - coverage) / 20.0,
                "{coverage}: {found:?}"
            );
            assert!(found.bands[4].width > 1.4 * found.bands[0].width && !found.is_out_of_bag);
        }
        let own = model.evaluate_intervals(&data, 0.9, Run::new()).unwrap();
        assert!(own.is_out_of_bag && (own.overall.coverage - 0.9).abs() < 0.002, "{own:?}");
        let (ends, means) =
            (model.predict_interval(new.table(), 0.5, Run::new()).unwrap(), predict(&model, new.table()));
        assert!(ends.iter().zip(means).all(|([low, high], mean)| (*low..=*high).contains(&mean)));
    }
}

#[test]
fn heavy_rows_do_not_widen_the_intervals() {
    let weights: Vec<f64> = (0..3000).map(|row| if row % 10 == 0 { 10.0 } else { 1.0 }).collect();
    let model = fit(&forest(), &fanning(3000, 0).weighted(weights).unwrap());
    let found = model.evaluate_intervals(&fanning(4000, 1), 0.9, Run::new()).unwrap().overall.coverage;
    assert!((0.875..0.925).contains(&found), "{found}");
}

#[test]
fn few_trees_err_on_the_wide_side() {
    let model = fit(&forest().trees(20), &fanning(2000, 0));
    assert!(
        (0.9..0.97).contains(&model.evaluate_intervals(&fanning(4000, 1), 0.9, Run::new()).unwrap().overall.coverage)
    );
}

#[test]
fn keeping_quantiles_changes_no_prediction() {
    let data = fanning(200, 0);
    let [with, without] = [true, false].map(|keeps| fit(&forest().trees(5).min_leaf(3).quantiles(keeps), &data));
    assert_eq!(predict(&with, data.table()), predict(&without, data.table()));
    assert_refused(without.predict_quantiles(data.table(), &[0.5], Run::new()), "without quantiles");
}

#[test]
fn a_constant_target_has_intervals_of_no_width() {
    let data = values(column(&range(40)), &[2.0; 40]);
    assert_eq!(fit(&forest(), &data).predict_interval(&column(&[3.0]), 0.9, Run::new()).unwrap(), [[2.0, 2.0]]);
}

#[test]
fn shares_of_a_fit_join_into_the_whole_fit() {
    let (data, settings) = (fanning(100, 0), forest().trees(9));
    let shares = [0..4, 4..9].map(|trees| settings.fit_share(&data, trees, Run::new()).unwrap());
    let joined = shares[0].with_members(&shares, Run::new()).unwrap();
    assert_refused(joined.predict_interval(data.table(), 0.9, Run::new()), "out-of-bag rows");
    assert!(settings.complete(joined, &data, Run::new()).unwrap() == fit(&settings, &data));
}

#[test]
fn what_cannot_be_promised_is_refused() {
    let data = fanning(30, 0);
    let model = fit(&forest(), &data);
    assert_refused(model.predict_interval(data.table(), 0.99, Run::new()), "at most 30/31");
    assert_refused(model.predict_interval(data.table(), 90.0, Run::new()), "below 1");
    assert_refused(model.predict_quantiles(data.table(), &[f64::NAN], Run::new()), "from 0 to 1");
    assert_refused(fit(&forest().bootstrap(false), &data).predict_interval(data.table(), 0.5, Run::new()), "bootstrap");
    assert_refused(forest().fit(&noisy_classes(30, 0), Run::new()), "single regression target");
    assert_refused(Settings::new(Algorithm::AdaBoost).quantiles(true).fit(&data, Run::new()), "AdaBoost");
}
