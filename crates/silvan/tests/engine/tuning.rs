//! A forest that tunes itself.

use silvan::evaluate::Evaluation;
use silvan::{
    Algorithm, ClassWeights, Column, Criterion, Dataset, FeatureSampling, Model, Run, Settings, Table, Target,
    Threshold, Vote,
};

use crate::support::*;

fn forest() -> Settings {
    Settings::default().trees(60)
}

fn leaves(model: &Model) -> usize {
    model.trees().map(|tree| tree.leaves()).sum()
}

fn random_table(rows: usize, seed: u64) -> Table<'static> {
    Table::from_rows(uniform(4 * rows, seed), 4).unwrap()
}

/// Two classes, of which the second has the chance `chance(x)` for the first feature `x`.
fn coins(rows: usize, seed: u64, chance: fn(f64) -> f64) -> (Dataset<'static>, Vec<i64>) {
    let firsts = uniform(4 * rows, seed).into_iter().step_by(4);
    let labels: Vec<i64> = firsts.zip(uniform(rows, !seed)).map(|(x, draw)| (draw < chance(x)).into()).collect();
    (classes(random_table(rows, seed), &labels), labels)
}

fn log_loss(model: &Model, data: &Dataset) -> f64 {
    let Evaluation::Classes(scores) = model.evaluate(data, Run::new()).unwrap().remove(0) else { panic!() };
    scores.log_loss
}

fn assert_close(found: &[f64], expected: &[f64]) {
    assert_eq!(found.len(), expected.len());
    assert!(found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-9));
}

#[test]
fn a_noisy_table_gets_a_smaller_and_better_forest() {
    let [(train, _), (test, _)] = [1, 2].map(|seed| coins(3000, seed, |x| 0.3 + 0.4 * x));
    let [tuned, full] = [true, false].map(|tune| fit(&forest().tune(tune), &train));
    assert_eq!(tuned, fit(&forest(), &train));
    assert!(leaves(&tuned) * 5 < leaves(&full));
    assert!(log_loss(&tuned, &test) < 0.5f64.ln().abs().min(log_loss(&full, &test) - 0.02));
}

#[test]
fn a_tuned_forest_is_the_forest_of_its_size_scaled_about_the_prior() {
    let (data, labels) = coins(1500, 3, |x| 0.1 + 0.5 * x);
    let tuned = fit(&forest(), &data);
    let tuning = tuned.tuning().unwrap();
    let plain = fit(&forest().tune(false).min_split(tuning.min_split().unwrap()), &data);
    let share = labels.iter().sum::<i64>() as f64 / 1500.0;
    let table = random_table(300, 9);
    let scaled = |(answer, prior): (f64, f64)| prior + tuning.factor() * (answer - prior);
    let priors = [1.0 - share, share].into_iter().cycle();
    let expected: Vec<f64> = predict(&plain, &table).into_iter().zip(priors).map(scaled).collect();
    assert_close(&predict(&tuned, &table), &expected);
    assert_close(&predict(&tuned, &table.select(&[0]).unwrap()), &expected[..2]);
}

#[test]
fn neither_threads_nor_shares_nor_a_file_change_a_tuned_forest() {
    let run = Run::new();
    let (classes, _) = coins(1200, 4, |x| 0.3 + 0.4 * x);
    for (data, settings) in
        [(classes, forest().threshold(Threshold::Auto)), (noisy_values(600, 4), forest().quantiles(true))]
    {
        let model = settings.fit(&data, run.threads(1)).unwrap();
        assert!(model.tuning().is_some());
        assert_eq!(model, settings.fit(&data, run.threads(3)).unwrap());
        assert_eq!(model, Model::from_bytes(&model.to_bytes(run).unwrap(), run).unwrap());
        let shares = [0..10, 10..40, 40..60].map(|trees| settings.fit_share(&data, trees, run).unwrap());
        let joined = shares[0].with_members(&shares, run).unwrap();
        assert_eq!(model, settings.complete(joined, &data, run).unwrap());
    }
}

#[test]
fn pure_noise_scores_at_chance_out_of_bag() {
    let (mut accuracy, mut r2) = (0.0, 0.0);
    for seed in 0..10 {
        let (data, _) = coins(400, seed, |_| 0.5);
        accuracy += out_of_bag_score(&fit(&forest(), &data), &data) / 10.0;
        let data = values(random_table(400, seed), &uniform(400, !seed));
        r2 += out_of_bag_score(&fit(&forest(), &data), &data) / 10.0;
    }
    assert!((accuracy - 0.5).abs() < 0.035 && r2.abs() < 0.01, "{accuracy} {r2}");
}

