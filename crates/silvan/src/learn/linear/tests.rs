use std::cell::Cell;
use std::ops::ControlFlow;

use super::Baseline;
use crate::{Column, Dataset, Error, Progress, Run, Synthetic, Table, Target};

const SIZES: [f64; 8] = [1.0, 2.0, f64::NAN, 4.0, 5.0, 7.0, 8.0, 9.0];
const KINDS: [Option<&str>; 8] = [Some("a"), Some("b"), Some("a"), None, Some("b"), Some("a"), Some("b"), Some("b")];
const VALUES: [f64; 8] = [3.0, 5.0, 4.0, 9.0, 12.0, 13.0, 18.0, 21.0];

fn table(sizes: &[f64], kinds: &[Option<&str>]) -> Table<'static> {
    Table::from_columns(vec![Column::numbers(sizes.to_vec()), Column::text(kinds.iter().copied())]).unwrap()
}

/// The predictions for a plain row, and for one with a missing value and a new level.
fn predict(baseline: Baseline, target: Target, rescale: impl Fn(f64) -> f64) -> Vec<f64> {
    let data = Dataset::new(table(&SIZES.map(&rescale), &KINDS), target).unwrap();
    let model = baseline.fit(&data, Run::new()).unwrap();
    assert!(model.is_solved());
    model.predict(&table(&[rescale(3.0), f64::NAN], &[Some("b"), Some("new")]), Run::new()).unwrap()
}

#[track_caller]
fn assert_near(found: &[f64], expected: &[f64]) {
    let is_near = found.len() == expected.len() && found.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3);
    assert!(is_near, "{found:?} is not {expected:?}");
}

/// The numbers are scikit-learn 1.10's, after mean filling, standardising and one-hot coding.
#[test]
fn solutions_are_scikit_learns() {
    let (two, three) = ([0, 0, 1, 0, 1, 0, 1, 1], [0, 0, 1, 2, 1, 2, 1, 2]);
    let margins = |baseline, labels: [i64; 8]| predict(baseline, Target::integers(labels).unwrap(), |size| size);
    assert_near(&margins(Baseline::Logistic, two), &[0.34949, -0.34949, 0.12801, -0.12801]);
    assert_near(&margins(Baseline::LinearSvm, two), &[0.11974, -0.11974, 0.10945, -0.10945]);
    assert_near(&margins(Baseline::Logistic, three), &[0.35241, 0.20865, -0.56106, -0.62615, 0.23415, 0.392]);
    assert_near(&margins(Baseline::LinearSvm, three), &[0.20258, -0.24342, -1.38485, -0.66769, -0.26497, -0.03751]);
    assert_near(&predict(Baseline::Ridge, Target::values(&VALUES[..]).unwrap(), |size| size), &[8.39919, 10.48367]);
}

#[test]
fn scale_and_offset_matter_only_to_rounding() {
    for (scale, offset) in [(1e-200, 0.0), (1e200, 0.0), (1.0, 1e12)] {
        let rescale = |value: f64| value * scale + offset;
        let predictions = predict(Baseline::Ridge, Target::values(VALUES.map(rescale).to_vec()).unwrap(), rescale);
        assert_near(
            &predictions.iter().map(|value| (value - offset) / scale).collect::<Vec<_>>(),
            &[8.39919, 10.48367],
        );
    }
}

#[test]
fn constant_and_empty_columns_and_targets_do_no_harm() {
    let columns = || Table::from_columns(vec![Column::numbers(vec![0.1; 3]), Column::numbers(vec![f64::NAN; 3])]);
    for (baseline, target, score) in [
        (Baseline::Ridge, Target::values(vec![0.1; 3]), 1.0),
        (Baseline::Logistic, Target::integers([7; 3]), 1.0),
        (Baseline::LinearSvm, Target::integers([0, 1, 1]), 2.0 / 3.0),
    ] {
        let data = Dataset::new(columns().unwrap(), target.unwrap()).unwrap();
        let model = baseline.fit(&data, Run::new()).unwrap();
        assert_eq!((model.score(&data, Run::new()).unwrap(), model.is_solved()), (score, true), "{baseline:?}");
    }
}

