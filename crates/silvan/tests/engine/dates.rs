//! The parts of dates that a tuned forest splits by.

use silvan::data::{DatePart, Unit};
use silvan::{Algorithm, Column, Dataset, MaxFeatures, Model, Monotonic, Run, Settings, Table};

use crate::support::*;

const DAY: f64 = 86_400.0;
/// Monday, 1 January 2018.
const START: f64 = 1_514_764_800.0;

fn dates(seconds: Vec<f64>) -> Column<'static> {
    Column::Numeric { values: seconds.into(), unit: Unit::Time }
}

/// A date that moves on by `step` days in each of these rows, and a target that follows from the days since the start.
fn series(rows: std::ops::Range<usize>, step: f64, noise: f64, target: impl Fn(f64) -> f64) -> Dataset<'static> {
    let days = Vec::from_iter(rows.clone().map(|row| row as f64 * step));
    let noisy = days.iter().zip(uniform(rows.len(), rows.end as u64)).map(|(&day, draw)| target(day) + noise * draw);
    let table = Table::from_columns(vec![dates(days.iter().map(|day| START + day * DAY).collect())]);
    values(table.unwrap(), &Vec::from_iter(noisy))
}

fn weekend(day: f64) -> f64 {
    f64::from(day % 7.0 >= 5.0)
}

/// The columns of a noise, of a date with missing values, and of a number, and a target that every part bears on.
fn busy(rows: usize, step: f64) -> ([Vec<f64>; 3], Vec<f64>) {
    let days = Vec::from_iter((0..rows).map(|row| row as f64 * step));
    let number = uniform(rows, 1);
    let effect = |(&day, number): (&f64, &f64)| weekend(day) + day.fract() + (day % 365.25) / 365.0 + number;
    let target = days.iter().zip(&number).map(effect).collect();
    let seconds = days.iter().enumerate().map(|(row, day)| if row % 19 == 3 { f64::NAN } else { START + day * DAY });
    ([uniform(rows, 2), seconds.collect(), number], target)
}

fn busy_table([noise, seconds, number]: [Vec<f64>; 3]) -> Table<'static> {
    let columns = vec![Column::numbers(noise), dates(seconds), Column::numbers(number)];
    Table::from_columns(columns).unwrap().named(["noise", "at", "number"]).unwrap()
}

fn busy_data() -> Dataset<'static> {
    let (columns, target) = busy(900, 1.37);
    values(busy_table(columns), &target)
}

fn forest() -> Settings {
    Settings::default().trees(50)
}

fn parts(model: &Model) -> Vec<DatePart> {
    model.date_parts().iter().map(|&(_, part)| part).collect()
}

#[test]
fn daily_weekly_and_yearly_patterns_are_learnt_for_later_rows() {
    type Pattern = fn(f64) -> f64;
    let patterns: [(f64, Pattern); 3] = [
        (1.0 / 24.0, |day| f64::from(day.fract() > 0.6)),
        (1.0, weekend),
        (3.0, |day| f64::from(day % 365.25 > 200.0)),
    ];
    for (step, pattern) in patterns {
        let earlier = series(0..600, step, 0.3, pattern);
        let later = series(600..750, step, 0.3, pattern);
        let timed = earlier.clone().timed(range(600)).unwrap();
        assert!(score(&fit(&forest(), &earlier), &later) > 0.85, "{step}");
        assert!(score(&fit(&forest(), &timed), &later) > 0.85, "{step}");
        let untuned = fit(&forest().tune(false), &earlier);
        assert!(untuned.date_parts().is_empty() && score(&untuned, &later) < 0.1, "{step}");
    }
}