#[test]
fn tuning_keeps_the_balance_of_classes() {
    let [(train, _), (test, labels)] = [1, 2].map(|seed| coins(4000, seed, |x| 0.1 * x * x));
    let given = ClassWeights::Given(vec![vec![1.0, 30.0]]);
    for weights in [ClassWeights::BalancedDraws, ClassWeights::Balanced, ClassWeights::BalancedPerBag, given] {
        let model = fit(&forest().class_weights(weights.clone()), &train);
        let predicted = model.predict(test.table(), Run::new()).unwrap().classes(0);
        let found = predicted.iter().zip(&labels).filter(|&(&class, &label)| class == 1 && label == 1).count();
        let recall = found as f64 / labels.iter().sum::<i64>() as f64;
        assert!(model.tuning().is_some() && recall > 0.5, "{weights:?}: {recall}");
    }
}

#[test]
fn copies_of_rows_favour_deep_trees_unless_they_are_grouped() {
    let rows: Vec<usize> = (0..1500).map(|row| row % 300).collect();
    let noise = values(random_table(300, 5), &uniform(300, 6));
    let copies = noise.select(&rows).unwrap();
    let grouped = copies.clone().grouped(&Column::numbers(Vec::from_iter(rows.iter().map(|&row| row as f64)))).unwrap();
    let [plain, grouped] = [copies, grouped].map(|data| fit(&forest(), &data).tuning().unwrap().factor());
    assert!(plain >= 1.0 && grouped < 0.5, "{plain} {grouped}");
}

#[test]
fn heavy_rows_decide_the_tuning() {
    // The even rows follow their first feature, which has few values. The odd ones lie elsewhere, and are noise.
    let x: Vec<f64> = uniform(2000, 1).iter().enumerate().map(|(row, x)| x + (row % 2) as f64).collect();
    let y = x.iter().zip(uniform(2000, 2)).map(|(x, noise)| if *x < 1.0 { (x * 200.0).sin() } else { 4.0 * noise });
    let data = values(column(&x), &y.collect::<Vec<_>>());
    let size = |weights: [f64; 2]| {
        let weighted = data.clone().weighted(weights.repeat(1000)).unwrap();
        fit(&forest(), &weighted).tuning().unwrap().min_split().unwrap()
    };
    assert!(size([30.0, 1.0]) <= 10 && size([1.0, 30.0]) >= 50);
}

#[test]
fn predictions_stay_within_the_targets_and_above_zero() {
    let y: Vec<f64> =
        uniform(2400, 7).chunks(4).map(|row| (10.0 * row.iter().sum::<f64>() - 15.0).clamp(0.0, 12.0)).collect();
    let (data, fresh) = (values(random_table(600, 7), &y), random_table(2000, 8));
    assert!(fit(&forest(), &data).tuning().unwrap().factor() > 1.0);
    for criterion in [Criterion::SquaredError, Criterion::AbsoluteError, Criterion::Poisson] {
        let predicted = predict(&fit(&forest().criterion(criterion), &data), &fresh);
        assert!(predicted.iter().all(|value| (0.0..=12.0).contains(value)), "{criterion:?}");
    }
    let (clean, _) = coins(600, 7, f64::round);
    assert!(predict(&fit(&forest(), &clean), &fresh).iter().all(|&probability| probability > 0.0));
}

#[test]
fn absolute_error_falls_back_on_the_median_and_poisson_on_the_mean() {
    let y: Vec<f64> = uniform(2000, 3).iter().map(|draw| 100.0 * draw.powi(6)).collect();
    let data = values(random_table(2000, 4), &y);
    let [median, mean] = [100.0 / 64.0, 100.0 / 7.0];
    for (criterion, best) in [(Criterion::AbsoluteError, median), (Criterion::Poisson, mean)] {
        let predicted = predict(&fit(&forest().criterion(criterion), &data), &random_table(200, 5));
        let distance = predicted.iter().map(|value| (value - best).abs()).sum::<f64>() / 200.0;
        assert!(distance < 1.5, "{criterion:?}: {distance}");
    }
}

