//! Survival forests, and what every other call makes of them.

use silvan::data::{EventLabel, KaplanMeier, Outcome};
use silvan::evaluate::concordance;
use silvan::settings::Value;
use silvan::{
    Algorithm, Base, Baseline, Column, Criterion, Dataset, Familiarity, Method, Model, Monotonic, Run, Settings,
    Suspicion, Table, Target,
};

use crate::support::*;

/// Four uniform features. The first raises the hazard a lot and the second a little, and about half the rows are
/// censored.
fn patients(rows: usize, seed: u64) -> Dataset<'static> {
    let x = uniform(4 * rows, seed);
    let draws = uniform(2 * rows, !seed);
    let (times, events): (Vec<f64>, Vec<bool>) = (x.chunks(4).zip(draws.chunks(2)))
        .map(|(row, draws)| (-100.0 * draws[0].ln() / (4.0 * row[0] + row[1] - 2.5).exp(), 200.0 * draws[1]))
        .map(|(event, censoring)| (event.min(censoring).ceil(), event <= censoring))
        .unzip();
    survival(Table::from_rows(x, 4).unwrap(), &times, &events)
}

fn survival<'a>(table: Table<'a>, times: &[f64], events: &[bool]) -> Dataset<'a> {
    Dataset::new(table, Target::survival(times, events).unwrap()).unwrap()
}

fn outcomes<'d>(data: &'d Dataset) -> &'d [Outcome] {
    data.targets()[0].as_survival().unwrap()
}

fn forest() -> Settings {
    Settings::default().trees(40)
}

#[test]
fn a_forest_beats_guessing_out_of_bag_and_on_new_rows() {
    let data = patients(600, 0);
    let test = patients(600, 1);
    let model = fit(&forest(), &data);
    let out_of_bag = model.out_of_bag(&data, Run::new()).unwrap().evaluate().unwrap();
    for evaluation in [&out_of_bag[0], &model.evaluate(&test, Run::new()).unwrap()[0]] {
        let brier = evaluation.as_survival().unwrap().brier.clone().unwrap();
        assert!((0.7..0.82).contains(&evaluation.score()) && evaluation.beats_guessing(), "{evaluation:?}");
        assert!((0.6..0.85).contains(&(brier.model / brier.kaplan_meier)), "{brier:?}");
    }
    assert_eq!(score(&model, &test), concordance(outcomes(&test), &predict(&model, test.table()), None).unwrap());
    assert_eq!(model.scores_by_trees(&data, true, Run::new()).unwrap()[39], out_of_bag[0].score());
    assert_eq!(model.settings().get("min_leaf"), Some(&Value::Count(3)));

    let noise = Dataset::new(test.table().clone(), data.targets()[0].clone()).unwrap();
    assert!(!fit(&forest(), &noise).out_of_bag(&noise, Run::new()).unwrap().evaluate().unwrap()[0].beats_guessing());
}

#[test]
fn the_brier_score_of_the_kaplan_meier_curve_on_its_own_rows_is_its_variance() {
    // With the right censoring weights, a share S(t) of the weight survives t, whatever the ties.
    let data = patients(300, 2).weighted(uniform(300, 3)).unwrap();
    let stump = fit(&tree().min_leaf(300), &data);
    let brier = stump.evaluate(&data, Run::new()).unwrap()[0].as_survival().unwrap().brier.clone().unwrap();
    let curve = data.kaplan_meier(&Vec::from_iter(0..300)).unwrap();
    let variance = |step: usize| {
        let chance = curve.at(brier.from + (brier.to - brier.from) * (step as f64 / 99.0));
        chance * (1.0 - chance)
    };
    let mean = (0..99).map(|step| variance(step).midpoint(variance(step + 1))).sum::<f64>() / 99.0;
    assert_close(&[brier.model, brier.kaplan_meier], &[mean; 2], 1e-12);
    assert_eq!(stump.survival().unwrap().kaplan_meier(), &curve);
}

#[test]
fn curves_out_of_bag_are_those_of_the_trees_that_left_the_row_out() {
    let data = patients(80, 0);
    let times = [30.0, 5.0, 120.0];
    let model = fit(&forest().trees(4), &data);
    let found = model.out_of_bag(&data, Run::new()).unwrap().survival_at(&times).unwrap();
    let bags = Vec::from_iter(model.bags().unwrap());
    for (row, found) in found.chunks(3).enumerate() {
        match model.select_trees((0..4).filter(|&tree| !bags[tree].contains(&(row as u32))), Run::new()) {
            Ok(some) => {
                assert_eq!(some.survival_at(data.select(&[row]).unwrap().table(), &times, Run::new()).unwrap(), found)
            }
            Err(_) => assert!(found.iter().all(|chance| chance.is_nan())),
        }
    }
}

#[test]
fn a_row_has_the_same_curve_alone_and_among_many() {
    let data = patients(900, 0);
    let model = fit(&forest().max_depth(2), &data);
    let curves = |data: &Dataset| model.survival_at(data.table(), &[10.0, 50.0], Run::new()).unwrap();
    assert_eq!(curves(&data)[1400..1402], curves(&data.select(&[700]).unwrap()));
}