#[test]
fn a_plain_trend_predicts_later_rows_as_well_as_without_parts() {
    // Each series ends with a cycle, so that a part which stood in for the trend would send the later rows far back.
    for (step, rows) in [(1.0, 1096), (1.0, 140), (1.0 / 24.0, 336), (7.0, 209), (30.4375, 120)] {
        for noise in [0.0, 0.1, 1.0] {
            let seconds = Vec::from_iter((0..rows + rows / 5).map(|row| START + row as f64 * step * DAY));
            let squared_error = |unit, seed| {
                let draws = uniform(seconds.len(), seed).into_iter().enumerate();
                let truths = Vec::from_iter(draws.map(|(row, draw)| row as f64 / rows as f64 + noise * draw));
                let [earlier, later] = [&seconds[..rows], &seconds[rows..]].map(|seconds| {
                    Table::from_columns(vec![Column::Numeric { values: seconds.into(), unit }]).unwrap()
                });
                let predicted = predict(&fit(&forest(), &values(earlier, &truths[..rows])), &later);
                predicted.iter().zip(&truths[rows..]).map(|(a, b)| (a - b) * (a - b)).sum::<f64>()
            };
            let [with_parts, without] =
                [Unit::Time, Unit::Number].map(|unit| (0..8).map(|seed| squared_error(unit, seed)).sum::<f64>().sqrt());
            let allowed = if noise == 0.0 { 1.0 } else { 1.03 };
            assert!(with_parts <= allowed * without, "{with_parts} > {without} at step {step} and noise {noise}");
        }
    }
}

#[test]
fn every_walk_and_layout_ends_where_the_rules_lead() {
    let model = fit(&forest(), &busy_data());
    assert_eq!(parts(&model), [DatePart::TimeOfDay, DatePart::Weekday, DatePart::DayOfYear]);
    for rows in [1, 5, 30, 700] {
        let (columns, _) = busy(rows, 2.113);
        let cells = Vec::from_iter((0..rows).flat_map(|row| columns.iter().map(move |column| column[row])));
        let end = |row: &[f64], tree: &silvan::model::Tree| {
            let next = |&node: &usize| tree.branching(node).map(|split| tree.child(&split, row[split.feature]));
            std::iter::successors(Some(0), next).last().unwrap() as u32
        };
        let expected = Vec::from_iter(cells.chunks(3).flat_map(|row| model.trees().map(move |tree| end(row, tree))));
        let starts = Vec::from_iter((0..=rows).map(|row| 3 * row));
        let sparse = Table::from_sparse_rows(starts, [0, 1, 2].repeat(rows), &cells, 3).unwrap();
        for table in [busy_table(columns), Table::from_rows(&cells, 3).unwrap(), sparse] {
            assert_eq!(model.leaves(&table, Run::new()).unwrap(), expected);
        }
    }
}

#[test]
fn explanations_speak_of_the_one_column() {
    let data = busy_data();
    let model = fit(&forest(), &data);
    let shap = model.shap_values(data.table(), Run::new()).unwrap();
    let start = model.expected_value(Run::new()).unwrap()[0];
    let sums = Vec::from_iter(shap.chunks(3).map(|row| start + row.iter().sum::<f64>()));
    assert_close(&sums, &predict(&model, data.table()), 1e-9);
    for worth in [model.importances(Run::new()).unwrap(), model.oob_importance(&data, Run::new()).unwrap().means] {
        assert!(worth.len() == 3 && worth[1] > 2.0 * worth[2] && worth[2] > worth[0], "{worth:?}");
    }

    let weekly = fit(&forest(), &series(0..300, 1.0, 0.0, weekend));
    let week = series(700..707, 1.0, 0.0, weekend);
    let dependence = weekly.partial_dependence(week.table(), 0, 7, Run::new()).unwrap();
    assert_close(&dependence.means, &[0.0, 0.0, 0.0, 0.0, 0.0, 1.0, 1.0], 0.01);
}

#[test]
fn threads_files_shares_and_prepared_tables_give_one_model() {
    let data = busy_data();
    let settings = forest();
    let model = settings.fit(&data, Run::new().threads(1)).unwrap();
    assert!(settings.fit(&data, Run::new().threads(3)).unwrap() == model);
    assert!(reloaded(&model) == model);
    assert!(model.with_members(&model.members(Run::new()).unwrap(), Run::new()).unwrap().trees().eq(model.trees()));

    let shares = [0..30, 30..50].map(|trees| reloaded(&settings.fit_share(&data, trees, Run::new()).unwrap()));
    let joined = shares[0].with_members(&shares, Run::new()).unwrap();
    assert!(settings.complete(joined, &data, Run::new()).unwrap().trees().eq(model.trees()));

    for preparing in [forest(), forest().tune(false)] {
        let prepared = preparing.prepare(&data, Run::new()).unwrap();
        for fitting in [forest(), forest().tune(false)] {
            assert!(fitting.fit_prepared(&prepared, Run::new()).unwrap() == fit(&fitting, &data));
        }
    }

    let more = forest().trees(60).fit_more(&model, &data, Run::new()).unwrap();
    assert_eq!(parts(&more.select_trees(50..60, Run::new()).unwrap()), parts(&model));
}