#[test]
fn some_forests_are_not_tuned_and_say_why() {
    let (data, _) = coins(300, 1, |x| x);
    let few = data.select(&Vec::from_iter(0..99)).unwrap();
    let few_with_weight = data.clone().weighted([1.0, 0.0, 0.0, 0.0].repeat(75)).unwrap();
    let cases = [
        (forest().vote(Vote::Hard), &data, "hard voting"),
        (forest().feature_sampling(FeatureSampling::Tree), &data, "once per tree"),
        (forest().trees(49), &data, "50 trees"),
        (forest(), &few, "100 rows"),
        (forest(), &few_with_weight, "100 rows"),
        (forest().bootstrap(false), &data, "bootstrap"),
        (forest().tune(false), &data, "without tuning"),
    ];
    for (settings, data, reason) in cases {
        let model = fit(&settings, data);
        assert!(model.tuning().is_none() && model.why_not_tuned().unwrap().contains(reason), "{reason}");
        assert_eq!(model, fit(&settings.tune(false), data));
    }
    assert!(fit(&Settings::new(Algorithm::Bagging), &data).tuning().is_some());
    assert!(forest().bootstrap(false).tune(true).check().is_err());
}

#[test]
fn limited_trees_are_only_scaled() {
    let (data, _) = coins(1000, 1, |_| 0.5);
    for settings in [forest().max_depth(6), forest().min_leaf(3), forest().min_split(5), forest().max_leaves(40)] {
        let tuned = fit(&settings, &data);
        assert!(tuned.tuning().is_some_and(|tuning| tuning.min_split().is_none() && tuning.factor() < 0.7));
        assert_eq!(leaves(&tuned), leaves(&fit(&settings.tune(false), &data)));
    }
}

#[test]
fn forests_that_were_tuned_apart_merge_and_are_explained() {
    let (run, table) = (Run::new(), random_table(50, 9));
    let classifiers = [coins(800, 1, |x| 0.2 + 0.2 * x).0, coins(800, 2, f64::round).0];
    for parts in [classifiers, [noisy_values(500, 1), values(random_table(500, 2), &uniform(500, 3))]] {
        let models = parts.map(|data| fit(&forest(), &data));
        let merged = Model::merge(&models, run).unwrap();
        let merged = Model::from_bytes(&merged.to_bytes(run).unwrap(), run).unwrap();
        let [first, second] = models.each_ref().map(|model| predict(model, &table));
        assert_close(
            &predict(&merged, &table),
            &Vec::from_iter(first.iter().zip(&second).map(|(a, b)| a.midpoint(*b))),
        );
        assert!(merged.why_not_tuned().unwrap().contains("tuned separately"));
        let members = models[0].members(run).unwrap();
        let mean = |slot: usize| members.iter().map(|member| predict(member, &table)[slot]).sum::<f64>() / 60.0;
        assert_close(&[mean(0), mean(7)], &[first[0], first[7]]);

        let expected = merged.expected_value(run).unwrap();
        let width = expected.len();
        let shap = merged.shap_values(&table, run).unwrap();
        let sums = shap.chunks(4 * width).flat_map(|row| {
            (0..width)
                .map(|slot| expected[slot] + row.iter().skip(slot).step_by(width).sum::<f64>())
                .collect::<Vec<_>>()
        });
        assert_close(&sums.collect::<Vec<_>>(), &predict(&merged, &table));
    }
}

#[test]
fn intervals_and_the_curve_are_those_of_the_tuned_forest() {
    let run = Run::new();
    let noisier = |seed| {
        let (table, y) = noisy(2000, seed);
        values(table, &y.iter().zip(uniform(2000, seed + 9)).map(|(y, noise)| y + 6.0 * noise).collect::<Vec<_>>())
    };
    let (train, test) = (noisier(1), noisier(2));
    let model = fit(&forest().quantiles(true), &train);
    assert!(model.tuning().unwrap().min_split() > Some(20));
    for model in [model, fit(&forest().quantiles(true).tune(false).min_leaf(100), &train)] {
        let bounds = model.predict_interval(test.table(), 0.9, run).unwrap();
        let truth = test.targets()[0].as_values().unwrap();
        let covered = bounds.iter().zip(truth).filter(|(bounds, y)| (bounds[0]..=bounds[1]).contains(y)).count();
        assert!((1770..1830).contains(&covered), "{covered}");
    }

    let split = train.hold_out(0.25, 0).unwrap();
    let (earlier, held_out) = split.divide(&train).unwrap();
    let last = *forest().curve(&train, &split, run).unwrap().held_out().last().unwrap();
    assert_close(&[last], &[score(&fit(&forest(), &earlier), &held_out)]);
}

#[test]
fn automatic_trees_are_judged_as_they_will_be_tuned() {
    let (data, _) = coins(1500, 1, |x| 0.45 + 0.1 * x);
    let automatic = fit(&Settings::default().auto_trees(), &data);
    let counted = fit(&Settings::default().trees(automatic.trees().len()), &data);
    assert_eq!(predict(&automatic, data.table()), predict(&counted, data.table()));
    let (data, _) = coins(1500, 1, |x| x);
    let [tuned, full] = [true, false].map(|tune| fit(&Settings::default().auto_trees().tune(tune), &data));
    assert!(tuned.trees().len() <= full.trees().len());
}

