use rand_xoshiro::Xoshiro256PlusPlus;
use rand_xoshiro::rand_core::{Rng, SeedableRng};
use silvan::{Algorithm, Column, Dataset, Model, Run, Settings, Table, Target};

pub const ALGORITHMS: [Algorithm; 5] =
    [Algorithm::Forest, Algorithm::ExtraTrees, Algorithm::Bagging, Algorithm::Tree, Algorithm::AdaBoost];

/// Uniform numbers from 0 to 1.
pub fn uniform(count: usize, seed: u64) -> Vec<f64> {
    let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
    (0..count).map(|_| (random.next_u64() >> 11) as f64 / (1u64 << 53) as f64).collect()
}

pub fn range(count: usize) -> Vec<f64> {
    (0..count).map(|index| index as f64).collect()
}

pub fn column(values: &[f64]) -> Table<'static> {
    Table::from_rows(values.to_vec(), 1).unwrap()
}

pub fn text_table(cells: &[&str]) -> Table<'static> {
    Table::from_columns(vec![Column::text(cells.iter().map(|&cell| Some(cell).filter(|cell| !cell.is_empty())))])
        .unwrap()
}

pub fn classes<'a>(table: Table<'a>, labels: &[i64]) -> Dataset<'a> {
    Dataset::new(table, Target::integers(labels.iter().copied()).unwrap()).unwrap()
}

pub fn values<'a>(table: Table<'a>, targets: &[f64]) -> Dataset<'a> {
    Dataset::new(table, Target::values(targets.to_vec()).unwrap()).unwrap()
}

/// Four uniform features, and a noisy target that rises with the first two.
pub fn noisy(rows: usize, seed: u64) -> (Table<'static>, Vec<f64>) {
    let x = uniform(4 * rows, seed);
    let y = x.chunks(4).zip(uniform(rows, !seed)).map(|(row, noise)| 2.0 * row[0] + row[1] + noise / 2.0).collect();
    (Table::from_rows(x, 4).unwrap(), y)
}

pub fn noisy_values(rows: usize, seed: u64) -> Dataset<'static> {
    let (table, y) = noisy(rows, seed);
    values(table, &y)
}

/// Three classes.
pub fn noisy_classes(rows: usize, seed: u64) -> Dataset<'static> {
    let (table, y) = noisy(rows, seed);
    classes(table, &y.iter().map(|value| (value / 1.2) as i64).collect::<Vec<_>>())
}

pub fn tree() -> Settings {
    Settings::new(Algorithm::Tree)
}

pub fn fit(settings: &Settings, data: &Dataset) -> Model {
    settings.fit(data, Run::new()).unwrap()
}

pub fn predict(model: &Model, table: &Table) -> Vec<f64> {
    model.predict(table, Run::new()).unwrap().into_values()
}

pub fn score(model: &Model, data: &Dataset) -> f64 {
    model.evaluate(data, Run::new()).unwrap()[0].score()
}

pub fn out_of_bag_score(model: &Model, data: &Dataset) -> f64 {
    model.out_of_bag(data, Run::new()).unwrap().evaluate().unwrap()[0].score()
}

pub fn leaves(model: &Model) -> usize {
    model.tree(0).unwrap().leaves()
}

pub fn reloaded(model: &Model) -> Model {
    Model::from_bytes(&model.to_bytes(Run::new()).unwrap(), Run::new()).unwrap()
}

#[track_caller]
pub fn assert_close(found: &[f64], expected: &[f64], tolerance: f64) {
    let are_close = found.iter().zip(expected).all(|(a, b)| (a - b).abs() <= tolerance);
    assert!(found.len() == expected.len() && are_close, "{found:?} is not {expected:?}");
}

#[track_caller]
pub fn assert_refused<T: std::fmt::Debug>(result: silvan::Result<T>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "`{message}` does not say `{words}`");
}