/// Best-first growth splits every node alone, and a limit on the depth keeps the tuning from cutting the trees.
#[test]
fn small_nodes_try_parts_in_cohorts_as_they_do_alone() {
    let (columns, target) = busy(300, 4.37);
    let labels = Vec::from_iter(target.iter().map(|&value| value as i64));
    for data in [values(busy_table(columns.clone()), &target), classes(busy_table(columns), &labels)] {
        for algorithm in [Algorithm::Forest, Algorithm::ExtraTrees] {
            let settings = Settings::new(algorithm).trees(50).bootstrap(true).tune(true).max_depth(99);
            let settings = settings.max_features(MaxFeatures::Count(2));
            let [together, alone] = [fit(&settings, &data), fit(&settings.max_leaves(usize::MAX), &data)];
            assert_eq!(parts(&together).len(), 3);
            for (together, alone) in together.trees().zip(alone.trees()) {
                assert!((0..together.nodes()).all(|node| together.branching(node) == alone.branching(node)));
            }
        }
    }
}

#[test]
fn models_of_other_parts_and_orders_of_columns_merge() {
    let data = busy_data();
    let ([noise, seconds, number], target) = busy(200, 1.0);
    let turned = Table::from_columns(vec![dates(seconds), Column::numbers(number), Column::numbers(noise)]).unwrap();
    let turned = values(turned.named(["at", "number", "noise"]).unwrap(), &target);
    let models = [fit(&forest().tune(false), &data), fit(&forest().seed(1), &turned), fit(&forest().seed(2), &data)];
    assert_eq!(models[1].date_parts(), [(0, DatePart::Weekday)]);
    let each = models.each_ref().map(|model| predict(model, data.table()));
    let means = Vec::from_iter((0..data.rows()).map(|row| each.iter().map(|of_model| of_model[row] / 3.0).sum()));
    assert_close(&predict(&reloaded(&Model::merge(&models, Run::new()).unwrap()), data.table()), &means, 1e-9);
}

#[test]
fn a_constrained_date_has_no_parts_and_other_constraints_hold_beside_them() {
    let data = busy_data();
    for constrained in [1, 2] {
        let mut constraints = vec![Monotonic::Free; 3];
        constraints[constrained] = Monotonic::Increasing;
        let model = fit(&forest().monotonic(constraints), &data);
        assert_eq!(model.date_parts().is_empty(), constrained == 1);
        let (mut columns, _) = busy(500, 2.3);
        columns[constrained].retain(|value| !value.is_nan());
        columns[constrained].sort_by(f64::total_cmp);
        let rows = columns[constrained].len();
        for other in (0..3).filter(|&other| other != constrained) {
            columns[other] = vec![columns[other][100]; rows];
        }
        assert!(predict(&model, &busy_table(columns)).is_sorted());
    }
}

/// Such a table keeps no list of the values of a part that has many.
#[test]
fn a_large_table_splits_between_times_of_day() {
    let seconds = Vec::from_iter(uniform(4000, 1).iter().map(|draw| START + draw * 10.0 * DAY));
    let target = Vec::from_iter(seconds.iter().map(|at| f64::from(at % DAY > 30_000.0)));
    let columns = [dates(seconds)].into_iter().chain((0..270).map(|_| Column::numbers(vec![0f32; 4000])));
    let data = values(Table::from_columns(columns.collect()).unwrap(), &target);
    assert!(out_of_bag_score(&fit(&forest(), &data), &data) > 0.99);
}