#[test]
fn with_times_the_latest_rows_choose() {
    // A slow wave is easy to fill in between known days, and impossible to continue.
    let days = range(1500);
    let y: Vec<f64> = days.iter().map(|day| (day / 12.0).sin()).collect();
    let plain = values(column(&days), &y);
    let timed = plain.clone().timed(days.clone()).unwrap();
    let width = |model: &Model| {
        let [low, high] = model.predict_interval(&column(&[1600.0]), 0.9, Run::new()).unwrap()[0];
        high - low
    };
    let [plain, timed] = [plain, timed].map(|data| fit(&forest().quantiles(true), &data));
    let later = column(&[1600.0]);
    assert!(predict(&timed, &later)[0].abs() < 0.6 * predict(&plain, &later)[0].abs());
    assert!(width(&plain) < 0.5 && width(&timed) > 1.5);
    assert_eq!(timed.training_rows(), Some(1500));
}

#[test]
fn a_tuned_forest_gains_trees_with_its_own_tuning() {
    let (data, _) = coins(1000, 1, |x| 0.3 + 0.4 * x);
    let first = fit(&forest(), &data);
    let more = forest().trees(80).fit_more(&first, &data, Run::new()).unwrap();
    assert_eq!((more.trees().len(), more.tuning()), (80, first.tuning()));
    assert!(forest().trees(80).tune(true).fit_more(&first, &data, Run::new()).is_err());
}

#[test]
fn the_scale_of_the_target_changes_no_choice() {
    let (table, y) = noisy(1000, 1);
    let y: Vec<f64> = y.iter().zip(uniform(1000, 7)).map(|(y, noise)| y + 3.0 * noise).collect();
    let [usual, tiny, huge] = [1.0, 1e-250, 1e250].map(|unit| {
        let model = reloaded(&fit(&forest(), &values(table.clone(), &Vec::from_iter(y.iter().map(|y| y * unit)))));
        model.tuning().map(|tuning| (tuning.min_split(), tuning.factor()))
    });
    assert!(usual.unwrap().0 > Some(2));
    assert_eq!([tiny, huge], [usual; 2]);
}

#[test]
fn latest_rows_that_cannot_judge_leave_the_choices_to_the_bags() {
    let (coins, _) = coins(600, 1, |x| x);
    let tied = |first: usize, second: usize| {
        Vec::from_iter((0..600).map(|row| f64::from(u8::from(row >= first) + u8::from(row >= second))))
    };
    let labelled = |is_positive: fn(i64) -> bool| {
        classes(column(&range(600)), &Vec::from_iter((0..600).map(|row| is_positive(row).into())))
    };
    let cases = [
        (coins.clone(), tied(598, 600)),
        (coins, tied(1, 3)),
        (labelled(|row| row > 490 && row % 50 > 10), range(600)),
        (labelled(|row| row < 400 && row % 50 < 10), range(600)),
    ];
    for (data, times) in cases {
        let [plain, timed] =
            [data.clone(), data.timed(times).unwrap()].map(|data| fit(&forest().threshold(Threshold::Auto), &data));
        assert_eq!((plain.tuning(), plain.decision()), (timed.tuning(), timed.decision()));
    }
}

#[test]
fn a_surprise_in_the_latest_rows_does_not_flatten_the_forest() {
    let x = uniform(600, 1);
    let y = Vec::from_iter(x.iter().enumerate().map(|(row, x)| if row < 480 { x - 0.5 } else { 0.5 - x }));
    let table = Table::from_columns(vec![Column::numbers(x), Column::numbers(range(600))]).unwrap();
    let data = values(table, &y).timed(range(600)).unwrap();
    assert_eq!(fit(&forest(), &data).tuning().unwrap().factor(), 0.5);
}

#[test]
fn a_noisy_output_of_a_large_scale_does_not_flatten_the_others() {
    let firsts = Vec::from_iter(uniform(1600, 1).into_iter().step_by(4));
    let noise = Vec::from_iter(uniform(400, 2).iter().map(|noise| 1000.0 * noise));
    let targets = [firsts, noise].map(|values| Target::values(values).unwrap());
    let data = Dataset::with_targets(random_table(400, 1), targets.into()).unwrap();
    assert!(out_of_bag_score(&fit(&forest(), &data), &data) > 0.5);
}
