//! Drift is found where it was planted, and nowhere else.

use std::ops::Range;

use silvan::data::Unit;
use silvan::explain::Portion;
use silvan::{Algorithm, Column, Dataset, Model, Run, Settings, Synthetic, Table, Target};

const NUMBER: usize = 0;
const LEVEL: usize = 1;
const DATE: usize = 2;
const ID: usize = 3;
const NOISE: usize = 4;

/// Uniform from 0 to 1.
fn random(row: usize, salt: u64) -> f64 {
    let mixed = (row as u64 * 7919 + salt + 1).wrapping_mul(0x9E37_79B9_7F4A_7C15);
    ((mixed ^ mixed >> 29).wrapping_mul(0xBF58_476D_1CE4_E5B9) >> 11) as f64 / (1u64 << 53) as f64
}

fn level(row: usize) -> &'static str {
    ["a", "b", "c", "d"][(4.0 * random(row, 1)) as usize]
}

/// Its date and id rise with the row.
fn columns(rows: Range<usize>) -> Vec<Column<'static>> {
    let numbers = |value: fn(usize) -> f64| Vec::from_iter(rows.clone().map(value));
    vec![
        Column::numbers(numbers(|row| if random(row, 2) < 0.05 { f64::NAN } else { random(row, 0) })),
        Column::text(rows.clone().map(level).map(Some)),
        Column::Numeric { values: numbers(|row| 1.6e9 + 3600.0 * row as f64).into(), unit: Unit::Time },
        Column::numbers(numbers(|row| 500.0 + 7.0 * row as f64)),
        Column::numbers(numbers(|row| random(row, 3))),
    ]
}

/// It depends on all but the noise.
fn fitted(rows: usize, settings: Settings) -> Model {
    let target = |row| random(row, 0) + 0.7 * f64::from(level(row) == "a") + row as f64 / rows as f64;
    let target = Target::values(Vec::from_iter((0..rows).map(target))).unwrap();
    settings.fit(&Dataset::new(Table::from_columns(columns(0..rows)).unwrap(), target).unwrap(), Run::new()).unwrap()
}

fn forest(rows: usize) -> Model {
    fitted(rows, Settings::default().trees(10))
}

/// The drift of 300 later rows, of which one column is replaced.
fn drift_with(model: &Model, feature: usize, column: Column<'static>) -> Vec<(usize, Portion)> {
    let mut columns = columns(50_000..50_300);
    columns[feature] = column;
    let shifts = model.drift(&Table::from_columns(columns).unwrap(), Run::new()).unwrap();
    shifts.into_iter().map(|shift| (shift.feature, shift.portion)).collect()
}

fn changed(change: impl Fn(f64) -> f64) -> Column<'static> {
    Column::numbers(Vec::from_iter((0..300).map(|row| change(random(row, 9)))))
}

#[test]
fn later_rows_like_the_training_rows_raise_no_alarm_at_any_size() {
    for model in [40, 300, 3000].map(forest) {
        let mut start = 10_000;
        for rows in [1, 2, 5, 10, 11, 20, 50, 200, 1000].repeat(30).into_iter().chain([20_000]) {
            let table = Table::from_columns(columns(start..start + rows)).unwrap();
            assert_eq!(model.drift(&table, Run::new()).unwrap(), [], "{rows} rows from {start}");
            start += rows;
        }
    }
}

#[test]
fn each_kind_of_planted_drift_is_found_and_told_apart() {
    for model in [forest(2000), fitted(2000, Settings::new(Algorithm::Boosting).tune(false).trees(30))] {
        let of_number = |change: fn(f64) -> f64| drift_with(&model, NUMBER, changed(change));
        assert!(matches!(of_number(|x| x + 0.3)[..], [(NUMBER, Portion::Above(_) | Portion::AtLeast(_))]));
        assert!(matches!(of_number(|x| x / 100.0)[..], [(NUMBER, Portion::Below(_) | Portion::AtMost(_))]));
        assert_eq!(of_number(|x| 0.5 + 4.0 * (x - 0.5)).len(), 1);
        assert_eq!(of_number(|x| if x < 0.3 { f64::NAN } else { (x - 0.3) / 0.7 }), [(NUMBER, Portion::Missing)]);
        assert_eq!(of_number(|x| x + 0.03), []);

        let of_level = |other| {
            drift_with(
                &model,
                LEVEL,
                Column::text((0..300).map(|row| Some(if row % 2 == 0 { other } else { level(row) }))),
            )
        };
        assert_eq!(of_level("c"), [(LEVEL, Portion::Levels { common: vec![2], has_rare: false })]);
        assert_eq!(of_level("new"), [(LEVEL, Portion::Levels { common: vec![], has_rare: true })]);
        assert_eq!(drift_with(&model, NOISE, changed(|x| x + 5.0)), []);
    }
}