#[test]
fn weights_decide_between_rows_that_disagree() {
    let data = Dataset::new(Table::from_rows(vec![0.0; 3], 1).unwrap(), Target::values(vec![0.0, 8.0, 99.0]).unwrap());
    let data = data.unwrap().weighted(vec![3e300, 1e300, 0.0]).unwrap();
    let model = Baseline::Ridge.fit(&data, Run::new()).unwrap();
    assert_near(&model.predict(data.table(), Run::new()).unwrap(), &[2.0; 3]);
}

#[test]
fn threads_change_no_bit() {
    let data = Synthetic::classification().rows(2500).features(4).classes(3).dataset().unwrap();
    let fit = |threads| Baseline::Logistic.fit(&data, Run::new().threads(threads)).unwrap().coefficients;
    assert_eq!(fit(1), fit(3));
}

#[test]
fn related_columns_and_rare_levels_take_few_steps() {
    let wave = |row: usize, pace: usize| (row * pace % 101) as f64;
    let near_copy =
        |pace| Column::numbers((0..2000).map(|row| wave(row, 7) + wave(row, pace) / 20.0).collect::<Vec<_>>());
    let levels = |base: usize| {
        Column::numbers((1..=2000usize).map(|row| f64::from(row.ilog(base))).collect::<Vec<_>>()).into_categorical()
    };
    let table = Table::from_columns(vec![near_copy(11), levels(2), near_copy(13), levels(4), near_copy(17)]).unwrap();
    let labels = (0..2000).map(|row| i64::from(wave(row, 7) + wave(row, 11) + 2.0 * wave(row, 29) > 200.0));
    let data = Dataset::new(table, Target::integers(labels).unwrap()).unwrap();
    for baseline in [Baseline::Logistic, Baseline::LinearSvm] {
        let steps = Cell::new(0);
        let count = |progress: Progress| {
            steps.set(progress.done);
            ControlFlow::Continue(())
        };
        assert!(baseline.fit(&data, Run::new().observer(&count)).unwrap().is_solved());
        assert!(steps.get() <= 25, "{baseline:?} took {} steps", steps.get());
    }
}

fn with_ids(rows: usize, classes: i64) -> Dataset<'static> {
    let ids = Column::numbers((0..rows).map(|row| row as f64).collect::<Vec<_>>()).into_categorical();
    let labels: Vec<i64> = (0..rows as i64).map(|row| row % classes).collect();
    let signal = Column::numbers(labels.iter().map(|&label| label as f64).collect::<Vec<_>>());
    Dataset::new(Table::from_columns(vec![ids, signal]).unwrap(), Target::integers(labels).unwrap()).unwrap()
}

#[test]
fn an_id_column_is_solved_without_a_dense_matrix() {
    let data = with_ids(50_000, 2);
    let model = Baseline::Logistic.fit(&data, Run::new()).unwrap();
    assert_eq!((model.score(&data, Run::new()).unwrap(), model.is_solved()), (1.0, true));
}

#[test]
fn unsuited_input_is_refused() {
    assert!(matches!(Baseline::Logistic.fit(&with_ids(4000, 4000), Run::new()), Err(Error::TooLarge { .. })));
    assert!(matches!(Baseline::Ridge.fit(&with_ids(4, 2), Run::new()), Err(Error::Data(_))));
    let sparse = Table::from_sparse_rows(vec![0, 1], vec![0], vec![1.0], 1).unwrap();
    let sparse = Dataset::new(sparse, Target::values(vec![1.0]).unwrap()).unwrap();
    assert!(Baseline::Ridge.fit(&sparse, Run::new()).unwrap_err().to_string().contains("sparse"));
    let infinite = Dataset::new(table(&[f64::INFINITY], &[None]), Target::values(vec![1.0]).unwrap()).unwrap();
    assert!(matches!(Baseline::Ridge.fit(&infinite, Run::new()), Err(Error::Infinite { .. })));
}