#[test]
fn only_the_order_of_the_times_and_the_ratios_of_the_weights_matter() {
    let data = patients(200, 0);
    let events = Vec::from_iter(outcomes(&data).iter().map(|outcome| outcome.is_event));
    let risks = |time_unit: f64, weight_unit: f64| {
        let times = Vec::from_iter(outcomes(&data).iter().map(|outcome| outcome.time * time_unit));
        let weights = Vec::from_iter(uniform(200, 1).into_iter().map(|weight| weight * weight_unit));
        let scaled = survival(data.table().clone(), &times, &events).weighted(weights).unwrap();
        predict(&fit(&forest().bootstrap(false), &scaled), data.table())
    };
    for (time_unit, weight_unit) in [(1e-300, 2f64.powi(-60)), (1e300, 2f64.powi(60)), (3.0, 2f64.powi(900))] {
        assert_eq!(risks(time_unit, weight_unit), risks(1.0, 1.0));
    }
}

#[test]
fn levels_are_ordered_by_their_hazard_and_groups_stay_together() {
    let levels = Vec::from_iter((0..400).map(|row| ["a", "b", "c", "d", "e", "f"][row % 6]));
    let times = Vec::from_iter(uniform(400, 0).iter().zip(0..).map(|(time, row)| time + f64::from(row % 2)));
    let data = survival(text_table(&levels), &times, &[true; 400]);
    let risks = predict(&fit(&tree().max_depth(1), &data), data.table());
    assert!(risks[0] > risks[1] && risks[..6] == [risks[0], risks[1]].repeat(3));

    let grouped = data.grouped(&Column::numbers(Vec::from_iter((0..400).map(|row| f64::from(row / 4))))).unwrap();
    assert!(out_of_bag_score(&fit(&forest(), &grouped), &grouped) > 0.7);
}

#[test]
fn a_model_comes_back_from_its_file_and_knows_its_rows() {
    let plain = patients(100, 0);
    let label = EventLabel { name: "status".into(), events: vec!["dead".into()], ..EventLabel::default() };
    let target = plain.targets()[0].clone().with_event_label(label.clone());
    let data = Dataset::new(plain.table().clone(), target).unwrap();
    let model = fit(&forest(), &data);
    assert_eq!(reloaded(&model), model);
    assert_eq!(reloaded(&model).survival().unwrap().event_label(), &label);
    let (times, flipped): (Vec<_>, Vec<_>) = outcomes(&data).iter().map(|row| (row.time, !row.is_event)).unzip();
    let other = survival(data.table().clone(), &times, &flipped);
    assert_eq!(model.familiarity(&other, Run::new()).unwrap(), Familiarity::New);
}

#[test]
fn forests_grow_on_and_join_only_over_the_same_times() {
    let data = patients(100, 0);
    let other = patients(100, 1);
    let half = fit(&forest().trees(20), &data);
    assert_eq!(forest().fit_more(&half, &data, Run::new()).unwrap(), fit(&forest(), &data));
    assert_refused(forest().fit_more(&half, &other, Run::new()), "other times");

    let settings = forest().trees(60);
    let shares = [0..25, 25..60].map(|trees| settings.fit_share(&data, trees, Run::new()).unwrap());
    let joined = shares[0].with_members(&shares, Run::new()).unwrap();
    assert_eq!(settings.complete(joined, &data, Run::new()).unwrap(), fit(&settings, &data));
    let prepared = settings.prepare(&data, Run::new()).unwrap();
    assert_eq!(settings.fit_prepared(&prepared, Run::new()).unwrap(), fit(&settings, &data));

    let merged = |with: Model| Model::merge(&[half.clone(), with], Run::new());
    assert_eq!(reloaded(&merged(fit(&forest().seed(1), &data)).unwrap()).trees().len(), 60);
    assert_refused(merged(fit(&forest(), &other)), "other training times");
    assert_refused(merged(fit(&forest(), &noisy_values(50, 0))), "predicts numbers, and the first survival");
    assert_refused(half.with_members(&[fit(&forest(), &other)], Run::new()), "survival times differ");
}

#[test]
fn explanations_serve_the_risk() {
    let data = patients(600, 0);
    let model = fit(&forest(), &data);
    let shap = model.shap_values(data.table(), Run::new()).unwrap();
    let base = model.expected_value(Run::new()).unwrap()[0];
    let sums = Vec::from_iter(shap.chunks(4).map(|row| base + row.iter().sum::<f64>()));
    assert_close(&sums, &predict(&model, data.table()), 1e-8);

    let importance = model.oob_importance(&data, Run::new()).unwrap();
    assert!((0.15..0.3).contains(&importance.means[0]) && importance.means[3].abs() < 0.02, "{importance:?}");
    assert_eq!(model.rank_features(&patients(600, 1), Run::new()).unwrap().order[0], 0);
    assert_eq!(model.diagnose(&data, Run::new()).unwrap().suspects, []);
}

