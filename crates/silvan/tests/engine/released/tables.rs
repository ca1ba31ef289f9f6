//! The tables that the saved models were fitted on, and the new rows that they are asked about.
//!
//! A model recognises its training rows by a hash, so no value here may change. The numbers come from this file's own
//! arithmetic, which is exact on every platform.

use silvan::data::{LabelKind, Unit};
use silvan::{Column, Dataset, Table, Target};

/// Above the 128 rows that the sampler draws at a time.
const TRAINING_ROWS: usize = 150;
const NEW_ROWS: usize = 40;

/// A whole number below `bound` that looks random, for a row and one of many independent series.
fn noise(row: usize, series: usize, bound: u64) -> f64 {
    let stir = |bits: u64| (bits ^ bits >> 29).wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
    ((stir(stir(stir(row as u64 * 1000 + series as u64))) >> 33) % bound) as f64
}

/// What the targets follow, from 0 to 31. Series 0, 1 and 2 are also features.
fn signal(row: usize) -> f64 {
    noise(row, 0, 100) / 8.0 + noise(row, 1, 5) * 3.0 + noise(row, 2, 2) * 3.0 + noise(row, 900, 16) / 4.0
}

fn table(name: &str, rows: std::ops::Range<usize>) -> Table<'static> {
    let is_new = rows.start >= TRAINING_ROWS;
    let is_missing = |row: usize, series: usize| noise(row, 500 + series, if is_new { 5 } else { 12 }) == 0.0;
    let numbers = |series: usize, bound: u64, unit: Unit, scale: fn(f64) -> f64| {
        let value = |row| match row {
            TRAINING_ROWS if unit != Unit::Boolean => scale(2.0 * bound as f64),
            _ if is_missing(row, series) => f64::NAN,
            _ => scale(noise(row, series, bound)),
        };
        Column::Numeric { values: rows.clone().map(value).collect::<Vec<_>>().into(), unit }
    };
    let text = |series: usize, bound: u64| {
        let level = |row: usize| match is_new && row.is_multiple_of(4) {
            true => "unseen".to_owned(),
            false => format!("é{}", noise(row, series, bound)),
        };
        let cells: Vec<_> = rows.clone().map(|row| (!is_missing(row, series)).then(|| level(row))).collect();
        Column::text(cells.iter().map(Option::as_deref))
    };
    let unnamed = |width: usize, scale: fn(f64) -> f64| {
        Table::from_columns((0..width).map(|series| numbers(series, 100, Unit::Number, scale)).collect()).unwrap()
    };
    match name {
        "mixed" => {
            let columns = vec![
                numbers(0, 100, Unit::Number, |value| value / 4.0 - 10.0),
                text(1, 5),
                numbers(2, 2, Unit::Boolean, |value| value),
                numbers(3, 400, Unit::Time, |day| 1.7e9 + day * 86_400.0),
                text(4, 30),
            ];
            Table::from_columns(columns).unwrap().named(["size", "colour", "flag", "when", "shop"]).unwrap()
        }
        "numbers" => unnamed(3, |value| value / 4.0 - 10.0),
        "wide" => unnamed(70, |value| value),
        "finer-than-float32" => unnamed(3, |value| 1.0 + value * 1e-12),
        _ => panic!("there is no table `{name}`"),
    }
}

fn targets(name: &str) -> Vec<Target<'static>> {
    let rows = || 0..TRAINING_ROWS;
    let values = |value: fn(usize) -> f64| Target::values(rows().map(value).collect::<Vec<_>>()).unwrap();
    let classes = |labels: &[&str], kind: LabelKind, class: fn(usize) -> u32| {
        let labels: Vec<String> = labels.iter().map(|&label| label.to_owned()).collect();
        Target::classes(&rows().map(class).collect::<Vec<_>>(), &labels, kind).unwrap()
    };
    let of_two = |row| u32::from(signal(row) > 18.0);
    let of_three = |row| u32::from(signal(row) > 12.0) + u32::from(signal(row) > 20.0);
    let text = classes(&["low", "middle", "high"], LabelKind::Text, of_three).named("grade");
    let booleans = classes(&["False", "True"], LabelKind::Boolean, of_two);
    match name {
        "text" => vec![text],
        "two-texts" => vec![classes(&["usual", "rare"], LabelKind::Text, of_two)],
        "integers" => vec![classes(&["10", "-1", "2"], LabelKind::Integer, of_three)],
        "reals" => vec![classes(&["0.5", "1e1", "2.25"], LabelKind::Real, of_three)],
        "booleans" => vec![booleans],
        "text-and-booleans" => vec![text, booleans],
        "values" => vec![values(signal)],
        "two-values" => vec![values(signal).named("first"), values(|row| noise(row, 0, 100) / -7.0).named("second")],
        // Trees can only memorise these, so scoring a tree on rows that it drew shows at once.
        "noise" => vec![classes(&["0", "1"], LabelKind::Integer, |row| noise(row, 901, 2) as u32)],
        _ => panic!("there is no target `{name}`"),
    }
}

/// The training rows for a recipe: the names of a table, of a target, and of any weights and groups.
pub fn training_data(recipe: &str) -> Dataset<'static> {
    let words: Vec<&str> = recipe.split(' ').collect();
    let series = |series, bound| (0..TRAINING_ROWS).map(move |row| noise(row, series, bound));
    let data = Dataset::with_targets(table(words[0], 0..TRAINING_ROWS), targets(words[1])).unwrap();
    words[2..].iter().fold(data, |data, &word| {
        match word {
            "real-weights" => data.weighted(series(902, 40).map(|value| 0.1 + value / 7.0).collect::<Vec<_>>()),
            "whole-weights" => data.weighted(series(902, 4).collect::<Vec<_>>()),
            "zero-weights" => data.weighted(series(902, 4).map(|value| value.min(1.0)).collect::<Vec<_>>()),
            "groups" => data.grouped(&Column::numbers(series(903, 45).collect::<Vec<_>>())),
            _ => panic!("there are no weights or groups `{word}`"),
        }
        .unwrap()
    })
}

/// Other rows of a recipe's table, with more missing values, unseen levels, and a first row beyond every range.
pub fn new_rows(recipe: &str) -> Table<'static> {
    table(recipe.split(' ').next().unwrap(), TRAINING_ROWS..TRAINING_ROWS + NEW_ROWS)
}