#[test]
fn dates_and_ids_may_advance_but_not_go_missing() {
    let model = forest(2000);
    let later = Table::from_columns(columns(5000..5300)).unwrap();
    let beyond = model.out_of_range(&later, Run::new()).unwrap();
    let advancing = beyond.iter().filter(|found| found.are_many && found.advances).map(|found| found.feature);
    assert_eq!(Vec::from_iter(advancing), [DATE, ID]);
    assert_eq!(drift_with(&model, ID, changed(|_| f64::NAN)), [(ID, Portion::Missing)]);
}

#[test]
fn neither_float_width_nor_a_pattern_in_the_rows_looks_like_drift() {
    for rows in [768, 1024, 1536] {
        let values = Vec::from_iter((0..rows).map(|row| [0.1, 0.2, 0.3][row % 3]));
        let data = Dataset::new(Table::from_rows(&values[..], 1).unwrap(), Target::values(values.clone()).unwrap());
        let model = Settings::default().trees(3).fit(&data.unwrap(), Run::new()).unwrap();
        let narrow = Table::from_rows(Vec::from_iter(values.iter().map(|&value| value as f32)), 1).unwrap();
        let [shift] = &model.shifts(&narrow, Run::new()).unwrap()[..] else { panic!("one feature has one shift") };
        assert!((shift.share - shift.trained_share).abs() < 0.05, "{shift:?}");
    }
}

#[test]
fn a_wide_table_keeps_the_features_that_matter_in_any_layout() {
    const ROWS: usize = 200;
    const WIDTH: usize = 1000;
    let cell = |row: usize, column: usize| (random(row * WIDTH + column, 0) - 0.5).max(0.0);
    let matrix = Vec::from_iter((0..ROWS * WIDTH).map(|at| cell(at / WIDTH, at % WIDTH)));
    let column = |column| Column::numbers(Vec::from_iter((0..ROWS).map(|row| cell(row, column))));
    let stored = Vec::from_iter((0..matrix.len()).filter(|&at| matrix[at] != 0.0));
    let starts = Vec::from_iter((0..=ROWS).map(|row| stored.partition_point(|&at| at < row * WIDTH)));
    let places = Vec::from_iter(stored.iter().map(|at| (at % WIDTH) as u32));
    let [dense, by_column, sparse] = [
        Table::from_rows(&matrix[..], WIDTH),
        Table::from_columns((0..WIDTH).map(column).collect()),
        Table::from_sparse_rows(starts, places, Vec::from_iter(stored.iter().map(|&at| matrix[at])), WIDTH),
    ]
    .map(|table| {
        let target = Target::values(Vec::from_iter((0..ROWS).map(|row| cell(row, 900)))).unwrap();
        Settings::new(Algorithm::Tree).fit(&Dataset::new(table.unwrap(), target).unwrap(), Run::new()).unwrap()
    });
    assert!(dense == by_column && dense == sparse);
    let moved = Table::from_rows(Vec::from_iter(matrix.iter().map(|value| value + 1.0)), WIDTH).unwrap();
    assert_eq!(dense.drift(&moved, Run::new()).unwrap()[0].feature, 900);
}

#[test]
fn the_summary_is_saved_and_lasts_as_long_as_the_trees_share_their_rows() {
    let model = forest(500);
    let loaded = Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap();
    assert_eq!(drift_with(&loaded, NUMBER, changed(|x| x + 1.0)).len(), 1);
    assert!(model.select_trees(0..3, Run::new()).unwrap().can_find_drift());

    let part = |seed| {
        let data = Synthetic::regression().rows(50).seed(seed).dataset().unwrap();
        Settings::default().trees(3).seed(seed).fit(&data, Run::new()).unwrap()
    };
    assert!(!Model::merge(&[part(1), part(2)], Run::new()).unwrap().can_find_drift());
}