#[test]
fn a_column_that_gives_away_the_event_or_its_time_is_a_suspect() {
    let data = patients(400, 0);
    let cause = |row: &Outcome| if row.is_event { 1.0 } else { f64::NAN };
    let end = |row: &Outcome| row.time + 0.5;
    for (leak, suspicion) in [(cause as fn(&Outcome) -> f64, Suspicion::MissingValues), (end, Suspicion::Values)] {
        let columns = [uniform(400, 5), outcomes(&data).iter().map(leak).collect()].map(Column::numbers);
        let leaky = Dataset::new(Table::from_columns(columns.into()).unwrap(), data.targets()[0].clone()).unwrap();
        assert_eq!(fit(&forest(), &leaky).diagnose(&leaky, Run::new()).unwrap().suspects, [(1, suspicion)]);
    }
}

#[test]
fn a_hold_out_takes_its_share_of_the_events_and_the_model_keeps_both_scores() {
    let events = Vec::from_iter((0..200).map(|row| row % 10 == 0));
    let data = survival(column(&range(200)), &range(200), &events);
    let split = data.hold_out(0.25, 0).unwrap();
    let tested = forest().fit_and_test(&data, &split, Run::new()).unwrap();
    assert_eq!(tested.evaluation.as_survival().unwrap().events, 5);
    let keys =
        Vec::from_iter(reloaded(&tested.model).held_out().unwrap().scores.iter().map(|score| score.metric.key()));
    assert_eq!(keys, ["concordance", "integrated_brier_score"]);
    assert_eq!(Method::Guessing.trial(&data, &split, Run::new()).unwrap().score, 0.5);
}

#[test]
fn bad_targets_and_tables_without_events_are_refused() {
    for time in [-1.0, f64::NAN, f64::INFINITY] {
        assert_refused(Target::survival(&[1.0, time], &[true; 2]), "in row 1");
    }
    assert_refused(Target::survival(&[1.0], &[true; 2]), "2 events for 1 times");
    let data = patients(30, 0);
    assert_refused(Dataset::with_targets(data.table().clone(), [data.targets(); 2].concat()), "the only one");

    let censored = survival(data.table().clone(), &range(30), &[false; 30]);
    assert_refused(forest().fit(&censored, Run::new()), "no row has an event");
    let weights = Vec::from_iter(outcomes(&data).iter().map(|row| f64::from(!row.is_event)));
    assert_refused(forest().fit(&data.clone().weighted(weights).unwrap(), Run::new()), "no row has an event");
    let model = fit(&forest(), &data);
    assert_refused(model.evaluate(&censored, Run::new()), "no row has an event that another row outlives");
    let curve = KaplanMeier::of(outcomes(&censored), None).unwrap();
    assert_eq!((curve.at(99.0), curve.median()), (1.0, None));
    for times in [&[][..], &[-1.0], &[f64::NAN]] {
        assert_refused(model.survival_at(data.table(), times, Run::new()), "times must be");
    }

    let last_only = survival(data.table().clone(), &range(30), &Vec::from_iter((0..30).map(|row| row == 29)));
    let model = fit(&forest(), &last_only);
    assert_refused(model.out_of_bag(&last_only, Run::new()).unwrap().evaluate(), "no out-of-bag result");
    assert_eq!(model.diagnose(&last_only, Run::new()).unwrap().permutation, None);
}

#[test]
fn nothing_takes_censored_times_for_plain_values() {
    let data = patients(120, 0);
    let refuse = |settings: Settings, words| assert_refused(settings.fit(&data, Run::new()), words);
    for algorithm in [Algorithm::AdaBoost, Algorithm::Boosting, Algorithm::Auto] {
        refuse(Settings::new(algorithm), "censored times");
    }
    refuse(forest().criterion(Criterion::SquaredError), "must be log-rank");
    refuse(forest().base(Base::C45), "base");
    refuse(forest().auto_trees(), "for survival");
    let constrained = forest().monotonic(vec![Monotonic::Increasing; 4]);
    for settings in [forest().tune(true), forest().quantiles(true), forest().ccp_alpha(0.1), constrained] {
        refuse(settings, "does not apply to survival");
    }
    assert_refused(Baseline::Ridge.fit(&data, Run::new()), "censored times");

    let plain = values(data.table().clone(), &range(120));
    assert_refused(forest().criterion(Criterion::LogRank).fit(&plain, Run::new()), "is for survival");
    let model = fit(&forest(), &data);
    let regression = fit(&forest(), &plain);
    for (model, data, words) in [(&model, &plain, "has no events"), (&regression, &data, "not of survival")] {
        assert_refused(model.evaluate(data, Run::new()), words);
        assert_refused(model.rank_features(data, Run::new()), words);
        assert_refused(model.diagnose(data, Run::new()), words);
        assert_refused(model.scores_by_trees(data, false, Run::new()), words);
        assert_refused(forest().trees(50).fit_more(model, data, Run::new()), words);
    }
    assert_refused(regression.survival_at(data.table(), &[1.0], Run::new()), "survival curves");
    assert_refused(model.predict_interval(data.table(), 0.9, Run::new()), "curves in place of");
    assert_refused(model.predict_quantiles(data.table(), &[0.5], Run::new()), "curves in place of");
    assert_refused(model.pruning_path(0), "no impurity");
}
